"""Questions that have no answer: the density of a discrete quantity, and a moment that does not exist."""

from typing import Any

import sympy as sp

from symprob.derivation.formula import listed
from symprob.derivation.steps import Derived
from symprob.errors import NoDensity, Undefined
from symprob.families.distribution import as_point
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import are_discrete, variables_in

_NO_MOMENT = {MeanOf: "rules.no_mean", VarianceOf: "inference.infinite_mean", CovarianceOf: "rules.no_covariance"}


def refuse_discrete_density(problem: Problem, quantities: tuple[sp.Expr, ...], points: tuple[sp.Expr, ...]) -> None:
    if are_discrete(variables_in(*quantities)):
        raise NoDensity(listed(map(problem.show, quantities)))


def require_value(found: Derived[Any] | None, problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """The answer, unless it is the `nan` by which arithmetic on moments says that there is none."""
    if found is not None and found.value is sp.nan and type(question) in _NO_MOMENT:
        subject = as_point(question.targets)
        raise Undefined(_NO_MOMENT[type(question)], quantity=problem.show(subject))
    return found
