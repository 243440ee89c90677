"""Sums and products over a sample, with the parameters taken outside them wherever they can be."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import fmpq

from symprob.derivation.formula import Name, Operator, Value, phrase
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import maximum, minimum
from symprob.exact.derivative import derivative
from symprob.exact.logarithms import Power
from symprob.exact.logic import INEQUALITIES, all_of, conjuncts, substituted
from symprob.exact.numbers import from_flint
from symprob.model.data.integer_data import IntegerData
from symprob.model.data.samples import Counts
from symprob.model.data.summaries import NotInSummary, Summary, Unrecorded, UnrecordedSpread
from symprob.model.variables import coordinates
from symprob.thresholds.model import MOST_LOGARITHMS, MOST_MULTIPLIED_OBSERVATIONS

LEAST, GREATEST = 0, 1


@dataclass
class SampleSums(ABC):
    """A sample as a source of sums and products, of functions of the components `xs` of one observation."""

    xs: tuple[sp.Symbol, ...]
    size: sp.Expr
    ranges: Assumptions

    def is_statistic(self, function: sp.Expr) -> bool:
        """Whether a function of the draw involves no parameter."""
        return bool(function.free_symbols.issubset(self.xs))

    @abstractmethod
    def total(self, function: sp.Expr) -> sp.Expr:
        """The sum of a function over the observations."""

    @abstractmethod
    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        """The sum of the products of two functions' deviations from their means."""

    @abstractmethod
    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        """The product of a power over the observations."""

    @abstractmethod
    def holds_for_all(self, condition: sp.Basic) -> sp.Basic:
        """The condition on the parameters under which every observation satisfies `condition`."""

    @abstractmethod
    def extreme(self, x: sp.Symbol, end: int) -> sp.Expr:
        """The `LEAST` or the `GREATEST` value of a component."""

    def summed(self, expression: sp.Expr) -> sp.Expr:
        """The sum over the observations, with the parameters outside the sums wherever they can be."""
        return sp.Add(*map(self._summed_term, sp.Add.make_args(expression)))

    def _constant_and_varying(self, term: sp.Expr) -> Any:
        """The factor of a product that is the same for every observation, and the rest."""
        return term.as_independent(*self.xs, as_Add=False)

    def _summed_term(self, term: sp.Expr) -> sp.Expr:
        """One term's sum. A square is split about the mean: Σ(x - c)² = Σ(x - x̄)² + n(x̄ - c)²."""
        outside, inside = self._constant_and_varying(term)
        if inside == 1 or outside == 0:
            return self.size * outside
        if self.is_statistic(inside):
            return outside * self.total(inside)
        if inside.is_Pow and inside.exp == 2 and inside.base.is_Add:
            shift, moving = sp.expand_mul(inside.base).as_independent(*self.xs, as_Add=True)
            scale, function = self._constant_and_varying(moving)
            # With a known variance, the spread of a function such as ln x would be named only to be dropped.
            is_spread_idle = function not in self.xs and self.is_statistic(outside * scale)
            if self.is_statistic(function) and not is_spread_idle:
                centre = scale * self.total(function) / self.size + shift
                return outside * (scale**2 * self.centred_products(function, function) + self.size * centre**2)
        exponential = isinstance(inside, sp.exp)
        deep = inside.is_Mul or exponential
        opened = sp.expand(inside, log=False, power_exp=exponential, power_base=False, deep=deep)
        if all(self.is_statistic(self._constant_and_varying(part)[1]) for part in sp.Add.make_args(opened)):
            return outside * self.summed(opened)
        return outside * self.total(inside)

    def _deciding_extremes(self, condition: sp.Basic) -> list[tuple[sp.Symbol, int]]:
        """The extremes of one component that settle a condition for all the observations, if any do."""
        components = [x for x in self.xs if condition.has(x)] or self.xs[:1]
        if not isinstance(condition, INEQUALITIES) or len(components) > 1:
            return []
        (x,), room = components, condition.gts - condition.lts
        both = [(x, LEAST), (x, GREATEST)]
        if not (slope := derivative(room, x)).has(x):
            sign = self.ranges.sign(slope)
            return [(x, LEAST if sign == 1 else GREATEST)] if sign else both
        scale, inner = self._constant_and_varying(room.as_independent(x, as_Add=True)[1])
        convex = isinstance(inner, sp.Abs) or (inner.is_Pow and inner.exp == 2)
        return both if convex and not inner.args[0].diff(x).has(x) and self.ranges.sign(scale) == -1 else []


@dataclass
class KnownSampleSums(SampleSums):
    """A sample whose values are known, with their frequencies."""

    counts: Counts

    def _at(self, expression: sp.Basic, value: sp.Basic) -> sp.Basic:
        return substituted(expression, coordinates(self.xs, value))

    def total(self, function: sp.Expr) -> sp.Expr:
        base, power = function.as_base_exp()
        if base in self.xs and power.is_Integer and power > 0 and isinstance(self.counts, IntegerData):
            return self.counts.power_sum(int(power))
        if isinstance(function, sp.log) and self.is_statistic(function):
            return sp.Add(*(times * sp.log(value) for value, times in self.product(function.args[0], sp.S.One)))
        return sp.Add(*(count * self._at(function, value) for value, count in self.counts))

    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        mean = self.total(first) / self.size
        plain = self.total(first * second) - mean * (mean * self.size if first == second else self.total(second))
        if not plain.is_number or plain.is_Rational or len(self.counts) > MOST_LOGARITHMS:
            return plain
        return min(plain, sp.expand(sp.expand_log(plain, factor=True)), key=sp.count_ops)

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        bases = [(self._at(base, value), count) for value, count in self.counts]
        whole_powers = all(value.is_Rational and count.is_Integer for value, count in bases)
        # The product over a table of large frequencies would be far longer than the table.
        keep_powers = exponent.has(*self.xs) or not whole_powers
        if keep_powers or (len(bases) <= MOST_LOGARITHMS and self.size > MOST_MULTIPLIED_OBSERVATIONS):
            return [(self._at(base, value), count * self._at(exponent, value)) for value, count in self.counts]
        whole = balanced_product([fmpq(value.p, value.q) ** int(count) for value, count in bases])
        return [(from_flint(whole), exponent)]

    def holds_for_all(self, condition: sp.Basic) -> sp.Basic:
        needed, extremes = [], self._extremes()
        for part in conjuncts(condition):
            deciding = [extremes[end] for _, end in self._deciding_extremes(part)] if extremes else []
            needed += [self._at(part, value) for value in deciding or (value for value, _ in self.counts)]
        return all_of(needed)

    def extreme(self, x: sp.Symbol, end: int) -> sp.Expr:
        return (maximum if end == GREATEST else minimum)(
            *(self._extremes() or (self._at(x, v) for v, _ in self.counts))
        )

    def _extremes(self) -> list[sp.Expr]:
        if isinstance(self.counts, IntegerData):
            return self.counts.extremes
        values = [value for value, _ in self.counts]
        return [min(values), max(values)] if all(value.is_Rational for value in values) else []


@dataclass
class SummarySums(SampleSums):
    """A sample of one variable that is known by its summary. Any sum that this does not give is an error."""

    summary: Summary

    def total(self, function: sp.Expr) -> sp.Expr:
        (x,) = self.xs
        if function == x and self.summary.total is None:
            raise NotInSummary(phrase("summaries.total"))
        if function == x**2 and self.summary.squares is None:
            return self.centred_products(x, x) + self.total(x) ** 2 / self.size
        if function not in (x, x**2):
            raise NotInSummary(Operator("sum", Value(function, {x: Name(x.name, Name("i"))}), Name("i")))
        return self.summary.total if function == x else self.summary.squares

    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        if not first == second == self.xs[0]:
            return self.total(first * second) - self.total(first) * self.total(second) / self.size
        unrecorded = UnrecordedSpread(f"Q_{first.name}", positive=True)
        return unrecorded if self.summary.spread is None else self.summary.spread

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        if self.is_statistic(sp.Tuple(base, exponent)):
            return [(Unrecorded("C", positive=True), sp.S.One)]
        return [(sp.E, self.summed(exponent * sp.log(base)))]

    def extreme(self, x: sp.Symbol, end: int) -> sp.Expr:
        if (value := self.summary.greatest if end == GREATEST else self.summary.least) is None:
            raise NotInSummary(phrase("summaries.greatest" if end == GREATEST else "summaries.least"))
        return value

    def holds_for_all(self, condition: sp.Basic) -> sp.Basic:
        (x,), summary, needed = self.xs, self.summary, []
        places = (summary.least, summary.greatest, None if summary.total is None else summary.total / self.size)
        for part in conjuncts(condition):
            ends = self._deciding_extremes(part)
            if self.is_statistic(part):
                needed += [substituted(part, {x: place}) for place in places if ends and place is not None]
            elif ends:
                needed += [substituted(part, {x: self.extreme(x, end)}) for _, end in ends]
            else:
                raise NotInSummary(phrase("summaries.values"))
        return all_of(needed)


def sums_of_data(xs: tuple[sp.Symbol, ...], size: sp.Expr, ranges: Assumptions, counts: Counts) -> SampleSums:
    """The sums of observed values, or of those that a summary describes."""
    if isinstance(counts, Summary):
        return SummarySums(xs, size, ranges, counts)
    return KnownSampleSums(xs, size, ranges, counts)


def balanced_product(factors: Sequence[Any]) -> Any:
    """The product by binary splitting, which keeps operands of equal size and is far quicker for large numbers."""
    half = len(factors) // 2
    return balanced_product(factors[:half]) * balanced_product(factors[half:]) if half else factors[0]
