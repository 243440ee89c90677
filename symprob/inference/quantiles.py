"""The quantile of a discrete quantity: the least value at which its distribution function reaches a level."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, relation, rounded_decimal
from symprob.derivation.steps import Line, Step, chain, step
from symprob.errors import NoMethod
from symprob.exact.digits import decimal
from symprob.model.law_questions import QuantileOf
from symprob.model.problem import Problem
from symprob.thresholds.rules import MOST_DOUBLINGS


def least_integer(passes: Callable[[int], bool], start: int = 0) -> int:
    """The least integer that passes a test which is failed far below and, once passed, is always passed."""
    passes, farthest = cache(passes), (abs(start) + 1) << MOST_DOUBLINGS
    low, high, stride = start - 1, start + 1, 1
    while passes(low) or not passes(high):
        stride *= 2
        if stride > farthest:
            raise NoMethod()
        low, high = (low - stride, low) if passes(low) else (high, high + stride)
    return int(bisected(passes, low, high))


def bisected(passes: Callable[[Any], bool], failed: Any, passed: Any) -> Any:
    """The integer nearest to `failed` that passes a test whose result changes once between there and `passed`."""
    while abs(passed - failed) > 1:
        middle = (failed + passed) // 2
        failed, passed = (failed, middle) if passes(middle) else (middle, passed)
    return passed


def quantile_step(
    problem: Problem, quantity: sp.Expr, level: sp.Expr, heights: Mapping[sp.Expr, sp.Expr], *, rounded: bool = False
) -> Step:
    """The conclusion from the `heights` of the cdf at the value before the quantile, if any, and at the quantile."""
    *_, quantile = heights
    lines: list[Line] = []
    for value, height in heights.items():
        head = problem.head("P", relation(problem.show(quantity), "<=", value))
        is_short = height.is_Rational and height.q <= 100
        shown = ("approx", _distinguishing_decimal(height, level)) if rounded and not is_short else ("=", height)
        lines.append(relation(head, *shown, ">=" if value == quantile else "<", level))
    lines.append(chain(QuantileOf(quantity, at=[level]).head(problem), quantile))
    return step("countable.quantile", *lines, level=level)


def _distinguishing_decimal(height: sp.Expr, level: sp.Expr) -> Formula:
    """A decimal with digits enough to tell the height from the level."""
    digits = next((digits for digits in range(6, 60, 3) if decimal(height, digits) != decimal(level, digits)), 6)
    return rounded_decimal(height, digits)
