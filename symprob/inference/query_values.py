"""The values of the unanswered questions inside a fact or an expression."""

from collections import defaultdict
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, substituted
from symprob.inference.definedness import require_defined
from symprob.inference.prior_restriction import solve_given_valid_laws
from symprob.model.facts import DependenceOf, Query
from symprob.model.law_questions import TableOf
from symprob.model.problem import Problem


def answered(problem: Problem, expression: sp.Basic) -> Derived[sp.Basic]:
    """The expression with a value for each query."""
    if isinstance(expression, sp.Eq) and isinstance(expression.lhs, Query) and expression.lhs.kind is DependenceOf:
        return _factorises(problem.given(expression.lhs.condition), tuple(expression.lhs.targets))
    queries = sorted(expression.atoms(Query), key=sp.default_sort_key)
    values = {query: _value(problem, query) for query in queries}
    return Derived(substituted(expression, {q: found.value for q, found in values.items()}), values.values)


def _value(problem: Problem, query: Query) -> Derived[Any]:
    require_defined(problem, query.exclusions)
    found = solve_given_valid_laws(
        problem.given(query.condition), query.targets, lambda valid: valid.solve(query.question)
    )
    if found.value.has(sp.Set):
        raise Unsolved("inference.several_values", question=query.question.head(problem))
    return found


def _factorises(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    """The condition that every cell of the joint table is the product of its margins."""
    joint = problem.solve(TableOf(*quantities))
    margins: list[dict[sp.Basic, sp.Expr]] = [defaultdict(int) for _ in quantities]
    for point, chance in joint.value.items():
        for margin, value in zip(margins, point, strict=True):
            margin[value] += chance
    cells = (
        compare(joint.value.get(point, 0), "==", sp.Mul(*map(dict.__getitem__, margins, point)))
        for point in product(*margins)
    )
    return Derived(all_of(cells), lambda: [joint])
