"""Tables of probabilities and long sums, as they are printed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    abridged,
    joined_by,
    listed,
    phrase,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Chain, Grid, chain, grid
from symprob.exact.logic import is_condition
from symprob.inference.finite.engine.joint_weights import JointWeights
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.model.law_questions import JointTable, Outcome
from symprob.model.problem import Problem
from symprob.thresholds.finite import (
    LARGEST_DENOMINATOR_ACROSS,
    LARGEST_EXACT_DENOMINATOR,
    MOST_COLUMNS_WRITTEN,
    MOST_ROWS_WRITTEN,
)

T = TypeVar("T")


def written_terms(terms: Sequence[T], most: int) -> list[T]:
    """All the terms or, past `most` of them, the first three and the last."""
    return list(terms) if len(terms) <= most else [*terms[:3], terms[-1]]


def with_gap(written: Sequence[object]) -> list[Formula]:
    """Terms or factors, with dots before the last for those that are left out."""
    return [*map(show, written[:-1]), Dots(), show(written[-1])]


def abridged_sum(terms: Sequence[T], most: int, write: Callable[[T], object] = show) -> Formula:
    """The sum of the terms as `write` shows them, with dots for the middle of a long one."""
    written = [write(term) for term in written_terms(terms, most)]
    return total(written if len(terms) <= most else with_gap(written))


def is_long_fraction(value: sp.Expr) -> bool:
    return bool(value.is_Rational and value.q > LARGEST_EXACT_DENOMINATOR)


def rounded_if_long(value: sp.Expr) -> Formula:
    """A probability as it is or, if that is a long fraction, to six significant digits."""
    return rounded_decimal(value) if is_long_fraction(value) else show(value)


def written_point(values: Sequence[object]) -> Formula:
    """One value by itself, and several in brackets."""
    return show(values[0]) if len(values) == 1 else listed(abridged(values, 12), "()")


def table_cell(quantity: sp.Basic, value: sp.Basic) -> Formula:
    """A quantity's value in a table: "yes" or "no" for an event."""
    if is_condition(quantity):
        return phrase("finite.yes") if value else phrase("finite.no")
    return show(value)


def abridged_grid(header: Sequence[object], rows: Sequence[Sequence[object]], most: int) -> Grid:
    """A table whose middle rows are left out if it has too many."""
    return grid(header, rows if len(rows) <= most else [*rows[:4], [Dots()] * len(header), rows[-1]])


def joint_table_grid(problem: Problem, quantities: Sequence[sp.Basic], found: JointWeights) -> Grid:
    """The joint table: across the page for one quantity, with its margins for two, and else a row for each value."""
    keys = list(found.weights)
    sizes = [len(set(column)) for column in zip(*keys, strict=True)]
    two_way = len(sizes) == 2 and sizes[0] <= MOST_ROWS_WRITTEN and sizes[1] <= MOST_COLUMNS_WRITTEN
    wanted = keys if two_way or len(keys) <= MOST_ROWS_WRITTEN else [*keys[:MOST_ROWS_WRITTEN], keys[-1]]
    table = {tuple(map(to_sympy, key)): found.chance(found.weights[key]) for key in wanted}
    if two_way:
        margins = (entry for at, q in enumerate(quantities) for entry in _entries(problem, [q], _margin(table, at)))
        entries = (*_entries(problem, quantities, table), *margins)
        return replace(_two_way_grid(problem, quantities, table), entries=entries)
    entries = _entries(problem, quantities, table) if len(keys) <= MOST_ROWS_WRITTEN else ()
    return replace(_one_way_grid(problem, quantities, table), entries=entries)


def _entries(problem: Problem, quantities: Sequence[sp.Basic], table: JointTable) -> tuple[Chain, ...]:
    def event(values: Outcome) -> Formula:
        return joined_by("comma", (relation(problem.show(q), "=", v) for q, v in zip(quantities, values, strict=True)))

    return tuple(chain(problem.head("P", event(values)), chance) for values, chance in table.items())


def _margin(table: JointTable, place: int) -> JointTable:
    rows = sp.sift(table, lambda values: (values[place],))
    return {value: lowest_terms(sp.Add(*map(table.get, row))) for value, row in rows.items()}


def _one_way_grid(problem: Problem, quantities: Sequence[sp.Basic], table: JointTable) -> Grid:
    names = abridged(map(problem.show, quantities), MOST_COLUMNS_WRITTEN)
    conditional = problem.has_evidence and len(names) == 1 and not isinstance(problem.condition, sp.And)
    letter = problem.head("P", *names) if conditional else Name("P")
    short = all(p.is_Rational and p.q < LARGEST_DENOMINATOR_ACROSS for p in table.values())
    if len(quantities) == 1 and len(table) <= (MOST_COLUMNS_WRITTEN if short else 3):
        return grid([*names, *(table_cell(quantities[0], value) for (value,) in table)], [[letter, *table.values()]])
    rows = [[*abridged(map(table_cell, quantities, key), MOST_COLUMNS_WRITTEN), p] for key, p in table.items()]
    return abridged_grid([*names, letter], rows, MOST_ROWS_WRITTEN)


def _two_way_grid(problem: Problem, quantities: Sequence[sp.Basic], table: JointTable) -> Grid:
    down = list(dict.fromkeys(first for first, _ in table))
    across = [to_sympy(value) for (value,) in sorted_weights(problem, quantities[1:]).weights]
    body = [[table.get((first, second), sp.S.Zero) for second in across] for first in down]
    body.append([lowest_terms(sp.Add(*column)) for column in zip(*body, strict=True)])
    margin = phrase("render.total")
    labels = [*(table_cell(quantities[0], value) for value in down), margin]
    corner = relation(problem.show(quantities[0]), "∖", problem.show(quantities[1]))
    rows = [[label, *row, lowest_terms(sp.Add(*row))] for label, row in zip(labels, body, strict=True)]
    return grid([corner, *(table_cell(quantities[1], value) for value in across), margin], rows, margins=True)
