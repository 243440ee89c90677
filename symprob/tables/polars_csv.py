"""A block of delimited lines parsed by Polars, where it is sure to read them as the `csv` module does."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from symprob.tables.columns import EncodedColumn
from symprob.tables.polars_columns import encode_categories, encode_texts
from symprob.thresholds.tables import FEW_CELLS

Expected = Sequence[list[str] | None]
"""The cells that each column is expected to keep to, which are quicker to parse than any text."""

_BYTES = [str(number) for number in range(256)]
_BYTE_CELLS = frozenset([*_BYTES, "", None])


def regular_columns(
    block: bytes, separator: str, above: Sequence[EncodedColumn]
) -> tuple[int, list[EncodedColumn]] | None:
    """The number of rows and their columns, or None if the lines are irregular. `above` are the last block's columns.

    Left to itself, Polars pads short rows, drops stray quotation marks, and ends no line at a carriage return.
    """
    quoted = b'"' in block
    if not _is_well_formed(block, separator, quoted=quoted):
        return None
    expected: Expected = [_expected_cells(column, quoted=quoted) for column in above]
    frame = _read_frame(block, separator, expected, quoted=quoted)
    if frame is None or (any(cells is _BYTES for cells in expected) and _lost_characters(block, separator, frame)):
        frame = _read_frame(block, separator, expected := [None] * len(above), quoted=quoted)
    if frame is None or (frame[:, -1].null_count() and _has_short_row(block, separator, frame, quoted=quoted)):
        return None
    pairs = zip(frame.select(pl.all().to_physical()), expected, strict=True)
    return frame.height, [
        encode_categories(series, cells) if cells else encode_texts(series) for series, cells in pairs
    ]


def _is_well_formed(block: bytes, separator: str, *, quoted: bool) -> bool:
    if not quoted:
        return b"\r" not in block or not re.search(rb"\r(?!\n)", block)
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    text = pl.Series([block.decode(errors="replace")])
    return bool(text.str.contains(rf"^{cell}(?:(?:[{separator}]|\r?\n){cell})*$").item())


def _expected_cells(above: EncodedColumn, *, quoted: bool) -> list[str] | None:
    if above.varied:
        return None
    if not quoted and _BYTE_CELLS.issuperset(above.cells):
        return _BYTES
    return [cell for cell in above.cells if cell is not None] if len(above.cells) <= FEW_CELLS else None


def _read_frame(block: bytes, separator: str, expected: Expected, *, quoted: bool) -> pl.DataFrame | None:
    """The block as a frame, unless it is faulty or has a cell that was not expected."""
    schema = {str(place): _polars_type(cells) for place, cells in enumerate(expected)}
    # Without a header, Polars would take a block that starts with x^ for compressed data, and find no rows in it.
    source = separator.join(schema).encode() + b"\n" + block
    try:
        return pl.read_csv(source, separator=separator, schema=schema, quote_char='"' if quoted else None)
    except pl.exceptions.PolarsError:
        return None


def _polars_type(cells: list[str] | None) -> pl.DataType:
    if not cells:
        return pl.String()
    return pl.UInt8() if cells is _BYTES else pl.Enum(cells)


def _lost_characters(block: bytes, separator: str, frame: pl.DataFrame) -> bool:
    """Whether a cell such as 007 was read as a number, which then is shorter than the cell."""
    numbers, texts = frame.select(pl.col(pl.UInt8)), frame.select(pl.exclude(pl.UInt8).cast(pl.String))
    values, data = numbers.fill_null(0).to_numpy(), np.frombuffer(block, np.uint8)
    digits = sum(np.count_nonzero(values >= least) for least in (0, 10, 100)) - sum(numbers.null_count().row(0))
    marks = sum(np.count_nonzero(data == mark) for mark in map(ord, f"{separator}\r\n") if mark in block)
    return bool(digits + marks + sum(int(column.str.len_bytes().sum()) for column in texts) != len(block))


def _has_short_row(block: bytes, separator: str, frame: pl.DataFrame, *, quoted: bool) -> bool:
    """A short row shows only in the number of separators. An empty line has none, and is no fault."""
    if quoted:
        cells = pl.all().cast(pl.String)
        inside, empty = sum(frame.select(cells.str.count_matches(separator, literal=True).sum()).row(0)), 0
    else:
        inside, empty = 0, block.startswith((b"\n", b"\r\n")) + len(re.findall(rb"\n(?=\r?\n)", block))
    return bool(block.count(separator.encode()) - inside != (frame.height - empty) * (frame.width - 1))
