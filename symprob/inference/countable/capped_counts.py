"""A function of a count that is constant from some value on, such as min(N, 3), is worked from its short table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, grid, step
from symprob.exact.logic import Choice, Ranked, substituted
from symprob.exact.tidy import tidy
from symprob.families.discrete import DiscreteFamily
from symprob.inference.countable.mass_steps import general_masses
from symprob.inference.tails import written_density
from symprob.model.law_questions import JointTable
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in
from symprob.thresholds.sums_and_integrals import MOST_MASSES_WRITTEN


@dataclass(frozen=True)
class _CappedCount:
    """A quantity that has its own `values` at the first counts, and is `last` from the count `cap` on."""

    problem: Problem
    quantity: sp.Expr
    count: Variable
    values: dict[sp.Integer, sp.Expr]
    cap: sp.Integer
    last: sp.Expr

    def _probability(self, quantity: sp.Expr, sign: str, value: sp.Expr) -> Formula:
        return self.problem.head("P", relation(self.problem.show(quantity), sign, value))

    def table(self) -> Derived[JointTable]:
        law, ranges = self.count.law, self.problem.ranges
        masses = {k: tidy(law.density(k), ranges) for k in self.values}
        counts = {value: [k for k in masses if self.values[k] == value] for value in self.values.values()}
        chances = {value: sp.Add(*map(masses.get, ks)) for value, ks in counts.items()}
        rest = 1 - sp.Add(*chances.values())
        table = dict(sorted({**chances, self.last: rest}.items()))

        def working() -> Iterator[Step]:
            yield from general_masses(self.problem, self.quantity)
            lines = (
                chain(
                    self._probability(self.quantity, "=", value),
                    total(self._probability(self.count, "=", k) for k in ks),
                    total(written_density(law, k) for k in ks),
                    chances[value],
                )
                for value, ks in counts.items()
            )
            yield step("finite.at_value", *lines)
            head, tail = self._probability(self.quantity, "=", self.last), self._probability(self.count, ">=", self.cap)
            yield step("facts.complement", chain(head, tail, show(1) - total(chances.values()), rest))
            written = grid([self.problem.show(self.quantity), *table], [[Name("P"), *table.values()]])
            entries = tuple(chain(self._probability(self.quantity, "=", x), chance) for x, chance in table.items())
            yield step("finite.formula_table", replace(written, entries=entries))

        return Derived({(value,): chance for value, chance in table.items()}, working)


def _capped_count(problem: Problem, quantity: sp.Expr) -> _CappedCount | None:
    """It needs one count with a law in numbers, and at least three values, of which the last is not taken before."""
    variables = problem.variables(quantity)
    if problem.has_evidence or len(variables) != 1 or not quantity.has(Choice, Ranked, sp.Min, sp.Max):
        return None
    (count,) = variables
    law = count.law
    if not isinstance(law, DiscreteFamily) or law.bounds()[1] is not sp.oo:
        return None
    if law.free_symbols or symbols_in(quantity) != {count}:
        return None
    k, low = sp.Dummy("k", integer=True), law.bounds()[0]
    general = substituted(quantity, {count: k}).replace(Ranked, _as_extreme)
    for cap in map(sp.Integer, range(low, low + MOST_MASSES_WRITTEN + 1)):
        if (last := problem.ranges.assuming(k >= cap).refined(general)).is_Rational:
            values = {j: substituted(quantity, {count: j}) for j in map(sp.Integer, range(low, cap))}
            are_possible = all(value.is_Rational and law.density(j) != 0 for j, value in values.items())
            is_plain = are_possible and last not in values.values() and len(set(values.values())) > 1
            return _CappedCount(problem, quantity, count, values, cap, last) if is_plain else None
    return None


def _as_extreme(terms: sp.Tuple, low: sp.Integer, high: sp.Integer) -> sp.Expr:
    if low == high and low in (1, len(terms)):
        return (sp.Min if low == 1 else sp.Max)(*terms, evaluate=False)
    return Ranked(terms, low, high)


def table_of_capped_count(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[JointTable] | None:
    capped = None if quantities[1:] else _capped_count(problem, quantities[0])
    return None if capped is None else capped.table()


def mean_of_capped_count(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of such a function, or of a power of it, from the function's table."""
    base, order = quantity.as_base_exp()
    if not (order.is_Integer and order > 0) or (capped := _capped_count(problem, base)) is None:
        return None
    table = capped.table()
    rows = [(value, chance) for (value,), chance in table.value.items()]
    mean = tidy(sp.expand(sp.Add(*(value**order * chance for value, chance in rows))), problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        terms = total((show(value) if order == 1 else show(value) ** order) * chance for value, chance in rows)
        line = chain(problem.head("E", quantity), terms, mean)
        yield table
        if order == 1:
            yield step("finite.mean", line)
        else:
            yield step("finite.mean_of_function", line, quantity=problem.show(quantity))

    return Derived(mean, working)
