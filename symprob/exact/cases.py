"""Case analysis: work that meets a sign which the symbols' ranges leave open is repeated in each case of it."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, compare, negation

Case = TypeVar("Case")
T = TypeVar("T")
Piece = tuple[sp.Expr, sp.Basic]


class Undecided(Exception):
    """The sign of `gap` is needed, and is known only in each of the disjoint, exhaustive `cases`.

    A single condition stands for itself and its negation.
    """

    def __init__(self, gap: sp.Expr, *cases: sp.Basic) -> None:
        self.gap, self.cases = gap, (*cases, negation(cases[0])) if len(cases) == 1 else cases


def split_and_rerun(
    pending: list[Case], attempt: Callable[[Case], T], split: Callable[[Case, Undecided], Iterable[Case]]
) -> Iterator[T]:
    """The result in each case on the `pending` stack, where an undecided one is replaced by its parts, in order."""
    while pending:
        case = pending.pop()
        try:
            yield attempt(case)
        except Undecided as undecided:
            pending += reversed(list(split(case, undecided)))


def declared_signs(*symbols: sp.Symbol) -> list[sp.Basic]:
    """The conditions that the symbols carry as sympy assumptions."""
    kinds = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<="}
    signs = {symbol: [sign for kind, sign in kinds.items() if symbol.assumptions0.get(kind)] for symbol in symbols}
    return [compare(symbol, found[0], 0) for symbol, found in signs.items() if found]


def pieces_in(value: sp.Expr) -> list[Piece]:
    """The values and conditions of a formula, which is a single piece unless it is a `Piecewise`."""
    return [piece.args for piece in value.args] if isinstance(value, sp.Piecewise) else [(value, sp.true)]


def flat_piecewise(pieces: Iterable[Piece]) -> sp.Expr:
    """One `Piecewise` of values that may be in pieces themselves."""
    return sp.Piecewise(
        *((part, all_of([outer, inner])) for value, outer in pieces for part, inner in pieces_in(value))
    )


def joined_cases(cases: Iterable[Piece], ranges: Assumptions) -> sp.Expr:
    """One formula from those of disjoint cases that leave nothing out. An equation comes before its negation."""
    *earlier, (last, _) = sorted(cases, key=lambda case: isinstance(case[1], sp.Ne))
    pieces = (
        (part, all_of([outer if inner is sp.true else ranges.assuming(inner).reduced(outer), inner]))
        for value, outer in earlier
        for part, inner in pieces_in(value)
    )
    return sp.Piecewise(*pieces, *pieces_in(last))


def pieces_with_ranges(value: sp.Expr, ranges: Assumptions) -> Iterator[tuple[sp.Expr, sp.Basic, Assumptions]]:
    """Each piece of a formula, its condition, and the ranges in which it is the first that applies."""
    for piece, condition in pieces_in(value):
        yield piece, condition, ranges.assuming(condition)
        ranges = ranges.assuming(negation(condition))
