"""Facts, such as P(A) = 1/2, which are taken as given; the unanswered questions and unknown constants in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from symprob.derivation.domain import Exclusion, domain_of
from symprob.derivation.formula import Formula, Relation, Spelling, Value, listed, phrase, with_node_replaced
from symprob.errors import Invalid, Unsolved
from symprob.exact.constants import maximum, minimum
from symprob.exact.logic import all_of, compare, conjuncts, is_condition, substituted
from symprob.exact.pickling import Immutable
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Distribution, Family
from symprob.model.given_keyword import given_by_keyword
from symprob.model.law_questions import ProbabilityOf, QuantileOf
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, DeviationOf, MeanOf, VarianceOf
from symprob.model.quantities import Quantity, join_events, quantity
from symprob.model.question import Question
from symprob.model.variables import Variable, redraw_affected, variables_in


class Unknown(sp.Symbol):
    """An unknown constant, such as the c in a density c x^2, which total probability and facts fix."""


class BareEventLaw(Distribution, public=False):
    """The law of a bare event (0 or 1) or of a partition (from 1), whose probabilities only facts give.

    A finite variable that depends on others is a partition too, and keeps its own `values`.
    """

    discrete = True
    implicit = True

    def __init__(self, names: Sequence[Formula], values: Sequence[sp.Expr] = ()) -> None:
        self.names, self.parameters = tuple(names), (sp.Integer(len(names)),)
        self.written = listed(names)
        self.values = tuple(values or map(sp.Integer, range(len(names) > 1, len(names) + 1)))

    def is_integer(self, position: int = 0) -> bool:
        return all(value.is_Integer for value in self.values)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return minimum(*self.values), maximum(*self.values)


class _Kind(Str):
    """A kind of question as a sympy atom."""

    __slots__ = ("question",)

    @classmethod
    def of(cls, question: type[Question[Any]]) -> "_Kind":
        kind: _Kind = cls(question.name)
        kind.question = question
        return kind


class Query(sp.Expr):
    """A question that is not answered yet, given a condition, as a number in an expression.

    `excluded` are the events in which a part of it, as typed, has no value, each with its guard.
    `supposed` pairs the name of each symbol that was given a value in its variables' laws with that value.
    """

    is_commutative = True
    is_number = False
    is_real = True
    kind = property(lambda self: self.args[0].question)
    targets = property(lambda self: self.args[1])
    condition = property(lambda self: self.args[2])
    excluded = property(lambda self: self.args[3])
    supposed = property(lambda self: self.args[5:])

    @property
    def question(self) -> Question[Any]:
        asked: Question[Any] = self.args[0].question(*self.targets, at=self.args[4])
        return asked

    @property
    def exclusions(self) -> list[Exclusion]:
        written = Value(make_query(self.question, self.condition))
        return [Exclusion(written, where, conjuncts(guard)) for where, guard in self.excluded]


class DependenceOf(Question[sp.Expr]):
    """Only ever stands in the fact that it is zero, which says that variables are independent."""

    name = "dependence"


def make_query(question: Question[Any], condition: sp.Basic = sp.true, excluded: Sequence[Any] = ()) -> Query:
    targets, points = sp.Tuple(*question.targets), sp.Tuple(*question.points)
    return Query(_Kind.of(type(question)), targets, condition, sp.Tuple(*excluded), points)


def condition_queries(expression: sp.Expr, event: sp.Basic) -> sp.Expr:
    """The expression with the event given in each of its queries."""
    queries = expression.atoms(Query)
    return expression.xreplace({q: make_query(q.question, all_of([q.condition, event]), q.excluded) for q in queries})


def query_quantity(kind: type[Question[Any]], values: Sequence[Any], given: Any = None) -> Quantity:
    """A question as the user put it, left unanswered."""
    if not kind.numeric:
        raise Unsolved("worksheet.fact_kind", name=kind.name)
    targets, points = kind.read(*values)
    condition = quantity(True) if given is None else join_events("comma", given if isinstance(given, list) else [given])
    question = kind(*(target.expression for target in targets), at=[point.expression for point in points])
    domain = domain_of([condition, domain_of([*targets, *points]).only_if(condition.event)])
    node = make_query(question, condition.expression, [(e.where, e.guard) for e in domain.exclusions()])
    return _at_stated_values(node, kind.written(targets, points, condition))


def _at_stated_values(query: sp.Expr, written: Formula) -> Quantity:
    """The query about new copies of its variables, in whose laws a symbol has the value that the condition gives it."""
    equations = [part for part in conjuncts(query.condition) if isinstance(part, sp.Eq) and not variables_in(part)]
    values = {equation.lhs: equation.rhs for equation in equations if type(equation.lhs) is sp.Symbol}
    if not values:
        return Quantity(query, written)
    replaced = redraw_affected(variables_in(query), values)
    for old, new in replaced.items():
        if old not in values and new.law.requirement() is sp.false:
            raise Invalid("families.broken", law=new.law.written, condition=old.law.requirement())
    for name in [node for node in written.walk() if isinstance(node, Spelling) and variables_in(node.value)]:
        written = with_node_replaced(written, name, replace(name, value=substituted(name.value, replaced)))
    supposed = (sp.Tuple(Str(x.name), value) for x, value in values.items())
    return Quantity(Query(*substituted(query, replaced).args, *supposed), written)


def is_about_bare_events(expression: sp.Basic) -> bool:
    return any(isinstance(variable.law, BareEventLaw) for variable in variables_in(expression))


@given_by_keyword
def Probability(event: Any, *, given: Any = None) -> Quantity:
    """A probability left unanswered, to state a fact with: `Probability(A) == 0.5`.

    >>> from symprob import P, events
    >>> A, B = events("A B")
    >>> P(A & B, given=[Probability(A) == 0.5, Probability(B, given=A) == 0.4]).value
    1/5
    """
    return query_quantity(ProbabilityOf, [event], given)


@given_by_keyword
def Expectation(value: Any, *, given: Any = None) -> Quantity:
    """A mean left unanswered, to state a fact with.

    >>> from symprob import Exponential, evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X = rv("X", Exponential(a))
    >>> evaluate(a, given=Expectation(X) == 4).value
    1/4
    """
    return query_quantity(MeanOf, [value], given)


@given_by_keyword
def Variance(value: Any, *, given: Any = None) -> Quantity:
    """A variance left unanswered, to state a fact with.

    >>> from symprob import Poisson, evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X = rv("X", Poisson(a))
    >>> evaluate(a, given=Variance(X) == 2).value
    2
    """
    return query_quantity(VarianceOf, [value], given)


@given_by_keyword
def Deviation(value: Any, *, given: Any = None) -> Quantity:
    """A standard deviation left unanswered, to state a fact with.

    >>> from symprob import Poisson, evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X = rv("X", Poisson(a))
    >>> evaluate(a, given=Deviation(X) == 3).value
    9
    """
    return query_quantity(DeviationOf, [value], given)


@given_by_keyword
def Covariance(first: Any, second: Any, *, given: Any = None) -> Quantity:
    """A covariance left unanswered, to state a fact with.

    >>> from symprob import evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X, Y = rv("X Y", {(0, 0): a, (1, 1): a, (0, 1): 0.5 - a, (1, 0): 0.5 - a})
    >>> evaluate(a, given=Covariance(X, Y) == 0.1).value
    7/20
    """
    return query_quantity(CovarianceOf, [first, second], given)


@given_by_keyword
def Correlation(first: Any, second: Any, *, given: Any = None) -> Quantity:
    """A correlation left unanswered, to state a fact with.

    >>> from symprob import evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X, Y = rv("X Y", {(0, 0): a, (1, 1): a, (0, 1): 0.5 - a, (1, 0): 0.5 - a})
    >>> evaluate(a, given=Correlation(X, Y) == 0).value
    1/4
    """
    return query_quantity(CorrelationOf, [first, second], given)


@given_by_keyword
def Quantile(value: Any, level: Any, *, given: Any = None) -> Quantity:
    """A quantile left unanswered, to state a fact with.

    >>> from symprob import Normal, evaluate, rv, unknown
    >>> a = unknown("a")
    >>> X = rv("X", Normal(a, 1))
    >>> evaluate(a, given=Quantile(X, 0.5) == 3).value
    3
    """
    return query_quantity(QuantileOf, [value, level], given)


@dataclass(frozen=True, repr=False)
class Fact(Immutable):
    """Relations between queries. `independent`, `given` and `disjoint` are set where they say that of events."""

    relation: sp.Basic
    written: Formula
    independent: tuple[sp.Basic, ...] = ()
    given: sp.Basic = sp.true
    disjoint: tuple[sp.Basic, ...] = ()

    def __repr__(self) -> str:
        return repr(Quantity(self.relation, self.written))

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Fact":
        return replace(self, relation=substituted(self.relation, values))


def _probability_of_all(*events: sp.Basic) -> sp.Expr:
    return make_query(ProbabilityOf(all_of(events)))


def assume_independent(*events: Any, given: Any = None) -> Fact:
    """The fact that events, or variables with finitely many values, are mutually independent, perhaps given another.

    >>> from symprob import P, Probability, events
    >>> A, B = events("A B")
    >>> P(A & B, given=[Probability(A) == 0.5, Probability(B) == 0.2, assume_independent(A, B)]).value
    1/10
    """
    parts = _checked_events(events)
    condition = quantity(True if given is None else given)
    key = "model.independent" if given is None else "model.independent_given"
    written = phrase(key, events=_written_events(parts), given=condition)
    expressions = tuple(part.expression for part in parts)
    if not all(map(is_condition, expressions)):
        return Fact(compare(make_query(DependenceOf(*expressions), condition.event), "==", 0), written)
    scale = sp.S.One if given is None else _probability_of_all(condition.event)
    products = []
    for size in range(2, len(parts) + 1):
        for group in combinations(expressions, size):
            together = _probability_of_all(*group, condition.event) * scale ** (size - 1)
            apart = sp.Mul(*(_probability_of_all(event, condition.event) for event in group))
            products.append(compare(together, "==", apart))
    return Fact(all_of(products), written, expressions, condition.event)


def assume_disjoint(*events: Any) -> Fact:
    """The fact that no two of the events happen together.

    >>> from symprob import P, Probability, events
    >>> A, B = events("A B")
    >>> P(A | B, given=[Probability(A) == 0.5, Probability(B) == 0.2, assume_disjoint(A, B)]).value
    7/10
    """
    parts = _checked_events(events)
    overlaps = (_probability_of_all(a.event, b.event) for a, b in combinations(parts, 2))
    never_both = all_of(compare(overlap, "==", 0) for overlap in overlaps)
    return Fact(
        never_both, phrase("model.disjoint", events=_written_events(parts)), disjoint=tuple(p.event for p in parts)
    )


def assume_continuous(variable: Any) -> Fact:
    """The fact that a variable is continuous, so that its distribution function has no jump where its formula changes.

    >>> from symprob import CDF, P, choice, rv, unknown
    >>> x, a = sp.Symbol("x"), unknown("a")
    >>> X = rv("X", CDF(x, choice(x < 0, 0, choice(x < 2, a * x**2, 1))))
    >>> P(X < 1, given=assume_continuous(X)).value
    1/4
    """
    stated = quantity(variable)
    law = stated.expression.law if isinstance(stated.expression, Variable) else None
    if not isinstance(law, CDF | Density | Family) or law.discrete:
        raise Invalid("model.continuous_usage", variable=stated)
    corners = law.corners() if isinstance(law, CDF) else []
    chances = (_probability_of_all(compare(stated.expression, "==", corner)) for corner in corners)
    return Fact(all_of(compare(chance, "==", 0) for chance in chances), phrase("model.continuous", variable=stated))


def _written_events(parts: Sequence[Quantity]) -> Formula:
    """The events in a list. Those that are statements go in braces, lest the list be read as one event."""
    if not all(isinstance(part.written, Relation) for part in parts):
        return listed(parts)
    *others, last = (listed([part], "{}") for part in parts)
    return phrase("render.list", others=listed(others), last=last)


def _checked_events(events: Sequence[Any]) -> list[Quantity]:
    if not 2 <= len(events) <= 12:
        raise Invalid("model.several_events")
    return [quantity(event) for event in events]
