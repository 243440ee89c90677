"""Parts of a question whose variables occur nowhere else in it, and so can be replaced by one variable."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symprob.exact.logic import substituted
from symprob.inference.rules.structure import sources
from symprob.model.problem import Problem


def without(
    problem: Problem, targets: Sequence[sp.Basic], values: Mapping[sp.Basic, sp.Basic], *parts: sp.Basic
) -> tuple[Problem, tuple[sp.Basic, ...]] | None:
    """The question with the values put in, if nothing that the parts depend on is left in it."""
    condition, *asked = (substituted(expression, values) for expression in (problem.condition, *targets))
    if sources(condition, *asked) & sources(*parts):
        return None
    return replace(problem, condition=condition), tuple(asked)


def continuous_count(problem: Problem, targets: Sequence[sp.Basic]) -> int:
    return sum(not variable.law.discrete for variable in problem.variables(*targets))
