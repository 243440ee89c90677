"""The working for a fixed number of steps: a table of the states' probabilities."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    Operator,
    Relation,
    applied,
    joined_by,
    phrase,
    product,
    relation,
    rounded_decimal,
    show,
)
from symprob.derivation.steps import Role, Step, chain, grid, step, therefore
from symprob.inference.chains.equations.analysis import Analysis, Stretch
from symprob.inference.chains.equations.powers import after_steps, reached_rows
from symprob.inference.chains.equations.walks import steps_of
from symprob.inference.chains.states.transitions import SETTLED, Row, State
from symprob.inference.chains.states.unsettled import Unsettled
from symprob.inference.chains.working.listed_paths import path_steps
from symprob.inference.chains.working.state_names import StateNames, linear_sum
from symprob.inference.finite.explanations.abridging import abridged_grid, abridged_sum, is_long_fraction
from symprob.thresholds.chains import MOST_STATES_SHOWN, MOST_STEPS_SHOWN

_R, _S, _I = Name("r"), Name("s"), sp.Symbol("i", integer=True)


def _alpha(time: object, state: Formula) -> Formula:
    return applied(Name("alpha", show(time)), state)


def _open_states(row: Row) -> list[State]:
    return [state for state in row if state != SETTLED]


def _cells(row: Row) -> dict[State, Formula]:
    """The weights as they are or, if one is a long fraction, all to six significant digits."""
    if any(map(is_long_fraction, row.values())) and all(weight.is_Rational for weight in row.values()):
        return {state: rounded_decimal(weight) for state, weight in row.items()}
    return {state: show(weight) for state, weight in row.items()}


def sweep_steps(words: StateNames, analysis: Analysis) -> Iterator[Step]:
    """The weights of the states after each step. If no equations remain, the last step gives the answer."""
    finished = not (analysis.rows or analysis.passages)
    pairs = zip(analysis.stretches, analysis.weights, strict=False)
    stretches = [stretch for stretch, before in pairs if _open_states(before)]
    value, count = analysis.solution.value, sum(stretch.steps for stretch in stretches)
    if finished and (independent := _as_product(analysis, stretches)) is not None:
        yield step("chains.independent_steps", chain(words.head, independent, value))
        return
    if count <= 1:
        yield from [therefore(chain(words.head, value))] if finished else ()
        return
    if finished and (by_paths := list(path_steps(words, value))):
        yield from by_paths
        return
    yield from _forward_steps(words, analysis, stretches)


def _forward_steps(words: StateNames, analysis: Analysis, stretches: list[Stretch]) -> Iterator[Step]:
    finished, count = not (analysis.rows or analysis.passages), sum(stretch.steps for stretch in stretches)
    history, end = _first_weights(analysis, count - finished), stretches[-1].time + stretches[-1].steps - 1
    if not finished:
        history[end] = analysis.weights[-1]
    elif stretches[-1].steps == 1:
        history[end - 1] = analysis.weights[len(stretches) - 1]
    passed = [*analysis.weights[: len(stretches)], *history.values()]
    is_wide = len({state.memory for row in history.values() for state in _open_states(row)}) > MOST_STATES_SHOWN
    narrowed = _states_that_matter(analysis, history) if is_wide and finished and count <= MOST_STEPS_SHOWN else history
    is_narrowed, history = narrowed != history, narrowed
    history = {time: row for time, row in history.items() if len(_open_states(row)) <= MOST_STATES_SHOWN}
    longest = max(stretches[-2::-1] or stretches, key=lambda stretch: stretch.steps)
    matrix = _matrix(words, analysis.weights[stretches.index(longest)], longest.time, longest.steps + 1)
    is_weighted = not words.is_event and not _are_probabilities(passed)
    matrix = {} if is_weighted else matrix
    labels, explained = _labels(words, [dict.fromkeys(matrix, sp.S.One), *history.values()])
    yield from (*explained, *_matrix_steps(matrix, labels))
    moves = {} if is_weighted else _moves_of_walk(analysis, longest.time, history)
    earlier = Operator("sum", _alpha(_I - 1, _R) * applied("p", _R, _S), _R)
    rule = relation(_alpha(_I, _S), "=", linear_sum(moves, _before_move) if moves else earlier)
    is_open = all(SETTLED not in row and sp.Add(*row.values()) == 1 for row in passed)
    is_whole_law = is_open and finished and stretches[-1].steps == 1
    key = "chains.forward_law" if is_whole_law else "chains.forward"
    key = "chains.forward_walk" if moves and not is_whole_law else key
    key = "chains.forward_weighted" if is_weighted else key
    # Weights, unlike probabilities, have to be defined again for each quantity.
    asked: dict[str, Any] = {"mean": words.head} if is_weighted else {}
    yield step(key, rule, alpha=_alpha(_I, _S), p=applied("p", _R, _S), role=Role.TO_BE_SOLVED, **asked)
    yield from [step("chains.hopeless_states")] if is_narrowed else ()
    missing = show("–" if is_narrowed else 0)
    yield from _table_steps(history, labels, missing) if labels else _long_table_steps(words, history)
    if finished:
        terms = []
        for state, weight in _cells(history.get(end - 1, {})).items():
            if chance := analysis.transitions.row(end, state).get(SETTLED):
                terms.append(weight if chance == 1 else weight * chance)
        links = [abridged_sum(terms, MOST_STATES_SHOWN)] if terms else []
        key = "chains.one_more_step" if is_whole_law or not words.is_event else "chains.last_step"
        carried_on = "chains.event_carried_on" if words.is_event else "chains.carried_on"
        key = key if end - 1 in history else carried_on
        yield step(key, chain(words.head, *links, analysis.solution.value), time=end)


def _are_probabilities(rows: list[Row]) -> bool:
    """Whether no factor of the quantity whose mean is asked has gone into these weights."""
    products = {state.product for row in rows for state in _open_states(row)}
    is_whole = all(isinstance(x, Unsettled) or all(y.kind == "value" for y in x.atoms(Unsettled)) for x in products)
    return len(products) == 1 and is_whole and sp.Add(*rows[0].values()) == 1


def _states_that_matter(analysis: Analysis, history: dict[int, Row]) -> dict[int, Row]:
    """The weights at every time but the last, without the states that can add nothing to the answer."""
    kept: dict[int, Row] = {}
    for time, row in reversed(history.items()):
        useful = {SETTLED, *kept.get(time + 1, ())}
        kept[time] = {s: weight for s, weight in row.items() if useful & set(analysis.transitions.row(time + 1, s))}
    return dict(reversed(kept.items()))


def _before_move(size: int) -> Formula:
    return _alpha(_I - 1, show(sp.Symbol("s") - size))


def _moves_of_walk(analysis: Analysis, time: int, history: dict[int, Row]) -> dict[int, sp.Expr]:
    """The probability of each size of step, if the state is the position of a random walk."""
    states = [state for row in history.values() for state in _open_states(row)]
    if not states or any(len({s.memory for s in row}) < len(row) for row in history.values()):
        return {}
    memory = analysis.transitions.memory_of(states[0])
    if any(analysis.transitions.memory_of(state).keys() != memory.keys() for state in states):
        return {}
    held = [(track, term) for track, terms in memory.items() for term in terms]
    if len(held) != 1 or not held[0][1].is_Integer:
        return {}
    moves = steps_of(analysis.transitions, time, memory, held[0][0]) or {}
    return moves if all(chance.is_number for chance in moves.values()) else {}


def _as_product(analysis: Analysis, stretches: list[Stretch]) -> Formula | None:
    """The probability as a product over independent steps, or as 1 less that, where nothing needs remembering."""
    staying, ending = Counter[sp.Expr](), Counter[sp.Expr]()
    if list(analysis.weights[0].values()) != [1] or not stretches:
        return None
    for (time, steps), before in zip(stretches, analysis.weights, strict=False):
        state, *others = _open_states(before)
        row = analysis.transitions.row(time, state)
        if others or any(state.memory) or any(state.pending) or (steps > 1 and _open_states(row) != [state]):
            return None
        ending[row.get(SETTLED, sp.S.Zero)] += steps
        staying[sp.Add(*row.values())] += steps
    count = sum(ending.values())
    if ending[sp.S.Zero] == count - 1 and SETTLED in row:
        return product(show(p) ** times if times > 1 else p for p, times in staying.items() if p != 1)
    (chance, *others) = ending
    return show(1) - show(1 - chance) ** count if not others and staying[sp.S.One] == count - 1 else None


def _first_weights(analysis: Analysis, count: int) -> dict[int, Row]:
    """The weights after each of so many steps, or after the first few if they are many."""
    weights, history = analysis.weights[0], dict[int, Row]()
    wanted = count if count <= MOST_STEPS_SHOWN else 3
    for time, steps in analysis.stretches:
        for k in range(min(steps, wanted - len(history))):
            weights = history[time + k] = after_steps(weights, partial(analysis.transitions.row, time), 1)
    return history


def _labels(words: StateNames, rows: list[Row]) -> tuple[dict[State, Formula], list[Step]]:
    """A short label for each state of the rows, with the steps that explain it; none if they are too many."""
    states = words.in_order(state for row in rows for state in _open_states(row))
    labels, steps = {state: words.described(state) for state in states}, list(words.definitions(states))
    if any(len({labels[state] for state in _open_states(row)}) < len(_open_states(row)) for row in rows):
        labels = {state: joined_by("comma", [label, words.quantity(state.product)]) for state, label in labels.items()}
        steps += words.meanings(states)
    different = list(dict.fromkeys(labels.values()))
    if not 0 < len(different) <= MOST_STATES_SHOWN:
        return {}, []
    if all(isinstance(label, Relation) for label in different):
        return labels, steps
    numbers = {label: Name("s", show(number)) for number, label in enumerate(different)}
    legend = grid([phrase("chains.state"), phrase("chains.meaning")], zip(numbers.values(), numbers, strict=True))
    return {state: numbers[label] for state, label in labels.items()}, [*steps, step("chains.legend", legend)]


def history_steps(words: StateNames, history: dict[int, Row]) -> Iterator[Step]:
    """The weights of the states at some times."""
    labels, explained = _labels(words, list(history.values()))
    yield from [*explained, *_table_steps(history, labels, show(0))] if labels else _long_table_steps(words, history)


def _table_steps(history: dict[int, Row], labels: dict[State, Formula], missing: Formula) -> Iterator[Step]:
    is_partly_settled = any(SETTLED in row for row in history.values())
    labels = labels | ({SETTLED: phrase("chains.settled")} if is_partly_settled else {})
    columns, rows = list(dict.fromkeys(labels.values())), list[list[object]]()
    for time, row in history.items():
        rows += [[Dots()] * (len(columns) + 1)] if rows and time - 1 not in history else []
        cells = {labels[state]: cell for state, cell in _cells(row).items()}
        rows.append([time, *(cells.get(column, missing) for column in columns)])
    yield step("chains.weights_and_settled" if is_partly_settled else "chains.weights", grid([_I, *columns], rows))


def _long_table_steps(words: StateNames, history: dict[int, Row]) -> Iterator[Step]:
    """A row for each time and state, where the states are too many for columns and their values tell them apart."""
    labels = {state: words.described(state) for row in history.values() for state in row if state != SETTLED}
    named = labels | {SETTLED: phrase("chains.settled")}
    rows = [(time, named[state], cell) for time, row in history.items() for state, cell in _cells(row).items()]
    if labels and len({row[:2] for row in rows}) == len(rows):
        yield from words.definitions(labels)
        yield step("chains.weights", abridged_grid([_I, _S, _alpha(_I, _S)], rows, 3 * MOST_STEPS_SHOWN))


def _matrix(words: StateNames, start: Row, time: int, steps: int) -> dict[State, Row]:
    """The transition probabilities; none if the model has stated them or they are too many."""
    rows = reached_rows(start, partial(words.transitions.row, time), min(steps, MOST_STATES_SHOWN + 1))
    rows.pop(SETTLED, None)
    track, *others = words.transitions.question.tracks
    is_stated = not others and isinstance(track.name, Name) and all(s.memory[0] and not any(s.pending) for s in rows)
    is_closed = all(after in rows for row in rows.values() for after in _open_states(row))
    return rows if 1 < len(rows) <= MOST_STATES_SHOWN and is_closed and not is_stated else {}


def _matrix_steps(rows: dict[State, Row], labels: dict[State, Formula]) -> Iterator[Step]:
    if rows and labels:
        states = [state for state in labels if state in rows]
        columns = [*states, *([SETTLED] if any(SETTLED in row for row in rows.values()) else [])]
        header = [phrase("chains.corner"), *(labels.get(state, phrase("chains.settled")) for state in columns)]
        body = [[labels[state], *(rows[state].get(after, 0) for after in columns)] for state in states]
        yield step("chains.matrix", grid(header, body), role=Role.REFERENCE)


def one_step_matrix(words: StateNames, start: Row, time: int) -> tuple[dict[State, Row], list[Step]]:
    """The states that are reached from these, and the probabilities of a step between them, with their working."""
    matrix = _matrix(words, start, time, MOST_STATES_SHOWN + 1)
    labels, explained = _labels(words, [dict.fromkeys(matrix, sp.S.One)])
    return matrix if labels else {}, [*explained, *_matrix_steps(matrix, labels)]
