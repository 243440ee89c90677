"""Arithmetic on the extended real line, for values that are infinite or undefined (`nan`) for some symbols."""

from collections.abc import Callable, Sequence

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import pieces_with_ranges
from symprob.exact.constants import is_not_real
from symprob.exact.logic import RELATION_OF_SIGN, compare

NOT_FINITE = (sp.oo, -sp.oo, sp.nan)


def is_finite_throughout(value: sp.Expr) -> bool:
    """Whether no piece of the value is infinite or undefined."""
    if isinstance(value, sp.Piecewise):
        return all(is_finite_throughout(piece) for piece, _ in value.args)
    return value not in NOT_FINITE and (
        isinstance(value, sp.Sum | sp.Integral) or all(map(is_finite_throughout, value.args))
    )


def by_pieces(
    compute: Callable[[list[sp.Expr], Assumptions], sp.Expr],
    values: Sequence[sp.Expr],
    ranges: Assumptions,
    whole: Callable[[sp.Expr], bool] = is_finite_throughout,
) -> sp.Expr:
    """`compute` on each piece of the symbols' ranges where every value is infinite, undefined, or taken `whole`."""
    for place, value in enumerate(values):
        if whole(value) or value in NOT_FINITE:
            continue
        pieces = []
        for piece, condition, within in pieces_with_ranges(ranges.refined(sp.piecewise_fold(value)), ranges):
            plain = piece if is_finite_throughout(piece) or piece in NOT_FINITE else _signed_infinity(piece, within)
            others = [*values[:place], plain, *values[place + 1 :]]
            pieces.append((by_pieces(compute, others, within, whole), condition))
        return sp.piecewise_fold(sp.Piecewise(*pieces))
    return compute(list(values), ranges)


def apply_by_pieces(operation: Callable[..., sp.Expr], values: Sequence[sp.Expr], ranges: Assumptions) -> sp.Expr:
    """An operation applied piece by piece, with `nan` wherever its result is not real."""

    def on_piece(parts: list[sp.Expr], within: Assumptions) -> sp.Expr:
        if sp.nan in parts:
            return sp.nan
        if all(map(is_finite_throughout, parts)) or all(part.is_number for part in parts):
            result = operation(*parts)
        else:
            # Only the signs of the others decide what an infinity makes of them.
            result = operation(*(part if part.is_number else _symbol_of_same_sign(part, within) for part in parts))
            if result.free_symbols:
                raise Unsolved("answer.infinite_operand")
        return result if is_real(result) else sp.nan

    return by_pieces(on_piece, values, ranges, lambda value: is_finite_throughout(value) and not _has_pieces(value))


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


def _symbol_of_same_sign(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    sign = ranges.sign(value)
    return sp.Dummy(real=True) if sign is None else sign * sp.Dummy(positive=True)


def _signed_infinity(multiple: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A multiple of infinity, as ∞, -∞ or 0 by the sign of the multiplier."""
    return extended_product(multiple.xreplace({sp.oo: sp.S.One, -sp.oo: sp.S.NegativeOne}), sp.oo, ranges)


def extended_product(weight: sp.Expr, value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A finite weight times a mean. A weight of zero gives zero, whatever the mean."""
    if is_finite_throughout(value):
        return weight * value

    def product(values: list[sp.Expr], within: Assumptions) -> sp.Expr:
        (piece,) = values
        if is_finite_throughout(piece):
            return weight * piece
        signs = sorted(within.signs(weight), key=abs)
        tests = [compare(weight, RELATION_OF_SIGN[sign], 0) for sign in signs[:-1]]
        return sp.Piecewise(*((s * piece if s else 0, t) for s, t in zip(signs, [*tests, sp.true], strict=True)))

    return by_pieces(product, [value], ranges)


def extended_sum(parts: Sequence[sp.Expr]) -> sp.Expr:
    """The sum of values that are each finite throughout, infinite or undefined."""
    return sp.Add(*([part for part in parts if not is_finite_throughout(part)] or parts))
