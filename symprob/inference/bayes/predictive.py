"""The posterior predictive probability: the chance of a new value given the parameters, averaged over the posterior."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.alphabets import greeks

from symprob.derivation.formula import Formula, applied, listed, relation, with_condition
from symprob.derivation.steps import Chain, Derived, Line, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_positive
from symprob.exact.logic import Choice, compare
from symprob.families.bounded import Uniform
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
from symprob.model.variables import Variable


def predictive_probability(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """A probability after updating on data. That of a new observation is shown as a posterior mean."""
    reduction = update_on_data(problem, question.parts)
    return answer_by_reduction(problem, question, reduction, _as_posterior_mean) if reduction else None


def _as_posterior_mean(after: Problem, asked: Question[sp.Expr]) -> Derived[sp.Expr]:
    found, (event,) = after.solve(asked), asked.parts

    def working() -> Iterator[Step | Derived[Any]]:
        mean = None
        if after.condition is sp.true and (chance := _chance_given_parameter(event, after.ranges)) is not None:
            with suppress(Unsolved):
                # θ³(1 − θ)² is one beta integral, and is not multiplied out; e^(−λ) is one gamma integral.
                varying, (parent,) = constant_and_random(chance)[1], event.lhs.parents
                # A word such as "rate" is hard to read as a variable of integration.
                is_plain = not parent.law.free_symbols and (len(parent.stem) == 1 or parent.stem in greeks)
                is_kernel = varying.is_Mul or (isinstance(varying, sp.exp) and is_plain)
                is_integrated = is_kernel and not parent.law.discrete
                mean = mean_by_integral(after, chance) if is_integrated else after.solve(MeanOf(chance))
        if mean is None or sp.cancel(mean.value - found.value) != 0:
            yield found
            return
        yield step("bayes.predictive", _chance_line(event, chance))
        if isinstance(chance, Choice):
            # The mean of a list of cases has no short name, so the question leads its lines.
            yield from (_led_by(asked.head(after), said, MeanOf(chance).head(after)) for said in mean.steps)
        else:
            yield mean
            yield step("rules.therefore", chain(asked.head(after), MeanOf(chance).head(after), found.value))

    return Derived(found.value, working)


def _chance_line(event: sp.Basic, chance: sp.Expr) -> Line:
    """The event's probability given the parameter, with its posterior range if the formula needs that."""
    law, (parent,) = event.lhs.law, event.lhs.parents
    head = applied("P", event, given=listed([parent]))
    if isinstance(law, Uniform) and not isinstance(chance, Choice):
        return with_condition(relation(head, "=", chance), parent.law.support(parent))
    return chain(head, chance)


def _led_by(head: Formula, said: Step, old: Formula) -> Step:
    lines = (replace(x, head=head) if isinstance(x, Chain) and x.head == old else x for x in said.lines)
    return replace(said, lines=tuple(lines))


def _chance_given_parameter(event: sp.Basic, ranges: Assumptions) -> sp.Expr | None:
    """The event's probability in terms of the one parameter of X."""
    if event.is_Relational and isinstance(law := getattr(event.lhs, "law", None), Exponential | Uniform):
        if event.rel_op in ("==", "!=") or not is_positive(event.rhs) or len(event.lhs.parents) != 1:
            return None
        return _chance_of_tail(event, law, ranges)
    if not (isinstance(event, sp.Eq) and isinstance(event.lhs, Variable) and event.rhs.is_Integer):
        return None
    law, parents = event.lhs.law, event.lhs.parents
    if not (isinstance(law, Family) and law.discrete and len(parents) == 1 and law.support(event.rhs) is sp.true):
        return None
    return law.density(event.rhs)


def _chance_of_tail(event: sp.Basic, law: Family, ranges: Assumptions) -> sp.Expr | None:
    """The probability of lying above or below a positive number, for a law that starts at 0 and may end before it."""
    (parent,), (low, high), below = event.lhs.parents, law.bounds(), law.cdf(event.rhs)
    if low != 0 or below is None:
        return None
    within, beyond = (1 - below, 0) if ">" in event.rel_op else (below, 1)
    if high is sp.oo:
        return within
    if parent.law.discrete or parent.siblings[1:]:
        return None
    inside = ranges.assuming(parent.law.support(parent)).reduced(compare(event.rhs, "<=", high))
    return None if inside is sp.false else Choice(inside, within, beyond)
