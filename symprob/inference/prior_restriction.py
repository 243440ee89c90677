"""A prior that reaches outside its parameter's range, such as a normal rate, is conditioned on lying within it."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.logic import all_of, conjuncts, negation
from symprob.inference.rules.reductions import solve_restricted
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Claim, Problem
from symprob.model.variables import ancestry, has_finite_support, variables_in

Solver = Callable[[Problem], Derived[Any]]


def solve_with_restricted_priors(claim: Claim, solve: Solver) -> Derived[Any]:
    """`solve` on the question's problem, with every prior cut to its parameter's range."""
    return solve_given_valid_laws(claim.problem, (*claim.targets, *claim.children), solve)


def solve_given_valid_laws(problem: Problem, targets: Sequence[sp.Basic], solve: Solver) -> Derived[Any]:
    """`solve` given that the laws which the targets and the evidence depend on are valid."""
    if all(has_finite_support(variable.law) for variable in problem.variables(*targets)):
        from symprob.inference.finite.valid_priors import valid_prior_event

        valid = valid_prior_event(problem, *targets)
    else:
        valid = all_of(
            part for part in conjuncts(problem.restriction(*targets)) if not _has_probability_one(problem, part)
        )
    return solve_restricted(problem, valid, solve)


def _has_probability_one(problem: Problem, event: sp.Basic) -> bool:
    """Whether an event about finite variables is found to have probability 1."""
    if not all(has_finite_support(variable.law) for variable in ancestry(variables_in(event))):
        return False
    return bool(problem.unconditioned.solve(ProbabilityOf(negation(event))).value == 0)
