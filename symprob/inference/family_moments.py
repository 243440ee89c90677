"""A fact about a family, such as its mean, derived from its density when it is the question itself."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import SymprobError
from symprob.exact.branches import resolve_branches
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.tidy import tidy
from symprob.families.bounded import Beta, Triangular
from symprob.families.discrete import Bernoulli, Binomial, Poisson
from symprob.families.distribution import Family
from symprob.families.half_line import Exponential, Weibull
from symprob.families.pareto_laws import Pareto
from symprob.families.processes import Process
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, MgfOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_LINES

_INTEGRATED_IN_BOOKS = Beta, Pareto, Triangular, Weibull
"""The families whose moments a student is not expected to know by heart."""


def solve_without_quoting(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """The answer; where that is a family's formula in symbols, to quote it would be to assume what is asked."""
    found, (variable,) = problem.solve(question), question.targets
    alone = isinstance(variable, Variable) and len(variable.siblings) == 1 and not variable.parents
    if not alone or problem.has_evidence or not isinstance(variable.law, Family):
        return found
    if not found.value.free_symbols and not isinstance(variable.law, _INTEGRATED_IN_BOOKS):
        return found

    def working() -> Iterable[Step | Derived[Any]]:
        with suppress(SymprobError):
            derived = _from_density(problem, question, variable, found.value)
            if derived is not None:
                return derived.steps
        return [found]

    return Derived(found.value, working)


def solve_by_integrating(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """A density or a probability, by its integral where a book would integrate and not name the law."""
    found = problem.solve(question)
    if problem.has_evidence or len(question.targets) > 1 or not _is_derived_in_books(question):
        return found
    value = tidy(found.value, problem.ranges)

    def working() -> Iterable[Derived[Any]]:
        from symprob.inference.continuous.event_probabilities import probability_by_integral
        from symprob.inference.continuous.transformed_densities import density_by_integral

        with suppress(SymprobError):
            if isinstance(question, DensityOf):
                integrated = density_by_integral(problem, question.targets, question.points)
            else:
                integrated = probability_by_integral(problem, question.targets[0], question.head(problem))
            branches = resolve_branches(sp.Tuple(integrated.value, value), problem.ranges)
            if all(are_identical(*pair) for _, pair in branches):
                return [integrated]
        return [found]

    return Derived(value, working)


def _is_derived_in_books(question: Question[sp.Expr]) -> bool:
    """Whether it is the density of a sum of two exponential variables, or the mass function of a mixed count."""
    (target,) = question.targets
    if isinstance(question, DensityOf):
        laws = [getattr(term, "law", None) for term in sp.Add.make_args(target)]
        return len(laws) == 2 and all(isinstance(law, Exponential) for law in laws)
    if not isinstance(question, ProbabilityOf) or not isinstance(target, sp.Eq):
        return False
    if target.rhs not in range(MOST_LINES) and (variables_in(target.rhs) or not target.rhs.is_Symbol):
        return False
    parents = list(getattr(target.lhs, "parents", ()))
    is_mixed = len(parents) == 1 and not parents[0].law.discrete and not isinstance(parents[0].law, Process)
    return is_mixed and isinstance(target.lhs.law, Binomial | Poisson)


def _mean_from_density(problem: Problem, variable: Variable, quantity: sp.Expr) -> Derived[sp.Expr]:
    # The engines are loaded only when the working is wanted.
    from symprob.inference.continuous.mean_integrals import mean_by_integral
    from symprob.inference.countable.mass_sums import mean_by_sum

    if isinstance(variable.law, Bernoulli):
        return problem.solve(MeanOf(quantity))
    return (mean_by_sum if variable.law.discrete else mean_by_integral)(problem, quantity)


def _from_density(
    problem: Problem, question: Question[sp.Expr], x: Variable, value: sp.Expr
) -> Derived[sp.Expr] | None:
    """The working by sums or integrals, if it plainly leads to the value."""
    head = question.head(problem)

    def is_value(result: sp.Expr) -> bool:
        return bool(result == value or (not result.has(sp.Piecewise) and tidy(result - value, problem.ranges) == 0))

    mean = _mean_from_density(problem, x, sp.exp(question.points[0] * x) if isinstance(question, MgfOf) else x)
    if isinstance(question, MgfOf):
        return Derived(value, lambda: question.steps_from(problem, mean, value))
    if not isinstance(question, VarianceOf):
        return mean if is_value(mean.value) else None
    square = _mean_from_density(problem, x, x**2)
    if not is_value(square.value - mean.value**2):
        return None
    formula = problem.head("E", x**2) - problem.head("E", x) ** 2
    last = step("inference.variance", chain(head, formula, show(square.value) - show(mean.value) ** 2, value))
    return Derived(value, lambda: [mean, square, last])
