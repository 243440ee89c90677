"""The mean and variance at the end of a long Markov chain whose conditional mean and variance are linear."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from symprob.derivation.formula import Dots, applied
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.tidy import tidy
from symprob.inference.rule import Kind
from symprob.inference.rules.model_structure import family_formula, marginal_given_parents
from symprob.inference.rules.tower_property import conditional_moments_step
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.thresholds.rules import LONG_CHAIN


@dataclass(frozen=True)
class _StageMoments:
    """A variable's moments given its parent, and overall."""

    variable: Variable
    conditional: dict[Kind, sp.Expr]
    overall: dict[Kind, sp.Expr]


def _links(end: Variable) -> list[_StageMoments] | None:
    """The laws of total expectation and total variance, from the first variable on. Every moment is finite."""
    variables = ancestry([end])
    if len(variables) < LONG_CHAIN:
        return None
    links: list[_StageMoments] = []
    for variable in variables:
        law = marginal_given_parents(variable)
        mean, variance = family_formula(law, lambda one: one.mean()), family_formula(law, lambda one: one.variance())
        if mean is None or variance is None or variable.parents != [link.variable for link in links[-1:]]:
            return None
        if not all(is_finite_throughout(fact) and _is_linear(fact) for fact in (mean, variance)):
            return None
        conditional: dict[Kind, sp.Expr] = {MeanOf: mean, VarianceOf: variance}
        overall = conditional
        if links:
            parent, before = links[-1].variable, links[-1].overall
            overall = {kind: sp.expand(fact.xreplace({parent: before[MeanOf]})) for kind, fact in conditional.items()}
            overall[VarianceOf] += sp.expand(mean.diff(parent) ** 2 * before[VarianceOf])
        links.append(_StageMoments(variable, conditional, overall))
    return links


def _is_linear(fact: sp.Expr) -> bool:
    return all(linear_slope(fact, parent) is not None for parent in variables_in(fact))


def chain_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """`E` or `Var` of a variable that ends a long chain with linear conditional moments. Needs no evidence."""
    (quantity,) = question.targets
    if problem.has_evidence or not isinstance(quantity, Variable) or not (links := _links(quantity)):
        return None
    value = tidy(links[-1].overall[type(question)], problem.ranges)
    kinds: list[Kind] = [MeanOf] if isinstance(question, MeanOf) else [MeanOf, VarianceOf]

    def working() -> Iterator[Step]:
        last = links[-1]
        given = (chain(applied(k.name, last.variable, given=links[-2].variable), last.conditional[k]) for k in kinds)
        yield conditional_moments_step(problem, last.variable, *given)
        for kind in kinds:
            lines = [chain(kind(link.variable).head(problem), link.overall[kind]) for link in (*links[:3], last)]
            rule = "rules.chain_of_means" if kind is MeanOf else "rules.chain_of_variances"
            yield step(rule, *lines[:-1], Dots(), lines[-1])

    return Derived(value, working)
