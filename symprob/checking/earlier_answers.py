"""The earlier answers that an answer uses. Its claim has only their values, so each needs a check of its own."""

from collections.abc import Iterator

from symprob.derivation.answer import Answer, Combination
from symprob.derivation.formula import show
from symprob.model.named_answers import answers_in
from symprob.model.problem import Claim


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
        for earlier in answers_in(formulas):
            if id(earlier) not in seen:
                seen.add(id(earlier))
                pending.append(earlier)
                yield earlier
