"""Importance sampling of a plan's outcomes.

With few variables they are shifted lattices in the unit cube, on axes that pilot runs bend toward where the integrand
is large (Lepage's VEGAS). With many they are a plain simulation.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.batches import OutcomeBatch
from symprob.checking.plans.conditional_laws import DensityLaw, LogWeightedValues, UrnLaw
from symprob.checking.plans.plan import Plan
from symprob.checking.plans.stage import PlanStage
from symprob.thresholds.checking import AXIS_BINS, LATTICE_AXES, SHUFFLED_ITEMS

# numpy's generators, which take a family's parameters in their declared order and then the size.
GENERATORS: dict[str, Callable[..., Array]] = {
    "Bernoulli": lambda rng, p, size: rng.random(size) < p,
    "Binomial": lambda rng, n, p, size: rng.binomial(np.asarray(n, int), p, size),
    "Die": lambda rng, n, size: np.floor(rng.random(size) * n) + 1,
    "Geometric": np.random.Generator.geometric,
    "NegativeBinomial": lambda rng, r, p, size: rng.poisson(rng.gamma(r, (1 - p) / p, size)),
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


def lattice(size: int, shifts: Iterable[float]) -> list[Array]:
    """The coordinates of points in the unit cube: even steps on the first axis, and irrational ones on the others."""
    steps = [1 / size, *np.sqrt([2, 3, 5, 7, 11, 13, 17])]
    unwrapped = (np.arange(size) * step + shift for shift, step in zip(shifts, steps, strict=False))
    return [axis - np.floor(axis) for axis in unwrapped]


def _adapted_edges(edges: Array, bins: Array, importance: Array) -> Array:
    """New edges for an axis, whose bins are equally important. Every stretch of it keeps a little weight."""
    need = np.sqrt(np.bincount(bins, (importance / importance.max()) ** 2, AXIS_BINS))
    need = np.convolve(np.pad(need, 1, "edge"), [0.15, 0.7, 0.15], "valid") ** 0.85
    running = np.r_[0, np.cumsum(0.9 * need / need.sum() + 0.04 / AXIS_BINS + 0.06 * np.diff(edges))]
    return np.interp(np.linspace(0, running[-1], AXIS_BINS + 1), running, edges)


def _deck_size(urn: UrnLaw) -> int:
    """How many items the urn holds, if they can be shuffled as a deck; otherwise 0."""
    size = sp.Add(*urn.counts)
    return int(size) if size.is_Integer and size <= SHUFFLED_ITEMS and not sp.Tuple(*urn.values).free_symbols else 0


class ImportanceSampler:
    """Draws batches, in which `aliases` name the targets. `cost` is the work of one outcome."""

    def __init__(self, plan: Plan, aliases: Mapping[sp.Symbol, sp.Expr], rng: np.random.Generator) -> None:
        self.plan, self.aliases, self.rng = plan, aliases, rng
        self.axes = [stage.variable for stage in plan.free]
        self.edges = {axis: np.linspace(0, 1, AXIS_BINS + 1) for axis in self.axes}
        urns = {stage.variable: stage.source for stage in plan.stages if isinstance(stage.source, UrnLaw)}
        sizes = {variable.siblings[0]: _deck_size(urn) for variable, urn in urns.items() if not urn.earlier}
        self.decks = {first: size for first, size in sizes.items() if size}
        self.on_lattice = max([len(self.axes), *(len(urn.values) for urn in urns.values())]) <= LATTICE_AXES
        self.cost = (
            1 + len(plan.stages) * (8 if self.on_lattice else 1) + sum(len(data.counts) for data in plan.samples)
        )
        # A deck is laid out once, but any other urn has each of its values weighed at every draw.
        self.cost += sum(self.decks.values()) // 16
        self.cost += sum(len(u.values) * len(urns) // 4 for v, u in urns.items() if v.siblings[0] not in self.decks)

    def _uniforms(self, size: int) -> dict[sp.Symbol, Array]:
        """A randomly shifted lattice, with its even steps on the last axis."""
        return dict(zip(self.axes[::-1], lattice(size, self.rng.random(len(self.axes))), strict=True))

    def _draw_directly(
        self, stage: PlanStage, columns: ArrayEvaluator, size: int, decks: dict[sp.Symbol, Array]
    ) -> LogWeightedValues | None:
        """The stage's values, unless they are to be placed along an axis."""
        source = stage.source
        if stage.pin is not None:
            return stage.pinned(columns)
        if stage.formula is not None:
            return LogWeightedValues(columns(stage.formula), 0.0)
        if self.on_lattice:
            return None
        family = source.family if isinstance(source, DensityLaw) else None
        if family and type(family).__name__ in GENERATORS and np.all(columns(family.requirement())):
            values = GENERATORS[type(family).__name__](self.rng, *map(columns, family.parameters), size)
            return LogWeightedValues(values.astype(float), 0.0)
        if isinstance(source, UrnLaw) and (urn := stage.variable.siblings[0]) in self.decks:
            # Fisher and Yates's shuffle, one swap for each draw.
            dealt, rows = len(source.earlier), np.arange(size)
            if not dealt:
                items = np.repeat(np.arange(len(source.values), dtype=np.int16), [*map(int, source.counts)])
                decks[urn] = np.tile(items, (size, 1))
            picks = self.rng.integers(dealt, decks[urn].shape[1], size)
            cards = decks[urn][rows, picks]
            decks[urn][rows, picks] = decks[urn][:, dealt]
            return LogWeightedValues(np.array([*map(columns, source.values)])[cards], 0.0)
        return None

    def batch(self, size: int) -> tuple[OutcomeBatch, dict[sp.Symbol, tuple[Array, Array]]]:
        """A batch, and for each axis the bin of each outcome and the weight that the axis gave it."""
        columns, log_weights, fringe = ArrayEvaluator(self.aliases), np.full(size, -np.log(size)), np.zeros(size, bool)
        decks: dict[sp.Symbol, Array] = {}
        uniforms = self._uniforms(size) if self.on_lattice else {}
        binned = {}
        for stage in self.plan.stages:
            axis = stage.variable
            found = self._draw_directly(stage, columns, size, decks)
            if found is None:
                within, bins = np.modf((uniforms[axis] if self.on_lattice else self.rng.random(size)) * AXIS_BINS)
                bins, widths = bins.astype(int), np.diff(self.edges[axis])
                u = self.edges[axis][bins] + within * widths[bins]
                found = stage.source.draw_values(columns, u, 0.1 if self.on_lattice else 0.0)
                if np.ndim(found.log_weights) or self.on_lattice:
                    found = found._replace(log_weights=found.log_weights + np.log(widths * AXIS_BINS)[bins])
                    binned[axis] = bins, found.log_weights
            columns.known[axis] = found.values
            log_weights, fringe = log_weights + found.log_weights, fringe | found.fringe
        log_weights = log_weights + self.plan.log_evidence(columns)
        return OutcomeBatch(columns, np.where(log_weights < np.inf, log_weights, -np.inf), fringe), binned

    def adapt(self, quantities: Sequence[sp.Expr], rounds: int, size: int) -> None:
        """Move the bins of each axis, by pilot runs, toward where the evidence and the quantities weigh most."""
        for round_ in range(rounds):
            batch, binned = self.batch(min(size, 8192))
            top = batch.log_weights.max()
            if not binned:
                return
            parts = [np.abs(batch.terms(quantity, top)) for quantity in (sp.S.One, *quantities)]
            shares = [part / part.sum() for part in parts if 0 < part.sum() < np.inf]
            # An axis first learns its own variable's law, which needs no luck on the other axes.
            alone = not self.on_lattice or (not quantities and round_ < 2 and len(self.axes) > 2)
            for axis, (bins, own) in binned.items():
                if alone and np.isfinite(own).any():
                    own = np.where(np.isfinite(own), own, -np.inf)
                    self.edges[axis] = _adapted_edges(self.edges[axis], bins, np.exp(own - own.max()))
                elif shares:
                    self.edges[axis] = _adapted_edges(self.edges[axis], bins, shares[0] + np.mean(shares, 0) * 2)
