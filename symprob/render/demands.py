"""The least or greatest integer that meets a demand, asked for in words."""

from functools import reduce

from symprob.derivation.formula import Formula, Listed, Name, Operator, Relation, phrase, with_node_replaced
from symprob.model.named_answers import answers_in
from symprob.questions.inequalities import ChebyshevBound, MarkovBound
from symprob.questions.probabilities import CorrectedApproximation, NormalApproximation, PoissonApproximation
from symprob.render.wording import Kind, kind_of

_NOUNS = {"min": "optimum.the_least", "max": "optimum.the_greatest"}
_METHODS: dict[Kind, str] = {
    ChebyshevBound: "approximations.using_chebyshev",
    MarkovBound: "approximations.using_markov",
    NormalApproximation: "approximations.using_normal",
    CorrectedApproximation: "approximations.using_corrected",
    PoissonApproximation: "approximations.using_poisson",
}


def integer_sought(question: Formula) -> tuple[Formula, Formula] | None:
    """For a question min {n: demand} or max {n: demand}, the letter n and the words that ask for it."""
    match question:
        case Operator(extreme, Listed((Relation((letter, demand), (":",)),), "{}")) if extreme in _NOUNS:
            methods = [kind for kind in dict.fromkeys(map(kind_of, answers_in([demand]))) if kind in _METHODS]
            for kind in methods:
                demand = with_node_replaced(demand, Name(kind.name), Name("P"))
            noun = phrase(_NOUNS[extreme], symbol=letter, condition=demand)
            return letter, reduce(lambda subject, kind: phrase(_METHODS[kind], subject=subject), methods, noun)
    return None
