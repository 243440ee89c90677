"""The test of a claimed maximum of a likelihood or a posterior density: a global search for a higher point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
import sympy as sp

from symprob.checking.estimators.differential_evolution import highest_points
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.checking.verdict import (
    HasAnswer,
    NothingFits,
    Verdict,
    agrees,
    refuted,
    rounded_numeral,
    undecided,
)
from symprob.derivation.formula import assignments
from symprob.errors import Unsolved
from symprob.exact import constants
from symprob.exact.constants import is_infinite
from symprob.families.distribution import components_of

_NEAR = 1e-3


def points_of_estimate(value: sp.Basic) -> list[tuple[sp.Expr, ...]]:
    """The points of an estimate, or a few of them if they fill an interval or a box."""
    if isinstance(value, sp.FiniteSet | sp.Union):
        return [point for part in value.args for point in points_of_estimate(part)]
    if isinstance(value, sp.Interval):
        low = value.start if not is_infinite(value.start) else constants.minimum(value.end, 0) - 5
        high = value.end if not is_infinite(value.end) else constants.maximum(low, 0) + 5
        return [(low + (high - low) * sp.Rational(share, 1000),) for share in (1, 377, 999)]
    if isinstance(value, sp.ProductSet):
        return [sum(parts, ()) for parts in product(*map(points_of_estimate, value.sets))]
    if isinstance(value, sp.Set):
        raise Unsolved("checking.no_method")
    return [components_of(value)]


def _includes(value: sp.Basic, point: Array) -> bool:
    """Whether an estimate includes a point, as nearly as a search can find one."""
    if isinstance(value, sp.FiniteSet | sp.Union):
        return any(_includes(part, point) for part in value.args)
    if isinstance(value, sp.ProductSet | sp.Tuple):
        return all(_includes(part, x[None]) for part, x in zip(value.args, point, strict=True))
    low, high = map(float_value, value.args[:2] if isinstance(value, sp.Interval) else (value, value))
    return bool(np.isclose(point[0], np.clip(point[0], low, high), rtol=_NEAR, atol=1e-5))


@dataclass(frozen=True)
class SearchObjective:
    """An objective function: a log-density's `height` at rows of `parameters`, of which the `targets` are functions.

    If there are `candidates`, no other rows are tried, and a maximum could lie a relative `step` from the best.
    """

    height: Callable[[Array], Array]
    parameters: Sequence[sp.Symbol]
    targets: Sequence[sp.Expr]
    cheap: bool = True
    candidates: Array = None
    step: float = 1e-7

    @property
    def whole(self) -> Array:
        return np.array([bool(parameter.is_integer) for parameter in self.parameters])

    def targets_at(self, points: Array) -> Array:
        columns = ArrayEvaluator.of_rows(self.parameters, points)
        return np.stack([np.broadcast_to(columns(target), len(points)) for target in self.targets], -1)

    def start(self, claimed: Array, otherwise: Array) -> Array:
        """A row of parameters, with the claimed value for each that is a target."""
        given = dict(zip(self.targets, claimed, strict=True))
        return np.array([given.get(parameter, otherwise[k]) for k, parameter in enumerate(self.parameters)])

    def search(self, start: Array, height: Callable[[Array], Array] | None = None) -> tuple[Array, Array]:
        """The highest points found and their heights, the best first."""
        if self.candidates is not None:
            peaks = np.fmax((height or self.height)(self.candidates), -np.inf)
            return self.candidates[np.argsort(-peaks)], -np.sort(-peaks)
        return highest_points(height or self.height, self.whole, start, cheap=self.cheap)

    def rounding_noise(self, summit: Array) -> float:
        """How much rounding moves the height near a point, where large terms may cancel."""
        if self.candidates is not None:
            return 0.0
        moves = np.where(self.whole, 0, np.linspace(-1e-12, 1e-12, 41)[:, None])
        heights = self.height(summit * (1 + moves))
        return min(4 * float(np.ptp(heights[np.isfinite(heights)])), 1.0)

    def profile(self, claimed: Array, summit: Array) -> float:
        """The profile likelihood: the greatest height where the targets have the claimed values; nan if in doubt."""
        start = self.start(claimed, summit)
        fixed = np.array([parameter in self.targets for parameter in self.parameters])
        if (self.whole & (start != np.round(start))).any():
            return -np.inf

        def penalised(points: Array) -> Array:
            points = np.where(fixed, start, points)
            misses = (self.targets_at(points) - claimed) / (np.abs(claimed) + 1e-3)
            return self.height(points) - 1e7 * (misses**2).sum(-1)

        if fixed.all():
            return float(penalised(start[None])[0])
        _, peaks = self.search(start, penalised)
        return float(peaks[0]) if len(peaks) > 1 and peaks[0] - peaks[1] < 1e-7 else np.nan


def check_maximum(landscape: SearchObjective, value: sp.Basic) -> Verdict:
    """The verdict that the value is the targets at the highest point, or the set of them at all the highest."""
    if value is sp.nan:
        return _test_no_maximum(landscape)
    claimed = float_rows(points_of_estimate(value))
    if not np.isfinite(claimed).all():
        raise Unsolved("checking.no_evaluation", expression=value)
    tops, peaks = landscape.search(landscape.start(claimed[0], np.full(len(landscape.parameters), np.nan)))
    if not np.isfinite(peaks[0]):
        raise Unsolved("checking.evidence_missed")
    estimates = landscape.targets_at(tops[peaks > peaks[0] - 1e-9])
    noise = max(1e-8, landscape.step**2 / 10) + 1e-11 * abs(peaks[0]) + landscape.rounding_noise(tops[0])
    near = np.isclose(estimates[:, None], claimed, rtol=_NEAR, atol=1e-5).all(-1)
    for point, found in zip(claimed, near.any(0), strict=True):
        pinned = set(landscape.parameters) <= set(landscape.targets)
        gain = 0.0 if found and not pinned else peaks[0] - landscape.profile(point, tops[0])
        if found and gain == np.inf:
            # The highest points tend to an end that is excluded, so these data have no estimate.
            return Verdict("undecided", NothingFits())
        if gain > 1e-3 and np.allclose(estimates[0], point, rtol=1e-7, atol=0):
            # The height jumps here, and the point counts as an end of the higher piece.
            return undecided("checking.flat")
        if gain > noise * (1 if pinned else 100):
            where = assignments(dict(zip(landscape.parameters, map(rounded_numeral, tops[0]), strict=True)))
            return refuted("checking.not_maximum", gain=rounded_numeral(gain) if gain < np.inf else sp.oo, point=where)
        if np.isnan(gain):
            return undecided("checking.flat")
    if not all(_includes(value, image) for image in estimates) or _plateau_goes_on(landscape, value, peaks[0]):
        return undecided("checking.flat")
    misses = np.abs(estimates[:, None] - claimed) / np.maximum(np.abs(claimed), 1e-2)
    return agrees("checking.by_search", max(min(misses.max(-1).min(-1).max(), _NEAR), landscape.step))


def _plateau_goes_on(landscape: SearchObjective, value: sp.Basic, peak: float) -> bool:
    """Whether the height is still at its peak just beyond an end of an interval."""
    if not isinstance(value, sp.Interval) or list(landscape.targets) != list(landscape.parameters):
        return False
    ends = np.array([float_value(value.start), float_value(value.end)])
    beyond = ends + _NEAR * np.array([-1, 1]) * min(ends[1] - ends[0], 1)
    return bool(np.any(landscape.height(beyond[np.isfinite(ends), None]) > peak - 1e-12))


def _test_no_maximum(landscape: SearchObjective) -> Verdict:
    """The verdict that the height is nowhere positive, has no bound, or tends to its bound where it is not reached."""
    tops, peaks = landscape.search(np.full(len(landscape.parameters), np.nan))
    top, peak = tops[0], peaks[0]
    if not np.isfinite(peak) or np.abs(top).max() > 1e6:
        return agrees("checking.no_summit", None)
    simple = np.array([float(Fraction(x).limit_denominator(1000)) for x in top])
    if np.allclose(simple, top, 1e-7) and not np.isfinite(landscape.targets_at(simple[None])).all():
        return agrees("checking.no_image", None)
    # Floats make a plateau of a slope that runs on to infinity, or to a zero that is excluded.
    axes, level = np.eye(len(top))[simple != 0], peak - 1e-9
    outward, inward, zero = (landscape.height(top * factors) > level for factors in (1e3**axes, 1e-3**axes, 1 - axes))
    unreached = np.allclose(simple, top, 1e-7) and not abs(landscape.height(simple[None])[0] - peak) < 1e-3
    if unreached or outward.any() or (inward & ~zero).any():
        return agrees("checking.no_summit", None)
    # With more parameters, an infinite ridge may be too narrow to find.
    if len(top) == 1 and np.isfinite(landscape.targets_at(tops)).all() and len(peaks) > 1 and peak - peaks[-1] < 1e-9:
        # A summit is neither the edge of a jump, nor a ripple of rounding on a plateau.
        near, far = (peak - landscape.height(top * (1 + step * np.array([[-1], [1]]))) for step in (1e-4, 0.1))
        if np.all((near < 1e-3) & (far > 1e-5)):
            return Verdict("refuted", HasAnswer())
    return undecided("checking.no_cause")
