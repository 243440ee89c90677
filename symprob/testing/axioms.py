"""The laws of probability, as a test of someone else's function."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from hypothesis import find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from symprob.inference.questions import P
from symprob.model.declarations import rv
from symprob.sentences import sentence
from symprob.testing.strategies import Event, events, tables

Table = dict[int, Fraction]
Probability = Callable[[Table, Event], Any]
Case = tuple[Table, Event, Event]


def _laws(probability: Probability, table: Table, a: Event, b: Event) -> Iterator[tuple[str, Any, Any, Event]]:
    """Each law as two sides that must be equal, with the event that it is about."""

    def chance(event: Event) -> Any:
        return probability(dict(table), event)

    everything = frozenset(table)
    yield "testing.nonnegative", chance(a), abs(chance(a)), a
    yield "testing.normalised", chance(everything), 1, everything
    yield "testing.additive", chance(a | b), chance(a) + chance(b - a), a | b
    yield "testing.table", chance(a), sum(table[outcome] for outcome in a), a


def _spelt(event: Event) -> str:
    return "{" + ", ".join(sorted(map(str, event))) + "}"


def check_axioms(probability: Probability, *, tolerance: float = 1e-12, max_examples: int = 100) -> None:
    """Fail on the smallest case where `probability(table, event)` breaks an axiom, or is not the table's probability.

    A table maps the outcomes 0, 1, 2 ... to fractions, and an event is a frozenset of outcomes.

    >>> check_axioms(lambda table, event: sum(float(table[outcome]) for outcome in event))
    """
    __tracebackhide__ = True

    def broken(case: Case) -> list[tuple[str, Any, Any, Event]]:
        return [law for law in _laws(probability, *case) if not abs(law[1] - law[2]) <= tolerance]

    cases = tables().flatmap(lambda table: st.tuples(st.just(table), events(table), events(table)))
    options = settings(max_examples=max_examples, derandomize=True, database=None, deadline=None)
    try:
        table, a, b = case = find(cases, lambda case: bool(broken(case)), settings=options)
    except NoSuchExample:
        return
    key, left, right, event = broken(case)[0]
    law = sentence(key, "en").format(a=_spelt(a), b=_spelt(b - a), left=left, right=right)
    entries = ", ".join(f"{outcome}: {chance}" for outcome, chance in table.items())
    derivation = P(rv("X", table).isin(sorted(event, key=str))).render()
    raise AssertionError(f"{law}\n{sentence('testing.counterexample', 'en').format(table=entries)}\n\n{derivation}")
