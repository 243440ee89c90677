"""Writing CSV, guarded so that a spreadsheet neither runs a cell as a formula nor turns it into a date."""

import codecs
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, BinaryIO

from symprob.tables.cell_values import FORMULA_OR_DATE, cell_text, cell_value
from symprob.tables.columns import EncodedColumn

Fields = EncodedColumn | list[str]
"""A column of cells, or of numbers that are spelt already."""


def write_table(
    file: BinaryIO, names: Sequence[str], batches: Iterable[Sequence[Fields]], separator: str, *, for_excel: bool
) -> None:
    """Write delimited UTF-8. With `for_excel`, text that is not ASCII gets the byte-order mark that Excel needs."""
    header = separator.join(_field(name, separator) for name in names) + "\n"
    rows = (_lines(columns, separator) for columns in batches)
    # Nothing is written if the first rows cannot be made.
    texts = chain([header + next(rows, "")], rows)
    if not for_excel:
        file.writelines(map(str.encode, texts))
        return
    # Only the last row shows whether the mark is needed.
    with tempfile.TemporaryFile() as body:
        mark = b""
        for text in texts:
            mark = mark if text.isascii() else codecs.BOM_UTF8
            body.write(text.encode())
        body.seek(0)
        file.write(mark)
        shutil.copyfileobj(body, file)


def _lines(columns: Sequence[Fields], separator: str) -> str:
    fields = [
        column.spread([_field(cell, separator) for cell in column.cells]).tolist()
        if isinstance(column, EncodedColumn)
        else column
        for column in columns
    ]
    return "\n".join([*map(separator.join, zip(*fields, strict=True)), ""])


def _field(cell: Any, separator: str) -> str:
    text = cell if isinstance(cell, str) else cell_text(cell_value(cell))
    if FORMULA_OR_DATE.match(text):
        text = f"'{text}"
    if separator in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
