"""Proportions and Poisson rates, whose large-sample methods are those of a sample mean and need no likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, abridged, applied, phrase, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.families.discrete import Bernoulli, Binomial, Poisson
from symprob.statistics.large_sample import INFORMATION, Point, RegularModel, estimate_name, recallable_estimate
from symprob.statistics.study import Group, Study
from symprob.statistics.worked import Worked, added, constant, formula_of, named
from symprob.thresholds.statistics import MOST_TERMS_ADDED


def regular_model(study: Study) -> RegularModel:
    """The study as large-sample methods see it."""
    are_means = len(study.groups) == len(study.unknowns) and all(_has_own_mean(study, group) for group in study.groups)
    return SampleMeans(study) if are_means else RegularModel(study)


def _has_own_mean(study: Study, group: Group) -> bool:
    """Whether the group's one unknown is a chance of success or a Poisson mean, and may take any such value."""
    if not (isinstance(group.law, Bernoulli | Binomial | Poisson) and group.is_complete):
        return False
    *trials, x = group.law.parameters
    if x not in study.unknowns or x.is_integer or study.unknowns_in(*trials):
        return False
    span, is_free = study.ranges.interval(x), all(c.free_symbols == {x} for c in study.ranges.about(x))
    return (
        is_free
        and isinstance(span, sp.Interval)
        and span.args[:2] == (0, sp.oo if isinstance(group.law, Poisson) else 1)
    )


@dataclass(frozen=True)
class SampleMeans(RegularModel):
    """Each unknown is estimated by a total over its number of trials, and the information is 1 over that variance."""

    @cached_property
    def _groups(self) -> dict[sp.Symbol, Group]:
        self.study.require_possible()
        return {group.law.parameters[-1]: group for group in self.study.groups}

    def _trials(self, x: sp.Symbol) -> sp.Expr:
        return self._groups[x].size.value * self._groups[x].law.mean() / x

    def _variance(self, x: sp.Symbol) -> sp.Expr:
        return self._groups[x].size.value * self._groups[x].law.variance() / self._trials(x) ** 2

    def _average(self, unknowns: Sequence[sp.Symbol]) -> Worked:
        totals = (constant(self._groups[x].total(self._groups[x].x)) for x in unknowns)
        return added(totals) / added(constant(self._trials(x)) for x in unknowns)

    @cached_property
    def _are_proportions(self) -> bool:
        return not any(isinstance(group.law, Poisson) for group in self.study.groups)

    def estimate_links(self, unknowns: Sequence[sp.Symbol]) -> list[Formula]:
        average = self._average(unknowns)
        group, *others = (self._groups[x] for x in unknowns)
        is_mean_stated = not others and group.is_summarised and not group.is_given_by_sums
        if is_mean_stated and group.mean.value == average.value:
            return [group.mean.letters]
        rows = [] if others or group.is_summarised else [row for sample in group.samples for row in sample.counts]
        if rows[2:] and average.value.is_number and any(count != 1 for _, count in rows):
            weighted = total(
                abridged(
                    (show(x) * show(count) for x, count in sorted(rows, key=sp.default_sort_key)), MOST_TERMS_ADDED
                )
            )
            return [weighted / show(self._trials(unknowns[0])), average.numbers]
        return [average.numbers] if average.value.is_number else [constant(self.study.stated(average.value)).numbers]

    @cached_property
    def estimate(self) -> Derived[Point]:
        point = {x: named(estimate_name(x), self._average([x]).value) for x in self.unknowns}

        def working() -> list[Step]:
            rule = "statistics.sample_proportion" if self._are_proportions else "statistics.sample_mean"
            return [step(rule, self.estimate_line(part, [x]), parameter=x) for x, part in point.items()]

        return recallable_estimate(point, working)

    @cached_property
    def information(self) -> Derived[sp.Matrix]:
        matrix = sp.diag(*(1 / self._variance(x) for x in self.unknowns))
        line = chain(applied(INFORMATION, *self.unknowns), sp.ImmutableMatrix(matrix) if matrix.rows > 1 else matrix[0])
        return Derived(matrix, lambda: [step("statistics.information", line)])

    @property
    def sampling_variance(self) -> Derived[Any]:
        lines = [chain(applied("Var", estimate_name(x)), self._variance(x)) for x in self.unknowns]
        rule = "statistics.variances_of_means" if lines[1:] else "statistics.variance_of_mean"
        return Derived(None, lambda: [step(rule, *lines)])

    @cached_property
    def score(self) -> sp.Matrix:
        return sp.Matrix([(part.value - x) / self._variance(x) for x, part in self.estimate.value.items()])

    def standardised_squares(self, null: Point) -> Worked:
        """The score statistic, which adds each estimate's squared distance from its null value over its variance."""
        estimates = self.estimate.value
        return added((estimates[x] - null[x]) ** 2 / formula_of(self._variance(x), {x: null[x]}) for x in self.unknowns)

    @property
    def has_linear_score(self) -> bool:
        return True

    def maximum_given(self, fixed: Mapping[sp.Basic, sp.Basic], free: Sequence[sp.Symbol]) -> dict[sp.Basic, sp.Basic]:
        """Samples that are given one parameter are pooled, unless some are proportions and some are not."""
        kinds = {isinstance(group.law, Poisson) for group in self.study.groups}
        if set(fixed.values()) != set(free) or free[1:] or len(kinds) > 1:
            return super().maximum_given(fixed, free)
        return {free[0]: self._average(self.unknowns).value}

    @property
    def why_normal(self) -> Formula:
        return phrase("statistics.why_mean_normal")

    def error_rule(self, target: sp.Expr) -> str:
        if not self.is_linear(target):
            return super().error_rule(target)
        return "statistics.error_of_mean" if target.is_Symbol else "statistics.error_of_means"
