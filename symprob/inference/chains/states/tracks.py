"""The sequences that a question uses, and their running aggregates, as tracks that all advance one step at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, Operator, Value, function, listed, relation, show
from symprob.errors import Unsolved
from symprob.exact.constants import floor, maximum, minimum
from symprob.exact.logic import Choice, Ranked, compare, indicator, substituted
from symprob.families.copies import Copies
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Distribution, Outcomes
from symprob.families.listed_laws import Determined, Switch, Table
from symprob.families.processes import NOW, MarkovChain, Recursion
from symprob.inference.chains.states.residuals import UNBOUNDED, Bounds, Future, bounds_of
from symprob.model.process_terms import law_with
from symprob.model.sequence_terms import (
    Aggregate,
    DistinctCount,
    OrderStatistic,
    ProductOfTerms,
    SequenceTerm,
    SumOfTerms,
    outermost,
)
from symprob.model.variables import Variable
from symprob.thresholds.chains import MOST_LOOK_BACK, MOST_MOVES

_STEP, _EARLIER = Name("i"), sp.Dummy("j", integer=True)


class TrackValue(Future):
    """A track's value `lag` steps ago."""

    __slots__ = ("lag", "track")
    track: "Track"
    lag: int


@dataclass(frozen=True, eq=False)
class Move:
    """The possible values of a track's next term, as a function of the values of some `inputs`.

    If it `is_formula`, those may be symbols.
    """

    inputs: tuple[TrackValue, ...]
    outcomes: Callable[..., Outcomes]
    is_formula: bool = False


@dataclass(eq=False)
class Track:
    """A sequence that is `before` until `first`, and then follows its `moves` in turn, the last for ever."""

    name: Formula
    first: int
    before: sp.Basic = sp.nan
    bounds: Bounds = UNBOUNDED
    moves: list[Move] = field(default_factory=list)
    is_monotone: bool = False
    last: float = math.inf
    share: sp.Expr | None = None
    """If it counts the different values among equally likely ones, the probability of each."""
    _values: dict[int, TrackValue] = field(default_factory=dict)

    def at(self, lag: Any) -> TrackValue:
        if not sp.S(lag).is_Integer or not 0 <= lag <= MOST_LOOK_BACK:
            raise Unsolved("chains.look_back", limit=MOST_LOOK_BACK)
        if int(lag) not in self._values:
            value = self._values[int(lag)] = TrackValue("x", real=True)
            value.track, value.lag, value.bounds, value.written = self, int(lag), self.bounds, self.name
        return self._values[int(lag)]

    @cached_property
    def used(self) -> frozenset["Track"]:
        """The tracks that it depends on, and itself."""
        direct = {value.track for move in self.moves for value in move.inputs} - {self}
        return frozenset({self}).union(*(track.used for track in direct))


def track_values_in(*expressions: sp.Basic) -> tuple[TrackValue, ...]:
    return tuple(sorted(sp.Tuple(*expressions).atoms(TrackValue), key=lambda value: value.dummy_index))


def _by_formula(formula: sp.Basic) -> Move:
    inputs = track_values_in(formula)

    def outcomes(*values: sp.Basic) -> Outcomes:
        return [(substituted(formula, dict(zip(inputs, values, strict=True))), sp.S.One)]

    return Move(inputs, outcomes, is_formula=True)


def _by_law(law: Distribution) -> Move:
    if isinstance(law, Determined):
        return _by_formula(law.values[0])
    inputs = track_values_in(*law.parameters)

    def outcomes(*values: sp.Basic) -> Outcomes:
        return _listed_outcomes(law.substituted(dict(zip(inputs, values, strict=True))))

    return Move(inputs, outcomes, is_formula=isinstance(law, Table))


def _listed_outcomes(law: Distribution) -> Outcomes:
    low, high = law.bounds()
    too_many = low.is_Integer and high.is_Integer and high - low > MOST_MOVES
    outcomes = None if too_many or isinstance(law, Switch) or law.dimension > 1 else law.outcomes()
    if outcomes is None:
        raise Unsolved("chains.not_finite", law=law.written)
    whole = all(count.is_integer for count in law.whole_parameters())
    totals_one = not isinstance(law, Table) or sp.cancel(sp.Add(*law.weights)) == 1
    if law.requirement() is sp.false or not whole or not totals_one:
        raise Unsolved("chains.bad_law", law=law.written)
    return outcomes


def _bounds_of_values(values: list[sp.Basic]) -> Bounds:
    return (min(values), max(values)) if all(value.is_Rational for value in values) else UNBOUNDED


@lru_cache(maxsize=32)
def with_windows_listed(expression: sp.Basic) -> sp.Basic:
    """The expression with each aggregate of a few terms, such as sum(X[i-2..i]), written term by term."""
    listed = {}
    for node in outermost(expression):
        if isinstance(node, Aggregate) and node.size.is_Integer and node.size <= MOST_LOOK_BACK:
            terms = [with_windows_listed(node.at(node.low + k)) for k in range(node.size)]
            listed[node] = node.of_values(terms)
    return substituted(expression, listed)


class _Total(NamedTuple):
    """The sum of `body` as `NOW` runs from `low` to `high`, plus a `constant`."""

    body: sp.Expr
    low: sp.Expr
    high: sp.Expr
    constant: sp.Expr


def _as_one_total(expression: sp.Expr, index: sp.Expr) -> _Total | None:
    """A combination of sums with the same limits, in which the index counts as a sum of ones."""
    body, limits, constant = sp.S.Zero, set[tuple[sp.Expr, sp.Expr]](), sp.S.Zero
    for part, factor in expression.as_coefficients_dict().items():
        if isinstance(part, SumOfTerms):
            body, limits = body + factor * part.at(NOW), limits | {(part.low, part.high)}
        elif part == index:
            body, limits = body + factor, limits | {(sp.S.One, index)}
        elif part.is_Rational:
            constant += factor * part
        else:
            return None
    (low, high), *others = limits or [(sp.nan, sp.nan)]
    return _Total(body, low, high, constant) if low.is_Integer and not others else None


class Tracks:
    """Makes each track when it is first needed. `in_order` lists each after those that it depends on.

    `exchangeable` are the sequences that the question uses only through the number of their different values.
    """

    def __init__(self, exchangeable: set[Variable]) -> None:
        self.in_order: list[Track] = []
        self._exchangeable = exchangeable
        self._made: dict[Any, Track] = {}

    def translated(self, expression: sp.Basic, index: sp.Expr, delay: Any = 0) -> sp.Basic:
        """An expression in the terms around `index`, in the values of tracks `delay` steps after it."""
        now = index + delay

        def visit(node: sp.Basic) -> sp.Basic:
            if (merged := self._with_one_total(node, index, now)) is not None:
                return merged
            if isinstance(node, SequenceTerm | Aggregate):
                place = node.last_index
                if place.is_Integer and not now.is_Integer:
                    return self._held(node, int(place)).at(0)
                return self.of(node).at(now - place)
            if node == index and index.is_Symbol:
                return self._total(sp.S.One, index, sp.S.One).at(delay)
            return substituted(node, {part: visit(part) for part in node.args if part.free_symbols})

        return visit(with_windows_listed(expression))

    def of(self, node: sp.Expr) -> Track:
        """The track of a term's sequence, or of an aggregate as its upper limit moves on."""
        if isinstance(node, SequenceTerm):
            return self._made.get(node.sequence) or self._of_sequence(node.sequence)
        if not node.low.is_Integer:
            raise Unsolved("chains.no_method")
        if isinstance(node, SumOfTerms):
            return self._total(node.body, node.index, node.low)
        extreme = isinstance(node, OrderStatistic) and (node.is_greatest, node.is_least)
        key = type(node), node.body, node.low, extreme
        if key not in self._made:
            self._made[key] = (
                self._distinct(node) if isinstance(node, DistinctCount) else self._extreme_or_product(node)
            )
        return self._made[key]

    def _add(self, track: Track, *moves: Move) -> Track:
        if track.first < 0:
            raise Unsolved("chains.no_method")
        track.moves = list(moves)
        self.in_order.append(track)
        return track

    def _of_sequence(self, sequence: Variable) -> Track:
        law = sequence.law
        if isinstance(law, Copies) and law.replacement:
            outcomes = _listed_outcomes(law.law)
            track = Track(Name(sequence.stem), 1, bounds=_bounds_of_values([value for value, _ in outcomes]))
            moves = [Move((), lambda: outcomes)]
        elif isinstance(law, MarkovChain):
            track = Track(Name(sequence.stem), law.first, bounds=_bounds_of_values(list(law.states)))
            moves = [Move((), lambda: [*law.start.items()]), Move((track.at(1),), lambda x: [*law.rows[x].items()])]
        elif isinstance(law, Recursion):
            track = self._made[law.itself] = Track(Name(sequence.stem), law.first)
            moves = [
                _by_law(x.law) if isinstance(x, Variable) else _by_formula(self.translated(x, sp.Integer(i)))
                for i, x in enumerate(law.initial, law.first)
            ]
            moves.append(_by_law(law_with(law.rule, lambda parameter: self.translated(parameter, NOW))))
        else:
            raise Unsolved("chains.no_method")
        track.last = int(law.length) if law.length.is_Integer else math.inf
        self._made[sequence] = track
        return self._add(track, *moves)

    def _held(self, node: sp.Expr, time: int) -> Track:
        """A value that is settled at one time, and remembered."""
        if node not in self._made:
            track = Track(show(node), time)
            self._made[node] = self._add(track, _by_formula(self.of(node).at(0)), _by_formula(track.at(1)))
        return self._made[node]

    def _total(self, body: sp.Expr, index: sp.Symbol, low: sp.Expr, cap: Any = None, modulus: Any = None) -> Track:
        """A running total, which stops rising at `cap` or is taken by a `modulus`."""
        summand = self.translated(body, index)
        if bounds_of(summand)[0] < 0:
            cap = None
        key = summand, low, cap, modulus
        if key not in self._made:
            name = _STEP if body == 1 else _so_far("sum", body, index, low)
            name = name if cap is None else function("min", name, cap)
            track = Track(name if modulus is None else name % modulus, int(low), before=sp.S.Zero)
            total = track.at(1) + summand
            if modulus is not None:
                total = sp.Mod(total, modulus, evaluate=False)
            self._made[key] = self._add(track, _by_formula(total if cap is None else Ranked([total, cap], 1, 1)))
        return self._made[key]

    def _with_one_total(self, node: sp.Basic, index: sp.Expr, now: sp.Expr) -> sp.Basic | None:
        """A sum of running totals as one. In a relation or a remainder, only so much of it needs remembering."""
        is_remainder = isinstance(node, sp.Mod) and node.args[1].is_Integer
        if not index.is_Symbol or not (node.is_Add or node.is_Relational or is_remainder):
            return None
        if not node.has(SumOfTerms) and not (is_remainder and not node.has(SequenceTerm)):
            return None
        merged = _as_one_total(node if node.is_Add else node.args[0] if is_remainder else node.lhs - node.rhs, index)
        if merged is None or not (now - merged.high).is_Integer:
            return None
        body, low, high, constant = merged
        if node.is_Add:
            return self._total(body, NOW, low).at(now - high) + constant
        if is_remainder:
            total = self._total(body, NOW, low, modulus=node.args[1]).at(now - high)
            return sp.Mod(total + constant, node.args[1], evaluate=False)
        settling = -constant if node.rel_op in (">=", "<") else floor(-constant) + 1
        total = self._total(body, NOW, low, cap=max(settling, sp.S.Zero)).at(now - high)
        return compare(total, node.rel_op, -constant)

    def _extreme_or_product(self, node: Aggregate) -> Track:
        term = self.translated(node.body, node.index)
        if isinstance(node, ProductOfTerms):
            track = Track(_so_far("product", node.body, node.index, node.low), int(node.low), before=sp.S.One)
            return self._add(track, _by_formula(track.at(1) * term))
        if not isinstance(node, OrderStatistic) or not (node.is_least or node.is_greatest):
            raise Unsolved("chains.no_method")
        name, choose, before = ("min", minimum, sp.oo) if node.is_least else ("max", maximum, -sp.oo)
        track = Track(_so_far(name, node.body, node.index, node.low), int(node.low), before, is_monotone=True)
        return self._folding(track, term, lambda earlier, value: value if earlier is before else choose(earlier, value))

    def _folding(self, track: Track, term: sp.Basic, combine: Callable[[sp.Basic, sp.Basic], sp.Basic]) -> Track:
        """The track whose each value combines the one before with the latest term."""
        latest = _by_formula(term)

        def outcomes(earlier: sp.Basic, *values: sp.Basic) -> Outcomes:
            return [(combine(earlier, value), chance) for value, chance in latest.outcomes(*values)]

        return self._add(track, Move((track.at(1), *latest.inputs), outcomes))

    def _distinct(self, node: DistinctCount) -> Track:
        """The number of different values. Where they are equally likely, it does not matter which were seen."""
        count = Track(_so_far("distinct", node.body, node.index, node.low), int(node.low), sp.S.Zero, is_monotone=True)
        term = node.body
        if isinstance(term, SequenceTerm) and term.sequence in self._exchangeable:
            law = term.copies.law
            outcomes = [(0, law.density(law.bounds()[0]))] if isinstance(law, EquallyLikely) else _listed_outcomes(law)
            share, *others = {chance for _, chance in outcomes}
            if not others:
                count.share = share
                return self._add(count, Move((count.at(1),), lambda k: [(k, k * share), (k + 1, 1 - k * share)], True))
        seen = Track(listed([node.at(node.low), Dots(), node.at(NOW)], "{}"), int(node.low), before=sp.S.EmptySet)
        self._folding(seen, self.translated(term, node.index), lambda before, value: sp.FiniteSet(*before.args, value))
        count.is_monotone = False
        return self._add(count, Move((seen.at(0),), lambda values: [(sp.Integer(len(values.args)), sp.S.One)]))


def _so_far(name: str, body: sp.Expr, index: sp.Symbol, low: sp.Expr) -> Formula:
    """An aggregate of the terms up to the present step."""
    general = substituted(body, {index: _EARLIER})
    if name == "sum" and isinstance(general, Choice) and general == indicator(general.condition):
        name, general = "count", general.condition
    if name in ("count", "distinct"):
        return function(name, relation(Value(general), ":", relation(low, "<=", _EARLIER, "<=", _STEP)))
    kind: Any = name
    return Operator(kind, Value(general), show(_EARLIER), show(low), _STEP)
