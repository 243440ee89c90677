"""Counting one column of training rows within each class, and inferring whether it is categorical or numeric."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from symprob.classifier.counts import ROWS, SQUARES, SUM, ColumnCounts, NotANumber, Tallies, sums_of_powers
from symprob.classifier.options import FitOptions
from symprob.classifier.words import words_of
from symprob.errors import Invalid
from symprob.tables.cell_values import SPREADSHEET_ERROR, Value, int_or_fraction, mostly_numbers
from symprob.tables.columns import Array, EncodedColumn
from symprob.tables.data_table import DataTable
from symprob.thresholds.classifier import CACHED_ROWS, MANY_NUMBERS, MOST_COUNTERS_A_ROW

if TYPE_CHECKING:
    from symprob.tables.polars_columns import NumericColumn


def label_of(table: DataTable, place: int, value: Any, options: FitOptions) -> Value | None:
    """A value as a class or a category; None if it is missing."""
    if options.is_missing(value):
        return None
    if isinstance(value, str) and SPREADSHEET_ERROR.fullmatch(value) and not table.lenient:
        raise table.fault_at(Invalid("classifier.error_cell", cell=value), place, value)
    return value if isinstance(value, str) else int_or_fraction(value)


def counts_by_class(
    labels: EncodedColumn, column: EncodedColumn, weights: Array | None
) -> Iterator[tuple[Value, list[int], list[Any]]]:
    """Each class, the places of the cells that occur in it, and their total weights."""
    size = len(column.cells)
    pairs = labels.codes * size + column.codes
    if weights is None and size * len(labels.cells) <= MOST_COUNTERS_A_ROW * len(pairs):
        totals = np.bincount(pairs)
        found = np.flatnonzero(totals)
        totals = totals[found]
    else:
        found, ranks = np.unique(pairs, return_inverse=True)
        totals = _totals_by_key(ranks, np.ones_like(ranks) if weights is None else weights, len(found))
    ends = found.searchsorted(np.arange(len(labels.cells) + 1) * size).tolist()
    places, counts = (found % size).tolist(), totals.tolist()
    for label, (start, end) in zip(labels.cells, pairwise(ends), strict=True):
        if start < end:
            yield label, places[start:end], counts[start:end]


def _totals_by_key(keys: Array, terms: Array, size: int) -> Array:
    totals = np.zeros(size, terms.dtype)
    np.add.at(totals, keys, terms)
    return totals


def _power_sums_by_key(keys: Array, digits: Array, weights: Array | None, size: int) -> list[Any]:
    """For each key, the exact weighted sums of the powers 0, 1 and 2 of machine words.

    The digits are cut into limbs so short that no sum of products of two can overflow.
    """
    if weights is not None and weights.dtype == object:
        limbs = {0: digits.astype(object)}
    else:
        bits = (62 - (len(keys) if weights is None else int(weights.sum())).bit_length()) // 2
        length = max(int(digits.max(initial=1)), -int(digits.min(initial=0))).bit_length()
        *low, high = range(0, length, bits)
        limbs = {shift: (digits >> shift) & (2**bits - 1) for shift in low} | {high: digits >> high if high else digits}
    weighted = limbs if weights is None else {shift: weights * limb for shift, limb in limbs.items()}

    def total(terms: Array) -> Any:
        return _totals_by_key(keys, terms, size).astype(object)

    pairs = combinations_with_replacement(limbs, 2)
    return [
        np.bincount(keys, minlength=size).astype(object) if weights is None else total(weights),
        sum(total(terms) * 2**shift for shift, terms in weighted.items()),
        sum(total(weighted[one] * limbs[other]) * 2 ** (one + other + (one != other)) for one, other in pairs),
    ]


class ColumnCounter:
    """One column's tallies so far. A column whose kind is open is counted as categorical until it proves numeric."""

    def __init__(
        self, table: DataTable, place: int, name: str, kind: str | None, old: ColumnCounts | None, options: FitOptions
    ) -> None:
        self.table = table
        self.place = place
        self.name = name
        self.options = options
        kind = "numeric" if old and old.kind == "numeric" else kind
        self.kind_is_open, self.kind = kind is None, kind or "categorical"
        self.seen = old.keys if old and self.kind_is_open else set()
        self.tallies: Tallies = defaultdict(Counter)
        self.skipped: Any = 0

    def add(self, column: EncodedColumn, labels: EncodedColumn, weights: Array | None) -> None:
        """Count more rows."""
        if self.kind in ("words", "presence"):
            self._add_texts(column, labels, weights)
            return
        # The first rows usually settle the kind, and then the others need not be listed.
        first = column.kept(slice(4 * MANY_NUMBERS)) if self.kind_is_open and column.varied else None
        if first is not None and (numbers := self._as_measurements(first)):
            self._settle_kind(numbers.floats[np.isfinite(numbers.floats)].tolist(), early=True)
        if self.kind == "numeric" and (numbers := self._as_measurements(column)):
            parts = (slice(start, start + CACHED_ROWS) for start in range(0, len(labels.codes) + 1, CACHED_ROWS))
            summed = np.concatenate([self._add_decimals(numbers, labels, weights, part) for part in parts])
            rest = np.flatnonzero(~summed)
            column, labels, weights = column.kept(rest), labels.kept(rest), None if weights is None else weights[rest]
        self._add_cells(column, labels, weights)

    def _as_measurements(self, column: EncodedColumn) -> "NumericColumn | None":
        return self.table.measured(column, self.options.missing, self.options.is_missing_number)

    def _add_texts(self, column: EncodedColumn, labels: EncodedColumn, weights: Array | None) -> None:
        texts = column.cells
        for label, places, counts in counts_by_class(labels, column, weights):
            for place, count in zip(places, counts, strict=True):
                words: Any = words_of(texts[place], self.options)
                if words is None:
                    self.skipped += count
                    continue
                words = {*words, ROWS} if self.kind == "presence" else words
                self.tallies[label].update(words if count == 1 else {w: n * count for w, n in Counter(words).items()})

    def _add_decimals(
        self, numbers: "NumericColumn", labels: EncodedColumn, weights: Array | None, part: slice
    ) -> Array:
        """Sum as integers the rows of each class that have equally many decimal places, and mark those rows."""
        known, digits, places = numbers.decimals(part)
        weights = None if weights is None else weights[part]
        if not known.all():
            # The other rows weigh nothing here.
            digits, weights = digits * known, known.astype(np.int64) if weights is None else weights * known
        keys, size = labels.codes[part], len(labels.cells)
        fewest, most = (places, places) if isinstance(places, int) else (0, int(places.max(initial=0)))
        sums = _power_sums_by_key(keys + size * places if most > fewest else keys, digits, weights, size * (most + 1))
        for key in np.flatnonzero(sums[0]).tolist():
            (rows, total, squares), label, scale = (each[key] for each in sums), key % size, fewest + key // size
            tally = {ROWS: rows, SUM: Fraction(total, 10**scale), SQUARES: Fraction(squares, 100**scale)}
            self.tallies[labels.cells[label]].update(tally)
        return known

    def _add_cells(self, column: EncodedColumn, labels: EncodedColumn, weights: Array | None) -> None:
        values = self._cell_values(column.cells)
        gaps = any(value is None for value in values)
        for label, places, counts in counts_by_class(labels, column, weights):
            if gaps:
                kept = [count for place, count in zip(places, counts, strict=True) if values[place] is not None]
                self.skipped += sum(counts) - sum(kept)
                places, counts = [place for place in places if values[place] is not None], kept
            tally = self.tallies[label]
            if self.kind == "categorical":
                for place, count in zip(places, counts, strict=True):
                    tally[values[place]] += count
            elif places:
                tally.update(sums_of_powers([values[place] for place in places], counts))

    def _cell_values(self, cells: list[Any]) -> list[Any]:
        options = self.options
        declared_labels = self.kind == "categorical" and not self.kind_is_open
        values = self.table.values(self.place, cells, options.missing, labels=declared_labels)
        if self.kind_is_open and len(values) > MANY_NUMBERS:
            self._settle_kind(values, early=True)
        if self.kind == "categorical":
            return [label_of(self.table, self.place, value, options) for value in values]
        numbers = [None if options.is_missing_number(value) else value for value in values]
        if labels := [value for value in numbers if isinstance(value, str)]:
            raise self._with_row(NotANumber(self.name, labels[0]))
        return numbers

    def _settle_kind(self, values: Collection[Any], *, early: bool) -> None:
        """Make the column numeric if its values are measurements; `early`, only if no others could change that."""
        numbers = {value for value in values if not (isinstance(value, str) or self.options.is_missing(value))}
        if all(number == int(number) for number in numbers):
            return
        labels = sum(isinstance(value, str) and not self.options.is_missing_number(value) for value in values)
        if len(numbers) > MANY_NUMBERS or (not early and mostly_numbers(len(numbers), labels)):
            try:
                column = self._column_so_far().as_numeric(self.name, self.options)
            except NotANumber as error:
                raise self._with_row(error) from None
            self.kind_is_open, self.kind, self.skipped = False, column.kind, column.skipped
            self.tallies = defaultdict(Counter, column.tallies)

    def _with_row(self, error: NotANumber) -> Exception:
        return self.table.fault(error, row=self.table.row_of(self.place, error.cell))

    def _column_so_far(self) -> ColumnCounts:
        return ColumnCounts(self.kind, {label: tally for label, tally in self.tallies.items() if tally}, self.skipped)

    def finished(self) -> ColumnCounts:
        """The column, once every row is counted."""
        if self.kind_is_open:
            self._settle_kind(self._column_so_far().keys | self.seen, early=False)
        return self._column_so_far()
