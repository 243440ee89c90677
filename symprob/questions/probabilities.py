"""Questions about events: their probabilities, and independence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, applied
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.inference.family_moments import solve_by_integrating
from symprob.model.hypotheses import independence_in, is_table
from symprob.model.law_questions import EventQuestion, IndependenceOf, ProbabilityOf
from symprob.model.problem import Problem
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["P", "independent"]


class Approximation(EventQuestion):
    """The probability of an event about one quantity, under a simpler law with that quantity's moments."""

    conclusion = "approximations.approximately"

    @classmethod
    def written(cls, targets: Sequence[Any], points: Sequence[Any], given: Any) -> Formula:
        return applied("P", *targets, given=given)


class NormalApproximation(Approximation):
    name, noun, corrected = "normal", "approximations.by_normal", False

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        from symprob.inference.approximations import normal_approximation

        return normal_approximation(problem, self.event, corrected=self.corrected)


class CorrectedApproximation(NormalApproximation):
    name, noun, corrected = "corrected", "approximations.by_corrected", True


class PoissonApproximation(Approximation):
    name, noun = "poisson", "approximations.by_poisson"
    grows_with_event = True

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        from symprob.inference.approximations import poisson_approximation

        return poisson_approximation(problem, self.event)


def probability_kind(approx: str | None) -> type[EventQuestion]:
    """The kind of question that an approximation, or none, makes of a probability."""
    kinds: dict[str | None, type[EventQuestion]] = {
        None: ProbabilityOf,
        "normal": NormalApproximation,
        "corrected": CorrectedApproximation,
        "poisson": PoissonApproximation,
    }
    if not isinstance(approx, str | None) or approx not in kinds:
        raise Invalid("approximations.unknown", name=str(approx))
    return kinds[approx]


@asks(ProbabilityOf)
def P(*events: Any, given: Any = None, approx: str | None = None) -> Answer:
    """The probability that the events all happen or, from facts that do not fix it, the interval that they allow.

    `approx` is "normal", "corrected" (for continuity) or "poisson".

    >>> from symprob import Draw, rv
    >>> X, Y = rv("X Y", Draw({"red": 2, "white": 1}))
    >>> P(Y == "red", given=X == "red").value
    1/2
    """
    found = answer(probability_kind(approx), *events, given=given, solve=solve_by_integrating)
    return found if approx is None else replace(found, approximate=True)


@asks(IndependenceOf)
def independent(*values: Any, given: Any = None) -> Answer:
    """Whether quantities or events are mutually independent: true, false, or the condition on the symbols.

    Of a table of counts, it is instead the null hypothesis that rows and columns are independent, for `test`.

    >>> from symprob import Die, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> bool(independent(X == 1, X + Y == 7))
    True
    """
    if len(values) == 1 and is_table(values[0]):
        return cast(Answer, independence_in(values[0]))
    return answer(IndependenceOf, *values, given=given)
