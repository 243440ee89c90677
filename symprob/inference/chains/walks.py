"""A random walk's wait for a level. Its states are endless, but the walk looks the same from each of them."""

import math
from dataclasses import dataclass

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.cases import Undecided
from symprob.exact.logic import RELATION_OF_SIGN, SIGNS, Choice, compare
from symprob.inference.chains.residuals import residual, with_constant_on_right
from symprob.inference.chains.tracks import TrackValue
from symprob.inference.chains.transitions import State, Transitions
from symprob.inference.chains.unsettled import Unsettled
from symprob.inference.finite.engine.weights import lowest_terms

_POSITION = sp.Dummy("y", integer=True)


@dataclass(frozen=True)
class Passage:
    """A walk that is `distance` from a level, which it nears by at most 1 in a step.

    `steps` gives the probability of each move towards it, and `trend` is the sign of their mean, the `drift`.
    The state asks for a `power` of the wait, times `if_reached` or `if_missed`.
    """

    distance: int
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
        """Of the wait, given that it ends. A walk that drifts away then behaves as its mirror image does."""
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


def passage_from(transitions: Transitions, time: int, state: State) -> Passage | None:
    """The passage that the state waits for, if it is one of a walk and nothing else is asked."""
    needs = transitions.needs(state.product)
    events = {_awaited_event(part) for part in needs.unsettled}
    event = events.pop()
    if events or not isinstance(event, Relational) or [len(terms) for terms in state.memory if terms] != [1]:
        return None
    position, level = with_constant_on_right(event).args
    if not isinstance(position, TrackValue) or position.lag or not level.is_Integer:
        return None
    if not all(track.moves[-1].is_formula or not track.moves[-1].inputs for track in needs.tracks):
        return None
    memory = dict(zip(needs.tracks, state.memory, strict=True))
    if not memory[position.track] or not memory[position.track][0].is_Integer:
        return None
    gap, signs = int(level - memory[position.track][0]), SIGNS[event.rel_op]
    direction = 1 if gap > 0 or (gap == 0 and 1 in signs) else -1
    if -direction in signs or (gap == 0 and 0 in signs):
        return None
    try:
        draws = transitions.draws(time, memory | {position.track: (_POSITION,)})
    except Unsolved:
        return None
    steps: dict[int, sp.Expr] = {}
    for terms, chance in draws:
        step = direction * (terms[position.track] - _POSITION)
        if not step.is_Integer or step > 1 or chance.has(_POSITION):
            return None
        steps[int(step)] = steps.get(int(step), 0) + chance
    asked = _power_and_cases(state.product)
    if min(steps) >= 0 or asked is None:
        return None
    drift = lowest_terms(sp.Add(*(step * chance for step, chance in steps.items())))
    trend, *others = transitions.question.ranges.signs(drift)
    if others:
        raise Undecided(drift, *(compare(drift, RELATION_OF_SIGN[sign], 0) for sign in sorted({trend, *others})))
    return Passage(abs(gap) + (0 not in signs), steps, drift, trend, *asked)


def _awaited_event(part: Unsettled) -> sp.Basic | None:
    """The event of an endless wait, or of an endless count of how often it happens."""
    if part.kind == "time" and part.stop is not None and part.stop.end == math.inf:
        return part.stop.formula
    body = part.body.formula
    is_count = part.kind == "total" and isinstance(body, Choice) and body.args[1:] == (1, 0)
    return body.condition if is_count and part.stop is None and part.body.end == math.inf else None


def _power_and_cases(product: sp.Expr) -> tuple[int, sp.Expr, sp.Expr] | None:
    """The power of the wait in the product, and the rest of it if the level is reached and if it is not."""
    parts = product.atoms(Unsettled)
    waits = [part for part in parts if part.kind == "time"]
    rest, power = product.as_coeff_exponent(waits[0]) if waits else (product, sp.S.Zero)
    counts = parts - set(waits)
    reached = residual(rest, {count: count + 1 for count in counts})
    missed = residual(rest, dict.fromkeys(counts, sp.S.Zero))
    return (int(power), reached, missed) if power in (0, 1, 2) and {reached, missed} <= {0, 1} else None
