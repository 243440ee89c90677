"""The oracle that sums over a discrete model's outcomes in floating point, merging those that no longer differ."""

from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.batches import OutcomeBatch, PlannedOracle
from symprob.checking.oracles.oracle import OracleEstimate, means_in
from symprob.checking.plans.conditional_laws import LogWeightedValues
from symprob.checking.plans.plan import Plan
from symprob.checking.plans.running_totals import stages_with_live_variables
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.model.variables import symbols_in
from symprob.thresholds.checking import LISTING_PASSES


def list_outcomes(
    plan: Plan,
    kept: set[sp.Symbol],
    most: int,
    start: Mapping[sp.Symbol, Array] | None = None,
    *,
    merge: np.ufunc = np.logaddexp,
) -> OutcomeBatch:
    """The outcomes of the stages, before the evidence weighs them, for each row of values in `start`.

    Those that agree in the variables that are `kept` or still needed become one, whose weight `merge` gives.
    """
    start, work = start or {}, 0
    size = max(map(len, start.values()), default=1)
    batch = OutcomeBatch(ArrayEvaluator(start), np.zeros(size), np.zeros(size, bool))
    for stage, alive in stages_with_live_variables(plan, kept):
        if len(batch.log_weights) * len(getattr(stage.source, "values", ())) > most:
            raise Unsolved("checking.too_large")
        found = stage.source.list_values(batch.columns, most) if stage.pin is None else stage.pinned(batch.columns)
        options = LogWeightedValues(*map(np.atleast_2d, found))
        cells = len(options.values) * len(batch.log_weights)
        work += cells * (2 + len(batch.columns.known))
        if cells > most or work > LISTING_PASSES * most:
            raise Unsolved("checking.too_large")
        values, log_weights, fringe = np.broadcast_arrays(
            options.values, options.log_weights + batch.log_weights, options.fringe | batch.fringe
        )
        # Where nothing is possible, one outcome without weight stands for the empty list.
        choices, rows = np.nonzero(log_weights > -np.inf) if (log_weights > -np.inf).any() else ([0], [0])
        known = {s: batch.columns.known[s][rows] for s in (*start, *alive) if s != stage.variable}
        if stage.variable in alive:
            known[stage.variable] = values[choices, rows]
        shrunk = len(known) <= len(batch.columns.known)
        batch = OutcomeBatch(ArrayEvaluator(known), np.fmax(log_weights[choices, rows], -np.inf), fringe[choices, rows])
        batch = _merge_equal_outcomes(batch, merge) if shrunk else batch
    if len(batch.log_weights) * sum(len(data.counts) for data in plan.samples) > LISTING_PASSES * most:
        raise Unsolved("checking.too_large")
    return batch


def _merge_equal_outcomes(batch: OutcomeBatch, merge: np.ufunc) -> OutcomeBatch:
    keys = [*batch.columns.known.values(), batch.fringe]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.r_[True, np.any([key[order][1:] != key[order][:-1] for key in keys], 0)])
    first = order[starts]
    columns = ArrayEvaluator({symbol: column[first] for symbol, column in batch.columns.known.items()})
    return OutcomeBatch(columns, merge.reduceat(batch.log_weights[order], starts), batch.fringe[first])


def log_likeliest(subject: Subject) -> float:
    """The greatest weight of a single outcome that fits the evidence, by Viterbi's method."""
    plan, _ = subject.listable
    found = list_outcomes(plan, set(), subject.effort.cells, merge=np.maximum)
    return float(np.max(found.log_weights + plan.log_evidence(found.columns)))


class SummationOracle(PlannedOracle):
    method = "checking.by_summation"
    atomic_share = 1.0

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        plan, wanted = subject.listable
        found = list_outcomes(plan, symbols_in(*wanted), self.effort.cells)
        columns = found.columns.with_values(dict(zip(self.names, wanted, strict=True)))
        self.batch = OutcomeBatch(columns, found.log_weights + plan.log_evidence(columns), found.fringe)

    def draw_batch(self) -> OutcomeBatch:
        return self.batch

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        found = self.estimates_from(statistics, means_in(statistics), [self.batch])
        # A listing stops too soon to tell slow convergence from none.
        return [OracleEstimate(np.nan, np.inf) if np.isinf(estimate.value) else estimate for estimate in found]
