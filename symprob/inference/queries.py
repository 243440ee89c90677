"""The values of the unanswered questions inside a fact or an expression."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.logic import substituted
from symprob.inference import dispatch
from symprob.inference.spread import correlation, deviation
from symprob.model.facts import Query
from symprob.model.problem import Problem

_SOLVERS: dict[str, Callable[..., Derived[Any]]] = {
    "P": dispatch.probability,
    "E": dispatch.expectation,
    "Var": dispatch.variance,
    "Cov": dispatch.covariance,
    "SD": deviation,
    "Corr": correlation,
}


def answered(problem: Problem, expression: sp.Basic) -> Derived[sp.Basic]:
    """The expression with a value for each query."""
    queries = sorted(expression.atoms(Query), key=sp.default_sort_key)
    values = {q: _SOLVERS[q.kind_name](problem.given(q.condition), *q.targets) for q in queries}
    return Derived(substituted(expression, {q: found.value for q, found in values.items()}), values.values)
