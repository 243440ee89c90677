"""The lines of a step as displayed formulas, tables and pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symprob.derivation.formula import Formula, Numeral
from symprob.derivation.steps import Chain, Grid, Line
from symprob.render.elements import Display, Exhibit, Picture, Table
from symprob.render.typeset.boxes import EMPTY, Atom, Box, row
from symprob.render.typeset.breaking import Room, broken
from symprob.render.typeset.composer import Composer

_INDENT = Atom("text", "    ")
_CELL_PADDING = Atom("text", "   ")


def exhibits(line: Line, composer: Composer) -> Iterator[Exhibit]:
    """What shows one line of a step; a wide table takes several."""
    if isinstance(line, Chain):
        yield chain_display(line, composer)
    elif isinstance(line, Formula):
        yield chain_display(Chain(line, ()), composer)
    elif isinstance(line, Grid):
        yield from _tables(line, composer)
    else:
        from symprob.render.figures.charts import chart_of

        yield Picture(chart_of(line, composer.small))


def is_rounded(formula: Formula) -> bool:
    return any(isinstance(node, Numeral) and node.rounded for node in formula.walk())


def linked(chain: Chain, composer: Composer) -> list[Box]:
    """The head, then each link after its sign. A link that prints like the one before it is dropped."""
    boxes, previous = [composer.box(chain.head)], composer.box(chain.head)
    for link in chain.links:
        if (box := composer.box(link)) != previous:
            boxes.append(row(Atom("relation", "≈" if is_rounded(link) else "="), box))
            previous = box
    return boxes


def chain_display(chain: Chain, composer: Composer) -> Display:
    """A chain on one line if it fits, and else aligned on its signs."""
    room = composer.room
    head, *links = linked(chain, replace(composer, room=room.scaled(0.85)))
    if room.holds(row(head, *links)):
        return Display(((EMPTY, row(head, *links)),))
    if (
        links
        and room.scaled(0.4).holds(head)
        and all(room.less(head).holds(line) for line in _lines(links, room.less(head)))
    ):
        start, *rest = _lines(links, room.less(head))
        return Display(((head, start), *((EMPTY, line) for line in rest)))
    lines = [*_lines([head], room), *(row(_INDENT, line) for line in _lines(links, room.less(_INDENT)))]
    return Display(tuple((EMPTY, line) for line in lines))


def _lines(links: Sequence[Box], room: Room) -> list[Box]:
    lines: list[Box] = []
    for link in links:
        if lines and room.scaled(0.3).holds(link) and room.holds(row(lines[-1], link)):
            lines[-1] = row(lines[-1], link)
        else:
            start, *rest = [link] if room.holds(link) else broken(link, room.less(_INDENT))
            lines += [start, *(row(_INDENT, line) for line in rest)]
    return lines


def _tables(grid: Grid, composer: Composer) -> Iterator[Table]:
    """The grid, cut into runs of columns that fit; each repeats the first column."""
    lines = [line for line in (grid.header, *grid.rows) if line]
    size, room = max(map(len, lines)), composer.room
    cells = [[*map(composer.small.box, line), *[EMPTY] * (size - len(line))] for line in lines]
    stub, *columns = zip(*cells, strict=True)
    runs: list[list[tuple[Box, ...]]] = [[stub]]
    for column in columns:
        widest = (max(part, key=room.measure) for part in (*runs[-1], column))
        if len(runs[-1]) > 1 and not room.holds(row(*(row(cell, _CELL_PADDING) for cell in widest))):
            runs.append([stub])
        runs[-1].append(column)
    for run in runs:
        yield Table(tuple(zip(*run, strict=True)), grid.margins and run is runs[-1])
