"""Probabilities, distribution functions and quantiles."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.inference.finite.arguments.events import event_working
from symprob.inference.finite.arguments.laws import law_working, pieces_working
from symprob.inference.finite.engine.values import Judge, native, symbolic
from symprob.inference.finite.measures import chance, ordered
from symprob.inference.finite.pieces import solver
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in

Working = Iterator[Step | Derived[Any]]


@solver(pieces_working("P"))
def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    return Derived(chance(problem, event), lambda: event_working(problem, event))


@solver()
def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    """The whole step function; its value at one point is a probability like any other."""
    laws = (variable.law for variable in problem.variables(quantity))
    used = symbols_in(quantity, problem.condition).union(*(law.free_symbols for law in laws))
    if not point.is_Symbol or point in used:
        return None
    found = ordered(problem, [quantity])
    heights = map(found.chance, accumulate(found.weights.values(), initial=0))
    ends = [*(compare(point, "<", symbolic(value)) for (value,) in found.weights), sp.true]
    value = sp.Piecewise(*zip(heights, ends, strict=True), evaluate=False)

    def working() -> Working:
        yield from law_working(problem, [quantity])
        links = problem.head("P", relation(problem.show(quantity), "<=", point)), value
        yield step("finite.accumulate", chain(applied("F", point), *links), point=point)

    return Derived(value, working)


@solver(pieces_working("quantile"))
def quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    found, judge = ordered(problem, [quantity]), Judge(problem.ranges)
    values, totals = [symbolic(value) for (value,) in found.weights], list(accumulate(found.weights.values()))
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        reached = judge.holds(native(found.chance(totals[middle])), ">=", native(level))
        low, high = (low, middle) if reached else (middle + 1, high)

    def working() -> Working:
        yield from law_working(problem, [quantity])
        lines = []
        for place in range(max(low - 1, 0), low + 1):
            head = problem.head("P", relation(problem.show(quantity), "<=", values[place]))
            lines.append(relation(head, "=", found.chance(totals[place]), ">=" if place == low else "<", level))
        answer = chain(Name("x", show(level)), values[low])
        yield step("finite.quantile", *lines, answer, level=level)

    return Derived(values[low], working)
