"""`assert_close`: a test that someone's floating-point result is within a tolerance of an exact answer."""

import math
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, SymprobError
from symprob.exact.constants import is_infinite
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact

_DIGITS = 40
_DEFAULT_ULPS = 4


def assert_close(
    theirs: Any, answer: Any, *, ulps: float | None = None, rel: float | None = None, abs_tol: float = 0
) -> None:
    """Fail, showing the derivation, unless a number is within `ulps` of the answer, or within a relative error `rel`.

    Without either, 4 ulps are allowed. An error up to `abs_tol` always is. A tuple or a matrix takes a sequence or an
    array of its shape, and a table takes a mapping.

    >>> from symprob import Die, P, rv
    >>> assert_close(1 / 6, P(rv("X", Die(6)) == 6), ulps=0.5)
    """
    __tracebackhide__ = True
    if ulps is None and rel is None:
        ulps = _DEFAULT_ULPS
    tolerances = ulps or 0, rel or 0, abs_tol
    if not all(0 <= tolerance < math.inf for tolerance in tolerances):
        raise Invalid("testing.tolerance")
    for number, truth in _matching_entries(
        theirs, answer.derived.value if isinstance(answer, Answer) else exact(answer)
    ):
        if complaint := _mismatch_message(number, truth, *map(Fraction, tolerances)):
            raise AssertionError(f"{complaint}\n\n{answer.render()}" if isinstance(answer, Answer) else complaint)


def _matching_entries(theirs: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """The entries that correspond, or the two whole values if their shapes differ."""
    theirs = theirs[()] if isinstance(theirs, np.ndarray) else theirs
    if isinstance(value, sp.MatrixBase):
        value = sp.Tuple(*(sp.Tuple(*row) for row in value.tolist()))
    if isinstance(value, sp.Dict) and isinstance(theirs, Mapping):
        # A table leaves out its zeros.
        table = {exact(key): number for key, number in theirs.items()}
        yield from ((table.get(key, 0), value.get(key, sp.S.Zero)) for key in {**table, **dict(value.items())})
    elif isinstance(value, sp.Tuple) and isinstance(theirs, Collection) and len(theirs) == len(value):
        yield from (pair for parts in zip(theirs, value, strict=True) for pair in _matching_entries(*parts))
    else:
        yield theirs, value


def _mismatch_message(number: Any, truth: sp.Expr, ulps: Fraction, rel: Fraction, abs_tol: Fraction) -> str | None:
    numeric = isinstance(number, Real | Decimal | sp.Number)
    if not numeric or isinstance(truth, sp.Tuple | sp.Dict):
        return str(SymprobError("testing.different", theirs=repr(number), exact=truth))
    digits = decimal(truth, _DIGITS)
    words = {"theirs": str(number), "exact": decimal(truth, 20)}
    if is_infinite(truth) or not abs(number) < math.inf:
        return None if number == float(digits) else str(SymprobError("testing.different", **words))
    # What lies below the least float is zero to them, and too long to hold as a fraction.
    wanted = Fraction(truth.p, truth.q) if truth.is_Rational else Fraction(digits if float(digits) else 0)
    error, unit = abs(_as_fraction(number) - wanted), _ulp(wanted, number)
    if error <= max(ulps * unit, rel * abs(wanted), abs_tol):
        return None
    sizes = {"ulps": error / unit, "relative": error / abs(wanted) if wanted else None}
    spelt = {name: "inf" if size is None else decimal(sp.Rational(size), 3) for name, size in sizes.items()}
    return str(SymprobError("testing.not_close", **words, **spelt))


def _as_fraction(number: Any) -> Fraction:
    return Fraction(*(number if hasattr(number, "as_integer_ratio") else float(number)).as_integer_ratio())


def _ulp(value: Fraction, like: Any) -> Fraction:
    """The gap between the floats around a value: of the kind of `like` if that is numpy's, and otherwise doubles."""
    kind = np.finfo(type(like) if isinstance(like, np.floating) else float)
    power = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(value) < Fraction(2) ** power:
        power -= 1
    return Fraction(2) ** (max(power if value else kind.minexp, kind.minexp) - kind.nmant)
