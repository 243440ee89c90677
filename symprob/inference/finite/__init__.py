"""Questions about models in which every variable has finitely many values."""

from symprob.inference.finite.chances import cdf, probability, quantile
from symprob.inference.finite.independence import independence
from symprob.inference.finite.laws import distribution, entropy, mass, modes, table
from symprob.inference.finite.moments import covariance, expectation, variance

__all__ = [
    "cdf",
    "covariance",
    "distribution",
    "entropy",
    "expectation",
    "independence",
    "mass",
    "modes",
    "probability",
    "quantile",
    "table",
    "variance",
]
