"""A mean or a probability from the density of one quantity, where an earlier question has found that."""

from collections.abc import Callable, Iterator

import sympy as sp

from symprob.derivation.steps import Derived, Shortcut
from symprob.exact.logic import substituted
from symprob.families.by_formula import Density
from symprob.inference.continuous.fresh_names import by_names, value_symbols
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def by_marginal_density(
    problem: Problem, target: sp.Basic, value: sp.Expr, integrate: Callable[[sp.Basic], Derived[sp.Expr]]
) -> Iterator[Shortcut]:
    """A single integral in the place of a multiple one, if the target has just one of several continuous variables."""
    variables = variables_in(target)
    involved = {sibling for each in problem.variables(target) for sibling in each.siblings}
    if len(variables) != 1 or problem.has_evidence or len(involved) == 1 or variables[0].law.discrete:
        return
    (variable,) = variables
    (x,) = map(by_names, value_symbols(problem, [variable]))
    marginal = DensityOf(variable, at=[x])

    def working(density: sp.Expr) -> Iterator[Derived[sp.Expr]]:
        (alone,) = draw(Density(x, density), [(variable.stem, variable.subscript)])
        found = integrate(substituted(target, {variable: alone}))
        if found.value == value:
            yield found

    yield Shortcut(marginal.head(problem), lambda: problem.solve(marginal).value, working)
