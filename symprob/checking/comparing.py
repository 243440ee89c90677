"""A claimed value compared with an oracle's estimate, and the order in which the oracles are asked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import INFINITIES, Uncertified, float_value
from symprob.checking.floats.inert_numbers import InertNumber
from symprob.checking.instances.normal_sums import with_normal_sum_merged
from symprob.checking.oracles.enumeration import EnumerationOracle
from symprob.checking.oracles.integration import IntegrationOracle
from symprob.checking.oracles.monte_carlo import MonteCarloOracle
from symprob.checking.oracles.oracle import Oracle, OracleEstimate
from symprob.checking.oracles.rare_events import RareEventOracle
from symprob.checking.oracles.summation import SummationOracle
from symprob.checking.plans.subject import Subject
from symprob.checking.verdict import (
    NothingFits,
    TooCoarse,
    Verdict,
    agrees,
    proved,
    refuted,
    rounded_numeral,
    undecided,
)
from symprob.errors import Unsolved
from symprob.exact.balls import ball
from symprob.exact.precision import working_precision
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Problem
from symprob.thresholds.checking import COARSEST_MARGIN_REFINED, EXPANDED_EXPONENT, EXPANDED_OPERATIONS

_ORACLES: tuple[Callable[[Subject], Oracle], ...] = (
    EnumerationOracle,
    SummationOracle,
    IntegrationOracle,
    MonteCarloOracle,
)
_LONG_SIMULATION: Callable[[Subject], Oracle] = partial(MonteCarloOracle, thorough=True)
_UNDERFLOW, _DIGITS = 1e-290, 30


def compare_exactly(first: sp.Expr, second: sp.Expr) -> Verdict:
    """The verdict that two exact values are equal. Formulas can be proved so, but not refuted."""
    if first.has(Uncertified) and not (first - second).free_symbols:
        return undecided("checking.too_large")
    gap = sp.S.Zero if first == second else first - second
    if gap == 0:
        return proved("checking.by_enumeration")
    if gap.is_number:
        with working_precision(120 if gap.has(sp.Integral, sp.Sum) else 1000):
            size, enclosure = abs(ball(second)), ball(gap)
        if gap in INFINITIES or (enclosure.is_finite() and not enclosure.contains(0)):
            return refuted("checking.differs", claimed=first, found=second)
    if _expands_to_zero(gap):
        return proved("checking.by_enumeration")
    if gap.is_number and abs(enclosure) * 10**_DIGITS < (size if size > 0 else 1):
        return agrees("checking.by_enumeration", 10.0**-_DIGITS)
    return undecided("checking.no_evaluation", expression=first)


def _expands_to_zero(gap: sp.Expr) -> bool:
    if sp.count_ops(gap) > EXPANDED_OPERATIONS or gap.has(InertNumber, sp.Integral, sp.Sum):
        return False
    if any(not abs(power.exp) < EXPANDED_EXPONENT for power in gap.atoms(sp.Pow) if power.exp.is_number):
        return False
    top = sp.numer(sp.together(sp.expand_log(gap, factor=True)))
    return bool(sp.expand(top) == 0)


def compare_with_estimate(claimed: sp.Expr, found: OracleEstimate, oracle: Oracle, yardstick: float = 0.0) -> Verdict:
    """The verdict on one value. The margin has to be small beside the value, or beside `yardstick` if that is set."""
    if found.exact is not None:
        return compare_exactly(claimed, found.exact)
    number, shown = float_value(claimed), rounded_numeral(found.value)
    if math.isinf(found.value) and claimed == sp.S(found.value):
        return agrees("checking.diverges", None)
    if math.isnan(number) or (math.isinf(number) and claimed not in INFINITIES):
        return undecided("checking.no_evaluation", expression=claimed)
    # Rounding may have carried points near an end of the support across it.
    strayed = claimed == 0 and oracle.resolution and found.margin < abs(found.value) < 1e-6
    if strayed or not math.isfinite(found.margin + found.value):
        return undecided("checking.unsettled")
    margin = found.margin + (1e-6 * abs(number) if claimed.has(sp.Integral, sp.Sum) else 0)
    gap, relative = abs(number - found.value), margin / (yardstick or abs(number) or 1)
    if gap > 2 * margin + oracle.missable_error * abs(found.value) + _UNDERFLOW:
        return replace(refuted("checking.differs", claimed=claimed, found=shown), margin=relative)
    if gap <= margin + _UNDERFLOW and relative <= oracle.accepted_margin * (1 if yardstick or number else 0.05):
        return agrees(oracle.method, max(relative, 1e-10 if number else oracle.missable_error), found=shown)
    return Verdict("undecided", TooCoarse(shown, margin, relative))


def confirmed_by(oracle: Oracle, margin: float | None = None) -> Verdict:
    """The verdict on a claim that passed tests other than a comparison of values."""
    return proved(oracle.method) if oracle.exact else agrees("checking.by_tests", margin)


def _is_worth_asking(method: Callable[[Subject], Oracle], so_far: Verdict, effort: Effort) -> bool:
    """The slow simulations are for a value that has been measured too coarsely."""
    margin = so_far.reason.relative if isinstance(so_far.reason, TooCoarse) else None
    if method is _LONG_SIMULATION:
        return effort.exhaustive or (margin is not None and margin < COARSEST_MARGIN_REFINED)
    return method is not RareEventOracle or margin is not None


def consult_oracles(
    problem: Problem,
    targets: Sequence[sp.Basic],
    test: Callable[[Oracle], Verdict],
    effort: Effort,
    *,
    totalled: bool = True,
) -> Verdict:
    """The verdict of the first oracle that can decide the test. Unless `totalled`, the laws may not total 1."""
    verdict = undecided("checking.no_method")
    objection: Verdict | None = None
    if not effort.exhaustive:
        problem, targets = with_normal_sum_merged(problem, targets)
    subject, variables = Subject(problem, targets, effort), problem.variables(*targets)
    bare = problem.condition is sp.true and not problem.samples and not any(v.parents for v in variables)
    for method in (*_ORACLES, _LONG_SIMULATION, RareEventOracle):
        if not _is_worth_asking(method, verdict, effort):
            continue
        try:
            oracle = method(subject)
            # Without evidence the weights total 1, unless the oracle missed some of them.
            if totalled and bare and not oracle.exact and abs(oracle.empirical.log_total) > 0.1:
                raise Unsolved("checking.evidence_missed")
            found = test(oracle)
        except Unsolved as reason:
            if isinstance(reason, NothingFits) and method is EnumerationOracle:
                return Verdict("undecided", reason, 0.0)
            verdict = Verdict("undecided", reason)
            continue
        is_only_simulated = isinstance(oracle, MonteCarloOracle) and objection is None
        if found.status == "refuted" and is_only_simulated and improper_variables(variables):
            # An improper prior gives a simulation no hint of where the posterior lies.
            verdict = undecided("checking.unsettled")
        elif found.status == "refuted" and effort.exhaustive and not oracle.conclusive:
            objection = found if objection is None else objection
        elif found.status == "undecided":
            verdict = found
        elif objection is None or not found or (found.margin or 0) <= 10 * (objection.margin or math.inf):
            return found
    # The objection stands, unconfirmed, unless a test about as sharp has answered it.
    return verdict if objection is None else undecided("checking.disputed", reason=objection.reason)
