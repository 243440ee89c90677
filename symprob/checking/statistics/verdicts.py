"""The verdicts. A confidence limit is right if, as a null value, it leaves just the stated probability in its tail."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.estimators.numeric_likelihood import parameters_of
from symprob.checking.floats.arrays import Array, float_value
from symprob.checking.instances.trial_points import at_points, substitute_by_name
from symprob.checking.statistics.counts import fit_statistic, table_statistic
from symprob.checking.statistics.critical_regions import sample_path
from symprob.checking.statistics.exact_methods import NormalFit, are_normal, correlation_statistic, sufficient_statistic
from symprob.checking.statistics.large_sample_methods import LikelihoodFit
from symprob.checking.statistics.null_distributions import NullStatistic, listed_tails, student_tails
from symprob.checking.statistics.observations import Observations, as_general_samples, cannot_check, observations_on
from symprob.checking.verdict import Verdict, agrees, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.numbers import Label
from symprob.families.by_formula import ByFormula
from symprob.families.copies import Copies
from symprob.families.whole_line import Normal, StudentT, SymmetricLocationScale
from symprob.model.data.samples import Sample
from symprob.model.inquiry import EXACT, FIT, LIKELIHOOD, TABLE, WALD, Inquiry
from symprob.model.law_questions import QuantileOf
from symprob.model.problem import Claim
from symprob.model.variables import draw, variables_in
from symprob.questions.intervals_and_tests import (
    CredibleIntervalOf,
    DecisionOn,
    IntervalOf,
    PowerOf,
    PredictionIntervalOf,
    PValueOf,
    StandardErrorOf,
    WidthOf,
)

ClaimTest = Callable[[Claim, sp.Basic, Effort], Verdict]
Procedure = Callable[[Sequence[sp.Expr]], NullStatistic]
_MARGIN = 1e-4


def check_statistics(claim: Claim, value: sp.Basic, effort: Effort, check: ClaimTest) -> Verdict:
    """The verdict on an interval, a standard error or a test. `check` tests a claim of any other kind."""
    inquiry = Inquiry.from_points(claim.points)
    if value is sp.nan:
        return undecided("checking.no_method")
    if inquiry.declared and claim.kind is not PowerOf:
        if (general := as_general_samples(inquiry.declared, value)) is None:
            return undecided("checking.no_method")
        inquiry, (samples, value) = replace(inquiry, declared=()), general
        claim = replace(claim, problem=replace(claim.problem, samples=samples), points=inquiry.as_points())
    if claim.kind is CredibleIntervalOf:
        levels = {">": inquiry.tail_risk, "<": 1 - inquiry.tail_risk}
        quantiles = (
            (replace(claim, kind=QuantileOf, points=(levels[side],)), end) for side, end in _limits(value, inquiry)
        )
        return joint_verdict(check(quantile, end, effort) for quantile, end in quantiles)
    laws = [variable.law for variable in claim.problem.variables(*inquiry.declared)]
    terms = (variable.law.law if isinstance(variable.law, Copies) else variable.law for variable in inquiry.declared)
    parameters = set(parameters_of(claim.problem)).union(*(law.free_symbols for law in terms)) - claim.problem.known
    test: ClaimTest = _test_prediction if claim.kind is PredictionIntervalOf else _test_numbers
    if claim.kind is DecisionOn and any(sample.size is not None for sample in claim.problem.samples):
        # Only the region's constants are given numbers, so that it stays a condition on the data.
        letters = {term.base.label for term in value.atoms(sp.Indexed)}
        constants = sp.Tuple(*sp.ordered(x for x in value.free_symbols - letters if isinstance(x, sp.Symbol)))
        test, value = partial(_test_region, value, constants), constants
    verdict = at_points(claim, value, test, effort, parameters, ends=False)
    # A numerical search may have stopped at a lesser maximum of the likelihood.
    may_have_several = any(isinstance(law, ByFormula | StudentT | SymmetricLocationScale) for law in laws)
    return undecided("checking.unsettled") if verdict.status == "refuted" and may_have_several else verdict


def _limits(interval: sp.Interval, inquiry: Inquiry) -> list[tuple[str, sp.Expr]]:
    ends = ((">", interval.start), ("<", interval.end))
    return [(side, end) for side, end in ends if inquiry.alternative in (side, "!=")]


def _compare(claimed: sp.Expr, found: float, *, floor: float = 0.0) -> Verdict:
    """The verdict on a number. A far tail magnifies the error of its statistic by about its own logarithm."""
    number = float_value(claimed)
    if not (math.isfinite(found) and math.isfinite(number)):
        return undecided("checking.no_evaluation", expression=claimed)
    margin = _MARGIN * max(1, -math.log(abs(found) + 1e-300))
    if abs(number - found) <= margin * abs(found) + floor + 1e-290:
        return agrees("statistics.checked", margin)
    return refuted("checking.differs", claimed=claimed, found=rounded_numeral(found))


def _alternative(inquiry: Inquiry) -> str:
    if inquiry.against == 0:
        return inquiry.alternative
    return ">" if float_value(inquiry.against) > 0 else "<"


def _test_numbers(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    inquiry = Inquiry.from_points(claim.points)
    risk, alternative = float_value(inquiry.risk), _alternative(inquiry)
    if claim.kind in (IntervalOf, WidthOf, DecisionOn, PowerOf) and not 0 < risk < 1:
        raise cannot_check()
    if inquiry.subject == TABLE:
        found = table_statistic(claim.targets[0], inquiry.method)
    elif inquiry.subject == FIT:
        found = fit_statistic(claim.problem, claim.targets[0], inquiry.method, effort)
    else:
        data = observations_on(claim.problem, sp.Tuple(*claim.targets).free_symbols, inquiry.declared)
        if inquiry.method != EXACT and any(sample.variable.siblings[1:] for sample in data.problem.samples):
            raise cannot_check()
        if claim.kind is StandardErrorOf:
            return _compare(value, _estimate_and_error(data, claim.targets[0], effort)[1])
        procedure = _procedure(data, inquiry.method, effort)
        if claim.kind in (IntervalOf, WidthOf):
            interval = _about_estimate(data, claim.targets[0], value, effort) if claim.kind is WidthOf else value
            return _test_limits(data, procedure, claim.targets[0], interval, inquiry, effort)
        found = procedure(claim.targets)
        if claim.kind is PowerOf:
            truth = _true_point(data, inquiry)
            at_truth = substitute_by_name(value, dict(zip(data.parameters, map(sp.Rational, truth), strict=True)))
            return _test_power(found, truth, at_truth, alternative, risk)
    if claim.kind is PValueOf:
        verdict = _compare(value, found.p_value(alternative), floor=1e-6 if found.p_value(alternative) > 1e-3 else 0)
        return _confirmed_by_samples(verdict, found, alternative, value, effort)
    if claim.kind is DecisionOn:
        return _test_decision(found.p_value(alternative), value, risk)
    if math.isnan(found.reported):
        raise cannot_check()
    satisfies_null = inquiry.method == LIKELIHOOD and alternative != "!=" and found.p_value(alternative) > 0.5
    return _compare(value, 0.0 if satisfies_null else found.reported, floor=1e-5)


def _estimate_and_error(data: Observations, target: sp.Expr, effort: Effort) -> tuple[float, float]:
    """Those of least squares for a linear form in the means of a linear model, and else those of the likelihood."""
    if are_normal(data) and _is_linear(data, target):
        fit = NormalFit(data, effort)
        if fit.is_about_means([target]):
            (slopes,) = data.slopes([target], fit.estimate)
            return data.at([target], fit.estimate)[0], float(np.sqrt(slopes @ fit.covariance @ slopes))
    likelihood = LikelihoodFit(data, effort)
    return data.at([target], likelihood.estimate)[0], likelihood.standard_error(target)


def _about_estimate(data: Observations, target: sp.Expr, width: sp.Expr, effort: Effort) -> sp.Interval:
    """The interval of this width whose middle is the estimate."""
    middle, margin = sp.Rational(_estimate_and_error(data, target, effort)[0]), sp.Rational(float_value(width)) / 2
    return sp.Interval(middle - margin, middle + margin)


def _is_linear(data: Observations, target: sp.Expr) -> bool:
    """Whether the target and the means are linear, and rows with different unknown variances share no coefficient."""
    laws = {law for law, _, _ in data.rows}
    forms = [target, *(law.mean() for law in laws)]
    if any(form.diff(x).free_symbols for form in forms for x in data.parameters):
        return False
    spreads = {law: law.variance().free_symbols for law in laws}
    sharing = ((a, b) for a in laws for b in laws if a.mean().free_symbols & b.mean().free_symbols)
    if sp.Tuple(*forms[1:]).free_symbols & set().union(*spreads.values()) or max(map(len, spreads.values())) > 1:
        return False
    return all(spreads[a] == spreads[b] and not (a.variance() / b.variance()).free_symbols for a, b in sharing)


def _procedure(data: Observations, method: str, effort: Effort) -> Procedure:
    if method == EXACT and data.problem.samples[0].variable.law.dimension == 2:
        return partial(correlation_statistic, data)
    if method == EXACT:
        return (
            NormalFit(data, effort).statistic
            if are_normal(data)
            else lambda gaps: sufficient_statistic(data, gaps, effort)
        )
    likelihood = LikelihoodFit(data, effort)

    def statistic(gaps: Sequence[sp.Expr]) -> NullStatistic:
        if method == WALD and len(gaps) == 1 and are_normal(data):
            missed, error = _estimate_and_error(data, gaps[0], effort)
            return NullStatistic(missed / error, student_tails(math.inf), missed / error)
        return likelihood.statistic(gaps, method)

    return statistic


def _test_limits(
    data: Observations, procedure: Procedure, target: sp.Expr, value: sp.Basic, inquiry: Inquiry, effort: Effort
) -> Verdict:
    """The verdict on the limits that lie inside the range. At an end of it there is no null value to test.

    With the parameter at a limit, the samples beyond the observed one are those whose intervals would miss it.
    """
    verdicts = []
    for side, end in _limits(value, inquiry) if isinstance(value, sp.Interval) else ():
        if math.isfinite(limit := float_value(end)):
            with suppress(Unsolved):
                found = procedure([target - sp.Rational(limit)])
                tail = found.p_value(side)
                verdict = _compare(inquiry.tail_risk, tail)
                if not verdict and tail > float_value(inquiry.tail_risk):
                    _require_room_beyond(data, target, limit, side)
                verdict = _confirmed_by_samples(verdict, found, side, inquiry.tail_risk, effort)
                wrong = refuted("statistics.wrong_limit", limit=rounded_numeral(limit), found=rounded_numeral(tail))
                verdicts.append(wrong if verdict.status == "refuted" else verdict)
    return joint_verdict(verdicts) if verdicts else undecided("statistics.no_limit_checked")


def _test_prediction(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """An observation at a prediction limit, fitted with a shift of its own, makes that shift just significant."""
    inquiry, (new,), shift = Inquiry.from_points(claim.points), claim.targets, sp.Symbol("own shift", real=True)
    slopes = {x: new.diff(x) for x in variables_in(new)}
    is_linear = all(isinstance(x.law, Normal) and not x.parents and slope.is_number for x, slope in slopes.items())
    if not (is_linear and 0 < float_value(inquiry.risk) < 1 and isinstance(value, sp.Interval)):
        raise cannot_check()
    mean = new.xreplace({x: x.law.mean() for x in slopes})
    variance = sp.Add(*(slope**2 * x.law.variance() for x, slope in slopes.items()))
    (shifted,) = draw(Normal.of(mean - shift, sp.sqrt(variance)), [("new", None)])
    verdicts = []
    for side, limit in _limits(value, inquiry):
        at_limit = Sample(shifted, shifted.written, ((sp.Rational(float_value(limit)), sp.S.One),))
        data = observations_on(replace(claim.problem, samples=(*claim.problem.samples, at_limit)), {shift})
        verdicts.append(_compare(inquiry.tail_risk, NormalFit(data, effort).statistic([shift]).p_value(side)))
    return joint_verdict(verdicts)


def _require_room_beyond(data: Observations, target: sp.Expr, limit: float, side: str) -> None:
    """An interval may stop short where the range does, so that no parameters take the target further."""
    beyond = limit + (-1 if side == ">" else 1) * _MARGIN * (abs(limit) or 1)
    data.null_point([target - sp.Rational(beyond)], data.starts()[0])


def _confirmed_by_samples(
    verdict: Verdict, found: NullStatistic, alternative: str, chance: sp.Expr, effort: Effort
) -> Verdict:
    """A thorough check goes on to count the samples, drawn under the null, that are as extreme as the one observed."""
    if verdict and effort.exhaustive and found.outcomes is not None and found.null is not None:
        with suppress(Unsolved):
            values, weights = found.outcomes(found.null)
            share = replace(found, tails=listed_tails(values, weights)).p_value(alternative)
            counted = _compare_share(chance, share, len(values), scale=2 if alternative == "!=" else 1)
            return agrees("statistics.covers", _MARGIN) if counted else counted
    return verdict


def _compare_share(claimed: sp.Expr, share: float, count: int, scale: int = 1) -> Verdict:
    """The verdict on a probability that is `scale` times one whose share of `count` samples was taken."""
    chance = min(max(float_value(claimed) / scale, 0), 1)
    margin = scale * 6 * (math.sqrt(chance * (1 - chance) / count) + 2 / count)
    verdict = _compare(claimed, share, floor=margin)
    return agrees("statistics.simulated", margin) if verdict else verdict


def _test_decision(p_value: float, value: sp.Basic, risk: float) -> Verdict:
    if not abs(p_value - risk) > 10 * _MARGIN * risk or not (isinstance(value, Label) or value in (sp.true, sp.false)):
        return undecided("statistics.too_close")
    if (value in (sp.true, Label("reject"))) == (p_value < risk):
        return agrees("statistics.checked", None)
    return refuted("statistics.wrong_decision", found=rounded_numeral(p_value))


def _test_region(region: sp.Basic, constants: sp.Tuple, claim: Claim, numbers: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a critical region: the decision turns at each edge, where a continuous p-value is the level."""
    inquiry, symbols = Inquiry.from_points(claim.points), sp.Tuple(*claim.targets).free_symbols
    risk, alternative = float_value(inquiry.risk), _alternative(inquiry)
    if inquiry.subject in (FIT, TABLE) or not 0 < risk < 1:
        raise cannot_check()
    region = region.xreplace(dict(zip(constants, numbers.args, strict=True)))
    path = sample_path(observations_on(claim.problem, symbols), region, symbols)

    @cache
    def p_value(place: float) -> float:
        return _procedure(path.at(place), inquiry.method, effort)(claim.targets).p_value(alternative)

    edges = list(path.edges())
    places = [place for before, _, after in edges for place in (before, after)]
    if len(edges) < (2 if alternative == "!=" else 1):
        # A tail may have been left out.
        places += [path.places[0], path.places[-1]]
    verdicts = [_test_decision(p_value(t), sp.S(bool(path.holds(region, t)[0])), risk) for t in places]
    verdicts += [] if path.is_discrete else [_compare(inquiry.risk, p_value(edge)) for _, edge, _ in edges]
    return joint_verdict(verdicts if edges or path.is_discrete else [*verdicts, undecided("checking.unsettled")])


def _true_point(data: Observations, inquiry: Inquiry) -> Array:
    """Parameters at which the equations of a power hold. Those that they leave open have any value."""
    start = data.starts()[0]
    return data.null_point([left - right for left, right in inquiry.truth], start) if inquiry.truth else start


def _test_power(found: NullStatistic, truth: Array, value: sp.Expr, alternative: str, risk: float) -> Verdict:
    """The share of the statistic's outcomes whose p-value is at most the level. They lie at the two ends."""
    if found.outcomes is None:
        raise cannot_check()
    values, weights = found.outcomes(truth)

    def rejects(place: int, side: int) -> bool:
        lower, upper = found.tails(values[place])
        is_own_side = found.unsigned or alternative != "!=" or (lower < upper) == (side == 0)
        return is_own_side and found.p_value(alternative, values[place]) <= risk * (1 + 1e-9)

    places = range(len(values))
    is_upper = found.unsigned or (alternative == ">") == found.rising
    both = alternative == "!=" and not found.unsigned
    low = bisect_left(places, True, key=lambda k: not rejects(k, 0)) if both or not is_upper else 0
    high = bisect_left(places, True, key=lambda k: rejects(k, 1)) if both or is_upper else len(values)
    share = float(weights[:low].sum() + weights[high:].sum())
    return _compare(value, share, floor=1e-9) if found.is_listed else _compare_share(value, share, len(values))
