"""Nodes for repeated draws: how many fall in each class of values, or the draws themselves one after another."""

import math
import operator
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate

from symprob.inference.finite.engine.kernels import binomial_rows, hypergeometric_rows
from symprob.inference.finite.engine.nodes import Node, constant, mapped
from symprob.inference.finite.engine.values import Value, symbolic
from symprob.inference.finite.engine.weights import Ring, Rows, Weight, common_factor, divided

Rank = tuple[float, ...]
Pins = tuple[int, tuple[int, ...]]
"""How many draws are pinned, and the classes of those that a later draw could be pinned to as well."""


def _less(first: Node, second: Node) -> Node:
    return mapped(operator.sub, "whole", first, second)


def _size(trials: Node) -> float:
    return math.log2(trials.function + 1) if trials.role == "constant" else trials.bits


def counts_with_replacement(trials: Node, weights: Sequence[Weight], rank: Rank, group: int = 0) -> list[Node]:
    """Multinomial counts: each is binomial among the trials that the earlier classes left."""
    counts, bits = [], _size(trials)
    rests = list(accumulate(reversed(weights)))[::-1]
    for place, (weight, rest) in enumerate(zip(weights[:-1], rests, strict=False)):
        shared = common_factor(weight, rest)
        kernel = partial(binomial_rows, success=divided(weight, shared), whole=divided(rest, shared))
        counts.append(Node("source", kernel, (trials,), "whole", bits / 2, (*rank, place, group)))
        trials = _less(trials, counts[-1])
    return [*counts, trials]


def counts_without_replacement(urn: Node, classes: int, hands: Sequence[int], rank: Rank) -> list[list[Node]]:
    """Each hand's count of each class. The items of one class after another are put in the places still empty."""
    empty = [constant(size) for size in hands]
    counts: list[list[Node]] = [[] for _ in hands]
    for place in range(classes - 1):
        places = mapped(lambda held, start=place: sum(held[start:]), "whole", urn)
        items = mapped(operator.itemgetter(place), "whole", urn)
        for hand, room in enumerate(empty):
            bits = math.log2(1 + min(hands[hand], items.function if items.role == "constant" else 4))
            count = Node("source", hypergeometric_rows, (places, items, room), "whole", bits, (*rank, place, hand))
            counts[hand].append(count)
            places, items, empty[hand] = _less(places, room), _less(items, count), _less(room, count)
    return [[*row, room] for row, room in zip(counts, empty, strict=True)]


def _taken(held: tuple[Value, ...], place: int) -> tuple[Value, ...]:
    return (*held[:place], held[place] - 1, *held[place + 1 :])


def draw_in_turn(members: Sequence[Node], urn: Node, values: Sequence[Value], ring: Ring) -> Node:
    """Make the members successive draws of one value from each class; the result is what the urn then holds."""

    def kernel(held: tuple[Value, ...]) -> Rows:
        total = sum(held)
        if isinstance(total, int):
            return Rows([place for place, n in enumerate(held) if n], [n for n in held if n], total)
        return ring.rows(range(len(held)), (symbolic(n) / total for n in held))

    for member in members:
        place = Node("source", kernel, (urn,), "whole", math.log2(len(values)), member.rank)
        member.become(mapped(values.__getitem__, member.kind, place))
        urn = mapped(_taken, "any", urn, place)
    return urn


def draw_by_exceptions(
    members: Sequence[tuple[Node, int, list[int]]], held: Sequence[int], values: Sequence[Value], rank: Rank
) -> None:
    """Make the members draws, each with a usual class and a few exceptional ones, by inclusion and exclusion.

    A draw counts as usual, less each case in which it is pinned to an exception, plus that case at its own value.
    Only pinned draws take anything from the urn, so little has to be remembered. Some weights are negative.
    """
    size, pins = sum(held), constant((0, ()))
    last = {kind: place for place, (*_, exceptions) in enumerate(members) for kind in exceptions}

    def kernel(usual: int, exceptions: list[int], state: Pins) -> Rows:
        outcomes: dict[tuple[int, int | None], int] = {(usual, None): size - state[0]}
        for kind in exceptions:
            if left := held[kind] - state[1].count(kind):
                outcomes |= {(kind, kind): left, (usual, kind): -left}
        return Rows(list(outcomes), list(outcomes.values()), size - state[0])

    def pinned(place: int, state: Pins, outcome: tuple[int, int | None]) -> Pins:
        more = () if outcome[1] is None else (outcome[1],)
        return state[0] + len(more), tuple(sorted(kind for kind in (*state[1], *more) if last[kind] > place))

    for place, (member, usual, exceptions) in enumerate(members):
        outcome = Node("source", partial(kernel, usual, exceptions), (pins,), "any", 1.5, (*rank, place))
        member.become(mapped(lambda drawn: values[drawn[0]], member.kind, outcome))
        pins = mapped(cache(partial(pinned, place)), "any", pins, outcome)


def draw_in_order(members: Sequence[Node], sizes: Sequence[int], values: Sequence[Value], *, replaced: bool) -> None:
    """Make the members the draws sorted by class. The state is the last draw's class and the number more in it."""
    ways = pow if replaced else math.comb
    beyond = [*accumulate(reversed(sizes), initial=0)][::-1]

    def kernel(left: int, state: tuple[int, int]) -> Rows:
        if state[1]:
            return Rows([(state[0], state[1] - 1)], [1])
        weights = {
            (kind, count - 1): ways(sizes[kind], count)
            * ways(beyond[kind + 1], left - count)
            * (math.comb(left, count) if replaced else 1)
            for kind in range(state[0] + 1, len(sizes))
            for count in range(1, left + 1)
        }
        possible = {after: weight for after, weight in weights.items() if weight}
        return Rows(list(possible), list(possible.values()), ways(beyond[state[0] + 1], left))

    state = constant((-1, 0))
    for place, member in enumerate(members):
        state = Node("source", partial(kernel, len(members) - place), (state,), "any", member.bits, member.rank)
        member.become(mapped(lambda drawn: values[drawn[0]], member.kind, state))
