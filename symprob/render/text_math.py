"""Boxes as plain text in Unicode: on one line or, for cases and matrices, on several."""

import re

from symprob.render.typeset.boxes import (
    Accent,
    Array,
    Atom,
    Box,
    BoxRow,
    Fenced,
    Radical,
    Scripts,
    Stack,
    is_atom,
    last,
)
from symprob.render.typeset.characters import justified, printable, text_width

_RAISED = str.maketrans("0123456789−c", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᶜ")
_LOWERED = str.maketrans("0123456789()", "₀₁₂₃₄₅₆₇₈₉₍₎")


def box_text(box: Box) -> str:
    """A box on one line."""
    match box:
        case Atom("operator" | "relation", text):
            return f" {text} "
        case Atom("comma", text):
            return f"{text.strip()} "
        case Atom(_, text):
            return printable(text)
        case BoxRow(items):
            return "".join(map(box_text, items))
        case Fenced(left, body, right):
            return left + box_text(body).strip() + right
        case Stack(top, bottom, bar):
            return (
                f"{_grouped(top, '()')}/{_grouped(bottom, '()')}" if bar else f"C({box_text(top)}, {box_text(bottom)})"
            )
        case Scripts(base, lower, upper):
            return box_text(base) + _scripts(lower, upper, small=not is_atom(base, "large"))
        case Radical(body):
            return "√" + _grouped(body, "()")
        case Accent():
            return _accented(box)
        case Array("matrix", rows):
            return "[" + ", ".join("[" + ", ".join(map(box_text, line)) + "]" for line in rows) + "]"
    return "{" + "; ".join(" ".join(map(box_text, line)).strip() for line in box.rows) + "}"


def _accented(box: Accent) -> str:
    match box:
        case Accent(base, "complement"):
            # Plain text cannot tell one bar over AB from a bar over each letter.
            return f"({box_text(base)})ᶜ"
        case Accent(Accent(base, "bar"), "bar"):
            return box_text(base) + "\N{COMBINING DOUBLE OVERLINE}"
    return box_text(box.base) + {"hat": "\u0302", "bar": "\u0304"}[box.mark]


def _grouped(box: Box, brackets: str) -> str:
    text = box_text(box)
    is_single = isinstance(box, Atom | Accent) and " " not in text
    return text if is_single or isinstance(box, Fenced) else brackets[0] + text + brackets[1]


def _scripts(lower: Box | None, upper: Box | None, *, small: bool) -> str:
    below, above = (box_text(part) if part else "" for part in (lower, upper))
    if lower:
        numeric = small and bool(re.fullmatch(r"[0-9]+|\([0-9]+\)", below))
        below = below.translate(_LOWERED) if numeric else "_" + _grouped(lower, "{}").replace(" = ", "=")
    if upper and above not in ("′", "″"):
        numeric = small and bool(re.fullmatch("−?[0-9]+", above) or upper == Atom("sign", "c"))
        above = above.translate(_RAISED) if numeric else "^" + _grouped(upper, "()")
    return above + below if above in ("′", "″") else below + above


def box_lines(box: Box) -> list[str]:
    """A displayed box, which takes several lines if it ends in cases or in a matrix."""
    end = last(box)
    if not isinstance(end, Array):
        return [box_text(box)]
    start, rows = box_text(box).removesuffix(box_text(end)), aligned_rows(end.rows)
    if end.kind == "matrix":
        lines = [f"[ {line} ]" for line in justified(rows)]
    else:
        braces = ["⎧", *"⎪" * (len(rows) - 2), "⎩"] if rows[1:] else ["{"]
        if len(braces) > 2:
            braces[len(braces) // 2] = "⎨"
        lines = [f"{brace} {line}" for brace, line in zip(braces, rows, strict=True)]
    return [start + lines[0], *(" " * text_width(start) + line for line in lines[1:])]


def aligned_rows(rows: tuple[tuple[Box, ...], ...]) -> list[str]:
    """Rows of cells as lines whose columns are aligned."""
    columns = (justified(list(map(box_text, column))) for column in zip(*rows, strict=True))
    return ["   ".join(line).rstrip() for line in zip(*columns, strict=True)]
