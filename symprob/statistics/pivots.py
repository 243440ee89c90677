"""Pivots: functions of the data and one parameter whose law is fixed. Each gives both an interval and a test."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Negative, Quotient, applied, phrase, quotient, relation, show
from symprob.derivation.steps import Derived, Step, step
from symprob.exact.constants import is_number
from symprob.exact.logic import compare
from symprob.exact.noncentral_tails import NoncentralStudentTail
from symprob.families.distribution import POSITIVE, Distribution
from symprob.families.whole_line import Normal
from symprob.model.inquiry import OPPOSITE
from symprob.statistics.null_laws import (
    STANDARD_NORMAL,
    above,
    is_symmetric,
    lower_point,
    point_steps,
    upper_point,
    written_law,
    written_tail,
)
from symprob.statistics.tests import Method, Region, Test, TrueLaw, Truth, Working, law_line
from symprob.statistics.worked import Reading, Worked, constant, equation, named, with_decimals

Limits = dict[str, sp.Expr]
"""Confidence limits, by the alternative that each goes with: `>` for the lower one, and `<` for the upper."""
LIMIT_NAMES = {">": phrase("statistics.lower_limit"), "<": phrase("statistics.upper_limit")}
_SHIFT = Name("delta")


@dataclass(frozen=True, kw_only=True)
class Procedure(ABC):
    """A way to draw conclusions about one `parameter`, a function of the unknowns that lies in `domain`."""

    method: Method
    parameter: sp.Expr
    domain: sp.Interval = sp.S.Reals
    working: Working = tuple

    @abstractmethod
    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        """The limits on these sides, each of which errs with probability `tail_risk`."""

    def written_limit(self, side: str, tail_risk: sp.Expr) -> Worked | None:
        """A limit as books write it for any sample, if it has such a formula."""
        return None

    @abstractmethod
    def test(self, null: sp.Expr, alternative: str) -> Test:
        """The test that the parameter is `null`, against its being less (<), greater (>) or either (!=)."""


@dataclass(frozen=True, kw_only=True)
class Pivot(Procedure):
    """A statistic that is monotone in the parameter, with the sentence that says why it has this law."""

    name: Name
    law: Distribution
    reason: Formula
    rising: bool = False
    fitting: Working = tuple
    """The steps that find the estimate and its law, which come before `working`."""

    def _steps(self) -> list[Step | Derived[Any]]:
        return [*self.fitting(), *self.working()]

    @abstractmethod
    def at(self, parameter: Worked) -> Worked:
        """The pivot at a value of the parameter."""

    @abstractmethod
    def limit(self, side: str, point: Worked) -> Worked:
        """The value of the parameter at which the pivot reaches the critical point of this side."""

    def critical_point(self, side: str, tail_risk: sp.Expr) -> Worked:
        return (upper_point if (side == ">") != self.rising else lower_point)(self.law, tail_risk)

    def _point_in_limit(self, side: str, tail_risk: sp.Expr) -> Worked:
        return upper_point(self.law, tail_risk) if is_symmetric(self.law) else self.critical_point(side, tail_risk)

    def written_limit(self, side: str, tail_risk: sp.Expr) -> Worked | None:
        return self.limit(side, self._point_in_limit(side, tail_risk).in_letters())

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        found = {side: self.limit(side, self._point_in_limit(side, tail_risk)) for side in sides}

        def working() -> Iterator[Step | Derived[Any]]:
            yield from self._steps()
            parameter, is_approximate = with_decimals(self.parameter), self.method.is_approximate
            line = law_line(self.name, self.at(named(parameter, self.parameter)), written_law(self.law))
            yield step("statistics.limit_pivot" if is_approximate else "statistics.pivot", line, reason=self.reason)
            ends = zip(("<=", ">="), "><" if self.rising else "<>", strict=True)
            cuts = {sign: self.critical_point(side, tail_risk).letters for sign, side in ends if side in sides}
            yield from point_steps(self.law, list(cuts), tail_risk)
            if len(cuts) == 2:
                event = relation(cuts["<="], "<=", self.name, "<=", cuts[">="])
            else:
                event = relation(self.name, ">=" if "<=" in cuts else "<=", *cuts.values())
            chance = "approx" if is_approximate else "=", book_number(1 - len(sides) * tail_risk)
            yield step("statistics.hence", relation(applied("P", event), *chance))
            low = [found[">"].random, "<="] if ">" in found else []
            high = ["<=", found["<"].random] if "<" in found else []
            covers = applied("P", relation(*low, parameter, *high))
            yield step("statistics.solve_for", relation(covers, *chance), parameter=parameter)
            if not any(limit.is_unseen for limit in found.values()):
                yield step("statistics.observed", *(limit.line(LIMIT_NAMES[side]) for side, limit in found.items()))

        return Derived({side: limit.value for side, limit in found.items()}, working)


def _without_minus(point: Worked) -> Worked:
    """The upper point of which this lower point is written as the negative."""

    def write(way: Reading) -> Formula:
        lower = point.write(way)
        return lower.operand if isinstance(lower, Negative) else -lower

    return Worked(-point.value, write)


@dataclass(frozen=True)
class LocationTest(Test):
    """The test of a `LocationPivot`, whose critical region is stated for the estimate."""

    parts: tuple[Worked, ...] = ()
    """The estimate, the null value and the standard error."""

    def _sides(self, points: Region) -> tuple[Worked, str, Worked]:
        estimate, null, error = self.parts
        if self.is_folded:
            return abs(estimate if null.value == 0 else estimate - null), ">=", points[">="] * error
        ((sign, point),) = points.items()
        if null.value == 0:
            return estimate, sign, point * error
        return estimate, sign, null + point * error if sign == ">=" else null - _without_minus(point) * error

    def inequality(self, points: Region) -> sp.Basic:
        left, sign, right = self._sides(points)
        return compare(left.value, sign, right.value)

    def written_inequality(self, points: Region) -> Formula:
        left, sign, right = self._sides(points)
        if is_number(right.value):
            return relation(left.random, sign, book_number(right.value))
        return relation(left.random, sign, right.random if right.is_unseen else right.numbers)

    def inequality_steps(self, points: Region) -> list[Step]:
        left, sign, right = self._sides(points)
        if right.is_unseen:
            return []
        values = [right.line()] if is_number(right.value) else []
        return [step("statistics.region_of_estimate", relation(left.random, sign, right.random), *values)]


@dataclass(frozen=True, kw_only=True)
class LocationPivot(Pivot):
    """(estimate - parameter)/error, which is standard normal or t."""

    estimate: Worked
    error: Worked
    true_error: Callable[[Truth], Worked] | None = None
    """The estimate's standard deviation, where the pivot's law is exact and so gives the power."""

    def at(self, parameter: Worked) -> Worked:
        return (self.estimate - parameter) / self.error

    def limit(self, side: str, point: Worked) -> Worked:
        return self.estimate - point * self.error if side == ">" else self.estimate + point * self.error

    def test(self, null: sp.Expr, alternative: str) -> Test:
        statistic = self.estimate / self.error if null == 0 else self.at(constant(null))
        true_law = (lambda truth: self._true_law(null, truth)) if self.true_error else None
        shared = self.method, self.name, statistic, self.law, alternative, self.reason, self._steps, true_law
        return LocationTest(*shared, parts=(self.estimate, constant(null), self.error))

    def _true_law(self, null: sp.Expr, truth: Truth) -> Derived[TrueLaw]:
        """The null law, shifted by as many standard errors as the true parameter lies above the null value."""
        assert self.true_error is not None
        true = named(with_decimals(self.parameter), self.parameter.xreplace(truth))
        shift = (true if null == 0 else true - null) / self.true_error(truth)

        def tail(x: sp.Expr) -> sp.Expr:
            if self.law == STANDARD_NORMAL or shift.value == 0:
                return above(self.law, x - shift.value)
            return NoncentralStudentTail(*self.law.parameters, shift.value, x)

        def written(sign: str, point: Worked) -> list[Formula]:
            moved = point - named(_SHIFT, shift.value)
            bounds = [moved.numbers, *([book_number(moved.value)] if is_number(moved.value) else [])]
            return [form for bound in bounds if shift.value != 0 for form in written_tail(self.law, sign, bound)]

        def working() -> Iterator[Step]:
            rule = "statistics.shifted_normal" if isinstance(self.law, Normal) else "statistics.noncentral_t"
            rule = "statistics.shifted_nearly_normal" if self.method.is_approximate else rule
            yield step(rule, equation(_SHIFT, shift.letters, *shift.line().links), name=self.name, shift=_SHIFT)

        return Derived(TrueLaw(tail, written), working)


@dataclass(frozen=True, kw_only=True)
class ScalePivot(Pivot):
    """A statistic divided by a positive parameter or, if the pivot is `rising`, multiplied by it."""

    statistic: Worked
    multiple: int = 1
    reported: Worked | None = None
    domain: sp.Interval = field(default=POSITIVE)

    def at(self, parameter: Worked) -> Worked:
        factors = [constant(self.multiple), *([parameter] if self.rising else [])]
        if self.rising and parameter.value.is_Rational:
            factors = [constant(self.multiple * parameter.value)]
        top = reduce(operator.mul, [*(factor for factor in factors if factor.value != 1), self.statistic])
        if self.rising or parameter.value == 1:
            return top
        if not isinstance(top.letters, Quotient):
            return top / parameter
        # Fractions go side by side, and not one over the other.
        is_ratio = not parameter.value.is_number and parameter.value == self.parameter
        return top * (constant(1 / self.parameter) if is_ratio else constant(1) / parameter)

    def limit(self, side: str, point: Worked) -> Worked:
        return point / self.at(constant(1)) if self.rising else self.at(point)

    def test(self, null: sp.Expr, alternative: str) -> Test:
        tail = OPPOSITE[alternative] if self.rising else alternative

        def true_law(truth: Truth) -> Derived[TrueLaw]:
            true, supposed = named(show(self.parameter), self.parameter.xreplace(truth)), constant(null)
            ratio = true / supposed if self.rising else supposed / true
            factor = named(Name("c"), ratio.value)

            def written(sign: str, point: Worked) -> list[Formula]:
                moved = factor * point
                bounds = [moved.numbers, *([book_number(moved.value)] if is_number(moved.value) else [])]
                return [applied("P", relation(factor.letters * self.name, sign, bound)) for bound in bounds]

            def working() -> Iterator[Step]:
                line = relation(factor.letters * self.name, "~", written_law(self.law))
                values = [ratio.numbers] if ratio.numbers != quotient(*ratio.value.as_numer_denom()) else []
                yield step(
                    "statistics.rescaled", line, equation(factor.letters, ratio.letters, *values, factor.numbers)
                )

            return Derived(TrueLaw(lambda x: above(self.law, ratio.value * x), written), working)

        statistic = self.at(constant(null))
        return Test(
            self.method, self.name, statistic, self.law, tail, self.reason, self._steps, true_law, self.reported
        )
