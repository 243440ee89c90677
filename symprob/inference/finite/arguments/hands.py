"""The outcomes of an event about one pool, counted by how many results are of each kind."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp

from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.nodes import Node, cone, evaluated
from symprob.inference.finite.engine.uses import Uses
from symprob.inference.finite.engine.values import Judge, Value
from symprob.inference.finite.engine.weights import Ring
from symprob.model.problem import Problem

Pattern = tuple[tuple[int, ...], ...]
"""For each hand, how many of its results are of each kind."""


@dataclass(frozen=True)
class Hands:
    """`groups` of draws that the event treats alike, and `kinds` of values that it does not tell apart.

    `sizes` count the equally likely items of each kind, which are `replaced` after each draw or not, and whose
    values may be `all_different`.
    """

    nodes: list[Node]
    groups: list[list[Node]]
    kinds: list[list[Value]]
    sizes: list[int]
    replaced: bool
    all_different: bool

    def favourable(self) -> list[Pattern]:
        """The patterns for which the event holds."""
        patterns = list(self._patterns())
        columns: dict[Node, Sequence[Value]] = {}
        for place, group in enumerate(self.groups):
            hands = (
                [kind[0] for kind, n in zip(self.kinds, p[place], strict=True) for _ in range(n)] for p in patterns
            )
            columns |= zip(group, zip(*hands, strict=True), strict=True)
        return [p for p, holds in zip(patterns, evaluated(self.nodes, columns), strict=True) if holds is True]

    @property
    def limits(self) -> list[int]:
        return [sum(map(len, self.groups))] * len(self.sizes) if self.replaced else self.sizes

    def most_patterns(self) -> int:
        number = 1
        for size in map(len, self.groups):
            ways = [1] + [0] * size
            for limit in self.limits:
                ways = [sum(ways[max(0, total - limit) : total + 1]) for total in range(size + 1)]
            number *= ways[-1]
        return number

    def _patterns(self) -> Iterator[Pattern]:
        limits = self.limits
        for pattern in product(*(_splits(len(group), limits) for group in self.groups)):
            if all(sum(column) <= limit for limit, *column in zip(limits, *pattern, strict=True)):
                yield pattern

    def choices(self, pattern: Pattern) -> Iterator[tuple[int, int]]:
        """For each hand and kind in it, the items to choose from and the number chosen."""
        left = list(self.sizes)
        for counts in pattern:
            for place, count in enumerate(counts):
                if count:
                    yield left[place], count
                    left[place] -= 0 if self.replaced else count

    def ways(self, pattern: Pattern) -> int:
        """The number of equally likely outcomes with the pattern."""
        if not self.replaced:
            return math.prod(math.comb(items, count) for items, count in self.choices(pattern))
        orders = math.prod(math.factorial(sum(counts)) // math.prod(map(math.factorial, counts)) for counts in pattern)
        return orders * math.prod(int(items**count) for items, count in self.choices(pattern))


def _splits(total: int, limits: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The ways to share the total among kinds with these limits."""
    if total == 0:
        yield (0,) * len(limits)
    elif limits:
        for first in range(min(total, limits[0]), max(total - sum(limits[1:]), 0) - 1, -1):
            yield from ((first, *rest) for rest in _splits(total - first, limits[1:]))


def hands_of(problem: Problem, event: sp.Basic) -> Hands | None:
    circuit = Circuit(problem.variables(event), Judge(problem.ranges), Ring(64), {})
    root = circuit.node(event)
    if len(circuit.pools) != 1:
        return None
    (pool,), nodes = circuit.pools.values(), cone([root])
    uses = Uses([root], pool.members, signed=False)
    members = [member for member in pool.members if uses.exits[member]]
    if not members or len(members) != sum(node.role == "source" for node in nodes) or (held := pool.sizes) is None:
        return None
    classes = uses.classes(members, pool.values)
    kinds = [[pool.values[place] for place in kind] for kind in classes]
    sizes = [sum(held[place] for place in kind) for kind in classes]
    return Hands(nodes, uses.alike(members, pool.values), kinds, sizes, pool.urn is None, pool.all_different)
