"""The most powerful test from one continuous observation, whose likelihood ratio only rises or only falls with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Value, applied, phrase, relation, show, with_condition
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.logic import all_of, compare, conjuncts, strictly, substituted
from symprob.exact.names import unused_name
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.whole_line import Normal
from symprob.inference.solver import without_evidence
from symprob.model.inquiry import EXACT
from symprob.model.law_questions import ProbabilityOf, QuantileOf
from symprob.model.likelihood.factors import density_on_support
from symprob.model.variables import Variable, draw
from symprob.statistics.monotone import solved_for
from symprob.statistics.study import Group, Study
from symprob.statistics.tests import Method, Region, Test, Truth
from symprob.statistics.worked import constant, named

RATIO = Name("L", show(1)) / Name("L", show(0))


@dataclass(frozen=True, kw_only=True)
class OneObservationTest(Test):
    """A test whose statistic is the `group`'s one observation. `lemma` says why its tail is the most powerful."""

    group: Group
    lemma: tuple[Step, ...]

    def _variable(self, law: Distribution) -> Variable:
        return draw(law, [(self.name.name, None)])[0]

    def _tail(self, law: Distribution, x: sp.Expr, ranges: Assumptions) -> Derived[sp.Expr]:
        return without_evidence(ranges).solve(ProbabilityOf(compare(self._variable(law), self.signs[0], x)))

    def _density_line(self, law: Distribution) -> Formula:
        density, support = density_on_support(law, self.group.x, self.group.ranges)
        line = relation(applied("f", self.group.x), "=", density)
        return line if support is sp.true else with_condition(line, show(support))

    def law_step(self, *, at_boundary: bool) -> Step:
        return step("statistics.null_density", self._density_line(self.law))

    def chance(self, sign: str, x: sp.Expr) -> sp.Expr:
        return self._tail(self.law, x, self.group.ranges).value

    def chance_line(self, sign: str, x: sp.Expr, *heads: Formula) -> Line:
        return chain(*heads, self.probability(sign, book_number(x)), book_number(self.chance(sign, x)))

    def region(self, risk: sp.Expr) -> Derived[Region]:
        (sign,), ranges = self.signs, self.group.ranges
        quantile = QuantileOf(self._variable(self.law), at=[1 - risk if sign == ">=" else risk])
        point = constant(without_evidence(ranges).solve(quantile).value)

        def working() -> Iterator[Step | Derived[Any]]:
            c = sp.Symbol(unused_name("ckt", {x.name for x in self.group.law.free_symbols}), real=True)
            support = substituted(density_on_support(self.law, self.group.x, ranges)[1], {self.group.x: c})
            yield (tail := self._tail(self.law, c, ranges.assuming(*map(strictly, conjuncts(support)))))
            size = relation(tail.value, "=", book_number(risk))
            yield step("statistics.size_is_level", size, chain(show(c), point.value, point.numbers), point=c)
            region = self.written_region({sign: point})
            yield step("statistics.count_region", region, level=book_number(risk), role=Role.CRITICAL_REGION)

        return Derived({sign: point}, working)

    def power(self, risk: sp.Expr, truth: Truth) -> Derived[sp.Expr]:
        region, law = self.region(risk), self.group.law.substituted(dict(truth))
        tail = self._tail(law, region.value[self.signs[0]].value, self.group.ranges)
        return Derived(tail.value, lambda: [region, step("statistics.true_density", self._density_line(law)), tail])


def one_observation_test(study: Study, against: sp.Expr) -> OneObservationTest | None:
    """The test against a simple alternative, if the support is fixed and the ratio is proved to be monotone."""
    (parameter,), (gap,), (group, *others) = study.unknowns, study.targets, study.groups
    law, x = group.law, group.x
    if others or group.size.value != 1 or law.discrete or isinstance(law, Normal) or not group.is_complete:
        return None
    rival, null = (solved_for(parameter, gap, value, study.ranges) for value in (against, sp.S.Zero))
    density, support = density_on_support(law, x, study.ranges)
    if rival is None or null is None or support.has(parameter) or not (is_number(rival) and is_number(null)):
        return None
    allowed = all_of([law.requirement(), *study.ranges.conditions])
    if any(substituted(allowed, {parameter: value}) is sp.false for value in (rival, null)):
        return None
    inside = study.ranges.assuming(*map(strictly, conjuncts(support)))
    top, bottom = (density.xreplace({parameter: value}) for value in (rival, null))
    ratio = tidy(top / bottom, inside)
    if ratio.has(sp.Piecewise) or not (sign := inside.sign(sp.factor(ratio.diff(x)))):
        return None
    name, value = Name(x.name.capitalize()), group.total(x)
    statistic = named(name, value)
    line = chain(RATIO, Value(top) / Value(bottom), ratio)
    rule = "statistics.ratio_never_falls" if sign == 1 else "statistics.ratio_never_rises"
    lemma = step("statistics.neyman_pearson", line), step(rule, statistic=x)
    method, tail = Method(EXACT, phrase("statistics.most_powerful")), ">" if sign == 1 else "<"
    return OneObservationTest(
        method, name, statistic, law.substituted({parameter: null}), tail, Name(""), group=group, lemma=lemma
    )
