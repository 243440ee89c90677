"""Tables of probabilities and long sums, as they are printed."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, abridged, listed, phrase, show, total
from symprob.derivation.steps import Grid, grid
from symprob.exact.logic import is_condition
from symprob.inference.finite.engine.tally import Tally
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import Chances, ordered
from symprob.model.problem import Problem
from symprob.thresholds.finite import LARGEST_DENOMINATOR_ACROSS, MOST_COLUMNS_WRITTEN, MOST_ROWS_WRITTEN

T = TypeVar("T")


def written_terms(terms: Sequence[T], most: int) -> list[T]:
    """All the terms or, past `most` of them, the first three and the last."""
    return list(terms) if len(terms) <= most else [*terms[:3], terms[-1]]


def with_gap(written: Sequence[object]) -> list[Formula]:
    """Terms or factors, with dots before the last for those that are left out."""
    return [*map(show, written[:-1]), Dots(), show(written[-1])]


def added(terms: Sequence[T], most: int, write: Callable[[T], object] = show) -> Formula:
    """The sum of the terms as `write` shows them, with dots for the middle of a long one."""
    written = [write(term) for term in written_terms(terms, most)]
    return total(written if len(terms) <= most else with_gap(written))


def point(values: Sequence[object]) -> Formula:
    """One value by itself, and several in brackets."""
    return show(values[0]) if len(values) == 1 else listed(abridged(values, 12), "()")


def cell(quantity: sp.Basic, value: sp.Basic) -> Formula:
    """A quantity's value in a table: "yes" or "no" for an event."""
    if is_condition(quantity):
        return phrase("finite.yes") if value else phrase("finite.no")
    return show(value)


def long_grid(header: Sequence[object], rows: Sequence[Sequence[object]], most: int) -> Grid:
    """A table whose middle rows are left out if it has too many."""
    return grid(header, rows if len(rows) <= most else [*rows[:4], [Dots()] * len(header), rows[-1]])


def law_grid(problem: Problem, quantities: Sequence[sp.Basic], found: Tally) -> Grid:
    """The joint table: across the page for one quantity, with its margins for two, and else a row for each value."""
    keys = list(found.weights)
    sizes = [len(set(column)) for column in zip(*keys, strict=True)]
    two_way = len(sizes) == 2 and sizes[0] <= MOST_ROWS_WRITTEN and sizes[1] <= MOST_COLUMNS_WRITTEN
    wanted = keys if two_way or len(keys) <= MOST_ROWS_WRITTEN else [*keys[:MOST_ROWS_WRITTEN], keys[-1]]
    table = {tuple(map(symbolic, key)): found.chance(found.weights[key]) for key in wanted}
    if two_way:
        return _two_way_grid(problem, quantities, table)
    names, letter = abridged(map(problem.show, quantities), MOST_COLUMNS_WRITTEN), Name("P")
    short = all(p.is_Rational and p.q < LARGEST_DENOMINATOR_ACROSS for p in table.values())
    if len(quantities) == 1 and len(keys) <= (MOST_COLUMNS_WRITTEN if short else 3):
        return grid([*names, *(cell(quantities[0], value) for (value,) in table)], [[letter, *table.values()]])
    rows = [[*abridged(map(cell, quantities, key), MOST_COLUMNS_WRITTEN), p] for key, p in table.items()]
    return long_grid([*names, letter], rows, MOST_ROWS_WRITTEN)


def _two_way_grid(problem: Problem, quantities: Sequence[sp.Basic], table: Chances) -> Grid:
    down = list(dict.fromkeys(first for first, _ in table))
    across = [symbolic(value) for (value,) in ordered(problem, quantities[1:]).weights]
    body = [[table.get((first, second), sp.S.Zero) for second in across] for first in down]
    body.append([neat(sp.Add(*column)) for column in zip(*body, strict=True)])
    margin = phrase("finite.margin")
    labels = [*(cell(quantities[0], value) for value in down), margin]
    corner = phrase("finite.corner", down=problem.show(quantities[0]), across=problem.show(quantities[1]))
    rows = [[label, *row, neat(sp.Add(*row))] for label, row in zip(labels, body, strict=True)]
    return grid([corner, *(cell(quantities[1], value) for value in across), margin], rows, margins=True)
