"""The solver for events that are known only through facts: the value where they fix it, else the exact bounds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, relation
from symprob.derivation.formula import product as written_product
from symprob.derivation.steps import Derived, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import all_of, compare, is_condition
from symprob.families.tables import Table
from symprob.inference import dispatch
from symprob.inference.facts.possibilities import system_for
from symprob.inference.facts.values import check_consistent, value
from symprob.inference.independence import independent_where_zero
from symprob.inference.rules.reductions import reduced, restating
from symprob.inference.rules.structure import Reduction
from symprob.model.facts import Unspecified, deferred
from symprob.model.problem import Problem
from symprob.model.variables import new_copies

__all__ = ["check_consistent", "value"]


def _only_bare(problem: Problem, *targets: sp.Basic) -> bool:
    return not problem.samples and all(isinstance(v.law, Unspecified) for v in problem.variables(*targets))


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Basic] | None:
    """The value or the bounds that the facts give, if every variable is a bare event and there is no sample."""
    if not _only_bare(problem, event):
        return reduced(problem, (event,), dispatch.probability, None, [_tabled])
    return value(problem, deferred("P", [event]), problem.head("P", event))


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Basic] | None:
    """The value or the bounds that the facts give, if every variable is a bare event and there is no sample."""
    if not _only_bare(problem, quantity):
        return reduced(problem, (quantity,), dispatch.expectation, None, [_tabled])
    return value(problem, deferred("E", [quantity]), problem.head("E", quantity))


def independence(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """The product rule for each group of the events, if all are made of bare events and there is no sample."""
    if not (_only_bare(problem, *events) and all(map(is_condition, events))):
        return reduced(problem, (events,), dispatch.independence, None, [_tabled])
    groups = [group for size in range(2, len(events) + 1) for group in combinations(events, size)]
    gaps: list[Derived[sp.Basic]] = []
    for group in groups:
        gaps.append(gap := _product_rule(problem, group))
        if _is_zero(gap.value, problem) is False:
            return Derived(sp.false, lambda: [gaps[-1]])
    doubtful = [gap.value for gap in gaps if _is_zero(gap.value, problem) is None]
    if not doubtful:
        return Derived(sp.true, lambda: [*gaps, step("facts.independent")])
    if not any(isinstance(gap, sp.Set) for gap in doubtful):
        return independent_where_zero(problem, map(sp.factor, doubtful), lambda: gaps)
    if any(gap.free_symbols for gap in doubtful):
        raise Unsolved("inference.only_bounded")
    raise Undefined("facts.independence_open")


def _is_zero(gap: sp.Basic, problem: Problem) -> bool | None:
    """Whether a value, or a set of values, is 0; None if the facts and the symbols' ranges allow either."""
    if isinstance(gap, sp.Set):
        return False if gap.contains(0) is sp.false else None
    return problem.ranges.holds(compare(gap, "==", 0))


def _product_rule(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """The probability of all the events, less the product of theirs."""
    both, apart = problem.head("P", all_of(events)), written_product(problem.head("P", event) for event in events)
    gap = value(problem, deferred("P", [all_of(events)]) - sp.Mul(*(deferred("P", [e]) for e in events)), both - apart)
    if (holds := _is_zero(gap.value, problem)) is None:
        return gap

    def working() -> Iterator[Any]:
        rule, sign = ("facts.product_holds", "=") if holds else ("facts.dependent", "!=")
        parts = []
        with suppress(Unsolved):
            parts = [dispatch.probability(problem, event) for event in (all_of(events), *events)]
        if not parts or any(isinstance(part.value, sp.Set) for part in parts):
            yield from (gap, step(rule, relation(both, sign, apart)))
        else:
            joint, *single = parts
            numbers = written_product(part.value for part in single)
            yield from (part for part in (*single, joint) if part.steps[-1].rule != "facts.stated")
            yield (step(rule, relation(both, "=", joint.value, sign, numbers, "=", apart)))

    return Derived(gap.value, working)


def _tabled(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Bare events, if there are any, become variables with a joint table; `Unsolved` unless the facts fix that."""
    bare = [variable for variable in problem.variables(*targets) if isinstance(variable.law, Unspecified)]
    if not bare:
        return None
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
    return Reduction(*replace(problem, facts=()).substituted(new_copies(bare, law), *targets), chances.values)


def _moment(kind: str, ask: Callable[..., Derived[Any]]) -> Callable[..., Derived[Any] | None]:
    """A second moment from the table if the facts fix that, and otherwise as far as they bound it."""

    def solve(problem: Problem, *quantities: sp.Expr) -> Derived[Any] | None:
        try:
            return reduced(problem, quantities, ask, None, [_tabled])
        except Unsolved:
            if not _only_bare(problem, *quantities):
                raise
        return value(problem, deferred(kind, quantities), problem.head(kind, *quantities))

    return solve


variance = _moment("Var", dispatch.variance)
covariance = _moment("Cov", dispatch.covariance)
mgf = restating(dispatch.mgf, _tabled)
entropy = restating(dispatch.entropy, _tabled)
table = restating(dispatch.table, _tabled)
mass = restating(dispatch.mass, _tabled)
density = restating(dispatch.density, _tabled)
cdf = restating(dispatch.cdf, _tabled)
quantile = restating(dispatch.quantile, _tabled)
distribution = restating(dispatch.distribution, _tabled)
modes = restating(dispatch.modes, _tabled)
