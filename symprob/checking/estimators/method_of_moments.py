"""The test of an estimate by the method of moments."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import sympy as sp

from symprob.checking.comparing import compare_with_estimate, confirmed_by, consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.estimators.maxima import points_of_estimate
from symprob.checking.estimators.numeric_likelihood import parameters_of
from symprob.checking.floats.arrays import float_value
from symprob.checking.instances.trial_points import SymbolValues
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, OracleMean, Point
from symprob.checking.verdict import Verdict, agrees, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.constants import ceiling
from symprob.exact.logic import all_of, substituted
from symprob.model.data.samples import Sample
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable

# sympy takes very long over a fraction to the power of a long fraction, so estimates are rounded.
_DIGITS, _ROUNDING = 5, 1e-3
_CUBIC_ERROR = 1e-4


def check_moment_estimate(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """At the estimate, the lowest moments that depend on the parameters are the sample's."""
    problem, parameters = _with_value_as_sample(claim.problem), parameters_of(claim.problem)
    if [len(data.variable.siblings) for data in problem.samples] != [1] or value is sp.nan:
        raise Unsolved("checking.no_method")
    points = [_parameters_at(claim, claimed, effort) for claimed in points_of_estimate(value)]
    orders = list(islice(_informative_orders(problem, parameters, effort), len(parameters)))
    if len(orders) < len(parameters):
        raise Unsolved("checking.no_method")
    return joint_verdict(_test_moments_at(problem, point, orders, effort) for point in points).unproved()


def _with_value_as_sample(problem: Problem) -> Problem:
    """The problem in which the one value that a variable was seen to take is a sample of one."""
    seen = problem.condition
    if problem.samples or not (isinstance(seen, sp.Eq) and isinstance(seen.lhs, Variable) and seen.rhs.is_number):
        return problem
    return replace(problem.unconditioned, samples=(Sample(seen.lhs, seen.lhs.written, ((seen.rhs, sp.S.One),)),))


def _parameters_at(claim: Claim, claimed: Point, effort: Effort) -> SymbolValues:
    """The parameters for which the targets have the claimed values."""
    parameters, estimates = parameters_of(claim.problem), dict(zip(claim.targets, claimed, strict=True))
    roots = [estimates] if set(estimates) == set(parameters) else []
    are_powers = all(target.as_base_exp()[0].is_Symbol and target.as_base_exp()[1].is_Integer for target in estimates)
    if not roots and (effort.exhaustive or are_powers) and len(estimates) == len(parameters):
        roots = sp.solve([t - sp.Rational(float_value(x)) for t, x in estimates.items()], parameters, dict=True)
    roots = [root for root in roots if substituted(all_of(claim.problem.ranges.conditions), root) is not sp.false]
    if len(roots) != 1:
        raise Unsolved("checking.no_method")
    return dict(roots[0])


def _informative_orders(problem: Problem, parameters: Sequence[sp.Symbol], effort: Effort) -> Iterator[int]:
    """The orders of the moments that differ between points of the parameters' ranges."""
    for order in range(1, len(parameters) + 4):
        points = problem.ranges.points(parameters, 8)
        found = [*islice((moment for point in points for moment in _moment(problem, point, order, effort)), 3)]
        if len(found) < 3:
            raise Unsolved("checking.unsettled")
        if any(abs(first.value - second.value) > first.margin + second.margin for first, second in pairwise(found)):
            yield order


def _moment_and_absolute_moment(oracle: Oracle, order: int) -> list[OracleEstimate]:
    return oracle.estimates([OracleMean(oracle.names[0] ** order), OracleMean(abs(oracle.names[0]) ** order)])


def _moment(problem: Problem, point: SymbolValues, order: int, effort: Effort) -> list[OracleEstimate]:
    """The moment at these parameters, unless it does not settle."""
    found: list[OracleEstimate] = []

    def note(oracle: Oracle) -> Verdict:
        estimate, size = _moment_and_absolute_moment(oracle, order)
        if estimate.margin <= 0.01 * size.value < math.inf:
            found.append(estimate)
        return confirmed_by(oracle) if found or math.isinf(size.value) else undecided("checking.unsettled")

    consult_oracles(*problem.unconditioned.substituted(point, problem.samples[0].variable), note, effort)
    return found


def _sample_moment(problem: Problem, order: int) -> sp.Expr:
    (data,) = problem.samples
    return sp.Add(*(count * x**order for x, count in data.counts)) / data.total


def _test_between_integers(problem: Problem, point: SymbolValues, n: sp.Symbol, order: int, effort: Effort) -> Verdict:
    """No law has a size that is not whole, so its moment is read off a cubic through those of the next whole sizes."""
    gaps = [ceiling(point[n]) + k - point[n] for k in range(4)]
    found = [x.value for gap in gaps for x in _moment(problem, point | {n: point[n] + gap}, order, effort)]
    if len(found) == len(gaps):
        cubic = np.polyfit([*map(float_value, gaps)], found, 3)[-1]
        if math.isclose(cubic, float_value(_sample_moment(problem, order)), rel_tol=_CUBIC_ERROR):
            return agrees("checking.by_tests", _CUBIC_ERROR)
    return undecided("checking.unsettled")


def _test_moments_at(problem: Problem, point: SymbolValues, orders: Sequence[int], effort: Effort) -> Verdict:
    (data,) = problem.samples
    if sizes := [p for p, x in point.items() if p.is_integer and not x.is_integer]:
        return joint_verdict(_test_between_integers(problem, point, sizes[0], order, effort) for order in orders)
    rounding = 0.0 if data.variable.law.discrete else _ROUNDING
    point = {p: sp.Rational(f"{float_value(x):.{_DIGITS}g}") if rounding else x for p, x in point.items()}

    def test(oracle: Oracle, order: int) -> Verdict:
        mean, size = _moment_and_absolute_moment(oracle, order)
        wanted = _sample_moment(problem, order)
        verdict = compare_with_estimate(
            wanted, mean.widened(rounding * size.value) if rounding else mean, oracle, size.value / 2
        )
        if verdict.status != "refuted":
            return verdict
        return refuted("checking.moment", order=order, found=rounded_numeral(mean.value), observed=wanted)

    model, variables = problem.unconditioned.substituted(point, data.variable)
    return consult_oracles(
        model, variables, lambda oracle: joint_verdict(test(oracle, order) for order in orders), effort
    )
