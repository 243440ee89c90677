"""Functions of statistics, in the forms that plain sympy has for them."""

import sympy as sp

from symprob.exact.constants import absolute, is_below, is_number

_FAR_SCORE = 30
_FEW_FACTORS = 30


def standard_normal_cdf(z: sp.Expr) -> sp.Expr:
    """Φ(z); far from the centre it is written through the small tail, so that no digits cancel."""
    if is_number(z) and is_below(_FAR_SCORE, absolute(z)):
        tail = sp.erfc(absolute(z) / sp.sqrt(2)) / 2
        return tail if is_below(z, 0) else 1 - tail
    return sp.S.Half + sp.erf(z / sp.sqrt(2)) / 2


def beta_function(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """B(a, b), with no long factorial where one argument is a small whole number."""
    for whole, other in ((a, b), (b, a)):
        if whole.is_Integer and other.is_Integer and 0 < int(whole) <= _FEW_FACTORS < int(other):
            return sp.gamma(whole) / sp.rf(other, whole)
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)


def finite_if(condition: sp.Basic, value: sp.Expr) -> sp.Expr:
    """The value where the condition holds, and infinity elsewhere."""
    return sp.Piecewise((value, condition), (sp.oo, True))
