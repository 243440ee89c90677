"""Any model, by weighted sampling with a fixed seed.

With few variables this is quadrature: shifted lattices in the unit cube, on axes that pilot runs bend toward where the
integrand is large (Lepage's VEGAS). With many it is plain simulation. The spread between batches gives the margin.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symprob.checking.arrays import Array, Columns
from symprob.checking.oracle import Batch, Estimate, Oracle, Tally, means_in
from symprob.checking.plan import Stage, plan_of
from symprob.checking.sources import Ranged, Urn, Weighted
from symprob.errors import Unsolved
from symprob.model.problem import Problem

_FEW_AXES, _BINS, _BATCHES, _LARGEST_DECK = 8, 96, 16, 400

# numpy's generators, which take a family's parameters in their declared order and then the size.
_GENERATORS: dict[str, Callable[..., Array]] = {
    "Bernoulli": lambda rng, p, size: rng.random(size) < p,
    "Binomial": lambda rng, n, p, size: rng.binomial(np.asarray(n, int), p, size),
    "Die": lambda rng, n, size: np.floor(rng.random(size) * n) + 1,
    "Geometric": np.random.Generator.geometric,
    "Poisson": np.random.Generator.poisson,
    "Uniform": np.random.Generator.uniform,
    "Beta": np.random.Generator.beta,
    "Exponential": lambda rng, rate, size: rng.exponential(1 / rate, size),
    "Gamma": lambda rng, shape, rate, size: rng.gamma(shape, 1 / rate, size),
    "ChiSquared": np.random.Generator.chisquare,
    "LogNormal": np.random.Generator.lognormal,
    "Normal": np.random.Generator.normal,
    "Cauchy": lambda rng, location, scale, size: location + scale * rng.standard_cauchy(size),
    "Laplace": np.random.Generator.laplace,
}


def _bent(edges: Array, bins: Array, importance: Array) -> Array:
    """New edges for an axis, whose bins are equally important. Every stretch of it keeps a little weight."""
    need = np.sqrt(np.bincount(bins, (importance / importance.max()) ** 2, _BINS))
    need = np.convolve(np.pad(need, 1, "edge"), [0.15, 0.7, 0.15], "valid") ** 0.85
    running = np.r_[0, np.cumsum(0.9 * need / need.sum() + 0.04 / _BINS + 0.06 * np.diff(edges))]
    return np.interp(np.linspace(0, running[-1], _BINS + 1), running, edges)


class Sampling(Oracle):
    method = "checking.by_sampling"

    def __init__(self, problem: Problem, targets: Sequence[sp.Basic], *, thorough: bool) -> None:
        super().__init__(targets)
        self.final, self.demand = thorough, 0.05 if thorough else 0.01
        self.plan, self.rng = plan_of(problem, targets), np.random.default_rng(int(thorough))
        self.axes = [stage.variable for stage in self.plan.stages if stage.pin is None]
        dealt = any(isinstance(s.source, Urn) and len(s.source.values) > _FEW_AXES for s in self.plan.stages)
        self.few = len(self.axes) <= _FEW_AXES and not dealt
        self.resolution = min(0.003 * max(len(self.axes), 1) ** 1.5, 0.04)
        cost = len(self.plan.stages) * (8 if self.few else 1) + sum(len(data.counts) for data in self.plan.samples)
        # An urn that is too large to shuffle has each of its values weighed at every draw.
        urns = [len(stage.source.values) for stage in self.plan.stages if isinstance(stage.source, Urn)]
        cost += sum(size * len(urns) // 4 for size in urns if size > _LARGEST_DECK)
        most = 2 ** (12 + min(len(self.axes), 4)) if self.few else 2**18
        self.size = int(min(most, 2_500_000 / (cost + 1)) / (1 if thorough else 8 if self.few else 16))
        if self.size < 64:
            raise Unsolved("checking.too_large")
        self.grain = 1 / self.size
        self.edges = {axis: np.linspace(0, 1, _BINS + 1) for axis in self.axes}
        self._adapt([], 7 if thorough else 5)

    def _uniforms(self, size: int) -> dict[sp.Symbol, Array]:
        """A randomly shifted lattice: even steps on the last axis, and irrational ones on the others."""
        steps = [1 / size, *np.sqrt([2, 3, 5, 7, 11, 13, 17])]
        return {a: (np.arange(size) * s + self.rng.random()) % 1 for a, s in zip(self.axes[::-1], steps, strict=False)}

    def _generated(self, stage: Stage, columns: Columns, size: int, decks: dict[Any, Array]) -> Weighted | None:
        source = stage.source
        if isinstance(source, Ranged) and (generator := _GENERATORS.get(type(source.family).__name__)):
            assert source.family is not None
            if np.all(columns(source.family.requirement())):
                return Weighted(generator(self.rng, *map(columns, source.family.parameters), size).astype(float), 0.0)
        if isinstance(source, Urn) and sp.Add(*source.counts).is_Integer and sum(source.counts) <= _LARGEST_DECK:
            # Fisher and Yates's shuffle, one swap for each draw.
            urn, dealt, rows = stage.variable.siblings[0], len(source.earlier), np.arange(size)
            if not dealt:
                items = np.repeat(np.arange(len(source.values), dtype=np.int16), [*map(int, source.counts)])
                decks[urn] = np.tile(items, (size, 1))
            picks = self.rng.integers(dealt, decks[urn].shape[1], size)
            cards = decks[urn][rows, picks]
            decks[urn][rows, picks] = decks[urn][:, dealt]
            if not any(value.free_symbols for value in source.values):
                return Weighted(np.array([*map(columns, source.values)])[cards], 0.0)
        return None

    def _batch(self, size: int) -> tuple[Batch, dict[sp.Symbol, tuple[Array, Array]]]:
        """A batch, and for each axis the bin of each outcome and the weight that the axis gave it."""
        columns, log_weights, fringe = Columns(self.aliases), np.zeros(size), np.zeros(size, bool)
        uniforms, decks, binned = self._uniforms(size) if self.few else {}, {}, {}  # type: ignore[var-annotated]
        for stage in self.plan.stages:
            axis = stage.variable
            if stage.pin is not None:
                found = stage.pinned(columns)
            elif self.few or (found := self._generated(stage, columns, size, decks)) is None:  # type: ignore[assignment]
                within, bins = np.modf((uniforms[axis] if self.few else self.rng.random(size)) * _BINS)
                bins, widths = bins.astype(int), np.diff(self.edges[axis])
                u = self.edges[axis][bins] + within * widths[bins]
                found = stage.source.placed(columns, u, 0.1 if self.few else 0.0)
                if np.ndim(found.log_weights) or self.few:
                    found = found._replace(log_weights=found.log_weights + np.log(widths * _BINS)[bins])
                    binned[axis] = bins, found.log_weights
            columns.known[axis] = found.values
            log_weights, fringe = log_weights + found.log_weights, fringe | found.fringe
        log_weights = log_weights + self.plan.log_evidence(columns)
        return Batch(columns, np.where(log_weights < np.inf, log_weights, -np.inf), fringe), binned

    def _adapt(self, quantities: Sequence[sp.Expr], rounds: int) -> None:
        for round_ in range(rounds):
            batch, binned = self._batch(min(self.size, 8192))
            self.top = batch.log_weights.max()
            if not binned or (quantities and not self.few):
                return
            parts = [np.abs(batch.terms(quantity, self.top)) for quantity in (sp.S.One, *quantities)]
            shares = [part / part.sum() for part in parts if 0 < part.sum() < np.inf]
            # An axis first learns its own variable's law, which needs no luck on the other axes.
            alone = not self.few or (not quantities and round_ < 2 and len(self.axes) > 2)
            for axis, (bins, own) in binned.items():
                if alone and np.isfinite(own).any():
                    own = np.where(np.isfinite(own), own, -np.inf)
                    self.edges[axis] = _bent(self.edges[axis], bins, np.exp(own - own.max()))
                elif shares:
                    self.edges[axis] = _bent(self.edges[axis], bins, shares[0] + np.mean(shares, 0) * 2)

    @cached_property
    def _typical(self) -> tuple[Array, Array, float]:
        batch, _ = self._batch(2 * self.size)
        top = batch.log_weights.max()
        if not np.isfinite(top):
            raise Unsolved("checking.evidence_missed")
        weights = np.exp(batch.log_weights - top)
        cloud = np.array([np.broadcast_to(batch.columns(name), weights.shape) for name in self.names])
        usable = (weights > 1e-30) & np.isfinite(cloud).all(0)
        if not usable.any():
            raise Unsolved("checking.evidence_missed")
        return cloud.reshape(-1, len(weights))[:, usable], weights[usable] / weights.sum(), top + np.log(weights.mean())

    cloud = property(lambda self: self._typical[0])
    weights = property(lambda self: self._typical[1])
    log_total = property(lambda self: self._typical[2])

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        means = means_in(statistics)
        if len(means) <= 60:
            self._adapt([mean.args[0] for mean in means], 5 if self.final else 3)
        tally = Tally(means, self.top if np.isfinite(self.top) else 0.0)
        for _ in range(_BATCHES):
            tally.add(self._batch(min(self.size, 2_000_000 // (len(means) + 1)))[0])
        return tally.estimates(statistics)
