"""A long run of observed terms, as of a hidden chain: the forward recursion keeps only the steps that agree with it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

import sympy as sp
from flint import fmpq

from symprob.derivation.formula import Name, Operator, abridged, applied, joined_by, relation
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, conjuncts, indicator, is_indicator
from symprob.exact.numbers import from_flint
from symprob.inference.chains.equations.powers import after_one_step
from symprob.inference.chains.markov.first_step import transitions_of
from symprob.inference.chains.states.transitions import SETTLED, Observations, Row, State, Transitions
from symprob.inference.chains.working.state_names import StateNames
from symprob.inference.chains.working.sweep_steps import history_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm
from symprob.thresholds.chains import MOST_STEPS_SHOWN, MOST_TERMS_LISTED

Weights = dict[State, fmpq]


def _is_observation(event: sp.Basic) -> bool:
    is_of_term = isinstance(event, sp.Eq) and isinstance(event.lhs, SequenceTerm) and event.lhs.index.is_Integer
    return is_of_term and bool(event.rhs.is_Rational or event.rhs in event.lhs.labels)


def by_forward_recursion(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The probability of an event that fixes many terms, or the mean of a multiple of its indicator."""
    (target,), is_event = question.targets, isinstance(question, ProbabilityOf)
    factors = sp.Mul.make_args(indicator(target) if is_event else target)
    events = [event for factor in factors if is_indicator(factor) for event in conjuncts(factor.condition)]
    seen = sorted(filter(_is_observation, events), key=lambda event: int(event.lhs.index))
    if len(seen) <= MOST_TERMS_LISTED or problem.has_evidence:
        return None
    others = [event for event in events if not _is_observation(event)]
    multiple = sp.Mul(*(factor for factor in factors if not is_indicator(factor)))
    # Asking for the last observation of each sequence keeps that sequence among the states until then.
    last = {event.lhs.sequence: event for event in seen}
    shorter = MeanOf(multiple * indicator(all_of([*others, *last.values()])))
    if (transitions := transitions_of(problem, shorter)) is None:
        return None
    observations: dict[int, Observations] = defaultdict(tuple)
    for event in seen:
        observations[int(event.lhs.index)] += ((transitions.question.track_of(event.lhs), event.rhs),)
    history = dict(_swept(transitions, observations))
    *_, final = history.values()
    if set(final) - {SETTLED}:
        raise Unsolved("chains.no_method")
    value = from_flint(final.get(SETTLED, fmpq(0)))

    def working() -> Iterator[Step]:
        i, r, s = map(Name, "irs")
        now, before = applied(Name("alpha", i), s), applied(Name("alpha", i - 1), r)
        move = applied(Name("p", i), r, s)
        rule = relation(now, "=", Operator("sum", before * move, r))
        yield step("chains.forward_observed", rule, alpha=now, p=move, role=Role.TO_BE_SOLVED)
        *times, _ = history
        times = [*times[: MOST_STEPS_SHOWN // 2], times[-1]]
        shown = {time: {state: from_flint(weight) for state, weight in history[time].items()} for time in times}
        yield from history_steps(StateNames(problem, shorter, transitions), shown)
        runs = ([event for event in seen if event.lhs.sequence == sequence] for sequence in last)
        stated = [event for run in sorted(runs, key=len) for event in abridged(map(problem.show, run), 4)]
        event = joined_by("comma", [*map(problem.show, others), *stated])
        head = problem.head("P", event) if is_event else problem.head("E", problem.show(multiple) * applied("I", event))
        yield step("chains.last_observed", chain(head, value))

    return Derived(value, working)


def _as_fractions(row: Row) -> Weights:
    if not all(factor.is_Rational for factor in row.values()):
        raise Unsolved("chains.many_steps")
    return {state: fmpq(factor.p, factor.q) for state, factor in row.items()}


def _swept(transitions: Transitions, observations: dict[int, Observations]) -> Iterator[tuple[int, Weights]]:
    """The weights after each step. Steps with the same observations share their equations."""

    @cache
    def row_of(time: int, seen: Observations, state: State) -> Weights:
        return _as_fractions(transitions.row(time, state, seen))

    times, weights = transitions.turning_times, _as_fractions(transitions.start())
    if times[-1] > max(observations) + len(observations):
        raise Unsolved("chains.many_steps")
    for time in range(times[0], times[-1]):
        turning_time = times[bisect_right(times, time) - 1]
        weights = after_one_step(weights, partial(row_of, turning_time, observations.get(time, ())))
        yield time, weights
