"""Questions about events: their probabilities, and independence."""

from typing import Any, cast

from symprob.derivation.answer import Answer
from symprob.model.hypotheses import independence_in, is_table
from symprob.model.law_questions import IndependenceOf, ProbabilityOf
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["P", "independent"]


@asks(ProbabilityOf)
def P(*events: Any, given: Any = None) -> Answer:
    """The probability that the events all happen or, from facts that do not fix it, the interval that they allow.

    >>> from symprob import Draw, rv
    >>> X, Y = rv("X Y", Draw({"red": 2, "white": 1}))
    >>> P(Y == "red", given=X == "red").value
    1/2
    """
    return answer(ProbabilityOf, *events, given=given)


@asks(IndependenceOf)
def independent(*values: Any, given: Any = None) -> Answer:
    """Whether quantities or events are mutually independent: true, false, or the condition on the symbols.

    Of a table of counts, it is instead the null hypothesis that rows and columns are independent, for `test`.
    """
    if len(values) == 1 and is_table(values[0]):
        return cast(Answer, independence_in(values[0]))
    return answer(IndependenceOf, *values, given=given)
