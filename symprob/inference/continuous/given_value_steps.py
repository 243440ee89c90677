"""The steps for X given the value of Y: the conditional density, and a probability or mean as its integral."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula, filled_in, product, quotient, relation
from symprob.derivation.steps import Derived, Role, Shortcut, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import all_of, compare, is_condition, substituted
from symprob.exact.regions.decomposition import region_cells
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.exact.zeros import symbol_zeros
from symprob.inference.continuous.conditional_integrals import ConditionalIntegral
from symprob.inference.continuous.interval_steps import merged_intervals, with_pieces_written
from symprob.inference.continuous.iterated_steps import iterated_integral_steps
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.continuous.joint_law_steps import joint_law_steps
from symprob.inference.integral_steps import written_iterated
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in


def steps_by_conditional_density(
    problem: Problem, target: sp.Basic, head: Formula, value: sp.Expr
) -> list[Step | Derived[sp.Expr]]:
    """The steps to the `value` of an event or a quantity in one variable; none unless they reach it."""
    variables = variables_in(target)
    if (
        not _is_given_value(problem.condition)
        or len(variables) != 1
        or variables[0].law.discrete
        or value.has(sp.Piecewise, sp.Integral)
    ):
        return []
    (x,) = value_symbols(problem, variables)
    try:
        density, possible = problem.solve(DensityOf(*variables, at=[x])), _where_possible(problem)
        problem = problem.assuming(possible)
        if density.value.has(sp.nan):
            return []
        whole = WeightedRegion(density.value, (), (x,), sp.Tuple(substituted(target, {variables[0]: x})))
        terms = [term for part in _integrands(whole, target, problem.ranges) for term in part.integral(problem.ranges)]
        found = piecewise_sum(terms, problem.ranges)
    except (Unsolved, Undefined):
        return []
    if not terms or not are_identical(found.value, value):
        return []
    rule = "continuous.probability_given_value" if is_condition(target) else "continuous.mean_given_value"
    body = product([substituted(target, {variables[0]: x}), DensityOf(*variables, at=[x]).head(problem)])
    general = [] if is_condition(target) else [written_iterated(body, [(x, -sp.oo, sp.oo)])]
    steps = iterated_integral_steps(replace(found, value=value), head, rule, *general, target=problem.show(target))
    return [density, *steps]


def conditional_density_steps(
    problem: Problem, found: ConditionalIntegral, head: Formula, general: Formula
) -> list[Step | Derived[sp.Expr]]:
    """The marginal density, and the joint one over it; no steps unless one value is given and each case is a ratio."""
    given, law = problem.condition, found.integral.law
    pieces = [piece for piece in found.integral.total.pieces if piece.terms]
    if not _is_given_value(given) or not law.has_density or {len(piece.terms) for piece in pieces} != {1}:
        return []
    try:
        possible = _where_possible(problem)
        marginal = problem.unconditioned.solve(DensityOf(given.lhs, at=[given.rhs]))
    except (Unsolved, Undefined):
        return []
    ratios = {piece.value: quotient(term.value, term.divisor) for piece in pieces for term in piece.terms}
    if len(ratios) < len(pieces):
        return []
    line = chain(head, general, with_pieces_written(found.value, ratios), found.value)
    if possible is sp.true:
        last = step("continuous.joint_over_marginal", line)
    else:
        last = step("continuous.given_within", line, within=possible, role=Role.GIVEN_RANGE)
    is_joint_stated = set(problem.unconditioned.variables(given.lhs)) >= set(law.letters)
    return [*([] if is_joint_stated else joint_law_steps(law, problem)), marginal, last]


def general_value_shortcuts(problem: Problem, question: Question[sp.Expr], value: sp.Expr) -> list[Shortcut]:
    """The answer given Y = 1/2 from an earlier one given Y = y, if the density of Y is positive around that number."""
    given = problem.condition
    if not _is_given_value(given) or not given.rhs.is_Rational or given.lhs.law.discrete or problem.samples:
        return []
    (y,) = value_symbols(problem.unconditioned, [given.lhs])
    general, place = problem.unconditioned.given(compare(given.lhs, "==", y)), {y: given.rhs}

    def working(formula: sp.Expr) -> Iterator[Step]:
        possible = _where_possible(general)
        branches = resolve_branches(sp.Tuple(substituted(formula, place), value), problem.ranges)
        if substituted(possible, place) is sp.true and all(are_identical(*values) for _, values in branches):
            put_in = [] if formula.has(sp.Piecewise) else [filled_in(formula, place)]
            line = chain(question.head(problem), *put_in, value)
            rule = "continuous.at_point" if possible is sp.true else "continuous.at_point_within"
            yield step(rule, line, point=relation(y, "=", given.rhs), within=possible)

    return [Shortcut(question.head(general), lambda: general.solve(question).value, working)]


def _is_given_value(condition: sp.Basic) -> bool:
    return isinstance(condition, sp.Eq) and isinstance(condition.lhs, Variable) and not variables_in(condition.rhs)


def _where_possible(problem: Problem) -> sp.Basic:
    """The range of a symbolic given value in which its density is positive, if that is one interval; else true."""
    variable, value = problem.condition.args
    if not value.is_Symbol or variable.law.discrete:
        return sp.true
    marginal = problem.unconditioned.solve(DensityOf(variable, at=[value])).value
    cases = [case for case, piece in resolve_branches(marginal, problem.ranges) if piece not in (0, sp.oo)]
    cells = [cell for case in cases for cell in region_cells(case, [value], problem.ranges)]
    intervals = [] if any(cell.conditions for cell in cells) else merged_intervals(cells)
    if len(intervals) != 1:
        return sp.true
    inside = problem.ranges.assuming(*intervals[0].relations)
    zeros = []
    with suppress(Unsolved):
        zeros = [at[value] for at in symbol_zeros(inside.refined(marginal), inside) if at.keys() == {value}]
    return problem.ranges.reduced(all_of([*intervals[0].relations, *(compare(value, "!=", zero) for zero in zeros)]))


def _integrands(whole: WeightedRegion, target: sp.Basic, ranges: Assumptions) -> Iterator[WeightedRegion]:
    """The density where the event holds, or the density times the quantity."""
    if is_condition(target):
        for part in whole.where(whole.values[0], ranges):
            yield from replace(part, values=sp.Tuple()).without_branches(ranges)
    else:
        yield from replace(whole, weight=whole.weight * whole.values[0]).without_branches(ranges)
