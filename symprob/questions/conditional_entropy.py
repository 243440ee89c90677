"""The conditional entropy H(Y | X), which unlike other questions given a variable is a number: the mean over X."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import listed, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import NoDensity, Unsolved
from symprob.inference.continuous.discrete_quantities import is_discrete_quantity
from symprob.model.bare_variables import split_given
from symprob.model.law_questions import DensityOf, ProbabilityOf, ValueOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity, quantity
from symprob.questions.answering import answer
from symprob.questions.asking import ask
from symprob.questions.given_variables import few_cases


def averaged_entropy(at_values: Answer, targets: Sequence[Quantity], given: Any) -> Answer:
    """The mean of the entropy at the values of the variables given."""
    stated, bare = split_given(given)

    def is_discrete(claim: Claim) -> Derived[sp.Basic]:
        return Derived(sp.S(is_discrete_quantity(claim.problem, claim.targets)))

    if not ask(ValueOf, targets, stated, is_discrete).derived.value:
        # A quantity with a density may be left with none, and then its entropy is not that of its few values.
        try:
            answer(DensityOf, tuple(targets), sp.symbols(f"point:{len(targets)}"), given=given)
        except NoDensity:
            raise Unsolved("information.no_density", quantity=listed(targets), variables=listed(bare)) from None
    formula = quantity(at_values).expression
    mean = answer(MeanOf, Quantity(formula, show(formula)), given=stated)
    head, value = at_values.head, mean.derived.value

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (instance.derived for instance in at_values.instances)
        if not (cases := few_cases(stated, bare)):
            yield from (
                mean.derived,
                step("information.conditional", chain(head, mean.head, value), variables=listed(bare)),
            )
            return
        chances = [answer(ProbabilityOf, case, given=stated) for case in cases]
        pairs = [*zip(chances, at_values.instances, strict=True)]
        general = total(chance.head * part.head for chance, part in pairs)
        numbers = total(show(chance.derived.value) * part.derived.value for chance, part in pairs)
        yield from (chance.derived for chance in chances)
        yield step("information.conditional", chain(head, general, numbers, value), variables=listed(bare))

    return replace(at_values, derived=Derived(value, working), instances=(at_values, mean))
