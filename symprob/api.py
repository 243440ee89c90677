"""The public names, which `symprob` itself offers."""

from symprob.classifier import NaiveBayes
from symprob.derivation.answer import Answer
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved
from symprob.families import *
from symprob.families.processes import MarkovChain, PoissonProcess
from symprob.model.data.samples import Censored, sample
from symprob.model.declarations import define, events, partition, rv, unknown, variables
from symprob.model.dependence import assume_dependent
from symprob.model.evidence import assume, known, observe
from symprob.model.facts import (
    Correlation,
    Covariance,
    Deviation,
    Expectation,
    Probability,
    Quantile,
    Variance,
    assume_continuous,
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
    sigmoid,
    sin,
    sqrt,
    tan,
)
from symprob.model.processes import arrival, first, recursion
from symprob.model.sequences.known_sequences import known_sequence
from symprob.model.sequences.series import Series
from symprob.questions.chains import *
from symprob.questions.convergence import *
from symprob.questions.estimates import *
from symprob.questions.estimator_quality import *
from symprob.questions.expressions import *
from symprob.questions.inequalities import *
from symprob.questions.information import *
from symprob.questions.intervals_and_tests import *
from symprob.questions.laws import *
from symprob.questions.moments import *
from symprob.questions.optima import *
from symprob.questions.probabilities import *
from symprob.render import save
from symprob.render.figures.plot_question import plot
from symprob.tables.observed_column import column
from symprob.worksheet import solve
