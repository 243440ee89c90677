"""The rules for Markov chains, recursions, waiting times and Poisson processes."""

from dataclasses import replace
from functools import cache
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.inference.rule import Rule, method
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS, MASS_AS_PROBABILITY
from symprob.inference.rules.reductions import rewrite
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    MassOf,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.process_terms import is_finite_event, without_cap
from symprob.model.question import Question


@cache
def chains_and_waiting_times() -> list[Rule]:
    from symprob.inference.chains.markov import (
        branching,
        conditioning,
        first_step,
        intervals,
        observed_paths,
        reflection,
        short_paths,
        stationary,
    )
    from symprob.inference.chains.waits import coupons, generating_functions, laws, short_waits, stopped_sums, trials

    means = (ProbabilityOf, MeanOf)
    rules = [
        Rule([ProbabilityOf], reflection.by_reflection, optional=True),
        Rule([MeanOf], short_paths.mean_given_later_term, optional=True),
        rewrite([ProbabilityOf, MassOf, TableOf], short_paths.simple_walk_as_binomial, optional=True),
        rewrite([MeanOf, VarianceOf], short_paths.later_steps_as_binomial, optional=True),
        rewrite(BASIC_QUESTIONS, short_paths.walk_as_sum, optional=True),
        Rule([TableOf, DistributionOf, MeanOf, VarianceOf], short_waits.by_trials_in_turn, optional=True),
        Rule(BASIC_QUESTIONS, trials.by_named_law, optional=True),
        Rule(BASIC_QUESTIONS, short_waits.by_series_of_games, optional=True),
        rewrite(
            BASIC_QUESTIONS, trials.last_trial_as_first, trials.wait_for_repeat, trials.stay_at_start, optional=True
        ),
        rewrite([MeanOf, VarianceOf, CovarianceOf], trials.waits_as_stages, optional=True),
        Rule([ProbabilityOf], trials.race_of_waits, optional=True),
        Rule([ProbabilityOf], short_waits.race_of_successes_and_failures, optional=True),
        Rule([MeanOf], trials.later_of_two_waits, optional=True),
        rewrite([MeanOf, VarianceOf], short_paths.earliest_as_one_wait, optional=True),
        rewrite(means, trials.independent_waits, optional=True),
        Rule([MeanOf], short_paths.mean_of_few_terms, optional=True),
        Rule([VarianceOf], short_paths.variance_of_term, optional=True),
        Rule([MeanOf], stopped_sums.by_walds_identity, optional=True),
        Rule([MeanOf], stopped_sums.mean_square_by_first_trial, optional=True),
        Rule([VarianceOf], first_step.variance_of_collection, optional=True),
        Rule([ProbabilityOf], coupons.full_set_by_inclusion_exclusion, optional=True),
        Rule([MeanOf, VarianceOf], branching.generation_moment),
        Rule([MeanOf], branching.total_progeny),
        Rule([ProbabilityOf], branching.extinction, optional=True),
        Rule([MeanOf], stationary.mean_return_time),
        rewrite(means, conditioning.restart_at_given_state),
        Rule(means, conditioning.whatever_the_start),
        Rule(means, conditioning.average_over_variable),
        Rule(means, conditioning.by_ratio),
        Rule([MeanOf], generating_functions.beyond_unit_interval),
        rewrite(means, intervals.replace_by_intervals),
        Rule(means, observed_paths.by_forward_recursion),
        Rule(means, first_step.by_first_step),
        MASS_AS_PROBABILITY,
        method(TableOf, laws.table_of_values),
        Rule([DistributionOf], laws.law_of_quantity),
        method(QuantileOf, laws.quantile_of_wait),
    ]
    return [replace(rule, when=conditioning.is_about_steps) for rule in rules]


@cache
def processes_as_variables() -> list[Rule]:
    from symprob.inference.chains.markov import short_paths
    from symprob.inference.chains.poisson import increments, merging, pieces
    from symprob.inference.chains.waits import tail_of_wait

    rewrites = (
        merging.first_of_merged,
        pieces.replace_poisson_process,
        short_paths.write_out_path,
        short_paths.solve_linear_recursion,
        tail_of_wait.replace_wait_by_its_law,
    )
    return [
        Rule([ProbabilityOf], merging.race_of_arrivals),
        Rule([ProbabilityOf], increments.by_increments),
        Rule([ProbabilityOf], increments.last_arrival_by),
        Rule([MeanOf, VarianceOf, CovarianceOf], increments.moment_of_counts),
        Rule([MeanOf], increments.mean_of_two_counts),
        Rule([CdfOf, DensityOf], pieces.law_of_arrival),
        rewrite([ProbabilityOf, MassOf], merging.count_at_other_arrival),
        rewrite(BASIC_QUESTIONS, *rewrites),
    ]


@cache
def waits_in_finite_lists() -> list[Rule]:
    def by_trials_in_turn(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
        from symprob.inference.chains.waits import short_waits

        return short_waits.by_trials_in_turn(problem, question)

    return [Rule([ProbabilityOf, TableOf, MeanOf, VarianceOf], by_trials_in_turn, when=_is_about_finite_wait)]


def _is_about_finite_wait(_: Problem, question: Question[Any]) -> bool:
    target = question.targets[0]
    wait, _cap = without_cap(target.lhs if isinstance(target, sp.Eq) else target)
    return is_finite_event(wait) is not None


@cache
def patterns_in_sequences() -> list[Rule]:
    from symprob.inference.chains.markov import conditioning, first_step, patterns

    attempts = (conditioning.by_ratio, first_step.by_first_step)
    return [Rule([ProbabilityOf], attempt, when=patterns.counts_a_pattern) for attempt in attempts]
