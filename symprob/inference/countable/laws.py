"""The whole distribution of a quantity: its table, its name and its entropy."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import abridged, function, listed, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, grid, step
from symprob.errors import Unsolved
from symprob.exact.balls import number_sign
from symprob.exact.logic import Ranked, any_of, compare, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.series.products import gamma_arguments
from symprob.families.custom import Mass
from symprob.families.distribution import Distribution
from symprob.families.recognition import recognised
from symprob.families.tables import Table
from symprob.inference import dispatch
from symprob.inference.countable.cells import Cell, index_for, names_in
from symprob.inference.countable.lattice import Lattice
from symprob.inference.countable.pieces import arranged
from symprob.inference.countable.relations import interval
from symprob.inference.countable.totals import Total, evidence_of, share, terms_of, total_of
from symprob.inference.dispatch import Expressions
from symprob.inference.rules.structure import row_order
from symprob.model.problem import Problem

Rows = dict[tuple[sp.Basic, ...], sp.Expr]
_WORKED_ROWS = 3
_WIDEST_SCAN = 40


def rows(problem: Problem, quantities: Expressions) -> Derived[Rows]:
    """The joint table of quantities that turn out to have finitely many values."""
    given = problem.condition is not sp.true
    evidence, terms, possible = evidence_of(problem) if given else (Derived(sp.S.One), [(sp.true, sp.S.One)], problem)
    groups: dict[sp.Tuple, list[Cell]] = {}
    for cell in total_of(possible, sp.true, key=quantities).after:
        groups.setdefault(cell.key, []).append(cell)
    if len(groups) > 1 and any(key.free_symbols for key in groups):
        raise Unsolved("countable.infinitely_many")
    totals = {tuple(key): Total([], groups[key], possible.ranges) for key in sorted(groups, key=row_order)}
    chances = {key: arranged([found.terms, terms], share, possible.ranges) for key, found in totals.items()}
    table = {key: chance for key, chance in chances.items() if chance}

    def working() -> Iterator[Step | Derived[Any]]:
        yield evidence
        for key in list(table)[:_WORKED_ROWS]:
            events = [relation(problem.show(q), "=", value) for q, value in zip(quantities, key, strict=True)]
            head = problem.unconditioned.head("P", *events, *([problem.condition] if given else []))
            yield totals[key].derived(head, "countable.probability")
        header = [*map(problem.show, quantities), problem.head("P", *quantities)]
        lines = grid(header, ((*key, chance) for key, chance in table.items()))
        yield step("countable.conditional_table" if given else "countable.table", lines)

    return Derived(table, working)


def is_whole(quantity: sp.Expr) -> bool:
    """Whether the quantity takes only integer values."""
    return bool(quantity.replace(Ranked, lambda terms, *_: sp.Max(*terms, evaluate=False)).is_integer)


def mass_function(problem: Problem, quantities: Expressions) -> tuple[tuple[sp.Symbol, ...], Derived[sp.Expr]]:
    """Indices for the values of integer quantities, and their joint mass."""
    if not all(map(is_whole, quantities)):
        raise Unsolved("countable.not_integer", quantity=listed(map(problem.show, quantities)))
    taken = names_in(problem, *quantities)
    points = tuple(index_for(quantity, taken) for quantity in quantities)
    return points, dispatch.mass(problem, quantities, points)


def _named(support: sp.Basic, mass: sp.Expr, k: sp.Symbol, ranges: Ranges) -> Distribution | None:
    ends = interval(conjuncts(support), k, ranges)
    return None if ends is None else recognised(mass, k, *ends, ranges)


def law(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    """A named family if the mass function is one, else a table if there is one, else the mass function."""
    name = listed(map(problem.show, quantities), "()" if len(quantities) > 1 else "")
    try:
        points, mass = mass_function(problem, quantities)
    except Unsolved:
        return _tabled(problem, quantities)
    ranges = evidence_of(problem)[2].ranges if problem.condition is not sp.true else problem.ranges
    parts = terms_of(mass.value, ranges)
    if len(parts) == len(points) == 1 and (family := _named(*parts[0], points[0], ranges)):
        rule = "countable.recognised" if problem.evidence is None else "countable.recognised_given"
        return Derived(family, lambda: [mass, step(rule, relation(name, "~", family))])
    with suppress(Unsolved):
        return _tabled(problem, quantities)
    formula = parts[0][1] if len(parts) == 1 else mass.value
    found = Mass(points if len(points) > 1 else points[0], formula, any_of(support for support, _ in parts))
    return Derived(found, lambda: [mass])


def _tabled(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    table = rows(problem, quantities)
    found = Table({key if len(key) > 1 else key[0]: chance for key, chance in table.value.items()})
    return Derived(found, lambda: [table])


def _logarithm(mass: sp.Expr) -> sp.Expr:
    """The logarithm of a product whose factors are all positive, term by term."""
    if mass.is_Mul:
        return sp.Add(*map(_logarithm, mass.args))
    base, exponent = mass.as_base_exp()
    if isinstance(mass, sp.binomial):
        return sp.Add(*(power * sp.log(sp.factorial(argument - 1)) for argument, power in gamma_arguments(mass)))
    return exponent * _logarithm(base) if exponent != 1 else sp.expand_log(sp.log(mass), factor=True)


def uncertainty(problem: Problem, quantities: Expressions) -> Derived[sp.Expr]:
    """The entropy: minus the sum of p ln p."""
    head = problem.head("H", *quantities)
    with suppress(Unsolved):
        table = rows(problem, quantities)
        terms = [-chance * sp.expand_log(sp.log(chance), factor=True) for chance in table.value.values()]
        value = sp.Add(*terms)
        line = chain(head, total(abridged(-(show(p) * function("log", p)) for p in table.value.values())), value)
        return Derived(value, lambda: [table, step("countable.entropy", line)])
    points, mass = mass_function(problem, quantities)
    cells = []
    for support, piece in terms_of(mass.value, problem.ranges):
        within = problem.ranges.assuming(support)
        positive = all(-1 not in within.signs(factor.as_base_exp()[0]) for factor in sp.Mul.make_args(piece))
        cells.append(Cell(support, -piece * (_logarithm(piece) if positive else sp.log(piece)), sp.Tuple(), points))
    found = Total(cells, Lattice(problem.ranges).summed(cells), problem.ranges).derived(head, "countable.entropy")
    return Derived(found.value, lambda: [mass, found])


def _central_rows(problem: Problem, quantities: Expressions) -> Derived[Rows]:
    """Rows from the median outward, until all the others together are less likely than one of them."""
    (k, *more), mass = mass_function(problem, quantities)
    if more or mass.value.free_symbols != {k}:
        raise Unsolved("inference.no_method")
    centre, found = dispatch.quantile(problem, quantities[0], sp.S.Half).value, Rows()
    left, top = sp.S.One, sp.S.Zero
    for reach in range(_WIDEST_SCAN):
        for value in {centre - reach, centre + reach}:
            found[value,] = chance = substituted(mass.value, {k: value})
            left, top = left - chance, chance if number_sign(chance - top) == 1 else top
        if number_sign(top - left) == 1:
            table = {key: found[key] for key in sorted(found) if found[key] != 0}
            header = [problem.show(quantities[0]), problem.head("P", *quantities)]
            lines = grid(header, ((*key, chance) for key, chance in table.items()))
            return Derived(table, lambda: [mass, step("countable.central_table", lines, left=left)])  # noqa: B023
    raise Unsolved("inference.no_method")


def most_probable(problem: Problem, quantities: Expressions) -> Derived[list[tuple[sp.Basic, ...]]]:
    """The rows of the table that no other row exceeds."""
    try:
        table = dispatch.table(problem, quantities)
    except Unsolved:
        table = _central_rows(problem, quantities)
    best: list[tuple[sp.Basic, ...]] = []
    for key, chance in table.value.items():
        side = problem.ranges.sign(chance - table.value[best[0]]) if best else 1
        if side is None:
            raise Unsolved("countable.condition", condition=compare(chance, ">", table.value[best[0]]))
        best = [key] if side > 0 else [*best, key] if side == 0 else best
    values = listed(key if len(key) > 1 else key[0] for key in best)
    return Derived(best, lambda: [table, step("countable.modes", values=values, probability=table.value[best[0]])])
