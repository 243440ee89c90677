"""The ways to turn one integrand into another: a change of variable, and integration by parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import prod

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.asymptotics import limit_at_end
from symprob.exact.integrals.kernel import (
    IntegrandKernel,
    coefficients,
    coefficients_by_function,
    is_natural,
    kernel_of,
)
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.standard_integrals import completed_square
from symprob.exact.logic import compare
from symprob.thresholds.exact import HIGHEST_EXPANDED_DEGREE

_BY_PARTS = (sp.log, sp.atan, sp.asin, sp.erf, sp.Ei, sp.lowergamma, sp.uppergamma, sp.betainc_regularized, sp.polylog)
_HALF_LINE = sp.S.Zero, sp.oo


@dataclass(frozen=True)
class ChangeOfVariable:
    """The substitution u = inner(x), which gives `body` on `span`; `direction` is 0 unless it is monotone."""

    inner: sp.Expr
    body: sp.Expr
    span: Span
    direction: int


def _image(inner: sp.Expr, body: sp.Expr, span: Span) -> tuple[Span, int]:
    """The span of u = inner(x), and the direction in which u moves; the whole line and 0 if it is not monotone."""
    slope = kernel_of(inner.diff(span.x), span)
    sides = [span.side(slope.constant), *(1 if n.is_even else span.side(b) for b, n in slope.powers.items())]
    direction = prod(side or 0 for side in sides)
    ends = [limit_at_end(inner, span, upper) for upper in (False, True)][::direction] if direction else [-sp.oo, sp.oo]
    positive = span.side(inner) == 1 or (not is_infinite(ends[0]) and -1 not in span.inside.signs(ends[0]))
    name = _fresh_name(body, span)
    u = sp.Dummy(name, positive=True) if positive else sp.Dummy(name, real=True)
    low = sp.S.Zero if positive and is_infinite(ends[0]) else ends[0]
    ordered = span.ranges.assuming(compare(span.low, "<", span.high))
    return Span(u, sp.factor_terms(low), sp.factor_terms(ends[1]), ordered, span.effort), direction


def _fresh_name(body: sp.Expr, span: Span) -> str:
    taken = {symbol.name for part in (body, *span.ends) for symbol in part.free_symbols}
    return next((name for name in "uvwzst" if name not in taken and (name > span.x.name or span.x.name > "w")), "y")


def change_with_inverse(body: sp.Expr, span: Span, inner: sp.Expr, inverse: sp.Expr) -> Iterator[ChangeOfVariable]:
    """The change to u = inner(x), whose inverse is written in x too."""
    # A root of a high order, as in x^2.345678, would leave a polynomial of that degree.
    if any(power.exp.is_Integer and abs(power.exp.p) > HIGHEST_EXPANDED_DEGREE for power in inverse.atoms(sp.Pow)):
        return
    image, direction = _image(inner, body, span)
    if direction:
        yield ChangeOfVariable(inner, _new_integrand(body, span.x, inverse, image), image, direction)


def _new_integrand(body: sp.Expr, x: sp.Symbol, inverse: sp.Expr, image: Span) -> sp.Expr:
    inverse = inverse.xreplace({x: image.x})
    kernel = kernel_of(body.xreplace({x: inverse}) * inverse.diff(image.x), image)
    return kernel.constant * kernel.function


def standardising_changes(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """The linear change that makes the span the unit interval or the half-line, or centres a bell on the whole line."""
    x, (low, high) = span.x, span.ends
    if is_infinite(low) and is_infinite(high):
        squares = (completed_square(quadratic, x) for quadratic in (kernel.exponent, *kernel.other_powers))
        start, width, ends = next((square[1] for square in squares if square), 0), 1, span.ends
    elif is_infinite(low) or is_infinite(high):
        start, width, ends = (high, -1, _HALF_LINE) if is_infinite(low) else (low, 1, _HALF_LINE)
    elif not _gains_from_unit_interval(kernel):
        return
    else:
        start, width, ends = low, high - low, (sp.S.Zero, sp.S.One)
    if (start, width) != (0, 1):
        u = sp.Dummy(_fresh_name(kernel.function, span), real=True, positive=ends[0] == 0 or None)
        image = Span(u, *ends, span.ranges.assuming(compare(low, "<", high)), span.effort)
        body = _new_integrand(kernel.function, x, start + width * x, image)
        yield ChangeOfVariable((x - start) / width, body, image, -1 if width == -1 else 1)


def _gains_from_unit_interval(kernel: IntegrandKernel) -> bool:
    """Whether it may be a beta integral, or has a wave whose tangent may be monotone once the span is moved."""
    linear = all(degree_bound(base.args[-1] if base.is_Function else base, kernel.x) == 1 for base in kernel.powers)
    return bool(kernel.exponent == 0 and (linear or kernel.function.has(sp.sin, sp.cos)))


def substitutions(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """Changes of variable that may simplify the kernel, less its constant; the likeliest come first."""
    for found in (_by_derivative, _by_inverse, _by_tangent):
        try:
            yield from found(kernel, span)
        except Unsolved:
            continue


def _by_derivative(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """Substitutions u = g(x), where the integrand is a function of g(x) times g'(x)."""
    x, body = span.x, kernel.function
    nodes = [node for node in sp.preorder_traversal(body) if node.is_Function and node.has(x)]
    candidates = [*(base for base in kernel.other_powers if base.is_Add), kernel.exponent, *nodes]
    angles = [node.args[0] for node in nodes if isinstance(node, sp.sin | sp.cos)]
    candidates += [wave(angle) for angle in angles for wave in (sp.sin, sp.cos)]
    u = sp.Dummy(real=True)
    for inner in dict.fromkeys(candidates):
        if degree_bound(inner, x) in (0, 1) or isinstance(inner, sp.exp):
            continue
        ratio = kernel_of(body / inner.diff(x), span)
        outer = ratio.function.xreplace({inner: u})
        if isinstance(inner, sp.sin | sp.cos):
            partner = (sp.cos if isinstance(inner, sp.sin) else sp.sin)(*inner.args)
            squares = [power for power in outer.atoms(sp.Pow) if power.base == partner and power.exp.is_even]
            outer = outer.xreplace({power: (1 - u**2) ** (power.exp / 2) for power in squares})
            if outer.has(partner) and (side := span.side(partner)) and not _has_whole_powers(kernel):
                outer = outer.xreplace({partner: side * sp.sqrt(1 - u**2)})
        if not outer.has(x):
            image, direction = _image(inner, body, span)
            yield ChangeOfVariable(inner, ratio.constant * outer.xreplace({u: image.x}), image, direction)


def _has_whole_powers(kernel: IntegrandKernel) -> bool:
    return all(power.is_Integer for power in kernel.powers.values())


def _by_inverse(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """Substitutions for an invertible inner function: an exponential, logarithm, power, root, reciprocal or arc."""
    x, body = span.x, kernel.function
    bases = [base for base in kernel.other_powers if base not in (x, sp.log(x))]
    insides = [kernel.exponent, *(base.args[-1] if base.is_Function else base for base in bases)]
    inner = [function for inside in insides for function in coefficients_by_function(inside, x) if function != 1]
    lines = [line for f in inner if isinstance(f, sp.exp) and (line := coefficients(f.exp, x, 1))]
    rate = (
        _common_divisor([line[1] for line in lines]) if lines and (degree_bound(kernel.exponent, x) or 0) < 2 else None
    )
    if rate is not None and (side := span.side(rate)):
        rate, centre = rate * (-side if is_infinite(span.high) else side), factored_fraction(-lines[0][0] / lines[0][1])
        yield from change_with_inverse(body, span, sp.exp(rate * (x - centre)), centre + sp.log(x) / rate)
    for node in sp.ordered(body.atoms(sp.log)):
        nested = not is_natural(kernel.powers.get(node, sp.S.Zero)) or any(inside.has(node) for inside in insides)
        if node.has(x) and nested and (line := coefficients(node.args[0], x, 1)):
            yield from change_with_inverse(body, span, node, (sp.exp(x) - line[0]) / line[1])
    if inner and all(function.as_base_exp()[0] == x for function in inner):
        index = _common_divisor([function.as_base_exp()[1] for function in inner])
        if index not in (None, 1) and (side := span.side(x)):
            yield from change_with_inverse(body, span, (side * x) ** index, side * x ** (1 / index))
    for root in (
        sorted(body.atoms(sp.Pow), key=sp.default_sort_key) if (degree_bound(kernel.exponent, x) or 0) < 2 else ()
    ):
        if root.exp.is_Rational and root.exp.q > 1 and root.has(x) and (line := coefficients(root.base, x, 1)):
            q = root.exp.q
            yield from change_with_inverse(body, span, sp.root(root.base, q), (x**q - line[0]) / line[1])
            break
    poles = [base for base, n in kernel.other_powers.items() if degree_bound(base, x) == 1 and n.is_Integer]
    fractional = any(not n.is_Integer for n in kernel.other_powers.values())
    if len(poles) == 1 and fractional and (side := span.side(poles[0])):
        start, slope = poles[0].xreplace({x: 0}), poles[0].diff(x)
        yield from change_with_inverse(body, span, side / poles[0], (side / x - start) / slope)
    for node in sp.ordered(body.atoms(sp.asin, sp.atan)):
        if node.has(x) and (line := coefficients(node.args[0], x, 1)) and kernel.powers.get(node) != 1:
            inverse = sp.sin(x) if isinstance(node, sp.asin) else sp.tan(x)
            yield from change_with_inverse(body, span, node, (inverse - line[0]) / line[1])


def _common_divisor(multiples: list[sp.Expr]) -> sp.Expr | None:
    """The largest constant of which these are whole multiples, with the sign of the first."""
    ratios = [sp.cancel(multiple / multiples[0]) for multiple in sorted(multiples, key=sp.default_sort_key)]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    common = multiples[0] * reduce(sp.gcd, ratios)
    return -common if any(ratio < 0 for ratio in ratios) and common.could_extract_minus_sign() else common


def _by_tangent(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """The substitution of an angle's tangent, or Weierstrass's of half of it, in a function of its sine and cosine."""
    x, body = span.x, kernel.function
    angles = {wave.args[0] for wave in body.atoms(sp.sin, sp.cos) if wave.has(x)}
    if len(angles) != 1 or not _has_whole_powers(kernel) or degree_bound(angle := angles.pop(), x) != 1:
        return
    t = sp.Dummy(real=True)
    norm = 1 + t**2
    for part, sine, cosine in ((1, t / sp.sqrt(norm), 1 / sp.sqrt(norm)), (2, 2 * t / norm, (1 - t**2) / norm)):
        outer = body.xreplace({sp.sin(angle): sine, sp.cos(angle): cosine}) * part / (angle.diff(x) * norm)
        even = body.xreplace({sp.sin(angle): -sp.sin(angle), sp.cos(angle): -sp.cos(angle)}) == body
        if not outer.has(x, sp.exp, sp.log) and (even or part == 2) and span.side(sp.cos(angle / part)):
            image, direction = _image(sp.tan(angle / part), body, span)
            yield ChangeOfVariable(sp.tan(angle / part), outer.xreplace({t: image.x}), image, direction)
            return


def factors_for_parts(kernel: IntegrandKernel) -> tuple[sp.Expr, sp.Expr] | None:
    """For integration by parts: the factor to differentiate and the one to integrate, less the constant."""
    x = kernel.x
    awkward = sp.Mul(*(b**n for b, n in kernel.other_powers.items() if isinstance(b, _BY_PARTS) and is_natural(n)))
    if awkward.has(x):
        return awkward, kernel.function / awkward
    hidden = any(degree_bound(base, x) is None for base in kernel.other_powers)
    return (kernel.polynomial, kernel.function / kernel.polynomial) if hidden and kernel.polynomial_powers else None
