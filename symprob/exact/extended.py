"""Arithmetic on the extended real line, for values that are infinite or undefined (`nan`) for some symbols."""

from collections.abc import Callable, Sequence

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_not_real
from symprob.exact.logic import RELATION_OF_SIGN, compare, negation
from symprob.exact.ranges import Ranges

NOT_FINITE = (sp.oo, -sp.oo, sp.nan)


def finite(value: sp.Expr) -> bool:
    """Whether no piece of the value is infinite or undefined."""
    if isinstance(value, sp.Piecewise):
        return all(finite(piece) for piece, _ in value.args)
    return value not in NOT_FINITE and (isinstance(value, sp.Sum | sp.Integral) or all(map(finite, value.args)))


def by_pieces(
    compute: Callable[[list[sp.Expr], Ranges], sp.Expr],
    values: Sequence[sp.Expr],
    ranges: Ranges,
    whole: Callable[[sp.Expr], bool] = finite,
) -> sp.Expr:
    """`compute` on each piece of the symbols' ranges where every value is infinite, undefined, or taken `whole`."""
    for place, value in enumerate(values):
        if whole(value) or value in NOT_FINITE:
            continue
        folded = ranges.refined(sp.piecewise_fold(value))
        pieces = []
        for piece, condition in folded.args if isinstance(folded, sp.Piecewise) else [(folded, sp.true)]:
            within = ranges.assuming(condition)
            plain = piece if finite(piece) or piece in NOT_FINITE else _signed_infinity(piece, within)
            others = [*values[:place], plain, *values[place + 1 :]]
            pieces.append((by_pieces(compute, others, within, whole), condition))
            ranges = ranges.assuming(negation(condition))
        return sp.piecewise_fold(sp.Piecewise(*pieces))
    return compute(list(values), ranges)


def operated(operation: Callable[..., sp.Expr], values: Sequence[sp.Expr], ranges: Ranges) -> sp.Expr:
    """An operation applied piece by piece, with `nan` wherever its result is not real."""

    def on_piece(parts: list[sp.Expr], within: Ranges) -> sp.Expr:
        if sp.nan in parts:
            return sp.nan
        if all(map(finite, parts)) or all(part.is_number for part in parts):
            result = operation(*parts)
        else:
            # Only the signs of the others decide what an infinity makes of them.
            result = operation(*(part if part.is_number else _symbol_of_same_sign(part, within) for part in parts))
            if result.free_symbols:
                raise Unsolved("answer.infinite_operand")
        return result if is_real(result) else sp.nan

    return by_pieces(on_piece, values, ranges, lambda value: finite(value) and not _has_pieces(value))


def is_real(value: sp.Expr) -> bool:
    """Whether nothing shows the result of an operation to have left the extended real line."""
    if value.is_Rational:
        return True
    lost = value in (sp.nan, sp.zoo) or sp.zoo in value.args or isinstance(value, sp.AccumBounds)
    return not lost and not is_not_real(value)


def _has_pieces(value: sp.Expr) -> bool:
    if isinstance(value, sp.Sum | sp.Integral | sp.Product):
        return False
    return isinstance(value, sp.Piecewise) or any(map(_has_pieces, value.args))


def _symbol_of_same_sign(value: sp.Expr, ranges: Ranges) -> sp.Expr:
    sign = ranges.sign(value)
    return sp.Dummy(real=True) if sign is None else sign * sp.Dummy(positive=True)


def _signed_infinity(multiple: sp.Expr, ranges: Ranges) -> sp.Expr:
    """A multiple of infinity, as ∞, -∞ or 0 by the sign of the multiplier."""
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
        tests = [compare(weight, RELATION_OF_SIGN[sign], 0) for sign in signs[:-1]]
        return sp.Piecewise(*((s * piece if s else 0, t) for s, t in zip(signs, [*tests, sp.true], strict=True)))

    return by_pieces(product, [value], ranges)


def added(parts: Sequence[sp.Expr]) -> sp.Expr:
    """The sum of values that are each finite throughout, infinite or undefined."""
    return sp.Add(*([part for part in parts if not finite(part)] or parts))
