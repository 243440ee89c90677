"""Whether the joint mass is the product of the marginal ones."""

from contextlib import suppress
from itertools import islice, product

import sympy as sp

from symprob.derivation import formula
from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, indicator, is_condition, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.series.products import neat
from symprob.inference import dispatch
from symprob.inference.countable.cells import cells_of
from symprob.inference.countable.laws import mass_function
from symprob.inference.countable.pieces import arranged
from symprob.inference.countable.totals import nonzero_pieces
from symprob.inference.rules.structure import saying
from symprob.model.problem import Problem

_WITNESSES = 6
_POINTS = 24
_FIRST_VALUES = (0, 1, 2, 3, -1)


def _values(problem: Problem, quantity: sp.Basic) -> list[sp.Basic]:
    """Events that the quantity takes one of its first few values."""
    if is_condition(quantity):
        return [quantity]
    found = []
    for cell in cells_of(problem, problem.condition, sp.S.One, (quantity,))[:_WITNESSES]:
        for point in islice(product(map(sp.Integer, _FIRST_VALUES), repeat=len(cell.indices)), 200):
            placed = cell.at(dict(zip(cell.indices, point, strict=True)))
            if placed.condition is not sp.false and not placed.key.has(sp.zoo, sp.nan):
                found.append(compare(quantity, "==", placed.key[0]))
    return list(dict.fromkeys(found))[:3]


def _differ(problem: Problem, gap: sp.Expr) -> bool:
    """Whether the gap is not zero, and for symbols has one sign at every point tried."""
    points = problem.ranges.points(gap.free_symbols, _POINTS)
    signs = {problem.ranges.sign(substituted(gap, point)) for point in points}
    return signs - {0} in ({1}, {-1})


def _dependent(line: formula.Formula, apart: sp.Expr) -> Step:
    return step("countable.dependent_in_general" if apart.free_symbols else "countable.dependent", line)


def _witness(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """A product that fails; for two events, the one product settles the matter either way."""
    for events in islice(product(*(_values(problem, quantity) for quantity in quantities)), _WITNESSES):
        joint, *singles = (dispatch.probability(problem, event) for event in (all_of(events), *events))
        apart = sp.Mul(*(single.value for single in singles))
        names = formula.product(problem.head("P", event) for event in events)
        if events == quantities and len(events) == 2 and sp.expand(joint.value - apart) == 0:
            line = relation(problem.head("P", *events), "=", joint.value, "=", names)
            last = step("finite.independent_events", line, quantities=formula.listed(map(problem.show, events)))
            return Derived(sp.true, saying(joint, *singles, last))
        if _differ(problem, joint.value - apart):
            line = relation(problem.head("P", *events), "=", joint.value, "!=", apart, "=", names)
            return Derived(sp.false, saying(joint, *singles, _dependent(line, apart)))
    return None


def _by_tables(problem: Problem, numbers: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    joint, *singles = (dispatch.table(problem, part) for part in (numbers, *zip(numbers)))
    for row in product(*(single.value.items() for single in singles)):
        key, apart = tuple(value for (value,), _ in row), sp.Mul(*(chance for _, chance in row))
        together = joint.value.get(key, sp.S.Zero)
        if problem.ranges.sign(gap := sp.expand(together - apart)) != 0:
            if not _differ(problem, gap):
                raise Unsolved("countable.condition", condition=compare(together, "==", apart))
            events = [relation(problem.show(number), "=", value) for number, value in zip(numbers, key, strict=True)]
            line = relation(problem.head("P", *events), "=", together, "!=", apart)
            return Derived(sp.false, saying(joint, *singles, _dependent(line, apart)))
    return Derived(sp.true, lambda: [joint, *singles, step("countable.independent")])


def _by_masses(problem: Problem, numbers: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    points, joint = mass_function(problem, numbers)
    singles = [dispatch.mass(problem, (number,), (point,)) for number, point in zip(numbers, points, strict=True)]
    totals = [nonzero_pieces(mass.value, problem.ranges) for mass in (joint, *singles)]
    if arranged(totals, _gap, problem.ranges, points) != 0:
        raise Unsolved("inference.no_method")
    return Derived(sp.true, lambda: [joint, *singles, step("countable.independent")])


def _gap(masses: list[sp.Expr], ranges: Ranges) -> sp.Expr:
    together, apart = masses[0], sp.Mul(*masses[1:])
    return together if apart == 0 else sp.cancel(neat(together / apart, ranges) - 1)


def verdict(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """False with a witness, or true because the joint table or mass function factorises."""
    with suppress(Unsolved):
        if witness := _witness(problem, quantities):
            return witness
    numbers = tuple(indicator(quantity) if is_condition(quantity) else quantity for quantity in quantities)
    with suppress(Unsolved):
        return _by_tables(problem, numbers)
    return _by_masses(problem, numbers)
