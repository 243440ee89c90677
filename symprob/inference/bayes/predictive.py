"""The posterior predictive probability: the chance of a new value given the parameters, averaged over the posterior."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, listed
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import is_positive
from symprob.families.distribution import Family
from symprob.families.half_line import Exponential
from symprob.inference.bayes.updating import update_on_data
from symprob.inference.continuous.mean_integrals import mean_by_integral
from symprob.inference.rules.linear_combinations import constant_and_random
from symprob.inference.rules.reductions import answer_by_reduction
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in


def predictive_probability(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """A probability after updating on data. That of one value of a new observation is shown as a posterior mean."""
    reduction = update_on_data(problem, question.parts)
    return answer_by_reduction(problem, question, reduction, _as_posterior_mean) if reduction else None


def _as_posterior_mean(after: Problem, asked: Question[sp.Expr]) -> Derived[sp.Expr]:
    found, (event,) = after.solve(asked), asked.parts

    def working() -> Iterator[Step | Derived[Any]]:
        mean = None
        if after.condition is sp.true and (chance := _chance_given_parameter(event)) is not None:
            with suppress(Unsolved):
                # A product such as θ³(1 − θ)² is one beta integral, and is not multiplied out.
                is_product = constant_and_random(chance)[1].is_Mul and not event.lhs.parents[0].law.discrete
                mean = mean_by_integral(after, chance) if is_product else after.solve(MeanOf(chance))
        if mean is None or sp.cancel(mean.value - found.value) != 0:
            yield found
            return
        given = applied("P", event, given=listed(variables_in(event)[0].parents))
        yield step("bayes.predictive", chain(given, chance))
        yield mean
        yield step("rules.therefore", chain(asked.head(after), MeanOf(chance).head(after), found.value))

    return Derived(found.value, working)


def _chance_given_parameter(event: sp.Basic) -> sp.Expr | None:
    """The event's probability in terms of the one parameter of X."""
    if event.is_Relational and isinstance(law := getattr(event.lhs, "law", None), Exponential):
        if event.rel_op in ("==", "!=") or not is_positive(event.rhs) or len(event.lhs.parents) != 1:
            return None
        tail = sp.exp(-event.rhs / law.mean())
        return tail if ">" in event.rel_op else 1 - tail
    if not (isinstance(event, sp.Eq) and isinstance(event.lhs, Variable) and event.rhs.is_Integer):
        return None
    law, parents = event.lhs.law, event.lhs.parents
    if not (isinstance(law, Family) and law.discrete and len(parents) == 1 and law.support(event.rhs) is sp.true):
        return None
    return law.density(event.rhs)
