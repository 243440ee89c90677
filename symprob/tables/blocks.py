"""A block of delimited lines parsed by Polars, where it is sure to read them as the `csv` module does."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain

import polars as pl

from symprob.tables.columns import Coded
from symprob.tables.series import FEW_CELLS, enum_coded, texts_coded


def regular_columns(block: bytes, separator: str, above: Sequence[Coded]) -> tuple[int, list[Coded]] | None:
    """The number of rows and their columns, or None if the lines are irregular. `above` are the last block's columns.

    Left to itself, Polars pads short rows, drops stray quotation marks, and ends no line at a carriage return.
    """
    quoted = b'"' in block
    if not _well_formed(block, separator, quoted=quoted):
        return None
    for expected in (_expected(above), [None] * len(above)):
        frame = _parsed(block, separator, expected, quoted=quoted)
        if frame is not None:
            break
    if frame is None or (frame[:, -1].null_count() and _has_short_row(block, separator, frame, quoted=quoted)):
        return None
    pairs = zip(frame.select(pl.all().to_physical()).rechunk(), expected, strict=True)
    return frame.height, [enum_coded(series, cells) if cells else texts_coded(series) for series, cells in pairs]


def _well_formed(block: bytes, separator: str, *, quoted: bool) -> bool:
    if not quoted:
        return b"\r" not in block or not re.search(rb"\r(?!\n)", block)
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    text = pl.Series([block.decode(errors="replace")])
    return bool(text.str.contains(rf"^{cell}(?:(?:[{separator}]|\r?\n){cell})*$").item())


def _expected(above: Sequence[Coded]) -> list[tuple[str, ...] | None]:
    """The cells that each column is likely to keep to: its own so far, and those of other columns like it."""
    own = [None if column.varied or len(column.cells) > FEW_CELLS else column.cells for column in above]
    shared = dict.fromkeys(chain.from_iterable(filter(None, own)))
    others = shared if len(shared) <= FEW_CELLS else ()
    return [tuple(c for c in dict.fromkeys([*cells, *others]) if c is not None) if cells else None for cells in own]


def _parsed(
    block: bytes, separator: str, expected: Sequence[tuple[str, ...] | None], *, quoted: bool
) -> pl.DataFrame | None:
    """The block as a frame, unless it is faulty or has a cell that was not expected."""
    enum = cache(pl.Enum)
    schema = {str(place): enum(cells) if cells else pl.String() for place, cells in enumerate(expected)}
    # Without a header, Polars would take a block that starts with x^ for compressed data, and find no rows in it.
    source = separator.join(schema).encode() + b"\n" + block
    try:
        return pl.read_csv(source, separator=separator, schema=schema, quote_char='"' if quoted else None)
    except pl.exceptions.PolarsError:
        return None


def _has_short_row(block: bytes, separator: str, frame: pl.DataFrame, *, quoted: bool) -> bool:
    """A short row shows only in the number of separators. An empty line has none, and is no fault."""
    if quoted:
        cells = pl.all().cast(pl.String)
        inside, empty = sum(frame.select(cells.str.count_matches(separator, literal=True).sum()).row(0)), 0
    else:
        inside, empty = 0, block.startswith((b"\n", b"\r\n")) + len(re.findall(rb"\n(?=\r?\n)", block))
    return bool(block.count(separator.encode()) - inside != (frame.height - empty) * (frame.width - 1))
