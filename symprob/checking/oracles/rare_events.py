"""An oracle for a rare event in many variables, which draws each from its law given that event.

That law is learnt from pilot runs (Rubinstein's cross-entropy method), and variables with one law learn together.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.batches import OutcomeBatch, PlannedOracle
from symprob.checking.oracles.oracle import OracleEstimate, means_in
from symprob.checking.plans.stage import PlanStage
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.families.distribution import Distribution
from symprob.thresholds.checking import SAMPLING_BATCHES, TILTED_BINS, TILTED_CELLS, UNTILTED_SHARES

_CELLS = TILTED_BINS * TILTED_CELLS


class RareEventOracle(PlannedOracle):
    method = "checking.by_sampling"
    conclusive, accepted_margin, missable_error, resolution = False, 0.05, 1e-3, 0.04

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.plan, self.rng = self.plans[0], np.random.default_rng(2)
        if self.plans[1:] or self.plan.samples or len(self.plan.free) < len(self.plan.stages):
            raise Unsolved("checking.no_method")
        self.size = self.effort.draws // (16 + 3 * len(self.plan.stages))
        self.masses = {stage.variable.law: _masses(stage) for stage in self.plan.stages}
        self.tilted = dict(self.masses)

    def _batch(self, size: int) -> tuple[OutcomeBatch, dict[Distribution, list[Array]]]:
        """So many outcomes from the laws and as many from the tilted ones, and the cells that each law's draws met."""
        columns, log_weights, fringe = ArrayEvaluator(self.aliases), np.zeros(2 * size), np.False_
        drawn, log_densities = defaultdict(list), np.zeros((2, 2 * size))
        for stage in self.plan.stages:
            both = np.array([table[stage.variable.law].ravel() for table in (self.masses, self.tilted)])
            counts = self.rng.multinomial(size, both)
            cells = np.concatenate([self.rng.permutation(np.repeat(np.arange(_CELLS), row)) for row in counts])
            found = stage.source.draw_values(columns, (cells + self.rng.random(2 * size)) / _CELLS, 0.0)
            columns.known[stage.variable], fringe = found.values, fringe | found.fringe
            log_weights += found.log_weights
            log_densities += np.log(both * _CELLS)[:, cells]
            drawn[stage.variable.law].append(cells)
        log_weights += self.plan.log_evidence(columns) - np.logaddexp(*log_densities) - np.log(size)
        return OutcomeBatch(columns, np.where(log_weights < np.inf, log_weights, -np.inf), fringe), drawn

    def draw_batch(self) -> OutcomeBatch:
        return self._batch(self.size)[0]

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        means = means_in(statistics)
        for untilted in UNTILTED_SHARES:
            batch, drawn = self._batch(self.size)
            importance = sum(abs(batch.terms(mean.args[0], batch.log_weights.max())) for mean in means)
            if not 0 < np.sum(importance) < np.inf:
                raise Unsolved("checking.evidence_missed")
            for law, masses in self.masses.items():
                need = sum(np.bincount(cells // TILTED_CELLS, importance, TILTED_BINS) for cells in drawn[law])
                tilted = masses * np.nan_to_num(need / masses.sum(1))[:, None]
                self.tilted[law] = (1 - untilted) * tilted / tilted.sum() + untilted * masses
        return self.estimates_from(statistics, means, (self.draw_batch() for _ in range(SAMPLING_BATCHES)))


def _masses(stage: PlanStage) -> Array:
    """The probability of each cell of the unit interval, a row for each bin. No cell is left without any."""
    middles = (np.arange(_CELLS) + 0.5) / _CELLS
    log_weights = 0.0 if stage.needs else stage.source.draw_values(ArrayEvaluator({}), middles, 0.0).log_weights
    masses = np.nan_to_num(np.exp(log_weights), posinf=0) + np.full(_CELLS, 1e-3)
    return (masses / masses.sum()).reshape(TILTED_BINS, TILTED_CELLS)
