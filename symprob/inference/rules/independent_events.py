"""The probability that all, or at least one, of several independent events happen."""

from typing import Any

import sympy as sp

from symprob.derivation.formula import abridged, listed, product, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import all_of, any_of, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.model_structure import are_independent, independent_groups
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def _separate_chances(problem: Problem, events: list[sp.Basic]) -> list[Derived[sp.Expr]]:
    is_split = not problem.has_evidence and len(events) > 1 and all(map(variables_in, events))
    return ask_once_per_copy(problem, ProbabilityOf, events) if is_split else []


def all_happen(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """P(A and B) = P(A) P(B), if the event is an intersection of independent ones and there is no evidence."""
    events = [all_of(group) for group in independent_groups(conjuncts(event))]
    if not (chances := _separate_chances(problem, events)):
        return None
    value = tidy(sp.Mul(*(chance.value for chance in chances)), problem.ranges)

    def working() -> list[Step | Derived[Any]]:
        sides = [problem.head("P", e) for e in events], [chance.value for chance in chances]
        links = (product(abridged(side)) for side in sides[: 1 if value.has(sp.Piecewise) else 2])
        line = chain(problem.head("P", event), *links, value)
        if problem.supposed:
            return [*chances, step("rules.independent_events_given", line, given=listed(problem.supposed))]
        return [*chances, step("rules.independent_events", line)]

    return Derived(value, working)


def _zero_factors(event: sp.Basic) -> list[sp.Basic]:
    """That each factor is 0, if the event is that a product of variables is."""
    factors = event.lhs.args if isinstance(event, sp.Eq) and event.rhs == 0 and event.lhs.is_Mul else ()
    return [compare(x, "==", 0) for x in factors] if all(isinstance(x, Variable) for x in factors) else []


def any_happens(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """P(A or B) = 1 - P(not A) P(not B), if the event is a union of independent ones and there is no evidence."""
    zeros = _zero_factors(event)
    events = [any_of(group) for group in independent_groups(event.args if isinstance(event, sp.Or) else zeros)]
    if not (chances := _separate_chances(problem, events)):
        return None
    failures = [tidy(1 - chance.value, problem.ranges) for chance in chances]
    value = tidy(1 - sp.Mul(*failures), problem.ranges)

    def working() -> list[Step | Derived[Any]]:
        sides = [show(1) - problem.head("P", e) for e in events], failures
        links = (show(1) - product(abridged(side, 4)) for side in sides[: 1 if value.has(sp.Piecewise) else 2])
        opening = [step("rules.zero_product", event=problem.show(event), union=any_of(zeros))] if zeros else []
        return [*opening, *chances, step("rules.any_independent", chain(problem.head("P", event), *links, value))]

    return Derived(value, working)


def independent_by_construction(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """Quantities that share no draw are independent, if there is no evidence."""
    if problem.has_evidence or not are_independent(quantities):
        return None
    names = listed(abridged(map(problem.show, quantities)))
    return Derived(sp.true, lambda: [step("rules.by_construction", quantities=names)])
