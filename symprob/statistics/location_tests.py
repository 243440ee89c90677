"""The z and t tests, whose critical regions and errors are stated for the estimate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Negative, applied, function, joined_by, relation, show, total
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.exact.constants import is_number
from symprob.exact.logic import compare
from symprob.statistics.null_laws import STANDARD_NORMAL, above, tail_by_table, written_law, written_tail
from symprob.statistics.tests import Region, Test, Truth
from symprob.statistics.worked import Reading, Worked, constant, named, with_decimals

SHIFT = Name("delta")


def _without_minus(point: Worked) -> Worked:
    """The upper point of which this lower point is written as the negative."""

    def write(way: Reading) -> Formula:
        lower = point.write(way)
        return lower.operand if isinstance(lower, Negative) else -lower

    return Worked(-point.value, write)


def _probability_between(name: Formula, ends: Region) -> Formula:
    """The probability that a statistic falls short of each critical value."""
    if ">=" not in ends:
        return applied("P", relation(name, ">", ends["<="].numbers))
    low = [ends["<="].numbers, "<"] if "<=" in ends else []
    return applied("P", relation(*low, name, "<", ends[">="].numbers))


def _normal_between(scores: Region) -> Formula:
    """That probability for a standard normal variable."""
    return _rise({sign: function("Phi", score.numbers) for sign, score in scores.items()})


def _rise(heights: dict[str, Formula]) -> Formula:
    """The difference of a distribution function's values at the critical values."""
    high = heights.get(">=", show(1))
    return high - heights["<="] if "<=" in heights else high


@dataclass(frozen=True)
class LocationTest(Test):
    """The test of a `LocationPivot`, whose critical region is stated for the estimate."""

    parts: tuple[Worked, ...] = ()
    """The estimate, the null value and the standard error."""
    parameter: sp.Expr = sp.S.Zero

    def _ends(self, points: Region) -> Region:
        """The critical values of the estimate."""
        _, null, error = self.parts
        if null.value == 0:
            return {sign: x * error if sign == ">=" else -(_without_minus(x) * error) for sign, x in points.items()}
        return {
            sign: null + x * error if sign == ">=" else null - _without_minus(x) * error for sign, x in points.items()
        }

    def _sides(self, points: Region) -> tuple[Worked, str, Worked]:
        estimate, null, error = self.parts
        if self.is_folded:
            return abs(estimate if null.value == 0 else estimate - null), ">=", points[">="] * error
        ((sign, end),) = self._ends(points).items()
        return estimate, sign, end

    def _region_in_numbers(self, points: Region) -> Formula | None:
        estimate, ends = self.parts[0].random, self._ends(points)
        if not all(is_number(end.value) for end in ends.values()):
            return None
        return joined_by("or", (relation(estimate, sign, book_number(end.value)) for sign, end in ends.items()))

    def inequality(self, points: Region) -> sp.Basic:
        left, sign, right = self._sides(points)
        return compare(left.value, sign, right.value)

    def written_inequality(self, points: Region) -> Formula:
        if region := self._region_in_numbers(points):
            return region
        left, sign, right = self._sides(points)
        if is_number(right.value):
            return relation(left.random, sign, book_number(right.value))
        return relation(left.random, sign, right.random if right.is_unseen else right.numbers)

    def inequality_steps(self, points: Region) -> list[Step]:
        if numbers := self._region_in_numbers(points):
            estimate, ends = self.parts[0].random, self._ends(points)
            bounds = (
                relation(estimate, sign, end.random, "approx", end.numbers, "approx", book_number(end.value))
                for sign, end in ends.items()
            )
            solved = joined_by("or", bounds)
            return [step("statistics.region_of_estimate", solved, region=numbers, role=Role.CRITICAL_REGION)]
        left, sign, right = self._sides(points)
        if right.is_unseen:
            return []
        values = [right.line()] if is_number(right.value) else []
        region = relation(left.random, sign, right.random)
        return [step("statistics.region_of_estimate", region, *values, role=Role.CRITICAL_REGION)]

    @property
    def _is_exact_z(self) -> bool:
        return self.law == STANDARD_NORMAL and not self.method.is_approximate

    def _is_z_in_numbers(self, risk: sp.Expr, truth: Truth) -> bool:
        parts = self.parameter.xreplace(truth), self.parts[1].value, self.parts[2].value, risk
        return self._is_exact_z and all(map(is_number, parts))

    def retention(self, risk: sp.Expr, truth: Truth) -> list[Formula]:
        if not self._is_exact_z:
            return []
        (estimate, null, error), mean = self.parts, constant(self.parameter.xreplace(truth))
        points = self.region(risk).value
        if self._is_z_in_numbers(risk, truth):
            ends = {sign: constant(end.value) for sign, end in self._ends(points).items()}
            scores = {sign: (end - mean) / error for sign, end in ends.items()}
            values = {sign: constant(score.value) for sign, score in scores.items()}
            heights = {sign: book_number(1 - above(self.law, score.value)) for sign, score in scores.items()}
            forms = _normal_between(scores), _normal_between(values), _rise(heights)
            return [_probability_between(estimate.random, ends), *forms]
        ends = {sign: point.in_letters() for sign, point in points.items()}
        shift = (mean.value - null.value) / error.value.xreplace(truth)
        scores = {sign: x + (-shift) if shift.could_extract_minus_sign() else x - shift for sign, x in ends.items()}
        general = {sign: x - named(SHIFT, shift).in_letters() for sign, x in ends.items()}
        return [_probability_between(self.name, ends), _normal_between(general), _normal_between(scores)]

    def power(self, risk: sp.Expr, truth: Truth) -> Derived[sp.Expr]:
        """For an exact z test in numbers, the estimate's own critical values are standardised at the true mean."""
        found, region = super().power(risk, truth), self.region(risk)
        (estimate, null, error), mean = self.parts, constant(self.parameter.xreplace(truth))
        if not self._is_z_in_numbers(risk, truth):
            return found

        def working() -> Iterator[Step | Derived[Any]]:
            yield region
            yield from self.inequality_steps(region.value)
            line = relation(((estimate - mean) / error).random, "~", written_law(self.law))
            true_mean = relation(with_decimals(self.parameter), "=", mean.numbers)
            yield step("statistics.true_mean", line, truth=true_mean, role=Role.TRUE_LAW)
            tails = []
            for sign, end in self._ends(region.value).items():
                score = (constant(end.value) - mean) / error
                forms = *written_tail(self.law, sign, score.numbers), *tail_by_table(self.law, sign, score.value)
                tails.append([applied("P", relation(estimate.random, sign, book_number(end.value))), *forms])
            yield self.rejection_step(chain(*map(total, zip(*tails, strict=True)), book_number(found.value)))

        return Derived(found.value, working) if is_number(found.value) and mean.value != null.value else found
