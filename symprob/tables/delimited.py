"""Reading CSV and other delimited text a block at a time: by Polars where that is safe, else by the `csv` module."""

import csv
import io
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from typing import BinaryIO

import numpy as np

from symprob.errors import Invalid
from symprob.tables.cell_values import tidy_text
from symprob.tables.columns import RowBatch
from symprob.tables.decoding import decoded, encoding_of
from symprob.tables.headers import TableWithHeader, extent, header_of, no_header_error
from symprob.thresholds import tables as thresholds

_SEPARATORS = ("\t", ",", ";", "|", "，")


class DelimitedFile(TableWithHeader):
    """A text file, whose separator is the one that makes the widest header with a wanted name in it."""

    def __init__(self, file: str, opened: Callable[[], BinaryIO], wanted: Sequence[str], encoding: str | None) -> None:
        self.file, self._opened = file, opened
        # A cell may hold a whole document.
        csv.field_size_limit(max(csv.field_size_limit(), thresholds.BLOCK_BYTES))
        with opened() as source:
            try:
                self.reading = encoding_of(source.read(thresholds.ENCODING_SAMPLE_BYTES), encoding)
                if self.reading != "utf-8":
                    source.seek(0)
                    recoded = decoded(source.read(), self.reading).encode()
                    self._opened = lambda: io.BytesIO(recoded)
            except Invalid as error:
                raise self.fault(error) from None
        with self._opened() as source:
            self._size = source.seek(0, io.SEEK_END)
            source.seek(0)
            head = self._text(_read_block(source, thresholds.HEAD_BYTES), 0).removeprefix("\ufeff")
        separators = [separator for separator in _SEPARATORS if separator in head]
        tops = {each: _top_rows(head, each) for each in ["\t", *(separators or [" "])]}
        headers = {each: index for each, rows in tops.items() if (index := header_of(rows, wanted)) is not None}
        if not headers:
            raise self.fault(no_header_error(max(tops.values(), key=lambda rows: sum(map(len, rows))), wanted))
        self.separator = max(headers, key=lambda each: len(tops[each][headers[each]]))
        self._header = headers[self.separator]
        self.start_at(self._header, tops[self.separator])

    def blocks(self) -> Iterator[RowBatch]:
        # Parsing releases the interpreter lock, so the next block is parsed while this one is used.
        with closing(self._blocks()) as blocks, ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, blocks, None)
            while batch := coming.result():
                coming = pool.submit(next, blocks, None)
                yield batch

    def _blocks(self) -> Generator[RowBatch, None, None]:
        done, unfinished, above = 0, "", None
        with self._opened() as source:
            while block := _read_block(source, thresholds.BLOCK_BYTES if done else thresholds.HEAD_BYTES):
                batch = self._batch_by_polars(block, done, above) if above and not unfinished else None
                if batch is None:
                    text = unfinished + self._text(block, done).removeprefix("\ufeff")
                    rows, unfinished = self._rows(text, done, last=source.tell() == self._size)
                    titles = max(self._header + 1 - done, 0)
                    batch, done = self.batch_of(rows[titles:], done + titles + 1), done + len(rows)
                else:
                    done += len(batch.rows)
                self._mark_shifted_rows(batch)
                yield (above := batch)
                if self.watch:
                    self.watch(source.tell() / self._size)

    def _text(self, block: bytes, done: int) -> str:
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            line = done + block.count(b"\n", 0, error.start) + 1
            raise self.fault(Invalid("tables.wrong_encoding", encoding="utf-8", line=str(line))) from None

    def _rows(self, text: str, done: int, *, last: bool) -> tuple[list[list[str]], str]:
        """The whole rows of the text, and the start of one that the next block ends."""
        if '" ' in text and self.separator != " ":
            text = re.sub(rf'" +(?=[{self.separator}\r\n]|$)', '"', text)
        lines = list(io.StringIO(text, newline=""))
        rows: list[list[str]] = []
        used = 0
        while used < len(lines):
            start, rest = used, map(lines.__getitem__, range(used, len(lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    rows.append(row)
                    used = start + reader.line_num
            except csv.Error as error:
                if start + reader.line_num == len(lines) and not last:
                    break
                if self.separator != "\t" or len(self.names) == 1:
                    raise self.fault(Invalid("tables.quotes", cause=str(error)), row=done + len(rows) + 1) from None
                # Text between tabs is often written with its quotation marks as they are.
                rows.append(lines[used].rstrip("\r\n").split("\t"))
                used += 1
        return rows, "".join(lines[used:])

    def _batch_by_polars(self, block: bytes, done: int, above: RowBatch) -> RowBatch | None:
        if self._size < thresholds.POLARS_FILE_BYTES or len(self.names) == 1 or self.separator not in "\t,;|":
            return None
        from symprob.tables.polars_csv import regular_columns

        if (found := regular_columns(block, self.separator, list(above.columns.values()))) is None:
            return None
        size, columns = found
        return RowBatch(np.arange(done + 1, done + size + 1), dict(enumerate(columns)))

    def _mark_shifted_rows(self, batch: RowBatch) -> None:
        """A cell past the last name means that the row's cells have shifted."""
        for place in range(extent(self.names), len(self.names)):
            fault = Invalid("tables.unnamed", place=str(place + 1))
            for row in batch.rows[batch.columns[place].where(lambda cell: tidy_text(cell or ""))].tolist():
                batch.faults.setdefault(row, fault)


def _read_block(source: BinaryIO, size: int) -> bytes:
    """Whole lines, ending outside quotation marks if that is near."""
    start = source.tell()
    end = source.seek(size, io.SEEK_CUR) + len(source.readline())
    source.seek(start)
    parts = [source.read(end - start)]
    quotes = b'"' in parts[0] and parts[0].count(b'"')
    while quotes % 2 and parts[-1] and len(parts) < thresholds.LONGEST_CELL_LINES:
        parts.append(source.readline())
        quotes += parts[-1].count(b'"')
    return b"".join(parts)


def _top_rows(head: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    # Reading the rows in earnest says what is wrong, and where.
    with suppress(csv.Error):
        for row in islice(reader, 2 * thresholds.TOP_ROWS):
            rows.append(row)
    return rows
