"""The rules that hold for discrete and continuous variables alike, which are tried before any sum or integral."""

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Name, abridged, applied, listed, relation
from symprob.derivation.steps import Derived, step
from symprob.errors import Undefined, Unsolved
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.dispatch import Expressions
from symprob.inference.rules import chains, closure, compounds, events, evidence, hierarchies, means, mixtures, spreads
from symprob.inference.rules.reductions import Head, reduced, restating
from symprob.inference.rules.structure import independent_groups, is_unconditional
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

__all__ = ["Head", "reduced"]
_ON_EVIDENCE = (evidence.whole_values, evidence.irrelevant, evidence.observed)
_ON_LAWS = (compounds.collapsed, compounds.split_poisson, compounds.averaged, compounds.pooled, closure.summed)
_EVERY = (*_ON_EVIDENCE, *_ON_LAWS)


def named(question: str) -> Head:
    """The head E(X), of any targets."""
    return lambda problem, *targets: problem.head(question, *targets)


def lettered(letter: str) -> Head:
    """The head f_X(x), of quantities followed by as many points."""

    def head(problem: Problem, *parts: sp.Basic) -> Formula:
        quantities, points = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        return applied(Name(letter, listed(map(problem.show, quantities))), *points, given=problem.evidence)

    return head


def _mass_head(problem: Problem, *parts: sp.Basic) -> Formula:
    half = len(parts) // 2
    equations = tuple(relation(problem.show(q), "=", k) for q, k in zip(parts[:half], parts[half:], strict=True))
    return problem.head("P", Logic("comma", equations) if half > 1 else equations[0])


def _existing(
    found: Derived[sp.Expr] | None, problem: Problem, key: str, quantity: sp.Basic
) -> Derived[sp.Expr] | None:
    if found is not None and found.value is sp.nan:
        raise Undefined(key, quantity=problem.show(quantity))
    return found


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    return (
        reduced(problem, (event,), dispatch.probability, named("P"), _EVERY)
        or events.all_happen(problem, event)
        or events.any_happens(problem, event)
        or mixtures.mixed(problem, (event,), dispatch.probability, named("P"), "rules.total_probability")
    )


def _generating(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of e^(tX), where the family of X states it."""
    variables = variables_in(quantity)
    if len(variables) != 1 or not isinstance(quantity, sp.exp) or variables_in(point := quantity.exp / variables[0]):
        return None
    return means.family_fact(
        problem, variables[0], lambda law: law.mgf(point), problem.head("E", quantity), "rules.family_mgf"
    )


def _by_linearity(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Term by term or, where infinite means might cancel, about a variable's mean given its parents."""
    try:
        return means.linearity(problem, quantity)
    except Unsolved:
        if found := hierarchies.about_conditional_mean(problem, quantity):
            return found
        raise


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    head, given = named("E"), problem.condition is not sp.true
    found = (
        reduced(problem, (quantity,), dispatch.expectation, head, (*_ON_EVIDENCE, *_ON_LAWS * given))
        or means.family_fact(problem, quantity, lambda law: law.mean(), head(problem, quantity), "rules.family_mean")
        or means.second_moment(problem, quantity)
        or _generating(problem, quantity)
        or (None if quantity.is_Add else reduced(problem, (quantity,), dispatch.expectation, head, (closure.summed,)))
        or _by_linearity(problem, quantity)
        or means.independent_product(problem, quantity)
        or means.power_of_sum(problem, quantity)
        or chains.chain_moment(problem, quantity, "E")
        or hierarchies.total_expectation(problem, quantity)
        or reduced(problem, (quantity,), dispatch.expectation, head, _ON_LAWS)
        or mixtures.mixed(problem, (quantity,), means.mean_of, head, "rules.mean_by_cases")
    )
    return _existing(found, problem, "rules.no_mean", quantity)


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    head = named("Var")
    found = (
        reduced(problem, (quantity,), dispatch.variance, head, _ON_EVIDENCE)
        or means.family_fact(
            problem, quantity, lambda law: law.variance(), head(problem, quantity), "rules.family_variance"
        )
        or spreads.variance_of_sum(problem, quantity)
        or chains.chain_moment(problem, quantity, "Var")
        or hierarchies.total_variance(problem, quantity)
        or reduced(problem, (quantity,), dispatch.variance, head, _ON_LAWS)
    )
    return _existing(found, problem, "inference.infinite_mean", quantity)


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    found = (
        reduced(problem, (first, second), dispatch.covariance, named("Cov"), _ON_EVIDENCE)
        or spreads.plain_covariance(problem, first, second)
        or spreads.bilinearity(problem, first, second)
    )
    return _existing(found, problem, "rules.no_covariance", sp.Tuple(first, second))


def mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    head = lettered("M")
    return reduced(problem, (quantity, point), dispatch.mgf, head, _EVERY) or means.family_fact(
        problem, quantity, lambda law: law.mgf(point), head(problem, quantity, point), "rules.family_mgf"
    )


def mass(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr] | None:
    return reduced(problem, (quantities, points), dispatch.mass, _mass_head, _EVERY) or mixtures.mixed(
        problem, (quantities, points), dispatch.mass, _mass_head, "rules.total_probability"
    )


def _density(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr]:
    if all(variable.law.discrete for variable in variables_in(*quantities)):
        raise Undefined("inference.no_density", quantity=listed(map(problem.show, quantities)))
    return dispatch.density(problem, quantities, points)


def density(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr] | None:
    arguments, head = (quantities, points), lettered("f")
    try:
        found = reduced(problem, arguments, _density, head, _EVERY)
        # Where two cases' supports meet, both would count; so a density is mixed only as a function.
        if found or not all(point.is_Symbol for point in points):
            return found
        return mixtures.mixed(problem, arguments, _density, head, "rules.total_probability", density=True)
    except Undefined as error:
        # The atom was met in a simpler question, where the quantity no longer looks as it was asked.
        shown = listed(map(problem.show, quantities))
        raise Undefined(error.key, quantity=shown) if error.key == "inference.no_density" else error from None


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    arguments, head = (quantity, point), lettered("F")
    return reduced(problem, arguments, dispatch.cdf, head, _EVERY) or mixtures.mixed(
        problem, arguments, dispatch.cdf, head, "rules.total_probability"
    )


quantile = restating(dispatch.quantile, *_EVERY)
entropy = restating(dispatch.entropy, *_EVERY)
table = restating(dispatch.table, *_EVERY)


def distribution(problem: Problem, quantities: Expressions) -> Derived[Distribution] | None:
    found = reduced(problem, (quantities,), dispatch.distribution, None, _EVERY)
    return found or (closure.named_law(problem, quantities[0]) if len(quantities) == 1 else None)


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """Quantities that share no draw are independent, if there is no evidence."""
    if is_unconditional(problem) and len(independent_groups(quantities)) == len(quantities):
        names = listed(abridged(map(problem.show, quantities)))
        return Derived(sp.true, lambda: [step("rules.by_construction", quantities=names)])
    return reduced(problem, (quantities,), dispatch.independence, None, _EVERY)
