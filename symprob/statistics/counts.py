"""Exact tests and intervals from a binomial or Poisson total: those of Clopper and Pearson, and of Garwood."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Operator, applied, function, phrase, relation, show, written_sum
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import floor, is_clearly_below, order
from symprob.exact.logic import compare
from symprob.exact.tails import InverseBeta
from symprob.families.discrete import Binomial, Geometric, Poisson
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, FRatio
from symprob.inference.quantiles import least_integer
from symprob.inference.solver import without_evidence
from symprob.model.law_questions import ProbabilityOf
from symprob.model.variables import draw
from symprob.statistics.null_laws import beta_limit, upper_point, written_law
from symprob.statistics.pivots import LIMIT_NAMES, Limits, Procedure
from symprob.statistics.tests import Region, Test, Truth, law_line
from symprob.statistics.worked import Worked, constant, named

_TOTAL, _K = Name("T"), sp.Symbol("k", integer=True)
_TAIL_RULES = {"<": "statistics.lower_count_tail", ">": "statistics.upper_count_tail", "!=": "statistics.count_tails"}


def count_probability(law: Distribution, sign: str, x: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The probability that a count with this law compares so with a number."""
    if not x.is_number:
        raise Unsolved("statistics.needs_numbers")
    (count,) = draw(law, [("T", None)])
    return without_evidence(ranges).solve(ProbabilityOf(compare(count, sign, x))).value


def _written_tail(law: Distribution, sign: str, x: sp.Expr) -> Formula:
    """A tail as a sum of masses. An endless one is 1 less the rest."""
    k, last = show(_K), law.bounds()[1]
    if isinstance(law, Geometric):
        beyond = book_number(1 - law.p) ** show(x - 1 if sign == ">=" else x)
        return beyond if sign == ">=" else show(1) - beyond
    if isinstance(law, Binomial):
        mass = function("binomial", last, k) * book_number(law.p) ** k * book_number(1 - law.p) ** (show(last) - k)
    else:
        mass = book_number(law.mean()) ** k * function("exp", -book_number(law.mean())) / function("factorial", k)
    if sign == ">=" and last is sp.oo:
        return show(1) - written_sum(mass, k, 0, x - 1) if x != 0 else show(1)
    return Operator("sum", mass, k, *map(show, (x, last) if sign == ">=" else (0, x)))


@dataclass(frozen=True)
class CountTest(Test):
    """A test by a total of counts. It is not randomised, so its true size may be below its level."""

    ranges: Assumptions = field(default_factory=Assumptions)
    law_at: Callable[[Truth], Distribution] | None = None
    law_working_at: Callable[[Truth], tuple[Formula, ...]] = lambda truth: ()

    def calculation_steps(self) -> list[Step]:
        """A single count is given, and not calculated."""
        return [] if self.statistic.random == self.name else [self.value_step()]

    def chance(self, sign: str, x: sp.Expr) -> sp.Expr:
        return count_probability(self.law, sign, x, self.ranges)

    def chance_line(self, sign: str, x: sp.Expr, *heads: Formula) -> Line:
        terms = _written_tail(self.law, sign, x)
        return chain(*heads, self.probability(sign, show(x)), terms, book_number(self.chance(sign, x)))

    def comparison(self, points: Region, *, rejects: bool) -> Formula | None:
        return relation(self.name, "=", self.statistic.numbers) if points else None

    def _is_within(self, sign: str, k: int, share: sp.Expr) -> bool:
        """Whether a tail's probability is at most `share`. Balls decide it, unless the two are very close."""
        last = k if sign == "<=" else k - 1
        low, high = self.law.bounds()
        if last < low or last >= high:
            return bool(last < low) == (sign == "<=")
        below = self.law.named_cdf(sp.Integer(last))
        assert below is not None
        tail = below if sign == "<=" else 1 - below
        if is_clearly_below(tail, share) or is_clearly_below(share, tail):
            return is_clearly_below(tail, share)
        return order(self.chance(sign, sp.Integer(k)), share) <= 0

    def region(self, risk: sp.Expr) -> Derived[Region]:
        if self.law.free_symbols or not risk.is_number:
            raise Unsolved("statistics.needs_numbers")
        share, centre = risk / len(self.signs), int(floor(self.law.mean()))
        ends = {
            "<=": lambda: least_integer(lambda k: not self._is_within("<=", k, share), centre) - 1,
            ">=": lambda: least_integer(lambda k: self._is_within(">=", k, share), centre),
        }
        found = {sign: sp.Integer(ends[sign]()) for sign in self.signs}
        low, high = self.law.bounds()
        points = {sign: constant(k) for sign, k in found.items() if low <= k <= high}

        def working() -> Iterator[Step]:
            lines = []
            for sign, k in found.items():
                inward = k + (1 if sign == "<=" else -1)
                for x, verdict in [*([(k, "<=")] if sign in points else []), (inward, ">")]:
                    tail = self.chance(sign, x)
                    value = (
                        ["=", tail]
                        if tail.is_Integer
                        else ["=", _written_tail(self.law, sign, x), "approx", book_number(tail)]
                    )
                    lines.append(relation(self.probability(sign, show(x)), *value, verdict, book_number(share)))
            yield step(_TAIL_RULES[self.tail], *lines, name=self.name, share=book_number(share))
            if points:
                region = self.written_region(points)
                yield step("statistics.count_region", region, level=book_number(risk), role=Role.CRITICAL_REGION)
            else:
                yield step("statistics.empty_region", level=book_number(risk))

        return Derived(points, working)

    def power(self, risk: sp.Expr, truth: Truth) -> Derived[sp.Expr]:
        assert self.law_at is not None
        region, law = self.region(risk), self.law_at(truth)
        parts = {sign: count_probability(law, sign, point.value, self.ranges) for sign, point in region.value.items()}
        line = law_line(self.name, named(self.name, self.statistic.value), *self.law_working_at(truth), law.written)
        stated = Derived(law, lambda: [step("statistics.true_law", line, role=Role.TRUE_LAW)])
        if not parts:
            return Derived(sp.S.Zero, lambda: [region])
        if law == self.law:
            size = self.sum_of_tails(region, parts, Derived(law), lambda sign, point: [])
            return region.then(size.value, lambda: replace(size.steps[-1], rule="statistics.size_found"))
        return self.sum_of_tails(region, parts, stated, lambda sign, point: [_written_tail(law, sign, point.value)])

    def retention(self, risk: sp.Expr, truth: Truth) -> list[Formula]:
        assert self.law_at is not None
        if len(points := self.region(risk).value) != 1:
            return []
        sign, end = ("<=", points[">="].value - 1) if ">=" in points else (">=", points["<="].value + 1)
        return [self.probability(sign, show(end)), _written_tail(self.law_at(truth), sign, end)]


@dataclass(frozen=True, kw_only=True)
class CountTotal(Procedure):
    """A total that is binomial with `size` trials, or Poisson with `size` times the parameter for its mean."""

    total: Worked
    size: Worked
    is_binomial: bool
    ranges: Assumptions

    def law(self, parameter: sp.Expr) -> Distribution:
        return Binomial.of(self.size.value, parameter) if self.is_binomial else Poisson.of(self.size.value * parameter)

    @property
    def reason(self) -> Formula:
        if self.name != _TOTAL:
            return phrase("statistics.why_one_count")
        if self.is_binomial:
            return phrase("statistics.why_binomial")
        return phrase("statistics.why_poisson", mean=(self.size * constant(self.parameter)).numbers)

    def _law_working(self, parameter: sp.Expr) -> tuple[Formula, ...]:
        """A Poisson law with the product that gives its mean."""
        if self.is_binomial or self.size.value == 1 or not parameter.is_number:
            return ()
        return (applied("Poisson", (self.size * constant(parameter)).numbers),)

    @property
    def name(self) -> Name:
        """A single count keeps its own letter."""
        return self.total.random if isinstance(self.total.random, Name) else _TOTAL

    def test(self, null: sp.Expr, alternative: str) -> Test:
        return CountTest(
            *(self.method, self.name, self.total, self.law(null), alternative, self.reason, self.working),
            ranges=self.ranges,
            law_working=self._law_working(null),
            law_at=lambda truth: self.law(self.parameter.xreplace(truth)),
            law_working_at=lambda truth: self._law_working(self.parameter.xreplace(truth)),
        )

    def _limit(self, side: str, risk: sp.Expr) -> Worked:
        """The parameter at which the tail from the observed total has this probability, by its beta or gamma form."""
        count, level = (self.total.value, risk) if side == ">" else (self.total.value + 1, 1 - risk)
        if not self.is_binomial:
            return upper_point(ChiSquared.of(2 * count), 1 - level) / (constant(2) * self.size)
        others, root = self.size.value - count + 1, constant(risk) ** (constant(1) / self.size)
        if (others if side == ">" else count) == 1:
            return root if side == ">" else constant(1) - root
        return Worked(InverseBeta(count, others, level), beta_limit(count, others, side, risk).write)

    def _continuous_tail(self, side: str) -> Formula:
        """The tail from the observed total, as an F or a χ² probability."""
        count = self.total.value if side == ">" else self.total.value + 1
        if self.is_binomial:
            others, chance = self.size.value - count + 1, show(self.parameter)
            top = show(1) - chance if count == 1 else show(count) * (show(1) - chance)
            bottom = chance if others == 1 else show(others) * chance
            if side == ">":
                return applied("P", relation(written_law(FRatio.of(2 * others, 2 * count)), ">=", top / bottom))
            return applied("P", relation(written_law(FRatio.of(2 * count, 2 * others)), ">=", bottom / top))
        bound = 2 * self.size.value * self.parameter
        return applied("P", relation(written_law(ChiSquared.of(2 * count)), "<=" if side == ">" else ">=", bound))

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        count = self.total.value
        extremes = {">": compare(count, "==", 0), "<": compare(count, "==", self.law(sp.S.Half).bounds()[1])}
        ends = {">": self.domain.inf, "<": self.domain.sup}
        extreme = {side: self.ranges.reduced(extremes[side]) for side in sides}
        found = {side: self._limit(side, tail_risk) for side in sides if extreme[side] is not sp.true}

        def working() -> Iterator[Step | Derived[Any]]:
            yield from self.working()
            if self.name == _TOTAL:
                line = law_line(self.name, self.total, self.law(self.parameter).written)
                yield step("statistics.pivot", line, reason=self.reason)
                yield step("statistics.observed", self.total.line(self.name))
            for side in sides:
                tail = applied("P", relation(self.name, f"{side}=", self.total.numbers))
                words = {"limit": LIMIT_NAMES[side], "parameter": self.parameter}
                if side in found:
                    rule = "statistics.beta_tail" if self.is_binomial else "statistics.gamma_tail"
                    lines = relation(tail, "=", self._continuous_tail(side)), found[side].line(LIMIT_NAMES[side])
                    yield step(rule, *lines, tail=tail, risk=book_number(tail_risk), **words)
                else:
                    yield step("statistics.end_of_range", chain(LIMIT_NAMES[side], ends[side]), tail=tail, **words)

        values = {side: limit.value for side, limit in found.items()}
        return Derived({s: sp.Piecewise((ends[s], extreme[s]), (values.get(s, 0), True)) for s in sides}, working)
