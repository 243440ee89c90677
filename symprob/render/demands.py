"""The least or greatest integer that meets a demand, asked for in words."""

from symprob.derivation.formula import Formula, Listed, Name, Operator, Relation, phrase, with_node_replaced

_NOUNS = {"min": "optimum.the_least", "max": "optimum.the_greatest"}
_INEQUALITIES = {Name("chebyshev"): "approximations.using_chebyshev", Name("markov"): "approximations.using_markov"}


def integer_sought(question: Formula) -> tuple[Formula, Formula] | None:
    """For a question min {n: demand} or max {n: demand}, the letter n and the words that ask for it."""
    match question:
        case Operator(kind, Listed((Relation((letter, demand), (":",)),), "{}")) if kind in _NOUNS:
            for name, words in _INEQUALITIES.items():
                if name in demand.walk():
                    demand = with_node_replaced(demand, name, Name("P"))
                    return letter, phrase(words, subject=phrase(_NOUNS[kind], symbol=letter, condition=demand))
            return letter, phrase(_NOUNS[kind], symbol=letter, condition=demand)
    return None
