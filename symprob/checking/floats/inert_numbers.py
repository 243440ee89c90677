"""Numbers that are kept from sympy, which would multiply out a factorial of a million or a millionth power."""

from collections.abc import Sequence

import sympy as sp
from flint import arb

from symprob.exact.balls import NamedFunction
from symprob.thresholds.checking import INERT_EXPONENT, INERT_NUMBER


class InertNumber(NamedFunction):
    """A fraction of which sympy works out no power or factorial."""

    @staticmethod
    def enclose(number: arb) -> arb:
        return number

    def definition(self) -> sp.Expr:
        return self.args[0]


def inert_if_large(numbers: Sequence[sp.Basic], formula: sp.Basic = sp.S.Zero) -> list[sp.Basic]:
    """The numbers, made inert if one is large or if the formula that they go into has a high power or root."""
    exponents = [power.exp for power in formula.atoms(sp.Pow) if power.base.free_symbols]
    exponents += [sp.denom(exponent) for exponent in exponents if exponent.is_Rational]
    small = _largest_magnitude(numbers) <= INERT_NUMBER and _largest_magnitude(exponents) <= INERT_EXPONENT
    if small and not formula.has(InertNumber):
        return list(numbers)
    return [InertNumber(number) if number.is_Rational else number for number in numbers]


def _largest_magnitude(numbers: Sequence[sp.Basic]) -> int:
    return max((abs(number.p) // number.q for number in numbers if number.is_Rational), default=0)
