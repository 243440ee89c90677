"""The normal distribution function, its inverse and the beta function, in the forms that plain sympy has for them."""

import sympy as sp

from symprob.exact.constants import absolute, is_below, is_number, order
from symprob.thresholds.exact import FAR_ERF_ARGUMENT, FEW_BETA_FACTORS


def standard_normal_cdf(z: sp.Expr) -> sp.Expr:
    """Φ(z)."""
    return with_small_tails(sp.S.Half + sp.erf(z / sp.sqrt(2)) / 2)


def with_small_tails(value: sp.Expr) -> sp.Expr:
    """The value with each error function that is very near ±1 written through its tail, so that no digits cancel."""
    far = [e for e in value.atoms(sp.erf) if is_number(e.args[0]) and is_below(FAR_ERF_ARGUMENT, absolute(e.args[0]))]
    return value.xreplace({e: order(e.args[0], 0) * (1 - sp.erfc(absolute(e.args[0]))) for e in far})


def standard_normal_quantile(level: sp.Expr) -> sp.Expr:
    """The inverse of Φ."""
    for side, tail in ((-1, 2 * level), (1, 2 - 2 * level)):
        if isinstance(tail, sp.erfc):
            return side * sp.sqrt(2) * tail.args[0]
    return sp.sqrt(2) * sp.erfinv(2 * level - 1)


def beta_function(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """B(a, b), with no long factorial where one argument is a small whole number."""
    for whole, other in ((a, b), (b, a)):
        if whole.is_Integer and other.is_Integer and 0 < int(whole) <= FEW_BETA_FACTORS < int(other):
            return sp.gamma(whole) / sp.rf(other, whole)
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)


def finite_if(condition: sp.Basic, value: sp.Expr) -> sp.Expr:
    """The value where the condition holds, and infinity elsewhere."""
    return sp.Piecewise((value, condition), (sp.oo, True))


def distance_and_variance(score: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """x − μ and σ², if the score is (x − μ)/σ with a whole σ² that is no square, which sympy would rationalise."""
    if len(score.free_symbols) != 1 or not score.is_polynomial():
        return None
    slope = score.diff(*score.free_symbols)
    if not slope.is_number or slope.is_Rational or not (variance := slope**-2).is_Integer:
        return None
    distance = sp.expand(score * sp.sqrt(variance))
    return (distance, variance) if distance.is_Add and distance.as_coeff_Add()[1].as_coeff_Mul()[1].is_Symbol else None
