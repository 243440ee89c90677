"""Majorants: proved bounds on a function for all large t, as balls times t^power log(t)^logs."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq

from symprob.exact import tails
from symprob.exact.balls import BALL_FUNCTIONS, NO_BALL, Point, ball
from symprob.exact.constants import is_negative
from symprob.thresholds.exact import DEEPEST_VANISHING_ORDER

_BASE = sp.Dummy("base", positive=True)
_PROBE = arb(2) ** 40


@dataclass(frozen=True)
class GrowthBound:
    """A bound on a function: its quotient by t^power log(t)^logs stays in the ball."""

    ball: arb
    power: Any = fmpq(0)  # noqa: RUF009
    logs: Any = fmpq(0)  # noqa: RUF009

    def __mul__(self, other: "GrowthBound") -> "GrowthBound":
        return GrowthBound(self.ball * other.ball, self.power + other.power, self.logs + other.logs)

    @property
    def grows(self) -> bool:
        return bool(self.power > 0 or (self.power == 0 and self.logs > 0))


_UNKNOWN = GrowthBound(NO_BALL)


class Majorant:
    """Bounds on a function of t from `start` to infinity, where its other symbols are at `point`."""

    def __init__(self, function: sp.Expr, t: sp.Symbol, point: Point) -> None:
        self.t, self.point, self.start = t, point, _PROBE
        self.function = self._with_one_exponential(function)

    def integral_bound(self, start: arb) -> arb:
        """A bound on the integral of the function's modulus from `start`, which is at least e, to infinity."""
        self.start = start
        size = self._bound(self.function)
        excess = arb(-1 - size.power)
        if not excess > 0:
            return NO_BALL
        # A logarithm is paid for with half of the decay.
        spare = excess / 2 if size.logs > 0 else excess
        height = self._values(GrowthBound(size.ball, -spare if size.logs > 0 else fmpq(0), size.logs))
        return (abs(height) * start**-spare / spare).upper()

    def _with_one_exponential(self, node: sp.Expr) -> sp.Expr:
        """The node with everything that grows or falls exponentially gathered into one exponential a product."""
        if not node.args or not node.has(self.t):
            return node
        node = node.func(*map(self._with_one_exponential, node.args))
        if node.is_Pow and node.exp.has(self.t):
            return sp.exp(node.exp * sp.log(node.base))
        if node.is_Pow and node.base.has(sp.exp):
            exponent, rest = self._split_exponential(node.base)
            return sp.exp(node.exp * exponent) * rest**node.exp
        if node.is_Mul:
            exponent, rest = self._split_exponential(node)
            return sp.exp(sp.expand_mul(exponent)) * rest
        if node.is_Add:
            for exponent, _ in map(self._split_exponential, node.args):
                if (size := self._bound(exponent)).grows and size.ball > 0:
                    shares = (self._with_one_exponential(term * sp.exp(-exponent)) for term in node.args)
                    return sp.exp(exponent) * sp.Add(*shares)
        if isinstance(node, sp.log) and (split := self._split_exponential(node.args[0]))[0] != 0:
            return split[0] + sp.log(split[1])
        return self._asymptotic_form(node) if isinstance(node, sp.erf | sp.erfc | sp.gamma | sp.atan | sp.Ei) else node

    def _split_exponential(self, node: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A product as the exponent of its exponential factors, and its other factors."""
        exponentials, rest = sp.sift(sp.Mul.make_args(node), lambda f: isinstance(f, sp.exp), binary=True)
        return sp.Add(*(factor.exp for factor in exponentials)), sp.Mul(*rest)

    def _asymptotic_form(self, node: sp.Expr) -> sp.Expr:
        """A special function by its asymptotic form with a bounded remainder, such as Stirling's formula."""
        u, size = node.args[0], self._bound(node.args[0])
        if isinstance(node, sp.gamma):
            stirling = (u - sp.S.Half) * sp.log(u) - u + sp.log(2 * sp.pi) / 2 + _Remainder(0, u) / (12 * u)
            return sp.exp(stirling) if size.grows else sp.gamma(u + 1) / u
        if isinstance(node, sp.Ei):
            if not size.ball < 0:
                return node
            if size.grows:
                return _Remainder(2, -u) * sp.exp(u) / u
            return sp.EulerGamma + sp.log(-u) + u * _Remainder(3, -u)
        if not size.grows or size.ball.contains(0):
            return node
        side = 1 if size.ball > 0 else -1
        if isinstance(node, sp.atan):
            return side * sp.pi / 2 - sp.atan(1 / u)
        erf = side * (1 - _Remainder(1, side * u) * sp.exp(-(u**2)))
        return erf if isinstance(node, sp.erf) else 1 - erf

    def _values(self, size: GrowthBound) -> arb:
        """A ball around the values of a function that does not grow."""
        if size.power == 0 and size.logs == 0:
            return size.ball
        falling = size.power <= 0 and size.logs <= 0
        if not (falling or (size.power < 0 and self.start.log() * size.power + size.logs < 0)):
            return NO_BALL
        return size.ball * (self.start ** arb(size.power) * self.start.log() ** arb(size.logs)).union(arb(0))

    def _bound(self, node: sp.Expr, derivatives: int = DEEPEST_VANISHING_ORDER) -> GrowthBound:
        if node == self.t:
            return GrowthBound(arb(1), fmpq(1))
        if not node.has(self.t):
            return GrowthBound(ball(node, self.point))
        size = self._bound_from_parts(node, [self._bound(part) for part in node.args])
        vanishing = size.ball.contains(0) and size.power == 0 and not (node.is_Mul or node.is_Pow)
        sharper = self._bound_by_derivative(node, derivatives) if vanishing and derivatives else None
        return sharper or size

    def _bound_by_derivative(self, node: sp.Expr, derivatives: int) -> GrowthBound | None:
        """The size of a function that vanishes at 1/t = 0, as the integral of its slope from there."""
        s = sp.Dummy(positive=True)
        near = node.xreplace({self.t: 1 / s})
        singular = near.has(_Remainder) or any(is_negative(p.exp) for p in near.atoms(sp.Pow) if p.base == s)
        if singular or sp.expand(near.xreplace({s: 0})) != 0:
            return None
        slope = self._bound(near.diff(s).xreplace({s: 1 / self.t}), derivatives - 1)
        integrable = slope.logs == 0 and slope.power < 1 and slope.ball.is_finite()
        return GrowthBound(slope.ball / (1 - slope.power), slope.power - 1) if integrable else None

    def _bound_from_parts(self, node: sp.Expr, parts: list[GrowthBound]) -> GrowthBound:
        """The bound on a node, from the bounds on its arguments."""
        if node.is_Mul:
            return reduce(GrowthBound.__mul__, parts)
        if node.is_Add:
            top = max(parts, key=lambda size: (float(arb(size.power)), float(arb(size.logs))))
            shares = (
                size.ball if size is top else self._values(size * GrowthBound(arb(1), -top.power, -top.logs))
                for size in parts
            )
            return GrowthBound(sum(shares, arb(0)), top.power, top.logs)
        inner = parts[-1]
        if node.is_Pow:
            base, n = parts[0], fmpq(node.exp.p, node.exp.q) if node.exp.is_Rational else inner.ball
            raised = ball(node.func(_BASE, node.exp), {**self.point, _BASE: base.ball})
            if not raised.is_finite() and n > 0:
                # The function is real, so a base that may be negative here is in truth not.
                raised = (abs(base.ball).upper() ** arb(n)).union(arb(0))
            return GrowthBound(raised, base.power * n, base.logs * n) if not node.exp.has(self.t) else _UNKNOWN
        if isinstance(node, sp.log):
            if inner.logs != 0 or inner.power == 0:
                return GrowthBound(inner.ball.log()) if inner.logs == 0 else _UNKNOWN
            return GrowthBound(
                inner.power + self._values(GrowthBound(inner.ball.log(), fmpq(0), fmpq(-1))), fmpq(0), fmpq(1)
            )
        if isinstance(node, sp.exp) and inner.grows:
            return self._bound_of_exponential(inner)
        if isinstance(node, _Remainder):
            return GrowthBound(arb(0).union(arb(1))) if inner.ball > 0 else _UNKNOWN
        if isinstance(node, sp.Abs):
            return GrowthBound(abs(inner.ball), inner.power, inner.logs)
        if node.func not in BALL_FUNCTIONS:
            return _UNKNOWN
        value = BALL_FUNCTIONS[node.func](*map(self._values, parts))
        return GrowthBound(value if value.is_finite() else self._whole_range(node, parts))

    def _bound_of_exponential(self, exponent: GrowthBound) -> GrowthBound:
        """The exponential of a growing function, as at most a power of t."""
        if exponent.power == 0 and exponent.logs == 1:
            return GrowthBound(arb(0).union(arb(1)), exponent.ball.upper())
        least = 1 / self._values(GrowthBound(arb(1), -exponent.power, 1 - exponent.logs)).upper()
        return GrowthBound(arb(0).union(arb(1)), (exponent.ball * least).upper()) if exponent.ball < 0 else _UNKNOWN

    def _whole_range(self, node: sp.Expr, parts: list[GrowthBound]) -> arb:
        """A ball around all the values of a bounded function."""
        if isinstance(node, sp.sin | sp.cos | sp.erf | sp.tanh | sp.betainc_regularized | tails.Tail):
            return arb(0, 1)
        if isinstance(node, sp.atan | sp.asin | sp.acos):
            return arb(0, 4)
        if isinstance(node, sp.lowergamma | sp.uppergamma) and (shape := self._values(parts[0])) > 0:
            return shape.gamma().union(arb(0))
        return NO_BALL


class _Remainder(sp.Function):
    """A remainder between 0 and 1, provided that its last argument is positive; the first tells remainders apart."""
