"""The Monte Carlo oracle: importance sampling of any model, with a fixed seed and a margin from several batches."""

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprob.checking.oracles.batches import OutcomeBatch, PlannedOracle
from symprob.checking.oracles.importance_sampler import ImportanceSampler
from symprob.checking.oracles.oracle import LOG_TOTAL, OracleEstimate, means_in
from symprob.checking.plans.stage import LOG_OBSERVATION_WIDTH
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.exact.logic import Choice
from symprob.thresholds.checking import ADAPTED_MEANS, SAMPLING_BATCHES

# In more than one dimension, pilot runs may settle on one part of a region that is this rare, and lose the rest.
_RARE = 1e-4


class MonteCarloOracle(PlannedOracle):
    method = "checking.by_sampling"

    def __init__(self, subject: Subject, *, thorough: bool = False) -> None:
        super().__init__(subject)
        rng = np.random.default_rng(int(thorough))
        self.samplers = [ImportanceSampler(plan, self.aliases, rng) for plan in self.plans]
        self.on_lattice, axes = all(s.on_lattice for s in self.samplers), max(len(s.axes) for s in self.samplers)
        affordable = self.effort.draws // sum(sampler.cost for sampler in self.samplers)
        self.size = min(2 ** (12 + min(axes, 4)) if self.on_lattice else 2**18, affordable)
        if not thorough:
            self.size //= 8 if self.on_lattice else 16
        if self.size < 64:
            raise Unsolved("checking.too_large")
        self.conclusive = thorough
        self.accepted_margin = 0.05 if thorough or not self.effort.exhaustive else 0.01
        self.missable_error, self.resolution = 1 / self.size, min(0.003 * max(axes, 1) ** 1.5, 0.04)
        self.thorough, self.unseen = thorough, _RARE if axes > 1 else 0.0
        for sampler in self.samplers:
            sampler.adapt([], 7 if thorough else 5, self.size)

    def _batch(self, size: int) -> OutcomeBatch:
        return self.concatenate([sampler.batch(size)[0] for sampler in self.samplers])

    def draw_batch(self) -> OutcomeBatch:
        return self._batch(2 * self.size)

    def nothing_fits(self) -> Unsolved:
        # A plain simulation misses any rare event.
        return super().nothing_fits() if self.on_lattice else Unsolved("checking.evidence_missed")

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        means = means_in(statistics)
        for sampler in self.samplers if self.on_lattice and len(means) <= ADAPTED_MEANS else ():
            sampler.adapt([mean.args[0] for mean in means], 5 if self.thorough else 3, self.size)
        size = min(self.size, self.effort.draws // (len(means) + len(self.names)))
        *found, total = self.estimates_from(
            [*statistics, LOG_TOTAL], means, (self._batch(size) for _ in range(SAMPLING_BATCHES))
        )
        confined = any(plan.event is not sp.true and not plan.samples for plan in self.plans)
        rare = confined and math.exp(min(math.remainder(total.value, LOG_OBSERVATION_WIDTH), 0)) < self.unseen
        # No plain simulation of a mean can rule out a huge prize that is hardly ever won.
        bounded = self.on_lattice or all(self._is_indicator(mean.args[0]) for mean in means)
        self.conclusive &= bounded and not rare
        return found

    def _is_indicator(self, quantity: sp.Expr) -> bool:
        quantity = self.aliases.get(quantity, quantity)
        return {*quantity.args[1:]} <= {0, 1} if isinstance(quantity, Choice) else bool(quantity.is_number)
