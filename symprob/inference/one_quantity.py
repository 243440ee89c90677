"""An event as bounds on one random quantity, as |X̄ − 3| < 2 is 1 < X̄ < 5."""

from dataclasses import dataclass

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import FLIPPED, all_of, any_of, compare, map_operands
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.model.variables import variables_in


@dataclass(frozen=True)
class EventOfQuantity:
    """A `quantity`, and the `event` in its `value`. Each relation has that on its left and a constant on its right."""

    quantity: sp.Expr
    value: sp.Symbol
    event: sp.Basic

    def of_same_quantity(self, event: sp.Basic, ranges: Assumptions) -> sp.Basic:
        """Another event in the same value; `Unsolved` if it is not about this quantity alone."""
        return _in_value(_without_moduli(event, ranges), self.quantity, self.value, ranges)


def event_of_quantity(event: sp.Basic, ranges: Assumptions, *, open_moduli: bool = True) -> EventOfQuantity:
    """The event as one about the quantity in its first relation; `Unsolved` if it needs more than that.

    Unless `open_moduli`, the quantity is the random side just as it stands.
    """
    plain = _without_moduli(event, ranges) if open_moduli else event
    first = next((node for node in sp.preorder_traversal(plain) if node.is_Relational and variables_in(node)), None)
    if first is None:
        raise Unsolved("approximations.one_quantity", event=event)
    sides = [side for side in first.args if variables_in(side)]
    quantity = sides[0] if len(sides) == 1 else first.lhs - first.rhs
    if open_moduli:
        quantity = _random_part(quantity)
        # A count is approximated in itself, and not as the money that it costs.
        factor, rest = quantity.as_coeff_Mul()
        quantity = rest if factor.is_Integer else quantity
        quantity = (
            -quantity if all(term.could_extract_minus_sign() for term in sp.Add.make_args(quantity)) else quantity
        )
    value = sp.Dummy("t", real=True)
    return EventOfQuantity(quantity, value, _in_value(plain, quantity, value, ranges))


def _in_value(event: sp.Basic, quantity: sp.Expr, value: sp.Symbol, ranges: Assumptions) -> sp.Basic:
    if isinstance(event, sp.And | sp.Or):
        return map_operands(lambda part: _in_value(part, quantity, value, ranges), event)
    line = _as_line(event.lhs - event.rhs, quantity) if event.is_Relational else None
    if line is None or not (side := ranges.sign(line[0])):
        raise Unsolved("approximations.one_quantity", event=event)
    slope, constant = line
    return compare(value, event.rel_op if side > 0 else FLIPPED[event.rel_op], sp.expand_mul(-constant / slope))


def _random_part(expression: sp.Expr) -> sp.Expr:
    return sp.Add(*(term for term in sp.Add.make_args(expression) if variables_in(term)))


def _as_line(gap: sp.Expr, quantity: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """The slope and the intercept of the gap as a linear function of the quantity, if it is one."""
    # This spares a long sum from being taken apart.
    for side in (sp.S.One, sp.S.NegativeOne):
        if not variables_in(offset := gap - side * quantity):
            return side, offset
    ours, theirs = weighted_terms(gap), weighted_terms(quantity)
    if ours.keys() - {1} != theirs.keys() - {1}:
        return None
    weights = {(ours[term], theirs[term]) for term in theirs.keys() - {1}}
    slope, *others = {sp.cancel(own / other) for own, other in weights}
    return None if others else (slope, ours.get(sp.S.One, 0) - slope * theirs.get(sp.S.One, 0))


def _without_moduli(event: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """The event with |u| < c as −c < u < c, and |u| > c as u < −c or u > c."""
    if isinstance(event, sp.And | sp.Or):
        return map_operands(lambda part: _without_moduli(part, ranges), event)
    if not event.is_Relational or not event.has(sp.Abs) or event.rel_op in ("==", "!="):
        return event
    terms = weighted_terms(event.lhs - event.rhs)
    modulus, *others = [term for term in terms if term != 1] or [sp.S.One]
    if others or not isinstance(modulus, sp.Abs) or not (side := ranges.sign(terms[modulus])):
        return event
    sign, reach = event.rel_op if side > 0 else FLIPPED[event.rel_op], -terms.get(sp.S.One, 0) / terms[modulus]
    halves = [compare(modulus.args[0], sign, reach), compare(modulus.args[0], FLIPPED[sign], -reach)]
    return all_of(halves) if "<" in sign else any_of(halves)
