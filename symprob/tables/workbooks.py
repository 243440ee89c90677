"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, MergedCellsNotSupported, SheetVisibleEnum

from symprob.errors import Invalid
from symprob.tables.cells import listing, matching
from symprob.tables.columns import Batch
from symprob.tables.layout import LaidOut, header_of, no_header


class Sheet(LaidOut):
    """The sheet that is named or numbered, or else the first that has a wanted column, visible ones first."""

    def __init__(self, file: str, source: BinaryIO, wanted: Sequence[str], sheet: str | int | None) -> None:
        self.file = file
        fullest: list[list[Any]] = []
        try:
            book = CalamineWorkbook.from_filelike(source)
            for name in self._candidates(book, sheet):
                rows = _rows(book, name)
                header = header_of(rows, wanted)
                if header is not None:
                    self.reading, self._header, self._rows = name, header, rows
                    self.start_at(header, rows)
                    return
                fullest = max(fullest, rows, key=len)
        except CalamineError as error:
            raise self.fault(Invalid("tables.damaged", cause=str(error))) from None
        raise self.fault(no_header(fullest, wanted))

    def _candidates(self, book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
        if sheet is None:
            return [s.name for s in sorted(book.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)]
        numbered = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        if found := matching(str(sheet), book.sheet_names) or numbered.get(str(sheet)):
            return [found]
        raise self.fault(Invalid("tables.no_sheet", sheet=str(sheet), known=listing(book.sheet_names)))

    def blocks(self) -> Iterator[Batch]:
        yield self.batch_of(self._rows[self._header + 1 :], self._header + 2)


def _rows(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    # A cell merged down a column is the value of each row that it spans.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _cell(cell: Any) -> Any:
    return cell.value if isinstance(cell, CellError) else str(cell).upper() if isinstance(cell, bool) else cell
