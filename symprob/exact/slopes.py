"""Derivatives of sums, products, powers and logarithms, many times quicker than `diff` makes them."""

import sympy as sp


def slope_of(term: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The derivative with respect to x.

    >>> p = sp.Symbol("p")
    >>> slope_of(3 * sp.log(1 - p), p)
    -3/(1 - p)
    """
    if term.is_Add:
        return sp.Add(*(slope_of(part, x) for part in term.args))
    if x not in term.free_symbols:
        return sp.S.Zero
    if term.is_Mul:
        factors = term.args
        return sp.Add(
            *(sp.Mul(*factors[:k], slope_of(f, x), *factors[k + 1 :]) for k, f in enumerate(factors) if f.has(x))
        )
    if isinstance(term, sp.log):
        return slope_of(term.args[0], x) / term.args[0]
    if isinstance(term, sp.exp):
        return term * slope_of(term.exp, x)
    if term.is_Pow and not term.exp.has(x):
        return sp.Mul(term.exp, term.base ** (term.exp - 1), slope_of(term.base, x))
    if term.is_Pow and not term.base.has(x):
        return sp.Mul(term, sp.log(term.base), slope_of(term.exp, x))
    return sp.S.One if term == x else term.diff(x)
