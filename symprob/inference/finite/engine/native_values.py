"""Values as fast Python objects: integers, fractions, text for labels, and sympy for all the rest."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property, cmp_to_key, lru_cache
from typing import Any, NamedTuple

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_not_real
from symprob.exact.logic import SIGNS, compare
from symprob.exact.numbers import Label

Value = Any
RATIONAL = frozenset({int, bool, Fraction})
PLAIN = RATIONAL | {str}


def to_native(expression: sp.Basic) -> Value:
    """The Python form of a sympy value; whatever is not a real number becomes `nan`."""
    if expression.is_Rational:
        return expression.p if expression.q == 1 else Fraction(expression.p, expression.q)
    if isinstance(expression, Label):
        return expression.name
    if isinstance(expression, sp.Tuple):
        return tuple(map(to_native, expression))
    if expression in (sp.true, sp.false):
        return bool(expression)
    if expression.has(sp.nan, sp.zoo) or is_not_real(expression):
        return sp.nan
    return expression


def to_sympy(value: Value) -> sp.Basic:
    """The sympy form of a value; an event that happens is 1."""
    if type(value) in RATIONAL:
        return sp.Rational.from_coprime_ints(int(value.numerator), value.denominator)
    if isinstance(value, tuple):
        return sp.Tuple(*map(to_sympy, value))
    return Label(value) if isinstance(value, str) else value


@lru_cache(maxsize=256)
def operation_on_any_values(
    slow: Callable[..., sp.Basic], fast: Callable[..., Value] | None = None
) -> Callable[..., Value]:
    """An operation on any values: `fast` for rational ones where it gives a result, else sympy's `slow`."""

    @lru_cache(maxsize=4096)
    def by_sympy(*values: Value) -> Value:
        if any(value is sp.nan for value in values):
            return sp.nan
        try:
            return to_native(slow(*map(to_sympy, values)))
        except (ZeroDivisionError, ValueError):
            return sp.nan

    def operation(*values: Value) -> Value:
        found = fast(*values) if fast and RATIONAL.issuperset(map(type, values)) else None
        return by_sympy(*values) if found is None else found

    return operation


class ZeroCrossing(NamedTuple):
    """Where a linear function of one symbol is zero, and its sign above there."""

    symbol: sp.Symbol
    root: sp.Expr
    sign_above: int


@lru_cache(maxsize=8192)
def zero_crossing(gap: sp.Expr) -> ZeroCrossing | None:
    """None unless the gap is linear in its one symbol."""
    if len(gap.free_symbols) != 1:
        return None
    (symbol,) = gap.free_symbols
    constant, rest = gap.as_independent(symbol, as_Add=True)
    slope, rest = rest.as_independent(symbol, as_Add=False)
    return ZeroCrossing(symbol, -constant / slope, 1 if slope > 0 else -1) if rest == symbol else None


class ValueComparer:
    """Decides comparisons within the symbols' ranges, or raises `Undecided`."""

    def __init__(self, ranges: Assumptions) -> None:
        self.ranges = ranges

    @cached_property
    def _interval(self) -> Callable[[sp.Symbol], sp.Set]:
        return lru_cache(maxsize=None)(self.ranges.interval)

    def signs(self, gap: sp.Expr) -> set[int]:
        """The signs that the gap may have."""
        line = zero_crossing(gap)
        if line and isinstance(interval := self._interval(line.symbol), sp.Interval):
            if line.root < interval.start or (line.root == interval.start and interval.left_open):
                return {line.sign_above}
            if line.root > interval.end or (line.root == interval.end and interval.right_open):
                return {-line.sign_above}
        # A sign that was assumed counts even where the ranges cannot prove it from their conditions.
        assumed = [SIGNS[c.rel_op] for c in self.ranges.conditions if c.is_Relational and c.args == (gap, 0)]
        nonzero = gap.is_Mul and 0 not in self.ranges.signs(gap.as_coeff_Mul()[1])
        return set(self.ranges.signs(gap)).intersection(*assumed) - ({0} if nonzero else set())

    def holds(self, left: Value, sign: str, right: Value) -> Value:
        """Whether the relation holds; `nan` if a side has no value."""
        if left is sp.nan or right is sp.nan:
            return sp.nan
        if type(left) in RATIONAL and type(right) in RATIONAL:
            return (left > right) - (left < right) in SIGNS[sign]
        if isinstance(left, str) or isinstance(right, str):
            if any(getattr(side, "is_Symbol", False) for side in (left, right)):
                raise Unsolved("finite.symbol_for_label")
            return (type(left) is type(right) and left == right) == (sign == "==")
        gap = sp.S.Zero if left == right else to_sympy(left) - to_sympy(right)
        possible = self.signs(gap)
        if possible <= SIGNS[sign] or not possible & SIGNS[sign]:
            return possible <= SIGNS[sign]
        if not gap.free_symbols:
            raise Unsolved("finite.too_close", first=to_sympy(left), second=to_sympy(right))
        raise Undecided(gap, compare(gap, sign, 0))

    def ascending(self, values: Iterable[Value]) -> list[Value]:
        """The numbers in increasing order."""
        return sorted(values, key=cmp_to_key(lambda a, b: -1 if self.holds(a, "<", b) is True else 1))

    def representatives(self, values: Iterable[Value]) -> dict[Value, Value]:
        """One form for each set of equal values, such as ln 4 and 2 ln 2; in increasing order if that is decided."""
        different = dict.fromkeys(values)
        numbers = [value for value in different if not isinstance(value, str)]
        try:
            numbers, reach = self.ascending(numbers), 1
        except Undecided:
            reach = len(numbers)
        found: dict[Value, Value] = {}
        for place, value in enumerate(numbers):
            earlier = (found[other] for other in numbers[max(place - reach, 0) : place])
            found[value] = next((other for other in earlier if self.holds(other, "==", value) is True), value)
        return found | {value: value for value in different if isinstance(value, str)}
