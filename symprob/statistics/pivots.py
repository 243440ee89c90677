"""Pivots: functions of the data and one parameter whose law is fixed. Each gives both an interval and a test."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Quotient, applied, is_rounded, joined_by, phrase, relation, show
from symprob.derivation.steps import Derived, Role, Step, step
from symprob.exact.constants import is_number
from symprob.exact.noncentral_tails import NoncentralStudentTail
from symprob.families.distribution import POSITIVE, Distribution
from symprob.families.whole_line import Normal
from symprob.model.inquiry import OPPOSITE
from symprob.statistics.location_tests import SHIFT, LocationTest
from symprob.statistics.null_laws import (
    STANDARD_NORMAL,
    above,
    is_symmetric,
    lower_point,
    point_steps,
    tail_by_table,
    upper_point,
    written_law,
    written_tail,
)
from symprob.statistics.tests import Method, Region, Test, TrueLaw, Truth, Working, law_line
from symprob.statistics.worked import Worked, constant, equation, named, with_decimals

Limits = dict[str, sp.Expr]
"""Confidence limits, by the alternative that each goes with: `>` for the lower one, and `<` for the upper."""
LIMIT_NAMES = {">": phrase("statistics.lower_limit"), "<": phrase("statistics.upper_limit")}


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
    written_parameter: Formula | None = None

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
            parameter = self.written_parameter or with_decimals(self.parameter)
            line = law_line(self.name, self.at(named(parameter, self.parameter)), written_law(self.law))
            if is_approximate := self.method.is_approximate:
                yield step("statistics.limit_pivot", line, reason=self.reason, role=Role.LIMIT_LAW)
            else:
                yield step("statistics.pivot", line, reason=self.reason)
            ends = zip(("<=", ">="), "><" if self.rising else "<>", strict=True)
            cuts = {sign: self.critical_point(side, tail_risk).letters for sign, side in ends if side in sides}
            yield from point_steps(self.law, list(cuts), tail_risk)
            if len(cuts) == 2:
                event = relation(cuts["<="], "<=", self.name, "<=", cuts[">="])
            else:
                event = relation(self.name, ">=" if "<=" in cuts else "<=", *cuts.values())
            chance = "approx" if is_approximate else "=", book_number(1 - len(sides) * tail_risk)
            # The parameter tells this step from that of an earlier pivot with the same letter.
            yield step("statistics.hence", relation(applied("P", event), *chance), parameter=parameter)
            low = [found[">"].random, "<="] if ">" in found else []
            high = ["<=", found["<"].random] if "<" in found else []
            covers = applied("P", relation(*low, parameter, *high))
            yield step("statistics.solve_for", relation(covers, *chance), parameter=parameter)
            if not any(limit.is_unseen for limit in found.values()):
                yield step("statistics.observed", *(limit.line(LIMIT_NAMES[side]) for side, limit in found.items()))

        return Derived({side: limit.value for side, limit in found.items()}, working)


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
        return LocationTest(*shared, parts=(self.estimate, constant(null), self.error), parameter=self.parameter)

    def _true_law(self, null: sp.Expr, truth: Truth) -> Derived[TrueLaw]:
        """The null law, shifted by as many standard errors as the true parameter lies above the null value."""
        assert self.true_error is not None
        true = named(with_decimals(self.parameter), self.parameter.xreplace(truth))
        shift = (true if null == 0 else true - null) / self.true_error(truth)
        is_in_size = bool(shift.value.free_symbols and true.value.is_number and null.is_number)

        def tail(x: sp.Expr) -> sp.Expr:
            if self.law == STANDARD_NORMAL or shift.value == 0:
                return above(self.law, x - shift.value)
            return NoncentralStudentTail(*self.law.parameters, shift.value, x)

        def written(sign: str, point: Worked) -> list[Formula]:
            moved = point - named(SHIFT, shift.value)
            digits = tail_by_table(self.law, sign, moved.value) if is_number(moved.value) else []
            general = written_tail(self.law, sign, moved.letters) if is_in_size else []
            return [*general, *written_tail(self.law, sign, moved.numbers), *digits] if shift.value != 0 else []

        def working() -> Iterator[Step]:
            if shift.value == 0 and not self.method.is_approximate:
                yield step("statistics.true_law", relation(self.name, "~", written_law(self.law)), role=Role.TRUE_LAW)
                return
            rule = "statistics.shifted_normal" if isinstance(self.law, Normal) else "statistics.noncentral_t"
            rule = "statistics.shifted_nearly_normal" if self.method.is_approximate else rule
            yield step(
                rule,
                equation(SHIFT, shift.letters, *shift.line().links, *([show(shift.value)] if is_in_size else [])),
                name=self.name,
                shift=SHIFT,
                parameter=true.letters,
            )

        return Derived(TrueLaw(tail, written), working)


@dataclass(frozen=True)
class ScaleTest(Test):
    """The test of a `ScalePivot`, whose critical region is stated for the `reported` statistic if it has one."""

    bound: Callable[[Worked], Worked] = lambda point: point
    """The value of that statistic at which the pivot reaches a point."""

    def rejection(self, sign: str, point: Worked) -> Formula:
        # Away from the null hypothesis, the letter χ² or F would suggest a law that the statistic does not have.
        return applied("P", relation(self.statistic.random, sign, point.letters))

    def _bounds(self, points: Region) -> Region:
        bounds = {sign: self.bound(point) for sign, point in points.items()}
        return bounds if self.reported and all(is_number(bound.value) for bound in bounds.values()) else {}

    def written_inequality(self, points: Region) -> Formula:
        if not (self.reported and (bounds := self._bounds(points))):
            return super().written_inequality(points)
        return joined_by(
            "or", (relation(self.reported.random, sign, book_number(x.value)) for sign, x in bounds.items())
        )

    def inequality_steps(self, points: Region) -> list[Step]:
        if not (self.reported and (bounds := self._bounds(points))) or self.reported.random == self.statistic.random:
            return []
        name = self.reported.random
        lines = (relation(name, sign, x.letters, "approx", book_number(x.value)) for sign, x in bounds.items())
        return [step("statistics.region_of_statistic", *lines, statistic=name)]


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
            true = self.parameter.xreplace(truth)
            ratio, pivot = true / null if self.rising else null / true, self.at(constant(true)).random
            factor = Worked(ratio, lambda _: show(ratio) if is_rounded(book_number(ratio)) else book_number(ratio))

            def written(sign: str, point: Worked) -> list[Formula]:
                moved = point if factor.value == 1 else factor * point
                tabulated = [(written_law(self.law), book_number(moved.value))] if is_number(moved.value) else []
                return [
                    applied("P", relation(left, sign, right)) for left, right in [(pivot, moved.letters), *tabulated]
                ]

            line = relation(pivot, "~", written_law(self.law))
            rule = "statistics.true_law" if factor.value == 1 else "statistics.rescaled"
            law = TrueLaw(lambda x: above(self.law, factor.value * x), written)
            value = relation(self.parameter, "=", book_number(true))
            return Derived(law, lambda: [step(rule, line, factor=factor.numbers, truth=value, role=Role.TRUE_LAW)])

        def bound(point: Worked) -> Worked:
            scale = (1 / null if self.rising else null) / self.multiple
            return point if scale == 1 else constant(scale) * point

        shared = self.method, self.name, self.at(constant(null)), self.law, tail, self.reason, self._steps, true_law
        return ScaleTest(*shared, self.reported, bound=bound)
