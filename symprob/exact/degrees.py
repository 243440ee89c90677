"""The degree of a polynomial as it is written, without multiplying it out."""

import sympy as sp


def degree_bound(expression: sp.Expr, *symbols: sp.Symbol) -> int | None:
    """A bound on the total degree in the symbols, or None for what is not a polynomial in them.

    >>> x, y = sp.symbols("x y")
    >>> degree_bound((x + y) ** 2 * y, x), degree_bound((x + y) ** 2 * y, x, y), degree_bound(1 / x, x)
    (2, 3, None)
    """
    if expression.is_Atom or not expression.has(*symbols):
        return int(expression in symbols)
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        below = degree_bound(expression.base, *symbols)
        return below and below * int(expression.exp)
    if not (expression.is_Add or expression.is_Mul):
        return None
    degrees = [found for part in expression.args if (found := degree_bound(part, *symbols)) is not None]
    if len(degrees) < len(expression.args):
        return None
    return max(degrees) if expression.is_Add else sum(degrees)
