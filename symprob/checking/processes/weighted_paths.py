"""All the paths of a process that are not negligible, each with its probability in floating point."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, Ranked, compare, indicator, substituted
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution, Outcomes
from symprob.families.listed_laws import Switch
from symprob.families.processes import NOW, MarkovChain, Recursion
from symprob.model.process_terms import CountBy, FirstIndex, PoissonTerm, law_with
from symprob.model.sequence_terms import Aggregate, DistinctCount, OrderStatistic, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.thresholds.checking import NEGLIGIBLE_PATH, PATH_VALUES, RARE_PATH, STEPS_BEFORE_MATRIX, WEIGHTED_PATHS

WEIGHT, _ORIGIN = sp.Dummy("weight"), sp.Dummy("origin")
Columns = dict[sp.Basic, Array]
"""The values of some quantities on each path, and the path's `WEIGHT`."""
NextTerm = Callable[[ArrayEvaluator], tuple[Array, Array]]
"""The values that a term may take and their probabilities, with a column for each path."""


def weighted_paths(expression: sp.Basic, horizon: int) -> Columns:
    """The joint law of what the expression reads off processes; `Unsolved` if that needs too many paths or steps."""
    if expression.has(PoissonTerm):
        return _poisson_counts(expression)
    return _OpenPaths(expression, horizon).followed()


def _poisson_counts(expression: sp.Basic) -> Columns:
    terms = expression.atoms(PoissonTerm)
    processes = ancestry(variables_in(expression))
    if set(processes) != {term.process for term in terms}:
        raise Unsolved("checking.no_method")
    if not all(isinstance(term, CountBy) and term.place.is_number for term in terms):
        raise Unsolved("checking.no_method")
    columns: Columns = {WEIGHT: np.ones(1)}
    latest: dict[Variable, CountBy] = {}
    for term in sorted(terms, key=lambda term: float_value(term.place)):
        before = latest.get(term.process)
        mean = float_value(term.process.law.rate * (term.place - (0 if before is None else before.place)))
        if not NEGLIGIBLE_PATH / RARE_PATH < mean < PATH_VALUES:
            raise Unsolved("checking.too_large")
        counts = np.arange(int(2 * mean) + 100)[:, None]
        masses = np.exp(counts * math.log(mean) - mean - np.vectorize(math.lgamma)(counts + 1))
        columns = _split(columns, term, counts + columns.get(before, 0), masses)
        latest[term.process] = term
    return columns


def _split(columns: Columns, term: sp.Basic, values: Array, chances: Array) -> Columns:
    """Each path continued in every way that is not negligible."""
    if len(values) * len(columns[WEIGHT]) > WEIGHTED_PATHS or np.isnan(chances).any():
        raise Unsolved("checking.too_large")
    values, weights = np.broadcast_arrays(values, chances * columns[WEIGHT])
    branch, path = np.nonzero(weights > NEGLIGIBLE_PATH)
    longer = {key: column[path] for key, column in columns.items()}
    return longer | {term: values[branch, path].astype(float), WEIGHT: weights[branch, path]}


def _merged(columns: Columns) -> Columns:
    """One path for all those that differ only in weight."""
    rows = np.nan_to_num([column for key, column in columns.items() if key is not WEIGHT], nan=math.e)
    order = np.lexsort(rows)
    starts = np.flatnonzero(np.append(True, np.diff(rows[:, order]).any(0)))
    weights = np.add.reduceat(columns[WEIGHT][order], starts)
    return {key: column[order[starts]] for key, column in columns.items()} | {WEIGHT: weights}


def _joined(groups: list[Columns]) -> Columns:
    return {key: np.concatenate([some[key] for some in groups]) for key in groups[0]}


def _outcomes(law: Distribution) -> Outcomes:
    if isinstance(law, Switch):
        then = [(value, Choice(law.condition, chance, 0)) for value, chance in _outcomes(law.then)]
        return then + [(value, Choice(law.condition, 0, chance)) for value, chance in _outcomes(law.otherwise)]
    low, high = law.bounds()
    is_long = low.is_Integer and high.is_Integer and high - low > PATH_VALUES
    if law.dimension > 1 or is_long or (outcomes := law.outcomes()) is None:
        raise Unsolved("checking.no_method")
    return outcomes


def _by_outcomes(outcomes: Outcomes) -> NextTerm:
    def next_term(evaluate: ArrayEvaluator) -> tuple[Array, Array]:
        zeros = np.zeros_like(evaluate(WEIGHT))
        values, chances = (np.array([zeros + evaluate(x) for x in side]) for side in zip(*outcomes, strict=True))
        return values, chances

    if variables_in(sp.Tuple(*outcomes)) or sp.Tuple(*outcomes).has(NOW):
        return next_term
    values, chances = float_rows(outcomes).T[..., None]
    return lambda _: (values, chances)


def _by_matrix(law: MarkovChain, last: sp.Basic) -> NextTerm:
    states = float_rows([law.states]).T
    matrix = float_rows([row.get(to, sp.S.Zero) for row in law.rows.values()] for to in law.states)
    return lambda evaluate: (states, matrix @ (states == evaluate(last)))


class _OpenPaths:
    """The paths on which some quantity is still unknown, and so `nan`.

    A path remembers only its latest terms, its running aggregates, and the quantities that it has settled.
    """

    def __init__(self, expression: sp.Basic, horizon: int) -> None:
        self.horizon = horizon
        self._depths: dict[Variable, int] = {}
        self._running: dict[sp.Basic, tuple[int, sp.Expr]] = {}
        self._readings: dict[sp.Basic, sp.Basic] = {}
        self._laws = {sequence: self._laws_in_turn(sequence) for sequence in ancestry(variables_in(expression))}
        # An aggregate is brought up to date only after all the terms of a step.
        if self._running:
            raise Unsolved("checking.no_method")
        self._add_quantities(expression)
        self._lags = {x: [SequenceTerm(x, NOW - k) for k in range(self._depths.get(x, 0) + 1)] for x in self._laws}
        unknown = [*self._readings, *(term for terms in self._lags.values() for term in terms)]
        self.columns: Columns = {WEIGHT: np.ones(1)} | dict.fromkeys(self._running, np.zeros(1))
        self.columns |= dict.fromkeys(unknown, np.full(1, np.nan))

    def _laws_in_turn(self, sequence: Variable) -> list[NextTerm]:
        """For each time from 0 on; the last holds for all later ones."""
        law, first = sequence.law, getattr(sequence.law, "first", 1)
        if not 0 <= first <= self.horizon:
            raise Unsolved("checking.no_method")
        before = [_by_outcomes([(sp.S.Zero, sp.S.One)])] * first
        if isinstance(law, Copies) and law.replacement:
            return [*before, _by_outcomes(_outcomes(law.law))]
        if isinstance(law, MarkovChain) and not sequence.parents and len(law.states) <= PATH_VALUES:
            start = law.start or dict.fromkeys(law.states, sp.Rational(1, len(law.states)))
            last = self._at_present(SequenceTerm(sequence, NOW - 1))
            return [*before, _by_outcomes([*start.items()]), _by_matrix(law, last)]
        if not isinstance(law, Recursion) or variables_in(law.initial):
            raise Unsolved("checking.no_method")
        rule = law_with(law.rule, lambda part: self._at_present(substituted(part, {law.itself: sequence})))
        return [*before, *(_by_outcomes([(x, sp.S.One)]) for x in law.initial), _by_outcomes(_outcomes(rule))]

    def _add_quantities(self, expression: sp.Basic) -> None:
        """Note what is read off a path for each quantity, after those that give its place."""
        for node in outermost(expression):
            place = node.low if isinstance(node, FirstIndex) else node.last_index
            shift, time = place.as_coeff_Add()
            is_ahead = 0 <= shift <= self.horizon and (time == 0 or isinstance(time, FirstIndex))
            if not is_ahead or (isinstance(node, FirstIndex) and not node.high.is_number):
                raise Unsolved("checking.no_method")
            self._add_quantities(time)
            if isinstance(node, FirstIndex):
                self._readings[node] = self._at_present(substituted(node.event, {node.index: NOW}))
            elif isinstance(node, SequenceTerm):
                self._readings[node] = SequenceTerm(node.sequence, NOW)
            elif node not in self._readings:
                self._readings[node] = self._so_far(node)

    def _at_present(self, expression: sp.Basic) -> sp.Basic:
        """An expression in the terms up to the present, in what a path remembers."""
        remembered = {}
        for node in outermost(expression):
            if isinstance(node, SequenceTerm) and (lag := NOW - node.index).is_Integer and 0 <= lag <= self.horizon:
                self._depths[node.sequence] = max(self._depths.get(node.sequence, 0), int(lag))
            elif isinstance(node, SequenceTerm | FirstIndex):
                raise Unsolved("checking.no_method")
            elif node.size.is_Integer and node.size <= PATH_VALUES:
                remembered[node] = node.of_values([self._at_present(node.at(node.low + k)) for k in range(node.size)])
            elif node.high == NOW and not node.body.has(NOW):
                remembered[node] = self._so_far(node)
            else:
                raise Unsolved("checking.no_method")
        return substituted(expression, remembered)

    def _so_far(self, node: Aggregate) -> sp.Expr:
        """An aggregate of the terms up to the present."""
        if not node.low.is_Integer or node.low < 0:
            raise Unsolved("checking.no_method")
        term = self._at_present(node.at(NOW))
        if isinstance(node, SumOfTerms):
            return self._new_running(node.low, term, sp.Add)
        if isinstance(node, OrderStatistic) and (node.is_least or node.is_greatest):
            return self._new_running(node.low, term, _least if node.is_least else _greatest)
        if not isinstance(node, DistinctCount) or not isinstance(getattr(term, "copies", None), Copies):
            raise Unsolved("checking.no_method")
        seen = [indicator(compare(term, "==", value)) for value in dict(_outcomes(term.copies.law))]
        if 2 ** len(seen) > PATH_VALUES:
            raise Unsolved("checking.too_large")
        return sp.Add(*(self._new_running(node.low, is_seen, _greatest) for is_seen in seen))

    def _new_running(self, low: sp.Expr, term: sp.Expr, join: Callable[[sp.Expr, sp.Expr], sp.Expr]) -> sp.Expr:
        column = sp.Dummy(real=True)
        self._running[column] = int(low), Choice(compare(NOW, "==", low), term, join(column, term))
        return column

    def followed(self) -> Columns:
        """The quantities on every path, once all of them are known."""
        finished, work = list[Columns](), 0
        for time in range(self.horizon + 1):
            self._step(time)
            is_open = np.isnan([self.columns[node] for node in self._readings]).any(0)
            finished.append({key: self.columns[key][~is_open] for key in (WEIGHT, *self._readings)})
            if not is_open.any():
                return _joined(finished)
            if (work := work + is_open.size) > WEIGHTED_PATHS:
                break
            self.columns = _merged(self._carried_over(is_open))
            if time == STEPS_BEFORE_MATRIX and (rest := self._by_matrix_powers(time)) is not None:
                return _joined([*finished, rest])
        raise Unsolved("chains.paths_too_long")

    def _carried_over(self, is_open: Array) -> Columns:
        """The open paths, without the oldest term of each sequence, which is not needed again."""
        forgotten = {terms[-1]: np.zeros(is_open.size) for terms in self._lags.values()}
        return {key: column[is_open] for key, column in (self.columns | forgotten).items()}

    def _only_wait(self, time: int) -> FirstIndex | None:
        """The wait at whose end all the quantities are read, if every step after this time has the same law."""
        waits = [node for node in self._readings if isinstance(node, FirstIndex)]
        if len(waits) != 1 or self._running or waits[0].high is not sp.oo or not waits[0].low.is_Integer:
            return None
        (wait,) = waits
        rules = [x.law.rule for x in self._laws if isinstance(x.law, Recursion)]
        stated = sp.Tuple(self._readings[wait], *(part for rule in rules for part in rule.parameters))
        uses_time = stated.xreplace({term: sp.Dummy() for term in stated.atoms(SequenceTerm)}).has(NOW)
        has_begun = max(wait.low, *map(len, self._laws.values())) <= time
        is_read_at_end = all(node == wait or node.last_index == wait for node in self._readings)
        return wait if has_begun and is_read_at_end and not uses_time else None

    def _by_matrix_powers(self, time: int) -> Columns | None:
        """The rest of a long wait among a few states, from the matrix of one step."""
        if (wait := self._only_wait(time)) is None:
            return None
        present, keys = self.columns, [key for key in self.columns if key is not WEIGHT]

        def states_of(columns: Columns) -> list[bytes]:
            return [row.tobytes() for row in np.array([np.nan_to_num(columns[key], nan=math.e) for key in keys]).T]

        # A walk is on only half of its states at one time, so two steps are needed to meet them all.
        self.columns = dict(present)
        self._step(time + 1)
        both = _merged(_joined([present, self._carried_over(np.isnan(self.columns[wait]))]))
        places = {state: place for place, state in enumerate(states_of(both))}
        self.columns = both | {WEIGHT: np.ones(len(places)), _ORIGIN: np.arange(len(places))}
        self._step(time + 1)
        is_open = np.isnan(self.columns[wait])
        moves, ends = self._carried_over(is_open), {key: column[~is_open] for key, column in self.columns.items()}
        self.columns, targets = present, [places.get(state, -1) for state in states_of(moves)]
        if -1 in targets or len(places) > PATH_VALUES:
            return None
        matrix, weights = np.zeros((len(places), len(places))), np.zeros(len(places))
        np.add.at(matrix, (moves[_ORIGIN], targets), moves[WEIGHT])
        weights[[places[state] for state in states_of(present)]] = present[WEIGHT]
        leaving = list[Array]()
        while weights.sum() > NEGLIGIBLE_PATH:
            if not ends[WEIGHT].size or len(leaving) * ends[WEIGHT].size > WEIGHTED_PATHS:
                raise Unsolved("chains.paths_too_long")
            leaving.append(weights[ends[_ORIGIN]] * ends[WEIGHT])
            weights = weights @ matrix
        rest = {node: np.tile(ends[node], len(leaving)) for node in self._readings}
        times = np.repeat(time + 1.0 + np.arange(len(leaving)), len(ends[WEIGHT]))
        return rest | {wait: times, WEIGHT: np.concatenate(leaving)}

    def _evaluator(self, time: int) -> ArrayEvaluator:
        return ArrayEvaluator({**self.columns, NOW: np.float64(time)})

    def _step(self, time: int) -> None:
        for sequence, laws in self._laws.items():
            terms = self._lags[sequence]
            self.columns |= {older: self.columns[newer] for newer, older in pairwise(terms)}
            values, chances = laws[min(time, len(laws) - 1)](self._evaluator(time))
            # A step this unlikely could pass unnoticed from the paths that matter to the negligible ones.
            if ((chances > 0) & (chances < NEGLIGIBLE_PATH / RARE_PATH)).any():
                raise Unsolved("checking.too_large")
            self.columns = _split(self.columns, terms[0], values, chances)
        for column, (low, following) in self._running.items():
            if time >= low:
                self.columns[column] = self._evaluator(time)(following) + np.zeros_like(self.columns[WEIGHT])
        for node, reading in self._readings.items():
            self._settle(node, reading, time)

    def _settle(self, node: sp.Basic, reading: sp.Basic, time: int) -> None:
        evaluate, is_unknown = self._evaluator(time), np.isnan(self.columns[node])
        place = evaluate(node.last_index)
        if isinstance(node, FirstIndex):
            happens = evaluate(reading) & (time >= evaluate(node.low)) & (time <= place)
            found = np.where(happens, time, np.where(time >= place, np.inf, np.nan))
        else:
            found = np.where(time == place, evaluate(reading), np.nan)
        self.columns[node] = np.where(is_unknown, found, self.columns[node])


def _least(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return Ranked([first, second], 1, 1)


def _greatest(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return Ranked([first, second], 2, 2)
