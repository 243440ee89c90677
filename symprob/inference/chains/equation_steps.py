"""First-step analysis as books give it: the states in words, the equations, and their solution."""

from collections.abc import Callable, Iterator

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, abridged, listed, phrase, relation, show
from symprob.derivation.steps import Role, Step, chain, step
from symprob.inference.chains.analysis import Analysis
from symprob.inference.chains.boundaries import Boundary, boundary_of
from symprob.inference.chains.diagrams import diagram_of
from symprob.inference.chains.state_names import StateNames, degree_of, letter_for, linear_sum, remembered
from symprob.inference.chains.sweep_steps import sweep_steps
from symprob.inference.chains.transitions import Row, State
from symprob.inference.chains.walk_steps import wait_steps
from symprob.inference.finite.explanations.abridging import abridged_grid
from symprob.thresholds.chains import MOST_STATES_SHOWN

Unknowns = dict[State, Formula]


def analysis_steps(words: StateNames, analysis: Analysis) -> Iterator[Step]:
    yield from sweep_steps(words, analysis)
    if not (states := words.in_order([*analysis.rows, *analysis.passages])):
        return
    solution, weights = analysis.solution, analysis.weights[-1]
    names, is_plain = words.unknowns(states)
    yield from words.definitions(states)
    yield from words.meanings(states)
    for number, group in enumerate(_groups(states)):
        yield _unknowns_step(words, {state: names[state] for state in group}, is_plain)
        is_one_unknown = is_plain and len({state.product for state in group}) == 1
        boundary = boundary_of(analysis, group) if number == 0 and is_one_unknown else None
        if boundary is not None:
            with_ends, _ = words.unknowns(words.in_order([*group, *boundary.values]))
            names |= with_ends
            yield from _boundary_steps(boundary, with_ends)
        elif number == 0:
            yield from _diagram_steps(analysis, group, names)
        yield from _equation_steps(analysis, analysis.rows if boundary is None else boundary.rows, group, names)
    links = [linear_sum(weights, names.__getitem__)]
    if len(weights) > 1 and solution.value not in (sp.oo, -sp.oo):
        links.append(linear_sum(weights, lambda state: show(solution.mean(state))))
    yield step("chains.from_start", chain(words.head, *links, solution.value), role=Role.SUMMARY)


def _groups(states: list[State]) -> list[list[State]]:
    """The states of each moment, lowest first, if a letter tells the moments apart; otherwise all together."""
    products = sorted(dict.fromkeys(state.product for state in states), key=degree_of)
    if len(set(map(degree_of, products))) < len(products) or len(set(map(letter_for, products))) < len(products):
        return [states]
    return [[state for state in states if state.product == product] for product in products]


def _some_of(states: list[State], line: Callable[[State], Formula]) -> list[Formula]:
    if len(states) <= MOST_STATES_SHOWN:
        return list(map(line, states))
    return [*map(line, states[:3]), Dots(), line(states[-1])]


def _unknowns_step(words: StateNames, names: Unknowns, is_plain: bool) -> Step:
    first, *others = names
    quantity = words.quantity(first.product)
    if len({state.product for state in names}) > 1:
        shown = (
            list(names)
            if len(names) <= 2 * MOST_STATES_SHOWN
            else [first, *others[: 2 * MOST_STATES_SHOWN - 1], others[-1]]
        )
        rows = [[names[state], words.quantity(state.product), words.described(state)] for state in shown]
        header = [phrase("chains.unknown"), phrase("chains.quantity"), phrase("chains.state")]
        return step("chains.several_unknowns", abridged_grid(header, rows, 2 * MOST_STATES_SHOWN))
    if is_plain:
        (track,) = remembered(words.transitions, first)
        unknown, state = Name(letter_for(first.product), Name("s")), relation(words.track(track), "=", Name("s"))
        return step("chains.unknown_by_value", unknown=unknown, quantity=quantity, state=state)
    if not others and not any(first.memory):
        return step("chains.one_unknown", unknown=names[first], quantity=quantity)
    rows = [[name, words.described(state)] for state, name in names.items()]
    table = abridged_grid([phrase("chains.unknown"), phrase("chains.state")], rows, 2 * MOST_STATES_SHOWN)
    return step("chains.unknowns", table, quantity=quantity)


def _diagram_steps(analysis: Analysis, group: list[State], names: Unknowns) -> Iterator[Step]:
    """Only for one product with no discount, since the factors among its own states are then probabilities."""
    products = {state.product for state in group}
    if analysis.passages or len(products) > 1 or products.pop().has(sp.Pow, sp.exp):
        return
    labels = {state: getattr(names[state], "index", None) or names[state] for state in group}
    if diagram := diagram_of({state: analysis.rows[state] for state in group}, labels):
        yield step("chains.diagram", diagram, detail=True)


def _boundary_steps(boundary: Boundary, names: Unknowns) -> Iterator[Step]:
    labels = {state: getattr(name, "index", None) or name for state, name in names.items()}
    if diagram := diagram_of({state: boundary.rows.get(state, {}) for state in names}, labels, boundary.values):
        yield step("chains.diagram", diagram, detail=True)
    values = [relation(name, "=", boundary.values[state]) for state, name in names.items() if state in boundary.values]
    yield step("chains.boundary", listed(abridged(values, MOST_STATES_SHOWN)))


def _equation_steps(analysis: Analysis, rows: dict[State, Row], group: list[State], names: Unknowns) -> Iterator[Step]:
    solution = analysis.solution
    if trapped := [
        relation(names[state], "=", solution.trapped[state]) for state in group if state in solution.trapped
    ]:
        yield step("chains.trapped", listed(abridged(trapped, MOST_STATES_SHOWN)))
    unsolved = [state for state in group if state in analysis.rows and state not in solution.trapped]
    equations = _some_of(unsolved, lambda s: relation(names[s], "=", linear_sum(rows[s], names.__getitem__)))
    if unsolved:
        yield step("chains.equations" if unsolved[1:] else "chains.equation", *equations)
    for state in group:
        yield from wait_steps(analysis.passages[state], names[state]) if state in analysis.passages else ()
    if unsolved:
        yield step("chains.solved", listed(_some_of(unsolved, lambda s: relation(names[s], "=", solution.mean(s)))))
