"""The distribution function of a quantity with a few values, which jumps at each."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare, conjuncts
from symprob.families.by_formula import Mass
from symprob.model.law_questions import TableOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.sums_and_integrals import MOST_MASSES_WRITTEN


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
        return step("finite.accumulate", chain(applied("F", point), at_most, function), point=point)

    return table.then(function, last)


def cdf_of_short_mass(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    """A mass function that is stated by a formula between two close integers is tabulated, and not summed."""
    if not isinstance(quantity, Variable) or not isinstance(quantity.law, Mass) or quantity.law.free_symbols:
        return None
    if problem.has_evidence or not point.is_Symbol or isinstance(point, Variable):
        return None
    ends = [side for bound in conjuncts(quantity.support) for side in bound.args if side != quantity]
    if len(ends) != 2 or not all(end.is_Integer for end in ends) or abs(ends[0] - ends[1]) > MOST_MASSES_WRITTEN:
        return None
    table = problem.solve(TableOf(quantity))
    values = sorted(value for (value,) in table.value)
    heights = accumulate((table.value[value,] for value in values), initial=sp.S.Zero)
    return accumulated(problem, quantity, point, values, heights, table)
