"""Nodes for repeated draws: how many fall in each class of values, or the draws themselves one after another."""

import math
import operator
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate, product
from typing import NamedTuple

from symprob.inference.finite.engine.conditional_tables import binomial_rows, hypergeometric_rows
from symprob.inference.finite.engine.native_values import Value, to_sympy
from symprob.inference.finite.engine.nodes import Node, constant_node, map_node
from symprob.inference.finite.engine.weights import (
    Weight,
    WeightedValues,
    WeightRing,
    common_factor,
    exact_quotient,
    nonzero_rows,
)

Rank = tuple[float, ...]
Pins = tuple[int, tuple[int, ...]]
"""How many draws are pinned, and the classes of those that a later draw could be pinned to as well."""


class ExceptionalDraw(NamedTuple):
    """A draw whose `exceptions` are the only classes that the question tells from the `usual` one."""

    member: Node
    usual: int
    exceptions: list[int]


def _difference(first: Node, second: Node) -> Node:
    return map_node(operator.sub, "whole", first, second)


def counts_with_replacement(trials: Node, weights: Sequence[Weight], rank: Rank, group: int = 0) -> list[Node]:
    """Multinomial counts: each is binomial among the trials that the earlier classes left."""
    counts, bits = [], math.log2(trials.function + 1) if trials.role == "constant" else trials.bits
    rests = list(accumulate(reversed(weights)))[::-1]
    for place, (weight, rest) in enumerate(zip(weights[:-1], rests, strict=False)):
        shared = common_factor(weight, rest)
        kernel = partial(binomial_rows, success=exact_quotient(weight, shared), whole=exact_quotient(rest, shared))
        counts.append(Node("source", kernel, (trials,), "whole", bits / 2, (*rank, place, group)))
        trials = _difference(trials, counts[-1])
    return [*counts, trials]


def counts_without_replacement(urn: Node, classes: int, hands: Sequence[int], rank: Rank) -> list[list[Node]]:
    """Hypergeometric counts of each class in each hand: one class after another goes into the places still empty."""
    empty = [constant_node(size) for size in hands]
    counts: list[list[Node]] = [[] for _ in hands]
    for place in range(classes - 1):
        places = map_node(lambda held, start=place: sum(held[start:]), "whole", urn)
        items = map_node(operator.itemgetter(place), "whole", urn)
        for hand, room in enumerate(empty):
            bits = math.log2(1 + min(hands[hand], items.function if items.role == "constant" else 4))
            count = Node("source", hypergeometric_rows, (places, items, room), "whole", bits, (*rank, place, hand))
            counts[hand].append(count)
            places, items, empty[hand] = _difference(places, room), _difference(items, count), _difference(room, count)
    return [[*row, room] for row, room in zip(counts, empty, strict=True)]


def _remove_item(held: tuple[Value, ...], place: int) -> tuple[Value, ...]:
    return (*held[:place], held[place] - 1, *held[place + 1 :])


def draw_in_turn(members: Sequence[Node], urn: Node, values: Sequence[Value], ring: WeightRing) -> Node:
    """Make the members successive draws of one value from each class; the result is what the urn then holds."""

    def kernel(held: tuple[Value, ...]) -> WeightedValues:
        total = sum(held)
        if isinstance(total, int):
            return nonzero_rows(enumerate(held), total)
        return ring.rows(range(len(held)), (to_sympy(n) / total for n in held))

    for member in members:
        place = Node("source", kernel, (urn,), "whole", math.log2(len(values)), member.rank)
        member.become(map_node(values.__getitem__, member.kind, place))
        urn = map_node(_remove_item, "any", urn, place)
    return urn


def draw_by_exceptions(
    draws: Sequence[ExceptionalDraw], held: Sequence[int], values: Sequence[Value], rank: Rank
) -> None:
    """Make the draws by inclusion and exclusion over their exceptions, as derangements are counted.

    A draw counts as usual, less each case in which it is pinned to an exception, plus that case at its own value.
    Only pinned draws take anything from the urn, so little has to be remembered. Some weights are negative.
    """
    size, pins = sum(held), constant_node((0, ()))
    last = {kind: place for place, draw in enumerate(draws) for kind in draw.exceptions}

    def kernel(usual: int, exceptions: list[int], state: Pins) -> WeightedValues:
        pinned_draws, pinned_kinds = state
        outcomes: dict[tuple[int, int | None], int] = {(usual, None): size - pinned_draws}
        for kind in exceptions:
            if left := held[kind] - pinned_kinds.count(kind):
                outcomes |= {(kind, kind): left, (usual, kind): -left}
        return WeightedValues(list(outcomes), list(outcomes.values()), size - pinned_draws)

    def pin(place: int, state: Pins, outcome: tuple[int, int | None]) -> Pins:
        more = () if outcome[1] is None else (outcome[1],)
        return state[0] + len(more), tuple(sorted(kind for kind in (*state[1], *more) if last[kind] > place))

    for place, (member, usual, exceptions) in enumerate(draws):
        outcome = Node("source", partial(kernel, usual, exceptions), (pins,), "any", 1.5, (*rank, place))
        member.become(map_node(lambda drawn: values[drawn[0]], member.kind, outcome))
        pins = map_node(cache(partial(pin, place)), "any", pins, outcome)


def draw_in_order(members: Sequence[Node], sizes: Sequence[int], values: Sequence[Value], *, replaced: bool) -> None:
    """Make the members the draws sorted by class. The state is the last draw's class and the number more in it."""
    ways = pow if replaced else math.comb
    beyond = [*accumulate(reversed(sizes), initial=0)][::-1]

    def kernel(left: int, state: tuple[int, int]) -> WeightedValues:
        last, more = state
        if more:
            return WeightedValues([(last, more - 1)], [1])
        weights = []
        for kind, count in product(range(last + 1, len(sizes)), range(1, left + 1)):
            orders = math.comb(left, count) if replaced else 1
            weight = orders * ways(sizes[kind], count) * ways(beyond[kind + 1], left - count)
            weights.append(((kind, count - 1), weight))
        return nonzero_rows(weights, ways(beyond[last + 1], left))

    state = constant_node((-1, 0))
    for place, member in enumerate(members):
        state = Node("source", partial(kernel, len(members) - place), (state,), "any", member.bits, member.rank)
        member.become(map_node(lambda drawn: values[drawn[0]], member.kind, state))
