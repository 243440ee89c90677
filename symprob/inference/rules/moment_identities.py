"""The identities between finite moments, which serve variables, sequences and facts alike.

Each caller proves that the moments are finite in its own way, and says how the result is to be simplified.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, show
from symprob.derivation.steps import Derived, Shortcut, Step, chain, step
from symprob.inference.rules.linear_combinations import (
    linearity_step,
    multiplied_out,
    weights_as_written,
    with_squared_coefficients,
    written_combination,
)
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import variables_in

MomentWeights = dict[Question[sp.Expr] | None, sp.Expr]
"""The weight of each moment in a sum; that of None is a constant term."""
Simplify = Callable[[sp.Expr], sp.Expr]


def mean_weights(terms: Mapping[sp.Expr, sp.Expr]) -> MomentWeights:
    """Linearity: the means that make up that of a sum with these weighted terms."""
    return {MeanOf(term) if term != 1 else None: weight for term, weight in terms.items()}


def covariance_weights(
    left: Mapping[sp.Expr, sp.Expr], right: Mapping[sp.Expr, sp.Expr], pairs: Iterable[tuple[sp.Expr, sp.Expr]]
) -> MomentWeights:
    """Bilinearity: the variances and covariances that make up the covariance of two sums, if only `pairs` covary."""
    weights: MomentWeights = {}
    for a, b in pairs:
        asked = VarianceOf(a) if a == b else CovarianceOf(b, a) if CovarianceOf(b, a) in weights else CovarianceOf(a, b)
        weights[asked] = weights.get(asked, sp.S.Zero) + left.get(a, 0) * right.get(b, 0)
    return {asked: weight for asked, weight in weights.items() if weight != 0}


def all_pairs(terms: Collection[sp.Expr]) -> list[tuple[sp.Expr, sp.Expr]]:
    """Every ordered pair of the terms, with those that give variances first."""
    return [*((a, a) for a in terms), *(pair for a, b in combinations(terms, 2) for pair in ((a, b), (b, a)))]


def sum_of_moments(
    problem: Problem,
    rule: str,
    question: Question[sp.Expr],
    weights: MomentWeights,
    answers: Mapping[Question[sp.Expr], Derived[sp.Expr]],
    simplify: Simplify,
) -> Derived[sp.Expr]:
    """The answer to a question as a weighted sum of the `answers` to others."""
    added = sp.Add(*(weight * (answers[asked].value if asked else 1) for asked, weight in weights.items()))
    value = simplify(added)
    if sp.denom(value).free_symbols and added.is_rational_function():
        # A common denominator may only lengthen it.
        value = min(value, sp.factor_terms(added), key=sp.count_ops)

    def working() -> Iterator[Step | Derived[Any]]:
        moments = [(asked.head(problem), answers[asked].value) for asked in weights if asked]
        factors = [weights[asked] for asked in sorted(weights, key=lambda asked: asked is None)]
        if isinstance(question, MeanOf):
            terms = {asked.targets[0] if asked else sp.S.One: weight for asked, weight in weights.items()}
            restated = multiplied_out(problem, question.targets[0], terms)
        elif isinstance(question, VarianceOf):
            covary = any(isinstance(asked, CovarianceOf) for asked in weights)
            restated = with_squared_coefficients(problem, question.targets[0], covary=covary)
        else:
            restated = _pair_by_pair(problem, question, weights)
        yield from answers.values()
        yield linearity_step(rule, question.head(problem), factors, moments, value, restated)

    return Derived(value, working)


def _pair_by_pair(problem: Problem, question: Question[sp.Expr], moments: MomentWeights) -> list[Formula]:
    """The covariance of short sums, multiplied out before any terms are collected."""
    sides = [weights_as_written(problem, target) for target in question.targets]
    if not isinstance(question, CovarianceOf) or sorted(map(len, sides)) not in ([1, 2], [2, 2]):
        return []
    # Four moments leave nothing to collect, and moments of X̄ are not those of these terms.
    if len(moments) == 4 or any(x not in sides[0] | sides[1] for asked in moments if asked for x in asked.targets):
        return []
    pairs = list(product(*sides))
    weights = [sides[0][a] * sides[1][b] for a, b in pairs]
    return [written_combination(weights, [problem.head("Cov", *pair) for pair in pairs])]


def mean_of_product(
    problem: Problem,
    first: sp.Expr,
    second: sp.Expr,
    simplify: Simplify,
    solve: Callable[[Problem, Question[sp.Expr]], Derived[sp.Expr] | None] = Problem.solve,
) -> Derived[sp.Expr] | None:
    """E(X²) = Var(X) + E(X)², or E(XY) = Cov(X, Y) + E(X)E(Y); None unless `solve` finds all of those."""
    is_square = first == second
    asked = [MeanOf(first), MeanOf(second), VarianceOf(first) if is_square else CovarianceOf(first, second)]
    found = [answer for question in asked if (answer := solve(problem, question))]
    if len(found) < len(asked):
        return None

    def identity(left: Any, right: Any, covariance: Any) -> Any:
        return covariance + (left**2 if is_square else left * right)

    value = simplify(identity(*(answer.value for answer in found)))

    def working() -> Iterator[Step | Derived[Any]]:
        links = identity(*(q.head(problem) for q in asked)), identity(*(show(answer.value) for answer in found))
        rule = "rules.mean_square" if is_square else "moment_facts.mean_of_product"
        yield from found
        yield step(rule, chain(problem.head("E", first * second), *links, value))

    return Derived(value, working)


def through_covariance(problem: Problem, question: Question[sp.Expr], found: Derived[sp.Expr]) -> Derived[sp.Expr]:
    """The mean of a product, which is Cov(X, Y) + E(X)E(Y) where an earlier question has found the covariance."""
    factors = sp.Mul.make_args(question.targets[0])
    is_product = len(factors) == 2 and all(map(variables_in, factors))
    if problem.has_evidence or not isinstance(question, MeanOf) or not is_product:
        return found

    def shortcut(first: sp.Expr, second: sp.Expr) -> Shortcut:
        asked = CovarianceOf(first, second)

        def working(_: sp.Expr) -> Iterator[Step | Derived[Any]]:
            covariance, one, other = (problem.solve(x) for x in (asked, MeanOf(first), MeanOf(second)))
            formula = asked.head(problem) + problem.head("E", first) * problem.head("E", second)
            line = chain(
                question.head(problem), formula, show(covariance.value) + show(one.value) * other.value, found.value
            )
            if sp.expand(covariance.value + one.value * other.value - found.value) == 0:
                yield from (one, other, step("rules.product_by_covariance", line))

        return Shortcut(asked.head(problem), partial(as_answered, problem, asked), working)

    return replace(found, shortcuts=lambda: (shortcut(*factors), shortcut(*factors[::-1]), *found.shortcuts()))


def as_answered(problem: Problem, question: Question[sp.Expr]) -> sp.Expr:
    """The value as an earlier answer has it, in parameters that carry no assumptions."""
    value = problem.solve(question).value
    return value.xreplace({symbol: sp.Symbol(symbol.name) for symbol in value.free_symbols - {*question.points}})
