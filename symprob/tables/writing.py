"""Writing a table that a spreadsheet opens as the text that it is."""

import codecs
from collections.abc import Sequence
from typing import Any, BinaryIO

from symprob.tables.cells import ACTIVE, text_of, value_of
from symprob.tables.table import Coded


class Writer:
    """Delimited UTF-8 text. With `for_excel`, text that is not ASCII gets the byte-order mark that Excel needs."""

    def __init__(self, file: BinaryIO, separator: str, names: Sequence[str], *, for_excel: bool) -> None:
        self._file, self._separator, self._for_excel = file, separator, for_excel
        self._header = separator.join(map(self._field, names)) + "\n"

    def write(self, columns: Sequence[Coded]) -> None:
        """Add rows, after the header if they are the first."""
        fields = [column.spread(list(map(self._field, column.cells))).tolist() for column in columns]
        lines = "\n".join([*map(self._separator.join, zip(*fields, strict=True)), ""])
        text, first, self._header = self._header + lines, bool(self._header), ""
        self._file.write(codecs.BOM_UTF8 * (first and self._for_excel and not text.isascii()) + text.encode())

    def _field(self, cell: Any) -> str:
        text = cell if isinstance(cell, str) else text_of(value_of(cell))
        if ACTIVE.match(text):
            text = f"'{text}"
        if self._separator in text or '"' in text or "\n" in text or "\r" in text:
            return '"' + text.replace('"', '""') + '"'
        return text
