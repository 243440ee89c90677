"""Questions about what can be said without a law: the bounds of Markov and Chebyshev, and whether a claim follows."""

from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.steps import Derived
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import substituted
from symprob.model.facts import Fact, Query, condition_queries
from symprob.model.law_questions import EventQuestion
from symprob.model.problem import Problem
from symprob.model.quantities import Quantity, join_events
from symprob.model.question import Question
from symprob.model.variables import variables_in
from symprob.questions.answering import answer
from symprob.questions.asking import ask
from symprob.questions.registry import asks

__all__ = ["chebyshev", "follows", "markov"]


class BoundOnProbability(EventQuestion):
    """An upper bound for the probability of a tail, or a lower one for that of its complement."""


class MarkovBound(BoundOnProbability):
    name, noun = "markov", "approximations.markov_bound"
    conclusion = "approximations.markov_gives"

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        from symprob.inference.tail_bounds import markov_bound

        return markov_bound(problem, self.event)


class ChebyshevBound(BoundOnProbability):
    name, noun = "chebyshev", "approximations.chebyshev_bound"
    conclusion = "approximations.chebyshev_gives"

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        from symprob.inference.tail_bounds import chebyshev_bound

        return chebyshev_bound(problem, self.event)


@asks(MarkovBound)
def markov(event: Any, *, given: Any = None) -> Answer:
    """Markov's upper bound for `X >= c`, or lower bound for `X < c`, where X is never negative.

    >>> from symprob import Exponential, rv
    >>> markov(rv("X", Exponential(1)) >= 4).value
    1/4
    """
    return answer(MarkovBound, event, given=given)


@asks(ChebyshevBound)
def chebyshev(event: Any, *, given: Any = None) -> Answer:
    """Chebyshev's upper bound for a tail, or lower bound for an interval around the mean.

    >>> from symprob import Any, rv
    >>> chebyshev(abs(rv("X", Any(mean=3, variance=1)) - 3) < 2).value
    3/4
    """
    return answer(ChebyshevBound, event, given=given)


class Implication(Question[sp.Basic]):
    """Whether a claim, such as P(A) ≤ P(B), holds in every model that satisfies the facts."""

    name, numeric = "follows", False

    def definition(self, problem: Problem) -> Derived[sp.Basic]:
        from symprob.inference.implication.claims import implication

        (claim,) = self.targets
        if problem.samples:
            raise Unsolved("implication.undecided", claim=problem.show(claim))
        if problem.condition is not sp.true:
            claim = condition_queries(claim, problem.condition)
        return implication(replace(problem, condition=sp.true), claim)


@asks(Implication)
def follows(claim: Any, *, given: Any = None) -> Answer:
    """Whether the facts imply a claim, written like a fact: true with a proof, or false with a counterexample.

    >>> from symprob import Probability, events
    >>> A, B = events("A B")
    >>> follows(Probability(A & B) >= Probability(A) + Probability(B) - 1).value
    True
    """
    stated = Quantity(claim.relation, claim.written) if isinstance(claim, Fact) else join_events("and", [claim])
    if variables_in(substituted(stated.expression, {query: sp.Dummy() for query in stated.expression.atoms(Query)})):
        raise Invalid("implication.not_a_claim", claim=stated.written)
    # The claim is about the models in which it has a value.
    target = Quantity(stated.expression, stated.written)
    return ask(Implication, [target], given, lambda asked: asked.problem.solve(asked.question))
