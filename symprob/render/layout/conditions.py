"""Conditions as books state them: inequalities chained as 0 < x < 1, and piecewise values with disjoint cases."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.constants import is_positive
from symprob.exact.logic import FLIPPED, Choice, all_of
from symprob.exact.numbers import Label

ValueAndCondition = tuple[sp.Expr, sp.Basic]


def sides_and_sign(condition: Relational) -> list[Any]:
    """The relation's left side, sign and right side, turned so that a constant is on the right."""
    left, right = condition.args
    if condition.rel_op == "<=" and right == 1 and left.is_Symbol and left.is_integer and is_positive(left):
        return [left, "=", right]
    if isinstance(left, sp.Mod) and left.args[1] == 2 and left.args[0].is_integer and right in (0, 1):
        remainders = [remainder for remainder in (0, 1) if condition.func(remainder, right)]
        if len(remainders) == 1:
            return [left, "=", sp.Integer(remainders[0])]
    if (left.is_number or isinstance(left, Label)) and right.free_symbols:
        return [right, FLIPPED[condition.rel_op].replace("==", "="), left]
    return [left, condition.rel_op.replace("==", "="), right]


def _is_inequality(condition: sp.Basic) -> bool:
    return hasattr(condition, "lts")


def chain_inequalities(conditions: Sequence[sp.Basic]) -> Iterator[list[Any] | sp.Basic]:
    """The conditions, with inequalities that share a side joined into lists of sides and signs."""
    conditions = [_about_inner_variable(condition, conditions) for condition in conditions]
    pending = [condition for condition in conditions if _is_inequality(condition)]
    # With 0 < x beside 0 ≤ y ≤ x ≤ 1, the range of x stands first and by itself.
    between = [c for c in pending if c.lts.is_Symbol and c.gts.is_Symbol]
    floors, caps = {c.gts: c for c in pending if c.lts.is_number}, {c.lts: c for c in pending if c.gts.is_number}
    floored = {c.gts for c in pending if c.lts.is_number or (-c.lts).is_Symbol}
    first = [floors[c.gts] for c in between if c.gts in floors and c.gts in caps and c.lts in floored]
    first += [caps[c.lts] for c in between if c.lts in floors and c.lts in caps and c.gts in caps]
    for condition in dict.fromkeys([*first, *conditions]):
        if not _is_inequality(condition):
            yield condition
        elif condition in pending:
            pending.remove(condition)
            parts = [condition.lts, _less_than_sign(condition), condition.gts]
            while after := [c for c in pending if c.lts == parts[-1] and not c.lts.is_number]:
                parts += [_less_than_sign(after[0]), after[0].gts]
                pending.remove(after[0])
            while before := [c for c in pending if c.gts == parts[0] and not c.gts.is_number]:
                parts[:0] = [before[0].lts, _less_than_sign(before[0])]
                pending.remove(before[0])
            if parts[1::2] == ["<=", "<="] and parts[0] == parts[-1]:
                yield [parts[2], "=", parts[0]]
            else:
                yield parts if len(parts) > 3 else condition


def _about_inner_variable(condition: sp.Basic, conditions: Sequence[sp.Basic]) -> sp.Basic:
    """−y ≤ x as −x ≤ y, if it stands beside y ≤ x."""
    if not _is_inequality(condition) or not condition.gts.is_Symbol or not (-condition.lts).is_Symbol:
        return condition
    is_paired = any(_is_inequality(c) and (c.lts, c.gts) == (-condition.lts, condition.gts) for c in conditions)
    return condition.reversedsign if is_paired else condition


def _less_than_sign(inequality: Relational) -> str:
    return str(inequality.rel_op).replace(">", "<")


def is_membership(condition: sp.Or) -> bool:
    """Whether the alternatives only say that one quantity is one of several simple values."""
    first = condition.args[0]
    return all(isinstance(part, sp.Eq) and part.lhs == first.lhs and part.rhs.is_Atom for part in condition.args)


def pieces_of(value: sp.Piecewise | Choice) -> list[ValueAndCondition]:
    """Each value with its condition, in the order in which they are tried."""
    if isinstance(value, sp.Piecewise):
        return _unnested([piece.args for piece in value.args])
    rest = pieces_of(value.otherwise) if isinstance(value.otherwise, Choice) else [(value.otherwise, sp.true)]
    return [(value.then, value.condition), *rest]


def _unnested(pieces: Sequence[ValueAndCondition]) -> list[ValueAndCondition]:
    """The pieces in one list, without idle bounds, and without any whose condition an earlier one has taken."""
    values: dict[sp.Basic, sp.Expr] = {}
    for value, condition in pieces:
        is_total = isinstance(value, sp.Piecewise) and value.args[-1].cond is sp.true
        for part, when in pieces_of(value) if is_total else [(value, sp.true)]:
            values.setdefault(with_tightest_bounds(all_of([condition, when]) if is_total else condition), part)
    return [(value, condition) for condition, value in values.items() if condition is not sp.false]


def with_tightest_bounds(condition: sp.Basic) -> sp.Basic:
    """The condition without a bound that another implies, as k < 0 implies k < 1."""
    if not isinstance(condition, sp.And):
        return condition
    bounds = [part for part in condition.args if _is_inequality(part)]
    idle = {loose for loose in bounds for tight in bounds if _is_tighter(tight, loose)}
    return all_of(part for part in condition.args if part not in idle) if idle else condition


def _is_tighter(first: Relational, second: Relational) -> bool:
    gain = (second.gts - second.lts) - (first.gts - first.lts)
    is_stricter = (_less_than_sign(first), _less_than_sign(second)) == ("<", "<=")
    return bool(gain.is_Rational and (gain > 0 or (gain == 0 and is_stricter)))


def book_cases(pieces: Sequence[ValueAndCondition]) -> list[ValueAndCondition]:
    """Pieces that are tried in order, as books list them: with both bounds, and with 0 last, as "otherwise"."""
    values, conditions = zip(*pieces, strict=True)
    conditions = _about_one_variable(conditions)
    apart = list(zip(values, _made_disjoint(conditions), strict=True))
    if len(pieces) < 2 or conditions[-1] is not sp.true or not all(map(_is_inequality, conditions[:-1])):
        return apart
    if len(pieces) == 2 and values[0] == 0:
        return [(values[1], conditions[0].negated), (values[0], sp.true)]
    ends = [condition.gts for condition in conditions[:-1]]
    in_order = all(end.is_Rational for end in ends) and all(a < b for a, b in pairwise(ends))
    one_variable = len({condition.lts for condition in conditions[:-1]}) == 1 and conditions[0].lts.is_Symbol
    # The ends of a distribution function's pieces are in order even if they are symbols.
    is_cdf = (values[0], values[-1]) == (0, 1)
    if one_variable and (in_order or is_cdf or len(ends) == 1) and values[-1] not in (0, sp.nan):
        return [*apart[:-1], (values[-1], conditions[-2].negated)]
    if values[-1] == 0 and (in_order or (len(ends) == 2 and values[0] == 0)) and one_variable:
        return [*(row for row in apart[:-1] if row[0] != 0), apart[-1]]
    return apart


def _about_one_variable(conditions: Sequence[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The conditions, each written as y < bound if the first two can be. Sympy turns y < -x into x < -y."""
    forms = [{c.lts: c, -c.gts: c.reversedsign} if _is_inequality(c) else {} for c in conditions]
    shared = [side for side in forms[0] if forms[1:] and side in forms[1] and not side.could_extract_minus_sign()]
    if not shared:
        return tuple(conditions)
    turned = (form.get(shared[0], condition) for form, condition in zip(forms, conditions, strict=True))
    return tuple(c.reversed if _is_inequality(c) and c.rhs == c.lts == shared[0] else c for c in turned)


def _made_disjoint(conditions: Sequence[sp.Basic]) -> Iterator[sp.Basic]:
    """Conditions that are tried in order, each with the bound that the one before it leaves."""
    for previous, condition in zip([sp.true, *conditions], conditions, strict=False):
        both = _is_inequality(previous) and _is_inequality(condition)
        sides = [(previous.lts, condition.lts), (previous.gts, condition.gts)] if both else []
        shared = [side for side, same_side in sides if side == same_side]
        if shared and not shared[0].is_number:
            yield with_tightest_bounds(all_of([previous.negated, condition]))
        else:
            yield condition
