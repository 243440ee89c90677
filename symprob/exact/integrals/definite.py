"""A definite integral: its cases, its convergence, and its value."""

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided, declared_signs, joined_cases
from symprob.exact.constants import is_infinite, is_nonzero
from symprob.exact.degrees import degree_bound
from symprob.exact.integrals.asymptotics import divergence
from symprob.exact.integrals.closed_forms import (
    Integration,
    by_standard_integrals,
    closed_form,
    is_elementary,
    sum_of_integrals,
)
from symprob.exact.integrals.kernel import coefficients_by_function, kernel_of
from symprob.exact.integrals.poles import singular_point
from symprob.exact.integrals.span import Span
from symprob.exact.tidy import tidy
from symprob.exact.zeros import agrees_at, linear_root
from symprob.thresholds.exact import DEEPEST_CASES, HIGHEST_EXPANDED_DEGREE, LARGE_POWER


@lru_cache(maxsize=4096)
def integral(body: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> Integration:
    """The integral from `low` up to `high`; nan if it diverges to both infinities.

    >>> x, a = sp.symbols("x a", positive=True)
    >>> integral(x**-a, x, 1, sp.oo, Assumptions()).value
    Piecewise((-1/(1 - a), a > 1), (oo, True))
    """
    span = Span(x, sp.S(low), sp.S(high), ranges.without(x))
    for known in span.ranges.conditions:
        # A formula for general symbols may have no meaning where they are tied, so the tie is used first.
        if isinstance(known, sp.Eq) and sp.S(body).has(*_solve_for_parameter(known) or ()):
            return _under_condition(known, body, span, DEEPEST_CASES) or _in_cases(body, span, DEEPEST_CASES)
    return _in_cases(sp.S(body), span, DEEPEST_CASES)


def _in_cases(body: sp.Expr, span: Span, allowed: int) -> Integration:
    """The integral, split on each condition on the parameters that it turns out to need."""
    try:
        return _in_one_case(body, span)
    except Undecided as undecided:
        if isinstance(undecided, Unsolved):
            raise
        if not allowed:
            raise Unsolved("integrals.cases", body=body) from None
        sides = undecided.cases
    found = [(case, part) for case in sides if (part := _under_condition(case, body, span, allowed - 1))]
    if not found:
        return _unevaluated(body, span)
    if len(found) == 1 or _covers_case(found[0][1].value, found[1][1].value, found[1][0]):
        return found[0][1]
    value = joined_cases(((part.value, case) for case, part in found), span.ranges)
    return Integration(body, span, value, "cases", parts=tuple(replace(part, case=case) for case, part in found))


def _covers_case(usual: sp.Expr, other: sp.Expr, condition: sp.Basic) -> bool:
    """Whether the first value is right also under the condition for which the second was found."""
    point = _solve_for_parameter(condition) if isinstance(condition, sp.Eq) else None
    return bool(usual == other) or (point is not None and agrees_at(usual, point, other, Assumptions()))


def _solve_for_parameter(equation: sp.Basic) -> dict[sp.Symbol, sp.Expr] | None:
    """An equation between parameters, solved for one in which it is linear."""
    gap, (base, power) = equation.lhs - equation.rhs, equation.lhs.as_base_exp()
    if equation.rhs == 1 and not power.is_integer and (base.is_number or is_nonzero(power)):
        gap = power if base.is_number else base - 1
    return linear_root(gap, Assumptions())


def _under_condition(condition: sp.Basic, body: sp.Expr, span: Span, allowed: int) -> Integration | None:
    """The integral where the condition holds; None if it never does, or the body has no value there."""
    ranges = span.ranges.assuming(condition)
    if isinstance(condition, sp.Eq):
        if (point := _solve_for_parameter(condition)) is None:
            return _unevaluated(body, Span(span.x, *span.ends, ranges))
        if any(side.xreplace(point).has(sp.zoo, sp.nan) for known in span.ranges.conditions for side in known.args):
            return None
        ranges = span.ranges.assuming(*declared_signs(*point)).at(point)
        body, span = body.xreplace(point), span.between(*(end.xreplace(point) for end in span.ends))
        if body.has(sp.nan, sp.zoo):
            return None
        body = body.replace(sp.exp, lambda power: sp.exp(sp.expand_mul(power)))
        ranges = ranges.assuming(condition) if not ranges.empty else ranges
    return None if ranges.empty else _in_cases(body, Span(span.x, *span.ends, ranges), allowed)


def _in_one_case(body: sp.Expr, span: Span) -> Integration:
    """The integral where no condition on the parameters is open: split at its poles, divergent, closed or stated."""
    x, bounded = span.x, not (is_infinite(span.low) or is_infinite(span.high))
    # A power of zero has no logarithm, so it cannot be read as an exponential.
    zeros = [power for power in body.atoms(sp.Pow) if power.base == 0]
    body = body.xreplace({power: sp.S.Zero for power in zeros if span.inside.sign(power.exp) == 1})
    if any(power.has(x) and body.has(power) for power in zeros):
        raise Unsolved("integrals.cases", body=body)
    if body == 0 or span.low == span.high:
        return Integration(body, span, sp.S.Zero, "antiderivative", sp.S.Zero)
    if bounded and (height := degree_bound(body, x)) is not None and _is_multiplied_out(body, x, height):
        constant, rest = body.as_independent(x, as_Add=False)
        may_be_beta = height > 3 and rest.is_Mul and _has_beta_factor(rest, span)
        if may_be_beta and (found := by_standard_integrals(body, span, sums=False)):
            return found
        function = _by_power_rule(rest, x)
        value = function.xreplace({x: span.high}) - function.xreplace({x: span.low})
        return Integration(body, span, constant * value, "antiderivative", constant * function)
    if (point := singular_point(body, span)) is not None:
        halves = span.between(span.low, point), span.between(point, span.high)
        return sum_of_integrals(body, span, (_in_one_case(body, half) for half in halves)) or _unevaluated(body, span)
    if not is_elementary(kernel_of(body, span), span) and (found := by_standard_integrals(body, span)):
        return found
    return _divergent(body, span) or closed_form(body, span) or _unevaluated(body, span)


def _by_power_rule(polynomial: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """An antiderivative term by term, or of a power of a linear function as it stands."""
    base, power = polynomial.as_base_exp()
    if polynomial.is_Pow and base.is_Add and (slope := base.diff(x)).is_Rational and slope:
        return base ** (power + 1) / ((power + 1) * slope)
    terms = coefficients_by_function(polynomial, x).items()
    return sp.Add(*(weight * term * x / ((degree_bound(term, x) or 0) + 1) for term, weight in terms))


def _is_multiplied_out(polynomial: sp.Expr, x: sp.Symbol, height: int) -> bool:
    """Whether it is short, or has no form as a product of powers that would be worth keeping."""
    long_sum = any(
        factor.is_Add and (degree_bound(factor, x) or 0) > LARGE_POWER for factor in sp.Mul.make_args(polynomial)
    )
    # A product of three different powers is no beta kernel.
    mixed = polynomial.free_symbols == {x} and sum(factor.has(x) for factor in sp.Mul.make_args(polynomial)) > 2
    return height <= LARGE_POWER or ((long_sum or mixed) and height <= HIGHEST_EXPANDED_DEGREE)


def _has_beta_factor(product: sp.Expr, span: Span) -> bool:
    """Whether a factor is a power such as (1 - x)², which marks a beta integral."""
    return any(factor.is_Pow and factor.base.xreplace({span.x: span.high}) == 0 for factor in product.args)


def _divergent(body: sp.Expr, span: Span) -> Integration | None:
    """The infinite or undefined integral, if it diverges at an end."""
    ends = [
        Integration(body, span, found[0] * sp.oo, "diverges", found[1], point=span.ends[upper])
        for upper in (False, True)
        if (found := divergence(body, span, upper))
    ]
    if len(ends) == 2 and ends[0].value != ends[1].value:
        return Integration(body, span, sp.nan, "diverges", parts=tuple(ends))
    return ends[-1] if ends else None


def _unevaluated(body: sp.Expr, span: Span) -> Integration:
    """The integral left as an integral."""
    constant, rest = sp.factor_terms(tidy(body, span.inside)).as_independent(span.x, as_Add=False)
    # The variable is bound, so it must not be one that a later substitution, or an integral around it, would reach.
    x = sp.Dummy(span.x.name, real=True, dummy_index=len(rest.atoms(sp.Integral)))
    return Integration(body, span, constant * sp.Integral(rest.xreplace({span.x: x}), (x, *span.ends)), "stated")
