"""The kinds of question that rules answer."""

from symprob.inference.rule import Rule
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    EntropyOf,
    IndependenceOf,
    LikeliestOutcomes,
    MassOf,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf

CHANCES = (ProbabilityOf, CdfOf)
MOMENTS = (MeanOf, VarianceOf, CovarianceOf)
LAWS = (MgfOf, MassOf, DensityOf, QuantileOf, EntropyOf, TableOf, DistributionOf, IndependenceOf)
BASIC_QUESTIONS = (*CHANCES, *MOMENTS, *LAWS, LikeliestOutcomes)
"""The questions that rules answer. Any other is reduced to these by its definition."""
MASS_AS_PROBABILITY = Rule([MassOf], lambda problem, mass: problem.solve(ProbabilityOf(mass.event)))
