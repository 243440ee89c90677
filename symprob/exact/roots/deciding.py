"""Signs and comparisons that must be decided. Where the ranges leave one open, the error lists its cases."""

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import FLIPPED, RELATION_OF_SIGN, SIGNS, compare


class UndecidedSign(Unsolved, Undecided):
    """An open sign that leaves the question unsolved, unless a caller splits into its cases."""

    def __init__(self, gap: sp.Expr, cases: list[sp.Basic]) -> None:
        Undecided.__init__(self, gap, *cases)
        self.key, self.words = "roots.undecided", {"expression": gap}


def _possible_signs(expression: sp.Expr, ranges: Assumptions) -> tuple[frozenset[int], sp.Expr]:
    """The signs that the expression may have, and a simpler expression with the same sign."""
    possible = ranges.signs(expression)
    if len(possible) == 1:
        return possible, expression
    if not expression.free_symbols:
        raise Unsolved("roots.no_sign", expression=expression)
    simpler = sp.S.One
    for factor in sp.Mul.make_args(factored_fraction(expression)):
        base, exponent = factor.as_base_exp()
        if (sign := ranges.sign(factor)) is not None:
            simpler *= sign
        else:
            simpler *= base if exponent.is_odd else factor
    return possible & ranges.signs(simpler) or possible, simpler


def _without_minus(gap: sp.Expr, sign: str) -> sp.Basic:
    """The relation `gap sign 0`, with no minus on either side."""
    left = sp.Add(*(term for term in sp.Add.make_args(gap) if not term.could_extract_minus_sign()))
    if left.is_number:
        return compare(left - gap, FLIPPED[sign], left)
    return compare(left, sign, left - gap)


def sign_of(expression: sp.Expr, ranges: Assumptions) -> int:
    """The one sign that the expression has throughout the ranges; `UndecidedSign` if it may have several."""
    possible, gap = _possible_signs(expression, ranges)
    if len(possible) != 1:
        relations = [relation for sign, relation in RELATION_OF_SIGN.items() if sign in possible]
        raise UndecidedSign(gap, [_without_minus(gap, relation) for relation in relations])
    return next(iter(possible))


def exceeds(first: sp.Expr, second: sp.Expr, ranges: Assumptions) -> bool:
    """Whether the first value is greater throughout the ranges; `UndecidedSign` if it is so in only a part."""
    if first is sp.oo or second is -sp.oo or first is -sp.oo or second is sp.oo:
        return first != second and (first is sp.oo or second is -sp.oo)
    possible, gap = _possible_signs(first - second, ranges)
    if 1 in possible and len(possible) > 1:
        raise UndecidedSign(gap, [_without_minus(gap, ">"), _without_minus(gap, "<=" if -1 in possible else "==")])
    return 1 in possible


def holds(condition: sp.Basic, ranges: Assumptions) -> bool:
    """Whether a condition is true throughout the ranges; `UndecidedSign` if it is so in only a part."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        return (all if isinstance(condition, sp.And) else any)(holds(part, ranges) for part in condition.args)
    if condition.rel_op in ("==", "!="):
        return sign_of(condition.lhs - condition.rhs, ranges) in SIGNS[condition.rel_op]
    if "=" in condition.rel_op:
        return not exceeds(condition.lts, condition.gts, ranges)
    return exceeds(condition.gts, condition.lts, ranges)
