"""Global maximisation by differential evolution, in several separate populations (islands)."""

from collections.abc import Callable

import numpy as np

from symprob.checking.floats.arrays import Array
from symprob.thresholds.checking import MAXIMUM_SEARCH_GENERATIONS, MAXIMUM_SEARCH_ISLANDS, MAXIMUM_SEARCH_STARTS


def highest_points(
    height: Callable[[Array], Array], whole: Array, hint: Array, *, cheap: bool = True
) -> tuple[Array, Array]:
    """The best point of each island and its height, the best first.

    `height` takes points as rows, and `whole` says which coordinates are integers. One island starts near `hint`,
    since a narrow range is hard to stumble on; it is the only one unless the height is `cheap`.
    """
    rng, width = np.random.default_rng(0), len(whole)
    islands, starts = (MAXIMUM_SEARCH_ISLANDS, MAXIMUM_SEARCH_STARTS) if cheap else (1, 40)
    size = 12 + 8 * width if cheap else 6 + 4 * width

    def heights(points: Array) -> Array:
        found = height(np.where(whole, np.round(points), points).reshape(-1, width)).reshape(points.shape[:-1])
        return np.where(np.isnan(found), -np.inf, found)

    shape = islands, starts, width
    points = rng.choice([-1, 1, 1], shape) * np.exp(rng.normal(0, 1, shape) * rng.choice([1, 3], (*shape[:2], 1)))
    jitter = rng.normal(size=shape[1:]) * (np.abs(hint) + 0.1) * 10 ** rng.uniform(-3, 0, (starts, 1))
    points[0] = np.where(np.isfinite(hint), hint + jitter, points[0])
    values = heights(points)
    best = np.argsort(-values)[:, :size]
    points, values = np.take_along_axis(points, best[..., None], 1), np.take_along_axis(values, best, 1)
    rows = np.arange(islands)[:, None]
    for _ in range(MAXIMUM_SEARCH_GENERATIONS * width if cheap else MAXIMUM_SEARCH_GENERATIONS // 3):
        a, b = (points[rows, rng.integers(size, size=values.shape)] for _ in range(2))
        leaders = points[rows, np.argsort(-values)[rows, rng.integers(size // 4, size=values.shape)]]
        steps = rng.uniform(0.4, 1, (*values.shape, 1)) * (leaders - points + a - b)
        # Rounding would otherwise leave a whole island on one integer for good.
        hops = rng.integers(-1, 2, points.shape)
        trials = points + steps + np.where(whole & (rng.random(points.shape) < 0.1), hops, 0)
        found = heights(trials)
        better = found >= values
        points, values = np.where(better[..., None], trials, points), np.where(better, found, values)
        if not (np.ptp(values, axis=1) > 1e-13 * (1 + np.abs(values).max(1))).any():
            break
    tops, peaks = points[rows[:, 0], values.argmax(1)], values.max(1)
    order = np.argsort(-peaks)
    return np.where(whole, np.round(tops), tops)[order], peaks[order]
