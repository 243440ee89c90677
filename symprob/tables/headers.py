"""Finding the header of a table that was laid out by hand, and refusing rows of units, totals and second headers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from symprob.errors import Invalid
from symprob.tables.cell_values import (
    MISSING,
    cell_text,
    cell_value,
    cells_for_message,
    is_missing_marker,
    label_key,
    tidy_text,
)
from symprob.tables.columns import Array, EncodedColumn, RowBatch
from symprob.tables.data_table import DataTable, no_column_error
from symprob.thresholds.tables import FEWEST_NUMBERS_BELOW_UNITS, TOP_ROWS

CellRow = Sequence[Any]

_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|totale|sum|summe|somme|gesamt|mean|average"
    r"|[合总總小共] ?[计計]|总和|平均[值分]?|均值):?"
)
_DECIMAL_COMMA = re.compile(r"\s*[+-]?\d+,\d+\s*")


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell[:1].isalnum() and not tidy_text(cell))


def extent(row: CellRow) -> int:
    """How many cells there are up to the last that is not empty."""
    return next((place for place in range(len(row), 0, -1) if not _is_blank(row[place - 1])), 0)


def column_name(cell: Any) -> str:
    """A cell as the name of a column."""
    return tidy_text(cell) if isinstance(cell, str) and not cell.startswith("'") else cell_text(cell_value(cell))


def _usual_extent(rows: Sequence[CellRow]) -> int:
    extents = Counter(filter(None, map(extent, rows)))
    return max(extents, key=lambda size: (extents[size], size), default=0)


def header_of(rows: Sequence[CellRow], wanted: Collection[str]) -> int | None:
    """The index of the first row that holds a wanted name, and is neither a title nor data."""
    names = {label_key(tidy_text(name)) for name in wanted}
    title, widest = None, None
    for index, row in enumerate(rows[:TOP_ROWS]):
        cells = [label_key(column_name(cell)) for cell in row[: extent(row)]]
        if held := [place for place, cell in enumerate(cells) if cell in names]:
            below = rows[index + 1 : index + TOP_ROWS]
            if len(cells) <= 2 and len(cells) < _usual_extent(below):
                title = index if title is None else title
                continue
            again = [other[held[0] : held[0] + 1] == row[held[0] : held[0] + 1] for other in below]
            # Below another full row, a word that recurs in its column is a label, not a name.
            if any(again) and widest == len(cells):
                return title
            # A name merged down a header of two rows is in both, and the upper one has gaps.
            is_upper_row = again[:1] == [True] and again.count(True) == 1 and "" in cells
            return index + 1 if is_upper_row else index
        widest = max(widest or 0, len(cells))
    return title


def no_header_error(rows: Sequence[CellRow], wanted: Sequence[str]) -> Invalid:
    """The error for rows that do not hold the wanted names, with the columns that they seem to have."""
    usual = _usual_extent(rows[:TOP_ROWS])
    if not usual:
        return Invalid("tables.empty")
    return no_column_error(wanted[0], [column_name(cell) for cell in next(row for row in rows if extent(row) >= usual)])


class TableWithHeader(DataTable):
    """A table in a text file or a workbook, whose rows are numbered as a spreadsheet numbers them."""

    def start_at(self, header: int, rows: Sequence[CellRow]) -> None:
        """Take the names from a row, and see what the first rows below it show."""
        self.names = [column_name(cell) for cell in rows[header]]
        top = [(n, row) for n, row in enumerate(rows[header + 1 : header + TOP_ROWS], header + 2) if extent(row)]
        texts = {cell for _, row in top for cell in row if isinstance(cell, str)}
        self.decimal_commas = self.separator != "," and any(map(_DECIMAL_COMMA.fullmatch, texts))
        if top and _are_units(top[0][1], [row for _, row in top[1:]]):
            raise self.fault(Invalid("tables.units", cells=_row_for_message(top[0][1])), row=top[0][0])

    def blocks(self) -> Iterator[RowBatch]:
        """Every row below the header, with every column."""
        raise NotImplementedError

    def batch_of(self, rows: Sequence[CellRow], first: int) -> RowBatch:
        """Rows that start at number `first`; each must have as many cells as the header, unless the rest are empty."""
        width, needed = len(self.names), extent(self.names)
        even, faults = list(rows), {}
        for index, row in enumerate(even):
            if len(row) != width:
                if extent(row) > width or (extent(row) and len(row) < needed):
                    words = {"found": str(len(row)), "wanted": str(needed), "cells": _row_for_message(row)}
                    faults[first + index] = Invalid("tables.ragged", **words)
                # No cell is lost: those past the last column stay in it.
                last = self.separator.join(map(str, row[width - 1 : extent(row)]))
                even[index] = [*[*row, *[""] * width][: width - 1], last]
        columns = {place: EncodedColumn.of([row[place] for row in even]) for place in range(width)}
        return RowBatch(np.arange(first, first + len(even)), columns, faults=faults)

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        last = None
        for block in self.blocks():
            batch = block.kept(~_empty_rows(block))
            if batch.faults and not self.lenient:
                raise self.fault(batch.faults[min(batch.faults)], row=min(batch.faults))
            if len(batch.rows):
                self._refuse_second_header(batch)
                yield (last := batch)
        # Among rows to classify, a summary is one more row, and harms no other.
        if last is not None and not self.lenient:
            self._refuse_summary(last)

    def _refuse_second_header(self, batch: RowBatch) -> None:
        # The first name is left out, as it may follow a byte-order mark.
        named = [(name, batch.columns[place]) for place, name in enumerate(self.names) if name][1:]
        named.sort(key=lambda pair: pair[1].varied)
        if named and all(name in column.cells for name, column in named):
            start = next(place for place, name in enumerate(self.names) if name)
            again = batch.columns[start].where(lambda cell: column_name(cell) == self.names[start])
            if all((again == (column.codes == column.cells.index(name))).all() for name, column in named):
                raise self.fault(Invalid("tables.second_header"), row=batch.rows[again.argmax()])

    def _refuse_summary(self, batch: RowBatch) -> None:
        ends = [(column, column.kept(slice(-1, None)).cells[0]) for column in batch.columns.values()]
        (column, label), *rest = [(column, cell) for column, cell in ends if not _is_blank(cell)]
        totals = _SUMMARY.fullmatch(label_key(column_name(label))) and all(_is_number(cell) for _, cell in rest)
        if totals and batch.rows[-1] > 3 and np.count_nonzero(column.codes == column.codes[-1]) == 1:
            raise self.fault(Invalid("tables.summary", label=column_name(label)), row=batch.rows[-1])


def _empty_rows(batch: RowBatch) -> Array:
    empty = np.ones(len(batch.rows), bool)
    for column in sorted(batch.columns.values(), key=lambda column: column.varied):
        empty &= column.where(_is_blank)
        if not empty.any():
            break
    return empty


def _is_number(cell: Any) -> bool:
    return any(not isinstance(cell_value(cell, mark), str | None) for mark in ".,")


def _are_units(first: CellRow, rows: Sequence[CellRow]) -> bool:
    """Whether the first row has words above columns of numbers, and nothing that looks like data."""
    found = False
    for place, cell in enumerate(first):
        below = {row[place] for row in rows if place < len(row) and not _is_blank(row[place])}
        if _is_number(cell) or cell in below:
            return False
        if (
            len(below) >= FEWEST_NUMBERS_BELOW_UNITS
            and not _is_blank(cell)
            and not is_missing_marker(column_name(cell), MISSING)
        ):
            found = found or all(map(_is_number, below))
    return found


def _row_for_message(row: CellRow) -> str:
    return cells_for_message((column_name(cell)[:30] for cell in row), 8)
