"""A formula as a derivation displays it, read back as a sympy expression."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp
from sympy import PrecisionExhausted

from symprob.derivation import formula as written
from symprob.derivation.formula import Formula, Name, Operator, Value
from symprob.errors import SymprobError
from symprob.exact import constants
from symprob.exact.logic import is_condition
from symprob.exact.numbers import Label, exact, read_decimal
from symprob.exact.special_functions import beta_function, standard_normal_cdf
from symprob.exact.unexpanded import unexpanded_power

_PLAIN = "sqrt exp log sin cos tan asin acos atan binomial factorial gamma erf"
_FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {name: getattr(sp, name) for name in _PLAIN.split()}
_FUNCTIONS |= {"ln": sp.log, "abs": constants.absolute, "floor": constants.floor, "ceil": constants.ceiling}
_FUNCTIONS |= {"min": constants.minimum, "max": constants.maximum, "mod": constants.remainder}
_FUNCTIONS |= {"Phi": standard_normal_cdf, "beta": beta_function}


class _Unreadable(Exception):
    """The formula names something, such as P(A), or leaves terms out."""


def read_formula(formula: Formula) -> sp.Expr | None:
    """The expression that a formula spells, or None if it does not spell one."""
    try:
        return _read(formula, {})
    except (_Unreadable, PrecisionExhausted, SymprobError):
        return None


def _read(formula: Formula | None, bound: Mapping[Formula, sp.Symbol]) -> Any:
    def part(node: Formula | None) -> Any:
        return _read(node, bound)

    match formula:
        case Value(value) | written.Spelling(_, value):
            if isinstance(value, sp.Expr) and not (value.is_Matrix or value.has(Label) or is_condition(value)):
                return value
        case written.Numeral(text, False) if (number := read_decimal(text)) is not None:
            return exact(number)
        case Name() if formula in bound:
            return bound[formula]
        case written.Sum(terms):
            return sp.Add(*map(part, terms))
        case written.Product(factors):
            return sp.Mul(*map(part, factors))
        case written.Negative(operand):
            return -part(operand)
        case written.Quotient(numerator, denominator):
            return part(numerator) / part(denominator)
        case written.Power(base, exponent):
            return unexpanded_power(part(base), part(exponent))
        case written.Function(name, arguments) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(part, arguments))
        case Operator(_, body, Name() | Value(sp.Symbol()) as variable):
            symbol = variable.value if isinstance(variable, Value) else sp.Dummy(variable.name, real=True)
            inside = _read(body, {**bound, variable: symbol})
            namesakes = {other: symbol for other in inside.free_symbols if getattr(other, "name", "") == symbol.name}
            return _apply_operator(formula, inside.xreplace(namesakes), symbol, part)
    raise _Unreadable


def _apply_operator(
    operator: Operator, body: sp.Expr, symbol: sp.Symbol, part: Callable[[Formula | None], Any]
) -> sp.Expr:
    """A derivative, a sum, an integral, or an antiderivative between its limits."""
    if operator.kind in ("derivative", "partial") and operator.lower is operator.upper is None:
        return body.diff(symbol)
    if operator.kind not in ("sum", "integral", "evaluated"):
        raise _Unreadable
    low, high = part(operator.lower), part(operator.upper)
    if operator.kind != "evaluated":
        return (sp.Sum if operator.kind == "sum" else sp.Integral)(body, (symbol, low, high))
    # An antiderivative's value at an end may be only a limit, which then comes out as nan.
    return body.xreplace({symbol: high}) - body.xreplace({symbol: low})
