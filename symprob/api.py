"""The public names, which `symprob` itself offers."""

from symprob.classifier import NaiveBayes
from symprob.derivation.answer import Answer
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved
from symprob.estimation.questions import MAP, MLE, MOM, fisher, likelihood, loglikelihood
from symprob.families import *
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
    Quantile,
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
