"""Choosing the explanation of a probability: the first in a teacher's order that applies."""

import sympy as sp

from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.explanations import (
    aggregates,
    bayes_rule,
    counting,
    counts_and_totals,
    event_rules,
    hidden_chains,
    recurrences,
    sample_spaces,
    stated_laws,
    total_probability,
)
from symprob.inference.finite.explanations.agreement import unless_inapplicable
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps
from symprob.inference.finite.joint_tables import event_probability
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

GIVEN_EVIDENCE = (
    event_rules.by_dropping_condition,
    stated_laws.stated_by_model,
    stated_laws.by_chosen_urn,
    stated_laws.by_given_binomial_total,
    counts_and_totals.by_law_given_other_count,
    event_rules.by_conditional_independence,
    event_rules.by_stated_factors,
    bayes_rule.by_bayes_rule,
    bayes_rule.by_posterior_prediction,
    hidden_chains.by_forward_backward,
    total_probability.by_parents,
    sample_spaces.by_reduced_sample_space,
    event_rules.by_conditional_definition,
)
WITHOUT_EVIDENCE = (
    total_probability.by_first_draw,
    stated_laws.stated_by_model,
    event_rules.by_de_morgan,
    event_rules.by_independence,
    counting.by_draws_of_one_kind,
    counting.by_bound_on_each,
    aggregates.by_rank_among_draws,
    event_rules.by_stated_factors,
    stated_laws.by_binomial_law,
    event_rules.by_one_term_and_the_rest,
    aggregates.by_last_match,
    aggregates.by_law_of_count,
    total_probability.by_shared_variable,
    event_rules.by_union_rules,
    total_probability.by_parents,
    counting.by_patterns_of_draws,
    sample_spaces.by_sample_space,
    aggregates.by_law_of_extreme,
    aggregates.by_all_different,
    counting.by_few_patterns,
    aggregates.by_law_of_aggregate,
    counting.by_rankings,
    total_probability.by_one_side,
    counting.by_patterns,
    event_rules.by_explained_factors,
    total_probability.by_any_variable,
    counting.kind_by_kind,
    recurrences.by_forward_algorithm,
)


def explain_probability(asked: KnownProbability) -> Steps:
    problem, event = asked.problem, asked.event
    if not variables_in(event):
        certain = Circuit(problem.ranges).holds(event)
        return [] if asked.depth else [asked.final_step("finite.not_random", result=int(certain))]
    for explanation in GIVEN_EVIDENCE if problem.has_evidence else WITHOUT_EVIDENCE:
        with unless_inapplicable():
            if (steps := explanation(asked)) is not None:
                return steps
    return [] if asked.depth else [asked.final_step("finite.add_cases", result=asked.by_complement(event))]


def event_working(problem: Problem, event: sp.Basic, value: sp.Expr) -> Steps:
    """The steps that lead to the engine's value for an event's probability."""
    return explain_probability(KnownProbability(problem, 0, explain_probability, event, value))


def premise_working(problem: Problem, event: sp.Basic) -> Steps:
    """A few steps that lead to an event's probability, as a premise of something else."""
    return KnownProbability(problem, 1, explain_probability, event, event_probability(problem, event)).steps()
