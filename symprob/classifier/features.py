"""The kinds of feature (categorical, normal, word counts, word presence), each with its estimates in each class."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from symprob.classifier.counts import ROWS, SQUARES, SUM, ColumnCounts, NotANumber
from symprob.classifier.options import FitOptions
from symprob.classifier.words import words_of
from symprob.errors import Invalid, nearest
from symprob.tables.cell_values import (
    Number,
    Value,
    cell_text,
    cells_for_message,
    int_or_fraction,
    label_key,
    matching_name,
    sorted_cells,
)


class Frequency(NamedTuple):
    """A relative frequency, `part` of `whole`, of one of `size` possible values; smoothing is added to each."""

    part: Number
    whole: Number
    size: int

    def terms(self, smoothing: Any) -> tuple[Any, Any]:
        """The numerator and the denominator, with additive (Laplace) smoothing."""
        return self.part + smoothing, self.whole + self.size * smoothing

    def smoothed(self, smoothing: Any) -> Any:
        top, bottom = self.terms(smoothing)
        return top / bottom


def label_spellings(name: str, counts: Mapping[Value, Any], case: str | None) -> dict[Value, Value]:
    """The label that each value stands for: under `fold`, the commonest of those that differ only in letter case."""
    alike: dict[Value, list[Value]] = {}
    for value in sorted(sorted_cells(counts), key=lambda value: -counts[value]):
        alike.setdefault(label_key(value) if isinstance(value, str) and case != "keep" else value, []).append(value)
    for group in alike.values():
        if len(group) > 1 and case is None:
            raise Invalid("classifier.letter_case", column=name, labels=cells_for_message(group))
    return {value: group[0] for group in alike.values() for value in group}


class Feature:
    """A column that predicts the class, with its tally of training rows in each class."""

    def __init__(self, name: str, column: ColumnCounts, classes: Mapping[Value, Value], options: FitOptions) -> None:
        self.name = name
        self.kind = column.kind
        self.skipped = column.skipped
        self.options = options
        self.tallies: dict[Value, Counter[Any]] = {label: Counter() for label in classes.values()}
        for label, tally in column.tallies.items():
            self.tallies[classes[label]].update(tally)

    def read(self, value: Any) -> Any:
        """The observation that a cell's value is, or None if it is skipped."""
        raise NotImplementedError


class Discrete(Feature):
    """A column whose likelihood is a product of relative frequencies. `values` are its labels or its vocabulary."""

    values: list[Value]

    @cached_property
    def totals(self) -> dict[Value, Any]:
        """For each class, the total that its counts are out of."""
        return {label: tally.total() for label, tally in self.tallies.items()}

    def estimate(self, value: Value, label: Value) -> Frequency:
        """The estimate for one value or word in one class."""
        return Frequency(self.tallies[label][value], self.totals[label], len(self.values))

    def factors(self, observed: Any, label: Value) -> Counter[Frequency]:
        """The estimates whose product is the likelihood of an observation, with their powers."""
        raise NotImplementedError


class Categorical(Discrete):
    """A feature that takes one of finitely many values."""

    def __init__(self, name: str, column: ColumnCounts, classes: Mapping[Value, Value], options: FitOptions) -> None:
        super().__init__(name, column, classes, options)
        overall: Counter[Any] = Counter()
        for tally in self.tallies.values():
            overall.update(tally)
        self._spellings = label_spellings(name, overall, options.case)
        self.values = sorted_cells(set(self._spellings.values()))
        for tally in self.tallies.values():
            for value in [value for value in tally if self._spellings[value] != value]:
                tally[self._spellings[value]] += tally.pop(value)

    @cached_property
    def _by_folded_case(self) -> dict[str, Value | None]:
        labels = [value for value in self.values if isinstance(value, str)]
        shared = Counter(map(label_key, labels))
        return {label_key(label): label if shared[label_key(label)] == 1 else None for label in labels}

    def read(self, value: Any) -> Value | None:
        if self.options.is_missing(value) or not self.values:
            return None
        found = self._spellings.get(
            value, self._by_folded_case.get(label_key(value)) if isinstance(value, str) else None
        )
        if found is None and self.options.unseen == "error":
            raise unseen_error(self.name, value, self.values)
        return found

    def factors(self, observed: Value, label: Value) -> Counter[Frequency]:
        return Counter([self.estimate(observed, label)])


class Words(Discrete):
    """A text as the number of times that it has each word: multinomial naive Bayes."""

    def __init__(self, name: str, column: ColumnCounts, classes: Mapping[Value, Value], options: FitOptions) -> None:
        super().__init__(name, column, classes, options)
        self.vocabulary = column.keys
        self.values = sorted(self.vocabulary)

    def read(self, value: Any) -> tuple[str, ...] | None:
        words = words_of(value, self.options)
        return None if words is None else tuple(words)

    def factors(self, observed: Iterable[str], label: Value) -> Counter[Frequency]:
        return Counter(self.estimate(word, label) for word in observed if word in self.vocabulary)


class Presence(Words):
    """A text as whether it has each word of the vocabulary: Bernoulli naive Bayes."""

    @cached_property
    def totals(self) -> dict[Value, Any]:
        return {label: tally[ROWS] for label, tally in self.tallies.items()}

    def estimate(self, value: Value, label: Value) -> Frequency:
        return Frequency(self.tallies[label][value], self.totals[label], 2)

    def absence(self, value: Value, label: Value) -> Frequency:
        """The estimate for a word's being absent."""
        return Frequency(self.totals[label] - self.tallies[label][value], self.totals[label], 2)

    @cached_property
    def _all_absent(self) -> dict[Value, Counter[Frequency]]:
        return {label: Counter(self.absence(word, label) for word in self.values) for label in self.tallies}

    def absent_factors(self, present: Iterable[str], label: Value) -> Counter[Frequency]:
        """The estimates for the absence of all the other words of the vocabulary."""
        return self._all_absent[label] - Counter(self.absence(word, label) for word in present)

    def factors(self, observed: Iterable[str], label: Value) -> Counter[Frequency]:
        present = self.vocabulary.intersection(observed)
        return super().factors(present, label) + self.absent_factors(present, label)


class Numeric(Feature):
    """A number that is normal within each class: Gaussian naive Bayes."""

    added_variance: Number = 0
    """What `var_smoothing` adds to each variance. It depends on all the normal columns, so the model sets it."""

    def read(self, value: Any) -> Any:
        if self.options.is_missing_number(value):
            return None
        if isinstance(value, str):
            raise NotANumber(self.name, value)
        return value

    @property
    def overall_variance(self) -> Number:
        """The variance of the column over all classes, dividing by n."""
        rows, total, squares = (sum(sums[key] for sums in self.tallies.values()) for key in (ROWS, SUM, SQUARES))
        return Fraction(squares * rows - total**2, rows**2) if rows else 0

    @cached_property
    def moments(self) -> dict[Value, tuple[Number, Number]]:
        """The mean and the variance in each class; there must be some spread."""
        found = {}
        for label, sums in self.tallies.items():
            rows: Any = sums[ROWS]
            scatter = sums[SQUARES] - Fraction(sums[SUM] ** 2) / rows if rows else 0
            if not (scatter or self.added_variance) or rows <= self.options.ddof:
                key = "classifier.too_few" if scatter or self.added_variance or not rows else "classifier.no_spread"
                raise Invalid(key, column=self.name, label=cell_text(label))
            found[label] = (
                int_or_fraction(Fraction(sums[SUM]) / rows),
                int_or_fraction(scatter / (rows - self.options.ddof) + self.added_variance),
            )
        return found


FEATURES: dict[str, type[Feature]] = {
    "categorical": Categorical,
    "numeric": Numeric,
    "words": Words,
    "presence": Presence,
}


def unseen_error(name: str, value: Any, known: list[Value], key: str = "classifier.unseen") -> Invalid:
    """The error for a value that no training row has."""
    words = {"column": name, "value": cell_text(value), "known": cells_for_message(known)}
    meant = nearest(value, map(cell_text, known[:1000])) if isinstance(value, str) else None
    return Invalid("classifier.misspelt", meant=meant, **words) if meant else Invalid(key, **words)


def known_label(value: Any, labels: list[Value]) -> Value | None:
    """The label that a value means, in any letter case that matches just one."""
    if isinstance(value, str):
        return matching_name(value, (label for label in labels if isinstance(label, str)))
    return labels[labels.index(value)] if value in labels else None
