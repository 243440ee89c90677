"""Dictionary-encoded columns, which list their different cells once and give each row a code, and batches of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from symprob.errors import Invalid
from symprob.tables.cell_values import cell_value
from symprob.thresholds.tables import POLARS_FLOATS, SAMPLE_ROWS

if TYPE_CHECKING:
    from symprob.tables.polars_columns import NumericColumn

Array = NDArray[Any]


def array_cells(array: Array) -> list[Any]:
    """The items of an array as Python's own values."""
    if array.dtype.kind == "f" and array.itemsize < 8:
        # A short float means what it prints as, which it would not once widened.
        array = array.astype(str).astype(float)
    # Nanoseconds would come out as integers.
    units = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(array.dtype.kind)
    return list((array.astype(units) if units else array).tolist())


@dataclass(frozen=True)
class EncodedColumn:
    """A column: row i holds `cells[codes[i]]`, and every cell is in some row."""

    cells: list[Any]
    codes: Array
    varied: ClassVar[bool] = False
    """Whether listing the cells is slow."""

    @classmethod
    def of(cls, column: Any, *, lazy: Callable[[Array], "EncodedColumn"] | None = None) -> "EncodedColumn":
        """The column that a sequence or a numpy array makes. A long array of floats goes to `lazy`, if given."""
        if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "biuf":
            return cls._of_numbers(np.ascontiguousarray(column), lazy)
        column = array_cells(column) if isinstance(column, np.ndarray) else column
        if (types := set(map(type, column))) & {bool, np.bool_} and len(types) > 1:
            # As keys, True and 1 would be one cell.
            column = [cell_value(cell) if isinstance(cell, bool | np.bool_) else cell for cell in column]
        try:
            places = {cell: place for place, cell in enumerate(dict.fromkeys(column))}
        except TypeError:
            nested = next(cell for cell in column if type(cell).__hash__ is None or isinstance(cell, tuple))
            raise Invalid("tables.not_a_cell", cell=repr(nested)[:60]) from None
        return cls(list(places), np.fromiter(map(places.__getitem__, column), np.intp, len(column)))

    @classmethod
    def _of_numbers(cls, column: Array, lazy: Callable[[Array], "EncodedColumn"] | None) -> "EncodedColumn":
        starts_whole = column.dtype.kind != "f" or (column[:SAMPLE_ROWS] == np.rint(column[:SAMPLE_ROWS])).all()
        if starts_whole and len(column) and column.min() >= 0 and column.max().item() < 2**16:
            # Small whole numbers are their own codes.
            codes = column.astype(np.uint16)
            if (codes == column).all():
                return cls.among((False, True) if column.dtype == bool else range(2**16), codes)
        if lazy and column.dtype == float and len(column) > POLARS_FLOATS:
            return lazy(column)
        cells, ranks = np.unique(column, return_inverse=True)
        return cls(array_cells(cells), ranks)

    @staticmethod
    def among(cells: Sequence[Any], codes: Array) -> "EncodedColumn":
        """The column whose codes are places among cells, some of which may be in no row."""
        first = np.bincount(codes[:SAMPLE_ROWS])
        if first.all() and codes.max(initial=0) < len(first):
            return EncodedColumn(list(cells[: len(first)]), codes)
        used = np.bincount(codes) > 0
        return EncodedColumn(
            [cells[place] for place in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1).take(codes)
        )

    def __getitem__(self, row: int) -> Any:
        return self.cells[self.codes[row]]

    def kept(self, rows: Any) -> "EncodedColumn":
        """The column of some of the rows."""
        return self.among(self.cells, self.codes[rows])

    def measured(self, is_missing: Callable[[Any], bool]) -> "NumericColumn | None":
        """The column as numbers, if it holds no labels and they can be read all at once."""
        return None

    def spread(self, items: Sequence[Any], dtype: Any = object) -> Array:
        """Items that are given for each different cell, as an array with one for each row."""
        return np.fromiter(items, dtype, len(items)).take(self.codes)

    def where(self, test: Callable[[Any], object]) -> Array:
        """Whether each row's cell passes the test."""
        return self.spread([bool(test(cell)) for cell in self.cells], bool)


@dataclass(frozen=True)
class RowBatch:
    """Rows with their numbers, and columns by their places. A row stands for `repeats` equal ones, if that is given.

    `faults` says, by their numbers, why some rows' cells cannot be matched with the columns.
    """

    rows: Array
    columns: dict[int, EncodedColumn]
    repeats: Array | None = None
    faults: dict[int, Invalid] = field(default_factory=dict)

    def kept(self, rows: Array) -> "RowBatch":
        """The rows that are marked."""
        if rows.all():
            return self
        columns = {place: column.kept(rows) for place, column in self.columns.items()}
        return RowBatch(self.rows[rows], columns, None if self.repeats is None else self.repeats[rows], self.faults)
