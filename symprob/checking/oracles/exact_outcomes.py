"""A table of outcomes with exact weights, on which expressions are evaluated a column at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import sympy as sp
from flint import fmpq
from sympy.core.relational import Relational

from symprob.checking.oracles.oracle import Point
from symprob.checking.verdict import NothingFits
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, any_of, compare

# Work is counted in operations on flint's fractions; one on sympy's expressions costs `SYMPY_COST` of those.
SYMPY_COST = 30

Weight = Any
"""A fraction of flint's where it can be, and otherwise a sympy expression."""


class CountedArithmetic:
    """Operations on exact values, none of them done twice, up to a limited amount of work."""

    def __init__(self, limit: float) -> None:
        self.work, self.limit = 0, limit
        self.results: dict[type, dict[Point, sp.Basic]] = defaultdict(dict)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.limit:
            raise Unsolved("checking.too_large")

    def mapped(self, operation: type, columns: Sequence[Sequence[sp.Basic]]) -> list[sp.Basic]:
        """The operation applied to each row of the columns."""
        rows, results = list(zip(*columns, strict=True)), self.results[operation]
        fresh = set(rows).difference(results)
        self.spend(len(columns) * (len(rows) + SYMPY_COST * len(fresh)) // 2)
        results.update((row, _apply(operation, row)) for row in fresh)
        return [results[row] for row in rows]


def _apply(operation: Any, operands: Point) -> sp.Basic:
    try:
        if issubclass(operation, Relational):
            return compare(operands[0], operation.rel_op, operands[1])
        joined = {sp.And: all_of, sp.Or: any_of}.get(operation)
        return joined(operands) if joined else operation(*operands)
    except (TypeError, ValueError, ZeroDivisionError):
        # The branch of a choice that is not taken may have no value.
        return sp.nan


def _sum(weights: Sequence[Weight]) -> Weight:
    return sum(weights, fmpq()) if all(isinstance(weight, fmpq) for weight in weights) else sp.Add(*weights)


class ExactOutcomes:
    """A `table` from the values of some symbols to their weights, none of which is zero."""

    def __init__(
        self, symbols: Sequence[sp.Symbol], rows: Iterable[tuple[Point, Weight]], arithmetic: CountedArithmetic
    ) -> None:
        groups = defaultdict(list)
        for point, weight in rows:
            groups[point].append(weight)
        if not groups:
            raise NothingFits()
        self.table = {point: group[0] if len(group) == 1 else _sum(group) for point, group in groups.items()}
        self.rational = all(isinstance(weight, fmpq) for weight in self.table.values())
        self.arithmetic = arithmetic
        columns = zip(*self.table, strict=True)
        self._columns: dict[sp.Basic, Sequence[sp.Basic]] = dict(zip(symbols, columns, strict=True))

    def column(self, node: sp.Basic) -> Sequence[sp.Basic]:
        """An expression's value at each outcome."""
        if node not in self._columns:
            if not node.args or node.is_number:
                return [node] * len(self.table)
            self._columns[node] = self.arithmetic.mapped(node.func, [*map(self.column, node.args)])
        return self._columns[node]

    def rows(self, parts: Sequence[sp.Basic], factor: sp.Expr) -> Iterator[tuple[Point, Weight]]:
        """The values of some expressions at each outcome, and its weight times a factor, unless that is zero."""
        factors = self.column(factor)
        nonzero_factors = {f: fmpq(f.p, f.q) if f.is_Rational else f for f in set(factors) - {sp.S.Zero}}
        plain = self.rational and all(f.is_Rational for f in nonzero_factors)
        self.arithmetic.spend(len(factors) * (2 if plain else SYMPY_COST))
        points = zip(*map(self.column, parts), strict=True) if parts else repeat(())
        rows = zip(points, self.table.values(), factors, strict=False)
        return ((point, weight * nonzero_factors[f]) for point, weight, f in rows if f in nonzero_factors)

    def total(self, quantity: sp.Expr) -> sp.Expr:
        """The sum of a quantity times the weights."""
        return sp.S(_sum([weight for _, weight in self.rows([], quantity)]))
