"""The sample median as a maximiser: it has the least total absolute deviation, as a Laplace location needs."""

from bisect import bisect_left, bisect_right
from functools import cache
from itertools import accumulate
from math import gcd

import sympy as sp

from symprob.derivation.formula import listed, show
from symprob.derivation.steps import step
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling
from symprob.exact.derivative import derivative
from symprob.exact.logic import compare
from symprob.exact.roots.deciding import UndecidedSign
from symprob.thresholds.estimation import MOST_ROWS_SHOWN

Medians = tuple[Peak, sp.Expr, list[sp.Expr]]
"""The median, or the interval of them, the total distance from it, and the values in order if they are few."""


class MedianDeviation(sp.Dummy):
    """A letter for the total distance of a sample from its median, which is `stated`."""

    __slots__ = ("stated",)
    written = property(lambda self: show(self.stated))


@cache
def _distance_symbol(total: sp.Expr) -> MedianDeviation:
    letter = MedianDeviation("D", nonnegative=True)
    letter.stated = total
    return letter


def median_maximum(objective: Objective) -> Maximum | None:
    """The maximum of a negative multiple of the sum of |x_i - θ|, over the whole line."""
    if objective.domain or not objective.log.has(sp.Abs):
        return None
    (x,) = objective.unknowns
    rest, moving = objective.log.as_independent(x, as_Add=True)
    scale, distances = moving.as_independent(x, as_Add=False)
    scale, distances = (-scale, -distances) if moving.is_Add else (scale, distances)
    if objective.ranges.sign(scale) != -1:
        return None
    general = isinstance(distances, sp.Sum)
    found = _median_of_general_sample(distances, x, objective.ranges) if general else _median_of_numbers(distances, x)
    if found is None:
        return None
    peak, least, ordered = found
    result = objective.notation.estimates(peak.free or peak.values)
    words = {"unknown": x, "function": objective.notation.function}
    steps = [step("maximum.in_order", listed(ordered))] if ordered else []
    return Maximum((peak,), lambda: rest + scale * least, lambda: [*steps, step("maximum.median", result, **words)])


def _between(x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Peak:
    return Peak({x: low}) if low == high else Peak({x: x}, {x: sp.Interval(low, high)})


def _centre(distance: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The point that a term is the distance from."""
    if not isinstance(distance, sp.Abs) or (slope := derivative(distance.args[0], x)) not in (1, -1):
        return None
    return x - slope * distance.args[0]


def _median_of_numbers(distances: sp.Expr, x: sp.Symbol) -> Medians | None:
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(distances)]
    counted = [(_centre(distance, x), count) for count, distance in terms]
    if not all(point is not None and point.is_Rational and count.is_Integer and count > 0 for point, count in counted):
        return None
    points, counts = zip(*sorted(counted), strict=True)
    running = list(accumulate(counts))
    low, high = (points[find(running, running[-1] / 2)] for find in (bisect_left, bisect_right))
    repeats = [count // gcd(*counts) for count in counts]
    ordered = (
        [p for p, n in zip(points, repeats, strict=True) for _ in range(n)] if sum(repeats) <= MOST_ROWS_SHOWN else []
    )
    return _between(x, low, high), sp.Add(*(count * abs(point - low) for point, count in counted)), ordered


def _median_of_general_sample(distances: sp.Sum, x: sp.Symbol, ranges: Assumptions) -> Medians | None:
    observation, size = _centre(distances.function, x), distances.limits[0][2]
    if not isinstance(observation, sp.Indexed):
        return None
    ordered = sp.IndexedBase(f"{observation.base}_sorted", real=True)
    odd, even = (compare(sp.Mod(size, 2), "==", rest) for rest in (1, 0))
    if not (ranges.holds(odd) or ranges.holds(even)):
        raise UndecidedSign(sp.Mod(size, 2), [odd, even])
    low, high = [(size + 1) / 2] * 2 if ranges.holds(odd) else (size / 2, size / 2 + 1)
    # Every median is at the same total distance, so one formula serves both parities.
    least = _distance_symbol(distances.xreplace({x: ordered[ceiling(size / 2)]}))
    return _between(x, ordered[low], ordered[high]), least, []
