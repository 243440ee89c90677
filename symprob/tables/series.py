"""Long Polars series as columns. Measurements are read all at once, as Python would take microseconds for each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from symprob.exact.numbers import FLOAT_DIGITS, may_be_simple
from symprob.tables.cells import value_of
from symprob.tables.table import SAMPLE_ROWS, Array, Coded

_FEW_CELLS = 250
_PLAIN = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"


@dataclass(frozen=True)
class Measured:
    """A column of numbers. A `plain` row is exactly `digits` / 10^`places`; `rest` has the other rows' values."""

    plain: Array
    digits: Array
    places: Array
    rest: Coded
    raw: pl.Series

    def __getitem__(self, row: int) -> Any:
        return value_of(self.raw[int(row)]) if self.plain[row] else self.rest.cells[self.rest.codes[self._ranks[row]]]

    @cached_property
    def _ranks(self) -> Array:
        return np.asarray(np.cumsum(~self.plain) - 1)

    def floats(self, nearest: Callable[[Any], float]) -> tuple[Array, Array]:
        """Whether each row has a number, and the floats nearest to those numbers."""
        there, found = self.plain.copy(), self.raw.cast(pl.Float64, strict=False).to_numpy(writable=True)
        there[~self.plain] = self.rest.where(lambda value: value is not None)
        found[~self.plain] = self.rest.spread([nearest(value or 0) for value in self.rest.cells], float)
        return there, found[there]


class Varied(Coded):
    """Texts or floats that are mostly different, and so are coded only if that is asked for."""

    varied = True

    def __init__(self, raw: pl.Series | Array) -> None:
        self._raw = pl.Series(raw)

    @cached_property
    def _coded(self) -> Coded:
        return Coded.of(raw.to_numpy(), lazily=False) if (raw := self._raw).dtype.is_float() else _categorised(raw)

    @property
    def cells(self) -> list[Any]:
        return self._coded.cells

    @property
    def codes(self) -> Array:
        return self._coded.codes

    def kept(self, rows: Any) -> Coded:
        return Varied(self._raw[rows] if isinstance(rows, slice) else self._raw.filter(rows))

    def measured(self, is_missing: Callable[[Any], bool]) -> Measured | None:
        texts = self._raw.cast(pl.String)
        if not texts.head(SAMPLE_ROWS).str.contains(_PLAIN).any():
            return None
        text = pl.first()
        parts = texts.to_frame().select(
            digits=pl.when(text.str.contains(_PLAIN)).then(
                text.str.replace(".", "", literal=True).cast(pl.Int64, strict=False)
            ),
            places=text.str.len_bytes() - text.str.find(".", literal=True) - 1,
        )
        plain = parts["digits"].is_not_null().to_numpy(writable=True)
        digits, places = (part.fill_null(0).to_numpy() for part in parts.iter_columns())
        if self._raw.dtype.is_float():
            # A float of full length may stand for a simple fraction.
            long = np.flatnonzero(abs(digits) >= 10**FLOAT_DIGITS)
            plain[long] = np.logical_not(may_be_simple(self._raw.to_numpy()[long].tolist()))
        rest = self.kept(~plain)
        values = [None if is_missing(value) else value for value in map(value_of, rest.cells)]
        if any(isinstance(value, str) for value in values):
            return None
        return Measured(plain, digits, places, Coded(values, rest.codes), self._raw)


def texts_coded(frame: pl.DataFrame) -> list[Coded]:
    """The columns of a frame of texts. Looking cells up among those of the first rows is far quicker than listing."""
    first = frame.head(SAMPLE_ROWS).select(pl.all().drop_nulls().unique(maintain_order=True).implode()).row(0)
    few = {name: cells for name, cells in zip(frame.columns, first, strict=True) if len(cells) <= _FEW_CELLS}
    found = frame.select(pl.col(name).cast(pl.Enum(cells), strict=False) for name, cells in few.items()).to_dict()
    columns: list[Coded] = []
    for series in frame.iter_columns():
        if series.name not in few:
            columns.append(Varied(series))
        elif found[series.name].null_count() > series.null_count():
            columns.append(_categorised(series))
        else:
            columns.append(_coded(found[series.name], few[series.name]))
    return columns


def _categorised(texts: pl.Series) -> Coded:
    # The column has categories of its own, so its codes count from 0.
    kind = pl.Categories.random()
    categorical = texts.cast(pl.Categorical(kind))
    return _coded(categorical, kind.to_series().to_list())


def _coded(categorical: pl.Series, cells: list[Any]) -> Coded:
    codes = categorical.to_physical()
    if codes.null_count():
        codes, cells = codes.fill_null(len(cells)), [*cells, None]
    return Coded(cells, codes.to_numpy())
