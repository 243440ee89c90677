"""Explaining an event about one aggregate (a count, total or order statistic), or its table, by its mass function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse

import sympy as sp

from symprob.derivation.formula import Function, Name, Spelling, name_of, relation
from symprob.derivation.steps import Role, chain, step
from symprob.exact.logic import Distinct, Ranked
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.explanations import counts_and_totals, order_statistics
from symprob.inference.finite.explanations.known_results import (
    KnownProbability,
    KnownResult,
    KnownTable,
    Steps,
    free_letter,
)
from symprob.inference.finite.explanations.mass_functions import MassFunction, by_adding_masses, probability_that
from symprob.inference.finite.expression_forms import common_urn, compared_quantities, in_model_order
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

Method = Callable[[KnownResult, sp.Basic, list[sp.Basic]], MassFunction | None]
_METHODS = (
    counts_and_totals.count_mass,
    counts_and_totals.independent_sum_mass,
    order_statistics.numbered_draws_mass,
    order_statistics.order_statistic_mass,
    order_statistics.distinct_count_mass,
)


def _mass_function(known: KnownResult, quantity: sp.Basic, methods: Sequence[Method]) -> MassFunction | None:
    """By the first method that applies to the aggregate and its terms."""
    if quantity.is_Add:
        terms = quantity.args
    elif isinstance(quantity, Ranked | Distinct) and all(map(variables_in, quantity.terms)):
        terms = quantity.terms
    else:
        return None
    return next(filter(None, (method(known, quantity, in_model_order(terms)) for method in methods)), None)


def with_letter(problem: Problem, quantity: sp.Basic, fewest: int = 3) -> tuple[Problem, Steps]:
    """The problem with a letter for an unnamed aggregate of at least the `fewest` variables, and its step.

    A count over a range of terms gets its letter when the solution is laid out.
    """
    written = problem.show(quantity)
    printed = written.name if isinstance(written, Spelling) else written
    is_count = isinstance(printed, Function) and printed.name in ("count", "distinct") and not printed.arguments[1:]
    if isinstance(printed, Name) or is_count or len(variables_in(quantity)) < fewest:
        return problem, []
    # Each order statistic of a question is explained by itself, so each leaves a letter for those before it.
    ranked = [part for part, name in problem.names.items() if isinstance(part, Ranked) and not name_of(name)]
    letters = "TNMWUV"
    for _ in ranked[: ranked.index(quantity)] if quantity in ranked else filterfalse(quantity.has, ranked):
        letters = letters.replace(free_letter(problem, letters, quantity).name, "")
    letter = free_letter(problem, letters, quantity)
    lettered = replace(problem, names={**problem.names, quantity: Spelling(letter, quantity)})
    return lettered, [step("finite.write", relation(letter, "=", written), role=Role.NOTATION)]


def by_law_of_aggregate(asked: KnownProbability, methods: Sequence[Method] = _METHODS) -> Steps | None:
    quantity, *others = compared_quantities(asked.event)
    if others and asked.event.is_Relational and (quantity.is_Add or others[0].is_Add):
        quantity, others = quantity - others[0], []
    if others:
        return None
    problem, opening = (asked.problem, []) if asked.depth else with_letter(asked.problem, quantity)
    if opening:
        names = {part: name for part, name in problem.names.items() if part != asked.event}
        asked = replace(asked, problem=replace(problem, names=names))
    law = _mass_function(asked, quantity, methods)
    return law and [*opening, *by_adding_masses(asked, quantity, law)]


def by_last_match(asked: KnownProbability) -> Steps | None:
    """In the matching problem, all the items but one cannot be in their places."""
    event = asked.event
    if not isinstance(event, sp.Eq) or not event.lhs.is_Add or event.rhs != len(event.lhs.args) - 1:
        return None
    urn = common_urn(event.lhs.args)
    if urn is None or urn.size != len(event.lhs.args) or not counts_and_totals.are_matches(event.lhs.args):
        return None
    return [asked.final_step("finite.last_match", result=0, matched=event.rhs, size=event.rhs + 1)]


def by_law_of_count(asked: KnownProbability) -> Steps | None:
    """A count has a formula, which a book uses however few the trials are."""
    return by_law_of_aggregate(asked, [counts_and_totals.count_mass])


def by_rank_among_draws(asked: KnownProbability) -> Steps | None:
    """One value of an order statistic of numbered items fixes one draw, and how many lie on each side of it."""
    event = asked.event
    if not isinstance(event, sp.Eq) or not isinstance(event.lhs, Ranked):
        return None
    return by_law_of_aggregate(asked, [order_statistics.numbered_draws_mass])


def by_law_of_extreme(asked: KnownProbability) -> Steps | None:
    """A book finds the law of the greatest or least of three or more terms from its distribution function."""
    many = len(variables_in(asked.event)) > 2
    return by_law_of_aggregate(asked, [order_statistics.order_statistic_mass]) if many else None


def by_all_different(asked: KnownProbability) -> Steps | None:
    """The birthday problem, however few the terms are."""
    quantity = compared_quantities(asked.event)[0]
    if not isinstance(quantity, Distinct) or not order_statistics.singles_out_greatest_value(asked, quantity):
        return None
    return by_law_of_aggregate(asked, [order_statistics.distinct_count_mass])


def table_of_aggregate(known: KnownTable, methods: Sequence[Method] = _METHODS) -> Steps | None:
    quantity, *others = known.quantities
    if known.problem.has_evidence or others:
        return None
    problem, opening = with_letter(known.problem, quantity)
    known = replace(known, problem=problem)
    if (law := _mass_function(known, quantity, methods)) is None:
        return None
    formula = law.arithmetic
    entry = (lambda values: formula(*values)) if formula else None
    steps = [*opening, *law.steps]
    if law.in_symbols:
        key = list(known.table.weights)[-1 if len(known.table.weights) < 3 else 1]
        value, chance = to_sympy(key[0]), known.table.chance(known.table.weights[key])
        line = chain(probability_that(problem, quantity, "=", value), law.in_symbols(value), law.term(value), chance)
        steps.append(step("finite.as_difference", line))
    return [*steps, known.final_step("finite.likewise" if law.in_symbols else "finite.formula_table", entry)]


def table_of_count(known: KnownTable) -> Steps | None:
    return table_of_aggregate(known, [counts_and_totals.count_mass])
