"""The states of a question about a path, and the first-step equation of each.

A state holds the earlier terms that rules still need, and what is left of each event that looks back. Paths that leave
the same are one state, so a run of heads has a state for each length of run.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.logic import substituted
from symprob.inference.chains.states.residuals import (
    Combination,
    as_combination,
    as_constant,
    happens,
    residual,
    with_constant_on_right,
)
from symprob.inference.chains.states.tracks import Move, Track
from symprob.inference.chains.states.unsettled import PathQuestion, Unsettled, Window
from symprob.thresholds.chains import MOST_MOVES

Terms = tuple[sp.Basic, ...]
Observations = tuple[tuple[Track, sp.Basic], ...]
"""The values that some tracks are seen to take in one step."""


class State(NamedTuple):
    """The `memory` of each track, latest first, and the `pending` formulas of each window, soonest first.

    Each state is an unknown of the first-step equations. Its "mean" is the expectation, from there on, of `product`:
    a product of `Unsettled` quantities, such as the time still to wait.
    """

    memory: tuple[Terms, ...]
    pending: tuple[Terms, ...]
    product: sp.Expr


SETTLED = State((), (), sp.S.One)
"""Its mean is 1, so its factor is the constant of an equation."""
Row = dict[State, sp.Expr]
"""A sum of multiples of states' means."""


class Needs(NamedTuple):
    """What has to be followed to settle a product."""

    unsettled: list[Unsettled]
    windows: list[Window]
    tracks: list[Track]


def _after(expression: sp.Basic, changes: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    """What is left of the expression, with one form for each relation between running quantities."""
    left = substituted(expression, changes)
    running = (test for test in left.atoms(Relational) if any(x.kind != "value" for x in test.atoms(Unsettled)))
    return residual(left, {test: with_constant_on_right(test) for test in running})


class Transitions:
    """Works out the equations of the states that are reached. They change only at the `turning_times`.

    `chances` are the symbolic probabilities met, and `recent` gives terms that lead to each set of pending formulas.
    """

    def __init__(self, question: PathQuestion) -> None:
        self.question = question
        self.chances: set[sp.Expr] = set()
        self.recent: dict[tuple[Terms, ...], tuple[Terms, ...]] = {}
        self.increments: dict[State, set[tuple[Unsettled, sp.Expr]]] = {}
        self.depths = dict.fromkeys(question.tracks, 0)
        for value in (value for track in question.tracks for move in track.moves for value in move.inputs):
            self.depths[value.track] = max(self.depths[value.track], value.lag)
        self._moves = 0
        self._needs: dict[sp.Expr, Needs] = {}
        self._rows: dict[tuple[int, State, Observations], Row] = {}
        self._outcomes: dict[tuple[Move, Terms], list[tuple[sp.Basic, sp.Expr]]] = {}
        self._residuals: dict[tuple[sp.Basic, tuple[tuple[sp.Basic, sp.Basic], ...]], sp.Basic] = {}
        self._combinations: dict[tuple[sp.Expr, tuple[tuple[Unsettled, sp.Basic], ...]], Combination] = {}

    @property
    def turning_times(self) -> list[int]:
        """The first step, and each one whose equations may differ from those of the step before."""
        question = self.question
        times = {track.first + k for track in question.tracks for k in range(len(track.moves))}
        times |= {end - window.depth for window in question.windows for end in (window.start, window.last_begun + 1)}
        times |= {part.body.end + k for part in question.unsettled if part.stop is None for k in (0, 1)}
        return sorted({question.origin + 1, *(time for time in times if question.origin < time < math.inf)})

    def start(self) -> Row:
        """The question, before any step."""
        memory = {track: (track.before,) * depth for track, depth in self.depths.items()}
        pending = {window: (window.idle,) * window.depth for window in self.question.windows}
        products = self._combination(self.question.formula, ())
        return {self._state(memory, pending, product): factor for product, factor in products.items()}

    def needs(self, product: sp.Expr) -> Needs:
        if product not in self._needs:
            unsettled = [part for part in self.question.unsettled if product.has(part)]
            windows = [window for part in unsettled for window in part.windows]
            used = {track for window in windows for value in window.values for track in value.track.used}
            self._needs[product] = Needs(unsettled, windows, [track for track in self.depths if track in used])
        return self._needs[product]

    def memory_of(self, state: State) -> dict[Track, Terms]:
        return dict(zip(self.needs(state.product).tracks, state.memory, strict=True))

    def next_terms(self, time: int, state: State, track: Track) -> dict[sp.Basic, sp.Expr]:
        """The law of one track's term at the step from a state."""
        law: dict[sp.Basic, sp.Expr] = {}
        for terms, chance in self.draws(time, self.memory_of(state)):
            law[terms[track]] = law.get(terms[track], 0) + chance
        return law

    def row(self, time: int, state: State, seen: Observations = ()) -> Row:
        """The state's mean from those after the step at a turning time, over the steps that agree with what is seen."""
        if state == SETTLED:
            return {SETTLED: sp.S.One}
        if (time, state, seen) not in self._rows:
            row: Row = {}
            for after, factor in self._successors(time, state, seen):
                row[after] = row[after] + factor if after in row else factor
            self._rows[time, state, seen] = {after: factor for after, factor in row.items() if factor != 0}
        return self._rows[time, state, seen]

    def draws(self, time: int, memory: dict[Track, Terms]) -> list[tuple[dict[Track, sp.Basic], sp.Expr]]:
        """Each way for the next terms of these tracks to fall, with its probability."""
        ways: list[tuple[dict[Track, sp.Basic], sp.Expr]] = [({}, sp.S.One)]
        for track in memory:
            if time < track.first:
                ways = [({**terms, track: track.before}, chance) for terms, chance in ways]
                continue
            move, longer = track.moves[min(time - track.first, len(track.moves) - 1)], []
            for terms, chance in ways:
                inputs = tuple(memory[x.track][x.lag - 1] if x.lag else terms[x.track] for x in move.inputs)
                for value, weight in self._possible(move, inputs):
                    longer.append(({**terms, track: value}, chance if weight is sp.S.One else chance * weight))
            ways = longer
            if self._moves + len(ways) > MOST_MOVES:
                raise Unsolved("chains.many_states")
        self._moves += len(ways)
        return ways

    def _possible(self, move: Move, inputs: Terms) -> list[tuple[sp.Basic, sp.Expr]]:
        if (move, inputs) not in self._outcomes:
            outcomes = [(value, chance) for value, chance in move.outcomes(*inputs) if chance != 0]
            if any(not part.is_Rational and part.has(sp.nan, sp.zoo) for outcome in outcomes for part in outcome):
                raise Unsolved("chains.no_term")
            self.chances.update(chance for _, chance in outcomes if not (chance.is_number or chance.has(sp.Dummy)))
            self._outcomes[move, inputs] = outcomes
        return self._outcomes[move, inputs]

    def _successors(self, time: int, state: State, seen: Observations) -> Iterator[tuple[State, sp.Expr]]:
        needs, memory = self.needs(state.product), self.memory_of(state)
        for terms, chance in self.draws(time, memory):
            if any(terms[track] != value for track, value in seen):
                continue
            remembered = {track: (terms[track], *earlier)[: len(earlier)] for track, earlier in memory.items()}
            results, pending = {}, {}
            for window, formulas in zip(needs.windows, state.pending, strict=True):
                results[window], *later = self._advanced(window, time, formulas, terms)
                pending[window] = tuple(later)
            changes = tuple(self._changes(time, state, results))
            for product, factor in self._combination(state.product, changes).items():
                after = self._state(remembered, pending, product)
                self._note_recent_terms(state, after, terms)
                yield after, chance if factor is sp.S.One else chance * factor

    def _advanced(self, window: Window, time: int, formulas: Terms, terms: dict[Track, sp.Basic]) -> Iterator[sp.Basic]:
        """The window's formula at this time and at those to come, with the new terms put in."""
        counts = window.start <= time + window.depth <= window.last_begun
        latest = window.formula if counts else window.idle
        for values, formula in zip(window.values_by_lag, [*formulas, latest], strict=True):
            if formula is window.idle:
                yield formula
                continue
            key = formula, tuple((value, terms[value.track]) for value in values)
            if key not in self._residuals:
                self._residuals[key] = residual(formula, dict(key[1]))
            yield self._residuals[key]

    def _changes(
        self, time: int, state: State, results: dict[Window, sp.Basic]
    ) -> Iterator[tuple[Unsettled, sp.Basic]]:
        """Each unsettled quantity that this step changes, in terms of what then remains of it."""
        for part in self.needs(state.product).unsettled:
            ends = time == part.body.end if part.stop is None else happens(results[part.stop], self.question.ranges)
            value = results[part.body]
            if part.kind == "value" and not ends:
                continue
            value = value if part.kind == "value" else as_constant(value, self.question.ranges)
            if ends:
                yield part, value
            elif value != 0:
                self.increments.setdefault(state, set()).add((part, value))
                yield part, value + part

    def _combination(self, product: sp.Expr, changes: tuple[tuple[Unsettled, sp.Basic], ...]) -> Combination:
        if (product, changes) not in self._combinations:
            factors = [_after(factor, dict(changes)) for factor in sp.Mul.make_args(product)]
            # Where an event fails, what it multiplies needs no value.
            left = sp.S.Zero if 0 in factors else sp.Mul(*factors)
            if left.has(sp.nan):
                raise Unsolved("chains.no_term")
            combination, ranges = as_combination(left), self.question.ranges
            self._combinations[product, changes] = {part: as_constant(x, ranges) for part, x in combination.items()}
        return self._combinations[product, changes]

    def _state(self, memory: dict[Track, Terms], pending: dict[Window, Terms], product: sp.Expr) -> State:
        needs = self.needs(product)
        terms = tuple(memory[track] for track in needs.tracks)
        return State(terms, tuple(pending[window] for window in needs.windows), product)

    def _note_recent_terms(self, before: State, after: State, terms: dict[Track, sp.Basic]) -> None:
        if after.pending in self.recent:
            return
        windows = self.needs(after.product).windows
        waiting = [w for w, formulas in zip(windows, after.pending, strict=True) if set(formulas) - {w.idle}]
        latest = tuple(terms[track] for track in dict.fromkeys(value.track for w in waiting for value in w.values))
        depth = max((window.depth for window in waiting), default=0)
        self.recent[after.pending] = (*self.recent.get(before.pending, ()), latest)[-depth:] if depth else ()
