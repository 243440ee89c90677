"""Explaining an event about one aggregate (a count, total or order statistic), or its table, by its mass function."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Defined, Name, relation
from symprob.derivation.steps import step
from symprob.exact.logic import Distinct, Ranked
from symprob.inference.finite.arguments import extremes, totals
from symprob.inference.finite.arguments.asked import Asked, KnownResult, KnownTable, Steps, free_letter, naming
from symprob.inference.finite.arguments.families import Law, adding_up
from symprob.inference.finite.terms import in_order, subjects
from symprob.inference.question_contents import has_evidence
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

Method = Callable[[KnownResult, sp.Basic, list[sp.Basic]], Law | None]
_METHODS = (totals.count, totals.total_of, extremes.extreme, extremes.different)


def _mass_function(known: KnownResult, quantity: sp.Basic, methods: Sequence[Method]) -> Law | None:
    """By the first method that applies to the aggregate and its terms."""
    if quantity.is_Add:
        terms = quantity.args
    elif isinstance(quantity, Ranked | Distinct) and all(map(variables_in, quantity.terms)):
        terms = quantity.terms
    else:
        return None
    return next(filter(None, (method(known, quantity, in_order(terms)) for method in methods)), None)


def _with_letter(problem: Problem, quantity: sp.Basic) -> tuple[Problem, Steps]:
    """The problem with a letter for an aggregate that the user did not name, and the step that says so."""
    written = problem.show(quantity)
    if isinstance(written.name if isinstance(written, Defined) else written, Name) or len(variables_in(quantity)) < 3:
        return problem, []
    letter = free_letter(problem, "TNMWUV", quantity)
    lettered = replace(problem, names={**problem.names, quantity: letter})
    return lettered, [step("finite.write", relation(letter, "=", written))]


def of_aggregate(asked: Asked, methods: Sequence[Method] = _METHODS) -> Steps | None:
    quantity, *others = subjects(asked.event)
    if others and asked.event.is_Relational and (quantity.is_Add or others[0].is_Add):
        quantity, others = quantity - others[0], []
    if others:
        return None
    problem, opening = (asked.problem, []) if asked.depth else _with_letter(asked.problem, quantity)
    if opening:
        # The question itself stays in the user's words.
        asked = replace(asked, problem=naming(problem, asked.event, asked.problem.show(asked.event)))
    law = _mass_function(asked, quantity, methods)
    return law and [*opening, *adding_up(asked, quantity, law)]


def of_count(asked: Asked) -> Steps | None:
    """A count has a formula, which a book uses however few the trials are."""
    return of_aggregate(asked, [totals.count])


def table_of_aggregate(known: KnownTable, methods: Sequence[Method] = _METHODS) -> Steps | None:
    quantity, *others = known.quantities
    if has_evidence(known.problem) or others:
        return None
    problem, opening = _with_letter(known.problem, quantity)
    known = replace(known, problem=problem)
    if (law := _mass_function(known, quantity, methods)) is None:
        return None
    formula = law.arithmetic
    entry = (lambda values: formula(*values)) if formula else None
    return [*opening, *law.steps, known.final_step("finite.formula_table", entry)]


def table_of_count(known: KnownTable) -> Steps | None:
    return table_of_aggregate(known, [totals.count])
