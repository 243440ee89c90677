"""Moments that follow from symmetry: of like summands, the number of values seen, records, and terms given a total."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import Name, applied, product, relation, show, written_sum
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare, is_indicator, substituted
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Family
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.sequences.lengths import require_at_least
from symprob.inference.sequences.power_sums import sum_of_constants, with_range
from symprob.model.law_questions import TableOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import (
    Aggregate,
    DistinctCount,
    OrderStatistic,
    SequenceTerm,
    SumOfTerms,
    copies_of,
    outermost,
    sequences_in,
)
from symprob.model.variables import has_finite_support, variables_in
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_ORDERED_INDICES, MOST_UNEQUAL_VALUES


def lone_term(node: Any) -> SequenceTerm | None:
    """The general term, if an aggregate is of one sequence as it was declared, with constant parameters."""
    return node.lone_term if node.lone_term and not node.lone_term.sequence.parents else None


def mean_of_like_summands(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a sum by linearity. The terms are exchangeable, so the first few stand for those of any summand."""
    if not isinstance(quantity, SumOfTerms) or variables_in(*quantity.args[2:]) or not _is_evidence_symmetric(problem):
        return None
    index, low, high = sp.Dummy(quantity.index.name, integer=True), quantity.low, quantity.high
    summand = quantity.at(index)
    inner = replace(problem, names={}, ranges=with_range(problem.ranges, index, low, high))
    require_at_least(problem, quantity.size, 1)
    if (first := _with_first_terms(inner, summand)) is None:
        return None
    mean = nan_if_undefined(inner, MeanOf(first))
    if not is_finite_throughout(mean.value) or mean.value.has(sp.Piecewise):
        return None
    value = tidy(sum_of_constants(mean.value, index, low, high, problem.ranges), problem.ranges)

    def last() -> Step:
        means = (inner.head("E", summand), show(mean.value))
        links = (written_sum(each, index, low, high) for each in means)
        rule = "rules.linearity" if first == summand else "sequences.mean_of_sum"
        return step(rule, chain(problem.head("E", quantity), *links, value))

    return mean.then(value, last)


def _is_evidence_symmetric(problem: Problem) -> bool:
    """Whether what is given, if anything, is about totals and order statistics that ignore the order of the terms."""
    nodes = outermost(problem.condition)
    rest = problem.condition.xreplace({node: sp.Dummy(real=True) for node in nodes})
    if problem.samples or variables_in(rest):
        return False
    return all(
        isinstance(node, Aggregate) and node.lone_term and _is_symmetric(node, node.lone_term.copies.length)
        for node in nodes
    )


def _with_first_terms(problem: Problem, summand: sp.Expr) -> sp.Expr | None:
    """The summand with its single terms numbered from 1, if reordering the sequences leaves the rest of it alone."""
    aggregates, sequences = summand.atoms(Aggregate), sequences_in(summand)
    running = {node.index for node in aggregates}
    single = [term for term in summand.atoms(SequenceTerm) if term.index not in running]
    if not single:
        return summand
    length, places = single[0].copies.length, list(sp.ordered({term.index for term in single}))
    if problem.variables(summand) != sequences or any(copies_of(x).length != length for x in sequences):
        return None
    if sp.Tuple(*places).has(*running) or not all(_is_symmetric(node, length) for node in aggregates):
        return None
    if not all(problem.ranges.holds(compare(one, "!=", other)) for one, other in combinations(places, 2)):
        return None
    require_at_least(problem, length, len(places))
    return substituted(summand, {term: SequenceTerm(term.sequence, places.index(term.index) + 1) for term in single})


def _is_symmetric(node: Aggregate, length: sp.Expr) -> bool:
    """Whether an aggregate runs over all the terms, and uses its index only to name them."""
    return (node.low, node.high) == (1, length) and not node.is_weighted


def occupancy_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """A power of the number of different values, from the chances that given values are all missed."""
    node, power = quantity.as_base_exp()
    if not isinstance(node, DistinctCount) or problem.has_evidence or power not in range(1, MOST_ORDERED_INDICES + 1):
        return None
    if (term := lone_term(node)) is None or not term.copies.replacement:
        return None
    require_at_least(problem, node.size, 1)
    law, orders = term.copies.law, range(int(power) + 1)
    if isinstance(law, EquallyLikely):
        low, high = law.bounds()
        values = high - low + 1
        missed = [sp.ff(values, r) * (1 - r / values) ** node.size for r in orders]
    elif has_finite_support(law):
        chances = list(
            problem.solve(TableOf(*as_variables([SequenceTerm(term.sequence, 1)])[0].values())).value.values()
        )
        if (values := sp.Integer(len(chances))) > MOST_UNEQUAL_VALUES:
            return None
        missed = [
            sp.factorial(r) * sp.Add(*((1 - sum(c)) ** node.size for c in combinations(chances, r))) for r in orders
        ]
    else:
        return None
    # The falling factorial moments of M, the number of values missed, give its powers.
    powers = [sp.Add(*(stirling(k, r) * missed[r] for r in range(k + 1))) for k in orders]
    value = sp.Add(*(sp.binomial(power, k) * values ** (power - k) * (-1) ** k * powers[k] for k in orders))
    value = tidy(value, problem.ranges)

    def working() -> list[Step]:
        if power == 1 and isinstance(law, EquallyLikely):
            absent, seen = (1 - 1 / values) ** node.size, Name("I", Name("j"))
            chance = chain(applied("P", relation(seen, "=", 0)), (show(1) - 1 / values) ** node.size, absent)
            added = written_sum(applied("P", relation(seen, "=", 1)), sp.Dummy("j"), 1, values)
            line = chain(problem.head("E", quantity), added, show(values) * (show(1) - absent), value)
            return [step("sequences.value_seen", chance, seen=seen), step("sequences.values_seen", line)]
        unseen = sp.Dummy("M")
        lines = [
            chain(applied("E", sp.ff(unseen, r, evaluate=False).doit() if r > 1 else unseen), missed[r])
            for r in orders[1:]
        ]
        last = chain(problem.head("E", quantity), applied("E", (values - unseen) ** power), value)
        return [step("sequences.missed_values", *lines, count=Name("M")), step("rules.therefore", last)]

    return Derived(value, working)


def mean_of_extreme_die(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of the greatest or least of n dice, or of that times the first die, as a sum over its levels."""
    factor, node = quantity.as_independent(OrderStatistic, as_Add=False)
    if problem.has_evidence or not isinstance(node, OrderStatistic) or (term := lone_term(node)) is None:
        return None
    law, n = term.copies.law, node.size
    if not (isinstance(law, EquallyLikely) and term.copies.replacement and law.size() in range(2, MOST_UNEQUAL_VALUES)):
        return None
    if node.is_least == node.is_greatest or factor not in (1, node.at(node.low)) or law.free_symbols:
        return None
    require_at_least(problem, n, 1)
    (low, high), k = law.bounds(), sp.Dummy("k", integer=True)
    end, other, sign, levels = (low, high, 1, (low + 1, high)) if node.is_least else (high, low, -1, (low, high - 1))
    event = compare(node, ">=" if node.is_least else "<=", k)
    # Given the event, the first die is equally likely to show any value from k to the other end.
    chance, within = ((sign * (other - k) + 1) / law.size()) ** n, 1 if factor == 1 else (k + other) / 2
    start = end if factor == 1 else end * law.mean()
    value = start + sign * sp.Add(*((within * chance).xreplace({k: sp.S(x)}) for x in range(levels[0], levels[1] + 1)))

    def working() -> Iterator[Step]:
        each, weights = problem.head("P", event), [] if factor == 1 else [problem.given(event).head("E", factor)]
        yield step("continuous.every_term", chain(each, chance), event=problem.show(event))
        yield from (step("sequences.first_die", chain(weight, within), event=problem.show(event)) for weight in weights)
        first = show(end) * problem.head("E", factor) if weights else show(end)
        added = written_sum(product([*weights, each]), k, *levels)
        yield step(
            "sequences.by_levels",
            chain(problem.head("E", quantity), first + added if sign > 0 else first - added, value),
            end=end,
        )

    return Derived(value, working)


def mean_of_records(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """How many terms are the greatest, or the least, so far. No two may tie."""
    body = quantity.body if isinstance(quantity, SumOfTerms) and not problem.has_evidence else None
    if not (is_indicator(body) and isinstance(body.condition, sp.Eq)):
        return None
    term, extreme = sorted(body.condition.args, key=lambda side: isinstance(side, OrderStatistic))
    if not isinstance(extreme, OrderStatistic) or lone_term(extreme) is None or extreme.at(quantity.index) != term:
        return None
    is_so_far = (extreme.low, extreme.high) == (1, quantity.index)
    if not (never_ties(term.copies) and is_so_far and (extreme.is_least or extreme.is_greatest)):
        return None
    index, low, high = quantity.index, quantity.low, quantity.high
    value = sum_of_constants(1 / index, index, low, high, problem.ranges)
    series = written_sum(1 / index, index, low, high)
    return Derived(
        value, lambda: [step("sequences.records", chain(problem.head("E", quantity), series, value), index=index)]
    )


def mean_given_total(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of one summand, or of some, given that the sum of all has a value that is a symbol."""
    count, summand = (
        (quantity.size, quantity.at(quantity.low)) if isinstance(quantity, SumOfTerms) else (sp.S.One, quantity)
    )
    condition, terms = problem.condition, summand.atoms(SequenceTerm)
    if problem.samples or not isinstance(condition, sp.Eq) or not condition.rhs.is_Symbol or len(terms) != 1:
        return None
    (term,), (scale, total) = terms, condition.lhs.as_independent(SumOfTerms, as_Add=False)
    if not isinstance(total, SumOfTerms) or variables_in(scale, condition.rhs, *total.args[2:], term.index):
        return None
    is_aligned = total.body.atoms(SequenceTerm) == {SequenceTerm(term.sequence, total.index)}
    if not (is_aligned and _is_symmetric(total, term.copies.length)) or summand.has(Aggregate):
        return None
    is_share = quantity == total.at(term.index) or (isinstance(quantity, SumOfTerms) and quantity.body == total.body)
    if not is_share or variables_in(count):
        return None
    if not is_finite_throughout(nan_if_undefined(problem.unconditioned, MeanOf(summand)).value):
        return None
    value = count * condition.rhs / (scale * total.size)
    return Derived(value, lambda: [step("sequences.equal_shares", chain(problem.head("E", quantity), value))])


def never_ties(copies: Any) -> bool:
    """Whether the terms have a density, or are drawn from an urn in which no value is repeated."""
    law = copies.law
    if copies.replacement:
        return not law.discrete and isinstance(law, Family | Density)
    return isinstance(law, EquallyLikely) or (not law.free_symbols and all(count == 1 for count in law.weights))
