"""Answering a question about random quantities: priors are restricted, and special values get their own pieces."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Spelling, applied, listed
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import NoDensity, Undefined, Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.inference.prior_restriction import solve_with_restricted_priors
from symprob.inference.special_values import refusing_special_values, with_special_values
from symprob.model.bare_variables import bears_on, split_given
from symprob.model.estimators.constant_estimates import check_no_estimator
from symprob.model.facts import make_query
from symprob.model.law_questions import DensityOf, IndependenceOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Claim, Problem
from symprob.model.quantities import Quantity
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate
from symprob.questions.asking import ask
from symprob.questions.expressions import with_bounds


def answer(
    kind: type[Question[Any]],
    *values: Any,
    given: Any,
    solve: Callable[[Problem, Question[Any]], Derived[Any]] = Problem.solve,
) -> Answer:
    """The answer to a question with the user's arguments. `solve` must give a sympy value."""
    targets, points = kind.read(*values)
    stated, bare = split_given(given)
    if bears_on(bare, targets, stated):
        from symprob.questions.given_variables import answer_given_variables, holds_at_every_value

        method = holds_at_every_value if kind is IndependenceOf else answer_given_variables
        return method(lambda more: answer(kind, *values, given=more, solve=solve), [*targets, *points], stated, bare)
    given = stated
    if kind is MeanOf and not (stated.events or stated.samples) and (mean := _by_tower_property(targets[0])):
        return ask(kind, targets, given, lambda _: mean)
    typed = kind(*(target.expression for target in targets), at=[point.expression for point in points])

    def solve_claim(claim: Claim) -> Derived[Any]:
        def at_parts(problem: Problem, *parts: sp.Basic) -> Derived[Any]:
            return solve(problem, typed.with_parts(parts))

        # Single points make no difference to a density.
        ignored = claim.points if kind is DensityOf else ()
        method = with_special_values(at_parts, ignored) if kind.numeric else refusing_special_values(at_parts)
        try:
            found = solve_with_restricted_priors(claim, lambda problem: method(problem, *claim.question.parts))
        except NoDensity:
            # The atom may have been met in a subquestion, where the quantity no longer looks as it was asked.
            raise NoDensity(listed(targets)) from None
        if found.value is sp.nan:
            raise Undefined("inference.no_value")
        return found

    check_no_estimator(targets)
    found = ask(kind, targets, given, solve_claim, points)
    return with_bounds(found, make_query(typed), given) if kind.numeric else found


def _by_tower_property(target: Quantity) -> Derived[sp.Expr] | None:
    """The mean of E(Y | T) or P(A | T) for a statistic T of a sample, which is E(Y) or P(A)."""
    written = target.written
    while isinstance(written, Spelling) and written.answer is None:
        written = written.definition or written.name
    if not isinstance(written, Spelling) or len(written.answer.instances) != 1:
        return None
    claim = written.answer.instances[0].claim
    if not isinstance(claim, Claim) or claim.kind not in (MeanOf, ProbabilityOf) or claim.problem.samples:
        return None
    condition, free = claim.problem.condition, claim.problem.unconditioned
    is_statistic = isinstance(condition, sp.Eq) and condition.has(Aggregate)
    if not is_statistic or claim.children or free.restriction(*claim.targets) is not sp.true:
        return None
    try:
        found = free.solve(claim.question)
    except (Unsolved, Undefined):
        return None
    if not is_finite_throughout(found.value):
        return None
    line = chain(applied("E", target), applied("E", written), claim.question.head(free), found.value)
    return found.then(found.value.xreplace(claim.symbols), lambda: step("rules.total_expectation", line))
