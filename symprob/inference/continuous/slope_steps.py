"""The steps from a distribution function to its density: the derivative on each interval, by its rules."""

from contextlib import suppress

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, product, show, total
from symprob.derivation.steps import Step, chain, step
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
        line = chain(head, slope, _written_derivative(heights[run], x), value)
        if not run.relations:
            return [step("continuous.smooth_derivative", line, variables=quantity)]
        steps.append(step("continuous.case" if steps else "continuous.slope_in_case", line, case=all_of(run.relations)))
    return [*steps, step("continuous.zero_elsewhere", chain(head, density))]


def _written_derivative(height: sp.Expr, x: sp.Symbol) -> Formula:
    """The derivative as the product rule and the chain rule give it; or just d/dx, if it needs neither."""
    terms = [term for term in sp.Add.make_args(height) if term.has(x)]
    factors = [pairs for term in terms for pairs in _rule_factors(term, x)]
    if all(second == 1 for _, second in factors):
        return Operator("derivative", show(height), show(x))
    return total(first if second == 1 else product([first, second]) for first, second in factors)


def _rule_factors(term: sp.Expr, x: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """The two factors of each term of a derivative: u′v + uv′ for a product, and g′(u)u′ for a function of u."""
    constant, varying = term.as_independent(x, as_Add=False)
    if varying.is_Mul:
        u, v = varying.as_two_terms()
        return [(constant * derivative(u, x), v), (constant * u, derivative(v, x))]
    inner = [part for part in varying.args if part.has(x)]
    if varying.is_Add or len(inner) != 1 or (isinstance(varying, sp.exp) and linear_slope(inner[0], x)):
        return [(derivative(term, x), sp.S.One)]
    u = sp.Dummy(real=True)
    outer = derivative(varying.xreplace({inner[0]: u}), u).xreplace({u: inner[0]})
    return [(constant * outer, derivative(inner[0], x))]
