"""A web page in one file, which needs no network and runs no script."""

import re
from html import escape
from pathlib import Path

from symprob.render import mathml, text
from symprob.render.document import RenderOptions
from symprob.render.elements import Element, Exhibit, Picture, Runs, Style, Title, TypesetTable
from symprob.render.typeset.boxes import EMPTY, Box, Display
from symprob.render.typeset.characters import printable
from symprob.render.typeset.line_breaking import Room, break_lines

_ROOM = Room(40)
_PHONE = Room(20)


def style(options: RenderOptions) -> Style:
    return Style(_ROOM)


def _escaped(words: str) -> str:
    return escape(printable(words))


def _formula(box: Box, *, large: bool) -> str:
    """A formula in parts that each fit on a phone, as a browser breaks no line inside MathML."""
    return "<wbr>".join(mathml.inline_mathml(part, large=large) for part in break_lines(box, _PHONE))


def _sentence(runs: Runs, *, large: bool) -> str:
    return "".join(_escaped(run) if isinstance(run, str) else _formula(run, large=large) for run in runs)


def _exhibit(exhibit: Exhibit, options: RenderOptions) -> str:
    if isinstance(exhibit, Display):
        sides = ("" if side == EMPTY else _formula(side, large=True) for line in exhibit.rows for side in line)
        return f'<div class="aligned">{"".join(f"<span>{side}</span>" for side in sides)}</div>'
    if isinstance(exhibit, TypesetTable):
        header, *body = ([mathml.inline_mathml(cell) for cell in line] for line in exhibit.rows)
        rows = ["<th>" + "<th>".join(header), *("<td>" + "<td>".join(line) for line in body)]
        rules = "stub" if exhibit.has_stub else ""
        rules += " margins" if exhibit.margins else ""
        return f'<table class="{rules}"><tr>{"<tr>".join(rows)}</table>'
    if isinstance(exhibit, Picture) and (image := exhibit.painted("svg")):
        svg = image.decode()
        # Its style sheet would apply to the whole page.
        return re.sub("<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return "<pre>" + "\n".join(map(_escaped, text.sketch_lines(exhibit, options))) + "</pre>"


def render_element(element: Element, options: RenderOptions) -> str:
    if isinstance(element, Title):
        return f"<h2>{_escaped(element.text)}</h2>\n" if element.text else "<hr>\n"
    label = f'<span class="label">{_escaped(element.label)}</span> ' if element.label else ""
    words = label + _sentence(element.runs, large=element.role != "step")
    shown = "".join(f'\n<div class="exhibit">{_exhibit(exhibit, options)}</div>' for exhibit in element.exhibits)
    return f'<div class="{element.role}">{f"<p>{words}</p>" if words else ""}{shown}</div>\n'


def render_document(body: str, options: RenderOptions) -> str:
    """The body with its style sheet and, unless it is a fragment, the rest of a page."""
    sheet = f"<style>\n{(Path(__file__).parent / 'templates' / 'sheet.css').read_text('utf-8')}</style>\n"
    content = f'<div class="symprob">\n{body}</div>\n'
    if options.fragment:
        return sheet + content
    title = re.search("<h2>(.*?)</h2>", body)
    return (
        f'<!DOCTYPE html>\n<html lang="{options.lang}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{title[1] if title else "symprob"}</title>\n<link rel="icon" href="data:,">\n'
        f'{sheet}<body style="max-width: 52rem; margin: 2rem auto; padding: 0 1rem">\n{content}</body>\n</html>\n'
    )
