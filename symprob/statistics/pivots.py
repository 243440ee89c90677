"""Pivots: functions of the data and one parameter whose law is fixed. Each gives both an interval and a test."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, function, phrase, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import absolute, is_number
from symprob.exact.logic import compare
from symprob.exact.noncentral_tails import NoncentralStudentTail
from symprob.families.bounded import Beta
from symprob.families.distribution import POSITIVE, Distribution
from symprob.families.whole_line import Normal
from symprob.model.inquiry import OPPOSITE
from symprob.statistics.null_laws import above, is_symmetric, lower_point, upper_point, written_law
from symprob.statistics.tests import Method, Region, TailFunction, Test, Truth, Working
from symprob.statistics.worked import Worked, book_number, constant, named, true_value_line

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

    @abstractmethod
    def test(self, null: sp.Expr, alternative: str) -> Test:
        """The test that the parameter is `null`, against its being less (<), greater (>) or either (!=)."""


@dataclass(frozen=True, kw_only=True)
class Pivot(Procedure):
    """A statistic that is monotone in the parameter, with the sentence that says why it has this law."""

    name: Name
    law: Distribution
    reason: str
    rising: bool = False

    @abstractmethod
    def at(self, parameter: Worked) -> Worked:
        """The pivot at a value of the parameter."""

    @abstractmethod
    def limit(self, side: str, point: Worked) -> Worked:
        """The value of the parameter at which the pivot reaches the critical point of this side."""

    def critical_point(self, side: str, tail_risk: sp.Expr) -> Worked:
        return (upper_point if (side == ">") != self.rising else lower_point)(self.law, tail_risk)

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        points = {side: self.critical_point(side, tail_risk) for side in sides}
        used = dict.fromkeys(sides, upper_point(self.law, tail_risk)) if is_symmetric(self.law) else points
        found = {side: self.limit(side, point) for side, point in used.items()}

        def working() -> Iterator[Step | Derived[Any]]:
            yield from self.working()
            pivot = self.at(named(show(self.parameter), self.parameter))
            line = relation(self.name, "=", pivot.random, "~", written_law(self.law))
            yield step("statistics.pivot", line, reason=phrase(self.reason))
            low, high = (points.get(side) for side in ("><" if self.rising else "<>"))
            event = relation(*([low.letters, "<="] if low else []), self.name, *(["<=", high.letters] if high else []))
            values = dict.fromkeys(point.line() for point in used.values() if is_number(point.value))
            yield step(
                "statistics.hence" if isinstance(self.law, Beta) else "statistics.between",
                chain(applied("P", event), book_number(1 - len(sides) * tail_risk)),
                *values,
            )
            lines = (limit.line(LIMIT_NAMES[side]) for side, limit in found.items())
            yield step("statistics.solve_for", *lines, parameter=self.parameter)

        return Derived({side: limit.value for side, limit in found.items()}, working)


@dataclass(frozen=True)
class LocationTest(Test):
    """The test of a `LocationPivot`, whose critical region is stated for the estimate."""

    parts: tuple[sp.Expr, ...] = ()
    """The estimate, the null value and the standard error."""
    shift: Callable[[Truth], Worked] | None = None
    """The statistic's mean at other values of the parameters, if it is normal there."""

    def standardised_tails(self, points: Region, truth: Truth) -> Formula | None:
        if self.shift is None or not is_number(shift := self.shift(truth).value) or shift == 0:
            return None
        below = {sign: function("Phi", point.numbers - book_number(shift)) for sign, point in points.items()}
        return total(show(1) - chance if sign == ">=" else chance for sign, chance in below.items())

    def inequality(self, points: Region) -> sp.Basic:
        estimate, null, error = self.parts
        if self.is_folded:
            return compare(absolute(estimate - null), ">=", points[">="].value * error)
        ((sign, point),) = points.items()
        return compare(estimate, sign, null + point.value * error)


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
        tail = (lambda truth: self._true_tail(null, truth)) if self.true_error else None
        parts = self.estimate.value, null, self.error.value
        shift = (lambda truth: self._shift(null, truth)) if isinstance(self.law, Normal) else None
        shared = self.method, self.name, statistic, self.law, alternative, self.reason, self.working, tail
        return LocationTest(*shared, parts=parts, shift=shift)

    def _shift(self, null: sp.Expr, truth: Truth) -> Worked:
        """How many standard errors the true parameter lies above the null value."""
        assert self.true_error is not None
        true = named(show(self.parameter), self.parameter.xreplace(truth))
        return (true if null == 0 else true - null) / self.true_error(truth)

    def _true_tail(self, null: sp.Expr, truth: Truth) -> Derived[TailFunction]:
        shift, is_normal = self._shift(null, truth), isinstance(self.law, Normal)

        def tail(x: sp.Expr) -> sp.Expr:
            if is_normal or shift.value == 0:
                return above(self.law, x - shift.value)
            return NoncentralStudentTail(*self.law.parameters, shift.value, x)

        rule = "statistics.shifted_normal" if is_normal else "statistics.noncentral_t"
        return Derived(tail, lambda: [step(rule, true_value_line(_SHIFT, shift), name=self.name, shift=_SHIFT)])


@dataclass(frozen=True, kw_only=True)
class ScalePivot(Pivot):
    """A statistic divided by a positive parameter or, if the pivot is `rising`, multiplied by it."""

    statistic: Worked
    reported: Worked | None = None
    domain: sp.Interval = field(default=POSITIVE)

    def at(self, parameter: Worked) -> Worked:
        if parameter.value == 1:
            return self.statistic
        return self.statistic * parameter if self.rising else self.statistic / parameter

    def limit(self, side: str, point: Worked) -> Worked:
        return point / self.statistic if self.rising else self.statistic / point

    def test(self, null: sp.Expr, alternative: str) -> Test:
        tail = OPPOSITE[alternative] if self.rising else alternative

        def true_tail(truth: Truth) -> Derived[TailFunction]:
            true, supposed = named(show(self.parameter), self.parameter.xreplace(truth)), constant(null)
            ratio, factor = true / supposed if self.rising else supposed / true, Name("c")
            line: Formula = relation(factor * self.name, "~", written_law(self.law))
            return Derived(
                lambda x: above(self.law, ratio.value * x),
                lambda: [step("statistics.rescaled", line, true_value_line(factor, ratio))],
            )

        statistic = self.at(constant(null))
        return Test(
            self.method, self.name, statistic, self.law, tail, self.reason, self.working, true_tail, self.reported
        )
