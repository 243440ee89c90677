"""Questions given data: Bayes' rule replaces the prior by the posterior, and the question is put again."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.bayes.updating import Update, updated
from symprob.inference.dispatch import Expressions
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def _concluded(update: Update, found: Derived[Any]) -> Derived[Any]:
    value, meanings = found.value, update.meanings
    if isinstance(value, dict):
        value = {key: chance.xreplace(meanings) for key, chance in value.items()}
    elif isinstance(value, Distribution):
        value = value.with_parameters(tuple(part.xreplace(meanings) for part in value.parameters))
    elif not isinstance(value, list):
        value = value.xreplace(meanings)
    return Derived(value, lambda: [update.working, found])


def _after_update(question: Callable[..., Derived[Any]]) -> Callable[..., Derived[Any] | None]:
    def ask(problem: Problem, *arguments: Any) -> Derived[Any] | None:
        update = updated(problem, [sp.Tuple(*part) if isinstance(part, tuple) else part for part in arguments])
        if update is None:
            return None
        asked = (tuple(part) if isinstance(part, sp.Tuple) else part for part in update.targets)
        return _concluded(update, question(update.problem, *asked))

    return ask


def _law(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    """A posterior is already known, and keeps its name."""
    first = quantities[0]
    whole = isinstance(first, Variable) and first.siblings == quantities and not first.parents
    if whole and problem.condition is sp.true:
        return Derived(first.law)
    return dispatch.distribution(problem, quantities)


probability = _after_update(dispatch.probability)
expectation = _after_update(dispatch.expectation)
variance = _after_update(dispatch.variance)
covariance = _after_update(dispatch.covariance)
mgf = _after_update(dispatch.mgf)
entropy = _after_update(dispatch.entropy)
table = _after_update(dispatch.table)
mass = _after_update(dispatch.mass)
density = _after_update(dispatch.density)
cdf = _after_update(dispatch.cdf)
quantile = _after_update(dispatch.quantile)
independence = _after_update(dispatch.independence)
modes = _after_update(dispatch.modes)
distribution = _after_update(_law)
