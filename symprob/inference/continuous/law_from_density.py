"""The distribution of continuous quantities, named where its density is recognised, and their differential entropy."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.steps import Derived, step
from symprob.errors import NoMethod
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import absolute, is_infinite
from symprob.exact.factors import factored_fraction
from symprob.exact.regions.decomposition import RegionCell, region_cells
from symprob.exact.regions.iterated import integrate_over_region
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.exact.regions.root_splitting import split_roots
from symprob.families.bounded import Triangular
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Distribution, as_point
from symprob.families.half_line import Exponential
from symprob.families.recognition import recognise_family
from symprob.inference.continuous.discrete_quantities import is_discrete_quantity
from symprob.inference.continuous.iterated_steps import iterated_integral_steps
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.continuous.transformed_densities import density_if_it_exists
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import are_discrete


def differential_entropy(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    """The differential entropy, −∫ f ln f. It needs quantities that are not discrete, and that have a density."""
    if is_discrete_quantity(problem, quantities):
        raise NoMethod()
    points = value_symbols(problem, quantities)
    density = problem.solve(DensityOf(*quantities, at=points))
    terms = []
    for case, height in resolve_branches(density.value, problem.ranges):
        if height != 0:
            logarithm = sp.expand(
                split_roots(sp.log(factored_fraction(height)), problem.ranges.assuming(*case)), power_exp=False
            )
            terms += integrate_over_region(-height * logarithm, case, points, problem.ranges)
    found = piecewise_sum(terms, problem.ranges)
    head = problem.head("H", *quantities)
    return Derived(found.value, lambda: [density, *iterated_integral_steps(found, head, "continuous.entropy")])


def law_with_density(function: sp.Expr, points: Sequence[sp.Symbol], ranges: Assumptions) -> Distribution:
    """The law with this density, by name if it has one."""
    pieces = [(case, value) for case, value in resolve_branches(function, ranges, points) if value != 0]
    point = as_point(points)
    if len(points) == 1:
        runs = [(cell, value) for case, value in pieces for cell in region_cells(case, points, ranges)]
        if len(runs) == 1 and not runs[0][0].conditions:
            value, (x, low, high) = runs[0][1], runs[0][0].limits[0]
            if named := recognise_family(value, x, low, high, ranges):
                return named
        if len(runs) == 2 and not any(cell.conditions for cell, _ in runs) and (named := _two_sided_law(runs, ranges)):
            return named
    if len(pieces) == 1:
        return Density(point, pieces[0][1], *pieces[0][0])
    return Density(point, function)


def _two_sided_law(runs: list[tuple[RegionCell, sp.Expr]], ranges: Assumptions) -> Distribution | None:
    """The Laplace or triangular law, if a density that rises by one formula and falls by another is one."""
    (left, rising), (right, falling) = runs
    (x, low, mode), (_, start, high) = left.limits[0], right.limits[0]
    if not are_identical(mode, start):
        return None
    if (low, high) == (-sp.oo, sp.oo) and sp.expand(rising.xreplace({x: 2 * mode - x}) - falling) == 0:
        return recognise_family(falling.xreplace({x: mode + absolute(x - mode)}), x, low, high, ranges)
    if is_infinite(low) or is_infinite(high):
        return None
    up, down = (2 * (x - end) / ((mode - end) * (high - low)) for end in (low, high))
    return Triangular.of(low, mode, high) if are_identical(rising, up) and are_identical(falling, down) else None


def continuous_distribution(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution]:
    """A named law or a density; for one quantity with atoms, its cdf. It needs a continuous variable in the model."""
    if are_discrete(problem.variables(*quantities)):
        raise NoMethod()
    points = value_symbols(problem, quantities)
    joint = len(points) > 1
    found = (
        problem.solve(DensityOf(*quantities, at=points))
        if joint
        else density_if_it_exists(problem, tuple(quantities), points)
    )
    if found is None:
        function = problem.solve(CdfOf(quantities[0], at=[points[0]]))
        return Derived(CDF(points[0], function.value), lambda: [function])
    if found.value.has(sp.nan):
        raise NoMethod()
    law = law_with_density(found.value, points, problem.ranges)
    if isinstance(law, Density):
        return Derived(law, lambda: [found])
    if isinstance(law, Exponential):
        return found.then(law, lambda: step("continuous.exponential", rate=law.rate, mean=law.mean()))
    return Derived(law, lambda: [found, step("continuous.recognised", law=law)])
