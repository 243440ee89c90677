"""Explanations that list a small sample space."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Text,
    abridged,
    applied,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Grid, Role, chain, grid, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Binomial, Hypergeometric
from symprob.families.listed_laws import Determined, Draw
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.abridging import abridged_sum, is_long_fraction, table_cell, written_point
from symprob.inference.finite.explanations.known_results import KnownProbability, KnownTable, Steps, small_table
from symprob.inference.finite.explanations.mass_functions import family_formula_step, probability_that
from symprob.inference.finite.expression_forms import event_of_values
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
    if len(set(space.values())) == 1:
        return _by_counting_outcomes(asked, variables, space, favourable)
    if len(favourable) > thresholds.MOST_ROWS_WRITTEN:
        return None
    counts = (v for v in variables if isinstance(v.law, Binomial | Hypergeometric) and not v.parents)
    formulas = [family_formula_step(problem, count, count.law) for count in counts]
    if len(favourable) == 1:
        (key,) = favourable
        words = {"event": problem.show(asked.event), "quantity": written_point(variables), "value": written_point(key)}
        return [*formulas, asked.final_step("finite.one_value", _product_along_path(asked, variables, key), **words)]
    rows = [[*key, _product_along_path(asked, variables, key), space[key]] for key in favourable]
    table = grid([*variables, phrase("finite.product"), phrase("finite.probability")], rows)
    terms = [space[key] for key in favourable]
    return [
        *formulas,
        step("finite.outcomes", table, event=problem.show(asked.event)),
        asked.final_step("finite.add_outcomes", abridged_sum(terms, thresholds.MOST_WORKED_ROWS), result=total(terms)),
    ]


def _by_counting_outcomes(
    asked: KnownProbability, variables: list[Variable], space: JointTable, favourable: JointTable
) -> Steps | None:
    names, others = written_point(variables), [key for key in space if key not in favourable]
    words: dict[str, Any] = {"names": names, "size": len(space), "event": asked.problem.show(asked.event)}
    if len(favourable) > thresholds.LARGEST_SPACE_WRITTEN and 0 < 2 * len(others) <= len(favourable):
        rule, keys, role = "finite.unfavourable", others, Role.WORKING
    else:
        rule, keys, role = "finite.favourable", list(favourable), Role.FAVOURABLE
    if len(keys) > thresholds.MOST_OUTCOMES_WRITTEN and len(variables) > 2:
        return None
    whole = step("finite.space", listed(map(written_point, space), "{}"), names=names, detail=True)
    outcomes = listed(abridged(map(written_point, keys), thresholds.MOST_OUTCOMES_WRITTEN), "{}")
    counted = step(rule, outcomes, role=role, count=len(keys), **words)
    last = asked.final_step("finite.classical", quotient(len(favourable), len(space)))
    return [whole, counted, last] if len(space) <= thresholds.LARGEST_SPACE_WRITTEN else [counted, last]


def by_reduced_sample_space(asked: KnownProbability) -> Steps | None:
    """Among equally likely outcomes, those that satisfy the condition are listed, and then the favourable ones."""
    problem, most = asked.problem, thresholds.MOST_OUTCOMES_WRITTEN
    variables = [v for v in problem.variables(asked.event) if not isinstance(v.law, Determined)]
    if problem.samples or not 0 < len(variables) <= thresholds.MOST_SPACE_VARIABLES:
        return None
    space = small_table(problem.unconditioned, variables, thresholds.MOST_SPACE_OUTCOMES)
    within = problem.given(asked.event)
    if len(set(space.values())) > 1 or not joint_weights(within, variables, effort=thresholds.PREMISE_EFFORT).weights:
        return None
    reduced, favourable = (small_table(part, variables, most) for part in (problem, within))
    possible, wanted = (listed(map(written_point, table), "{}") for table in (reduced, favourable))
    words: dict[str, Any] = {
        "names": written_point(variables),
        "size": len(space),
        "event": problem.show(problem.condition),
    }
    return [
        step("finite.favourable", possible, role=Role.FAVOURABLE, count=len(reduced), **words),
        step("finite.favourable_among", wanted, count=len(favourable), event=problem.show(asked.event)),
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


def _value_by_value(known: KnownTable, columns: Sequence[sp.Basic], space: JointTable) -> Steps:
    """P(g(X) = g(x)) = P(X = x), for a function that is one to one."""
    problem, (variable, function) = known.problem, columns
    premises: Steps = []
    lines = []
    for (x, y), chance in space.items():
        event = event_of_values([variable], [x])
        premises += known.subquestion(event).steps()
        lines.append(chain(applied("P", relation(problem.show(function), "=", y)), problem.head("P", event), chance))
    return [*premises, step("finite.one_to_one", *lines, quantity=problem.show(function), variable=variable)]


def table_from_outcomes(known: KnownTable) -> Steps | None:
    """The table of functions of a few variables, from the list of their outcomes."""
    problem, variables = known.problem, variables_in(*known.quantities)
    functions = [quantity for quantity in known.quantities if quantity not in variables]
    if not functions or not 0 < len(variables) <= thresholds.MOST_VARIABLES_BY_CASES:
        return None
    columns = [*variables, *functions]
    space = small_table(problem, columns, thresholds.MOST_SQUARE_OUTCOMES)
    is_square = len(variables) == 2 and len(functions) <= 2 and len(set(space.values())) == 1
    is_relabelling = len(columns) == 2 and len(known.quantities) == 1 and len(space) == len(known.table.weights)
    if is_square and len(space) > thresholds.LARGEST_SPACE_WRITTEN:
        square = _value_square(problem, variables, functions, space)
        names = written_point(list(map(problem.show, functions)))
        listing: Steps = [step("finite.value_square", square, quantity=names, size=len(space))]
    elif is_relabelling and len(space) == 2 and not problem.has_evidence:
        listing = _value_by_value(known, columns, space)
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
