"""The whole distribution of discrete quantities: their table, mass function, named family, entropy and modes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, listed, relation
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Unsolved
from symprob.exact.constants import number_sign
from symprob.exact.logic import Ranked, conjuncts, substituted
from symprob.exact.series.factorials import gamma_arguments
from symprob.exact.unexpanded import log_factorial
from symprob.families.by_formula import Mass
from symprob.families.distribution import Distribution, as_point
from symprob.families.listed_laws import Table
from symprob.families.recognition import recognise_family
from symprob.inference.countable.cell_totals import (
    CellTotal,
    nonzero_pieces,
    ratio_of_totals,
    sum_over_model,
    weigh_condition,
)
from symprob.inference.countable.index_conditions import integer_interval
from symprob.inference.countable.lattice_cells import LatticeCell, index_for, taken_names
from symprob.inference.countable.lattice_sums import LatticeSummer
from symprob.inference.countable.mass_steps import from_masses
from symprob.inference.countable.piecewise_sums import piecewise_total
from symprob.inference.entropy import entropy_of_table
from symprob.inference.rules.model_structure import row_order
from symprob.model.law_questions import JointTable, MassOf, QuantileOf, TableOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_EXAMPLES, WIDEST_MODE_SEARCH


def table_by_sums(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[JointTable]:
    """The joint table. It needs a discrete joint law and finitely many values, and otherwise raises `Unsolved`."""
    given = problem.condition is not sp.true
    evidence, terms, possible = (
        weigh_condition(problem) if given else (Derived(sp.S.One), [(sp.true, sp.S.One)], problem)
    )
    groups: dict[sp.Tuple, list[LatticeCell]] = {}
    for cell in sum_over_model(possible, sp.true, key=quantities).after:
        groups.setdefault(cell.key, []).append(cell)
    if len(groups) > 1 and any(key.free_symbols for key in groups):
        raise Unsolved("countable.infinitely_many")
    totals = {tuple(key): CellTotal([], groups[key], possible.ranges) for key in sorted(groups, key=row_order)}
    chances = {
        key: piecewise_total([found.terms, terms], ratio_of_totals, possible.ranges) for key, found in totals.items()
    }
    table = {key: chance for key, chance in chances.items() if chance}

    def working() -> Iterator[Step | Derived[Any]]:
        yield evidence
        keys = list(table)
        # The last value often gathers a whole tail.
        for key in keys if len(keys) <= 2 * MOST_EXAMPLES else [*keys[:MOST_EXAMPLES], keys[-1]]:
            events = [relation(problem.show(q), "=", value) for q, value in zip(quantities, key, strict=True)]
            head = problem.unconditioned.head("P", *events, *([problem.condition] if given else []))
            found = totals[key].as_derived(head)
            yield from [found] if given else from_masses(problem, totals[key], sp.Tuple(*quantities), head, found.value)
        header = [*map(problem.show, quantities), Name("P")]
        lines = grid(header, ((*key, chance) for key, chance in table.items()))
        rule = "finite.formula_table" if len(keys) <= 2 * MOST_EXAMPLES else "countable.table"
        yield step("countable.conditional_table" if given else rule, lines)

    return Derived(table, working)


def is_integer_valued(quantity: sp.Expr) -> bool:
    """Whether the quantity takes only integer values."""
    return bool(quantity.replace(Ranked, lambda terms, *_: sp.Max(*terms, evaluate=False)).is_integer)


def mass_at_new_indices(
    problem: Problem, quantities: tuple[sp.Expr, ...]
) -> tuple[tuple[sp.Symbol, ...], Derived[sp.Expr]]:
    """Indices for the values of the quantities, and their joint mass; `Unsolved` unless they are integers."""
    if not all(map(is_integer_valued, quantities)):
        raise Unsolved("countable.not_integer", quantity=listed(map(problem.show, quantities)))
    taken = taken_names(problem, *quantities)
    points = tuple(index_for(quantity, taken) for quantity in quantities)
    return points, problem.solve(MassOf(*quantities, at=points))


def discrete_distribution(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[Distribution]:
    """A named family, or else a table or a mass function. It needs integer quantities, or finitely many values."""
    name = listed(map(problem.show, quantities), "()" if len(quantities) > 1 else "")
    try:
        points, mass = mass_at_new_indices(problem, quantities)
    except Unsolved:
        return _as_table(problem, quantities)
    ranges = weigh_condition(problem)[2].ranges if problem.condition is not sp.true else problem.ranges
    parts = nonzero_pieces(mass.value, ranges)
    support, formula = parts[0] if len(parts) == 1 else (sp.true, mass.value)
    ends = integer_interval(conjuncts(support), points[0], ranges) if len(parts) == len(points) == 1 else None
    if ends and (family := recognise_family(formula, points[0], *ends, ranges)):
        rule = "countable.recognised" if problem.evidence is None else "countable.recognised_given"
        return Derived(family, lambda: [mass, step(rule, relation(name, "~", family), law=family)])
    with suppress(Unsolved):
        return _as_table(problem, quantities)
    return Derived(Mass(as_point(points), formula, support), lambda: [mass])


def _as_table(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[Distribution]:
    table = table_by_sums(problem, quantities)
    return Derived(Table.of_rows(table.value), lambda: [table])


def _expanded_logarithm(mass: sp.Expr) -> sp.Expr:
    """The logarithm of a product whose factors are all positive, term by term."""
    if mass.is_Mul:
        return sp.Add(*map(_expanded_logarithm, mass.args))
    base, exponent = mass.as_base_exp()
    if isinstance(mass, sp.binomial):
        return sp.Add(*(power * log_factorial(argument - 1) for argument, power in gamma_arguments(mass)))
    return exponent * _expanded_logarithm(base) if exponent != 1 else sp.expand_log(sp.log(mass), factor=True)


def entropy_by_sum(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[sp.Expr]:
    """The entropy, −Σ p ln p. It needs integer quantities, or finitely many values."""
    head = problem.head("H", *quantities)
    with suppress(Unsolved):
        return entropy_of_table(problem, quantities, table_by_sums(problem, quantities))
    points, mass = mass_at_new_indices(problem, quantities)
    cells = []
    for support, piece in nonzero_pieces(mass.value, problem.ranges):
        within = problem.ranges.assuming(support)
        positive = all(-1 not in within.signs(factor.as_base_exp()[0]) for factor in sp.Mul.make_args(piece))
        logarithm = _expanded_logarithm(piece) if positive else sp.log(piece)
        cells.append(LatticeCell(support, -piece * logarithm, sp.Tuple(), points))
    summed = CellTotal(cells, LatticeSummer(problem.ranges).sum_cells(cells), problem.ranges)
    found = summed.as_derived(head, rule="countable.entropy")
    return Derived(found.value, lambda: [mass, found])


def modes_by_search(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[list[tuple[sp.Basic, ...]]] | None:
    """The modes, by going out from the median until one value outweighs all that are left.

    It needs one integer quantity that has no table, and no symbol in its mass function.
    """
    with suppress(Unsolved):
        problem.solve(TableOf(*quantities))
        return None
    (k, *more), mass = mass_at_new_indices(problem, quantities)
    if more or mass.value.free_symbols != {k}:
        return None
    centre, chances = problem.solve(QuantileOf(quantities[0], at=[sp.S.Half])).value, dict[sp.Expr, sp.Expr]()
    left, top = sp.S.One, sp.S.Zero
    for reach in range(WIDEST_MODE_SEARCH):
        for value in {centre - reach, centre + reach}:
            chances[value] = chance = substituted(mass.value, {k: value})
            left -= chance
            top = chance if number_sign(chance - top) == 1 else top
        if number_sign(top - left) == 1:
            break
    else:
        return None
    sides = {value: number_sign(chances[value] - top) for value in sorted(chances)}
    if None in sides.values():
        return None
    best = [value for value, side in sides.items() if side == 0]

    def working() -> Iterator[Step | Derived[Any]]:
        header = [problem.show(quantities[0]), problem.head("P", *quantities)]
        lines = grid(header, ((value, chances[value]) for value in sides if chances[value] != 0))
        yield from (mass, step("countable.central_table", lines, left=left))
        yield step("countable.modes", values=listed(best), probability=top)

    return Derived([(value,) for value in best], working)
