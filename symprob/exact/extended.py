"""Arithmetic on sums and means, which may be infinite or missing (`nan`) for some values of the symbols."""

from collections.abc import Callable, Sequence

import sympy as sp

from symprob.exact.logic import compare, negation
from symprob.exact.ranges import Ranges

NOT_FINITE = (sp.oo, -sp.oo, sp.nan)


def finite(value: sp.Expr) -> bool:
    """Whether no piece of the value is infinite or missing."""
    if isinstance(value, sp.Piecewise):
        return all(finite(piece) for piece, _ in value.args)
    return value not in NOT_FINITE and (isinstance(value, sp.Sum | sp.Integral) or all(map(finite, value.args)))


def by_pieces(
    compute: Callable[[list[sp.Expr], Ranges], sp.Expr], values: Sequence[sp.Expr], ranges: Ranges
) -> sp.Expr:
    """`compute` on each region of the symbols where every value is finite throughout, infinite or missing."""
    for place, value in enumerate(values):
        if finite(value) or value in NOT_FINITE:
            continue
        folded = ranges.refined(sp.piecewise_fold(value))
        pieces = []
        for piece, condition in folded.args if isinstance(folded, sp.Piecewise) else [(folded, sp.true)]:
            plain = piece if finite(piece) or piece in NOT_FINITE else _infinity(piece, ranges.assuming(condition))
            others = [*values[:place], plain, *values[place + 1 :]]
            pieces.append((by_pieces(compute, others, ranges.assuming(condition)), condition))
            ranges = ranges.assuming(negation(condition))
        return sp.piecewise_fold(sp.Piecewise(*pieces))
    return compute(list(values), ranges)


def _infinity(multiple: sp.Expr, ranges: Ranges) -> sp.Expr:
    return times(multiple.xreplace({sp.oo: sp.S.One, -sp.oo: sp.S.NegativeOne}), sp.oo, ranges)


def times(weight: sp.Expr, value: sp.Expr, ranges: Ranges) -> sp.Expr:
    """A finite weight times a mean. A weight of zero gives zero, whatever the mean."""
    if finite(value):
        return weight * value

    def product(values: list[sp.Expr], within: Ranges) -> sp.Expr:
        (piece,) = values
        if finite(piece):
            return weight * piece
        signs = sorted(within.signs(weight), key=abs)
        tests = [compare(weight, {0: "==", -1: "<", 1: ">"}[sign], 0) for sign in signs[:-1]]
        return sp.Piecewise(*((s * piece if s else 0, t) for s, t in zip(signs, [*tests, sp.true], strict=True)))

    return by_pieces(product, [value], ranges)


def added(parts: Sequence[sp.Expr]) -> sp.Expr:
    """The total of values that are each finite throughout, infinite or missing."""
    return sp.Add(*([part for part in parts if not finite(part)] or parts))
