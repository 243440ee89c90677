"""Floats as the code under test sees them: their exact binary values, and the gaps between them."""

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np


def binary(value: Any) -> Any:
    """A float as the fraction that it holds, where symprob would read the decimal that it prints as.

    So too each float of a list, a tuple, an array or a dict. Any other value, and infinity, is returned as it is.

    >>> binary(0.1)
    Fraction(3602879701896397, 36028797018963968)
    >>> binary([0.75, 2])
    [Fraction(3, 4), 2]
    """
    if isinstance(value, float | np.floating):
        return as_fraction(value) if np.isfinite(value) else float(value)
    if isinstance(value, np.ndarray) and not value.shape:
        return binary(value[()])
    if isinstance(value, Mapping):
        return {binary(key): binary(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(binary, value))
    return list(map(binary, value)) if isinstance(value, list | np.ndarray) else value


def as_fraction(number: Any) -> Fraction:
    return Fraction(*(number if hasattr(number, "as_integer_ratio") else float(number)).as_integer_ratio())


def ulp(value: Fraction, like: Any) -> Fraction:
    """The gap between the floats around a value: of the kind of `like` if that is numpy's, and otherwise doubles."""
    kind = np.finfo(type(like) if isinstance(like, np.floating) else float)
    power = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(value) < Fraction(2) ** power:
        power -= 1
    return Fraction(2) ** (max(power if value else kind.minexp, kind.minexp) - kind.nmant)


def within_floats(truth: Decimal | str) -> Fraction | float:
    """The value as a fraction, unless it is beyond every double, or no number; then as the float that stands for it."""
    nearest = float(truth)
    # What lies below the least float is zero to them, and too long to hold as a fraction.
    return Fraction(truth if nearest else 0) if math.isfinite(nearest) else nearest


def error_in_ulps(theirs: Any, truth: Decimal) -> float:
    """How many gaps between floats lie between a number and the truth; infinitely many if only one is finite."""
    wanted = within_floats(truth)
    if isinstance(wanted, float) or not math.isfinite(theirs):
        return 0 if is_same_float(theirs, wanted) else math.inf
    error = abs(as_fraction(theirs) - wanted) / ulp(wanted, theirs)
    return float(Decimal(error.numerator) / error.denominator)


def is_same_float(first: Any, second: Any) -> bool:
    """Equality, with NaN equal to NaN."""
    return bool(first == second or (first != first and second != second))
