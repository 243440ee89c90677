"""Tables of probabilities as they are printed."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, abridged, listed, phrase, show
from symprob.derivation.steps import Grid, grid
from symprob.exact.logic import is_condition
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import Chances, ordered
from symprob.model.problem import Problem

_WIDEST = 8
_LONGEST = 16
_LONGEST_ENTRY = 12


def cell(quantity: sp.Basic, value: sp.Basic) -> Formula:
    if is_condition(quantity):
        return phrase("finite.yes") if value else phrase("finite.no")
    return show(value)


def long_grid(header: Sequence[object], rows: Sequence[Sequence[object]], most: int = _LONGEST) -> Grid:
    """A table whose middle rows are left out if it has too many."""
    return grid(header, rows if len(rows) <= most else [*rows[:4], [Dots()] * len(header), rows[-1]])


def law_grid(problem: Problem, quantities: Sequence[sp.Basic]) -> Grid:
    """The joint table: across the page for one quantity, with its margins for two, and else a row for each value."""
    found = ordered(problem, quantities)
    keys = list(found.weights)
    columns = [list(dict.fromkeys(column)) for column in zip(*keys, strict=True)]
    square = len(columns) == 2 and len(columns[0]) <= _LONGEST and len(columns[1]) <= _WIDEST
    wanted = keys if square or len(keys) <= _LONGEST else [*keys[:_LONGEST], keys[-1]]
    table = {tuple(map(symbolic, key)): found.chance(found.weights[key]) for key in wanted}
    if square:
        across = [symbolic(value) for (value,) in ordered(problem, quantities[1:]).weights]
        return _with_margins(problem, quantities, table, across)
    names, letter = abridged(map(problem.show, quantities), _WIDEST), Name("P")
    short = all(p.is_Rational and p.q < 10**_LONGEST_ENTRY for p in table.values())
    if len(quantities) == 1 and len(keys) <= (_WIDEST if short else 3):
        return grid([*names, *(cell(quantities[0], value) for (value,) in table)], [[letter, *table.values()]])
    rows = [[*abridged(map(cell, quantities, key), _WIDEST), p] for key, p in table.items()]
    return long_grid([*names, letter], rows)


def _with_margins(problem: Problem, quantities: Sequence[sp.Basic], table: Chances, across: list[sp.Basic]) -> Grid:
    down = list(dict.fromkeys(first for first, _ in table))
    body = [[table.get((first, second), sp.S.Zero) for second in across] for first in down]
    body.append([neat(sp.Add(*column)) for column in zip(*body, strict=True)])
    margin = phrase("finite.margin")
    labels = [*(cell(quantities[0], value) for value in down), margin]
    corner = phrase("finite.corner", down=problem.show(quantities[0]), across=problem.show(quantities[1]))
    rows = [[label, *row, neat(sp.Add(*row))] for label, row in zip(labels, body, strict=True)]
    return grid([corner, *(cell(quantities[1], value) for value in across), margin], rows, margins=True)


def point(values: Sequence[object]) -> Formula:
    """One value by itself, and several in brackets."""
    return show(values[0]) if len(values) == 1 else listed(abridged(values, 12), "()")
