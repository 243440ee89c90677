"""The names that a worksheet can call, and what each is in Python."""

from collections.abc import Callable
from typing import Any

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, nearest
from symprob.families import FAMILIES
from symprob.model.functions import FUNCTIONS
from symprob.model.sequences import Series
from symprob.questions import FUNCTIONS_BY_NAME
from symprob.render.figures.plot_question import plot

QUESTIONS: dict[str, Callable[..., Answer]] = {**FUNCTIONS_BY_NAME, "plot": plot}
AGGREGATES: dict[str, Callable[..., Any]] = {
    # Sorted terms have a sum of their own.
    "sum": lambda terms: terms.sum(),
    "product": Series.product,
    "mean": Series.mean,
    "min": Series.min,
    "max": Series.max,
    "count": Series.count,
    "any": Series.any,
    "all": Series.all,
    "distinct": Series.distinct,
    "sorted": Series.sorted,
    "highest": Series.highest,
    "lowest": Series.lowest,
}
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
}
"""What to write for the short names of books, which disagree on their parameters."""


def unknown_function(word: str) -> Invalid:
    """The error for a word that is called, and is no function."""
    if meant := ABBREVIATIONS.get(word) or nearest(word, CALLEES):
        return Invalid("worksheet.misspelt", name=word, meant=meant)
    return Invalid("worksheet.unknown_function", name=word)
