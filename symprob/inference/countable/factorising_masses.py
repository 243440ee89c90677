"""Independence of discrete quantities: whether the joint mass is the product of the marginal ones."""

from contextlib import suppress
from itertools import islice, product

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, step
from symprob.errors import NoMethod, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, indicator, is_condition
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.inference.countable.cell_totals import nonzero_pieces
from symprob.inference.countable.lattice_cells import lattice_cells_of
from symprob.inference.countable.mass_functions import mass_at_new_indices
from symprob.inference.countable.piecewise_sums import piecewise_total
from symprob.inference.rules.reductions import fixed_steps
from symprob.inference.symbolic_independence import dependent_unless_zero, verdict_from_events
from symprob.model.law_questions import MassOf, TableOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_WITNESS_POINTS, MOST_WITNESS_VALUES, MOST_WITNESSES

_FIRST_VALUES = (0, 1, 2, 3, -1)


def _candidate_events(problem: Problem, quantity: sp.Basic) -> list[sp.Basic]:
    """Events that the quantity takes one of its first few values."""
    if is_condition(quantity):
        return [quantity]
    found = []
    for cell in lattice_cells_of(problem, problem.condition, sp.S.One, (quantity,))[:MOST_WITNESSES]:
        for point in islice(product(map(sp.Integer, _FIRST_VALUES), repeat=len(cell.indices)), MOST_WITNESS_POINTS):
            placed = cell.at(dict(zip(cell.indices, point, strict=True)))
            if placed.condition is not sp.false and not placed.key.has(sp.zoo, sp.nan):
                found.append(compare(quantity, "==", placed.key[0]))
    return list(dict.fromkeys(found))[:MOST_WITNESS_VALUES]


def _by_tables(problem: Problem, numbers: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    """Whether each entry of the joint table is the product of its margins. It needs finitely many values."""
    joint, *singles = (problem.solve(TableOf(*part)) for part in (numbers, *zip(numbers)))
    for row in product(*(single.value.items() for single in singles)):
        key, apart = tuple(value for (value,), _ in row), sp.Mul(*(chance for _, chance in row))
        together = joint.value.get(key, sp.S.Zero)
        if problem.ranges.sign(gap := sp.expand(together - apart)) != 0:
            events = [relation(problem.show(number), "=", value) for number, value in zip(numbers, key, strict=True)]
            line = relation(problem.head("P", *events), "=", together, "!=", apart)
            witness = fixed_steps(joint, *singles, step("countable.dependent", line))
            return dependent_unless_zero(problem, numbers, gap, witness)
    return Derived(sp.true, lambda: [joint, *singles, step("countable.independent")])


def _by_masses(problem: Problem, numbers: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    """Independence, if the joint mass function factorises. It needs integer quantities."""
    points, joint = mass_at_new_indices(problem, numbers)
    singles = [problem.solve(MassOf(number, at=(point,))) for number, point in zip(numbers, points, strict=True)]
    totals = [nonzero_pieces(mass.value, problem.ranges) for mass in (joint, *singles)]
    if piecewise_total(totals, _relative_gap, problem.ranges, points) != 0:
        raise NoMethod()
    return Derived(sp.true, lambda: [joint, *singles, step("countable.independent")])


def _relative_gap(masses: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    together, apart = masses[0], sp.Mul(*masses[1:])
    return together if apart == 0 else sp.cancel(tidy_with_factorials(together / apart, ranges) - 1)


def independence_by_masses(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """Whether quantities or events are independent. It raises `Unsolved` unless they have tables or are integers."""
    with suppress(Unsolved):
        candidates = product(*(_candidate_events(problem, quantity) for quantity in quantities))
        if witness := verdict_from_events(problem, quantities, islice(candidates, MOST_WITNESSES)):
            return witness
    numbers = tuple(indicator(quantity) if is_condition(quantity) else quantity for quantity in quantities)
    with suppress(Unsolved):
        return _by_tables(problem, numbers)
    return _by_masses(problem, numbers)
