"""Data frames of any library that narwhals knows. Rows are counted where the data lives."""

from collections.abc import Collection, Iterator
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from symprob.errors import Invalid
from symprob.tables.cells import tidied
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
            for key, kind in chosen.collect_schema().items():
                if kind.is_nested():
                    raise self.fault(Invalid("tables.not_a_cell", cell=str(kind)), int(key))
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
        table = Frame(nw.from_native(pl.read_parquet(source)))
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
    if series.implementation.is_pandas_like():
        codes, cells = series.to_native().factorize()
        return Coded([*cells.tolist(), None], codes % (len(cells) + 1)).kept(slice(None))
    if series.dtype in (nw.String, nw.Categorical, nw.Enum):
        return coded(series.to_polars().cast(pl.String).cast(categorical()))
    plain = (series.dtype.is_integer() or series.dtype == nw.Boolean) and not series.null_count()
    return Coded.of(series.to_numpy() if plain else series.to_list())


def categorical() -> pl.Categorical:
    """A type for one column of text, whose codes no other column shares."""
    return pl.Categorical(pl.Categories.random())


def coded(series: pl.Series) -> Coded:
    """The column that a series of a `categorical()` type makes."""
    kind: Any = series.dtype
    cells = kind.categories.to_series().to_list()
    codes = series.to_physical()
    if series.null_count():
        codes, cells = codes.fill_null(len(cells)), [*cells, None]
    return Coded(cells, codes.to_numpy())
