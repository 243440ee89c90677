"""Tests of answers about processes: by weighted or simulated paths, and of a stationary law by its equations."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp
from flint import fmpq, fmpq_mat
from sympy.core.relational import Relational

from symprob.checking.basic_questions.moments import STATISTICS
from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.oracles.oracle import OracleMean
from symprob.checking.plans.subject import Subject
from symprob.checking.processes.path_oracle import PathOracle
from symprob.checking.processes.simulated_paths import SimulatedPaths
from symprob.checking.processes.weighted_paths import WEIGHT, Columns, weighted_paths
from symprob.checking.verdict import (
    HasAnswer,
    TooCoarse,
    Verdict,
    agrees,
    proved,
    refuted,
    rounded_numeral,
    undecided,
    worst,
)
from symprob.errors import Unsolved
from symprob.exact.constants import is_nonnegative, is_positive
from symprob.exact.logic import INEQUALITIES, all_of, compare, indicator, substituted
from symprob.families.distribution import components_of
from symprob.families.processes import MarkovChain
from symprob.model.law_questions import CdfOf, DensityOf, DistributionOf, ProbabilityOf, QuantileOf, TableOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Claim
from symprob.model.process_terms import ArrivalTime, CountBy, FirstIndex
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.questions.laws import MedianOf
from symprob.thresholds.checking import (
    BALANCED_STATES,
    LATE_TIME,
    PATH_BATCHES,
    PATHS_AND_HORIZON,
    RARE_PATH,
    WEIGHTED_HORIZON,
)

_SURPRISE = math.log(1e12)
"""A right probability is refuted less than once in e to this power."""
_WINDOW = sp.Rational(1, 20_000)
"""The relative width of a window in which a smooth density is nearly straight."""
_TOLERANCE = 1e-6
"""The relative error that a sum over weighted paths is sure to notice."""


def check_by_paths(claim: Claim, value: sp.Basic, effort: Effort, test: Callable[..., Verdict]) -> Verdict:
    """The verdict on an answer about a process. `test` is the one that any oracle makes of this kind of question."""
    if claim.problem.samples or value is sp.nan:
        return undecided("checking.no_method")
    if claim.kind in (CdfOf, DensityOf) and _is_one_arrival(arrival := _without_sure_conditions(claim)):
        return _check_arrival_law(arrival, value, effort)
    if claim.kind in (CdfOf, DensityOf, DistributionOf, QuantileOf, MedianOf) and not isinstance(value, sp.Dict):
        return test(PathOracle(Subject(claim.problem, claim.targets, effort)), value, *claim.points)
    return check_means_on_paths(claim, value, effort)


def check_means_on_paths(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a probability, a moment or a table, from all the paths or else from a simulation."""
    is_table = claim.kind in (TableOf, DistributionOf) and isinstance(value, sp.Dict)
    if not (is_table or (claim.kind in STATISTICS and math.isfinite(float_value(value)))):
        return undecided("checking.no_method")
    claim = _with_finite_times(claim)
    parts = _entries(claim, value) if is_table else [(claim, value)]
    with suppress(Unsolved):
        columns = weighted_paths(sp.Tuple(claim.problem.condition, *claim.targets), WEIGHTED_HORIZON[effort.exhaustive])
        return worst([_test_by_weights(columns, *part) for part in parts])
    endless = [node for node in sp.Tuple(*claim.targets).atoms(SumOfTerms) if node.high is sp.oo]
    if endless and claim.kind is not ProbabilityOf and not is_table:
        cut = {node: SumOfTerms(node.body, node.index, node.low, LATE_TIME[effort.exhaustive]) for node in endless}
        if verdict := _agreement_by_then(
            [(replace(claim, targets=tuple(x.xreplace(cut) for x in claim.targets)), value)]
        ):
            return verdict
    paths = SimulatedPaths(*PATHS_AND_HORIZON[effort.exhaustive])
    given = paths.column(claim.problem.condition) == 1
    if is_table or claim.kind is ProbabilityOf:
        return worst(_test_probability(paths, given, part.targets[0], chance) for part, chance in parts)
    return _test_moment(paths, given, claim, value)


def _agreement_by_then(parts: list[tuple[Claim, sp.Expr]]) -> Verdict | None:
    """Claims in which a late time stands for ∞ can agree, but not be refuted, since it may not be late enough."""
    stated = sp.Tuple(*(x for claim, _ in parts for x in (claim.problem.condition, *claim.targets)))
    with suppress(Unsolved):
        columns = weighted_paths(stated, max(LATE_TIME.values()) + 1)
        verdict = worst([_test_by_weights(columns, *part) for part in parts])
        return None if verdict.status == "refuted" else verdict
    return None


def _without_sure_conditions(claim: Claim) -> Claim:
    """The claim without the condition that a count is not negative, which a law that depends on it may require."""
    condition = claim.problem.condition
    sure = {test: sp.true for test in condition.atoms(sp.Le, sp.Ge) if test.lts == 0 and isinstance(test.gts, CountBy)}
    return replace(claim, problem=replace(claim.problem, condition=substituted(condition, sure)))


def _is_one_arrival(claim: Claim) -> bool:
    time, *others = claim.targets
    return isinstance(time, ArrivalTime) and time.place.is_number and not (others or claim.problem.has_evidence)


def _check_arrival_law(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """An arrival time's distribution function as a probability, and its density as that of a narrow window."""
    time, point = claim.targets[0], claim.points[0]
    typical = sp.Rational(f"{float_value(time.place / time.process.law.rate):.3g}")
    verdicts = []
    for t in [typical * 3 / 4, typical * 3 / 2] if point.is_Symbol else [point]:
        if not is_positive(t):
            return undecided("checking.no_method")
        event, chance = compare(time, "<=", t), substituted(value, {point: t} if point.is_Symbol else {})
        if claim.kind is DensityOf:
            reach = t * _WINDOW / 2
            event, chance = all_of([compare(time, ">", t - reach), compare(time, "<=", t + reach)]), 2 * reach * chance
        verdicts.append(
            check_means_on_paths(replace(claim, kind=ProbabilityOf, targets=(event,), points=()), chance, effort)
        )
    return worst(verdicts)


def _with_finite_times(claim: Claim) -> Claim:
    """The claim with each test of a wait against a number as one of what has happened by then."""
    tests = sp.Tuple(claim.problem.condition, *claim.targets).atoms(Relational)
    by_then = {}
    for test in tests:
        for time, end in (test.args, test.args[::-1]):
            if end is sp.oo or not (end.is_number and is_positive(end)):
                continue
            if isinstance(time, ArrivalTime) and isinstance(test, INEQUALITIES):
                by_then[test] = compare(CountBy(time.process, end), ">=" if time == test.lts else "<", time.place)
            elif isinstance(time, FirstIndex) and time.high is sp.oo and end.is_Integer and is_positive(end - time.low):
                by_then[test] = substituted(test, {time: FirstIndex(time.body, time.index, time.low, end)})
    problem = replace(claim.problem, condition=substituted(claim.problem.condition, by_then))
    return replace(claim, problem=problem, targets=tuple(substituted(target, by_then) for target in claim.targets))


def _entries(claim: Claim, table: sp.Dict) -> list[tuple[Claim, sp.Expr]]:
    """The probability that each entry of a table claims."""
    points = map(components_of, table)
    events = (all_of(map(compare, claim.targets, ["=="] * len(point), point)) for point in points)
    return [
        (replace(claim, kind=ProbabilityOf, targets=(event,)), table[key])
        for key, event in zip(table, events, strict=True)
    ]


def _test_by_weights(columns: Columns, claim: Claim, value: sp.Expr) -> Verdict:
    """The rare paths are taken to matter more than those that were dropped; `Unsolved` if they matter at all."""
    evaluate, names = ArrayEvaluator(columns), [sp.Dummy(real=True) for _ in claim.targets]
    weights = columns[WEIGHT] * evaluate(claim.problem.condition)
    targets = ArrayEvaluator({name: 1.0 * evaluate(target) for name, target in zip(names, claim.targets, strict=True)})
    statistic = STATISTICS[claim.kind](*names, *claim.points)
    terms = {mean: np.where(weights > 0, targets(mean.args[0]), 0) for mean in statistic.atoms(OracleMean)}

    def estimate(masses: Array) -> float:
        return float(ArrayEvaluator({mean: masses @ x / masses.sum() for mean, x in terms.items()})(statistic))

    found, claimed = estimate(weights), float_value(value)
    error = 10 * abs(found - estimate(weights * (weights > RARE_PATH))) + RARE_PATH / weights.sum()
    size = abs(claimed) or 1
    if not error < _TOLERANCE * size:
        raise Unsolved("checking.unsettled")
    # A variance may be a small difference of large means.
    margin = _TOLERANCE * size + RARE_PATH * max(weights @ abs(x) / weights.sum() for x in terms.values())
    if abs(found - claimed) > margin:
        return refuted("checking.differs", claimed=value, found=rounded_numeral(found))
    return agrees("chains.by_weighted_paths", margin / size, found=rounded_numeral(found))


def _test_probability(paths: SimulatedPaths, given: Array, event: sp.Basic, value: sp.Expr) -> Verdict:
    """Hoeffding's bound refutes, with every path that was cut off counted against the refutation."""
    happens = paths.column(event) == 1
    count, claimed = int(given.sum()), float_value(value)
    if count < 4 * PATH_BATCHES:
        return undecided("checking.unsettled")
    share, cut = float(happens[given].mean()), int(paths.cut.sum())
    if abs(share - claimed) > math.sqrt(_SURPRISE / (2 * count)) + cut / count:
        return refuted("checking.differs", claimed=value, found=rounded_numeral(share))
    return _agreement(share, claimed, 4 * math.sqrt(max(claimed * (1 - claimed), 1 / count) / count), cut > 0)


def _test_moment(paths: SimulatedPaths, given: Array, claim: Claim, value: sp.Expr) -> Verdict:
    """Rare long paths can only raise the mean of a quantity that is not negative, so only too low a one is refuted."""
    names = [sp.Dummy(real=True) for _ in claim.targets]
    statistic = STATISTICS[claim.kind](*names, *claim.points)
    targets = list(map(paths.column, claim.targets))
    columns = {name: column[given & ~paths.cut] for name, column in zip(names, targets, strict=True)}
    count = len(columns[names[0]])
    if count < 4 * PATH_BATCHES:
        return undecided("chains.paths_too_long" if paths.cut.any() else "checking.unsettled")
    terms = {
        mean: np.broadcast_to(ArrayEvaluator(columns)(mean.args[0]), count) for mean in statistic.atoms(OracleMean)
    }
    batches = {mean: np.array([part.mean() for part in np.array_split(x, PATH_BATCHES)]) for mean, x in terms.items()}
    found = float(ArrayEvaluator({mean: x.mean() for mean, x in terms.items()})(statistic))
    error, claimed = float(np.std(ArrayEvaluator(batches)(statistic))) / math.sqrt(PATH_BATCHES - 1), float_value(value)
    is_lower_bound = claim.kind is MeanOf and not paths.cut.any() and _is_never_negative(claim.targets[0])
    if is_lower_bound and found - claimed > 12 * error + found * _SURPRISE / count:
        return refuted("checking.differs", claimed=value, found=rounded_numeral(found))
    return _agreement(found, claimed, 4.5 * error + 1e-12 * abs(found), bool(paths.cut.any()))


def _is_never_negative(quantity: sp.Expr) -> bool:
    """Whether it is a time: an index that starts at 0 or later, or an arrival."""
    return isinstance(quantity, ArrivalTime) or (isinstance(quantity, FirstIndex) and is_nonnegative(quantity.low))


def _agreement(found: float, claimed: float, margin: float, was_cut: bool) -> Verdict:
    relative = margin / (abs(claimed) or 1)
    if abs(found - claimed) <= margin and relative < 0.5:
        return agrees("chains.by_simulated_paths", relative, found=rounded_numeral(found))
    if was_cut or not math.isfinite(found + margin):
        return undecided("chains.paths_too_long")
    return Verdict("undecided", TooCoarse(rounded_numeral(found), margin, relative))


def check_stationary(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The table is put into πP = π, whose solution is unique if P − I has one less than full rank."""
    law = claim.targets[0].law
    if not isinstance(law, MarkovChain) and isinstance(value, sp.Dict):
        return _agreement_by_then(_late_shares(claim, value, effort)) or undecided("checking.unsettled")
    if not isinstance(law, MarkovChain) or len(law.states) > BALANCED_STATES:
        return undecided("checking.no_method")
    entries = [[row.get(to, sp.S.Zero) - int(to == state) for to in law.states] for state, row in law.rows.items()]
    weights = [] if value is sp.nan else [value.get(state, sp.S.Zero) for state in law.states]
    if not all(entry.is_Rational for row in (*entries, weights) for entry in row):
        return undecided("checking.no_method")
    matrix = _exact_matrix(entries)
    is_unique = matrix.rank() == len(entries) - 1
    if value is sp.nan:
        return Verdict("refuted", HasAnswer()) if is_unique else proved("chains.by_rank")
    if sum(weights) != 1 or any((_exact_matrix([weights]) * matrix).entries()):
        return refuted("chains.unbalanced")
    if is_unique:
        return proved("chains.by_balance")
    # At the end of a symbol's range the chain may fall apart, which the working excludes.
    return undecided("chains.not_unique") if claim.symbols else refuted("chains.not_unique")


def _late_shares(claim: Claim, table: sp.Dict, effort: Effort) -> list[tuple[Claim, sp.Expr]]:
    """Each entry as the mean share of two late times that is spent in its state, which serves for period 2 as well."""
    terms = [SequenceTerm(claim.targets[0], LATE_TIME[effort.exhaustive] + k) for k in (0, 1)]
    shares = {state: sp.Add(*(indicator(compare(term, "==", state)) for term in terms)) / 2 for state in table}
    return [(replace(claim, kind=MeanOf, targets=(share,)), table[state]) for state, share in shares.items()]


def _exact_matrix(rows: list[list[sp.Rational]]) -> fmpq_mat:
    return fmpq_mat([[fmpq(entry.p, entry.q) for entry in row] for row in rows])
