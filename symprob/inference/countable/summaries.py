"""Many variables that matter only through a summary, replaced by that summary."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import abridged, applied, function, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import Choice, Ranked, compare, negation, substituted
from symprob.exact.series.products import neat
from symprob.families.custom import Mass
from symprob.families.discrete import Bernoulli, DiscreteFamily
from symprob.inference import dispatch
from symprob.inference.countable.cells import index_named, names_in
from symprob.inference.rules.closure import fresh_stem
from symprob.inference.rules.means import each
from symprob.inference.rules.structure import Reduction, parents_in
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, is_finite, variables_in

_FEW_VARIABLES = 2


def _private(problem: Problem, targets: tuple[sp.Basic, ...], nodes: set[sp.Basic]) -> set[Variable]:
    """The variables that depend on none, and that the question sees only through these nodes."""
    hidden = substituted(
        sp.Tuple(problem.condition, *targets),
        {n: sp.Dummy() > 0 if isinstance(n, Relational) else sp.Dummy() for n in nodes},
    )
    seen = parents_in(problem.variables(*targets)).union(variables_in(hidden))
    return {v for v in variables_in(*nodes) if v not in seen and not v.parents and len(v.siblings) == 1}


def _restated(
    problem: Problem, targets: tuple[sp.Basic, ...], values: dict[sp.Basic, sp.Basic], working: Any
) -> Reduction:
    simpler = replace(problem, condition=substituted(problem.condition, values))
    return Reduction(simpler, tuple(substituted(target, values) for target in targets), working)


def trials(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Variables that are each seen through one event become trials that succeed or fail."""
    events: dict[Variable, list[sp.Basic]] = {}
    for event in sorted(sp.Tuple(problem.condition, *targets).atoms(Relational), key=sp.default_sort_key):
        if len(own := variables_in(event)) == 1 and not is_finite(own[0].law):
            events.setdefault(own[0], []).append(event)
    single = {v: found[0] for v, found in events.items() if set(found) <= {found[0], negation(found[0])}}
    private = _private(problem, targets, {event for variable in single for event in events[variable]})
    if len(private) <= _FEW_VARIABLES:
        return None
    tests = [single[variable] for variable in sorted(private, key=lambda variable: variable.serial)]
    chances, stem = each(problem.unconditioned, dispatch.probability, tests), fresh_stem(problem, targets, "IJB")
    laws = {chance: Bernoulli.of(chance.value) for chance in chances}
    indicators = [draw(laws[chance], [(stem, place)])[0] for place, chance in enumerate(chances, 1)]
    values: dict[sp.Basic, sp.Basic] = {}
    for test, trial in zip(tests, indicators, strict=True):
        values |= {test: compare(trial, "==", 1), negation(test): compare(trial, "==", 0), Choice(test, 1, 0): trial}

    def working() -> Iterator[Step | Derived[Any]]:
        yield from chances
        lines = (
            relation(i, "=", function("indicator", test), "~", i.law) for i, test in zip(indicators, tests, strict=True)
        )
        yield step("countable.trials", *abridged(lines, 3))

    return _restated(problem, targets, values, working)


def order_statistic(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """One order statistic of independent variables becomes a variable, whose mass is the step in its cdf."""
    for node in sorted(sp.Tuple(problem.condition, *targets).atoms(Ranked), key=sp.default_sort_key):
        terms = list(node.terms)
        if node.low != node.high or len(_private(problem, targets, {node}).intersection(terms)) < len(terms):
            continue
        laws = [term.law for term in terms]
        if not all(isinstance(law, DiscreteFamily) and law.bounds() == laws[0].bounds() for law in laws):
            continue
        k = index_named("k", names_in(problem, *targets))
        below = [law.cdf(k) for law in laws]
        if None not in below and (node.low in (1, len(terms)) or len(set(laws)) == 1):
            return _ranked(problem, targets, node, k, below)
    return None


def _ranked(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked, k: sp.Symbol, below: list[sp.Expr]
) -> Reduction:
    count, support = len(below), node.terms[0].law.support(k)
    if node.low == count:
        rule, cdf = "countable.greatest", sp.Mul(*below)
    elif node.low == 1:
        rule, cdf = "countable.least", 1 - sp.Mul(*(1 - chance for chance in below))
    else:
        ways = (
            sp.binomial(count, j) * below[0] ** j * (1 - below[0]) ** (count - j) for j in range(node.low, count + 1)
        )
        rule, cdf = "countable.ranked", sp.Add(*ways)
    steps = [cdf, cdf.xreplace({k: k - 1})]
    mass = neat(steps[0] - steps[1], problem.ranges.assuming(support))
    (variable,) = draw(Mass(k, mass, support), [(fresh_stem(problem, targets, "MWVZ"), None)])

    def working() -> Iterator[Step]:
        at_most = [applied("P", relation(variable, "<=", end)) for end in (k, k - 1)]
        yield step(
            rule, chain(at_most[0], cdf), quantity=relation(variable, "=", problem.show(node)), k=k, rank=node.low
        )
        yield step(
            "countable.steps_of_cdf",
            chain(applied("P", relation(variable, "=", k)), at_most[0] - at_most[1], mass),
            support=support,
        )

    return _restated(problem, targets, {node: variable}, working)
