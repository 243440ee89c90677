"""Independent events, of which all or any are to happen."""

import sympy as sp

from symprob.derivation.formula import abridged, product, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import all_of, any_of, conjuncts
from symprob.exact.tidy import tidy
from symprob.inference import dispatch
from symprob.inference.rules.means import each
from symprob.inference.rules.structure import independent_groups
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def _apart(problem: Problem, events: list[sp.Basic]) -> bool:
    return problem.condition is sp.true and len(events) > 1 and all(map(variables_in, events))


def all_happen(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """The probabilities of independent events multiply."""
    events = [all_of(group) for group in independent_groups(conjuncts(event))]
    if not _apart(problem, events):
        return None
    chances = each(problem, dispatch.probability, events)
    value = tidy(sp.Mul(*(chance.value for chance in chances)), problem.ranges)

    def last() -> Step:
        links = product(abridged(problem.head("P", e) for e in events)), product(abridged(c.value for c in chances))
        return step("rules.independent_events", chain(problem.head("P", event), *links, value))

    return Derived(value, lambda: [*chances, last()])


def any_happens(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """One less the probability that each of some independent events fails."""
    events = [any_of(group) for group in independent_groups(event.args)] if isinstance(event, sp.Or) else []
    if not _apart(problem, events):
        return None
    chances = each(problem, dispatch.probability, events)
    failures = [tidy(1 - chance.value, problem.ranges) for chance in chances]
    value = tidy(1 - sp.Mul(*failures), problem.ranges)

    def last() -> Step:
        sides = [show(1) - problem.head("P", e) for e in events], failures
        links = (show(1) - product(abridged(side, 4)) for side in sides)
        return step("rules.any_independent", chain(problem.head("P", event), *links, value))

    return Derived(value, lambda: [*chances, last()])
