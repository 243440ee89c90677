"""Declaring Markov chains, recursions and Poisson processes, and the times that are read off them."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import all_of, compare, indicator, is_condition, substituted
from symprob.exact.numbers import Label
from symprob.families.bounded import Uniform
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Determined, Draw, as_distribution, labels_of
from symprob.families.processes import NOW, EarlierTerms, MarkovChain, Recursion
from symprob.model.parameter_ranges import law_conditions
from symprob.model.process_terms import ArrivalTime, CountBy, FirstIndex, first_of, written_first
from symprob.model.quantities import Quantity, quantity, spelt_quantity
from symprob.model.sequence_terms import SequenceTerm, loop_index
from symprob.model.sequences.series import INDEX, Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import Variable, draw


def _terms_of(sequence: Variable, low: Any, high: Any) -> SymbolicSeries:
    index = loop_index(INDEX.name)
    term = Quantity(SequenceTerm(sequence, index), Name(sequence.stem, INDEX))
    return SymbolicSeries(term, index, sp.S(low), sp.S(high))


def declare_chain(stem: str, law: MarkovChain, low: sp.Expr, high: sp.Expr) -> SymbolicSeries:
    """The terms `low` to `high` of a chain that starts at the first of them."""
    if not low.is_Integer or not (high is sp.oo or high.is_Integer or high.is_Symbol):
        raise Invalid("chains.chain_range")
    if compare(high, "<", low) is sp.true:
        raise Invalid("model.empty_sequence")
    placed = copy.copy(law)
    placed.first, placed.length = int(low), high if high.is_number else sp.oo
    return _terms_of(draw(placed, [(stem, None)])[0], low, high)


def recursion(
    name: str,
    initial: Sequence[Any],
    rule: Callable[[Any, Any], Any],
    *,
    first: int = 0,
    last: Any = sp.oo,
    labels: Iterable[str] = (),
) -> SymbolicSeries:
    """A sequence X, numbered from `first` to `last`: the `initial` terms, and then `rule(X, i)`, a value or a law.

    `labels` are those that the rule compares a term with, and that no initial term can take.

    >>> from symprob import Binomial, E
    >>> X = recursion("X", [1], lambda X, i: Binomial(4, X[i - 1] / 4))
    >>> E(X[50]).value
    1
    """
    values, length = sp.Tuple(*map(_as_term, initial)), quantity(last).number
    known = frozenset(map(Label, labels)).union(*map(labels_of, values))
    (itself,) = draw(EarlierTerms(known), [(name, None)])
    law = _as_rule(rule(_terms_of(itself, first, sp.oo), quantity(NOW)))
    for term in sp.Tuple(*law.parameters).atoms(SequenceTerm):
        lag = NOW - term.index
        if term.sequence == itself and lag.is_Integer and not 1 <= lag <= len(values):
            raise Invalid("chains.earlier_term", term=term, name=name)
        if lag.is_Integer and term.sequence != itself:
            for index in (first + len(values) - lag, length - lag):
                if sp.true in (compare(index, "<", term.copies.first), compare(index, ">", term.copies.length)):
                    raise Invalid("model.index", index=index, first=term.copies.first, last=term.copies.length)
    span = first, length if length.is_number else sp.oo
    (sequence,) = draw(Recursion(itself, span, values, law, _required_of_symbols(law, itself)), [(name, None)])
    return _terms_of(sequence, first, length)


def _required_of_symbols(rule: Distribution, itself: Variable) -> sp.Basic:
    """The conditions on a rule's symbols under which it is valid at every value that it can give an earlier term."""
    conditions = law_conditions(rule)
    if isinstance(rule, Family):
        ends = zip(rule.bounds(), (-sp.oo, sp.oo), strict=True)
        span = Uniform.of(*(far if end.has(NOW, Variable) else end for end, far in ends))
        terms = (term for term in sp.Tuple(*rule.parameters).atoms(SequenceTerm) if term.sequence == itself)
        anywhere = {term: draw(span, [(itself.stem, None)])[0] for term in terms}
        conditions += law_conditions(rule.with_parameters(tuple(substituted(p, anywhere) for p in rule.parameters)))
    return all_of(part for part in conditions if not part.has(NOW, Variable))


def _as_term(value: Any) -> sp.Basic:
    term = quantity(value)
    return term.number if is_condition(term.expression) else term.expression


def _as_rule(value: Any) -> Distribution:
    if not isinstance(value, Distribution | Mapping | set):
        return Determined(_as_term(value), quantity(value).written)
    law = as_distribution(value)
    if isinstance(law, Draw) or law.dimension > 1 or hasattr(law, "statement"):
        raise Unsolved("chains.no_method")
    return law


def first(events: Any, start: Any = 1) -> Quantity:
    """The least index at which a sequence of events holds, or ∞. A function gives the event at each index from `start`.

    >>> from math import inf
    >>> from symprob import Die, E, rv
    >>> D = rv("D", Die(6), inf)
    >>> E(first(D == 6)).value, E(first(lambda i: (D[i - 1] == 6) & (D[i] == 6), 2)).value
    (6, 42)
    """
    if callable(events):
        index = loop_index(INDEX.name)
        events = SymbolicSeries(quantity(events(quantity(index))), index, quantity(start).number, sp.oo)
    if not isinstance(events, Series):
        raise Invalid("worksheet.aggregate", name="first")
    if not isinstance(events, SymbolicSeries):
        value = first_of([term.event for term in events], events.first)
        if events.general is None:
            return spelt_quantity(value, applied("first", events.written), events.domain)
        ends = sp.Integer(events.first), sp.Integer(events.last)
        return spelt_quantity(value, written_first(INDEX, *ends, events.general), events.domain)
    if not events.term.is_random:
        raise Unsolved("chains.no_method")
    time = FirstIndex(indicator(events.term.event), events.index, events.low, events.high)
    written = written_first(Name(events.index.name), events.low, events.high, events.term.written)
    return spelt_quantity(time, written, events.domain)


@dataclass(frozen=True, eq=False)
class CountingProcess:
    """A Poisson process, which is called with a time for the count by then."""

    variable: Variable

    @property
    def written(self) -> Formula:
        return Name(self.variable.stem)

    def __call__(self, time: Any) -> Quantity:
        end = quantity(time)
        if compare(end.number, "<", 0) is sp.true or end.number is sp.oo:
            raise Invalid("chains.time", time=end.written)
        return Quantity(CountBy(self.variable, end.number), applied(self.written, end.written), end.domain)


def arrival(process: Any, number: Any) -> Quantity:
    """The time of a Poisson process's event with this number, counted from 1.

    >>> from symprob import E, PoissonProcess, rv
    >>> E(arrival(rv("N", PoissonProcess(2)), 3)).value
    3/2
    """
    if not isinstance(process, CountingProcess):
        raise Invalid("families.usage", forms="N ~ PoissonProcess(2); arrival(N, 3)")
    place = quantity(number).number
    if place.is_integer is False or compare(place, "<", 1) is sp.true:
        raise Invalid("chains.arrival_number", number=place)
    time = ArrivalTime(process.variable, place)
    return Quantity(time, show(time))
