"""The distribution function of a quantity with a few values, which jumps at each."""

from collections.abc import Iterable
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.model.law_questions import CdfOf
from symprob.model.problem import Problem


def accumulated(
    problem: Problem,
    quantity: sp.Expr,
    point: sp.Expr,
    values: Iterable[sp.Expr],
    heights: Iterable[sp.Expr],
    table: Derived[Any],
) -> Derived[sp.Expr]:
    """The step function with these heights: one below each of the increasing values, and one from the last on."""
    ends = [*(compare(point, "<", value) for value in values), sp.true]
    function = sp.Piecewise(*zip(heights, ends, strict=True), evaluate=False)

    def last() -> Step:
        at_most = problem.head("P", relation(problem.show(quantity), "<=", point))
        return step(
            "finite.accumulate", chain(CdfOf(quantity, at=[point]).head(problem), at_most, function), point=point
        )

    return table.then(function, last)
