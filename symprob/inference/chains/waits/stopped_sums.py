"""Sums of independent terms up to a stopping time: Wald's identity, and the mean square from the first trial."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Weighted, applied, relation, show, total
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.exact.infinities import NOT_FINITE
from symprob.exact.logic import compare, indicator, negation, substituted
from symprob.inference.chains.waits.trials import at_first_trial, awaited_successes, has_only_trials
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import Aggregate, SequenceTerm, SumOfTerms, outermost
from symprob.thresholds.chains import MOST_STATES_SHOWN


def by_walds_identity(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """The mean of a sum of independent terms up to a stopping time of finite mean is the product of the two means."""
    (stopped,) = question.targets
    if not isinstance(stopped, SumOfTerms) or problem.has_evidence or not has_only_trials(problem, stopped):
        return None
    time, term = stopped.high, at_first_trial(stopped.body, stopped.index)
    if term is None or stopped.low != 1 or not isinstance(time, FirstIndex) or not _looks_only_back(time):
        return None
    means = [problem.solve(MeanOf(time)), problem.solve(MeanOf(term))]
    length, each = (mean.value for mean in means)
    if sp.Tuple(length, each).has(sp.Piecewise, *NOT_FINITE):
        return None
    value = lowest_terms(length * each)
    line = chain(question.head(problem), problem.head("E", time) * problem.head("E", term), show(length) * each, value)
    return Derived(value, fixed_steps(*means, step("chains.walds_identity", line)))


def _looks_only_back(node: Aggregate) -> bool:
    """Whether the body uses no term after the one at its index."""
    for part in outermost(node.body):
        gap = (part.index if isinstance(part, SequenceTerm) else part.high) - node.index
        if not gap.is_Integer or gap > 0 or (isinstance(part, Aggregate) and not _looks_only_back(part)):
            return False
    return bool(node.low.is_Integer and node.low >= 0)


def mean_square_by_first_trial(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """After a first trial that fails, the rest of a sum up to the first success is an independent copy of the whole."""
    stopped, power = question.targets[0].as_base_exp()
    if power != 2 or not isinstance(stopped, SumOfTerms) or stopped.low != 1 or problem.has_evidence:
        return None
    term, awaited = at_first_trial(stopped.body, stopped.index), awaited_successes(stopped.high)
    if term is None or awaited is None or awaited[1] != 1 or not has_only_trials(problem, stopped):
        return None
    success, failure = awaited[0], negation(awaited[0])
    parts = MeanOf(term**2), MeanOf(term * indicator(failure)), ProbabilityOf(failure)
    # A term with no mean would make the question seem to have no answer, though the mean square is infinite.
    if problem.solve(parts[0]).value.has(sp.Piecewise, *NOT_FINITE):
        return None
    mean, *premises = map(problem.solve, (MeanOf(stopped), *parts))
    own, cross, again = (premise.value for premise in premises)
    is_finite = not sp.Tuple(mean.value, own, cross, again).has(sp.Piecewise, *NOT_FINITE)
    if not is_finite or not problem.ranges.holds(compare(again, "<", 1)):
        return None
    value = lowest_terms((own + 2 * cross * mean.value) / (1 - again))

    def working() -> Iterator[Step | Derived[Any]]:
        letter = problem.own_letter(stopped)
        whole = Name(letter or unused_letter(problem, (stopped,), "TSW"))
        rest, first, second = Name(whole.name, accent="prime"), applied("E", whole), applied("E", whole**2)
        yield mean
        yield from [] if letter else [step("chains.call_wait", relation(whole, "=", problem.show(stopped)))]
        words: dict[str, Any] = {"success": problem.show(success), "whole": whole, "rest": rest}
        cases = relation(whole, "=", problem.show(term)), relation(whole, "=", problem.show(term) + rest)
        yield step("chains.sum_restarts", last=cases[0], continued=cases[1], **words)
        if listed_cases := _first_trial_cases(term, success):
            squares = (p * (x**2 if ends else applied("E", (x + rest) ** 2)) for p, x, ends in listed_cases)
            yield step("chains.square_by_cases", relation(second, "=", total(squares)), role=Role.TO_BE_SOLVED)
            expanded = total(p * (x**2 if ends else x**2 + show(2) * x * first + second) for p, x, ends in listed_cases)
        else:
            yield from premises
            heads = [part.head(problem) for part in parts]
            expanded = heads[0] + show(2) * heads[1] * first + heads[2] * second
        collected = total([show(own), Weighted((show(2 * cross), first)), Weighted((show(again), second))])
        yield step("chains.square_expanded", relation(second, "=", expanded, "=", collected), **words)
        solved = (show(own) + show(2 * cross) * mean.value) / (show(1) - again)
        yield step("chains.square_solved", chain(question.head(problem), solved, value))

    return Derived(value, working)


def _first_trial_cases(term: sp.Basic, success: sp.Basic) -> list[tuple[Formula, Formula, bool]]:
    """Each outcome's probability and term, and whether it ends the sum; none unless the outcomes are a short list."""
    trial, *others = set(outermost(sp.Tuple(term, success)))
    outcomes = [] if others else list(trial.copies.law.outcomes() or ())
    cases = [(chance, substituted(term, {trial: x}), substituted(success, {trial: x})) for x, chance in outcomes]
    if len(cases) > MOST_STATES_SHOWN or any(ends not in (sp.true, sp.false) for *_, ends in cases):
        return []
    return [(show(chance), show(x), ends is sp.true) for chance, x, ends in cases]
