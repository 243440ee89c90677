"""Evaluating a curve for a plot, and finding the interval outside which it is too low or too flat to see.

Heights are balls until they have been scaled, so the likelihood of a large sample does not underflow.
"""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise

import sympy as sp
from flint import arb
from sympy.core.relational import Relational

from symprob.derivation.figures import Curve
from symprob.exact.balls import NO_BALL, ball
from symprob.exact.cases import pieces_in
from symprob.exact.logic import SIGNS, as_pieces, substituted
from symprob.exact.precision import working_precision
from symprob.thresholds import render as thresholds

Points = list[tuple[float, float]]


class CurveSampler:
    """The heights of one curve, in ball arithmetic, at abscissas that are floats."""

    def __init__(self, curve: Curve, variable: sp.Symbol, marks: list[float]) -> None:
        self.curve, self.variable = curve, variable
        height = sp.piecewise_fold(as_pieces(curve.height))
        self.pieces = pieces_in(height)
        self.steps = [part for part in height.atoms(sp.floor, sp.ceiling, sp.Mod) if part.free_symbols == {variable}]
        self.landmarks = _landmarks(height, variable, marks)
        costly = height.atoms(sp.Integral, sp.Sum, sp.CRootOf)
        with working_precision(thresholds.HEIGHT_BITS[0]):
            self.constants = {part: ball(part) for part in costly if not part.free_symbols}
        self.precisions = thresholds.HEIGHT_BITS[:1] if costly else thresholds.HEIGHT_BITS
        self.known: dict[float, arb] = {}

    def height(self, x: float) -> arb:
        """The curve at a point; not a number where that is not known well enough to draw."""
        if x not in self.known:
            self.known[x] = self._height(x)
        return self.known[x]

    def _height(self, x: float) -> arb:
        # A ball cannot tell on which side of a step its end lies.
        steps = {part: substituted(part, {self.variable: sp.Rational(x)}) for part in self.steps}
        for precision in self.precisions:
            with working_precision(precision):
                point = {**self.constants, self.variable: arb(x), **{part: ball(at) for part, at in steps.items()}}
                tried = ((value, _holds(condition, point)) for value, condition in self.pieces)
                value, holds = next((piece for piece in tried if piece[1] is not False), (sp.S.Zero, True))
                found = ball(value, point) if holds else NO_BALL
                if found.rel_accuracy_bits() > 30 or (precision == self.precisions[-1] and found.rad() < 1e-9):
                    return found.mid()
        return NO_BALL

    def abscissas(self, low: float, high: float, count: int) -> list[float]:
        """Evenly spaced points; whole numbers if the curve is discrete."""
        places = (*(low + (high - low) * place / count for place in range(count)), high)
        return sorted({float(round(x)) for x in places}) if self.curve.discrete else list(places)

    def relative(self, abscissas: Iterable[float]) -> Points:
        """The curve, or what it is the logarithm of, as a share of its greatest height there."""
        heights = [(x, self.height(x).exp().mid() if self.curve.logarithmic else self.height(x)) for x in abscissas]
        finite = [(x, height) for x, height in heights if height.is_finite()]
        top = max((abs(height) for _, height in finite), default=0) or 1
        return [(x, float(height / top)) for x, height in finite]

    def window(self, low: float, high: float) -> tuple[float, float]:
        """The interval outside which the curve is too low, or too flat, to see."""
        abscissas = self._first_guesses(low, high)
        for zoom in range(thresholds.MOST_WINDOW_ZOOMS):
            points = self.relative(abscissas)
            seen = self._visible_places(points)
            if not seen:
                return (low, high) if math.isfinite(high - low) else (max(low, -1), max(low, -1) + 2)
            start, end = points[max(seen[0] - 1, 0)][0], points[min(seen[-1] + 1, len(points) - 1)][0]
            if zoom and end - start > 0.8 * (abscissas[-1] - abscissas[0]):
                break
            peak = max(points, key=lambda point: point[1])[0]
            abscissas = self._with_landmarks(
                start, end, [*self.abscissas(start, end, thresholds.WINDOW_SEARCH_POINTS), peak]
            )
        return start, end

    def _first_guesses(self, low: float, high: float) -> list[float]:
        if math.isfinite(high - low):
            return self._with_landmarks(low, high, self.abscissas(low, high, 2 * thresholds.WINDOW_SEARCH_POINTS))
        anchor = next(filter(math.isfinite, (low, high, 0)))
        sixths = 6 * thresholds.FARTHEST_DECADE
        steps = [10 ** (power / 6) for power in range(-sixths, sixths)]
        return self._with_landmarks(low, high, [anchor, *(anchor + sign * step for step in steps for sign in (-1, 1))])

    def _with_landmarks(self, low: float, high: float, places: list[float]) -> list[float]:
        every = {float(round(x)) if self.curve.discrete else x for x in (*places, *self.landmarks)}
        return sorted(x for x in every if low <= x <= high)

    def _visible_places(self, points: Points) -> list[int]:
        visible = thresholds.VISIBLE_HEIGHT
        if self.curve.cumulative:
            rises = [place for place, (a, b) in enumerate(pairwise(points)) if b[1] > visible and a[1] < 1 - visible]
            return rises and [rises[0] + 1, rises[-1]]
        least = visible * self.ceiling(points)
        return [place for place, (_, height) in enumerate(points) if height > least]

    def ceiling(self, points: Points) -> float:
        """The greatest height worth showing: not that of a pole, where a density has little of its mass."""
        top = max((height for _, height in points), default=0)
        curve = self.curve
        if curve.relative or curve.logarithmic or curve.discrete or curve.cumulative or len(points) < 3:
            return top
        masses = list(accumulate((b[0] - a[0]) * min(a[1], b[1]) for a, b in pairwise(points)))
        middle = next(place for place, mass in enumerate(masses) if mass >= masses[-1] / 2 or place == len(masses) - 1)
        usual = thresholds.POLE_HEIGHT * max(points[middle][1], points[middle + 1][1])
        return usual if 0 < 3 * usual < top else top

    def points_between(self, low: float, high: float, count: int) -> Points:
        """Points on the curve, which come closer where it jumps or is steep."""
        abscissas = self._with_landmarks(low, high, self.abscissas(low, high, count))
        for _ in range(0 if self.curve.discrete else thresholds.CURVE_REFINEMENTS):
            segments = pairwise(self.relative(abscissas))
            steep = (x / 2 + u / 2 for (x, y), (u, v) in segments if abs(y - v) > thresholds.STEEP_RISE)
            abscissas = sorted({*abscissas, *steep})
        if self.curve.relative:
            return self.relative(abscissas)
        return [(x, float(self.height(x))) for x in abscissas if math.isfinite(float(self.height(x)))]


def _landmarks(height: sp.Expr, x: sp.Symbol, marks: list[float]) -> set[float]:
    """The marks, and points in each piece and on each bell, which may be too narrow for evenly spaced ones to meet."""
    sides = (side for condition in height.atoms(Relational) for side in condition.args)
    edges = sorted({*marks, *(float(side) for side in sides if side.is_Rational)})
    places = {*edges, *((a + b) / 2 for a, b in pairwise(edges))}
    # An edge may be at a jump, and have been rounded to the wrong side of it.
    places |= {math.nextafter(edge, side) for edge in edges for side in (-math.inf, math.inf)}
    for bell in height.atoms(sp.exp):
        exponent = bell.exp.as_poly(x)
        if exponent is not None and exponent.degree() == 2:
            a, b, _ = (float(ball(coefficient)) for coefficient in exponent.all_coeffs())
            places |= {-b / (2 * a) + place / (3 * math.sqrt(-a)) for place in range(-9, 10)} if a < 0 else set()
    return places


def _holds(condition: sp.Basic, point: dict[sp.Basic, arb]) -> bool | None:
    """Whether the condition holds at the point; None if that cannot be told."""
    if isinstance(condition, Relational):
        gap = ball(condition.lhs, point) - ball(condition.rhs, point)
        return None if gap.is_nan() else (int(gap > 0) - int(gap < 0)) in SIGNS[condition.rel_op]
    if isinstance(condition, sp.And | sp.Or):
        parts, decisive = {_holds(part, point) for part in condition.args}, isinstance(condition, sp.Or)
        if decisive in parts:
            return decisive
        return None if None in parts else not decisive
    return True if condition is sp.true else None
