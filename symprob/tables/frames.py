"""Data frames of any library that narwhals knows. Rows are counted where the data lives."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from symprob.errors import Invalid
from symprob.tables.cells import tidied
from symprob.tables.series import texts_coded
from symprob.tables.table import Batch, Coded, Table


class Frame(Table):
    """An eager or lazy frame."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._columns = frame, frame.collect_schema().names()
        self.names = [tidied(str(name)) for name in self._columns]

    def _chosen(self, places: Collection[int]) -> Any:
        return self._frame.select(nw.nth(place).alias(str(place)) for place in places)

    def batches(self, places: Collection[int]) -> Iterator[Batch]:
        frame = _collected(self._chosen(places or [0]))
        yield Batch(np.arange(1, len(frame) + 1), {place: series_coded(frame[str(place)]) for place in places})

    def summaries(self, places: Collection[int], by: Collection[int]) -> Iterator[Batch]:
        for done, place in enumerate(places, 1):
            keys = {place, *by}
            chosen = self._chosen(keys)
            kinds = chosen.collect_schema()
            measured = kinds[str(place)].is_float() and isinstance(chosen, nw.DataFrame)
            if measured or any(kind.is_nested() or kind == nw.Object for kind in kinds.dtypes()):
                # Measurements seldom repeat, and cells of any type may not be fit to group by.
                yield from self.batches(keys)
                continue
            counts = _collected(chosen.group_by(*map(str, keys)).agg(nw.len().alias("rows")))
            columns = {key: series_coded(counts[str(key)]) for key in keys}
            yield Batch(np.arange(len(counts)), columns, counts["rows"].to_numpy().astype(np.int64))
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
    return Frame(frame) if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def parquet(file: str, source: Any) -> Frame:
    """A Parquet file as a table."""
    try:
        # pandas saves the row numbers of a shuffled or filtered frame as a column, which holds no data.
        table = Frame(nw.from_native(pl.read_parquet(source).drop("__index_level_0__", strict=False)))
    except pl.exceptions.PolarsError as error:
        raise Invalid("tables.in_file", file=file, cause=Invalid("tables.damaged", cause=str(error))) from None
    table.file = file
    return table


def _collected(frame: Any) -> Any:
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def series_coded(series: Any) -> Coded:
    """The column that a narwhals series makes."""
    if series.dtype.is_float():
        return Coded.of(series.to_numpy())
    if series.implementation.is_pandas_like() and series.dtype != nw.Object:
        codes, cells = series.to_native().factorize()
        return Coded([*cells.tolist(), None], codes % (len(cells) + 1)).kept(slice(None))
    if series.dtype in (nw.String, nw.Categorical, nw.Enum):
        return texts_coded(series.to_polars().cast(pl.String).to_frame())[0]
    plain = (series.dtype.is_integer() or series.dtype == nw.Boolean) and not series.null_count()
    return Coded.of(series.to_numpy() if plain else series.to_list())


def regular_block(block: bytes, separator: str, width: int) -> Batch | None:
    """The rows of delimited lines, or None unless Polars is sure to read them as the `csv` module does.

    Left to itself, it pads short rows and drops stray quotation marks.
    """
    quote = '"' if b'"' in block else None
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    well_quoted = rf"^{cell}(?:(?:[{separator}]|\r?\n){cell})*$"
    schema = {str(place): pl.String for place in range(width)}
    try:
        if quote and not pl.Series([block]).cast(pl.String).str.contains(well_quoted).item():
            return None
        frame = pl.read_csv(block, has_header=False, separator=separator, schema=schema, quote_char=quote)
    except pl.exceptions.PolarsError:
        return None
    if frame[:, -1].null_count():
        # A short row shows only in the number of separators. An empty line has none, and is no fault.
        inside = frame.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0) if quote else ()
        empty = 0 if quote else block.startswith((b"\n", b"\r\n")) + len(re.findall(rb"\n(?=\r?\n)", block))
        if block.count(separator.encode()) - sum(inside) != (frame.height - empty) * (width - 1):
            return None
    # A carriage return alone ends a line too.
    split = not quote and b"\r" in block and re.search(rb"\r(?!\n)", block)
    return None if split else Batch(np.arange(1, frame.height + 1), dict(enumerate(texts_coded(frame))))
