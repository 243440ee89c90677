"""The table of variable elimination: cases branch at each source, and merge when their columns agree."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import chain, compress, islice, repeat
from operator import add, mul

import sympy as sp
from flint import fmpz_mpoly, fmpz_poly

from symprob import limits
from symprob.errors import Unsolved
from symprob.inference.finite.engine.conditional_tables import check_table_size
from symprob.inference.finite.engine.native_values import Value
from symprob.inference.finite.engine.nodes import Node
from symprob.inference.finite.engine.weights import (
    Weight,
    WeightedValues,
    common_factor,
    common_multiple,
    exact_quotient,
)
from symprob.thresholds import finite as thresholds

HISTORY = "history"
"""The column that holds the outputs computed so far."""
# The unit of the limit on work is one operation on a small integer. These say what other work counts as.
_OVERHEAD = 20
_COSTS = {int: 1, bool: 1, str: 1, tuple: 2, Fraction: 12}
_SYMBOLIC_COST = 400
_BITS_AN_OPERATION = 6_000


class EliminationBudget:
    """A share of the rows that one table may have, and of the work. Work is counted, so all machines agree."""

    def __init__(self, share: float) -> None:
        self.share, self.left = share, limits.FINITE_OPERATIONS * share**0.5

    def check(self, rows: int, bits: float = 0) -> None:
        """Refuse to go on to a table of this size."""
        check_table_size(rows, bits, self.share)

    def spend(self, rows: int, cost: float = 1) -> None:
        """Count an operation on some rows, each as costly as `cost` operations on small integers."""
        self.left -= _OVERHEAD + rows * cost
        if self.left < 0:
            raise Unsolved("finite.much_work", limit=limits.FINITE_OPERATIONS)


class CannotCarry(Exception):
    """The weights have symbols in them, or the total's values are too far apart for a polynomial."""


class CaseTable:
    """Cases by columns. A case's weight is `weights` times `factors`, with its exponent up by `shifts`.

    With `best`, a history that cannot be the likeliest may be dropped.
    """

    def __init__(self, budget: EliminationBudget, *, best: bool) -> None:
        self.budget, self.best = budget, best
        self.columns: dict[Hashable, list[Value]] = {HISTORY: [()]}
        self.weights: list[Weight] = [1]
        self.factors: list[Weight] | None = None
        self.shifts: list[int] | None = None
        self.denominator: Weight = 1
        self.least_total = 0
        self.carrying = self.uneven = False

    def column(self, node: Node) -> Iterable[Value]:
        return repeat(node.function, len(self.weights)) if node.role == "constant" else self.columns[node]

    def apply(self, key: Hashable, function: Callable[..., Value], *columns: Iterable[Value]) -> None:
        lasts = [column[-1] for column in columns if isinstance(column, list) and column]
        self.budget.spend(len(self.weights), max(map(_value_cost, lasts), default=1))
        self.columns[key] = list(map(function, *columns))

    def keep(self, test: Node) -> None:
        """Drop the cases in which the test is false."""
        if not all(self.columns[test]):
            self._select_cases(list(compress(range(len(self.weights)), self.columns[test])))

    def _select_cases(self, places: Sequence[int]) -> None:
        self.budget.spend(len(places), len(self.columns) / 4)
        self.columns = {key: [column[place] for place in places] for key, column in self.columns.items()}
        self.weights = [self.weights[place] for place in places]
        self.factors = self.factors and [self.factors[place] for place in places]
        self.shifts = self.shifts and [self.shifts[place] for place in places]

    def _branch(self, counts: list[int]) -> None:
        self.budget.check(sum(counts) * max(len(self.columns), 12) // 12)
        self._select_cases(list(chain.from_iterable(map(repeat, range(len(counts)), counts))))

    def work(self, source: Node) -> float:
        """A guess at the work of drawing the source, counted in cases with short weights."""
        length = 1 + sum(map(bits_in_weight, self.weights[:1])) / thresholds.BITS_THAT_DOUBLE_WIDTH
        return len(self.weights) * length * math.exp2(min(source.bits, 100))

    def draw(self, source: Node) -> None:
        """Branch into the values of the source; the cases have just been merged."""
        numbers: dict[tuple[Value, ...], int] = {} if source.inputs else {(): 0}
        keys = zip(*map(self.column, source.inputs), strict=True)
        picks = [numbers.setdefault(key, len(numbers)) for key in keys] if source.inputs else [0] * len(self.weights)
        laws: list[WeightedValues] = []
        count = listed = 0
        for key, uses in zip(numbers, Counter(picks).values(), strict=False):
            rows = source.function(*key)
            laws.append(rows)
            count, listed = count + uses * len(rows.values), listed + len(rows.values)
            self.budget.check(count)
            self.budget.check(listed, bits_in_weight(rows.denominator))
            self.budget.spend(len(rows.values), 6 + _weight_cost(rows.denominator))
        common = common_multiple(rows.denominator for rows in laws)
        self.budget.check(listed, bits_in_weight(common))
        scales = [exact_quotient(common, rows.denominator) for rows in laws]
        scaled = [r.weights if s == 1 else [w * s for w in r.weights] for r, s in zip(laws, scales, strict=True)]
        self._branch([len(scaled[pick]) for pick in picks])
        self.columns[source] = [value for pick in picks for value in laws[pick].values]
        if any(weight != 1 for weights in scaled for weight in weights):
            self.factors = [weight for pick in picks for weight in scaled[pick]]
        self.denominator *= common
        self.uneven = len(laws) > 2 and any(scale != 1 for scale in scales)

    def carry(self, term: Node) -> None:
        """Add a term to a total that the weights hold as the exponent of a polynomial."""
        terms = list(self.column(term))
        least = min(terms, default=0)
        if max(terms, default=0) - least > thresholds.WIDEST_CARRIED_TERM:
            raise CannotCarry
        self.carrying, self.least_total = True, self.least_total + least
        self.shifts = list(map(add, self.shifts or repeat(0), (term - least for term in terms)))

    def unfold(self, total: Node) -> None:
        """Branch into the values of the total that was carried."""
        self.merge()
        totals = [
            [(k, int(c)) for k, c in enumerate(fmpz_poly(weight).coeffs(), self.least_total) if c]
            for weight in self.weights
        ]
        self.carrying = False
        self._branch(list(map(len, totals)))
        self.columns[total] = [value for pairs in totals for value, _ in pairs]
        self.weights = [weight for pairs in totals for _, weight in pairs]

    def merge(self) -> None:
        """Make one case of those that agree in every column."""
        if self.carrying and fmpz_mpoly in map(type, chain(self.factors or (), self.weights, [self.denominator])):
            raise CannotCarry
        weights: Iterable[Weight] = map(mul, self.weights, self.factors) if self.factors else self.weights
        if self.shifts:
            weights = map(_shift_exponent, weights, self.shifts)
        merged: dict[tuple[Value, ...], Weight] = {}
        rows = zip(zip(*self.columns.values(), strict=True), weights, strict=True)
        while batch := list(islice(rows, thresholds.ROWS_BETWEEN_CHECKS)):
            for key, weight in batch:
                merged[key] = merged[key] + weight if key in merged else weight
            self.budget.check(len(merged), bits_in_weight(weight))
            self.budget.spend(len(batch), 2 + len(key) / 4 + _weight_cost(weight))
        if not all(merged.values()):
            merged = {key: weight for key, weight in merged.items() if weight}
        if self.best:
            merged = _likeliest_histories(merged)
        columns = zip(*merged, strict=True) if merged else repeat(())
        self.columns = dict(zip(self.columns, map(list, columns), strict=False))
        self.weights, self.factors, self.shifts = list(merged.values()), None, None
        if self.uneven:
            self._cancel_common_factor()

    def _cancel_common_factor(self) -> None:
        """Cancel the factor that a common denominator of many laws leaves in all the weights."""
        shared, self.uneven = self.denominator, False
        for weight in self.weights:
            shared = common_factor(shared, int(weight.content()) if isinstance(weight, fmpz_poly) else weight)
            if shared == 1:
                return
        self.weights = [w // shared if isinstance(w, fmpz_poly) else exact_quotient(w, shared) for w in self.weights]
        self.denominator = exact_quotient(self.denominator, shared)


def _value_cost(value: Value) -> int:
    return _SYMBOLIC_COST if isinstance(value, sp.Basic) else _COSTS.get(type(value), _COSTS[tuple])


def _weight_cost(weight: Weight) -> float:
    return len(weight) if isinstance(weight, fmpz_mpoly) else bits_in_weight(weight) / _BITS_AN_OPERATION


def _shift_exponent(weight: Weight, shift: int) -> fmpz_poly:
    polynomial = weight if isinstance(weight, fmpz_poly) else fmpz_poly(weight)
    return polynomial.left_shift(shift) if shift else polynomial


def bits_in_weight(weight: Weight) -> int:
    """About how much memory a weight takes."""
    if isinstance(weight, int):
        return weight.bit_length()
    return len(weight) * (64 + weight.height_bits() if isinstance(weight, fmpz_poly) else 256)


def _likeliest_histories(merged: dict[tuple[Value, ...], Weight]) -> dict[tuple[Value, ...], Weight]:
    """Viterbi's argument: a history that leads to one state alone loses to any heavier one that reaches that state."""
    if not all(isinstance(weight, int) and weight > 0 for weight in merged.values()):
        return merged
    states = Counter(key[0] for key in merged)
    heaviest: dict[tuple[Value, ...], int] = {}
    for key, weight in merged.items():
        heaviest[key[1:]] = max(weight, heaviest.get(key[1:], 0))
    return {key: weight for key, weight in merged.items() if states[key[0]] > 1 or weight == heaviest[key[1:]]}
