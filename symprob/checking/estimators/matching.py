"""The test of an estimate by the method of moments."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import sympy as sp

from symprob.checking.comparing import compared, confirmed, consulted
from symprob.checking.effort import Effort
from symprob.checking.estimators.likelihood import parameters_of
from symprob.checking.estimators.maxima import points_of
from symprob.checking.floats.arrays import as_float
from symprob.checking.instances import Values
from symprob.checking.oracles.oracle import Estimate, Mean, Oracle, Point
from symprob.checking.verdict import Verdict, refuted, rounded, together, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, substituted
from symprob.model.problem import Claim, Problem

# sympy takes very long over a fraction to the power of a long fraction, so estimates are rounded.
_DIGITS, _ROUNDING = 5, 1e-3


def matching_moments(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """At the estimate, the lowest moments that depend on the parameters are the sample's."""
    problem, parameters = claim.problem, parameters_of(claim.problem)
    if [len(data.variable.siblings) for data in problem.samples] != [1] or value is sp.nan:
        raise Unsolved("checking.no_method")
    points = [_parameters_at(claim, claimed, effort) for claimed in points_of(value)]
    orders = list(islice(_informative_orders(problem, parameters, effort), len(parameters)))
    if len(orders) < len(parameters):
        raise Unsolved("checking.no_method")
    return together(_test_moments_at(problem, point, orders, effort) for point in points).unproved()


def _parameters_at(claim: Claim, claimed: Point, effort: Effort) -> Values:
    """The parameters for which the targets have the claimed values."""
    parameters, estimates = parameters_of(claim.problem), dict(zip(claim.targets, claimed, strict=True))
    roots = [estimates] if set(estimates) == set(parameters) else []
    if not roots and effort.exhaustive and len(estimates) == len(parameters):
        roots = sp.solve([t - sp.Rational(as_float(x)) for t, x in estimates.items()], parameters, dict=True)
    roots = [root for root in roots if substituted(all_of(claim.problem.ranges.conditions), root) is not sp.false]
    if len(roots) != 1 or any(p.is_integer and not x.is_integer for p, x in roots[0].items()):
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


def _moment_and_absolute_moment(oracle: Oracle, order: int) -> list[Estimate]:
    return oracle.estimates([Mean(oracle.names[0] ** order), Mean(abs(oracle.names[0]) ** order)])


def _moment(problem: Problem, point: Values, order: int, effort: Effort) -> list[Estimate]:
    """The moment at these parameters, unless it does not settle."""
    found: list[Estimate] = []

    def note(oracle: Oracle) -> Verdict:
        estimate, size = _moment_and_absolute_moment(oracle, order)
        if estimate.margin <= 0.01 * size.value < math.inf:
            found.append(estimate)
        return confirmed(oracle) if found or math.isinf(size.value) else undecided("checking.unsettled")

    consulted(*problem.unconditioned.substituted(point, problem.samples[0].variable), note, effort)
    return found


def _test_moments_at(problem: Problem, point: Values, orders: Sequence[int], effort: Effort) -> Verdict:
    (data,) = problem.samples
    rounding = 0.0 if data.variable.law.discrete else _ROUNDING
    point = {p: sp.Rational(f"{as_float(x):.{_DIGITS}g}") if rounding else x for p, x in point.items()}

    def test(oracle: Oracle, order: int) -> Verdict:
        mean, size = _moment_and_absolute_moment(oracle, order)
        wanted = sp.Add(*(count * x**order for x, count in data.counts)) / data.total
        verdict = compared(wanted, mean.widened(rounding * size.value) if rounding else mean, oracle, size.value / 2)
        if verdict.status != "refuted":
            return verdict
        return refuted("checking.moment", order=order, found=rounded(mean.value), observed=wanted)

    model, variables = problem.unconditioned.substituted(point, data.variable)
    return consulted(model, variables, lambda oracle: together(test(oracle, order) for order in orders), effort)
