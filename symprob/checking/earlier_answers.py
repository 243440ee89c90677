"""The earlier answers that an answer uses. Its claim has only their values, so each needs a check of its own."""

from collections.abc import Iterable, Iterator

from symprob.derivation.answer import Answer, Combination
from symprob.derivation.formula import Formula, Spelling, show
from symprob.model.opening_steps import user_spellings
from symprob.model.problem import Claim


def _named_parts(formulas: Iterable[Formula]) -> Iterator[Spelling]:
    """The named subexpressions, answers among them, in the formulas and in the definitions that those use."""
    formulas = list(formulas)
    definitions = [node.definition for node in user_spellings(formulas) if node.definition]
    return (node for formula in (*formulas, *definitions) for node in formula.walk() if isinstance(node, Spelling))


def answers_used(answer: Answer) -> Iterator[Answer]:
    """Each earlier answer that stands in the question, in its laws or among its operands, and those that they use."""
    pending, seen = [answer], {id(answer)}
    while pending:
        user = pending.pop()
        if isinstance(claim := user.claim, Combination):
            formulas = [*map(show, claim.operands)]
        else:
            variables = claim.problem.variables(*claim.targets) if isinstance(claim, Claim) else []
            formulas = [user.head, *{id(variable.law): variable.law.written for variable in variables}.values()]
        for node in _named_parts(formulas):
            if node.answer is not None and id(node.answer) not in seen:
                seen.add(id(node.answer))
                pending.append(node.answer)
                yield node.answer
