"""Derivatives of sums, products, powers and logarithms, many times quicker than `diff` makes them."""

import sympy as sp


def derivative(term: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The derivative with respect to x.

    >>> p = sp.Symbol("p")
    >>> derivative(3 * sp.log(1 - p), p)
    -3/(1 - p)
    """
    if term.is_Add:
        return sp.Add(*(derivative(part, x) for part in term.args))
    if x not in term.free_symbols:
        return sp.S.Zero
    if term.is_Mul:
        factors = term.args
        return sp.Add(
            *(sp.Mul(*factors[:k], derivative(f, x), *factors[k + 1 :]) for k, f in enumerate(factors) if f.has(x))
        )
    if isinstance(term, sp.log):
        return derivative(term.args[0], x) / term.args[0]
    if isinstance(term, sp.exp):
        return term * derivative(term.exp, x)
    if term.is_Pow and not term.exp.has(x):
        return sp.Mul(term.exp, term.base ** (term.exp - 1), derivative(term.base, x))
    if term.is_Pow and not term.base.has(x):
        return sp.Mul(term, sp.log(term.base), derivative(term.exp, x))
    return sp.S.One if term == x else term.diff(x)


def linear_slope(expression: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The coefficient of x, if the expression is linear in it."""
    if not expression.is_polynomial(x) or (slope := sp.expand(derivative(expression, x))).has(x):
        return None
    return slope
