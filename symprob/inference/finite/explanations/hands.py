"""The patterns of some dice or draws from one urn: how many results are of each kind that an event tells apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp

from symprob.families.listed_laws import Draw
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.exchangeability import PoolUses
from symprob.inference.finite.engine.native_values import Value, to_native
from symprob.inference.finite.engine.nodes import Node, evaluate_nodes, topological_order
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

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
            hands = (self._example(pattern[place]) for pattern in patterns)
            columns |= zip(group, zip(*hands, strict=True), strict=True)
        return [p for p, holds in zip(patterns, evaluate_nodes(self.nodes, columns), strict=True) if holds is True]

    def _example(self, counts: Sequence[int]) -> list[Value]:
        return [kind[0] for kind, count in zip(self.kinds, counts, strict=True) for _ in range(count)]

    @property
    def limits(self) -> list[int]:
        """The most results that can be of each kind."""
        return [sum(map(len, self.groups))] * len(self.sizes) if self.replaced else self.sizes

    def most_patterns(self) -> int:
        """A bound on the number of patterns, which takes each hand by itself."""
        number = 1
        for size in map(len, self.groups):
            ways = [1] + [0] * size
            for limit in self.limits:
                ways = [sum(ways[max(0, total - limit) : total + 1]) for total in range(size + 1)]
            number *= ways[-1]
        return number

    def _patterns(self) -> Iterator[Pattern]:
        limits = self.limits
        for pattern in product(*(_compositions(len(group), limits) for group in self.groups)):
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


def _compositions(total: int, limits: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The ways to share the total among kinds with these limits."""
    if total == 0:
        yield (0,) * len(limits)
    elif limits:
        for first in range(min(total, limits[0]), max(total - sum(limits[1:]), 0) - 1, -1):
            yield from ((first, *rest) for rest in _compositions(total - first, limits[1:]))


def _modulus_of(event: sp.Basic) -> int | None:
    """The m of an event about the remainder of a sum or product on division by m, which sees only remainders."""
    if not isinstance(event, sp.Eq | sp.Ne) or not isinstance(event.lhs, sp.Mod) or not event.rhs.is_Integer:
        return None
    dividend, modulus = event.lhs.args
    is_plain = (dividend.is_Add or dividend.is_Mul) and all(part.is_Symbol for part in dividend.args)
    return int(modulus) if is_plain and modulus.is_Integer and modulus > 0 else None


def hands_of_event(problem: Problem, event: sp.Basic) -> Hands | None:
    """The hands, if the event's variables are all copies of one law, or all draws from one urn."""
    circuit = Circuit(problem.ranges, problem.variables(event))
    root = circuit.node(event)
    if len(circuit.pools) != 1:
        return None
    (pool,), nodes = circuit.pools.values(), topological_order([root])
    uses = PoolUses([root], pool.members, signed=False)
    members = [member for member in pool.members if uses.exits[member]]
    if not members or len(members) != sum(node.role == "source" for node in nodes) or (held := pool.sizes) is None:
        return None
    classes = uses.classes(members, pool.values)
    if (modulus := _modulus_of(event)) and all(isinstance(value, int) for value in pool.values):
        remainders = [value % modulus for value in pool.values]
        alike = [[place for place, own in enumerate(remainders) if own == r] for r in dict.fromkeys(remainders)]
        classes = min(classes, alike, key=len)
    if isinstance(urn := variables_in(event)[0].law, Draw):
        declared = {to_native(value): place for place, value in enumerate(urn.values) if not value.is_number}
        classes = [sorted(kind, key=lambda place: declared.get(pool.values[place], 0)) for kind in classes]
        classes.sort(key=lambda kind: declared.get(pool.values[kind[0]], 0))
    kinds = [[pool.values[place] for place in kind] for kind in classes]
    sizes = [sum(held[place] for place in kind) for kind in classes]
    return Hands(nodes, uses.alike(members, pool.values), kinds, sizes, pool.urn is None, pool.all_different)
