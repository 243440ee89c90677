"""Testing an answer without the solvers: the arithmetic that it shows, and its value against the model."""

import numpy as np
import sympy as sp

from symprob.checking.claims import against_model
from symprob.checking.comparing import sameness
from symprob.checking.effort import QUICK, THOROUGH, Effort
from symprob.checking.instances import by_name
from symprob.checking.lines import fault_in_steps
from symprob.checking.verdict import Verdict, together, undecided, worst
from symprob.derivation.answer import Answer, Combination, value_of
from symprob.errors import Undefined, Unsolved
from symprob.model.problem import Question

__all__ = ["QUICK", "THOROUGH", "Effort", "Verdict", "check"]


def check(outcome: Answer | Undefined, effort: Effort = THOROUGH) -> Verdict:
    """Whether an answer, or the claim that there is none, is proved, agrees numerically, is refuted or is undecided.

    >>> from symprob import Die, P, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> check(P(X + Y == 7)).status
    'proved'
    """
    claim, value = outcome.claim, outcome.derived.value if isinstance(outcome, Answer) else sp.nan
    # Overflows and poles are expected in the far tails, and are dealt with where they arise.
    with np.errstate(all="ignore"):
        if effort.steps and isinstance(outcome, Answer) and (fault := fault_in_steps(outcome)) is not None:
            return fault
        try:
            if isinstance(claim, Question) and value is not None:
                return against_model(claim, value)
        except Unsolved as reason:
            return Verdict("undecided", reason)
    if isinstance(outcome, Answer) and isinstance(claim, Combination):
        parts = [check(operand, effort) for operand in claim.operands if isinstance(operand, Answer)]
        return together([*parts, _arithmetic(outcome, claim)])
    return undecided("checking.no_claim")


def _arithmetic(answer: Answer, claim: Combination) -> Verdict:
    """The verdict that the operation on the operands' values gives the answer's."""
    value, operands = answer.derived.value, [*map(value_of, claim.operands)]
    symbols = sp.Tuple(value, *operands).free_symbols
    if (identity := sameness(value, claim.compute(*operands))) or not symbols:
        return identity
    sides = [(by_name(value, p), [by_name(x, p) for x in operands], p) for p in answer.ranges.points(symbols, 6)]
    verdicts = [sameness(x, claim.compute(*parts)).at(point) for x, parts, point in sides if x is not sp.nan]
    return worst([verdict.unproved() for verdict in verdicts if verdict.status != "undecided"] or [identity])
