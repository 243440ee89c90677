"""A test of a null hypothesis, from a statistic and its null law: the critical region, the p-value and the power."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    applied,
    function,
    is_rounded,
    joined_by,
    phrase,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Derived, Line, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import is_number, minimum, order
from symprob.exact.logic import any_of, compare
from symprob.families.bounded import Beta
from symprob.families.distribution import Distribution
from symprob.statistics.null_laws import above, is_symmetric, lower_point, upper_point, written_law
from symprob.statistics.worked import Worked, book_number

Working = Callable[[], Iterable[Step | Derived[Any]]]
Truth = Mapping[sp.Symbol, sp.Expr]
Region = dict[str, Worked]
"""The critical values, by the sign (`<=` or `>=`) with which the statistic must compare to them."""
TailFunction = Callable[[sp.Expr], sp.Expr]
P_VALUE = phrase("statistics.p")


@dataclass(frozen=True)
class Method:
    """One of the `METHODS`, and the words by which an answer names it."""

    kind: str
    words: Formula


@dataclass(frozen=True)
class Test:
    """A statistic with a continuous null law. `tail` says which of its values speak against the null: <, > or !=.

    `reason` is the sentence that says why it has that law, and `working` finds what its formula needs.
    """

    method: Method
    name: Name
    statistic: Worked
    law: Distribution
    tail: str
    reason: str
    working: Working = tuple
    true_tail: Callable[[Truth], Derived[TailFunction]] | None = None
    """The statistic's upper tail at other values of the parameters, if that is known."""
    reported: Worked | None = None
    """What is given as the statistic, if not the pivot itself."""

    @property
    def signs(self) -> list[str]:
        return {"<": ["<="], ">": [">="], "!=": ["<=", ">="]}[self.tail]

    @property
    def is_folded(self) -> bool:
        """Whether both tails are taken at once, by the statistic's modulus."""
        return self.tail == "!=" and is_symmetric(self.law)

    def law_step(self, *, at_boundary: bool) -> Step:
        line = relation(self.name, "=", self.statistic.random, "~", written_law(self.law))
        return step(
            "statistics.boundary_law" if at_boundary else "statistics.null_law", line, reason=phrase(self.reason)
        )

    def value_step(self) -> Step:
        return step("statistics.observed", self.statistic.line(self.name))

    def chance(self, sign: str, x: sp.Expr) -> sp.Expr:
        """The probability under the null that the statistic compares so with x."""
        return above(self.law, x) if sign == ">=" else 1 - above(self.law, x)

    def chance_line(self, sign: str, x: sp.Expr, *heads: Formula) -> Line:
        return chain(*heads, self.probability(sign, book_number(x)), book_number(self.chance(sign, x)))

    def probability(self, sign: str, bound: Formula) -> Formula:
        return applied("P", relation(self.name, sign, bound))

    def p_value(self) -> Derived[sp.Expr]:
        """The probability of a statistic as extreme as the one observed; for two sides, twice the smaller tail."""
        x = self.statistic.value
        if self.is_folded:
            size = abs(self.statistic).value
            value, doubled = 2 * self.chance(">=", size), show(2) * self.probability(">=", book_number(size))
            return Derived(value, lambda: [step("statistics.two_tails", chain(P_VALUE, doubled, book_number(value)))])
        if self.tail != "!=":
            (sign,) = self.signs
            return Derived(
                self.chance(sign, x), lambda: [step("statistics.one_tail", self.chance_line(sign, x, P_VALUE))]
            )
        tails = {sign: self.chance(sign, x) for sign in self.signs}
        smaller = minimum(*tails.values())
        value = minimum(2 * smaller, 1) if self.law.discrete else 2 * smaller

        def working() -> Iterator[Step]:
            lines = [self.chance_line(sign, x) for sign in tails if tails[sign] == smaller or not is_number(smaller)]
            twice = show(2) * book_number(smaller)
            capped = twice if value == 2 * smaller else function("min", twice, 1)
            yield step("statistics.smaller_tail", *lines, chain(P_VALUE, capped, book_number(value)))

        return Derived(value, working)

    def region(self, risk: sp.Expr) -> Derived[Region]:
        """The critical values at this level, which two tails share equally."""
        share = risk / len(self.signs)
        points = {sign: (upper_point if sign == ">=" else lower_point)(self.law, share) for sign in self.signs}

        def working() -> Iterator[Step]:
            values = [points[">="]] if self.is_folded else points.values()
            lines = [point.line() for point in values if is_number(point.value)]
            rule = "statistics.plain_region" if isinstance(self.law, Beta) else "statistics.region"
            yield step(rule, self.written_region(points), *lines, level=book_number(risk))

        return Derived(points, working)

    def written_region(self, points: Region) -> Formula:
        if self.is_folded:
            return relation(function("abs", self.name), ">=", points[">="].letters)
        return joined_by("or", (relation(self.name, sign, point.letters) for sign, point in points.items()))

    def inequality(self, points: Region) -> sp.Basic:
        """The critical region as a condition on the data."""
        if self.is_folded:
            return compare(abs(self.statistic).value, ">=", points[">="].value)
        return any_of(compare(self.statistic.value, sign, point.value) for sign, point in points.items())

    def comparison(self, points: Region, *, rejects: bool) -> Formula | None:
        """The observed statistic beside the critical values that decide, if their digits tell them apart."""
        x = abs(self.statistic).value if self.is_folded else self.statistic.value
        observed, bounds = book_number(x), {sign: book_number(point.value) for sign, point in points.items()}
        if observed in bounds.values():
            return None
        sign = self.signs[-1]
        if self.tail == "!=" and not self.is_folded:
            if not rejects:
                return relation(bounds["<="], "<", observed, "<", bounds[">="])
            sign = ">=" if order(self.chance(">=", x), sp.S.Half) < 0 else "<="
        name = function("abs", self.name) if self.is_folded else self.name
        found = sign if rejects else {">=": "<", "<=": ">"}[sign]
        return relation(name, "approx" if is_rounded(observed) else "=", observed, found, bounds[sign])

    def power(self, risk: sp.Expr, truth: Truth) -> Derived[sp.Expr]:
        """The probability of the critical region at these values of the parameters."""
        if self.true_tail is None:
            raise Unsolved("statistics.no_power", method=self.method.words)
        region, tail = self.region(risk), self.true_tail(truth)
        parts = {
            sign: tail.value(point.value) if sign == ">=" else 1 - tail.value(point.value)
            for sign, point in region.value.items()
        }
        return self.sum_of_tails(region, parts, tail, self.standardised_tails(region.value, truth))

    def standardised_tails(self, points: Region, truth: Truth) -> Formula | None:
        """The power in terms of Φ, if the statistic is normal at the true values."""
        return None

    def sum_of_tails(
        self, region: Derived[Region], parts: dict[str, sp.Expr], law: Derived[Any], standardised: Formula | None = None
    ) -> Derived[sp.Expr]:
        value = sp.Add(*parts.values())

        def working() -> Iterator[Step | Derived[Any]]:
            yield from (region, law)
            events = [self.probability(sign, point.numbers) for sign, point in region.value.items()]
            numbers = [total(map(book_number, parts.values()))] if is_number(value) else []
            links = [standardised, *numbers] if standardised else numbers
            yield step("statistics.power_is", chain(total(events), *links, book_number(value)))

        return Derived(value, working)
