"""Whether a typed formula equals an answer: by an identity if it does, and by a certified counterexample if not."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symprob.errors import SymprobError, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import pieces_with_ranges
from symprob.exact.constants import absolute, floor, is_below, is_not_real, is_number, number_sign
from symprob.exact.logic import as_pieces, substituted
from symprob.exact.public_sympy import to_public_sympy
from symprob.exact.tidy import tidy
from symprob.thresholds.worksheet import ATTEMPT_POINTS, ROUNDING_PERCENT


def are_equal_formulas(value: sp.Expr, typed: sp.Expr, ranges: Assumptions, *, may_be_rounded: bool) -> bool:
    """Whether the two are equal throughout the ranges. `Unsolved` if that is neither proved nor refuted."""
    value, typed = as_pieces(value), as_pieces(typed)
    if value == typed:
        return True
    differences = list(_differences(value, typed, ranges))
    if not differences and all(_is_zero(piece - typed, within) for piece, within in _answered(value, ranges)):
        return True
    # Books give a density by its formula on the support, and leave the rest unsaid.
    if value.has(sp.Piecewise) and not typed.has(sp.Piecewise) and typed != 0:
        for piece, within in _answered(value, ranges):
            if not any(_differences(piece, typed, within)) and _is_zero(piece - typed, within):
                raise Unsolved("attempts.one_case")
    if not differences:
        raise Unsolved("attempts.unproved")
    if may_be_rounded and all(_is_near(*pair) for pair in differences):
        raise Unsolved("attempts.rounded_parts")
    return False


def _pieces(formula: sp.Expr, ranges: Assumptions) -> Iterator[tuple[sp.Expr, Assumptions]]:
    """Each case of the formula that may occur, with the ranges in which it does."""
    pieces = pieces_with_ranges(sp.piecewise_fold(formula), ranges)
    return ((piece, within) for piece, _, within in pieces if not within.empty)


def _answered(value: sp.Expr, ranges: Assumptions) -> list[tuple[sp.Expr, Assumptions]]:
    """The cases in which the question has an answer."""
    return [(piece, within) for piece, within in _pieces(value, ranges) if piece is not sp.nan] or [(value, ranges)]


def _differences(value: sp.Expr, typed: sp.Expr, ranges: Assumptions) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The two numbers at each trial point where they are proved to differ."""
    symbols = value.free_symbols | typed.free_symbols
    # The ranges do not say which values a random variable or a sample can take.
    if any(type(symbol) is not sp.Symbol for symbol in symbols):
        return
    for point in _trial_points(symbols, ranges):
        with suppress(SymprobError, TypeError, ZeroDivisionError):
            pair = substituted(value, point), substituted(typed, point)
            if all(is_number(side) and not is_not_real(side) for side in pair) and number_sign(pair[0] - pair[1]):
                yield pair


def _trial_points(symbols: set[sp.Symbol], ranges: Assumptions) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Points in the ranges. These do not say which symbols are counts, so any that could be one is made whole."""
    for point in ranges.points(symbols, ATTEMPT_POINTS):
        whole = point | {s: floor(number) for s, number in point.items() if _may_be_count(ranges.interval(s))}
        if all(substituted(condition, whole) is sp.true for condition in ranges.about(*whole)):
            yield whole


def _may_be_count(interval: sp.Set) -> bool:
    starts_whole = isinstance(interval, sp.Interval) and interval.start.is_Integer and not interval.left_open
    return bool(starts_whole and is_below(interval.start + 1, interval.end))


def _is_zero(gap: sp.Expr, ranges: Assumptions) -> bool:
    if is_number(gap):
        return number_sign(gap) == 0 or _is_zero_when_defined(gap)
    pieces = list(_pieces(gap, ranges))
    return bool(pieces) and all(_is_zero_in_piece(piece, within) for piece, within in pieces)


def _is_zero_in_piece(gap: sp.Expr, ranges: Assumptions) -> bool:
    gap = tidy(gap, ranges)
    return bool(gap == 0) or _is_zero_when_defined(gap.xreplace({s: ranges.typed(s) for s in _plain_symbols(gap)}))


def _plain_symbols(formula: sp.Expr) -> list[sp.Symbol]:
    return [symbol for symbol in formula.free_symbols if type(symbol) is sp.Symbol]


def _is_zero_when_defined(gap: sp.Expr) -> bool:
    """Whether the gap cancels once functions such as Φ are written out. An integral or a series could hang sympy."""
    gap = to_public_sympy(gap)
    if not isinstance(gap, sp.Expr) or gap.has(sp.Integral, sp.Sum):
        return False
    return bool(sp.simplify(gap.rewrite(sp.erf)) == 0)


def _is_near(value: sp.Expr, typed: sp.Expr) -> bool:
    return is_below(100 * absolute(value - typed), ROUNDING_PERCENT * absolute(value))
