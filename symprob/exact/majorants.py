"""Proved bounds on a function for all large t, by ball arithmetic on multiples of t^power log(t)^logs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq

from symprob.exact import tails
from symprob.exact.balls import FUNCTIONS, NO_BALL, ball
from symprob.exact.constants import is_negative

_BASE = sp.Dummy("base", positive=True)
_PROBE = arb(2) ** 40
_FLATTEST = 4


@dataclass(frozen=True)
class Size:
    """A function whose quotient by t^power log(t)^logs stays in the ball."""

    ball: arb
    power: Any = fmpq(0)  # noqa: RUF009
    logs: Any = fmpq(0)  # noqa: RUF009

    def __mul__(self, other: "Size") -> "Size":
        return Size(self.ball * other.ball, self.power + other.power, self.logs + other.logs)

    @property
    def grows(self) -> bool:
        return bool(self.power > 0 or (self.power == 0 and self.logs > 0))


_UNKNOWN = Size(NO_BALL)


class Tail:
    """A function of t from some start on."""

    def __init__(self, function: sp.Expr, t: sp.Symbol, point: Mapping[sp.Basic, Any]) -> None:
        self.t, self.point, self.start = t, point, _PROBE
        self.function = self._prepared(function)

    def area(self, start: arb) -> arb:
        """A bound on the integral of the function's modulus from `start`, which is at least e, to infinity."""
        self.start = start
        size = self._size(self.function)
        excess = arb(-1 - size.power)
        if not excess > 0:
            return NO_BALL
        # A logarithm is paid for with half of the decay.
        spare = excess / 2 if size.logs > 0 else excess
        height = self._range(Size(size.ball, -spare if size.logs > 0 else fmpq(0), size.logs))
        return (abs(height) * start**-spare / spare).upper()

    def _prepared(self, node: sp.Expr) -> sp.Expr:
        """The node with everything that grows or falls exponentially gathered into one exponential a product."""
        if not node.args or not node.has(self.t):
            return node
        node = node.func(*map(self._prepared, node.args))
        if node.is_Pow and node.exp.has(self.t):
            return sp.exp(node.exp * sp.log(node.base))
        if node.is_Pow and node.base.has(sp.exp):
            exponent, rest = self._exponent(node.base)
            return sp.exp(node.exp * exponent) * rest**node.exp
        if node.is_Mul:
            exponent, rest = self._exponent(node)
            return sp.exp(sp.expand_mul(exponent)) * rest
        if node.is_Add:
            for exponent, _ in map(self._exponent, node.args):
                if (size := self._size(exponent)).grows and size.ball > 0:
                    return sp.exp(exponent) * sp.Add(*(self._prepared(term * sp.exp(-exponent)) for term in node.args))
        if isinstance(node, sp.log) and (split := self._exponent(node.args[0]))[0] != 0:
            return split[0] + sp.log(split[1])
        return self._expanded(node) if isinstance(node, sp.erf | sp.erfc | sp.gamma | sp.atan | sp.Ei) else node

    def _exponent(self, node: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        exponentials, rest = sp.sift(sp.Mul.make_args(node), lambda f: isinstance(f, sp.exp), binary=True)
        return sp.Add(*(factor.exp for factor in exponentials)), sp.Mul(*rest)

    def _expanded(self, node: sp.Expr) -> sp.Expr:
        u, size = node.args[0], self._size(node.args[0])
        if isinstance(node, sp.gamma):
            stirling = (u - sp.S.Half) * sp.log(u) - u + sp.log(2 * sp.pi) / 2 + _Share(0, u) / (12 * u)
            return sp.exp(stirling) if size.grows else sp.gamma(u + 1) / u
        if isinstance(node, sp.Ei):
            if not size.ball < 0:
                return node
            return _Share(2, -u) * sp.exp(u) / u if size.grows else sp.EulerGamma + sp.log(-u) + u * _Share(3, -u)
        if not size.grows or size.ball.contains(0):
            return node
        side = 1 if size.ball > 0 else -1
        if isinstance(node, sp.atan):
            return side * sp.pi / 2 - sp.atan(1 / u)
        erf = side * (1 - _Share(1, side * u) * sp.exp(-(u**2)))
        return erf if isinstance(node, sp.erf) else 1 - erf

    def _range(self, size: Size) -> arb:
        """A ball around the values of a function that does not grow."""
        if size.power == 0 and size.logs == 0:
            return size.ball
        falling = size.power <= 0 and size.logs <= 0
        if not (falling or (size.power < 0 and self.start.log() * size.power + size.logs < 0)):
            return NO_BALL
        return size.ball * (self.start ** arb(size.power) * self.start.log() ** arb(size.logs)).union(arb(0))

    def _size(self, node: sp.Expr, flatness: int = _FLATTEST) -> Size:
        if node == self.t:
            return Size(arb(1), fmpq(1))
        if not node.has(self.t):
            return Size(ball(node, self.point))
        size = self._combined(node, [self._size(part) for part in node.args])
        vanishing = size.ball.contains(0) and size.power == 0 and not (node.is_Mul or node.is_Pow)
        return (vanishing and flatness and self._by_slope(node, flatness)) or size

    def _by_slope(self, node: sp.Expr, flatness: int) -> Size | None:
        """The size of a function that vanishes at 1/t = 0, as the integral of its slope from there."""
        s = sp.Dummy(positive=True)
        near = node.xreplace({self.t: 1 / s})
        singular = near.has(_Share) or any(is_negative(p.exp) for p in near.atoms(sp.Pow) if p.base == s)
        if singular or sp.expand(near.xreplace({s: 0})) != 0:
            return None
        slope = self._size(near.diff(s).xreplace({s: 1 / self.t}), flatness - 1)
        integrable = slope.logs == 0 and slope.power < 1 and slope.ball.is_finite()
        return Size(slope.ball / (1 - slope.power), slope.power - 1) if integrable else None

    def _combined(self, node: sp.Expr, parts: list[Size]) -> Size:
        if node.is_Mul:
            return reduce(Size.__mul__, parts)
        if node.is_Add:
            top = max(parts, key=lambda size: (float(arb(size.power)), float(arb(size.logs))))
            shares = (
                size.ball if size is top else self._range(size * Size(arb(1), -top.power, -top.logs)) for size in parts
            )
            return Size(sum(shares, arb(0)), top.power, top.logs)
        inner = parts[-1]
        if node.is_Pow:
            base, n = parts[0], fmpq(node.exp.p, node.exp.q) if node.exp.is_Rational else inner.ball
            raised = ball(node.func(_BASE, node.exp), {**self.point, _BASE: base.ball})
            if not raised.is_finite() and n > 0:
                # The function is real, so a base that may be negative here is in truth not.
                raised = (abs(base.ball).upper() ** arb(n)).union(arb(0))
            return Size(raised, base.power * n, base.logs * n) if not node.exp.has(self.t) else _UNKNOWN
        if isinstance(node, sp.log):
            if inner.logs != 0 or inner.power == 0:
                return Size(inner.ball.log()) if inner.logs == 0 else _UNKNOWN
            return Size(inner.power + self._range(Size(inner.ball.log(), fmpq(0), fmpq(-1))), fmpq(0), fmpq(1))
        if isinstance(node, sp.exp) and inner.grows:
            return self._exponential(inner)
        if isinstance(node, _Share):
            return Size(arb(0).union(arb(1))) if inner.ball > 0 else _UNKNOWN
        if isinstance(node, sp.Abs):
            return Size(abs(inner.ball), inner.power, inner.logs)
        if node.func not in FUNCTIONS:
            return _UNKNOWN
        value = FUNCTIONS[node.func](*map(self._range, parts))
        return Size(value if value.is_finite() else self._bounded(node, parts))

    def _exponential(self, exponent: Size) -> Size:
        """The exponential of a growing function, as at most a power of t."""
        if exponent.power == 0 and exponent.logs == 1:
            return Size(arb(0).union(arb(1)), exponent.ball.upper())
        least = 1 / self._range(Size(arb(1), -exponent.power, 1 - exponent.logs)).upper()
        return Size(arb(0).union(arb(1)), (exponent.ball * least).upper()) if exponent.ball < 0 else _UNKNOWN

    def _bounded(self, node: sp.Expr, parts: list[Size]) -> arb:
        """A ball around all the values of a bounded function."""
        if isinstance(node, sp.sin | sp.cos | sp.erf | sp.tanh | sp.betainc_regularized | tails.Tail):
            return arb(0, 1)
        if isinstance(node, sp.atan | sp.asin | sp.acos):
            return arb(0, 4)
        if isinstance(node, sp.lowergamma | sp.uppergamma) and (shape := self._range(parts[0])) > 0:
            return shape.gamma().union(arb(0))
        return NO_BALL


class _Share(sp.Function):
    """A remainder between 0 and 1, provided that its last argument is positive; the first tells remainders apart."""
