"""Discrete quantities of continuous variables, such as a floor or an indicator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, starmap

import sympy as sp

from symprob.derivation.formula import Formula, total
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.branches import resolve_branches
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Choice, all_of, compare, substituted
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Mass
from symprob.families.distribution import Distribution, as_point
from symprob.families.listed_laws import Table
from symprob.inference.continuous.joint.fresh_names import names_for_parts, value_symbols
from symprob.inference.continuous.joint.joint_law import joint_law_of
from symprob.inference.continuous.joint.rounding import possible_integers
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.law_questions import JointTable, MassOf, ProbabilityOf, TableOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, are_discrete, draw, variables_in
from symprob.thresholds.sums_and_integrals import MOST_TABULATED_VALUES, MOST_WORKED


def is_discrete_quantity(problem: Problem, quantities: Sequence[sp.Expr]) -> bool:
    """Whether the quantities stay constant as the continuous variables move."""
    if not sp.Tuple(*quantities).has(sp.floor, sp.ceiling, sp.sign, Choice):
        return are_discrete(variables_in(*quantities))
    return not any(part.values.free_symbols & part.continuous for part in _branchless_parts(problem, quantities))


def _branchless_parts(problem: Problem, quantities: Sequence[sp.Expr]) -> Iterator[WeightedRegion]:
    return (
        part for whole in joint_law_of(problem, *quantities).parts for part in whole.without_branches(problem.ranges)
    )


def replace_rounded_by_interval(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """⌊X⌋ = k becomes k ≤ X < k + 1, and ⌈X⌉ = k becomes k − 1 < X ≤ k. It needs a whole k."""
    (event,) = targets
    if not isinstance(event, sp.Eq) or not isinstance(event.lhs, sp.floor | sp.ceiling):
        return None
    (inner,), k = event.lhs.args, event.rhs
    if variables_in(k) or not k.is_integer or len(problem.variables(inner)) != 1:
        return None
    is_floor = isinstance(event.lhs, sp.floor)
    low, above, below, high = (k, ">=", "<", k + 1) if is_floor else (k - 1, ">", "<=", k)
    interval = all_of([compare(inner, above, low), compare(inner, below, high)])
    reason = step("continuous.rounded_to", event=problem.show(event), interval=interval)
    return Reduction(problem, (interval,), fixed_steps(reason))


def table_of_rounded(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[JointTable]:
    """The probability of each joint value. It needs a joint law and few values, and otherwise raises `Unsolved`."""
    rows = dict.fromkeys(
        row for part in _branchless_parts(problem, quantities) for row in _possible_rows(part, problem)
    )
    order = sorted(rows, key=lambda row: [(0, value) if value.is_number else (1, 0) for value in row])
    chances = {row: problem.solve(ProbabilityOf(MassOf(*quantities, at=row).event)) for row in order}
    possible = {row: chance for row, chance in chances.items() if chance.value != 0}
    return Derived({row: chance.value for row, chance in possible.items()}, possible.values)


def mean_of_step_function(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Each value times its probability, for a choice among a few constants that is made by one continuous variable."""
    variables = problem.variables(quantity)
    if not quantity.has(Choice) or len(variables) != 1 or are_discrete(variables) or problem.has_evidence:
        return None
    (variable,), ranges = variables, problem.ranges
    branches = list(resolve_branches(quantity, ranges))
    if len(branches) > MOST_WORKED or any(variables_in(value) for _, value in branches):
        return None
    cases = [(value, ProbabilityOf(all_of(without_implied_bounds(case, ranges)))) for case, value in branches if value]
    if not cases or any(asked.event.free_symbols != {variable} for _, asked in cases):
        return None
    chances = [problem.solve(asked) for _, asked in cases]
    factors = [(value, chance.value) for (value, _), chance in zip(cases, chances, strict=True)]
    mean = tidy(sp.Add(*(value * chance for value, chance in factors)), ranges)
    if not is_finite_throughout(mean) or mean.has(sp.Piecewise):
        return None

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        general = total(_multiple(value, asked.head(problem)) for value, asked in cases)
        line = chain(problem.head("E", quantity), general, total(starmap(_multiple, factors)), mean)
        yield from chances
        yield step("continuous.mean_of_steps", line, quantity=problem.show(quantity))

    return Derived(mean, working)


def _multiple(value: sp.Expr, chance: Formula | sp.Expr) -> Formula:
    return -multiplied([-value, chance]) if value.could_extract_minus_sign() else multiplied([value, chance])


def _possible_rows(part: WeightedRegion, problem: Problem) -> Iterator[tuple[sp.Basic, ...]]:
    """The values on a part, and perhaps some that it does not take."""
    counters = [variable for variable in part.variables if part.values.has(variable) and variable.is_integer]
    runs = [run for k in counters if (run := possible_integers(part, k, problem.ranges)) is not None]
    endless = part.values.free_symbols - set(counters) or len(runs) < len(counters)
    if endless or sp.prod(map(len, runs)) > MOST_TABULATED_VALUES:
        raise Unsolved("continuous.not_finite")
    for values in product(*runs):
        yield tuple(substituted(part.values, dict(zip(counters, map(sp.Integer, values), strict=True))))


def replace_choices_by_table(problem: Problem, parts: tuple[sp.Expr, ...]) -> Reduction | None:
    """Choices among numbers become variables with their joint table, if there is no evidence and no symbol."""
    has_symbols = any(not isinstance(symbol, Variable) for symbol in problem.symbols_used(parts))
    if problem.has_evidence or has_symbols or not all(isinstance(part, Choice) for part in parts):
        return None
    return replace_by_discrete_law(problem, parts) if len(set(parts)) == len(parts) else None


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
