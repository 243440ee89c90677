"""Every decision about a constant: its sign, order, finiteness and whole part.

sympy decides these from a few uncertified digits. Here Arb's precision is raised until it is sure, or nothing is said.
A function that also takes symbols leaves them to sympy, and decides only the constants among its arguments.
"""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, lru_cache
from typing import Any, TypeVar

import sympy as sp
from flint import arb

from symprob import limits
from symprob.errors import Invalid, Unsolved
from symprob.exact.balls import ball
from symprob.exact.precision import working_precision

T = TypeVar("T")
_PRECISIONS = (64, 512, 4096, 65536)
_INFINITIES = (sp.oo, sp.S.NegativeInfinity)
# Only these are quick to enclose at the highest precision.
_QUICK = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.erf, sp.erfc)


def is_number(value: object) -> bool:
    """Whether the value is one finite number."""
    return isinstance(value, sp.Rational) or (
        isinstance(value, sp.Expr)
        and not value.is_Matrix
        and bool(value.is_number)
        and value not in (*_INFINITIES, sp.nan, sp.zoo)
    )


def is_infinite(value: sp.Basic) -> bool:
    """Whether the value is written as an infinity, or as a multiple or a sum with one."""
    if value.is_Add or value.is_Mul:
        return any(map(is_infinite, value.args))
    return value is sp.oo or value is sp.S.NegativeInfinity or value is sp.zoo


def number_sign(value: sp.Expr) -> int | None:
    """The certified sign of a constant, or None if it cannot be told."""
    if value.is_Rational:
        return int(value.p > 0) - int(value.p < 0)
    return _irrational_sign(value)


@lru_cache(maxsize=8192)
def _irrational_sign(value: sp.Expr) -> int | None:
    for precision in _PRECISIONS:
        with working_precision(precision):
            enclosure = ball(value)
        if enclosure > 0 or enclosure < 0:
            return 1 if enclosure > 0 else -1
        # Looking for an identity costs more than a further quick enclosure, and less than a slow one.
        is_time_for_identities = precision == (512 if _is_slow_to_enclose(value) else 4096)
        if enclosure.is_zero() or (is_time_for_identities and _is_identically_zero(value)):
            return 0
        if precision == 4096 and _is_slow_to_enclose(value):
            break
    return None


def _is_slow_to_enclose(value: sp.Expr) -> bool:
    return any(node.args and not isinstance(node, _QUICK) for node in sp.preorder_traversal(value))


def _is_identically_zero(value: sp.Expr) -> bool:
    """Whether an identity shows the constant to be zero, which no ball can."""
    if sp.expand(sp.expand_log(sp.expand_func(value), factor=True)) == 0:
        return True
    if value.has(sp.Integral, sp.Sum):
        return False
    if not value.atoms(sp.Function) and value.is_algebraic:
        # sympy knows its own class of roots, but no subclass of it.
        plain = value.xreplace({root: sp.CRootOf(*root.args) for root in value.atoms(sp.CRootOf)})
        return bool(sp.minimal_polynomial(plain).is_Symbol)
    return bool(sp.simplify(value) == 0)


def is_positive(value: sp.Expr) -> bool:
    """Whether the value is proved positive, from its constants and from what its symbols were declared to be."""
    return bool(_with_signs_only(value).is_extended_positive)


def is_negative(value: sp.Expr) -> bool:
    return bool(_with_signs_only(value).is_extended_negative)


def is_nonnegative(value: sp.Expr) -> bool:
    return bool(_with_signs_only(value).is_extended_nonnegative)


def is_nonpositive(value: sp.Expr) -> bool:
    return bool(_with_signs_only(value).is_extended_nonpositive)


def is_nonzero(value: sp.Expr) -> bool:
    return _with_signs_only(value).is_zero is False


@lru_cache(maxsize=8192)
def _with_signs_only(value: sp.Basic) -> sp.Basic:
    """The value with each irrational constant as a symbol of its certified sign, so that sympy has none to evaluate."""
    if value.is_Atom or is_infinite(value):
        return value
    if is_number(value):
        sign = number_sign(value)
        return sp.Dummy() if sign is None else sign * sp.Dummy(positive=True)
    if not (value.is_Add or value.is_Mul or value.is_Pow or value.is_Function):
        return value
    parts = tuple(map(_with_signs_only, value.args))
    return value if parts == value.args else value.func(*parts)


def is_not_real(value: sp.Expr) -> bool:
    """Whether the value is a constant with a part that is proved to leave the real line, such as √(1 - π)."""
    return bool(value.is_number) and any(map(_leaves_real_line, sp.preorder_traversal(value)))


def _leaves_real_line(node: sp.Basic) -> bool:
    if isinstance(node, sp.log) or (node.is_Pow and not node.exp.is_integer):
        return is_negative(node.args[0])
    if isinstance(node, sp.asin | sp.acos):
        return is_negative(1 - node.args[0] ** 2)
    return node is sp.I or node is sp.zoo


def order(first: Any, second: Any) -> int:
    """-1, 0 or 1 as the first constant is below, at or above the second. Either may be infinite."""
    first, second = sp.S(first), sp.S(second)
    if first.is_Rational and second.is_Rational:
        gap = first.p * second.q - second.p * first.q
        return int(gap > 0) - int(gap < 0)
    if first == second:
        return 0
    if first in _INFINITIES or second in _INFINITIES:
        return 1 if first is sp.oo or second is sp.S.NegativeInfinity else -1
    if (side := number_sign(first - second)) is None:
        raise Unsolved("answer.no_order", first=first, second=second)
    return side


def is_below(first: Any, second: Any) -> bool:
    """`first < second`, for constants."""
    return order(first, second) < 0


sort_key = cmp_to_key(order)
"""The key by which constants are sorted."""


def ascending(items: Iterable[T], key: Callable[[T], Any] = lambda item: item) -> list[T]:
    """`sorted`, for constants or for items that each have one."""
    return sorted(items, key=lambda item: sort_key(key(item)))


def minimum(*values: Any) -> sp.Expr:
    """`Min`, of constants and expressions in symbols."""
    return _extreme(sp.Min, min, values)


def maximum(*values: Any) -> sp.Expr:
    """`Max`, of constants and expressions in symbols."""
    return _extreme(sp.Max, max, values)


def _extreme(function: type, choose: Callable[..., Any], values: Iterable[Any]) -> sp.Expr:
    constants, others = sp.sift(map(sp.S, values), lambda value: bool(value.is_number), binary=True)
    best = [choose(constants, key=sort_key)] if constants else []
    if best and not others:
        return best[0]
    return function(*best, *others, evaluate=all(value.is_Number for value in best))


def absolute(value: sp.Expr) -> sp.Expr:
    """`Abs`, of a constant or an expression in symbols."""
    return order(value, 0) * value if is_number(value) else sp.Abs(value)


def signum(value: sp.Expr) -> sp.Expr:
    """`sign`, of a constant or an expression in symbols."""
    return sp.Integer(order(value, 0)) if value.is_number else sp.sign(value)


def floor(value: sp.Expr) -> sp.Expr:
    """The whole part of a constant, or `floor` of an expression in symbols."""
    if not is_number(value) or value.is_Rational:
        return sp.floor(value)
    for precision in _PRECISIONS:
        with working_precision(precision):
            enclosure = ball(value)
            if abs(enclosure) > arb(10) ** limits.DECIMAL_DIGITS:
                raise Invalid("exact.whole_part_too_large", limit=str(limits.DECIMAL_DIGITS))
            if enclosure.is_finite() and enclosure.rad() < 0.25:
                nearest = int((enclosure + 0.5).mid().floor().unique_fmpz())
                return sp.Integer(nearest - is_below(value, nearest))
        if precision == 4096 and _is_slow_to_enclose(value):
            break
    raise Unsolved("exact.no_digits", value=value)


def ceiling(value: sp.Expr) -> sp.Expr:
    """The least integer that is not below a constant, or `ceiling` of an expression in symbols."""
    return -floor(-value) if is_number(value) else sp.ceiling(value)


_DECIDING = {sp.Min: minimum, sp.Max: maximum, sp.Abs: absolute, sp.sign: signum, sp.floor: floor, sp.ceiling: ceiling}


def first_integer_from(end: sp.Expr, closed: bool, direction: int) -> sp.Expr:
    """The first integer from an end of an interval, going up (`direction` 1) or down."""
    if closed:
        return ceiling(end) if direction > 0 else floor(end)
    return floor(end) + 1 if direction > 0 else ceiling(end) - 1


def with_arguments(node: sp.Basic, arguments: Iterable[sp.Basic]) -> sp.Basic:
    """The node's function of new arguments, with a minimum, modulus, floor or the like decided by balls."""
    return _DECIDING.get(node.func, node.func)(*arguments)


def remainder(dividend: sp.Expr, divisor: sp.Expr) -> sp.Expr:
    """The remainder of a division, with the divisor's sign."""
    if divisor == 0:
        return sp.nan
    if dividend.is_number and divisor.is_number:
        return dividend - divisor * floor(dividend / divisor)
    # Evaluating a symbolic remainder is slow and gains nothing.
    return sp.Mod(dividend, divisor, evaluate=False)


def is_clearly_below(first: sp.Expr, second: sp.Expr) -> bool:
    """Whether one constant is less than another, as far as fractions or one short ball can show."""
    if first is sp.S.NegativeInfinity or second is sp.oo or first is sp.nan or second is sp.nan:
        return False
    if first.is_Number and second.is_Number:
        return is_below(first, second)
    with working_precision(_PRECISIONS[0]):
        return bool(ball(first) < ball(second))
