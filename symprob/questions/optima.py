"""The best value of a symbol: where an answer is greatest or least, and the first integer that meets a demand."""

from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.domain import EVERYWHERE
from symprob.derivation.formula import Formula, Operator, joined_by, listed, relation
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.model.evidence import Evidence
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity, quantity
from symprob.model.question import Question, read_number
from symprob.questions.nested import ask_about, constraints_in, free_symbols_of, is_random_outside_queries, read_symbols
from symprob.questions.registry import asks

__all__ = ["argmax", "argmin", "greatest", "infimum", "least", "maximize", "minimize", "supremum"]


class OptimumOf(Question[sp.Basic]):
    """The global maximum or minimum of a formula over the symbols that are its points."""

    numeric = False
    direction: ClassVar[int]
    """1 for a maximum and -1 for a minimum."""
    operator: ClassVar[Any]


class ArgMax(OptimumOf):
    name = "argmax"
    operator = "argmax"
    direction = 1
    located = True


class ArgMin(OptimumOf):
    name = "argmin"
    operator = "argmin"
    direction = -1
    located = True


class GreatestValue(OptimumOf):
    name, operator, direction = "maximize", "max", 1


class LeastValue(OptimumOf):
    name, operator, direction = "minimize", "min", -1


def _optimum(kind: type[OptimumOf], value: Any, symbols: tuple[Any, ...], given: Any) -> Answer:
    function, unknowns, constraints = read_number(value), read_symbols(symbols), constraints_in(given)
    if is_random_outside_queries(function.expression):
        raise Invalid("optimum.random", value=function.written)

    def solve(claim: Claim) -> Derived[sp.Basic]:
        from symprob.estimation.optimum import optimum

        over = free_symbols_of(claim)
        return optimum(claim.problem, claim.targets[0], over, function.written, kind.direction, place=kind.located)

    among = joined_by("comma", constraints) if constraints else None
    head = Operator(kind.operator, function.written, listed(unknowns), among)
    # The optimum is sought where the formula has a value.
    target = Quantity(function.expression, function.written, EVERYWHERE)
    return ask_about(kind, [target], unknowns, given, solve, head)


@asks(ArgMax)
def argmax(value: Any, *symbols: Any, given: Any = None) -> Answer:
    """Where an answer is greatest over these symbols, subject to the conditions given; a set if at several places.

    >>> from sympy import Symbol
    >>> from symprob import Binomial, P, rv
    >>> p = Symbol("p")
    >>> argmax(P(rv("X", Binomial(3, p)) == 1), p).value
    1/3
    """
    return _optimum(ArgMax, value, symbols, given)


@asks(ArgMin)
def argmin(value: Any, *symbols: Any, given: Any = None) -> Answer:
    """Where an answer is least over these symbols, subject to the conditions given; a set if at several places.

    >>> from symprob import Die, E, rv
    >>> c = sp.Symbol("c")
    >>> argmin(E((rv("X", Die(6)) - c) ** 2), c).value
    7/2
    """
    return _optimum(ArgMin, value, symbols, given)


@asks(GreatestValue)
def maximize(value: Any, *symbols: Any, given: Any = None) -> Answer:
    """The greatest value of an answer over these symbols, subject to the conditions given.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, Var, rv
    >>> p = Symbol("p")
    >>> maximize(Var(rv("X", Bernoulli(p))), p).value
    1/4
    """
    return _optimum(GreatestValue, value, symbols, given)


@asks(LeastValue)
def minimize(value: Any, *symbols: Any, given: Any = None) -> Answer:
    """The least value of an answer over these symbols, subject to the conditions given.

    >>> from sympy import Symbol
    >>> from symprob import Die, E, rv
    >>> c = Symbol("c")
    >>> minimize(E((rv("X", Die(6)) - c) ** 2), c).value
    35/12
    """
    return _optimum(LeastValue, value, symbols, given)


class FirstValue(Question[sp.Expr]):
    """The first value in a symbol's range at which a condition holds, among the integers if it is `whole`."""

    numeric, located = False, True
    direction: ClassVar[int]
    """1 if they are taken upward, and -1 if downward."""
    operator: ClassVar[Any]
    whole: ClassVar[bool] = True


class LeastInteger(FirstValue):
    name, operator, direction = "least", "min", 1


class GreatestInteger(FirstValue):
    name, operator, direction = "greatest", "max", -1


class Infimum(FirstValue):
    name, operator, direction, whole = "infimum", "inf", 1, False


class Supremum(FirstValue):
    name, operator, direction, whole = "supremum", "sup", -1, False


def _first_value(kind: type[FirstValue], symbol: Any, condition: Any, given: Any) -> Answer:
    (unknown,), demand, constraints = read_symbols([symbol]), quantity(condition), constraints_in(given)
    if is_random_outside_queries(demand.event):
        raise Invalid("optimum.random_demand", event=demand.written)
    if given is None and not isinstance(condition, Quantity):
        # A comparison of answers is plain sympy, which has forgotten the model.
        raise Invalid("optimum.no_range", symbol=unknown.written)

    def solve(claim: Claim) -> Derived[sp.Expr]:
        from symprob.estimation.first_integer import first_integer, real_bound

        (n,) = free_symbols_of(claim)
        find = first_integer if kind.whole else real_bound
        return find(claim.problem, claim.targets[0], n, demand.written, kind.direction)

    members: Formula = relation(unknown, ":", joined_by("comma", [demand, *constraints]))
    head = Operator(kind.operator, listed([members], "{}"))
    whole = Evidence(integers=(unknown.expression,) if kind.whole else ())
    return ask_about(kind, [Quantity(demand.event, demand.written)], [unknown], [given, whole], solve, head)


@asks(LeastInteger)
def least(symbol: Any, condition: Any, *, given: Any = None) -> Answer:
    """The least integer in the symbol's range for which the condition holds.

    >>> from symprob import Binomial, Probability, rv
    >>> n = sp.Symbol("n")
    >>> least(n, Probability(rv("X", Binomial(n, 0.1)) >= 1) >= 0.95).value
    29
    """
    return _first_value(LeastInteger, symbol, condition, given)


@asks(GreatestInteger)
def greatest(symbol: Any, condition: Any, *, given: Any = None) -> Answer:
    """The greatest integer in the symbol's range for which the condition holds.

    >>> from sympy import Symbol
    >>> from symprob import Binomial, Probability, rv
    >>> n = Symbol("n")
    >>> greatest(n, Probability(rv("X", Binomial(n, 0.1)) == 0) >= 0.5).value
    6
    """
    return _first_value(GreatestInteger, symbol, condition, given)


@asks(Infimum)
def infimum(symbol: Any, condition: Any, *, given: Any = None) -> Answer:
    """The lower end of the real values in the symbol's range for which the condition holds.

    >>> from symprob import Probability, Uniform, rv
    >>> c = sp.Symbol("c")
    >>> infimum(c, Probability(rv("X", Uniform(0, 2)) <= c) >= 0.75).value
    3/2
    """
    return _first_value(Infimum, symbol, condition, given)


@asks(Supremum)
def supremum(symbol: Any, condition: Any, *, given: Any = None) -> Answer:
    """The upper end of the real values in the symbol's range for which the condition holds.

    >>> from symprob import Exponential, Probability, rv
    >>> rate = sp.Symbol("rate")
    >>> supremum(rate, Probability(rv("X", Exponential(rate)) > 1) >= 0.5).value
    log(2)
    """
    return _first_value(Supremum, symbol, condition, given)
