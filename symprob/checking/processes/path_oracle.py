"""The oracle that simulates whole paths, by which the law of a quantity of a process is tested."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import ArrayEvaluator
from symprob.checking.oracles.batches import FloatOracle, OutcomeBatch
from symprob.checking.oracles.oracle import OracleEstimate, means_in
from symprob.checking.plans.subject import Subject
from symprob.checking.processes.simulated_paths import SimulatedPaths
from symprob.errors import Unsolved
from symprob.thresholds.checking import PATH_BATCHES, PATHS_AND_HORIZON


class PathOracle(FloatOracle):
    method = "chains.by_simulated_paths"
    accepted_margin, missable_error, resolution = 0.1, 1e-3, 0.02

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.seeds = count()

    def draw_batch(self) -> OutcomeBatch:
        paths = SimulatedPaths(*PATHS_AND_HORIZON[self.effort.exhaustive], next(self.seeds))
        columns = ArrayEvaluator(dict(zip(self.names, map(paths.column, self.targets), strict=True)))
        weights = paths.column(self.problem.condition) / paths.size
        if paths.cut.any():
            raise Unsolved("chains.paths_too_long")
        return OutcomeBatch(columns, np.log(weights), np.False_)

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        batches = (self.draw_batch() for _ in range(PATH_BATCHES))
        return self.estimates_from(statistics, means_in(statistics), batches)
