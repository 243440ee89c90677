"""Pools whose members are only compared with each other, so that only their pattern or their order matters."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

from symprob.inference.finite.engine.nodes import Listed, Node, constant, listed, mapped
from symprob.inference.finite.engine.operations import COMPARISONS, DISTINCT, GREATEST, LEAST
from symprob.inference.finite.engine.weights import Rows

Ranks = tuple[int | None, ...]
_EQUALITIES = (COMPARISONS["=="], COMPARISONS["!="])


def by_pattern(members: Sequence[Node], users: dict[Node, list[Node]], values: int) -> bool:
    """Whether copies of a uniform law are only tested for equality; if so, values are now numbered as they appear."""
    known = set(members)
    tests = {user for member in members for user in users[member]}
    if not all(test.function in (*_EQUALITIES, DISTINCT) and known.issuperset(test.inputs) for test in tests):
        return False

    def kernel(seen: int) -> Rows:
        weights = [1] * seen + [values - seen] * (seen < values)
        return Rows(range(len(weights)), weights, values)

    seen = constant(0)
    # One that is compared with most of the others goes first, or they would all have to wait for it.
    for member in sorted(members, key=lambda node: (2 * len(users[node]) < len(members), node.rank)):
        member.become(Node("source", kernel, (seen,), "whole", member.bits / 2, member.rank))
        seen = mapped(lambda before, value: max(before, value + 1), "whole", seen, member)
    return True


def _inserted(rules: Sequence[tuple[int | None, Callable[..., int] | None]], ranks: Ranks, new: int) -> Ranks:
    """The ranks after a new item gets rank `new`. A rule says where a rank was kept, and how the item changes it."""
    found = []
    for place, update in rules:
        rank = None if place is None else ranks[place]
        moved = None if rank is None else rank + (rank >= new)
        found.append(moved if update is None else new if moved is None else update(moved, new))
    return tuple(found)


def _picked(places: Sequence[int], ranks: Ranks) -> Ranks:
    return tuple(ranks[place] for place in places)


def by_order(members: Sequence[Node], users: dict[Node, list[Node]]) -> bool:
    """Whether draws of different values, and their extremes, are only compared with each other.

    If so the comparisons have been rewritten: each draw takes a uniform rank among those so far, and only the ranks
    that are still to be compared are remembered.
    """
    members = sorted(members, key=lambda node: node.rank)
    times = {member: time for time, member in enumerate(members)}
    extremes = dict.fromkeys(user for member in members for user in users[member] if user.function in (GREATEST, LEAST))
    if not all(term in times for extreme in extremes for term in extreme.inputs):
        return False
    terms = {
        node: {times[term] for term in (node.inputs if node in extremes else [node])} for node in (*members, *extremes)
    }
    tests = dict.fromkeys(user for node in terms for user in users[node] if user not in extremes)
    if not all(test.function in COMPARISONS.values() and all(side in terms for side in test.inputs) for test in tests):
        return False
    due = {test: max(max(terms[side]) for side in test.inputs) for test in tests}
    first = {node: min(own) for node, own in terms.items()}
    last = {node: max((due[user] for user in users[node] if user in due), default=-1) for node in terms}
    ranks, kept = constant(()), dict[Node, int]()
    for time, member in enumerate(members):
        live = {node: place for place, node in enumerate(n for n in terms if first[n] <= time <= last[n])}
        rules = [(kept.get(n), (min if n.function is LEAST else max) if time in terms[n] else None) for n in live]
        new = listed(Listed(Rows(range(time + 1), [1] * (time + 1), time + 1)), "whole", member.rank)
        ranks = mapped(partial(_inserted, rules), "any", ranks, new)
        for test in (test for test, when in due.items() if when == time):
            sides = (mapped(itemgetter(live[side]), "whole", ranks) for side in test.inputs)
            test.become(mapped(test.function, "truth", *sides))
        kept = {node: place for place, node in enumerate(node for node in live if last[node] > time)}
        ranks = mapped(partial(_picked, [live[node] for node in kept]), "any", ranks)
    return True
