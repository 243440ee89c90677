"""Python values in, exact sympy values out. No float gets past this module."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import fmpq, fmpz
from sympy.core.symbol import Str

from symprob import limits
from symprob.errors import Invalid

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?(%?)", re.ASCII)
_CONNECTIVES = (sp.Not, sp.Xor, sp.Implies, sp.Equivalent, sp.ITE)
_FOREIGN = (sp.Float, sp.Contains, sp.Heaviside, *_CONNECTIVES)
FLOAT_DIGITS = 15
LARGEST_GUESSED_DENOMINATOR = 10_000


class Label(sp.AtomicExpr):
    """A categorical value such as "red": equal to itself, different from every other value, and without order."""

    __slots__ = ("name",)
    name: str
    is_commutative = True
    is_number = False

    def __new__(cls, name: str) -> "Label":
        label: Label = super().__new__(cls)
        label.name = name
        return label

    def __getnewargs__(self) -> tuple[str]:
        return (self.name,)

    def _hashable_content(self) -> tuple[str]:
        return (self.name,)

    def _eval_Eq(self, other: sp.Basic) -> sp.Basic | None:
        return sp.sympify(self == other) if isinstance(other, Label) or other.is_number else None

    def _sympystr(self, printer: object) -> str:
        return self.name


def read_decimal(text: str) -> Fraction | None:
    """The number that `2.5e-3` or `20%` spells, or None for other text.

    >>> read_decimal("0.5%")
    Fraction(1, 200)
    """
    match = _DECIMAL.fullmatch(text)
    if not match:
        return None
    sign, whole, decimals, exponent, percent = match.groups("")
    if len(exponent) > 9 or len(text) + abs(int(exponent or 0)) > limits.NUMBER_DIGITS:
        raise Invalid("exact.too_many_digits", number=text[:30], limit=str(limits.NUMBER_DIGITS))
    shift = int(exponent or 0) - len(decimals) - 2 * len(percent)
    # flint reads integers of any length; int() stops at 4,300 digits.
    digits = int(fmpz(whole + decimals)) * (-1 if sign == "-" else 1)
    return Fraction(digits * 10**shift) if shift >= 0 else Fraction(digits, 10**-shift)


def read_float(number: float, *, data: bool = False) -> Fraction:
    """The decimal that a float prints as or, past 15 digits, the simple fraction that rounds to it.

    >>> read_float(0.1), read_float(1 / 3)
    (Fraction(1, 10), Fraction(1, 3))
    """
    if not math.isfinite(number):
        raise Invalid("exact.not_finite", number=str(number))
    printed = Decimal(str(number))
    if float(f"{printed:.{FLOAT_DIGITS}g}") == float(printed):
        return Fraction(printed)
    simple = Fraction(printed).limit_denominator(LARGEST_GUESSED_DENOMINATOR)
    if float(simple) == number:
        return simple
    if data:
        return Fraction(printed)
    raise Invalid("exact.inexact_float", number=str(number))


def may_be_simple(floats: "ArrayLike") -> "NDArray[Any]":
    """Whether each may be a rounded fraction with a small denominator, by its continued fraction."""
    import numpy as np

    values = np.asarray(floats, dtype=float)
    # Past this size the rounding of the float itself could hide the fraction.
    found: NDArray[Any] = np.abs(values) > 1e6
    rest, before, denominators = values - np.rint(values), np.zeros_like(values), np.ones_like(values)
    with np.errstate(all="ignore"):
        while (small := np.abs(denominators) <= LARGEST_GUESSED_DENOMINATOR).any():
            found |= small & (np.rint(values * denominators) / denominators == values)
            quotients = np.rint(1 / rest)
            rest, before, denominators = 1 / rest - quotients, denominators, quotients * denominators + before
    return found


def exact(value: Any, *, data: bool = False) -> sp.Basic:
    """A Python or sympy value as an exact sympy one; text is a label.

    >>> exact(0.1), exact(Fraction(2, 6))
    (1/10, 1/3)
    """
    if isinstance(value, sp.Basic):
        return Label(value.name) if isinstance(value, Str) else _without_floats_or_connectives(value, data)
    if hasattr(value, "_sympy_"):
        return exact(value._sympy_(), data=data)
    if isinstance(value, str):
        return Label(value)
    if isinstance(value, numbers.Integral):
        return sp.Integer(int(value))
    if isinstance(value, numbers.Rational):
        return sp.Rational(value.numerator, value.denominator)
    if isinstance(value, Decimal):
        return exact(read_decimal(str(value)) if value.is_finite() else float(value), data=data)
    if isinstance(value, numbers.Real):
        if math.isinf(value) and not data:
            return sp.oo if float(value) > 0 else -sp.oo
        return exact(read_float(value, data=data))  # type: ignore[arg-type]
    if isinstance(value, tuple | list):
        return sp.Tuple(*(exact(item, data=data) for item in value))
    if hasattr(value, "tolist"):
        return exact(value.tolist(), data=data)
    raise Invalid("exact.not_a_value", value=repr(value)[:60])


def _without_floats_or_connectives(value: sp.Basic, data: bool) -> sp.Basic:
    """The value with no floats, and with no logic but `And` and `Or` of relations."""
    if value.is_Rational or value.is_Symbol or not value.has(*_FOREIGN):
        return value
    value = value.xreplace({number: exact(float(number), data=data) for number in value.atoms(sp.Float)})
    value = value.replace(sp.Contains, lambda element, among: among.as_relational(element))
    value = value.replace(sp.Heaviside, lambda *arguments: sp.Heaviside(*arguments).rewrite(sp.Piecewise))
    return value.replace(lambda node: isinstance(node, _CONNECTIVES), lambda node: node.to_nnf(simplify=False))


def from_flint(number: fmpq) -> sp.Rational:
    """A fraction of flint's as one of sympy's."""
    return sp.Rational.from_coprime_ints(int(number.p), int(number.q))


def integer_text(number: int) -> str:
    """The digits of an integer of any length."""
    return str(fmpz(number))


def check_digits(value: sp.Expr) -> None:
    """Refuse a fraction that has more digits than the limit."""
    if value.is_Rational and digits_of(value) > limits.NUMBER_DIGITS:
        raise Invalid("exact.result_too_large", limit=str(limits.NUMBER_DIGITS))


def digits_of(fraction: sp.Rational) -> float:
    """About how many digits the longer of the numerator and the denominator has."""
    return math.log10(max(abs(fraction.p), fraction.q))


def checked_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base ** exponent`, refused where sympy would not finish multiplying it out, or looking for factors."""
    if exponent.is_Rational and (base.is_number or base.is_Mul):
        digits = max(map(digits_of, base.atoms(sp.Rational)), default=0)
        if abs(exponent) * int(1000 * digits) > 1000 * limits.NUMBER_DIGITS:
            raise Invalid("exact.result_too_large", limit=str(limits.NUMBER_DIGITS))
        if not exponent.is_Integer and digits > limits.ROOT_DIGITS:
            raise Invalid("exact.root_too_large", limit=str(limits.ROOT_DIGITS))
    return base**exponent


def has_long_surd(value: sp.Basic) -> bool:
    """Whether it has a number such as √1491 or 11√10/40, which a book would not show."""
    for number in value.atoms(sp.Mul, sp.Pow):
        multiple, root = number.as_coeff_Mul(rational=True)
        is_surd = root.is_Pow and root.base.is_Integer and root.exp is sp.S.Half
        if is_surd and (root.base >= 100 or max(abs(multiple.p), multiple.q) >= 10):
            return True
    return False
