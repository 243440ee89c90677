"""The working for a small linear system, in which each unknown is a combination of the others."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, relation
from symprob.inference.chains.state_names import linear_sum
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
    lines = []
    for unknown, row in rows.items():
        collected = with_unknowns_replaced(row, {**known, **solved})
        rest = 1 - collected.get(unknown, sp.S.Zero)
        solved[unknown] = {other: lowest_terms(x / rest) for other, x in collected.items() if other != unknown}
        before, after = (relation(name(unknown), "=", linear_sum(form, name)) for form in (collected, solved[unknown]))
        if collected != row and before != after:
            lines.append(relation(before, "implies", after))
        elif solved[unknown] != row:
            lines.append(after)
    return solved, lines
