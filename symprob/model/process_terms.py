"""Stopping times, and the counts and arrival times of a Poisson process, as sympy expressions."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Listed, Name, Operator, Value, applied, relation, show
from symprob.exact.logic import Choice, Ranked, all_of, compare, is_indicator, negation
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch
from symprob.families.processes import MarkovChain, Process
from symprob.model.sequence_terms import Aggregate, SumOfTerms
from symprob.model.variables import Variable, variables_in


class FirstIndex(Aggregate):
    """The least index at which the indicator `body` is 1, or ∞ if there is none."""

    is_integer = True

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return (self.low.is_Integer and self.low.p >= 0) or None

    def _eval_is_extended_positive(self) -> bool | None:
        return (self.low.is_Integer and self.low.p > 0) or None

    @property
    def event(self) -> sp.Basic:
        body = self.body
        return body.condition if is_indicator(body) else compare(body, "==", 1)

    @property
    def written(self) -> Formula:
        return written_first(show(self.index), self.low, self.high, Value(self.event))

    def has_come(self, time: Any) -> sp.Basic:
        """The event that the index is at most `time`, which must not be past `high`."""
        return compare(SumOfTerms(self.body, self.index, self.low, time), ">=", 1)

    def of_values(self, values: list[sp.Expr]) -> sp.Expr:
        return first_of([compare(value, "==", 1) for value in values], int(self.low))


def written_first(index: Formula, low: sp.Expr, high: sp.Expr, event: Formula) -> Formula:
    """min{i ≥ low : event}."""
    span = relation(index, ">=", low) if high is sp.oo else relation(low, "<=", index, "<=", high)
    return Operator("min", Listed((relation(span, ":", event),), "{}"))


def first_of(events: list[sp.Basic], start: int) -> sp.Expr:
    """The number of the first of these events to happen, counted from `start`."""
    found: sp.Expr = sp.oo
    for number, event in reversed(list(enumerate(events, start))):
        found = Choice(event, number, found)
    return found


def without_cap(time: sp.Basic) -> tuple[sp.Basic, sp.Expr]:
    """The wait and the number k, of min(wait, k). Anything else has the cap ∞."""
    if isinstance(time, Ranked) and time.low == time.high == 1 and len(time.terms) == 2:
        cap, wait = sorted(time.terms, key=lambda term: not term.is_Integer)
        if cap.is_Integer and cap > 1:
            return wait, cap
    return time, sp.oo


def is_finite_event(time: sp.Basic) -> sp.Basic | None:
    """The event that a stopping time is finite; None for any other expression."""
    if isinstance(time, FirstIndex):
        return time.has_come(time.high)
    never = []
    while isinstance(time, Choice) and time.then.is_Integer:
        never.append(negation(time.condition))
        time = time.otherwise
    return negation(all_of(never)) if never and time is sp.oo else None


class PoissonTerm(sp.Expr):
    """A quantity that is read off a Poisson process at one `place`."""

    is_commutative = True
    is_number = False
    is_real = True

    process = property(lambda self: self.args[0])
    place = property(lambda self: self.args[1])


class CountBy(PoissonTerm):
    """N(t), the number of events by a time."""

    is_integer = True
    is_nonnegative = True
    written = property(lambda self: applied(self.process.stem, self.place))

    def in_plain_sympy(self, plain: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
        return sp.Function(self.process.stem)(plain(self.place))


def written_arrival(process: str, number: Any) -> Formula:
    """Sₖ(N), for the time of event k of the process N."""
    return applied(Name("S", show(number)), Name(process))


class ArrivalTime(PoissonTerm):
    """The time of the event with a given number."""

    is_positive = True
    written = property(lambda self: written_arrival(self.process.stem, self.place))

    def in_plain_sympy(self, plain: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
        return sp.Function("arrival")(plain(self.process), plain(self.place))


def place_conditions(expressions: sp.Basic) -> list[sp.Basic]:
    """What the symbols must satisfy as the times and the arrival numbers of Poisson processes."""
    terms = (term for term in sp.ordered(expressions.atoms(PoissonTerm)) if not variables_in(term.place))
    return [compare(term.place, ">=", int(isinstance(term, ArrivalTime))) for term in terms]


def involves_process(laws: Iterable[Distribution], expressions: Iterable[sp.Basic]) -> bool:
    """Whether there is a process among the laws, or a stopping time or an endless aggregate of independent terms."""
    laws = list(laws)
    if any(isinstance(law, Process) for law in laws):
        return True
    if not any(isinstance(law, Copies) for law in laws):
        return False
    stated = sp.Tuple(*expressions, *(parameter for law in laws for parameter in law.parameters))
    return any(isinstance(node, FirstIndex) or node.high is sp.oo for node in stated.atoms(Aggregate))


def any_starts(variables: Iterable[Variable]) -> dict[Variable, Distribution]:
    """For each chain with no stated start, one that may start anywhere, and so can do whatever the chain can."""
    chains = ((x, x.law) for x in variables if isinstance(x.law, MarkovChain) and not x.law.start)
    return {x: law.starting(dict.fromkeys(law.states, sp.Rational(1, len(law.states)))) for x, law in chains}


def law_with(law: Distribution, change: Callable[[sp.Basic], sp.Basic]) -> Distribution:
    """The law with a change made to each parameter, and to the conditions that choose between laws."""
    if isinstance(law, Copies):
        return Copies(law_with(law.law, change), change(law.length), replacement=law.replacement)
    if not isinstance(law, Switch):
        changed = tuple(map(change, law.parameters))
        return law if changed == law.parameters else law.with_parameters(changed)
    condition = change(law.condition)
    if condition in (sp.true, sp.false):
        return law_with(law.then if condition else law.otherwise, change)
    return Switch(condition, law_with(law.then, change), law_with(law.otherwise, change))
