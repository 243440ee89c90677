"""Choosing the explanation of a table, of its likeliest values, and of an answer in pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Bernoulli, EquallyLikely
from symprob.families.distribution import Family
from symprob.families.tables import Draw, Table
from symprob.inference.finite.arguments import aggregates, bayes, cases, spaces, stages
from symprob.inference.finite.arguments.agreement import unless_inapplicable
from symprob.inference.finite.arguments.asked import Asked, KnownTable, Steps
from symprob.inference.finite.arguments.events import explain
from symprob.inference.finite.arguments.families import family_step, term_of
from symprob.inference.finite.arguments.grids import law_grid, point
from symprob.inference.finite.arguments.stated import law_given
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.values import symbolic
from symprob.inference.finite.measures import JointValue, chance, ordered
from symprob.inference.finite.terms import taking
from symprob.inference.question_contents import has_evidence
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds import finite as thresholds


def from_declared_law(known: KnownTable) -> Steps | None:
    """The table of variables that were declared together, or a margin of it."""
    problem, quantities, first = known.problem, known.quantities, known.quantities[0]
    if not isinstance(first, Variable) or isinstance(first.law, Draw) or not set(quantities) <= set(first.siblings):
        return None
    if (law := law_given(problem, first)) is None:
        return None
    if set(quantities) < set(first.siblings):
        margin = known.marginal_entry(first.siblings, law.outcomes()) if isinstance(law, Table) else None
        return [known.final_step("finite.margins", margin)]

    def entry(values: JointValue) -> object:
        return term_of(problem, law)(first.point.xreplace(dict(zip(quantities, values, strict=True))))

    if isinstance(law, Family) and not isinstance(law, Bernoulli | EquallyLikely):
        return [family_step(problem, first, law), known.final_step("finite.formula_table", entry)]
    return [known.final_step("finite.model_table", entry)]


def table_by_recurrence(known: KnownTable) -> Steps | None:
    """The forward algorithm on a long chain, normalised if there is evidence."""
    problem, quantities = known.problem, known.quantities
    if problem.samples or not cases.is_long(problem.variables(*quantities)):
        return None
    steps, count = stages.recurrence(problem.unconditioned, problem.condition, quantities)
    if not has_evidence(problem):
        return [*steps, known.final_step("finite.last_stage_table", count=count)]
    evidence = chain(problem.unconditioned.head("P", problem.condition), known.table.evidence)
    return [*steps, step("finite.last_stage", evidence, count=count), known.final_step("finite.normalise_stage")]


def by_first_entry(known: KnownTable) -> Steps:
    """The first entry is explained as a probability, and the others are said to be alike."""
    problem, quantities, table = known.problem, known.quantities, known.table
    key, weight = next(iter(table.weights.items()))
    example = explain(Asked(problem, 0, explain, taking(quantities, map(symbolic, key)), table.chance(weight)))
    rule = "finite.likewise" if len(table.weights) > 1 else "finite.formula_table"
    return [*example, step(rule, law_grid(problem, quantities, table))]


TABLE_EXPLANATIONS = (
    from_declared_law,
    bayes.posterior,
    aggregates.table_of_count,
    spaces.collected,
    aggregates.table_of_aggregate,
    table_by_recurrence,
)


def law_working(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps:
    """The steps that lead to the joint table of some quantities."""
    known = KnownTable(problem, 0, explain, quantities, ordered(problem, quantities))
    for explanation in TABLE_EXPLANATIONS:
        with unless_inapplicable():
            if steps := explanation(known):
                return steps
    return by_first_entry(known)


def modes_working(problem: Problem, quantities: Sequence[sp.Basic], best: list[JointValue]) -> Steps:
    """The steps that lead to the likeliest joint values."""
    names, greatest = point([problem.show(q) for q in quantities]), chance(problem, taking(quantities, best[0]))
    events = [relation(names, "=", point(key)) for key in best[: thresholds.MOST_MODES_WRITTEN]]
    peaks = [chain(problem.head("P", event), greatest) for event in events]
    with unless_inapplicable():
        if path := stages.viterbi(problem, quantities):
            return [*path, step("finite.trace_back", *peaks)]
    with unless_inapplicable():
        # This raises if the whole table is too costly to show.
        tally(problem, quantities, effort=thresholds.PREMISE_EFFORT)
        return [*law_working(problem, quantities), step("finite.greatest_entry", *peaks)]
    return [step("finite.best_histories", *peaks)]


def _parts_without_symbols(expression: sp.Basic) -> Iterator[sp.Basic]:
    """The largest random parts of an expression that have no symbol in them."""
    symbols = [symbol for symbol in symbols_in(expression) if not isinstance(symbol, Variable)]
    if not symbols and (is_condition(expression) or isinstance(expression, sp.Expr)):
        yield from [expression] if variables_in(expression) else []
    elif expression.is_Add and variables_in(free := expression.as_independent(*symbols)[0]):
        yield from (free, *_parts_without_symbols(expression - free))
    else:
        yield from (part for argument in expression.args for part in _parts_without_symbols(argument))


def pieces_working(problem: Problem, question: str, arguments: tuple[Any, ...], value: sp.Expr) -> Iterator[Step]:
    """The working for a value in pieces: the table of what is random, then the cases of the symbols."""
    if quantities := list(dict.fromkeys(_parts_without_symbols(sp.Tuple(problem.condition, *arguments)))):
        with unless_inapplicable():
            yield from law_working(replace(problem, condition=sp.true), quantities)
    rule = "finite.pieces_undefined" if value.has(sp.nan) else "finite.pieces"
    yield step(rule, chain(problem.head(question, *arguments), value))
