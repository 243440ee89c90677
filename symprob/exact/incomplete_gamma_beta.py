"""The regularised incomplete gamma and beta functions of real balls, to full relative accuracy at any size.

Arb's own are quick and tight only for some tails, and at exact arguments; a series serves for the others. The functions
are monotone in every argument, so a box of balls is enclosed by two of its corners.
"""

import math
from collections.abc import Callable, Iterable
from itertools import count

from flint import arb, ctx

from symprob.exact.precision import working_precision
from symprob.thresholds.exact import (
    FEW_BETA_TERMS,
    LARGE_SHAPE,
    MOST_CANCELLED_BITS,
    MOST_INTEGRATED_BITS,
    MOST_TAIL_TERMS,
    QUICK_TAIL_ARGUMENT,
    QUICK_TAIL_BITS,
)

_NO_BALL = arb("nan")
_GUARD_BITS = 20
_ATTEMPTS = 5
# How many of their bits inexact arguments may lose in Arb's own functions.
_MOST_LOST_BITS = 16


def lower_gamma(shape: arb, x: arb) -> arb:
    """The regularised lower incomplete gamma function, γ(shape, x)/Γ(shape)."""
    quick = _by_arb(arb.gamma_lower, x, shape)
    return _gamma_tail(_lower_gamma, shape, x) if quick is None else quick


def upper_gamma(shape: arb, x: arb) -> arb:
    """The regularised upper incomplete gamma function, Γ(shape, x)/Γ(shape)."""
    quick = _by_arb(arb.gamma_upper, x, shape)
    return _gamma_tail(_upper_gamma, shape, x) if quick is None else quick


def _by_arb(function: Callable[..., arb], *balls: arb) -> arb | None:
    """Arb's own regularised function, if the arguments are moderate and narrow, and it keeps their accuracy."""
    wanted = precision = ctx.prec
    for each in balls:
        if not 0 < each < QUICK_TAIL_ARGUMENT:
            return None
        wanted = min(wanted, each.rel_accuracy_bits() - _MOST_LOST_BITS)
    if precision > QUICK_TAIL_BITS or wanted < precision - 2 * _MOST_LOST_BITS:
        return None
    with working_precision(precision + _GUARD_BITS):
        found = function(*balls, regularized=1)
    return found if found.rel_accuracy_bits() >= wanted else None


def _gamma_tail(tail: Callable[[arb, arb], arb], shape: arb, x: arb) -> arb:
    if not (shape > 0 and shape.is_finite() and x.upper() >= 0):
        return _NO_BALL
    return _between_corners(tail, (shape.upper(), x.lower().max(arb(0))), (shape.lower(), x.upper()))


def incomplete_beta(a: arb, b: arb, x: arb) -> arb:
    """The regularised incomplete beta function, I_x(a, b)."""
    if not (x.upper() >= 0 and x.lower() <= 1):
        return _NO_BALL
    if (quick := _beta_by_arb(a, b, x)) is not None:
        return quick
    ends = (end.max(arb(0)).min(arb(1)) for end in (x.lower(), x.upper()))
    low, high = (arb.pos_inf() if end == 1 else end / (1 - end) for end in ends)
    return _beta_between(a, b, low.lower(), high.upper())


def beta_at_odds(a: arb, b: arb, odds: arb) -> arb:
    """I_x(a, b) where x/(1 - x) is `odds`, which unlike x keeps its digits at both ends."""
    with working_precision(ctx.prec + _GUARD_BITS + _MOST_LOST_BITS):
        x = odds / (1 + odds)
    if odds > 0 and (quick := _beta_by_arb(a, b, x)) is not None:
        return quick
    return _beta_between(a, b, odds.lower().max(arb(0)), odds.upper()) if odds.upper() >= 0 else _NO_BALL


def _beta_by_arb(a: arb, b: arb, x: arb) -> arb | None:
    # Next to 1, Arb's series loses the digits of 1 - x, and it then spends half a second on an integral.
    return _by_arb(arb.beta_lower, x, a, b) if 1 - x > 2.0**-_MOST_LOST_BITS else None


def _beta_between(a: arb, b: arb, low: arb, high: arb) -> arb:
    if not (a > 0 and b > 0 and (a + b).is_finite()):
        return _NO_BALL
    return _between_corners(_beta, (a.upper(), b.lower(), low), (a.lower(), b.upper(), high))


def _between_corners(function: Callable[..., arb], first: tuple[arb, ...], second: tuple[arb, ...]) -> arb:
    found = _to_full_accuracy(function, first)
    return found if first == second else found.union(_to_full_accuracy(function, second))


def _to_full_accuracy(function: Callable[..., arb], corner: tuple[arb, ...]) -> arb:
    """The value at exact arguments, with more working precision for as long as digits are lost."""
    wanted, guard = ctx.prec, _GUARD_BITS + 2 * _bits(sum(corner[:-1], arb(1)))
    for attempt in range(_ATTEMPTS):
        with working_precision((wanted + guard) << attempt):
            found = function(*corner)
        if found.rel_accuracy_bits() >= wanted:
            break
    return found


def _bits(size: arb) -> int:
    mantissa, exponent = size.upper().man_exp()
    return int(mantissa.bit_length() + exponent)


def _upper_gamma(shape: arb, x: arb) -> arb:
    if not x.is_finite():
        return arb(0)
    return x.gamma_upper(shape, regularized=1) if x >= shape else 1 - _lower_gamma(shape, x)


def _lower_gamma(shape: arb, x: arb) -> arb:
    if x == 0:
        return arb(0)
    if x >= shape:
        return 1 - _upper_gamma(shape, x)
    first = (shape * x.log() - x - (shape + 1).lgamma()).exp()
    zeros = float(-(first * shape / (shape - x)).log() / math.log(2))
    if shape > LARGE_SHAPE and zeros < MOST_CANCELLED_BITS:
        with working_precision(ctx.prec + max(int(zeros), 0)):
            return 1 - x.gamma_upper(shape, regularized=1)
    return first * falling_series(x / (shape + k) for k in count(1))


def falling_series(ratios: Iterable[arb]) -> arb:
    """1 + r₁ + r₁r₂ + ..., where the positive ratios never rise, so that a geometric series bounds the rest."""
    total, term, tolerance = arb(1), arb(1), arb(2) ** -ctx.prec
    for place, ratio in enumerate(ratios):
        term *= ratio
        if term < tolerance and ratio < 1:
            return total.union(total + term / (1 - ratio))
        if place > MOST_TAIL_TERMS:
            return _NO_BALL
        total += term
    return total


def _beta(a: arb, b: arb, odds: arb) -> arb:
    if odds == 0 or not odds.is_finite():
        return arb(int(odds != 0))
    if odds * (b + 1) > a + 1:
        return 1 - _lower_beta(b, a, 1 / odds)
    return _lower_beta(a, b, odds)


def _lower_beta(a: arb, b: arb, odds: arb) -> arb:
    is_quick = _has_few_terms(a, b, odds)
    is_other_quicker = not is_quick or 2 * _series_length(b, 1 / odds) < _series_length(a, odds)
    if is_other_quicker and _has_few_terms(b, a, 1 / odds):
        zeros = float(-_first_beta_term(a, b, odds).log() / math.log(2))
        if zeros < MOST_CANCELLED_BITS:
            with working_precision(ctx.prec + max(int(zeros), 0)):
                return 1 - _beta_series(b, a, 1 / odds)
    if is_quick:
        return _beta_series(a, b, odds)
    if ctx.prec > MOST_INTEGRATED_BITS and a.min(b) > LARGE_SHAPE:
        return _NO_BALL
    return (odds / (1 + odds)).beta_lower(a, b, regularized=1)


def _has_few_terms(a: arb, b: arb, odds: arb) -> bool:
    """Whether the series is quicker than Arb's integration, whose cost grows faster with the precision."""
    most = min(FEW_BETA_TERMS * max(ctx.prec // 200, 1) ** 2, MOST_TAIL_TERMS // 5)
    return bool(b >= 1 and _series_length(a, odds) < most)


def _series_length(a: arb, odds: arb) -> arb:
    """About how many terms the series of the lower tail needs at the working precision."""
    return (ctx.prec * a * (1 + odds)).sqrt() + ctx.prec * odds


def _first_beta_term(a: arb, b: arb, odds: arb) -> arb:
    return (a * odds.log() - (a + b) * odds.log1p() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()).exp()


def _beta_series(a: arb, b: arb, odds: arb) -> arb:
    x = odds / (1 + odds)
    excess = x * (b - 1)
    return _first_beta_term(a, b, odds) * falling_series(x + excess / (a + k) for k in count(1))
