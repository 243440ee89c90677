"""Dice or draws that are only compared with each other, so that only their pattern of ties or their ranks matter."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

from symprob.inference.finite.engine.nodes import FixedLaw, Node, constant_node, map_node, source_node
from symprob.inference.finite.engine.value_operations import COMPARISONS, DISTINCT, GREATEST, LEAST
from symprob.inference.finite.engine.weights import WeightedValues, nonzero_rows

Ranks = tuple[int | None, ...]
_EQUALITIES = (COMPARISONS["=="], COMPARISONS["!="])


def replace_by_tie_pattern(members: Sequence[Node], users: dict[Node, list[Node]], values: int) -> bool:
    """Whether copies of a uniform law are only tested for equality; if so, values are now numbered as they appear."""
    known = set(members)
    tests = {user for member in members for user in users[member]}
    if not all(test.function in (*_EQUALITIES, DISTINCT) and known.issuperset(test.inputs) for test in tests):
        return False

    def kernel(seen: int) -> WeightedValues:
        return nonzero_rows(enumerate([*[1] * seen, values - seen]), values)

    seen = constant_node(0)
    # One that is compared with most of the others goes first, or they would all have to wait for it.
    for member in sorted(members, key=lambda node: (2 * len(users[node]) < len(members), node.rank)):
        member.become(Node("source", kernel, (seen,), "whole", member.bits / 2, member.rank))
        seen = map_node(lambda before, value: max(before, value + 1), "whole", seen, member)
    return True


def _insert_rank(rules: Sequence[tuple[int | None, Callable[..., int] | None]], ranks: Ranks, new: int) -> Ranks:
    """The ranks after a new item gets rank `new`. A rule says where a rank was kept, and how the item changes it."""
    found = []
    for place, update in rules:
        rank = None if place is None else ranks[place]
        if rank is not None and rank >= new:
            rank += 1
        if update is not None:
            rank = new if rank is None else update(rank, new)
        found.append(rank)
    return tuple(found)


def _pick_ranks(places: Sequence[int], ranks: Ranks) -> Ranks:
    return tuple(ranks[place] for place in places)


def rank_members(members: Sequence[Node], users: dict[Node, list[Node]]) -> bool:
    """Whether draws of different values, and their extremes, are only compared with each other.

    If so the comparisons have been rewritten: each draw takes a uniform rank among those so far, and only the ranks
    that are still to be compared are remembered.
    """
    members = sorted(members, key=lambda node: node.rank)
    times = {member: time for time, member in enumerate(members)}
    extremes = dict.fromkeys(user for member in members for user in users[member] if user.function in (GREATEST, LEAST))
    if not all(term in times for extreme in extremes for term in extreme.inputs):
        return False
    # For each draw and extreme, the times of the draws that it is made of.
    terms = {member: {time} for member, time in times.items()}
    terms |= {extreme: {times[term] for term in extreme.inputs} for extreme in extremes}
    tests = dict.fromkeys(user for node in terms for user in users[node] if user not in extremes)
    if not all(test.function in COMPARISONS.values() and all(side in terms for side in test.inputs) for test in tests):
        return False
    due = {test: max(max(terms[side]) for side in test.inputs) for test in tests}
    first = {node: min(own) for node, own in terms.items()}
    last = {node: max((due[user] for user in users[node] if user in due), default=-1) for node in terms}
    ranks, kept = constant_node(()), dict[Node, int]()
    for time, member in enumerate(members):
        live = {node: place for place, node in enumerate(n for n in terms if first[n] <= time <= last[n])}
        updates = {node: min if node.function is LEAST else max for node in live if time in terms[node]}
        rules = [(kept.get(node), updates.get(node)) for node in live]
        new = source_node(FixedLaw(WeightedValues(range(time + 1), [1] * (time + 1), time + 1)), "whole", member.rank)
        ranks = map_node(partial(_insert_rank, rules), "any", ranks, new)
        for test in (test for test, when in due.items() if when == time):
            sides = (map_node(itemgetter(live[side]), "whole", ranks) for side in test.inputs)
            test.become(map_node(test.function, "truth", *sides))
        kept = {node: place for place, node in enumerate(node for node in live if last[node] > time)}
        ranks = map_node(partial(_pick_ranks, [live[node] for node in kept]), "any", ranks)
    return True
