"""Questions about moments and generating functions."""

from typing import Any

from symprob.derivation.answer import Answer
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, DeviationOf, MeanOf, MgfOf, VarianceOf
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["SD", "Corr", "Cov", "E", "Var", "mgf"]


@asks(MeanOf)
def E(value: Any, *, given: Any = None) -> Answer:
    """The mean."""
    return answer(MeanOf, value, given=given)


@asks(VarianceOf)
def Var(value: Any, *, given: Any = None) -> Answer:
    """The variance, which is undefined unless the mean is finite."""
    return answer(VarianceOf, value, given=given)


@asks(DeviationOf)
def SD(value: Any, *, given: Any = None) -> Answer:
    """The standard deviation."""
    return answer(DeviationOf, value, given=given)


@asks(CovarianceOf)
def Cov(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The covariance."""
    return answer(CovarianceOf, first, second, given=given)


@asks(CorrelationOf)
def Corr(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The correlation coefficient."""
    return answer(CorrelationOf, first, second, given=given)


@asks(MgfOf)
def mgf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The moment generating function at a point."""
    return answer(MgfOf, value, point, given=given)
