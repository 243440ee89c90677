"""A question about a path, as an expression in the quantities that later steps will settle."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import (
    FLIPPED,
    Choice,
    Ranked,
    all_of,
    any_of,
    compare,
    indicator,
    is_indicator,
    negation,
    substituted,
)
from symprob.families.copies import Copies
from symprob.inference.chains.states.residuals import UNBOUNDED, Future, bounds_of
from symprob.inference.chains.states.tracks import Track, Tracks, TrackValue, track_values_in, with_windows_listed
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import Aggregate, DistinctCount, OrderStatistic, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import Variable, ancestry

FAR = 10**15
"""Stands for a symbol n among the times, which are then in the order that they have for every large n."""
Time = Any
"""An integer, or infinity."""


@dataclass(frozen=True, eq=False)
class Window:
    """A `formula` in the latest values of tracks. It counts from time `start` to `end`, and is otherwise `idle`."""

    formula: sp.Basic
    start: int
    end: Time
    idle: sp.Basic
    is_settled_at_end: bool = False

    @cached_property
    def last_begun(self) -> Time:
        """The last time for which a formula is begun. Going on, where that is harmless, needs fewer states."""
        return math.inf if self.is_settled_at_end and self.end - self.start > self.depth else self.end

    @cached_property
    def values(self) -> tuple[TrackValue, ...]:
        return track_values_in(self.formula)

    @cached_property
    def depth(self) -> int:
        return max((value.lag for value in self.values), default=0)

    @cached_property
    def values_by_lag(self) -> list[list[TrackValue]]:
        return [[value for value in self.values if value.lag == lag] for lag in range(self.depth + 1)]


class Unsettled(Future):
    """What remains of the quantity `origin`: the steps until it, the rest of its total, or its value.

    It is settled when the event `stop` happens or, if there is none, at the end of its `body`.
    """

    __slots__ = ("body", "kind", "origin", "stop")
    kind: Literal["time", "total", "value"]
    origin: sp.Expr
    body: Window
    stop: Window | None

    @property
    def windows(self) -> list[Window]:
        return [self.body] if self.stop is None else [self.body, self.stop]


class PathQuestion:
    """The mean of an expression. `formula` is the same in `unsettled` quantities, before the step after `origin`."""

    def __init__(self, expression: sp.Expr, ranges: Assumptions) -> None:
        self.ranges = ranges
        self.symbol: sp.Symbol | None = None
        self._tracks = Tracks(_exchangeable(expression))
        self._delays: dict[Unsettled, int] = {}
        expression = self._with_times_as_counts(_with_choices_outside(_with_extremes_as_counts(expression)))
        values = {node: self._unsettled(node) for node in dict.fromkeys(outermost(expression))}
        self.unsettled = [value for value in values.values() if isinstance(value, Unsettled)]
        self.tracks: list[Track] = self._tracks.in_order
        self.windows = [window for part in self.unsettled for window in part.windows]
        for window in (part.body if part.stop is None else part.stop for part in self.unsettled):
            ends = ((window.end - value.lag, track.last) for value in window.values for track in value.track.used)
            if any(last < end and not FAR // 2 < end < math.inf for end, last in ends):
                raise Unsolved("chains.no_term")
        starts = [*(track.first for track in self.tracks), *(w.start - w.depth for w in self.windows if w.values)]
        self.origin = min(starts, default=1) - 1
        elapsed = {time: time + self.origin - delay for time, delay in self._delays.items()}
        self.formula = substituted(expression, {node: elapsed.get(part, part) for node, part in values.items()})

    def track_of(self, term: SequenceTerm) -> Track:
        return self._tracks.of(term)

    def _time(self, place: sp.Expr) -> Time:
        """A number, or a multiple of the one symbol plus a number."""
        if place is sp.oo:
            return math.inf
        if place.is_Integer and abs(place) < FAR // 4:
            return int(place)
        constant, rest = place.as_coeff_Add()
        slope, symbol = rest.as_coeff_Mul()
        fits = constant.is_Integer and abs(constant) < FAR // 4 and slope.is_Integer and slope > 0
        if not fits or type(symbol) is not sp.Symbol or not symbol.is_integer or self.symbol not in (None, symbol):
            raise Unsolved("chains.time_form", time=place)
        self.symbol = symbol
        return int(slope) * FAR + int(constant)

    def _with_times_as_counts(self, node: sp.Basic) -> sp.Basic:
        """T ≤ k as "the event has happened by k", so that no state needs to hold the time."""
        if isinstance(node, SequenceTerm | Aggregate) or not node.has(FirstIndex):
            return node
        if isinstance(node, Relational):
            constant, rest = (node.lhs - node.rhs).as_independent(Variable, as_Add=True)
            factor, time = rest.as_coeff_Mul()
            limit = -constant / factor
            if isinstance(time, FirstIndex) and limit.is_integer and self.ranges.holds(compare(limit, "<=", time.high)):
                by, before = time.has_come(limit), time.has_come(limit - 1)
                exactly = all_of([by, negation(before)])
                events = {"<=": by, "<": before, "==": exactly}
                events |= {">": negation(by), ">=": negation(before), "!=": negation(exactly)}
                return events[node.rel_op if factor > 0 else FLIPPED[node.rel_op]]
        return substituted(node, {part: self._with_times_as_counts(part) for part in node.args})

    def _unsettled(self, node: sp.Expr) -> sp.Expr:
        stop: Window | None
        if isinstance(node, FirstIndex):
            stop, delay = self._stop(node, 0)
            time = _make(node, "time", Window(sp.S.One, -FAR, math.inf, sp.S.One), stop, (sp.S.One, sp.oo))
            self._delays[time] = delay
            return time
        place = node.last_index
        body, low = _from_fixed_start(node) if isinstance(node, SumOfTerms) else (sp.S.Zero, 0)
        lead = _lead(body, node.index) if isinstance(node, SumOfTerms) else 0
        shift, time = place.as_coeff_Add()
        if isinstance(time, FirstIndex) and shift.is_Integer:
            stop, delay = self._stop(time, int(shift) + lead)
            lag, start, end = delay - int(shift), stop.start, math.inf
        else:
            stop, lag, end = None, lead, self._time(place) + lead
            start = 0 if end == math.inf else end
        if not isinstance(node, SumOfTerms):
            track = self._tracks.of(node)
            return _make(node, "value", Window(track.at(lag), start, end, sp.nan), stop, track.bounds)
        if end < self._time(low) + lag:
            return sp.S.Zero
        summand = self._tracks.translated(body, node.index, lag)
        least, greatest = bounds_of(summand)
        bounds = (sp.S.Zero if least >= 0 else -sp.oo, sp.S.Zero if greatest <= 0 else sp.oo)
        return _make(node, "total", Window(summand, self._time(low) + lag, end, sp.S.Zero, stop is None), stop, bounds)

    def _stop(self, time: FirstIndex, least_delay: int) -> tuple[Window, int]:
        """The event that ends a wait, and how many steps after the stopping time it is seen."""
        body, low = _from_fixed_start(time)
        delay = max(_lead(body, time.index), least_delay)
        seen = self._tracks.translated(body, time.index, delay)
        event = seen.condition if is_indicator(seen) else compare(seen, "==", 1)
        return Window(event, self._time(low) + delay, self._time(time.high) + delay, sp.false), delay


def _make(origin: sp.Expr, kind: Any, body: Window, stop: Window | None, bounds: Any = UNBOUNDED) -> Unsettled:
    part = Unsettled("r", real=True)
    part.origin, part.kind, part.body, part.stop, part.bounds = origin, kind, body, stop, bounds
    return part


def _from_fixed_start(node: Aggregate) -> tuple[sp.Expr, sp.Expr]:
    """The body and the lower limit of a sum or a wait. One that starts at a stopping time is 0 until then."""
    shift, time = node.low.as_coeff_Add()
    if not isinstance(time, FirstIndex):
        return node.body, node.low
    if time.high is not sp.oo:
        raise Unsolved("chains.no_method")
    index = sp.Dummy("j", integer=True)
    body, low = _from_fixed_start(time)
    begun = compare(SumOfTerms(substituted(body, {time.index: index}), index, low, node.index - shift), ">=", 1)
    counted = indicator(all_of([begun, node.event])) if isinstance(node, FirstIndex) else Choice(begun, node.body, 0)
    return counted, low + shift


def _lead(body: sp.Expr, index: sp.Symbol) -> int:
    """How far past its index the body looks."""
    parts = outermost(with_windows_listed(body))
    gaps = [part.last_index - index for part in parts]
    return max([0, *(int(gap) for gap in gaps if gap.is_Integer)])


def _with_extremes_as_counts(expression: sp.Basic) -> sp.Basic:
    """max(X) ≥ c as "some term is at least c", and likewise for a minimum, so that no state holds the extreme."""
    restated = {}
    for test in expression.atoms(Relational):
        node, sign = test.lhs, test.rel_op
        if not isinstance(node, OrderStatistic) or not test.rhs.is_number or sign in ("==", "!="):
            continue
        if node in outermost(expression) and not node.size.has(Variable) and (node.is_least or node.is_greatest):
            some = (">" in sign) == node.is_greatest
            event = compare(node.body, sign, test.rhs)
            count = SumOfTerms(indicator(event if some else negation(event)), *node.args[1:4])
            restated[test] = compare(count, ">=" if some else "<", 1)
    return substituted(expression, restated)


def _with_choices_outside(node: sp.Basic) -> sp.Basic:
    """The expression with the earlier or later of stopping times as a choice, and no such choice inside a relation."""
    if isinstance(node, SequenceTerm | Aggregate) or not node.has(FirstIndex):
        return node
    node = substituted(node, {part: _with_choices_outside(part) for part in node.args})
    if isinstance(node, Ranked) and node.is_extreme:
        best, *others = node.terms
        for other in others:
            best = Choice(_with_choices_outside(compare(best, "<=" if node.low == 1 else ">=", other)), best, other)
        return best
    sides = node.args if isinstance(node, Relational) else ()
    choice = next((term for side in sides for term in sp.Add.make_args(side) if isinstance(term, Choice)), None)
    if choice is None:
        return node
    cases = (choice.condition, choice.then), (negation(choice.condition), choice.otherwise)
    return any_of(all_of([case, _with_choices_outside(substituted(node, {choice: value}))]) for case, value in cases)


def _exchangeable(expression: sp.Basic) -> set[Variable]:
    """The independent sequences that occur only in distinct(X[k..i]), for one k."""
    starts: dict[Variable, set[sp.Expr]] = {}
    others: set[Variable] = set()
    pending = [expression]
    while pending:
        node = pending.pop()
        if isinstance(node, Variable):
            others.update(ancestry([node]))
        elif isinstance(node, DistinctCount) and _is_of_growing_sample(node):
            starts.setdefault(node.body.sequence, set()).add(node.low)
            pending += [node.low, node.high]
        else:
            pending += node.args
    return {sequence for sequence, lows in starts.items() if len(lows) == 1} - others


def _is_of_growing_sample(node: DistinctCount) -> bool:
    law = node.body.copies if isinstance(node.body, SequenceTerm) and node.body.index == node.index else None
    return isinstance(law, Copies) and law.replacement and not node.size.is_Integer
