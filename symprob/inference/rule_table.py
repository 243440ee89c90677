"""Every rule, in the order in which they are tried. A section's modules are loaded when it is first needed."""

from dataclasses import replace
from enum import Flag, auto
from functools import cache, partial
from typing import Any

import sympy as sp

from symprob.exact.constants import is_infinite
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


def _has_only_symbols_for_points(problem: Problem, question: Question[Any]) -> bool:
    return all(point.is_Symbol for point in question.points)


@cache
def degenerate_cases() -> list[Rule]:
    return [
        Rule([CdfOf], lambda problem, cdf: cdf.definition(problem), when=lambda _, cdf: is_infinite(cdf.points[0])),
        method(DensityOf, degenerate.refuse_discrete_density),
    ]


@cache
def facts_about_events() -> list[Rule]:
    from symprob.inference.facts import bare_events

    return [
        method(IndependenceOf, bare_events.independence_from_facts),
        rewrite([VarianceOf, CovarianceOf], bare_events.fix_joint_table, optional=True),
        Rule([ProbabilityOf, *_MOMENTS], bare_events.value_or_bounds),
        rewrite(BASIC_QUESTIONS, bare_events.fix_joint_table),
    ]


@cache
def named_tails() -> list[Rule]:
    from symprob.inference import tails

    return [
        method(ProbabilityOf, tails.probability),
        method(CdfOf, tails.cdf),
        method(QuantileOf, tails.quantile),
        method(DensityOf, tails.density),
        method(EntropyOf, tails.entropy),
    ]


@cache
def finite_engine() -> list[Rule]:
    from symprob.inference.finite import chances, independence, laws, moments

    return [
        method(ProbabilityOf, chances.probability),
        method(CdfOf, chances.cdf),
        method(QuantileOf, chances.quantile),
        method(MeanOf, moments.expectation),
        method(VarianceOf, moments.variance),
        method(CovarianceOf, moments.covariance),
        method(TableOf, laws.table),
        method(MassOf, laws.mass),
        method(DistributionOf, laws.distribution),
        method(EntropyOf, laws.entropy),
        method(LikeliestOutcomes, laws.modes),
        method(IndependenceOf, independence.independence),
    ]


@cache
def bayes_rule() -> list[Rule]:
    from symprob.inference.bayes import updating

    return [Rule([DistributionOf], updating.posterior_law), rewrite(BASIC_QUESTIONS, updating.updated)]


@cache
def general_rules() -> list[Rule]:
    """Those that hold for discrete and continuous variables alike."""
    from symprob.inference.rules import (
        chains,
        closure,
        compounds,
        events,
        evidence,
        hierarchies,
        means,
        mixtures,
        spreads,
    )

    on_evidence = (evidence.whole_values, evidence.irrelevant, evidence.observed)
    on_laws = (compounds.collapsed, compounds.split_poisson, compounds.averaged, compounds.pooled, closure.summed)
    return [
        method(IndependenceOf, events.independent_by_construction),
        rewrite([*_CHANCES, *_MOMENTS, *_LAWS], *on_evidence),
        rewrite([*_CHANCES, *_LAWS], *on_laws),
        rewrite([MeanOf], *on_laws, when=lambda problem, _: problem.condition is not sp.true),
        method(ProbabilityOf, events.all_happen),
        method(ProbabilityOf, events.any_happens),
        method(MeanOf, means.family_mean),
        method(MeanOf, means.second_moment),
        method(MeanOf, means.mean_of_exponential),
        rewrite([MeanOf], closure.summed, when=lambda _, mean: not mean.targets[0].is_Add),
        method(MeanOf, hierarchies.linearity_or_centring),
        method(MeanOf, means.independent_product),
        method(MeanOf, means.power_of_sum),
        method(VarianceOf, means.family_variance),
        method(VarianceOf, spreads.variance_of_sum),
        Rule([MeanOf, VarianceOf], chains.chain_moment),
        method(MeanOf, hierarchies.total_expectation),
        method(VarianceOf, hierarchies.total_variance),
        rewrite([MeanOf, VarianceOf], *on_laws),
        method(CovarianceOf, spreads.plain_covariance),
        method(CovarianceOf, spreads.bilinearity),
        method(MgfOf, means.family_mgf),
        method(DistributionOf, closure.named_law),
        Rule([*_CHANCES, MassOf, DensityOf, MeanOf], mixtures.mixed),
    ]


@cache
def series() -> list[Rule]:
    from symprob.inference.countable import averages, dependence, laws, quantiles, summaries
    from symprob.inference.rules.trials import trials

    aggregates = (trials, summaries.order_statistic, summaries.occupancy)
    return [
        rewrite([ProbabilityOf], summaries.thresholds),
        rewrite([*_CHANCES, MassOf, MeanOf, TableOf], *aggregates, when=_has_only_symbols_for_points),
        replace(event_method([*_CHANCES, MassOf], averages.chance), when=_has_only_symbols_for_points),
        method(MeanOf, averages.mean),
        method(TableOf, laws.rows),
        method(DistributionOf, laws.law),
        method(EntropyOf, laws.uncertainty),
        method(LikeliestOutcomes, laws.most_probable),
        method(QuantileOf, quantiles.least),
        method(IndependenceOf, dependence.verdict),
    ]


@cache
def integrals() -> list[Rule]:
    from symprob.inference.continuous import (
        chances,
        comparisons,
        convolution,
        densities,
        factorising,
        gaussian,
        laws,
        means,
        orderings,
        quadratics,
        quantiles,
        ranks,
        regression,
        rotations,
        squares,
        values,
    )
    from symprob.inference.rules.trials import trials

    structural = (
        squares.vanishing_squares,
        ranks.shuffled,
        trials,
        ranks.extreme,
        ranks.order_statistics,
        quadratics.chi_squared,
        regression.fewer_normals,
        rotations.unshifted,
        rotations.cartesian,
    )
    simplify = partial(rewrite, optional=True)
    return [
        method(ProbabilityOf, gaussian.wedge),
        method(CovarianceOf, gaussian.covariance),
        method(DistributionOf, gaussian.distribution),
        method(IndependenceOf, gaussian.independence),
        simplify([*_CHANCES, MeanOf], *structural, regression.residuals, convolution.combined),
        simplify([VarianceOf, CovarianceOf], *structural),
        simplify([DensityOf, QuantileOf, TableOf, IndependenceOf], *structural, convolution.combined),
        simplify([DistributionOf], *structural, convolution.combined, values.as_discrete),
        simplify([QuantileOf], values.as_discrete),
        rewrite([EntropyOf], values.as_discrete),
        event_method(_CHANCES, chances.by_ratio),
        event_method(_CHANCES, chances.by_family, optional=True),
        event_method(_CHANCES, comparisons.by_conditioning, optional=True),
        event_method(_CHANCES, orderings.by_orderings, optional=True),
        event_method(_CHANCES, chances.by_integral),
        Rule([MassOf], lambda problem, mass: problem.solve(ProbabilityOf(mass.event))),
        method(MeanOf, means.by_integral),
        method(DensityOf, densities.by_integral),
        method(QuantileOf, quantiles.quantile),
        method(TableOf, values.table),
        method(EntropyOf, gaussian.entropy),
        method(EntropyOf, laws.entropy),
        method(DistributionOf, laws.distribution),
        method(IndependenceOf, factorising.independence),
    ]


@cache
def integrals_in_one_variable() -> list[Rule]:
    """For a mean whose multiple integral was not found."""
    from symprob.inference.continuous import convolution

    return [rewrite([MeanOf], convolution.as_one, optional=True)]


_WITHOUT_SAMPLES = Model.FINITE | Model.COUNTABLE | Model.CONTINUOUS

SECTIONS = (
    (degenerate_cases, ~Model(0)),
    (facts_about_events, Model.BARE_EVENTS),
    (named_tails, _WITHOUT_SAMPLES),
    (finite_engine, Model.FINITE | Model.FINITE_WITH_SAMPLES),
    (bayes_rule, Model.COUNTABLE | Model.CONTINUOUS | Model.INFINITE_WITH_SAMPLES),
    (general_rules, _WITHOUT_SAMPLES),
    (series, Model.FINITE | Model.COUNTABLE),
    (integrals, Model.CONTINUOUS),
    (integrals_in_one_variable, Model.CONTINUOUS),
)
"""Each section with the models that it serves."""
