"""Reading a table from one sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, MergedCellsNotSupported, SheetVisibleEnum

from symprob.errors import Invalid
from symprob.tables.cell_values import cells_for_message, matching_name
from symprob.tables.columns import RowBatch
from symprob.tables.headers import TableWithHeader, header_of, no_header_error

Rows = list[list[Any]]


class Sheet(TableWithHeader):
    """The sheet that is named or numbered, or else the only one that has a wanted column, visible ones first."""

    def __init__(self, file: str, source: BinaryIO, wanted: Sequence[str], sheet: str | int | None) -> None:
        self.file = file
        try:
            self.reading, self._header, self._rows = self._choose_sheet(
                CalamineWorkbook.from_filelike(source), wanted, sheet
            )
        except CalamineError as error:
            raise self.fault(Invalid("tables.damaged", cause=str(error))) from None
        self.start_at(self._header, self._rows)

    def _choose_sheet(
        self, book: CalamineWorkbook, wanted: Sequence[str], sheet: str | int | None
    ) -> tuple[str, int, Rows]:
        """The sheet's name, the index of its header, and its rows."""
        fullest: Rows = []
        for names in self._candidates(book, sheet):
            sheets = {name: _rows(book, name) for name in names}
            headers = {name: index for name in names if (index := header_of(sheets[name], wanted)) is not None}
            if len(headers) > 1:
                raise self.fault(
                    Invalid("tables.several_sheets", sheets=cells_for_message(headers), first=next(iter(headers)))
                )
            if headers:
                name, header = headers.popitem()
                return name, header, sheets[name]
            fullest = max([fullest, *sheets.values()], key=len)
        raise self.fault(no_header_error(fullest, wanted))

    def _candidates(self, book: CalamineWorkbook, sheet: str | int | None) -> list[list[str]]:
        """The sheets to look in, in groups of which only the first that has the column counts."""
        if sheet is None:
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            return [visible, [name for name in book.sheet_names if name not in visible]]
        numbered = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        if found := matching_name(str(sheet), book.sheet_names) or numbered.get(str(sheet)):
            return [[found]]
        raise self.fault(Invalid("tables.no_sheet", sheet=str(sheet), known=cells_for_message(book.sheet_names)))

    def blocks(self) -> Iterator[RowBatch]:
        yield self.batch_of(self._rows[self._header + 1 :], self._header + 2)


def _rows(book: CalamineWorkbook, name: str) -> Rows:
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
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else cell
