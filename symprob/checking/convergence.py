"""Tests of limits: a formula very near its limit, and simulated large samples.

A simulation can only confirm, since convergence may be too slow for it to see.
"""

from dataclasses import replace

import numpy as np
import sympy as sp
from flint import arb
from sympy.core.function import AppliedUndef

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.instances.sequences import is_about_process
from symprob.checking.instances.trial_points import question_at
from symprob.checking.large_samples import REPETITIONS, simulated
from symprob.checking.optima import at_other_symbols
from symprob.checking.processes.by_paths import check_means_on_paths
from symprob.checking.verdict import Verdict, agrees, refuted, rounded_numeral, undecided, worst
from symprob.exact.balls import ball
from symprob.exact.constants import is_infinite
from symprob.exact.logic import all_of, substituted
from symprob.exact.precision import working_precision
from symprob.families import FAMILIES
from symprob.families.listed_laws import Table
from symprob.model.facts import Query
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.problem import Claim
from symprob.model.sequence_terms import ProductOfTerms, SumOfTerms
from symprob.model.variables import draw
from symprob.thresholds.checking import LATE_TIME

_SMALL, _LARGE = 60, 960
_NOISE = 2 / np.sqrt(REPETITIONS)
"""Four standard errors of a frequency."""
_FAR, _FURTHER = 10**30, 10**60


def _sample_at(claim: Claim, n: sp.Basic, size: int) -> Array:
    (target,) = question_at(claim, {n: sp.Integer(size)}).targets
    # A long product would leave the floats.
    target = target.replace(ProductOfTerms, lambda body, *rest: sp.exp(SumOfTerms(sp.log(body), *rest)))
    asked = target.question if isinstance(target, Query) else None
    return simulated(asked.event if isinstance(asked, CdfOf | ProbabilityOf) else target)


def _confirmed(borne_out: bool) -> Verdict:
    return agrees("convergence.by_large_samples", None) if borne_out else undecided("convergence.not_reached")


def _by_late_times(claim: Claim, n: sp.Basic, limit: sp.Expr, effort: Effort) -> Verdict:
    """Whether a process has the limit as its answer at two late times in a row."""
    verdicts = []
    for time in (LATE_TIME[effort.exhaustive], LATE_TIME[effort.exhaustive] + 1):
        there = question_at(claim, {n: sp.Integer(time)})
        query = there.targets[0]
        problem = there.problem.given(query.condition)
        asked = replace(
            there, kind=query.kind, targets=query.question.targets, points=query.question.points, problem=problem
        )
        verdicts.append(check_means_on_paths(asked, limit, effort))
    return worst(verdicts) if all(verdicts) else undecided("convergence.not_reached")


def _closes_in(claim: Claim, n: sp.Basic, limit: sp.Expr) -> bool:
    """Whether the typical distance from the limit at least halves as the sample grows sixteenfold."""
    before, after = (np.median(np.abs(_sample_at(claim, n, size) - float_value(limit))) for size in (_SMALL, _LARGE))
    return bool(after <= before / 2 + 1e-12)


def _far_value(claim: Claim, size: int) -> arb:
    (formula,), (x, end) = claim.targets, claim.points
    places = [size if end is sp.oo else -size] if is_infinite(end) else [end + sp.Rational(s, size) for s in (1, -1)]
    domain = all_of(claim.problem.ranges.about(x))
    place = next((sp.S(place) for place in places if substituted(domain, {x: sp.S(place)}) is sp.true), sp.nan)
    while isinstance(formula, sp.Piecewise):
        formula = next((v for v, test in formula.args if substituted(test, {x: place}) is sp.true), sp.nan)
    return ball(formula, {x: ball(place)})


def check_limit(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on the limit of a formula or of a probability."""

    def test(concrete: Claim, limit: sp.Basic) -> Verdict:
        (target,), (n, end) = concrete.targets, concrete.points
        if isinstance(target, Query) and end is sp.oo and is_about_process(concrete):
            return _by_late_times(concrete, n, limit, effort)
        of_event = isinstance(target, Query) and issubclass(target.kind, CdfOf | ProbabilityOf)
        if of_event and end is sp.oo and target.condition is sp.true and concrete.problem.condition is sp.true:
            return _confirmed(abs(_sample_at(concrete, n, _LARGE).mean() - float_value(limit)) < _NOISE)
        if target.has(Query, sp.Sum, sp.Integral):
            return undecided("checking.no_method")
        with working_precision(1200):
            far, further = _far_value(concrete, _FAR), _far_value(concrete, _FURTHER)
            if is_infinite(limit):
                grows = further > far + 1 if limit is sp.oo else further < far - 1
                return agrees("convergence.by_far_values", None) if grows else undecided("convergence.not_reached")
            gap, size = abs(further - ball(limit)), abs(ball(limit)) + abs(further)
            if gap < 1e-9 * (size if limit != 0 else 1):
                return agrees("convergence.by_far_values", 1e-9)
            if abs(further - far) < 1e-12 * gap and gap > 1e-6 * size:
                return refuted("convergence.far_value", claimed=limit, found=rounded_numeral(float(further)))
        return undecided("convergence.not_reached")

    if value is sp.nan:
        return undecided("checking.no_method")
    return at_other_symbols(claim, value, claim.points[:1], test, effort)


def check_limit_in_probability(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    if value is sp.nan or is_infinite(value):
        return undecided("checking.no_method")
    n = claim.points[0]
    return at_other_symbols(claim, value, [n], lambda there, limit: _confirmed(_closes_in(there, n, limit)), effort)


def check_consistency(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    if value is sp.nan:
        return undecided("checking.no_method")
    n = claim.points[1]

    def test(concrete: Claim, claimed: sp.Basic) -> Verdict:
        return _confirmed(_closes_in(concrete, n, concrete.points[0]) == bool(claimed))

    return at_other_symbols(claim, value, [n], test, effort)


def check_limiting_law(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict from the greatest gap between the law's distribution function and that of a simulation."""
    (n,) = claim.points

    def test(concrete: Claim, law: sp.Basic) -> Verdict:
        sample = np.sort(_sample_at(concrete, n, _LARGE))
        if isinstance(law, sp.Dict | AppliedUndef):
            named = Table(dict(law)) if isinstance(law, sp.Dict) else FAMILIES[law.name].of(*law.args)  # type: ignore[attr-defined]
            ideal = np.sort(simulated(*draw(named, [("Z", None)])))
            # Points just off the values allow for an atom that is only approached.
            points = np.concatenate([ideal - 0.1, ideal + 0.1]) if named.discrete else ideal
            levels = np.searchsorted(ideal, points, "right") / REPETITIONS
        elif len(law.free_symbols) == 1:
            points = np.append(np.linspace(sample[0], sample[-1], 20_000), 1e9)
            levels = ArrayEvaluator(dict.fromkeys(law.free_symbols, points))(law)
            # A formula that does not rise to 1 is a density.
            if levels[-1] < 0.5:
                levels = np.cumsum(levels) * (points[1] - points[0])
        else:
            return undecided("checking.no_method")
        reached = np.searchsorted(sample, points, "right") / REPETITIONS
        return _confirmed(np.abs(reached - levels).max() < 1.5 * _NOISE)

    return undecided("checking.no_method") if value is sp.nan else at_other_symbols(claim, value, [n], test, effort)
