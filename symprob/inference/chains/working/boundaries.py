"""The states at which a wait ends, for working that draws them and gives their boundary values."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symprob.exact.logic import substituted
from symprob.inference.chains.equations.analysis import Analysis
from symprob.inference.chains.equations.walks import awaited_event
from symprob.inference.chains.states.residuals import residual
from symprob.inference.chains.states.tracks import Track, track_values_in
from symprob.inference.chains.states.transitions import SETTLED, Row, State, Transitions
from symprob.inference.chains.working.state_names import is_product_of_indicators, remembered
from symprob.thresholds.chains import MOST_STATES_SHOWN


class Boundary(NamedTuple):
    """The `values` of the unknown at the absorbing states, and the equations in which those states appear."""

    values: dict[State, sp.Expr]
    rows: dict[State, Row]
    is_wait: bool


def boundary_of(analysis: Analysis, states: list[State]) -> Boundary | None:
    """For a mean wait, a function of the last term, ever arriving or a race, where one term is the state."""
    transitions, product = analysis.transitions, states[0].product
    needs = transitions.needs(product)
    if analysis.passages or len(states) > MOST_STATES_SHOWN:
        return None
    if len(needs.unsettled) != 1:
        return _boundary_of_race(analysis, states)
    (part,), (track, *others) = needs.unsettled, remembered(transitions, states[0])
    event = awaited_event(part)
    if others or event is None or track_values_in(event) != (track.at(0),) or transitions.depths[track] != 1:
        return None
    is_wait = part.kind == "time" and product == part
    is_last_term = part.kind == "value" and part.body.formula == track.at(0)
    on_arrival = sp.S.Zero if is_wait else residual(product, {part: part + 1})
    if not (is_wait or is_last_term or (part.kind == "total" and on_arrival.is_number)):
        return None
    boundary = Boundary({}, {}, is_wait)
    for state in states:
        row = boundary.rows[state] = {SETTLED: sp.S.One} if is_wait else {}
        for term, after, chance in _moves(transitions, state, track):
            ends = substituted(event, {track.at(0): term})
            if ends is not (sp.false if after in states else sp.true):
                return None
            if ends:
                boundary.values[after] = substituted(product, {part: term}) if is_last_term else on_arrival
            row[after] = chance
    return boundary if boundary.values else None


def _moves(transitions: Transitions, state: State, track: Track) -> Iterator[tuple[sp.Basic, State, sp.Expr]]:
    """Each next term of the one track that is remembered, the state that holds it, and its probability."""
    for term, chance in transitions.next_terms(transitions.turning_times[-1], state, track).items():
        yield term, state._replace(memory=tuple((transitions.memory_of(state) | {track: (term,)}).values())), chance


def _boundary_of_race(analysis: Analysis, states: list[State]) -> Boundary | None:
    """For an event about several waits, if each state outside these settles it one way, however it is reached."""
    transitions, time = analysis.transitions, analysis.transitions.turning_times[-1]
    track, *others = remembered(transitions, states[0])
    if others or transitions.depths[track] != 1 or not is_product_of_indicators(states[0].product):
        return None
    boundary = Boundary({}, {}, is_wait=False)
    for state in states:
        row = boundary.rows[state] = {}
        for term, after, chance in _moves(transitions, state, track):
            moved, row[after] = transitions.row(time, state, ((track, term),)), chance
            value = None if after in states else boundary.values.setdefault(after, sp.S.One if moved else sp.S.Zero)
            if moved != ({after: chance} if value is None else {SETTLED: chance} if value == 1 else {}):
                return None
    return boundary if boundary.values else None
