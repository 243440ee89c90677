"""Arguments that list a small sample space."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Text, abridged, listed, phrase, product, quotient, show
from symprob.derivation.steps import Grid, grid, step
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import Asked, Steps, added, small_table, taking
from symprob.inference.finite.arguments.grids import cell, law_grid, point
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import Chances
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_MOST_VARIABLES = 6
_MOST_OUTCOMES = 216
_MOST_LISTED = 18
_MOST_ROWS = 16
_WHOLE_SPACE = 8
_LARGEST_SQUARE = 64


def sample_space(asked: Asked) -> Steps | None:
    problem = asked.problem
    variables = [v for v in problem.variables(asked.event) if not isinstance(v.law, Determined)]
    if len(variables) > _MOST_VARIABLES:
        return None
    space = small_table(problem, variables, _MOST_OUTCOMES)
    if asked.value == 0:
        return [asked.ending("finite.impossible_event", names=point(variables))]
    favourable = small_table(problem.given(asked.event), variables, _MOST_OUTCOMES)
    if len(set(space.values())) == 1:
        return _equally_likely(asked, variables, space, favourable)
    if len(favourable) > _MOST_ROWS:
        return None
    rows = [[*key, _path(asked, variables, key), space[key]] for key in favourable]
    table = grid([*variables, phrase("finite.product"), phrase("finite.probability")], rows)
    listing = step("finite.outcomes", table, event=problem.show(asked.event))
    return [listing, asked.ending("finite.add_outcomes", added([space[key] for key in favourable], 10))]


def _equally_likely(asked: Asked, variables: Sequence[Variable], space: Chances, favourable: Chances) -> Steps | None:
    names, others = point(variables), [key for key in space if key not in favourable]
    words: dict[str, Any] = {"names": names, "size": len(space), "event": asked.problem.show(asked.event)}
    if len(favourable) > _WHOLE_SPACE and 0 < 2 * len(others) <= len(favourable):
        rule, keys = "finite.unfavourable", others
    else:
        rule, keys = "finite.favourable", list(favourable)
    if len(keys) > _MOST_LISTED and len(variables) > 2:
        return None
    whole = step("finite.space", listed(map(point, space), "{}"), names=names, detail=True)
    counted = step(rule, listed(abridged(map(point, keys), _MOST_LISTED), "{}"), count=len(keys), **words)
    last = asked.ending("finite.classical", quotient(len(favourable), len(space)))
    return [whole, counted, last] if len(space) <= _WHOLE_SPACE else [counted, last]


def _path(asked: Asked, variables: Sequence[Variable], key: Sequence[sp.Basic]) -> Formula:
    """The outcome's probability as a product along the tree; a joint table is one stage."""
    factors, before = [], sp.S.One
    for end, variable in enumerate(variables, 1):
        law = variable.law
        if isinstance(law, Draw) or not set(variable.siblings) & set(variables[end:]):
            now = asked.about(taking(variables[:end], key[:end])).value
            share, before = neat(now / before), now
            left = (
                law.size - sum(v in variable.siblings for v in variables[: end - 1]) if isinstance(law, Draw) else None
            )
            factors.append(quotient(share * left, left) if left is not None and left.is_Integer else show(share))
    return product(factors)


def _square(problem: Problem, variables: Sequence[Variable], quantity: sp.Basic, space: Chances) -> Grid:
    """The quantity's value at each pair of values of two variables."""
    values = {key[:2]: cell(quantity, key[2]) for key in space}
    down, across = ([value for (value,) in small_table(problem, [v], _LARGEST_SQUARE)] for v in variables)
    corner = phrase("finite.corner", down=variables[0], across=variables[1])
    return grid([corner, *across], [[x, *(values.get((x, y), Text("–")) for y in across)] for x in down])


def collected(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    """The table of functions of a few variables, from the list of their outcomes."""
    problem, variables = asked.problem, variables_in(*quantities)
    derived = [quantity for quantity in quantities if quantity not in variables]
    if not derived or not 0 < len(variables) <= 4:
        return None
    space = small_table(problem, [*variables, *derived], _LARGEST_SQUARE)
    if len(variables) == 2 and len(derived) == 1 and len(set(space.values())) == 1 and len(space) > _WHOLE_SPACE:
        square = _square(problem, variables, derived[0], space)
        listing = [step("finite.value_square", square, quantity=problem.show(derived[0]), size=len(space))]
    elif len(space) <= _MOST_ROWS:
        rows = [[*map(cell, [*variables, *derived], key), chance] for key, chance in space.items()]
        table = grid([*variables, *map(problem.show, derived), Name("P")], rows)
        first = asked.about(taking(variables, next(iter(space))[: len(variables)]))
        listing = [*first.steps(), step("finite.value_list", table)]
    else:
        return None
    return [*listing, step("finite.collect", law_grid(problem, quantities))]
