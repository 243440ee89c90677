"""The search for the closed form of a convergent integral: standard integrals, antiderivatives and transformations."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_infinite, is_negative
from symprob.exact.degrees import degree_bound
from symprob.exact.infinities import extended_sum, is_finite_throughout
from symprob.exact.integrals.antiderivatives import antiderivative, as_simpler_sums
from symprob.exact.integrals.asymptotics import divergence, limit_at_end
from symprob.exact.integrals.kernel import IntegrandKernel, is_natural, kernel_of
from symprob.exact.integrals.poles import is_inside_span
from symprob.exact.integrals.span import SearchBudget, SearchExhausted, Span
from symprob.exact.integrals.standard_integrals import StandardIntegral, completed_square, match_standard_integral
from symprob.exact.integrals.substitutions import (
    ChangeOfVariable,
    factors_for_parts,
    standardising_changes,
    substitutions,
)
from symprob.exact.special_functions import with_small_tails
from symprob.thresholds.exact import DEEPEST_TRANSFORMATIONS, LARGE_POWER, TRANSFORMATION_BUDGET

Method = Literal[
    "antiderivative",
    "kernel",
    "odd",
    "substitution",
    "parts",
    "repeated_parts",
    "partial_fractions",
    "product_to_sum",
    "sum",
    "cases",
    "diverges",
    "stated",
]


@dataclass(frozen=True)
class Integration:
    """An integral, its value, and how that was found.

    `form` is the antiderivative, the new variable of a substitution, the integrated term of an integration by parts,
    the body rewritten, or what a divergent body behaves like at `point`. `parts` are the integrals that this one was
    reduced to; where they are alternatives, each has the condition of its `case`.
    """

    body: sp.Expr
    span: Span
    value: sp.Expr
    method: Method
    form: sp.Expr = sp.S.Zero
    parts: tuple["Integration", ...] = ()
    shape: StandardIntegral | None = None
    point: sp.Expr = sp.S.Zero
    case: sp.Basic = sp.true

    x = property(lambda self: self.span.x)
    low = property(lambda self: self.span.low)
    high = property(lambda self: self.span.high)


def sum_of_integrals(body: sp.Expr, span: Span, parts: Iterable[Integration | None]) -> Integration | None:
    """The integral as the total of these, if they were all found."""
    found = []
    for part in parts:
        if part is None:
            return None
        found.append(part)
    return Integration(body, span, extended_sum([part.value for part in found]), "sum", parts=tuple(found))


def _by_antiderivative(body: sp.Expr, span: Span, depth: int) -> Integration | None:
    function = antiderivative(body, span, depth)
    if function is None or (value := between_ends(function, body, span)) is None:
        return None
    return Integration(body, span, value, "antiderivative", function)


def may_divide_by_zero(function: sp.Expr, body: sp.Expr, span: Span) -> bool:
    """Whether an antiderivative has a denominator of its own that vanishes, as 1 - a does in that of x^(-a)."""
    given = {power.base for power in body.atoms(sp.Pow) if is_negative(power.exp)}
    for power in sorted(function.atoms(sp.Pow), key=sp.default_sort_key):
        denominator = power.exp.could_extract_minus_sign() and power.base not in given and not power.base.has(span.x)
        if denominator and span.vanishes(power.base):
            return True
    return False


def between_ends(function: sp.Expr, body: sp.Expr, span: Span) -> sp.Expr | None:
    """The fundamental theorem of calculus, with limits at the ends; None if they are not finite."""
    if may_divide_by_zero(function, body, span):
        return None
    try:
        start, finish = (limit_at_end(function, span, upper) for upper in (False, True))
    except Unsolved:
        return None
    value = finish - start
    if (through_tails := with_small_tails(value)) != value:
        value = sp.expand_mul(through_tails)
    return value if is_finite_throughout(value) and not value.has(sp.zoo, sp.I) else None


def by_standard_integrals(body: sp.Expr, span: Span, *, sums: bool = True) -> Integration | None:
    """The integral as a standard one, or with `sums` as several, if it is proved that they converge."""
    kernel = kernel_of(body, span)
    if found := _by_table_or_symmetry(body, span):
        return found
    if change := next(standardising_changes(kernel, span), None):
        inner = by_standard_integrals(kernel.constant * change.direction * change.body, change.span, sums=sums)
        return _by_substitution(body, span, change, inner)
    terms = kernel.terms() if sums else []
    return (
        sum_of_integrals(body, span, (_by_table_or_symmetry(term, span) for term in terms)) if len(terms) > 1 else None
    )


def _by_table_or_symmetry(body: sp.Expr, span: Span) -> Integration | None:
    """The integral from the table of standard ones, or zero by odd symmetry."""
    kernel = kernel_of(body, span)
    shape = match_standard_integral(kernel, span)
    if shape and all(span.side(need) == 1 for need in shape.needs):
        return Integration(body, span, shape.value, "kernel", shape=shape)
    mirrored = kernel.function.xreplace({span.x: -span.x}) if span.low == -span.high else None
    if mirrored == -kernel.function and _converges(body, span):
        return Integration(body, span, sp.S.Zero, "odd")
    return None


def _by_substitution(
    body: sp.Expr, span: Span, change: ChangeOfVariable, inner: Integration | None
) -> Integration | None:
    return inner and Integration(body, span, inner.value, "substitution", change.inner, (inner,))


def _converges(body: sp.Expr, span: Span) -> bool:
    """Whether a body that is smooth inside the span is proved to be integrable at both ends."""
    try:
        return not any(divergence(body, span, upper) for upper in (False, True))
    except Unsolved:
        return False


def is_elementary(kernel: IntegrandKernel, span: Span) -> bool:
    """Whether a book would look for an antiderivative before it looked for a standard integral."""
    x, powers = span.x, kernel.powers
    if kernel.exponent == 0:
        bases = [base for base in powers if not isinstance(base, sp.log)]
        small = all(n.is_Integer and abs(n) <= 4 and degree_bound(base, x) is not None for base, n in powers.items())
        alone = all(degree_bound(base, x) == 1 for base in bases) and len(bases) < 2 and len(powers) < 3
        # Away from its whole support, a power times a short polynomial is no beta kernel.
        short = len(kernel.other_powers) < 2 and sum(kernel.polynomial_powers.values()) <= 2
        cut = short and span.high not in (1, sp.oo) and span.ends != (-sp.oo, 0)
        return small or alone or cut
    if degree_bound(kernel.exponent, x) == 1 and not kernel.other_powers:
        return not powers or (span.ends != (0, sp.oo) and max(powers.values()) <= LARGE_POWER)
    return False


def closed_form(body: sp.Expr, span: Span) -> Integration | None:
    """The integral by as few transformations as will do, if some method finds it."""
    kernel = kernel_of(body, span)
    if _is_hopeless(kernel) or _has_lasting_beta(kernel, span):
        return None
    # Three unrelated functions multiplied rarely have a closed form; each term of a sum, and each power, needs work.
    functions = len(kernel.other_powers) + (kernel.exponent != 0)
    parts = len(kernel.terms(polynomials=False)) + sum(int(n) for n in kernel.powers.values() if is_natural(n))
    budget = TRANSFORMATION_BUDGET if functions < 3 else TRANSFORMATION_BUDGET // 3
    span = replace(span, effort=SearchBudget(budget + 4 * min(parts, TRANSFORMATION_BUDGET)))
    with suppress(SearchExhausted):
        for depth in range(1, DEEPEST_TRANSFORMATIONS + 1):
            if found := _first_success(body, span, depth):
                return found
    return None


def _is_hopeless(kernel: IntegrandKernel) -> bool:
    """Whether the kernel is of a kind on which the search is long and is known to fail."""
    x, height = kernel.x, degree_bound(kernel.exponent, kernel.x)
    if height == 1:
        # An exponential over a polynomial with complex roots leads only to exponential integrals of complex numbers.
        return any(n.is_Integer and (degree_bound(base, x) or 0) > 1 for base, n in kernel.other_powers.items())
    if height != 2:
        return False
    if kernel.polynomial_powers:
        # The moments of normal order statistics have no closed form beyond samples of five.
        return bool(sum(n for base, n in kernel.other_powers.items() if base.has(sp.erf) and is_natural(n)) > 4)
    # Nor has the normal probability of a region with a curved edge.
    edges = [erf.args[0] for erf in kernel.function.atoms(sp.erf)]
    return len(kernel.other_powers) == 1 and any(degree_bound(edge, x) not in (0, 1) for edge in edges)


def _has_lasting_beta(kernel: IntegrandKernel, span: Span) -> bool:
    """Whether it has an incomplete beta function that neither integration by parts nor a substitution removes."""
    x = span.x
    betas = [beta for beta in kernel.function.atoms(sp.betainc_regularized) if beta.has(x)]
    terms = kernel.terms(polynomials=False) if betas else []
    others = [base for term in terms for base in _unexpandable_bases(term, span)]
    if all(degree_bound(base, x) == 1 and base == others[0] for base in others):
        return False
    quotients = {beta: kernel_of(kernel.function / beta.diff(x), span).function for beta in betas}
    return all(quotient.xreplace({beta: sp.Dummy()}).has(x) for beta, quotient in quotients.items())


def _unexpandable_bases(term: sp.Expr, span: Span) -> list[sp.Expr]:
    """The polynomials that have a power which cannot be multiplied out, or is too high to be."""
    powers = kernel_of(term, span).powers.items()
    return [base for base, n in powers if degree_bound(base, span.x) and not (is_natural(n) and n <= LARGE_POWER)]


def _first_success(body: sp.Expr, span: Span, depth: int) -> Integration | None:
    return next(filter(None, _attempts(body, span, depth)), None)


def _attempts(body: sp.Expr, span: Span, depth: int) -> Iterator[Integration | None]:
    """The result of each method in turn, with at most `depth` nested transformations."""
    kernel = kernel_of(body, span)
    methods = (partial(_by_antiderivative, depth=depth), by_standard_integrals)
    yield from (method(body, span) for method in methods[:: 1 if is_elementary(kernel, span) else -1])
    if not depth or kernel.is_huge:
        return
    for change in (*substitutions(kernel, span), *standardising_changes(kernel, span)):
        if change.direction:
            span.effort.spend()
            inner = _first_success(kernel.constant * change.direction * change.body, change.span, depth - 1)
            yield _by_substitution(body, span, change, inner)
    for terms in (*as_simpler_sums(kernel, span), kernel.terms()):
        if len(terms) > 1:
            parts = (_first_success(term, span, depth - 1) if _converges(term, span) else None for term in terms)
            yield sum_of_integrals(body, span, parts)
            break
    yield _by_parts(body, span, depth)
    if (point := _turning_point(kernel, span)) is not None:
        halves = span.between(span.low, point), span.between(point, span.high)
        yield sum_of_integrals(body, span, (_first_success(body, half, depth - 1) for half in halves))


def _by_parts(body: sp.Expr, span: Span, depth: int) -> Integration | None:
    kernel = kernel_of(body, span)
    if not (factors := factors_for_parts(kernel)):
        return None
    u, dv = factors
    if (v := antiderivative(kernel.constant * dv, span, depth)) is None:
        return None
    term, remainder = v * u, -v * u.diff(span.x)
    if (value := between_ends(term, body, span)) is None or not _converges(remainder, span):
        return None
    span.effort.spend()
    rest = _first_success(remainder, span, depth - 1)
    return rest and replace(rest, body=body, value=value + rest.value, method="parts", form=term, parts=(rest,))


def _turning_point(kernel: IntegrandKernel, span: Span) -> sp.Expr | None:
    """A point inside the span on each side of which more substitutions are monotone."""
    x = span.x
    points = [square[1] for base in (*kernel.other_powers, kernel.exponent) if (square := completed_square(base, x))]
    periodic = kernel.function.has(sp.sin, sp.cos)
    points += [sp.S.Zero, sp.pi, -sp.pi, sp.pi / 2] if periodic else [sp.S.Zero]
    if points[1:] and kernel.exponent == 0 and len(kernel.other_powers) == 1 and not periodic:
        return points[0] if is_inside_span(span, points[0]) else None
    ends = [(side, end) for side, end in ((1, span.low), (-1, span.high)) if not is_infinite(end)]
    inside = (point for point in points if all(span.side(side * (point - end)) == 1 for side, end in ends))
    return next(inside, None)
