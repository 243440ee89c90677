"""How states, and the unknowns of their equations, are written."""

from collections import Counter
from collections.abc import Iterable

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value, abridged, joined_by, listed, phrase, relation, show
from symprob.exact.logic import Choice
from symprob.inference.chains.tracks import Track
from symprob.inference.chains.transitions import State, Transitions
from symprob.inference.chains.unsettled import Unsettled


def remembered(transitions: Transitions, state: State) -> dict[Track, Formula]:
    """The latest values that the state holds, oldest first."""
    tracks = transitions.needs(state.product).tracks
    known = {
        track: [x for x in terms[::-1] if x is not sp.nan] for track, terms in zip(tracks, state.memory, strict=True)
    }
    return {track: _one_or_tuple(terms) for track, terms in known.items() if terms}


def _one_or_tuple(values: Iterable[sp.Basic]) -> Formula:
    first, *others = (listed(x.args, "{}") if isinstance(x, sp.Set) else show(x) for x in values)
    return listed([first, *others], "()") if others else first


def recent_terms(transitions: Transitions, state: State) -> list[Formula]:
    """Terms that have made the progress which the state holds, unless its remembered values show that."""
    windows = transitions.needs(state.product).windows
    if all(value.lag <= transitions.depths[value.track] for window in windows for value in window.values):
        return []
    return list(map(_one_or_tuple, transitions.recent.get(state.pending, ())))


def described(transitions: Transitions, state: State) -> Formula:
    """The state in words."""
    parts = [relation(track.name, "=", value) for track, value in remembered(transitions, state).items()]
    if recent := recent_terms(transitions, state):
        key = "chains.last_terms" if recent[1:] else "chains.last_term"
        parts.append(phrase(key, terms=listed(abridged(recent, 8))))
    return joined_by("comma", parts) if parts else phrase("chains.no_progress")


def is_event(product: sp.Expr) -> bool:
    return all(isinstance(factor.as_base_exp()[0], Choice) for factor in sp.Mul.make_args(product))


def unknowns(transitions: Transitions, states: list[State]) -> tuple[dict[State, Formula], bool]:
    """A name for each state's mean, and whether its index is the state's own value, which needs no table."""
    letters = {state: _letter(state.product) for state in states}
    values = {state: list(remembered(transitions, state).values()) for state in states}
    plain = all(len(values[state]) == 1 and not recent_terms(transitions, state) for state in states)
    one_letter_each = len({state.product for state in states}) == len(set(letters.values()))
    if plain and one_letter_each and len({(letters[s], values[s][0]) for s in states}) == len(states):
        return {state: Name(letters[state], values[state][0]) for state in states}, True
    sizes, used, names = Counter(letters.values()), Counter[str](), {}
    for state, letter in letters.items():
        names[state] = Name(letter, show(used[letter]) if sizes[letter] > 1 else None)
        used[letter] += 1
    return dict(names), False


def _letter(product: sp.Expr) -> str:
    """h for a probability, m for a mean, and w for a higher moment."""
    if is_event(product):
        return "h"
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
    degree = sum(exponent for base, exponent in powers if isinstance(base, Unsettled) and exponent.is_Integer)
    return "w" if degree > 1 else "m"


def written_product(product: sp.Expr) -> Formula:
    """The product, or the event that it is the indicator of."""
    if not is_event(product):
        return Value(product)
    return joined_by("comma", [Value(factor.as_base_exp()[0].condition) for factor in sp.Mul.make_args(product)])
