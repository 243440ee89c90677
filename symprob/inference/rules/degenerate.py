"""Questions that need no method: a value that was given, and a density or a moment that does not exist."""

from typing import Any

import sympy as sp

from symprob.derivation.formula import listed
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import NoDensity, Undefined
from symprob.exact.logic import conjuncts
from symprob.families.distribution import as_point
from symprob.model.facts import make_query
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import are_discrete, variables_in

_NO_MOMENT = {MeanOf: "rules.no_mean", VarianceOf: "inference.infinite_mean", CovarianceOf: "rules.no_covariance"}


def given_value(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The number that a fact gave to this very question, when it fixed the unknown constants."""
    if not problem.met or problem.samples or problem.restriction(*question.targets) is not sp.true:
        return None
    query = make_query(question, problem.condition)
    facts = (part for fact in problem.met for part in conjuncts(fact) if isinstance(part, sp.Eq))
    if (value := next((fact.rhs for fact in facts if fact.lhs == query and fact.rhs.is_number), None)) is None:
        return None
    return Derived(value, lambda: [step("moment_facts.given", chain(question.head(problem), value))])


def refuse_discrete_density(problem: Problem, quantities: tuple[sp.Expr, ...], points: tuple[sp.Expr, ...]) -> None:
    if are_discrete(variables_in(*quantities)):
        raise NoDensity(listed(map(problem.show, quantities)))


def require_value(found: Derived[Any] | None, problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """The answer, unless it is the `nan` by which arithmetic on moments says that there is none."""
    if found is not None and found.value is sp.nan and type(question) in _NO_MOMENT:
        subject = as_point(question.targets)
        raise Undefined(_NO_MOMENT[type(question)], quantity=problem.show(subject))
    return found
