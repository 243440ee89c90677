"""Opening any source of data as a `Table`: a file of any format, a data frame, an array or Python rows."""

import gzip
import io
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from symprob.errors import Invalid, cause_of
from symprob.tables.cell_values import tidy_text
from symprob.tables.columns import EncodedColumn, RowBatch
from symprob.tables.data_table import DataTable, FileFormat
from symprob.tables.delimited import DelimitedFile

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_START = b"PAR1\x15"


class MemoryTable(DataTable):
    """Columns held in memory, whose rows are numbered from 1."""

    def __init__(self, names: Iterable[Any], columns: Sequence[Any], size: int, *, sparse: bool = False) -> None:
        self.sparse = sparse
        self.names, self._columns, self._size = [tidy_text(str(name)) for name in names], columns, size
        for place, column in enumerate(columns):
            if len(column) != size:
                raise self.fault(Invalid("tables.lengths", found=str(len(column)), wanted=str(size)), place)

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        yield self.batch(self._size, places, lambda place: _column_of(self._columns[place]))


class TableWithColumn(DataTable):
    """A table with one more column, whose cells are given in the order of the rows."""

    def __init__(self, table: DataTable, name: str, cells: Any) -> None:
        self.decimal, self.names, self._table = table.decimal, [*table.names, name], table
        given = open_table(cells)
        if len(given.names) != 1:
            raise Invalid("tables.not_a_column", name=name)
        self._column = next(given.batches([0])).columns[0]

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        last, done, size = len(self.names) - 1, 0, len(self._column.codes)
        for batch in self._table.batches([place for place in places if place != last]):
            start, done = done, done + len(batch.rows)
            if done <= size:
                yield RowBatch(batch.rows, batch.columns | {last: self._column.kept(slice(start, done))})
        if done != size:
            raise self.fault(Invalid("tables.lengths", found=str(size), wanted=str(done)), last)


def open_table(
    data: Any, wanted: Sequence[str] = (), written: FileFormat | None = None, order: Sequence[str] = ()
) -> DataTable:
    """The table in a file or in memory.

    A file's header is the row that holds one of the `wanted` names. Columns that have no names are those of `order`,
    or else X1, X2 and so on.
    """
    written = written or FileFormat()
    if isinstance(data, DataTable):
        return data
    is_path = isinstance(data, str | os.PathLike)
    table = _table_in_file(data, wanted, written) if is_path else _table_in_memory(data, wanted, order)
    table.decimal = written.decimal
    return table


def _table_in_file(file: str | os.PathLike[str], wanted: Sequence[str], written: FileFormat) -> DataTable:
    path = Path(file).expanduser()
    if not wanted:
        raise Invalid("tables.not_a_table", value=repr(os.fspath(file))[:60])
    try:
        opened: Any
        if path.suffix.lower() == ".gz":
            opened = partial(io.BytesIO, gzip.decompress(path.read_bytes()))
        else:
            # A pipe can be read only once.
            opened = partial(path.open, "rb") if path.is_file() else partial(io.BytesIO, path.read_bytes())
        source: BinaryIO
        with opened() as source:
            start = source.read(len(_PARQUET_START))
            source.seek(0)
            if start == _PARQUET_START:
                from symprob.tables.data_frames import parquet

                return parquet(path.name, source)
            if start.startswith(_WORKBOOK_STARTS):
                from symprob.tables.workbooks import Sheet

                return Sheet(path.name, source, wanted, written.sheet)
        return DelimitedFile(path.name, opened, wanted, written.encoding)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid("tables.cannot_read", file=os.fspath(file), cause=str(error)) from None
    except OSError as error:
        raise Invalid("tables.cannot_read", file=os.fspath(file), cause=cause_of(error)) from None


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping | set)


def _column_of(cells: Any) -> EncodedColumn:
    if isinstance(cells, np.ndarray):
        return EncodedColumn.of(cells, lazy=_lazy_column)
    if hasattr(cells, "dtype"):
        from symprob.tables.data_frames import frame_of

        if frame := frame_of(cells):
            return next(frame.batches([0])).columns[0]
    return EncodedColumn.of(list(cells))


def _lazy_column(floats: Any) -> EncodedColumn:
    # Late, as it loads Polars.
    from symprob.tables.polars_columns import LazyColumn

    return LazyColumn(floats)


def _table_in_memory(data: Any, wanted: Sequence[str], order: Sequence[str]) -> DataTable:
    if isinstance(data, Mapping):
        if data and all(map(_is_sequence, data.values())):
            columns = list(data.values())
            return MemoryTable(data, columns, len(columns[0]))
        data = [data]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return MemoryTable(data.dtype.names, [data[name] for name in data.dtype.names], len(data))
    if isinstance(data, np.ndarray) and data.ndim == 2:
        # The columns of a matrix would be matrices, and a mask marks missing cells.
        plain = data if np.ma.isMaskedArray(data) else np.asarray(data)
        return MemoryTable(_column_names(data.shape[1], order), list(plain.T), len(data))
    if not isinstance(data, list | tuple | np.ndarray):
        from symprob.tables.data_frames import frame_of

        if frame := frame_of(data):
            return frame
    if not isinstance(data, Iterable) or isinstance(data, bytes | io.IOBase | set):
        raise Invalid("tables.not_a_table", value=repr(data)[:60])
    return _table_of_rows(data if isinstance(data, np.ndarray) else list(data), wanted, order)


def _table_of_rows(rows: Any, wanted: Sequence[str], order: Sequence[str]) -> DataTable:
    if not len(rows):
        return MemoryTable(names := order or wanted or ["X1"], [[]] * len(names), 0, sparse=True)
    if not isinstance(rows[0], Mapping) and not _is_sequence(rows[0]):
        return MemoryTable(_column_names(1, order), [rows], len(rows))
    if all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return MemoryTable(names, [[row.get(name) for row in rows] for name in names], len(rows), sparse=True)
    for number, row in enumerate(rows, 1):
        if not _is_sequence(row) or len(row) != len(rows[0]):
            raise Invalid("tables.in_row", row=str(number), cause=Invalid("tables.uneven_rows"))
    fields = getattr(rows[0], "_fields", None) or _column_names(len(rows[0]), order)
    return MemoryTable(fields, list(zip(*rows, strict=True)), len(rows))


def _column_names(width: int, order: Sequence[str]) -> Sequence[str]:
    if order and len(order) != width:
        raise Invalid("tables.width", found=str(width), wanted=str(len(order)))
    return order or [f"X{number}" for number in range(1, width + 1)]
