"""Explaining the state of a hidden Markov chain, given its observations, by the forward and backward recurrences."""

from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    applied,
    product,
    quotient,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Grid, chain, grid, step
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.inference.finite.explanations.abridging import is_long_fraction, rounded_if_long
from symprob.inference.finite.explanations.agreement import confirm_result
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps, free_letter, small_table
from symprob.inference.finite.joint_tables import event_probability
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds

Row = dict[sp.Basic, sp.Expr]
"""A number for each state."""


@dataclass(frozen=True)
class _HiddenChain:
    """The hidden variables in order, their common `states`, and what was `seen` at each. Places count from 0."""

    problem: Problem
    hidden: list[Variable]
    seen: list[sp.Basic]
    states: list[sp.Basic]

    def _given_state(self, place: int, state: sp.Basic, event: sp.Basic) -> sp.Expr:
        return event_probability(self.problem.given(compare(self.hidden[place], "==", state)), event)

    def start(self, state: sp.Basic) -> sp.Expr:
        return event_probability(self.problem, compare(self.hidden[0], "==", state))

    def emission(self, place: int, state: sp.Basic) -> sp.Expr:
        return self._given_state(place, state, self.seen[place])

    def transition(self, place: int, before: sp.Basic, state: sp.Basic) -> sp.Expr:
        return self._given_state(place - 1, before, compare(self.hidden[place], "==", state))

    def forward(self, last: int) -> list[Row]:
        """The forward probabilities up to a place."""
        rows = [{s: self.start(s) * self.emission(0, s) for s in self.states}]
        for place in range(1, last + 1):
            reach = {s: sum(p * self.transition(place, r, s) for r, p in rows[-1].items()) for s in self.states}
            rows.append({s: p * self.emission(place, s) for s, p in reach.items()})
        return rows

    def backward(self, first: int) -> list[Row]:
        """The backward probabilities, from the end down to a place."""
        rows = [dict.fromkeys(self.states, sp.S.One)]
        for place in range(len(self.hidden) - 1, first, -1):
            rest = {s: p * self.emission(place, s) for s, p in rows[-1].items()}
            rows.append({r: sum(self.transition(place, r, s) * p for s, p in rest.items()) for r in self.states})
        return rows


def _hidden_chain(problem: Problem, state: Variable) -> _HiddenChain | None:
    """The chain that the variable is a term of, if each part of the condition is about one child of one term."""
    hidden = [v for v in problem.variables(state) if v.stem == state.stem]
    if problem.samples or not 2 < len(hidden) <= thresholds.MOST_HIDDEN_STAGES or hidden[0].parents:
        return None
    if [v.index for v in hidden] != list(range(1, len(hidden) + 1)):
        return None
    if any(set(later.parents) != {earlier} for earlier, later in pairwise(hidden)):
        return None
    seen: dict[Variable, list[sp.Basic]] = {variable: [] for variable in hidden}
    for part in conjuncts(problem.condition):
        child, *others = variables_in(part) or [state]
        if others or child in seen or len(child.parents) != 1 or not set(child.parents) <= set(seen):
            return None
        seen[next(iter(child.parents))].append(part)
    free = problem.unconditioned
    states, *later_states = ([s for (s,) in small_table(free, [v], thresholds.MOST_HIDDEN_STATES)] for v in hidden)
    if any(others != states for others in later_states):
        return None
    return _HiddenChain(free, hidden, [all_of(parts) for parts in seen.values()], states)


def _term(letter: str, time: object, *states: object) -> Formula:
    return applied(Name(letter, show(time)), *states)


def _table(letter: str, t: Formula, times: range, rows: list[Row]) -> Grid:
    header = [t, *(_term(letter, t, state) for state in rows[0])]
    return grid(header, ([time, *map(rounded_if_long, row.values())] for time, row in zip(times, rows, strict=True)))


def _forward_steps(model: _HiddenChain, rows: list[Row], t: Formula, r: Formula, s: Formula) -> Steps:
    stem, first = model.hidden[0].stem, model.states[0]
    now, before = relation(Name(stem, t), "=", s), relation(Name(stem, t - 1), "=", r)
    transition = relation(_term("a", t, r, s), "=", replace(model.problem, supposed=(before,)).head("P", now))
    start = model.problem.head("P", relation(model.hidden[0], "=", s)) * _term("b", 1, s)
    reach = Operator("sum", _term("alpha", t - 1, r) * _term("a", t, r, s), r)
    lines = relation(_term("alpha", 1, s), "=", start), relation(_term("alpha", t, s), "=", _term("b", t, s) * reach)
    examples = [chain(_term("alpha", 1, first), show(model.start(first)) * model.emission(0, first), rows[0][first])]
    if len(rows) > 1:
        ways = total(show(p) * model.transition(1, state, first) for state, p in rows[0].items())
        examples.append(chain(_term("alpha", 2, first), show(model.emission(1, first)) * ways, rows[1][first]))
    return [
        step("finite.hidden_chain", transition, emission=_term("b", t, s), t=t, state=now),
        step("finite.forward", *lines, alpha=_term("alpha", t, s), t=t, state=now),
        step("finite.for_instance", *examples),
        step("finite.in_turn", _table("alpha", t, range(1, len(rows) + 1), rows)),
    ]


def _backward_steps(model: _HiddenChain, rows: list[Row], t: Formula, r: Formula, s: Formula) -> Steps:
    size, state = len(model.hidden), relation(Name(model.hidden[0].stem, t), "=", r)
    onward = Operator("sum", _term("a", t + 1, r, s) * _term("b", t + 1, s) * _term("beta", t + 1, s), s)
    lines = relation(_term("beta", size, r), "=", 1), relation(_term("beta", t, r), "=", onward)
    return [
        step("finite.backward", *lines, beta=_term("beta", t, r), t=t, state=state),
        step("finite.in_turn", _table("beta", t, range(size, size - len(rows), -1), rows)),
    ]


def by_forward_backward(asked: KnownProbability) -> Steps | None:
    """An event about one hidden state: its posterior is proportional to the forward times the backward probability."""
    state, *others = variables_in(asked.event)
    if others or not asked.value.is_Rational or (model := _hidden_chain(asked.problem, state)) is None:
        return None
    favourable = [value for value in model.states if substituted(asked.event, {state: value}) is sp.true]
    place = model.hidden.index(state)
    forward, backward = model.forward(place), model.backward(place)
    t, r, s = (free_letter(asked.problem, letters, state) for letters in ("tn", "riu", "sjv"))
    steps, factors = _forward_steps(model, forward, t, r, s), {"alpha": forward[-1]}
    if len(backward) > 1:
        steps += _backward_steps(model, backward, t, r, s)
        factors["beta"] = backward[-1]
    weights = {value: forward[-1][value] * backward[-1][value] for value in model.states}
    result = quotient(total(map(weights.get, favourable)), total(weights.values()))
    confirm_result(asked.problem, asked.head, result, asked.value)

    def in_symbols(value: object) -> Formula:
        return product(_term(letter, place + 1, value) for letter in factors)

    def in_numbers(value: sp.Basic) -> Formula:
        return product(rounded_if_long(row[value]) for row in factors.values())

    formula = total(map(in_symbols, favourable)) / Operator("sum", in_symbols(s), s)
    numbers = total(map(in_numbers, favourable)) / total(map(in_numbers, model.states))
    is_rounded = any(is_long_fraction(number) for row in factors.values() for number in row.values())
    value = rounded_decimal(asked.value) if is_rounded else asked.value
    return [*steps, step("finite.bayes", chain(asked.head, formula, numbers, value))]
