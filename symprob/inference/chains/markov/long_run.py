"""The limit of a chain's probability or mean as time goes on, which needs no formula for it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.errors import Undefined
from symprob.exact.logic import any_of, compare, indicator
from symprob.families.processes import NOW, DependentTerms, MarkovChain
from symprob.inference.chains.equations.analysis import has_symbolic_time, recurrence_in_time
from symprob.inference.chains.markov.conditioning import restart_at_given_state
from symprob.inference.chains.markov.first_step import transitions_of
from symprob.inference.chains.markov.stationary import stationary_law
from symprob.inference.chains.states.unsettled import FAR
from symprob.inference.chains.working.formula_steps import recurrence_steps
from symprob.inference.chains.working.matrix_steps import Vector, values_at_states
from symprob.inference.chains.working.state_names import StateNames, linear_sum
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import SequenceTerm, outermost
from symprob.model.variables import Variable


def long_run_probability(problem: Problem, event: sp.Basic, n: sp.Symbol, head: Formula) -> Derived[sp.Expr] | None:
    variables = problem.variables(event)
    # Every given time is past once n is large.
    if problem.has_evidence and (restart := restart_at_given_state(problem.assuming(compare(n, ">", FAR)), (event,))):
        later = restart.problem
        found = None if later.has_evidence else long_run_probability(later, restart.targets[0], n, head)
        return None if found is None else Derived(found.value, lambda: [*restart.working(), found])
    if problem.has_evidence or not any(isinstance(variable.law, DependentTerms) for variable in variables):
        return None
    if (limit := long_run_mean(problem, indicator(event), n, head)) is not None:
        return limit
    single = _chain_and_values(event, n)
    if single is not None and (limit := _by_absorption(problem, *single, head)):
        return limit
    return _by_recurrence(problem, event, n, head)


def long_run_mean(problem: Problem, quantity: sp.Expr, n: sp.Symbol, head: Formula) -> Derived[sp.Expr] | None:
    """The limit of the mean of a function of X[n], where the convergence theorem holds."""
    found = None if problem.has_evidence else _chain_and_values(quantity, n)
    return None if found is None else _by_stationary_law(problem, *found, head)


def _chain_and_values(target: sp.Basic, n: sp.Symbol) -> tuple[Variable, MarkovChain, Vector] | None:
    """The chain with its law, and the target's value at each state, if it is about X[n] alone."""
    term, *_ = outermost(target) or [None]
    law = getattr(term, "copies", None)
    if term is None or not isinstance(law, MarkovChain) or not (term.index - n).is_Integer or term.sequence.parents:
        return None
    return (term.sequence, law, values) if (values := values_at_states(law, target)) else None


def _by_absorption(
    problem: Problem, sequence: Variable, law: MarkovChain, holds: Vector, head: Formula
) -> Derived[sp.Expr] | None:
    """The probability of being in a set that is never left rises to that of ever reaching it."""
    states = [state for state in holds if holds[state]]
    if not states or any(after not in states for state in states for after in law.rows[state]):
        return None
    inside = indicator(any_of(compare(SequenceTerm(sequence, NOW), "==", state) for state in states))
    time = FirstIndex(inside, NOW, law.first, sp.oo)
    name, ever = Name(unused_letter(problem, (time,), "TNW")), time.has_come(sp.oo)
    named = replace(problem, names={ever: relation(name, "<", sp.oo)})
    found = named.solve(ProbabilityOf(ever))
    first = step("chains.absorbing", relation(name, "=", time), states=listed(states, "{}"))
    return Derived(found.value, lambda: [first, found, therefore(chain(head, named.head("P", ever), found.value))])


def _by_stationary_law(
    problem: Problem, sequence: Variable, law: MarkovChain, values: Vector, head: Formula
) -> Derived[sp.Expr] | None:
    """The convergence theorem, for a chain with one closed class that is aperiodic."""
    chances = {chance for row in law.rows.values() for chance in row.values()}
    if any(0 in problem.ranges.signs(p) for p in chances):
        return None
    try:
        stationary = stationary_law(problem, sequence)
    except Undefined:
        return None
    if _period(law, next(iter(stationary.value))) > 1:
        return None
    terms = {state: values[state] for state in stationary.value}
    value = lowest_terms(sp.Add(*(terms[state] * chance for state, chance in stationary.value.items())))
    names = linear_sum(terms, lambda state: Name("pi", show(state)))
    line = chain(head, names, linear_sum(terms, lambda state: show(stationary.value[state])), value)
    if loops := [state for state in stationary.value if state in law.rows[state]]:
        return stationary.then(value, lambda: step("chains.convergence_by_loop", line, state=loops[0]))
    return stationary.then(value, lambda: step("chains.convergence", line))


def _period(law: MarkovChain, start: sp.Basic) -> int:
    """The greatest common divisor of the lengths of the cycles in a closed class."""
    depths, period, queue = {start: 0}, 0, [start]
    for state in queue:
        for after in law.rows[state]:
            if after in depths:
                period = math.gcd(period, depths[state] + 1 - depths[after])
            else:
                depths[after] = depths[state] + 1
                queue.append(after)
    return period


def _by_recurrence(problem: Problem, event: sp.Basic, n: sp.Symbol, head: Formula) -> Derived[sp.Expr] | None:
    """Where the roots have no plain form. Those of modulus 1 are roots of unity, as the matrix is stochastic."""
    question = ProbabilityOf(event)
    transitions = transitions_of(problem, question)
    if transitions is None or transitions.question.symbol != n or not has_symbolic_time(transitions):
        return None
    found, x = recurrence_in_time(transitions), sp.Dummy()
    if transitions.question.formula.has(n) or not all(c.is_Rational for c in found.recurrence.factors):
        return None
    characteristic = sp.Poly(found.recurrence.characteristic(x), x)
    factors = [factor for factor, _ in characteristic.factor_list()[1]]
    if transitions.chances or all(factor.degree() <= 2 for factor in factors):
        return None
    if any(factor.eval(1) != 0 and factor.clear_denoms(convert=True)[1].is_cyclotomic for factor in factors):
        raise Undefined("chains.periodic")
    has_one = characteristic.eval(1) == 0
    value = found.recurrence.numerator(x).subs(x, 1) / characteristic.diff(x).eval(1) if has_one else sp.S.Zero

    def working() -> Iterator[Step | Derived[Any]]:
        yield from recurrence_steps(StateNames(problem, question, transitions), found)
        yield step("chains.constant_part", chain(head, value))

    return Derived(value, working)
