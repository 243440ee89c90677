"""Values and gradients as balls, by forward automatic differentiation, so that no derivative is written out."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

import sympy as sp
from flint import arb, arb_mat

from symprob.exact.balls import ball
from symprob.exact.derivative import derivative

Dual = tuple[arb, arb_mat]
"""A value, and the row of its partial derivatives."""

_ARGUMENT = sp.Dummy(real=True)


def gradients(expressions: Iterable[sp.Expr], point: Mapping[sp.Symbol, arb]) -> list[Dual]:
    """Each smooth expression with its gradient, at a point or throughout a box."""
    zero = arb_mat(1, len(point))
    known = {x: (value, arb_mat([[int(x == y) for y in point]])) for x, value in point.items()}

    def of(node: sp.Expr) -> Dual:
        if node not in known:
            known[node] = (ball(node), zero) if node.is_Rational else by_chain_rule(node)
        return known[node]

    def by_chain_rule(node: sp.Expr) -> Dual:
        if node.is_Add or node.is_Mul:
            (value, slope), *others = map(of, node.args)
            for other, other_slope in others:
                if node.is_Add:
                    value, slope = value + other, slope + other_slope
                else:
                    value, slope = value * other, slope * other + other_slope * value
            return value, slope
        if node.is_Pow and node.exp.is_Integer:
            function, inner = _power_and_derivative(int(node.exp)), node.base
        elif isinstance(node, sp.Function) and len(node.args) == 1:
            function, inner = _function_and_derivative(node.func), node.args[0]
        else:
            return ball(node, point), arb_mat([[ball(_slope(node, x), point) for x in point]])
        argument, slope = of(inner)
        value, derivative = (ball(part, {_ARGUMENT: argument}) for part in function)
        return value, slope * derivative

    return list(map(of, expressions))


_slope = lru_cache(maxsize=16384)(derivative)


@cache
def _power_and_derivative(exponent: int) -> tuple[sp.Expr, sp.Expr]:
    return _ARGUMENT**exponent, exponent * _ARGUMENT ** (exponent - 1)


@cache
def _function_and_derivative(function: type) -> tuple[sp.Expr, sp.Expr]:
    return function(_ARGUMENT), function(_ARGUMENT).diff(_ARGUMENT)
