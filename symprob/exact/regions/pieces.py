"""Terms that each count under conditions on the symbols, added up into one function in ordered pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cmp_to_key

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.cases import cases
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import settled
from symprob.exact.regions.inequalities import isolated
from symprob.exact.regions.inverses import Case
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.powers import plainly
from symprob.exact.roots import cancelled
from symprob.exact.tidy import tidy

Rows = list[tuple[Case, sp.Expr]]
"""Values with their conditions, of which the first that holds counts; no rows where the function has no meaning."""
_Pending = list[tuple[Case, Term]]
_SINGULAR = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds)


@dataclass(frozen=True)
class Piece:
    """One case of the symbols, with the terms that count there and their total."""

    conditions: Case
    terms: tuple[Term, ...]
    value: sp.Expr


@dataclass(frozen=True)
class Total:
    """A sum of terms as a function of the symbols, and the cases in which it was added up."""

    value: sp.Expr
    pieces: tuple[Piece, ...]


def total(
    terms: Sequence[Term],
    ranges: Ranges,
    points: Sequence[sp.Symbol] = (),
    *,
    density: bool = False,
    domain: Sequence[Case] = ((),),
) -> Total:
    """The sum of the terms, in increasing order of the `points`, right wherever a case of the `domain` holds.

    A `density` may take either value where two pieces meet, so it is given the one that closes its support.
    """
    adder = _Adder(tuple(points), density, [])
    marks = [(case, _IN_DOMAIN) for case in domain]
    rows = adder.rows([*marks, *((term.conditions, term) for term in terms)], ranges, ())
    return Total(_as_function(rows), tuple(adder.pieces))


def in_order(parts: Sequence[sp.Expr], ranges: Ranges, points: Sequence[sp.Symbol], *, density: bool) -> sp.Expr:
    """The sum of functions in pieces, as one function in ordered pieces."""
    terms = [Term(case, value) for part in parts for case, value in cases(part, ranges) if value != 0]
    return total(terms, ranges, points, density=density).value


def _as_function(rows: Rows) -> sp.Expr:
    if not rows:
        return sp.nan
    while len(rows) > 1 and rows[-2][1] == rows[-1][1]:
        rows = rows[:-1]
    *first, (_, last) = rows
    return sp.Piecewise(*((value, all_of(case)) for case, value in first), (last, True)) if first else last


_IN_DOMAIN = Term((), sp.S.Zero)


@dataclass(frozen=True)
class _Adder:
    points: tuple[sp.Symbol, ...]
    density: bool
    pieces: list[Piece]

    def rows(self, pending: _Pending, ranges: Ranges, path: Case) -> Rows:
        pending = [(case, term) for given, term in pending if (case := settled(given, ranges)) is not None]
        if not any(term is _IN_DOMAIN for _, term in pending):
            return []
        if not any(case for case, _ in pending):
            return self._leaf([term for _, term in pending if term is not _IN_DOMAIN], ranges, path)
        symbols = set().union(*(relation.free_symbols for case, _ in pending for relation in case))
        if not symbols:
            raise Unsolved("continuous.undecided", relation=next(case[0] for case, _ in pending if case))
        ranked = [*(p for p in self.points if p in symbols), *sorted(symbols - {*self.points}, key=sp.default_sort_key)]
        pending, side, ends = _next_cut(pending, ranked, ranges)
        return self._cut(pending, side, ends, ranges, path) if ends else self.rows(pending, ranges, path)

    def _leaf(self, terms: list[Term], ranges: Ranges, path: Case) -> Rows:
        value = sp.Add(*(_divided(term) for term in terms))
        value = value if value.is_Atom else tidy(plainly(value, ranges), ranges)
        self.pieces.append(Piece(path, tuple(terms), value))
        return [((), value)]

    def _cut(self, pending: _Pending, side: sp.Expr, ends: list[sp.Expr], ranges: Ranges, path: Case) -> Rows:
        """The rows for `side` below, at and between the ends, which are in increasing order."""
        stretches: list[Rows] = []
        for low, high in zip([-sp.oo, *ends], [*ends, sp.oo], strict=True):
            case = settled([compare(side, ">", low), compare(side, "<", high)], ranges)
            stretches.append([] if case is None else self.rows(pending, ranges.assuming(*case), (*path, *case)))
        runs: list[tuple[sp.Basic, Rows]] = []
        exceptions: Rows = []
        for end, below, above in zip(ends, stretches, stretches[1:], strict=False):
            if self.density and side in self.points:
                closed = bool(below) and _regular(below, side, end) and not _regular(above, side, end)
            else:
                at = self._at(pending, side, end, ranges)
                closed = bool(at) and not _agree(above, at, side, end)
                if closed and not _agree(below, at, side, end):
                    closed, here = False, compare(side, "==", end)
                    exceptions += [((here, *case), value) for case, value in at]
                    self._at(pending, side, end, ranges, (*path, here))
            runs.append((compare(side, "<=" if closed else "<", end), below))
        runs = [run for run in (*runs, (sp.true, stretches[-1])) if run[1]]
        runs = [run for run, following in zip(runs, [*runs[1:], None], strict=False) if not _same(run, following)]
        rows = [((bound, *case), value) for bound, inner in runs[:-1] for case, value in inner]
        if not runs and exceptions:
            return [*exceptions[:-1], ((), exceptions[-1][1])]
        return [*exceptions, *rows, *(runs[-1][1] if runs else [])]

    def _at(self, pending: _Pending, side: sp.Expr, end: sp.Expr, ranges: Ranges, path: Case | None = None) -> Rows:
        """The rows where `side` equals `end`; their pieces are kept for the derivation only if a path is given."""
        here = compare(side, "==", end)
        if ranges.holds(here) is False:
            return []
        adder = self if path else replace(self, pieces=[])
        if not side.is_Symbol:
            return adder.rows(pending, ranges.assuming(here), path or ())
        fixed = []
        for case, term in pending:
            if (kept := settled(case, ranges.assuming(here))) is None:
                continue
            if term is not _IN_DOMAIN:
                value, divisor = (part.xreplace({side: end}) for part in (term.value, term.divisor))
                if divisor == 0 or (value.has(*_SINGULAR) and not term.value.has(*_SINGULAR)):
                    return []
                term = replace(term, value=value, divisor=divisor)
            fixed.append((tuple(substituted(relation, {side: end}) for relation in kept), term))
        rest = Ranges().assuming(*(substituted(condition, {side: end}) for condition in ranges.conditions))
        return [] if sp.false in rest.conditions else adder.rows(fixed, rest, path or ())


def _divided(term: Term) -> sp.Expr:
    return term.value if term.value.is_infinite else term.value / term.divisor


def _next_cut(pending: _Pending, ranked: list[sp.Symbol], ranges: Ranges) -> tuple[_Pending, sp.Expr, list[sp.Expr]]:
    """The terms with their conditions solved, and an expression with the values at which to cut its range next."""
    ends: list[sp.Expr] = []
    for x in ranked:
        try:
            solved = [(case, term) for given, term in pending for case in isolated(given, x, ranges)]
        except Unsolved:
            continue
        ends = list(dict.fromkeys(r.rhs for case, _ in solved for r in case if r.has(x)))
        others = [r for case, _ in solved for r in case if not r.has(x)]
        # An end may have no meaning until the relations beside it are decided.
        undecided = others if not all(end.is_number for end in ends) or not ends else []
        if not undecided:
            undecided = list(_unordered(ends, ranges))
        if not undecided:
            order = cmp_to_key(lambda a, b: -1 if ranges.holds(compare(a, "<", b)) else 1)
            return solved, x, sorted(_distinct(ends, ranges), key=order)
        first = undecided[0]
        _, side, ends = _next_cut([((first,), _IN_DOMAIN)], [s for s in ranked if first.has(s)], ranges)
        return (solved, side, ends) if ends else (solved, first.lhs - first.rhs, [sp.S.Zero])
    first = next(case[0] for case, _ in pending if case)
    if not first.free_symbols:
        raise Unsolved("continuous.undecided", relation=first)
    return pending, first.lhs - first.rhs, [sp.S.Zero]


def _unordered(ends: list[sp.Expr], ranges: Ranges) -> Iterator[sp.Basic]:
    for place, end in enumerate(ends):
        yield from (compare(end, "<", other) for other in ends[:place] if ranges.sign(end - other) is None)


def _distinct(ends: list[sp.Expr], ranges: Ranges) -> list[sp.Expr]:
    return [end for place, end in enumerate(ends) if all(ranges.sign(end - other) for other in ends[:place])]


def _regular(rows: Rows, side: sp.Expr, end: sp.Expr) -> bool:
    """Whether the rows are not all zero, and stay finite at the end."""
    finite = not any(value.xreplace({side: end}).has(*_SINGULAR) for _, value in rows)
    return finite and any(value != 0 for _, value in rows)


def _agree(rows: Rows, at: Rows, side: sp.Expr, end: sp.Expr) -> bool:
    """Whether the rows, carried to the end, say what holds there."""
    there = {side: end} if side.is_Symbol else {}
    carried = [(tuple(substituted(relation, there) for relation in case), value) for case, value in rows]
    carried = [(tuple(r for r in case if r is not sp.true), value) for case, value in carried if sp.false not in case]
    if len(carried) != len(at) or any(a[0] != b[0] for a, b in zip(carried, at, strict=True)):
        return False
    values = [(value, value.xreplace(there), wanted) for (_, value), (_, wanted) in zip(carried, at, strict=True)]
    return all(
        equal(moved, wanted) and (moved == value or not moved.has(*_SINGULAR)) for value, moved, wanted in values
    )


def _same(run: tuple[sp.Basic, Rows], following: tuple[sp.Basic, Rows] | None) -> bool:
    if following is None or len(run[1]) != len(following[1]):
        return False
    return all(a[0] == b[0] and equal(a[1], b[1]) for a, b in zip(run[1], following[1], strict=True))


def equal(first: sp.Expr, second: sp.Expr) -> bool:
    """True only if the two are proved identical."""
    if first == second:
        return True
    if first.has(*_SINGULAR) or second.has(*_SINGULAR):
        return False
    gap = first - second
    if gap.is_number:
        return compare(gap, "==", 0) is sp.true
    return bool(cancelled(gap) == 0)
