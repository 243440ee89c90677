"""The nodes of a circuit: random sources, functions (maps) of other nodes, and aggregates (folds) of many."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from itertools import repeat
from typing import Any, Literal

from symprob.inference.finite.engine.native_values import PLAIN, Value
from symprob.inference.finite.engine.weights import WeightedValues

ValueKind = Literal["truth", "whole", "plain", "any"]
"""What a node's values are sure to be: events, integers, fractions or labels, or anything."""
_KINDS: tuple[ValueKind, ...] = ("truth", "whole", "plain", "any")
_USUAL_BITS = 7.0
"""The guess at the logarithm of how many values a computed node has."""


@dataclass(frozen=True, eq=False)
class Accumulator:
    """A way to combine terms in any order. Each is `lift`ed to a running state, and `finish` reads the last state.

    One that only asks how many terms have each value is `counting`, and may be about some `places` in their order.
    """

    combine: Callable[[Value, Value], Value]
    empty: Value
    lift: Callable[[Value], Value] | None = None
    finish: Callable[[Value], Value] | None = None
    counting: Literal["ranked", "distinct", "crowded"] | None = None
    places: tuple[int, int] = (0, 0)

    def of(self, values: Iterable[Value]) -> Value:
        state = reduce(self.combine, map(self.lift, values) if self.lift else values)
        return self.finish(state) if self.finish else state


SUM = Accumulator(operator.add, 0)
ALL = Accumulator(operator.and_, True)
ANY = Accumulator(operator.or_, False)


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A source, whose `function` gives the `Rows` for its inputs' values; a map; an `Accumulator` fold; a constant.

    `bits` guesses the logarithm of how many values it has, and sources are drawn by `rank` unless that is costly.
    Rewriting changes nodes in place.
    """

    role: Literal["source", "map", "fold", "constant"]
    function: Any
    inputs: tuple["Node", ...] = ()
    kind: ValueKind = "any"
    bits: float = 0.0
    rank: tuple[float, ...] = ()

    def become(self, other: "Node") -> None:
        """Take the definition of a node that nothing else uses."""
        for part in fields(self):
            setattr(self, part.name, getattr(other, part.name))

    def fold_constants(self) -> "Node":
        """The node, which has become a constant if it is a function of constants alone."""
        if self.role in ("map", "fold") and all(node.role == "constant" for node in self.inputs):
            values = [node.function for node in self.inputs]
            self.become(constant_node(self.function.of(values) if self.role == "fold" else self.function(*values)))
        return self

    def values_at(self, columns: Iterable[Iterable[Value]]) -> Iterator[Value]:
        """The values of a map or a fold, for its inputs' values in these columns."""
        if self.role == "fold":
            return map(self.function.of, zip(*columns, strict=False))
        return map(self.function, *columns)


OUTSIDE = Node("constant", None)


@dataclass(frozen=True, eq=False)
class FixedLaw:
    """The function of a source that has no inputs. Sources that share one are independent copies."""

    rows: WeightedValues

    def __call__(self) -> WeightedValues:
        return self.rows


def kind_of_values(values: Iterable[Value]) -> ValueKind:
    types = set(map(type, values))
    if types <= {bool, int}:
        return "whole" if int in types else "truth"
    return "plain" if types <= PLAIN else "any"


def widest_kind(*kinds: ValueKind) -> ValueKind:
    return max(kinds, key=_KINDS.index)


def constant_node(value: Value) -> Node:
    return Node("constant", value, (), kind_of_values([value]))


def source_node(function: FixedLaw, kind: ValueKind, rank: tuple[float, ...]) -> Node:
    return Node("source", function, (), kind, math.log2(len(function.rows.values) or 1), rank)


def map_node(function: Callable[..., Value], kind: ValueKind, *inputs: Node) -> Node:
    sizes = [node.bits for node in inputs]
    bits = 1.0 if kind == "truth" else min(sum(sizes), max([*sizes, _USUAL_BITS]))
    return Node("map", function, inputs, kind, bits).fold_constants()


def fold_node(aggregate: Accumulator, kind: ValueKind, inputs: Iterable[Node]) -> Node:
    if not (terms := tuple(inputs)):
        return constant_node(aggregate.finish(aggregate.empty) if aggregate.finish else aggregate.empty)
    bits = min(max(node.bits for node in terms), _USUAL_BITS) + math.log2(len(terms))
    return Node(
        "fold", aggregate, terms, kind, 1.0 if kind == "truth" and not aggregate.lift else bits
    ).fold_constants()


def topological_order(roots: Iterable[Node]) -> list[Node]:
    """The roots and the nodes below them that are not constants, each after its inputs."""
    finished: dict[Node, bool] = {}
    order = []
    pending = list(roots)[::-1]
    while pending:
        node = pending[-1]
        if node not in finished and node.role != "constant":
            finished[node] = False
            pending += reversed(node.inputs)
        elif finished.get(pending.pop()) is False:
            finished[node] = True
            order.append(node)
    return order


def evaluate_nodes(nodes: Sequence[Node], drawn: Mapping[Node, Sequence[Value]]) -> Sequence[Value]:
    """The last node of a cone, in each of the cases in which its sources have the values in these columns."""
    columns = dict(drawn)
    for node in nodes:
        if node.role != "source":
            inputs = (columns[part] if part in columns else repeat(part.function) for part in node.inputs)
            columns[node] = list(node.values_at(inputs))
    return columns[nodes[-1]]


def users_of_nodes(nodes: Iterable[Node], roots: Iterable[Node] = ()) -> dict[Node, list[Node]]:
    """For each node, those that use it, once for each use. Each root is used by `OUTSIDE`."""
    found: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        for part in node.inputs:
            found[part].append(node)
    for root in roots:
        found[root].append(OUTSIDE)
    return found
