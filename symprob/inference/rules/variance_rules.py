"""The variance of a sum, and the covariance of two sums by bilinearity."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, relation, show
from symprob.derivation.formula import product as written_product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import by_pieces, extended_product, extended_sum, is_finite_throughout
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density
from symprob.families.half_line import ChiSquared
from symprob.families.vectors import Multinomial, Vector
from symprob.families.whole_line import Normal
from symprob.inference.rules.expectation_rules import ask_once_per_copy, nan_if_undefined
from symprob.inference.rules.linear_combinations import (
    linearity_step,
    weights_as_written,
    with_names_written_out,
    with_squared_coefficients,
)
from symprob.inference.rules.model_structure import dependent_pairs, independent_groups, underlying_draws
from symprob.inference.rules.moment_identities import MomentWeights, all_pairs, covariance_weights, sum_of_moments
from symprob.inference.rules.sample_moments import weights_with_sample_mean
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.rules import MOST_CORRELATED_TERMS, MOST_COVARIANCE_PAIRS


def variance_of_sum(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var(aX + b) = a² Var X, given any evidence. With none, the variances of independent terms add too."""
    terms = weights_as_written(problem, quantity)
    groups = [list(terms)] if problem.has_evidence else independent_groups(terms)
    parts = [group[0] if len(group) == 1 else sp.Add(*(terms[term] * term for term in group)) for group in groups]
    weights = [terms[group[0]] ** 2 if len(group) == 1 else sp.S.One for group in groups]
    if not terms or (len(parts) == 1 and sp.expand_mul(parts[0] - quantity, deep=False) == 0):
        return None
    variances = ask_once_per_copy(problem, VarianceOf, parts, nan_if_undefined)
    scaled = [
        extended_product(weight, part.value, problem.ranges) for weight, part in zip(weights, variances, strict=True)
    ]
    value = by_pieces(lambda parts, ranges: tidy(extended_sum(parts), ranges), scaled, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from variances
        moments = [(problem.head("Var", part), found.value) for part, found in zip(parts, variances, strict=True)]
        shifted = sp.expand_mul(quantity, deep=False).as_independent(*variables_in(quantity), as_Add=True)[0] != 0
        rule = "rules.variance_of_affine" if shifted else "rules.variance_of_multiple"
        if len(parts) > 1:
            rule = "finite.variances_add" if set(terms.values()) == {1} else "rules.variance_of_sum"
        squared = with_squared_coefficients(problem, quantity, covary=False) if len(parts) == len(terms) else []
        restated = [*with_names_written_out(problem, quantity), *squared]
        yield linearity_step(rule, problem.head("Var", quantity), weights, moments, value, restated)

    return Derived(value, working)


def variance_of_normal_square(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var((X − μ)²) = 2σ⁴ for a normal variable, if nothing is given."""
    variables = variables_in(quantity)
    if len(variables) != 1 or problem.has_evidence:
        return None
    (x,) = variables
    if x.parents or not isinstance(x.law, Normal) or quantity != (x - x.law.mu) ** 2:
        return None
    variance = x.law.sigma**2
    score = show(quantity) if variance == 1 else show(quantity) / variance
    links = [] if variance == 1 else [show(variance) ** 2 * applied("Var", score), show(variance) ** 2 * 2]
    value = tidy(2 * variance**2, problem.ranges)
    lines = relation(score, "~", ChiSquared.of(1)), chain(problem.head("Var", quantity), *links, value)
    return Derived(value, lambda: [step("rules.normal_square", *lines)])


def variance_with_covariances(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var(aX + bY) = a² Var X + b² Var Y + 2ab Cov(X, Y), if all are finite and there is no evidence.

    It is for terms whose covariances are plain: components of one joint law, or the sums and terms of sequences.
    """
    weights = weights_as_written(problem, quantity)
    components = all(
        isinstance(term, Variable) and isinstance(term.law, Vector | Density) and not term.parents for term in weights
    )
    plain = components or all(isinstance(term, SumOfTerms | SequenceTerm) for term in weights)
    if problem.has_evidence or not plain or not 2 <= len(weights) <= MOST_CORRELATED_TERMS:
        return None
    weights = weights_with_sample_mean(problem, weights)
    pairs = covariance_weights(weights, weights, all_pairs(weights))
    return _by_pairs(problem, "rules.variance_with_covariances", VarianceOf(quantity), pairs)


def _by_pairs(
    problem: Problem, rule: str, question: Question[sp.Expr], weights: MomentWeights
) -> Derived[sp.Expr] | None:
    """The weighted sum of variances and covariances, if all are finite."""
    terms = [asked.targets[0] for asked in weights if isinstance(asked, VarianceOf)]
    variances = dict(zip(terms, ask_once_per_copy(problem, VarianceOf, terms, nan_if_undefined), strict=True))
    answers = {
        asked: variances[asked.targets[0]] if isinstance(asked, VarianceOf) else nan_if_undefined(problem, asked)
        for asked in weights
        if asked
    }
    if not all(is_finite_throughout(answer.value) for answer in answers.values()):
        return None
    return sum_of_moments(problem, rule, question, weights, answers, partial(tidy, ranges=problem.ranges))


def trivial_covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """Cov(X, X) = Var X; and Cov(X, Y) = 0 if they share no draw, have finite means, and there is no evidence."""
    head = problem.head("Cov", first, second)
    if first == second:
        own = problem.solve(VarianceOf(first))
        line = chain(head, problem.head("Var", first), own.value)
        return Derived(own.value, lambda: [own, step("rules.own_covariance", line)])
    if problem.has_evidence or underlying_draws(first) & underlying_draws(second):
        return None
    means = [nan_if_undefined(problem, MeanOf(quantity)).value for quantity in (first, second)]
    value = by_pieces(
        lambda parts, _: sp.S.Zero if all(map(is_finite_throughout, parts)) else sp.nan, means, problem.ranges
    )
    return Derived(value, lambda: [step("rules.uncorrelated", chain(head, value))])


def multinomial_covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """Cov(X, Y) = −npq for two counts of one multinomial draw, with no random parameter and no evidence."""
    if not isinstance(first, Variable) or not isinstance(law := first.law, Multinomial) or first.parents:
        return None
    if problem.has_evidence or first == second or second not in first.siblings:
        return None
    factors = law.n, law.chances[first.position], law.chances[second.position]
    value = tidy(-sp.Mul(*factors), problem.ranges)
    line = chain(problem.head("Cov", first, second), -written_product(factors), value)
    return Derived(value, lambda: [step("rules.multinomial_covariance", line, trials=law.n)])


def bilinearity(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """The covariance of two sums, pair by pair, if all is finite. With no evidence, independent pairs give 0."""
    left, right = weights_as_written(problem, first), weights_as_written(problem, second)
    if not left or not right or (left == {first: 1} and right == {second: 1}):
        return None
    left, right = weights_with_sample_mean(problem, left), weights_with_sample_mean(problem, right)
    pairs = list(product(left, right) if problem.has_evidence else dependent_pairs(left, right))
    if sum(a != b for a, b in pairs) > MOST_COVARIANCE_PAIRS:
        return None
    means = ask_once_per_copy(problem, MeanOf, [*left, *right], nan_if_undefined)
    if not all(is_finite_throughout(mean.value) for mean in means):
        return None
    rule = "rules.bilinearity" if len(pairs) == len(left) * len(right) else "rules.bilinearity_independent"
    return _by_pairs(problem, rule, CovarianceOf(first, second), covariance_weights(left, right, pairs))
