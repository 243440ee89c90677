"""Internal values as the plain sympy objects that users get."""

import sympy as sp
from sympy.core.symbol import Str

from symprob.exact.numbers import Label
from symprob.exact.roots import Root, as_set


def plain(value: sp.Basic, *, roots: bool = True) -> sp.Basic:
    """The value with labels as `Str` and, unless `roots` is false, roots of equations as sets."""
    if value.is_Rational:
        return value
    if isinstance(value, sp.Dict):
        return sp.Dict({plain(key): plain(item, roots=roots) for key, item in value.items()})
    if isinstance(value, sp.Tuple | sp.FiniteSet):
        return value.func(*(plain(item, roots=roots) for item in value.args))
    if isinstance(value, sp.Piecewise) and value.has(Label):
        return sp.Piecewise(*((plain(piece, roots=roots), case) for piece, case in value.args), evaluate=False)
    if isinstance(value, Label):
        return Str(value.name)
    return as_set(value) if roots and value.has(Root) else value
