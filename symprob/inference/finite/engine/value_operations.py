"""Sums, extremes, order statistics and other operations, on Python's rational numbers and on sympy's values."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import sympy as sp

from symprob.exact.numbers import checked_power
from symprob.inference.finite.engine.native_values import Value, ValueComparer, operation_on_any_values
from symprob.inference.finite.engine.nodes import ALL, ANY, SUM, Accumulator
from symprob.thresholds import finite as thresholds

Terms = tuple[Value, ...]
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ROUNDINGS: dict[Any, Callable[[Value], Value]] = {sp.floor: math.floor, sp.ceiling: math.ceil}


def _both(first: Value, second: Value) -> Value:
    if first is False or second is False:
        return False
    return first if second is True else second


def _either(first: Value, second: Value) -> Value:
    if first is True or second is True:
        return True
    return first if second is False else second


def _quick_power(base: Value, exponent: Value) -> Value:
    if exponent.denominator != 1 or abs(exponent) > thresholds.LARGEST_PYTHON_EXPONENT or (base == 0 and exponent < 0):
        return None
    return base ** int(exponent) if exponent >= 0 else Fraction(base) ** int(exponent)


PRODUCT = Accumulator(operator.mul, 1)
GREATEST = Accumulator(max, -math.inf)
LEAST = Accumulator(min, math.inf)
DISTINCT = Accumulator(operator.or_, frozenset(), lambda value: frozenset((value,)), len, "distinct")
FIRST_CASE = Accumulator(partial(min, key=operator.itemgetter(0)), (math.inf, None))
# An event about a quantity with no value has none either, unless the other events settle the matter.
GENERAL = {
    SUM: Accumulator(operation_on_any_values(sp.Add, operator.add), 0),
    PRODUCT: Accumulator(operation_on_any_values(sp.Mul, operator.mul), 1),
    ALL: Accumulator(_both, True),
    ANY: Accumulator(_either, False),
}
power_of_values = operation_on_any_values(checked_power, _quick_power)
remainder_of_values = operation_on_any_values(
    sp.Mod, lambda dividend, divisor: dividend % divisor if divisor else sp.nan
)


def if_then_else(test: Value, then: Value, otherwise: Value) -> Value:
    if test is sp.nan:
        return test
    return then if test else otherwise


def numbered_case(place: int, test: Value, value: Value) -> Value:
    return (place, value) if test else FIRST_CASE.empty


def negate_truth(test: Value) -> Value:
    return test if test is sp.nan else not test


def _of_sorted_terms(finish: Callable[[Terms], Value], arrange: Callable[[Terms], list[Value]] = sorted) -> Accumulator:
    """An aggregate whose state is the terms so far, as `arrange` sorts them and perhaps cuts them short."""
    return Accumulator(lambda first, second: tuple(arrange(first + second)), (), lambda value: (value,), finish)


@lru_cache(maxsize=256)
def ranked_total(size: int, low: int, high: int) -> Accumulator:
    """The total of places `low` to `high` of plain terms; the state keeps the terms up to them from the nearer end."""
    if low == high and low in (1, size):
        return LEAST if low == 1 else GREATEST
    downward = size - low + 1 < high
    skipped, kept = (size - high, size - low + 1) if downward else (low - 1, high)
    total = _of_sorted_terms(lambda state: sum(state[skipped:]), lambda terms: sorted(terms, reverse=downward)[:kept])
    return replace(total, counting="ranked", places=(low, high))


@lru_cache(maxsize=64)
def some_value_repeats(most: int) -> Accumulator:
    """Whether some value is taken by more than `most` of the plain terms."""
    repeats = _of_sorted_terms(lambda state: any(map(operator.eq, state, state[most:])))
    return replace(repeats, counting="crowded", places=(0, most))


@lru_cache(maxsize=64)
def product_modulo(divisor: int) -> Accumulator:
    return Accumulator(lambda first, second: first * second % divisor, 1)


def _symmetric_function(finish: Callable[[Terms], Value]) -> Accumulator:
    """Any symmetric function of terms that need sympy; the state is all of them."""
    return _of_sorted_terms(
        lambda terms: sp.nan if any(term is sp.nan for term in terms) else finish(terms), partial(sorted, key=hash)
    )


def symbolic_ranked_total(judge: ValueComparer, low: int, high: int) -> Accumulator:
    return _symmetric_function(lambda terms: GENERAL[SUM].of(judge.ascending(terms)[low - 1 : high]))


def symbolic_distinct_count(judge: ValueComparer) -> Accumulator:
    return _symmetric_function(lambda terms: len(set(judge.representatives(terms).values())))
