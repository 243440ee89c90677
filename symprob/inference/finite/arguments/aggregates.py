"""An event about one aggregate, from that aggregate's law."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Defined, Name, relation
from symprob.derivation.steps import step
from symprob.exact.logic import Distinct, Ranked
from symprob.inference.finite.arguments import extremes, totals
from symprob.inference.finite.arguments.asked import Asked, Steps, free_letter, subjects
from symprob.inference.finite.arguments.families import Law, adding_up
from symprob.inference.finite.arguments.grids import law_grid
from symprob.inference.finite.measures import has_evidence
from symprob.inference.finite.terms import in_order
from symprob.model.variables import variables_in

Method = Callable[[Asked, sp.Basic, list[sp.Basic]], Law | None]
_METHODS = (totals.count, totals.total_of, extremes.extreme, extremes.different)


def _law(asked: Asked, quantity: sp.Basic, methods: Sequence[Method]) -> Law | None:
    terms = quantity.args if quantity.is_Add else quantity.terms if isinstance(quantity, Ranked | Distinct) else ()
    if not terms or not (quantity.is_Add or all(map(variables_in, terms))):
        return None
    return next(filter(None, (method(asked, quantity, in_order(terms)) for method in methods)), None)


def _lettered(asked: Asked, quantity: sp.Basic) -> tuple[Asked, Steps]:
    """The question with a letter for an aggregate that the user did not name, and the step that says so."""
    problem = asked.problem
    written = problem.show(quantity)
    if isinstance(written.name if isinstance(written, Defined) else written, Name) or len(variables_in(quantity)) < 3:
        return asked, []
    letter = free_letter(problem, "TNMWUV", quantity)
    names = {**problem.names, asked.event: problem.show(asked.event), quantity: letter}
    return replace(asked, problem=replace(problem, names=names)), [step("finite.write", relation(letter, "=", written))]


def of_aggregate(asked: Asked, methods: Sequence[Method] = _METHODS) -> Steps | None:
    quantity, *others = subjects(asked.event)
    if others and asked.event.is_Relational and (quantity.is_Add or others[0].is_Add):
        quantity, others = quantity - others[0], []
    if others:
        return None
    asked, opening = _lettered(asked, quantity) if not asked.depth else (asked, [])
    law = _law(asked, quantity, methods)
    return law and [*opening, *law.steps, *adding_up(asked, quantity, law.term)]


def of_count(asked: Asked) -> Steps | None:
    """A count has a formula, which a book uses however few the trials are."""
    return of_aggregate(asked, [totals.count])


def table_of_aggregate(
    asked: Asked, quantities: Sequence[sp.Basic], methods: Sequence[Method] = _METHODS
) -> Steps | None:
    if has_evidence(asked.problem) or len(quantities) > 1:
        return None
    asked, opening = _lettered(asked, quantities[0])
    law = _law(asked, quantities[0], methods)
    return law and [*opening, *law.steps, step("finite.formula_table", law_grid(asked.problem, quantities))]


def table_of_count(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    return table_of_aggregate(asked, quantities, [totals.count])
