"""The rules for finitely many variables with stated laws: the general ones, and those of the three engines."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import sympy as sp

from symprob.exact.constants import is_infinite
from symprob.families.distribution import Family
from symprob.inference.rule import Rule, event_method, method
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS, CHANCES, LAWS, MASS_AS_PROBABILITY, MOMENTS
from symprob.inference.rule_table.sequences import moments_of_samples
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
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, MeanOf, MgfOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question


def _has_only_symbols_for_points(problem: Problem, question: Question[Any]) -> bool:
    return all(point.is_Symbol for point in question.points)


@cache
def degenerate_cases() -> list[Rule]:
    return [
        Rule([CdfOf], lambda problem, cdf: cdf.definition(problem), when=lambda _, cdf: is_infinite(cdf.points[0])),
        method(DensityOf, degenerate.refuse_discrete_density),
        Rule([ProbabilityOf, *MOMENTS], degenerate.given_value),
    ]


@cache
def named_tails() -> list[Rule]:
    from symprob.inference import long_fractions, tails
    from symprob.inference.rules import mean_of_counts

    return [
        rewrite([ProbabilityOf], mean_of_counts.compare_total),
        event_method(CHANCES, long_fractions.tail_by_formula),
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
    from symprob.inference.rules.indicators import with_chance_lettered
    from symprob.inference.rules.simplify_evidence import is_given_parameter, substitute_observed_value

    return [
        rewrite(MOMENTS, substitute_observed_value, when=is_given_parameter),
        Rule([ProbabilityOf, MeanOf, VarianceOf], with_chance_lettered, optional=True),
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

    kinds = [*CHANCES, *MOMENTS, QuantileOf, TableOf, IndependenceOf]
    return [rewrite(kinds, tabulate_short_mass, optional=True)]


@cache
def bayes_rule() -> list[Rule]:
    from symprob.inference.bayes import predictive, updating
    from symprob.inference.rules.compounds import is_given_thinned_count, split_poisson

    return [
        rewrite([*CHANCES, *MOMENTS], split_poisson, when=is_given_thinned_count),
        Rule([DistributionOf], updating.posterior_law),
        Rule([ProbabilityOf], predictive.predictive_probability),
        rewrite(
            [kind for kind in BASIC_QUESTIONS if kind is not ProbabilityOf],
            updating.update_on_data,
            when=updating.is_worked_by_kernel,
        ),
    ]


def _may_quote_mean(_: Problem, mean: MeanOf) -> bool:
    """That a family has no mean is not quoted, but shown by its divergent integrals."""
    law = getattr(mean.targets[0], "law", None)
    return not isinstance(law, Family) or law.mean() is not sp.nan


@cache
def general_rules() -> list[Rule]:
    """Those that hold for discrete and continuous variables alike."""
    from symprob.inference.chains.waits.memory import wait_afresh
    from symprob.inference.continuous import mixed_sums
    from symprob.inference.continuous.normal import cochran
    from symprob.inference.countable import mass_sums, poisson_totals
    from symprob.inference.rules import (
        compounds,
        expectation_rules,
        family_formulas,
        family_sums,
        generating_functions,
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
        rewrite([*CHANCES, *MOMENTS, *LAWS], *on_evidence),
        rewrite([MeanOf, VarianceOf], wait_afresh),
        Rule([MgfOf], generating_functions.of_combination, optional=True),
        rewrite([*CHANCES, *LAWS], *on_laws),
        rewrite([MeanOf], *on_laws, when=lambda problem, _: problem.condition is not sp.true),
        Rule([DistributionOf, ProbabilityOf, MeanOf, VarianceOf], poisson_totals.given_poisson_total),
        method(ProbabilityOf, independent_events.all_happen),
        method(ProbabilityOf, independent_events.any_happens),
        replace(method(MeanOf, family_formulas.family_mean), when=_may_quote_mean),
        method(MeanOf, family_formulas.second_moment),
        method(MeanOf, family_formulas.power_of_normal),
        *moments_of_samples(),
        rewrite([MeanOf, CovarianceOf], cochran.replace_by_chi_squared, when=cochran.is_long_to_expand, optional=True),
        method(MeanOf, family_formulas.mean_of_exponential),
        rewrite([MeanOf], family_sums.replace_family_sum, when=lambda _, mean: not mean.targets[0].is_Add),
        method(MeanOf, mass_sums.factorial_moment, optional=True),
        method(MeanOf, tower_property.linearity_or_centring),
        method(MeanOf, expectation_rules.independent_product),
        method(MeanOf, expectation_rules.power_of_sum),
        method(VarianceOf, family_formulas.family_variance),
        method(VarianceOf, variance_rules.variance_of_normal_square),
        method(VarianceOf, variance_rules.variance_of_sum),
        method(VarianceOf, variance_rules.variance_with_covariances),
        Rule([MeanOf, VarianceOf], linear_chains.chain_moment),
        method(MeanOf, tower_property.total_expectation),
        method(VarianceOf, tower_property.total_variance),
        rewrite([MeanOf, VarianceOf], *on_laws),
        method(CovarianceOf, variance_rules.trivial_covariance),
        method(CovarianceOf, variance_rules.multinomial_covariance),
        method(CovarianceOf, variance_rules.bilinearity),
        method(MgfOf, family_formulas.family_mgf),
        method(DistributionOf, family_sums.affine_family_law),
        Rule([CdfOf], mixed_sums.cdf_by_finite_part),
        Rule([ProbabilityOf], mixed_sums.probability_by_finite_part),
        Rule([DensityOf], mixed_sums.density_by_finite_part),
        method(ProbabilityOf, mass_sums.total_at_few_points, optional=True),
        Rule([*CHANCES, MassOf, DensityOf, MeanOf], total_probability.average_over_cases),
    ]


@cache
def series() -> list[Rule]:
    from symprob.inference.countable import (
        capped_counts,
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
        method(TableOf, capped_counts.table_of_capped_count),
        method(MeanOf, capped_counts.mean_of_capped_count),
        rewrite([ProbabilityOf], extremes_and_occupancy.bound_each_term, upper_tails.wait_as_successes),
        Rule([ProbabilityOf], upper_tails.by_complement_of_total, optional=True),
        method(ProbabilityOf, extremes_and_occupancy.probability_of_extreme_value),
        rewrite([VarianceOf], extremes_and_occupancy.replace_discrete_order_statistic),
        rewrite([*CHANCES, MassOf, MeanOf, TableOf], *aggregates, when=_has_only_symbols_for_points),
        replace(event_method([*CHANCES, MassOf], mass_sums.probability_by_sum), when=_has_only_symbols_for_points),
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
    from symprob.inference import order_statistics
    from symprob.inference.continuous import (
        convolution,
        discrete_quantities,
        event_probabilities,
        factorising_densities,
        inverse_cdf,
        large_comparisons,
        law_from_density,
        mean_integrals,
        ranks_and_extremes,
        transformed_densities,
    )
    from symprob.inference.continuous.normal import (
        cochran,
        normal_orderings,
        normal_regression,
        normal_shortcuts,
        sampling_ratios,
        sampling_tables,
        uniform_direction,
        zero_sum_of_squares,
    )
    from symprob.inference.rules.indicators import replace_events_by_indicators
    from symprob.inference.sequences.joint_events import tail_of_extreme
    from symprob.inference.sequences.spacings import separate_least

    structural = (
        zero_sum_of_squares.split_zero_sum_of_squares,
        separate_least,
        ranks_and_extremes.replace_by_ranks,
        replace_events_by_indicators,
        ranks_and_extremes.replace_extreme_by_cdf,
        ranks_and_extremes.replace_order_statistics,
        cochran.replace_by_chi_squared,
        normal_regression.reduce_to_linear_forms,
        uniform_direction.normal_pair_to_polar,
        uniform_direction.drop_phase,
        uniform_direction.polar_to_cartesian,
    )
    simplify = partial(rewrite, optional=True)
    return [
        method(ProbabilityOf, normal_shortcuts.orthant_probability),
        Rule([ProbabilityOf], tail_of_extreme),
        rewrite([ProbabilityOf], normal_shortcuts.replace_lognormal),
        simplify([ProbabilityOf], discrete_quantities.replace_rounded_by_interval),
        simplify([MeanOf], normal_shortcuts.replace_extreme_of_pair),
        method(CovarianceOf, normal_shortcuts.normal_covariance),
        method(DistributionOf, normal_shortcuts.normal_distribution),
        method(DistributionOf, sampling_ratios.t_or_f_ratio),
        method(DistributionOf, sampling_ratios.square_of_t),
        method(IndependenceOf, normal_shortcuts.normal_independence),
        simplify([ProbabilityOf], sampling_ratios.replace_by_t_or_f),
        Rule(
            [DensityOf],
            partial(order_statistics.density_as_found, ranks_and_extremes.replace_order_statistics),
            when=ranks_and_extremes.is_about_sorted_sample,
            optional=True,
        ),
        simplify(
            [MeanOf, VarianceOf],
            separate_least,
            ranks_and_extremes.replace_order_statistics,
            when=ranks_and_extremes.is_about_sorted_sample,
        ),
        simplify(
            [*CHANCES, MeanOf],
            *structural,
            normal_regression.replace_by_residuals,
            convolution.convolve_independent_terms,
        ),
        simplify([CovarianceOf, CorrelationOf], discrete_quantities.replace_choices_by_table),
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
        event_method(CHANCES, event_probabilities.probability_by_ratio),
        event_method(CHANCES, event_probabilities.probability_by_cdf, optional=True),
        event_method(CHANCES, large_comparisons.probability_by_conditioning, optional=True),
        event_method(CHANCES, normal_orderings.probability_by_orderings, optional=True),
        event_method(CHANCES, event_probabilities.probability_by_integral),
        MASS_AS_PROBABILITY,
        method(MeanOf, discrete_quantities.mean_of_step_function, optional=True),
        method(MeanOf, mean_integrals.mean_by_integral),
        method(DensityOf, transformed_densities.density_by_integral),
        method(QuantileOf, inverse_cdf.quantile_of_multiple),
        method(QuantileOf, inverse_cdf.quantile_of_modulus),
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
