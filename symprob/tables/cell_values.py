"""The value of a table's cell, which is an exact number, a label or nothing, and a value's spelling as a cell."""

import datetime
import math
import numbers
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from symprob.errors import Invalid
from symprob.exact.numbers import FLOAT_DIGITS, integer_text, may_be_simple, read_decimal, read_float

Number = int | Fraction
Value = Number | str

MISSING = ("?", "NA", "N/A", "NaN")
SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|#{3,})")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
FORMULA_OR_DATE = re.compile(
    rf"\s*(?:[=@]|[+-](?![\d.,]*(?:e[+-]?\d+)?%?\s*$)|(?:\d{{1,4}} ?[-/] ?\d{{1,4}}|\d\d?([-/])\d\d?\1\d\d?"
    rf"|{_MONTH}[ /-]?\d{{1,4}}|\d\d?[ /-]?{_MONTH})\s*$)",
    re.IGNORECASE,
)
"""Text that a spreadsheet would run as a formula or turn into a date. It is written after an apostrophe."""

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-"), ord("’"): ord("'")}
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_GROUPING = {None: " ", ".": ", '", ",": ". '"}


def _number_pattern(mark: str | None) -> re.Pattern[str]:
    point = re.escape(mark or ".")
    grouped = rf"[1-9]\d{{0,2}}(?:[{_GROUPING[mark]}]\d{{3}})+|" if mark else ""
    return re.compile(rf"[+-]?(?={point}?\d)(?:{grouped}0|[1-9]\d*)?(?:{point}\d*)?{_EXPONENT}(?: ?%)?", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in _GROUPING}
_PLAIN = {m: re.compile(rf"-?(?:0|[1-9]\d*)(?:{re.escape(m)}\d+)?{_EXPONENT}", re.ASCII).fullmatch for m in ".,"}
_SEPARATED = re.compile(r"\d[,，\s'’]\d")


def tidy_text(text: str) -> str:
    """The text without stray spaces or invisible characters, and with its accents composed."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def label_key(label: str) -> str:
    """A key that labels share if they differ only in letter case, character width or a final full stop."""
    return label.translate(_NARROW).casefold().rstrip(".。") or label


def is_missing_marker(value: Any, markers: Iterable[Value]) -> bool:
    """Whether a cell marks a missing value, as NA does, in any letter case: among numbers, "na" is not a label."""
    return isinstance(value, str) and any(value.casefold() == cell_text(marker).casefold() for marker in markers)


def matching_name(name: str, known: Iterable[str]) -> str | None:
    """The name itself if it is known, else the only known one that is like it."""
    names, wanted = set(known), label_key(name)
    alike = [name] if name in names else [other for other in names if label_key(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def cell_value(cell: Any, mark: str | None = None) -> Value | None:
    """The value of a cell, or None if it is empty. Given a decimal `mark`, digits may be grouped in thousands.

    >>> cell_value(" 2.0 "), cell_value("007"), cell_value("1.234,5", ",")
    (2, '007', Fraction(2469, 2))
    """
    if isinstance(cell, str):
        text = tidy_text(cell)
        narrow = text if text.isascii() else text.translate(_NARROW)
        if not _NUMBER[mark].fullmatch(narrow):
            return (text[1:] if text.startswith("'") and FORMULA_OR_DATE.match(text, 1) else text) or None
        digits = narrow.translate(dict.fromkeys(map(ord, _GROUPING[mark]))).replace(",", ".")
        return int_or_fraction(read_decimal(digits))
    if cell is None or isinstance(cell, bool):
        return None if cell is None else str(cell).upper()
    if isinstance(cell, numbers.Rational):
        return int_or_fraction(Fraction(int(cell.numerator), int(cell.denominator)))
    if isinstance(cell, numbers.Real):
        number: Any = cell
        if math.isfinite(cell):
            return int_or_fraction(read_float(number, data=True))
        return None if math.isnan(cell) else str(cell)
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta | Decimal):
        return cell_value(str(cell).removesuffix(" 00:00:00")) if cell == cell else None
    if getattr(cell, "ndim", None) == 0:
        return cell_value(cell.item(), mark)
    if type(cell).__name__ in ("Interval", "Period"):
        # What pandas makes of numbers and dates that it sorts into bins.
        return str(cell)
    if type(cell).__name__ in ("Str", "Label", "NAType"):
        return cell_value(getattr(cell, "name", None), mark)
    raise Invalid("tables.not_a_cell", cell=repr(cell)[:60])


def quick_cell_values(cells: Sequence[Any], mark: str | None) -> list[Any]:
    """The `cell_value` of each cell, except that a plain number may be a `Decimal`, which is far quicker to make."""
    plain = _PLAIN[mark or "."]

    def value(cell: Any) -> Any:
        if type(cell) is int:
            return cell
        if type(cell) is str and len(cell) < 100 and plain(cell):
            return int(cell) if len(cell) < 10 and cell.isdigit() else Decimal(cell.replace(",", "."))
        return Decimal(repr(cell)) if type(cell) is float and cell in as_printed else cell_value(cell, mark)

    floats = [cell for cell in cells if type(cell) is float and math.isfinite(cell)]
    guesses = zip(floats, may_be_simple(floats), strict=True) if floats else ()
    as_printed = {cell for cell, simple in guesses if not simple or len(repr(cell)) <= FLOAT_DIGITS}
    return list(map(value, cells))


def nearest_float(number: Any) -> float:
    """The float nearest to an exact number, which is infinite past the largest; NaN for None."""
    try:
        return math.nan if number is None else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def int_or_fraction(number: Any) -> Number:
    """An exact number as an int if it is whole, else as a fraction."""
    top, bottom = number.as_integer_ratio()
    if bottom == 1:
        return int(top)
    return number if type(number) is Fraction else Fraction(top, bottom)


def mostly_numbers(numeric: int, others: int) -> bool:
    """Whether a column with so many different numbers and other values is one of numbers, with mistakes in it."""
    return numeric >= max(3 * others, 1)


def decimal_mark(cells: Sequence[Any], missing: Collection[Value], commas_nearby: bool) -> str | None:
    """The decimal mark that a column's numbers show; None if they are plain, or the column is not one of numbers."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if not commas_nearby and not _SEPARATED.search("|".join(texts)):
        return None
    narrow = [text.translate(_NARROW) for text in map(tidy_text, texts) if text and text not in missing]
    point, comma = ({text for text in narrow if _NUMBER[mark].fullmatch(text)} for mark in ".,")
    either = point | comma
    if not mostly_numbers(len(either) + len(cells) - len(texts), len(set(narrow) - either)):
        return None
    if point - comma and comma - point:
        raise Invalid("tables.mixed_marks", point=min(point - comma), comma=min(comma - point))
    if point != comma:
        return "." if point > comma else ","
    if doubtful := [text for text in either if "," in text or (commas_nearby and "." in text)]:
        raise Invalid("tables.doubtful_mark", cell=min(doubtful))
    return "."


def cell_text(value: Any) -> str:
    """A value as a cell would spell it.

    >>> cell_text(Fraction(-1, 8)), cell_text(Fraction(1, 3))
    ('-0.125', '1/3')
    """
    if not isinstance(value, int | Fraction):
        return "" if value is None else str(value)
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return f"{integer_text(value.numerator)}/{integer_text(value.denominator)}"
    digits = integer_text(abs(scaled.numerator)).zfill(places + 1)
    return f"{'-' if value < 0 else ''}{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def sorted_cells(values: Iterable[Value]) -> list[Value]:
    """Numbers by size, then labels by their spelling."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def cells_for_message(values: Iterable[Any], most: int = 20) -> str:
    """Values between commas, for a message."""
    every = list(values)
    return ", ".join(map(cell_text, every[:most])) + (", …" if len(every) > most else "")
