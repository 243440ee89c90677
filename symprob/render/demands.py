"""The least or greatest integer that meets a demand, asked for in words."""

from collections.abc import Sequence
from functools import reduce

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Listed, Name, Operator, Relation, Spelling, phrase, with_node_replaced
from symprob.derivation.steps import Step, step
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


def integer_sought(answer: Answer, question: Formula) -> tuple[Formula, Step] | None:
    """For a question min {n: demand} or max {n: demand}, the letter n and the sentence that asks for it."""
    match question:
        case Operator(extreme, Listed((Relation((letter, demand), (":",)),), "{}")) if extreme in _NOUNS:
            queries = answer.claim.targets[0].atoms(Query) if isinstance(answer.claim, Claim) else ()
            kinds = {*map(kind_of, answers_in([demand])), *(query.kind for query in queries)}
            methods = [kind for kind in _METHODS if kind in kinds]
            for kind in methods:
                demand = with_node_replaced(demand, Name(kind.name), Name("P"))
            return letter, _question(extreme, letter, demand, [_METHODS[kind] for kind in methods])
    return None


def _question(extreme: str, letter: Formula, demand: Formula, methods: Sequence[str]) -> Step:
    """The sentence that asks for the letter. It states the interval or the test that the demand is on, if any."""

    def subject(condition: Formula) -> Formula:
        noun = phrase(_NOUNS[extreme], symbol=letter, condition=condition)
        return reduce(lambda inner, method: phrase(method, subject=inner), methods, noun)

    match [(inner, inner.wording.question.words) for inner in answers_in([demand]) if inner.wording]:
        case [(inner, {"interval": interval})]:
            length = phrase("statistics.length")
            match condition := with_node_replaced(demand, inner.head, length):
                case Spelling(Relation((Spelling(left), bound), ("<=",))) if extreme == "min" and left == length:
                    return step("statistics.ask_size_for_length", symbol=letter, interval=interval, bound=bound)
            return step("statistics.ask_of_interval", subject=subject(condition), interval=interval)
        case [(_, {"null": null, "alternative": alternative, "level": level})]:
            in_full = phrase("statistics.rejection", null=null, level=level)
            sought = subject(with_node_replaced(demand, in_full, phrase("statistics.reject")))
            return step("statistics.ask_in_test", subject=sought, null=null, alternative=alternative, level=level)
    return step("render.ask", subject=subject(demand))
