"""Explanations that list a small sample space."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Text,
    abridged,
    applied,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Grid, Role, Step, chain, grid, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Binomial, Hypergeometric
from symprob.families.listed_laws import Determined, Draw
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.abridging import abridged_sum, is_long_fraction, table_cell, written_point
from symprob.inference.finite.explanations.known_results import KnownProbability, KnownTable, Steps, small_table
from symprob.inference.finite.explanations.mass_functions import family_formula_step, probability_that
from symprob.inference.finite.expression_forms import event_of_values
from symprob.inference.rules.model_structure import are_independent
from symprob.model.law_questions import JointTable, Outcome
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


def by_sample_space(asked: KnownProbability) -> Steps | None:
    """The favourable outcomes are counted if all are equally likely, and else their probabilities are added."""
    problem, within = asked.problem, asked.problem.given(asked.event)
    variables = [v for v in problem.variables(asked.event) if not isinstance(v.law, Determined)]
    if len(variables) > thresholds.MOST_SPACE_VARIABLES:
        return None
    space = small_table(problem, variables, thresholds.MOST_SPACE_OUTCOMES)
    if not joint_weights(within, variables, effort=thresholds.PREMISE_EFFORT).weights:
        return [asked.final_step("finite.impossible_event", result=0, names=written_point(variables))]
    favourable = small_table(within, variables, thresholds.MOST_SPACE_OUTCOMES)
    if len(set(space.values())) == 1 < len(space):
        return _by_equally_likely_outcomes(asked, variables, space, favourable)
    if len(favourable) > thresholds.MOST_ROWS_WRITTEN:
        return None
    counts = (v for v in variables if isinstance(v.law, Binomial | Hypergeometric) and not v.parents)
    formulas = [family_formula_step(problem, count, count.law) for count in counts]
    if len(favourable) == 1:
        (key,) = favourable
        return [*formulas, _one_outcome(asked, variables, key)]
    rows = [[*key, _product_along_path(asked, variables, key), space[key]] for key in favourable]
    table = grid([*variables, phrase("finite.product"), phrase("finite.probability")], rows)
    terms = [space[key] for key in favourable]
    are_equal = terms[2:] and len(set(terms)) == 1
    added = show(len(terms)) * terms[0] if are_equal else abridged_sum(terms, thresholds.MOST_WORKED_ROWS)
    return [
        *formulas,
        step("finite.outcomes", table, event=asked.event_in_words),
        asked.final_step("finite.add_outcomes", added, result=total(terms)),
    ]


def _by_equally_likely_outcomes(
    asked: KnownProbability, variables: list[Variable], space: JointTable, favourable: JointTable
) -> Steps | None:
    words: dict[str, Any] = {"names": written_point(variables), "event": asked.event_in_words}
    # One case, or a few terms of a sequence, are not the problem's sample space, and must not take its letter.
    are_terms = any(variable.index is not None for variable in variables)
    is_part = asked.problem.supposed or (asked.depth and are_terms and variables != variables_in(*asked.problem.names))
    if is_part and len(favourable) <= thresholds.MOST_OUTCOMES_WRITTEN:
        listing = _listed_outcomes(favourable)
        steps: Steps | None = [step("finite.values_in_event", listing, size=len(space), count=len(favourable), **words)]
    else:
        steps = _counted(variables, space, favourable, asked.event_in_words)
    return steps and [*steps, asked.final_step("finite.classical", quotient(len(favourable), len(space)))]


def _one_outcome(asked: KnownProbability, variables: Sequence[Variable], outcome: Outcome) -> Step:
    """The probability of an event that fixes every variable."""
    problem, numbers, event = asked.problem, _product_along_path(asked, variables, outcome), asked.event_in_words
    if variables[1:] and are_independent(variables):
        values = [relation(variable, "=", value) for variable, value in zip(variables, outcome, strict=True)]
        links = problem.head("P", *values), product(problem.head("P", value) for value in values), numbers
        return asked.final_step("finite.one_outcome", *links, event=event)
    point = {"quantity": written_point(variables), "value": written_point(outcome)}
    return asked.final_step("finite.one_value", numbers, event=event, **point)


def space_step(variables: Sequence[Variable], choices: Sequence[int], points: Collection[Outcome] = ()) -> Step:
    """The step that counts the equally likely outcomes, from each variable's number of `choices`, and may list them."""
    ways = show(choices[0]) ** len(choices) if choices[2:] and len(set(choices)) == 1 else product(choices)
    whole = [listed(map(written_point, points), "{}")] if points else []
    size = chain(function("abs", Name("Omega")), ways, math.prod(choices))
    names = abridged(variables, 4) if len({variable.stem for variable in variables}) == 1 else variables
    return step("finite.space", *whole, size, names=written_point(names))


def _listed_outcomes(keys: Iterable[Outcome]) -> Formula:
    return listed(abridged(map(written_point, keys), thresholds.MOST_OUTCOMES_WRITTEN), "{}")


def _counted(variables: list[Variable], space: JointTable, inside: JointTable, event: Formula) -> Steps | None:
    """The sample space, and the outcomes in an event or the few that are not; None if the list would be too long."""
    others = [key for key in space if key not in inside]
    if len(inside) > thresholds.LARGEST_SPACE_WRITTEN and 0 < 2 * len(others) <= len(inside):
        rule, keys, role = "finite.unfavourable", others, Role.WORKING
    else:
        rule, keys, role = "finite.favourable", list(inside), Role.FAVOURABLE
    if len(keys) > thresholds.MOST_OUTCOMES_WRITTEN and len(variables) > 2:
        return None
    starts = [len({key[:end] for key in space}) for end in range(len(variables) + 1)]
    choices = [sp.Rational(longer, shorter) for shorter, longer in pairwise(starts)]
    whole = space if len(space) <= thresholds.LARGEST_SPACE_WRITTEN else ()
    opening = space_step(variables, choices if all(n.is_Integer for n in choices) else [len(space)], whole)
    words: dict[str, Any] = {"names": written_point(variables), "size": len(space), "count": len(keys), "event": event}
    return [opening, step(rule, _listed_outcomes(keys), role=role, **words)]


def by_reduced_sample_space(asked: KnownProbability) -> Steps | None:
    """Among equally likely outcomes, those that satisfy the condition are counted, and then the favourable ones."""
    problem, most = asked.problem, thresholds.MOST_OUTCOMES_WRITTEN
    variables = [v for v in problem.variables(asked.event) if not isinstance(v.law, Determined)]
    if problem.samples or not 0 < len(variables) <= thresholds.MOST_SPACE_VARIABLES:
        return None
    space = small_table(problem.unconditioned, variables, thresholds.MOST_SPACE_OUTCOMES)
    within = problem.given(asked.event)
    if len(set(space.values())) > 1 or not joint_weights(within, variables, effort=thresholds.PREMISE_EFFORT).weights:
        return None
    reduced, favourable = small_table(problem, variables, len(space)), small_table(within, variables, most)
    is_short = 1 < len(reduced) <= most or 0 < 2 * (len(space) - len(reduced)) <= most < len(reduced)
    if not is_short or not (steps := _counted(variables, space, reduced, asked.in_words(problem.condition))):
        return None
    words: dict[str, Any] = {"size": len(reduced), "count": len(favourable), "event": asked.event_in_words}
    return [
        *steps,
        step("finite.favourable_among", _listed_outcomes(favourable), **words),
        asked.final_step("finite.reduced_space", quotient(len(favourable), len(reduced))),
    ]


def _product_along_path(asked: KnownProbability, variables: Sequence[Variable], outcome: Outcome) -> Formula:
    """The outcome's probability by the multiplication rule; the variables of a joint table make one factor."""
    factors, before = [], sp.S.One
    for end, variable in enumerate(variables, 1):
        law = variable.law
        if isinstance(law, Draw) or not set(variable.siblings) & set(variables[end:]):
            now = asked.subquestion(event_of_values(variables[:end], outcome[:end])).value
            share, before = lowest_terms(now / before), now
            if isinstance(law, Draw) and law.size.is_Integer:
                left = law.size - len(set(variable.siblings) & set(variables[: end - 1]))
                factors.append(quotient(share * left, left))
            else:
                factors.append(show(share))
    return product(factors)


def _value_square(
    problem: Problem, variables: Sequence[Variable], functions: Sequence[sp.Basic], space: JointTable
) -> Grid:
    """The functions' values at each pair of values of two variables."""
    values = {key[:2]: written_point(list(map(table_cell, functions, key[2:]))) for key in space}
    down, across = ([value for (value,) in small_table(problem, [v], len(space))] for v in variables)
    corner = relation(variables[0], "∖", variables[1])
    return grid([corner, *across], [[x, *(values.get((x, y), Text("–")) for y in across)] for x in down])


def _value_by_value(known: KnownTable, variables: Sequence[Variable], space: JointTable) -> Steps:
    """P(g(X) = g(x)) = P(X = x), for a function that is one to one."""
    problem, size = known.problem, len(variables)
    premises: Steps = []
    lines = []
    for key, chance in space.items():
        outcome = known.subquestion(event_of_values(variables, key[:size]))
        premises += outcome.steps()
        values = (relation(problem.show(q), "=", y) for q, y in zip(known.quantities, key[size:], strict=True))
        lines.append(chain(applied("P", *values), outcome.head, chance))
    names = written_point(list(map(problem.show, known.quantities)))
    return [*premises, step("finite.one_to_one", *lines, quantity=names)]


def table_from_outcomes(known: KnownTable) -> Steps | None:
    """The table of functions of a few variables, from the list of their outcomes."""
    problem, variables = known.problem, variables_in(*known.quantities)
    functions = [quantity for quantity in known.quantities if quantity not in variables]
    if not functions or not 0 < len(variables) <= thresholds.MOST_VARIABLES_BY_CASES:
        return None
    columns = [*variables, *functions]
    space = small_table(problem, columns, thresholds.MOST_SQUARE_OUTCOMES)
    is_square = len(variables) == 2 and len(functions) <= 2 and len(set(space.values())) == 1
    is_relabelling = len(variables) == len(functions) == len(known.quantities) and not problem.has_evidence
    if is_square and len(space) > thresholds.LARGEST_SPACE_WRITTEN:
        square = _value_square(problem, variables, functions, space)
        names = written_point(list(map(problem.show, functions)))
        listing: Steps = [step("finite.value_square", square, quantity=names, size=len(space))]
    elif is_relabelling and len(known.table.weights) == len(space) <= len(columns) <= 4:
        listing = _value_by_value(known, variables, space)
    elif len(space) <= thresholds.MOST_ROWS_WRITTEN:
        table = outcome_grid(problem, columns, space, len(variables))
        first = known.subquestion(event_of_values(variables, next(iter(space))[: len(variables)]))
        example = first.steps()
        listing = [*example, step("finite.value_list_likewise" if example else "finite.value_list", table)]
    else:
        return None
    return [*listing, *collected_outcomes(known, columns, space)]


def outcome_grid(problem: Problem, columns: Sequence[sp.Basic], space: JointTable, sources: int = 1) -> Grid:
    """The outcomes of the first `sources` columns, with their values and probabilities; across the page if they fit."""
    header = [*map(problem.show, columns), Name("P")]
    rows = [[*map(table_cell, columns, key), show(chance)] for key, chance in space.items()]
    is_short = all(chance.is_Atom and not is_long_fraction(chance) for chance in space.values())
    if len(rows) > thresholds.MOST_COLUMNS_WRITTEN or sources > 2 or not is_short:
        return grid(header, rows)
    outcomes, *lines = zip(*([written_point(row[:sources]), *row[sources:]] for row in (header, *rows)), strict=True)
    return grid(outcomes, lines)


def collected_outcomes(known: KnownTable, columns: Sequence[sp.Basic], space: JointTable) -> Steps:
    """The table, after the sum for each value that comes from several outcomes, if those are few."""
    entry, (quantity, *others) = known.marginal_entry(columns, space.items()), known.quantities
    if len(known.table.weights) == len(space):
        return [known.final_step("finite.formula_table", entry)]
    outcomes = sp.sift(space, lambda key: key[columns.index(quantity)])
    is_short = len(space) <= thresholds.MOST_COLUMNS_WRITTEN and all(
        x.is_Rational for x in (*outcomes, *space.values())
    )
    if others or is_condition(quantity) or not is_short:
        return [known.final_step("finite.collect", entry)]
    sums = (
        chain(probability_that(known.problem, quantity, "=", value), total(map(space.get, keys)), entry((value,)))
        for value, keys in sorted(outcomes.items())
        if keys[1:]
    )
    return [step("finite.collect", *sums), known.final_step("finite.formula_table", entry)]
