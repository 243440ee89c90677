"""Samples: further independent copies of a variable, given its parameters."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, Relation, abridged, listed, phrase, relation, show
from symprob.errors import Invalid
from symprob.exact.logic import compare, substituted
from symprob.exact.numbers import exact
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Family, expression_of
from symprob.model.data.grouped_counts import GroupedClass
from symprob.model.data.integer_data import IntegerData, as_integer_data
from symprob.model.data.row_law import RowLaw
from symprob.model.data.summaries import SUMMARIES, Summary, summary_of, written_summary
from symprob.model.variables import Variable, draw
from symprob.thresholds.estimation import MOST_TERMS_SHOWN
from symprob.thresholds.model import MOST_OBSERVATIONS_LISTED

Counts = Sequence[tuple[sp.Basic, sp.Expr]]


@dataclass(frozen=True)
class Censored:
    """An observation known only to lie beyond a value: `Censored(">", 5)`.

    >>> from sympy import Symbol
    >>> from symprob import Exponential, MLE, observe, rv
    >>> rate = Symbol("rate")
    >>> lives = observe(rv("T", Exponential(rate)), [2, 3, Censored(">", 5)])
    >>> MLE(rate, given=lives).value
    1/5
    """

    sign: str
    value: Any

    @property
    def written(self) -> Formula:
        return Relation((Name(""), show(self.value)), (self.sign,))


@dataclass(frozen=True)
class GeneralSample:
    """A sample x_1 ... x_n of any values that the variable can take, or of any that have these `summaries`."""

    size: Any
    summaries: tuple[tuple[str, Any], ...] = ()


def sample(size: Any, **summaries: Any) -> GeneralSample:
    """A general sample of this size, or one that is known by summaries, to be passed to `observe`.

    The summaries are any of `mean`, `sum`, `sd` or `variance` (over n - 1), `sum_squares`, `min` and `max`.

    >>> from sympy import Symbol
    >>> from symprob import Exponential, MLE, observe, rv
    >>> rate = Symbol("rate")
    >>> MLE(rate, given=observe(rv("T", Exponential(rate)), sample(10, mean=4))).value
    1/4
    """
    if not summaries.keys() <= set(SUMMARIES):
        raise Invalid("families.usage", forms=f"sample(size, {', '.join(f'{name} = ...' for name in SUMMARIES)})")
    return GeneralSample(size, tuple(summaries.items()))


@dataclass(frozen=True)
class Sample:
    """Observed copies of the draw that `variable` belongs to.

    `counts` are values with their frequencies, `censored` are tails or classes of the variable with theirs, and `size`
    is set for a general sample instead. Given a `function` of the variable, the values are of that, called `name`.
    """

    variable: Variable
    written: Formula
    counts: Counts = ()
    censored: tuple[tuple[sp.Basic, sp.Expr], ...] = ()
    size: sp.Expr | None = None
    function: sp.Expr | None = None
    name: str = ""
    gaps: tuple[int, ...] = ()
    """The rows of a table's column whose missing cells were skipped."""
    atoms: tuple[sp.Expr, ...] = ()
    """The values that count by their probability in a law that otherwise has a density, whatever its parameters are."""
    unseen: tuple[sp.Basic, ...] = ()
    """The values that a table of counts lists with the count 0."""
    is_named: bool = False
    """Whether the `name` is the user's own."""
    order: tuple[int, ...] = field(default=(), compare=False)
    """For a short list, the place among the `counts` of each value in turn."""
    had_prior: bool = field(default=False, compare=False)
    """Whether its law had random parameters, which may since have been replaced by symbols."""

    @property
    def terms(self) -> list[tuple[sp.Basic, sp.Expr]]:
        """The values and frequencies of a written sum: one by one as they were listed, if that is known."""
        counts = list(self.counts)
        if [count for _, count in counts] != list(Counter(self.order).values()):
            return counts
        return [(counts[place][0], sp.S.One) for place in self.order]

    @property
    def subject(self) -> Formula:
        """The variable, or the function of it, that was observed."""
        if self.function is None:
            return show(self.variable.point)
        return Name(self.name) if self.is_named else show(self.function)

    @property
    def is_grouped(self) -> bool:
        """Whether it has classes, other than the censored tails of a continuous variable's exact values."""
        tails = all(event.is_Relational for event, _ in self.censored)
        return bool(self.censored) and (self.variable.law.discrete or not tails or not self.counts)

    @property
    def letters(self) -> list[str]:
        """What the observations of each component are called."""
        return _observation_letters(self.variable)

    @property
    def observations(self) -> tuple[sp.IndexedBase, ...]:
        """The terms of a general sample, from 1, for each component."""
        return tuple(sp.IndexedBase(letter, real=True) for letter in self.letters)

    def components(self) -> tuple[sp.Symbol, ...]:
        """New symbols for one observation."""
        kinds = [self.variable.law.is_integer(place) or None for place in range(len(self.letters))]
        return tuple(
            sp.Dummy(letter, real=True, integer=kind) for letter, kind in zip(self.letters, kinds, strict=True)
        )

    @property
    def _symbolic_entries(self) -> Counts:
        """The values and censored conditions, with their counts, that may hold symbols."""
        if isinstance(self.counts, Summary):
            return [(sp.Tuple(*self.counts.parts.values()), self.counts.size)]
        return self.censored if isinstance(self.counts, IntegerData) else (*self.counts, *self.censored)

    @cached_property
    def total(self) -> sp.Expr:
        """How many observations there are."""
        tallied = self.counts.size if isinstance(self.counts, IntegerData) else 0
        return sp.Add(tallied, *(count for _, count in self._symbolic_entries)) if self.size is None else self.size

    @property
    def symbolic_counts(self) -> list[sp.Expr]:
        """The frequencies that are not numbers."""
        return [count for _, count in self._symbolic_entries if not count.is_number]

    @cached_property
    def free_symbols(self) -> set[sp.Symbol]:
        """The symbols in the data."""
        parts = [part for pair in self._symbolic_entries for part in pair if not part.is_Rational]
        parts += [] if self.function is None else [self.function]
        found = set().union(*(part.free_symbols for part in parts), self.size.free_symbols if self.size else ())
        return found - {self.variable}

    def by_column(self) -> Iterator["Sample"]:
        """Rows as a sample of each column for each value of its parents, whose likelihoods multiply to theirs."""
        row = self.variable.law
        assert isinstance(row, RowLaw)
        for column in row.draws:
            parents, groups = row.parents_of(column), dict[tuple[sp.Basic, ...], Counter[sp.Basic]]()
            for values, count in self.counts:
                cells = dict(zip(row.columns, values, strict=True))
                group = groups.setdefault(tuple(cells[parent] for parent in parents), Counter())
                group[column.point.xreplace(cells)] += count
            for given, counts in groups.items():
                law = column.law.substituted(dict(zip(parents, given, strict=True)))
                variable = draw(law, [(sibling.stem, sibling.index) for sibling in column.siblings])[0]
                yield Sample(variable, self.written, tuple(counts.items()))

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Sample":
        def changed(pairs: Counts) -> Any:
            if isinstance(pairs, Summary):
                return pairs.substituted(values)
            return tuple((substituted(what, values), substituted(count, values)) for what, count in pairs)

        kept = isinstance(self.counts, IntegerData) or self.free_symbols.isdisjoint(values)
        return replace(
            self,
            variable=values.get(self.variable, self.variable),
            counts=self.counts if kept else changed(self.counts),
            censored=changed(self.censored),
            function=None if self.function is None else substituted(self.function, values),
            size=None if self.size is None else substituted(self.size, values),
            had_prior=self.had_prior or bool(self.variable.parents),
        )


def written_data(samples: Iterable[Sample]) -> list[Formula]:
    """The samples as a condition after a bar; none if they bear on no random parameter."""
    return [phrase("model.data")] if any(sample.variable.parents for sample in samples) else []


def _observation_letters(variable: Variable) -> list[str]:
    numbered = len({sibling.stem for sibling in variable.siblings}) < len(variable.siblings)
    return [f"{sibling.stem.lower()}{sibling.index if numbered else ''}" for sibling in variable.siblings]


def sample_of(variable: Variable, data: Iterable[Any] | GeneralSample, read: Any) -> Sample:
    """The sample that a list, a dict of counts or a general sample describes; `read` checks each label."""
    if isinstance(data, GeneralSample):
        general = _general_sample(variable, expression_of(data.size))
        return _summarised(general, dict(data.summaries)) if data.summaries else general
    gaps, order = getattr(data, "gaps", ()), list[int]()
    if isinstance(data, Mapping):
        tally = [(value, expression_of(count)) for value, count in data.items()]
        written = listed(abridged((relation(value, ":", count) for value, count in data.items()), 12), "{}")
    else:
        items = data.tolist() if hasattr(data, "tolist") else list(data)
        written = _written_values(items)
        if not variable.law.implicit and (numbers := as_integer_data(items)) is not None:
            return Sample(variable, written, numbers, gaps=gaps)
        tally = [(value, sp.Integer(count)) for value, count in Counter(map(_row_as_tuple, items)).items()]
        places = {value: place for place, (value, _) in enumerate(tally)}
        order = [places[_row_as_tuple(item)] for item in items] if len(items) <= MOST_TERMS_SHOWN else []
    counts: dict[sp.Basic, sp.Expr] = {}
    censored = []
    for item, count in tally:
        if not isinstance(count, sp.Expr) or count.is_integer is False or (count.is_number and count < 0):
            raise Invalid("model.sample_count", value=show(item), count=count)
        if isinstance(item, Censored):
            censored.append((compare(variable, item.sign, expression_of(item.value)), count))
        elif isinstance(item, GroupedClass):
            censored.append((item.condition(variable), count))
        elif count != 0:
            value = read(_observed_value(item))
            counts[value] = counts[value] + count if value in counts else count
    if all(count == 0 for _, count in tally):
        raise Invalid("model.empty_sample")
    values = ((item, count) for item, count in tally if not isinstance(item, Censored | GroupedClass))
    unseen = tuple(read(_observed_value(item)) for item, count in values if count == 0)
    return Sample(
        variable, written, tuple(counts.items()), tuple(censored), gaps=gaps, unseen=unseen, order=tuple(order)
    )


def _general_sample(variable: Variable, size: sp.Basic) -> Sample:
    if not isinstance(size, sp.Expr) or size.is_integer is False or compare(size, ">=", 1) is sp.false:
        raise Invalid("model.sample_size", size=size)
    rows = ([Name(letter, show(place)) for letter in _observation_letters(variable)] for place in (1, size))
    first, last = (listed(row, "()") if len(row) > 1 else row[0] for row in rows)
    return Sample(variable, listed([first, Dots(), last]), size=size)


def _summarised(general: Sample, stated: Mapping[str, Any]) -> Sample:
    variable = general.variable
    if variable.law.dimension > 1 or variable.labels:
        raise Invalid("summaries.of_numbers", variable=variable.point)
    ends = [-sp.oo, sp.oo]
    if isinstance(variable.law, Family):
        ends = [own if own.is_number else end for own, end in zip(variable.law.bounds(), ends, strict=True)]
    summary, written = summary_of(general.size, stated, ends), written_summary(general.letters[0], general.size, stated)
    if isinstance(variable.law, Bernoulli) and summary.total is not None:
        counts = {1: summary.total, 0: summary.size - summary.total}
        return replace(sample_of(variable, counts, lambda value: value), written=written)
    return Sample(variable, written, summary)


def _written_values(items: list[Any]) -> Formula:
    rows = map(_row_as_tuple, items if len(items) <= MOST_OBSERVATIONS_LISTED else [*items[:6], Dots(), items[-1]])
    return listed(_observed_value(row) if isinstance(row, float | tuple) else row for row in rows)


def _observed_value(item: Any) -> sp.Basic:
    if isinstance(item, tuple):
        return sp.Tuple(*map(_observed_value, item))
    return expression_of(item) if hasattr(item, "expression") else exact(item, data=True)


def _row_as_tuple(item: Any) -> Any:
    return tuple(item) if isinstance(item, list) else item
