"""Discrete quantities of continuous variables, such as a floor or an indicator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, substituted
from symprob.families.by_formula import Mass
from symprob.families.distribution import Distribution, as_point
from symprob.families.listed_laws import Table
from symprob.inference.continuous.fresh_names import names_for_parts, value_symbols
from symprob.inference.continuous.joint_law import joint_law_of
from symprob.inference.continuous.rounding import possible_integers
from symprob.inference.continuous.weighted_region import WeightedRegion
from symprob.inference.rules.reductions import Reduction
from symprob.model.law_questions import JointTable, MassOf, ProbabilityOf, TableOf
from symprob.model.problem import Problem
from symprob.model.variables import are_discrete, draw, variables_in
from symprob.thresholds.sums_and_integrals import MOST_TABULATED_VALUES


def is_discrete_quantity(problem: Problem, quantities: Sequence[sp.Expr]) -> bool:
    """Whether the quantities stay constant as the continuous variables move."""
    if not sp.Tuple(*quantities).has(sp.floor, sp.ceiling, sp.sign, Choice):
        return are_discrete(variables_in(*quantities))
    return not any(part.values.free_symbols & part.continuous for part in _branchless_parts(problem, quantities))


def _branchless_parts(problem: Problem, quantities: Sequence[sp.Expr]) -> Iterator[WeightedRegion]:
    return (
        part for whole in joint_law_of(problem, *quantities).parts for part in whole.without_branches(problem.ranges)
    )


def table_of_rounded(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[JointTable]:
    """The probability of each joint value. It needs a joint law and few values, and otherwise raises `Unsolved`."""
    rows = dict.fromkeys(
        row for part in _branchless_parts(problem, quantities) for row in _possible_rows(part, problem)
    )
    order = sorted(rows, key=lambda row: [(0, value) if value.is_number else (1, 0) for value in row])
    chances = {row: problem.solve(ProbabilityOf(MassOf(*quantities, at=row).event)) for row in order}
    possible = {row: chance for row, chance in chances.items() if chance.value != 0}
    return Derived({row: chance.value for row, chance in possible.items()}, possible.values)


def _possible_rows(part: WeightedRegion, problem: Problem) -> Iterator[tuple[sp.Basic, ...]]:
    """The values on a part, and perhaps some that it does not take."""
    counters = [variable for variable in part.variables if part.values.has(variable) and variable.is_integer]
    runs = [run for k in counters if (run := possible_integers(part, k, problem.ranges)) is not None]
    endless = part.values.free_symbols - set(counters) or len(runs) < len(counters)
    if endless or sp.prod(map(len, runs)) > MOST_TABULATED_VALUES:
        raise Unsolved("continuous.not_finite")
    for values in product(*runs):
        yield tuple(substituted(part.values, dict(zip(counters, map(sp.Integer, values), strict=True))))


def replace_by_discrete_law(problem: Problem, parts: tuple[sp.Expr, ...]) -> Reduction | None:
    """Quantities become variables with a mass function or table. They must be discrete, in a model that is not."""
    count = 1 + max((place for place, part in enumerate(parts) if variables_in(part)), default=0)
    quantities, constants = parts[:count], parts[count:]
    all_discrete = are_discrete(problem.variables(*quantities))
    if all_discrete or not is_discrete_quantity(problem, quantities):
        return None
    points = value_symbols(problem, quantities, "k", integer=True)
    law: Distribution
    found: Derived[object]
    # Sympy does not take the floor of a logarithm for an integer, as that may be infinite.
    wholes = (q.xreplace(dict.fromkeys(q.atoms(sp.floor, sp.ceiling), points[0])) for q in quantities)
    if all(whole.is_integer and not whole.has(Choice) for whole in wholes):
        found = mass = problem.solve(MassOf(*quantities, at=points))
        law = Mass(as_point(points), mass.value)
    else:
        found = rows = problem.solve(TableOf(*quantities))
        law = Table.of_rows(rows.value)
    new = draw(law, names_for_parts(problem, quantities, quantities, "KNJ"))
    names = {**problem.names, **{v: problem.show(quantity) for v, quantity in zip(new, quantities, strict=True)}}
    return Reduction(replace(problem.unconditioned, names=names), (*new, *constants), lambda: [found])
