"""The mean of a quantity that is read off a path: forward over the times that it names, then first-step equations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symprob.errors import Unsolved
from symprob.inference.chains.equations.absorption import FirstStepSolution, solve_equations
from symprob.inference.chains.equations.powers import Recurrence, after_steps, reached_rows
from symprob.inference.chains.equations.walks import Corridor, KnownWait, known_wait
from symprob.inference.chains.states.transitions import SETTLED, Row, State, Transitions
from symprob.inference.chains.states.unsettled import FAR
from symprob.thresholds.chains import LEAST_WIDTH_OF_RUIN, MOST_STATES_IN_FORMULA


class Stretch(NamedTuple):
    """Some `steps` from a turning `time` on, which all have the same equations."""

    time: int
    steps: int


@dataclass(frozen=True)
class Analysis:
    """The weights before each stretch and after the last, and the equations of the states that then remain."""

    transitions: Transitions
    stretches: list[Stretch]
    weights: list[Row]
    rows: dict[State, Row]
    passages: dict[State, KnownWait]
    solution: FirstStepSolution

    def whole_wait(self) -> KnownWait | None:
        """The question as a passage, a ruin or a collection, if it is no more than that."""
        if list(self.weights[-1].values()) != [1] or SETTLED in self.weights[-1]:
            return None
        (state,), transitions = self.weights[-1], self.transitions
        if state in self.passages or transitions.chances:
            return self.passages.get(state)
        try:
            wait = known_wait(transitions, transitions.turning_times[-1], state, for_working=True)
        except Unsolved:
            return None
        return None if isinstance(wait, Corridor) and wait.above + wait.below < LEAST_WIDTH_OF_RUIN else wait


def stretches_of(transitions: Transitions) -> list[Stretch]:
    return [Stretch(time, following - time) for time, following in pairwise(transitions.turning_times)]


def weights_by_stretch(transitions: Transitions, start: Row, stretches: list[Stretch]) -> Iterator[Row]:
    """The weights before each stretch, and after the last."""
    yield start
    for time, steps in stretches:
        if set(start) - {SETTLED}:
            start = after_steps(start, partial(transitions.row, time), steps)
        yield start


def _with_first_moments(weights: Row) -> Row:
    """The states, after the mean of each that asks for a square, whose equations are then those of the mean itself."""
    squares = (state for state in weights if state.product.is_Pow and state.product.exp == 2)
    return {state._replace(product=state.product.base): sp.S.Zero for state in squares} | weights


def analyse(transitions: Transitions, start: Row, stretches: list[Stretch]) -> Analysis:
    weights, last = list(weights_by_stretch(transitions, start, stretches)), transitions.turning_times[-1]
    passages: dict[State, KnownWait] = {}

    def row_of(state: State) -> Row:
        if state != SETTLED and (passage := known_wait(transitions, last, state)) is not None:
            passages[state] = passage
        return {} if state == SETTLED or state in passages else transitions.row(last, state)

    rows = {
        state: row for state, row in reached_rows(_with_first_moments(weights[-1]), row_of).items() if state != SETTLED
    }
    solution = solve_equations(transitions, weights[-1], rows, {state: p.value for state, p in passages.items()})
    rows = {state: row for state, row in rows.items() if state not in passages}
    return Analysis(transitions, stretches, weights, rows, passages, solution)


@dataclass(frozen=True)
class RecurrenceInTime:
    """The `recurrence` of the answers for n = `first` and so on; `sample` is the analysis of one of them.

    The stretch of symbolic length begins at `time`, with the weights `start`.
    """

    recurrence: Recurrence
    first: int
    sample: Analysis
    time: int
    start: Row


def has_symbolic_time(transitions: Transitions) -> bool:
    return any(stretch.steps > FAR // 2 for stretch in stretches_of(transitions))


def recurrence_in_time(transitions: Transitions) -> RecurrenceInTime:
    """The answers are read off powers of one matrix, so their recurrence is no longer than the number of states."""
    n, stretches = transitions.question.symbol, stretches_of(transitions)
    place, *others = (place for place, stretch in enumerate(stretches) if stretch.steps > FAR // 2)
    if others:
        raise Unsolved("chains.time_form", time=n)
    time, length = stretches[place]
    slope = round(length / FAR)
    offset = length - slope * FAR
    first, row_of = -(offset // slope), partial(transitions.row, time)
    *_, start = weights_by_stretch(transitions, transitions.start(), stretches[:place])
    size = len(reached_rows(start, row_of))
    if size > MOST_STATES_IN_FORMULA:
        raise Unsolved("chains.no_formula")
    weights, analyses = after_steps(start, row_of, slope * first + offset), []
    for _ in range(2 * size + 1):
        analyses.append(analyse(transitions, weights, stretches[place + 1 :]))
        weights = after_steps(weights, row_of, slope)
    values = [analysis.solution.value for analysis in analyses]
    recurrence = None if sp.Tuple(*values).has(sp.oo, -sp.oo) else Recurrence.of(values)
    # An n outside the indices may scale the terms, but must not change their recurrence.
    if recurrence is None or sp.Tuple(*recurrence.factors).has(n):
        raise Unsolved("chains.no_formula")
    return RecurrenceInTime(recurrence, first, analyses[-1], time, start)
