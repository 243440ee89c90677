"""Cochran's theorem: sums of squares of normal variables that are chi-squared."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Step, step
from symprob.exact.degrees import degree_bound
from symprob.families.half_line import ChiSquared
from symprob.inference.continuous.fresh_names import names_for_parts
from symprob.inference.continuous.normal_block import NormalBlock, normal_block_of, tidy_moment
from symprob.inference.rules.reductions import Reduction, by_substitution
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def _quadratic_subexpressions(node: sp.Basic, block: NormalBlock) -> Iterator[tuple[sp.Expr, sp.Poly]]:
    """The greatest subexpressions that are of degree at most 2 in the block, and have no other variable."""
    mentioned = variables_in(node)
    if block.members.isdisjoint(mentioned):
        return
    if (
        isinstance(node, sp.Expr)
        and block.members.issuperset(mentioned)
        and degree_bound(node, *mentioned) in (0, 1, 2)
    ):
        yield node, sp.Poly(node, *block.variables)
    else:
        yield from (found for part in node.args for found in _quadratic_subexpressions(part, block))


def _matrix_and_gradient(polynomial: sp.Poly, block: NormalBlock) -> tuple[sp.Matrix, sp.Matrix]:
    """The matrix of the quadratic terms, and the gradient at the mean."""
    size = len(block.variables)
    matrix, gradient = sp.zeros(size), sp.zeros(size, 1)
    for powers, coefficient in polynomial.terms():
        places = [place for place, power in enumerate(powers) for _ in range(power)]
        if len(places) == 2:
            matrix[places[0], places[1]] += coefficient / 2
            matrix[places[1], places[0]] += coefficient / 2
        elif places:
            gradient[places[0]] = coefficient
    return matrix, (gradient + 2 * matrix * block.means).applyfunc(tidy_moment)


def _vanishes(matrix: sp.Matrix) -> bool:
    return all(tidy_moment(entry) == 0 for entry in matrix)


def replace_by_chi_squared(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A quadratic form in two or more normal variables becomes a multiple of a chi-squared variable.

    With matrix A and covariance Σ, it needs the form to be centred, AΣ to be a multiple of a projection, and every
    other form in the question to be independent of it (Craig's theorem).
    """
    block = normal_block_of(problem, *targets)
    whole = sp.Tuple(problem.condition, *targets)
    if block is None or len(block.variables) < 2 or not any(power.exp == 2 for power in whole.atoms(sp.Pow)):
        return None
    found = {
        node: _matrix_and_gradient(polynomial, block) for node, polynomial in _quadratic_subexpressions(whole, block)
    }
    for node, (matrix, gradient) in found.items():
        shape = matrix * block.matrix
        trace = tidy_moment(shape.trace())
        if len(variables_in(node)) < 2 or not _vanishes(gradient) or not problem.ranges.sign(trace):
            continue
        square = shape * shape
        scale = tidy_moment(square.trace() / trace)
        others = (part for other, parts in found.items() if other != node for part in parts)
        if _vanishes(square - scale * shape) and all(_vanishes(shape * part) for part in others):
            return _as_chi_squared(problem, targets, node, block.mean(node), scale, tidy_moment(trace / scale))
    return None


def _as_chi_squared(
    problem: Problem, targets: tuple[sp.Basic, ...], node: sp.Expr, least: sp.Expr, scale: sp.Expr, degrees: sp.Expr
) -> Reduction:
    standard = (node - least) / scale
    (variable,) = draw(ChiSquared.of(degrees), names_for_parts(problem, targets, [standard], "VWQ"))

    def working() -> Iterator[Step]:
        written = problem.show(node) if least == 0 else problem.show(node) - least
        line = relation(variable, "=", written if scale == 1 else written / scale, "~", variable.law)
        yield step("continuous.chi_squared", line, degrees=degrees)

    return by_substitution(problem, targets, {node: scale * variable + least}, working)
