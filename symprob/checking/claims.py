"""Each kind of question, and the test of its value against the model."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.checking import convergence, optima
from symprob.checking.basic_questions import densities, entropy, independence, moments, quantiles_and_modes, tables
from symprob.checking.basic_questions.domains import has_exclusions, outside_domain
from symprob.checking.basic_questions.far_tails import check_far_tail
from symprob.checking.basic_questions.impossible_values import negative_density, out_of_range
from symprob.checking.basic_questions.undefined import check_undefined
from symprob.checking.basic_questions.unknown_constants import check_constant, check_equations_met
from symprob.checking.comparing import consult_oracles
from symprob.checking.effort import Effort, require_affordable
from symprob.checking.estimators.mle_and_map import check_estimate
from symprob.checking.facts.approximations import RECALCULATIONS, check_approximation
from symprob.checking.facts.event_facts import check_against_facts
from symprob.checking.facts.implications import check_implication
from symprob.checking.facts.moment_facts import check_on_finite_laws, with_two_point_laws
from symprob.checking.floats.arrays import float_value, with_uncertified_integrals
from symprob.checking.instances.differing_terms import at_trial_length, has_unlike_terms
from symprob.checking.instances.naive_bayes import with_ordinary_laws
from symprob.checking.instances.sequences import is_about_process
from symprob.checking.instances.summaries import with_values_for_summaries
from symprob.checking.instances.trial_points import at_points, in_own_symbols, question_symbols, substitute_by_name
from symprob.checking.oracles.enumeration import EnumerationOracle
from symprob.checking.oracles.oracle import mean_indicator
from symprob.checking.plans.plan import validity_event
from symprob.checking.plans.subject import Subject
from symprob.checking.processes.by_paths import check_by_paths, check_stationary
from symprob.checking.statistics.verdicts import check_statistics
from symprob.checking.verdict import HasAnswer, Verdict, joint_verdict, refuted, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare
from symprob.model.facts import BareEventLaw, Unknown
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    EntropyOf,
    IndependenceOf,
    ProbabilityOf,
    QuantileOf,
    TableOf,
    ValueOf,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf
from symprob.model.open_moments import is_about_moments, open_moments
from symprob.model.problem import Claim
from symprob.model.question import Question
from symprob.questions.chains import StationaryOf
from symprob.questions.convergence import ConsistencyOf, LimitingLaw, LimitInProbability, LimitOf
from symprob.questions.estimates import ModeOf, PosteriorMode
from symprob.questions.inequalities import Implication
from symprob.questions.information import CrossEntropyOf, DivergenceOf
from symprob.questions.intervals_and_tests import StatisticalQuestion
from symprob.questions.laws import EntropyInBase, MedianOf, PosteriorOf
from symprob.questions.optima import (
    ArgMax,
    ArgMin,
    GreatestInteger,
    GreatestValue,
    Infimum,
    LeastInteger,
    LeastValue,
    Supremum,
)
from symprob.questions.probabilities import CorrectedApproximation
from symprob.thresholds.checking import FACTORED_OPERATIONS

# A positive quantity whose mean square is more than this many times its squared mean is hard to simulate.
_MEAN_SQUARE_RATIO = 2
# Each takes an oracle, the value, and the question's points.
_TESTS: dict[type[Question[Any]], Callable[..., Verdict]] = {
    **{kind: partial(moments.check_moment, kind=kind) for kind in moments.STATISTICS},
    EntropyOf: entropy.check_entropy,
    EntropyInBase: entropy.check_entropy,
    **{kind: partial(entropy.check_divergence, own_weight=kind.own_weight) for kind in (DivergenceOf, CrossEntropyOf)},
    TableOf: tables.check_table,
    IndependenceOf: independence.check_independence,
    DensityOf: densities.check_density,
    CdfOf: densities.check_cdf,
    DistributionOf: densities.check_distribution,
    PosteriorOf: densities.check_distribution,
    QuantileOf: quantiles_and_modes.check_quantile,
    MedianOf: quantiles_and_modes.check_quantile,
}
# Each takes the claim, the value and the effort, and varies a symbol itself.
_TESTS_OVER_A_SYMBOL: dict[type[Question[Any]], Callable[[Claim, sp.Basic, Effort], Verdict]] = {
    **dict.fromkeys((ArgMax, ArgMin, GreatestValue, LeastValue), optima.check_optimum),
    **dict.fromkeys((LeastInteger, GreatestInteger), optima.check_first_integer),
    **dict.fromkeys((Infimum, Supremum), optima.check_real_bound),
    LimitOf: convergence.check_limit,
    LimitInProbability: convergence.check_limit_in_probability,
    LimitingLaw: convergence.check_limiting_law,
    ConsistencyOf: convergence.check_consistency,
}


def check_against_model(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a value, by a method that the solvers do not use. The value `nan` claims that there is none."""
    value = value if effort.exhaustive else with_uncertified_integrals(value)
    if (fault := out_of_range(claim, value)) is not None:
        return fault
    if has_unlike_terms(claim):
        return check_against_model(*at_trial_length(claim, value), effort).unproved()
    claim = replace(claim, problem=with_values_for_summaries(claim.problem))
    # An approximation needs only one term of a long sum.
    require_affordable(replace(claim, targets=()) if claim.kind in RECALCULATIONS else claim, value, effort)
    if (fault := negative_density(claim, value, effort)) is not None:
        return fault
    verdict = _by_kind(replace(claim, kind=PosteriorMode) if claim.kind is ModeOf else claim, value, effort)
    cause = verdict.reason.words.get("reason", verdict.reason)
    # The outcomes at which a part has no value may be too rare to be met.
    if verdict.status == "refuted" and isinstance(cause, HasAnswer) and has_exclusions(claim):
        return undecided("checking.no_cause")
    return verdict


def _by_kind(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    if claim.kind in _TESTS_OVER_A_SYMBOL:
        return _TESTS_OVER_A_SYMBOL[claim.kind](claim, value, effort)
    problem = claim.problem
    if claim.kind is Implication:
        return check_implication(claim, value, effort)
    loose = open_moments(value, *claim.targets)
    if loose or is_about_moments(*claim.targets, *claim.met):
        if not loose and claim.kind is not CorrectedApproximation and (example := with_two_point_laws(claim)):
            return _by_kind(example, value, effort).unproved()
        test = check_approximation if claim.kind in RECALCULATIONS else check_on_finite_laws
        return at_points(claim, value, test, effort, loose, ends=False)
    if claim.kind in RECALCULATIONS:
        return at_points(claim, value, check_approximation, effort, ends=False)
    stated = (*claim.targets, *(fact.relation for fact in problem.facts if claim.kind is ValueOf))
    if any(isinstance(variable.law, BareEventLaw) for variable in problem.variables(*stated)):
        unknowns = [symbol for symbol in question_symbols(claim) if isinstance(symbol, Unknown)]
        return at_points(claim, value, check_against_facts, effort, unknowns, ends=False)
    if claim.kind is StationaryOf:
        return at_points(claim, value, check_stationary, effort)
    if issubclass(claim.kind, StatisticalQuestion):
        return check_statistics(claim, value, effort, check_against_model)
    if claim.kind is ValueOf:
        return at_points(claim, value, check_constant, effort)
    return _against_stated_laws(claim, value, effort)


def _against_stated_laws(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on an estimate or on the answer to a basic question, in a model that states every law."""
    if claim.kind in (*_TESTS, PosteriorMode) and claim.children:
        claim = replace(claim, problem=claim.problem.given(*(validity_event(child.law) for child in claim.children)))
    if claim.kind not in _TESTS:
        return check_estimate(claim, value, effort)
    suspects = _balances(claim, effort) if claim.kind is IndependenceOf and question_symbols(claim) else []
    verdict = at_points(claim, value, _by_oracles, effort, _arguments(claim), suspects=suspects)
    if verdict.status == "undecided" and claim.kind is MgfOf and (argument := _arguments(claim, (MgfOf,))):
        return at_points(claim, value, _near_zero, effort, argument, ends=False).unproved()
    return (_is_identity(claim, value, effort) if verdict and verdict.margin == 0 else None) or verdict


def _near_zero(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """A moment generating function on each side of 0, as far out as the mean of e^(tX) can be measured."""
    (t,) = claim.points

    def is_measurable(x: sp.Expr) -> bool:
        once, twice = (float_value(substitute_by_name(value, {t: k * x})) for k in (1, 2))
        return 0 < twice < _MEAN_SQUARE_RATIO * once * once < math.inf

    points = [next(filter(is_measurable, (side / sp.S(2) ** k for k in range(40))), None) for side in (1, -1)]
    if None in points:
        return undecided("checking.no_points")
    tests = ((replace(claim, points=(x,)), substitute_by_name(value, {t: x})) for x in points)
    return joint_verdict(_by_oracles(*test, effort) for test in tests)


def _by_oracles(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    if is_about_process(claim):
        return check_by_paths(claim, value, effort, _TESTS[claim.kind])
    # A sequence may have grown when it was written out.
    require_affordable(claim, value, effort)
    if (outside := outside_domain(claim, effort)) is not None:
        return outside if value is sp.nan else replace(outside, status="refuted")
    test, claim = _TESTS[claim.kind], with_ordinary_laws(claim)
    if value is sp.nan:
        return check_undefined(claim, effort)
    for verdict in check_equations_met(claim, effort):
        if verdict.status == "refuted":
            return refuted("checking.wrong_constant", reason=verdict.reason)
    if (tail := check_far_tail(claim, value, effort)) is not None and (value != 0 or tail.status == "refuted"):
        return tail
    return consult_oracles(claim.problem, claim.targets, lambda oracle: test(oracle, value, *claim.points), effort)


def _is_identity(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict | None:
    """A proof for all values of the symbols, if listing the outcomes with the symbols left in gives the formula."""
    rational = claim.kind in (ProbabilityOf, MeanOf, VarianceOf, CovarianceOf, MgfOf) or isinstance(value, sp.Dict)
    roots = any(not power.exp.is_Integer and not power.exp.free_symbols for power in value.atoms(sp.Pow))
    if (
        is_about_process(claim)
        or value.has(sp.nan)
        or roots
        or not (rational and effort.exhaustive and question_symbols(claim))
    ):
        return None
    try:
        plain = with_ordinary_laws(claim)
        oracle = EnumerationOracle(Subject(plain.problem, plain.targets, effort))
        found = _TESTS[claim.kind](oracle, in_own_symbols(claim, value), *claim.points)
    except Unsolved:
        return None
    return found if found.status == "proved" else None


def _balances(claim: Claim, effort: Effort) -> list[sp.Basic]:
    """Values of symbols at which one joint probability is the product of its margins, as independence needs."""
    try:
        oracle = EnumerationOracle(Subject(claim.problem, claim.targets, effort))
    except Unsolved:
        return []
    events = [compare(name, "==", x) for name, x in zip(oracle.names, next(iter(oracle.outcomes.table)), strict=True)]
    (gap,) = oracle.estimates([mean_indicator(all_of(events)) - sp.Mul(*map(mean_indicator, events))])
    if gap.exact is None or sp.count_ops(gap.exact) > FACTORED_OPERATIONS or not gap.exact.is_rational_function():
        return []
    lines = [(x, factor.as_poly(x)) for factor in sp.Mul.make_args(sp.factor(gap.exact)) for x in factor.free_symbols]
    roots = [(x, -line.nth(0) / line.nth(1)) for x, line in lines if line is not None and line.degree() == 1]
    return sorted((compare(x, "==", root) for x, root in roots), key=sp.default_sort_key)


def _arguments(claim: Claim, kinds: tuple[type, ...] = (DensityOf, CdfOf)) -> list[sp.Symbol]:
    """The symbols that are only the arguments of a function of these kinds, and may take any value."""
    if claim.kind not in kinds:
        return []
    ranges, loose = claim.problem.ranges, [point for point in claim.points if point.is_Symbol]
    elsewhere = question_symbols(replace(claim, points=()))
    return [x for x in loose if x not in elsewhere and not ranges.about(x) and not x.is_integer]
