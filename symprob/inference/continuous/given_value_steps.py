"""A probability or mean of X given the value of Y: first the conditional density, and then its integral."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import all_of, is_condition, strictly, substituted
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.inference.continuous.fresh_names import value_symbols
from symprob.inference.continuous.iterated_steps import iterated_integral_steps
from symprob.inference.continuous.weighted_region import WeightedRegion
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def steps_by_conditional_density(
    problem: Problem, target: sp.Basic, head: Formula, value: sp.Expr
) -> list[Step | Derived[sp.Expr]]:
    """The steps to the `value` of an event or a quantity in one variable; none unless they reach it."""
    variables, given = variables_in(target), problem.condition
    is_value = isinstance(given, sp.Eq) and isinstance(given.lhs, Variable) and not variables_in(given.rhs)
    if not is_value or len(variables) != 1 or variables[0].law.discrete or value.has(sp.Piecewise, sp.Integral):
        return []
    (x,) = value_symbols(problem, variables)
    try:
        problem, possible = _where_possible(problem, given)
        density = problem.solve(DensityOf(*variables, at=[x]))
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
    return [
        *possible,
        density,
        *iterated_integral_steps(replace(found, value=value), head, rule, target=problem.show(target)),
    ]


def _where_possible(problem: Problem, given: sp.Eq) -> tuple[Problem, list[Step]]:
    """The problem with a symbolic given value kept to where its density is positive, if that is one interval."""
    if not given.rhs.is_Symbol or given.lhs.law.discrete:
        return problem, []
    marginal = problem.unconditioned.solve(DensityOf(given.lhs, at=[given.rhs])).value
    cases = [conditions for conditions, piece in resolve_branches(marginal, problem.ranges) if piece != 0]
    if len(cases) != 1 or not cases[0]:
        return problem, []
    inside = all_of(map(strictly, cases[0]))
    return problem.assuming(inside), [step("continuous.given_within", condition=inside, variable=given.lhs)]


def _integrands(whole: WeightedRegion, target: sp.Basic, ranges: Assumptions) -> Iterator[WeightedRegion]:
    """The density where the event holds, or the density times the quantity."""
    if is_condition(target):
        for part in whole.where(whole.values[0], ranges):
            yield from replace(part, values=sp.Tuple()).without_branches(ranges)
    else:
        yield from replace(whole, weight=whole.weight * whole.values[0]).without_branches(ranges)
