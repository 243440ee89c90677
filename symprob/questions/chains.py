"""The stationary law of a Markov chain."""

from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Name, show
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.families.processes import DependentTerms
from symprob.model.problem import Problem
from symprob.model.quantities import Quantity
from symprob.model.question import Arguments, Question
from symprob.model.sequence_terms import SequenceTerm
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["stationary"]


class StationaryOf(Question[sp.Dict]):
    """The law π of the states with πP = π. Its target is the whole sequence."""

    name, noun, numeric = "stationary", "chains.the_stationary_law", False

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        (terms,) = values
        term = terms.term.expression if isinstance(terms, SymbolicSeries) else None
        if not isinstance(term, SequenceTerm) or not isinstance(term.copies, DependentTerms):
            raise Invalid("chains.not_a_chain", value=show(terms))
        return [Quantity(term.sequence, Name(term.sequence.stem))], []

    def definition(self, problem: Problem) -> Derived[sp.Dict]:
        from symprob.inference.chains.markov.stationary import stationary_law

        return stationary_law(problem, *self.targets)


@asks(StationaryOf)
def stationary(chain: Any, *, given: Any = None) -> Answer:
    """The stationary law of a Markov chain or a recursion, without its zeros. It is undefined if there are several.

    >>> from symprob import MarkovChain, rv
    >>> stationary(rv("X", MarkovChain([[0.9, 0.1], [0.5, 0.5]]))).value
    {1: 5/6, 2: 1/6}
    """
    return answer(StationaryOf, chain, given=given)
