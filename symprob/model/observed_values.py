"""Reading `X = value` in the evidence."""

from collections.abc import Iterator, Mapping

import sympy as sp

from symprob.exact.logic import conjuncts
from symprob.families.vectors import Multinomial
from symprob.model.variables import Variable, variables_in


def given_equations(condition: sp.Basic) -> Iterator[tuple[sp.Basic, sp.Expr, sp.Expr]]:
    """Each part of a condition that equates a random quantity to a constant, with those two sides."""
    for part in conjuncts(condition):
        for quantity, value in (part.args, part.args[::-1]) if isinstance(part, sp.Eq) else ():
            if variables_in(quantity) and not variables_in(value):
                yield part, quantity, value


def is_observation(part: sp.Basic, values: Mapping[Variable, sp.Basic]) -> bool:
    """Whether a part of a condition says that one of these variables has its value."""
    return any(values.get(quantity) == value for _, quantity, value in given_equations(part))


def observed_values(
    condition: sp.Basic, *, symbolic_totals: bool = False
) -> tuple[dict[Variable, sp.Basic], list[sp.Basic]]:
    """The variables that a condition gives values to, and its other parts.

    The last count of a multinomial follows from the rest, if their total is a number or, when allowed, any constant.
    """
    seen: dict[Variable, sp.Basic] = {}
    for _, quantity, value in given_equations(condition):
        if isinstance(quantity, Variable):
            seen.setdefault(quantity, value)
    rest = [part for part in conjuncts(condition) if not is_observation(part, seen)]
    for variable in list(seen):
        law, missing = variable.law, [sibling for sibling in variable.siblings if sibling not in seen]
        if not isinstance(law, Multinomial) or len(missing) != 1 or variables_in(law.n):
            continue
        if symbolic_totals or law.n.is_number:
            seen[missing[0]] = law.n - sp.Add(*(seen.get(sibling, 0) for sibling in variable.siblings))
    return seen, rest
