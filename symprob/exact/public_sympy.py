"""Internal values as the plain sympy objects that users get."""

from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from symprob.exact.balls import NamedFunction
from symprob.exact.constants import absolute, number_sign, order
from symprob.exact.logic import Choice, Ranked, compare, inert_interval
from symprob.exact.numbers import Label
from symprob.exact.roots import ImplicitRoot, PolynomialRoot, as_solution_set
from symprob.exact.tails import Quantile
from symprob.thresholds.exact import FARTHEST_SYMPY_ERFC, SMALLEST_SYMPY_TAIL

_NAMED = (NamedFunction, sp.erfc, sp.erfinv)
_X = sp.Dummy("x", real=True)


def to_public_sympy(value: sp.Basic) -> sp.Basic:
    """The value with labels as `Str`, named functions by their definitions, and roots of equations as sets."""
    if value.is_Rational:
        return value
    if isinstance(value, sp.Dict):
        return sp.Dict({to_public_sympy(key): to_public_sympy(item) for key, item in value.items()})
    if isinstance(value, sp.Tuple | sp.FiniteSet):
        return value.func(*(to_public_sympy(item) for item in value.args))
    if isinstance(value, sp.Interval):
        # An end with no closed form is a set, which an interval of sympy's cannot hold.
        ends = to_public_sympy(sp.Tuple(value.start, value.end))
        return ends if any(isinstance(end, sp.Set) for end in ends) else inert_interval(*ends, open_ends=value.args[2:])
    if isinstance(value, sp.Piecewise) and value.has(Label):
        return sp.Piecewise(*((to_public_sympy(piece), case) for piece, case in value.args), evaluate=False)
    if isinstance(value, Label):
        return Str(value.name)
    value = _with_plain_variables(value)
    if value.has(*_NAMED, ImplicitRoot):
        value = _with_definitions(value)
    value = value.xreplace({root: sp.CRootOf(*root.args) for root in value.atoms(PolynomialRoot)})
    return as_solution_set(value) if value.has(ImplicitRoot) else value


def _with_plain_variables(value: sp.Basic) -> sp.Basic:
    """The value with symbols for its random variables, and indexed ones for the terms of sequences."""
    if not any(hasattr(symbol, "in_plain_sympy") for symbol in value.atoms(sp.Symbol)):
        return value
    if hasattr(value, "in_plain_sympy"):
        return value.in_plain_sympy(_with_plain_variables)
    if isinstance(value, Ranked):
        terms = [*map(_with_plain_variables, value.terms)]
        if value.is_extreme:
            return (sp.Min if value.low == 1 else sp.Max)(*terms)
        ordered = sp.IndexedBase(f"{getattr(terms[0], 'base', terms[0])}_sorted", real=True)
        return sp.Add(*(ordered[rank] for rank in range(value.low, value.high + 1)))
    parts = [to_public_sympy(part) if isinstance(part, Label) else _with_plain_variables(part) for part in value.args]
    if isinstance(value, Choice):
        others = parts[2].args if isinstance(parts[2], sp.Piecewise) else [(parts[2], True)]
        return sp.Piecewise((parts[1], parts[0]), *others, evaluate=False)
    return compare(parts[0], value.rel_op, parts[1]) if value.is_Relational else value.func(*parts)


def to_python_key(value: sp.Basic) -> Any:
    """A table's value as a dict's key: an int, a fraction, a label's text, or a tuple of them."""
    if isinstance(value, sp.Tuple):
        return tuple(map(to_python_key, value))
    if value.is_Rational:
        return int(value) if value.is_Integer else Fraction(value.p, value.q)
    return value.name if isinstance(value, Label) else to_public_sympy(value)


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
    if isinstance(call, sp.erfc) and number_sign(argument - FARTHEST_SYMPY_ERFC) == 1:
        return 2 / sp.sqrt(sp.pi) * sp.Integral(sp.exp(-(_X**2)), (_X, argument, sp.oo))
    if isinstance(call, sp.erfinv) and number_sign(1 - absolute(argument) - sp.Rational(SMALLEST_SYMPY_TAIL)) == -1:
        return order(argument, 0) * _root_between(sp.erfc(_X) - (1 - absolute(argument)), sp.S.Zero, sp.oo)
    return call


def _root_between(equation: sp.Expr, low: sp.Expr, high: sp.Expr) -> ImplicitRoot:
    return ImplicitRoot([equation], [_X], [sp.Interval.open(low, high)])
