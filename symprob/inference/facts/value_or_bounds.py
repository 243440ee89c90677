"""What facts about bare events say of a probability: its value, its bounds, or that they contradict each other."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula, relation
from symprob.derivation.steps import Derived, Step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.tidy import tidy
from symprob.inference.facts import explanation
from symprob.inference.facts.bounds import Extremum, ValueRange, single_value, value_ranges
from symprob.inference.facts.fact_system import Constraint, FactSolution, FactSystem, system_for
from symprob.inference.facts.region_bounds import region_program
from symprob.model.facts import condition_queries
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def check_consistent(problem: Problem) -> None:
    """Raise `Invalid` if the last fact leaves no way to give the events probabilities."""
    fact = problem.facts[-1]
    system = system_for(problem, fact.relation)
    try:
        if _is_possible(system):
            return
    except Unsolved:
        # Later facts may make the system simple enough, and every question tests it again.
        return
    earlier = replace(problem, facts=problem.facts[:-1])
    if fact.relation.is_Relational and not fact.independent and variables_in(fact.relation.lhs):
        subject = getattr(getattr(fact.written, "name", None), "sides", [fact.relation.lhs])[0]
        with suppress(Undefined, Unsolved):
            allowed = value_from_facts(earlier, fact.relation.lhs, subject).value
            claim = relation(subject, "in" if isinstance(allowed, sp.Set) else "=", allowed)
            raise Invalid("facts.conflict_with", fact=fact.written, allowed=claim)
    raise Invalid("facts.conflict", fact=fact.written)


def _is_possible(system: FactSystem) -> bool:
    for found in system.possibilities:
        if program := region_program(found):
            if program.is_feasible():
                return True
        elif system.has_example(found) or value_ranges(sp.S.Zero, found.free, found.constraints, system.ranges):
            return True
    return False


def value_from_facts(problem: Problem, target: sp.Expr, head: Formula) -> Derived[sp.Basic]:
    """The value of an expression in queries, or the set of the values that the facts allow."""
    target = condition_queries(target, problem.condition)
    system = system_for(problem, target)
    cases = list(_spans_of_each_solution(system, target))
    if not cases:
        if not _is_possible(system):
            raise Invalid("facts.conflict", fact=system.facts[-1].written)
        raise Undefined("facts.impossible", question=head)
    allowed = sp.Union(*(_as_set(low, high, system.ranges) for _, found in cases for low, high in found))
    result = allowed.args[0] if isinstance(allowed, sp.FiniteSet) and len(allowed) == 1 else allowed

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        first, _ = cases[0]
        if isinstance(result, sp.Set) or first.of(system.in_coordinates(target)).has(*first.free):
            yield from explanation.bounds_steps(system, cases, target, head, allowed)
        else:
            yield from explanation.fixed_value_steps(system, [found for found, _ in cases], target, head, result)

    return Derived(result, working)


def _as_set(low: Extremum, high: Extremum, ranges: Assumptions) -> sp.Set:
    start, stop = tidy(low.value, ranges), tidy(high.value, ranges)
    return sp.FiniteSet(start) if start == stop else sp.Interval(start, stop, not low.attained, not high.attained)


def _spans_of_each_solution(system: FactSystem, target: sp.Expr) -> Iterator[tuple[FactSolution, list[ValueRange]]]:
    formula, divisors = system.in_coordinates(target), system.divisors(target)
    for found in system.possibilities:
        positive = [Constraint(found.of(divisor), True) for divisor in divisors]
        result = found.of(formula)
        if (program := region_program(found, *positive)) and not program.is_feasible():
            continue
        if result.is_Rational and (program or system.has_example(found, *positive)):
            yield found, [single_value(result)]
        elif program and (span := program.span(result)):
            yield found, [span]
        elif not result.has(sp.nan, sp.zoo):
            allowed = value_ranges(result, found.free, (*found.constraints, *positive), system.ranges)
            yield from [(found, allowed)] if allowed else []
