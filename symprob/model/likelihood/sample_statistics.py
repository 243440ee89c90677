"""Sufficient statistics of a general sample x_1 ... x_n (means, variances, extremes) and what always holds of them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import (
    Formula,
    Listed,
    Name,
    Operator,
    Value,
    function,
    listed,
    phrase,
    quotient,
    relation,
    show,
)
from symprob.derivation.formula import Power as WrittenPower
from symprob.derivation.steps import Role, Step, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_number, maximum, remainder
from symprob.exact.logarithms import Power
from symprob.exact.logic import INEQUALITIES, all_of, as_step_functions, compare, conjuncts, strictly, substituted
from symprob.exact.names import unused_name
from symprob.families.by_formula import Density
from symprob.families.half_line import Exponential, Gamma, LogNormal
from symprob.model.data.samples import Sample
from symprob.model.likelihood.sample_sums import GREATEST, LEAST, SampleSums

_I, _J, _K = sp.symbols("i j k", integer=True)


class StatisticSymbol(sp.Dummy):
    """The symbol for a statistic of a general sample."""

    __slots__ = ("written",)
    written: Formula

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """After other symbols, since a posterior's parameters are written as the prior's plus the data's."""
        return 2, 1, cls.__name__


@dataclass(frozen=True)
class Statistic:
    """A symbol for a function of a general sample: its plain form, its name, and what is known of it."""

    symbol: sp.Symbol
    stated: sp.Expr
    written: Formula
    facts: tuple[sp.Basic, ...] = ()
    definition: Formula | None = None
    product: Formula | None = None
    """How its exponential is written, if it is a sum of logarithms."""
    identity: Formula | None = None
    """How it splits a sum of squares, if it is a variance."""


def expand_statistics(expression: sp.Basic, statistics: Iterable[Statistic]) -> sp.Basic:
    """The expression with its statistics written out in the observations; sums inside a sum take other letters."""
    meanings = {statistic.symbol: statistic.stated for statistic in statistics}
    if not meanings:
        return expression
    # Sympy would pull the pieces out of a sum that stands in a condition, and the sum's index with them.
    for symbol in meanings.keys() & sp.Tuple(*expression.atoms(Relational)).free_symbols:
        meanings[symbol] = meanings[symbol].replace(sp.Piecewise, as_step_functions)
    inner = {symbol: plain.xreplace({_I: _J, _J: _K}) for symbol, plain in meanings.items()}
    return expression.xreplace(meanings | {outer: outer.xreplace(inner) for outer in expression.atoms(sp.Sum)})


def statistic_names(statistics: Iterable[Statistic]) -> dict[sp.Basic, Formula]:
    """How the statistics are shown, with their exponentials if those are products, and the roots of variances."""
    names = {}
    for statistic in statistics:
        names[statistic.symbol] = statistic.written
        if statistic.product is not None:
            names[sp.exp(statistic.symbol)] = statistic.product
        if isinstance(statistic.written, WrittenPower):
            names[sp.sqrt(statistic.symbol)] = statistic.written.base
    return names


def statistics_steps(statistics: Collection[Statistic], *, splitting: bool = False) -> Iterator[Step]:
    """What the names of the statistics stand for and, if `splitting`, how each variance splits a sum of squares."""
    if named := [relation(each.written, "=", each.definition) for each in statistics if each.definition]:
        yield step("estimation.statistics", *(named if named[2:] else [listed(named)]), role=Role.REFERENCE)
    if identities := [each.identity for each in statistics if splitting and each.identity]:
        yield step("estimation.squares", *identities)


@dataclass
class GeneralSampleSums(SampleSums):
    """A sample x_1 ... x_n, or those of its terms that satisfy `selection`.

    `found` holds the statistics that have been used, by what they are in plain sympy.
    """

    sample: Sample
    parameters: frozenset[sp.Symbol]
    selection: sp.Basic = sp.true
    found: dict[sp.Expr, Statistic] = field(default_factory=dict)
    totals: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    """The total of each function that was summed over the whole sample."""

    def is_statistic(self, function: sp.Expr) -> bool:
        return self.parameters.isdisjoint(function.free_symbols)

    @property
    def _ranges_of_one(self) -> Assumptions:
        """What is known of one observation. The fixed ends of a density's support are not among its values."""
        if self.sample.variable.law.discrete:
            return self.ranges
        conditions, smooth = self.ranges.conditions, [x for x in self.xs if not x.is_integer]
        return Assumptions(tuple(strictly(c) if c.has(*smooth) and self.is_statistic(c) else c for c in conditions))

    def _sign_facts(self, function: sp.Expr, statistic: sp.Expr) -> list[sp.Basic]:
        """That a total or a value of a function has the sign of the function, if that has one."""
        signs = self._ranges_of_one.signs(function)
        relation = ">=" if 0 in signs or self.selection is not sp.true else ">"
        return [compare(side * statistic, relation, 0) for side in (1, -1) if -side not in signs]

    def _end_facts(self, function: sp.Expr, total: sp.Expr) -> list[sp.Basic]:
        """That a total is beyond n times the function's value at a fixed end of the support, if each term is."""
        facts = []
        for x in function.free_symbols.intersection(self.xs):
            limits = (c for c in self._ranges_of_one.about(x) if c.is_Relational and x in c.args)
            for end in (side for limit in limits for side in limit.args if is_number(side)):
                if is_number(bound := function.xreplace({x: end})) and bound != 0:
                    gap = function - bound
                    # Logarithms are in the order of their arguments.
                    if isinstance(function, sp.log) and self.ranges.sign(at_end := sp.exp(bound)) == 1:
                        gap = function.args[0] - at_end
                    facts += self._sign_facts(gap, total - self.size * bound)
        return facts

    def _sum_over_sample(self, body: sp.Expr) -> tuple[sp.Expr, Operator]:
        """The sum in plain sympy, and as it is written."""
        size = self.sample.size
        body = self._if_selected(body)
        term = body.xreplace({x: terms[_I] for x, terms in zip(self.xs, self.sample.observations, strict=True)})
        unnamed = {s.symbol: s.stated.xreplace({_I: _J}) for s in self.found.values() if s.definition is None}
        summand = Value(term.xreplace(unnamed), statistic_names(self.found.values()))
        written = Operator("sum", summand, Name("i"), show(1), show(size))
        return expand_statistics(sp.Sum(term, (_I, 1, size)), self.found.values()), written

    def _if_selected(self, body: sp.Expr) -> sp.Expr:
        """The body for a term that satisfies the selection, and 0 for any other."""
        return body if self.selection is sp.true else sp.Piecewise((body, self.selection), (0, True))

    def _statistic_symbol(
        self, name: str, plain: sp.Expr, written: Formula, definition: Formula | None = None, **kind: bool | None
    ) -> sp.Symbol:
        symbol = sp.Dummy(name, real=True, **kind)
        return self.found.setdefault(plain, Statistic(symbol, plain, written, definition=definition)).symbol

    def know(self, *facts: sp.Basic) -> None:
        """Keep facts about the statistics, each with the first that it is about."""
        for fact in facts:
            old = next(each for each in self.found.values() if fact.has(each.symbol))
            self.found[old.stated] = replace(old, facts=(*old.facts, fact))

    @property
    def _is_totalled(self) -> bool:
        """Books give a conjugate posterior for counts or waits in the total."""
        law, has_prior = self.sample.variable.law, self.sample.had_prior or self.sample.variable.parents
        return bool(has_prior and (law.discrete or isinstance(law, Exponential | Gamma)))

    def _letter_of(self, function: sp.Expr) -> str | None:
        """The letter by which its mean and variance are named: an observation's, or one for a normal logarithm."""
        law, x = self.sample.variable.law, self.xs[0]
        if function in self.xs:
            return None if self._is_totalled else str(function.name)
        if function != sp.log(x) or self.xs[1:] or not isinstance(law, LogNormal | Density):
            return None
        is_normal = any(sp.expand(power.exp).has(function**2) for power in law.density(x).atoms(sp.exp))
        taken = {symbol.name for symbol in (x, *law.free_symbols)}
        return unused_name({"x": "yuw", "y": "wuv"}.get(x.name, "uwv"), taken) if is_normal else None

    def total(self, function: sp.Expr) -> sp.Expr:
        return self._total(function, self._letter_of(function))

    def _total(self, function: sp.Expr, letter: str | None) -> sp.Expr:
        """The total, which is n times a mean if that has a letter."""
        plain, written = self._sum_over_sample(function)
        if not self.is_statistic(function):
            return plain
        whole = self.selection is sp.true
        if letter and whole:
            name, definition = Name(letter, accent="bar"), show(1 / self.size) * written
            mean = self._statistic_symbol(
                f"{letter}bar", plain / self.size, name, definition, rational=function.is_integer
            )
            self.totals[function] = self.size * mean
            if function.is_integer:
                self.know(compare(remainder(self.totals[function], sp.S.One), "==", 0))
            return self.totals[function]
        if function == 1:
            count = sum(each.symbol.name == "N" for each in self.found.values())
            terms = {x: Name(x.name, Name("i")) for x in self.xs}
            counted = phrase("likelihood.number_of", condition=Value(self.selection, terms))
            symbol = self._statistic_symbol("N", plain, Name("N", show(count + 1)), counted, rational=True)
        elif whole and function in self.xs and self._is_totalled:
            total = StatisticSymbol("t", real=True, integer=function.is_integer or None)
            total.written = Name("s" if function.name == "t" else "t", Name(function.name))
            symbol = self.found.setdefault(plain, Statistic(total, plain, total.written, definition=written)).symbol
        else:
            symbol = self._statistic_symbol("S", plain, written, rational=function.is_integer or None)
        if whole:
            self.totals[function] = symbol
            self.know(*self._end_facts(function, symbol))
        self.know(*self._sign_facts(function, symbol))
        return symbol

    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        if self.sample.size == 1:
            return sp.S.Zero
        products = sp.Mul(*(f - self.total(f) / self.size for f in (first, second)))
        # With the division inside the sum, sympy leaves the square root of the variance whole.
        plain, _ = self._sum_over_sample(products / self.size)
        definition = show(1 / self.size) * self._sum_over_sample(products)[1]
        if first == second:
            name = Name("s", Name(letter) if (letter := self._letter_of(first)) else show(len(self.found))) ** 2
            variance = self._statistic_symbol("s2", plain, name, definition, nonnegative=True)
            taken = {symbol.name for symbol in (*self.sample.variable.law.free_symbols, *self.xs)}
            c = sp.Symbol(unused_name("tuw" if taken & {"a", "b"} else "atu", taken))
            mean, size = Value(self.total(first) / self.size, statistic_names(self.found.values())), show(self.size)
            identity = relation(self._sum_over_sample((first - c) ** 2)[1], "=", size * name + size * (mean - c) ** 2)
            self.found[plain] = replace(self.found[plain], identity=identity)
            return self.size * variance
        variances = [self.centred_products(f, f) / self.size for f in (first, second)]
        scale, names = sp.Mul(*map(sp.sqrt, variances)), statistic_names(self.found.values())
        definition = quotient(definition, function("sqrt", names[variances[0]] * names[variances[1]]))
        name = Name("r", Name(f"{first.name}{second.name}"))
        correlation = self._statistic_symbol(
            "r", plain / expand_statistics(scale, self.found.values()), name, definition
        )
        self.know(correlation >= -1, correlation <= 1)
        return self.size * correlation * scale

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        if exponent.has(*self.xs) or not self.is_statistic(base):
            return [(sp.E, self.summed(exponent * sp.log(base)))]
        total = self._total(sp.log(base), None)
        for each in [each for each in self.found.values() if each.symbol == total and self.selection is sp.true]:
            self.found[each.stated] = replace(each, product=replace(self._sum_over_sample(base)[1], kind="product"))
        return [(sp.exp(total), exponent)]

    def _order_statistic(self, x: sp.Symbol, end: int) -> sp.Indexed:
        return sp.IndexedBase(f"{x.name}_sorted", real=True)[self.sample.size if end == GREATEST else 1]

    def extreme(self, x: sp.Symbol, end: int) -> sp.Expr:
        if self.sample.size == 1:
            return self.total(x)
        plain, kind = self._order_statistic(x, end), "max" if end == GREATEST else "min"
        name = Name(x.name, Listed((show(plain.indices[0]),), "()"))
        definition = Operator("max" if end == GREATEST else "min", Name(x.name, Name("i")), Name("i"))
        return self._statistic_symbol(f"{x.name}_{kind}", plain, name, definition, integer=x.is_integer)

    def _greatest_modulus(self, x: sp.Symbol) -> sp.Symbol:
        plain = maximum(self._order_statistic(x, GREATEST), -self._order_statistic(x, LEAST))
        written = Operator("max", Value(absolute(x), {x: Name(x.name, Name("i"))}), Name("i"))
        name = Name(unused_name("MKW", {symbol.name for symbol in self.sample.variable.law.free_symbols}))
        return self._statistic_symbol("M", plain, name, written, integer=x.is_integer, nonnegative=True)

    def _is_symmetric(self, condition: sp.Basic) -> bool:
        """Whether the condition on a lone component is the same for −x as for x."""
        x, parts = self.xs[0], conjuncts(condition)
        if self.xs[1:] or self.sample.size == 1 or not all(isinstance(part, INEQUALITIES) for part in parts):
            return False
        rooms = {(part.gts - part.lts, "=" in part.rel_op) for part in parts}
        return rooms == {(room.xreplace({x: -x}), closed) for room, closed in rooms}

    def holds_for_all(self, condition: sp.Basic) -> sp.Basic:
        needed, is_symmetric = [], self._is_symmetric(condition)
        for part in (part for part in conjuncts(condition) if not self.is_statistic(part)):
            if not (ends := self._deciding_extremes(part)):
                raise Unsolved("likelihood.general_support", condition=part)
            if is_symmetric:
                needed += [substituted(part, {x: self._greatest_modulus(x)}) for x, end in ends if end == GREATEST]
            else:
                needed += [substituted(part, {x: self.extreme(x, end)}) for x, end in ends]
        return all_of(needed)

    def statistics_used(self) -> tuple[Statistic, ...]:
        """The statistics used, knowing that min ≤ mean ≤ max, and that the extremes bound a monotone sum."""
        for x in self.xs:
            used = (end for end in (LEAST, GREATEST) if self._order_statistic(x, end) in self.found)
            ends = {end: self.extreme(x, end) for end in used}
            mean = self.totals[x] / self.size if x in self.totals else None
            order = [each for each in (ends.get(LEAST), mean, ends.get(GREATEST)) if each is not None]
            limits = [c for c in self._ranges_of_one.about(x) if self.is_statistic(c) and self._deciding_extremes(c)]
            limits += self._sign_facts(x, x)
            self.know(*(substituted(limit, {x: each}) for each in order for limit in limits))
            self.know(*(compare(low, "<=", high) for low, high in pairwise(order)))
            for f, total in self.totals.items():
                of_x_alone = f != x and f.free_symbols.intersection(self.xs) == {x}
                if ends and of_x_alone and (direction := self._ranges_of_one.sign(f.diff(x))):
                    for end, extreme in ends.items():
                        excess = total - self.size * f.xreplace({x: extreme})
                        self.know(compare(direction * (excess if end == LEAST else -excess), ">=", 0))
        return tuple(self.found.values())
