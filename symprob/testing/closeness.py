"""`assert_close`: a test that someone's floating-point result is within a tolerance of an exact answer."""

import math
import sys
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import sympy as sp

from symprob.derivation.answer import Answer, Combination
from symprob.derivation.formula import Value
from symprob.errors import Invalid, SymprobError
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.model.problem import Claim
from symprob.testing.floats import as_fraction, is_same_float, ulp, within_floats

_DIGITS = 40
_DEFAULT_ULPS = 4
# The largest relative error that rounding the numbers of a question is likely to cause.
_ROUNDING_REACH = Fraction(1, 10**9)


def assert_close(
    theirs: Any, answer: Any, *, ulps: float | None = None, rel: float | None = None, abs_tol: float = 0
) -> None:
    """Fail, showing the derivation, unless a number is within `ulps` of the answer, or within a relative error `rel`.

    Without either, 4 ulps are allowed. An error up to `abs_tol` always is. A tuple or a matrix takes a sequence or an
    array of its shape, as does a list of answers, and a table takes a mapping.

    >>> from symprob import Die, P, rv
    >>> assert_close(1 / 6, P(rv("X", Die(6)) == 6), ulps=0.5)
    """
    __tracebackhide__ = True
    if ulps is None and rel is None:
        ulps = _DEFAULT_ULPS
    tolerances = ulps or 0, rel or 0, abs_tol
    if not all(0 <= tolerance < math.inf for tolerance in tolerances):
        raise Invalid("testing.tolerance")
    for number, truth in _matching_entries(theirs, _value_of(answer)):
        if complaint := _mismatch_message(number, truth, *map(Fraction, tolerances)):
            raise AssertionError(
                complaint + (_explanation(answer, number, truth) if isinstance(answer, Answer) else "")
            )


def _value_of(answer: Any) -> Any:
    if isinstance(answer, Answer):
        return answer.derived.value
    if isinstance(answer, list | tuple):
        return tuple(map(_value_of, answer))
    # A twin's digits may have an exponent that no fraction could hold.
    return answer if isinstance(answer, Decimal) else exact(answer)


def _matching_entries(theirs: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """The entries that correspond, or the two whole values if their shapes differ."""
    theirs = theirs[()] if isinstance(theirs, np.ndarray) else theirs
    if isinstance(value, sp.MatrixBase):
        value = sp.Tuple(*(sp.Tuple(*row) for row in value.tolist()))
    if isinstance(value, sp.Dict) and isinstance(theirs, Mapping):
        # A table leaves out its zeros.
        table = {exact(key): number for key, number in theirs.items()}
        yield from ((table.get(key, 0), value.get(key, sp.S.Zero)) for key in {**table, **dict(value.items())})
    elif isinstance(value, tuple | sp.Tuple) and isinstance(theirs, Collection) and len(theirs) == len(value):
        yield from (pair for parts in zip(theirs, value, strict=True) for pair in _matching_entries(*parts))
    else:
        yield theirs, value


def _mismatch_message(number: Any, truth: Any, ulps: Fraction, rel: Fraction, abs_tol: Fraction) -> str | None:
    numeric = isinstance(number, Real | Decimal | sp.Number)
    if not numeric or isinstance(truth, tuple | sp.Tuple | sp.Dict):
        return str(SymprobError("testing.different", theirs=repr(number), exact=_spelt(truth)))
    wanted = _as_wanted(truth)
    if isinstance(wanted, float) or not abs(number) < math.inf:
        if is_same_float(number, _overflowed(wanted)):
            return None
        return str(SymprobError("testing.different", theirs=str(number), exact=_spelt(truth)))
    error, unit = abs(as_fraction(number) - wanted), ulp(wanted, number)
    if error <= max(ulps * unit, rel * abs(wanted), abs_tol):
        return None
    sizes = {"ulps": error / unit, "relative": error / abs(wanted) if wanted else None}
    spelt = {name: "inf" if size is None else decimal(sp.Rational(size), 3) for name, size in sizes.items()}
    return str(SymprobError("testing.not_close", theirs=str(number), exact=_spelt(truth), **spelt))


def _as_wanted(truth: Any) -> Fraction | float:
    if isinstance(truth, sp.Rational):
        return Fraction(truth.p, truth.q)
    if isinstance(truth, Decimal):
        return within_floats(truth)
    return within_floats(decimal(truth, _DIGITS))


def _overflowed(value: Fraction | float) -> Fraction | float:
    """The value, or the infinity that stands for it if it is beyond every double."""
    if value > sys.float_info.max:
        return math.inf
    return -math.inf if value < -sys.float_info.max else value


def _spelt(truth: Any) -> Any:
    if isinstance(truth, Decimal):
        return f"{truth:.20g}"
    if isinstance(truth, tuple):
        return f"[{', '.join(str(_spelt(entry)) for entry in truth)}]"
    return truth if isinstance(truth, sp.Tuple | sp.Dict) else decimal(truth, 20)


def _explanation(answer: Answer, number: Any, truth: Any) -> str:
    """The derivation, after a warning if rounding the question's numbers to floats could explain so small an error."""
    rounded = _numbers_that_no_float_holds(answer)
    if not rounded or _mismatch_message(number, truth, Fraction(0), _ROUNDING_REACH, Fraction(0)):
        return f"\n\n{answer.render()}"
    numbers = ", ".join(repr(float(value)) for value in rounded)
    return f"\n{SymprobError('testing.decimal_reading', numbers=numbers)}\n\n{answer.render()}"


def _numbers_that_no_float_holds(answer: Answer) -> list[sp.Rational]:
    if isinstance(claim := answer.claim, Combination):
        operands = (operand for operand in claim.operands if isinstance(operand, Answer))
        return list(dict.fromkeys(number for operand in operands for number in _numbers_that_no_float_holds(operand)))
    laws = [variable.law for variable in claim.problem.variables(*claim.targets)] if isinstance(claim, Claim) else []
    typed = (node for written in (answer.head, *(law.written for law in laws)) for node in written.walk())
    numbers = (number for node in typed if isinstance(node, Value) for number in node.value.atoms(sp.Rational))
    return sorted({number for number in numbers if number.q.bit_count() > 1})
