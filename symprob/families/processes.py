"""The laws of random processes: Markov chains, recursions and Poisson processes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Matrix,
    Name,
    Numeral,
    abridged,
    applied,
    listed,
    phrase,
    relation,
    show,
    show_each,
)
from symprob.errors import Invalid
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.numbers import Label
from symprob.families.distribution import Distribution, expression_of, is_real_term
from symprob.families.listed_laws import Determined, Table, as_distribution
from symprob.thresholds.chains import MOST_STATES_SHOWN

NOW = sp.Dummy("i", integer=True)
"""The index of the term that a recursion's rule gives."""


class Process(Distribution, public=False):
    """The law of a whole path. It has no density, so that no method can mistake the path for one variable."""

    def support(self, x: sp.Basic) -> sp.Basic:
        return sp.true

    def statement(self, stem: str) -> list[Formula]:
        """The lines that declare a process of this name."""
        return [relation(Name(stem), "~", self.written)]


class DependentTerms(Process, public=False):
    """The terms numbered from `first` to `length`, each of which may depend on earlier ones."""

    first = 0
    length: sp.Expr = sp.oo

    def is_integer(self, position: int = 0) -> bool:
        return False


class MarkovChain(DependentTerms, public=False):
    """A chain whose transition matrix has a row for each present state. `start` is a state or a table.

    >>> from symprob import P, rv
    >>> X = rv("X", MarkovChain([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"], start="sun"))
    >>> P(X[2] == "rain").value
    7/50
    """

    discrete = True
    _typed: Mapping[sp.Basic, Formula] = {}
    """The probabilities as they were written, so that decimals stay decimals."""

    def __init__(self, matrix: Any, states: Any = None, start: Any = None) -> None:
        rows = _square_rows(matrix)
        names = expression_of(list(range(1, len(rows) + 1) if states is None else _as_list(states)))
        if len(set(names)) != len(names) or len(names) != len(rows) or not all(map(_is_state, names)):
            raise Invalid("chains.states", count=len(rows))
        moves = [_possible_moves(state, names, row) for state, row in zip(names, rows, strict=True)]
        self.parameters = (names, sp.Tuple(*moves), _start_weights(start, names))
        if len(rows) <= MOST_STATES_SHOWN:
            first = start.values() if isinstance(start, Mapping) else ()
            entries = ((expression_of(entry), show(entry)) for row in (*rows, first) for entry in row)
            self._typed = {chance: typed for chance, typed in entries if isinstance(typed, Numeral)}
        self.written = self.write()

    states = property(lambda self: self.parameters[0])

    @cached_property
    def rows(self) -> dict[sp.Basic, dict[sp.Basic, sp.Expr]]:
        """The probability of each possible move from each state."""
        return {state: dict(map(tuple, row)) for state, row in zip(self.states, self.parameters[1], strict=True)}

    @property
    def start(self) -> dict[sp.Basic, sp.Expr]:
        """The probability of each first state; empty if that was not stated."""
        return dict(map(tuple, self.parameters[2]))

    def starting(self, start: Mapping[sp.Basic, Any], first: int | None = None) -> "MarkovChain":
        """The same chain with another law for its first term, and perhaps another index for that."""
        law = self.with_parameters((*self.parameters[:2], sp.Tuple(*start.items())))
        law.first = self.first if first is None else first
        return law

    def write(self) -> Formula:
        states = relation(Name("states"), "=", self.written_states())
        if len(self.states) > MOST_STATES_SHOWN:
            return applied("MarkovChain", states)
        return applied("MarkovChain", self.written_matrix(), states)

    def written_states(self) -> Formula:
        return listed(abridged(self.states, MOST_STATES_SHOWN), "{}")

    def written_matrix(self) -> Formula:
        rows = ([row.get(state, sp.S.Zero) for state in self.states] for row in self.rows.values())
        return Matrix(tuple(show_each(self._typed.get(chance, chance) for chance in row) for row in rows))

    def statement(self, stem: str) -> list[Formula]:
        lines = [phrase("chains.is_chain", chain=Name(stem, Name("i")), states=self.written_states())]
        if len(self.states) <= MOST_STATES_SHOWN:
            lines.append(relation(Name("P"), "=", self.written_matrix()))
        first = Name(stem, show(self.first))
        if len(self.start) == 1:
            lines.append(relation(first, "=", *self.start))
        elif self.start:
            entries = (relation(state, ":", self._typed.get(chance, chance)) for state, chance in self.start.items())
            lines.append(relation(first, "~", listed(abridged(entries, MOST_STATES_SHOWN), "{}")))
        return lines

    def requirement(self) -> sp.Basic:
        chances = {chance for row in (*self.rows.values(), self.start) for chance in row.values()}
        return all_of(compare(chance, ">=", 0) for chance in chances)

    def is_integer(self, position: int = 0) -> bool:
        return all(state.is_integer for state in self.states)

    def labels(self, position: int = 0) -> frozenset[Label]:
        return frozenset(state for state in self.states if isinstance(state, Label))


def _as_list(items: Any) -> list[Any]:
    items = items.tolist() if hasattr(items, "tolist") else items
    return list(items) if isinstance(items, list | tuple | range) else []


def _square_rows(matrix: Any) -> list[list[Any]]:
    rows = [_as_list(row) for row in _as_list(matrix)]
    if not rows or any(len(row) != len(rows) for row in rows):
        raise Invalid("chains.square")
    return rows


def _is_state(value: sp.Basic) -> bool:
    return isinstance(value, Label) or (is_real_term(value) and bool(value.is_number))


def _possible_moves(state: sp.Basic, states: sp.Tuple, row: Sequence[Any]) -> sp.Tuple:
    """The states that may follow one, with their probabilities, which must total 1."""
    pairs = (
        (to, expression_of(entry)) for to, entry in zip(states, row, strict=True) if type(entry) is not int or entry
    )
    moves = [(to, chance) for to, chance in pairs if chance is not sp.S.Zero]
    for to, chance in moves:
        if not is_real_term(chance) or compare(chance, ">=", 0) is sp.false:
            raise Invalid("families.bad_probability", value=to, probability=chance)
    total = sp.Add(*(chance for _, chance in moves))
    if compare(sp.cancel(total) if total.free_symbols else total, "==", 1) is not sp.true:
        raise Invalid("chains.row_total", state=state, total=total)
    return sp.Tuple(*moves)


def _start_weights(start: Any, states: sp.Tuple) -> sp.Tuple:
    if start is None:
        return sp.Tuple()
    law = as_distribution(start) if isinstance(start, Mapping | set | Distribution) else Table([start])
    outcomes = law.outcomes()
    if outcomes is None or any(value not in states for value, _ in outcomes):
        raise Invalid("chains.start", states=listed(abridged(states, MOST_STATES_SHOWN), "{}"))
    return _possible_moves(sp.S.Zero, sp.Tuple(*(value for value, _ in outcomes)), [p for _, p in outcomes])


class EarlierTerms(DependentTerms, public=False):
    """Stands for a recursion's own sequence inside its rule."""

    def __init__(self, labels: frozenset[Label]) -> None:
        self.parameters, self.written = (sp.Tuple(*sp.ordered(labels)),), Name("")

    def labels(self, position: int = 0) -> frozenset[Label]:
        return frozenset(self.parameters[0])


class Recursion(DependentTerms, public=False):
    """Some `initial` terms, and then terms with the law `rule`, in which the variable `itself` is this sequence.

    `conditions` are what the rule requires of its symbols.
    """

    def __init__(
        self, itself: sp.Symbol, span: tuple[int, sp.Expr], initial: sp.Tuple, rule: Distribution, conditions: sp.Basic
    ) -> None:
        self.itself = itself
        self.initial = initial
        self.rule = rule
        self.conditions = conditions
        self.first, self.length = span
        self.parameters, self.written = (initial, *rule.parameters), rule.written

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        used = (getattr(symbol, "law", None) for symbol in self.free_symbols)
        return self.rule.discrete and all(law.discrete for law in used if law)

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return (self.rule.free_symbols | frozenset(self.initial.free_symbols)) - {self.itself, NOW}

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        if self.free_symbols.isdisjoint(values):
            return self
        initial, conditions = (substituted(part, values) for part in (self.initial, self.conditions))
        law = Recursion(self.itself, (self.first, self.length), initial, self.rule.substituted(values), conditions)
        if all(value.is_Symbol for value in values.values()):
            law.written = self.written
        return law

    def statement(self, stem: str) -> list[Formula]:
        terms = [(Name(stem, show(index)), value) for index, value in enumerate(self.initial, self.first)]
        lines = [relation(name, "=", value) for name, value in terms if getattr(value, "written", None) != name]
        rule = relation(Name(stem, Name("i")), "=" if isinstance(self.rule, Determined) else "~", self.written)
        start = self.first + len(self.initial)
        span = (Name("i"), ">=", start) if self.length is sp.oo else (start, "<=", Name("i"), "<=", self.length)
        return [*lines, listed([rule, relation(*span)])]

    def requirement(self) -> sp.Basic:
        return self.conditions

    def labels(self, position: int = 0) -> frozenset[Label]:
        first = (getattr(value, "labels", [value]) for value in self.initial)
        return self.rule.labels() | {label for some in first for label in some if isinstance(label, Label)}


class PoissonProcess(Process, public=False):
    """Events at a constant `rate`: N(t) counts those by time t, and `arrival(N, k)` is the time of the kth.

    >>> from symprob import P, rv
    >>> N = rv("N", PoissonProcess(2))
    >>> P(N(5) - N(2) == 0).value
    exp(-6)
    """

    def __init__(self, rate: Any) -> None:
        self.parameters, self.written = (expression_of(rate),), applied("PoissonProcess", rate)
        if not is_real_term(self.rate) or self.requirement() is sp.false or self.rate is sp.oo:
            raise Invalid("chains.rate", rate=self.rate)

    rate = property(lambda self: self.parameters[0])

    def written_rate(self) -> Formula:
        """The rate as it was typed, so that a decimal stays a decimal."""
        return self.written.arguments[0] if isinstance(self.written, Applied) else show(self.rate)

    def statement(self, stem: str) -> list[Formula]:
        return [phrase("chains.is_poisson", process=applied(stem, Name("t")), rate=self.written_rate())]

    def requirement(self) -> sp.Basic:
        return compare(self.rate, ">", 0)
