"""Columns held in Polars series. Long ones of measurements are read as floats all at once, not a cell at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from symprob.exact.numbers import FLOAT_DIGITS, may_be_simple
from symprob.tables.cell_values import cell_value, nearest_float
from symprob.tables.columns import Array, EncodedColumn
from symprob.thresholds.tables import FEW_CELLS, SAMPLE_ROWS

# The powers of ten that a float holds exactly.
_TENS = np.array([float(10**places) for places in range(23)])


@dataclass(frozen=True)
class NumericColumn:
    """A column of numbers, with the float nearest to each, which is NaN only for a missing cell."""

    raw: pl.Series
    floats: Array

    def __getitem__(self, row: int) -> Any:
        return None if math.isnan(self.floats[row]) else cell_value(self.raw[row])

    def decimals(self, rows: slice) -> tuple[Array, Array, Array | int]:
        """Which of the rows are known to be exactly `digits` / 10^`places`, and those two; `places` may be one for all.

        No two short decimals round to the same float, so one that gives the float back is the row's number.
        """
        raw, floats, texts = self.raw[rows], self.floats[rows], not self.raw.dtype.is_float()
        usual = int(_digits_of_floats(floats[:FEW_CELLS, None], _TENS)[0].sum(axis=0).argmax())
        known, digits = _digits_of_floats(floats, _TENS[usual])
        if texts:
            # A text may be longer than its float shows, or too small for one.
            known &= (raw.str.len_bytes().to_numpy() <= FLOAT_DIGITS) & (digits != 0)
        if known.all():
            return known, digits, usual
        places = np.full(len(known), usual)
        if len(odd := np.flatnonzero(~known & ~np.isnan(floats))):
            known[odd], digits[odd], places[odd] = _digits_of_texts(raw[odd].cast(pl.String))
            if not texts:
                # A float of full length may stand for a simple fraction.
                long = odd[abs(digits[odd]) >= 10**FLOAT_DIGITS]
                known[long] = ~may_be_simple(floats[long])
        return known, digits, places


def _digits_of_floats(floats: Array, scale: Any) -> tuple[Array, Array]:
    """Whether each float is a short decimal that a power of ten makes whole, and its digits if it is."""
    with np.errstate(all="ignore"):
        # In place, as a new array costs more than the arithmetic.
        work = floats * scale
        digits = np.rint(work, out=work).astype(np.int64)
        is_short = (work < 10**FLOAT_DIGITS) & (work > -(10**FLOAT_DIGITS))
        return is_short & (np.divide(work, scale, out=work) == floats), digits


def _digits_of_texts(texts: pl.Series) -> tuple[Array, Array, Array]:
    """Whether each number is written as digits that fit a machine word, those digits, and its decimal places."""
    text = pl.first()
    digits, places = texts.to_frame().select(
        digits=text.str.replace(".", "", literal=True).cast(pl.Int64, strict=False),
        places=text.str.len_bytes() - text.str.find(".", literal=True) - 1,
    )
    return digits.is_not_null().to_numpy(), digits.fill_null(0).to_numpy(), places.fill_null(0).to_numpy()


class LazyColumn(EncodedColumn):
    """Texts or floats that are mostly different, and so are coded only if that is asked for."""

    varied = True

    def __init__(self, raw: pl.Series | Array) -> None:
        self._raw = pl.Series(raw)

    @cached_property
    def _coded(self) -> EncodedColumn:
        return EncodedColumn.of(self._raw.to_numpy()) if self._raw.dtype.is_float() else _encode_all_texts(self._raw)

    @property
    def cells(self) -> list[Any]:
        return self._coded.cells

    @property
    def codes(self) -> Array:
        return self._coded.codes

    def kept(self, rows: Any) -> EncodedColumn:
        return LazyColumn(self._raw[rows if isinstance(rows, slice) or rows.dtype != bool else np.flatnonzero(rows)])

    def measured(self, is_missing: Callable[[Any], bool]) -> NumericColumn | None:
        text = pl.first()
        if self._raw.dtype.is_float():
            floats = self._raw.to_numpy()
        else:
            # Polars reads no more than `value_of` does, but for infinities and labels such as 007.
            numbers, zeros = self._raw.to_frame().select(
                numbers=text.cast(pl.Float64, strict=False),
                zeros=text.filter(text < "1").str.contains("^[+-]?0[0-9]").any(),
            )
            if zeros.any():
                return None
            floats = numbers.to_numpy()
        if (odd := ~np.isfinite(floats)).any():
            rest = self.kept(odd)
            values = [None if is_missing(value) else value for value in map(cell_value, rest.cells)]
            if any(isinstance(value, str) for value in values):
                return None
            floats = floats.copy()
            floats[odd] = rest.spread(list(map(nearest_float, values)), float)
        return NumericColumn(self._raw, floats)


def encode_texts(texts: pl.Series) -> EncodedColumn:
    """The column of texts. Looking cells up among those of the first rows is far quicker than listing them all."""
    first = texts.head(SAMPLE_ROWS).drop_nulls().unique(maintain_order=True)
    if len(first) > FEW_CELLS:
        return LazyColumn(texts)
    found = texts.cast(pl.Enum(first), strict=False).to_physical()
    return (
        _encode_all_texts(texts)
        if found.null_count() > texts.null_count()
        else encode_categories(found, first.to_list())
    )


def _encode_all_texts(texts: pl.Series) -> EncodedColumn:
    cells = texts.drop_nulls().unique(maintain_order=True)
    return encode_categories(texts.cast(pl.Enum(cells)).to_physical(), cells.to_list())


def encode_categories(codes: pl.Series, categories: Sequence[str]) -> EncodedColumn:
    """The column whose cells have these places among the categories, or are null."""
    if codes.null_count():
        codes = codes.cast(pl.Int64).fill_null(len(categories))
    return EncodedColumn.among([*categories, None], codes.to_numpy())
