"""Reading answers from a joint distribution function that the model states, where a book would not integrate."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Formula, applied, product, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import conjuncts
from symprob.families.by_formula import Density
from symprob.model.law_questions import CdfOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def _stated_pair(problem: Problem, *targets: sp.Basic) -> tuple[Variable, ...]:
    """The two variables whose joint distribution function is stated; nothing if any other is involved."""
    variables = problem.variables(*targets)
    law, pair = variables[0].law, variables[0].siblings
    is_stated = isinstance(law, Density) and law.is_derivative
    return pair if is_stated and not problem.has_evidence and set(variables) <= set(pair) else ()


def steps_by_joint_cdf(problem: Problem, event: sp.Basic, head: Formula, value: sp.Expr) -> list[Step]:
    """P(X ≤ a, Y ≤ b) as F(a, b), with ∞ for a variable that has no bound; no steps for any other event."""
    pair, bounds = _stated_pair(problem, event), conjuncts(event)
    ends = {bound.lts: bound.gts for bound in bounds if isinstance(bound, sp.Le | sp.Ge)}
    if not pair or len(ends) != len(bounds) or not ends.keys() <= set(pair) or variables_in(*ends.values()):
        return []
    line = chain(head, applied("F", *(ends.get(variable, sp.oo) for variable in pair)), value)
    return [step("continuous.rise" if len(ends) == 2 else "continuous.marginal_cdf", line)]


def product_of_marginal_cdfs(
    problem: Problem, quantities: Sequence[sp.Basic], points: Sequence[sp.Symbol]
) -> list[Step | Derived[sp.Expr]]:
    """Why a pair that is known to be independent is so; nothing unless its joint distribution function is stated."""
    if tuple(quantities) != _stated_pair(problem, *quantities):
        return []
    margins = [CdfOf(quantity, at=[point]) for quantity, point in zip(quantities, points, strict=True)]
    line = relation(applied("F", *points), "=", product(margin.head(problem) for margin in margins))
    return [*map(problem.solve, margins), step("continuous.cdf_is_product", line)]
