"""Kolmogorov's axioms, as a property test of someone else's probability function."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.errors import Invalid, SymprobError
from symprob.model.declarations import rv
from symprob.questions.probabilities import P
from symprob.testing.strategies import Event, events, tables

OutcomeTable = dict[int, Fraction]
Probability = Callable[[OutcomeTable, Event], Any]


def _axioms(probability: Probability, table: OutcomeTable, a: Event, b: Event) -> Iterator[tuple[str, Any, Any, Event]]:
    """Each axiom as its sentence key, two sides that must be equal, and the event that it is about."""

    def chance(event: Event) -> Any:
        return probability(dict(table), event)

    everything = frozenset(table)
    yield "testing.nonnegative", chance(a), abs(chance(a)), a
    yield "testing.normalised", chance(everything), 1, everything
    yield "testing.additive", chance(a | b), chance(a) + chance(b - a), a | b
    yield "testing.table", chance(a), sum(table[outcome] for outcome in a), a


def _as_text(event: Event) -> str:
    return "{" + ", ".join(sorted(map(str, event))) + "}"


def check_axioms(probability: Probability, *, tolerance: float = 1e-12, max_examples: int = 100) -> None:
    """Fail on the smallest case where `probability(table, event)` breaks an axiom, or is not the table's probability.

    A table maps the outcomes 0, 1, 2 ... to fractions, and an event is a frozenset of outcomes.
    It tries up to `max_examples` cases, and allows an error of `tolerance`.

    >>> check_axioms(lambda table, event: sum(float(table[outcome]) for outcome in event))
    """
    __tracebackhide__ = True
    if not tolerance >= 0:
        raise Invalid("testing.tolerance")

    @settings(max_examples=max_examples, derandomize=True, database=None, deadline=None, report_multiple_bugs=False)
    @given(tables().flatmap(lambda table: st.tuples(st.just(table), events(table), events(table))))
    def axioms(case: tuple[OutcomeTable, Event, Event]) -> None:
        table, a, b = case
        for key, left, right, event in _axioms(probability, *case):
            if not abs(left - right) <= tolerance:
                law = SymprobError(key, a=_as_text(a), b=_as_text(b - a), left=str(left), right=str(right))
                entries = ", ".join(f"{outcome}: {chance}" for outcome, chance in table.items())
                derivation = P(rv("X", table).isin(sorted(event))).render()
                raise AssertionError(f"{law}\n{SymprobError('testing.counterexample', table=entries)}\n\n{derivation}")

    axioms()
