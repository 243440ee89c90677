"""Densities that are polynomials in pieces, as sums of truncated powers, which convolve term by term."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import factorial

import sympy as sp
from flint import fmpq, fmpq_poly

from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import compare
from symprob.exact.numbers import from_flint
from symprob.exact.regions.decomposition import region_cells
from symprob.families.by_formula import Density


@dataclass(frozen=True)
class Spline:
    """A sum of truncated powers (x − a)₊ᵏ / k!, held as its Laplace transform.

    Each power transforms to e^(−as) / s^(k + 1), so `knots` maps each knot a to a polynomial in 1/s.
    Thus `*` is convolution, and the `unit` is a point mass at 0.
    """

    knots: dict[fmpq, fmpq_poly]

    @classmethod
    def unit(cls) -> "Spline":
        return cls({fmpq(0): fmpq_poly([1])})

    def __mul__(self, other: "Spline") -> "Spline":
        knots: dict[fmpq, fmpq_poly] = defaultdict(fmpq_poly)
        for a, first in self.knots.items():
            for b, second in other.knots.items():
                knots[a + b] += first * second
        return Spline({knot: weights for knot, weights in knots.items() if weights})

    def __pow__(self, count: int) -> "Spline":
        if count == 1:
            return self
        half = self ** (count // 2)
        return half * half * self if count % 2 else half * half

    def _power_weights(self, knot: fmpq) -> list[fmpq]:
        return [weight / factorial(k) for k, weight in enumerate(self.knots[knot].coeffs()[1:])]

    def terms(self, x: sp.Symbol) -> Iterator[sp.Expr]:
        """The truncated powers, from the lowest knot."""
        for knot in sorted(self.knots):
            beyond = sp.Max(x - from_flint(knot), 0, evaluate=False)
            yield from (from_flint(weight) * beyond**k for k, weight in enumerate(self._power_weights(knot)) if weight)

    def at(self, x: sp.Rational) -> sp.Rational:
        point = fmpq(x.p, x.q)
        return from_flint(sum((fmpq_poly(self._power_weights(a))(point - a) for a in self.knots if a < point), fmpq(0)))

    def integral(self) -> "Spline":
        return self * Spline({fmpq(0): fmpq_poly([0, 1])})

    def in_pieces(self, x: sp.Symbol) -> sp.Expr:
        rows, running = [], fmpq_poly()
        for knot in sorted(self.knots):
            rows.append((_as_expression(running, x), compare(x, "<", from_flint(knot))))
            running += fmpq_poly(self._power_weights(knot))(fmpq_poly([-knot, 1]))
        return sp.Piecewise(*rows, (_as_expression(running, x), True), evaluate=False)


class SplineDensity(Density, public=False):
    """A density that is a continuous spline, whose distribution function is the spline's integral."""

    def __init__(self, x: sp.Symbol, spline: Spline) -> None:
        super().__init__(x, spline.in_pieces(x))
        self.spline = spline

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return from_flint(min(self.spline.knots)), from_flint(max(self.spline.knots))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return self.spline.integral().at(x) if x.is_Rational else self.spline.integral().in_pieces(x)


def _as_expression(polynomial: fmpq_poly, x: sp.Symbol) -> sp.Expr:
    return sp.Add(*(from_flint(coefficient) * x**k for k, coefficient in enumerate(polynomial.coeffs())))


def spline_of(density: sp.Expr, x: sp.Symbol) -> Spline | None:
    """The density as a spline, if its pieces are polynomials and everything in them is rational."""
    if density.free_symbols != {x}:
        return None
    knots: dict[fmpq, fmpq_poly] = defaultdict(fmpq_poly)
    for case, formula in resolve_branches(density, Assumptions()):
        for cell in region_cells(case, [x], Assumptions()) if formula != 0 else ():
            polynomial = formula.as_poly(x)
            for end, side in zip(cell.limits[0][1:], (1, -1), strict=True):
                if polynomial is None or not end.is_Rational:
                    return None
                about = polynomial.to_field().shift(end).all_coeffs()[::-1]
                if not all(coefficient.is_Rational for coefficient in about):
                    return None
                weights = (side * factorial(k) * fmpq(c.p, c.q) for k, c in enumerate(about))
                knots[fmpq(end.p, end.q)] += fmpq_poly([0, *weights])
    return Spline(dict(knots))
