"""A source is one variable's conditional distribution, given the variables before it, in floating point.

It can list its values, turn uniform numbers into weighted values, and give the density at a value that was observed.
Weights are logarithms.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value, is_beyond_floats
from symprob.checking.floats.double_exponential import CROWDING, map_onto_integers, map_onto_interval
from symprob.errors import Unsolved
from symprob.families.distribution import Distribution
from symprob.thresholds.checking import ARRAY_CELLS, LISTED_CONDITIONAL_VALUES, LISTED_VALUES

_FAR_COUNT, _LOST_COUNT = 1e8, 1e12


class LogWeightedValues(NamedTuple):
    """Values, their weights, and which lie on the fringe beyond which nothing was looked at."""

    values: Array
    log_weights: Array
    fringe: Array = np.False_


def _stack_rows(parts: list[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*map(np.atleast_1d, parts)))


def _pick_options(options: LogWeightedValues, u: Array, share: float) -> LogWeightedValues:
    """Inverse transform sampling from a list of values."""
    chances = np.exp(options.log_weights)
    odds = chances if not share else (1 - share) * chances + share * (chances > 0) / (chances > 0).sum(0)
    running = np.cumsum(odds, 0)
    if running.shape[1] == 1:
        index = np.searchsorted(running[:-1, 0], u * running[-1], "right")
    else:
        index = (running[:-1] <= u * running[-1]).sum(0)

    def at(table: Array) -> Array:
        return table[index, 0] if table.shape[1] == 1 else table[index, np.arange(len(u))]

    return LogWeightedValues(at(options.values), np.log(at(chances / odds) * running[-1]) if share else 0.0)


class ConditionalLaw:
    discrete = True

    def list_values(self, columns: ArrayEvaluator, most: int = ARRAY_CELLS) -> LogWeightedValues:
        """Every value, a row for each, unless that makes more than `most` cells."""
        raise Unsolved("checking.too_large")

    def draw_values(self, columns: ArrayEvaluator, u: Array, share: float) -> LogWeightedValues:
        """A weighted value for each uniform number. A `share` of them ignores the weights, to meet rare values."""
        return _pick_options(self.list_values(columns), u, share)

    def log_density(self, columns: ArrayEvaluator, x: Array) -> Array:
        """The logarithm of the mass or the density."""
        values, log_weights, _ = self.list_values(columns)
        return np.log(sum(columns.equal(v, x) * np.exp(w) for v, w in zip(values, log_weights, strict=True)))

    def is_atom(self, columns: ArrayEvaluator, x: Array) -> Array:
        """Where the height is a mass."""
        return self.discrete


@dataclass(frozen=True)
class ListedLaw(ConditionalLaw):
    values: tuple[sp.Expr, ...]
    weights: tuple[sp.Expr, ...]

    def list_values(self, columns: ArrayEvaluator, most: int = ARRAY_CELLS) -> LogWeightedValues:
        if any(map(is_beyond_floats, self.values)):
            raise Unsolved("checking.too_large")
        return LogWeightedValues(
            _stack_rows([*map(columns, self.values)]), _stack_rows([*map(columns.log, self.weights)])
        )


@dataclass(frozen=True)
class UrnLaw(ConditionalLaw):
    """A draw without replacement, after the `earlier` ones. Entries with one value lose an item in these `shares`."""

    values: tuple[sp.Expr, ...]
    counts: tuple[sp.Expr, ...]
    shares: tuple[sp.Expr, ...]
    earlier: tuple[sp.Symbol, ...]

    def list_values(self, columns: ArrayEvaluator, most: int = ARRAY_CELLS) -> LogWeightedValues:
        values = _stack_rows([*map(columns, self.values)])
        taken = sum(values == columns(drawn) for drawn in self.earlier)
        left = _stack_rows([*map(columns, self.counts)]) - taken * _stack_rows([*map(columns, self.shares)])
        return LogWeightedValues(values, np.log(np.maximum(left, 0) / left.sum(0)))


@dataclass(frozen=True)
class DensityLaw(ConditionalLaw):
    """A density, or a mass on the integers, as a formula in `variable` that is zero off the support."""

    variable: sp.Symbol
    density: sp.Expr
    low: sp.Expr
    high: sp.Expr
    discrete: bool
    mean: sp.Expr = sp.nan
    variance: sp.Expr = sp.nan
    family: Distribution | None = None
    crowding: float = CROWDING

    def _bounds_centre_scale(self, columns: ArrayEvaluator) -> tuple[Array, Array, Array, Array]:
        """The centre and the scale are guesses, which only say where values are looked for."""
        low, high, mean = columns(self.low), columns(self.high), columns(self.mean)
        spread = np.sqrt(columns(self.variance))
        if self.discrete:
            low, high, spread = np.ceil(columns.whole(low)), np.floor(columns.whole(high)), spread + 1
        centre = np.clip(np.where(np.isfinite(mean), mean, 0.0), low, high)
        return low, high, centre, np.where(np.isfinite(spread) & (spread > 0), spread, 1.0)

    @cached_property
    def magnitude(self) -> float:
        """The size of the terms that cancel in the density's logarithm, or of the values beside their spread."""
        numbers = list(self.family.parameters) if self.family else []
        numbers += [self.low, self.high] if self.discrete else []
        numbers += [self.mean / sp.sqrt(self.variance)] if self.mean.is_number and self.variance.is_number else []
        sizes = [abs(float_value(number)) for number in numbers if number.is_number]
        return max((size for size in sizes if np.isfinite(size)), default=0.0)

    def list_values(self, columns: ArrayEvaluator, most: int = ARRAY_CELLS) -> LogWeightedValues:
        low, high, centre, scale = self._bounds_centre_scale(columns)
        reach = 40 * scale + 30 if self.family else 300
        first, last = np.maximum(low, np.floor(centre - reach)), np.minimum(high, np.ceil(centre + reach))
        count = np.nanmax(last - first, initial=0) + 1
        if not self.discrete or count > LISTED_VALUES or count * np.size(last - first + centre) > most:
            return super().list_values(columns)
        values = first + np.arange(count)[:, None]
        fringe = ((last < high) & (values > centre + 0.8 * reach)) | ((first > low) & (values < centre - 0.8 * reach))
        return LogWeightedValues(values, np.where(values <= last, self.log_density(columns, values), -np.inf), fringe)

    def draw_values(self, columns: ArrayEvaluator, u: Array, share: float) -> LogWeightedValues:
        low, high, centre, scale = self._bounds_centre_scale(columns)
        listable = LISTED_CONDITIONAL_VALUES if np.size(centre) > 1 else min(40 * np.min(scale), LISTED_VALUES)
        if self.discrete and np.max(high - low) < listable:
            return super().draw_values(columns, u, share)
        frame = u, low, high, centre, scale
        x, log_slope, fringe = map_onto_integers(*frame) if self.discrete else map_onto_interval(*frame, self.crowding)
        if self.discrete and np.size(centre) > 1:
            # A random parameter can carry a count to where rounding is all that is left of its mass.
            log_slope, fringe = np.where(abs(x) > _LOST_COUNT, -np.inf, log_slope), fringe | (abs(x) > _FAR_COUNT)
        return LogWeightedValues(x, log_slope + self.log_density(columns, x), fringe)

    def log_density(self, columns: ArrayEvaluator, x: Array) -> Array:
        if not self.discrete:
            return columns.with_values({self.variable: x}).log(self.density)
        x = columns.whole(x)
        return np.where(x == np.floor(x), columns.with_values({self.variable: x}).log(self.density), -np.inf)


@dataclass(frozen=True)
class CdfLaw(ConditionalLaw):
    """A distribution function in `variable`, which may jump. It is sampled by inversion."""

    variable: sp.Symbol
    cdf: sp.Expr
    discrete = False

    def _cdf_at(self, columns: ArrayEvaluator, x: Array) -> Array:
        return ArrayEvaluator({**columns.known, self.variable: x}, tolerance=0)(self.cdf)

    def draw_values(self, columns: ArrayEvaluator, u: Array, share: float) -> LogWeightedValues:
        # Bisection on the floats in their own order ends exactly on a jump.
        def number(rank: Array) -> Array:
            return np.sign(rank) * np.abs(rank).view(float)

        level, log_slope, _ = map_onto_interval(u, np.float64(0), np.float64(1))
        kept = np.clip(level, 1e-14, 1 - 1e-14)
        high = np.full(len(u), np.float64(1e60).view(np.int64))
        low = -high
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            found = self._cdf_at(columns, number(middle))
            reached = np.where(np.isnan(found), middle > 0, found >= kept)
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        x = np.where(np.abs(number(high)) < 1e-300, 0.0, number(high))
        return LogWeightedValues(x, np.where(kept == level, log_slope, -np.inf), np.abs(level - 0.5) > 0.5 - 1e-9)

    def _jump(self, columns: ArrayEvaluator, x: Array) -> Array:
        before, after = (self._cdf_at(columns, side) for side in _either_side(x))
        return after - before

    def is_atom(self, columns: ArrayEvaluator, x: Array) -> Array:
        return self._jump(columns, x) > 1e-9

    def log_density(self, columns: ArrayEvaluator, x: Array) -> Array:
        # The support includes its ends, whichever side the formula gives them to.
        density = self.cdf.diff(self.variable)
        slope = np.maximum(*(columns.with_values({self.variable: side}).log(density) for side in _either_side(x)))
        return np.where(self.is_atom(columns, x), np.log(self._jump(columns, x)), slope)


def _either_side(x: Array) -> tuple[Array, Array]:
    nudge = 1e-12 * np.abs(x) + 1e-200
    return x - nudge, x + nudge


@dataclass(frozen=True)
class BranchingLaw(ConditionalLaw):
    """A mixture: one source where a condition on the earlier variables holds, and another elsewhere."""

    condition: sp.Basic
    then: ConditionalLaw
    otherwise: ConditionalLaw

    @property
    def sides(self) -> tuple[ConditionalLaw, ConditionalLaw]:
        return self.then, self.otherwise

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.then.discrete and self.otherwise.discrete

    def list_values(self, columns: ArrayEvaluator, most: int = ARRAY_CELLS) -> LogWeightedValues:
        chosen = np.atleast_1d(columns(self.condition))
        rows: list[tuple[Array, ...]] = []
        for taken, source in ((chosen, self.then), (~chosen, self.otherwise)):
            values, log_weights, fringe = source.list_values(columns, most)
            rows += zip(*np.broadcast_arrays(values, np.where(taken, log_weights, -np.inf), fringe), strict=True)
        return LogWeightedValues(*(_stack_rows(list(part)) for part in zip(*rows, strict=True)))

    def draw_values(self, columns: ArrayEvaluator, u: Array, share: float) -> LogWeightedValues:
        branches = zip(*(side.draw_values(columns, u, share) for side in self.sides), strict=True)
        return LogWeightedValues(*(np.where(columns(self.condition), *pair) for pair in branches))

    def is_atom(self, columns: ArrayEvaluator, x: Array) -> Array:
        return np.where(columns(self.condition), *(side.is_atom(columns, x) for side in self.sides))

    def log_density(self, columns: ArrayEvaluator, x: Array) -> Array:
        if self.then.discrete != self.otherwise.discrete:
            raise Unsolved("checking.no_method")
        return np.where(columns(self.condition), *(side.log_density(columns, x) for side in self.sides))
