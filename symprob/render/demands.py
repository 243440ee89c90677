"""The least or greatest integer that meets a demand, asked for in words."""

from functools import reduce

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Listed, Name, Operator, Relation, phrase, with_node_replaced
from symprob.model.facts import Query
from symprob.model.named_answers import answers_in
from symprob.model.problem import Claim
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


def integer_sought(answer: Answer, question: Formula) -> tuple[Formula, Formula] | None:
    """For a question min {n: demand} or max {n: demand}, the letter n and the words that ask for it."""
    match question:
        case Operator(extreme, Listed((Relation((letter, demand), (":",)),), "{}")) if extreme in _NOUNS:
            queries = answer.claim.targets[0].atoms(Query) if isinstance(answer.claim, Claim) else ()
            kinds = {*map(kind_of, answers_in([demand])), *(query.kind for query in queries)}
            methods = [kind for kind in _METHODS if kind in kinds]
            for kind in methods:
                demand = with_node_replaced(demand, Name(kind.name), Name("P"))
            noun = phrase(_NOUNS[extreme], symbol=letter, condition=demand)
            return letter, reduce(lambda subject, kind: phrase(_METHODS[kind], subject=subject), methods, noun)
    return None
