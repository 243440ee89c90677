"""The limit theorems for one statistic of a sample: a mean, an extreme or a quantile."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, function, relation, show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.monotone_tails import counts_summands
from symprob.exact.constants import is_infinite
from symprob.exact.logic import compare, indicator, substituted
from symprob.exact.roots.deciding import sign_of
from symprob.exact.tidy import tidy
from symprob.families import Cauchy, Normal
from symprob.families.distribution import Distribution, Family
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.sequences.blocks import with_single_summands
from symprob.model.law_questions import QuantileOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.open_moments import MomentsLeftOpen, open_moments
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate, OrderStatistic, SequenceTerm, SumOfTerms, outermost, sequences_in
from symprob.model.variables import Variable, draw, variables_in
from symprob.model.written_out import as_variables

_LIMIT_LETTERS = "ZWVU"


class NoTheorem(Unsolved):
    """No limit theorem applies to a quantity."""

    def __init__(self, quantity: Formula) -> None:
        super().__init__("convergence.no_theorem", quantity=quantity)


class Diverges(Undefined):
    """The distribution of a statistic is shown to have no limit."""


@dataclass(frozen=True)
class Expansion:
    """centre + scale × (noise + a remainder that tends to 0 in probability).

    The centre and the scale are formulas in n. The scale is a positive order such as 1/√n, or 0 for a constant, and the
    noise is a random variable whose law is free of n.
    """

    centre: sp.Expr
    scale: sp.Expr = sp.S.Zero
    noise: sp.Expr = sp.S.Zero


@dataclass(frozen=True)
class Mean:
    """The mean of `size` independent copies of a summand."""

    summand: sp.Expr
    size: sp.Expr
    written: Formula
    total: Formula
    """How their sum is written."""


def in_probability(first: Any, second: Any) -> Formula:
    return relation(first, "in_probability", second)


def in_distribution(first: Any, second: Any, law: Distribution | None = None) -> Formula:
    return relation(first, "in_distribution", second, *(("~", law) if law else ()))


class Statistics:
    """The statistics in an expression, each under a letter, and the normal variables that are their limits.

    Those variables are declared as if independent; `summands` says how they are in fact correlated.
    """

    def __init__(self, problem: Problem, growth: GrowingSymbol, target: sp.Basic) -> None:
        self.problem, self.growth, self.original = replace(problem.unconditioned, names={}), growth, target
        self.shown, self.failure = problem.show, NoTheorem(problem.show(target))
        simple = {node: with_single_summands(node, self.problem) for node in outermost(target)}
        target = substituted(target, simple)
        aggregates, terms = sp.sift(sp.ordered(set(outermost(target))), lambda x: isinstance(x, Aggregate), binary=True)
        sequences = sequences_in(*aggregates)
        self._first, _ = as_variables((SequenceTerm(sequence, 1) for sequence in sequences), typical=True)
        self._require_independent_copies(aggregates, terms)
        self.kinds: dict[sp.Symbol, Mean | OrderStatistic] = {}
        self.summands: dict[Variable, sp.Expr] = {}
        self._normals: dict[sp.Expr, Derived[sp.Expr]] = {}
        values = {node: self._lettered(node) for node in aggregates} | as_variables(terms)[0]
        target = substituted(target, values)
        self.target = substituted(target, {x: self._as_sum(x) for x in variables_in(target)})
        self.names = {letter: self._written(letter) for letter in self.kinds}

    def _require_independent_copies(self, aggregates: list[Any], terms: list[Any]) -> None:
        """Each sequence is of independent terms with a fixed law, and its aggregates share all but a few of them."""
        n = self.growth.n
        for sequence in sequences_in(*aggregates, *terms):
            copies: Any = sequence.law
            if sequence.parents or not copies.replacement or n in copies.law.free_symbols:
                raise self.failure
        for first, second in combinations(aggregates, 2):
            draws = [{sequence.siblings for sequence in sequences_in(node)} for node in (first, second)]
            if draws[0] & draws[1] and sp.expand(sp.Matrix([first.low - second.low, first.high - second.high])).has(n):
                raise self.failure
        if any(term.index.free_symbols - {n} for term in terms):
            raise self.failure

    def _summand(self, node: Aggregate) -> sp.Expr:
        at_index = {SequenceTerm(term.sequence, node.index): first for term, first in self._first.items()}
        summand = substituted(node.body, at_index)
        if summand.has(node.index, self.growth.n) or self.growth.limit(node.size) is not sp.oo:
            raise self.failure
        return summand

    def _lettered(self, node: Aggregate) -> sp.Expr:
        letter, summand = sp.Dummy(real=True), self._summand(node)
        if isinstance(node, OrderStatistic):
            self.kinds[letter] = node
            return letter
        if not isinstance(node, SumOfTerms):
            raise self.failure
        whole = isinstance(node.body, SequenceTerm) and node.size == node.body.copies.length
        written = Name(node.body.sequence.stem, accent="bar") if whole else show(1 / node.size) * node.written
        self.kinds[letter] = Mean(summand, node.size, written, node.written)
        return node.size * letter

    def _as_sum(self, variable: Variable) -> sp.Expr:
        """A variable whose law has n in it as a sum of copies, as a binomial count is. Any other is left as it is."""
        law, n = variable.law, self.growth.n
        if variable.parents:
            raise self.failure
        if n not in law.free_symbols:
            return variable
        size, *others = law.parameters
        if not counts_summands(law, n):
            raise self.failure
        if self.growth.limit(size) is not sp.oo:
            raise self.failure
        unit, size = (size / n, n) if not (size / n).has(n) else (sp.S.One, size)
        (summand,) = draw(law.with_parameters((unit, *others)), [(self._letter("YUV"), None)])
        self.kinds[letter := sp.Dummy(real=True)] = Mean(summand, size, show(variable) / size, show(variable))
        return size * letter

    def _written(self, letter: sp.Symbol) -> Formula:
        kind = self.kinds[letter]
        return kind.written if isinstance(kind, Mean) else self.shown(kind)

    def _letter(self, choices: str) -> str:
        return unused_letter(self.problem, (self.original, *self.summands), choices)

    def _finite(self, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
        """A moment of one summand, if it is finite; `Undecided` if that depends on the symbols."""
        try:
            found = replace(self.problem, taken_letters=(*self.problem.taken_letters, *_LIMIT_LETTERS)).solve(question)
        except Undefined:
            return None
        value = self.growth.eventually(found.value)
        return None if value is sp.nan or is_infinite(value) else Derived(value, lambda: [found])

    def normal_limit(self, summand: sp.Expr) -> Derived[sp.Expr] | None:
        """The limit in distribution of √n times the centred mean of a summand, if its variance is finite."""
        if summand not in self._normals:
            if (variance := self._finite(VarianceOf(summand))) is None:
                return None
            # A variance that no fact gives may be 0 or infinite, and the limit is then not normal.
            if moments := open_moments(variance.value):
                raise MomentsLeftOpen(moments)
            limit: sp.Expr = sp.S.Zero
            if (square := tidy(variance.value, self.growth.ranges)) != 0:
                (limit,) = draw(Normal.of(0, sp.sqrt(square)), [(self._letter(_LIMIT_LETTERS), None)])
                self.summands[limit] = summand
            self._normals[summand] = Derived(limit, lambda: [variance])
        return self._normals[summand]

    def are_independent(self, normals: list[Variable]) -> bool:
        pairs = combinations((self.summands[normal] for normal in normals), 2)
        return all(tidy(self.problem.solve(CovarianceOf(*pair)).value) == 0 for pair in pairs)

    def expansion(self, letter: sp.Symbol, *, fine: bool) -> Derived[Expansion]:
        """A statistic's limit in probability and, if `fine` and a theorem gives it, the law of its error."""
        kind = self.kinds[letter]
        return self._of_mean(kind, fine) if isinstance(kind, Mean) else self._of_order_statistic(kind, fine)

    def _with_error(self, centre: sp.Expr, size: sp.Expr, normal: sp.Expr) -> Expansion:
        weight, order = self.growth.leading(size)
        return Expansion(centre, 1 / sp.sqrt(order), normal / sp.sqrt(weight))

    def copies_steps(self, mean: Mean) -> Iterator[Step]:
        """What the terms of a mean are, if the model does not declare them."""
        term = mean.summand
        if term.is_Symbol and term not in self._first.values():
            yield step("convergence.sum_of_copies", mean=mean.written, term=term, law=term.law)

    def _of_mean(self, mean: Mean, fine: bool) -> Derived[Expansion]:
        summand, written = mean.summand, mean.written
        if isinstance(summand, Variable) and isinstance(summand.law, Cauchy):
            (limit,) = draw(summand.law, [(self._letter("CWV"), None)])
            line = relation(written, "~", summand.law)
            return Derived(
                Expansion(sp.S.Zero, sp.S.One, limit), lambda: [step("convergence.cauchy", line, letter=limit)]
            )
        if (centre := self._finite(MeanOf(summand))) is None:
            raise self.failure
        opening: list[Step | Derived[Any]] = [*self.copies_steps(mean), centre]
        try:
            normal = self.normal_limit(summand) if fine else None
        except Unsolved:
            normal = None
        if normal is None or normal.value == 0:
            line = relation(written, "in_probability", applied("E", summand), "=", centre.value)
            weak_law = step("convergence.large_numbers", line)
            return Derived(Expansion(centre.value, sp.S.One), lambda: [*opening, weak_law])
        error = function("sqrt", mean.size) * (written - centre.value if centre.value != 0 else written)
        theorem = step("convergence.central_limit", in_distribution(error, normal.value, normal.value.law))
        return Derived(self._with_error(centre.value, mean.size, normal.value), lambda: [*opening, normal, theorem])

    def _of_order_statistic(self, node: OrderStatistic, fine: bool) -> Derived[Expansion]:
        term, growth = self._summand(node), self.growth
        if not node.rank.has(growth.n) or not sp.expand(node.size - node.rank).has(growth.n):
            return self._of_extreme(node, term, 1 if node.rank.has(growth.n) else -1)
        level = growth.limit(node.rank / node.size)
        smooth = isinstance(term, Variable) and isinstance(term.law, Family) and not term.law.discrete
        if not smooth or growth.sign(level) != 1 or growth.sign(1 - level) != 1:
            raise self.failure
        # A named density is positive and continuous inside its support.
        quantile = self.problem.solve(QuantileOf(term, at=[level]))
        height, point = tidy(term.law.density(quantile.value), growth.ranges), quantile.value
        near = growth.limit((node.rank - level * node.size) / sp.sqrt(node.size)) == 0
        if not (fine and near and sign_of(height, growth.ranges) == 1):
            weak = step("convergence.sample_quantile", in_probability(self.shown(node), point), level=level)
            return Derived(Expansion(point, sp.S.One), lambda: [quantile, weak])
        normal = self.normal_limit(-indicator(compare(term, "<=", point)) / height)
        assert normal is not None
        error = function("sqrt", node.size) * (self.shown(node) - point)
        line = in_distribution(error, normal.value, normal.value.law)
        theorem = step(
            "convergence.normal_quantile", line, level=level, density=relation(applied("f", point), "=", height)
        )
        return Derived(self._with_error(point, node.size, normal.value), lambda: [quantile, theorem])

    def _of_extreme(self, node: OrderStatistic, term: sp.Expr, side: int) -> Derived[Expansion]:
        """An order statistic at a fixed distance from the top (`side` 1) or the bottom tends to that end."""
        if isinstance(term, Variable) and isinstance(term.law, Family) and not term.law.discrete:
            end = term.law.bounds()[side > 0]
        else:
            end = side * self.growth.eventually(self.problem.solve(QuantileOf(side * term, at=[sp.S.One])).value)
        if is_infinite(end) or end is sp.nan:
            raise self.failure

        def working() -> Iterator[Step]:
            margin, sign = Name("epsilon"), "<=" if side > 0 else ">="
            bound = show(end) - margin if side > 0 else show(end) + margin if end != 0 else margin
            single = applied("P", relation(term, sign, bound))
            name = self.shown(node)
            far = applied("P", relation(function("abs", name - end if end != 0 else name), ">=", margin))
            line = relation(far, "=", applied("P", relation(name, sign, bound)), "=", single**node.size, "to", 0)
            exact = [line] if node.is_greatest or node.is_least else []
            words = {"term": term, "end": end, "chance": relation(single, "<", 1)}
            yield step("convergence.upper_end" if side > 0 else "convergence.lower_end", *exact, **words)
            yield step("rules.therefore", in_probability(name, end))

        return Derived(Expansion(end, sp.S.One), working)
