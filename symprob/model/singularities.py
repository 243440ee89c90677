"""Where division, powers, roots, logarithms and the like have no real value, as conditions on their operands."""

import sympy as sp

from symprob.exact.constants import floor
from symprob.exact.logic import all_of, compare
from symprob.model.variables import variables_in

Conditions = list[sp.Basic]


def nowhere(*operands: sp.Expr) -> Conditions:
    return []


def of_quotient(dividend: sp.Expr, divisor: sp.Expr) -> Conditions:
    return _zeros(divisor)


def of_power(base: sp.Expr, exponent: sp.Expr) -> Conditions:
    """Zero has no negative power, and a negative number has only whole ones."""
    if base.free_symbols and not variables_in(base) and exponent.free_symbols:
        # As in a generating function: it is for the symbols to stay where the power has a meaning.
        return []
    poles = [] if (negative := compare(exponent, "<", 0)) is sp.false else _zeros(base)
    roots = [] if exponent.is_integer else [all_of([compare(base, "<", 0), compare(exponent, "!=", floor(exponent))])]
    return [*(all_of([pole, negative]) for pole in poles), *roots]


def of_root(radicand: sp.Expr) -> Conditions:
    return [compare(radicand, "<", 0)]


def of_logarithm(argument: sp.Expr, *base: sp.Expr) -> Conditions:
    not_positive = [where for x in (argument, *base) for where in (compare(x, "<", 0), *_zeros(x))]
    return [*not_positive, *(compare(x, "==", 1) for x in base)]


def of_tangent(angle: sp.Expr) -> Conditions:
    return [compare(sp.cos(angle), "==", 0)]


def of_inverse_sine(sine: sp.Expr) -> Conditions:
    return [compare(sine, "<", -1), compare(sine, ">", 1)]


def of_gamma(argument: sp.Expr) -> Conditions:
    return [all_of([compare(argument, "<=", 0), _is_whole(argument)])]


def of_factorial(argument: sp.Expr) -> Conditions:
    return [all_of([compare(argument, "<", 0), _is_whole(argument)])]


def _is_whole(value: sp.Expr) -> sp.Basic:
    return sp.true if value.is_integer else compare(value, "==", floor(value))


def _zeros(value: sp.Expr) -> Conditions:
    """The value is zero where one of its factors is."""
    if value.is_number or isinstance(value, sp.exp):
        return [sp.true] if value == 0 else []
    if value.is_Mul or isinstance(value, sp.Abs):
        return [where for factor in value.args for where in _zeros(factor)]
    if value.is_Pow:
        return [all_of([where, compare(value.exp, ">", 0)]) for where in _zeros(value.base)]
    return [compare(value, "==", 0)]
