"""The plain text format: paragraphs wrapped to a terminal's width, with their formulas, tables and pictures."""

import re
from typing import Any

from symprob.render.document import RenderOptions
from symprob.render.elements import Element, Exhibit, Paragraph, Picture, Runs, Style, Title, TypesetTable, Verbatim
from symprob.render.text_math import aligned_rows, box_lines, box_text
from symprob.render.typeset.boxes import Display
from symprob.render.typeset.characters import printable, text_width
from symprob.render.typeset.line_breaking import Room, break_lines
from symprob.sentences import sentence

_INDENTS = {"step": 2, "answer": 2}
_DISPLAY_INDENT = 8
_NARROWEST = 40
# A word ends at a space or, in Chinese, anywhere but before punctuation.
_WORD = re.compile(r"[^ \u2e80-\uffef]+[，。；：、？）]* *|[^ ][，。；：、？）]* *| +")


def inline(word: Any, lang: str = "en", *, whole: bool = False) -> str:
    """A formula, or any value, on one line; with `whole`, long numbers and lists are not cut short.

    >>> import sympy as sp
    >>> n, k, theta = sp.symbols("n k theta")
    >>> inline(sp.binomial(n, k) * theta**k * (1 - theta) ** (n - k))
    'C(n, k) θ^k (1 − θ)^(n − k)'
    """
    from symprob.derivation.formula import show
    from symprob.render.typeset.typesetter import Typesetter

    return box_text(Typesetter(lang, whole=whole).small.box(show(word))).strip()


def style(options: RenderOptions) -> Style:
    width = max(options.width, _NARROWEST) - _DISPLAY_INDENT
    return Style(Room(width, lambda box: max(map(text_width, box_lines(box)))), flat=True)


def _exhibit_lines(exhibit: Exhibit, width: int) -> list[str]:
    """A formula, table or picture as lines of text."""
    match exhibit:
        case Display(rows):
            indent = text_width(box_text(rows[0][0]))
            starts = [box_text(left) or " " * indent for left, _ in rows]
            return [
                (" " * indent if place else start) + line
                for start, (_, right) in zip(starts, rows, strict=True)
                for place, line in enumerate(box_lines(right))
            ]
        case TypesetTable(rows, margins):
            header, *body = aligned_rows(rows)
            rule = "─" * max(map(text_width, (header, *body)))
            return [header, rule, *body[:-1], *([rule] if margins else []), *body[-1:], ""]
        case Verbatim(lines):
            return list(lines)
    from symprob.render.figures.terminal import chart_lines

    return chart_lines(exhibit.chart, width)


def sketch_lines(exhibit: Picture | Verbatim, options: RenderOptions) -> list[str]:
    """What HTML and Markdown show in characters: source lines, or a picture for want of matplotlib."""
    advice = [sentence("render.no_matplotlib", options.lang)] if isinstance(exhibit, Picture) else []
    return [*_exhibit_lines(exhibit, options.width), *advice]


def _words(runs: Runs, room: Room) -> list[str]:
    """The parts of a sentence between which a line may break. Punctuation and = stay with their neighbours."""
    words = [""]
    for run in runs:
        for word in _WORD.findall(printable(run)) if isinstance(run, str) else map(box_text, break_lines(run, room)):
            is_joined = word[:1] in ".,;:?)=，。；：、？）" or words[-1].endswith(" = ")
            words.append(words.pop() + word if is_joined else word)
    return words


def paragraph_text(paragraph: Paragraph, options: RenderOptions) -> str:
    """A paragraph's sentence on one line, and then what it introduces."""
    shown = (line for exhibit in paragraph.exhibits for line in _exhibit_lines(exhibit, options.width))
    return "\n".join(("".join(_words(paragraph.runs, Room())), *shown)).rstrip()


def render_element(element: Element, options: RenderOptions) -> str:
    """A title, or a paragraph wrapped to the terminal's width."""
    width = max(options.width, _NARROWEST)
    if isinstance(element, Title):
        title = printable(element.text)
        return f"\n{title}\n{'═' * min(text_width(title), width)}\n" if title else f"\n{'═' * _NARROWEST}\n"
    indent = " " * (0 if options.only_answers else _INDENTS.get(element.role, 0))
    start = f"{indent}{element.label} " if element.label else indent
    hanging, margin = (indent + "  " if element.label else indent), " " * 4
    if element.role == "step":
        hanging, margin = " " * text_width(start), " " * _DISPLAY_INDENT
    lines = [start]
    for word in _words(element.runs, style(options).room):
        if text_width(lines[-1] + word.rstrip()) > width and lines[-1].strip() != element.label:
            lines.append(hanging + word.lstrip())
        else:
            lines[-1] += word
    if not lines[0].strip():
        lines, margin = [], margin if element.role == "step" else indent
    lines += [margin + line for exhibit in element.exhibits for line in _exhibit_lines(exhibit, width - len(margin))]
    gap = "\n" if element.role in ("question", "fault") else ""
    return gap + "".join(line.rstrip() + "\n" for line in lines)


def render_document(body: str, options: RenderOptions) -> str:
    return body.lstrip("\n")
