"""One verdict on all the answers that a worksheet's statement finds or uses, before any is shown."""

from collections.abc import Sequence

from symprob.checking import QUICK, Effort, Verdict, check
from symprob.checking.verdict import undecided, worst
from symprob.derivation.answer import Answer, Combination
from symprob.errors import SymprobError, Undefined, own_error
from symprob.thresholds.worksheet import MOST_INNER_ANSWERS_CHECKED


def verdict_on(outcomes: Sequence[Answer | Undefined], effort: Effort = QUICK) -> Verdict:
    """The worst verdict on a statement's outcomes, which come in the order in which they were found."""
    # The check of arithmetic on answers takes in its operands.
    claims = [outcome.claim for outcome in outcomes if isinstance(outcome.claim, Combination)]
    operands: set[int] = set()
    while claims:
        answers = [operand for operand in claims.pop().operands if isinstance(operand, Answer)]
        claims += [a.claim for a in answers if isinstance(a.claim, Combination) and id(a) not in operands]
        operands.update(map(id, answers))
    distinct = {id(outcome): outcome for outcome in reversed(outcomes) if id(outcome) not in operands}
    last, *inner = distinct.values()
    verdicts = [_verdict_of(last, effort)]
    verdicts += [inherited_verdict(_verdict_of(each, effort)) for each in inner[:MOST_INNER_ANSWERS_CHECKED]]
    if len(inner) > MOST_INNER_ANSWERS_CHECKED:
        verdicts.append(undecided("worksheet.many_answers", limit=str(MOST_INNER_ANSWERS_CHECKED)))
    return worst(verdicts)


def inherited_verdict(verdict: Verdict) -> Verdict:
    """The verdict on one answer, as it bears on another that may rest on it."""
    return Verdict(verdict.status, SymprobError("worksheet.earlier_answer", reason=verdict.reason), verdict.margin)


def unfinished_verdict(cause: SymprobError) -> Verdict:
    """The verdict of a check that did not come to its end, which says nothing against the answer."""
    return undecided("worksheet.check_unfinished", cause=cause)


def _verdict_of(outcome: Answer | Undefined, effort: Effort) -> Verdict:
    try:
        return check(outcome, effort)
    except Exception as fault:
        return unfinished_verdict(own_error(fault))
