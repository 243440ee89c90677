"""Choosing the explanation of a probability: the first in a teacher's order that applies."""

import sympy as sp

from symprob.inference.finite.arguments import aggregates, bayes, cases, counting, logic, spaces, stages, stated
from symprob.inference.finite.arguments.agreement import unless_inapplicable
from symprob.inference.finite.arguments.asked import Asked, Steps
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.measures import chance
from symprob.inference.question_contents import has_evidence
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

GIVEN_EVIDENCE = (
    logic.irrelevant,
    stated.stated_by_model,
    logic.conditionally_independent,
    logic.stage_by_stage,
    bayes.bayes,
    bayes.prediction,
    cases.by_parents,
    logic.definition,
)
WITHOUT_EVIDENCE = (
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
    problem, event = asked.problem, asked.event
    if not variables_in(event):
        certain = Circuit(problem.ranges).holds(event)
        return [] if asked.depth else [asked.final_step("finite.not_random", result=int(certain))]
    for explanation in GIVEN_EVIDENCE if has_evidence(problem) else WITHOUT_EVIDENCE:
        with unless_inapplicable():
            if (steps := explanation(asked)) is not None:
                return steps
    return [] if asked.depth else [asked.final_step("finite.add_cases", result=asked.by_complement(event))]


def event_working(problem: Problem, event: sp.Basic, value: sp.Expr) -> Steps:
    """The steps that lead to the engine's value for an event's probability."""
    return explain(Asked(problem, 0, explain, event, value))


def premise_working(problem: Problem, event: sp.Basic) -> Steps:
    """A few steps that lead to an event's probability, as a premise of something else."""
    return Asked(problem, 1, explain, event, chance(problem, event)).steps()
