"""The rules for moments of polynomials in variables that are known only through facts.

Each is reduced to means, variances, covariances and means of higher products, which a law or the facts may give.
"""

from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.formula import product as written_product
from symprob.derivation.formula import relation, show
from symprob.derivation.steps import Derived, Role, chain, step
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import conjuncts
from symprob.families.copies import Copies
from symprob.inference.moment_facts.independence import independent_parts, is_independent_by_construction
from symprob.inference.moment_facts.moment_system import moment_system
from symprob.inference.rules.linear_combinations import expanded_size, weighted_terms, weights_as_written
from symprob.inference.rules.moment_identities import (
    MomentWeights,
    all_pairs,
    covariance_weights,
    mean_of_product,
    mean_weights,
    sum_of_moments,
)
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.inference.sequences.power_sums import multiplied_out
from symprob.model.facts import make_query
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.open_moments import DependentLaw, OpenMoment, open_moments
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, new_copies, variables_in
from symprob.thresholds.facts import MOST_MOMENT_TERMS


def use_own_laws(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Dependent variables have just their declared laws, if no two of one group are involved."""
    bare = {v: v.law for v in problem.variables(*parts) if isinstance(v.law, DependentLaw)}
    groups = {law.group for law in bare.values()}
    if not bare or None in groups or len(groups) < len(bare):
        return None
    replaced = {v: new_copies([v], law.margin)[v] for v, law in bare.items() if law.margin}
    # The facts are about the dependent variables, and stay so.
    simpler, asked = problem.substituted(replaced, *parts)
    return Reduction(replace(simpler, facts=problem.facts), asked)


def stated_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The value that a fact gives to this very question."""
    query = make_query(question, problem.condition)
    for part in (part for fact in problem.facts for part in conjuncts(fact.relation)):
        if isinstance(part, sp.Eq) and part.lhs == query and not variables_in(part.rhs) and not problem.samples:
            return _given(problem, question, part.rhs)
    return None


def _given(problem: Problem, question: Question[sp.Expr], value: sp.Expr) -> Derived[sp.Expr]:
    line = chain(question.head(problem), value)
    return Derived(value, lambda: [step("moment_facts.given", line, role=Role.PREMISE)])


def has_usual_independence(problem: Problem, question: Question[Any]) -> bool:
    """Whether there are several variables, and the rules that take separate draws as independent hold for them."""
    variables = problem.variables(*question.targets)
    return len(variables) > 1 and is_independent_by_construction(variables)


def by_general_rules(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    return problem.solver.by_general_rules(problem, question)


def has_plain_variables(problem: Problem, question: Question[Any]) -> bool:
    """Whether nothing is given, and no variable is a sequence or has random parameters."""
    variables = problem.variables(*question.targets)
    return not problem.has_evidence and not any(v.parents or isinstance(v.law, Copies) for v in variables)


def basic_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(X), Var(X), Cov(X, Y) or the mean of a higher product, from the law or the facts; else an open moment."""
    variables = variables_in(*question.targets)
    if isinstance(question, MeanOf):
        powers = question.targets[0].as_powers_dict()
        is_product = all(
            isinstance(x, Variable) and sp.S(power).is_Integer and power > 0 for x, power in powers.items()
        )
        if not is_product or sum(powers.values()) == 2:
            return None
    elif list(question.targets) != variables:
        return None
    if len(independent_parts(problem, variables)) > 1:
        return None
    moment, law = OpenMoment.of(question.name, *question.targets), variables[0].law
    declared = law.variance() if moment.operator == "Var" else law.mean() if moment.order == 1 else None
    if declared is not None:
        return _given(problem, question, declared)
    system = moment_system(problem)
    value = system.value(moment)
    if system.is_stated(moment):
        return _given(problem, question, value)
    return Derived(value, lambda: system.steps(moment) if value != moment else ())


def _finite_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    found = problem.solve(question)
    if not is_finite_throughout(found.value):
        raise Unsolved("sequences.infinite_moment")
    return found


def _with_facts(problem: Problem, formula: sp.Expr) -> sp.Expr:
    return moment_system(problem).value(sp.expand(formula))


def _combination(problem: Problem, question: Question[sp.Expr], rule: str, weights: MomentWeights) -> Derived[sp.Expr]:
    answers = {asked: _finite_moment(problem, asked) for asked in weights if asked}
    return sum_of_moments(problem, rule, question, weights, answers, partial(_with_facts, problem))


def mean_term_by_term(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a polynomial, multiplied out."""
    if expanded_size(quantity) > MOST_MOMENT_TERMS:
        return None
    terms = weighted_terms(multiplied_out(quantity))
    if terms == {quantity: 1}:
        return None
    return _combination(problem, MeanOf(quantity), "rules.linearity", mean_weights(terms))


def mean_of_independent_factors(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(XY) = E(X)E(Y), for factors that are known to be independent."""
    groups = independent_parts(problem, variables_in(quantity))
    factors = [sp.Mul(*(f for f in sp.Mul.make_args(quantity) if set(variables_in(f)) <= set(g))) for g in groups]
    if len(groups) < 2 or sp.Mul(*factors) != quantity:
        return None
    means = [_finite_moment(problem, MeanOf(factor)) for factor in factors]
    value = _with_facts(problem, sp.Mul(*(mean.value for mean in means)))
    heads = written_product(problem.head("E", factor) for factor in factors)
    line = chain(problem.head("E", quantity), heads, written_product(mean.value for mean in means), value)
    return Derived(value, lambda: [*means, step("rules.product", line)])


def mean_of_two_factors(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(X²) = Var(X) + E(X)² and E(XY) = Cov(X, Y) + E(X)E(Y)."""
    variables = variables_in(quantity)
    if not variables or quantity != variables[0] * variables[-1]:
        return None
    return mean_of_product(problem, variables[0], variables[-1], partial(_with_facts, problem), _finite_moment)


def covariance_of_sums(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A variance or a covariance of sums, pair by pair. Pairs that are known to be independent give nothing."""
    left, right = (weights_as_written(problem, question.targets[end]) for end in (0, -1))
    terms = list(left | right)
    dropped = {(a, b) for a, b in product(left, right) if a != b and _are_independent(problem, a, b)}
    weights = covariance_weights(left, right, (pair for pair in all_pairs(terms) if pair not in dropped))
    if weights == {question: 1}:
        return None
    rule = "rules.bilinearity_independent" if dropped else "rules.bilinearity"
    if isinstance(question, VarianceOf):
        covaries = any(isinstance(pair, CovarianceOf) for pair in weights)
        plain = "rules.variance_of_sum" if dropped else "rules.variance_of_affine"
        paired = "finite.variance_of_sum" if set(left.values()) == {1} else "rules.variance_with_covariances"
        rule = paired if covaries else plain
    return _combination(problem, question, rule, weights)


def _are_independent(problem: Problem, first: sp.Expr, second: sp.Expr) -> bool:
    own, other = set(variables_in(first)), set(variables_in(second))
    return not any(
        own & set(part) and other & set(part) for part in independent_parts(problem, variables_in(first, second))
    )


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """True if the quantities are functions of independent variables, and false if two are correlated."""
    if problem.has_evidence:
        return None
    parts = independent_parts(problem, variables_in(*quantities))
    if all(sum(quantity.has(*part) for quantity in quantities) == 1 for part in parts):
        return Derived(sp.true, lambda: [step("moment_facts.independent")])
    for pair in combinations([quantity for quantity in quantities if isinstance(quantity, sp.Expr)], 2):
        found = problem.solve(asked := CovarianceOf(*pair))
        if not open_moments(found.value) and 0 not in problem.ranges.signs(found.value):
            said = step("moment_facts.correlated", relation(asked.head(problem), "=", show(found.value), "!=", 0))
            return Derived(sp.false, fixed_steps(found, said))
    raise Unsolved("moment_facts.independence_open")


def refuse(problem: Problem, question: Question[Any]) -> None:
    raise Unsolved("moment_facts.no_law")
