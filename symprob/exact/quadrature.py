"""Certified quadrature: balls around integrals that have no closed form.

The interval is stretched over the whole line, so that a singular end and an infinite one are both just a tail. Arb
integrates the middle with proved error, and `majorants` bounds the tails.
"""

from collections.abc import Callable
from functools import lru_cache, partial, reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import acb, arb, ctx

from symprob.exact import tails
from symprob.exact.balls import BALL_FUNCTIONS, NO_BALL, Point, ball
from symprob.exact.constants import is_infinite
from symprob.exact.majorants import Majorant
from symprob.exact.precision import working_precision
from symprob.thresholds.exact import (
    MOST_STEPPED_BITS_LOST,
    PEAK_SEARCH_REACH,
    SLOW_SHAPE_TOTAL,
    STEEP_POWER,
    TAIL_CUT_TRIES,
)

Analytic = Callable[[acb, bool], acb]
"""A function of a complex ball, which is not a number if it is asked to be analytic there and may not be."""

_ENTIRE = (sp.exp, sp.sin, sp.cos, sp.tan, sp.cot, sp.sinh, sp.cosh, sp.tanh, sp.erf, sp.erfc, sp.erfi, sp.Si)
_MEROMORPHIC = (*_ENTIRE, sp.gamma, sp.factorial, sp.beta)
_ON_THE_RIGHT = (sp.log, sp.loggamma, sp.lowergamma, sp.uppergamma, sp.expint, sp.besselk, sp.besseli, sp.polygamma)
_OFF_BRANCH_CUTS: dict[Any, Callable[[acb], bool]] = {
    **dict.fromkeys(_ON_THE_RIGHT, lambda z: z.real > 0),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh), lambda z: abs(z.real) < 1),
    **dict.fromkeys((sp.atan, sp.asinh), lambda z: abs(z.imag) < 1 or abs(z.real) > 0),
    sp.polylog: lambda z: z.real < 1,
    sp.betainc_regularized: lambda z: 0 < z.real < 1,
}
"""Where the last argument is clear of the function's branch cuts."""
_INCOMPLETE = (sp.lowergamma, sp.uppergamma, sp.betainc_regularized)
_NEAR = arb(0, 2.0**-40)
_FAILED = acb("nan")
_V, _T = sp.Dummy(real=True), sp.Dummy(positive=True)


def integral_ball(integral: sp.Integral, point: Point) -> arb:
    """A ball around the integral at the working precision, with its symbols at the point."""
    if len(integral.limits) > 1 or len(integral.limits[0]) < 3 or any(isinstance(v, acb) for v in point.values()):
        return NO_BALL
    # A root's search asks for the same constant many times, at precisions that differ by a few bits.
    return _integral(integral, point) if point else _constant_integral(integral, -(-ctx.prec // 32) * 32)


@lru_cache(maxsize=256)
def _constant_integral(integral: sp.Integral, precision: int) -> arb:
    with working_precision(precision):
        return _integral(integral, {})


def _integral(integral: sp.Integral, point: Point) -> arb:
    ((x, low, high),), body = integral.limits, integral.function
    if low is sp.oo or high is -sp.oo:
        return -_integral(sp.Integral(body, (x, high, low)), point)
    place, slope, ends = _onto_whole_line(low, high, _V, _T)
    stretched = body.xreplace({x: place}) * slope
    function, plain = _analytic_function(stretched, _V, point), _analytic_function(body, x, point)
    peak, width = _peak(function)
    tolerance = (abs(function(acb(peak), False)).upper() * width * arb(2) ** -ctx.prec).mid()
    if not tolerance.is_finite():
        return NO_BALL
    options = {"rel_tol": arb(2) ** -ctx.prec, "abs_tol": tolerance, "eval_limit": 200 * ctx.prec + ctx.prec**2}
    total, middle = arb(0), ball(place, {**point, _V: peak})
    for side, end, (near, weight) in zip((-1, 1), (low, high), ends, strict=True):
        if not is_infinite(end) and plain((edge := ball(end, point)) + acb(_NEAR, _NEAR), True).is_finite():
            total += side * acb.integral(plain, middle, edge, **options).real
            continue
        reach, bound = _cutoff(Majorant(body.xreplace({x: near}) * weight, _T, point), side * peak, tolerance)
        if not bound.is_finite():
            return NO_BALL
        # A gap such as 1 - x loses as many bits as the cut is close to its end.
        with working_precision(ctx.prec + 20 + (0 if is_infinite(end) else int(1.5 * float(reach)))):
            half = acb.integral(_analytic_function(stretched, _V, point), peak, side * reach, **options)
        total += side * half.real + arb(0, bound.upper())
    return total


def _onto_whole_line(low: sp.Expr, high: sp.Expr, v: sp.Symbol, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr, list[Any]]:
    """x and its derivative as functions of v on the whole line; and as functions of t = e^|v| at each end."""
    if is_infinite(low) and is_infinite(high):
        slope = 1 + t**-2
        return sp.exp(v) - sp.exp(-v), sp.exp(v) + sp.exp(-v), [(1 / t - t, slope), (t - 1 / t, slope)]
    if is_infinite(high):
        return low + sp.exp(v), sp.exp(v), [(low + 1 / t, t**-2), (low + t, sp.S.One)]
    if is_infinite(low):
        return high - sp.exp(-v), sp.exp(-v), [(high - t, sp.S.One), (high - 1 / t, t**-2)]
    # The tails reach a little further than they need, to 1/t of the length rather than 1/(1 + t).
    length, share = high - low, 1 / (1 + sp.exp(-v))
    ends = [(low + length / t, length / t**2), (high - length / t, length / t**2)]
    return low + length * share, length * share**2 * sp.exp(-v), ends


def _peak(function: Analytic) -> tuple[arb, arb]:
    """About where the function is largest, and the width of that peak. Only the speed depends on these."""

    def height(v: arb) -> arb:
        value = abs(function(acb(v), False))
        return value.lower() if value.is_finite() else arb(0)

    centre, gap = max(map(arb, range(-PEAK_SEARCH_REACH, PEAK_SEARCH_REACH + 1)), key=height), arb(1)
    for _ in range(ctx.prec // 2):
        gap /= 2
        heights = {v: height(arb(v)) for v in (float(centre + k * gap) for k in (0, -1, 1))}
        centre = arb(max(heights, key=heights.__getitem__))
        if 2 * min(heights.values()) > max(heights.values()):
            break
    return centre, gap


def _cutoff(tail: Majorant, peak: arb, tolerance: arb) -> tuple[arb, arb]:
    """A value of |v| beyond which the integral is negligible if there is one, and a bound on that part."""
    reach, bound = arb(0), NO_BALL
    for doubling in range(TAIL_CUT_TRIES):
        reach = (peak.max(arb(0)) + arb(2) ** (arb(doubling) / 2)).mid()
        if (bound := tail.integral_bound(reach.exp())) <= tolerance or reach > 40 * ctx.prec:
            break
    return reach, bound


def _analytic_function(node: sp.Expr, v: sp.Symbol, point: Point) -> Analytic:
    """The expression as a function of v, with its high powers and exponentials enclosed together.

    In a sharp peak their steep slopes cancel, which the mean value theorem for their logarithm keeps and balls lose.
    """
    steep, rest = sp.sift(sp.Mul.make_args(node), lambda factor: _is_steep(factor, v), binary=True)
    if len(steep) < 2:
        return _compile(node, v, point)
    slope = sp.Add(*(f.exp.diff(v) if isinstance(f, sp.exp) else f.exp * f.base.diff(v) / f.base for f in steep))
    peak, log_slope, others = (_compile(part, v, point) for part in (sp.Mul(*steep), slope, sp.Mul(*rest)))

    def function(z: acb, analytic: bool) -> acb:
        value = peak(z, analytic)
        if z.rad() > _NEAR.rad() and peak(z, True).is_finite():
            centred = peak(z.mid(), True) * ((z - z.mid()) * log_slope(z, True)).exp()
            value = centred if centred.rad() < value.rad() else value
        return value * others(z, analytic)

    return function


def _is_steep(factor: sp.Expr, v: sp.Symbol) -> bool:
    high_power = factor.is_Pow and factor.exp.is_Rational and abs(factor.exp) > STEEP_POWER
    return bool(factor.has(v) and (high_power or isinstance(factor, sp.exp)))


def _compile(node: sp.Expr, v: sp.Symbol, point: Point) -> Analytic:
    """The expression as a function of v, compiled once because it is evaluated thousands of times."""
    steps: list[tuple[Callable[..., Any], list[int], Any]] = []
    values: list[Any] = [None]
    places = {v: 0}

    def place(part: sp.Expr) -> int:
        if part not in places:
            operands = [place(operand) for operand in part.args] if part.has(v) else None
            places[part] = len(values)
            values.append(acb(ball(part, point)) if operands is None else None)
            if operands is not None:
                steps.append((_operation(part, v, point), operands, places[part]))
        return places[part]

    if any(part.has(v) for part in node.atoms(sp.Integral, sp.Sum, sp.Piecewise)):
        return lambda z, analytic: _FAILED
    last = place(node)

    def function(z: acb, analytic: bool) -> acb:
        values[0] = z
        for operation, operands, result in steps:
            values[result] = operation(analytic, *[values[operand] for operand in operands])
        return values[last]

    return function


def _operation(node: sp.Expr, v: sp.Symbol, point: Point) -> Callable[..., acb]:
    """The node's function of complex balls; its first argument says whether it must be analytic there."""
    if node.is_Add or node.is_Mul:
        combine = add if node.is_Add else mul
        return lambda _, *parts: reduce(combine, parts)
    if node.is_Pow:
        return lambda analytic, base, power: base.pow(power, analytic=analytic and not node.exp.is_Integer)
    if isinstance(node, sp.Abs):
        return lambda analytic, z: z.real_abs(analytic=analytic)
    if isinstance(node, sp.Ei):
        return lambda _, z: _exponential_integral(z)
    if isinstance(node, _MEROMORPHIC):
        return lambda _, *parts: BALL_FUNCTIONS[node.func](*parts)
    if isinstance(node, tails.Tail) and not any(parameter.has(v) for parameter in node.args[:-1]):
        low, high = map(ball, node.ends)
        return _from_real_values(node, lambda z: low < z.real < high, point)
    if node.func not in _OFF_BRANCH_CUTS:
        return lambda *_: _FAILED
    safe, function = _OFF_BRANCH_CUTS[node.func], BALL_FUNCTIONS[node.func]
    if isinstance(node, _INCOMPLETE) and not any(parameter.has(v) for parameter in node.args[:-1]):
        return _from_real_values(node, safe, point)
    return lambda analytic, *parts: function(*parts) if not analytic or safe(parts[-1]) else _FAILED


def _exponential_integral(z: acb) -> acb:
    if z.real > 0:
        return z.ei()
    return -(-z).expint(1) if z.real < 0 else _FAILED


def _from_real_values(node: sp.Expr, safe: Callable[[acb], bool], point: Point) -> Callable[..., acb]:
    """A function off the real line by the mean value theorem, where its own series would be slow and lose all digits.

    Quadrature needs only rough bounds there; the points at which it needs accuracy are real.
    """
    u = sp.Dummy(positive=True)
    slope = _analytic_function(node.func(*node.args[:-1], u).diff(u), u, point)
    parameters = [ball(parameter, point) for parameter in node.args[:-1]]
    on_line: Callable[[arb], arb] = partial(BALL_FUNCTIONS[node.func], *parameters)
    if sum(parameters) > SLOW_SHAPE_TOTAL:
        on_line = _by_steps(on_line, slope, safe)

    def function(analytic: bool, *parts: acb) -> acb:
        z = parts[-1]
        if z.imag.is_zero() and (not analytic or safe(z)):
            return acb(on_line(z.real))
        centre = z.real.mid()
        around = z.union(acb(centre))
        return on_line(centre) + (z - centre) * slope(around, True) if safe(around) else _FAILED

    return function


def _by_steps(function: Callable[[arb], arb], slope: Analytic, safe: Callable[[acb], bool]) -> Callable[[arb], arb]:
    """A slow function, by the integral of its slope from the nearest known value wherever that keeps the digits."""
    known: dict[float, tuple[arb, arb]] = {}

    def stepped(x: arb) -> arb:
        if not (x.rad() < _NEAR.rad() and safe(acb(x))):
            return function(x)
        place, value = float(x), NO_BALL
        if known:
            start, height = known[min(known, key=lambda other: abs(other - place))]
            tolerance = abs(height).upper() * arb(2) ** -ctx.prec
            value = height + acb.integral(slope, start, x, abs_tol=tolerance, eval_limit=ctx.prec).real
        if value.rel_accuracy_bits() < ctx.prec - MOST_STEPPED_BITS_LOST:
            value = function(x)
        known[place] = x, value
        return value

    return stepped
