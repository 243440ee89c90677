"""Internal values as the plain sympy objects that users get."""

import sympy as sp
from sympy.core.symbol import Str

from symprob.exact.balls import NamedFunction
from symprob.exact.constants import absolute, number_sign, order
from symprob.exact.numbers import Label
from symprob.exact.roots import ImplicitRoot, PolynomialRoot, as_solution_set
from symprob.exact.tails import Quantile

_NAMED = (NamedFunction, sp.erfc, sp.erfinv)
_X = sp.Dummy("x", real=True)
_FARTHEST_ERFC = 1000
_SMALLEST_TAIL = sp.Rational(1, 10**7)


def to_public_sympy(value: sp.Basic) -> sp.Basic:
    """The value with labels as `Str`, named functions by their definitions, and roots of equations as sets."""
    if value.is_Rational:
        return value
    if isinstance(value, sp.Dict):
        return sp.Dict({to_public_sympy(key): to_public_sympy(item) for key, item in value.items()})
    if isinstance(value, sp.Tuple | sp.FiniteSet):
        return value.func(*(to_public_sympy(item) for item in value.args))
    if isinstance(value, sp.Piecewise) and value.has(Label):
        return sp.Piecewise(*((to_public_sympy(piece), case) for piece, case in value.args), evaluate=False)
    if isinstance(value, Label):
        return Str(value.name)
    if value.has(*_NAMED, ImplicitRoot):
        value = _with_definitions(value)
    value = value.xreplace({root: sp.CRootOf(*root.args) for root in value.atoms(PolynomialRoot)})
    return as_solution_set(value) if value.has(ImplicitRoot) else value


def _with_definitions(value: sp.Basic) -> sp.Basic:
    """The value with named functions defined from the outside in, since each needs the digits of its arguments."""
    calls = {call: _definition(call) for call in value.atoms(*_NAMED)}
    calls |= {
        root: ImplicitRoot(map(_with_definitions, root.equations), *root.args[1:]) for root in value.atoms(ImplicitRoot)
    }
    found = value.xreplace({call: definition for call, definition in calls.items() if definition != call})
    return found if found == value else _with_definitions(found)


def _definition(call: sp.Expr) -> sp.Expr:
    """A named function in sympy's terms; so too a normal tail or quantile so far out that `evalf` would be wrong."""
    if isinstance(call, Quantile):
        return _root_between(call.tail(*call.args[:-1], _X) - call.level, *call.ends)
    if isinstance(call, NamedFunction):
        return call.definition()
    (argument,) = call.args
    if not argument.is_number:
        return call
    if isinstance(call, sp.erfc) and number_sign(argument - _FARTHEST_ERFC) == 1:
        return 2 / sp.sqrt(sp.pi) * sp.Integral(sp.exp(-(_X**2)), (_X, argument, sp.oo))
    if isinstance(call, sp.erfinv) and number_sign(1 - absolute(argument) - _SMALLEST_TAIL) == -1:
        return order(argument, 0) * _root_between(sp.erfc(_X) - (1 - absolute(argument)), sp.S.Zero, sp.oo)
    return call


def _root_between(equation: sp.Expr, low: sp.Expr, high: sp.Expr) -> ImplicitRoot:
    return ImplicitRoot([equation], [_X], [sp.Interval.open(low, high)])
