"""The last solver asked: each question reduced to simpler ones by its definition."""

import sympy as sp

from symprob.derivation.formula import applied, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Undefined
from symprob.exact.logic import compare
from symprob.exact.tidy import tidy
from symprob.inference import dispatch
from symprob.model.problem import Problem


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    mean = dispatch.expectation(problem, quantity)
    if mean.value.is_infinite:
        raise Undefined("inference.infinite_mean", quantity=problem.show(quantity))
    square = dispatch.expectation(problem, quantity**2)
    value = tidy(square.value - mean.value**2, problem.ranges)
    formula = problem.head("E", problem.show(quantity) ** 2) - problem.head("E", quantity) ** 2
    numbers = show(square.value) - show(mean.value) ** 2
    last = step("inference.variance", chain(problem.head("Var", quantity), formula, numbers, value))
    return Derived(value, lambda: [mean, square, last])


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    means = [dispatch.expectation(problem, quantity) for quantity in (first, second)]
    for quantity, mean in zip((first, second), means, strict=True):
        if mean.value.is_infinite:
            raise Undefined("inference.infinite_mean", quantity=problem.show(quantity))
    both = dispatch.expectation(problem, first * second)
    value = tidy(both.value - means[0].value * means[1].value, problem.ranges)
    formula = problem.head("E", problem.show(first) * problem.show(second))
    formula -= problem.head("E", first) * problem.head("E", second)
    numbers = show(both.value) - show(means[0].value) * means[1].value
    last = step("inference.covariance", chain(problem.head("Cov", first, second), formula, numbers, value))
    return Derived(value, lambda: [*means, both, last])


def mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    mean = dispatch.expectation(problem, sp.exp(point * quantity))
    last = step("inference.mgf", chain(applied("M", point), problem.head("E", sp.exp(point * quantity)), mean.value))
    return Derived(mean.value, lambda: [mean, last])


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    event = compare(quantity, "<=", point)
    chance = dispatch.probability(problem, event)
    last = step("inference.cdf", chain(applied("F", point), problem.head("P", event), chance.value))
    return Derived(chance.value, lambda: [chance, last])
