"""The names that a worksheet can call, and what each is in Python."""

from symprob.errors import Invalid, nearest
from symprob.families import FAMILIES
from symprob.model.functions import FUNCTIONS

QUESTIONS = {
    **dict.fromkeys(("P", "E", "Var", "SD", "Cov", "Corr", "entropy", "mgf"), "symprob.inference.questions"),
    **dict.fromkeys(("pmf", "pdf", "cdf", "quantile", "median", "independent"), "symprob.inference.questions"),
    **dict.fromkeys(("posterior", "distribution"), "symprob.inference.questions"),
    **dict.fromkeys(("likelihood", "loglikelihood", "MLE", "MAP", "MOM", "fisher"), "symprob.api"),
    "plot": "symprob.api",
}
"""Each question with its module, which is loaded when it is first asked."""

AGGREGATES = ("sum", "product", "mean", "min", "max", "count", "any", "all", "distinct", "sorted", "highest", "lowest")
CALLEES = frozenset({*QUESTIONS, *AGGREGATES, *FUNCTIONS, *FAMILIES, "disjoint", "sample", "column", "NaiveBayes"})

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
