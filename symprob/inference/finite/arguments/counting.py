"""Arguments that go through the outcomes: one by one where they are few, else by how many draws are of each kind."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product as combinations_of

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Text,
    abridged,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
)
from symprob.derivation.steps import Grid, grid, step
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import Asked, Steps, added, small_table, taking
from symprob.inference.finite.arguments.families import choose
from symprob.inference.finite.arguments.grids import cell, long_grid, point
from symprob.inference.finite.circuit import Circuit
from symprob.inference.finite.measures import Chances
from symprob.inference.finite.nodes import Node, cone
from symprob.inference.finite.uses import Uses
from symprob.inference.finite.values import Judge, Value, symbolic
from symprob.inference.finite.weights import Ring
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_MOST_VARIABLES = 5
_MOST_OUTCOMES = 216
_MOST_LISTED = 18
_MOST_PATTERNS = 10_000
Pattern = tuple[tuple[int, ...], ...]
"""For each group of draws, how many are of each kind."""


def sample_space(asked: Asked) -> Steps | None:
    problem = asked.problem
    variables = [v for v in problem.variables(asked.event) if not isinstance(v.law, Determined)]
    if len(variables) > _MOST_VARIABLES:
        return None
    space, names = small_table(problem, variables, _MOST_OUTCOMES), point(variables)
    favourable = small_table(problem.given(asked.event), variables, _MOST_OUTCOMES) if asked.value != 0 else {}
    if len(set(space.values())) == 1:
        lines = [listed(abridged(map(point, favourable), _MOST_LISTED), "{}")] if favourable else []
        whole = (
            [step("finite.space", listed(map(point, space), "{}"), names=names, detail=True)] if len(space) <= 8 else []
        )
        words = {"names": names, "size": len(space), "favourable": len(favourable), "event": problem.show(asked.event)}
        counted = step("finite.favourable", *lines, **words) if favourable else step("finite.no_outcome", **words)  # type: ignore[arg-type]
        return [*whole, counted, asked.ending("finite.classical", quotient(len(favourable), len(space)))]
    if not favourable:
        return [asked.ending("finite.impossible_event", names=names)]
    if len(favourable) > _MOST_LISTED:
        return None
    rows = [[*key, _path(asked, variables, key), space[key]] for key in favourable]
    table = long_grid([*variables, phrase("finite.product"), phrase("finite.probability")], rows, _MOST_LISTED)
    listing = step("finite.outcomes", table, event=problem.show(asked.event))
    return [listing, asked.ending("finite.add_outcomes", added([space[key] for key in favourable], 10))]


def _path(asked: Asked, variables: Sequence[Variable], key: Sequence[sp.Basic]) -> Formula:
    """The outcome's probability as a product along the tree; a joint table is one stage."""
    ends = [
        p for p, v in enumerate(variables, 1) if isinstance(v.law, Draw) or not set(v.siblings) & set(variables[p:])
    ]
    reached = [asked.about(taking(variables[:end], key[:end])).value for end in ends]
    return product(sp.factor(now / before) for now, before in zip(reached, [1, *reached], strict=False))


def _splits(total: int, limits: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The ways to share the total among kinds with these limits."""
    if total == 0 or not limits:
        yield from [(0,) * len(limits)] if total == 0 else []
        return
    for first in range(min(total, limits[0]), max(total - sum(limits[1:]), 0) - 1, -1):
        yield from ((first, *rest) for rest in _splits(total - first, limits[1:]))


class _Kinds:
    """An event about one pool, with its draws in groups that it treats alike and its values in kinds."""

    def __init__(self, problem: Problem, event: sp.Basic) -> None:
        circuit = Circuit(problem.variables(event), Judge(problem.ranges), Ring(64), {})
        self.root = circuit.node(event)
        self.nodes, self.groups = cone([self.root]), list[list[Node]]()
        if len(circuit.pools) != 1:
            return
        (self.pool,) = circuit.pools.values()
        uses = Uses([self.root], self.pool.members, signed=False)
        members = [member for member in self.pool.members if uses.exits[member]]
        held = self.pool.weights if self.pool.urn is None else self.pool.urn.function
        if (
            len(members) != sum(node.role == "source" for node in self.nodes)
            or callable(held)
            or not all(isinstance(w, int) for w in held)
        ):
            return
        alike: dict[object, list[Node]] = {}
        for member in members:
            alike.setdefault(uses.signature(member, self.pool.values), []).append(member)
        self.groups, self.classes = list(alike.values()), uses.classes(members, self.pool.values)
        self.sizes = [sum(held[place] for place in kind) for kind in self.classes]

    def happens(self, pattern: Pattern) -> bool:
        values: dict[Node, Value] = {}
        for group, counts in zip(self.groups, pattern, strict=True):
            drawn = (
                self.pool.values[kind[0]]
                for kind, count in zip(self.classes, counts, strict=True)
                for _ in range(count)
            )
            values |= zip(group, drawn, strict=True)
        for node in self.nodes:
            if node.role != "source":
                inputs = [values.get(part, part.function) for part in node.inputs]
                values[node] = node.function.of(inputs) if node.role == "fold" else node.function(*inputs)
        return values[self.root] is True

    def patterns(self) -> Iterator[Pattern]:
        limits = self.sizes if self.pool.urn else [len(self.pool.members)] * len(self.sizes)
        for pattern in combinations_of(*(_splits(len(group), limits) for group in self.groups)):
            if all(sum(column) <= limit for column, limit in zip(zip(*pattern, strict=True), limits, strict=True)):
                yield pattern

    def ways(self, pattern: Pattern) -> tuple[list[Formula], int]:
        """The number of equally likely outcomes with the pattern, as factors and as a number."""
        factors, number, left = [], 1, list(self.sizes)
        for counts in pattern:
            if self.pool.urn is None:
                orders = [function("factorial", count) for count in counts if count > 1]
                factors.append(
                    function("factorial", sum(counts)) / product(orders)
                    if orders
                    else function("factorial", sum(counts))
                )
                number *= math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
            for place, count in enumerate(counts):
                if count and self.pool.urn:
                    factors.append(choose(left[place], count))
                    number, left[place] = number * math.comb(left[place], count), left[place] - count
                elif count and left[place] > 1:
                    factors.append(show(left[place]) ** count)
                    number *= left[place] ** count
        return factors, number

    def outcomes(self) -> tuple[Formula, int]:
        """How many equally likely outcomes there are in all."""
        left, factors, number = sum(self.sizes), [], 1
        if self.pool.urn is None:
            draws = sum(map(len, self.groups))
            return show(left) ** draws, left**draws
        for size in map(len, self.groups):
            factors.append(choose(left, size))
            number, left = number * math.comb(left, size), left - size
        return product(factors), number

    def written(self, counts: Sequence[int]) -> Formula:
        names = ([symbolic(self.pool.values[place]) for place in kind] for kind in self.classes)
        shown = (show(name[0]) if len(name) == 1 else listed(abridged(name, 4), "{}") for name in names)
        return listed(relation(name, ":", count) for name, count in zip(shown, counts, strict=True) if count)


def patterns(asked: Asked) -> Steps | None:
    kinds = _Kinds(asked.problem, asked.event)
    if (
        not kinds.groups
        or len(kinds.groups) > 4
        or max(map(len, kinds.groups)) < 2
        or len(variables_in(asked.event)) > 60
    ):
        return None
    (everything, size), rule = kinds.outcomes(), "finite.hands" if kinds.pool.urn else "finite.sequences"
    opening = step(rule, relation(everything, "=", size), draws=listed(map(len, kinds.groups)), items=sum(kinds.sizes))
    if _number_of_patterns(kinds) > _MOST_PATTERNS:
        return None if kinds.pool.urn is None else [opening, *_kind_by_kind(asked, kinds, size)]
    shapes: Counter[object] = Counter()
    examples: dict[object, Pattern] = {}
    for pattern in filter(kinds.happens, kinds.patterns()):
        shape = tuple(sorted(column for column in zip(kinds.sizes, *pattern, strict=True) if any(column[1:])))
        shapes[shape] += 1
        examples.setdefault(shape, pattern)
    if not shapes:
        return [asked.ending("finite.impossible_event", names=point(variables_in(asked.event)))]
    rows, products = [], []
    for shape, pattern in examples.items():
        factors, number = kinds.ways(pattern)
        rows.append([*map(kinds.written, pattern), shapes[shape], relation(product(factors), "=", number)])
        products.append(show(shapes[shape]) * number if shapes[shape] > 1 else show(number))
    header = [*[phrase("finite.pattern")] * len(kinds.groups), phrase("finite.alike"), phrase("finite.ways")]
    if max(shapes.values()) == 1:
        header, rows = [*header[:-2], header[-1]], [[*row[:-2], row[-1]] for row in rows]
    rule = "finite.patterns" if max(shapes.values()) == 1 else "finite.patterns_alike"
    table = step(rule, long_grid(header, rows, 10), event=asked.problem.show(asked.event))
    return [opening, table, asked.ending("finite.classical", added(products, 10) / size)]


def _number_of_patterns(kinds: _Kinds) -> int:
    number = 1
    for size in map(len, kinds.groups):
        ways = [1] + [0] * size
        for limit in kinds.sizes:
            most = limit if kinds.pool.urn else size
            ways = [sum(ways[max(0, total - most) : total + 1]) for total in range(size + 1)]
        number *= ways[-1]
    return number


def _kind_by_kind(asked: Asked, kinds: _Kinds, size: int) -> Steps:
    sizes, k = listed(abridged(kinds.sizes)), [sp.Symbol(f"k_{j}") for j in (1, 2, len(kinds.sizes))]
    ways = product(
        abridged(
            [choose(kinds.sizes[0], k[0]), choose(kinds.sizes[1], k[1]), 0, 0, 0, choose(kinds.sizes[-1], k[2])], 4
        )
    )
    favourable = asked.value * size
    words = {"kinds": len(kinds.sizes), "sizes": sizes, "ways": ways, "favourable": favourable}
    return [
        step("finite.kind_by_kind", event=asked.problem.show(asked.event), **words),
        asked.ending("finite.classical", quotient(favourable, size)),
    ]


def value_square(problem: Problem, variables: Sequence[Variable], quantity: sp.Basic, space: Chances) -> Grid:
    """The quantity's value at each pair of values of two variables."""
    values = {key[:2]: cell(quantity, key[2]) for key in space}
    down, across = (list(dict.fromkeys(key[side] for key in values)) for side in (0, 1))
    across = sorted(across) if all(value.is_number for value in across) else across
    corner = phrase("finite.corner", down=variables[0], across=variables[1])
    return grid([corner, *across], [[x, *(values.get((x, y), Text("–")) for y in across)] for x in down])


def value_list(problem: Problem, quantities: Sequence[sp.Basic], space: Chances) -> Grid:
    header = [*map(problem.show, quantities), Name("P")]
    return grid(header, [[*map(cell, quantities, key), chance] for key, chance in space.items()])
