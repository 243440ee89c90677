"""Running a circuit: the cases branch at each source, and merge when they agree in all that still matters."""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, compress, islice, repeat
from operator import add, mul

from flint import fmpz_mpoly, fmpz_poly

from symprob import limits
from symprob.errors import Unsolved
from symprob.inference.finite.engine.kernels import check_size
from symprob.inference.finite.engine.nodes import Node
from symprob.inference.finite.engine.operations import same
from symprob.inference.finite.engine.plan import HISTORY, Instruction, planned
from symprob.inference.finite.engine.values import Value
from symprob.inference.finite.engine.weights import Rows, Weight, common_factor, common_multiple, divided

_WIDEST_CARRIED_TERM = 2_000
_BATCH = 256


class Budget:
    """A share of the rows that one table may have. Time is more generous, so that a slow machine seldom differs."""

    def __init__(self, share: float) -> None:
        self.share, self.deadline = share, time.process_time() + limits.FINITE_SECONDS * share**0.5

    def check(self, rows: int, bits: float = 0) -> None:
        """Refuse to go on to a table of this size, or once the time is up."""
        check_size(rows, bits, self.share)
        if time.process_time() > self.deadline:
            raise Unsolved("finite.much_work", count=rows, limit=limits.FINITE_SECONDS)


class _CannotCarry(Exception):
    """The weights have symbols in them, or the total's values are too far apart for a polynomial."""


class _Cases:
    """A table of cases by columns. A case's weight is `weights` times `factors`, with its exponent up by `shifts`."""

    def __init__(self, budget: Budget, *, best: bool) -> None:
        self.budget, self.best = budget, best
        self.columns: dict[Hashable, list[Value]] = {HISTORY: [()]}
        self.weights: list[Weight] = [1]
        self.factors: list[Weight] = [1]
        self.shifts: list[int] | None = None
        self.denominator: Weight = 1
        self.least_total = 0
        self.carrying = self.uneven = False

    def column(self, key: Hashable) -> Iterable[Value]:
        return self.columns[key] if key in self.columns else repeat(key.function, len(self.weights))  # type: ignore[attr-defined]

    def apply(self, order: Instruction) -> None:
        columns = [self.column(key) for key in order.inputs]
        self.columns[order.result] = list(columns[0] if order.function is same else map(order.function, *columns))
        self.budget.check(len(self.weights))

    def keep(self, order: Instruction) -> None:
        kept = self.columns[order.inputs[0]]
        if not all(kept):
            self._reshape(lambda column: compress(column, kept))

    def _reshape(self, change: Callable[[list[Value]], Iterable[Value]]) -> None:
        self.columns = {key: list(change(column)) for key, column in self.columns.items()}
        self.weights, self.factors = list(change(self.weights)), list(change(self.factors))
        self.shifts = self.shifts and list(change(self.shifts))

    def _branch(self, counts: list[int]) -> None:
        self.budget.check(sum(counts) * max(len(self.columns), 12) // 12)
        self._reshape(lambda column: chain.from_iterable(map(repeat, column, counts)))

    def draw(self, order: Instruction) -> None:
        self.merge()
        keys = list(zip(*map(self.column, order.inputs), strict=True)) if order.inputs else [()] * len(self.weights)
        laws: dict[tuple[Value, ...], Rows] = {}
        count = listed = 0
        for key, uses in Counter(keys).items():
            laws[key] = order.function(*key)
            self.budget.check(count := count + uses * len(laws[key].values))
            self.budget.check(listed := listed + len(laws[key].values), _bits(laws[key].denominator))
        common = common_multiple(rows.denominator for rows in laws.values())
        self.budget.check(listed, _bits(common))
        scaled = {}
        for key, rows in laws.items():
            scale = divided(common, rows.denominator)
            scaled[key] = rows.weights if scale == 1 else [weight * scale for weight in rows.weights]
        self._branch([len(scaled[key]) for key in keys])
        self.columns[order.result] = list(chain.from_iterable(laws[key].values for key in keys))
        self.factors = list(chain.from_iterable(map(scaled.__getitem__, keys)))
        self.denominator *= common
        self.uneven = len(laws) > 2 and any(rows.denominator != common for rows in laws.values())

    def carry(self, order: Instruction) -> None:
        terms = list(self.column(order.inputs[0]))
        least = min(terms, default=0)
        if max(terms, default=0) - least > _WIDEST_CARRIED_TERM:
            raise _CannotCarry
        self.carrying, self.least_total = True, self.least_total + least
        self.shifts = list(map(add, self.shifts or repeat(0), (term - least for term in terms)))

    def unfold(self, order: Instruction) -> None:
        self.merge()
        totals = [
            [(k, int(c)) for k, c in enumerate(fmpz_poly(weight).coeffs(), self.least_total) if c]
            for weight in self.weights
        ]
        self.carrying = False
        self._branch(list(map(len, totals)))
        self.columns[order.result] = [total for pairs in totals for total, _ in pairs]
        self.weights = [weight for pairs in totals for _, weight in pairs]

    def merge(self) -> None:
        if not self.weights:
            return
        if self.carrying and fmpz_mpoly in map(type, chain(self.factors, self.weights, [self.denominator])):
            raise _CannotCarry
        weights: Iterable[Weight] = map(mul, self.weights, self.factors)
        if self.shifts is not None:
            weights = map(fmpz_poly.left_shift, map(fmpz_poly, weights), self.shifts)
        merged: dict[tuple[Value, ...], Weight] = {}
        rows = zip(zip(*self.columns.values(), strict=True), weights, strict=True)
        while batch := list(islice(rows, _BATCH)):
            for key, weight in batch:
                merged[key] = merged[key] + weight if key in merged else weight
            self.budget.check(len(merged), _bits(weight))
        merged = {key: weight for key, weight in merged.items() if weight != 0}
        if self.best:
            merged = _undominated(merged)
        columns = zip(*merged, strict=True) if merged else repeat(())
        self.columns = dict(zip(self.columns, map(list, columns), strict=False))
        self.weights, self.factors, self.shifts = list(merged.values()), [1] * len(merged), None
        if self.uneven:
            self._reduce()

    def _reduce(self) -> None:
        """Cancel the factor that a common denominator of many laws leaves in all the weights."""
        shared, self.uneven = self.denominator, False
        for weight in self.weights:
            if (
                shared := common_factor(shared, int(weight.content()) if isinstance(weight, fmpz_poly) else weight)
            ) == 1:
                return
        self.weights = [w // shared if isinstance(w, fmpz_poly) else divided(w, shared) for w in self.weights]
        self.denominator = divided(self.denominator, shared)


def _bits(weight: Weight) -> int:
    """About how much memory a weight takes."""
    if isinstance(weight, int):
        return weight.bit_length()
    return len(weight) * (64 + weight.height_bits() if isinstance(weight, fmpz_poly) else 256)


def _undominated(merged: dict[tuple[Value, ...], Weight]) -> dict[tuple[Value, ...], Weight]:
    """Viterbi's argument: a history that leads to one state alone loses to any heavier one that reaches that state."""
    if not all(isinstance(weight, int) and weight > 0 for weight in merged.values()):
        return merged
    states = Counter(key[0] for key in merged)
    heaviest: dict[tuple[Value, ...], int] = {}
    for key, weight in merged.items():
        heaviest[key[1:]] = max(weight, heaviest.get(key[1:], 0))
    return {key: weight for key, weight in merged.items() if states[key[0]] > 1 or weight == heaviest[key[1:]]}


def swept(outputs: Sequence[Node], filters: Sequence[Node], budget: Budget, *, best: bool = False) -> Rows:
    """The joint rows of the outputs where the filters all hold. `best` may leave out all but the likeliest."""
    if any(node.role == "constant" and not node.function for node in filters):
        return Rows([], [])
    try:
        return _run(outputs, filters, _Cases(budget, best=best), carry=not best)
    except _CannotCarry:
        return _run(outputs, filters, _Cases(budget, best=best), carry=False)


def _run(outputs: Sequence[Node], filters: Sequence[Node], cases: _Cases, *, carry: bool) -> Rows:
    plan, recorded = planned(outputs, filters, carry=carry)
    last = {key: place for place, order in enumerate(plan) for key in (order.result, *order.inputs)}
    last[HISTORY] = len(plan)
    for place, order in enumerate(plan):
        getattr(cases, order.action)(order)
        for key in (order.result, *order.inputs):
            if last[key] == place:
                cases.columns.pop(key, None)
        if not cases.weights:
            return Rows([], [])
    cases.merge()
    histories = cases.columns[HISTORY]
    if recorded != list(outputs):
        places = {node: place for place, node in enumerate(recorded)}
        histories = [tuple(row[places[n]] if n in places else n.function for n in outputs) for row in histories]
    return Rows(histories, cases.weights, cases.denominator)
