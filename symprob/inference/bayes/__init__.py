"""Questions given data: Bayes' rule replaces the prior by the posterior, and the question is put again."""

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.families.distribution import Distribution
from symprob.families.tables import Draw, Switch
from symprob.inference import dispatch
from symprob.inference.bayes.updating import updated
from symprob.inference.dispatch import Expressions
from symprob.inference.rules.reductions import restating
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def _law(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    """A posterior is already known, and keeps its name."""
    first = quantities[0]
    whole = isinstance(first, Variable) and first.siblings == quantities and not first.parents
    if whole and problem.condition is sp.true and not isinstance(first.law, Draw | Switch):
        return Derived(first.law)
    return dispatch.distribution(problem, quantities)


probability = restating(dispatch.probability, updated)
expectation = restating(dispatch.expectation, updated)
variance = restating(dispatch.variance, updated)
covariance = restating(dispatch.covariance, updated)
mgf = restating(dispatch.mgf, updated)
entropy = restating(dispatch.entropy, updated)
table = restating(dispatch.table, updated)
mass = restating(dispatch.mass, updated)
density = restating(dispatch.density, updated)
cdf = restating(dispatch.cdf, updated)
quantile = restating(dispatch.quantile, updated)
independence = restating(dispatch.independence, updated)
modes = restating(dispatch.modes, updated)
distribution = restating(_law, updated)
