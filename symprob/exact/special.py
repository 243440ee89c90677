"""Functions of statistics, in the forms that plain sympy has for them."""

import sympy as sp


def standard_normal_cdf(z: sp.Expr) -> sp.Expr:
    """Φ(z)."""
    return sp.S.Half + sp.erf(z / sp.sqrt(2)) / 2


def beta_function(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)


def finite_if(condition: sp.Basic, value: sp.Expr) -> sp.Expr:
    """The value where the condition holds, and infinity elsewhere."""
    return sp.Piecewise((value, condition), (sp.oo, True))
