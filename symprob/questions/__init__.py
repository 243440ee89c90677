"""The questions that users ask, in a file for each topic."""

from symprob.questions import (
    chains,
    convergence,
    estimates,
    estimator_quality,
    inequalities,
    information,
    intervals_and_tests,
    laws,
    moments,
    optima,
    probabilities,
)
from symprob.questions.registry import FUNCTIONS_BY_NAME, kind_asked_by

__all__ = [
    "FUNCTIONS_BY_NAME",
    "chains",
    "convergence",
    "estimates",
    "estimator_quality",
    "inequalities",
    "information",
    "intervals_and_tests",
    "kind_asked_by",
    "laws",
    "moments",
    "optima",
    "probabilities",
]
