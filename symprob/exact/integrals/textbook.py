"""The method that a first course would use for an integral whose value is known. It serves the working only."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.cases import Undecided
from symprob.exact.degrees import degree_bound
from symprob.exact.integrals.algebraic import partial_fractions
from symprob.exact.integrals.antiderivatives import antiderivative
from symprob.exact.integrals.closed_forms import Integration, between_ends, may_divide_by_zero
from symprob.exact.integrals.exponential import product_to_sum
from symprob.exact.integrals.kernel import IntegrandKernel, kernel_of
from symprob.exact.integrals.span import SearchBudget, SearchExhausted, Span
from symprob.exact.integrals.substitutions import (
    ChangeOfVariable,
    change_with_inverse,
    factors_for_parts,
    substitutions,
)
from symprob.thresholds.exact import DEEPEST_TRANSFORMATIONS, TRANSFORMATION_BUDGET
from symprob.thresholds.sums_and_integrals import LONGEST_ANTIDERIVATIVE, MOST_WORKED

_SPECIAL = (sp.erf, sp.erfi, sp.Ei, sp.lowergamma, sp.uppergamma, sp.betainc_regularized, sp.polylog)


def by_textbook_method(found: Integration) -> Integration:
    """The same integral by the power rule, a substitution, partial fractions or parts, where a book would use one."""
    if found.method in ("cases", "stated", "odd") or found.body == 0 or found.value is sp.nan:
        return found
    if found.method == "antiderivative" and found.body.is_polynomial(found.x):
        return _searched(found, _by_shift) or found
    if elementary := _searched(found, lambda fresh: next(filter(None, _elementary_methods(fresh)), None)):
        return elementary
    if found.method == "sum" and all(part.shape and part.shape.name == "gamma" for part in found.parts):
        return found
    return replace(found, parts=tuple(map(by_textbook_method, found.parts)))


def by_antiderivative(found: Integration) -> Integration | None:
    """The same integral by an antiderivative in its own variable, if a short one is found."""
    return _searched(found, _with_antiderivative)


def _searched(found: Integration, search: Callable[[Integration], Integration | None]) -> Integration | None:
    """The result of a search with a budget of its own; None if it gives up, or would need cases."""
    with suppress(Unsolved, Undecided, SearchExhausted):
        return search(replace(found, span=replace(found.span, effort=SearchBudget(TRANSFORMATION_BUDGET))))
    return None


def _elementary_methods(found: Integration) -> Iterator[Integration | None]:
    """The result of each method that suits the integrand, the plainest first."""
    kernel, span = kernel_of(found.body, found.span), found.span
    if kernel.is_huge:
        return
    if _is_immediate(kernel, span):
        yield _with_antiderivative(found)
    yield from _by_substitution(found, kernel, then_parts=False)
    yield _by_sine(found)
    # Over its whole support, a density's kernel is quicker by its standard integral.
    if (_is_standard(found) and not found.body.has(sp.log)) or (plain := _with_antiderivative(found)) is None:
        return
    if kernel.exponent == 0 and found.body.is_rational_function(span.x):
        if len(fractions := partial_fractions(kernel)) > 1:
            yield Integration(found.body, span, found.value, "partial_fractions", sp.Add(*fractions), (plain,))
    elif kernel.exponent == 0 and not kernel.polynomial_powers and len(waves := product_to_sum(kernel)) > 1:
        yield Integration(found.body, span, found.value, "product_to_sum", sp.Add(*waves), (plain,))
    if not plain.form.has(*_SPECIAL):
        kernels = [kernel_of(term, span) for term in kernel.terms(polynomials=False)]
        if all(_needs_parts(term) or _is_immediate(term, span) for term in kernels):
            yield replace(plain, method="repeated_parts")
        yield from _by_substitution(found, kernel, then_parts=True)
    is_normal_tail = degree_bound(kernel.exponent, span.x) == 2 and not kernel.other_powers
    if found.method == "diverges" or (is_normal_tail and span.ends != (-sp.oo, sp.oo)):
        yield plain


def _by_substitution(found: Integration, kernel: IntegrandKernel, *, then_parts: bool) -> Iterator[Integration]:
    """The integral by each substitution that leaves an immediate integral, or else one to be taken by parts."""
    for change in _changes(kernel, found.span):
        body = sp.Mul(kernel.constant, change.direction * change.body)
        inner = Integration(body, change.span, found.value, found.method)
        simpler = kernel_of(inner.body, inner.span)
        suits = _needs_parts(simpler) if then_parts else _is_immediate(simpler, inner.span)
        if suits and (part := _with_antiderivative(inner)):
            part = replace(part, method="repeated_parts") if then_parts else part
            yield Integration(found.body, found.span, found.value, "substitution", change.inner, (part,))


def _by_shift(found: Integration) -> Integration | None:
    """The integral of a polynomial with a high power of a linear factor, by taking that factor as the variable."""
    x, powers = found.x, dict(factor.as_base_exp() for factor in sp.Mul.make_args(found.body) if factor.has(found.x))
    base = max(powers, key=lambda factor: powers[factor], default=x)
    if len(powers) < 2 or not base.is_Add or degree_bound(base, x) != 1 or powers[base] < MOST_WORKED:
        return None
    # More terms are worth multiplying out where the antiderivative could not otherwise be shown.
    most = 2 * MOST_WORKED if sp.count_ops(found.form) > LONGEST_ANTIDERIVATIVE else MOST_WORKED
    if sum(power for factor, power in powers.items() if factor != base) > most:
        return None
    for change in change_with_inverse(found.body, found.span, base, (x - base.xreplace({x: 0})) / base.diff(x)):
        body = sp.expand(change.direction * change.body)
        if change.direction and (part := _with_antiderivative(replace(found, body=body, span=change.span))):
            return Integration(found.body, found.span, found.value, "substitution", base, (part,))
    return None


def _by_sine(found: Integration) -> Integration | None:
    """The integral of a polynomial times or over √(a² − x²), by the substitution x = a sin θ."""
    x, span = found.x, found.span
    root = next((part for part in sp.Mul.make_args(found.body) if part.is_Pow and part.base.is_Add), sp.S.One)
    base, power = root.as_base_exp()
    square, rest = base + x**2, found.body / root
    if (
        power not in (sp.S.Half, -sp.S.Half)
        or square.has(x)
        or not rest.is_polynomial(x)
        or any(s.name == "theta" for s in found.body.free_symbols)
    ):
        return None
    radius, angle = span.ranges.refined(sp.sqrt(square)), sp.Dummy("theta", real=True)
    body = rest.xreplace({x: radius * sp.sin(angle)}) * (radius * sp.cos(angle)) ** (2 * power + 1)
    image = replace(span, x=angle, low=sp.asin(span.low / radius), high=sp.asin(span.high / radius))
    part = next(filter(None, _elementary_methods(Integration(body, image, found.value, "antiderivative"))), None)
    return part and Integration(found.body, span, found.value, "substitution", sp.asin(x / radius), (part,))


def _is_standard(found: Integration) -> bool:
    return found.method in ("kernel", "odd") or (found.method == "sum" and all(map(_is_standard, found.parts)))


def _is_immediate(kernel: IntegrandKernel, span: Span) -> bool:
    """Whether it is in every table of antiderivatives, or is a short sum of such terms when multiplied out."""
    if _is_in_table(kernel):
        return True
    terms = kernel.terms()
    return len(terms) <= MOST_WORKED and all(_is_in_table(kernel_of(term, span)) for term in terms)


def _is_in_table(kernel: IntegrandKernel) -> bool:
    """Whether it is a power, an exponential or a sinusoid of a linear function, or the derivative of an arc."""
    x = kernel.x
    if not kernel.powers:
        return degree_bound(kernel.exponent, x) in (0, 1)
    if kernel.exponent != 0 or len(kernel.powers) > 1:
        # The kernel holds √(1 − x²) as the roots of its two factors.
        roots = [(degree_bound(base, x), power) for base, power in kernel.powers.items()]
        return kernel.exponent == 0 and roots == [(1, -sp.S.Half)] * 2
    ((base, power),) = kernel.powers.items()
    if isinstance(base, sp.sin | sp.cos):
        return bool(power == 1 and degree_bound(base.args[0], x) == 1)
    return degree_bound(base, x) == 1 or (degree_bound(base, x) == 2 and power in (-1, -sp.S.Half))


def _needs_parts(kernel: IntegrandKernel) -> bool:
    """Whether it is a polynomial times an exponential or a sinusoid, or has a logarithm or an arc to differentiate."""
    if degree_bound(kernel.exponent, kernel.x) == 1:
        return all(isinstance(base, sp.sin | sp.cos) for base in kernel.other_powers)
    return kernel.exponent == 0 and factors_for_parts(kernel) is not None


def _changes(kernel: IntegrandKernel, span: Span) -> Iterator[ChangeOfVariable]:
    """The monotone substitutions, beginning with the linear base of a power that cannot be multiplied out."""
    x, bases = span.x, list(kernel.other_powers)
    if kernel.exponent == 0 and len(bases) == 1 and bases != [x] and degree_bound(bases[0], x) == 1:
        inverse = (x - bases[0].xreplace({x: 0})) / bases[0].diff(x)
        for change in change_with_inverse(kernel.function, span, bases[0], inverse):
            terms = kernel_of(change.body, change.span).terms()
            yield replace(change, body=sp.Add(*(sp.powsimp(sp.factor_terms(term)) for term in terms)))
    for change in (change for change in substitutions(kernel, span) if change.direction):
        is_decay = change.inner == kernel.exponent and change.inner.could_extract_minus_sign()
        yield _negated(change) if is_decay and span.side(change.inner) != 1 else change


def _negated(change: ChangeOfVariable) -> ChangeOfVariable:
    """The substitution u = x² in place of u = -x²."""
    u, (low, high) = change.span.x, change.span.ends
    body = -change.body.xreplace({u: -u})
    return ChangeOfVariable(-change.inner, body, change.span.between(-high, -low), -change.direction)


def _with_antiderivative(found: Integration) -> Integration | None:
    """The integral by an antiderivative, if there is a short one that is right for all values of the parameters."""
    body, span = found.body, found.span
    function = antiderivative(body, span, DEEPEST_TRANSFORMATIONS)
    if function is None or sp.count_ops(function) > LONGEST_ANTIDERIVATIVE or may_divide_by_zero(function, body, span):
        return None
    if found.method != "diverges" and between_ends(function, body, span) is None:
        return None
    return Integration(body, span, found.value, "antiderivative", function)
