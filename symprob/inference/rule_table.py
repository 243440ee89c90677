"""Every rule, in the order in which they are tried. A section's modules are loaded when it is first needed."""

from dataclasses import replace
from enum import Flag, auto
from functools import cache, partial
from typing import Any

import sympy as sp

from symprob.exact.constants import is_infinite
from symprob.families.distribution import Family
from symprob.inference.rule import Rule, event_method, method
from symprob.inference.rules import degenerate
from symprob.inference.rules.reductions import rewrite
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    EntropyOf,
    IndependenceOf,
    LikeliestOutcomes,
    MassOf,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question


class Model(Flag):
    """The kinds of model, which decide the sections that are tried."""

    BARE_EVENTS = auto()
    IMPROPER_PRIORS = auto()
    PROCESSES = auto()
    MOMENT_FACTS = auto()
    SEQUENCES = auto()
    DIFFERING_TERMS = auto()
    FINITE = auto()
    COUNTABLE = auto()
    CONTINUOUS = auto()
    FINITE_WITH_SAMPLES = auto()
    INFINITE_WITH_SAMPLES = auto()


_CHANCES = (ProbabilityOf, CdfOf)
_MOMENTS = (MeanOf, VarianceOf, CovarianceOf)
_LAWS = (MgfOf, MassOf, DensityOf, QuantileOf, EntropyOf, TableOf, DistributionOf, IndependenceOf)
BASIC_QUESTIONS = (*_CHANCES, *_MOMENTS, *_LAWS, LikeliestOutcomes)
"""The questions that rules answer. Any other is reduced to these by its definition."""
_MASS_AS_PROBABILITY = Rule([MassOf], lambda problem, mass: problem.solve(ProbabilityOf(mass.event)))


def _has_only_symbols_for_points(problem: Problem, question: Question[Any]) -> bool:
    return all(point.is_Symbol for point in question.points)


@cache
def degenerate_cases() -> list[Rule]:
    return [
        Rule([CdfOf], lambda problem, cdf: cdf.definition(problem), when=lambda _, cdf: is_infinite(cdf.points[0])),
        method(DensityOf, degenerate.refuse_discrete_density),
        Rule([ProbabilityOf, *_MOMENTS], degenerate.given_value),
    ]


@cache
def facts_about_events() -> list[Rule]:
    from symprob.inference.facts import bare_events

    return [
        method(IndependenceOf, bare_events.independence_from_facts),
        Rule([VarianceOf, CovarianceOf], bare_events.moment_of_indicators, optional=True),
        rewrite([VarianceOf, CovarianceOf], bare_events.fix_joint_table, optional=True),
        Rule([ProbabilityOf, *_MOMENTS], bare_events.value_or_bounds),
        rewrite(BASIC_QUESTIONS, bare_events.fix_joint_table),
    ]


@cache
def chains_and_waiting_times() -> list[Rule]:
    from symprob.inference.chains import (
        branching,
        conditioning,
        first_step,
        generating_functions,
        intervals,
        laws,
        observed_paths,
        short_paths,
        stationary,
        trials,
    )

    means = (ProbabilityOf, MeanOf)
    rules = [
        rewrite([ProbabilityOf, MassOf], short_paths.simple_walk_as_binomial, optional=True),
        rewrite(BASIC_QUESTIONS, short_paths.walk_as_sum, optional=True),
        Rule(BASIC_QUESTIONS, trials.by_named_law, optional=True),
        rewrite(BASIC_QUESTIONS, trials.last_trial_as_first, optional=True),
        Rule([ProbabilityOf], trials.race_of_waits, optional=True),
        Rule([ProbabilityOf], trials.race_of_successes_and_failures, optional=True),
        Rule([MeanOf], trials.by_walds_identity, optional=True),
        Rule([VarianceOf], first_step.variance_of_collection, optional=True),
        Rule([MeanOf, VarianceOf], branching.generation_moment),
        Rule([ProbabilityOf], branching.extinction, optional=True),
        Rule([MeanOf], stationary.mean_return_time),
        rewrite(means, conditioning.restart_at_given_state),
        Rule(means, conditioning.whatever_the_start),
        Rule(means, conditioning.by_ratio),
        Rule(means, conditioning.average_over_variable),
        Rule([MeanOf], generating_functions.beyond_unit_interval),
        rewrite(means, intervals.replace_by_intervals),
        Rule(means, observed_paths.by_forward_recursion),
        Rule(means, first_step.by_first_step),
        _MASS_AS_PROBABILITY,
        method(TableOf, laws.table_of_values),
        Rule([DistributionOf], laws.law_of_quantity),
        method(QuantileOf, laws.quantile_of_wait),
    ]
    return [replace(rule, when=conditioning.is_about_steps) for rule in rules]


@cache
def processes_as_variables() -> list[Rule]:
    from symprob.inference.chains import poisson, poisson_shares, short_paths, tail_of_wait

    rewrites = poisson.replace_poisson_process, short_paths.write_out_path, tail_of_wait.replace_wait_by_its_law
    return [
        Rule([ProbabilityOf], poisson_shares.race_of_arrivals),
        Rule([DensityOf], poisson.density_of_arrival),
        rewrite(BASIC_QUESTIONS, *rewrites),
    ]


@cache
def facts_about_moments() -> list[Rule]:
    from symprob.inference.moment_facts import rules

    def of_plain_variables(rule: Rule) -> Rule:
        return replace(rule, when=rules.has_plain_variables)

    return [
        Rule([ProbabilityOf, *_MOMENTS], rules.stated_moment),
        rewrite(BASIC_QUESTIONS, rules.use_own_laws),
        of_plain_variables(Rule(_MOMENTS, rules.basic_moment)),
        Rule(_MOMENTS, rules.by_general_rules, when=rules.has_usual_independence, optional=True),
        of_plain_variables(Rule([VarianceOf, CovarianceOf], rules.covariance_of_sums)),
        of_plain_variables(method(MeanOf, rules.mean_of_independent_factors)),
        of_plain_variables(method(MeanOf, rules.mean_term_by_term)),
        of_plain_variables(method(MeanOf, rules.mean_of_two_factors)),
        of_plain_variables(method(IndependenceOf, rules.independence)),
        Rule(BASIC_QUESTIONS, rules.refuse),
    ]


@cache
def moments_of_samples() -> list[Rule]:
    from symprob.inference.rules import sample_moments

    return [
        Rule([MeanOf, VarianceOf], sample_moments.moment_of_sample_mean),
        method(MeanOf, sample_moments.mean_of_squared_deviations),
    ]


@cache
def patterns_in_sequences() -> list[Rule]:
    from symprob.inference.chains import conditioning, first_step, patterns

    attempts = (conditioning.by_ratio, first_step.by_first_step)
    return [Rule([ProbabilityOf], attempt, when=patterns.counts_a_pattern) for attempt in attempts]


@cache
def moments_of_sequences() -> list[Rule]:
    from symprob.inference.rules import variance_rules
    from symprob.inference.sequences import (
        given_total,
        lengths,
        moments,
        orderings,
        parameters,
        polynomials,
        random_sums,
        symmetry,
    )

    def of_copies(rule: Rule) -> Rule:
        return replace(rule, when=moments.has_only_independent_copies)

    return [
        rewrite(BASIC_QUESTIONS, lengths.write_out_terms),
        rewrite(_MOMENTS, lengths.letter_for_long_length),
        Rule([MeanOf, VarianceOf], random_sums.moment_of_random_sum, optional=True),
        Rule([*_CHANCES, MeanOf], parameters.average_over_parameters, when=parameters.is_called_for),
        method(VarianceOf, variance_rules.variance_of_sum),
        method(CovarianceOf, variance_rules.trivial_covariance),
        replace(method(VarianceOf, parameters.variance_over_parameters), when=parameters.is_called_for),
        Rule(_MOMENTS, moments.moment_of_one_sum, when=polynomials.is_found_term_by_term),
        method(VarianceOf, variance_rules.variance_with_covariances),
        method(MeanOf, symmetry.mean_given_total, optional=True),
        method(MeanOf, given_total.indicator_given_total),
        Rule([ProbabilityOf], given_total.values_given_total),
        method(MeanOf, symmetry.occupancy_moment),
        method(MeanOf, symmetry.mean_of_records),
        rewrite(_MOMENTS, polynomials.separate_sums, when=polynomials.is_worth_expanding),
        method(CovarianceOf, variance_rules.bilinearity),
        of_copies(method(MeanOf, polynomials.infinite_even_moment, optional=True)),
        method(MeanOf, polynomials.mean_of_polynomial),
        of_copies(method(MeanOf, polynomials.mean_of_square)),
        of_copies(method(MeanOf, moments.mean_of_product_of_terms)),
        of_copies(method(MeanOf, moments.mean_of_product_of_sums)),
        of_copies(method(MgfOf, moments.mgf_of_sum, optional=True)),
        method(MeanOf, orderings.mean_by_orderings),
        method(MeanOf, symmetry.mean_of_like_summands, optional=True),
    ]


@cache
def laws_of_sequences() -> list[Rule]:
    from symprob.inference.sequences import blocks, joint_events

    return [
        Rule(_CHANCES, joint_events.tail_of_extreme, optional=True),
        Rule(_CHANCES, joint_events.tail_of_uniform_sum),
        Rule(_CHANCES, joint_events.terms_in_order),
        Rule(_CHANCES, joint_events.all_different),
        Rule(_CHANCES, joint_events.number_of_matches),
        rewrite(BASIC_QUESTIONS, blocks.replace_aggregates),
    ]


@cache
def terms_that_differ() -> list[Rule]:
    from symprob.inference.sequences import differing

    return [
        Rule(_MOMENTS, differing.moment_of_weighted_sums, when=differing.is_plain),
        replace(method(MeanOf, differing.mean_of_quadratic), when=differing.is_plain),
        rewrite([*_CHANCES, *_MOMENTS, *_LAWS], differing.replace_by_named_law, when=differing.is_plain),
    ]


@cache
def named_tails() -> list[Rule]:
    from symprob.inference import long_fractions, tails

    return [
        event_method(_CHANCES, long_fractions.tail_by_formula),
        method(QuantileOf, long_fractions.quantile_by_formula),
        method(ProbabilityOf, tails.probability_of_large_law),
        method(CdfOf, tails.cdf_of_large_law),
        method(QuantileOf, tails.quantile_of_large_law),
        method(DensityOf, tails.density_of_large_law),
        method(EntropyOf, tails.entropy_of_large_law),
    ]


@cache
def finite_engine() -> list[Rule]:
    from symprob.inference.finite import distributions, means_and_variances, probabilities, product_of_margins
    from symprob.inference.finite.piecewise_answers import finite_method

    return [
        finite_method(ProbabilityOf, probabilities.probability, in_pieces=True),
        finite_method(CdfOf, probabilities.step_function, when=probabilities.asks_whole_function),
        finite_method(QuantileOf, probabilities.quantile_from_table, in_pieces=True),
        finite_method(MeanOf, means_and_variances.expectation, in_pieces=True),
        finite_method(VarianceOf, means_and_variances.variance),
        finite_method(CovarianceOf, means_and_variances.covariance),
        finite_method(TableOf, distributions.table),
        finite_method(MassOf, distributions.mass),
        finite_method(DistributionOf, distributions.finite_distribution),
        finite_method(EntropyOf, distributions.finite_entropy, in_pieces=True),
        finite_method(LikeliestOutcomes, distributions.modes),
        finite_method(IndependenceOf, product_of_margins.independence_by_margins),
    ]


@cache
def short_formulas() -> list[Rule]:
    from symprob.inference.countable.short_masses import tabulate_short_mass

    kinds = [*_CHANCES, *_MOMENTS, QuantileOf, TableOf, IndependenceOf]
    return [rewrite(kinds, tabulate_short_mass, optional=True)]


@cache
def bayes_rule() -> list[Rule]:
    from symprob.inference.bayes import predictive, updating

    return [
        Rule([DistributionOf], updating.posterior_law),
        Rule([ProbabilityOf], predictive.predictive_probability),
        rewrite([kind for kind in BASIC_QUESTIONS if kind is not ProbabilityOf], updating.update_on_data),
    ]


def _may_quote_mean(_: Problem, mean: MeanOf) -> bool:
    """That a family has no mean is not quoted, but shown by its divergent integrals."""
    law = getattr(mean.targets[0], "law", None)
    return not isinstance(law, Family) or law.mean() is not sp.nan


@cache
def general_rules() -> list[Rule]:
    """Those that hold for discrete and continuous variables alike."""
    from symprob.inference.continuous import mixed_sums
    from symprob.inference.countable import mass_sums, poisson_totals
    from symprob.inference.rules import (
        compounds,
        expectation_rules,
        family_sums,
        independent_events,
        linear_chains,
        simplify_evidence,
        total_probability,
        tower_property,
        variance_rules,
    )

    on_evidence = (
        simplify_evidence.make_given_value_integer,
        simplify_evidence.drop_independent_evidence,
        simplify_evidence.substitute_observed_value,
    )
    on_laws = (
        compounds.marginalise_parameter,
        compounds.split_poisson,
        compounds.average_dirichlet,
        compounds.aggregate_dirichlet,
        family_sums.replace_family_sum,
    )
    return [
        method(IndependenceOf, independent_events.independent_by_construction),
        rewrite([*_CHANCES, *_MOMENTS, *_LAWS], *on_evidence),
        rewrite([*_CHANCES, *_LAWS], *on_laws),
        rewrite([MeanOf], *on_laws, when=lambda problem, _: problem.condition is not sp.true),
        Rule([DistributionOf, MeanOf, VarianceOf], poisson_totals.given_poisson_total),
        method(ProbabilityOf, independent_events.all_happen),
        method(ProbabilityOf, independent_events.any_happens),
        replace(method(MeanOf, expectation_rules.family_mean), when=_may_quote_mean),
        method(MeanOf, expectation_rules.second_moment),
        *moments_of_samples(),
        method(MeanOf, expectation_rules.mean_of_exponential),
        rewrite([MeanOf], family_sums.replace_family_sum, when=lambda _, mean: not mean.targets[0].is_Add),
        method(MeanOf, tower_property.linearity_or_centring),
        method(MeanOf, expectation_rules.independent_product),
        method(MeanOf, expectation_rules.power_of_sum),
        method(VarianceOf, expectation_rules.family_variance),
        method(VarianceOf, variance_rules.variance_of_sum),
        method(VarianceOf, variance_rules.variance_with_covariances),
        Rule([MeanOf, VarianceOf], linear_chains.chain_moment),
        method(MeanOf, tower_property.total_expectation),
        method(VarianceOf, tower_property.total_variance),
        rewrite([MeanOf, VarianceOf], *on_laws),
        method(CovarianceOf, variance_rules.trivial_covariance),
        method(CovarianceOf, variance_rules.multinomial_covariance),
        method(CovarianceOf, variance_rules.bilinearity),
        method(MgfOf, expectation_rules.family_mgf),
        method(DistributionOf, family_sums.affine_family_law),
        Rule([CdfOf, DensityOf], mixed_sums.law_with_finite_part),
        method(ProbabilityOf, mass_sums.total_at_few_points, optional=True),
        Rule([*_CHANCES, MassOf, DensityOf, MeanOf], total_probability.average_over_cases),
    ]


@cache
def series() -> list[Rule]:
    from symprob.inference.countable import (
        extremes_and_occupancy,
        factorising_masses,
        integer_quantiles,
        mass_functions,
        mass_sums,
        upper_tails,
    )
    from symprob.inference.rules.indicators import replace_events_by_indicators

    aggregates = (
        replace_events_by_indicators,
        extremes_and_occupancy.replace_discrete_order_statistic,
        extremes_and_occupancy.replace_distinct_count,
    )
    return [
        rewrite([ProbabilityOf], extremes_and_occupancy.bound_each_term),
        Rule([ProbabilityOf], upper_tails.by_complement_of_total, optional=True),
        rewrite([*_CHANCES, MassOf, MeanOf, TableOf], *aggregates, when=_has_only_symbols_for_points),
        replace(event_method([*_CHANCES, MassOf], mass_sums.probability_by_sum), when=_has_only_symbols_for_points),
        method(MeanOf, mass_sums.mean_by_sum),
        method(TableOf, mass_functions.table_by_sums),
        method(DistributionOf, mass_functions.discrete_distribution),
        method(EntropyOf, mass_functions.entropy_by_sum),
        method(LikeliestOutcomes, mass_functions.modes_by_search),
        method(QuantileOf, integer_quantiles.discrete_quantile),
        method(IndependenceOf, factorising_masses.independence_by_masses),
    ]


@cache
def integrals() -> list[Rule]:
    from symprob.inference.continuous import (
        cochran,
        convolution,
        discrete_quantities,
        event_probabilities,
        factorising_densities,
        inverse_cdf,
        large_comparisons,
        law_from_density,
        mean_integrals,
        normal_orderings,
        normal_regression,
        normal_shortcuts,
        ranks_and_extremes,
        sampling_ratios,
        sampling_tables,
        transformed_densities,
        uniform_direction,
        zero_sum_of_squares,
    )
    from symprob.inference.rules.indicators import replace_events_by_indicators

    structural = (
        zero_sum_of_squares.split_zero_sum_of_squares,
        ranks_and_extremes.replace_by_ranks,
        replace_events_by_indicators,
        ranks_and_extremes.replace_extreme_by_cdf,
        ranks_and_extremes.replace_order_statistics,
        cochran.replace_by_chi_squared,
        normal_regression.reduce_to_linear_forms,
        uniform_direction.drop_phase,
        uniform_direction.polar_to_cartesian,
    )
    simplify = partial(rewrite, optional=True)
    return [
        method(ProbabilityOf, normal_shortcuts.orthant_probability),
        method(ProbabilityOf, ranks_and_extremes.tail_of_extreme),
        rewrite([ProbabilityOf], normal_shortcuts.replace_lognormal),
        method(CovarianceOf, normal_shortcuts.normal_covariance),
        method(DistributionOf, normal_shortcuts.normal_distribution),
        method(DistributionOf, sampling_ratios.t_or_f_ratio),
        method(DistributionOf, sampling_ratios.square_of_t),
        method(IndependenceOf, normal_shortcuts.normal_independence),
        simplify([ProbabilityOf], sampling_ratios.replace_by_t_or_f),
        simplify(
            [*_CHANCES, MeanOf],
            *structural,
            normal_regression.replace_by_residuals,
            convolution.convolve_independent_terms,
        ),
        simplify([VarianceOf, CovarianceOf], *structural),
        method(ProbabilityOf, sampling_tables.probability_by_table, optional=True),
        simplify([DensityOf, QuantileOf, TableOf, IndependenceOf], *structural, convolution.convolve_independent_terms),
        simplify(
            [DistributionOf],
            *structural,
            convolution.convolve_independent_terms,
            discrete_quantities.replace_by_discrete_law,
        ),
        simplify([QuantileOf], discrete_quantities.replace_by_discrete_law),
        rewrite([EntropyOf], discrete_quantities.replace_by_discrete_law),
        event_method(_CHANCES, event_probabilities.probability_by_ratio),
        event_method(_CHANCES, event_probabilities.probability_by_cdf, optional=True),
        event_method(_CHANCES, large_comparisons.probability_by_conditioning, optional=True),
        event_method(_CHANCES, normal_orderings.probability_by_orderings, optional=True),
        event_method(_CHANCES, event_probabilities.probability_by_integral),
        _MASS_AS_PROBABILITY,
        method(MeanOf, mean_integrals.mean_by_integral),
        method(DensityOf, transformed_densities.density_by_integral),
        method(QuantileOf, inverse_cdf.quantile_by_inversion),
        method(TableOf, discrete_quantities.table_of_rounded),
        method(EntropyOf, normal_shortcuts.normal_entropy),
        method(EntropyOf, law_from_density.differential_entropy),
        method(DistributionOf, law_from_density.continuous_distribution),
        method(IndependenceOf, factorising_densities.independence_by_factorising),
    ]


@cache
def integrals_in_one_variable() -> list[Rule]:
    """For a mean whose multiple integral was not found."""
    from symprob.inference.continuous import convolution

    return [rewrite([MeanOf], convolution.replace_by_one_variable, optional=True)]


_WITHOUT_SAMPLES = Model.FINITE | Model.COUNTABLE | Model.CONTINUOUS

SECTIONS = (
    (degenerate_cases, ~Model(0)),
    (facts_about_events, Model.BARE_EVENTS),
    (chains_and_waiting_times, Model.PROCESSES),
    (processes_as_variables, Model.PROCESSES),
    (facts_about_moments, Model.MOMENT_FACTS),
    (moments_of_samples, Model.SEQUENCES | Model.FINITE),
    (patterns_in_sequences, Model.SEQUENCES),
    (moments_of_sequences, Model.SEQUENCES),
    (laws_of_sequences, Model.SEQUENCES),
    (terms_that_differ, Model.DIFFERING_TERMS),
    (named_tails, _WITHOUT_SAMPLES),
    (finite_engine, Model.FINITE | Model.FINITE_WITH_SAMPLES),
    (short_formulas, Model.COUNTABLE),
    (bayes_rule, Model.IMPROPER_PRIORS | Model.COUNTABLE | Model.CONTINUOUS | Model.INFINITE_WITH_SAMPLES),
    (general_rules, _WITHOUT_SAMPLES),
    (series, Model.FINITE | Model.COUNTABLE),
    (integrals, Model.CONTINUOUS),
    (integrals_in_one_variable, Model.CONTINUOUS),
)
"""Each section with the models that it serves."""
