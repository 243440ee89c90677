"""The verdict on independence: it can hold only where a joint probability equals its margins' product."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Logic, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, Role, Shortcut, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import all_of, any_of
from symprob.exact.zeros import equations_of, most_general_values, symbol_zeros, zero_condition
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import IndependenceOf, ProbabilityOf
from symprob.model.moment_questions import CovarianceOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_WITNESSES

Working = Callable[[], Iterable[Step | Derived[Any]]]


def dependent_unless_zero(
    problem: Problem, quantities: tuple[sp.Basic, ...], gap: sp.Expr, witness: Working
) -> Derived[sp.Basic]:
    """False, or the condition on the symbols for independence. The `witness` shows dependence unless `gap` is 0.

    The question is asked again at each zero of the gap; `Unsolved` if those cannot all be found.
    """
    special = most_general_values(symbol_zeros(gap, problem.ranges))
    if not special:
        return Derived(sp.false, witness)
    verdicts: dict[sp.Basic, Derived[sp.Basic]] = {}
    for values in special:
        if not values:
            raise Unsolved("finite.depends_on_zero", gap=gap)
        try:
            verdicts[equations_of(values)] = problem.solve_at(values, IndependenceOf(*quantities))
        except Undefined:
            verdicts[equations_of(values)] = Derived(sp.false, lambda: [step("inference.no_evidence_there")])
    value = any_of(all_of([condition, found.value]) for condition, found in verdicts.items())

    def working() -> Iterator[Step | Derived[Any]]:
        yield step("inference.apart_from", condition=any_of(verdicts))
        yield from witness()
        for condition, found in verdicts.items():
            rule = "inference.independent_at" if found.value is sp.true else "inference.at_special_value"
            yield from (step(rule, condition=condition), found)

    return Derived(value, working)


def independent_where_zero(problem: Problem, gaps: Iterable[sp.Expr], reason: Working) -> Derived[sp.Basic]:
    """The condition that the gaps are all 0, where `reason` shows that to be the same as independence."""
    value = all_of(zero_condition(gap, problem.ranges) for gap in gaps)
    return Derived(value, reason)


def dependence_shown_by(
    problem: Problem,
    quantities: Sequence[sp.Basic],
    events: Sequence[sp.Basic],
    both: Derived[sp.Expr],
    margins: list[Derived[sp.Expr]],
) -> Derived[sp.Basic]:
    """Dependence, from one event about each quantity with P(A, B) ≠ P(A) P(B); `Unsolved` if the two are equal."""
    values = [margin.value for margin in margins]
    (together, apart), expected = product_rule_sides(problem, events), sp.Mul(*values)
    last = step("continuous.witness", chain(together, both.value), chain(apart, multiplied(values), expected))

    def working() -> list[Step | Derived[Any]]:
        return [*(found.without(Role.LOOK_UP) for found in (*margins, both)), last]

    return dependent_unless_zero(problem, tuple(quantities), both.value - expected, working)


def product_rule_sides(problem: Problem, events: Sequence[sp.Basic]) -> tuple[Formula, Formula]:
    """P(A, B) and P(A) P(B), as written."""
    together = problem.head("P", Logic("comma", tuple(map(problem.show, events))))
    return together, multiplied(problem.head("P", event) for event in events)


def verdict_from_events(
    problem: Problem, quantities: Sequence[sp.Basic], candidates: Iterable[tuple[sp.Basic, ...]]
) -> Derived[sp.Basic] | None:
    """Dependence, from the first candidates with P(A, B) ≠ P(A) P(B). Two events are settled either way."""
    tried = 0
    for events in candidates:
        margins = [problem.solve(ProbabilityOf(event)) for event in events]
        settles = events == tuple(quantities) and len(events) == 2
        if not settles and any(margin.value in (0, 1) for margin in margins):
            continue
        both = problem.solve(ProbabilityOf(all_of(events)))
        if settles and sp.expand(both.value - margins[0].value * margins[1].value) == 0:
            together, apart = product_rule_sides(problem, events)
            line = relation(together, "=", both.value, "=", apart)
            last = step("finite.independent_events", line)
            return Derived(sp.true, fixed_steps(both, *margins, last))
        with suppress(Unsolved):
            return dependence_shown_by(problem, quantities, events, both, margins)
        if (tried := tried + 1) == MOST_WITNESSES:
            break
    return None


def with_covariance_shortcut(
    problem: Problem, quantities: Sequence[sp.Basic], verdict: Derived[sp.Basic], *, are_normal: bool = False
) -> Derived[sp.Basic]:
    """The verdict on a pair, which follows from an earlier covariance if that is not 0 or they are jointly normal."""
    if len(quantities) != 2 or not all(isinstance(quantity, sp.Expr) for quantity in quantities):
        return verdict
    first, second = map(problem.show, quantities)

    def working(covariance: sp.Expr) -> Iterator[Step]:
        if verdict.value is sp.false and problem.ranges.sign(covariance):
            yield step("continuous.covary", first=first, second=second)
        elif verdict.value is sp.true and are_normal:
            yield step("continuous.normal_and_uncorrelated", first=first, second=second)

    def shortcut(asked: CovarianceOf) -> Shortcut:
        return Shortcut(asked.head(problem), lambda: problem.solve(asked).value, working)

    return replace(verdict, shortcuts=lambda: (shortcut(CovarianceOf(*pair)) for pair in permutations(quantities)))
