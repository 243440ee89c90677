"""A definite integral."""

from dataclasses import dataclass

import sympy as sp

from symprob.exact.ranges import Ranges


@dataclass(frozen=True)
class Integration:
    body: sp.Expr
    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    value: sp.Expr


def integral(body: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Ranges) -> Integration:
    return Integration(body, x, low, high, sp.integrate(sp.expand(body), (x, low, high), conds="none"))
