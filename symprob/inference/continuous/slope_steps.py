"""The steps from a distribution function to its density: the derivative on each interval, by its rules."""

from contextlib import suppress

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, filled_in, product, show, total
from symprob.derivation.steps import Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.derivative import derivative, linear_slope
from symprob.exact.logic import all_of
from symprob.exact.regions.decomposition import Limits
from symprob.exact.regions.jumps import smooth_intervals
from symprob.inference.continuous.interval_steps import place_on_line
from symprob.thresholds.sums_and_integrals import MOST_WORKED


def written_slope(quantity: object, point: sp.Expr) -> Formula:
    """F′(x), the derivative of a quantity's distribution function."""
    return applied(Name("F", show(quantity), "prime"), point)


def slope_steps(
    head: Formula, quantity: Formula, cdf: sp.Expr, density: sp.Expr, x: sp.Expr, ranges: Assumptions
) -> list[Step]:
    """The steps to the `density` of a quantity with this `cdf`, which has no jump."""
    slope, rising = written_slope(quantity, x), []
    with suppress(Unsolved):
        rising = [run for run in smooth_intervals(cdf, x, ranges) if run.formula.has(x)] if x.is_Symbol else []
    heights = {Limits(x, run.low, run.high): run.formula for run in rising}
    values = {run: ranges.assuming(*run.relations).refined(density) for run in sorted(heights, key=place_on_line)}
    is_plain = not any(run.conditions for run in rising) and not sp.Tuple(*values.values()).has(sp.Piecewise)
    if not is_plain or not 0 < len(values) <= MOST_WORKED:
        return [step("continuous.smooth_derivative", chain(head, slope, density), variables=quantity)]
    steps: list[Step] = []
    for run, value in values.items():
        line = chain(head, slope, *([] if value == 1 else [_written_derivative(heights[run], x)]), value)
        if not run.relations:
            return [step("continuous.smooth_derivative", line, variables=quantity)]
        steps.append(step("continuous.case" if steps else "continuous.slope_in_case", line, case=all_of(run.relations)))
    return [*steps, step("continuous.zero_elsewhere", chain(head, density), role=Role.SUMMARY)]


def _written_derivative(height: sp.Expr, x: sp.Symbol) -> Formula:
    """The derivative as the product rule and the chain rule give it; or just d/dx, if it needs neither."""
    terms = [term.as_independent(x, as_Add=False) for term in sp.Add.make_args(height) if term.has(x)]
    needs_rule = any(_is_product(varying, x) or _inner_function(varying, x) is not None for _, varying in terms)
    # Φ is held as a sum with erf in it, whose parts no book prints.
    if not needs_rule or height.has(sp.erf):
        return Operator("derivative", show(height), show(x))
    forms = []
    for constant, varying in terms:
        is_subtracted = constant.could_extract_minus_sign()
        added = _by_rules(-constant if is_subtracted else constant, varying, x)
        forms += [-total(added)] if is_subtracted else added
    return total(forms)


def _by_rules(constant: sp.Expr, varying: sp.Expr, x: sp.Symbol) -> list[Formula]:
    """The terms of the derivative of a multiple: u′v + uv′ for a product, and g′(u)u′ for a function of u."""
    if _is_product(varying, x):
        u, v = varying.as_two_terms()
        pairs = (constant * derivative(u, x), v), (constant * u, derivative(v, x))
        return [product(factor for factor in pair if factor != 1) for pair in pairs]
    if (inner := _inner_function(varying, x)) is None:
        return [show(constant * derivative(varying, x))]
    u = sp.Dummy(real=True)
    return [
        product([filled_in(constant * derivative(varying.xreplace({inner: u}), u), {u: inner}), derivative(inner, x)])
    ]


def _is_product(varying: sp.Expr, x: sp.Symbol) -> bool:
    """Whether it takes the product rule; a polynomial is differentiated term by term."""
    return bool(varying.is_Mul and not varying.is_polynomial(x))


def _inner_function(varying: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The u of a function g(u), unless the chain rule is too plain to show: for u = x + b, or for e^(ax + b)."""
    inner = [part for part in varying.args if part.has(x)]
    if varying.is_Add or varying.is_Mul or len(inner) != 1:
        return None
    slope = linear_slope(inner[0], x)
    return None if slope == 1 or (slope is not None and isinstance(varying, sp.exp)) else inner[0]
