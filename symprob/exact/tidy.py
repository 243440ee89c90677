"""Putting a value into the form that a book prints, by targeted rewriting. `simplify` is slow and makes it ugly."""

import sympy as sp

from symprob.exact.ranges import Ranges

_LARGEST = 400


def tidy(value: sp.Expr, ranges: Ranges | None = None) -> sp.Expr:
    """The shortest of a few equal forms.

    >>> p = sp.Symbol("p")
    >>> tidy((2 - p) / p**2 - 1 / p**2)
    (1 - p)/p**2
    """
    if value.is_Atom:
        return value
    ranges = ranges or Ranges()
    value = ranges.refined(value)
    if value.has(sp.Piecewise):
        folded = ranges.refined(sp.piecewise_fold(value))
        if isinstance(folded, sp.Piecewise):
            return sp.Piecewise(*((tidy(piece, ranges), condition) for piece, condition in folded.args))
        value = folded
    if value.has(sp.oo, -sp.oo, sp.nan, sp.Integral, sp.Sum, sp.CRootOf) or not _small(value):
        return value
    expanded = sp.expand(value, log=False, power_exp=False, power_base=False)
    forms = [expanded, value] if value.is_number else [sp.factor(value), expanded, value]
    return min(forms, key=sp.count_ops)


def _small(value: sp.Expr) -> bool:
    high = any(p.exp.is_Integer and abs(p.exp) > 12 and p.base.is_Add for p in value.atoms(sp.Pow))
    return not high and sp.count_ops(value) <= _LARGEST
