"""Choosing the argument for a probability: the first in a teacher's order that applies."""

from contextlib import suppress

import sympy as sp

from symprob.inference.finite.arguments import aggregates, bayes, cases, counting, logic, spaces, stages, stated
from symprob.inference.finite.arguments.asked import FAILURES, Asked, Steps
from symprob.inference.finite.measures import chance, has_evidence
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

_GIVEN_EVIDENCE = (
    logic.irrelevant,
    stated.stated_by_model,
    logic.conditionally_independent,
    logic.stage_by_stage,
    bayes.bayes,
    bayes.prediction,
    cases.by_parents,
    logic.definition,
)
_WITHOUT_EVIDENCE = (
    cases.by_first_draw,
    stated.stated_by_model,
    logic.independent_parts,
    logic.stage_by_stage,
    aggregates.of_count,
    cases.by_shared_variable,
    logic.union,
    cases.by_parents,
    counting.of_draws,
    spaces.sample_space,
    counting.of_three,
    aggregates.of_aggregate,
    counting.by_orders,
    cases.by_one_side,
    counting.by_patterns,
    logic.multiplication,
    cases.by_any_variable,
    counting.kind_by_kind,
    stages.by_stages,
)


def explain(asked: Asked) -> Steps:
    if not variables_in(asked.event):
        return [] if asked.depth else [asked.ending("finite.not_random")]
    for argument in _GIVEN_EVIDENCE if has_evidence(asked.problem) else _WITHOUT_EVIDENCE:
        with suppress(*FAILURES):
            if (steps := argument(asked)) is not None:
                return steps
    return [] if asked.depth else [asked.ending("finite.add_cases")]


def event_working(problem: Problem, event: sp.Basic, *, aside: bool = False) -> Steps:
    """The steps that lead to an event's probability; few of them if it is an `aside` in a larger argument."""
    asked = Asked(problem, event, chance(problem, event), int(aside), explain)
    return asked.steps() if aside else explain(asked)
