"""Discrete variables that matter only through an order statistic or a count of distinct values, replaced by that."""

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import abridged, applied, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import (
    INEQUALITIES,
    Distinct,
    Ranked,
    all_of,
    any_of,
    compare,
    conjuncts,
    negation,
    substituted,
)
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.families.by_formula import Mass
from symprob.families.discrete import DiscreteFamily, EquallyLikely
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.inference.countable.index_conditions import integer_interval
from symprob.inference.countable.lattice_cells import index_named, taken_names
from symprob.inference.order_statistics import bounds_on_terms, order_statistic_cdf
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import (
    Reduction,
    by_substitution,
    fixed_steps,
    substitute_if_isolated,
)
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.sums_and_integrals import MOST_EXAMPLES, MOST_TERMS_BY_CASES


def _terms_occur_only_in(problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked | Distinct) -> bool:
    """Whether the terms are separate variables that depend on none, and that the question sees only through this."""
    alone = all(isinstance(term, Variable) and not term.parents and len(term.siblings) == 1 for term in node.terms)
    distinct = len(set(node.terms)) == len(node.terms)
    return alone and distinct and substitute_if_isolated(problem, targets, {node: sp.Dummy()}, node) is not None


def bound_each_term(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A bound on a maximum or minimum becomes the same bound on every term, or on any. The bound must not be random."""
    values, lines = {}, []
    for event in sp.Tuple(*targets).atoms(*INEQUALITIES):
        direct, opposite = bounds_on_terms(event), bounds_on_terms(negation(event))
        if (direct or opposite) and not all(map(variables_in, event.args)):
            values[event] = all_of(direct) if direct else any_of(map(negation, opposite))
            lines.append(step("countable.threshold", event=problem.show(event), each=values[event]))
    return by_substitution(problem, targets, values, fixed_steps(*lines)) if values else None


def replace_discrete_order_statistic(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """An order statistic becomes a variable, whose mass is the step in its cdf.

    It needs independent integer variables on one support that occur nowhere else; unless it is an extreme, of one law.
    """
    for node in problem.replaceable(targets, Ranked):
        terms = list(node.terms)
        if node.low != node.high or not _terms_occur_only_in(problem, targets, node):
            continue
        laws = [term.law for term in terms]
        # The mass function that is asked for is found in its own letter.
        asked = {
            event.rhs.name
            for event in targets
            if isinstance(event, sp.Eq) and event.lhs == node and event.rhs.is_Symbol
        }
        k = index_named("k", taken_names(problem, *targets) - (asked & {"k"}))
        alike = len(set(laws)) == 1
        if not all(isinstance(law, DiscreteFamily | Mass) and law.support(k) == laws[0].support(k) for law in laws):
            continue
        if alike or node.low in (1, len(terms)):
            within = problem.unconditioned.assuming(laws[0].support(k))
            below = ask_once_per_copy(within, ProbabilityOf, [compare(term, "<=", k) for term in terms])
            if all(_is_usable_cdf(cdf.value, laws[0], k, within.ranges, len(terms)) for cdf in below):
                return _replace_order_statistic(problem, targets, node, k, below)
    return None


def _is_usable_cdf(cdf: sp.Expr, law: Distribution, k: sp.Symbol, ranges: Assumptions, count: int) -> bool:
    """Whether one formula holds from just below the support, and is simple enough to be better than cases."""
    if cdf.has(sp.Piecewise, sp.Sum) or (count <= MOST_TERMS_BY_CASES and cdf.has(sp.uppergamma)):
        return False
    ends = integer_interval(conjuncts(law.support(k)), k, ranges)
    return ends is not None and substituted(cdf, {k: ends[0] - 1}) == 0


def _replace_order_statistic(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked, k: sp.Symbol, singles: list[Derived[sp.Expr]]
) -> Reduction | None:
    count, support = len(singles), node.terms[0].law.support(k)
    rule = {1: "countable.least", count: "countable.greatest"}.get(node.low, "countable.ranked")
    cdf = order_statistic_cdf([single.value for single in singles], node.low)
    if cdf.has(sp.uppergamma) and len(set(singles)) == 1:
        # With the mass as a factor of every term, the series that use this are seen to converge.
        height, rise = sp.Dummy(), sp.Dummy()
        gap = sp.expand(
            order_statistic_cdf([height] * count, node.low) - order_statistic_cdf([height - rise] * count, node.low)
        )
        mass = gap.xreplace({height: singles[0].value, rise: node.terms[0].law.density(k)})
    else:
        mass = tidy_with_factorials(cdf - cdf.xreplace({k: k - 1}), problem.ranges.assuming(support))
    (variable,) = draw(Mass(k, mass, support), [(unused_letter(problem, targets, "MWVZ"), None)])

    def working() -> Iterator[Step | Derived[Any]]:
        sign, chances = "<=", singles
        if node.low == 1:
            within = problem.unconditioned.assuming(support)
            sign, chances = ">", ask_once_per_copy(within, ProbabilityOf, [compare(x, ">", k) for x in node.terms])
        yield from chances
        now, before = (applied("P", relation(variable, sign, end)) for end in (k, k - 1))
        each = [product(abridged(applied("P", relation(x, sign, k)) for x in node.terms))] if node.is_extreme else []
        height = sp.powsimp(sp.Mul(*(chance.value for chance in chances))) if node.low == 1 else cdf
        yield step(
            rule, chain(now, *each, height), quantity=relation(variable, "=", problem.show(node)), k=k, rank=node.low
        )
        earlier = show(height.xreplace({k: k - 1}))
        links = [before - now, earlier - height] if node.low == 1 else [now - before, show(height) - earlier]
        links = links if node.is_extreme else links[:1]
        yield step(
            "countable.steps_of_cdf", chain(applied("P", relation(variable, "=", k)), *links, mass), support=support
        )

    return by_substitution(problem, targets, {node: variable}, working)


def replace_distinct_count(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A count of distinct values becomes a variable, by Stirling numbers. It needs throws of one die, used only so."""
    for node in problem.replaceable(targets, Distinct):
        laws = {term.law for term in node.terms} if _terms_occur_only_in(problem, targets, node) else set()
        if len(laws) == 1 and isinstance(law := laws.pop(), EquallyLikely):
            return _replace_distinct_count(problem, targets, node, law.size())
    return None


def _replace_distinct_count(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Distinct, faces: sp.Expr
) -> Reduction | None:
    throws, stem = len(node.terms), unused_letter(problem, targets, "KMWV")
    chances = {j: stirling(throws, j) * sp.rf(faces - j + 1, j) / faces**throws for j in range(1, throws + 1)}
    (variable,) = draw(Table(chances), [(stem, None)])

    def working() -> Iterator[Step]:
        lines = (chain(applied("P", relation(variable, "=", j)), chances[j]) for j in list(chances)[-MOST_EXAMPLES:])
        yield step("countable.occupancy", *lines, quantity=relation(variable, "=", problem.show(node)), faces=faces)

    return by_substitution(problem, targets, {node: variable}, working)
