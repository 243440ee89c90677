"""Certified enclosures of roots: a sign change in one variable, Krawczyk's test in several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp
from flint import arb, arb_mat, ctx

from symprob.exact.precision import working_precision
from symprob.exact.roots.gradients import gradients
from symprob.thresholds.exact import MOST_NEWTON_STEPS

_GUARD_BITS = 24


def ball_sign(value: arb) -> int:
    """The sign of every number in a ball, or 0 if they have none in common."""
    return int(value > 0) - int(value < 0)


def narrow_sign_change(function: Callable[[arb], arb], low: arb, high: arb) -> arb:
    """A tight ball around a function's one sign change between two points, by the secant method and bisection."""
    whole, tolerance = low.union(high), arb(2) ** -ctx.prec
    with working_precision(ctx.prec + _GUARD_BITS):
        ends = [low.upper(), high.lower()]
        heights = [function(end) for end in ends]
        if ball_sign(heights[0]) * ball_sign(heights[1]) >= 0:
            return whole
        latest, gaps = list(zip(ends, heights, strict=True)), [arb.pos_inf()] * 2
        for _ in range(3 * ctx.prec):
            (before, was), (last, now) = latest
            guess = (last - now * (last - before) / (now - was)).mid()
            if abs(guess - last) < tolerance * abs(last):
                return _bracket_around(function, last, ends, ball_sign(heights[0]), tolerance)
            # The secant is trusted only while its steps shrink as fast as bisection's would.
            if not (ends[0] < guess < ends[1] and 2 * abs(guess - last) < gaps[0]):
                guess = ((ends[0] + ends[1]) / 2).mid()
            height, gap = function(guess), abs(guess - last).mid()
            if not ball_sign(height):
                return _bracket_around(function, guess, ends, ball_sign(heights[0]), tolerance)
            ends[ball_sign(height) != ball_sign(heights[0])] = guess
            latest, gaps = [(last, now), (guess, height)], [gaps[1], gap]
        return ends[0].union(ends[1])


def _bracket_around(function: Callable[[arb], arb], guess: arb, ends: list[arb], first: int, tolerance: arb) -> arb:
    """A ball around the guess, widened until the function has opposite signs at its ends."""
    radius, growth = tolerance * (abs(guess) if guess != 0 else tolerance), 16
    while True:
        low, high = (guess - radius).lower().max(ends[0]), (guess + radius).upper().min(ends[1])
        starts_before = low == ends[0] or ball_sign(function(low)) == first
        if starts_before and (high == ends[1] or ball_sign(function(high)) == -first):
            return low.union(high)
        radius, growth = radius * growth, growth * 4


@dataclass(frozen=True)
class NewtonSystem:
    """A square system of smooth equations, each of which sets an expression to zero."""

    equations: tuple[sp.Expr, ...]
    variables: tuple[sp.Symbol, ...]

    def at(self, point: Sequence[arb]) -> tuple[arb_mat, arb_mat]:
        """The column of the expressions' values, and their Jacobian matrix."""
        found = gradients(self.equations, dict(zip(self.variables, point, strict=True)))
        return arb_mat([[value] for value, _ in found]), arb_mat([gradient.entries() for _, gradient in found])

    def newton_step(self, point: Sequence[arb]) -> list[arb]:
        """The change that Newton's method would make; not numbers where the Jacobian is singular."""
        values, slopes = self.at(point)
        return [-change for change in slopes.mid().solve(values.mid(), nonstop=True).entries()]

    def holds_one(self, box: Sequence[arb]) -> bool:
        """Whether Krawczyk's test proves that a box of balls holds exactly one solution."""
        centre, size = [side.mid() for side in box], len(box)
        values, slopes = self.at(centre)
        inverse = slopes.mid().inv(nonstop=True).mid()
        spread = arb_mat(size, size, 1) - inverse * self.at(box)[1]
        offsets = arb_mat(size, 1, [arb(0, side.rad()) for side in box])
        image = arb_mat(size, 1, centre) - inverse * values + spread * offsets
        return all(side.contains_interior(inner) for side, inner in zip(box, image.entries(), strict=True))

    def solution(self, start: Sequence[arb]) -> list[arb] | None:
        """Tight balls around the solution that Newton's method reaches from `start`, if it is proved to be one."""
        tolerance, point = arb(2) ** -ctx.prec, list(start)
        with working_precision(ctx.prec + 4 * _GUARD_BITS):
            for _ in range(MOST_NEWTON_STEPS):
                changes = self.newton_step(point)
                if not all(change.is_finite() for change in changes):
                    return None
                point = [(value + change).mid() for value, change in zip(point, changes, strict=True)]
                radii = [tolerance * abs(value).max(arb(2) ** -_GUARD_BITS) for value in point]
                if all(abs(change) < radius for change, radius in zip(changes, radii, strict=True)):
                    box = [arb(value, radius.upper()) for value, radius in zip(point, radii, strict=True)]
                    return box if self.holds_one(box) else None
        return None
