"""Sums over a sample: numbers for data that are given, and named symbols for a general sample."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import prod

import sympy as sp
from flint import fmpq

from symprob.derivation.formula import Formula, Listed, Name, Operator, Value, relation, show
from symprob.errors import Unsolved
from symprob.exact.logarithms import Power
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.slopes import slope_of
from symprob.model.samples import Counts, Sample
from symprob.model.tally import Tally

_SMOOTH_BOUND = 30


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


def stated(expression: sp.Basic, statistics: Iterable[Statistic]) -> sp.Basic:
    """The expression with its statistics written out in the observations."""
    meanings = {statistic.symbol: statistic.stated for statistic in statistics}
    return expression.xreplace(meanings) if meanings else expression


def names_of(statistics: Iterable[Statistic]) -> dict[sp.Basic, Formula]:
    """How the statistics are shown."""
    pairs = (pair for s in statistics for pair in ((s.symbol, s.written), (sp.exp(s.symbol), s.product)))
    return {expression: written for expression, written in pairs if written is not None}


class Observations:
    """The values that `x` took. Subclasses say what is known of them."""

    x: sp.Symbol
    size: sp.Expr
    ranges: Ranges

    def is_statistic(self, function: sp.Expr) -> bool:
        """Whether a function of `x` involves no parameter."""
        raise NotImplementedError

    def total(self, function: sp.Expr) -> sp.Expr:
        """The sum of a function over the observations."""
        raise NotImplementedError

    def spread(self, function: sp.Expr) -> sp.Expr:
        """The sum of a function's squared deviations from its mean."""
        raise NotImplementedError

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        """The product of a power over the observations."""
        raise NotImplementedError

    def everywhere(self, condition: sp.Basic) -> sp.Basic:
        """The condition on the parameters under which every observation satisfies `condition`."""
        raise NotImplementedError

    def summed(self, expression: sp.Expr) -> sp.Expr:
        """The sum over the observations, with the parameters outside the sums wherever they can be."""
        return sp.Add(*map(self._summed_term, sp.Add.make_args(expression)))

    def _summed_term(self, term: sp.Expr) -> sp.Expr:
        outside, inside = term.as_independent(self.x, as_Add=False)
        if inside == 1 or outside == 0:
            return self.size * outside
        if self.is_statistic(inside):
            return outside * self.total(inside)
        if inside.is_Pow and inside.exp == 2 and inside.base.is_Add:
            shift, moving = sp.expand_mul(inside.base).as_independent(self.x, as_Add=True)
            scale, function = moving.as_independent(self.x, as_Add=False)
            if self.is_statistic(function):
                centre = scale * self.total(function) / self.size + shift
                return outside * (scale**2 * self.spread(function) + self.size * centre**2)
        opened = sp.expand(inside, log=False, power_exp=False, power_base=False, deep=inside.is_Mul)
        if opened.is_Add and all(self.is_statistic(t.as_independent(self.x, as_Add=False)[1]) for t in opened.args):
            return outside * self.summed(opened)
        return outside * self.total(inside)

    def _at_extremes(self, condition: sp.Basic) -> list[int] | None:
        """Which of the least (0) and greatest (1) observations settle a condition for all, if they do."""
        if getattr(condition, "rel_op", "==") in ("==", "!="):
            return None
        room = condition.gts - condition.lts
        slope = slope_of(room, self.x)
        if not slope.has(self.x):
            return {1: [0], -1: [1]}.get(self.ranges.sign(slope) or 0, [0, 1])
        moving = room.as_independent(self.x, as_Add=True)[1]
        scale, inner = moving.as_independent(self.x, as_Add=False)
        convex = isinstance(inner, sp.Abs) or (inner.is_Pow and inner.exp == 2)
        linear = convex and not inner.args[0].diff(self.x).has(self.x)
        return [0, 1] if linear and self.ranges.sign(scale) == -1 else None


@dataclass
class Listing(Observations):
    """Observations whose values are given."""

    x: sp.Symbol
    size: sp.Expr
    ranges: Ranges
    counts: Counts

    def is_statistic(self, function: sp.Expr) -> bool:
        return bool(function.free_symbols <= {self.x})

    def total(self, function: sp.Expr) -> sp.Expr:
        base, power = function.as_base_exp()
        if base == self.x and power.is_Integer and power > 0 and isinstance(self.counts, Tally):
            return self.counts.power_sum(int(power))
        if isinstance(function, sp.log) and self.is_statistic(function):
            return sp.Add(*(times * sp.log(value) for value, times in self.product(function.args[0], sp.S.One)))
        return sp.Add(*(count * substituted(function, {self.x: value}) for value, count in self.counts))

    def spread(self, function: sp.Expr) -> sp.Expr:
        plain = self.total(function**2) - self.total(function) ** 2 / self.size
        if not plain.is_number or plain.is_Rational or len(self.counts) > _SMOOTH_BOUND:
            return plain
        return min(plain, sp.expand(sp.expand_log(plain, factor=True)), key=sp.count_ops)

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        factors = [
            (substituted(base, {self.x: value}), count * substituted(exponent, {self.x: value}), count)
            for value, count in self.counts
        ]
        if exponent.has(self.x) or not all(value.is_Rational and count.is_Integer for value, _, count in factors):
            return [(value, power) for value, power, _ in factors]
        whole = _balanced_product([fmpq(value.p, value.q) ** int(count) for value, _, count in factors])
        return [(sp.Rational.from_coprime_ints(int(whole.p), int(whole.q)), exponent)]

    def everywhere(self, condition: sp.Basic) -> sp.Basic:
        needed = []
        for part in conjuncts(condition):
            ends, extremes = self._at_extremes(part), self._extremes()
            values = [extremes[end] for end in ends] if ends and extremes else [value for value, _ in self.counts]
            needed += [substituted(part, {self.x: value}) for value in values]
        return all_of(needed)

    def _extremes(self) -> list[sp.Expr]:
        if isinstance(self.counts, Tally):
            return self.counts.extremes
        values = [value for value, _ in self.counts]
        return [min(values), max(values)] if all(value.is_Rational for value in values) else []


def _balanced_product(factors: list[fmpq]) -> fmpq:
    half = len(factors) // 2
    if half < 8:
        return prod(factors, start=fmpq(1))
    return _balanced_product(factors[:half]) * _balanced_product(factors[half:])


@dataclass
class General(Observations):
    """A sample x_1 ... x_n in general position, or those of its terms that satisfy `selection`."""

    x: sp.Symbol
    size: sp.Expr
    ranges: Ranges
    sample: Sample
    parameters: frozenset[sp.Symbol]
    selection: sp.Basic = sp.true
    statistics: dict[object, Statistic] = field(default_factory=dict)

    @property
    def _stem(self) -> str:
        return str(self.sample.observations)

    @property
    def names(self) -> Mapping[sp.Basic, Formula]:
        return names_of(self.statistics.values())

    def is_statistic(self, function: sp.Expr) -> bool:
        return self.parameters.isdisjoint(function.free_symbols)

    def _sum(self, function: sp.Expr, letter: str = "i") -> tuple[sp.Expr, Operator]:
        """The sum in plain sympy, and as it is written."""
        index, size = sp.Symbol(letter, integer=True), self.sample.size
        body = function if self.selection is sp.true else sp.Piecewise((function, self.selection), (0, True))
        term = body.xreplace({self.x: self.sample.observations[index]})
        written = Operator("sum", Value(term, self.names), Name(letter), show(1), show(size))
        return sp.Sum(stated(term, self.statistics.values()), (index, 1, size)), written

    def _named(
        self, key: object, name: str, plain: sp.Expr, written: Formula, definition: Formula | None = None
    ) -> sp.Symbol:
        if key not in self.statistics:
            symbol = sp.Dummy(name, real=True, integer=self.x.is_integer if key in (0, 1) else None)
            self.statistics[key] = Statistic(symbol, plain, written, definition=definition)
        return self.statistics[key].symbol

    def know(self, key: object, *facts: sp.Basic) -> None:
        old = self.statistics[key]
        self.statistics[key] = replace(old, facts=(*old.facts, *facts))

    def total(self, function: sp.Expr) -> sp.Expr:
        plain, written = self._sum(function)
        if not self.is_statistic(function):
            return plain
        key = (function, self.selection)
        if function == self.x and self.selection is sp.true:
            mean = self._sum(function, "j")[0] / self.size
            name, definition = Name(self._stem, accent="bar"), show(1 / self.size) * written
            return self.size * self._named(key, f"{self._stem}bar", mean, name, definition=definition)
        if function == 1:
            name = Name("N", show(sum(isinstance(k, tuple) and k[0] == 1 for k in self.statistics) + 1))
            symbol = self._named(key, "N", plain, name, definition=written)
        else:
            symbol = self._named(key, "S", self._sum(function, "j")[0], written)
        signs = self.ranges.assuming(self.selection).signs(function) - {0}
        self.know(key, *(compare(sign * symbol, ">", 0) for sign in signs if len(signs) == 1))
        return symbol

    def spread(self, function: sp.Expr) -> sp.Expr:
        key, squares = ("spread", function, self.selection), (function - self.total(function) / self.size) ** 2
        # With the division inside the sum, sympy leaves the square root of the variance whole.
        plain, definition = self._sum(squares / self.size)[0], show(1 / self.size) * self._sum(squares)[1]
        name = Name("s", Name(self._stem) if function == self.x else show(len(self.statistics))) ** 2
        symbol = self._named(key, "V", plain, name, definition=definition)
        self.know(key, symbol > 0)
        return self.size * symbol

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        if exponent.has(self.x) or not self.is_statistic(base):
            return [(sp.E, self.summed(exponent * sp.log(base)))]
        total, key = self.total(sp.log(base)), (sp.log(base), self.selection)
        if key in self.statistics and self.selection is sp.true:
            self.statistics[key] = replace(self.statistics[key], product=replace(self._sum(base)[1], kind="product"))
        return [(sp.exp(total), exponent)]

    def extreme(self, end: int) -> sp.Symbol:
        """The least (0) or the greatest (1) observation."""
        place = self.sample.size if end else sp.S.One
        plain = sp.IndexedBase(f"{self._stem}_sorted", real=True)[place]
        name = Name(self._stem, Listed((show(place),), "()"))
        definition = Operator("max" if end else "min", Name(self._stem, Name("i")), Name("i"))
        return self._named(end, f"{self._stem}_{'max' if end else 'min'}", plain, name, definition=definition)

    def everywhere(self, condition: sp.Basic) -> sp.Basic:
        needed = []
        for part in conjuncts(condition):
            if not self.is_statistic(part):
                if (ends := self._at_extremes(part)) is None:
                    raise Unsolved("likelihood.general_support", condition=part)
                needed += [substituted(part, {self.x: self.extreme(end)}) for end in ends]
        return all_of(needed)

    def finished(self) -> tuple[Statistic, ...]:
        """The statistics used, with what general position says of their order."""
        limits = [c for c in self.ranges.about(self.x) if self.is_statistic(c) and self._at_extremes(c)]
        strict = [compare(c.lts, "<", c.gts) for c in limits]
        strict += [compare(side * self.x, ">", 0) for side in (1, -1) if -side not in self.ranges.signs(self.x)]
        order = [key for key in (0, (self.x, sp.true), 1) if key in self.statistics]
        for key, following in zip(order, [*order[1:], None], strict=False):
            symbol = self.statistics[key].symbol
            self.know(key, *(substituted(limit, {self.x: symbol}) for limit in strict))
            self.know(key, *([symbol < self.statistics[following].symbol] if following is not None else []))
        for key in [k for k in self.statistics if isinstance(k, tuple) and k[1:] == (sp.true,) and k[0] != self.x]:
            for end in (end for end in (0, 1) if end in self.statistics):
                if direction := self.ranges.sign(key[0].diff(self.x)):
                    gap = self.statistics[key].symbol - self.size * key[0].xreplace({self.x: self.extreme(end)})
                    self.know(key, compare(direction * (1 - 2 * end) * gap, ">", 0))
        return tuple(self.statistics.values())


def definitions(statistics: Iterable[Statistic]) -> list[Formula]:
    """What the names of the statistics stand for."""
    return [relation(each.written, "=", each.definition) for each in statistics if each.definition]
