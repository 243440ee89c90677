"""The classes of grouped data, such as 10 < X ≤ 20: all that is known of an observation is that it fell in one."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.errors import Invalid
from symprob.exact.logic import FLIPPED, all_of, any_of, compare, conjuncts, is_condition
from symprob.model.quantities import Quantity
from symprob.model.variables import variables_in


@dataclass(frozen=True)
class GroupedClass:
    """The values between some `bounds`, each a sign and a constant, or else a few listed `values`."""

    written: Formula
    bounds: tuple[tuple[str, sp.Expr], ...] = ()
    values: tuple[sp.Basic, ...] = ()

    def condition(self, variable: sp.Symbol) -> sp.Basic:
        """That the variable is in the class, with the variable on the left of each relation."""
        if self.values:
            return any_of(compare(variable, "==", value) for value in self.values)
        return all_of(compare(variable, sign, end) for sign, end in self.bounds)


def value_or_class(key: Any, observed: Quantity) -> Any:
    """What a key in a table of counts stands for: a value, or the class that an event about the observed describes."""
    if not isinstance(key, Quantity) or not key.is_random:
        return key
    event = key.expression
    is_list = isinstance(event, sp.Or | sp.Eq)
    parts = event.args if isinstance(event, sp.Or) else conjuncts(event)
    relations = [found for part in parts if (found := _sign_and_constant(part, observed.expression))]
    if is_condition(event) and len(relations) == len(parts):
        signs, ends = zip(*relations, strict=True)
        if is_list and set(signs) == {"=="}:
            return GroupedClass(key.written, values=ends) if ends[1:] else ends[0]
        if not is_list and sorted(sign[0] for sign in signs) in (["<"], [">"], ["<", ">"]):
            bounds = sorted(relations, key=lambda bound: bound[0], reverse=True)
            if bounds[1:] and compare(bounds[0][1], "<", bounds[1][1]) is sp.false:
                raise Invalid("data.empty_class", event=key.written)
            return GroupedClass(key.written, tuple(bounds))
    raise Invalid("data.not_a_class", event=key.written, variable=observed.written)


def _sign_and_constant(relation: sp.Basic, subject: sp.Basic) -> tuple[str, sp.Expr] | None:
    """The relation read as `subject sign constant`, if it is of that form."""
    if relation.is_Relational and relation.lhs == subject and not variables_in(relation.rhs):
        return relation.rel_op, relation.rhs
    if relation.is_Relational and relation.rhs == subject and not variables_in(relation.lhs):
        return FLIPPED[relation.rel_op], relation.lhs
    return None
