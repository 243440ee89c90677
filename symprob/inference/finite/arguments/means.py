"""The working for a mean."""

from collections import Counter
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, product, show
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import Choice, Distinct, Ranked, all_of, substituted
from symprob.inference.finite.arguments.asked import FAILURES, Working, added, small_table
from symprob.inference.finite.arguments.events import event_working
from symprob.inference.finite.arguments.families import choose
from symprob.inference.finite.arguments.laws import law_working
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.measures import has_evidence, ordered
from symprob.inference.finite.terms import are_alike, are_independent, event_of, urn_of
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in, variables_in

_MOST_TERMS = 12


def indicated(quantity: sp.Expr) -> sp.Basic | None:
    """The event whose indicator the quantity is: a product of indicators is that of their intersection."""
    factors = [f.base if f.is_Pow and f.exp.is_Integer and f.exp > 0 else f for f in sp.Mul.make_args(quantity)]
    events = [event_of(factor) for factor in factors]
    return None if None in events else all_of(events)


def _inner(problem: Problem, quantity: sp.Expr) -> list[sp.Basic]:
    """The quantities whose table the mean is best read from: a few variables, or what the outer functions apply to."""
    variables = variables_in(quantity)
    if len(variables) == 1 or (len(variables) == 2 and variables[0].siblings == tuple(variables)):
        with suppress(*FAILURES):
            small_table(problem, variables, _MOST_TERMS)
            return list(variables)
    while not isinstance(quantity, Choice | Ranked | Distinct):
        random = [part for part in quantity.args if variables_in(part)]
        if len(random) != 1:
            break
        quantity = random[0]
    return [quantity] if symbols_in(quantity) <= set(variables) else list(variables)


def mean_working(problem: Problem, quantity: sp.Expr, value: sp.Expr) -> Working:
    head = problem.head("E", quantity)
    if not variables_in(quantity):
        yield step("finite.constant_mean", chain(head, value))
    elif (event := indicated(quantity)) is not None:
        yield from event_working(problem, event, aside=True)
        yield step("finite.indicator_mean", chain(head, problem.head("P", event), value))
    elif isinstance(quantity, Distinct) and (steps := _values_seen(problem, quantity, value)):
        yield from steps
    else:
        yield from _from_table(problem, quantity, value)


def _from_table(problem: Problem, quantity: sp.Expr, value: sp.Expr) -> Working:
    inner = _inner(problem, quantity)
    try:
        found = ordered(problem, inner)
    except FAILURES:
        yield step("finite.mean_of_cases", chain(problem.head("E", quantity), value))
        return
    yield from law_working(problem, inner)

    def term(key: tuple[Any, ...]) -> Formula:
        at = dict(zip(inner, map(symbolic, key), strict=True))
        power = quantity.is_Pow and quantity.base in at
        written = show(at[quantity.base]) ** quantity.exp if power else show(substituted(quantity, at))
        return product([written, found.chance(found.weights[key])])

    line = chain(problem.head("E", quantity), added(list(found.weights), _MOST_TERMS, term), value)
    if inner == [quantity]:
        yield step("finite.mean", line)
    else:
        yield step("finite.mean_of_function", line, quantity=problem.show(quantity))


def _values_seen(problem: Problem, quantity: Distinct, value: sp.Expr) -> list[Step]:
    """A number of different values is the sum of one indicator for each value."""
    terms = list(quantity.terms)
    if has_evidence(problem) or not are_alike(terms):
        return []
    urn, size, found = urn_of(terms), len(terms), ordered(problem, terms[:1])
    if not urn and not are_independent(terms):
        return []

    def appears(kind: tuple[sp.Expr, int]) -> Formula:
        missed = choose(urn.size * (1 - kind[0]), size) / choose(urn.size, size) if urn else show(1 - kind[0]) ** size
        return show(kind[1]) * (show(1) - missed)

    kinds, v = Counter(map(found.chance, found.weights.values())), Name("v")
    general = Operator("sum", problem.head("P", Name("A", v)), v)
    line = chain(problem.head("E", quantity), general, added(list(kinds.items()), 6, appears), value)
    return [step("finite.values_seen", line, v=v, A=Name("A", v))]
