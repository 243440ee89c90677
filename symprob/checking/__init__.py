"""Testing an answer without the solvers: the arithmetic that it shows, and its value against the model."""

import numpy as np
import sympy as sp

from symprob.checking.claims import against_model
from symprob.checking.lines import fault_in_steps
from symprob.checking.verdict import Verdict, proved, refuted, undecided, weakest
from symprob.derivation.answer import Answer, Combination, value_of
from symprob.errors import Unsolved
from symprob.exact.ranges import Ranges
from symprob.model.problem import Question

__all__ = ["Verdict", "check"]


def check(answer: Answer) -> Verdict:
    """Whether an answer is proved, agrees numerically, is refuted or stays undecided.

    >>> from symprob import Die, P, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> check(P(X + Y == 7)).status
    'proved'
    """
    claim, value = answer.claim, answer.derived.value
    # Overflows and poles are expected in the far tails, and are dealt with where they arise.
    with np.errstate(all="ignore"):
        ranges, own = (claim.problem.ranges, set(claim.symbols)) if isinstance(claim, Question) else (Ranges(), set())
        if (fault := fault_in_steps(answer, ranges, own)) is not None:
            return fault
        try:
            if isinstance(claim, Question) and value is not None:
                return against_model(claim, value)
        except Unsolved as reason:
            return Verdict("undecided", reason)
    return _combination(claim, value) if isinstance(claim, Combination) else undecided("checking.no_claim")


def _combination(claim: Combination, value: sp.Expr) -> Verdict:
    result = claim.compute(*map(value_of, claim.operands))
    if result != value and (result - value).equals(0) is False:
        return refuted("checking.differs", claimed=value, found=result)
    parts = [check(operand) for operand in claim.operands if isinstance(operand, Answer)]
    return weakest([*parts, proved("checking.by_enumeration")])
