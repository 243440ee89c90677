"""Values on disjoint cases, written as the piecewise function that a book would print."""

from itertools import combinations, product

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, compare, without_redundant
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.roots.end_limits import is_singular

Rows = list[tuple[Conjunction, sp.Expr]]
"""Disjoint cases with their values; there are none where the function has no meaning."""

_COVERING = ({"<", ">="}, {"<=", ">"}, {"==", "!="}, {"<", ">"})


def are_identical(first: sp.Expr, second: sp.Expr) -> bool:
    """True only if the two are proved identical."""
    if first == second:
        return True
    if is_singular(first) or is_singular(second):
        return False
    gap = first - second
    # A single product is not worth factoring.
    if gap.has(sp.exp) and not gap.has(sp.Add):
        return False
    if gap.is_number:
        return compare(gap, "==", 0) is sp.true
    return bool(factored_fraction(gap.replace(sp.exp, lambda power: sp.exp(sp.expand_mul(power)))) == 0)


def formula_at_point(formula: sp.Expr, x: sp.Symbol, point: sp.Expr) -> sp.Expr:
    """The formula at a point, less the integrals that are left with nothing to integrate."""
    value = formula.xreplace({x: point})
    empty = (i for i in value.atoms(sp.Integral) if i.function == 0 or any(low == high for _, low, high in i.limits))
    return value.xreplace(dict.fromkeys(empty, sp.S.Zero))


def are_same_rows(first: Rows, second: Rows) -> bool:
    """Whether the rows have the same cases, with values that are proved identical."""
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a[0] == b[0] and are_identical(a[1], b[1]) for a, b in pairs)


def without_implied_bounds(case: Conjunction, ranges: Assumptions) -> Conjunction:
    """The case less the bounds that follow from the others."""
    if len(case) <= 2 and len({relation.rel_op[0] for relation in case}) == len(case):
        return case
    return tuple(without_redundant(case, lambda c, rest: ranges.assuming(*filter(_is_polynomial, rest)).holds(c)))


def rows_as_piecewise(rows: Rows, ranges: Assumptions) -> sp.Expr:
    """A `Piecewise` of the rows: in increasing order along one line, or else with one value left as the default."""
    if len(rows) < 2:
        return rows[0][1] if rows else sp.nan
    if len({relation.lhs for case, _ in rows for relation in case}) == 1:
        rows = [(without_implied_bounds(case, Assumptions()), value) for case, value in rows]
        points = [row for row in rows if any(relation.rel_op == "==" for relation in row[0])]
        runs = [(tuple(r for r in row[0] if r.rel_op[0] == "<"), row[1]) for row in rows if row not in points]
        runs = [run for run, after in zip(runs, [*runs[1:], None], strict=False) if not after or after[1] != run[1]]
        ordered = [*points, *runs]
        first, last = ordered[:-1], ordered[-1][1]
    else:
        values = [value for _, value in rows]
        last = next((plain for plain in (sp.S.Zero, sp.oo) if plain in values), max(values[::-1], key=values.count))
        first = _merge_equal_rows(
            [(without_implied_bounds(case, ranges), value) for case, value in rows if value != last], ranges
        )
    return sp.Piecewise(*((value, all_of(case)) for case, value in first), (last, True)) if first else last


def _merge_equal_rows(rows: Rows, ranges: Assumptions) -> Rows:
    """The rows, with any two of one value whose cases make up a single case as one."""
    for (place, (case, value)), (_, other) in combinations(enumerate(rows), 2):
        if (union := _union(case, other[0], ranges)) is not None and are_identical(value, other[1]):
            rows[place] = union, value
            return _merge_equal_rows([row for row in rows if row is not other], ranges)
    return rows


def _union(first: Conjunction, second: Conjunction, ranges: Assumptions) -> Conjunction | None:
    """One case for two that lie on the two sides of a relation, and each keep the other's remaining bounds."""
    for a, b in product(first, second):
        if a.args == b.args and (signs := {a.rel_op, b.rel_op}) in _COVERING:
            rest = tuple(dict.fromkeys(relation for relation in (*first, *second) if relation not in (a, b)))
            bounds = [(case, relation) for case in (first, second) for relation in rest if relation not in case]
            if all(_is_polynomial(relation) and ranges.assuming(*case).holds(relation) for case, relation in bounds):
                return (*rest, compare(a.lhs, "!=", a.rhs)) if signs == {"<", ">"} else rest
    return None


def _is_polynomial(relation: sp.Basic) -> bool:
    """Whether it is polynomial, and so defined everywhere; a root or a logarithm takes its domain for granted."""
    return bool((relation.lhs - relation.rhs).is_polynomial())
