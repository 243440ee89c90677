"""Explanations by a recurrence over the stages of a model: the forward algorithm, and Viterbi's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, relation, show, total
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import maximum
from symprob.exact.logic import Ranked, all_of, any_of, compare, conjuncts, indicator
from symprob.families.listed_laws import Draw
from symprob.inference.finite.engine.conditional_tables import law_template
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.abridging import abridged_grid, abridged_sum, table_cell, written_point
from symprob.inference.finite.explanations.agreement import confirm_result, unless_inapplicable
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps
from symprob.inference.finite.expression_forms import without_shift_and_scale
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.model.law_questions import JointTable, Outcome
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds

S, R, T = Name("s"), Name("r"), sp.Symbol("t", integer=True)
_TRANSITION = applied(Name("p", show(T)), R, S)


def _urn_contents(drawn: list[Variable]) -> list[sp.Basic]:
    """What says what is left in the urns: the counts of all kinds but one, if one urn has few, or else the draws."""
    law = drawn[0].law if len(drawn) > 1 and set(drawn) <= set(drawn[0].siblings) else None
    if not isinstance(law, Draw) or len(law.values) > thresholds.MOST_KINDS_IN_STATE:
        return list(drawn)
    return [sp.Add(*(indicator(compare(draw, "==", value)) for draw in drawn)) for value in law.values[:-1]]


def _running_value(expression: sp.Basic, terms: list[sp.Basic]) -> sp.Basic | None:
    """The sum, intersection, union, least or greatest of some of the terms, if the expression is that of them all."""
    if isinstance(expression, Ranked) and expression.is_extreme:
        place = min(expression.low, len(terms))
        return Ranked(terms, place, place)
    if isinstance(expression, sp.And | sp.Or):
        return all_of(terms) if isinstance(expression, sp.And) else any_of(terms)
    return sp.Add(*terms) if expression.is_Add else None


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

    def _is_settled(self, expression: sp.Basic, stage: int) -> bool:
        return all(self.stage[variable] <= stage for variable in variables_in(expression))

    def _settled_parts(self, expression: sp.Basic, stage: int) -> Iterator[sp.Basic]:
        """The largest parts of the expression that the first stages settle."""
        variables = variables_in(expression)
        if self._is_settled(expression, stage):
            yield from variables if len(variables) < 2 else [without_shift_and_scale(expression)]
        elif any(self.stage[variable] <= stage for variable in variables):
            parts = expression.terms if isinstance(expression, Ranked) else expression.args
            early = [part for part in parts if variables_in(part) and self._is_settled(part, stage)]
            if early and (running := _running_value(expression, early)) is not None:
                parts = [running, *(part for part in parts if part not in early)]
            for part in parts:
                yield from self._settled_parts(part, stage)

    def state(self, stage: int) -> list[sp.Basic]:
        """All that later stages need to know of the first ones."""
        later = [v for v in self.variables if self.stage[v] > stage]
        needed = [part for part in conjuncts(self.event) if not self._is_settled(part, stage)]
        children = [v for v in later if any(self.stage[parent] <= stage for parent in v.parents)]
        needed += [parameter for child in children for parameter in law_template(child.law).parameters]
        urns = {v.siblings[0] for v in later}
        drawn = [v for v in self.variables if self.stage[v] <= stage and v.siblings[0] in urns]
        parts = (part for whole in (*self.quantities, *needed) for part in self._settled_parts(whole, stage))
        state = dict.fromkeys((*_urn_contents(drawn), *parts))
        return [part for part in state if part.is_Symbol or not all(v in state for v in variables_in(part))]

    def so_far(self, stage: int) -> Problem:
        """The problem given the parts of the event that the first stages settle."""
        settled = (part for part in conjuncts(self.event) if self._is_settled(part, stage))
        return replace(self.problem, condition=all_of(settled))

    def row(self, stage: int, quantities: Sequence[sp.Basic]) -> JointTable:
        """The probability that the quantities take each value and the event has held so far."""
        problem = self.so_far(stage)
        if not joint_weights(problem, quantities, effort=thresholds.PREMISE_EFFORT).weights:
            return {}
        found = sorted_weights(problem, quantities, thresholds.PREMISE_EFFORT)
        if len(found.weights) > thresholds.MOST_STATES:
            raise Unsolved("finite.many_cases", count=len(found.weights), limit=thresholds.MOST_STATES)
        return {tuple(map(to_sympy, key)): found.ring.ratio(w, found.denominator) for key, w in found.weights.items()}

    def row_step(
        self, letter: str, stage: int, state: Sequence[sp.Basic], row: JointTable, detail: bool = False
    ) -> Step:
        header = [*map(self.problem.show, state), Name(letter, show(stage))]
        table = abridged_grid(
            header, [[*map(table_cell, state, key), p] for key, p in row.items()], thresholds.MOST_WORKED_ROWS
        )
        return step("finite.after_stage", table, stage=stage, detail=detail)


def _forward_probability(stage: object, *state: object) -> Formula:
    return applied(Name("alpha", show(stage)), *state)


def _worked_example(stages: Stages, stage: int) -> Steps:
    """The recurrence in numbers, for the state of this stage that most others lead to."""
    before, after = stages.state(stage - 1), stages.state(stage)
    earlier, moves = stages.row(stage - 1, before), stages.row(stage, [*before, *after])
    ways: dict[Outcome, list[Formula]] = {}
    for key, joint in moves.items():
        start = earlier[key[: len(before)]]
        ways.setdefault(key[len(before) :], []).append(show(start) * lowest_terms(joint / start))
    if not ways or not after:
        return []
    key = max(ways, key=lambda state: len(ways[state]))
    head, value = _forward_probability(stage, *map(table_cell, after, key)), stages.row(stage, after)[key]
    confirm_result(stages.problem, head, total(ways[key]), value)
    return [step("finite.for_instance", chain(head, abridged_sum(ways[key], 6), value))]


def forward_recurrence(problem: Problem, event: sp.Basic, quantities: Sequence[sp.Basic] = ()) -> tuple[Steps, int]:
    """The steps up to the last stage, and its number."""
    stages = Stages(problem, event, quantities)
    line = relation(_forward_probability(T, S), "=", Operator("sum", _forward_probability(T - 1, R) * _TRANSITION, R))
    rule = "finite.recurrence" if event is sp.true else "finite.recurrence_event"
    steps: Steps = [step(rule, line, count=stages.count, alpha=Name("alpha", show(T)), p=_TRANSITION, r=R, s=S)]
    shown = 0
    with unless_inapplicable():
        for stage in range(1, min(stages.count, 2 * thresholds.MOST_STAGES_WRITTEN)):
            state = stages.state(stage)
            if shown == thresholds.MOST_STAGES_WRITTEN or len(state) > thresholds.MOST_STATE_COLUMNS:
                break
            if state and (row := stages.row(stage, state)):
                example = _worked_example(stages, stage) if shown == 1 else []
                steps += [stages.row_step("alpha", stage, state, row, detail=shown == 2), *example]
                shown += 1
    return steps, stages.count


def by_forward_algorithm(asked: KnownProbability) -> Steps:
    """The forward algorithm, which applies to any event."""
    steps, count = forward_recurrence(asked.problem, asked.event)
    return [*steps, asked.final_step("finite.last_stage", result=asked.by_complement(asked.event), count=count)]


def viterbi_steps(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps | None:
    """The recurrence for the likeliest path, if each stage has one of the quantities and they are a Markov chain."""
    stages = Stages(problem.unconditioned, problem.condition, quantities[-1:])
    one_a_stage = [stages.stage.get(quantity) for quantity in quantities] == list(range(1, stages.count + 1))
    if problem.samples or len(quantities) < 3 or not one_a_stage:
        return None
    if any(
        stages.state(stage) != [quantities[stage - 1]]
        for stage in range(1, min(stages.count, 2 * thresholds.MOST_STAGES_WRITTEN))
    ):
        return None
    best = Operator("max", applied(Name("delta", show(T - 1)), R) * _TRANSITION, R)
    delta, names = Name("delta", show(T)), written_point([problem.show(quantity) for quantity in quantities])
    line = relation(applied(delta, S), "=", best)
    steps: Steps = [step("finite.viterbi", line, quantities=names, delta=delta, p=_TRANSITION, r=R, s=S)]
    for stage in range(1, thresholds.MOST_STAGES_WRITTEN + 1):
        row: JointTable = {}
        for path, joint in stages.row(stage, quantities[:stage]).items():
            row[path[-1:]] = maximum(joint, row.get(path[-1:], 0))
        steps.append(stages.row_step("delta", stage, [quantities[stage - 1]], row))
    return steps
