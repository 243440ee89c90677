"""Which quantities the model makes alike, and the order in which it makes them."""

from collections.abc import Iterable, Sequence

import sympy as sp

from symprob.families.tables import Draw
from symprob.model.variables import Variable, variables_in


def likeness(expressions: Sequence[sp.Basic]) -> object:
    """The same for expressions that differ only by exchanging independent copies, or draws from one urn."""
    numbers: dict[object, int] = {}

    def shape(part: sp.Basic) -> object:
        if not isinstance(part, Variable):
            return (part.func, *map(shape, part.args)) if part.args else part
        if part.parents:
            # Its parents, named here or not, cannot be exchanged with anything either.
            numbers[None] = 0
        draw = numbers.setdefault(("draw", part.siblings[0]), len(numbers))
        return part.law, draw, numbers.setdefault(part, len(numbers)) if isinstance(part.law, Draw) else part.position

    shapes = tuple(map(shape, expressions))
    return tuple(expressions) if None in numbers else shapes


def in_order(expressions: Iterable[sp.Basic]) -> list[sp.Basic]:
    """The expressions by the last variable that each mentions."""
    return sorted(expressions, key=lambda part: [(v.index or 0, v.serial) for v in variables_in(part)][::-1])
