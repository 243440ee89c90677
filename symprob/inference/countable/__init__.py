"""Discrete models with an infinite support or a symbolic size, solved by summing series."""

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.logic import all_of, compare
from symprob.inference import dispatch
from symprob.inference.countable import averages, dependence, laws, quantiles, summaries
from symprob.inference.countable.averages import total_mass
from symprob.inference.dispatch import Expressions
from symprob.inference.rules import lettered, named, reduced, without_samples
from symprob.model.problem import Problem

__all__ = ["total_mass"]
_SUMMARIES = (summaries.trials, summaries.order_statistic, summaries.occupancy)


@without_samples
def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    found = reduced(problem, (event,), dispatch.probability, named("P"), (summaries.thresholds, *_SUMMARIES))
    return found or averages.chance(problem, event, problem.head("P", event))


@without_samples
def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    found = reduced(problem, (quantity,), dispatch.expectation, named("E"), _SUMMARIES)
    return found or averages.mean(problem, quantity)


@without_samples
def mass(problem: Problem, quantities: Expressions, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    event = all_of(compare(quantity, "==", point) for quantity, point in zip(quantities, points, strict=True))
    found = reduced(
        problem, quantities, lambda simpler, *parts: dispatch.mass(simpler, parts, points), None, _SUMMARIES
    )
    return found or averages.chance(problem, event, problem.head("P", event), points)


@without_samples
def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    if not point.is_Symbol:
        return None
    found = reduced(problem, (quantity, point), dispatch.cdf, lettered("F"), _SUMMARIES)
    return found or averages.chance(
        problem, compare(quantity, "<=", point), lettered("F")(problem, quantity, point), (point,)
    )


@without_samples
def table(problem: Problem, quantities: Expressions) -> Derived[laws.Rows]:
    found = reduced(problem, quantities, lambda simpler, *parts: dispatch.table(simpler, parts), None, _SUMMARIES)
    return found or laws.rows(problem, quantities)


distribution = without_samples(laws.law)
entropy = without_samples(laws.uncertainty)
modes = without_samples(laws.most_probable)
quantile = without_samples(quantiles.least)
independence = without_samples(dependence.verdict)
