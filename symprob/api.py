"""The public names, which `symprob` itself offers."""

from symprob.classifier import NaiveBayes
from symprob.derivation.answer import Answer
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved
from symprob.estimation.questions import MAP, MLE, MOM, fisher, likelihood, loglikelihood
from symprob.families.bounded import Beta, Triangular, Uniform
from symprob.families.custom import CDF, Density, Mass
from symprob.families.discrete import (
    Bernoulli,
    BetaBinomial,
    Binomial,
    Die,
    DiscreteUniform,
    Geometric,
    Hypergeometric,
    NegativeBinomial,
    Poisson,
)
from symprob.families.half_line import (
    ChiSquared,
    Exponential,
    FRatio,
    Gamma,
    InverseGamma,
    LogNormal,
    Pareto,
    Rayleigh,
    Weibull,
)
from symprob.families.tables import Draw, Table
from symprob.families.vectors import Dirichlet, Multinomial, MultivariateNormal
from symprob.families.whole_line import Cauchy, Laplace, Logistic, Normal, StudentT
from symprob.inference.evaluation import evaluate
from symprob.inference.questions import (
    SD,
    Corr,
    Cov,
    E,
    P,
    Var,
    cdf,
    distribution,
    entropy,
    independent,
    median,
    mgf,
    pdf,
    pmf,
    posterior,
    quantile,
)
from symprob.model.declarations import define, events, partition, rv, unknown
from symprob.model.evidence import assume, known, observe
from symprob.model.facts import (
    Correlation,
    Covariance,
    Deviation,
    Expectation,
    Probability,
    Variance,
    assume_disjoint,
    assume_independent,
)
from symprob.model.functions import (
    Phi,
    acos,
    asin,
    atan,
    binomial,
    ceil,
    choice,
    cos,
    exp,
    factorial,
    floor,
    gamma,
    log,
    maximum,
    minimum,
    sin,
    sqrt,
    tan,
)
from symprob.model.samples import Censored, sample
from symprob.model.series import Series
from symprob.render import save
from symprob.render.figures.question import plot
from symprob.tables.observations import column
from symprob.worksheet import solve

__all__ = [name for name in dir() if not name.startswith("_")]
