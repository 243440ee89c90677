"""Questions about models with a continuous variable: restate them in fewer variables, then integrate cell by cell."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.logic import compare
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.continuous import (
    chances,
    comparisons,
    convolution,
    densities,
    factorising,
    gaussian,
    laws,
    means,
    orderings,
    quadratics,
    quantiles,
    ranks,
    regression,
    rotations,
    squares,
    values,
)
from symprob.inference.continuous.chances import total_mass
from symprob.inference.dispatch import Expressions
from symprob.inference.rules import Head, lettered, named, reduced
from symprob.inference.rules.reductions import Rule
from symprob.inference.rules.trials import trials
from symprob.model.problem import Problem

__all__ = ["total_mass"]

T = TypeVar("T")
_STRUCTURAL = (
    squares.vanishing_squares,
    ranks.shuffled,
    trials,
    ranks.extreme,
    ranks.order_statistics,
    quadratics.chi_squared,
    regression.fewer_normals,
    rotations.unshifted,
    rotations.cartesian,
)
_FOR_LAWS = (*_STRUCTURAL, convolution.combined)
_FOR_INTEGRALS = (*_STRUCTURAL, regression.residuals, convolution.combined)


def _restated(
    problem: Problem,
    arguments: tuple[Any, ...],
    ask: Callable[..., Derived[T]],
    head: Head | None = None,
    rules: Iterable[Rule] = _FOR_LAWS,
) -> Derived[T] | None:
    """The answer to the first restatement of the question; None if there is none, or it was not solved."""
    with suppress(Unsolved):
        return reduced(problem, arguments, ask, head, rules)
    return None


def _chance(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    if found := chances.by_ratio(problem, event, head, *points):
        return found
    for shortcut in (chances.by_family, comparisons.by_conditioning, orderings.by_orderings):
        with suppress(Unsolved):
            if found := shortcut(problem, event, head, *points):
                return found
    return chances.by_integral(problem, event, head, *points)


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    return (
        gaussian.wedge(problem, event)
        or _restated(problem, (event,), dispatch.probability, named("P"), _FOR_INTEGRALS)
        or _chance(problem, event, problem.head("P", event))
    )


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    head, symbols = lettered("F"), [point] if point.is_Symbol else []
    restated = _restated(problem, (quantity, point), dispatch.cdf, head, _FOR_INTEGRALS)
    return restated or _chance(problem, compare(quantity, "<=", point), head(problem, quantity, point), *symbols)


def mass(problem: Problem, quantities: Expressions, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    return dispatch.probability(problem, values.all_equal(quantities, points))


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    restated = _restated(problem, (quantity,), dispatch.expectation, named("E"), _FOR_INTEGRALS)
    try:
        return restated or means.by_integral(problem, quantity)
    except Unsolved:
        if found := _restated(problem, (quantity,), dispatch.expectation, named("E"), (convolution.as_one,)):
            return found
        raise


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    return _restated(problem, (quantity,), dispatch.variance, named("Var"), _STRUCTURAL)


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    read = gaussian.covariance(problem, first, second)
    return read or _restated(problem, (first, second), dispatch.covariance, named("Cov"), _STRUCTURAL)


def density(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr]:
    restated = _restated(problem, (quantities, points), dispatch.density, lettered("f"))
    return restated or densities.by_integral(problem, quantities, points)


def quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    return (
        _restated(problem, (quantity, level), dispatch.quantile, named("quantile"))
        or _restated(problem, (quantity,), partial(dispatch.quantile, level=level), None, (values.as_discrete,))
        or quantiles.quantile(problem, quantity, level)
    )


def table(problem: Problem, quantities: Expressions) -> Derived[values.Rows]:
    return _restated(problem, (quantities,), dispatch.table) or values.table(problem, quantities)


def entropy(problem: Problem, quantities: Expressions) -> Derived[sp.Expr]:
    return (
        reduced(problem, (quantities,), dispatch.entropy, named("H"), (values.as_discrete,))
        or gaussian.entropy(problem, quantities)
        or laws.entropy(problem, quantities)
    )


def distribution(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    return (
        gaussian.distribution(problem, quantities)
        or _restated(problem, (quantities,), dispatch.distribution, None, (*_FOR_LAWS, values.as_discrete))
        or laws.distribution(problem, quantities)
    )


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    return (
        gaussian.independence(problem, quantities)
        or _restated(problem, (quantities,), dispatch.independence)
        or factorising.independence(problem, quantities)
    )
