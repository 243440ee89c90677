"""Discrete quantities of continuous variables, such as a floor or an indicator."""

from collections.abc import Iterator, Sequence
from itertools import product

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, compare, substituted
from symprob.inference import dispatch
from symprob.inference.continuous.cells import cells
from symprob.inference.continuous.joint import Part, joint
from symprob.model.problem import Problem

_MOST_VALUES = 500


def all_equal(quantities: Sequence[sp.Expr], values: Sequence[sp.Basic]) -> sp.Basic:
    return all_of(compare(quantity, "==", value) for quantity, value in zip(quantities, values, strict=True))


def is_discrete(problem: Problem, quantities: Sequence[sp.Expr]) -> bool:
    """Whether the quantities stay constant as the continuous variables move."""
    if all(quantity.is_integer for quantity in quantities):
        return True
    if not sp.Tuple(*quantities).has(sp.floor, sp.ceiling, Choice):
        return all(v.law.discrete for q in quantities for v in q.free_symbols if hasattr(v, "law"))
    return not any(part.values.free_symbols & part.continuous for part in _parts(problem, quantities))


def _parts(problem: Problem, quantities: Sequence[sp.Expr]) -> Iterator[Part]:
    return (part for whole in joint(problem, *quantities).parts for part in whole.resolved(problem.ranges))


def table(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[dict[tuple[sp.Basic, ...], sp.Expr]]:
    rows = dict.fromkeys(row for part in _parts(problem, quantities) for row in _rows(part, problem))
    order = sorted(rows, key=lambda row: [(0, value) if value.is_number else (1, 0) for value in row])
    chances = {row: dispatch.probability(problem, all_equal(quantities, row)) for row in order}
    possible = {row: chance for row, chance in chances.items() if chance.value != 0}
    return Derived({row: chance.value for row, chance in possible.items()}, possible.values)


def _rows(part: Part, problem: Problem) -> Iterator[tuple[sp.Basic, ...]]:
    """The values on a part, and perhaps some that it does not take."""
    counters = [variable for variable in part.variables if part.values.has(variable)]
    if part.continuous.intersection(counters) or part.values.free_symbols - set(counters):
        raise Unsolved("continuous.not_finite")
    runs = []
    for k in counters:
        order = [*sorted((x for x in reversed(part.variables) if x != k), key=lambda x: bool(x.is_integer)), k]
        ends = [end for cell in cells(part.region, order, problem.ranges) for end in cell.limits[-1][1:]]
        if not all(end.is_Integer for end in ends) or (ends and max(ends) - min(ends) > _MOST_VALUES):
            raise Unsolved("continuous.not_finite")
        runs.append(range(min(ends), max(ends) + 1) if ends else range(0))
    for values in product(*runs):
        yield tuple(substituted(part.values, dict(zip(counters, map(sp.Integer, values), strict=True))))
