"""The symmetries of a question: which dice or draws are exchangeable and which values it cannot tell apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from symprob.inference.finite.engine.native_values import Value
from symprob.inference.finite.engine.nodes import Node, topological_order, users_of_nodes

ValueMap = tuple[Value, ...]
"""A node's value at each value of the one member that it depends on."""


class PoolUses:
    """How a circuit uses the members of a pool. The `owner` of a node is the member that it alone depends on.

    A member's `exits` are its nodes that something else uses, each with that user if it is a fold, else None.
    `signed` says whether rewriting may bring in negative weights.
    """

    def __init__(self, roots: Sequence[Node], members: Iterable[Node], *, signed: bool) -> None:
        self.signed = signed
        self.owner = {member: member for member in members}
        self.exits: dict[Node, list[tuple[Node, Any]]] = defaultdict(list)
        self._tables: dict[object, ValueMap] = {}
        self._node_tables: dict[Node, ValueMap] = {}
        self._equal: dict[ValueMap, ValueMap] = {}
        nodes = topological_order(roots)
        self.users = users_of_nodes(nodes, roots)
        for node in nodes:
            owners = {self.owner.get(part) for part in node.inputs if part.role != "constant"}
            if len(owners) == 1 and node.role != "source" and (owner := owners.pop()):
                self.owner[node] = owner
                continue
            for part in node.inputs:
                if part in self.owner:
                    self.exits[self.owner[part]].append((part, node if node.role == "fold" else None))
        for root in roots:
            if root in self.owner:
                self.exits[self.owner[root]].append((root, None))

    def folds(self, member: Node) -> list[Node]:
        return [fold for _, fold in self.exits[member] if fold and fold.role == "fold"]

    def table(self, node: Node, values: Sequence[Value]) -> ValueMap:
        """The node's value at each value of its owner. Equal tables are one object."""
        if node not in self._node_tables:
            inputs = () if self.owner[node] is node else node.inputs
            columns = [self.table(part, values) if part in self.owner else repeat(part.function) for part in inputs]
            key = (node.function, *(id(c) if p in self.owner else p for p, c in zip(inputs, columns, strict=True)))
            if key not in self._tables:
                table = tuple(node.values_at(columns) if inputs else values)
                self._tables[key] = self._equal.setdefault(table, table)
            self._node_tables[node] = self._tables[key]
        return self._node_tables[node]

    def alike(self, members: Iterable[Node], values: Sequence[Value]) -> list[list[Node]]:
        """The members in groups within which they could change places without changing anything."""
        groups: dict[object, list[Node]] = defaultdict(list)
        for member in members:
            exits = self.exits[member]
            if any(fold is None for _, fold in exits):
                groups[member].append(member)
            else:
                groups[*sorted((id(fold), id(self.table(term, values))) for term, fold in exits)].append(member)
        return list(groups.values())

    def classes(self, members: Iterable[Node], values: Sequence[Value]) -> list[list[int]]:
        """The places of the values, gathered where no use tells them apart, and in an order that suits the folds."""
        tables: dict[int, ValueMap] = {}
        # The tables of terms whose folds, like order statistics, keep less if values come in increasing order.
        ranked: set[int] = set()
        for member in members:
            for term, fold in self.exits[member]:
                table = self.table(term, values)
                tables[id(table)] = table
                if fold is not None and fold.function.lift is not None and term.kind != "any":
                    ranked.add(id(table))
        found: dict[ValueMap, list[int]] = defaultdict(list)
        for place, effects in enumerate(zip(*tables.values(), strict=True)):
            found[effects].append(place)
        if not ranked:
            return list(found.values())
        finest = max((table for key, table in tables.items() if key in ranked), key=lambda table: len(set(table)))
        return sorted(found.values(), key=lambda kind: (isinstance(finest[kind[0]], str), finest[kind[0]]))
