"""A recurrence over the stages of a model, with its first rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, relation, show
from symprob.derivation.steps import Grid, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import maximum
from symprob.exact.logic import Ranked, all_of, any_of, compare, conjuncts, indicator
from symprob.families.tables import Draw
from symprob.inference.finite.arguments.asked import EFFORT, FAILURES, Asked, Steps, added
from symprob.inference.finite.arguments.grids import cell, long_grid, point
from symprob.inference.finite.engine.kernels import template
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import Chances, ordered
from symprob.inference.finite.terms import bare
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_ROWS_SHOWN = 3
_WIDEST_STATE = 5
_MOST_KINDS_COUNTED = 3
_MOST_STATES = 10
_LONGEST_ROW = 1_500
S, R, T = Name("s"), Name("r"), sp.Symbol("t", integer=True)


def _urn_contents(drawn: list[Variable]) -> list[sp.Basic]:
    """What says what is left in the urns: the counts of all kinds but one, if one urn has few, or else the draws."""
    law = drawn[0].law if len(drawn) > 1 and set(drawn) <= set(drawn[0].siblings) else None
    if not isinstance(law, Draw) or len(law.values) > _MOST_KINDS_COUNTED:
        return list(drawn)
    return [sp.Add(*(indicator(compare(draw, "==", value)) for draw in drawn)) for value in law.values[:-1]]


class Stages:
    """The variables behind some expressions, numbered by stage: a sequence's terms by index, others in turn."""

    def __init__(self, problem: Problem, event: sp.Basic, quantities: Sequence[sp.Basic] = ()) -> None:
        self.problem, self.event, self.quantities = problem, event, quantities
        self.variables = problem.variables(event, *quantities)
        indexed = len({variable.index for variable in self.variables} - {None}) > 2
        times: dict[Variable, int] = {}
        for place, variable in enumerate(self.variables):
            first = variable.siblings[0] if not isinstance(variable.law, Draw) else variable
            own = (first.index or 0) if indexed else times.get(first, place)
            times[variable] = max([own, *(times[parent] for parent in variable.parents)])
        numbers = {time: number for number, time in enumerate(sorted(set(times.values())), 1)}
        self.stage, self.count = {variable: numbers[time] for variable, time in times.items()}, len(numbers)

    def _done(self, expression: sp.Basic, stage: int) -> bool:
        return all(self.stage[variable] <= stage for variable in variables_in(expression))

    def _known_parts(self, expression: sp.Basic, stage: int) -> Iterator[sp.Basic]:
        """The largest parts of the expression that the first stages settle."""
        variables = variables_in(expression)
        if self._done(expression, stage):
            yield from variables if len(variables) < 2 else [bare(expression)]
        elif any(self.stage[variable] <= stage for variable in variables):
            extreme = isinstance(expression, Ranked) and expression.low == expression.high in (1, len(expression.terms))
            parts = expression.terms if isinstance(expression, Ranked) else expression.args
            join = {sp.Add: lambda terms: sp.Add(*terms), sp.And: all_of, sp.Or: any_of}.get(expression.func)
            if extreme:
                join = lambda terms: Ranked(terms, *[min(expression.low, len(terms))] * 2)  # noqa: E731
            early = [part for part in parts if join and variables_in(part) and self._done(part, stage)]
            for part in [*([join(early)] if join and early else []), *(p for p in parts if p not in early)]:
                yield from self._known_parts(part, stage)

    def state(self, stage: int) -> list[sp.Basic]:
        """All that later stages need to know of the first ones."""
        later = [v for v in self.variables if self.stage[v] > stage]
        needed = [part for part in conjuncts(self.event) if not self._done(part, stage)]
        needed += [part for v in later if any(self.stage[p] <= stage for p in v.parents) for part in template(v.law)[1]]
        urns = {v.siblings[0] for v in later}
        drawn = [v for v in self.variables if self.stage[v] <= stage and v.siblings[0] in urns]
        parts = (part for whole in (*self.quantities, *needed) for part in self._known_parts(whole, stage))
        state = dict.fromkeys((*_urn_contents(drawn), *parts))
        return [part for part in state if part.is_Symbol or not all(v in state for v in variables_in(part))]

    def so_far(self, stage: int) -> Problem:
        """The problem given the parts of the event that the first stages settle."""
        return replace(
            self.problem, condition=all_of(part for part in conjuncts(self.event) if self._done(part, stage))
        )

    def row(self, stage: int, quantities: Sequence[sp.Basic]) -> Chances:
        """The probability that the quantities take each value and the event has held so far."""
        if not tally(self.so_far(stage), quantities, effort=EFFORT).weights:
            return {}
        found = ordered(self.so_far(stage), quantities, EFFORT)
        if len(found.weights) > _LONGEST_ROW:
            raise Unsolved("finite.many_cases", count=len(found.weights), limit=_LONGEST_ROW)
        return {tuple(map(symbolic, key)): found.ring.ratio(w, found.denominator) for key, w in found.weights.items()}

    def table(self, letter: str, stage: int, state: Sequence[sp.Basic], row: Chances) -> Grid:
        header = [*map(self.problem.show, state), Name(letter, show(stage))]
        return long_grid(header, [[*map(cell, state, key), p] for key, p in row.items()], _MOST_STATES)


def _forward(stage: object, *state: object) -> Formula:
    return applied(Name("alpha", show(stage)), *state)


def _example(stages: Stages, stage: int) -> Steps:
    """The recurrence in numbers, for the state of this stage that most others lead to."""
    before, after = stages.state(stage - 1), stages.state(stage)
    earlier, moves = stages.row(stage - 1, before), stages.row(stage, [*before, *after])
    ways: dict[tuple[sp.Basic, ...], list[Formula]] = {}
    for key, joint in moves.items():
        start = earlier[key[: len(before)]]
        ways.setdefault(key[len(before) :], []).append(show(start) * neat(joint / start))
    if not ways or not after:
        return []
    key = max(ways, key=lambda state: len(ways[state]))
    line = chain(_forward(stage, *map(cell, after, key)), added(ways[key], 6), stages.row(stage, after)[key])
    return [step("finite.for_instance", line)]


def recurrence(problem: Problem, event: sp.Basic, quantities: Sequence[sp.Basic] = ()) -> tuple[Steps, int]:
    """The steps up to the last stage, and its number."""
    stages = Stages(problem, event, quantities)
    rule = relation(_forward(T, S), "=", Operator("sum", _forward(T - 1, R) * applied(Name("p", show(T)), R, S), R))
    words: dict[str, Any] = {
        "count": stages.count,
        "alpha": Name("alpha", show(T)),
        "p": applied(Name("p", show(T)), R, S),
        "r": R,
        "s": S,
    }
    steps = [step("finite.recurrence" if event is sp.true else "finite.recurrence_event", rule, **words)]
    shown = 0
    for stage in range(1, min(stages.count, 2 * _ROWS_SHOWN)):
        state = stages.state(stage)
        if shown == _ROWS_SHOWN or len(state) > _WIDEST_STATE:
            break
        try:
            if state and (row := stages.row(stage, state)):
                example = _example(stages, stage) if shown == 1 else []
                steps += [
                    step(
                        "finite.after_stage", stages.table("alpha", stage, state, row), stage=stage, detail=shown == 2
                    ),
                    *example,
                ]
                shown += 1
        except FAILURES:
            break
    return steps, stages.count


def by_stages(asked: Asked) -> Steps:
    steps, count = recurrence(asked.problem, asked.event)
    return [*steps, asked.ending("finite.last_stage", Operator("sum", _forward(count, S), S), count=count)]


def viterbi(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps | None:
    """The recurrence for the likeliest path, if each stage has one of the quantities and they are a Markov chain."""
    stages = Stages(problem.unconditioned, problem.condition, quantities[-1:])
    if (
        problem.samples
        or len(quantities) < 3
        or [stages.stage.get(q) for q in quantities] != list(range(1, stages.count + 1))
    ):
        return None
    if any(stages.state(stage) != [quantities[stage - 1]] for stage in range(1, min(stages.count, 2 * _ROWS_SHOWN))):
        return None
    best = applied(Name("delta", show(T - 1)), R) * applied(Name("p", show(T)), R, S)
    rule = relation(applied(Name("delta", show(T)), S), "=", Operator("max", best, R))
    words: dict[str, Any] = {"delta": Name("delta", show(T)), "p": applied(Name("p", show(T)), R, S), "r": R, "s": S}
    steps = [step("finite.viterbi", rule, quantities=point([problem.show(q) for q in quantities]), **words)]
    for stage in range(1, _ROWS_SHOWN + 1):
        row: Chances = {}
        for path, joint in stages.row(stage, quantities[:stage]).items():
            row[path[-1:]] = maximum(joint, row.get(path[-1:], 0))
        steps.append(
            step("finite.after_stage", stages.table("delta", stage, quantities[stage - 1 : stage], row), stage=stage)
        )
    return steps
