"""A test of a null hypothesis, from a statistic and its null law: the critical region, the p-value and the power."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Approximate,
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
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import is_number, minimum, order
from symprob.exact.logic import any_of, compare
from symprob.families.distribution import Distribution
from symprob.statistics.null_laws import (
    above,
    is_symmetric,
    lower_point,
    point_steps,
    tail_by_table,
    upper_point,
    written_law,
)
from symprob.statistics.worked import Worked

Working = Callable[[], Iterable[Step | Derived[Any]]]
Truth = Mapping[sp.Symbol, sp.Expr]
Region = dict[str, Worked]
"""The critical values, by the sign (`<=` or `>=`) with which the statistic must compare to them."""
P_VALUE = phrase("statistics.p")
_REGION_RULES = {">": "statistics.upper_region", "<": "statistics.lower_region", "!=": "statistics.two_sided_region"}


def law_line(name: Name, statistic: Worked, law: Formula, *equal: Formula) -> Formula:
    """`name = formula ~ law`, and then any `equal` forms of the law."""
    definition = [] if statistic.random == name else ["=", statistic.random]
    return relation(name, *definition, "~", law, *(part for form in equal for part in ("=", form)))


@dataclass(frozen=True)
class Method:
    """One of the `METHODS`, and the words by which an answer names it."""

    kind: str
    words: Formula
    is_approximate: bool = False


@dataclass(frozen=True)
class TrueLaw:
    """A statistic's law at other values of the parameters than the null's."""

    above: Callable[[sp.Expr], sp.Expr]
    written: Callable[[str, Worked], list[Formula]] = lambda sign, point: []
    """The forms through which the probability beyond a critical point is found."""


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
    reason: Formula
    working: Working = tuple
    true_law: Callable[[Truth], Derived[TrueLaw]] | None = None
    """The statistic's law at other values of the parameters, if that is known."""
    reported: Worked | None = None
    """What is given as the statistic, if not the pivot itself."""
    law_working: tuple[Formula, ...] = ()
    """The null law with the calculation of its parameter, if it needs one."""
    is_null_true: bool = False
    """Whether the null holds where the probability of rejection is wanted, which is then not called a power."""

    @property
    def signs(self) -> list[str]:
        return {"<": ["<="], ">": [">="], "!=": ["<=", ">="]}[self.tail]

    @property
    def is_folded(self) -> bool:
        """Whether both tails are taken at once, by the statistic's modulus."""
        return self.tail == "!=" and is_symmetric(self.law)

    def law_step(self, *, at_boundary: bool) -> Step:
        line = law_line(self.name, self.statistic, *self.law_working, written_law(self.law))
        if self.method.is_approximate:
            rule = "statistics.boundary_limit_law" if at_boundary else "statistics.null_limit_law"
            return step(rule, line, reason=self.reason, role=Role.LIMIT_NULL_LAW)
        rule = "statistics.boundary_law" if at_boundary else "statistics.null_law"
        return step(rule, line, reason=self.reason, role=Role.NULL_LAW)

    def value_step(self) -> Step:
        return step("statistics.observed", self.statistic.line(self.name))

    def calculation_steps(self) -> list[Step]:
        """How the statistic's value comes from the data."""
        return [self.value_step()]

    def chance(self, sign: str, x: sp.Expr) -> sp.Expr:
        """The probability under the null that the statistic compares so with x."""
        return above(self.law, x) if sign == ">=" else 1 - above(self.law, x)

    def chance_line(self, sign: str, x: sp.Expr, *heads: Formula) -> Line:
        chance, bound = self.chance(sign, x), book_number(x)
        formula = [] if chance.is_Integer else tail_by_table(self.law, sign, x)
        tail = self.probability(sign, bound)
        if heads and self.method.is_approximate:
            tail = Approximate(tail, chance)
        return chain(*heads, tail, *formula, book_number(chance))

    def probability(self, sign: str, bound: Formula) -> Formula:
        return applied("P", relation(self.name, sign, bound))

    def rejection(self, sign: str, point: Worked) -> Formula:
        """The probability of one tail of the critical region, as the working of a power names it."""
        return self.probability(sign, point.numbers)

    def p_value(self) -> Derived[sp.Expr]:
        """The probability of a statistic as extreme as the one observed; for two sides, twice the smaller tail."""
        x = self.statistic.value
        if self.is_folded:
            size = abs(self.statistic).value
            value, bound = 2 * self.chance(">=", size), book_number(size)
            doubled = [show(2) * tail for tail in (self.probability(">=", bound), *tail_by_table(self.law, ">=", size))]
            if self.method.is_approximate:
                doubled[0] = Approximate(doubled[0], value)
            return Derived(value, lambda: [step("statistics.two_tails", chain(P_VALUE, *doubled, book_number(value)))])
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
            yield from point_steps(self.law, self.signs, share)
            name = function("abs", self.name) if self.is_folded else self.name
            rule = _REGION_RULES[">" if self.is_folded else self.tail]
            yield step(rule, self.written_region(points), name=name, level=book_number(risk), role=Role.CRITICAL_REGION)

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

    def written_inequality(self, points: Region) -> Formula:
        """That condition as books state it."""
        statistic = abs(self.statistic) if self.is_folded else self.statistic
        kept = {">=": points[">="]} if self.is_folded else points
        return joined_by("or", (relation(statistic.random, sign, point.numbers) for sign, point in kept.items()))

    def inequality_steps(self, points: Region) -> list[Step]:
        """How the critical region becomes that condition, if it is not plain."""
        return []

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
        if self.true_law is None:
            raise Unsolved("statistics.no_power", method=self.method.words)
        region, law = self.region(risk), self.true_law(truth)
        parts = {
            sign: law.value.above(point.value) if sign == ">=" else 1 - law.value.above(point.value)
            for sign, point in region.value.items()
        }
        return self.sum_of_tails(region, parts, law, law.value.written)

    def sum_of_tails(
        self,
        region: Derived[Region],
        parts: dict[str, sp.Expr],
        law: Derived[Any],
        written: Callable[[str, Worked], list[Formula]],
    ) -> Derived[sp.Expr]:
        value = sp.Add(*parts.values())

        def working() -> Iterator[Step | Derived[Any]]:
            yield from (region, law)
            points = {sign: x if is_number(value) else x.in_letters() for sign, x in region.value.items()}
            tails = ([self.rejection(sign, x), *written(sign, x)] for sign, x in points.items())
            links = [total(terms) for terms in zip(*tails, strict=False)]
            numbers = [total(map(book_number, parts.values()))] if is_number(value) else []
            yield self.rejection_step(chain(*links, *numbers, book_number(value)))

        return Derived(value, working)

    def rejection_step(self, line: Line) -> Step:
        return step("statistics.type_one_is" if self.is_null_true else "statistics.power_is", line, role=Role.POWER)

    def retention(self, risk: sp.Expr, truth: Truth) -> list[Formula]:
        """The forms of the probability outside the critical region, where books do not take the power from 1."""
        return []
