"""The rules for samples and for sequences of any length."""

from dataclasses import replace
from functools import cache, partial

from symprob.inference.rule import Rule, method
from symprob.inference.rule_table.kinds import BASIC_QUESTIONS, CHANCES, LAWS, MOMENTS
from symprob.inference.rules.reductions import rewrite
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import OrderStatistic, ProductOfTerms


@cache
def moments_of_samples() -> list[Rule]:
    from symprob.inference.rules import sample_moments
    from symprob.inference.sequences import spacings

    return [
        Rule([MeanOf, VarianceOf], sample_moments.moment_of_sample_mean),
        Rule([MeanOf, VarianceOf], sample_moments.moment_through_named_total, optional=True),
        method(CovarianceOf, sample_moments.covariance_with_sample_mean, optional=True),
        Rule([MeanOf, VarianceOf], spacings.moment_of_greatest_wait),
        method(MeanOf, sample_moments.mean_of_squared_deviations),
    ]


@cache
def moments_of_sequences() -> list[Rule]:
    from symprob.inference.rules import variance_rules
    from symprob.inference.rules.simplify_evidence import substitute_observed_value
    from symprob.inference.sequences import (
        blocks,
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

    def has_separate_means(problem: Problem, question: CovarianceOf) -> bool:
        return parameters.is_called_for(problem, question) or OrderStatistic in map(type, question.targets)

    def is_product(_: Problem, question: VarianceOf) -> bool:
        return isinstance(question.targets[0], ProductOfTerms)

    return [
        Rule([ProbabilityOf, *MOMENTS], orderings.question_about_draws, optional=True),
        rewrite(BASIC_QUESTIONS, lengths.write_out_terms),
        rewrite(MOMENTS, lengths.letter_for_long_length),
        rewrite(BASIC_QUESTIONS, substitute_observed_value, when=parameters.is_called_for, optional=True),
        Rule([MeanOf, VarianceOf], random_sums.moment_of_random_sum, optional=True),
        Rule([CovarianceOf], random_sums.covariance_with_count, optional=True),
        replace(method(MeanOf, polynomials.mean_of_square, optional=True), when=random_sums.is_about_random_sum),
        Rule([MeanOf, MgfOf], random_sums.generating_function, optional=True),
        rewrite(CHANCES, random_sums.replace_by_compound, when=random_sums.is_about_random_sum, optional=True),
        Rule([*CHANCES, MeanOf], parameters.average_over_parameters, when=parameters.is_called_for),
        replace(method(VarianceOf, variance_rules.variance_of_sum), when=polynomials.has_factor_to_take_out),
        method(CovarianceOf, variance_rules.trivial_covariance),
        replace(method(VarianceOf, parameters.variance_over_parameters), when=parameters.is_called_for),
        Rule([CovarianceOf], lambda problem, asked: asked.definition(problem), has_separate_means, optional=True),
        Rule(MOMENTS, moments.moment_of_one_sum, when=polynomials.is_found_term_by_term),
        method(VarianceOf, variance_rules.variance_with_covariances),
        Rule([VarianceOf], lambda problem, asked: asked.definition(problem), is_product, optional=True),
        method(MeanOf, symmetry.mean_given_total, optional=True),
        method(MeanOf, given_total.indicator_given_total),
        Rule([ProbabilityOf], given_total.values_given_total),
        method(MeanOf, symmetry.occupancy_moment),
        method(MeanOf, symmetry.mean_of_records),
        method(MeanOf, symmetry.mean_of_extreme_die),
        rewrite([MeanOf], blocks.replace_aggregates, when=polynomials.is_product_with_normal_deviations, optional=True),
        rewrite(MOMENTS, polynomials.separate_sums, when=polynomials.is_worth_expanding),
        method(CovarianceOf, variance_rules.bilinearity),
        of_copies(method(MeanOf, polynomials.infinite_even_moment, optional=True)),
        method(MeanOf, polynomials.mean_of_polynomial),
        of_copies(method(MeanOf, polynomials.mean_of_square)),
        of_copies(Rule([MeanOf, MgfOf], moments.product_of_like_factors, optional=True)),
        of_copies(method(MeanOf, moments.mean_of_product_of_sums)),
        method(MeanOf, orderings.mean_by_orderings),
        method(MeanOf, symmetry.mean_of_like_summands, optional=True),
        method(MeanOf, blocks.mean_given_some_terms, optional=True),
    ]


@cache
def laws_of_sequences() -> list[Rule]:
    from symprob.inference.order_statistics import density_as_found
    from symprob.inference.sequences import blocks, joint_events
    from symprob.inference.sequences.differing import has_unequal_weights, replace_by_named_law

    return [
        Rule(CHANCES, joint_events.tail_of_extreme, optional=True),
        Rule([ProbabilityOf], joint_events.no_term, optional=True),
        Rule(CHANCES, joint_events.tail_of_uniform_sum),
        Rule(CHANCES, joint_events.terms_in_order),
        Rule(CHANCES, joint_events.all_different),
        Rule(CHANCES, joint_events.number_of_matches),
        rewrite([*CHANCES, MeanOf, *LAWS], replace_by_named_law, when=has_unequal_weights, optional=True),
        Rule([DensityOf], partial(density_as_found, blocks.replace_aggregates)),
        rewrite(BASIC_QUESTIONS, blocks.replace_aggregates),
    ]


@cache
def terms_that_differ() -> list[Rule]:
    from symprob.inference.sequences import differing

    return [
        Rule(MOMENTS, differing.moment_of_weighted_sums, when=differing.is_plain),
        replace(method(MeanOf, differing.mean_of_quadratic), when=differing.is_plain),
        rewrite([*CHANCES, *MOMENTS, *LAWS], differing.replace_by_named_law, when=differing.is_plain),
    ]
