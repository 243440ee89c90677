"""Means, variances and covariances: term by term where a sum allows it, else from the table."""

from collections.abc import Callable

import sympy as sp

from symprob.derivation.formula import quotient, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import conjuncts, substituted
from symprob.families.discrete import Bernoulli, EquallyLikely, Hypergeometric
from symprob.families.distribution import Family
from symprob.families.vectors import Multinomial
from symprob.inference import definitions, dispatch, rules
from symprob.inference.finite.arguments.asked import Working, naming
from symprob.inference.finite.arguments.laws import pieces_working
from symprob.inference.finite.arguments.means import mean_working
from symprob.inference.finite.arguments.stated import law_given
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import chance, conditional, has_evidence
from symprob.inference.finite.pieces import solver
from symprob.inference.finite.sums import by_linearity, by_pairs, random_terms
from symprob.inference.finite.terms import are_alike, event_of, is_count, urn_of
from symprob.inference.rules.means import independent_product
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, draw, variables_in

Method = Callable[..., Derived[sp.Expr] | None]
_MOST_KINDS = 30
_MOST_KINDS_AS_LAST_RESORT = 2_000
_LARGEST_LISTED = 12
_FEW_FACTORS = 3


def _has_formulas(problem: Problem, *quantities: sp.Expr) -> bool:
    """Whether a book would use the moments of a named family, which the general rules know."""
    variables = variables_in(*quantities)
    if len(ancestry(variables)) > 5 or not all(q.is_polynomial(*variables) for q in quantities):
        return False
    if has_evidence(problem) and not all(_is_fixed_child(problem, variable) for variable in variables):
        return False
    return any(
        isinstance(law, Multinomial | Family)
        and not isinstance(law, Bernoulli)
        and not (isinstance(law, EquallyLikely) and law.size().is_Integer and law.size() <= _LARGEST_LISTED)
        for law in (variable.law for variable in variables)
    )


def _is_fixed_child(problem: Problem, variable: Variable) -> bool:
    """Whether the evidence gives values to the variable's parents and says nothing else."""
    given = {part.lhs if isinstance(part, sp.Eq) else None for part in conjuncts(problem.condition)}
    return not problem.samples and given == set(variable.parents) and law_given(problem, variable) is not None


def _is_simple_sum(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the terms' means are quicker to find one by one than together."""
    variables = variables_in(quantity)
    return (
        quantity.is_Add and not has_evidence(problem) and (len(variables) < 5 or not any(v.parents for v in variables))
    )


@solver(pieces_working("E"))
def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    if _has_formulas(problem, quantity) and (found := rules.expectation(problem, quantity)):
        return found
    if _is_simple_sum(problem, quantity) and (found := by_linearity(problem, quantity, _MOST_KINDS_AS_LAST_RESORT)):
        return found
    long_product = len(quantity.args) > _FEW_FACTORS and not has_evidence(problem)
    if long_product and (found := independent_product(problem, quantity)):
        return found
    try:
        table = conditional(problem, [quantity])
    except Unsolved:
        if found := by_linearity(problem, quantity, _MOST_KINDS_AS_LAST_RESORT // 10):
            return found
        raise
    value = table.mean(value for (value,) in table.weights)
    return Derived(value, lambda: mean_working(problem, quantity, value))


def _of_two_draws(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """A function of one draw has no covariance with the total over the whole urn, whose other draws are all alike."""
    urn = None if has_evidence(problem) else urn_of([first, second])
    if urn is None or len(urn.values) <= _LARGEST_LISTED:
        return None
    same = substituted(second, {variables_in(second)[0]: variables_in(first)[0]})
    own = dispatch.variance(problem, first) if same == first else dispatch.covariance(problem, first, same)
    value = neat(-own.value / (urn.size - 1))

    def working() -> Working:
        head = problem.head("Var", first) if same == first else problem.head("Cov", first, same)
        links = (-quotient(part, show(urn.size) - 1) for part in (head, own.value))
        yield own
        yield step("finite.two_draws", chain(problem.head("Cov", first, second), *links, value), size=urn.size)

    return Derived(value, working)


def _of_successes(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The variance of a count among draws, which is hypergeometric."""
    terms = quantity.args
    urn = urn_of(terms) if is_count(quantity) and not has_evidence(problem) else None
    if urn is None or urn.free_symbols or not are_alike(terms):
        return None
    words = {"size": urn.size, "successes": urn.size * chance(problem, event_of(terms[0])), "draws": len(terms)}
    law, name = Hypergeometric.of(*words.values()), problem.show(quantity)
    (count,) = draw(law, [("T", None)])
    own = dispatch.variance(naming(problem, count, name), count)
    return Derived(own.value, lambda: [step("finite.hypergeometric", relation(name, "~", law.written), **words), own])


def _second_moment(
    problem: Problem, by_rules: Method, by_definition: Callable[..., Derived[sp.Expr]], *quantities: sp.Expr
) -> Derived[sp.Expr]:
    first, second = quantities[0], quantities[-1]
    terms = random_terms(first)
    rescaled = len(quantities) == len(terms) == 1 and terms[0][1] != first
    if (rescaled or _has_formulas(problem, *quantities)) and (found := by_rules(problem, *quantities)):
        return found
    simple = all(_is_simple_sum(problem, q) for q in quantities if q.is_Add)
    if simple and (found := by_pairs(problem, first, second, _MOST_KINDS)):
        return found
    try:
        return by_definition(problem, *quantities)
    except Unsolved:
        if found := by_pairs(problem, first, second, _MOST_KINDS_AS_LAST_RESORT):
            return found
        raise


@solver()
def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    return _of_successes(problem, quantity) or _second_moment(problem, rules.variance, definitions.variance, quantity)


@solver()
def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    drawn = _of_two_draws(problem, first, second)
    return drawn or _second_moment(problem, rules.covariance, definitions.covariance, first, second)
