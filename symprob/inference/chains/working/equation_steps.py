"""First-step analysis as books give it: the states in words, the equations, and their solution."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, abridged, listed, phrase, relation, show
from symprob.derivation.steps import Role, Step, chain, step
from symprob.inference.chains.equations.absorption import INFINITIES
from symprob.inference.chains.equations.analysis import Analysis
from symprob.inference.chains.equations.walks import Collection
from symprob.inference.chains.states.transitions import SETTLED, Row, State
from symprob.inference.chains.states.unsettled import Unsettled
from symprob.inference.chains.working.boundaries import Boundary, boundary_of
from symprob.inference.chains.working.diagrams import diagram_of
from symprob.inference.chains.working.elimination import eliminate_in_order
from symprob.inference.chains.working.state_names import (
    StateNames,
    degree_of,
    is_product_of_indicators,
    is_total,
    letter_for,
    linear_sum,
    remembered,
    some_lines,
)
from symprob.inference.chains.working.sweep_steps import sweep_steps
from symprob.inference.chains.working.walk_steps import wait_steps
from symprob.inference.finite.explanations.abridging import abridged_grid
from symprob.thresholds.chains import MOST_STATES_SHOWN, MOST_UNKNOWNS_ELIMINATED

Unknowns = dict[State, Formula]


def analysis_steps(words: StateNames, analysis: Analysis) -> Iterator[Step]:
    yield from sweep_steps(words, analysis)
    if not (states := words.in_order([*analysis.rows, *analysis.passages])):
        return
    solution, weights, groups = analysis.solution, analysis.weights[-1], _groups(states)
    if (wait := analysis.whole_wait()) is not None:
        yield from () if isinstance(wait, Collection) else words.definitions(states)
        yield from wait_steps(wait, words.head)
        return
    names, is_plain = words.unknowns(states)
    are_waits = _are_moments_of_wait(groups)
    yield from words.definitions(states)
    yield from () if are_waits else words.meanings(states)
    for number, group in enumerate(groups):
        if are_waits and number:
            yield step("chains.mean_squares", unknown=Name("w", Name("s") if group[1:] else None))
        else:
            yield _unknowns_step(words, {state: names[state] for state in group}, is_plain, is_wait=are_waits)
        is_one_unknown = is_plain and len({state.product for state in group}) == 1
        boundary = boundary_of(analysis, group) if number == 0 and is_one_unknown else None
        if number == 0:
            yield from _diagram_steps(words, analysis, boundary, group, names)
        if boundary is not None:
            with_ends, _ = words.unknowns(words.in_order([*group, *boundary.values]))
            names |= with_ends
            yield _boundary_step(boundary, with_ends)
        yield from _equation_steps(words, analysis, boundary, group, names)
    links = [linear_sum(weights, names.__getitem__)]
    if len(weights) > 1 and solution.value not in (sp.oo, -sp.oo):
        links.append(linear_sum(weights, lambda state: show(solution.mean(state))))
    is_only_equation = _is_only_equation(analysis) and not solution.trapped
    line = chain(words.head, *links, solution.value)
    yield step("chains.solved", line) if is_only_equation else step("chains.from_start", line, role=Role.SUMMARY)


def _is_only_equation(analysis: Analysis) -> bool:
    """Whether there is one unknown, which is the answer itself."""
    return len(analysis.rows) == 1 and analysis.weights[-1] == dict.fromkeys(analysis.rows, 1)


def _groups(states: list[State]) -> list[list[State]]:
    """The states of each moment, lowest first, if a letter tells the moments apart; otherwise all together."""
    products = sorted(dict.fromkeys(state.product for state in states), key=degree_of)
    if len(set(map(degree_of, products))) < len(products) or len(set(map(letter_for, products))) < len(products):
        return [states]
    return [[state for state in states if state.product == product] for product in products]


def _are_moments_of_wait(groups: list[list[State]]) -> bool:
    """Whether the unknowns are the means of one wait, and perhaps its mean squares from the same states."""
    means, *others = groups
    wait = means[0].product
    squares = [state._replace(product=wait**2) for state in means]
    is_wait = isinstance(wait, Unsettled) and wait.kind == "time" and {state.product for state in means} == {wait}
    return is_wait and others in ([], [squares])


def _position(words: StateNames, state: State) -> Formula:
    """The letter of the one value that the state remembers."""
    (track,) = remembered(words.transitions, state)
    return words.track(track)


def _unknowns_step(words: StateNames, names: Unknowns, is_plain: bool, *, is_wait: bool) -> Step:
    first, *others = names
    quantity: dict[str, Any] = {} if is_wait else {"quantity": words.quantity(first.product)}
    if others and not any(words.recent_terms(state) or any(state.memory) for state in names):
        meanings = some_lines(list(names), lambda state: relation(names[state], "=", words.quantity(state.product)))
        if len({state.product for state in names}) == len(names):
            return step("chains.unknowns_afresh", *meanings, role=Role.TO_BE_SOLVED)
    if len({state.product for state in names}) > 1:
        rows = [[name, words.quantity(state.product), words.described(state)] for state, name in names.items()]
        header = [phrase("chains.unknown"), phrase("chains.quantity"), phrase("chains.state")]
        return step("chains.several_unknowns", abridged_grid(header, rows, 2 * MOST_STATES_SHOWN))
    if is_plain:
        unknown, state = Name(letter_for(first.product), Name("s")), show(Name("s"))
        rule = "chains.unknown_by_value_wait" if is_wait else "chains.unknown_by_value"
        if words.stated_chain is None:
            state = relation(_position(words, first), "=", state)
        return step(rule, unknown=unknown, state=state, **quantity)
    if not others and not any(first.memory):
        rule = "chains.one_unknown_wait" if is_wait else "chains.one_unknown"
        return step(rule, unknown=names[first], **quantity)
    rows = [[name, words.described(state)] for state, name in names.items()]
    table = abridged_grid([phrase("chains.unknown"), phrase("chains.state")], rows, 2 * MOST_STATES_SHOWN)
    return step("chains.unknowns_wait" if is_wait else "chains.unknowns", table, **quantity)


def _diagram_steps(
    words: StateNames, analysis: Analysis, boundary: Boundary | None, group: list[State], names: Unknowns
) -> Iterator[Step]:
    """Only for one product with no discount, since the factors among its own states are then probabilities."""
    products = {state.product for state in group}
    if analysis.passages or len(products) > 1 or products.pop().has(sp.Pow, sp.exp):
        return
    ends = {} if boundary is None else boundary.values
    if boundary is not None:
        names, _ = words.unknowns(words.in_order([*group, *ends]))
    labels = {state: getattr(names[state], "index", None) or names[state] for state in (names if ends else group)}
    rows = {state: (analysis if boundary is None else boundary).rows.get(state, {}) for state in labels}
    if words.stated_chain is not None and words.unknowns(group)[1]:
        moves = words.stated_chain.rows
        diagram, has_end = diagram_of(moves, {state: show(state) for state in moves}), False
    else:
        diagram = diagram_of(rows, labels, ends)
        has_end = diagram is not None and len(diagram.states) > len(rows)
    # One end would not tell the event's holding from its failing.
    if diagram is not None and not (has_end and words.is_event):
        key = "chains.diagram_with_end" if has_end else "chains.diagram"
        yield step(key, diagram, detail=True, role=Role.REFERENCE)


def _boundary_step(boundary: Boundary, names: Unknowns) -> Step:
    values = [relation(name, "=", boundary.values[state]) for state, name in names.items() if state in boundary.values]
    key = "chains.boundary" if boundary.is_wait else "chains.boundary_of_outcome"
    return step(key, listed(abridged(values, MOST_STATES_SHOWN)), role=Role.TO_BE_SOLVED)


def _equation_steps(
    words: StateNames, analysis: Analysis, boundary: Boundary | None, group: list[State], names: Unknowns
) -> Iterator[Step]:
    solution, rows = analysis.solution, analysis.rows if boundary is None else boundary.rows
    if trapped := [state for state in group if state in solution.trapped]:
        values = listed(abridged((relation(names[s], "=", solution.trapped[s]) for s in trapped), MOST_STATES_SHOWN))
        is_one_place = not trapped[1:] and remembered(words.transitions, trapped[0])
        key = "chains.trapped_at" if is_one_place else "chains.trapped" if len(names) > 1 else "chains.never_moves"
        yield step(key, values, state=words.described(trapped[0]))
    unsolved = [state for state in group if state in analysis.rows and state not in solution.trapped]
    order = [SETTLED, *sorted(words.in_order(names), key=lambda state: degree_of(state.product))]
    rows = {state: dict(sorted(rows[state].items(), key=lambda term: order.index(term[0]))) for state in unsolved}
    if unsolved:
        lines = some_lines(unsolved, lambda s: relation(names[s], "=", linear_sum(rows[s], names.__getitem__)))
        is_open_event = boundary is None and is_product_of_indicators(group[0].product)
        settles = is_open_event and any(SETTLED in row for row in rows.values())
        key = "chains.equations_of_event" if settles else "chains.equations" if unsolved[1:] else "chains.equation"
        key = "chains.equations_of_total" if is_total(group[0].product) else key
        yield step(key, *lines, role=Role.TO_BE_SOLVED)
    for state in (state for state in group if state in analysis.passages):
        yield step("chains.walk_starts_at", unknown=names[state], state=words.described(state))
        yield from wait_steps(analysis.passages[state], names[state])
    if unsolved:
        yield from _solving_steps(analysis, rows, boundary.values if boundary else {}, names)


def _solving_steps(analysis: Analysis, rows: dict[State, Row], ends: Row, names: Unknowns) -> Iterator[Step]:
    """Elimination, which leaves the starting state until last, and then the value of each unknown."""
    mean = analysis.solution.mean
    values = listed(some_lines(list(rows), lambda state: relation(names[state], "=", mean(state))))
    if any(mean(state) in INFINITIES for state in rows):
        yield step("chains.solved_infinite", values)
        return
    if _is_only_equation(analysis):
        return
    if not 1 < len(rows) <= MOST_UNKNOWNS_ELIMINATED:
        yield step("chains.solved", values)
        return
    others = {state for row in rows.values() for state in row} - {SETTLED, *rows}
    known = {state: {SETTLED: ends[state] if state in ends else mean(state)} for state in others}
    order = list(reversed(rows))
    order.sort(key=analysis.weights[-1].__contains__)
    solved, lines = eliminate_in_order({state: rows[state] for state in order}, names.__getitem__, known)
    if all(set(row) <= {SETTLED} for row in solved.values()):
        yield step("chains.solved_in_turn", *lines or [values])
        return
    yield step("chains.eliminated", *lines, role=Role.TO_BE_SOLVED)
    # A higher moment needs every value, but the answer needs only those at the start.
    is_all = rows.keys() >= analysis.rows.keys() - analysis.solution.trapped.keys()
    if not is_all or any(set(solved.get(state, ())) - {SETTLED} for state in analysis.weights[-1]):
        yield step("chains.substituted_back", values)
