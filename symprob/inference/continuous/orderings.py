"""Events about the extremes and moduli of normal variables, as disjoint events that are linear in them."""

from itertools import islice

import sympy as sp

from symprob.derivation.formula import Formula, abridged, total
from symprob.derivation.steps import Derived, chain, step
from symprob.exact.cases import cases
from symprob.exact.logic import all_of
from symprob.exact.regions.pieces import in_order
from symprob.inference import dispatch
from symprob.inference.continuous.normals import block_of
from symprob.model.problem import Problem

_FEWEST_VARIABLES = 3
"""Fewer are integrated as they are."""
_MOST_CASES = 12
_MOST_SHOWN = 4


def by_orderings(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr] | None:
    """The total over the orderings and signs, in each of which few linear combinations of the variables matter."""
    variables = problem.variables(event)
    block = block_of(variables)
    if block is None or not _FEWEST_VARIABLES <= len(variables) == len(block.variables):
        return None
    split = list(islice(cases(event, problem.ranges), _MOST_CASES + 1))
    if not 1 < len(split) <= _MOST_CASES:
        return None
    events = [all_of([*case, linear]) for case, linear in split if linear is not sp.false]
    chances = [dispatch.probability(problem, each) for each in events]
    value = in_order([chance.value for chance in chances], problem.ranges, points, density=False)
    line = chain(head, total(abridged((problem.head("P", each) for each in events), _MOST_SHOWN)), value)
    return Derived(value, lambda: [*chances[:_MOST_SHOWN], step("continuous.orderings", line)])
