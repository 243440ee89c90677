"""The law of a waiting time from its tail: it exceeds k exactly when the event fails at every index up to k."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import all_of, compare, negation, substituted
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.families.by_formula import Mass
from symprob.families.copies import Copies
from symprob.inference.chains.waits.trials import lone_wait, variable_for_wait
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction
from symprob.inference.sequences.parameters import adds_nonnegative_terms
from symprob.inference.total_mass import total_mass
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import OrderStatistic, SumOfTerms
from symprob.model.variables import variables_in
from symprob.model.written_out import with_values_for_terms


def replace_wait_by_its_law(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A wait that surely ends becomes an ordinary variable, if nothing else is asked of its sequences."""
    if (wait := lone_wait(problem, parts)) is None or not wait.low.is_Integer or problem.samples or problem.facts:
        return None
    if not all(isinstance(variable.law, Copies) and not variable.parents for variable in variables_in(wait)):
        return None
    k = sp.Dummy(unused_letter(problem, parts, "kjm"), integer=True, positive=True if wait.low > 0 else None)
    possible = all_of([compare(k, ">=", wait.low), compare(k, "<=", wait.high)])
    within = replace(problem.unconditioned.assuming(possible), names={})
    tail = within.solve(ProbabilityOf(still_waiting(within, wait, k)))
    if tail.value.has(sp.Piecewise) or substituted(tail.value, {k: wait.low - 1}) != 1:
        return None
    mass = tidy_with_factorials(substituted(tail.value, {k: k - 1}) - tail.value, within.ranges)
    law = Mass(k, mass, possible)
    if total_mass(law, problem.ranges).value != 1:
        return None
    variable, _ = variable_for_wait(problem, wait, law)

    def working() -> Iterator[Step | Derived[Any]]:
        later, earlier, just = (applied("P", relation(variable, *at)) for at in ((">", k), (">", k - 1), ("=", k)))
        lines = chain(later, tail.value), chain(just, earlier - later, mass)
        yield tail
        yield step("chains.by_tail", *lines, name=variable, index=k)

    return Reduction(*with_values_for_terms(problem, parts, {wait: variable}), working)


def still_waiting(problem: Problem, wait: FirstIndex, k: sp.Expr) -> sp.Basic:
    """That the wait exceeds k. A running total that only grows, or the greatest term, has then not passed its bound."""
    event = wait.event
    if event.is_Relational and event.rel_op[0] in "<>" and not event.lts.has(wait.index):
        passing = event.gts
        is_running = adds_nonnegative_terms(problem, passing) and passing.high == wait.index
        if is_running and not sp.Tuple(passing.body, passing.low).has(wait.index):
            return negation(substituted(event, {wait.index: k}))
        if variables_in(event.lts):
            greatest = OrderStatistic(passing, wait.index, wait.low, k, k - wait.low + 1)
            return negation(substituted(event, {passing: greatest}))
    return compare(SumOfTerms(wait.body, wait.index, wait.low, k), "==", 0)
