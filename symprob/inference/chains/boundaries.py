"""The states at which a wait ends, for working that draws them and gives their boundary values."""

import math
from typing import NamedTuple

import sympy as sp

from symprob.exact.logic import substituted
from symprob.inference.chains.analysis import Analysis
from symprob.inference.chains.state_names import remembered
from symprob.inference.chains.transitions import SETTLED, Row, State
from symprob.thresholds.chains import MOST_STATES_SHOWN


class Boundary(NamedTuple):
    """The `values` of the unknown at the absorbing states, and the equations in which those states appear."""

    values: dict[State, sp.Expr]
    rows: dict[State, Row]


def boundary_of(analysis: Analysis, states: list[State]) -> Boundary | None:
    """Only for a mean wait, or a function of the last term, where one term both is the state and ends the wait."""
    transitions, product = analysis.transitions, states[0].product
    needs = transitions.needs(product)
    if analysis.passages or len(states) > MOST_STATES_SHOWN or len(needs.unsettled) != 1:
        return None
    (part,), (track, *others) = needs.unsettled, remembered(transitions, states[0])
    if others or part.stop is None or part.stop.end != math.inf or part.stop.values != (track.at(0),):
        return None
    is_wait = part.kind == "time" and product == part
    if transitions.depths[track] != 1 or not (is_wait or (part.kind == "value" and part.body.formula == track.at(0))):
        return None
    boundary = Boundary({}, {})
    for state in states:
        row = boundary.rows[state] = {SETTLED: sp.S.One} if is_wait else {}
        memory = dict(zip(needs.tracks, state.memory, strict=True))
        for terms, chance in transitions.draws(transitions.turning_times[-1], memory):
            after = state._replace(memory=tuple((memory | {track: (terms[track],)}).values()))
            ends = substituted(part.stop.formula, {track.at(0): terms[track]})
            if ends is not (sp.false if after in states else sp.true):
                return None
            if ends:
                boundary.values[after] = sp.S.Zero if is_wait else substituted(product, {part: terms[track]})
            row[after] = row.get(after, sp.S.Zero) + chance
    return boundary if boundary.values else None
