"""`column`, which reads one column of a table as a sample to observe."""

from typing import Any

from symprob.errors import Invalid
from symprob.tables.cell_values import (
    MISSING,
    SPREADSHEET_ERROR,
    Value,
    cell_text,
    int_or_fraction,
    is_missing_marker,
    mostly_numbers,
)


class ColumnValues(list[Value]):
    """The values of a column. `gaps` are the rows, above its last value, whose cells are missing."""

    gaps: tuple[int, ...] = ()


def require_no_gaps(values: Any) -> Any:
    """The values, for use by position. A column with gaps is refused, as its rows would slip against others'."""
    if not isinstance(values, ColumnValues):
        return values
    if values.gaps:
        raise Invalid("tables.gaps", row=str(values.gaps[0]))
    return list(values)


def column(
    path: Any, name: str, encoding: str | None = None, sheet: str | int | None = None, decimal: str | None = None
) -> ColumnValues:
    """The exact values in the column called `name` of a file or a data frame, without its missing cells.

    `encoding`, `sheet` and the `decimal` mark are for a file in which they are not detected.

    >>> column({"height": ["1.72", "", 2]}, "Height")
    [Fraction(43, 25), 2]
    """
    # Late, so that numpy is loaded only by those who read tables.
    from symprob.tables.data_table import FileFormat
    from symprob.tables.opening import open_table

    table = open_table(path, [cell_text(name)], FileFormat(encoding, sheet, decimal))
    place = table.place(cell_text(name))
    found = ColumnValues()
    gaps = []
    numbers = 0
    last = 0
    labels: dict[str, None] = {}
    for batch in table.batches([place]):
        coded = batch.columns[place]
        read = table.values(place, coded.cells, MISSING)
        numbers += sum(not isinstance(value, str | None) for value in read)
        values = [_value_unless_missing(value, among_numbers=numbers > 0) for value in read]
        there = coded.spread([value is not None for value in values], bool)
        found += coded.spread(values)[there].tolist()
        gaps += batch.rows[~there].tolist()
        last = batch.rows[there].max(initial=last)
        labels |= dict.fromkeys(value for value in values if isinstance(value, str))
    for label in labels:
        if mostly_numbers(numbers, len(labels)) or SPREADSHEET_ERROR.fullmatch(label):
            raise table.fault_at(Invalid("tables.not_a_number", cell=label), place, label)
    if not found:
        raise table.fault(Invalid("tables.no_values"), place)
    found.gaps = tuple(row for row in gaps if row < last)
    return found


def _value_unless_missing(value: Any, *, among_numbers: bool) -> Value | None:
    if not isinstance(value, str | None):
        return int_or_fraction(value)
    return None if value in MISSING or (among_numbers and is_missing_marker(value, MISSING)) else value
