"""Choosing the explanation of a table, of its likeliest values, and of an answer in pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, relation, show
from symprob.derivation.steps import Role, Step, chain, derived_by, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Bernoulli, EquallyLikely
from symprob.families.distribution import Family
from symprob.families.listed_laws import Draw, Table
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations import (
    aggregates,
    bayes_rule,
    joint_formulas,
    recurrences,
    sample_spaces,
    total_probability,
)
from symprob.inference.finite.explanations.abridging import joint_table_grid, written_point
from symprob.inference.finite.explanations.agreement import unless_inapplicable
from symprob.inference.finite.explanations.known_results import (
    KnownProbability,
    KnownTable,
    Steps,
    Working,
    small_table,
)
from symprob.inference.finite.explanations.mass_functions import family_step, mass_term
from symprob.inference.finite.explanations.of_probabilities import explain_probability
from symprob.inference.finite.explanations.stated_laws import law_given_evidence
from symprob.inference.finite.expression_forms import event_of_values, sole_aggregate
from symprob.inference.finite.joint_tables import event_probability, sorted_weights
from symprob.model.law_questions import Outcome
from symprob.model.moment_questions import in_rising_powers
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds import finite as thresholds


def from_declared_law(known: KnownTable) -> Steps | None:
    """The table of variables that were declared together, or a margin of it."""
    problem, quantities, first = known.problem, known.quantities, known.quantities[0]
    if not isinstance(first, Variable) or isinstance(first.law, Draw) or not set(quantities) <= set(first.siblings):
        return None
    if (law := law_given_evidence(problem, first)) is None:
        return None
    if set(quantities) < set(first.siblings):
        margin = known.marginal_entry(first.siblings, law.outcomes()) if isinstance(law, Table) else None
        if totals := _declared_margins(problem, first):
            return [*totals, known.final_step("finite.marginal_table", margin, variable=first)]
        return [known.final_step("finite.margins", margin)]

    def entry(values: Outcome) -> object:
        return mass_term(problem, law)(first.point.xreplace(dict(zip(quantities, values, strict=True))))

    if isinstance(law, Family) and not isinstance(law, Bernoulli | EquallyLikely):
        return [family_step(problem, first, law), known.final_step("finite.formula_table", entry)]
    if len(quantities) == 2:
        return [known.final_step("finite.model_margins", entry)]
    rule = "finite.conditional_mass" if problem.supposed else "finite.family_formula"
    return [known.final_step(rule, entry, role=Role.REFERENCE, variable=written_point(quantities))]


def _declared_margins(problem: Problem, variable: Variable) -> Steps:
    """The joint table that the model states for a pair, with its totals, which serve both variables."""
    if len(variable.siblings) != 2 or type(variable.law) is not Table or variable.parents or problem.has_evidence:
        return []
    joint = joint_table_grid(problem, variable.siblings, sorted_weights(problem, variable.siblings))
    return [step("finite.model_margins", joint, role=Role.REFERENCE)] if joint.margins else []


def table_within_condition(known: KnownTable) -> Steps | None:
    """The table of a variable given an event about it alone: the probabilities that remain, over their total."""
    problem, (variable, *others) = known.problem, known.quantities
    if others or problem.samples or variables_in(problem.condition) != [variable]:
        return None
    if len(known.table.weights) > thresholds.MOST_VALUES_WRITTEN:
        return None
    return _by_dividing(known, lambda event: known.subquestion(event, problem.unconditioned))


def _by_dividing(known: KnownTable, joint: Callable[[sp.Basic], KnownProbability]) -> Steps:
    """Each entry of a conditional table as its `joint` probability with the condition, over that of the condition."""
    problem = known.problem
    whole = known.subquestion(problem.condition, problem.unconditioned)
    events = [event_of_values(known.quantities, map(to_sympy, key)) for key in known.table.weights]
    parts = list(map(joint, events))
    lines = []
    for event, part in zip(events, parts, strict=True):
        links = part.head / whole.head, show(part.value) / whole.value, lowest_terms(part.value / whole.value)
        lines.append(chain(problem.head("P", event), *links))
    premises = (said for premise in (whole, *parts) for said in premise.steps())
    dividing = step("finite.conditional", *lines, role=Role.FROM_JOINT)
    return [*premises, dividing, known.final_step("finite.formula_table")]


def table_through_count(known: KnownTable) -> Steps | None:
    """The table of a function of one count, such as a prize, from the count's own table."""
    problem, (quantity, *others) = known.problem, known.quantities
    if others or problem.has_evidence or (count := sole_aggregate(quantity)) in (None, quantity):
        return None
    problem, naming = aggregates.with_letter(problem, count, fewest=2)
    space = small_table(problem, [count, quantity], thresholds.MOST_COLUMNS_WRITTEN)
    counting = aggregates.table_of_count(
        replace(known, problem=problem, quantities=[count], table=sorted_weights(problem, [count]))
    )
    if counting is None:
        return None
    table = sample_spaces.outcome_grid(problem, [count, quantity], space)
    collected = sample_spaces.collected_outcomes(known, [count, quantity], space)
    # The count's table is shown together with the function's values.
    return [*naming, *counting[:-1], step("finite.value_list", table), *collected]


def table_by_recurrence(known: KnownTable) -> Steps | None:
    """The forward algorithm on a long chain, normalised if there is evidence."""
    problem, quantities = known.problem, known.quantities
    if problem.samples or not total_probability.has_long_chain(problem.variables(*quantities)):
        return None
    steps, count = recurrences.forward_recurrence(problem.unconditioned, problem.condition, quantities)
    if not problem.has_evidence:
        return [*steps, known.final_step("finite.last_stage_table", count=count)]
    evidence = chain(problem.unconditioned.head("P", problem.condition), known.table.evidence)
    return [*steps, step("finite.last_stage", evidence, count=count), known.final_step("finite.normalise_stage")]


def entry_by_entry(known: KnownTable) -> Steps:
    """Each entry of a short table of one quantity is explained. Of any other table, only one entry is."""
    problem, quantities, table = known.problem, known.quantities, known.table
    keys = list(table.weights)
    variables = tuple(problem.variables(*quantities))
    of_joint_table = len(variables) == 2 and type(variables[0].law) is Table and variables[0].siblings == variables
    most = thresholds.MOST_VALUES_WRITTEN if of_joint_table else thresholds.MOST_PREMISES_EXPLAINED
    if quantities[1:] or len(keys) > most:
        # The corner of a joint table is often a special case.
        keys = [keys[len(keys) // 2 if quantities[1:] else 0]]
    entries = []
    for key in keys:
        event, value = event_of_values(quantities, map(to_sympy, key)), table.chance(table.weights[key])
        entries.append(explain_probability(KnownProbability(problem, 0, explain_probability, event, value)))
    are_quotients = all(isinstance(last, Step) and last.role is Role.FROM_JOINT for *_, last in filter(None, entries))
    if are_quotients and all(entries) and 1 < len(keys) == len(table.weights):
        return _by_dividing(known, known.with_condition)
    steps = (said for entry in entries for said in entry)
    rule = "finite.likewise" if len(keys) < len(table.weights) else "finite.formula_table"
    return [*steps, step(rule, joint_table_grid(problem, quantities, table))]


TABLE_EXPLANATIONS = (
    from_declared_law,
    bayes_rule.posterior_table,
    table_within_condition,
    aggregates.table_of_count,
    table_through_count,
    joint_formulas.table_of_independent_pair,
    joint_formulas.table_of_two_stages,
    joint_formulas.table_of_two_kinds,
    sample_spaces.table_from_outcomes,
    aggregates.table_of_aggregate,
    table_by_recurrence,
)


def table_working(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps:
    """The steps that lead to the joint table of some quantities."""
    known = KnownTable(problem, 0, explain_probability, quantities, sorted_weights(problem, quantities))
    for explanation in TABLE_EXPLANATIONS:
        with unless_inapplicable():
            if steps := explanation(known):
                return steps
    return entry_by_entry(known)


def table_unless_stated(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps:
    """The steps that lead to a table that is needed, unless it is just what the statement of the model shows."""
    first = quantities[0]
    if isinstance(first, Variable) and type(first.law) is Table and not first.parents and not problem.has_evidence:
        if set(first.siblings) == set(quantities):
            return []
        if not quantities[1:] and not first.law.free_symbols and (totals := _declared_margins(problem, first)):
            return totals
    return [derived_by(sorted_weights(problem, quantities), table_working(problem, quantities))]


def filled_table(problem: Problem, variable: Variable) -> Steps:
    """The declared table of a variable, once its unknown constants have been found."""
    if type(variable.law) is Table and (stated := variable.law.generating_function):
        head = applied(Name(stated.letter, show(variable)), stated.point)
        line = chain(head, in_rising_powers(sp.expand(stated.formula)))
        return [step("finite.filled_function", line, role=Role.REFERENCE)]
    if type(variable.law) is Table and not variable.law.free_symbols:
        with unless_inapplicable():
            table = joint_table_grid(problem, variable.siblings, sorted_weights(problem, variable.siblings))
            return [step("finite.formula_table", table, role=Role.REFERENCE)]
    return []


def modes_working(problem: Problem, quantities: Sequence[sp.Basic], best: list[Outcome]) -> Steps:
    """The steps that lead to the likeliest joint values."""
    names = written_point([problem.show(q) for q in quantities])
    greatest = event_probability(problem, event_of_values(quantities, best[0]))
    events = [relation(names, "=", written_point(key)) for key in best[: thresholds.MOST_MODES_WRITTEN]]
    peaks = [chain(problem.head("P", event), greatest) for event in events]
    with unless_inapplicable():
        if path := recurrences.viterbi_steps(problem, quantities):
            return [*path, step("finite.trace_back", *peaks)]
    with unless_inapplicable():
        # This raises if the whole table is too costly to show.
        joint_weights(problem, quantities, effort=thresholds.PREMISE_EFFORT)
        known = KnownTable(problem, 0, explain_probability, quantities, sorted_weights(problem, quantities))
        if steps := bayes_rule.posterior_modes(known, best):
            return steps
        return [*table_working(problem, quantities), step("finite.greatest_entry", *peaks)]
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


def pieces_working(problem: Problem, question: Question[Any], value: sp.Expr) -> Working:
    """The working for a value in pieces: the table of what is random, then the cases of the symbols."""
    if quantities := list(dict.fromkeys(_parts_without_symbols(sp.Tuple(problem.condition, *question.parts)))):
        with unless_inapplicable():
            yield from table_working(replace(problem, condition=sp.true), quantities)
    rule = "finite.pieces_undefined" if value.has(sp.nan) else "finite.pieces"
    yield step(rule, chain(question.head(problem), value))
