"""Choosing the argument for a table, for its likeliest values, and for an answer in pieces."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Bernoulli, EquallyLikely
from symprob.families.distribution import Family
from symprob.families.tables import Draw
from symprob.inference.finite.arguments import aggregates, bayes, cases, spaces, stages
from symprob.inference.finite.arguments.asked import EFFORT, FAILURES, Asked, Steps, taking
from symprob.inference.finite.arguments.events import explain
from symprob.inference.finite.arguments.families import family_step
from symprob.inference.finite.arguments.grids import law_grid, point
from symprob.inference.finite.arguments.stated import law_given
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.measures import chance, has_evidence, ordered
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in

_MOST_MODES = 6


def _declared(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    problem, first = asked.problem, quantities[0]
    if not isinstance(first, Variable) or isinstance(first.law, Draw) or not set(quantities) <= set(first.siblings):
        return None
    if (law := law_given(problem, first)) is None:
        return None
    if len(quantities) < len(first.siblings):
        return [step("finite.margins", law_grid(problem, quantities))]
    if isinstance(law, Family) and not isinstance(law, Bernoulli | EquallyLikely):
        before = family_step(asked, first, law)
        return [*before, step("finite.formula_table", law_grid(problem, quantities))]
    return [step("finite.model_table", law_grid(problem, quantities))]


def _of_chain(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    problem = asked.problem
    if problem.samples or not cases.is_long(problem.variables(*quantities)):
        return None
    steps, count = stages.recurrence(problem.unconditioned, problem.condition, quantities)
    if not has_evidence(problem):
        return [*steps, step("finite.last_stage_table", law_grid(problem, quantities), count=count)]
    whole = chain(problem.unconditioned.head("P", problem.condition), tally(problem, quantities).evidence)
    last = step("finite.normalise_stage", law_grid(problem, quantities))
    return [*steps, step("finite.last_stage", whole, count=count), last]


def _by_example(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps:
    found = ordered(asked.problem, quantities)
    key, weight = next(iter(found.weights.items()))
    example = explain(replace(asked, event=taking(quantities, map(symbolic, key)), value=found.chance(weight)))
    rule = "finite.likewise" if len(found.weights) > 1 else "finite.formula_table"
    return [*example, step(rule, law_grid(asked.problem, quantities))]


_ARGUMENTS = (
    _declared,
    bayes.posterior,
    aggregates.table_of_count,
    spaces.collected,
    aggregates.table_of_aggregate,
    _of_chain,
)


def law_working(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps:
    """The steps that lead to the joint table of some quantities."""
    asked = Asked(problem, sp.true, sp.S.One, 0, explain)
    for argument in _ARGUMENTS:
        with suppress(*FAILURES):
            if steps := argument(asked, quantities):
                return steps
    return _by_example(asked, quantities)


def modes_working(problem: Problem, quantities: Sequence[sp.Basic], best: list[tuple[sp.Basic, ...]]) -> Steps:
    """The steps that lead to the likeliest joint values."""
    names = point([problem.show(quantity) for quantity in quantities])
    values = [relation(names, "=", point(key)) for key in best[:_MOST_MODES]]
    peaks = [chain(problem.head("P", value), chance(problem, taking(quantities, best[0]))) for value in values]
    with suppress(*FAILURES):
        if path := stages.viterbi(problem, quantities):
            return [*path, step("finite.trace_back", *peaks)]
    with suppress(*FAILURES):
        tally(problem, quantities, effort=EFFORT)
        return [*law_working(problem, quantities), step("finite.greatest_entry", *peaks)]
    return [step("finite.best_histories", *peaks)]


def _without_symbols(expression: sp.Basic) -> Iterator[sp.Basic]:
    """The largest random parts of an expression that have no symbol in them."""
    symbols = [symbol for symbol in symbols_in(expression) if not isinstance(symbol, Variable)]
    if not symbols and (is_condition(expression) or isinstance(expression, sp.Expr)):
        yield from [expression] if variables_in(expression) else []
    elif expression.is_Add and variables_in(free := expression.as_independent(*symbols)[0]):
        yield from (free, *_without_symbols(expression - free))
    else:
        yield from (part for argument in expression.args for part in _without_symbols(argument))


def pieces_working(question: str) -> Callable[[Problem, tuple[Any, ...], sp.Expr], Iterator[Step]]:
    """The working for a value in pieces: the table of what is random, then the cases of the symbols."""

    def working(problem: Problem, arguments: tuple[Any, ...], value: sp.Expr) -> Iterator[Step]:
        quantities = list(dict.fromkeys(_without_symbols(sp.Tuple(problem.condition, *arguments))))
        with suppress(*FAILURES):
            yield from law_working(replace(problem, condition=sp.true), quantities) if quantities else ()
        rule = "finite.pieces_undefined" if value.has(sp.nan) else "finite.pieces"
        yield step(rule, chain(problem.head(question, *arguments), value))

    return working
