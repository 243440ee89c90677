"""A claim about moments or symbols, in those that the facts leave free."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import sympy as sp

from symprob.derivation.formula import Matrix, Value, listed, show
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.exact.constants import number_sign
from symprob.exact.equations import Solution, rational_normal_form
from symprob.exact.logic import all_of, substituted
from symprob.exact.tidy import tidy
from symprob.families.whole_line import Normal
from symprob.families.without_formula import UnnamedLaw
from symprob.inference.implication.certificates import KnownSign
from symprob.inference.implication.decision import Setting, holds_at, known_signs
from symprob.inference.implication.statements import example_values, queries_in, symbol_ranges
from symprob.inference.moment_facts.inequalities import moment_inequalities, support_of
from symprob.inference.moment_facts.moment_system import MomentSystem, moment_system, where_defined
from symprob.inference.query_values import answered
from symprob.model.facts import is_about_bare_events
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.open_moments import open_moments, own_law
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in, variables_in
from symprob.thresholds.facts import (
    MOST_QUANTITIES_COMPARED,
)


def moment_settings(problem: Problem, claim: sp.Basic) -> Iterator[Setting]:
    """A claim about ordinary variables is one with no open moments."""
    system = moment_system(problem)
    system.require_possible()
    general = answered(system.prior, claim)
    for solution in system.solutions:
        yield _moment_setting(system, solution, claim, general, problem)


def _moment_setting(
    system: MomentSystem, solution: Solution, claim: sp.Basic, general: Derived[sp.Basic], problem: Problem
) -> Setting:
    prior, formula = system.prior, where_defined(general.value)
    lemmas = list(moment_inequalities(prior, [claim, *system.relations], widely=True)) if open_moments(formula) else []
    stated = all_of(system.relations.values())
    moments = open_moments(formula, stated, *(amount for _, amount in lemmas))
    # As an open moment a variance is positive, but here it may be zero.
    free = {moment: sp.Dummy(moment.name, real=True) for moment in moments if moment not in solution}
    values = free | {moment: value.xreplace(free) for moment, value in solution.items()}
    shown = partial(Value, names={letter: moment.written for moment, letter in free.items()})
    ranges = symbol_ranges(prior.ranges, formula, stated)
    bounds = all_of(substituted(part, values) for part in system.relations.values() if not isinstance(part, sp.Eq))
    known = list(known_signs(all_of([bounds, ranges]), shown))
    for written, amount in lemmas:
        value = rational_normal_form(amount.xreplace(values))
        known.append(KnownSign(value, False, written, (written, shown(value))))

    asked = {query: where_defined(answered(prior, query).value) for query in queries_in(claim)}

    def example(point: Solution) -> list[Step] | None:
        full = point | {moment: value.xreplace(point) for moment, value in values.items()}
        if not holds_at(all_of([stated, ranges]), full):
            return None
        if any(
            is_about_bare_events(fact.relation) and symbols_in(fact.relation) & set(point) for fact in problem.facts
        ):
            return None
        symbols = {x: value for x, value in point.items() if x not in free.values()}
        model = _normal_example(system, claim, moments, full) if moments else [general]
        if model is None:
            return None
        numbers = {query: tidy(value.xreplace(full)) for query, value in asked.items() if value.free_symbols}
        return [*model, *example_values(sp.true, claim, symbols | numbers, show)]

    def opening() -> list[Step | Derived[Any]]:
        if not open_moments(formula):
            return [general]
        fixed = [m for m in open_moments(formula) if m in solution and not system.is_stated(m)]
        steps = [said for moment in fixed for said in system.steps(moment)] if len(system.solutions) == 1 else []
        lines = (chain(query, own, shown(rational_normal_form(own.xreplace(values)))) for query, own in asked.items())
        return [*steps, step("moment_facts.expanded", *lines)]

    reduced = prior.ranges.reduced(substituted(formula, values))
    return Setting(reduced, known, shown, example, opening, others=frozenset(free.values()))


def _normal_example(
    system: MomentSystem, claim: sp.Basic, moments: Sequence[Any], values: Solution
) -> list[Any] | None:
    """Jointly normal variables with these means and covariances, if such exist and are all that the facts call for."""
    prior = system.prior
    statements = [claim, *system.relations, *(fact.relation for fact in prior.facts)]
    variables = variables_in(*statements)
    is_plain = all(isinstance(own_law(v), UnnamedLaw | Normal) and not v.parents for v in variables)
    if (
        not is_plain
        or len(variables) > MOST_QUANTITIES_COMPARED
        or any(moment.order > 2 for moment in moments)
        or any(map(support_of, prior.facts))
    ):
        return None

    def number(question: Any) -> sp.Expr:
        found = prior.solve(question).value.xreplace(values)
        # A moment that nothing mentions may be anything.
        return tidy(found.xreplace({moment: sp.Integer(moment.operator == "Var") for moment in open_moments(found)}))

    def entry(row: int, column: int) -> sp.Expr:
        return number(VarianceOf(variables[row]) if row == column else CovarianceOf(variables[row], variables[column]))

    matrix = sp.Matrix(len(variables), len(variables), entry)
    means = [number(MeanOf(x)) for x in variables]
    groups = (list(group) for size in range(len(variables)) for group in combinations(range(len(variables)), size + 1))
    if matrix.free_symbols or any(number_sign(matrix[group, group].det()) not in (0, 1) for group in groups):
        return None
    entries = Matrix(tuple(tuple(map(show, row)) for row in matrix.tolist()))
    words: dict[str, Any] = {"variables": listed(variables), "means": listed(means, "()")}
    return [step("implication.normal", entries, role=Role.NORMAL_EXAMPLE, **words)]
