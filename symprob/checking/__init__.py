"""Testing an answer without the solvers: the arithmetic that it shows, and its value against the model."""

import numpy as np
import sympy as sp

from symprob.checking.arithmetic import check_arithmetic
from symprob.checking.claims import check_against_model
from symprob.checking.derivation_lines import fault_in_steps
from symprob.checking.earlier_answers import answers_used
from symprob.checking.effort import QUICK, THOROUGH, Effort
from symprob.checking.statistics.descriptions import check_description
from symprob.checking.verdict import Verdict, joint_verdict, refuted, undecided
from symprob.derivation.answer import Answer, Combination
from symprob.errors import SymprobError, Undefined
from symprob.model.data.data_set import Description
from symprob.model.problem import Claim

__all__ = ["QUICK", "THOROUGH", "Effort", "Verdict", "check"]


def check(outcome: Answer | Undefined, effort: Effort = THOROUGH) -> Verdict:
    """Whether an answer, or the claim that there is none, is proved, agrees numerically, is refuted or is undecided.

    The earlier answers that it uses are tested too. With `QUICK`, only a refutation costs a thorough check.

    >>> from symprob import Die, P, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> check(P(X + Y == 7)).status
    'proved'
    """
    try:
        # Overflows and poles are expected in the far tails, and are dealt with where they arise.
        with np.errstate(all="ignore"):
            return _check_with_premises(outcome, effort)
    except SymprobError as reason:
        return Verdict("undecided", reason)
    except Exception as fault:
        return undecided("checking.own_fault", fault=f"{type(fault).__name__}: {fault}"[:200])


def _check_with_premises(outcome: Answer | Undefined, effort: Effort) -> Verdict:
    """The verdict on the lines of the derivation, on the value, and on the earlier answers that it uses."""
    if effort.exhaustive and isinstance(outcome, Answer) and (fault := fault_in_steps(outcome)) is not None:
        return fault
    verdicts = [_check_value(outcome, effort)]
    if verdicts[0].status == "refuted" or not isinstance(outcome, Answer):
        return verdicts[0]
    for count, earlier in enumerate(answers_used(outcome)):
        if count == effort.answers:
            return undecided("checking.too_large")
        verdicts.append(_check_value(earlier, effort))
        if verdicts[-1].status == "refuted":
            return refuted("checking.wrong_premise", question=earlier.head, reason=verdicts[-1].reason)
    return joint_verdict(verdicts)


def _check_value(outcome: Answer | Undefined, effort: Effort) -> Verdict:
    """The verdict on one value, in which a refutation is always a thorough one."""
    verdict = _test_claim(outcome, effort)
    return _test_claim(outcome, THOROUGH) if verdict.status == "refuted" and not effort.exhaustive else verdict


def _test_claim(outcome: Answer | Undefined, effort: Effort) -> Verdict:
    if isinstance(outcome, Answer) and outcome.instances:
        return joint_verdict(_check_with_premises(instance, effort) for instance in outcome.instances)
    claim = outcome.claim
    value = outcome.derived.value if isinstance(outcome, Answer) else sp.nan
    try:
        if isinstance(outcome, Answer) and isinstance(claim, Combination):
            return check_arithmetic(outcome, claim, effort)
        if isinstance(claim, Description):
            return check_description(claim, value)
        if not isinstance(claim, Claim) or value is None:
            return undecided("checking.no_claim")
        return check_against_model(claim, value, effort)
    except SymprobError as reason:
        return Verdict("undecided", reason)
