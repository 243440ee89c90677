"""Counting the rows of a table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from itertools import pairwise
from operator import mul
from typing import TYPE_CHECKING, Any

import numpy as np

from symprob.classifier.counts import ROWS, SQUARES, SUM, Column, Counts, NotANumber, Source, Tallies, are_measurements
from symprob.classifier.options import KINDS, Options
from symprob.classifier.words import words_of
from symprob.errors import Invalid
from symprob.tables.cells import SPREADSHEET_ERROR, Value, matching, quick_values, simplest, text_of, value_of
from symprob.tables.table import Array, Batch, Coded, Table

if TYPE_CHECKING:
    from symprob.tables.series import Measured

# With more different cells than this in one batch, a column's kind is settled at once, to save time and memory.
_MANY = 1000
_FEW = 50

Group = tuple[Value, list[int], list[Any]]
"""A class, the cells that occur in it, and their frequencies."""


def counted(table: Table, target: str, options: Options, earlier: Counts | None = None) -> Counts:
    """The counts of a table's rows, added to earlier ones."""
    roles = _roles(table, target, options, earlier)
    by = {role: place for place, role in roles.items() if role in ("target", "weight")}
    known = earlier.columns if earlier else {}
    learners = {}
    for place, name in enumerate(table.names):
        if name and roles.get(place) not in ("target", "weight", "ignore"):
            name = matching(name, known) or table.names[table.place(name)]
            learners[place] = _Learner(table, place, name, roles.get(place), known.get(name), options)
    classes: Counter[Any] = Counter()
    first = next(iter(learners), by["target"])
    for summary in table.summaries(list(learners) or [first], by.values()):
        batch, weights = _weighted(table, summary, by.get("weight"), options)
        labels = class_labels(table, batch, by["target"], options)
        if first in batch.columns:
            for label, _, totals in groups(labels, Coded([None], np.zeros_like(labels.codes)), weights):
                classes[label] += totals[0]
        if None in labels.cells:
            labelled = labels.where(lambda label: label is not None)
            batch, labels = batch.kept(labelled), labels.kept(labelled)
            weights = None if weights is None else weights[labelled]
        for place in learners.keys() & batch.columns.keys():
            learners[place].add(batch.columns[place], labels, weights)
    columns = {learner.name: learner.finished() for learner in learners.values()}
    rows = classes.total() - classes[None]
    unmentioned = {name: Column(old.kind, {}, rows) for name, old in known.items() if table.sparse}
    counts = Counts(
        earlier.target if earlier else table.names[by["target"]],
        {label: rows for label, rows in classes.items() if label is not None},
        unmentioned | columns,
        classes[None],
        tuple(table.names[place] for place, role in sorted(roles.items()) if role == "ignore"),
        (Source(table.file, table.reading),) if table.file else (),
    )
    if earlier is None and not counts.classes:
        raise table.fault(Invalid("classifier.no_rows", target=counts.target))
    return earlier.merged(counts, options) if earlier else counts


def _roles(table: Table, target: str, options: Options, earlier: Counts | None) -> Mapping[int, str]:
    named = [(target, "target"), *([(options.weight, "weight")] if options.weight else []), *options.kinds.items()]
    roles: dict[int, str] = {}
    for name, role in named:
        optional = earlier and (role == "ignore" or (table.sparse and role in KINDS))
        if (role == "ignore" and table.names.count(name) > 1) or (optional and table.find(name) is None):
            roles |= {place: role for place, other in enumerate(table.names) if other == name}
        elif roles.setdefault(place := table.place(name), role) != role:
            raise Invalid("classifier.two_roles", column=name, first=roles[place], second=role)
    return roles


def class_labels(table: Table, batch: Batch, place: int, options: Options) -> Coded:
    """The class of each row, which is None where it is missing."""
    column = batch.columns[place]
    mark = table.mark(place, column.cells, options.missing, labels=True)
    values = [_label(table, place, value_of(cell, mark), options) for cell in column.cells]
    labels = Coded.of(values)
    return Coded(labels.cells, labels.codes[column.codes])


def _label(table: Table, place: int, value: Any, options: Options) -> Value | None:
    if options.is_missing(value):
        return None
    if isinstance(value, str) and SPREADSHEET_ERROR.fullmatch(value):
        raise table.fault_at(Invalid("classifier.error_cell", cell=value), place, value)
    return value if isinstance(value, str) else simplest(value)


def frequencies(table: Table, batch: Batch, place: int, options: Options) -> Array:
    """The exact frequency of each row, from a column."""
    column = batch.columns[place]
    mark = table.mark(place, column.cells, options.missing)
    values: list[Any] = [value_of(cell, mark) for cell in column.cells]
    for value in values:
        if isinstance(value, str | None) or value < 0:
            raise table.fault_at(Invalid("classifier.bad_weight", cell=text_of(value)), place, value, mark)
    small = all(isinstance(value, int) and value < 2**24 for value in values)
    return column.spread(values, np.int64 if small else object)


def _weighted(table: Table, batch: Batch, place: int | None, options: Options) -> tuple[Batch, Array | None]:
    if place is None:
        return batch, batch.repeats
    weights = frequencies(table, batch, place, options)
    if batch.repeats is not None:
        weights = weights * batch.repeats.astype(weights.dtype)
    return batch.kept(weights > 0), weights[weights > 0]


def groups(labels: Coded, column: Coded, weights: Array | None) -> Iterator[Group]:
    """The total weight of each cell in each class."""
    size = len(column.cells)
    pairs = labels.codes * size + column.codes
    if weights is None and size * len(labels.cells) <= 8 * len(pairs):
        totals = np.bincount(pairs)
        found = np.flatnonzero(totals)
        totals = totals[found]
    else:
        found, places = np.unique(pairs, return_inverse=True)
        totals = np.zeros(len(found), np.int64 if weights is None else weights.dtype)
        np.add.at(totals, places, 1 if weights is None else weights)
    ends = found.searchsorted(np.arange(len(labels.cells) + 1) * size).tolist()
    for place, (start, end) in enumerate(pairwise(ends)):
        if start < end:
            yield labels.cells[place], (found[start:end] - place * size).tolist(), totals[start:end].tolist()


class _Learner:
    """One column's tallies so far. A column whose kind is open is counted as categorical until it proves numeric."""

    def __init__(
        self, table: Table, place: int, name: str, kind: str | None, old: Column | None, options: Options
    ) -> None:
        self.table, self.place, self.name, self.options = table, place, name, options
        kind = "numeric" if old and old.kind == "numeric" else kind
        self.open, self.kind = kind is None, kind or "categorical"
        self.seen = old.keys if old and self.open else set()
        self.tallies: Tallies = {}
        self.skipped: Any = 0

    def add(self, column: Coded, labels: Coded, weights: Array | None) -> None:
        options, numeric = self.options, self.open or self.kind == "numeric"
        numbers = self.table.measured(column, options.missing, options.is_missing_number) if numeric else None
        if numbers and self.open:
            self._settle(list({numbers[row] for row in range(min(len(numbers.plain), _FEW))}))
        if numbers and self.kind == "numeric":
            self._add_plain(numbers, labels, np.ones(len(numbers.plain), np.int64) if weights is None else weights)
            rest = ~numbers.plain
            column, labels, weights = numbers.rest, labels.kept(rest), None if weights is None else weights[rest]
            values = column.cells
        else:
            values = self._values(column.cells)
        for label, places, counts in groups(labels, column, weights):
            present = [(values[p], count) for p, count in zip(places, counts, strict=True) if values[p] is not None]
            if len(present) < len(places):
                self.skipped += sum(counts) - sum(count for _, count in present)
            if present:
                _TALLY[self.kind](self.tallies.get(label) or self.tallies.setdefault(label, Counter()), present)

    def _add_plain(self, numbers: "Measured", labels: Coded, weights: Array) -> None:
        """Sum as integers the rows of each class that have equally many decimal places."""
        digits, weights, places = (part[numbers.plain] for part in (numbers.digits, weights, numbers.places))
        if weights.dtype == object or float(abs(digits.astype(float)).max(initial=0)) ** 2 * weights.sum() > 2**62:
            digits, weights = digits.astype(object), weights.astype(object)
        span = int(places.max(initial=0)) + 1
        keys, weighted = labels.codes[numbers.plain] * span + places, weights * digits
        for power, (name, terms) in enumerate({ROWS: weights, SUM: weighted, SQUARES: weighted * digits}.items()):
            totals = np.zeros(span * len(labels.cells), terms.dtype)
            np.add.at(totals, keys, terms)
            for key in np.flatnonzero(np.bincount(keys)).tolist():
                tally: Any = self.tallies.setdefault(labels.cells[key // span], Counter())
                tally[name] = simplest(tally[name] + Fraction(totals.item(key), 10 ** (key % span * power)))

    def _values(self, cells: list[Any]) -> list[Any]:
        options = self.options
        if self.kind in ("words", "presence"):
            return [words_of(cell, options) for cell in cells]
        declared_labels = self.kind == "categorical" and not self.open
        values = quick_values(cells, self.table.mark(self.place, cells, options.missing, labels=declared_labels))
        if self.open and len(values) > _MANY:
            self._settle(values)
        if self.kind == "categorical":
            return [_label(self.table, self.place, value, options) for value in values]
        numbers = [None if options.is_missing_number(value) else value for value in values]
        if labels := [value for value in numbers if isinstance(value, str)]:
            raise self._placed(NotANumber(self.name, labels[0]))
        return numbers

    def _settle(self, values: list[Any]) -> None:
        column = Column(self.kind, self.tallies, self.skipped)
        if are_measurements([*values, *(column.keys | self.seen)], self.options):
            try:
                column = column.as_numeric(self.name, self.options)
            except NotANumber as error:
                raise self._placed(error) from None
            self.open, self.kind, self.tallies, self.skipped = False, column.kind, column.tallies, column.skipped

    def _placed(self, error: NotANumber) -> Exception:
        return self.table.fault(error, row=self.table.row_of(self.place, error.cell))

    def finished(self) -> Column:
        if self.open:
            self._settle([])
        return Column(self.kind, self.tallies, self.skipped)


def _tally_values(tally: Counter[Any], present: list[tuple[Any, Any]]) -> None:
    for value, count in present:
        tally[value] += count


def _tally_words(tally: Counter[Any], present: list[tuple[Any, Any]]) -> None:
    for words, count in present:
        tally.update(words if count == 1 else {word: times * count for word, times in Counter(words).items()})


def _tally_presence(tally: Counter[Any], present: list[tuple[Any, Any]]) -> None:
    _tally_words(tally, [({*words, ROWS}, count) for words, count in present])


def _tally_powers(tally: Counter[Any], present: list[tuple[Any, Any]]) -> None:
    numbers, counts = map(list, zip(*present, strict=True))
    if {Decimal, Fraction} <= {*map(type, numbers), *map(type, counts)}:
        numbers = list(map(Fraction, numbers))
    with localcontext(prec=MAX_PREC):
        weighted = list(map(mul, numbers, counts))
        sums = {ROWS: sum(counts), SUM: sum(weighted), SQUARES: sum(map(mul, weighted, numbers))}
    tally.update({key: simplest(total) for key, total in sums.items()})


_TALLY = {"categorical": _tally_values, "numeric": _tally_powers, "words": _tally_words, "presence": _tally_presence}
