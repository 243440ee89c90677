"""Events about two independent variables whose densities are too long to integrate term by term."""

from collections.abc import Iterator
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import is_below
from symprob.exact.degrees import degree_bound
from symprob.exact.logic import substituted
from symprob.exact.regions.decomposition import (
    Limits,
    RegionCell,
    limit_inequalities,
    merge_adjacent_cells,
    region_cells,
)
from symprob.exact.tails import LowerGamma, UpperGamma
from symprob.families.distribution import Family
from symprob.inference.continuous.interval_steps import cdf_differences
from symprob.inference.continuous.joint.fresh_names import integration_variable
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.integral_steps import written_iterated
from symprob.inference.tails import density_at, is_long_at
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.sums_and_integrals import LARGEST_WHOLE_SHAPE

_POINT = sp.Dummy("x", positive=True)


def probability_by_conditioning(
    problem: Problem, event: sp.Basic, head: Formula, *_: sp.Symbol
) -> Derived[sp.Expr] | None:
    """The integral of one variable's density times the rise of the other's distribution function.

    It needs two independent variables of continuous families with numeric parameters, one large, and no evidence.
    """
    variables = problem.variables(event)
    if len(variables) != 2 or problem.has_evidence or not event.free_symbols <= set(variables):
        return None
    laws = [variable.law for variable in variables]
    numeric = [law for law in laws if isinstance(law, Family) and not law.discrete and not law.free_symbols]
    if len(numeric) < 2:
        return None
    many_terms = any(map(_has_long_cdf, numeric)) and not any(map(_is_elementary, numeric))
    if not (many_terms or any(map(_has_long_density, numeric))):
        return None
    orders = (pair for pair in (variables, variables[::-1]) if pair[0].law.named_cdf(_POINT) is not None)
    found = [_conditioned_on_outer(problem, event, head, inner, outer) for inner, outer in orders]
    # The shorter has no complement, whose digits would cancel in a small probability.
    return min(found, key=lambda derived: len(derived.value.atoms(sp.Add)), default=None)


def _has_long_density(law: Family) -> bool:
    return law.is_large() and is_long_at(law, _POINT)


def _has_long_cdf(law: Family) -> bool:
    """Whether it is an incomplete gamma function that sympy would write out in many terms."""
    cdf = law.named_cdf(_POINT)
    if not (law.is_large() and isinstance(cdf, LowerGamma | UpperGamma) and (2 * cdf.args[0]).is_Integer):
        return False
    return not cdf.args[0].is_Integer or is_below(LARGEST_WHOLE_SHAPE, cdf.args[0])


def _is_elementary(law: Family) -> bool:
    """Whether its density is a short polynomial times a plain exponential, against which others integrate exactly."""
    density = density_at(law, _POINT)
    exponentials = density.atoms(sp.exp)
    linear = all(degree_bound(exponential.exp, _POINT) in (0, 1) for exponential in exponentials)
    rest = density.xreplace(dict.fromkeys(exponentials, sp.S.One))
    return not law.is_large() and linear and degree_bound(rest, _POINT) is not None


def _conditioned_on_outer(
    problem: Problem, event: sp.Basic, head: Formula, inner: Variable, outer: Variable
) -> Derived[sp.Expr]:
    """The probability as a stated integral over the outer variable, with the inner one's named cdf at its limits."""
    taken: set[str] = set()
    x, y = (integration_variable(variable.stem, variable.index, taken) for variable in (inner, outer))
    supports = limit_inequalities([Limits(x, *inner.law.bounds()), Limits(y, *outer.law.bounds())])
    whole = WeightedRegion(sp.S.One, supports, (y, x), sp.Tuple())
    parts = whole.where(substituted(event, {inner: x, outer: y}), problem.ranges)
    found = merge_adjacent_cells([cell for part in parts for cell in region_cells(part.region, [x, y], problem.ranges)])
    assert isinstance(outer.law, Family)
    density = density_at(outer.law, y)
    constant, kernel = density.as_independent(y, as_Add=False)
    heights = dict(zip(inner.law.bounds(), (sp.S.Zero, sp.S.One), strict=True))
    cdf_name, density_name = Name("F", show(inner)), Name("f", show(outer))

    def height(end: sp.Expr) -> sp.Expr:
        return heights[end] if end in heights else inner.law.named_cdf(end)

    def stated(cell: RegionCell) -> sp.Expr:
        low, high = map(height, cell.limits[0][1:])
        return constant * sp.Integral(kernel * (high - low), tuple(cell.limits[1]))

    def written(cell: RegionCell) -> Formula:
        rise = cdf_differences(cell.limits[:1], inner.law.bounds(), partial(applied, cdf_name))
        return written_iterated(rise * applied(density_name, y), cell.limits[1:])

    value = sp.Add(*map(stated, found))

    def working() -> Iterator[Step]:
        yield step("tails.cdf", chain(applied(cdf_name, x), inner.law.named_cdf(x)), law=inner.law)
        yield step("continuous.density", chain(applied(density_name, y), density), variables=outer)
        yield step("continuous.conditioning", chain(head, total(map(written, found)), value), variable=outer)

    return Derived(value, working)
