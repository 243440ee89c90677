"""The sufficient statistics of naive Bayes: counts and exact sums, which add when rows are added."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from operator import mul
from typing import Any

from symprob.classifier.options import FitOptions
from symprob.errors import Invalid
from symprob.tables.cell_values import Number, Value, cell_text, int_or_fraction

Tallies = dict[Value, Counter[Any]]

# The keys of a numeric column's tally. ROWS is also the number of texts in a presence column, as no word is empty.
ROWS, SUM, SQUARES = "", "sum", "squares"


@dataclass(frozen=True)
class ColumnCounts:
    """For each class, how often each value or word occurs or, in a numeric column, the sums of powers."""

    kind: str
    tallies: Tallies = field(default_factory=dict)
    skipped: Number = 0

    @property
    def keys(self) -> set[Any]:
        """The values or words that occur in any class."""
        return set().union(*self.tallies.values()) - {ROWS}

    def as_numeric(self, name: str, options: FitOptions) -> "ColumnCounts":
        """A categorical column of numbers as a numeric one: the sums of powers of the values that it counted."""
        tallies: Tallies = {}
        skipped = self.skipped
        for label, counts in self.tallies.items():
            numbers = {value: count for value, count in counts.items() if not options.is_missing_number(value)}
            if labels := [value for value in numbers if isinstance(value, str)]:
                raise NotANumber(name, labels[0])
            skipped += counts.total() - sum(numbers.values())
            if numbers:
                tallies[label] = sums_of_powers(list(numbers), list(numbers.values()))
        return ColumnCounts("numeric", tallies, skipped)

    def __add__(self, other: "ColumnCounts") -> "ColumnCounts":
        tallies = {label: counts.copy() for label, counts in self.tallies.items()}
        for label, counts in other.tallies.items():
            tallies.setdefault(label, Counter()).update(counts)
        return ColumnCounts(self.kind, tallies, self.skipped + other.skipped)

    def __sub__(self, part: "ColumnCounts") -> "ColumnCounts":
        """The tallies as if some of the rows had never been counted."""
        tallies = {label: counts.copy() for label, counts in self.tallies.items()}
        for label, counts in part.tallies.items():
            tallies[label].subtract(counts)
        if self.kind == "numeric":
            # A sum may be zero or negative.
            left = {label: sums for label, sums in tallies.items() if sums[ROWS]}
        else:
            left = {label: +counts for label, counts in tallies.items() if +counts}
        return ColumnCounts(self.kind, left, self.skipped - part.skipped)


def sums_of_powers(numbers: list[Any], counts: list[Number]) -> Counter[Any]:
    """The count, the sum and the sum of squares of numbers, exact or `Decimal`, that occur so many times."""
    if {Decimal, Fraction} <= {*map(type, numbers), *map(type, counts)}:
        numbers = list(map(Fraction, numbers))
    with localcontext(prec=MAX_PREC):
        weighted = list(map(mul, numbers, counts))
        sums = {ROWS: sum(counts), SUM: sum(weighted), SQUARES: sum(map(mul, weighted, numbers))}
    return Counter({key: int_or_fraction(total) for key, total in sums.items()})


class NotANumber(Invalid):
    """The error for a label in a numeric column."""

    def __init__(self, column: str, cell: str) -> None:
        super().__init__("classifier.not_a_number", column=column, cell=cell)
        self.cell = cell


@dataclass(frozen=True)
class TrainingFile:
    """A file that was learnt from, and the encoding or sheet in which it was read."""

    file: str
    reading: str


@dataclass(frozen=True)
class Counts:
    """The rows of each class, and each column's tallies, with labels as they were spelt.

    `unlabelled` rows had no class, and `left_out` names the columns that are not features.
    """

    target: str
    classes: Mapping[Value, Number]
    columns: Mapping[str, ColumnCounts]
    unlabelled: Number = 0
    left_out: tuple[str, ...] = ()
    sources: tuple[TrainingFile, ...] = ()

    def merged(self, other: "Counts", options: FitOptions) -> "Counts":
        """The counts of both sets of rows; the new ones may not change the kind of a column."""
        if different := sorted({self.target, *self.columns} ^ {other.target, *other.columns}):
            raise Invalid("classifier.other_columns", column=different[0])
        if self.target != other.target:
            raise Invalid("classifier.other_target", first=self.target, second=other.target)
        classes: Counter[Any] = Counter(self.classes)
        classes.update(other.classes)
        return Counts(
            self.target,
            dict(classes),
            {name: _merged_column(name, column, other.columns[name], options) for name, column in self.columns.items()},
            self.unlabelled + other.unlabelled,
            tuple(dict.fromkeys(self.left_out + other.left_out)),
            tuple(dict.fromkeys(self.sources + other.sources)),
        )

    def without(self, part: "Counts") -> "Counts":
        """The counts of the rows that are left when some are taken away."""
        return replace(
            self,
            classes=dict(Counter(self.classes) - Counter(part.classes)),
            columns={name: column - part.columns[name] for name, column in self.columns.items()},
            unlabelled=self.unlabelled - part.unlabelled,
        )


def _merged_column(name: str, old: ColumnCounts, new: ColumnCounts, options: FitOptions) -> ColumnCounts:
    if old.kind == new.kind:
        return old + new
    if old.kind == "numeric" and new.kind == "categorical":
        return old + new.as_numeric(name, options)
    if new.kind == "numeric" and all(map(options.is_missing_number, old.keys)):
        return old.as_numeric(name, options) + new
    raise Invalid("classifier.kind_changed", column=cell_text(name))
