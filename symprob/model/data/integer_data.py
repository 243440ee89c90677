"""A long sample of rational numbers, kept as Python integers so that its sums cost no sympy arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import isfinite
from typing import Any

import sympy as sp
from flint import fmpq

from symprob.exact.numbers import FLOAT_DIGITS, from_flint, may_be_simple, read_float
from symprob.thresholds.model import LONG_SAMPLE


class IntegerData(Sequence[tuple[sp.Basic, sp.Expr]]):
    """Fractions as the numerators over each denominator. As a sequence, it lists each value with its frequency."""

    def __init__(self, fractions: Iterable[tuple[int, int]]) -> None:
        self._numerators: dict[int, list[int]] = defaultdict(list)
        for numerator, denominator in fractions:
            self._numerators[denominator].append(numerator)
        self.size = sum(map(len, self._numerators.values()))

    @cached_property
    def _entries(self) -> list[tuple[sp.Basic, sp.Expr]]:
        counts: Counter[sp.Basic] = Counter()
        for denominator, numerators in self._numerators.items():
            for numerator, count in Counter(numerators).items():
                counts[sp.Rational(numerator, denominator)] += count
        return [(value, sp.Integer(count)) for value, count in counts.items()]

    def __len__(self) -> int:
        return len(self._entries)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def power_sum(self, power: int) -> sp.Rational:
        """The sum of x^power over the sample."""
        groups = self._numerators.items()
        total = sum((fmpq(sum(top**power for top in tops), bottom**power) for bottom, tops in groups), fmpq(0))
        return from_flint(total)

    @cached_property
    def extremes(self) -> list[sp.Rational]:
        """The least value and the greatest."""
        groups = self._numerators.items()
        return [sp.Rational(pick(Fraction(pick(tops), bottom) for bottom, tops in groups)) for pick in (min, max)]

    @property
    def is_whole(self) -> bool:
        return all(bottom == 1 or not any(top % bottom for top in tops) for bottom, tops in self._numerators.items())


def as_integer_data(items: list[Any]) -> IntegerData | None:
    """The tally of a long list of plain numbers; None for any other list."""
    if len(items) < LONG_SAMPLE:
        return None
    kinds = set(map(type, items))
    if kinds <= {int, Fraction}:
        return IntegerData(item.as_integer_ratio() for item in items)
    if all(issubclass(kind, sp.Rational) for kind in kinds):
        return IntegerData((item.p, item.q) for item in items)
    if all(kind is int or issubclass(kind, float) for kind in kinds):
        floats = [float(item) for item in items if type(item) is not int]
        whole = [(item, 1) for item in items if type(item) is int]
        return IntegerData((*whole, *_floats_as_fractions(floats))) if all(map(isfinite, floats)) else None
    return None


def _floats_as_fractions(floats: list[float]) -> Iterator[tuple[int, int]]:
    """What `read_float` makes of each, which is called only where the printed digits may not be the answer."""
    tens = [10**places for places in range(25)]
    for number, simple in zip(floats, may_be_simple(floats), strict=True):
        text = repr(number)
        if "e" in text or (simple and len(text) > FLOAT_DIGITS):
            yield read_float(number, data=True).as_integer_ratio()
        else:
            whole, _, decimals = text.partition(".")
            yield int(whole + decimals), tens[len(decimals)]
