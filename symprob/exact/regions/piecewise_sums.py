"""Adding terms that each count under conditions on the symbols, into one piecewise function."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.infinities import extended_sum, is_finite_throughout
from symprob.exact.logic import closure, compare, substituted
from symprob.exact.regions.decomposition import undecided_relations
from symprob.exact.regions.inequalities import solve_inequalities
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_rows import (
    Rows,
    are_identical,
    are_same_rows,
    formula_at_point,
    rows_as_piecewise,
    without_implied_bounds,
)
from symprob.exact.regions.root_splitting import split_roots
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.tidy import tidy
from symprob.exact.unexpanded import multiplied_out

_Pending = list[tuple[Conjunction, CellIntegral]]


class _DomainMark(CellIntegral):
    """Adds nothing, but says that the sum has a meaning where its conditions hold and its divisor is not zero."""


_IN_DOMAIN = _DomainMark((), sp.S.Zero)


@dataclass(frozen=True)
class PieceOfSum:
    """One case of the symbols, with the terms that count there and their total."""

    conditions: Conjunction
    terms: tuple[CellIntegral, ...]
    value: sp.Expr


@dataclass(frozen=True)
class PiecewiseSum:
    """A sum of terms as a function of the symbols, and the cases in which it was added up."""

    value: sp.Expr
    pieces: tuple[PieceOfSum, ...]


def piecewise_sum(
    terms: Sequence[CellIntegral],
    ranges: Assumptions,
    points: Sequence[sp.Symbol] = (),
    *,
    density: bool = False,
    domain: Sequence[tuple[Conjunction, sp.Expr]] = (((), sp.S.One),),
) -> PiecewiseSum:
    """The sum of the terms, in increasing order of the `points`, right throughout the `domain`.

    The domain is some cases, each with an expression that is not to be zero.
    A `density` may take either value where two pieces meet, so it is given the one that closes its support,
    unless that is not finite.

    >>> z = sp.Symbol("z", real=True)
    >>> piecewise_sum([CellIntegral((z > 1,), z), CellIntegral((z > 0, z <= 1), z**2)], Assumptions(), [z]).value
    Piecewise((0, z < 0), (z**2, z < 1), (z, True))
    """
    adder = _PiecewiseAdder(tuple(reversed(points)), density, [])
    marks = [(case, _DomainMark((), sp.S.Zero, divisor=divisor)) for case, divisor in domain]
    rows = adder.rows([*marks, *((term.conditions, term) for term in terms)], ranges, ())
    pieces = (replace(piece, conditions=without_implied_bounds(piece.conditions, ranges)) for piece in adder.pieces)
    return PiecewiseSum(rows_as_piecewise(rows, ranges), tuple(pieces))


def add_piecewise_functions(
    parts: Sequence[sp.Expr], ranges: Assumptions, points: Sequence[sp.Symbol], *, density: bool
) -> sp.Expr:
    """The sum of piecewise functions, as one whose pieces are in increasing order of the `points`."""
    terms = [
        CellIntegral(case, value) for part in parts for case, value in resolve_branches(part, ranges) if value != 0
    ]
    return piecewise_sum(terms, ranges, points, density=density).value


@dataclass(frozen=True)
class _PiecewiseAdder:
    """Cuts the symbols' ranges until every term counts throughout a piece or not at all, and records the pieces."""

    points: tuple[sp.Symbol, ...]
    density: bool
    pieces: list[PieceOfSum]

    def rows(self, pending: _Pending, ranges: Assumptions, path: Conjunction) -> Rows:
        pending = [(case, term) for given, term in pending if (case := undecided_relations(given, ranges)) is not None]
        if not any(isinstance(term, _DomainMark) for _, term in pending):
            return []
        if not any(case for case, _ in pending):
            terms = tuple(term for _, term in pending if not isinstance(term, _DomainMark))
            value = extended_sum(
                [term.value / term.divisor if is_finite_throughout(term.value) else term.value for term in terms]
            )
            value = value if value.is_Atom else tidy(split_roots(multiplied_out(value), ranges), ranges)
            self.pieces.append(PieceOfSum(path, terms, value))
            return [((), value)]
        symbols = set().union(*(relation.free_symbols for case, _ in pending for relation in case))
        ranked = [*(p for p in self.points if p in symbols), *sorted(symbols - {*self.points}, key=sp.default_sort_key)]
        pending, side, ends = _next_cut(pending, ranked, ranges)
        return self._cut(pending, side, ends, ranges, path) if ends else self.rows(pending, ranges, path)

    def _cut(
        self, pending: _Pending, side: sp.Expr, ends: list[sp.Expr], ranges: Assumptions, path: Conjunction
    ) -> Rows:
        """The rows for `side` below, at and between the ends, which are in increasing order."""
        stretches: list[Rows] = []
        for low, high in pairwise([-sp.oo, *ends, sp.oo]):
            case = undecided_relations([compare(side, ">", low), compare(side, "<", high)], ranges)
            if case is None or (side.is_integer and ranges.assuming(*case).empty):
                stretches.append([])
            else:
                stretches.append(self.rows(pending, ranges.assuming(*case), (*path, *case)))
        runs = [(sp.false, stretches[0])]
        for end, above in zip(ends, stretches[1:], strict=True):
            below = runs[-1][1]
            closed, at = self._place_end(pending, side, end, (below, above), ranges)
            if at:
                self._rows_at(pending, side, end, ranges, (*path, compare(side, "==", end)))
                runs += [
                    (compare(side, "<", end), at),
                    (compare(side, "<=", end), below if are_same_rows(above, below) else above),
                ]
            elif above and not are_same_rows(above, below):
                runs.append((compare(side, "<=" if closed else "<", end), above))
        return _rows_with_bounds([run for run in runs if run[1]])

    def _place_end(
        self, pending: _Pending, side: sp.Expr, end: sp.Expr, beside: tuple[Rows, Rows], ranges: Assumptions
    ) -> tuple[bool, Rows]:
        """Whether the end belongs with the rows below it, and its own rows if it belongs with neither side."""
        below, above = beside
        if self.density and side in self.points:
            vanishes = all(value == 0 for _, value in above)
            return _is_finite(below, side, end) and (vanishes or not _is_finite(above, side, end)), []
        at = self._rows_at(pending, side, end, ranges)
        for closed, rows in ((False, above), (True, below)):
            weak = [(tuple(map(closure, case)) if self.density else case, value) for case, value in rows]
            carried = [(case, term) for case, value in weak for term in (_IN_DOMAIN, CellIntegral((), value))]
            extends = not at or are_same_rows(self._rows_at(carried, side, end, ranges), at)
            if extends and (not at or self._are_disjoint_at(weak, side, end, ranges)):
                return closed, []
        return False, at

    def _are_disjoint_at(self, rows: Rows, side: sp.Expr, end: sp.Expr, ranges: Assumptions) -> bool:
        """Whether no two rows meet at the end, where only the first of them would be read."""
        counted = [(case, term) for case, _ in rows for term in (_IN_DOMAIN, CellIntegral((), sp.S.One))]
        return len(rows) < 2 or all(count == 1 for _, count in self._rows_at(counted, side, end, ranges))

    def _rows_at(
        self, pending: _Pending, side: sp.Expr, end: sp.Expr, ranges: Assumptions, path: Conjunction = ()
    ) -> Rows:
        """The rows where `side` equals `end`; their pieces are kept for the derivation only if a path is given."""
        here = compare(side, "==", end)
        if ranges.holds(here) is False:
            return []
        adder = self if path else replace(self, pieces=[])
        if not side.is_Symbol:
            return adder.rows(pending, ranges.assuming(here), path)
        fixed = []
        for case, term in pending:
            if (kept := undecided_relations(case, ranges.assuming(here))) is None:
                continue
            value, divisor = (formula_at_point(multiplied_out(part), side, end) for part in (term.value, term.divisor))
            if are_identical(divisor, sp.S.Zero) or (is_singular(value) and not is_singular(term.value)):
                return []
            term = replace(term, value=value, divisor=divisor)
            fixed.append((tuple(substituted(relation, {side: end}) for relation in kept), term))
        rest = ranges.at({side: end})
        sound = sp.false not in rest.conditions and not any(sp.Tuple(*case).has(sp.zoo, sp.nan) for case, _ in fixed)
        return adder.rows(fixed, rest, path) if sound else []


def _rows_with_bounds(runs: list[tuple[sp.Basic, Rows]]) -> Rows:
    """Each run's rows with the bounds of the run; a run comes with the relation that holds before it starts."""
    rows: Rows = []
    for place, (before, inner) in enumerate(runs):
        bounds = [before.negated] if place else []
        bounds += [after for after, _ in runs[place + 1 : place + 2]]
        if len(bounds) == 2 and bounds[0].rhs == bounds[1].rhs:
            bounds = [compare(before.lhs, "==", before.rhs)]
        rows += [((*bounds, *case), value) for case, value in inner]
    return rows


def _next_cut(
    pending: _Pending, ranked: list[sp.Symbol], ranges: Assumptions
) -> tuple[_Pending, sp.Expr, list[sp.Expr]]:
    """The terms with their conditions solved, and an expression with the values at which to cut its range next."""
    for x in ranked:
        try:
            solved = [(case, term) for given, term in pending for case in solve_inequalities(given, x, ranges)]
        except Unsolved:
            continue
        ends = list(dict.fromkeys(r.rhs for case, _ in solved for r in case if r.has(x)))
        others = [r for case, _ in solved for r in case if not r.has(x)]
        # An end may have no meaning until the relations beside it are decided.
        numeric = bool(ends) and all(end.is_number for end in ends)
        first = others[0] if others and not numeric else next(_open_comparisons(ends, ranges), None)
        if first is None:
            ends = sorted(ends, key=cmp_to_key(lambda a, b: ranges.sign(sp.S(a) - b) or 0))
            return solved, x, ends[:1] + [b for a, b in pairwise(ends) if ranges.sign(b - a)]
        _, side, ends = _next_cut([((first,), _IN_DOMAIN)], [s for s in ranked if first.has(s)], ranges)
        return (solved, side, ends) if ends else (solved, first.lhs - first.rhs, [sp.S.Zero])
    first = next(case[0] for case, _ in pending if case)
    if not first.free_symbols:
        raise Unsolved("continuous.undecided", relation=first)
    return pending, first.lhs - first.rhs, [sp.S.Zero]


def _open_comparisons(ends: list[sp.Expr], ranges: Assumptions) -> Iterator[sp.Basic]:
    """Comparisons between the ends that the ranges do not decide."""
    for place, end in enumerate(ends):
        others = (other for other in ends[:place] if not (end.is_Rational and other.is_Rational))
        yield from (compare(end, "<", other) for other in others if ranges.sign(end - other) is None)


def _is_finite(rows: Rows, side: sp.Expr, end: sp.Expr) -> bool:
    return not any(is_singular(value.xreplace({side: end})) for _, value in rows if value is not sp.nan)
