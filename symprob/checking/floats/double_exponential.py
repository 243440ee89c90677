"""Double exponential maps of (0, 1) onto any interval, which give tails and singular ends their share of points."""

from typing import Any

import numpy as np

# Points reach e^±74 times the scale, or e^21 on the integers, where factorials lose their digits. The outer third of
# that reach is the fringe: a sum or an integral that converges in time gets nothing from it.
_REACH, _WHOLE_REACH = 74.0, 21.0
# A point this near an end, relatively, is on the fringe too, since there may be a pole at the end.
CROWDING = 1e-9


def map_onto_interval(
    u: Any, low: Any, high: Any, centre: Any = 0.0, scale: Any = 1.0, crowding: float = CROWDING
) -> tuple[Any, Any, Any]:
    """Points between the bounds, the logarithm of dx/du, and which of them are on the fringe."""
    turn = (2 * u - 1) * np.arcsinh(_REACH)
    y = np.sinh(turn)
    has_low, has_high = np.isfinite(low), np.isfinite(high)
    if has_low.all() and has_high.all():
        x, log_slope = _onto_bounded(y, low, high)
    elif not (has_low.any() or has_high.any()):
        x, log_slope = centre + scale * np.sinh(y), np.log(scale * np.cosh(y))
    else:
        outward = np.where(has_low, low, high) + np.where(has_low, 1, -1) * scale * np.exp(y), np.log(scale) + y
        inward = _onto_bounded(y, low, high)
        x, log_slope = (np.where(has_low & has_high, *pair) for pair in zip(inward, outward, strict=True))
    # Near an end that is not zero, floats run out long before the reach does.
    crowded = np.minimum(np.abs(x - low), np.abs(high - x)) < crowding * np.abs(x)
    return x, log_slope + np.log(2 * np.arcsinh(_REACH) * np.cosh(turn)), crowded | (np.abs(y) > _REACH * 2 / 3)


def _onto_bounded(y: Any, low: Any, high: Any) -> tuple[Any, Any]:
    near = 1 / (1 + np.exp(np.abs(y)))
    width = high - low
    return np.where(y < 0, low + width * near, high - width * near), np.log(np.maximum(width, 0) * near * (1 - near))


def map_onto_integers(u: Any, low: Any, high: Any, centre: Any, scale: Any) -> tuple[Any, Any, Any]:
    """As `map_onto_interval`, for integers: each is the floor of the points in a unit interval."""
    first, last = (
        np.arcsinh(np.clip(np.arcsinh((end - centre) / scale), -_WHOLE_REACH, _WHOLE_REACH)) for end in (low, high + 1)
    )
    turn = first + u * (last - first)
    y = np.sinh(turn)
    log_slope = np.log(scale * np.cosh(y) * np.cosh(turn) * (last - first))
    return np.floor(centre + scale * np.sinh(y)), log_slope, np.abs(y) > _WHOLE_REACH * 2 / 3
