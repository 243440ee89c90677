"""The elimination order: a greedy search for an order of sources in which few values are remembered at once."""

import heapq
import operator
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symprob.inference.finite.engine.nodes import Node, users_of_nodes
from symprob.thresholds import finite as thresholds


class _Load(NamedTuple):
    """A remembered value: the node that it is a function of, and the bits that it takes."""

    base: Node
    bits: float


class _Effect(NamedTuple):
    """What drawing a source would do: the nodes computed, those supplied with inputs, and the inputs used.

    `changes` are the values remembered or forgotten, `loads` the new bits of each base, and `width` all the bits.
    """

    computed: list[Node]
    supplied: Counter[Node]
    used: Counter[Node]
    changes: dict[Node, _Load | None]
    loads: dict[Node, float]
    width: float


class _Frontier:
    """What is remembered after some sources are drawn: nodes still to be used, and folds that have begun.

    `pinned` nodes have one value in all the cases that are kept.
    """

    def __init__(self, nodes: Sequence[Node], pinned: set[Node]) -> None:
        self.users = users_of_nodes(nodes)
        self.missing: dict[Node, int] = {}
        # Functions of one node, their base, hold no more between them than it does.
        self.base: dict[Node, Node] = {}
        for node in nodes:
            bases = [self.base[part] for part in node.inputs if part.role != "constant"]
            self.missing[node] = len(bases)
            self.base[node] = bases[0] if node.role != "source" and len(set(bases)) == 1 else node
        self.bits = {node: 0.0 if node in pinned else node.bits for node in nodes}
        self.wanted = {node: sum(user.role != "fold" for user in self.users[node]) for node in nodes}
        self.places = {node: place for place, node in enumerate(nodes)}
        self.ready = [(n.rank, self.places[n], n) for n in nodes if not self.missing[n]]
        self.loads: dict[Node, float] = {}
        self.live: dict[Node, _Load | None] = {}
        self.order: list[Node] = []
        self.width = self.cost = 0.0

    def effect(self, source: Node) -> _Effect:
        computed, supplied, used = [source], Counter[Node](), Counter[Node]()
        changes: dict[Node, _Load | None] = {}
        for node in computed:
            changes[node] = own = _Load(self.base[node], self.bits[node])
            if node.role != "fold":
                used.update(part for part in node.inputs if part.role != "constant")
            for user in self.users[node]:
                supplied[user] += 1
                if supplied[user] == self.missing[user] and user.role != "source":
                    computed.append(user)
                elif user.role == "fold":
                    base, bits = changes.get(user) or self.live.get(user) or (own.base, 0)
                    changes[user] = _Load(base if base is own.base else user, min(bits + own.bits, user.bits))
        changes |= {node: None for node in (*computed, *used) if used[node] == self.wanted[node]}
        loads, width = dict[Node, float](), self.width
        for node, load in changes.items():
            for side, (base, bits) in ((-1, self.live.get(node) or (node, 0)), (1, load or (node, 0))):
                before = loads.get(base, self.loads.get(base, 0))
                loads[base] = before + side * bits
                width += min(loads[base], self.bits[base]) - min(before, self.bits[base])
        return _Effect(computed, supplied, used, changes, loads, width)

    def take(self, source: Node) -> None:
        self.cost += 2 ** min(self.width + source.bits, 500)
        effect = self.effect(source)
        self.order += effect.computed
        self.live |= effect.changes
        self.loads |= effect.loads
        self.width = effect.width
        for node, times in effect.used.items():
            self.wanted[node] -= times
        for node, times in effect.supplied.items():
            self.missing[node] -= times
            if node.role == "source" and not self.missing[node]:
                self.ready.append((node.rank, self.places[node], node))

    def distance(self, source: Node) -> int:
        """How few links lead from the source to a node that is waiting with a live input."""
        layer, most = {source}, thresholds.MOST_NEIGHBOURS_SEARCHED
        for links in range(thresholds.MOST_LINKS_SEARCHED):
            if any(self.live.get(part) for node in layer if len(node.inputs) < most for part in node.inputs):
                return links
            layer = {user for node in layer for user in self.users[node][:most]}
        return thresholds.MOST_LINKS_SEARCHED

    def take_greedily(self, chance: random.Random | None) -> None:
        """Draw the source that leaves least to remember; `chance` varies the choice from one try to the next."""
        near = sorted((self.distance(entry[-1]), entry) for entry in self.ready)[: thresholds.MOST_CANDIDATE_SOURCES]
        scores = [
            round(self.effect(entry[-1]).width + links / 2 + (chance.random() if chance else 0), 6)
            for links, entry in near
        ]
        _, entry = near[scores.index(min(scores))]
        self.ready.remove(entry)
        self.take(entry[-1])


def declared_order(nodes: Sequence[Node], users: dict[Node, list[Node]]) -> Iterator[Node]:
    """Each source in the order of declaration, and after it whatever can then be computed."""
    missing = {node: sum(part.role != "constant" for part in node.inputs) for node in nodes}
    places = {node: place for place, node in enumerate(nodes)}
    ready = sorted((node.rank, places[node], node) for node in nodes if not missing[node])
    while ready:
        computed = [heapq.heappop(ready)[-1]]
        for node in computed:
            yield node
            for user in users[node]:
                missing[user] -= 1
                if not missing[user] and user.role == "source":
                    heapq.heappush(ready, (user.rank, places[user], user))
                elif not missing[user]:
                    computed.append(user)


def greedy_order(nodes: Sequence[Node], filters: Sequence[Node]) -> list[Node] | None:
    """An order of computing that is likely to be much quicker than that by rank, if one is found."""
    equalities = (node.inputs for node in filters if node.function is operator.eq)
    pinned = {left for left, right in equalities if right.role == "constant"}
    declared = _Frontier(nodes, pinned)
    sources = [node for node in declared_order(nodes, declared.users) if node.role == "source"]
    for source in sources:
        declared.take(source)
    best, bar, chance = None, declared.cost / thresholds.LEAST_GAIN_OF_NEW_ORDER, random.Random(0)
    candidates = min(len(sources), thresholds.MOST_CANDIDATE_SOURCES)
    one_try = max(thresholds.CHEAPEST_ORDER_SEARCH, 20 * len(nodes) * candidates)
    for attempt in range(min(thresholds.MOST_ORDERS_TRIED, thresholds.MOST_SOURCES_ORDERED // len(sources))):
        if bar < one_try * attempt**2 + one_try / thresholds.LEAST_GAIN_OF_NEW_ORDER:
            break
        trial = _Frontier(nodes, pinned)
        while trial.ready and trial.cost < bar:
            trial.take_greedily(chance if attempt else None)
        if trial.cost < bar:
            best, bar = trial.order, trial.cost
    return best
