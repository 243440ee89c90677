"""The distribution of continuous quantities, named where its density is recognised, and their differential entropy."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Formula, listed, relation
from symprob.derivation.steps import Derived, step
from symprob.errors import Unsolved
from symprob.exact.cases import cases
from symprob.exact.constants import absolute, is_infinite
from symprob.exact.factors import cancelled
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import Cell, cells
from symprob.exact.regions.iterated import integrate
from symprob.exact.regions.pieces import total
from symprob.exact.regions.powers import plainly
from symprob.exact.regions.rows import equal
from symprob.families.bounded import Triangular
from symprob.families.custom import CDF, Density
from symprob.families.distribution import Distribution, as_point
from symprob.families.recognition import recognised
from symprob.inference.continuous.densities import throughout
from symprob.inference.continuous.naming import points_for
from symprob.inference.continuous.stages import total_steps
from symprob.inference.continuous.values import is_discrete
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem


def entropy(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    """The differential entropy, −∫ f ln f. It needs quantities that are not discrete, and that have a density."""
    if is_discrete(problem, quantities):
        raise Unsolved("inference.no_method")
    points = points_for(problem, quantities)
    density = problem.solve(DensityOf(*quantities, at=points))
    terms = []
    for case, height in cases(density.value, problem.ranges):
        if height != 0:
            logarithm = sp.expand(plainly(sp.log(cancelled(height)), problem.ranges.assuming(*case)), power_exp=False)
            terms += integrate(-height * logarithm, case, points, problem.ranges)
    found = total(terms, problem.ranges)
    head = problem.head("H", *quantities)
    return Derived(found.value, lambda: [density, *total_steps(found, head, "continuous.entropy")])


def as_law(function: sp.Expr, points: Sequence[sp.Symbol], ranges: Ranges) -> Distribution:
    """The law with this density, by name if it has one."""
    pieces = [(case, value) for case, value in cases(function, ranges, points) if value != 0]
    point = as_point(points)
    if len(points) == 1:
        runs = [(cell, value) for case, value in pieces for cell in cells(case, points, ranges)]
        if len(runs) == 1 and not runs[0][0].conditions:
            value, (x, low, high) = runs[0][1], runs[0][0].limits[0]
            if named := recognised(value, x, low, high, ranges):
                return named
        if len(runs) == 2 and not any(cell.conditions for cell, _ in runs) and (named := _two_sided_law(runs, ranges)):
            return named
    if len(pieces) == 1:
        return Density(point, pieces[0][1], *pieces[0][0])
    return Density(point, function)


def _two_sided_law(runs: list[tuple[Cell, sp.Expr]], ranges: Ranges) -> Distribution | None:
    """The Laplace or triangular law, if a density that rises by one formula and falls by another is one."""
    (left, rising), (right, falling) = runs
    (x, low, mode), (_, start, high) = left.limits[0], right.limits[0]
    if not equal(mode, start):
        return None
    if (low, high) == (-sp.oo, sp.oo) and sp.expand(rising.xreplace({x: 2 * mode - x}) - falling) == 0:
        return recognised(falling.xreplace({x: mode + absolute(x - mode)}), x, low, high, ranges)
    if is_infinite(low) or is_infinite(high):
        return None
    up, down = (2 * (x - end) / ((mode - end) * (high - low)) for end in (low, high))
    return Triangular.of(low, mode, high) if equal(rising, up) and equal(falling, down) else None


def distribution(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution]:
    """A named law or a density; for one quantity with atoms, its cdf. It needs a continuous variable in the model."""
    if all(variable.law.discrete for variable in problem.variables(*quantities)):
        raise Unsolved("inference.no_method")
    points = points_for(problem, quantities)
    shown: Formula = listed(map(problem.show, quantities), "()" if len(quantities) > 1 else "")
    joint = len(points) > 1
    found = (
        problem.solve(DensityOf(*quantities, at=points)) if joint else throughout(problem, tuple(quantities), points)
    )
    if found is None:
        function = problem.solve(CdfOf(quantities[0], at=[points[0]]))
        return Derived(CDF(points[0], function.value), lambda: [function])
    if found.value.has(sp.nan):
        raise Unsolved("inference.no_method")
    law = as_law(found.value, points, problem.ranges)
    if isinstance(law, Density):
        return Derived(law, lambda: [found])
    return Derived(law, lambda: [found, step("continuous.recognised", relation(shown, "~", law))])
