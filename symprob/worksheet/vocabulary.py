"""The names that a worksheet can call, and what each is in Python."""

from collections.abc import Callable

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, nearest
from symprob.estimation.questions import MAP, MLE, MOM, fisher, likelihood, loglikelihood
from symprob.families import FAMILIES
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
from symprob.model.functions import FUNCTIONS
from symprob.render.figures.question import plot

QUESTIONS: dict[str, Callable[..., Answer]] = {
    question.__name__: question
    for questions in (
        (P, E, Var, SD, Cov, Corr, entropy, mgf, pmf, pdf, cdf, quantile, median, independent, posterior, distribution),
        (likelihood, loglikelihood, MLE, MAP, MOM, fisher, plot),
    )
    for question in questions
}
AGGREGATES = ("sum", "product", "mean", "min", "max", "count", "any", "all", "distinct", "sorted", "highest", "lowest")
LETTERS = {"Γ": "gamma", "Φ": "Phi"}
"""The functions that books write as one letter."""
CALLEES = frozenset(
    {*QUESTIONS, *LETTERS, *AGGREGATES, *FUNCTIONS, *FAMILIES, "disjoint", "sample", "column", "NaiveBayes"}
)

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau phi chi psi omega"
_PARAMETERS = "rate mean sd var variance std scale shape loc location size prob lam df cost time"
WHOLE_WORDS = frozenset({*_GREEK.split(), *_GREEK.title().split(), *_PARAMETERS.split()})
"""The usual names of symbols, which are never read as products of their letters."""

ABBREVIATIONS = {
    "N": "Normal(mean, variance = v)",
    "U": "Uniform(a, b)",
    "B": "Binomial(n, p)",
    "b": "Binomial(n, p)",
    "Bin": "Binomial(n, p)",
    "Exp": "Exponential(rate)",
    "Geo": "Geometric(p)",
    "Po": "Poisson(rate)",
    "D": "Var(X)",
    "V": "Var(X)",
    "Pr": "P(event)",
    "Prob": "P(event)",
    "mode": "MAP(X)",
}
"""What to write for the short names of books, which disagree on their parameters."""


def unknown_function(word: str) -> Invalid:
    """The error for a word that is called, and is no function."""
    if meant := ABBREVIATIONS.get(word) or nearest(word, CALLEES):
        return Invalid("worksheet.misspelt", name=word, meant=meant)
    return Invalid("worksheet.unknown_function", name=word)
