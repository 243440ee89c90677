"""Data frames of any library that narwhals knows. The rows of a lazy one are counted where the data lives."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from symprob.errors import Invalid
from symprob.tables.cell_values import tidy_text
from symprob.tables.columns import EncodedColumn, RowBatch, array_cells
from symprob.tables.data_table import DataTable
from symprob.tables.polars_columns import LazyColumn, encode_texts


class Frame(DataTable):
    """A data frame in memory, as a table."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._schema = frame, frame.collect_schema()
        self.names = [tidy_text(str(name)) for name in self._schema]

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        names = self._schema.names()
        yield self.batch(len(self._frame), places, lambda place: _column_of(self._frame.get_column(names[place])))


class LazyFrame(Frame):
    """A lazy frame or a database query, as a table. To learn from it, only the counts of its rows are fetched."""

    def _selection(self, places: Collection[int]) -> Any:
        # Libraries give meanings to names such as * and a.b, so columns go by their places.
        frame = self._frame
        if frame.implementation.is_spark_like():
            # narwhals would still ask Spark for a column by its name.
            frame = nw.from_native(frame.to_native().toDF(*map(str, range(len(self.names)))))
        return frame.select(nw.nth(place).alias(str(place)) for place in places)

    def batches(self, places: Collection[int]) -> Iterator[RowBatch]:
        frame = self._selection(places or [0]).collect()
        yield self.batch(len(frame), places, lambda place: _column_of(frame[str(place)]))

    def summaries(self, places: Collection[int], by: Collection[int]) -> Iterator[RowBatch]:
        kinds = self._schema.dtypes()
        for done, place in enumerate(places, 1):
            keys = {place, *by}
            if any(kinds[key].is_nested() or kinds[key] == nw.Object for key in keys):
                # Cells of these types may not be fit to group by.
                yield from self.batches(keys)
                continue
            counts = self._selection(keys).group_by(*map(str, keys)).agg(nw.len().alias("rows")).collect()
            columns = {key: _column_of(counts[str(key)]) for key in keys}
            yield RowBatch(np.arange(len(counts)), columns, counts["rows"].to_numpy().astype(np.int64))
            if self.watch:
                self.watch(done / len(places))


def frame_of(data: Any) -> Frame | None:
    """The data as a table, if it is a frame or a series."""
    try:
        frame = nw.from_native(data, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        names = list(data.columns)
        raise Invalid("tables.repeated_name", name=str(max(names, key=names.count))) from None
    if isinstance(frame, nw.Series):
        frame = frame.alias(frame.name or "X1").to_frame()
    if isinstance(frame, nw.LazyFrame):
        return LazyFrame(frame)
    return Frame(frame) if isinstance(frame, nw.DataFrame) else None


def parquet(file: str, source: Any) -> Frame:
    """A Parquet file as a table."""
    try:
        index = _pandas_index(pl.read_parquet_metadata(source))
        source.seek(0)
        frame = pl.read_parquet(source)
        # An unnamed index is still known by its column's name where another program has dropped the metadata.
        kept = [frame[name] for name in frame.columns if name not in index and not name.startswith("__index_level_")]
        table = Frame(nw.from_native(pl.DataFrame(kept)))
    except (pl.exceptions.PolarsError, json.JSONDecodeError) as error:
        raise Invalid("tables.in_file", file=file, cause=Invalid("tables.damaged", cause=str(error))) from None
    table.file = file
    return table


def _pandas_index(metadata: dict[str, str]) -> list[str]:
    """The columns in which pandas saved a frame's index. They name its rows, and are none of the frame's columns."""
    levels = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
    # A range is saved as its ends, with no column.
    return [level for level in levels if isinstance(level, str)]


def _column_of(series: Any) -> EncodedColumn:
    kind = series.dtype
    whole = (kind.is_integer() and kind not in (nw.Int128, nw.UInt128)) or kind == nw.Boolean
    # With a gap, numpy would hold whole numbers as floats, and round the large ones.
    if kind.is_float() or (whole and not series.null_count()):
        return EncodedColumn.of(series.to_numpy(), lazy=LazyColumn)
    if series.implementation.is_pandas_like():
        native = series.to_native()
        # narwhals takes a column of objects for text by its first cells, and pandas takes True for 1.
        if native.dtype == object:
            return EncodedColumn.of(native.to_numpy())
        codes, cells = native.factorize()
        return EncodedColumn.among(
            [*array_cells(cells.to_numpy(object if whole else None)), None], codes % (len(cells) + 1)
        )
    if kind in (nw.String, nw.Categorical, nw.Enum):
        return encode_texts(series.to_polars().cast(pl.String))
    return EncodedColumn.of(series.to_list())
