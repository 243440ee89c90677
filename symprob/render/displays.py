"""The lines of a step as displayed formulas, tables and pictures, aligned and broken to fit the page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from symprob.derivation.formula import (
    Approximate,
    CaseList,
    Formula,
    Listed,
    Name,
    Relation,
    WithClauses,
    is_rounded,
    phrase,
    relation,
)
from symprob.derivation.steps import Chain, Grid, Line
from symprob.render.elements import Exhibit, Picture, TypesetTable
from symprob.render.probability_tables import stated_grid
from symprob.render.rearrangement import are_rearranged, each_form_once
from symprob.render.text import inline
from symprob.render.text_math import box_text
from symprob.render.typeset.boxes import COMMA, EMPTY, Array, Atom, Box, Display, has_array, last, row
from symprob.render.typeset.event_notation import case_words, unnested_cases
from symprob.render.typeset.line_breaking import Room, break_lines
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import MOST_CASE_LINES

_INDENT = Atom("text", "    ")
_GAP = Atom("text", "  ")
_CELL_PADDING = Atom("text", "   ")


def exhibits(line: Line, composer: Typesetter) -> Iterator[Exhibit]:
    """What shows one line of a step; a wide table takes several."""
    if isinstance(line, Chain):
        yield from _chain_displays(line, composer)
    elif isinstance(line, Relation) and line.signs == ("=",) and isinstance(composer.resolved(line.sides[1]), CaseList):
        yield from _chain_displays(Chain(line.sides[0], line.sides[1:]), composer)
    elif table := declared_table(line, composer):
        yield from _tables(table, composer)
    elif isinstance(line, Formula):
        yield from _chain_displays(Chain(line, ()), composer)
    elif isinstance(line, Grid):
        yield from _tables(line, composer)
    else:
        from symprob.render.figures.chart_data import chart_of

        yield Picture(chart_of(line, composer.small))


def side_by_side(shown: Iterable[Exhibit], room: Room) -> Iterator[Exhibit]:
    """The exhibits, with short formulas sharing a line."""
    for is_short, run in groupby(shown, lambda each: _is_short_line(each, room.scaled(0.35))):
        if not is_short:
            yield from run
            continue
        lines: list[Box] = []
        for box in dict.fromkeys(each.rows[0][1] for each in run if isinstance(each, Display)):
            fits = lines and room.scaled(0.85).holds(joined := row(lines[-1], COMMA, _GAP, box))
            lines[len(lines) - bool(fits) :] = [joined if fits else box]
        yield from (Display(((EMPTY, line),)) for line in lines)


def _is_short_line(shown: Exhibit, room: Room) -> bool:
    """Whether it is one short formula, with no comma that another after it could be confused with."""
    if not isinstance(shown, Display) or shown.rows[1:] or has_array(box := shown.rows[0][1]):
        return False
    return room.holds(box) and "," not in re.sub(r"\(.*\)", "", box_text(box))


def declared_table(line: Line, composer: Typesetter) -> Grid | None:
    """`X ~ {value: probability, ...}` as a table; None for any other line."""
    if not isinstance(line, Relation) or line.signs != ("~",):
        return None
    names, law = map(composer.resolved, line.sides)
    copies = isinstance(names, Listed) and not names.brackets and len(names.items) > 1
    return None if copies else stated_grid(names, law, Name("P"))


def shortened_chain(line: Line, opening: int) -> Line:
    """A chain with only its `opening` links and its last."""
    if not isinstance(line, Chain) or (any(map(is_rounded, line.links[:-1])) and not is_rounded(line.links[-1])):
        return line
    return Chain(line.head, (*line.links[:opening], *line.links[opening:][-1:]))


def chain_boxes(chain: Chain, composer: Typesetter) -> list[Box]:
    """A chain's head as a box, then each link after its = or ≈. A link that adds nothing is dropped."""
    links, clauses = zip(*(_without_where(composer.resolved(link)) for link in (chain.head, *chain.links)), strict=True)
    # One "where" that serves the whole chain goes at its end, lest the next link seem to continue it.
    shared = set(clauses) - {None}
    links = links if len(shared) == 1 else (chain.head, *chain.links)
    links = each_form_once(links, composer)
    boxes = [composer.box(links[0])]
    for before, link in pairwise(links):
        # Arithmetic on rounded numbers comes only near the exact value.
        follows_rounding = before is not links[0] and not isinstance(before, Approximate) and is_rounded(before)
        is_near = is_rounded(link) or (follows_rounding and link is links[-1])
        if box_text(box := composer.box(link)) != box_text(composer.box(before)):
            boxes.append(row(Atom("relation", "≈" if is_near else "="), box))
    if len(shared) == 1:
        boxes[-1] = row(boxes[-1], composer.box(phrase("render.where", formula=Name(""), clauses=shared.pop())))
    return boxes


def _without_where(link: Formula) -> tuple[Formula, Formula | None]:
    if isinstance(link, WithClauses):
        return dict(link.words)["formula"], dict(link.words)["clauses"]
    return link, None


def _chain_displays(chain: Chain, composer: Typesetter) -> Iterator[Display]:
    """A chain or, if it ends in cases that might not fit on a page, a display for each of them."""
    room, composer = composer.room, replace(composer, room=composer.room.scaled(0.85))
    head, *links = chain_boxes(_simplified_in_rows(chain, composer), composer)
    end, cases = last([head, *links][-1]), composer.resolved([chain.head, *chain.links][-1])
    if not (links and isinstance(cases, CaseList) and isinstance(end, Array) and len(end.rows) > MOST_CASE_LINES):
        yield _aligned_chain(head, links, room)
        return
    if links[:-1]:
        yield _aligned_chain(head, links[:-1], room)
    for value, condition in unnested_cases(composer, cases):
        when = row(COMMA, _INDENT, composer.small.box(case_words(condition)))
        yield _aligned_chain(head, [row(Atom("relation", "="), composer.box(value), when)], room)


def _simplified_in_rows(chain: Chain, composer: Typesetter) -> Chain:
    """A chain that ends in the same cases twice, with each formula simplified in its own row if that fits."""
    match [composer.resolved(link) for link in chain.links[-2:]]:
        case [CaseList(worked), CaseList(simplest)] if [row[1] for row in worked] == [row[1] for row in simplest]:
            pairs = zip(worked, simplest, strict=True)
            merged = CaseList(tuple((_simplification(old, new, composer), case) for (old, case), (new, _) in pairs))
            if all(composer.room.scaled(0.7).holds(composer.box(formula)) for formula, _ in merged.cases):
                return Chain(chain.head, (*chain.links[:-2], merged))
    return chain


def _simplification(old: Formula, new: Formula, composer: Typesetter) -> Formula:
    is_same = inline(old) == inline(new) or are_rearranged(old, new, composer)
    return new if is_same else relation(old, "=", new)


def _aligned_chain(head: Box, links: Sequence[Box], room: Room) -> Display:
    """Links on one line if they fit, and else aligned on their signs: beside a short head, or under a long one."""
    if room.holds(row(head, *links)):
        return Display(((EMPTY, row(head, *links)),))
    beside = room.less(head)
    if links and room.scaled(0.4 if all(map(beside.holds, links)) else 0.25).holds(head):
        start, *rest = lines = _fill_lines(links, beside)
        if all(map(beside.holds, lines)):
            return Display(((head, start), *((EMPTY, line) for line in rest)))
    lines = [*_fill_lines([head], room), *(row(_INDENT, line) for line in _fill_lines(links, room.less(_INDENT)))]
    return Display(tuple((EMPTY, line) for line in lines))


def _fill_lines(links: Sequence[Box], room: Room) -> list[Box]:
    lines: list[Box] = []
    rest: list[Box] = []
    for link in links:
        if lines and not rest and room.scaled(0.3).holds(link) and room.holds(row(lines[-1], link)):
            lines[-1] = row(lines[-1], link)
        else:
            start, *rest = [link] if room.holds(link) else break_lines(link, room.less(_INDENT))
            lines += [start, *(row(_INDENT, line) for line in rest)]
    return lines


def _tables(grid: Grid, composer: Typesetter) -> Iterator[TypesetTable]:
    """The grid, cut into runs of columns that fit; each repeats the first column."""
    lines = [line for line in (grid.header, *grid.rows) if line]
    size, room = max(map(len, lines)), composer.room
    styles = [replace(composer.small, numbers=numbers) for numbers in composer.numbers.for_columns(grid, size)]
    cells = [[*map(Typesetter.box, styles, line), *[EMPTY] * (size - len(line))] for line in lines]
    # Books set a list of short pairs across the page.
    across = (
        size == 2 and not grid.margins and all(room.scaled(0.15).holds(cell) for line in cells[1:] for cell in line)
    )
    stub, *columns = map(tuple, cells) if across and grid.header else zip(*cells, strict=True)
    runs: list[list[tuple[Box, ...]]] = [[stub]]
    for column in columns:
        widest = (max(part, key=room.measure) for part in (*runs[-1], column))
        if len(runs[-1]) > 1 and not room.holds(row(*(row(cell, _CELL_PADDING) for cell in widest))):
            runs.append([stub])
        runs[-1].append(column)
    for run in runs:
        yield TypesetTable(tuple(zip(*run, strict=True)), grid.margins and run is runs[-1])
