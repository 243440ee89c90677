"""LaTeX, as a whole document or as a fragment of one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from symprob.render.document import RenderOptions
from symprob.render.elements import Element, Exhibit, Paragraph, Style, Title, TypesetTable, Verbatim
from symprob.render.latex_math import box_latex, display_latex
from symprob.render.latex_text import escape_latex
from symprob.render.typeset.boxes import Box, Display, ems, is_tall
from symprob.render.typeset.line_breaking import Room, break_lines

_Row = TypeVar("_Row")
_TEMPLATES = Path(__file__).parent / "templates"
_ROOM = Room(39)
# Past this width, which is only an estimate, TeX measures a formula and shrinks it if it must.
_SURELY_FITS = 35
_ROWS_A_TABLE = 30
_ROWS_A_DISPLAY = 12
CHINESE = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
# Roman and circled numbers and shapes, which `templates/chinese.tex` takes from the Chinese font.
_IN_CHINESE_FONTS = f"{CHINESE.pattern}|[\u2103\u2160-\u217f\u2460-\u24ff\u25a0-\u25cf]"
# The scripts of India, Thai and Lao, for each of which `templates/scripts.tex` looks for a font of its own.
_UNICODE_BLOCKS = [f"{chr(start)}-{chr(start + 127)}" for start in range(0x900, 0xF00, 128)]
_SCRIPT = "|".join(f"[{block}][{block}\u200c\u200d]*" for block in _UNICODE_BLOCKS)
BEYOND_LATIN = re.compile("[^\x00-\u017f‘’“”–—]")
# A word in one of those scripts, or a run of other characters that the main font may lack.
_RARE = re.compile(f"({_SCRIPT})|(?:(?!{_SCRIPT}){BEYOND_LATIN.pattern})+")
_RARE_BESIDE_CHINESE = re.compile(f"({_SCRIPT})|(?:(?!{_SCRIPT}|{_IN_CHINESE_FONTS}){BEYOND_LATIN.pattern})+")


def math(word: Any, lang: str = "en", *, whole: bool = False) -> str:
    r"""A formula, or any value, as the inside of `$...$`.

    >>> import sympy as sp
    >>> print(math(1 - sp.Symbol("theta") / 2))
    1 - \frac{\theta}{2}
    """
    from symprob.derivation.formula import show
    from symprob.render.typeset.typesetter import Typesetter

    return box_latex(Typesetter(lang, whole=whole).box(show(word)))


def style(options: RenderOptions) -> Style:
    return Style(_ROOM)


def _inline(box: Box, large: bool, share: float) -> str:
    # Parts short enough to move to the next line, as TeX does not break inside brackets or after a comma.
    parts = [
        rf"\displaystyle {box_latex(part)}" if large and is_tall(part) else box_latex(part)
        for part in break_lines(box, _ROOM.scaled(share))
    ]
    # TeX puts no space after a comma that ends a formula.
    parts = [rf"{part}\," if part.endswith(",") and part is not parts[-1] else part for part in parts]
    # An empty group makes a sign at the start of a part binary, which it is not after a comma.
    openings = ["", *("" if part.endswith((r"\;", r",\,")) else "{}" for part in parts)]
    return r"\allowbreak".join(f"${opening}{part}$" for opening, part in zip(openings, parts, strict=False) if part)


def _sentence(paragraph: Paragraph) -> str:
    large = paragraph.role != "step"
    # A formula in a question is kept whole if a line has room for it.
    share = 0.75 if paragraph.role == "question" else 0.45
    return "".join(escape_latex(run) if isinstance(run, str) else _inline(run, large, share) for run in paragraph.runs)


def _paged(rows: Sequence[_Row], most: int) -> list[Sequence[_Row]]:
    """The rows in runs, between which a page may end."""
    return [rows[start : start + most] for start in range(0, len(rows), most)]


def _shrunk_to_fit(display: Display) -> str:
    if sum(max(map(ems, side)) for side in zip(*display.rows, strict=True)) > _SURELY_FITS:
        return rf"\symprobfit{{$\displaystyle {display_latex(display)}$}}"
    # After a line break, a bracket would start its option.
    return re.sub(r"^\[", "{}[", display_latex(display))


def _tables(table: TypesetTable) -> Iterator[str]:
    header, *body = (" & ".join(f"${box_latex(cell) or '{}'}$" for cell in line) + r" \\" for line in table.rows)
    columns = ("c|" if table.has_stub else "c") + "c" * (len(table.rows[0]) - 1)
    if table.margins:
        columns, body[-1] = columns[:-1] + "|c", r"\hline " + body[-1]
    for rows in _paged(body, _ROWS_A_TABLE) or [[]]:
        yield "\n".join((rf"\begin{{tabular}}{{{columns}}}", header, r"\hline", *rows, r"\end{tabular}"))


def _exhibit_blocks(exhibit: Exhibit) -> Iterator[str]:
    match exhibit:
        case TypesetTable():
            yield from _tables(exhibit)
        case Verbatim(lines):
            rows = (escape_latex(line).replace(" ", "~") for line in lines)
            yield r"\ttfamily\small\begin{tabular}{@{}l}" + r"\\{}".join(rows) + r"\end{tabular}"
        case Display():
            yield display_latex(exhibit)
        case _:
            from symprob.render.figures.tikz import tikz

            yield tikz(exhibit.chart)


def _exhibits(exhibits: tuple[Exhibit, ...]) -> Iterator[str]:
    for _, group in groupby(exhibits, type):
        run = list(group)
        parts = [rows for shown in run if isinstance(shown, Display) for rows in _paged(shown.rows, _ROWS_A_DISPLAY)]
        if formulas := [_shrunk_to_fit(Display(tuple(rows))) for rows in parts]:
            yield "\\begin{gather*}\n" + " \\displaybreak[0]\\\\\n".join(formulas) + "\n\\end{gather*}"
        else:
            yield from (f"\\symprobexhibit{{{block}}}" for exhibit in run for block in _exhibit_blocks(exhibit))


def paragraph_text(paragraph: Paragraph) -> str:
    """A paragraph's sentence, and then what it introduces, with no macro of ours."""
    shown = (rf"\[ {block} \]" for exhibit in paragraph.exhibits for block in _exhibit_blocks(exhibit))
    return "\n".join((_sentence(paragraph), *shown))


def render_element(element: Element, options: RenderOptions) -> str:
    """A title or a paragraph, in the macros of `templates/macros.tex`."""
    if isinstance(element, Title):
        return f"\n\\symprobtitle{{{escape_latex(element.text)}}}\n" if element.text else "\n\\symprobrule\n"
    body = "\n".join(filter(None, (_sentence(element), *_exhibits(element.exhibits))))
    if element.role == "prose":
        return f"\n{body}\n\n"
    return f"\\symprob{element.role}{{{escape_latex(element.label)}}}{{{body}}}\n"


def render_document(body: str, options: RenderOptions) -> str:
    """The body with the macros that it uses and, unless it is a fragment, a preamble."""
    chinese = CHINESE.search(body)
    macros = (_TEMPLATES / "macros.tex").read_text("utf-8")
    packages = ["amsmath", "amssymb", "graphicx"]
    if r"\begin{tikzpicture}" in body:
        packages.append("tikz")
    if options.fragment:
        return f"% Needs the packages {', '.join([*packages, 'xeCJK'] if chinese else packages)}.\n{macros}{body}"
    with_fonts = (_RARE_BESIDE_CHINESE if chinese else _RARE).sub(_in_own_font, body)
    needed = {"page": True, "chinese": chinese, "scripts": with_fonts != body}
    preamble = "".join((_TEMPLATES / f"{name}.tex").read_text("utf-8") for name in needed if needed[name])
    uses = f"\\usepackage{{{','.join(packages)}}}\n"
    return f"{preamble}{uses}{macros}\\begin{{document}}\n{with_fonts or r'~'}\n\\end{{document}}\n"


def _in_own_font(word: re.Match[str]) -> str:
    if word[1] and (name := unicodedata.name(word[1][0], "")):
        return rf"\symprobscript{{{name.split()[0].title()}}}{{{word[0]}}}"
    return rf"\symprobrare{{{word[0]}}}"
