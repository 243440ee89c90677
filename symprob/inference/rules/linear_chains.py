"""The mean and variance at the end of a long Markov chain whose conditional mean and variance are linear."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from symprob.derivation.formula import Dots, applied, listed, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.tidy import tidy
from symprob.inference.rules.model_structure import family_formula, marginal_given_parents
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.thresholds.rules import LONG_CHAIN


@dataclass(frozen=True)
class _Link:
    """A variable's moments given its parent, and overall."""

    variable: Variable
    conditional: dict[str, sp.Expr]
    overall: dict[str, sp.Expr]


def _links(end: Variable) -> list[_Link] | None:
    """The laws of total expectation and total variance, from the first variable on. Every moment is finite."""
    variables = ancestry([end])
    if len(variables) < LONG_CHAIN:
        return None
    links: list[_Link] = []
    for variable in variables:
        law = marginal_given_parents(variable)
        mean, variance = family_formula(law, lambda one: one.mean()), family_formula(law, lambda one: one.variance())
        if mean is None or variance is None or variable.parents != [link.variable for link in links[-1:]]:
            return None
        if not all(is_finite_throughout(fact) and _is_linear(fact) for fact in (mean, variance)):
            return None
        overall = {"E": mean, "Var": variance}
        if links:
            parent, before = links[-1].variable, links[-1].overall
            overall = {name: sp.expand(fact.xreplace({parent: before["E"]})) for name, fact in overall.items()}
            overall["Var"] += sp.expand(mean.diff(parent) ** 2 * before["Var"])
        links.append(_Link(variable, {"E": mean, "Var": variance}, overall))
    return links


def _is_linear(fact: sp.Expr) -> bool:
    return all(linear_slope(fact, parent) is not None for parent in variables_in(fact))


def chain_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """`E` or `Var` of a variable that ends a long chain with linear conditional moments. Needs no evidence."""
    (quantity,), name = question.targets, question.name
    if problem.has_evidence or not isinstance(quantity, Variable) or not (links := _links(quantity)):
        return None
    value = tidy(links[-1].overall[name], problem.ranges)
    names = ["E"] if name == "E" else ["E", "Var"]

    def working() -> Iterator[Step]:
        last = links[-1]
        given = (chain(applied(n, last.variable, given=links[-2].variable), last.conditional[n]) for n in names)
        yield step(
            "rules.conditional_mean",
            *given,
            law=relation(last.variable, "~", marginal_given_parents(last.variable)),
            given=listed(last.variable.parents),
        )
        for moment in names:
            lines = [chain(problem.head(moment, link.variable), link.overall[moment]) for link in (*links[:3], last)]
            rule = "rules.chain_of_means" if moment == "E" else "rules.chain_of_variances"
            yield step(rule, *lines[:-1], Dots(), lines[-1])

    return Derived(value, working)
