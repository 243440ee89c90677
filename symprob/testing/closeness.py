"""A floating-point result against an exact answer."""

import math
import sys
from fractions import Fraction
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.errors import Invalid
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.sentences import sentence

_DIGITS = 40
_DEFAULT_ULPS = 4


def assert_close(
    theirs: Any, answer: Any, *, ulps: float | None = None, rel: float | None = None, abs_tol: float = 0
) -> None:
    """Fail, showing the derivation, unless a number is within `ulps` of the answer, or within a relative error `rel`.

    Without either, 4 ulps are allowed. An error up to `abs_tol` always is. A tuple answer takes a sequence.

    >>> from symprob import Die, P, rv
    >>> assert_close(1 / 6, P(rv("X", Die(6)) == 6), ulps=0.5)
    """
    __tracebackhide__ = True
    value = answer.derived.value if isinstance(answer, Answer) else exact(answer)
    pairs = zip(theirs, value, strict=True) if isinstance(value, sp.Tuple) else [(theirs, value)]
    for number, truth in pairs:
        if complaint := _complaint(number, truth, _DEFAULT_ULPS if ulps is rel is None else ulps, rel, abs_tol):
            raise AssertionError(f"{complaint}\n\n{answer.render()}" if isinstance(answer, Answer) else complaint)


def _complaint(number: Any, truth: sp.Expr, ulps: float | None, rel: float | None, abs_tol: float) -> str | None:
    if min(ulps or 0, rel or 0, abs_tol) < 0:
        raise Invalid("testing.negative_tolerance")
    digits = decimal(truth, _DIGITS)
    words = {"theirs": str(number), "exact": decimal(truth, 20)}
    if math.isinf(float(digits)) or not math.isfinite(number):
        return None if number == float(digits) else sentence("testing.different", "en").format(**words)
    # What lies below the least float is zero to them, and too long to hold as a fraction.
    wanted = Fraction(truth.p, truth.q) if truth.is_Rational else Fraction(digits if float(digits) else 0)
    error = abs(Fraction(*_ratio(number)) - wanted)
    unit = Fraction(math.ulp(float(wanted))) * 2 ** (sys.float_info.mant_dig - _precision(number))
    if error <= max(Fraction(ulps or 0) * unit, Fraction(rel or 0) * abs(wanted), Fraction(abs_tol)):
        return None
    sizes = {"ulps": error / unit, "relative": error / abs(wanted) if wanted else None}
    spelt = {name: "inf" if size is None else decimal(sp.Rational(size), 3) for name, size in sizes.items()}
    return sentence("testing.not_close", "en").format(**words, **spelt)


def _ratio(number: Any) -> tuple[int, int]:
    return (number if hasattr(number, "as_integer_ratio") else float(number)).as_integer_ratio()


def _precision(number: Any) -> int:
    """The bits in the number's own kind of float."""
    return {"float16": 11, "float32": 24}.get(str(getattr(number, "dtype", "")), sys.float_info.mant_dig)
