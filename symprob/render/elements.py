"""The elements of a page in any format: titles, and paragraphs with their formulas, tables and pictures."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from symprob.render.typeset.boxes import Box, Display
from symprob.render.typeset.line_breaking import Room

if TYPE_CHECKING:
    from symprob.render.figures.chart_data import Chart

Runs = tuple[str | Box, ...]
"""Text and formulas in turn."""


@dataclass(frozen=True)
class Style:
    """The width that a format allows a displayed formula, and whether its fractions are `flat`, on one line."""

    room: Room
    flat: bool = False


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class TypesetTable:
    """Rows of cells, the first a header. With `margins`, the last row and column are totals."""

    rows: tuple[tuple[Box, ...], ...]
    margins: bool = False

    @property
    def has_stub(self) -> bool:
        """Whether the first column names the rows, and so is ruled off."""
        return len({line[0] for line in self.rows}) == len(self.rows)


@dataclass(frozen=True)
class Picture:
    chart: Chart

    def painted(self, format: Literal["svg", "png"]) -> bytes | None:
        """The image file; None without the `plot` extra."""
        from symprob.render.figures.images import chart_image

        return chart_image(self.chart, format) if find_spec("matplotlib") else None


@dataclass(frozen=True)
class Verbatim:
    """Lines of a worksheet, to be shown as they were typed."""

    lines: tuple[str, ...]


Exhibit = Display | TypesetTable | Picture | Verbatim


@dataclass(frozen=True)
class Paragraph:
    """A label, a sentence and what it introduces; any of them may be empty."""

    role: Literal["prose", "premise", "question", "step", "answer", "fault"]
    label: str = ""
    runs: Runs = ()
    exhibits: tuple[Exhibit, ...] = ()


Element = Title | Paragraph
