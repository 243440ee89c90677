"""Everything that can be given: events, observed samples, assumptions on symbols, and facts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from operator import and_
from typing import Any

import sympy as sp

from symprob.derivation.domain import EVERYWHERE
from symprob.derivation.formula import Logic, Name, Spelling, Value, abridged, applied, relation, show
from symprob.display import as_text
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import all_of, compare, conjuncts, is_condition
from symprob.exact.numbers import exact
from symprob.exact.pickling import Immutable
from symprob.families.distribution import expression_of
from symprob.families.listed_laws import Draw
from symprob.model.data.grouped_counts import value_or_class
from symprob.model.data.samples import Censored, GeneralSample, Sample, sample_of
from symprob.model.facts import Fact, Query, make_query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.open_moments import have_unnamed_law
from symprob.model.quantities import Quantity, comparison_event, join_events, joint_domain, quantity, spelt_quantity
from symprob.model.rows import sample_of_rows
from symprob.model.sequences.series import Series
from symprob.model.variables import Variable, ancestry, draw, variables_in
from symprob.tables.observed_column import require_no_gaps


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Immutable):
    """What a question is conditional on. `&` joins evidence; `declared` variables bring their symbols' ranges.

    `suppositions` spell the assumptions that were given to one question alone, as p = 0.5 is in P(X > 3 | p = 0.5).
    `taken_letters` have a meaning in the worksheet, so the working does not give them another.
    """

    events: tuple[Quantity, ...] = ()
    samples: tuple[Sample, ...] = ()
    assumptions: tuple[sp.Basic, ...] = ()
    integers: tuple[sp.Symbol, ...] = ()
    known: tuple[sp.Symbol, ...] = ()
    facts: tuple[Fact, ...] = ()
    declared: tuple[Variable, ...] = ()
    suppositions: tuple[Quantity, ...] = ()
    taken_letters: tuple[str, ...] = field(default=(), compare=False)

    def __repr__(self) -> str:
        parts = [*self.events, *self.assumptions, *self.facts, *self.declared]
        parts += [relation(sample.name or sample.variable, ":", sample.written) for sample in self.samples]
        parts += [applied("integer", symbol) for symbol in self.integers]
        parts += [applied("known", symbol) for symbol in self.known]
        return f"Evidence({'; '.join(as_text(show(part)) for part in parts)})"

    def __and__(self, other: Any) -> "Evidence":
        more = as_evidence(other)
        return Evidence(*(getattr(self, part.name) + getattr(more, part.name) for part in fields(self)))

    def __rand__(self, other: Any) -> "Evidence":
        return as_evidence(other) & self


def as_evidence(given: Any) -> Evidence:
    """Whatever was passed as `given`, sorted by kind."""
    if isinstance(given, Evidence):
        return given
    if given is None:
        return Evidence()
    if given is False:
        raise Invalid("model.given_false")
    if isinstance(given, Fact):
        return Evidence(facts=(given,))
    if isinstance(given, Series) and not is_condition(given.some_terms[0].expression):
        return Evidence(declared=tuple(variables_in(*(term.expression for term in given.some_terms))))
    if isinstance(given, list | tuple):
        return reduce(and_, given, Evidence())
    statement = quantity(given)
    if isinstance(statement.expression, Variable):
        return Evidence(declared=(statement.expression,))
    if statement.event.has(Query):
        return Evidence(facts=(Fact(statement.event, statement.written),))
    parts = conjuncts(statement.event)
    on_symbols = tuple(part for part in parts if part is not sp.false and not variables_in(part))
    if not on_symbols and (parts or statement.domain is not EVERYWHERE):
        return Evidence(events=(statement,))
    random = all_of(part for part in parts if part not in on_symbols)
    events = () if random is sp.true else (Quantity(random, Value(random), statement.domain),)
    supposed = tuple(Quantity(part, Value(part)) for part in on_symbols) if events or not parts else (statement,)
    return Evidence(events=events, assumptions=on_symbols, suppositions=supposed)


def observe(what: Any, data: Any = None) -> Evidence:
    """That an event happened, that a sequence took some values, or that copies of a variable gave a sample.

    The `data` are a list, which may hold `Censored` values, a dict of counts, `sample(n)` or `column(...)`.
    The keys of the counts are values, or classes such as `X > 20`. For a tuple of variables it is a sample of rows.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, MLE, rv
    >>> p = Symbol("p")
    >>> tosses = observe(rv("X", Bernoulli(p)), [1, 1, 0])
    >>> MLE(p, given=tosses).value
    2/3
    """
    if data is None:
        return Evidence(events=(join_events("and", [what]),))
    if isinstance(data, set | frozenset):
        raise Invalid("model.sample_set")
    if isinstance(what, Series):
        if isinstance(data, Mapping | GeneralSample | str) or not isinstance(data, Iterable):
            raise Invalid("model.sequence_data", sequence=what.written)
        return _sequence_evidence(what, list(require_no_gaps(data)))
    if isinstance(data, str) or not isinstance(data, Iterable | GeneralSample):
        return observe(quantity(what) == data)
    observed = quantity(what)
    variable = observed.expression[0] if isinstance(observed.expression, sp.Tuple) else observed.expression
    if not variables_in(observed.expression):
        raise Invalid("model.not_random", value=observed.written)
    if _is_row(observed.expression):
        return Evidence(samples=(sample_of_rows(observed.expression, data),), declared=tuple(observed.expression))
    if isinstance(data, Mapping):
        data = _with_classes(data, observed)
    if not isinstance(variable, Variable) or observed.expression != variable.point or isinstance(variable.law, Draw):
        return Evidence(samples=(_derived_sample(observed, data),))
    return Evidence(samples=(sample_of(variable, data, observed.read),))


def _is_row(observed: sp.Basic) -> bool:
    """Whether it lists different variables, from more than one draw."""
    if not isinstance(observed, sp.Tuple) or not all(isinstance(part, Variable) for part in observed):
        return False
    return len(set(observed)) == len(observed) and len({part.siblings for part in observed}) > 1


def _with_classes(counts: Mapping[Any, Any], observed: Quantity) -> dict[Any, Any]:
    table = {value_or_class(key, observed): count for key, count in counts.items()}
    if len(table) < len(counts):
        raise Invalid("worksheet.repeated_count")
    return table


def _derived_sample(observed: Quantity, data: Iterable[Any] | GeneralSample) -> Sample:
    """A sample of a function of one variable. With more, it would be unclear which are drawn afresh each time."""
    source, *others = ancestry(variables_in(observed.expression))
    if others or len(source.siblings) > 1 or isinstance(source.law, Draw) or isinstance(observed.expression, sp.Tuple):
        raise Unsolved("model.derived_sample", value=observed.written)
    name = observed.written.name if isinstance(observed.written, Spelling) else None
    stem = name.name if isinstance(name, Name) else f"{source.stem}0"
    (named,) = draw(source.law, [(stem, None)])
    sample = sample_of(named, data, observed.read).substituted({named: source})
    return replace(
        sample, function=observed.number, name=named.stem, is_named=bool(getattr(observed.written, "definition", None))
    )


def _sequence_evidence(series: Series, values: list[Any]) -> Evidence:
    """The event that the terms of a sequence took these values, in order."""
    terms = series.observed_terms(len(values))
    if len(values) != len(terms):
        raise Invalid("model.lengths", first=len(terms), second=len(values))
    seen = [_observation_event(term, value) for term, value in zip(terms, values, strict=True)]
    event = all_of([term.event for term in seen])
    return Evidence(events=(spelt_quantity(event, Logic("comma", abridged(seen, 4)), joint_domain("and", seen)),))


def _observation_event(term: Quantity, value: Any) -> Quantity:
    if isinstance(value, Censored):
        return comparison_event([term, value.value], [value.sign])
    return comparison_event([term, exact(value, data=True) if isinstance(value, float) else value], ["=="])


def _checked_symbols(values: Iterable[Any]) -> tuple[sp.Symbol, ...]:
    symbols = tuple(map(expression_of, values))
    for symbol in symbols:
        if not symbol.is_Symbol or isinstance(symbol, Variable):
            raise Invalid("model.not_a_symbol", value=symbol)
    return symbols


def assume(*conditions: Any, integer: Iterable[Any] = ()) -> Evidence:
    """Ranges of symbols, which are real, and which of them are integers. A variable brings its declaration.

    >>> from sympy import Symbol
    >>> from symprob import Exponential, P, rv
    >>> t = Symbol("t")
    >>> P(rv("X", Exponential(1)) > t, given=assume(t > 0)).value
    exp(-t)
    """
    stated = replace(as_evidence(list(conditions)), suppositions=())
    if stated.events and all(have_unnamed_law([v]) for event in stated.events for v in variables_in(event.expression)):
        certain = (compare(make_query(ProbabilityOf(event.expression)), "==", 1) for event in stated.events)
        supports = tuple(Fact(fact, event.written) for fact, event in zip(certain, stated.events, strict=True))
        stated = replace(stated, events=(), facts=(*stated.facts, *supports))
    if stated.events:
        raise Invalid("model.random_assumption", event=stated.events[0].written)
    return stated & Evidence(integers=_checked_symbols([integer] if isinstance(integer, sp.Basic) else integer))


def known(*symbols: Any) -> Evidence:
    """That estimates treat these symbols as given.

    >>> from sympy import Symbol
    >>> from symprob import MLE, Normal, observe, rv
    >>> mu, s = Symbol("mu"), Symbol("s")
    >>> MLE(mu, given=observe(rv("X", Normal(mu, s)), [1, 2]) & known(s)).value
    3/2
    """
    return Evidence(known=_checked_symbols(symbols))
