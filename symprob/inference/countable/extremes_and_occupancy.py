"""Discrete variables that matter only through an order statistic or a count of distinct values, replaced by that."""

from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import ClosedForm, abridged, applied, product, relation, show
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
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Mass
from symprob.families.discrete import DiscreteFamily, EquallyLikely, Geometric
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.families.recognition import recognise_family
from symprob.inference.countable.index_conditions import integer_interval
from symprob.inference.countable.lattice_cells import index_named, taken_names
from symprob.inference.order_statistics import bounds_on_terms, order_statistic_cdf
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps, substitute_if_isolated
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


def probability_of_extreme_value(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """P(max = c) as P(max ≤ c) − P(max < c), and likewise for min. It needs independent counts of one law."""
    if problem.has_evidence or not (isinstance(event, sp.Eq) and event.rhs.is_Integer):
        return None
    node, point = event.args
    if not (isinstance(node, Ranked) and node.is_extreme and _terms_occur_only_in(problem, (event,), node)):
        return None
    first, count = node.terms[0], len(node.terms)
    if not isinstance(first.law, DiscreteFamily | Mass) or any(term.law != first.law for term in node.terms):
        return None
    signs = ("<=", "<") if node.is_greatest else (">=", ">")
    reached, missed = (problem.solve(ProbabilityOf(compare(first, sign, point))) for sign in signs)
    value = tidy(reached.value**count - missed.value**count, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        k = index_named("k", taken_names(problem, event))
        yield from (chance for chance in (reached, missed) if chance.value not in (0, 1))
        extreme, term = (problem.head("P", relation(problem.show(x), signs[0], k)) for x in (node, first))
        yield step("finite.greatest" if node.is_greatest else "finite.least", chain(extreme, term**count), k=k)
        within, beyond = (problem.head("P", relation(problem.show(node), sign, point)) for sign in signs)
        powers = show(reached.value) ** count - (show(missed.value) ** count if missed.value != 0 else 0)
        is_expanded = value.is_Add and len(value.args) > 2
        links = [ClosedForm(powers, value)] if is_expanded else [powers, value]
        yield step("finite.as_difference", chain(problem.head("P", event), within - beyond, *links))

    return Derived(value, working)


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
        is_asked_at_k = any(isinstance(x, sp.Eq) and x.lhs == node and str(x.rhs) == "k" for x in targets)
        k = index_named("k", set() if is_asked_at_k else taken_names(problem, *targets))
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


def _order_statistic_mass(node: Ranked, k: sp.Symbol, cdfs: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    """The step at k in its distribution function, from those of the terms."""
    if cdfs[0].has(sp.uppergamma) and len(set(cdfs)) == 1:
        # With the mass as a factor of every term, the series that use this are seen to converge.
        height, rise = sp.Dummy(), sp.Dummy()
        now, before = (order_statistic_cdf([each] * len(cdfs), node.low) for each in (height, height - rise))
        return sp.expand(now - before).xreplace({height: cdfs[0], rise: node.terms[0].law.density(k)})
    cdf = order_statistic_cdf(cdfs, node.low)
    return tidy_with_factorials(cdf - cdf.xreplace({k: k - 1}), ranges)


def _replace_order_statistic(
    problem: Problem, targets: tuple[sp.Basic, ...], node: Ranked, k: sp.Symbol, singles: list[Derived[sp.Expr]]
) -> Reduction | None:
    support, is_least = node.terms[0].law.support(k), node.low == 1
    within, cdfs = problem.unconditioned.assuming(support), [single.value for single in singles]
    mass = _order_statistic_mass(node, k, cdfs, within.ranges)
    are_waits = is_least and all(isinstance(x.law, Geometric) and x.law.p.is_number for x in node.terms)
    family = recognise_family(mass, k, sp.S.One, sp.oo, problem.ranges) if are_waits else None
    mass = family.density(k) if family else mass
    law = family or Mass(k, mass, support)
    (variable,) = draw(law, [(unused_letter(problem, targets, "LWVZ" if is_least else "MWVZ"), None)])

    def working() -> Iterator[Step | Derived[Any]]:
        sign = ">" if is_least else "<="
        chances = ask_once_per_copy(within, ProbabilityOf, [compare(x, sign, k) for x in node.terms])
        yield from chances
        now, before = (applied("P", relation(variable, sign, end)) for end in (k, k - 1))
        words = {"quantity": relation(variable, "=", problem.show(node)), "k": k}
        links = [before - now if is_least else now - before]
        if node.is_extreme:
            height = sp.powsimp(sp.Mul(*(chance.value for chance in chances)))
            earlier = height.xreplace({k: k - 1})
            if height.has(sp.uppergamma):
                # That formula divides by (k − 1)!, which has no value at k = 0.
                pairs = zip(chances, node.terms, strict=True)
                earlier = sp.Mul(*(p.value + (1 if is_least else -1) * x.law.density(k) for p, x in pairs))
            factors = product(abridged(applied("P", relation(x, sign, k)) for x in node.terms))
            yield step("countable.least" if is_least else "countable.greatest", chain(now, factors, height), **words)
            links.append(show(earlier) - height if is_least else show(height) - earlier)
        else:
            yield step("countable.ranked", chain(now, order_statistic_cdf(cdfs, node.low)), rank=node.low, **words)
        line = chain(applied("P", relation(variable, "=", k)), *links, mass)
        yield step("countable.steps_of_cdf", line, support=support)
        if family:
            yield step("countable.recognised", relation(variable, "~", law), law=law)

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
