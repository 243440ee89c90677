"""The rules that hold for discrete and continuous variables alike, which are tried before any sum or integral."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Name, abridged, applied, listed, relation, show
from symprob.derivation.steps import Chain, Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.dispatch import Expressions
from symprob.inference.rules import (
    closure,
    compounds,
    events,
    evidence,
    hierarchies,
    means,
    mixtures,
    proportions,
    spreads,
)
from symprob.inference.rules.structure import independent_groups
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

T = TypeVar("T")
Head = Callable[..., Formula]
_ON_EVIDENCE = (evidence.whole_values, evidence.irrelevant, evidence.observed)
_ON_LAWS = (compounds.collapsed, compounds.split_poisson, proportions.averaged, proportions.pooled, closure.summed)


def reduced(
    problem: Problem,
    targets: tuple[sp.Basic, ...],
    ask: Callable[..., Derived[T]],
    head: Head | None = None,
    rules: tuple[Any, ...] = (*_ON_EVIDENCE, *_ON_LAWS),
) -> Derived[T] | None:
    """The answer to the first simpler question that has the same one."""
    reduction = next(filter(None, (rule(problem, targets) for rule in rules)), None)
    if reduction is None:
        return None
    found = ask(reduction.problem, *reduction.targets)
    value: Any = found.value
    if back := dict(reduction.back):
        if isinstance(value, dict):
            value = {tuple(sp.Tuple(*key).xreplace(back)): chance.xreplace(back) for key, chance in value.items()}
        else:
            value = value.substituted(back) if isinstance(value, Distribution) else value.xreplace(back)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from reduction.working()
        if head and not back and head(problem, *targets) != head(reduction.problem, *reduction.targets):
            yield from _ending_in(head(problem, *targets), found)
        else:
            yield found

    return Derived(value, working)


def _ending_in(head: Formula, found: Derived[Any]) -> Iterator[Step]:
    """The steps, with the last line led by the question that it answers."""
    *earlier, last = found.steps or [step("rules.therefore", chain(head, found.value))]
    line = last.lines[-1] if last.lines else None
    if isinstance(line, Chain) and line.links[-1] == show(found.value):
        links = line.links if line.head == head else (line.head, *line.links)
        yield from (*earlier, replace(last, lines=(*last.lines[:-1], chain(head, *links))))
    else:
        yield from (*earlier, last, step("rules.therefore", chain(head, found.value)))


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


def _existing(found: Derived[sp.Expr] | None, problem: Problem, key: str, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    if found is not None and found.value is sp.nan:
        raise Undefined(key, quantity=problem.show(quantity))
    return found


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    return (
        reduced(problem, (event,), dispatch.probability, named("P"))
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


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    head, given = named("E"), problem.condition is not sp.true
    found = (
        reduced(problem, (quantity,), dispatch.expectation, head, (*_ON_EVIDENCE, *_ON_LAWS * given))
        or means.family_fact(problem, quantity, lambda law: law.mean(), head(problem, quantity), "rules.family_mean")
        or means.second_moment(problem, quantity)
        or _generating(problem, quantity)
        or (None if quantity.is_Add else reduced(problem, (quantity,), dispatch.expectation, head, (closure.summed,)))
        or means.linearity(problem, quantity)
        or means.independent_product(problem, quantity)
        or means.power_of_sum(problem, quantity)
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
    return reduced(problem, (quantity, point), dispatch.mgf, head) or means.family_fact(
        problem, quantity, lambda law: law.mgf(point), head(problem, quantity, point), "rules.family_mgf"
    )


def _at_points(question: Callable[..., Derived[sp.Expr]], head: Head) -> Callable[..., Derived[sp.Expr] | None]:
    def ask(problem: Problem, *parts: sp.Expr) -> Derived[sp.Expr]:
        quantities = parts[: len(parts) // 2]
        if question is dispatch.density and all(v.law.discrete for v in variables_in(*quantities)):
            raise Undefined("inference.no_density", quantity=listed(map(problem.show, quantities)))
        return question(problem, quantities, parts[len(parts) // 2 :])

    def rule(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr] | None:
        parts = (*quantities, *points)
        is_density = question is dispatch.density
        try:
            found = reduced(problem, parts, ask, head)
            # Where two cases' supports meet, both would count; so a density is mixed only as a function.
            if found or (is_density and not all(point.is_Symbol for point in points)):
                return found
            return mixtures.mixed(problem, parts, ask, head, "rules.total_probability", density=is_density)
        except Undefined as error:
            # The atom was met in a simpler question, where the quantity no longer looks as it was asked.
            shown = listed(map(problem.show, quantities))
            raise Undefined(error.key, quantity=shown) if error.key == "inference.no_density" else error from None

    return rule


mass = _at_points(dispatch.mass, _mass_head)
density = _at_points(dispatch.density, lettered("f"))


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    parts, head = (quantity, point), lettered("F")
    return reduced(problem, parts, dispatch.cdf, head) or mixtures.mixed(
        problem, parts, dispatch.cdf, head, "rules.total_probability"
    )


def quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    return reduced(problem, (quantity, level), dispatch.quantile)


def entropy(problem: Problem, quantities: Expressions) -> Derived[sp.Expr] | None:
    return reduced(problem, quantities, lambda p, *parts: dispatch.entropy(p, parts))


def table(problem: Problem, quantities: Expressions) -> Derived[dict[tuple[sp.Basic, ...], sp.Expr]] | None:
    return reduced(problem, quantities, lambda p, *parts: dispatch.table(p, parts))


def distribution(problem: Problem, quantities: Expressions) -> Derived[Distribution] | None:
    found = reduced(problem, quantities, lambda simpler, *parts: dispatch.distribution(simpler, parts))
    alone = len(quantities) == 1 and problem.condition is sp.true
    return found or (closure.named_law(problem, quantities[0]) if alone else None)


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    if problem.condition is sp.true and len(independent_groups(quantities)) == len(quantities):
        return Derived(
            sp.true, lambda: [step("rules.by_construction", quantities=listed(abridged(map(problem.show, quantities))))]
        )
    return reduced(problem, quantities, lambda simpler, *parts: dispatch.independence(simpler, parts))
