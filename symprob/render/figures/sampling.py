"""A curve's heights, and the part of its domain where it is worth seeing.

Heights are balls until they have been scaled, so the likelihood of a large sample does not underflow.
"""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise

import sympy as sp
from flint import arb, ctx
from sympy.core.relational import Relational

from symprob.derivation.figures import Curve
from symprob.exact.balls import ball
from symprob.exact.logic import SIGNS, as_pieces

Points = list[tuple[float, float]]

_PRECISION = 128
_SEARCH_POINTS = 48
_ZOOMS = 14
_VISIBLE = 0.003
_FARTHEST_POWER = 9
_POLE = 5


class Sampler:
    """A curve as a function of floats."""

    def __init__(self, curve: Curve, variable: sp.Symbol) -> None:
        self.curve, self.variable = curve, variable
        height = sp.piecewise_fold(as_pieces(curve.height))
        self.pieces = [piece.args for piece in height.args] if isinstance(height, sp.Piecewise) else [(height, sp.true)]
        with ctx.workprec(_PRECISION):
            costly = height.atoms(sp.Integral, sp.Sum, sp.CRootOf)
            self.constants = {part: ball(part) for part in costly if not part.free_symbols}
        self.known: dict[float, arb] = {}

    def height(self, x: float) -> arb:
        if x not in self.known:
            point = {**self.constants, self.variable: arb(x)}
            with ctx.workprec(_PRECISION):
                value = next((value for value, condition in self.pieces if _holds(condition, point)), sp.S.Zero)
                self.known[x] = ball(value, point).mid()
        return self.known[x]

    def abscissas(self, low: float, high: float, count: int) -> list[float]:
        """Evenly spaced points; whole numbers if the curve is discrete."""
        places = (low + (high - low) * place / count for place in range(count + 1))
        return sorted({float(round(x)) for x in places}) if self.curve.discrete else list(places)

    def relative(self, abscissas: Iterable[float]) -> Points:
        """The curve, or what it is the logarithm of, as a share of its greatest height there."""
        heights = [(x, self.height(x).exp().mid() if self.curve.logarithmic else self.height(x)) for x in abscissas]
        finite = [(x, height) for x, height in heights if height.is_finite()]
        top = max((abs(height) for _, height in finite), default=0) or 1
        return [(x, float(height / top)) for x, height in finite]

    def window(self, low: float, high: float, marks: list[float]) -> tuple[float, float]:
        """The interval outside which the curve is too low, or too flat, to see."""
        abscissas = self._search(low, high, marks)
        for _ in range(_ZOOMS):
            points = self.relative(abscissas)
            seen = self._seen(points)
            if not seen:
                return (low, high) if math.isfinite(high - low) else (max(low, -1), max(low, -1) + 2)
            start, end = points[max(seen[0] - 1, 0)][0], points[min(seen[-1] + 1, len(points) - 1)][0]
            settled = end - start > 0.8 * (abscissas[-1] - abscissas[0]) and len(abscissas) <= 2 * _SEARCH_POINTS
            if settled:
                break
            peak = max(points, key=lambda point: point[1])[0]
            abscissas = sorted({*self.abscissas(start, end, _SEARCH_POINTS), peak})
        return start, end

    def _search(self, low: float, high: float, marks: list[float]) -> list[float]:
        if math.isfinite(high - low):
            return sorted({*self.abscissas(low, high, 2 * _SEARCH_POINTS), *marks})
        edges = (float(side) for _, condition in self.pieces for side in condition.atoms(sp.Number) if side.is_finite)
        anchor = next(filter(math.isfinite, (low, high, 0)))
        steps = [10 ** (power / 6) for power in range(-6 * _FARTHEST_POWER, 6 * _FARTHEST_POWER)]
        places = {anchor, *marks, *edges, *(anchor + sign * step for step in steps for sign in (-1, 1))}
        places |= {(a + b) / 2 for a, b in pairwise(sorted(places))} if self.pieces[1:] else set()
        return sorted({float(round(x)) if self.curve.discrete else x for x in places if low <= x <= high})

    def _seen(self, points: Points) -> list[int]:
        if self.curve.cumulative:
            rises = [place for place, (a, b) in enumerate(pairwise(points)) if b[1] > _VISIBLE and a[1] < 1 - _VISIBLE]
            return rises and [rises[0] + 1, rises[-1]]
        least = _VISIBLE * self.ceiling(points)
        return [place for place, (_, height) in enumerate(points) if height > least]

    def ceiling(self, points: Points) -> float:
        """The greatest height worth showing: not that of a pole, where a density has little of its mass."""
        top = max((height for _, height in points), default=0)
        curve = self.curve
        if curve.relative or curve.logarithmic or curve.discrete or curve.cumulative or len(points) < 3:
            return top
        masses = list(accumulate((b[0] - a[0]) * min(a[1], b[1]) for a, b in pairwise(points)))
        middle = next(place for place, mass in enumerate(masses) if mass >= masses[-1] / 2 or place == len(masses) - 1)
        return min(top, _POLE * max(points[middle][1], points[middle + 1][1])) or top

    def traced(self, low: float, high: float, count: int, marks: list[float]) -> Points:
        """Points on the curve, which come closer where it jumps or is steep."""
        # A mark may be at a jump, and have been rounded to the wrong side of it.
        beside = (math.nextafter(mark, side) for mark in marks for side in (-math.inf, math.inf))
        abscissas = sorted({*self.abscissas(low, high, count), *marks, *(() if self.curve.discrete else beside)})
        for _ in range(0 if self.curve.discrete else 5):
            steep = (a[0] / 2 + b[0] / 2 for a, b in pairwise(self.relative(abscissas)) if abs(a[1] - b[1]) > 0.08)
            abscissas = sorted({*abscissas, *steep})
        if self.curve.relative:
            return self.relative(abscissas)
        return [(x, float(self.height(x))) for x in abscissas if math.isfinite(float(self.height(x)))]


def _holds(condition: sp.Basic, point: dict[sp.Basic, arb]) -> bool:
    if isinstance(condition, Relational):
        gap = (ball(condition.lhs, point) - ball(condition.rhs, point)).mid()
        return (int(gap > 0) - int(gap < 0)) in SIGNS[condition.rel_op]
    if isinstance(condition, sp.And | sp.Or):
        return (all if isinstance(condition, sp.And) else any)(_holds(part, point) for part in condition.args)
    return condition is sp.true
