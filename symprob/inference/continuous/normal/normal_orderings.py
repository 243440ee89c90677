"""Events about the extremes and moduli of normal variables, as disjoint events that are linear in them."""

from itertools import islice

import sympy as sp

from symprob.derivation.formula import Formula, abridged, total
from symprob.derivation.steps import Derived, chain, step
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import all_of
from symprob.exact.regions.piecewise_sums import add_piecewise_functions
from symprob.inference.continuous.normal.normal_block import normal_block_of
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import FEWEST_REWRITTEN_VARIABLES, MOST_ORDERINGS, MOST_WORKED


def probability_by_orderings(
    problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol
) -> Derived[sp.Expr] | None:
    """The sum over the event's few orderings and signs. It needs several variables, all in one normal block."""
    variables, block = problem.variables(event), normal_block_of(problem, event)
    if block is None or not FEWEST_REWRITTEN_VARIABLES <= len(variables) == len(block.variables):
        return None
    split = list(islice(resolve_branches(event, problem.ranges), MOST_ORDERINGS + 1))
    if not 1 < len(split) <= MOST_ORDERINGS:
        return None
    events = [all_of([*case, linear]) for case, linear in split if linear is not sp.false]
    chances = [problem.solve(ProbabilityOf(each)) for each in events]
    value = add_piecewise_functions([chance.value for chance in chances], problem.ranges, points, density=False)
    line = chain(head, total(abridged((problem.head("P", each) for each in events), MOST_WORKED)), value)
    return Derived(value, lambda: [*chances[:MOST_WORKED], step("continuous.orderings", line)])
