"""Values on disjoint cases, written as the piecewise function that a book would print."""

from itertools import combinations

import sympy as sp

from symprob.exact.logic import all_of, compare
from symprob.exact.ranges import Ranges
from symprob.exact.regions.inverses import Case
from symprob.exact.roots import cancelled

Rows = list[tuple[Case, sp.Expr]]
"""Disjoint cases with their values; there are none where the function has no meaning."""

SINGULAR = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds)
_COVERING = ({"<", ">="}, {"<=", ">"}, {"==", "!="}, {"<", ">"})


def equal(first: sp.Expr, second: sp.Expr) -> bool:
    """True only if the two are proved identical."""
    if first == second:
        return True
    if first.has(*SINGULAR) or second.has(*SINGULAR):
        return False
    gap = first - second
    return compare(gap, "==", 0) is sp.true if gap.is_number else bool(cancelled(gap) == 0)


def same(first: Rows, second: Rows) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a[0] == b[0] and equal(a[1], b[1]) for a, b in pairs)


def fewest(case: Case, ranges: Ranges) -> Case:
    """The case less the bounds that follow from the others."""
    kept = list(case)
    for relation in case if len(case) > 2 or len({r.rel_op[0] for r in case}) < len(case) else ():
        others = [other for other in kept if other is not relation]
        # Only plain bounds may vouch for another, since a root or a logarithm takes its own domain for granted.
        plain = [other for other in others if (other.lhs - other.rhs).is_polynomial()]
        if ranges.assuming(*plain).holds(relation):
            kept = others
    return tuple(kept)


def as_function(rows: Rows, ranges: Ranges) -> sp.Expr:
    """Along one line, pieces in increasing order. Otherwise each with all its conditions, and one value left over."""
    if len(rows) < 2:
        return rows[0][1] if rows else sp.nan
    if len({relation.lhs for case, _ in rows for relation in case}) == 1:
        rows = [(fewest(case, Ranges()), value) for case, value in rows]
        points = [row for row in rows if any(relation.rel_op == "==" for relation in row[0])]
        runs = [(tuple(r for r in row[0] if r.rel_op[0] == "<"), row[1]) for row in rows if row not in points]
        runs = [run for run, after in zip(runs, [*runs[1:], None], strict=False) if not after or after[1] != run[1]]
        ordered = [*points, *runs]
        first, last = ordered[:-1], ordered[-1][1]
    else:
        values = [value for _, value in rows]
        last = next((plain for plain in (sp.S.Zero, sp.oo) if plain in values), max(values[::-1], key=values.count))
        first = _joined([(fewest(case, ranges), value) for case, value in rows if value != last])
    return sp.Piecewise(*((value, all_of(case)) for case, value in first), (last, True)) if first else last


def _joined(rows: Rows) -> Rows:
    """The rows, with any two that differ only in one relation and its opposite, or its reverse, as one."""
    for (place, (case, value)), (_, other) in combinations(enumerate(rows), 2):
        apart = set(case) ^ set(other[0])
        sides, signs = {relation.args for relation in apart}, {relation.rel_op for relation in apart}
        if len(apart) == 2 and len(sides) == 1 and signs in _COVERING and equal(value, other[1]):
            unequal = [compare(left, "!=", right) for left, right in sides if signs == {"<", ">"}]
            rows[place] = (*(relation for relation in case if relation not in apart), *unequal), value
            return _joined([row for row in rows if row is not other])
    return rows
