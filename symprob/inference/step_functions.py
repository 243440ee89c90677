"""The distribution function of a quantity with a few values, which jumps at each."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.model.law_questions import CdfOf
from symprob.model.problem import Problem
from symprob.thresholds.finite import MOST_VALUES_WRITTEN


def accumulated(
    problem: Problem,
    quantity: sp.Expr,
    point: sp.Expr,
    values: Iterable[sp.Expr],
    heights: Iterable[sp.Expr],
    table: Derived[Any],
) -> Derived[sp.Expr]:
    """The step function with these heights: one below each of the increasing values, and one from the last on."""
    values, heights = list(values), list(heights)
    ends = [*(compare(point, "<", value) for value in values), sp.true]
    function = sp.Piecewise(*zip(heights, ends, strict=True), evaluate=False)

    def working() -> Iterator[Step | Derived[Any]]:
        yield table
        rule = "finite.accumulate"
        if 1 < len(values) <= MOST_VALUES_WRITTEN and all(height.is_Rational for height in heights):
            masses = [after - before for before, after in pairwise(heights)]
            sums = (
                chain(
                    problem.head("P", relation(problem.show(quantity), "<=", value)),
                    total(masses[:count]),
                    heights[count],
                )
                for count, value in enumerate(values, 1)
            )
            yield step("finite.running_totals", *sums)
            rule = "finite.constant_between"
        at_most = problem.head("P", relation(problem.show(quantity), "<=", point))
        yield step(rule, chain(CdfOf(quantity, at=[point]).head(problem), at_most, function), point=point)

    return Derived(function, working)
