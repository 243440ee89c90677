"""Roots and logarithms of products, split over the factors whose signs are known."""

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.factors import factored_fraction


def split_roots(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value with roots and logarithms of products split over their positive factors, and exponentials joined.

    >>> y = sp.Symbol("y", real=True)
    >>> split_roots(sp.sqrt(4 * y**2) / sp.sqrt(1 / y), Assumptions().assuming(y > 0))
    2*y**(3/2)
    """
    value = ranges.refined(value)
    if value.is_number or value.has(sp.Integral, sp.Sum, sp.Piecewise):
        return value

    def compound(node: sp.Basic) -> bool:
        inner = node.args[0] if isinstance(node, sp.log) or (node.is_Pow and not node.exp.is_Integer) else None
        return inner is not None and not inner.is_Atom and not inner.is_number

    value = value.xreplace({node: _resolved_floor(node, ranges) for node in value.atoms(sp.floor, sp.ceiling)})
    return _with_one_exponential(value.replace(compound, lambda node: _split_over_factors(node, ranges)))


def _resolved_floor(node: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The floor or the ceiling of something that stays strictly between 0 and 1, or between -1 and 0."""
    (inner,) = node.args
    side = ranges.sign(inner)
    return node.func(sp.Rational(side, 2)) if side and ranges.sign(1 - side * inner) == 1 else node


def _split_over_factors(node: sp.Expr, ranges: Assumptions) -> sp.Expr:
    inner = node.args[0]
    if inner.is_Add:
        fraction = inner.is_rational_function() and not inner.is_polynomial()
        inner = factored_fraction(inner) if fraction else sp.Mul(*inner.primitive(), evaluate=False)
    positive: list[tuple[sp.Expr, sp.Expr]] = []
    rest = sp.S.One
    for factor in sp.Mul.make_args(inner):
        base, exponent = factor.as_base_exp()
        possible = ranges.signs(base) - {0}
        if possible == {1} or (possible == {-1} and exponent.is_Integer and not base.is_number):
            positive.append((base if possible == {1} else -base, exponent))
            rest *= 1 if possible == {1} else (-1) ** exponent
        else:
            rest *= factor
    if isinstance(node, sp.log):
        return sp.Add(sp.log(rest), *(exponent * sp.log(base) for base, exponent in positive))
    return sp.Mul(rest**node.exp, *(base ** (exponent * node.exp) for base, exponent in positive))


def _with_one_exponential(value: sp.Expr) -> sp.Expr:
    if value.is_Add:
        return sp.Add(*map(_with_one_exponential, value.args))
    growing = [factor for factor in sp.Mul.make_args(value) if isinstance(factor, sp.exp)]
    if not growing:
        return value
    exponent = sp.Add(*(factor.args[0] for factor in growing))
    if len(growing) == 1 and not exponent.is_Add:
        return value
    exponent = min(exponent, sp.expand(exponent), key=sp.count_ops)
    return sp.Mul(sp.exp(exponent), *(factor for factor in sp.Mul.make_args(value) if factor not in growing))
