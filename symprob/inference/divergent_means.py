"""Why a variable on the whole line has no mean: the integral diverges on each side of 0."""

from contextlib import suppress

import sympy as sp

from symprob.errors import Undefined, Unsolved
from symprob.exact.integrals import integral
from symprob.inference.continuous.fresh_names import unused_integration_variable
from symprob.inference.integral_steps import written_divergence
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def require_no_divergent_halves(problem: Problem, quantity: sp.Basic) -> None:
    """Raises `Undefined` with both halves of the mean's integral worked, if they tend to opposite infinities."""
    if not isinstance(quantity, Variable) or quantity.parents or len(quantity.siblings) > 1 or problem.has_evidence:
        return
    if quantity.law.discrete:
        return
    x = unused_integration_variable(problem, [quantity], quantity.stem)
    with suppress(Unsolved):
        body = x * quantity.law.density(x)
        if quantity.law.bounds() != (-sp.oo, sp.oo) or body.has(sp.Piecewise):
            return
        below, above = (integral(body, x, *ends, problem.ranges) for ends in ((-sp.oo, 0), (0, sp.oo)))
        if (below.value, above.value) == (-sp.oo, sp.oo):
            halves = {"below": written_divergence(below), "above": written_divergence(above)}
            raise Undefined("integrals.no_mean", quantity=problem.show(quantity), **halves)
