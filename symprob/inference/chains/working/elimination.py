"""The working for a small linear system, in which each unknown is a combination of the others."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, relation
from symprob.inference.chains.states.transitions import SETTLED
from symprob.inference.chains.working.state_names import linear_sum
from symprob.inference.finite.engine.weights import lowest_terms

Combination = Mapping[Any, sp.Expr]
"""The factor of each unknown."""


def with_unknowns_replaced(row: Combination, values: Mapping[Any, Combination]) -> Combination:
    """The combination after each of these unknowns in turn has been put in."""
    collected = dict(row)
    for unknown, value in values.items():
        if (factor := collected.pop(unknown, None)) is not None:
            collected |= {other: lowest_terms(collected.get(other, 0) + factor * x) for other, x in value.items()}
    return {unknown: factor for unknown, factor in collected.items() if factor != 0}


def eliminate_in_order(
    rows: Mapping[Any, Combination], name: Callable[[Any], Formula], known: Mapping[Any, Combination]
) -> tuple[dict[Any, Combination], list[Formula]]:
    """Each unknown in terms of those after it, and a line for each equation that this changes."""
    solved: dict[Any, Combination] = {}
    lines: list[Formula] = []

    def with_values_put_in(row: Combination) -> Formula:
        """The row's terms, each with its latest value, for which a line comes first if none has shown it."""
        for earlier in (x for x in row if x in solved and not solved.keys().isdisjoint(solved[x])):
            before = with_values_put_in(solved[earlier])
            solved[earlier] = with_unknowns_replaced(solved[earlier], solved)
            lines.append(_equation(name(earlier), before, linear_sum(solved[earlier], name)))
        values = {**known, **solved}
        return linear_sum(row, lambda x: linear_sum(values[x], name) if x in values else name(x))

    for unknown, row in rows.items():
        # Boundary values go in without remark.
        terms = with_unknowns_replaced(row, {x: value for x, value in known.items() if value[SETTLED] in (0, 1)})
        written = with_values_put_in(terms)
        collected = with_unknowns_replaced(row, {**known, **solved})
        rest = 1 - collected.get(unknown, sp.S.Zero)
        solved[unknown] = {other: lowest_terms(x / rest) for other, x in collected.items() if other != unknown}
        right = linear_sum(solved[unknown], name)
        if unknown in collected:
            before, after = (relation(name(unknown), "=", side) for side in (written, right))
            lines.append(relation(before, "implies", after))
        elif solved[unknown] != row:
            lines.append(_equation(name(unknown), written, right))
    return solved, lines


def _equation(unknown: Formula, written: Formula, collected: Formula) -> Formula:
    return relation(unknown, *(() if written == collected else ("=", written)), "=", collected)
