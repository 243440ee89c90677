"""The transition diagram of a small chain."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import sympy as sp

from symprob.derivation.figures import Arrow, Diagram
from symprob.derivation.formula import Formula, phrase
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds.chains import MOST_STATES_DRAWN

T = TypeVar("T")


def diagram_of(
    rows: Mapping[T, Mapping[T, sp.Expr]], names: Mapping[T, Formula], stops: Collection[T] = ()
) -> Diagram | None:
    """The moves among the states of these rows. Except at `stops`, what is left over leads to one more, the end."""
    if not 2 <= len(rows) <= MOST_STATES_DRAWN + min(len(stops), 2):
        return None
    place, arrows = {state: number for number, state in enumerate(rows)}, []
    for state, row in rows.items():
        inside = [Arrow(place[state], place[after], chance) for after, chance in row.items() if after in place]
        rest = lowest_terms(1 - sp.Add(*(arrow.probability for arrow in inside)))
        arrows += inside if rest == 0 or state in stops else [*inside, Arrow(place[state], len(rows), rest)]
    end = [phrase("chains.end")] if any(arrow.head == len(rows) for arrow in arrows) else []
    return Diagram((*(names[state] for state in rows), *end), tuple(arrows))
