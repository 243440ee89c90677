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
            noun = _noun(_NOUNS[extreme], letter, demand)
            return letter, reduce(lambda subject, kind: phrase(_METHODS[kind], subject=subject), methods, noun)
    return None


def _noun(key: str, letter: Formula, demand: Formula) -> Formula:
    """The words that ask for the letter. They state the interval or the test that the demand is on, if it is on one."""
    match [(inner, inner.wording.question.words) for inner in answers_in([demand]) if inner.wording]:
        case [(inner, {"interval": interval})]:
            condition = with_node_replaced(demand, inner.head, phrase("statistics.length"))
            subject = phrase(key, symbol=letter, condition=condition)
            return phrase("statistics.of_interval", subject=subject, interval=interval)
        case [(_, {"null": null, "alternative": alternative, "level": level})]:
            in_full = phrase("statistics.rejection", null=null, level=level)
            subject = phrase(
                key, symbol=letter, condition=with_node_replaced(demand, in_full, phrase("statistics.reject"))
            )
            return phrase("statistics.in_test", subject=subject, null=null, alternative=alternative, level=level)
    return phrase(key, symbol=letter, condition=demand)
