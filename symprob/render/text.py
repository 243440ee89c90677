"""Plain text, for a terminal."""

import re
from collections.abc import Iterator
from typing import Any

from symprob.render.document import Options
from symprob.render.elements import (
    Display,
    Element,
    Exhibit,
    Paragraph,
    Picture,
    Runs,
    Source,
    Style,
    Table,
    Title,
    printable,
)
from symprob.render.typeset.boxes import (
    Accent,
    Array,
    Atom,
    Box,
    Fenced,
    Radical,
    Row,
    Scripts,
    Stack,
    cells,
    last,
)
from symprob.render.typeset.breaking import Room, broken
from symprob.sentences import sentence

_RAISED = str.maketrans("0123456789−c", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᶜ")
_LOWERED = str.maketrans("0123456789()", "₀₁₂₃₄₅₆₇₈₉₍₎")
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
    from symprob.render.typeset.composer import Composer

    return spelt(Composer(lang, whole=whole).small.box(show(word))).strip()


def style(options: Options) -> Style:
    return Style(
        Room(max(options.width, _NARROWEST) - _DISPLAY_INDENT, lambda box: cells(max(_lines(box), key=cells))), True
    )


def spelt(box: Box) -> str:
    """A box on one line."""
    match box:
        case Atom("operator" | "relation", text):
            return f" {text} "
        case Atom("comma", text):
            return f"{text.strip()} "
        case Atom(_, text):
            return printable(text)
        case Row(items):
            return "".join(map(spelt, items))
        case Fenced(left, body, right):
            return left + spelt(body).strip() + right
        case Stack(top, bottom, bar):
            return f"{_grouped(top, '()')}/{_grouped(bottom, '()')}" if bar else f"C({spelt(top)}, {spelt(bottom)})"
        case Scripts(base, lower, upper):
            return spelt(base) + _scripts(lower, upper, small=not (isinstance(base, Atom) and base.kind == "large"))
        case Radical(body):
            return "√" + _grouped(body, "()")
        case Accent(base, mark):
            return spelt(base) + {"hat": "\u0302", "bar": "\u0304"}[mark]
        case Array("matrix", rows):
            return "[" + ", ".join("[" + ", ".join(map(spelt, line)) + "]" for line in rows) + "]"
    return "{" + "; ".join(" ".join(map(spelt, line)).strip() for line in box.rows) + "}"


def _grouped(box: Box, brackets: str) -> str:
    text = spelt(box)
    is_single = isinstance(box, Atom | Accent) and " " not in text
    return text if is_single or isinstance(box, Fenced) else brackets[0] + text + brackets[1]


def _scripts(lower: Box | None, upper: Box | None, *, small: bool) -> str:
    below, above = (spelt(part) if part else "" for part in (lower, upper))
    if lower:
        numeric = small and bool(re.fullmatch(r"[0-9]+|\([0-9]+\)", below))
        below = below.translate(_LOWERED) if numeric else "_" + _grouped(lower, "{}").replace(" = ", "=")
    if upper and above not in ("′", "″"):
        numeric = small and bool(re.fullmatch("−?[0-9]+", above) or upper == Atom("sign", "c"))
        above = above.translate(_RAISED) if numeric else "^" + _grouped(upper, "()")
    return above + below if above in ("′", "″") else below + above


def _lines(box: Box) -> list[str]:
    """A displayed box, which takes several lines if it ends in cases or in a matrix."""
    end = last(box)
    if not isinstance(end, Array):
        return [spelt(box)]
    start = spelt(box).removesuffix(spelt(end))
    braces = ["⎧", *"⎪" * (len(end.rows) - 2), "⎩"] if end.rows[1:] else ["{"]
    if len(braces) > 2:
        braces[len(braces) // 2] = "⎨"
    lines = [f"{brace} {line}" for brace, line in zip(braces, _columns(end.rows), strict=True)]
    if end.kind == "matrix":
        rows = _columns(end.rows)
        lines = [f"[ {line}{' ' * (max(map(cells, rows)) - cells(line))} ]" for line in rows]
    return [start + lines[0], *(" " * cells(start) + line for line in lines[1:])]


def _columns(rows: tuple[tuple[Box, ...], ...]) -> list[str]:
    texts = [[spelt(cell) for cell in line] for line in rows]
    widths = [max(map(cells, column)) for column in zip(*texts, strict=True)]
    padded = ([t + " " * (w - cells(t)) for t, w in zip(line, widths, strict=True)] for line in texts)
    return ["   ".join(line).rstrip() for line in padded]


def exhibit_lines(exhibit: Exhibit, width: int) -> list[str]:
    """A formula, table or picture as lines of text."""
    match exhibit:
        case Display(rows):
            indent = cells(spelt(rows[0][0]))
            starts = [spelt(left) or " " * indent for left, _ in rows]
            return [
                (" " * indent if place else start) + line
                for start, (_, right) in zip(starts, rows, strict=True)
                for place, line in enumerate(_lines(right))
            ]
        case Table(rows, margins):
            header, *body = _columns(rows)
            rule = "─" * max(map(cells, (header, *body)))
            return [header, rule, *body[:-1], *[rule] * margins, *body[-1:], ""]
        case Source(lines):
            return list(lines)
    from symprob.render.figures.sketch import sketched

    return sketched(exhibit.chart, width, spelt)


def sketch_lines(exhibit: Picture | Source, options: Options) -> list[str]:
    """What a page shows in characters: source, or a picture for want of matplotlib."""
    advice = [sentence("render.no_matplotlib", options.lang)] if isinstance(exhibit, Picture) else []
    return [*exhibit_lines(exhibit, options.width), *advice]


def _words(runs: Runs, room: Room) -> Iterator[str]:
    """The parts of a sentence between which a line may break."""
    for run in runs:
        yield from _WORD.findall(printable(run)) if isinstance(run, str) else map(spelt, broken(run, room))


def paragraph_text(paragraph: Paragraph, options: Options) -> str:
    """A paragraph's sentence on one line, and then what it introduces."""
    shown = (line for exhibit in paragraph.exhibits for line in exhibit_lines(exhibit, options.width))
    return "\n".join(("".join(_words(paragraph.runs, Room())), *shown)).rstrip()


def piece(element: Element, options: Options) -> str:
    """A title, or a paragraph wrapped to the terminal's width."""
    width = max(options.width, _NARROWEST)
    if isinstance(element, Title):
        title = printable(element.text)
        return f"\n{title}\n{'═' * min(cells(title), width)}\n" if title else f"\n{'═' * _NARROWEST}\n"
    indent = " " * (0 if options.only_answers else _INDENTS.get(element.role, 0))
    lines = [indent + (element.label + " " if element.label else "")]
    hanging = " " * cells(lines[0]) if element.role == "step" else indent + "  " * bool(element.label)
    words = [""]
    for word in _words(element.runs, style(options).room):
        words += [words.pop() + word if word[:1] in ".,;:?，。；：、？）" else word]
    for word in words:
        if cells(lines[-1] + word.rstrip()) > width and lines[-1].strip() != element.label:
            lines.append(hanging + word.lstrip())
        else:
            lines[-1] += word
    margin = " " * (_DISPLAY_INDENT if element.role == "step" else 4 if lines[0].strip() else len(indent))
    shown = [margin + line for exhibit in element.exhibits for line in exhibit_lines(exhibit, width - len(margin))]
    lines = [*(lines if lines[0].strip() else []), *shown]
    return "\n" * (element.role in ("question", "fault")) + "".join(line.rstrip() + "\n" for line in lines)


def framed(body: str, options: Options) -> str:
    return body.lstrip("\n")
