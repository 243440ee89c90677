"""Random paths of sequences and processes, on which every quantity is evaluated straight from its definition."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.importance_sampler import GENERATORS
from symprob.checking.plans.chain_rule import conditional_laws
from symprob.checking.plans.conditional_laws import ConditionalLaw
from symprob.errors import Unsolved
from symprob.exact.logic import substituted
from symprob.families.copies import Copies
from symprob.families.discrete import NegativeBinomial
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch, Table
from symprob.families.processes import NOW, MarkovChain, Recursion
from symprob.model.process_terms import ArrivalTime, CountBy, FirstIndex
from symprob.model.sequence_terms import Aggregate, DistinctCount, OrderStatistic, ProductOfTerms, SequenceTerm
from symprob.model.variables import Variable, draw
from symprob.thresholds.checking import PATH_CELLS, PATH_VALUES

_EXPLODED = 1e12


@lru_cache(maxsize=8)
def _cells_of_uniform_numbers(law: Distribution) -> tuple[ConditionalLaw, Array]:
    """The way from uniform numbers to the values of a fixed law, and the probability of each equal cell of them."""
    if law.free_symbols or law.dimension > 1:
        raise Unsolved("checking.no_method")
    (source,) = conditional_laws(law, draw(law, [("X", None)]))
    middles = source.draw_values(ArrayEvaluator({}), (np.arange(PATH_CELLS) + 0.5) / PATH_CELLS, 0)
    weights = np.broadcast_to(np.nan_to_num(np.exp(middles.log_weights)), PATH_CELLS)
    if not abs(weights.mean() - 1) < 1e-3:
        raise Unsolved("checking.evidence_missed")
    return source, weights / weights.sum()


class SimulatedPaths(ArrayEvaluator):
    """Evaluates an expression on `size` paths. Those marked `cut` needed a term past the `horizon`."""

    def __init__(self, size: int, horizon: int, seed: int = 0) -> None:
        super().__init__({})
        self.size, self.horizon, self.rng = size, horizon, np.random.default_rng(seed)
        self.cut = np.zeros(size, bool)
        self._terms: dict[Variable, list[Array]] = {}
        self._running: dict[tuple[Any, ...], tuple[list[Array], Iterator[Array]]] = {}

    def column(self, node: sp.Basic) -> Array:
        return np.broadcast_to(self(node), self.size).astype(float)

    def _evaluate(self, node: sp.Basic) -> Array:
        if isinstance(node, SequenceTerm | ArrivalTime):
            return self._term_at(node.args[0], self.column(node.args[1]))
        if isinstance(node, CountBy):
            return self._count_by(node.process, self.column(node.place))
        if isinstance(node, FirstIndex):
            return self._first_index(node)
        if isinstance(node, Aggregate):
            return self._aggregate(node)
        if isinstance(node, Variable):
            return self._drawn(node.law, {})
        return super()._evaluate(node)

    def _drawn(self, law: Distribution, place: dict[sp.Basic, sp.Basic]) -> Array:
        def column(parameter: sp.Basic) -> Array:
            return self.column(substituted(parameter, place))

        if isinstance(law, Switch):
            return np.where(column(law.condition), self._drawn(law.then, place), self._drawn(law.otherwise, place))
        # A generation of no parents has no offspring.
        is_extinct = isinstance(law, NegativeBinomial) and column(law.r) == 0
        if type(law).__name__ in GENERATORS and np.logical_or(column(law.requirement()), is_extinct).all():
            # A population that has exploded is held at a size that the generators can take.
            parameters = np.array([*map(column, law.parameters)])
            held = np.minimum(parameters, _EXPLODED) if law.discrete else parameters
            self.cut |= (held < parameters).any(0)
            return GENERATORS[type(law).__name__](self.rng, *held, self.size).astype(float)
        outcomes = law.outcomes() if law.dimension == 1 and (isinstance(law, Table) or not law.free_symbols) else None
        if outcomes is None or len(outcomes) > PATH_VALUES:
            source, chances = _cells_of_uniform_numbers(law)
            cells = self.rng.choice(PATH_CELLS, self.size, p=chances)
            return source.draw_values(self, (cells + self.rng.random(self.size)) / PATH_CELLS, 0).values
        found, left = np.zeros(self.size), self.rng.random(self.size)
        for value, chance in outcomes:
            found, left = np.where(left >= 0, column(value), found), left - column(chance)
        return found

    def _term_at(self, sequence: Variable, indices: Array) -> Array:
        found = np.full(self.size, np.nan)
        self.cut |= ~(indices <= self.horizon)
        for index in np.unique(indices[indices <= self.horizon]):
            found = np.where(indices == index, self._term(sequence, int(index)), found)
        return found

    def _term(self, sequence: Variable, index: int) -> Array:
        terms, first = self._terms.setdefault(sequence, []), getattr(sequence.law, "first", 1)
        while first + len(terms) <= index:
            terms.append(self._next_term(sequence, terms))
        return terms[index - first] if index >= first else np.full(self.size, np.nan)

    def _next_term(self, sequence: Variable, earlier: list[Array]) -> Array:
        law = sequence.law
        if isinstance(law, Copies):
            if not law.replacement:
                raise Unsolved("checking.no_method")
            return self._drawn(law.law, {})
        if isinstance(law, Recursion):
            if len(earlier) < len(law.initial):
                return self.column(law.initial[len(earlier)])
            return self._drawn(law.rule, {NOW: sp.Integer(law.first + len(earlier)), law.itself: sequence})
        if isinstance(law, MarkovChain):
            return self._next_state(law, earlier)
        gap = self.rng.exponential(1 / self.column(law.parameters[0]))
        return earlier[-1] + gap if earlier else gap

    def _next_state(self, law: MarkovChain, earlier: list[Array]) -> Array:
        def drawn_from(chances: dict[sp.Basic, sp.Expr]) -> Array:
            return self._drawn(Table.of_values(chances), {})

        if not earlier:
            return drawn_from(law.start or dict.fromkeys(law.states, sp.Rational(1, len(law.states))))
        if sum(map(len, law.rows.values())) > PATH_VALUES // 4:
            raise Unsolved("checking.too_large")
        return np.select([earlier[-1] == self(state) for state in law.rows], list(map(drawn_from, law.rows.values())))

    def _count_by(self, process: Variable, time: Array) -> Array:
        count = np.zeros(self.size)
        for number in range(1, self.horizon):
            if not (arrived := self._term(process, number) <= time).any():
                break
            count += arrived
        self.cut |= arrived
        return count

    def _first_index(self, node: FirstIndex) -> Array:
        low, high, found = self.column(node.low), self.column(node.high), np.full(self.size, np.inf)
        for index in range(int(min(low.min(), self.horizon)), self.horizon // 2):
            if not (waiting := np.isinf(found) & (index <= high)).any():
                break
            found[waiting & (index >= low) & (self.column(node.at(index)) == 1)] = index
        self.cut |= np.isinf(found) & (high >= self.horizon // 2)
        return found

    def _aggregate(self, node: Aggregate) -> Array:
        is_extreme = isinstance(node, OrderStatistic) and (node.is_least or node.is_greatest)
        if not node.low.is_Integer or (isinstance(node, OrderStatistic) and not is_extreme):
            raise Unsolved("checking.no_method")
        key = type(node), node.body, node.low, is_extreme and node.is_least
        values, later = self._running.setdefault(key, ([], self._running_values(node)))
        high = self.column(node.high)
        self.cut |= high > self.horizon // 2
        counts, found = np.clip(np.minimum(high, self.horizon // 2) - int(node.low) + 1, 0, None), np.zeros(self.size)
        for count in map(int, np.unique(counts)):
            while len(values) <= count:
                values.append(next(later))
            found = np.where(counts == count, values[count], found)
        return found

    def _running_values(self, node: Aggregate) -> Iterator[Array]:
        """The aggregate of no terms, of one, of two and so on."""
        join: Any = np.add
        value: Array = 0.0
        if isinstance(node, OrderStatistic):
            join, value = (np.fmin if node.is_least else np.fmax), np.nan
        elif isinstance(node, ProductOfTerms):
            join, value = np.multiply, 1.0
        codes: dict[float, int] = {}
        seen = np.zeros((self.size, PATH_VALUES if isinstance(node, DistinctCount) else 0), bool)
        for index in range(int(node.low), self.horizon + 2):
            yield value
            term = self.column(node.at(index))
            if isinstance(node, DistinctCount):
                different, places = np.unique(term, return_inverse=True)
                cells = np.arange(self.size), np.array([codes.setdefault(x, len(codes)) for x in different])[places]
                if len(codes) > PATH_VALUES:
                    raise Unsolved("checking.too_large")
                term, seen[cells] = ~seen[cells], True
            value = join(value, term)
