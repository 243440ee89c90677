"""Means by linearity, and as products over independent factors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import comb
from typing import Any

import sympy as sp

from symprob.derivation.formula import abridged, product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import ImpossibleEvidence, NoMethod, Undefined
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_nonzero, is_positive
from symprob.exact.infinities import by_pieces, extended_product, is_finite_throughout
from symprob.exact.logic import Choice, all_of, is_indicator, substituted
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density
from symprob.inference.rules.linear_combinations import (
    constant_and_random,
    expanded_size,
    linearity_step,
    multiplied_out,
    weighted_terms,
)
from symprob.inference.rules.model_structure import independent_groups, moment_key, ranges_with_supports
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.rules import HIGHEST_POWER_OF_SUM, MOST_EXPANDED_TERMS

_LETTER = sp.Dummy(real=True)


def nan_if_undefined(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """The answer to a question about moments, with `nan` in place of `Undefined`."""
    try:
        return problem.solve(question)
    except ImpossibleEvidence:
        raise
    except Undefined:
        return Derived(sp.nan, lambda: [step("rules.missing", quantity=problem.show(sp.Mul(*question.targets)))])


def ask_once_per_copy(
    problem: Problem,
    ask: Callable[[sp.Expr], Question[sp.Expr]],
    parts: Sequence[sp.Expr],
    solve: Callable[[Problem, Question[sp.Expr]], Derived[sp.Expr]] = Problem.solve,
) -> list[Derived[sp.Expr]]:
    """One question about each part, asked once for parts that are copies of one another."""
    found: dict[object, Derived[sp.Expr]] = {}
    keys = [moment_key(problem, [part]) for part in parts]
    first_with_formula: dict[object, tuple[Question[sp.Expr], Derived[sp.Expr]]] = {}
    for key, part in zip(keys, parts, strict=True):
        if key in found:
            continue
        question = ask(part)
        is_plain = not problem.has_evidence and all(point.is_Dummy for point in question.points)
        formula = _in_standard_letter(part) if is_plain else None
        if formula is not None and formula in first_with_formula:
            found[key] = _by_same_law(problem, question, *first_with_formula[formula])
        else:
            found[key] = solve(problem, question)
            first_with_formula[formula] = question, found[key]
    return [found[key] for key in keys]


def _in_standard_letter(part: sp.Basic) -> tuple[sp.Basic, ...] | None:
    """The part and its one variable's density in one letter, so that equal densities declared apart compare equal."""
    match variables_in(part):
        case [Variable(law=Density(dimension=1) as law, parents=[]) as variable]:
            return substituted(part, {variable: _LETTER}), law.density(_LETTER), law.support(_LETTER)
    return None


def _by_same_law(
    problem: Problem, question: Question[sp.Expr], earlier: Question[sp.Expr], answer: Derived[sp.Expr]
) -> Derived[sp.Expr]:
    (first,), (second,) = (variables_in(*asked.targets) for asked in (earlier, question))
    value = answer.value.xreplace(dict(zip(earlier.points, question.points, strict=True)))
    line = chain(question.head(problem), earlier.with_parts((*earlier.targets, *question.points)).head(problem), value)
    return answer.then(value, lambda: step("rules.same_law", line, first=first, second=second))


def linearity(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a weighted sum, term by term, given any evidence. `Unsolved` if infinite means might cancel."""
    factors = sp.Mul.make_args(constant_and_random(quantity)[1])
    terms = weighted_terms(quantity, multiply=len(independent_groups(factors)) == 1)
    if list(terms.items()) == [(quantity, 1)] or not variables_in(*terms):
        return None
    random = [term for term in terms if term != 1]
    means = ask_once_per_copy(problem, MeanOf, random, nan_if_undefined)

    def added(parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
        unbounded = [(term, part) for term, part in zip(random, parts, strict=True) if not is_finite_throughout(part)]
        if not unbounded:
            return tidy(sp.Add(*parts, terms.get(sp.S.One, 0)), ranges)
        result = sp.Add(*(part for _, part in unbounded))
        apart = not problem.has_evidence and len(independent_groups(t for t, _ in unbounded)) == len(unbounded)
        if result is sp.nan and len(unbounded) > 1 and not apart:
            raise NoMethod()
        return result

    scaled = [
        extended_product(terms[term], mean.value, problem.ranges) for term, mean in zip(random, means, strict=True)
    ]
    value = by_pieces(added, scaled, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from means
        moments = [(problem.head("E", term), mean.value) for term, mean in zip(random, means, strict=True)]
        head, expanded = problem.head("E", quantity), multiplied_out(problem, quantity, terms)
        yield linearity_step("rules.linearity", head, list(terms.values()), moments, value, expanded)

    return Derived(value, working)


def _separable_factors(problem: Problem, quantity: sp.Expr) -> Iterator[sp.Expr]:
    """The factors of a product, with s^(X + Y) and the indicator of `A and B` split into independent parts."""
    for factor in sp.Mul.make_args(quantity):
        base, exponent = factor.as_base_exp()
        if not variables_in(base):
            groups = independent_groups(weight * term for term, weight in weighted_terms(exponent).items())
            parts = [sp.Add(*group) for group in groups]
            # s^(X + Y) is s^X s^Y for a negative s only if the terms are whole, and for s = 0 if they are not negative.
            ranges = ranges_with_supports(problem, exponent)
            is_safe = (part.is_integer and (is_nonzero(base) or -1 not in ranges.signs(part)) for part in parts)
            apart = is_positive(base) or all(is_safe)
            yield from (base**part for part in parts) if apart else [factor]
        elif is_indicator(factor) and isinstance(factor.condition, sp.And):
            yield from (Choice(all_of(group), 1, 0) for group in independent_groups(factor.condition.args))
        else:
            yield factor


def independent_product(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(XY) = E(X) E(Y), if the quantity is a product of factors that share no draw and there is no evidence."""
    factors = [sp.Mul(*group) for group in independent_groups(_separable_factors(problem, quantity))]
    constant, factors = sp.Mul(*(f for f in factors if not variables_in(f))), [f for f in factors if variables_in(f)]
    if problem.has_evidence or not factors or (len(factors) < 2 and constant == 1):
        return None
    means = ask_once_per_copy(problem, MeanOf, factors, nan_if_undefined)

    def multiplied(parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
        if all(map(is_finite_throughout, parts)):
            return tidy(constant * sp.Mul(*parts), ranges)
        # The mean of the modulus is infinite, so all turns on whether the product keeps one sign.
        signs = [ranges_with_supports(replace(problem, ranges=ranges), factor).signs(factor) for factor in factors]
        bounded = sp.Mul(constant, *filter(is_finite_throughout, parts))
        if all(not {1, -1} <= possible for possible in signs):
            return extended_product(
                bounded, sp.Mul(*(part for part in parts if not is_finite_throughout(part))), ranges
            )
        # A mean of zero shows that a factor is zero only if that factor keeps one sign.
        telling = (
            ranges.sign(m) or not {1, -1} <= s for m, s in zip(parts, signs, strict=True) if is_finite_throughout(m)
        )
        if sp.nan in parts and all(telling):
            return extended_product(bounded, sp.nan, ranges)
        raise NoMethod()

    value = by_pieces(multiplied, [mean.value for mean in means], problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from means
        if len(factors) > 1 and any(mean.value is sp.nan for mean in means):
            yield step("rules.factor_without_mean")
            return
        lead = [] if constant == 1 else [constant]
        formula = product([*lead, *abridged(problem.head("E", factor) for factor in factors)])
        numbers = [product([*lead, *abridged(mean.value for mean in means)])] if is_finite_throughout(value) else []
        rule = "rules.product" if len(factors) > 1 else "rules.linearity"
        yield step(rule, chain(problem.head("E", quantity), formula, *numbers, value))

    return Derived(value, working)


def power_of_sum(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """A whole power of a long independent sum, by the binomial theorem. Needs finite moments and no evidence."""
    base, exponent = quantity.as_base_exp()
    if problem.has_evidence or not (exponent.is_Integer and 1 < exponent <= HIGHEST_POWER_OF_SUM):
        return None
    groups = independent_groups(weight * term for term, weight in weighted_terms(base).items())
    if len(groups) < 2 or expanded_size(quantity) <= MOST_EXPANDED_TERMS:
        return None
    orders, parts = range(int(exponent) + 1), [sp.Add(*group) for group in groups]
    constant = sp.Add(*(part for part in parts if not variables_in(part)))
    columns = [
        ask_once_per_copy(problem, MeanOf, [part**order for part in parts if variables_in(part)], nan_if_undefined)
        for order in orders[1:]
    ]
    if not all(is_finite_throughout(moment.value) for column in columns for moment in column):
        return None
    moments = [constant**order for order in orders]
    for row in zip(*columns, strict=True):
        more = [sp.S.One, *(moment.value for moment in row)]
        moments = [sp.expand(sum(comb(n, k) * moments[k] * more[n - k] for k in range(n + 1))) for n in orders]
    value = tidy(moments[-1], problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (moment for column in columns for moment in column)
        lower = (chain(problem.head("E", base**n), moments[n]) for n in orders[1:-1])
        yield step("rules.power_of_sum", *lower, chain(problem.head("E", quantity), value))

    return Derived(value, working)
