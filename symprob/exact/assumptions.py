"""Assumptions on the symbols, and what follows from them. Sympy's own cannot say `theta < 1`."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.constants import ceiling, floor, is_infinite, is_nonzero, maximum, minimum, with_arguments
from symprob.exact.digits import decimal
from symprob.exact.fourier_motzkin import are_contradictory
from symprob.exact.logic import (
    SIGNS,
    Choice,
    compare,
    conjuncts,
    map_operands,
    negation,
    substituted,
    without_redundant,
)
from symprob.exact.numbers import Label
from symprob.exact.signs import (
    ANY,
    Inequality,
    Known,
    Signs,
    connected_inequalities,
    interval_of,
    is_linear,
    linear_rows,
    signs,
)
from symprob.thresholds.exact import SAMPLE_POINT_TRIES


@lru_cache(maxsize=4096)
def as_inequalities(condition: sp.Basic) -> list[Inequality]:
    """A relation as expressions that are positive, or at least zero; none if it is not an order of numbers."""
    if not isinstance(condition, Relational) or condition.rel_op == "!=" or condition.has(Label, sp.oo, -sp.oo):
        return []
    gap, allowed = condition.lhs - condition.rhs, SIGNS[condition.rel_op]
    return [(gap if side > 0 else -gap, 0 not in allowed) for side in (1, -1) if -side not in allowed]


@dataclass(frozen=True)
class Assumptions:
    """Conditions that the symbols satisfy. A symbol's own assumptions, such as being an integer, count too.

    >>> t, n = sp.symbols("t n", real=True)
    >>> Assumptions().assuming(0 < t, t < n).holds(t / n < 1)
    True
    """

    conditions: tuple[sp.Basic, ...] = ()

    def assuming(self, *conditions: sp.Basic) -> "Assumptions":
        """These ranges narrowed by more conditions."""
        parts = [part for condition in conditions for part in conjuncts(sp.S(condition))]
        return Assumptions(tuple(dict.fromkeys((*self.conditions, *parts))))

    def inside(self, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> "Assumptions":
        """These ranges with x strictly between two ends."""
        return self.assuming(compare(low, "<", x), compare(x, "<", high))

    def at(self, values: Mapping[sp.Basic, sp.Basic]) -> "Assumptions":
        """These ranges with values in the place of some symbols."""
        return Assumptions().assuming(*(substituted(condition, values) for condition in self.conditions))

    def about(self, *symbols: sp.Symbol) -> tuple[sp.Basic, ...]:
        """The conditions that mention any of the symbols."""
        return tuple(condition for condition in self.conditions if condition.has(*symbols))

    def without(self, *symbols: sp.Symbol) -> "Assumptions":
        """These ranges less the conditions that mention any of the symbols."""
        return Assumptions(tuple(condition for condition in self.conditions if not condition.has(*symbols)))

    @cached_property
    def _known(self) -> Known:
        return frozenset(inequality for condition in self.conditions for inequality in as_inequalities(condition))

    @cached_property
    def _nonzero(self) -> frozenset[sp.Expr]:
        gaps = [c.lhs - c.rhs for c in self.conditions if isinstance(c, sp.Ne) and not c.has(Label)]
        return frozenset((*gaps, *(-gap for gap in gaps)))

    def signs(self, expression: sp.Expr) -> Signs:
        """The signs, of -1, 0 and 1, that the expression is not proved to avoid where it is defined."""
        if expression.has(sp.nan, sp.zoo, sp.I):
            return ANY
        possible = signs(expression, self._known)
        return possible - {0} if expression in self._nonzero else possible

    def sign(self, expression: sp.Expr) -> int | None:
        """The sign that the expression has throughout, or None."""
        possible = self.signs(expression)
        return next(iter(possible)) if len(possible) == 1 else None

    def holds(self, condition: Any) -> bool | None:
        """True or False if that is proved throughout the ranges, else None."""
        reduced = self.reduced(sp.S(condition))
        return bool(reduced) if reduced is sp.true or reduced is sp.false else None

    def essential(self, conditions: Iterable[sp.Basic]) -> list[sp.Basic]:
        """The conditions less those that follow from the others within these ranges."""
        return without_redundant(conditions, lambda condition, others: self.assuming(*others).holds(condition))

    def extremes(self, values: Iterable[sp.Expr], *, greatest: bool) -> list[sp.Expr]:
        """The values that may be the greatest, or else the least: those not proved to be matched by another."""
        beaten = "<=" if greatest else ">="
        return without_redundant(values, lambda a, others: any(self.holds(compare(a, beaten, b)) for b in others))

    def reduced(self, condition: sp.Basic) -> sp.Basic:
        """The condition less the parts that the ranges decide."""
        if condition in self.conditions:
            return sp.true
        if isinstance(condition, sp.And | sp.Or):
            return map_operands(self.reduced, condition)
        if not isinstance(condition, Relational) or condition.has(Label):
            return condition
        if is_infinite(condition.lhs) or is_infinite(condition.rhs):
            return compare(condition.lhs, condition.rel_op, condition.rhs)
        possible, allowed = self.signs(condition.lhs - condition.rhs), SIGNS[condition.rel_op]
        if possible <= allowed:
            return sp.true
        return condition if possible & allowed else sp.false

    @cached_property
    def empty(self) -> bool:
        """True only if it is proved that no values satisfy the conditions."""
        if sp.false in self.conditions or are_contradictory(linear_rows(self._known, frozenset())):
            return True
        return any(
            Assumptions(tuple(c for c in self.conditions if c is not condition)).holds(condition) is False
            for condition in self.conditions
            if not (sides := as_inequalities(condition)) or not is_linear(sides[0][0])
        )

    def interval(self, symbol: sp.Symbol) -> sp.Set:
        """An interval with constant ends that holds the symbol, from the linear conditions in it alone."""
        return interval_of(symbol, self._known)

    def typed(self, symbol: sp.Symbol, *, integer: bool = False) -> sp.Symbol:
        """The symbol with every sympy assumption that the ranges prove, so that `sqrt(sigma**2)` is `sigma`."""
        kinds = {(1,): "positive", (0, 1): "nonnegative", (-1,): "negative", (-1, 0): "nonpositive"}
        assumptions = {kinds.get(tuple(sorted(self.signs(symbol))), "real"): True}
        if integer or symbol.is_integer:
            assumptions["integer"] = True
        return type(symbol)(symbol.name, **assumptions)

    def refined(self, expression: sp.Basic) -> sp.Basic:
        """The expression less the moduli, extremes and pieces that the ranges decide."""
        if not expression.has(sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise, Choice):
            return expression
        if isinstance(expression, Choice):
            return Choice(self.reduced(expression.condition), *map(self.refined, expression.args[1:]))
        if isinstance(expression, sp.Piecewise):
            return self._refined_pieces(expression)
        if isinstance(expression, sp.Sum | sp.Product | sp.Integral):
            return expression
        parts = [self.refined(part) for part in expression.args]
        if isinstance(expression, sp.Abs) and len(possible := self.signs(parts[0]) - {0}) < 2:
            return -parts[0] if possible == {-1} else parts[0]
        if isinstance(expression, sp.sign) and (sign := self.sign(parts[0])) is not None:
            return sp.Integer(sign)
        if isinstance(expression, sp.Min | sp.Max):
            parts = self.extremes(parts, greatest=isinstance(expression, sp.Max))
        return with_arguments(expression, parts)

    def _refined_pieces(self, expression: sp.Piecewise) -> sp.Expr:
        pieces, remaining = [], self
        for value, condition in expression.args:
            reduced = remaining.reduced(condition)
            if reduced is not sp.false:
                pieces.append((remaining.assuming(reduced).refined(value), reduced))
            if reduced is sp.true:
                break
            remaining = remaining.assuming(negation(reduced))
        return sp.Piecewise(*pieces)

    def points(self, symbols: Iterable[sp.Symbol], count: int = 3) -> Iterator[dict[sp.Symbol, sp.Rational]]:
        """Up to `count` different rational points in the ranges, the same on every run; fewer if they are scarce."""
        wanted = set(symbols)
        wanted = wanted.union(*(side.free_symbols for side, _ in connected_inequalities(wanted, self._known)))
        wanted = wanted.union(*(c.free_symbols for c in self.about(*wanted))) if wanted else wanted
        ordered, generator = sorted(wanted, key=sp.default_sort_key), random.Random(0)
        relevant = [c for c in self.conditions if c.free_symbols <= wanted]
        tried: set[frozenset[tuple[sp.Symbol, sp.Rational]]] = set()
        for _ in range(SAMPLE_POINT_TRIES if wanted else 1):
            point: dict[sp.Symbol, sp.Rational] = {}
            for symbol in generator.sample(ordered, len(ordered)):
                left = frozenset((side.xreplace(point), strict) for side, strict in self._known if side.has(symbol))
                point[symbol] = _random_rational(interval_of(symbol, left), bool(symbol.is_integer), generator)
            if (coordinates := frozenset(point.items())) in tried:
                continue
            tried.add(coordinates)
            fits = all(not is_nonzero(symbol) or value != 0 for symbol, value in point.items())
            fits = fits and all(value.is_Integer for symbol, value in point.items() if symbol.is_integer)
            if fits and all(substituted(c, point) is sp.true for c in relevant):
                yield point
                if not (count := count - 1):
                    return


def _random_rational(interval: sp.Set, integer: bool, generator: random.Random) -> sp.Rational:
    if not isinstance(interval, sp.Interval):
        return next(iter(interval), sp.S.Zero)
    low = interval.start if not is_infinite(interval.start) else minimum(interval.end, 3) - 6
    high = interval.end if not is_infinite(interval.end) else maximum(low, -3) + (9 if integer else 5)
    if integer:
        return sp.Integer(generator.randint(int(ceiling(low)), max(int(ceiling(low)), int(floor(high)))))
    value = low + (high - low) * sp.Rational(generator.randint(2, 27), 29)
    return value if value.is_Rational else sp.Rational(decimal(value, 6))
