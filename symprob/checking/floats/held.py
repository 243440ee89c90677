"""Numbers that are kept from sympy, which would multiply out a factorial of a million or a millionth power."""

from collections.abc import Sequence

import sympy as sp
from flint import arb

from symprob.exact.balls import NamedFunction

_LARGE, _HIGH_POWER = 10_000, 200


class Held(NamedFunction):
    """A fraction of which sympy works out no power or factorial."""

    @staticmethod
    def enclose(number: arb) -> arb:
        return number

    def definition(self) -> sp.Expr:
        return self.args[0]


def held(numbers: Sequence[sp.Basic], formula: sp.Basic = sp.S.Zero) -> list[sp.Basic]:
    """Numbers to be put into a formula: all held, if one is large or the formula would make a long number of one."""
    exponents = [power.exp for power in formula.atoms(sp.Pow) if power.base.free_symbols]
    if _size(numbers) <= _LARGE and _size(exponents) <= _HIGH_POWER and not formula.has(Held):
        return list(numbers)
    return [Held(number) if number.is_Rational else number for number in numbers]


def _size(numbers: Sequence[sp.Basic]) -> int:
    return max((abs(number.p) // number.q for number in numbers if number.is_Rational), default=0)
