"""Counting equally likely hands and sequences."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, permutations
from itertools import product as cartesian

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    abridged,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Step, step
from symprob.exact.logic import Ranked, substituted
from symprob.families.tables import Draw
from symprob.inference.finite.arguments.asked import Asked, Steps, added
from symprob.inference.finite.arguments.families import K, choose
from symprob.inference.finite.arguments.grids import long_grid, point
from symprob.inference.finite.arguments.hands import Hands, Pattern, hands_of
from symprob.inference.finite.engine.values import symbolic
from symprob.model.variables import Variable, variables_in

_MOST_PATTERNS = 10_000
_MOST_HANDS = 4
_MOST_DRAWS = 60
_MOST_KINDS = 60
_MOST_SPELT = 6
_MOST_ROWS = 10
_MOST_ORDERED = 5


def _outcomes(hands: Hands) -> tuple[Step, int]:
    """The step that counts all the equally likely outcomes, and their number."""
    items, sizes = sum(hands.sizes), list(map(len, hands.groups))
    if hands.replaced:
        number = items ** sum(sizes)
        return step("finite.sequences", relation(show(items) ** sum(sizes), "=", number), items=items), number
    choices = [(items - dealt, size) for dealt, size in zip(accumulate(sizes, initial=0), sizes, strict=False)]
    number = math.prod(math.comb(*choice) for choice in choices)
    line = relation(product(choose(*choice) for choice in choices), "=", number)
    return step("finite.hand" if len(sizes) == 1 else "finite.hands", line, draws=listed(sizes), items=items), number


def _ways(hands: Hands, pattern: Pattern) -> Formula:
    if not hands.replaced:
        return product(choose(*choice) for choice in hands.choices(pattern))
    orders = [
        function("factorial", sum(counts)) / product(function("factorial", count) for count in counts if count)
        for counts in pattern
    ]
    return product([*orders, *(show(items) ** count for items, count in hands.choices(pattern) if items > 1)])


def _kinds(hands: Hands) -> tuple[list[Formula], Steps]:
    """A name for each kind, and the table of those that are not just one value."""
    if all(len(kind) == 1 for kind in hands.kinds):
        return [show(symbolic(kind[0])) for kind in hands.kinds], []
    names: list[Formula] = [Name("K", show(place)) for place in range(1, len(hands.kinds) + 1)]
    values = (listed(abridged(map(symbolic, kind), 13), "{}") for kind in hands.kinds)
    header = [phrase("finite.kind"), phrase("finite.values"), phrase("finite.items")]
    return names, [step("finite.kinds", long_grid(header, list(zip(names, values, hands.sizes, strict=True)), 6))]


def _written(names: Sequence[Formula], counts: Sequence[int]) -> Formula:
    """A short hand item by item, and a long one by its counts."""
    if sum(counts) <= _MOST_SPELT:
        return listed((name for name, count in zip(names, counts, strict=True) for _ in range(count)), "{}")
    return listed(relation(name, ":", count) for name, count in zip(names, counts, strict=True) if count)


def by_patterns(asked: Asked) -> Steps | None:
    if len(variables_in(asked.event)) > _MOST_DRAWS or (hands := hands_of(asked.problem, asked.event)) is None:
        return None
    if len(hands.groups) > _MOST_HANDS or max(map(len, hands.groups)) < 2 or len(hands.kinds) > _MOST_KINDS:
        return None
    (opening, size), (names, defined), event = _outcomes(hands), _kinds(hands), asked.problem.show(asked.event)
    if hands.most_patterns() > _MOST_PATTERNS:
        return None
    shapes: Counter[object] = Counter()
    examples: dict[object, Pattern] = {}
    patterns = hands.favourable()
    for pattern in patterns:
        columns = (column for column in zip(hands.sizes, *pattern, strict=True) if any(column[1:]))
        shape = pattern if len(patterns) <= _MOST_SPELT and not defined else tuple(sorted(columns))
        shapes[shape] += 1
        examples.setdefault(shape, pattern)
    if not shapes:
        return [asked.ending("finite.impossible_event", names=point(variables_in(asked.event)))]
    alike = max(shapes.values()) > 1
    rows, products = [], []
    for like, pattern in zip(shapes.values(), examples.values(), strict=True):
        ways = hands.ways(pattern)
        rows.append(
            [
                *(_written(names, counts) for counts in pattern),
                *[like] * alike,
                relation(_ways(hands, pattern), "=", ways),
            ]
        )
        products.append(show(like) * ways if like > 1 else show(ways))
    header = [*[phrase("finite.pattern")] * len(hands.groups), *[phrase("finite.alike")] * alike, phrase("finite.ways")]
    table = step(
        "finite.patterns_alike" if alike else "finite.patterns", long_grid(header, rows, _MOST_ROWS), event=event
    )
    return [opening, *defined, table, asked.ending("finite.classical", added(products, _MOST_ROWS) / size)]


def of_draws(asked: Asked) -> Steps | None:
    """Books count hands even where the orders are few enough to list."""
    return by_patterns(asked) if isinstance(variables_in(asked.event)[0].law, Draw) else None


def of_three(asked: Asked) -> Steps | None:
    """Three dice have too many outcomes to list, but too few to need a generating function."""
    return by_patterns(asked) if len(variables_in(asked.event)) == 3 else None


def by_orders(asked: Asked) -> Steps | None:
    """An event that only compares a few dice, or draws of different values, with each other."""
    draws = variables_in(asked.event)
    if not 2 < len(draws) <= _MOST_ORDERED or not _only_compares(asked.event):
        return None
    if (hands := hands_of(asked.problem, asked.event)) is None or not hands.all_different:
        return None
    size, values = len(draws), sum(hands.sizes)
    tuples = cartesian(range(1, size + 1), repeat=size) if hands.replaced else permutations(range(1, size + 1))
    orders = [ranks for ranks in tuples if len(set(ranks)) == max(ranks) <= values]
    fitting = [r for r in orders if substituted(asked.event, dict(zip(draws, sp.Tuple(*r), strict=True))) is sp.true]
    if not fitting:
        return None
    listing, names = listed(abridged(map(point, fitting), _MOST_ROWS), "{}"), point(draws)
    if not hands.replaced:
        said = step("finite.orders", listing, names=names, size=len(orders), count=len(fitting))
        return [said, asked.ending("finite.classical", quotient(len(fitting), len(orders)))]
    levels = sorted(Counter(map(max, fitting)).items())
    ways = total(show(times) * choose(values, k) if times > 1 else choose(values, k) for k, times in levels)
    (opening, outcomes), said = (
        _outcomes(hands),
        step("finite.ranks", listing, names=names, ways=choose(values, K), k=K),
    )
    return [opening, said, asked.ending("finite.classical", ways / outcomes)]


def _only_compares(event: sp.Basic) -> bool:
    if isinstance(event, Ranked):
        return event.low == event.high and all(map(_only_compares, event.terms))
    compound = isinstance(event, sp.And | sp.Or) or event.is_Relational
    return all(map(_only_compares, event.args)) if compound else isinstance(event, Variable)


def kind_by_kind(asked: Asked) -> Steps | None:
    """The same count where the patterns are too many to show."""
    hands = hands_of(asked.problem, asked.event)
    if hands is None or len(hands.groups) > _MOST_HANDS or max(map(len, hands.groups)) < 3 or len(hands.kinds) < 3:
        return None
    (opening, size), (_, defined), last = _outcomes(hands), _kinds(hands), len(hands.kinds)
    if hands.replaced and len(hands.groups) > 1:
        return None
    counts = [(hands.sizes[place - 1], Name("k", show(place))) for place in (1, 2, last)]
    if hands.replaced:
        factors = [show(items) ** k / function("factorial", k) for items, k in counts]
        ways = product([function("factorial", len(hands.groups[0])), *factors[:2], Dots(), factors[2]])
    else:
        ways = product([choose(*counts[0]), choose(*counts[1]), Dots(), choose(*counts[2])])
    favourable = asked.value * size
    said = step("finite.kind_by_kind", ways, event=asked.problem.show(asked.event), kinds=last)
    return [opening, *defined, said, asked.ending("finite.add_patterns", quotient(favourable, size))]
