"""Taking away what first-step analysis cannot hold: evidence, a start that was not stated, and single variables."""

from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import ImpossibleEvidence, Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import NOT_FINITE, by_pieces
from symprob.exact.logic import Choice, all_of, compare, conjuncts, indicator, substituted
from symprob.exact.tidy import tidy
from symprob.families.copies import Copies
from symprob.families.processes import MarkovChain, PoissonProcess, Process
from symprob.inference.chains.markov.first_step import random_starts
from symprob.inference.conditioning_ratio import conditioning_ratio, ratio_line
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.inference.rules.total_probability import average_over_cases
from symprob.inference.sequences.parameters import given_others
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import any_starts
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, outermost
from symprob.model.variables import Variable, ancestry, are_discrete, variables_in


def is_about_steps(problem: Problem, question: Question[Any]) -> bool:
    variables = problem.variables(*question.targets)
    return not problem.samples and not any(isinstance(variable.law, PoissonProcess) for variable in variables)


def restart_at_given_state(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The Markov property: given X[k], later terms do not depend on earlier ones, so the chain may start there."""
    sequence, *others = problem.variables(*parts)
    law, given = sequence.law, conjuncts(problem.condition)
    if others or not isinstance(law, MarkovChain):
        return None
    presents = [e for e in given if isinstance(e, sp.Eq) and isinstance(e.lhs, SequenceTerm) and e.rhs in law.states]
    for present in sorted((e for e in presents if e.lhs.index.is_Integer), key=lambda e: -e.lhs.index):
        time = present.lhs.index
        past = [event for event in given if _lies_on_side(problem, event, "<=", time)]
        future = [event for event in given if event not in past]
        if not _lies_on_side(problem, sp.Tuple(*parts, *future), ">=", time):
            continue
        before, (history,) = problem.unconditioned.substituted({}, all_of(past), laws=any_starts([sequence]))
        if before.solve(ProbabilityOf(history)).value == 0:
            raise ImpossibleEvidence(problem.show(problem.condition))
        later = replace(problem, condition=all_of(future), supposed=(*problem.supposed, problem.show(present)))
        restarted, asked = later.substituted({}, *parts, laws={sequence: law.starting({present.rhs: 1}, int(time))})
        key = "chains.markov_property" if past[1:] else "chains.start_there"
        return Reduction(restarted, asked, fixed_steps(step(key, state=problem.show(present))))
    return None


def _lies_on_side(problem: Problem, expression: sp.Basic, sign: str, time: sp.Expr) -> bool:
    """Whether every term that the expression uses has an index on that side of the time."""
    for node in outermost(expression):
        if isinstance(node, SequenceTerm):
            ends = [node.index]
        elif all(isinstance(term, SequenceTerm) for term in outermost(node.body)):
            end = node.low if sign == ">=" else node.high
            ends = [substituted(term.index, {node.index: end}) for term in outermost(node.body)]
            if not all((term.index - node.index).is_Integer for term in outermost(node.body)):
                return False
        else:
            return False
        if any(variables_in(end) or not problem.ranges.holds(compare(end, sign, time)) for end in ends):
            return False
    return True


def whatever_the_start(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """For a chain with no start, the answer if it is the same from every state."""
    chains = (x for x in problem.variables(*question.targets) if isinstance(x.law, MarkovChain) and not x.law.start)
    if (sequence := next(chains, None)) is None:
        return None
    assert isinstance(sequence.law, MarkovChain)
    answers: dict[sp.Basic, Derived[Any]] = {}
    for state in sequence.law.states:
        try:
            answers[state] = problem.solve_at({}, question, {sequence: sequence.law.starting({state: 1})})
        except ImpossibleEvidence:
            continue
        if answers[state].value != next(iter(answers.values())).value:
            raise Invalid("chains.no_start", name=sequence.stem)
    if not answers:
        raise ImpossibleEvidence(problem.show(problem.condition))
    (state, found), first = next(iter(answers.items())), Name(sequence.stem, show(sequence.law.first))
    return Derived(found.value, lambda: [step("chains.any_start", start=relation(first, "=", state)), found])


def by_ratio(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """P(A | B) = P(A, B)/P(B), and E(X | B) = E(X; B)/P(B)."""
    if problem.condition is sp.true:
        return None
    (target,), before = question.targets, problem.unconditioned
    evidence = before.solve(ProbabilityOf(problem.condition))
    if evidence.value == 0:
        if not are_discrete(ancestry(variables_in(problem.condition))):
            raise Unsolved("chains.no_method")
        raise ImpossibleEvidence(problem.show(problem.condition))

    def divide(top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
        return by_pieces(_quotient, [top, bottom], problem.ranges, lambda value: not value.has(sp.Piecewise))

    if isinstance(question, ProbabilityOf):
        return conditioning_ratio(problem, target, question.head(problem), divide)
    part = MeanOf(target * indicator(problem.condition))
    possible = sp.true if evidence.value.has(sp.Piecewise) else compare(evidence.value, ">", 0)
    found = before.assuming(possible).solve(part)
    value = divide(found.value, evidence.value)
    line = ratio_line(problem, question.head(problem), part.head(before), found.value, evidence.value, value)
    return Derived(value, fixed_steps(evidence, found, step("chains.conditional_mean", line)))


def _quotient(values: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    top, bottom = values
    if bottom == 0 or bottom is sp.nan:
        return sp.nan
    if top.is_Rational and bottom.is_Rational:
        return lowest_terms(sp.Mul(top, sp.Pow(bottom, -1), evaluate=False))
    return top if top in NOT_FINITE else tidy(top / bottom, ranges)


def average_over_variable(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """Total expectation over a single variable, such as a random start or a coin's unknown bias."""
    singles = (x for x in problem.variables(*question.targets) if not isinstance(x.law, Copies | Process))
    starts = random_starts(problem, *question.targets)
    variable = next((x for x in singles if not x.parents and x.law.dimension == 1 and x not in starts), None)
    if variable is None:
        return None
    by_cases = average_over_cases(problem, question)
    return by_cases if by_cases or problem.has_evidence else _average_of_formula(problem, question, variable)


def _average_of_formula(problem: Problem, question: Question[sp.Expr], variable: Variable) -> Derived[sp.Expr]:
    """The answer as a formula in the variable's value, and then the mean of that."""
    found = given_others(problem, question, [variable])
    if found.value.has(Choice, *NOT_FINITE):
        raise Unsolved("chains.no_method")
    asked = MeanOf(found.value)
    mean = problem.solve(asked)
    last = step("chains.averaged", chain(question.head(problem), asked.head(problem), mean.value), variable=variable)
    return Derived(mean.value, fixed_steps(found, mean, last))
