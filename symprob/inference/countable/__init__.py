"""Discrete models with an infinite support or a symbolic size, solved by summing series."""

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.logic import all_of, compare
from symprob.inference import dispatch
from symprob.inference.countable import averages, dependence, laws, quantiles, summaries
from symprob.inference.countable.averages import total_mass
from symprob.inference.dispatch import Expressions
from symprob.inference.rules import lettered, named, reduced
from symprob.inference.rules.trials import trials
from symprob.model.problem import Problem

__all__ = ["total_mass"]
_SUMMARIES = (trials, summaries.order_statistic, summaries.occupancy)


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    found = reduced(problem, (event,), dispatch.probability, named("P"), (summaries.thresholds, *_SUMMARIES))
    return found or averages.chance(problem, event, problem.head("P", event))


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    found = reduced(problem, (quantity,), dispatch.expectation, named("E"), _SUMMARIES)
    return found or averages.mean(problem, quantity)


def mass(problem: Problem, quantities: Expressions, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    event = all_of(compare(quantity, "==", point) for quantity, point in zip(quantities, points, strict=True))
    found = reduced(problem, (quantities, points), dispatch.mass, None, _SUMMARIES)
    return found or averages.chance(problem, event, problem.head("P", event), points)


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    if not point.is_Symbol:
        return None
    found = reduced(problem, (quantity, point), dispatch.cdf, lettered("F"), _SUMMARIES)
    return found or averages.chance(
        problem, compare(quantity, "<=", point), lettered("F")(problem, quantity, point), (point,)
    )


def table(problem: Problem, quantities: Expressions) -> Derived[laws.Rows]:
    found = reduced(problem, (quantities,), dispatch.table, None, _SUMMARIES)
    return found or laws.rows(problem, quantities)


distribution = laws.law
entropy = laws.uncertainty
modes = laws.most_probable
quantile = quantiles.least
independence = dependence.verdict
