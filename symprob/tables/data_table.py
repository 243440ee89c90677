"""The base class of every data table: named columns, read a batch of rows at a time, and errors placed in them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from symprob.errors import Invalid, SymprobError, Undefined, nearest
from symprob.tables.cell_values import (
    MISSING,
    Value,
    cells_for_message,
    decimal_mark,
    matching_name,
    quick_cell_values,
    tidy_text,
)
from symprob.tables.columns import EncodedColumn, RowBatch
from symprob.thresholds.tables import SAMPLE_ROWS

if TYPE_CHECKING:
    from symprob.tables.polars_columns import NumericColumn


@dataclass(frozen=True)
class FileFormat:
    """What the user says about how a file is written."""

    encoding: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise Invalid("tables.bad_decimal", decimal=str(self.decimal))


class DataTable:
    """Named columns of cells. A column with no name is kept in its place, and holds no data.

    `file` is empty for data in memory, `reading` is the encoding or sheet that was used, and `watch` is told what
    share of the table has been read. In a `sparse` table, a row names only the cells that it has. A `lenient`
    one gives a faulty row with its fault, where another stops.
    """

    names: list[str]
    file = reading = ""
    separator = ","
    decimal: str | None = None
    decimal_commas = sparse = lenient = False
    watch: Callable[[float], object] | None = None

    @cached_property
    def _first_cells(self) -> dict[int, list[Any]]:
        return {}

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        """The rows in order, with at least the columns in these places."""
        raise NotImplementedError

    def batch(self, size: int, places: Collection[int], coded: Callable[[int], EncodedColumn]) -> RowBatch:
        """All the rows at once, numbered from 1."""
        columns = {}
        for place in places:
            with self.placing(place):
                columns[place] = coded(place)
        return RowBatch(np.arange(1, size + 1), columns)

    def summaries(self, places: Collection[int], by: Collection[int]) -> Iterator[RowBatch]:
        """Batches for counting each column against the columns `by`, in which equal rows may be merged."""
        return self.batches({*places, *by})

    def find(self, name: str) -> int | None:
        """The place of the column that the name means, in any letter case that matches just one."""
        found = name if name in self.names else matching_name(tidy_text(name), self.names)
        if found and self.names.count(found) > 1:
            raise self.fault(Invalid("tables.repeated_name", name=found))
        return self.names.index(found) if found else None

    def place(self, name: str) -> int:
        """The place of a column that must be there."""
        found = self.find(name)
        if found is None:
            raise self.fault(no_column_error(name, self.names))
        return found

    def values(
        self, place: int, cells: Sequence[Any], missing: Collection[Value], *, labels: bool = False
    ) -> list[Any]:
        """`quick_values` of a column's cells. Where the decimal mark is in doubt, `labels` stay as they are written."""
        # Semicolons are the separators of those who write 1.234 for a thousand and more.
        commas, mark = self.decimal_commas or self.separator == ";", self.decimal
        # A late block may be too short to show the mark by itself.
        evidence = [*self._first_cells.get(place, ()), *cells]
        self._first_cells.setdefault(place, evidence[:SAMPLE_ROWS])
        with self.placing(place):
            with suppress(Invalid) if labels else nullcontext():
                mark = mark or decimal_mark(evidence, missing, commas)
            return quick_cell_values(cells, mark)

    @contextmanager
    def placing(self, place: int) -> Iterator[None]:
        """Name the column in an error."""
        try:
            yield
        except Invalid as error:
            raise self.fault(error, place) from None

    def measured(
        self, column: EncodedColumn, missing: Collection[Value], skipped: Callable[[Any], bool]
    ) -> "NumericColumn | None":
        """The column as floats read all at once; None if this table's decimal mark or markers of gaps forbid it."""
        points = self.decimal == "." or not (self.decimal or self.decimal_commas)
        return column.measured(skipped) if points and all(isinstance(each, str) for each in missing) else None

    def fault(self, cause: SymprobError, place: int | None = None, row: object = None) -> SymprobError:
        """The error with the file, row and column that it is about."""
        kind = Undefined if isinstance(cause, Undefined) else Invalid
        if place is not None:
            cause = kind("tables.in_column", column=self.names[place], cause=cause)
        if row is not None:
            cause = kind("tables.in_row", row=str(row), cause=cause)
        return kind("tables.in_file", file=self.file, cause=cause) if self.file else cause

    def fault_at(self, cause: SymprobError, place: int, value: Value | None) -> SymprobError:
        """The error, placed at the first row in which the column has the value."""
        return self.fault(cause, place, self.row_of(place, value))

    def row_of(self, place: int, value: Value | None) -> int | None:
        """The number of the first row in which the column has the value."""
        for batch in self.batches([place]):
            column = batch.columns[place]
            values = self.values(place, column.cells, MISSING, labels=True)
            found = column.spread([other == value for other in values], bool)
            if found.any():
                return int(batch.rows[found.argmax()])
        return None


def no_column_error(name: str, names: Sequence[str]) -> Invalid:
    """The error for a name that is not among the columns."""
    known = [other for other in names if other]
    if meant := nearest(name, known):
        return Invalid("tables.misspelt_column", name=name, meant=meant, known=cells_for_message(known))
    return Invalid("tables.no_column", name=name, known=cells_for_message(known))
