"""The solver for events that are known only through facts: the value where they fix it, else the exact bounds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, applied, relation
from symprob.derivation.formula import product as written_product
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.logic import all_of, compare, is_condition
from symprob.exact.tidy import tidy
from symprob.families.tables import Table
from symprob.inference import dispatch
from symprob.inference.facts import explanation
from symprob.inference.facts.bounds import End, Span, spans
from symprob.inference.facts.possibilities import Constraint, Possibility, System, system_for
from symprob.model.facts import Unspecified, conditioned, deferred
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def check_consistent(problem: Problem) -> None:
    """Raise `Invalid` if the last fact leaves no way to give the events probabilities."""
    fact = problem.facts[-1]
    system = system_for(problem, fact.relation)
    try:
        if _is_possible(system):
            return
    except Unsolved:
        # Later facts may make the system simple enough, and every question tests it again.
        return
    earlier = replace(problem, facts=problem.facts[:-1])
    if fact.relation.is_Relational and not fact.independent and variables_in(fact.relation.lhs):
        subject = getattr(getattr(fact.written, "name", None), "sides", [fact.relation.lhs])[0]
        try:
            allowed = value(earlier, fact.relation.lhs, subject).value
        except (Undefined, Unsolved):
            pass
        else:
            claim = relation(subject, "in" if isinstance(allowed, sp.Set) else "=", allowed)
            raise Invalid("facts.conflict_with", fact=fact.written, allowed=claim)
    raise Invalid("facts.conflict", fact=fact.written)


def _is_possible(system: System) -> bool:
    return any(
        system.has_example(found) or spans(sp.S.Zero, found.free, found.constraints, system.ranges)
        for found in system.possibilities
    )


def value(problem: Problem, target: sp.Expr, head: Formula) -> Derived[sp.Basic]:
    """The value of an expression in queries, or the set of the values that the facts allow."""
    target = conditioned(target, problem.condition)
    system = system_for(problem, target)
    cases = list(_cases(system, target))
    if not cases:
        if not _is_possible(system):
            raise Invalid("facts.conflict", fact=system.facts[-1].written)
        raise Undefined("facts.impossible", question=head)
    ends = [
        (tidy(low.value, system.ranges), tidy(high.value, system.ranges), not low.attained, not high.attained)
        for _, found in cases
        for low, high in found
    ]
    allowed = sp.Union(*(sp.FiniteSet(end[0]) if end[0] == end[1] else sp.Interval(*end) for end in ends))
    result = allowed.args[0] if isinstance(allowed, sp.FiniteSet) and len(allowed) == 1 else allowed

    def working() -> Iterator[Step]:
        if isinstance(result, sp.Set) or cases[0][0].of(system.in_coordinates(target)[0]).has(*cases[0][0].free):
            yield from explanation.bounded(system, cases, target, head, allowed)
        else:
            yield from explanation.fixed(system, [found for found, _ in cases], target, head, result)

    return Derived(result, working)


def _cases(system: System, target: sp.Expr) -> Iterator[tuple[Possibility, list[Span]]]:
    formula, conditions = system.in_coordinates(target)
    for found in system.possibilities:
        positive = [Constraint(found.of(condition), True) for condition in conditions]
        result = found.of(formula)
        if result.is_Rational and system.has_example(found, *positive):
            yield found, [(End(result), End(result))]
        elif not result.has(sp.nan, sp.zoo) and (
            allowed := spans(result, found.free, (*found.constraints, *positive), system.ranges)
        ):
            yield found, allowed


def _only_bare(problem: Problem, *targets: sp.Basic) -> bool:
    return not problem.samples and all(isinstance(v.law, Unspecified) for v in problem.variables(*targets))


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Basic]:
    if not _only_bare(problem, event):
        return _as_table(dispatch.probability)(problem, event)
    return value(problem, deferred("P", [event]), problem.head("P", event))


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Basic]:
    if not _only_bare(problem, quantity):
        return _as_table(dispatch.expectation)(problem, quantity)
    return value(problem, deferred("E", [quantity]), problem.head("E", quantity))


def independence(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    if not (_only_bare(problem, *events) and all(map(is_condition, events))):
        return _as_table(dispatch.independence)(problem, events)
    groups = [group for size in range(2, len(events) + 1) for group in combinations(events, size)]
    gaps = []
    for group in groups:
        gaps.append(_product_rule(problem, group))
        if gaps[-1].value is False:
            return Derived(sp.false, lambda: [gaps[-1]])
    if any(gap.value is None for gap in gaps):
        raise Undefined("facts.independence_open")
    return Derived(sp.true, lambda: [*gaps, step("facts.independent")])


def _product_rule(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[bool | None]:
    """Whether the probability of all the events is the product of theirs; None if the facts allow either."""
    both, apart = problem.head("P", all_of(events)), written_product(problem.head("P", event) for event in events)
    gap = value(problem, deferred("P", [all_of(events)]) - sp.Mul(*(deferred("P", [e]) for e in events)), both - apart)
    holds = None if isinstance(gap.value, sp.Set) and gap.value.contains(0) is not sp.false else gap.value == 0

    def working() -> Iterator[Any]:
        rule, sign = ("facts.product_holds", "=") if holds else ("facts.dependent", "!=")
        parts = []
        with suppress(Unsolved):
            parts = [probability(problem, event) for event in (all_of(events), *events)]
        if not parts or any(isinstance(part.value, sp.Set) for part in parts):
            yield from (gap, step(rule, relation(both, sign, apart)))
        else:
            joint, *single = parts
            numbers = written_product(part.value for part in single)
            yield from (part for part in (*single, joint) if part.steps[-1].rule != "facts.stated")
            yield (step(rule, relation(both, "=", joint.value, sign, numbers, "=", apart)))

    return Derived(holds, working)


def _as_table(question: Callable[..., Derived[Any]]) -> Callable[..., Derived[Any]]:
    """The question put to the other solvers, once the facts have fixed the joint table of its bare events."""

    def solve(problem: Problem, *arguments: Any) -> Derived[Any]:
        packed = [sp.Tuple(*a) if isinstance(a, tuple) else a for a in arguments]
        bare = [variable for variable in problem.variables(*packed) if isinstance(variable.law, Unspecified)]
        levels = (range(int(low), int(high) + 1) for low, high in (variable.law.bounds() for variable in bare))
        chances = {}
        for point in product(*levels):
            region = all_of(compare(variable, "==", level) for variable, level in zip(bare, point, strict=True))
            space = system_for(problem, region).space
            head = applied("P", space.event(space.mask(region)))
            chances[point] = value(problem.unconditioned, deferred("P", [region]), head)
            if isinstance(chances[point].value, sp.Set):
                raise Unsolved("facts.table_open", probability=head)
        law = Table({point if len(bare) > 1 else point[0]: chance.value for point, chance in chances.items()})
        fixed = dict(zip(bare, draw(law, [(variable.stem, variable.index) for variable in bare]), strict=True))
        inner, parts = replace(problem, facts=()).substituted(fixed, *packed)
        found = question(inner, *(tuple(part) if isinstance(part, sp.Tuple) else part for part in parts))
        return Derived(found.value, lambda: [*chances.values(), found])

    return solve


variance = _as_table(dispatch.variance)
covariance = _as_table(dispatch.covariance)
mgf = _as_table(dispatch.mgf)
entropy = _as_table(dispatch.entropy)
table = _as_table(dispatch.table)
mass = _as_table(dispatch.mass)
density = _as_table(dispatch.density)
cdf = _as_table(dispatch.cdf)
quantile = _as_table(dispatch.quantile)
distribution = _as_table(dispatch.distribution)
modes = _as_table(dispatch.modes)
