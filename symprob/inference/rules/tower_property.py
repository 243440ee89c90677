"""The laws of total expectation and total variance, where a family's parameters are random."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, applied, listed, relation, show, total
from symprob.derivation.steps import Chain, Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_positive
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Choice, substituted
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.half_line import Exponential
from symprob.inference.rules.expectation_rules import linearity, nan_if_undefined
from symprob.inference.rules.family_formulas import law_in_words
from symprob.inference.rules.linear_combinations import constant_and_random
from symprob.inference.rules.model_structure import (
    distributed_as,
    family_formula,
    marginal_given_parents,
    parents_in,
    ranges_with_supports,
)
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, ancestry, has_finite_support, variables_in


def _leaf_variables(problem: Problem, quantity: sp.Expr) -> Iterator[Variable]:
    """The quantity's variables that have random parameters, and on which no other variable or evidence bears."""
    variables = problem.variables(quantity)
    informed = parents_in(variables).union(variables_in(problem.condition), (s.variable for s in problem.samples))
    for variable in reversed(variables_in(quantity)):
        alone = len(set(variable.siblings).intersection(variables)) == 1
        if variable.parents and alone and variable not in informed:
            yield variable


def _family_moment(factor: sp.Expr, variable: Variable, law: Distribution) -> sp.Expr | None:
    """The mean of the variable, of its square, or of a constant to its power."""
    base, exponent = factor.as_base_exp()
    if base == variable and exponent in (1, 2):
        mean, variance = law.mean(), law.variance()
        if exponent == 1:
            return mean
        return None if mean is None or variance is None else variance + mean**2
    slope = exponent.diff(variable)
    if is_positive(base) and not base.has(variable) and sp.expand(exponent - slope * variable) == 0:
        return None if slope.has(variable) else law.mgf(slope * sp.log(base))
    return None


def _given_parents(
    problem: Problem, variable: Variable, moment: Callable[[Distribution], sp.Expr | None]
) -> sp.Expr | None:
    """A moment that the variable's family states, in terms of its parents; None unless that is finite."""
    formula = family_formula(marginal_given_parents(variable), moment)
    formula = None if formula is None else ranges_with_supports(problem, variable).refined(formula)
    return formula if formula is not None and is_finite_throughout(formula) else None


def _parents_and_evidence(problem: Problem, variable: Variable) -> Formula:
    """What the variable's law is conditional on. Evidence that was put into the laws may have changed it."""
    return listed([*variable.parents, *problem.supposed])


def conditional_moments_step(problem: Problem, variable: Variable, *lines: Chain) -> Step:
    """The step that reads moments off the variable's law given its parents."""
    law, given = marginal_given_parents(variable), _parents_and_evidence(problem, variable)
    if problem.supposed:
        return step("rules.conditional_mean_with_evidence", *lines, law=relation(variable, "|", given, "~", law))
    if words := law_in_words(law):
        return step("rules.conditional_mean_in_words", *lines, variable=variable, law=words, given=given)
    return step("rules.conditional_mean", *lines, law=relation(variable, "~", law), given=given)


def _is_integrable(problem: Problem, variable: Variable, factor: sp.Expr, cofactor: sp.Expr, inner: sp.Expr) -> bool:
    """Whether the mean may be taken in two stages: the quantity keeps one sign, or its modulus has a finite mean."""
    ranges = ranges_with_supports(problem, variable, cofactor)
    if not {1, -1} <= ranges.signs(factor * cofactor):
        return True
    if -1 not in ranges.signs(factor):
        return is_finite_throughout(nan_if_undefined(problem, MeanOf(sp.expand_mul(cofactor**2 * inner**2))).value)
    is_alone = cofactor == 1 and factor == variable
    spread = family_formula(marginal_given_parents(variable), lambda law: law.variance()) if is_alone else None
    # A variable is on average within one standard deviation of its mean.
    if spread is not None and is_finite_throughout(spread) and not variables_in(inner):
        return is_finite_throughout(nan_if_undefined(problem, MeanOf(sp.sqrt(spread))).value)
    square = _given_parents(problem, variable, lambda law: _family_moment(factor**2, variable, law))
    return square is not None and is_finite_throughout(nan_if_undefined(problem, MeanOf(cofactor**2 * square)).value)


def _is_plainer_by_cases(variable: Variable, *moments: sp.Expr) -> bool:
    """Whether the moments given the parents are a choice between a few cases, which books take one at a time."""
    return sp.Tuple(*moments).has(Choice) and all(has_finite_support(v.law) for v in ancestry(variable.parents))


def _with_factor_out(
    problem: Problem, question: Question[sp.Expr], found: Derived[sp.Expr]
) -> tuple[Derived[sp.Expr], Formula, Formula]:
    """E(cN) as c E(N), or Var(cN) as c² Var(N): the moment that is needed, that formula, and its numbers."""
    factor, power = constant_and_random(*question.targets)
    if power == 1:
        return Derived(found.value), show(found.value), show(found.value)
    if factor != 1 and isinstance(power.as_base_exp()[0], Variable):
        inner = question.with_parts([power])
        weight = show(factor) if isinstance(question, MeanOf) else show(factor) ** 2
        if is_finite_throughout((moment := nan_if_undefined(problem, inner)).value):
            return moment, weight * inner.head(problem), weight * moment.value
    return found, question.head(problem), show(found.value)


def total_expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(Y g(X)) = E(Y E(g(X) | parents)), if nothing else bears on X and its family gives the inner mean."""
    for variable in _leaf_variables(problem, quantity):
        cofactor, factor = quantity.as_independent(variable, as_Add=False)
        inner = _given_parents(problem, variable, partial(_family_moment, factor, variable))
        if inner is None or _is_plainer_by_cases(variable, inner):
            continue
        if _is_integrable(problem, variable, factor, cofactor, inner):
            break
    else:
        return None
    if (outer := nan_if_undefined(problem, MeanOf(cofactor * inner))).value is sp.nan:
        return None

    def working() -> Iterator[Step | Derived[Any]]:
        conditional = applied("E", problem.show(factor), given=_parents_and_evidence(problem, variable))
        yield conditional_moments_step(problem, variable, chain(conditional, problem.show(inner)))
        premise, factored, numbers = _with_factor_out(problem, MeanOf(cofactor * inner), outer)
        yield premise
        formula = problem.head("E", conditional if cofactor == 1 else problem.show(cofactor) * conditional)
        links = formula, problem.head("E", cofactor * inner), factored, numbers, outer.value
        yield step("rules.total_expectation", chain(problem.head("E", quantity), *links))

    return Derived(outer.value, working)


def about_conditional_mean(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(aX + b) = E(a E(X | parents) + b), if nothing else bears on X, even where aX and b each have no mean.

    a and b depend on other variables. All turns on E|a(X - E(X | parents))|. Given the parents, the mean deviation is
    at most the standard deviation s, and by Hölder's inequality at least s^3 over the root of the fourth central
    moment.
    """
    for variable in _leaf_variables(problem, quantity):
        if (slope := linear_slope(quantity, variable)) is None:
            continue
        ranges = ranges_with_supports(problem, variable)
        mean = _given_parents(problem, variable, lambda law: law.mean())
        variance = _given_parents(problem, variable, lambda law: law.variance())
        if mean is None or variance is None:
            continue
        inner = sp.expand_mul(substituted(quantity, {variable: mean}))
        size, outer = ranges.refined(absolute(slope)), nan_if_undefined(problem, MeanOf(inner))
        above = nan_if_undefined(problem, MeanOf(size * sp.sqrt(variance)))
        if is_finite_throughout(above.value):
            break
        fourth = _fourth_central_moment(marginal_given_parents(variable), mean, ranges)
        if fourth is not None and is_finite_throughout(outer.value) and 0 not in ranges.signs(variance):
            least = size * sp.sqrt(sp.factor(variance**3 / fourth))
            if nan_if_undefined(problem, MeanOf(least)).value is sp.oo:
                return Derived(sp.nan)
    else:
        return None

    def working() -> Iterator[Step | Derived[Any]]:
        given = _parents_and_evidence(problem, variable)
        moments = (chain(applied(name, variable, given=given), fact) for name, fact in (("E", mean), ("Var", variance)))
        yield conditional_moments_step(problem, variable, *moments)
        bound = chain(problem.head("E", size * sp.sqrt(variance)), above.value)
        yield from [above] if variables_in(size * variance) else []
        yield step("rules.deviation_is_integrable", bound, variable=variable)
        yield from [outer] if variables_in(inner) else []
        links = problem.head("E", inner), outer.value
        yield step("rules.total_expectation", chain(problem.head("E", quantity), *links))

    return Derived(outer.value, working)


def _fourth_central_moment(law: Distribution | None, mean: sp.Expr, ranges: Assumptions) -> sp.Expr | None:
    """From the moment generating function, if that is finite about zero."""
    t = sp.Dummy(real=True)
    if (generating := family_formula(law, lambda one: one.mgf(t))) is None or not is_finite_throughout(generating):
        return None
    return ranges.refined(sp.expand((generating * sp.exp(-t * mean)).diff(t, 4).xreplace({t: sp.S.Zero})))


def total_variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var X = E Var(X | parents) + Var E(X | parents), if nothing else bears on X and all of these are finite."""
    if quantity not in _leaf_variables(problem, quantity):
        return None
    mean = _given_parents(problem, quantity, lambda law: law.mean())
    variance = _given_parents(problem, quantity, lambda law: law.variance())
    if mean is None or variance is None or _is_plainer_by_cases(quantity, mean, variance):
        return None
    given = _parents_and_evidence(problem, quantity)
    inner_mean, inner_variance = (applied(name, quantity, given=given) for name in ("E", "Var"))

    def naming(fact: sp.Expr, name: Formula) -> Problem:
        """A choice between values goes by its name in the steps."""
        return replace(problem, names={**problem.names, fact: name}) if fact.has(Choice) else problem

    first, second = naming(variance, inner_variance), naming(mean, inner_mean)
    within = nan_if_undefined(first, MeanOf(variance))
    if not is_finite_throughout(within.value):
        return None
    between = second.solve(VarianceOf(mean))
    if not is_finite_throughout(between.value):
        return None
    value = tidy(within.value + between.value, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        law, line = marginal_given_parents(quantity), chain(inner_variance, problem.show(variance))
        if law and len(quantity.siblings) > 1:
            yield step("rules.marginal", distributed_as(problem, law, quantity))
        yield conditional_moments_step(problem, quantity, chain(inner_mean, problem.show(mean)))
        rule = "rules.exponential_variance" if isinstance(law, Exponential) else "rules.family_variance"
        yield step(rule, line, law=law_in_words(law) or law)
        parts = _with_factor_out(first, MeanOf(variance), within), _with_factor_out(second, VarianceOf(mean), between)
        yield from (premise for premise, _, _ in parts)
        _, factored, numbers = zip(*parts, strict=True)
        formula = problem.head("E", inner_variance) + problem.head("Var", inner_mean)
        put_in = (
            [first.head("E", variance) + second.head("Var", mean)] if variables_in(mean) or problem.supposed else []
        )
        links = formula, *put_in, total(factored), total(numbers), value
        yield step("rules.total_variance", chain(problem.head("Var", quantity), *links))

    return Derived(value, working)


def linearity_or_centring(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean term by term or, where infinite means might cancel, about a variable's mean given its parents."""
    try:
        return linearity(problem, quantity)
    except Unsolved:
        if found := about_conditional_mean(problem, quantity):
            return found
        raise
