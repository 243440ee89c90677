"""The order in which to draw a circuit's sources, so that few values have to be remembered at once."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence

from symprob.inference.finite.nodes import Node, consumers

_CHEAP = 20_000.0
_GREEDY_SOURCES = 600
_MOST_CANDIDATES = 60
_MOST_TRIES = 12


class _Frontier:
    """What is remembered after some sources are drawn: nodes still to be used, and folds that have begun."""

    def __init__(self, nodes: Sequence[Node], users: dict[Node, list[Node]], bits: dict[Node, float]) -> None:
        self.users, self.bits = users, bits
        self.missing = {node: sum(part.role != "constant" for part in node.inputs) for node in nodes}
        self.wanted = {node: sum(user.role != "fold" for user in users[node]) for node in nodes}
        self.ready = [(n.rank, place, n) for place, n in enumerate(nodes) if n.role == "source" and not self.missing[n]]
        heapq.heapify(self.ready)
        self.places = {node: place for place, node in enumerate(nodes)}
        self.live: set[Node] = set()
        self.order: list[Node] = []
        self.width = self.cost = 0.0

    def after(self, source: Node) -> tuple[list[Node], Counter[Node], Counter[Node], set[Node], float]:
        """What drawing the source computes, supplies and uses; what becomes or stops being live; the new width."""
        computed, supplied, used = [source], Counter[Node](), Counter[Node]()
        for node in computed:
            if node.role != "fold":
                used.update(part for part in node.inputs if part.role != "constant")
            for user in self.users[node]:
                supplied[user] += 1
                if supplied[user] == self.missing[user] and user.role != "source":
                    computed.append(user)
        flipped, width = set(), self.width
        for node in {*computed, *used, *(user for user in supplied if user.role == "fold")}:
            live = supplied[node] < self.missing[node] or used[node] < self.wanted[node]
            if live != (node in self.live):
                flipped.add(node)
                width += self.bits[node] if live else -self.bits[node]
        return computed, supplied, used, flipped, width

    def take(self, source: Node) -> None:
        self.cost += 2 ** min(self.width + self.bits[source], 500)
        computed, supplied, used, flipped, self.width = self.after(source)
        self.order += computed
        self.live ^= flipped
        for node, times in used.items():
            self.wanted[node] -= times
        for node, times in supplied.items():
            self.missing[node] -= times
            if node.role == "source" and not self.missing[node]:
                heapq.heappush(self.ready, (node.rank, self.places[node], node))

    def distance(self, source: Node) -> int:
        """How few links, up to 4, lead from the source to a node that shares a use with a live one."""
        layer = {source}
        for links in range(4):
            if any(
                part in self.live
                for node in layer
                if node.role != "fold" or len(node.inputs) < 4
                for part in node.inputs
            ):
                return links
            layer = {user for node in layer for user in self.users[node][:8]}
        return 4


def scheduled(nodes: Sequence[Node], pinned: set[Node]) -> list[Node]:
    """The nodes in the order of computing. `pinned` nodes have one value in all the cases that are kept."""
    if sum(node.role == "source" for node in nodes) == 1:
        return list(nodes)
    users, bits = consumers(nodes), {node: 0.0 if node in pinned else node.bits for node in nodes}
    best = _Frontier(nodes, users, bits)
    while best.ready:
        best.take(heapq.heappop(best.ready)[-1])
    sources = sum(node.role == "source" for node in nodes)
    chance = random.Random(0)
    for attempt in range(_MOST_TRIES if sources <= _GREEDY_SOURCES else 0):
        if best.cost < max(_CHEAP, 3 * len(nodes) * min(sources, _MOST_CANDIDATES)) * (1 + attempt) ** 2 or (
            attempt and sources > 100
        ):
            break
        trial = _Frontier(nodes, users, bits)
        while trial.ready and trial.cost < best.cost:
            near = sorted(trial.ready, key=lambda entry: (trial.distance(entry[-1]), entry))[:_MOST_CANDIDATES]
            scores = [
                round(trial.after(node)[-1] + trial.distance(node) / 2 + (chance.random() if attempt else 0), 6)
                for *_, node in near
            ]
            entry = near[scores.index(min(scores))]
            trial.ready.remove(entry)
            trial.take(entry[-1])
        if trial.cost < best.cost:
            best = trial
    return best.order
