"""Waits with a few possible lengths: a series of games, and the first success in a few trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, product, relation, total
from symprob.derivation.steps import Derived, Step, chain, grid, step
from symprob.exact.logic import Choice, Ranked, compare, conjuncts, indicator, negation, substituted
from symprob.families.discrete import Pascal
from symprob.families.listed_laws import Table
from symprob.inference.chains.waits.several_successes import problem_of_points
from symprob.inference.chains.waits.trials import (
    are_opposite,
    at_first_trial,
    awaited_successes,
    has_only_trials,
    variable_for_wait,
)
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.reductions import Reduction, answer_by_reduction, fixed_steps
from symprob.inference.tails import written_density
from symprob.model.law_questions import ProbabilityOf, TableOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex, without_cap
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, outermost
from symprob.model.variables import variables_in
from symprob.thresholds.chains import MOST_STATES_SHOWN, MOST_TERMS_UNROLLED

Masses = dict[sp.Expr, Derived[sp.Expr]]


@dataclass(frozen=True)
class Side:
    """One side of a series, which `wait`s for its `goal` of wins. It `wins` the first game with this `chance`."""

    wait: FirstIndex
    wins: sp.Basic
    goal: sp.Expr
    chance: Derived[sp.Expr]


def _rival_waits(time: sp.Basic) -> list[sp.Basic]:
    """The waits of which this one is the earliest."""
    if isinstance(time, Ranked):
        return list(time.terms) if time.low == time.high == 1 else []
    event = time.event
    events = event.args if isinstance(event, sp.Or) else ()
    if isinstance(event, sp.Eq | sp.Ge) and isinstance(most := event.lhs, Ranked) and most.low == len(most.terms):
        events = [compare(count, event.rel_op, event.rhs) for count in most.terms]
    return [FirstIndex(indicator(each), time.index, time.low, time.high) for each in events]


def _sides(problem: Problem, waits: list[sp.Basic]) -> list[Side]:
    """The two sides, if the waits are for so many successes and so many failures."""
    goals = [(wait, *found) for wait in waits if (found := awaited_successes(wait))]
    if len(goals) != 2 or len(waits) != 2 or not all(goal.is_Integer for *_, goal in goals):
        return []
    if not are_opposite(problem, goals[0][1], goals[1][1]):
        return []
    sides = [Side(wait, wins, goal, problem.solve(ProbabilityOf(wins))) for wait, wins, goal in goals]
    sides.sort(key=lambda side: not isinstance(side.wins, sp.Eq) or side.wins.rhs == 0)
    return [] if any(side.chance.value.has(sp.Piecewise) or side.chance.value == 0 for side in sides) else sides


def by_series_of_games(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """The length and the winner of a series that ends when either side has won enough games."""
    stated = sp.Tuple(*question.parts)
    earliest = {time for time in stated.atoms(Ranked) if time.has(FirstIndex)}
    time, *others = earliest or stated.atoms(FirstIndex) or {None}
    if time is None or others or not has_only_trials(problem, stated):
        return None
    if not (sides := _sides(problem.unconditioned, _rival_waits(time))):
        return None
    if problem.has_evidence:
        return _winner_after_first_games(problem, question, time, sides)
    lengths = [sp.Integer(k) for k in range(min(side.goal for side in sides), sum(side.goal for side in sides))]
    if isinstance(question, ProbabilityOf) and (direct := _winner_or_length(problem, question, time, sides, lengths)):
        return direct
    if variables_in(stated.xreplace({time: sp.Dummy()})) or len(lengths) > MOST_STATES_SHOWN:
        return None
    masses = {k: _ending_at(problem.head("P", compare(time, "==", k)), sides, sides, k) for k in lengths}
    return _from_table(problem, question, time, masses)


def race_of_successes_and_failures(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The probability that one of two counts reaches its goal first, where each trial adds to exactly one."""
    event = question.event
    if not isinstance(event, Relational) or event.rel_op in ("==", "!=") or problem.has_evidence:
        return None
    sides = _sides(problem, [event.lts, event.gts]) if has_only_trials(problem, event) else []
    if not any(side.goal > 1 for side in sides):
        return None
    winner, loser = sorted(sides, key=lambda side: side.wait != event.lts)
    return problem_of_points(problem, question, winner.goal, loser.goal, winner.chance)


def _winner_or_length(
    problem: Problem, question: ProbabilityOf, time: sp.Expr, sides: list[Side], lengths: list[sp.Expr]
) -> Derived[sp.Expr] | None:
    """The probability that one side wins, that the series has one length, or of both."""
    events = conjuncts(question.event)
    games = [k for k in lengths if compare(time, "==", k) in events]
    winners = [side for side in sides for event in events if _says_who_wins(problem, event, time, side)]
    if len(games) + len(winners) != len(events) or games[1:] or winners[1:]:
        return None
    if games:
        possible = [side for side in winners or sides if games[0] >= side.goal]
        return _ending_at(question.head(problem), sides, possible, games[0]) if possible else None
    (winner,), (loser,) = winners, set(sides) - set(winners)
    return problem_of_points(problem, question, winner.goal, loser.goal, winner.chance)


def _winner_after_first_games(
    problem: Problem, question: Question[Any], time: sp.Expr, sides: list[Side]
) -> Derived[sp.Expr] | None:
    """Given who has won each of the first few games, the rest is a series with smaller goals."""
    free, given = problem.unconditioned, conjuncts(problem.condition)
    if not isinstance(question, ProbabilityOf):
        return None
    winner = next((side for side in sides if _says_who_wins(free, question.event, time, side)), None)
    terms = [term for event in given for term in set(outermost(event))]
    is_start = {term.index for term in terms if isinstance(term, SequenceTerm)} == set(range(1, len(terms) + 1))
    if winner is None or len(terms) != len(given) or not is_start:
        return None
    games = [substituted(event, {term: SequenceTerm(term.sequence, 1) for term in terms}) for event in given]
    (loser,) = set(sides) - {winner}
    won, lost = (sum(are_opposite(free, result, side.wins) for result in games) for side in (loser, winner))
    successes, failures = winner.goal - won, loser.goal - lost
    may_be_impossible = any(0 in problem.ranges.signs(side.chance.value) for side in sides)
    if won + lost != len(games) or min(successes, failures) < 1 or may_be_impossible:
        return None
    rest = problem_of_points(problem, question, successes, failures, winner.chance)
    return Derived(rest.value, fixed_steps(step("chains.series_so_far", successes=successes, failures=failures), rest))


def _says_who_wins(problem: Problem, event: sp.Basic, time: sp.Expr, side: Side) -> bool:
    """Whether the event is that the side has its goal at the end or, which is the same, wins the last game."""
    if event == substituted(side.wait.event, {side.wait.index: time}):
        return True
    last = at_first_trial(event, time) if event.has(time) else None
    return last is not None and are_opposite(problem, negation(last), side.wins)


def _ending_at(head: Formula, sides: list[Side], winners: list[Side], games: sp.Expr) -> Derived[sp.Expr]:
    """The probability that one of the `winners` takes the series in this game."""
    winners = [side for side in winners if games >= side.goal]
    waits = [Pascal.of(side.goal, side.chance.value) for side in winners]
    terms = [lowest_terms(wait.density(games)) for wait in waits]
    value = lowest_terms(sp.Add(*terms))

    def working() -> Iterator[Step | Derived[Any]]:
        yield sides[0].chance
        yield step("chains.series", chance=sides[0].chance.value, successes=sides[0].goal, failures=sides[1].goal)
        written = total(written_density(wait, games) for wait in waits)
        yield step("chains.series_length", chain(head, written, total(terms), value))

    return Derived(value, working)


def _from_table(problem: Problem, question: Question[Any], time: sp.Expr, masses: Masses) -> Derived[Any]:
    """The answer to a question about nothing but the wait, from the probabilities of its values."""
    rows = {(k,): mass.value for k, mass in masses.items()}
    written = problem.show(time)
    tabulated = step("chains.table", grid([written, Name("P")], ([k, mass.value] for k, mass in masses.items())))
    if isinstance(question, TableOf) and question.targets == (time,):
        return Derived(rows, fixed_steps(*masses.values(), tabulated))
    wait, meaning = variable_for_wait(problem, time, Table.of_rows(rows))
    named = [step("chains.call_wait", relation(*meaning, wait))] if meaning else []
    parts = tuple(substituted(part, {time: wait}) for part in question.parts)
    return answer_by_reduction(problem, question, Reduction(problem, parts, fixed_steps(*masses.values(), *named)))


def by_trials_in_turn(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """The first of a few events to happen is number k if those before it fail and it does not."""
    target, *others = question.targets
    time = target.lhs if isinstance(target, sp.Eq) else target
    if others or problem.has_evidence or not (successes := _successes_in_turn(problem, time)):
        return None
    is_asked = isinstance(question, ProbabilityOf) and isinstance(target, sp.Eq) and target.rhs in successes
    if not is_asked and target != time:
        return None
    masses, failures, failed = Masses(), list[sp.Expr](), problem
    for k, success in islice(successes.items(), MOST_STATES_SHOWN):
        is_last = success is sp.true
        if not (chance := sp.S.One if is_last else failed.solve(ProbabilityOf(success)).value).is_Rational:
            return None
        value, factors = sp.Mul(*failures, chance), failures if is_last else [*failures, chance]
        line = chain(problem.head("P", compare(time, "==", k)), product(factors), value)
        key = "chains.last_trial_allowed" if is_last else "chains.failures_then_success"
        masses[k] = Derived(value, fixed_steps(step(key, line)))
        if is_asked and k == target.rhs:
            return masses[k]
        if chance == 1:
            possible = {k: mass for k, mass in masses.items() if mass.value != 0}
            return None if is_asked else _from_table(problem, question, time, possible)
        failures, failed = [*failures, 1 - chance], failed.given(negation(success))
    return None


def _successes_in_turn(problem: Problem, time: sp.Basic) -> dict[sp.Expr, sp.Basic]:
    """The event that ends a short wait at each time, if it has not ended before. At a cap it ends anyway."""
    successes, (rest, most) = dict[sp.Expr, sp.Basic](), without_cap(time)
    if isinstance(rest, FirstIndex) and most <= MOST_STATES_SHOWN and has_only_trials(problem, rest):
        if (awaited := awaited_successes(rest)) is None or at_first_trial(rest.event, rest.index) != awaited[0]:
            return {}
        successes = {k: substituted(rest.event, {rest.index: k}) for k in map(sp.Integer, range(1, most + 1))}
        rest = sp.oo
    while isinstance(rest, Choice) and rest.then not in successes and len(variables_in(rest.condition)) == 1:
        successes[rest.then], rest = rest.condition, rest.otherwise
    if not successes or rest is not sp.oo or len(successes) > MOST_TERMS_UNROLLED:
        return {}
    return successes if most is sp.oo else {k: x for k, x in successes.items() if k < most} | {most: sp.true}
