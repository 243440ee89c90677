"""Aggregates become ordinary variables: the indices are cut into blocks, whose summaries get their own laws."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Spelling, show, total
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import Ranked, all_of, compare, substituted
from symprob.exact.tidy import tidy
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.inference.sequences.lengths import eventual_order, eventually_at_least
from symprob.inference.sequences.moments import has_only_independent_copies
from symprob.inference.sequences.power_sums import by_products, in_power_sums
from symprob.inference.sequences.summary_laws import summary_variables
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import (
    Aggregate,
    OrderStatistic,
    ProductOfTerms,
    SequenceTerm,
    SumOfTerms,
    copies_of,
    outermost,
    sequences_in,
)
from symprob.model.variables import variables_in
from symprob.model.written_out import as_variables, law_parameters, with_values_for_terms


def replace_aggregates(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Every term and aggregate becomes a function of variables with known laws; `Unsolved` if a law is not known."""
    if problem.samples or problem.facts:
        return None
    laws = law_parameters(problem, parts)
    nodes = sorted(set(outermost(sp.Tuple(problem.condition, *parts, *laws))), key=sp.default_sort_key)
    simple = {node: with_single_summands(node, problem) for node in nodes}
    in_blocks: dict[sp.Basic, sp.Basic] = {}
    for group in _sharing_terms(set(outermost(sp.Tuple(*simple.values())))):
        in_blocks |= _cut_into_blocks(problem, group)
    pieces = set(outermost(sp.Tuple(*in_blocks.values())))
    values, different = as_variables(piece for piece in pieces if isinstance(piece, SequenceTerm))
    reasons: list[Derived[Any]] = []
    uses = {node: substituted(simple[node], in_blocks) for node in nodes}
    for group in _sharing_terms({piece for piece in pieces if isinstance(piece, Aggregate)}):
        for _, block in sorted(sp.sift(group, lambda node: sp.Tuple(node.low, node.high)).items(), key=str):
            shared = [piece for piece in pieces - set(block) if set(sequences_in(piece)) & set(sequences_in(*block))]
            if shared and not all(copies_of(sequence).replacement for sequence in sequences_in(*block)):
                raise Unsolved("sequences.no_method")
            reasons.append(summary_variables(problem, (*parts, *values.values()), block, list(uses.values())))
            values |= reasons[-1].value
    replaced = {node: substituted(uses[node], values) for node in nodes}
    # In a sample variance the mean cancels only once it is multiplied out.
    replaced = {node: by_products(new) if simple[node] != node else new for node, new in replaced.items()}
    # A sum that has been given a letter goes by it.
    lettered = {node for node, new in replaced.items() if isinstance(node, SumOfTerms) and new.is_Symbol}
    names = {part: name for part, name in problem.names.items() if part not in lettered or not _is_spelt_out(name)}
    simpler, asked = with_values_for_terms(replace(problem, names=names), parts, replaced)
    return Reduction(replace(simpler, condition=all_of([simpler.condition, different])), asked, fixed_steps(*reasons))


def mean_given_some_terms(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a sum of independent copies given an event about a few of them, which says nothing of the rest."""
    given = outermost(problem.condition)
    if not (isinstance(quantity, SumOfTerms) and quantity.is_termwise and given) or problem.samples:
        return None
    if problem.variables(quantity) != sequences_in(quantity) or not all(isinstance(t, SequenceTerm) for t in given):
        return None
    if not has_only_independent_copies(problem.unconditioned, MeanOf(quantity)):
        return None
    split = _cut_into_blocks(problem, [quantity, *given])[quantity]
    sums, terms = sp.sift(sp.Add.make_args(split), lambda part: part.has(SumOfTerms), binary=True)
    if not (sums and terms):
        return None
    parts = [(problem, sp.Add(*terms)), (problem.unconditioned, sp.Add(*sums))]
    means = [nan_if_undefined(inner, MeanOf(part)) for inner, part in parts]
    if not all(is_finite_throughout(mean.value) for mean in means):
        return None
    value = tidy(sp.Add(*(mean.value for mean in means)), problem.ranges)
    heads = total(inner.head("E", part) for inner, part in parts)
    line = chain(problem.head("E", quantity), heads, total(show(mean.value) for mean in means), value)
    return Derived(value, lambda: [*means, step("sequences.other_terms_independent", line)])


def _is_spelt_out(name: Formula) -> bool:
    return not isinstance(name.name if isinstance(name, Spelling) else name, Name)


def with_single_summands(node: sp.Expr, problem: Problem) -> sp.Expr:
    """The node in aggregates whose bodies depend on the terms at one index, and on nothing else that is random."""
    if isinstance(node, ProductOfTerms):
        if problem.unconditioned.solve(ProbabilityOf(compare(node.at(node.low), "<=", 0))).value != 0:
            raise Unsolved("sequences.no_law", quantity=problem.show(node))
        node = sp.exp(SumOfTerms(sp.log(node.body), *node.args[1:]))
    shares_variable = isinstance(node, SumOfTerms) and variables_in(node.body) != sequences_in(node.body)
    simple = in_power_sums(node, problem.ranges, fully=shares_variable)
    for part in outermost(simple):
        if isinstance(part, Aggregate) and not (
            part.is_termwise and variables_in(part.body) == sequences_in(part.body)
        ):
            raise Unsolved("sequences.no_law", quantity=problem.show(node))
    return simple


def _sharing_terms(nodes: set[sp.Expr]) -> list[list[sp.Expr]]:
    """The nodes in groups, such that different groups use different sequences."""
    ordered = sorted(nodes, key=sp.default_sort_key)
    return linked_groups(ordered, lambda node: (sequence.siblings[0] for sequence in sequences_in(node)))


def _range_of(node: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The first index, and the one after the last."""
    return (node.low, node.high + 1) if isinstance(node, Aggregate) else (node.index, node.index + 1)


def _cut_into_blocks(problem: Problem, nodes: list[sp.Expr]) -> dict[sp.Basic, sp.Basic]:
    """Each node as a function of terms and aggregates, any two of which have the same indices or none in common."""
    ranges = {_range_of(node) for node in nodes}
    cuts = eventual_order(problem, {end for ends in ranges for end in ends}) if len(ranges) > 1 else [*ranges.pop()]
    for start, stop in pairwise(cuts) if len(cuts) > 2 else ():
        if not eventually_at_least(problem, stop - start, 1):
            raise Unsolved("sequences.no_method")
    found: dict[sp.Basic, sp.Basic] = {}
    for node in nodes:
        start, stop = map(cuts.index, _range_of(node))
        blocks = list(pairwise(cuts[start : stop + 1]))
        if isinstance(node, SequenceTerm) or (len(blocks) == 1 and node.size != 1):
            found[node] = node
        elif isinstance(node, SumOfTerms):
            found[node] = sp.Add(*(_in_block(node, low, high - 1) for low, high in blocks))
        elif isinstance(node, OrderStatistic) and (node.is_least or node.is_greatest) and blocks:
            rank = 1 if node.is_least else len(blocks)
            extremes = (_in_block(node, low, high - 1, 1 if node.is_least else high - low) for low, high in blocks)
            found[node] = Ranked(extremes, rank, rank)
        else:
            raise Unsolved("sequences.no_law", quantity=problem.show(node))
    return found


def _in_block(node: Aggregate, low: sp.Expr, high: sp.Expr, *more: Any) -> sp.Expr:
    return node.at(low) if low == high else type(node)(node.body, node.index, low, high, *more)
