"""The last solver asked: each question reduced to simpler ones by its definition."""

import sympy as sp

from symprob.derivation.formula import Name, applied, listed, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Undefined
from symprob.exact.extended import NOT_FINITE, by_pieces, finite
from symprob.exact.logic import compare
from symprob.exact.ranges import Ranges
from symprob.exact.tidy import tidy
from symprob.inference import dispatch
from symprob.model.problem import Problem


def _centre(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    mean = dispatch.expectation(problem, quantity)
    if mean.value in NOT_FINITE:
        raise Undefined("inference.infinite_mean", quantity=problem.show(quantity))
    return mean


def _centred(moments: list[sp.Expr], ranges: Ranges) -> sp.Expr:
    first, second, product = moments
    if not (finite(first) and finite(second)):
        return sp.nan
    return tidy(product - first * second, ranges) if finite(product) else product


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    mean = _centre(problem, quantity)
    square = dispatch.expectation(problem, quantity**2)
    value = by_pieces(_centred, [mean.value, mean.value, square.value], problem.ranges)

    def last() -> list[object]:
        formula = problem.head("E", problem.show(quantity) ** 2) - problem.head("E", quantity) ** 2
        numbers = [show(square.value) - show(mean.value) ** 2] if finite(mean.value) else []
        return [formula, *numbers, value]

    return Derived(
        value, lambda: [mean, square, step("inference.variance", chain(problem.head("Var", quantity), *last()))]
    )


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    moments = [_centre(problem, first), _centre(problem, second), dispatch.expectation(problem, first * second)]
    left, right, both = values = [moment.value for moment in moments]
    value = by_pieces(_centred, values, problem.ranges)

    def last() -> list[object]:
        formula = problem.head("E", problem.show(first) * problem.show(second))
        formula -= problem.head("E", first) * problem.head("E", second)
        numbers = [show(both) - show(left) * right] if finite(left) and finite(right) else []
        return [formula, *numbers, value]

    return Derived(
        value, lambda: [*moments, step("inference.covariance", chain(problem.head("Cov", first, second), *last()))]
    )


def mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    power = sp.exp(point * quantity)
    mean = dispatch.expectation(problem, power)
    head = applied(Name("M", problem.show(quantity)), point, given=problem.evidence)
    return Derived(mean.value, lambda: [mean, step("inference.mgf", chain(head, problem.head("E", power), mean.value))])


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    event = compare(quantity, "<=", point)
    chance = dispatch.probability(problem, event)
    head = applied(Name("F", problem.show(quantity)), point, given=problem.evidence)
    return Derived(
        chance.value, lambda: [chance, step("inference.cdf", chain(head, problem.head("P", event), chance.value))]
    )


def modes(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[list[tuple[sp.Basic, ...]]] | None:
    found = dispatch.table(problem, quantities)
    chances = found.value
    for greatest in chances.values():
        signs = {key: problem.ranges.sign(chance - greatest) for key, chance in chances.items()}
        if set(signs.values()) <= {-1, 0}:
            break
    else:
        return None
    best = [key for key, sign in signs.items() if sign == 0]
    events = [listed(relation(problem.show(q), "=", x) for q, x in zip(quantities, key, strict=True)) for key in best]
    lines = [chain(problem.head("P", event), greatest) for event in events]
    return Derived(best, lambda: [found, step("finite.greatest_entry", *lines)])
