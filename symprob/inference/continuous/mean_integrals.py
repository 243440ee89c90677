"""Means by integration. Unless it plainly converges absolutely, the positive and negative parts are taken apart."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite, is_positive
from symprob.exact.logic import compare
from symprob.exact.regions.decomposition import region_cells
from symprob.families.distribution import Distribution, Family, components_of
from symprob.inference.continuous.conditional_integrals import conditional_integral
from symprob.inference.continuous.joint_law_steps import conditional_integral_steps, written_general_integral
from symprob.inference.continuous.weighted_region import WeightedRegion
from symprob.model.problem import Problem

_BOUNDED = (sp.sin, sp.cos, sp.atan, sp.erf, sp.asin, sp.acos)


def mean_by_integral(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    """The integral of the quantity against the joint density. It needs a joint law, or raises `Unsolved`."""
    converges = _is_polynomial_bounded(quantity) and all(map(_has_all_moments, problem.variables(quantity)))

    def integrand(whole: WeightedRegion, ranges: Assumptions, _: int) -> Iterator[WeightedRegion]:
        for part in whole.without_branches(ranges):
            (value,) = part.values
            if value != 0:
                signed = [part] if converges and not part.solved else _split_by_sign(part, value, ranges)
                yield from (replace(inner, weight=value * part.weight) for inner in signed)

    found, shown = conditional_integral(problem, [quantity], integrand), problem.show(quantity)
    if found.value is sp.nan:
        raise Undefined("continuous.no_mean", quantity=shown)

    def working() -> Iterator[Step]:
        rule = "continuous.mean" if problem.condition is sp.true else "continuous.conditional_mean"
        general = written_general_integral(found, problem, quantity)
        yield from conditional_integral_steps(
            found, problem, problem.head("E", quantity), rule, *general, quantity=shown
        )
        if found.value.has(sp.oo, -sp.oo) and found.value.is_Atom:
            yield step("continuous.diverges", quantity=shown)

    return Derived(found.value, working)


def _is_polynomial_bounded(value: sp.Basic) -> bool:
    """Whether it plainly grows no faster than a polynomial in its variables, and has no pole."""
    if value.is_Atom or value.is_number or isinstance(value, _BOUNDED) or not isinstance(value, sp.Expr):
        return True
    if value.is_Pow:
        return bool(value.exp.is_number and is_positive(value.exp)) and _is_polynomial_bounded(value.base)
    slow = not value.is_Function or isinstance(value, sp.Abs | sp.floor | sp.ceiling | sp.Mod)
    parts = (inner for part in value.args for inner in components_of(part))
    return slow and all(map(_is_polynomial_bounded, parts))


def _has_all_moments(variable: sp.Symbol) -> bool:
    """Whether the law is bounded, or its generating function is finite on both sides of zero."""
    law = variable.law
    if variable.parents or len(variable.siblings) > 1 or not isinstance(law, Family):
        return False
    return all(not is_infinite(end) for end in law.bounds()) or type(law).mgf is not Distribution.mgf


def _split_by_sign(part: WeightedRegion, value: sp.Expr, ranges: Assumptions) -> list[WeightedRegion]:
    """The part, cut where the value changes sign unless that cannot hide a divergence."""
    # In one variable a divergence shows at the ends and the poles, without the cut.
    if len(part.variables) < 2:
        return [part]
    varying = value.as_independent(*part.variables, as_Add=False)[1]
    if not {1, -1} <= ranges.assuming(*part.region).signs(varying):
        return [part]
    if _is_polynomial_bounded(varying) and _has_finite_limits(part, ranges):
        return [part]
    return [part.narrowed(compare(varying, sign, 0)) for sign in "><"]


def _has_finite_limits(part: WeightedRegion, ranges: Assumptions) -> bool:
    """Whether every limit of the region is finite, and grows no faster than a polynomial in the outer variables."""
    try:
        found = list(region_cells(part.region, part.variables[::-1], ranges))
    except Unsolved:
        return False
    ends = [end for cell in found for run in cell.limits for end in run[1:]]
    return all(not is_infinite(end) and (not end.has(*part.variables) or _is_polynomial_bounded(end)) for end in ends)
