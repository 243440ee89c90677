"""The values of the unanswered questions inside a fact or an expression."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.logic import all_of, compare, substituted
from symprob.inference import dispatch
from symprob.inference.definedness import require_defined
from symprob.inference.restriction import given_valid
from symprob.inference.spread import correlation, deviation, median
from symprob.model.facts import Query
from symprob.model.problem import Problem

_SOLVERS: dict[str, Callable[..., Derived[Any]]] = {
    "P": dispatch.probability,
    "E": dispatch.expectation,
    "Var": dispatch.variance,
    "Cov": dispatch.covariance,
    "SD": deviation,
    "Corr": correlation,
    "median": median,
    "quantile": dispatch.quantile,
}


def answered(problem: Problem, expression: sp.Basic) -> Derived[sp.Basic]:
    """The expression with a value for each query."""
    if isinstance(expression, sp.Eq) and getattr(expression.lhs, "kind_name", "") == "dependence":
        return _factorises(problem.given(expression.lhs.condition), tuple(expression.lhs.targets))
    queries = sorted(expression.atoms(Query), key=sp.default_sort_key)
    values = {query: _value(problem, query) for query in queries}
    return Derived(substituted(expression, {q: found.value for q, found in values.items()}), values.values)


def _value(problem: Problem, query: Query) -> Derived[Any]:
    require_defined(problem, query.exclusions)
    solve = _SOLVERS[query.kind_name]
    return given_valid(problem.given(query.condition), query.targets, lambda valid: solve(valid, *query.targets))


def _factorises(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    """The condition that every cell of the joint table is the product of its margins."""
    joint = dispatch.table(problem, quantities)
    margins: list[dict[sp.Basic, sp.Expr]] = [defaultdict(int) for _ in quantities]
    for point, chance in joint.value.items():
        for margin, value in zip(margins, point, strict=True):
            margin[value] += chance
    cells = (
        compare(joint.value.get(point, 0), "==", sp.Mul(*map(dict.__getitem__, margins, point)))
        for point in product(*margins)
    )
    return Derived(all_of(cells), lambda: [joint])
