"""The interval of integration, and the signs of functions and parameters on it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.constants import absolute, is_negative, is_nonpositive, is_nonzero, is_positive
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import FLIPPED, compare, negation


class SearchExhausted(Exception):
    """The search for a closed form has tried as many transformations as it may."""


@dataclass
class SearchBudget:
    """A budget: how many more transformations the search for one closed form may try."""

    left: int = 0

    def spend(self) -> None:
        self.left -= 1
        if self.left < 0:
            raise SearchExhausted


@dataclass(frozen=True)
class Span:
    """The open interval from `low` to `high` of `x`; `ranges` are those of the other symbols."""

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    ranges: Assumptions
    effort: SearchBudget = field(default_factory=SearchBudget, compare=False)

    @cached_property
    def inside(self) -> Assumptions:
        return self.ranges.inside(self.x, self.low, self.high)

    @property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        return self.low, self.high

    def between(self, low: sp.Expr, high: sp.Expr) -> "Span":
        return replace(self, low=low, high=high)

    def side(self, function: sp.Expr) -> int | None:
        """The sign that an expression is proved to have throughout."""
        if (function.is_Atom and is_positive(function)) or function in (self.x - self.low, self.high - self.x):
            return 1
        return self.inside.sign(function)

    def modulus(self, function: sp.Expr) -> sp.Expr:
        """The modulus of an expression."""
        side = self.side(function)
        return side * function if side else absolute(function)

    def is_positive(self, constant: sp.Expr) -> bool:
        """Whether a constant is positive; raises `Undecided` if that depends on the parameters."""
        if constant.is_Atom and (is_positive(constant) or is_nonpositive(constant)):
            return is_positive(constant)
        if constant.has(sp.nan, sp.zoo):
            raise Unsolved("integrals.sign", constant=constant)
        possible = self.inside.signs(constant)
        if 1 not in possible or len(possible) == 1:
            return 1 in possible
        factors = [factor for factor in sp.Mul.make_args(factored_fraction(constant)) if not self.inside.sign(factor)]
        if not factors:
            return self._compare_with_zero(constant, ">")
        side = self.sign(factored_fraction(constant) / factors[0])
        return bool(side) and self._compare_with_zero(side * factors[0], ">")

    def vanishes(self, constant: sp.Expr) -> bool:
        """Whether a constant is zero; raises `Undecided` if that depends on the parameters."""
        if constant.is_Atom and (constant == 0 or is_nonzero(constant)):
            return not is_nonzero(constant)
        possible = self.inside.signs(constant)
        if 0 not in possible or len(possible) == 1:
            return 0 in possible
        factors = [f.as_base_exp() for f in sp.Mul.make_args(factored_fraction(constant)) if not isinstance(f, sp.exp)]
        return any(
            not is_nonzero(base)
            and not is_negative(power)
            and not self._compare_with_zero(base, "!=")
            and self.is_positive(power)
            for base, power in factors
        )

    def sign(self, constant: sp.Expr) -> int:
        """The sign of a constant; raises `Undecided` if that depends on the parameters."""
        if self.is_positive(-constant):
            return -1
        return 0 if self.vanishes(constant) else 1

    def _compare_with_zero(self, constant: sp.Expr, sign: str) -> bool:
        condition = _as_book_relation(constant, sign)
        known = False if negation(condition) in self.ranges.conditions else self.inside.holds(condition)
        if known is not None:
            return known
        if not constant.free_symbols:
            raise Unsolved("integrals.sign", constant=constant)
        raise Undecided(constant, condition)


def _as_book_relation(gap: sp.Expr, sign: str) -> sp.Basic:
    """`gap > 0` and the like as a book writes them: `a > 1`, `t < rate`."""
    right = -sp.Add(*(term for term in sp.Add.make_args(gap) if term.could_extract_minus_sign()))
    left = gap + right
    if left.is_number or (sign == ">" and not right.is_number):
        left, right, sign = right, left, FLIPPED[sign]
    shift, rest = left.as_coeff_Add()
    scale, rest = rest.as_coeff_Mul() if right.is_number and rest != 0 else (1, rest)
    return compare(rest, sign, (right - shift) / scale)
