"""The stationary law of a chain: the solution of πP = π on its one closed class."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.book_numbers import in_one_form
from symprob.derivation.formula import Formula, Name, abridged, listed, quotient, relation, show, total
from symprob.derivation.steps import Derived, Role, Step, chain, step, therefore
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import all_of, compare
from symprob.families.processes import MarkovChain
from symprob.inference.chains.equations.absorption import communicating_classes
from symprob.inference.chains.equations.analysis import stretches_of, weights_by_stretch
from symprob.inference.chains.equations.fields import Field
from symprob.inference.chains.equations.powers import after_one_step, reached_rows
from symprob.inference.chains.markov.first_step import transitions_of
from symprob.inference.chains.working.diagrams import diagram_of
from symprob.inference.chains.working.elimination import eliminate_in_order
from symprob.inference.chains.working.state_names import linear_sum, one_or_tuple, remembered, some_lines
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import SequenceTerm
from symprob.model.variables import Variable
from symprob.thresholds.chains import MOST_STATES_SHOWN, MOST_UNKNOWNS_ELIMINATED

T = TypeVar("T")


def stationary_law(problem: Problem, sequence: Variable) -> Derived[sp.Dict]:
    """The stationary law of a Markov chain over all its states, or of a recursion over those that it can reach."""
    if isinstance(sequence.law, MarkovChain) and not sequence.parents:
        rows = {s: {to: p for to, p in row.items() if p != 0} for s, row in sequence.law.rows.items()}
        found = _balance(problem, rows, {state: show(state) for state in rows})
        return Derived(sp.Dict(found.value), lambda: [found])
    if (transitions := transitions_of(problem.unconditioned, MeanOf(SequenceTerm(sequence, sp.oo)))) is None:
        raise Unsolved("chains.no_method")
    *_, weights = weights_by_stretch(transitions, transitions.start(), stretches_of(transitions))
    last = transitions.turning_times[-1]
    moves = reached_rows(weights, partial(transitions.row, last))
    values = {state: [x for terms in remembered(transitions, state).values() for x in terms] for state in moves}
    balance = _balance(problem, moves, {state: one_or_tuple(some or [sp.S.Zero]) for state, some in values.items()})
    term_after = partial(transitions.next_terms, last, track=next(iter(weights)).product.body.formula.track)
    table = after_one_step(balance.value, term_after)
    return Derived(sp.Dict({value: lowest_terms(chance) for value, chance in table.items()}), lambda: [balance])


def mean_return_time(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """An irreducible chain returns to its starting state after 1/π steps on average."""
    (time,), (sequence, *others) = question.targets, problem.variables(*question.targets)
    law = sequence.law
    if others or problem.has_evidence or not isinstance(time, FirstIndex) or not isinstance(law, MarkovChain):
        return None
    if len(law.start) != 1 or law.free_symbols or (law.first, law.length, time.low, time.high) != (0, sp.oo, 1, sp.oo):
        return None
    (state,) = law.start
    if time.event != compare(SequenceTerm(sequence, time.index), "==", state) or communicating_classes(law.rows)[1:]:
        return None
    found = stationary_law(problem, sequence)
    chance = found.value[state]
    links = quotient(1, Name("pi", show(state))), quotient(1, chance), lowest_terms(1 / chance)
    return found.then(links[-1], lambda: step("chains.mean_return", chain(question.head(problem), *links)))


def _one_unknown_at_a_time(inflow: Mapping[T, Mapping[T, sp.Expr]], first: T) -> dict[T, T]:
    """Each later state with a balance equation in which it is the only new one; empty if there is no such order."""
    order: dict[T, T] = {}
    while len(order) < len(inflow) - 1:
        new = {to: {to, *sources} - {first, *order} for to, sources in inflow.items()}
        if not (usable := [to for to in inflow if len(new[to]) == 1]):
            return {}
        shortest = min(usable, key=lambda to: len(inflow[to]))
        order[new[shortest].pop()] = shortest
    return order


def _balance(
    problem: Problem, rows: Mapping[T, Mapping[T, sp.Expr]], names: dict[T, Formula]
) -> Derived[dict[T, sp.Expr]]:
    def written(members: list[T]) -> Formula:
        return listed(abridged(map(names.__getitem__, members), MOST_STATES_SHOWN), "{}")

    classes = communicating_classes(rows)
    members, *others = (some for some in classes if {to for state in some for to in rows[state]} <= set(some))
    if others:
        closed = sorted([members, *others], key=lambda some: list(rows).index(some[0]))
        raise Undefined("chains.several_classes", classes=listed(abridged(map(written, closed), MOST_STATES_SHOWN)))
    inflow: dict[T, dict[T, sp.Expr]] = {state: {} for state in members}
    for state in members:
        for to, chance in rows[state].items():
            inflow[to][state] = chance
    chances = [chance for state in members for chance in rows[state].values()]
    field, (first, *rest) = Field(chances), members
    place = {state: number for number, state in enumerate(rest)}
    # The weights are found relative to that of the first state.
    inner = [{place[s]: field.element(p) for s, p in inflow[to].items() if s != first} for to in rest]
    constants = [field.element(inflow[to][first]) if first in inflow[to] else field.zero for to in rest]
    weights = [field.one, *field.solve(inner, constants)]
    whole = sum(weights, field.zero)
    law = {state: field.expression(weight / whole) for state, weight in zip(members, weights, strict=True)}

    def working() -> Iterator[Step | Derived[Any]]:
        doubtful = {p for row in rows.values() for p in row.values() if 0 in problem.ranges.signs(p)}
        if doubtful:
            yield step("chains.case", condition=all_of(compare(chance, ">", 0) for chance in doubtful))
        if diagram := diagram_of(rows, names):
            yield step("chains.diagram", diagram, detail=True, role=Role.REFERENCE)
        yield step("chains.irreducible") if len(classes) == 1 else step("chains.one_class", members=written(members))
        ratios = dict(zip(members, map(field.expression, weights), strict=True))
        yield from _balance_steps(inflow, {state: Name("pi", names[state]) for state in members}, ratios, law)

    return Derived(law, working)


def _balance_steps(
    inflow: Mapping[T, Mapping[T, sp.Expr]], pi: Mapping[T, Formula], ratios: dict[T, sp.Expr], law: dict[T, sp.Expr]
) -> Iterator[Step]:
    """The balance equations, solved for the `ratios` to the first state's probability, and scaled to the `law`."""
    first, *rest = inflow
    if not rest:
        yield therefore(relation(pi[first], "=", 1))
        return

    def equation(to: T) -> Formula:
        return relation(pi[to], "=", linear_sum(inflow[to], pi.__getitem__))

    def multiple(state: T) -> Formula:
        return linear_sum({first: ratios[state]}, pi.__getitem__)

    whole = relation(total(abridged(pi.values(), MOST_STATES_SHOWN)), "=", 1)
    equations, in_matrices = some_lines(list(inflow), equation), relation(Name("pi") * Name("P"), "=", Name("pi"))
    yield step("chains.balance", *equations, whole, equation=in_matrices, role=Role.TO_BE_SOLVED)
    if len(rest) < MOST_UNKNOWNS_ELIMINATED:
        multiples = {s: relation(pi[s], "=", multiple(s)) for s in rest}
        if in_turn := _one_unknown_at_a_time(inflow, first):
            pairs = ((equation(to), multiples[state]) for state, to in in_turn.items())
            lines = [found if used == found else relation(used, "implies", found) for used, found in pairs]
        else:
            solved, lines = eliminate_in_order({state: inflow[state] for state in reversed(rest)}, pi.__getitem__, {})
            for state in (state for state in rest[1:] if multiples[state] not in lines):
                put_in = linear_sum(solved[state], multiple)
                lines.append(
                    relation(pi[state], *(() if put_in == multiple(state) else ("=", put_in)), "=", multiple(state))
                )
        key = "chains.multiples_in_turn" if in_turn else "chains.multiples"
        yield step(key, *lines, first=pi[first], role=Role.TO_BE_SOLVED)
        yield step("chains.scaled", relation(total(ratios.values()) * pi[first], "=", 1), role=Role.TO_BE_SOLVED)
    values = (relation(pi[state], "=", chance) for state, chance in zip(law, in_one_form(law.values()), strict=True))
    yield step("chains.solved", listed(abridged(values, MOST_STATES_SHOWN)))
