"""Normal samples that share a variance, with the formulas in x̄ and s² that books have for them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, is_rounded, listed, show
from symprob.derivation.steps import Chain, Line, Role, Step, chain, step
from symprob.statistics.linear_model import RESIDUAL, Form, LinearModel
from symprob.statistics.study import Group
from symprob.statistics.worked import Reading, Worked, added, constant, equation, named, observed, stated_values
from symprob.thresholds.statistics import MOST_GROUPS_WORKED


class SeparateMeans(LinearModel):
    """Samples with one variance, each with a mean of its own or a known one."""

    @cached_property
    def _owners(self) -> list[Group]:
        """The group whose mean each coefficient is."""
        return [self.groups[column.index(1)] for column in self._columns]

    @cached_property
    def estimates(self) -> list[Worked]:
        return [group.mean for group in self._owners]

    def _own_squares(self, group: Group) -> sp.Expr:
        return group.spread if group in self._owners else group.total((group.x - group.law.mean()) ** 2)

    def _own_freedom(self, group: Group) -> Worked:
        return group.size - 1 if group in self._owners else group.size

    def _own_variance(self, group: Group) -> Worked:
        freedom = self._own_freedom(group).value
        return observed(Name("s", group.index), self._own_squares(group) / (freedom or 1), squared=True)

    @cached_property
    def residual(self) -> sp.Expr:
        return sp.Add(*map(self._own_squares, self.groups))

    @property
    def index(self) -> Formula | None:
        if self.groups[1:]:
            return None if self.is_variance_known else Name("p")
        return self.groups[0].index

    @property
    def written_freedom(self) -> Worked:
        sizes = added(group.size for group in self.groups)
        return sizes - len(self._owners) if self._owners else sizes

    @property
    def within_groups(self) -> Worked:
        """The residual sum of squares, from the samples' variances."""
        weighted = added(self._own_freedom(group) * self._own_variance(group) for group in self.groups)
        squares = added(constant(self._own_squares(group)) for group in self.groups)
        # A summary states its variances, and not the sums of squares that they came from.
        are_stated = len(self.groups) > MOST_GROUPS_WORKED and not any(group.is_summarised for group in self.groups)
        are_closer = is_rounded(weighted.numbers) and not is_rounded(squares.numbers)
        return weighted.with_numbers_of(squares) if are_stated and are_closer else weighted

    def _used(self, form: Form) -> list[tuple[sp.Expr, Group]]:
        return [(c, group) for c, group in zip(form, self._owners, strict=True) if c != 0]

    def variance_factor(self, form: Form) -> Worked:
        return added(constant(c**2) / group.size for c, group in self._used(form))

    def error(self, form: Form, deviation: Worked) -> Worked:
        (c, group), *others = self._used(form)
        return deviation * self.variance_factor(form).sqrt() if others or c**2 != 1 else deviation / group.size.sqrt()

    def variance_of(self, form: Form, variance: Worked) -> Worked:
        (c, group), *others = self._used(form)
        return super().variance_of(form, variance) if others or c**2 != 1 else variance / group.size

    def steps(self, form: Form | None) -> Iterator[Step]:
        yield from self.summary_steps(with_means=form is not None)
        if self.is_variance_known or not self.groups[1:]:
            return
        rule, squares = "statistics.pooled", self.within_groups
        if self.groups[2:]:
            yield step("statistics.within_groups", squares.line(RESIDUAL))
            rule, squares = "statistics.mean_square_within", named(RESIDUAL, self.residual)
        yield step(rule, (squares / self.written_freedom).line(self.mean_square.letters))
        if form is not None:
            yield step(rule, self.deviation.line())

    def summary_steps(self, *, with_means: bool) -> Iterator[Step]:
        """Each sample's size, mean and variance: as formulas, as given, or as worked out from the values."""
        for group in self.groups:
            # A summary that is given for a test of the variance need not have the mean.
            is_stated = group.is_summarised and not group.is_given_by_sums
            means = [group.mean] if group in self._owners and (with_means or not is_stated) else []
            has_variance = not self.is_variance_known and self._own_freedom(group).value != 0
            variances = [self._own_variance(group)] if has_variance else []
            roots = [self.deviation] if has_variance and with_means and not self.groups[1:] else []
            if group.is_general:
                lines = self._summary_lines(group, means, variances, Reading.RANDOM)
                yield step("statistics.general_statistics", *lines)
            elif is_stated:
                yield step("statistics.sample_statistics", stated_values(group.size, *means, *variances, *roots))
            elif len(self.groups) > MOST_GROUPS_WORKED:
                counted = [*((x, group.size) for x in means), *((x, self._own_freedom(group)) for x in variances)]
                averages = (equation(x.letters, _as_quotient(x, count), x.numbers) for x, count in counted)
                yield step("statistics.many_samples", listed([stated_values(group.size), *averages]))
            else:
                lines = self._summary_lines(group, means, variances, Reading.LETTERS)
                # With no index, only its term tells this sample's s from an equal one of another question.
                words: dict[str, Any] = {} if group.index else {"term": group.term}
                yield step("statistics.sample_statistics", *lines, role=Role.QUOTABLE, **words)
                # Apart from the rest, so that a question which needs no root can recall them.
                for root in roots:
                    yield step("statistics.sample_statistics", root.line(), role=Role.QUOTABLE, **words)

    def _summary_lines(
        self, group: Group, means: list[Worked], variances: list[Worked], way: Reading
    ) -> Iterator[Line]:
        if group.index or str(group.size.value) != "n":
            yield group.size.line()
        yield from (_average_line(mean, group, group.size, None, way) for mean in means)
        for variance in variances:
            # Deviations from a rounded mean cannot be added by hand.
            if means and (group.is_given_by_sums or (is_rounded(group.mean.numbers) and not group.is_summarised)):
                yield (_spread_from_sums(group) / self._own_freedom(group)).line(variance.letters)
            else:
                centre = group.mean if means else constant(group.law.mean())
                yield _average_line(variance, group, self._own_freedom(group), centre, way)


def _spread_from_sums(group: Group) -> Worked:
    """The computing formula Σx² - (Σx)²/n."""
    squares = named(group.written_sum(group.term**2), group.total(group.x**2))
    return squares - named(group.written_sum(group.term), group.total(group.x)) ** 2 / group.size


def _as_quotient(average: Worked, count: Worked) -> Formula:
    return book_number(average.value * count.value) / book_number(count.value)


def _average_line(average: Worked, group: Group, count: Worked, centre: Worked | None, way: Reading) -> Chain:
    """The sum of the observations or, given a `centre`, of their squared deviations from it, over a count."""
    term: Formula = replace(group.term, name=group.term.name.capitalize()) if way is Reading.RANDOM else group.term
    if centre is not None:
        term = (term if centre.letters == show(0) else term - centre.write(way)) ** 2
    links = [show(1) / count.letters * group.written_sum(term)]
    if average.value.is_number:
        links += [_as_quotient(average, count), average.numbers]
    return chain(average.write(way), *links)
