"""Questions about models with a continuous variable: restate them in fewer variables, then integrate cell by cell."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import compare
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.continuous import (
    chances,
    convolution,
    densities,
    factorising,
    gaussian,
    means,
    quadratics,
    quantiles,
    ranks,
    trials,
    values,
)
from symprob.inference.continuous.chances import total_mass
from symprob.inference.continuous.working import lettered
from symprob.inference.dispatch import Expressions
from symprob.inference.rules.structure import Reduction
from symprob.model.problem import Problem

__all__ = ["total_mass"]

T = TypeVar("T")
Rule = Callable[[Problem, tuple[sp.Basic, ...]], Reduction | None]
_RESTATEMENTS: tuple[Rule, ...] = (
    ranks.shuffled,
    trials.trials,
    ranks.extreme,
    ranks.order_statistics,
    quadratics.chi_squared,
    gaussian.fewer_normals,
    convolution.combined,
)
_FOR_INTEGRALS = (*_RESTATEMENTS[:-1], gaussian.residuals, _RESTATEMENTS[-1])


def _restated(
    problem: Problem,
    targets: tuple[sp.Basic, ...],
    ask: Callable[..., Derived[T]],
    head: Formula | None = None,
    rules: tuple[Rule, ...] = _RESTATEMENTS,
) -> Derived[T] | None:
    """The answer to the first restatement of the question that can be answered."""
    for rule in rules:
        try:
            if reduction := rule(problem, targets):
                return _concluded(reduction, ask(reduction.problem, *reduction.targets), head)
        except Unsolved:
            continue
    return None


def _concluded(reduction: Reduction, found: Derived[T], head: Formula | None) -> Derived[T]:
    def working() -> Iterator[Step | Derived[Any]]:
        yield from reduction.working()
        yield found
        last = found.steps[-1].lines[-1:] if found.steps else ()
        if head is not None and not any(getattr(line, "head", None) == head for line in last):
            yield step("rules.therefore", chain(head, found.value))

    return Derived(found.value, working)


def _chance(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    return (
        chances.by_ratio(problem, event, head, *points)
        or chances.by_family(problem, event, head, *points)
        or chances.by_integral(problem, event, head, *points)
    )


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    head = problem.head("P", event)
    return (
        quadratics.wedge(problem, event)
        or _restated(problem, (event,), dispatch.probability, head, _FOR_INTEGRALS)
        or _chance(problem, event, head)
    )


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    head, symbols = lettered("F", problem, [quantity], [point]), [point] if point.is_Symbol else []
    restated = _restated(problem, (quantity, point), dispatch.cdf, head, _FOR_INTEGRALS)
    return restated or _chance(problem, compare(quantity, "<=", point), head, *symbols)


def mass(problem: Problem, quantities: Expressions, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    return dispatch.probability(problem, values.all_equal(quantities, points))


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    restated = _restated(problem, (quantity,), dispatch.expectation, problem.head("E", quantity), _FOR_INTEGRALS)
    return restated or means.by_integral(problem, quantity)


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    return _restated(problem, (quantity,), dispatch.variance, problem.head("Var", quantity))


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    return _restated(problem, (first, second), dispatch.covariance, problem.head("Cov", first, second))


def density(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr]:
    head = lettered("f", problem, quantities, points)
    restated = _restated(
        problem, (*quantities, *points), lambda p, *q: dispatch.density(p, q[: len(points)], points), head
    )
    return restated or densities.by_integral(problem, quantities, points)


def quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    return _restated(problem, (quantity, level), dispatch.quantile) or quantiles.quantile(problem, quantity, level)


def table(problem: Problem, quantities: Expressions) -> Derived[dict[tuple[sp.Basic, ...], sp.Expr]]:
    return _restated(problem, quantities, lambda p, *q: dispatch.table(p, q)) or values.table(problem, quantities)


def entropy(problem: Problem, quantities: Expressions) -> Derived[sp.Expr] | None:
    if values.is_discrete(problem, quantities):
        return None
    return gaussian.entropy(problem, quantities) or densities.entropy(problem, quantities)


def distribution(problem: Problem, quantities: Expressions) -> Derived[Distribution] | None:
    found = gaussian.distribution(problem, quantities) if len(quantities) > 1 else None
    if found := found or _restated(problem, quantities, lambda p, *q: dispatch.distribution(p, q)):
        return found
    return None if values.is_discrete(problem, quantities) else densities.distribution(problem, quantities)


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    return (
        gaussian.independence(problem, quantities)
        or _restated(problem, quantities, lambda p, *q: dispatch.independence(p, q))
        or factorising.independence(problem, quantities)
    )
