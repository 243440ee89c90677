"""Solving the first-step equations, one communicating class at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import sympy as sp
from sympy.core.relational import Relational
from sympy.utilities.iterables import strongly_connected_components

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, substituted
from symprob.inference.chains.equations.fields import Element, Field
from symprob.inference.chains.states.transitions import SETTLED, Row, State, Transitions
from symprob.inference.chains.states.unsettled import Unsettled

T = TypeVar("T")
INFINITIES = (sp.oo, -sp.oo)


def communicating_classes(rows: Mapping[T, Iterable[T]]) -> list[list[T]]:
    """The classes of states that lead to one another, each after those that it leads to."""
    states = list(rows)
    place = {state: number for number, state in enumerate(states)}
    edges = [(place[state], place[after]) for state, row in rows.items() for after in row if after in place]
    return [[states[k] for k in sorted(found)] for found in strongly_connected_components((range(len(states)), edges))]


@dataclass(frozen=True)
class FirstStepSolution:
    """The `value` of the question, and each state's `mean`: the expectation of its `State.product` from there on.

    `trapped` holds those means for the states of closed classes, which are never left.
    """

    value: sp.Expr
    trapped: dict[State, sp.Expr]
    _means: dict[State, Element]
    _field: Field

    def mean(self, state: State) -> sp.Expr:
        found = self._means[state]
        return found if found is sp.oo or found is -sp.oo else self._field.expression(found)


def solve_equations(transitions: Transitions, start: Row, rows: dict[State, Row], known: Row) -> FirstStepSolution:
    """The least solution of the first-step equations, given the means of some states as `known`.

    `rows` gives each state's mean as a linear combination of states' means, and `start` the answer as another.
    """
    ranges = transitions.question.ranges
    classes = communicating_classes({state: row for state, row in rows.items() if state not in known})
    trapped: dict[State, sp.Expr] = {}
    for members in classes:
        if _is_never_left(members, rows, ranges):
            trapped |= dict.fromkeys(members, _value_in_closed_class(transitions, members))
    given = {**known, **trapped, SETTLED: sp.S.One}
    factors = [*start.values(), *(x for row in rows.values() for x in row.values())]
    field = Field([*factors, *(x for x in given.values() if x not in INFINITIES)])
    infinite = {state: x for state, x in given.items() if x in INFINITIES}
    means = {state: field.element(x) for state, x in given.items() if state not in infinite}

    def known_part(row: Row) -> Element:
        return sum((field.element(x) * means[after] for after, x in row.items() if after in means), field.zero)

    for members in (members for members in classes if members[0] not in given):
        if (end := _infinite_part([rows[state] for state in members], infinite, ranges)) is not None:
            infinite |= dict.fromkeys(members, end)
            continue
        place = {state: number for number, state in enumerate(members)}
        inner = [{place[s]: field.element(x) for s, x in rows[state].items() if s in place} for state in members]
        means |= zip(members, field.solve(inner, [known_part(rows[state]) for state in members]), strict=True)
    end = _infinite_part([start], infinite, ranges)
    # A known formula keeps the form that books give it.
    end = next((known[state] for state in start if state in known and start == {state: 1}), end)
    value = field.expression(known_part(start)) if end is None else end
    return FirstStepSolution(value, trapped, means | infinite, field)


def _is_never_left(members: list[State], rows: dict[State, Row], ranges: Assumptions) -> bool:
    """Whether every step from the class stays in it."""
    inside = set(members)
    staying = {sp.Add(*(x for after, x in rows[state].items() if after in inside)) for state in members}
    if any(power.exp.has(Unsettled) for power in members[0].product.atoms(sp.Pow, sp.exp)):
        # The factors of E(s^T) are not probabilities, and its series converges only if they are small enough.
        factors = [x for state in members for after, x in rows[state].items() if after in inside]
        small = all(ranges.holds(compare(x, ">=", 0)) for x in factors)
        small = small and all(ranges.holds(compare(total, "<=", 1)) for total in staying)
        if not small or (factors and staying == {1}):
            raise Unsolved("chains.discount")
        return False
    return all(total == 1 or (not total.is_Rational and sp.cancel(total - 1) == 0) for total in staying)


def _infinite_part(rows: list[Row], infinite: Row, ranges: Assumptions) -> sp.Expr | None:
    """∞ or −∞, if the rows lead to states with that mean."""
    ends = set()
    for factor, end in ((x, infinite[after]) for row in rows for after, x in row.items() if after in infinite):
        signs = ranges.signs(factor) - {0}
        ends |= {sign * end for sign in signs}
    if len(ends) > 1:
        raise Unsolved("chains.infinite_difference")
    return next(iter(ends), None)


def _value_in_closed_class(transitions: Transitions, members: list[State]) -> sp.Expr:
    """The value of `State.product` on a path that stays in a closed class, making each move infinitely often."""
    limits: dict[sp.Basic, sp.Basic] = {}
    added = {pair for state in members for pair in transitions.increments.get(state, ())}
    for part in {part for state in members for part in transitions.needs(state.product).unsettled}:
        if part.kind == "value":
            limits[part] = _last_value(transitions, members[0], part)
        else:
            ranges = transitions.question.ranges
            signs = {sign for other, step in added if other == part for sign in ranges.signs(step)}
            limits[part] = sp.S.Zero if not signs else signs.pop() * sp.oo if signs in ({1}, {-1}) else sp.nan
    values = {_product_at(product, limits) for product in {state.product for state in members}}
    if len(values) > 1 or any(value.has(sp.nan, sp.zoo, sp.Mod, sp.AccumBounds, Relational) for value in values):
        raise Unsolved("chains.never_settled")
    return values.pop()


def _last_value(transitions: Transitions, state: State, part: Unsettled) -> sp.Basic:
    """The limit of a running maximum or the like, which cannot change inside a class; `nan` for any other value."""
    track = part.body.formula.track
    if part.stop is not None or not track.is_monotone:
        return sp.nan
    return transitions.memory_of(state)[track][0]


def _product_at(product: sp.Expr, limits: dict[sp.Basic, sp.Basic]) -> sp.Expr:
    """A `State.product` with each quantity at its limit. Two infinite waiting times are equal, and 0 times ∞ is 0."""
    ties = {}
    for test in product.atoms(Relational):
        waits = test.lhs.as_coefficients_dict()
        if all(getattr(wait, "kind", "") == "time" for wait in waits) and sum(waits.values()) == 0:
            ties[test] = compare(0, test.rel_op, 0)
    factors = [substituted(substituted(factor, ties), limits) for factor in sp.Mul.make_args(product)]
    return sp.S.Zero if 0 in factors else sp.Mul(*factors)
