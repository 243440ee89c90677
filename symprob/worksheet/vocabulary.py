"""The names that a worksheet can call, and what each is in Python."""

from collections.abc import Callable
from typing import Any

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, nearest
from symprob.families import FAMILIES
from symprob.model.functions import FUNCTIONS
from symprob.model.processes import first
from symprob.questions import FUNCTIONS_BY_NAME
from symprob.render.figures.plot_question import plot

QUESTIONS: dict[str, Callable[..., Answer]] = {**FUNCTIONS_BY_NAME, "plot": plot}
AGGREGATES: dict[str, Callable[..., Any]] = {
    "sum": lambda terms: terms.sum(),
    "product": lambda terms: terms.product(),
    "mean": lambda terms: terms.mean(),
    "sample_variance": lambda terms: terms.sample_variance(),
    "sample_sd": lambda terms: terms.sample_sd(),
    "min": lambda terms: terms.min(),
    "max": lambda terms: terms.max(),
    "count": lambda terms: terms.count(),
    "any": lambda terms: terms.any(),
    "all": lambda terms: terms.all(),
    "first": first,
    "distinct": lambda terms: terms.distinct(),
    "sorted": lambda terms: terms.sorted(),
    "highest": lambda terms, count: terms.highest(count),
    "lowest": lambda terms, count: terms.lowest(count),
}
LETTERS = {"Γ": "gamma", "Φ": "Phi", "Σ": "sum", "∏": "product"}
"""The functions that books write as one letter."""
WITHOUT_ARGUMENTS = ("Any", "Flat", "marginal_likelihood")
PROCESS_NAMES = ("MarkovChain", "PoissonProcess", "arrival")
CALLEES = frozenset(
    {
        *QUESTIONS,
        *PROCESS_NAMES,
        *LETTERS,
        *AGGREGATES,
        *FUNCTIONS,
        *FAMILIES,
        "disjoint",
        "sample",
        "fit",
        "IQR",
        "dependent",
        "column",
        "NaiveBayes",
    }
)

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau phi chi psi omega"
_PARAMETERS = "rate mean sd var variance std scale shape loc location size prob lam df cost time"
WHOLE_WORDS = frozenset({*_GREEK.split(), *_GREEK.title().split(), *_PARAMETERS.split()})
"""The usual names of symbols, which are never read as products of their letters."""

SHORT_NAMES = {
    **dict.fromkeys(("D", "V", "var"), "Var"),
    **dict.fromkeys(("corr", "Cor", "rho"), "Corr"),
    **dict.fromkeys(("P", "Pr", "Prob"), "P"),
    "E": "E",
    "cov": "Cov",
    "sd": "SD",
    "C": "binomial",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
}
"""Books' names for functions, each of which gives way to a name that the problem has defined."""
FUNCTIONS_OF_LAWS = {"F": "cdf", "f": "pdf", "M": "mgf", "G": "pgf"}
"""The letters that take a variable as their subscript, as in F_X(x)."""
YIELDING_NAMES = (
    *("KL", "MSE", "arrival", "bias", "greatest", "least", "limit"),
    *("power", "pvalue", "statistic", "test", "width"),
)
"""Functions that never take one quantity alone, so that a quantity with such a name is a factor before a bracket."""
BRACKETLESS_FUNCTIONS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "ln", "log", "exp")
"""The functions that books write without brackets, as in sin x."""
MOMENT_LETTERS = ("E", "D")
"""The questions that need no brackets, as in EX and D|X|."""
_OTHER_NAMES = {"variance": "Var", "covariance": "Cov", "correlation": "Corr", "expectation": "E", "std": "SD"}


def unknown_function(word: str) -> Invalid:
    """The error for a word that is called, and is no function."""
    if word == "lg":
        return Invalid("worksheet.splits_two_ways", name="lg(x)", first="ln(x)/ln(10)", second="ln(x)/ln(2)")
    if meant := _OTHER_NAMES.get(word.casefold()) or nearest(word, sorted(CALLEES)):
        return Invalid("worksheet.misspelt", name=word, meant=meant)
    return Invalid("worksheet.unknown_function", name=word)
