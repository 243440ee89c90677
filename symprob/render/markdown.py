"""Markdown that GitHub, pandoc and notebooks all read."""

import base64
import re
from itertools import count, pairwise
from urllib.parse import quote

from symprob.render import text
from symprob.render.document import RenderOptions
from symprob.render.elements import Element, Exhibit, Picture, Runs, Style, Title, TypesetTable
from symprob.render.latex_math import box_latex, display_latex
from symprob.render.typeset.boxes import Box, Display
from symprob.render.typeset.characters import printable
from symprob.render.typeset.line_breaking import Room, break_lines

_ROOM = Room(40)
_IMAGE = "data:image/png;base64,"
# GitHub reads a formula as Markdown first: a backslash before punctuation as its own, < as a tag, and * and ` as marks.
_GITHUB_SPELLINGS = {
    r"\,": r"\ ",
    r"\;": r"\ ",
    "<": r"\lt ",
    ">": r"\gt ",
    r"\_": r"\underline{\ }",
    "*": "＊",
    "`": "‘",
}
_GITHUB_SPELLINGS |= {"\\" + sign: rf"\text{{{wide}}}" for sign, wide in zip("#$%&", "＃＄％＆", strict=True)}


def style(options: RenderOptions) -> Style:
    return Style(_ROOM)


def _escaped(words: str) -> str:
    words = re.sub(r"[\\`*_\[\]<>$|#~^&@{}]|^[-+=:]|(?<=-)-", r"\\\g<0>", printable(words))
    return re.sub(r"^(\(?\w+)([.)])(?= |$)", r"\1\\\2", words)


def _safe_for_github(formula: str) -> str:
    formula = re.sub("|".join(map(re.escape, _GITHUB_SPELLINGS)), lambda found: _GITHUB_SPELLINGS[found[0]], formula)
    # An underscore after a bracket or a brace would start emphasis.
    return re.sub(r"(?<![A-Za-z0-9])_", " _ ", formula.replace(r"\\[2ex]", r"\\"))


def _inline(box: Box) -> str:
    # A space before the closing dollar would make it text.
    formulas = (re.sub(" $", " {}", _safe_for_github(box_latex(part))) for part in break_lines(box, _ROOM))
    return " ".join(f"${formula}$" for formula in formulas if formula)


def _sentence(runs: Runs) -> str:
    said = ""
    for before, run in pairwise(("", *runs)):
        part = _escaped(run) if isinstance(run, str) else _inline(run)
        # GitHub sees a formula only after a space, and pandoc none before a digit.
        touches_text = not isinstance(run, str) and said[-1:] not in " ("
        touches_formula = isinstance(run, str) and not isinstance(before, str) and part[:1].isalnum()
        said += f" {part}" if touches_text or touches_formula else part
    return said.strip()


def _exhibit(exhibit: Exhibit, options: RenderOptions) -> str:
    if isinstance(exhibit, Display):
        # Only at the end of a line does GitHub keep a double backslash.
        return "$$\n" + re.sub(r"\\\\ (?:{})?", "\\\\\\\\\n{}", _safe_for_github(display_latex(exhibit))) + "\n$$"
    if isinstance(exhibit, TypesetTable):
        header, *body = ([_inline(cell) for cell in line] for line in exhibit.rows)
        return "\n".join(f"| {' | '.join(line)} |" for line in (header, [":-:"] * len(header), *body))
    if isinstance(exhibit, Picture) and (image := exhibit.painted("png")):
        return f"![]({_IMAGE}{base64.b64encode(image).decode()})"
    return "\n".join(f"    {line}" for line in text.sketch_lines(exhibit, options))


def render_element(element: Element, options: RenderOptions) -> str:
    """A title or a paragraph. Steps are not a list, inside which GitHub shows no displayed formula."""
    if isinstance(element, Title):
        return f"## {_escaped(element.text)}\n\n" if element.text else "* * *\n\n"
    label = element.label if element.role == "premise" or not element.label else f"**{element.label}**"
    parts = (f"{label} {_sentence(element.runs)}".strip(), *(_exhibit(shown, options) for shown in element.exhibits))
    return "".join(f"{part}\n\n" for part in parts if part)


def render_document(body: str, options: RenderOptions) -> str:
    return body


def with_side_files(document: str, stem: str) -> tuple[str, dict[str, bytes]]:
    """The document with its figures as files beside it, which GitHub needs; and those files by name."""
    files, numbers = dict[str, bytes](), count(1)

    def linked(image: re.Match[str]) -> str:
        name = f"{stem}-figure-{next(numbers)}.png"
        files[name] = base64.b64decode(image[1])
        return f"![]({quote(name)})"

    return re.sub(rf"^!\[\]\({_IMAGE}(.*)\)$", linked, document, flags=re.MULTILINE), files
