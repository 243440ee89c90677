"""Which quantities are independent, or alike, by the model alone."""

from collections.abc import Iterable, Sequence

import sympy as sp

from symprob.families.tables import Draw
from symprob.model.variables import Variable, ancestry, variables_in


def draws_behind(*expressions: sp.Basic) -> set[Variable]:
    """The first variable of each draw that the expressions depend on; those with none in common are independent."""
    return {variable.siblings[0] for variable in ancestry(variables_in(*expressions))}


def independent_groups(expressions: Iterable[sp.Basic]) -> list[list[sp.Basic]]:
    """The expressions in the smallest groups that the model makes independent of one another."""
    groups: dict[int, tuple[set[Variable], list[sp.Basic]]] = {}
    owners: dict[Variable, int] = {}
    for place, expression in enumerate(expressions):
        draws = draws_behind(expression)
        home, *others = sorted({owners[draw] for draw in draws if draw in owners}) or [place]
        known, members = groups.setdefault(home, (set(), []))
        for other in others:
            more_draws, more_members = groups.pop(other)
            draws |= more_draws
            members += more_members
        members.append(expression)
        known |= draws
        owners |= dict.fromkeys(draws, home)
    return [members for _, members in groups.values()]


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
