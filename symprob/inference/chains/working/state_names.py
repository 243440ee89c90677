"""How states, what remains of a question, and the unknowns of their equations are written."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Function,
    Name,
    Value,
    Weighted,
    abridged,
    applied,
    joined_by,
    listed,
    phrase,
    relation,
    show,
)
from symprob.derivation.steps import Role, Step, step
from symprob.exact.logic import Choice, is_indicator
from symprob.families.processes import MarkovChain
from symprob.inference.chains.states.tracks import Track
from symprob.inference.chains.states.transitions import SETTLED, State, Transitions
from symprob.inference.chains.states.unsettled import Unsettled
from symprob.inference.finite.explanations.abridging import abridged_sum
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SumOfTerms
from symprob.thresholds.chains import MOST_STATES_SHOWN

T = TypeVar("T")
_SPARE_LETTERS = "KSMLVZQR"


def linear_sum(row: Mapping[T, sp.Expr], name: Callable[[T], Formula]) -> Formula:
    """The sum of the factors times their states' names, with the constant first."""

    def term(state: T) -> Formula:
        factor = row[state]
        negative = factor.could_extract_minus_sign() and not factor.is_Add
        size = show(-factor if negative else factor)
        if state == SETTLED or name(state) == show(1):
            written = size
        else:
            written = name(state) if size == show(1) else Weighted((size, name(state)))
        return -written if negative else written

    in_order = sorted((state for state in row if row[state] != 0), key=lambda state: state != SETTLED)
    return abridged_sum(in_order, MOST_STATES_SHOWN, term)


def some_lines(states: list[T], line: Callable[[T], Formula]) -> list[Formula]:
    """A line for each state or, of many, for the first few and the last."""
    if len(states) <= MOST_STATES_SHOWN:
        return list(map(line, states))
    return [*map(line, states[:3]), Dots(), line(states[-1])]


def numbered(letter: str, first: sp.Expr, last: sp.Expr) -> list[Formula]:
    """The letter with each index in turn, or with only the first and the last of many."""
    if (last - first) in range(4):
        return [Name(letter, show(first + k)) for k in range(last - first + 1)]
    return [Name(letter, show(first)), Dots(), Name(letter, show(last))]


def remembered(transitions: Transitions, state: State) -> dict[Track, list[sp.Basic]]:
    """The latest values that the state holds, oldest first."""
    memory = transitions.memory_of(state)
    known = {track: [x for x in terms[::-1] if x is not sp.nan] for track, terms in memory.items()}
    return {track: terms for track, terms in known.items() if terms}


def one_or_tuple(values: Iterable[sp.Basic]) -> Formula:
    first, *others = (listed(x.args, "{}") if isinstance(x, sp.FiniteSet) else show(x) for x in values)
    return listed([first, *others], "()") if others else first


def degree_of(product: sp.Expr) -> int:
    """In the unsettled quantities that are not inside an event or another function."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    return sum(int(exponent) for base, exponent in powers if isinstance(base, Unsettled) and exponent.is_Integer)


def is_product_of_indicators(product: sp.Expr) -> bool:
    return all(isinstance(factor.as_base_exp()[0], Choice) for factor in sp.Mul.make_args(product))


def is_total(product: sp.Expr) -> bool:
    return isinstance(product, Unsettled) and product.kind == "total"


class StateNames:
    """The words and letters for the states of one question."""

    def __init__(self, problem: Problem, question: Question[sp.Expr], transitions: Transitions) -> None:
        self.transitions, self.head = transitions, question.head(problem)
        products, self.is_event = [state.product for state in transitions.start()], isinstance(question, ProbabilityOf)
        self._asked_event = products[0] if self.is_event and len(products) == 1 else None
        variables = problem.variables(*question.targets)
        law = variables[0].law if len(variables) == 1 else None
        self.stated_chain = law if isinstance(law, MarkovChain) else None
        self.sequence_letter = unused_letter(problem, question.parts, "auxy")
        taken = {variable.stem for variable in variables}
        spare = (Name(letter) for letter in _SPARE_LETTERS if letter not in taken)
        self._tracks = {track: track.name for track in transitions.question.tracks}
        unnamed = (track for track, depth in transitions.depths.items() if depth and not isinstance(track.name, Name))
        self._tracks |= zip(unnamed, spare, strict=False)
        self._origins = {part: problem.show(part.origin) for part in transitions.question.unsettled}
        for part, origin in self._origins.items():
            alike = [other for other in self._origins if other.kind == part.kind]
            index = show(alike.index(part) + 1) if alike[1:] else None
            part.written = origin if part.kind == "value" else Name("T" if part.kind == "time" else "C", index, "prime")

    def track(self, track: Track) -> Formula:
        return self._tracks[track]

    def definitions(self, states: Iterable[State]) -> Iterator[Step]:
        """What the letters for these states' running aggregates mean."""
        used = dict.fromkeys(track for state in states for track in remembered(self.transitions, state))
        lines = [relation(self.track(track), "=", track.name) for track in used if self.track(track) != track.name]
        is_capped = any(isinstance(track.name, Function) and track.name.name == "min" for track in used)
        yield from [step("chains.running_capped" if is_capped else "chains.running", *lines)] if lines else ()
        for track in used:
            if track.before is sp.S.EmptySet:
                yield step("chains.set_seen", seen=self.track(track), role=Role.REFERENCE)
            if track.share is not None:
                count, repeat = self.track(track), track.share * sp.Symbol("s")
                words: dict[str, Any] = {"count": count, "state": relation(count, "=", Name("s"))}
                yield step("chains.values_seen", role=Role.REFERENCE, repeat=repeat, new=1 - repeat, **words)

    def meanings(self, states: Iterable[State]) -> Iterator[Step]:
        """What the primed letters in these states' quantities mean."""
        products = {state.product for state in states if not is_total(state.product)} - {self._asked_event}
        for part, origin in self._origins.items():
            if part.kind != "value" and any(product.has(part) for product in products):
                key = "chains.rest_of_time" if part.kind == "time" else "chains.rest_of_total"
                yield step(key, rest=part.written, quantity=origin)

    def quantity(self, product: sp.Expr) -> Formula:
        """The probability or the mean that a product stands for."""
        if product == self._asked_event:
            return self.head
        if is_total(product):
            whole = product.origin
            if isinstance(whole, SumOfTerms) and whole.high is sp.oo and is_indicator(whole.body):
                return phrase("chains.mean_of_later_times", index=whole.index, event=whole.body.condition)
            return phrase("chains.mean_of_rest", quantity=self._origins[product])
        if not is_product_of_indicators(product):
            return applied("E", Value(product))
        events = (factor.as_base_exp()[0].condition for factor in sp.Mul.make_args(product))
        return applied("P", joined_by("comma", map(Value, events)))

    def recent_terms(self, state: State) -> list[Formula]:
        """Terms that have made the progress which the state holds, unless its remembered values show that."""
        windows, depths = self.transitions.needs(state.product).windows, self.transitions.depths
        if all(value.lag <= depths[value.track] for window in windows for value in window.values):
            return []
        return list(map(one_or_tuple, self.transitions.recent.get(state.pending, ())))

    def described(self, state: State) -> Formula:
        """The state in words."""
        values = remembered(self.transitions, state)
        parts = [relation(self.track(track), "=", one_or_tuple(terms)) for track, terms in values.items()]
        if recent := self.recent_terms(state):
            key = "chains.last_terms" if recent[1:] else "chains.last_term"
            parts.append(phrase(key, terms=listed(abridged(recent, 8))))
        return joined_by("comma", parts) if parts else phrase("chains.no_progress")

    def in_order(self, states: Iterable[State]) -> list[State]:
        """By their remembered values if those are numbers, and otherwise as they are."""
        values = {state: [x for terms in state.memory for x in terms] for state in states}
        numeric = all(x.is_Rational for some in values.values() for x in some)
        return sorted(values, key=values.__getitem__) if numeric else list(values)

    def unknowns(self, states: list[State]) -> tuple[dict[State, Formula], bool]:
        """A name for each state's mean, and whether its index is the state's own value, which needs no table."""
        letters = {state: letter_for(state.product) for state in states}
        values = {state: [*remembered(self.transitions, state).values()] for state in states}
        plain = all(len(values[state]) == 1 and not self.recent_terms(state) for state in states)
        if plain and len({state.product for state in states}) == len(set(letters.values())):
            by_value: dict[State, Formula] = {s: Name(letters[s], one_or_tuple(values[s][0])) for s in states}
            if len(set(by_value.values())) == len(states):
                return by_value, True
        sizes, used = Counter(letters.values()), Counter[str]()
        names: dict[State, Formula] = {}
        for state, letter in letters.items():
            names[state] = Name(letter, show(used[letter]) if sizes[letter] > 1 else None)
            used[letter] += 1
        return names, False


def letter_for(product: sp.Expr) -> str:
    """h for a probability, m for a mean, and w for a higher moment."""
    return "h" if is_product_of_indicators(product) else "w" if degree_of(product) > 1 else "m"
