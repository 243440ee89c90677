"""Products in the forms that the working gave them, before sympy cleared their decimals and rationalised roots."""

import sympy as sp

from symprob.derivation.formula import short_decimal
from symprob.exact.constants import signum
from symprob.render.layout.number_style import NumberStyle
from symprob.render.layout.product_factors import Factors

Multiple = tuple[sp.Expr, Factors]
"""A number, and the factors that it multiplies."""


def as_in_working(number: sp.Expr, factors: Factors, style: NumberStyle) -> Multiple:
    """The product with its score or its decimals restored, if it had any."""
    if not (number.is_Rational and factors):
        return number, factors
    size = abs(number)
    restored = _with_root(size, factors, style)
    if not restored and style.posed_in_decimals and number.q > 1:
        restored = _inside_bracket(size, factors, style) or _over_decimal(size, factors, style)
    return (signum(number) * restored[0], restored[1]) if restored else (number, factors)


def _with_root(size: sp.Expr, factors: Factors, style: NumberStyle) -> Multiple | None:
    """A product that has one square root of an integer, with another root in the place of that."""
    surds = [(base, power) for base, power in factors if base.is_Integer and power == sp.S.Half]
    if len(surds) != 1:
        return None
    rest, square = [factor for factor in factors if factor not in surds], size**2 * surds[0][0]
    return _as_score(square, rest, style) or _with_decimal_root(size, square, rest, style)


def _as_score(square: sp.Expr, rest: Factors, style: NumberStyle) -> Multiple | None:
    """30/√540 for √15/3, or (k − 210)/√63 for √7(k − 210)/21, if the working reads Φ at that score."""
    for distance, variance in sorted(style.scores):
        is_plain = variance.is_Integer or style.is_decimal(variance)
        if distance**2 / variance == square and (distance == 1 if rest else is_plain):
            return distance, [(variance, -sp.S.Half), *rest]
    return (sp.S.One, [(square, sp.S.Half), *rest]) if rest and (1, square) in style.scores else None


def _with_decimal_root(size: sp.Expr, square: sp.Expr, rest: Factors, style: NumberStyle) -> Multiple | None:
    """√0.05 for √5/10, or 0.03/√0.2275 for 3√91/455, if the working has those decimals."""
    decimals = [x for x in style.forms if style.is_decimal(x) and size.q > 1]
    if square in decimals:
        return sp.S.One, [(square, sp.S.Half), *rest]
    for known in () if short_decimal(size) else decimals:
        if style.is_decimal(above := sp.sqrt(square * known)) or above.is_Integer:
            return above, [(known, -sp.S.Half), *rest]
    return None


def _inside_bracket(size: sp.Expr, factors: Factors, style: NumberStyle) -> Multiple | None:
    """(0.6 + 0.4s)³ for (3 + 2s)³/125."""
    (base, power), *others = factors
    if others or not (style.coefficients and base.is_Add and power.is_Integer and power > 0):
        return None
    share, total = sp.root(size, power), sum(term.as_coeff_Mul()[0] for term in base.args)
    if short_decimal(share) and (share * total == 1 or (power == 1 and share.q % 10 == 0 and total > 1)):
        return sp.S.One, [(share * base, power)]
    return None


def _over_decimal(size: sp.Expr, factors: Factors, style: NumberStyle) -> Multiple | None:
    """0.2√n/1.723 for 200√n/1723, if those decimals were typed."""
    for below in sorted(style.typed) if size.q > 100 and not short_decimal(size) else ():
        if (above := size * below) in style.typed | {sp.S.One}:
            lead = [] if above == 1 else [(above, sp.S.One)]
            return sp.S.One, [*lead, *factors, (below, -sp.S.One)]
    return None
