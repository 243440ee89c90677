"""Facts, such as P(A) = 1/2, which are taken as given; the unanswered questions and unknown constants in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from symprob.derivation.domain import Exclusion, domain_of
from symprob.derivation.formula import Formula, Value, applied, listed, phrase
from symprob.errors import Invalid
from symprob.exact.logic import all_of, compare, conjuncts, is_condition, substituted
from symprob.families.distribution import Distribution
from symprob.model.arguments import given_by_keyword
from symprob.model.quantities import Quantity, joined, quantity
from symprob.model.variables import variables_in


class Unknown(sp.Symbol):
    """An unknown constant, such as the c in a density c x^2, which total probability and facts fix."""


class Unspecified(Distribution, public=False):
    """The law of a bare event (0 or 1) or of a partition (from 1), whose probabilities only facts give."""

    discrete = True
    solver = "symprob.inference.facts"

    def __init__(self, names: Sequence[Formula]) -> None:
        self.names, self.parameters = tuple(names), (sp.Integer(len(names)),)
        self.written = listed(names)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.Integer(len(self.names) > 1), self.parameters[0]


class Query(sp.Expr):
    """A question that is not answered yet: `P`, `E`, `Var` or the like, of its targets, given a condition.

    The `dependence` of variables only ever stands in the fact that it is zero. `excluded` are the events in which a
    part of it, as typed, has no value, each with its guard.
    """

    is_commutative = True
    is_number = False
    is_real = True
    kind_name = property(lambda self: self.args[0].name)
    targets = property(lambda self: self.args[1])
    condition = property(lambda self: self.args[2])
    excluded = property(lambda self: self.args[3])

    @property
    def exclusions(self) -> list[Exclusion]:
        written = Value(deferred(self.kind_name, self.targets, self.condition))
        return [Exclusion(written, where, conjuncts(guard)) for where, guard in self.excluded]


def deferred(
    kind: str, targets: Sequence[sp.Basic], condition: sp.Basic = sp.true, excluded: Sequence[Any] = ()
) -> Query:
    """The `Query` of this kind, from sympy expressions."""
    return Query(Str(kind), sp.Tuple(*targets), condition, sp.Tuple(*excluded))


def conditioned(expression: sp.Expr, event: sp.Basic) -> sp.Expr:
    """The expression with the event given in each of its queries."""
    given = {
        query: deferred(query.kind_name, query.targets, all_of([query.condition, event]), query.excluded)
        for query in expression.atoms(Query)
    }
    return expression.xreplace(given)


def is_about_bare_events(expression: sp.Basic) -> bool:
    return any(isinstance(variable.law, Unspecified) for variable in variables_in(expression))


def check_level(level: Quantity) -> None:
    """Refuse what cannot be the level of a quantile."""
    if level.is_random or all_of([compare(0, "<", level.number), compare(level.number, "<=", 1)]) is sp.false:
        raise Invalid("inference.level", level=level.written)


def query(kind: str, targets: Sequence[Any], given: Any = None) -> Quantity:
    """A question left unanswered, as a quantity that can stand in a fact."""
    parts = [quantity(target) for target in targets]
    condition = quantity(True) if given is None else joined("comma", given if isinstance(given, list) else [given])
    expressions = sp.Tuple(*(part.event if kind == "P" else part.number for part in parts))
    if kind == "quantile":
        check_level(parts[1])
    domain = domain_of([condition, domain_of(parts).only_if(condition.event)])
    node = deferred(kind, expressions, condition.expression, [(e.where, e.guard) for e in domain.exclusions()])
    return Quantity(node, applied(kind, *parts, given=condition))


@given_by_keyword
def Probability(event: Any, *, given: Any = None) -> Quantity:
    """A probability left unanswered, to state a fact with: `Probability(A) == 0.5`."""
    return query("P", [event], given)


@given_by_keyword
def Expectation(value: Any, *, given: Any = None) -> Quantity:
    """A mean left unanswered, to state a fact with."""
    return query("E", [value], given)


@given_by_keyword
def Variance(value: Any, *, given: Any = None) -> Quantity:
    """A variance left unanswered, to state a fact with."""
    return query("Var", [value], given)


@given_by_keyword
def Deviation(value: Any, *, given: Any = None) -> Quantity:
    """A standard deviation left unanswered, to state a fact with."""
    return query("SD", [value], given)


@given_by_keyword
def Covariance(first: Any, second: Any, *, given: Any = None) -> Quantity:
    """A covariance left unanswered, to state a fact with."""
    return query("Cov", [first, second], given)


@given_by_keyword
def Correlation(first: Any, second: Any, *, given: Any = None) -> Quantity:
    """A correlation left unanswered, to state a fact with."""
    return query("Corr", [first, second], given)


@given_by_keyword
def Quantile(value: Any, level: Any, *, given: Any = None) -> Quantity:
    """A quantile left unanswered, to state a fact with."""
    return query("quantile", [value, level], given)


@dataclass(frozen=True)
class Fact:
    """Relations between queries. `independent` and `given` are set where they say that events are independent."""

    relation: sp.Basic
    written: Formula
    independent: tuple[sp.Basic, ...] = ()
    given: sp.Basic = sp.true

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Fact":
        return replace(self, relation=substituted(self.relation, values))


def _probability_of_all(*events: sp.Basic) -> sp.Expr:
    return deferred("P", [all_of(events)])


def assume_independent(*events: Any, given: Any = None) -> Fact:
    """The fact that events, or variables with finitely many values, are mutually independent, perhaps given another."""
    parts = _checked_events(events)
    condition = quantity(True if given is None else given)
    key = "model.independent" if given is None else "model.independent_given"
    written = phrase(key, events=listed(parts), given=condition)
    expressions = tuple(part.expression for part in parts)
    if not all(map(is_condition, expressions)):
        return Fact(compare(deferred("dependence", expressions, condition.event), "==", 0), written)
    scale = sp.S.One if given is None else _probability_of_all(condition.event)
    products = []
    for size in range(2, len(parts) + 1):
        for group in combinations(expressions, size):
            together = _probability_of_all(*group, condition.event) * scale ** (size - 1)
            apart = sp.Mul(*(_probability_of_all(event, condition.event) for event in group))
            products.append(compare(together, "==", apart))
    return Fact(all_of(products), written, expressions, condition.event)


def assume_disjoint(*events: Any) -> Fact:
    """The fact that no two of the events happen together."""
    parts = _checked_events(events)
    overlaps = (_probability_of_all(a.event, b.event) for a, b in combinations(parts, 2))
    return Fact(
        all_of(compare(overlap, "==", 0) for overlap in overlaps), phrase("model.disjoint", events=listed(parts))
    )


def _checked_events(events: Sequence[Any]) -> list[Quantity]:
    if not 2 <= len(events) <= 12:
        raise Invalid("model.several_events")
    return [quantity(event) for event in events]
