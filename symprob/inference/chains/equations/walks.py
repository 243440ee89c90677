"""Closed forms for the first passage of a random walk, the gambler's ruin and the coupon collector.

They serve where the states cannot be listed, being too many or depending on a symbol.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.logic import RELATION_OF_SIGN, SIGNS, Choice, any_of, compare, is_indicator, substituted
from symprob.exact.numbers import Label
from symprob.inference.chains.states.residuals import as_constant, residual
from symprob.inference.chains.states.tracks import Track, TrackValue
from symprob.inference.chains.states.transitions import State, Terms, Transitions
from symprob.inference.chains.states.unsettled import Unsettled
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds.chains import MOST_STATES

POSITION = sp.Dummy("y", integer=True)


@dataclass(frozen=True)
class Passage:
    """First passage: the time T at which a walk reaches a level `distance` away, nearing it by at most 1 in a step.

    The level is above the start if `direction` is 1, and below it if that is -1.
    `steps` gives the probability of each move towards it, and `trend` is the sign of their mean, the `drift`.
    The `value` is the mean of T^`power` times a factor: `if_reached` if T is finite, else `if_missed`.
    """

    distance: sp.Expr
    direction: int
    steps: dict[int, sp.Expr]
    drift: sp.Expr
    trend: int
    power: int
    if_reached: sp.Expr
    if_missed: sp.Expr

    @property
    def variance(self) -> sp.Expr:
        return lowest_terms(sp.Add(*(step**2 * chance for step, chance in self.steps.items())) - self.drift**2)

    @property
    def chance(self) -> sp.Expr:
        """The probability of reaching the level: the least root of the first-step equation, to the distance."""
        if self.trend >= 0:
            return sp.S.One
        if min(self.steps) < -1:
            raise Unsolved("chains.many_states")
        return lowest_terms(self.steps.get(1, 0) / self.steps[-1]) ** self.distance

    @property
    def moment(self) -> sp.Expr:
        """E(T^power), given that T is finite. A walk that drifts away then behaves as its mirror image does."""
        if self.power == 0 or self.trend == 0:
            return sp.oo if self.power else sp.S.One
        speed = self.trend * self.drift
        mean = self.distance / speed
        return lowest_terms(mean if self.power == 1 else mean**2 + self.distance * self.variance / speed**3)

    @property
    def value(self) -> sp.Expr:
        if self.power and self.if_missed and self.trend < 0:
            return sp.oo
        reached = self.chance * self.moment if self.if_reached else 0
        return lowest_terms(reached + self.if_missed * (1 - self.chance))


@dataclass(frozen=True)
class PassageGenerating:
    """E(z^T) at a `point` between 0 and 1, for the first passage of a walk whose `steps` are at most 1 each way."""

    distance: sp.Expr
    steps: dict[int, sp.Expr]
    point: sp.Expr

    @property
    def for_one_unit(self) -> sp.Expr:
        """The smaller root of the first-step equation, in a form that does not divide by a symbol."""
        towards, stay, away = (self.steps.get(size, 0) * self.point for size in (1, 0, -1))
        root = sp.sqrt(sp.expand((1 - stay) ** 2 - 4 * towards * away))
        return (1 - stay - root) / (2 * away) if away.is_Rational and away else 2 * towards / (1 - stay + root)

    value = property(lambda self: self.for_one_unit**self.distance)


@dataclass(frozen=True)
class Corridor:
    """The gambler's ruin: a walk with steps of 1, -1 or 0, until it is `above` or `below` its `start` by so much.

    `up` and `down` are the probabilities of 1 and -1. The `value` is the mean duration or, if there are `payoffs`
    (one for ending at the top and one for the bottom), the mean payoff.
    """

    start: sp.Expr
    above: sp.Expr
    below: sp.Expr
    up: sp.Expr
    down: sp.Expr
    is_fair: bool
    payoffs: tuple[sp.Expr, sp.Expr] | None

    @property
    def chance(self) -> sp.Expr:
        """The probability of ending at the top."""
        width = self.above + self.below
        if self.is_fair:
            return self.below / width
        odds = lowest_terms(self.down / self.up)
        return (1 - odds**self.below) / (1 - odds**width)

    @property
    def value(self) -> sp.Expr:
        if self.payoffs is not None:
            mean = self.payoffs[1] + (self.payoffs[0] - self.payoffs[1]) * self.chance
            return sp.factor(mean) if self.is_fair else mean
        if self.is_fair:
            return self.above * self.below / (self.up + self.down)
        return ((self.above + self.below) * self.chance - self.below) / (self.up - self.down)


@dataclass(frozen=True)
class Collection:
    """The coupon collector: each step finds a new coupon with probability j/`size`, where j are still missing.

    The waiting time adds a geometric time for each j from `most` down to `fewest`. `value` is the mean of its `power`.
    """

    size: sp.Expr
    most: sp.Expr
    fewest: sp.Expr
    power: int

    def _sum(self, exponent: int) -> sp.Expr:
        """The sum over j of (size/j)^exponent. Very long sums of fractions are not worked out."""
        if self.most.is_number and self.most > MOST_STATES:
            raise Unsolved("chains.many_states")
        return self.size**exponent * (sp.harmonic(self.most, exponent) - sp.harmonic(self.fewest - 1, exponent))

    mean = property(lambda self: self._sum(1))
    variance = property(lambda self: self._sum(2) - self._sum(1))
    value = property(lambda self: self.mean if self.power == 1 else self.variance + self.mean**2)


KnownWait = Passage | PassageGenerating | Corridor | Collection


class _Walk(NamedTuple):
    """A track's `position`, its present value `start`, and the probability of each step, which may depend on it."""

    position: TrackValue
    start: sp.Expr
    steps: dict[int, sp.Expr]

    @property
    def varies(self) -> bool:
        return any(chance.has(POSITION) for chance in self.steps.values())


def known_wait(transitions: Transitions, time: int, state: State, *, for_working: bool = False) -> KnownWait | None:
    """The state as one of the three problems, if it waits for a level and the states on the way cannot be listed.

    Books work by closed forms where they can be listed too, so `for_working` takes those in.
    """
    needs = transitions.needs(state.product)
    events = [*dict.fromkeys(map(awaited_event, needs.unsettled))]
    if None in events or [len(terms) for terms in state.memory if terms] != [1]:
        return None
    event = any_of(events)
    if not event.has(TrackValue) or (events[1:] and len(event.args) != 2):
        return None
    position, *more = event.atoms(TrackValue)
    memory = transitions.memory_of(state)
    if more or position.lag or not memory[position.track] or not memory[position.track][0].is_integer:
        return None
    start, ranges = memory[position.track][0], transitions.question.ranges
    tests = event.args if isinstance(event, sp.Or) else [event]
    gaps = [gap for test in tests if (gap := _gap_to_level(test, position, start, ranges)) is not None]
    if len(gaps) < len(tests) or (events[1:] and not isinstance(event, sp.Or)):
        return None
    is_listed = len(gaps) > 1 and all(gap.is_Integer and abs(gap) < MOST_STATES // 4 for gap in gaps)
    if (is_listed and not for_working) or (steps := steps_of(transitions, time, memory, position.track)) is None:
        return None
    walk = _Walk(position, start, steps)
    if len(gaps) > 1:
        return _corridor(walk, gaps, state.product, ranges) if len(gaps) == 2 else None
    asked = _power_and_cases(state.product)
    if walk.varies:
        return _collection(walk, gaps[0], asked, ranges, for_working=for_working) if asked else None
    direction = ranges.sign(gaps[0]) or 0
    distance, towards = direction * gaps[0], {direction * step: chance for step, chance in steps.items()}
    generating = _passage_generating(towards, distance, state.product, ranges)
    return generating or (_passage(towards, distance, direction, asked, ranges) if asked else None)


def _gap_to_level(test: sp.Basic, position: TrackValue, start: sp.Expr, ranges: Assumptions) -> sp.Expr | None:
    """How far the position must move, up or down, to the nearest integer at which the relation holds."""
    if not isinstance(test, Relational) or test.has(Label):
        return None
    rest, slope = (test.lhs - test.rhs).as_independent(position, as_Add=True)
    if slope not in (position, -position) or not rest.is_integer:
        return None
    turn = 1 if slope == position else -1
    signs, gap = {turn * sign for sign in SIGNS[test.rel_op]}, -turn * rest - start
    if signs in ({1}, {-1}):
        gap, signs = gap + min(signs), signs | {0}
    direction = ranges.sign(gap)
    return gap if direction and 0 in signs and -direction not in signs else None


def steps_of(
    transitions: Transitions, time: int, memory: dict[Track, Terms], track: Track
) -> dict[int, sp.Expr] | None:
    """The probability of each change in the track, found with a symbol for its value."""
    if not all(other.moves[-1].is_formula or not other.moves[-1].inputs for other in memory):
        return None
    try:
        draws = transitions.draws(time, memory | {track: (POSITION,)})
    except Unsolved:
        return None
    steps: dict[int, sp.Expr] = {}
    for terms, chance in draws:
        if not (step := terms[track] - POSITION).is_Integer:
            return None
        steps[int(step)] = steps.get(int(step), 0) + chance
    return steps


def _passage(
    towards: dict[int, sp.Expr],
    distance: sp.Expr,
    direction: int,
    asked: tuple[int, sp.Expr, sp.Expr],
    ranges: Assumptions,
) -> Passage | None:
    if max(towards) > 1 or set(towards) == {0} or (min(towards) >= 0 and distance.is_Integer):
        return None
    drift = lowest_terms(sp.Add(*(step * chance for step, chance in towards.items())))
    # A walk that never goes back has a drift unless a probability is 0, which is a case of its own.
    trend, *others = {1} if min(towards) >= 0 else ranges.signs(drift)
    if others:
        raise Undecided(drift, *(compare(drift, RELATION_OF_SIGN[sign], 0) for sign in sorted({trend, *others})))
    return Passage(distance, direction, towards, drift, trend, *asked)


def _passage_generating(
    towards: dict[int, sp.Expr], distance: sp.Expr, product: sp.Expr, ranges: Assumptions
) -> PassageGenerating | None:
    base, exponent = product.as_base_exp()
    factor, wait = exponent.as_independent(Unsettled, as_Add=False)
    if not isinstance(wait, Unsettled) or wait.kind != "time" or (point := base**factor).has(Unsettled):
        return None
    is_small = ranges.holds(compare(point, ">", 0)) and ranges.holds(compare(point, "<", 1))
    return PassageGenerating(distance, towards, point) if is_small and set(towards) - {0} == {-1, 1} else None


def _corridor(walk: _Walk, gaps: list[sp.Expr], product: sp.Expr, ranges: Assumptions) -> Corridor | None:
    below, above = sorted(gaps, key=lambda gap: ranges.sign(gap) or 0)
    if walk.varies or set(walk.steps) - {0} != {-1, 1} or ranges.sign(below) == ranges.sign(above):
        return None
    part, *others = parts = product.atoms(Unsettled)
    payoffs = None
    if not others and part.kind == "value" and part.body.formula == walk.position:
        top, bottom = (residual(product, {part: walk.start + gap}) for gap in (above, below))
        payoffs = as_constant(top, ranges), as_constant(bottom, ranges)
    elif len(others) == 1 and all(wait.kind == "time" for wait in parts):
        payoffs = _race_payoffs(walk, product, ranges)
        if payoffs is None:
            return None
    elif part.kind != "time" or product != part:
        return None
    drift = walk.steps[1] - walk.steps[-1]
    if 0 in (signs := ranges.signs(drift)) and len(signs) > 1 and not ranges.holds(compare(drift, "!=", 0)):
        raise Undecided(drift, compare(drift, "==", 0))
    return Corridor(walk.start, above, -below, walk.steps[1], walk.steps[-1], signs == {0}, payoffs)


def _race_payoffs(walk: _Walk, product: sp.Expr, ranges: Assumptions) -> tuple[sp.Expr, sp.Expr] | None:
    """The value of a comparison of the waits for two levels, if the upper is reached first and if the lower is."""
    gaps = {x: _gap_to_level(awaited_event(x), walk.position, walk.start, ranges) for x in product.atoms(Unsettled)}
    test = product.condition if isinstance(product, Choice) else None
    if not isinstance(test, Relational) or None in gaps.values():
        return None
    lower, upper = sorted(gaps, key=lambda wait: ranges.sign(gaps[wait]) or 0)
    if test.lhs - test.rhs not in (upper - lower, lower - upper):
        return None
    top, bottom = (substituted(product, {upper: sp.Integer(k), lower: sp.Integer(1 - k)}) for k in (0, 1))
    return top, bottom


def _collection(
    walk: _Walk, gap: sp.Expr, asked: tuple[int, sp.Expr, sp.Expr], ranges: Assumptions, *, for_working: bool
) -> Collection | None:
    power, if_reached, _ = asked
    if set(walk.steps) != {0, 1} or not power or if_reached != 1 or ranges.sign(gap) != 1:
        return None
    slope = walk.steps[1].diff(POSITION)
    if slope.has(POSITION) or (gap.is_Integer and slope.is_Rational and not for_working):
        return None
    most = sp.cancel(-walk.steps[1].subs(POSITION, walk.start) / slope)
    if not most.is_integer or not ranges.holds(compare(most - gap, ">=", 0)):
        raise Unsolved("chains.undecided", condition=compare(gap, "<=", most))
    return Collection(-1 / slope, most, most - gap + 1, power)


def awaited_event(part: Unsettled) -> sp.Basic | None:
    """The event that is waited for with no time limit, or whose occurrences are counted over all time."""
    if part.kind != "total" and part.stop is not None and part.stop.end == math.inf:
        return part.stop.formula
    body = part.body.formula
    is_endless_total = part.kind == "total" and part.stop is None and part.body.end == math.inf
    return body.condition if is_endless_total and is_indicator(body) else None


def _power_and_cases(product: sp.Expr) -> tuple[int, sp.Expr, sp.Expr] | None:
    """The power of the waiting time in a `State.product`, and its other factor if the level is reached and if not."""
    parts = product.atoms(Unsettled)
    if any(part.kind == "value" for part in parts):
        return None
    waits = [part for part in parts if part.kind == "time"]
    rest, power = product.as_coeff_exponent(waits[0]) if waits else (product, sp.S.Zero)
    counts = parts - set(waits)
    reached = residual(rest, {count: count + 1 for count in counts})
    missed = residual(rest, dict.fromkeys(counts, sp.S.Zero))
    return (int(power), reached, missed) if power in (0, 1, 2) and {reached, missed} <= {0, 1} else None
