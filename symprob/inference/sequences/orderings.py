"""The indicator method: sums over pairs of indices, and over draws without replacement, ordering by ordering."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.utilities.iterables import multiset_partitions

from symprob.derivation.formula import Formula, Operator, abridged, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare, indicator, substituted
from symprob.exact.tidy import tidy
from symprob.inference.sequences.lengths import eventually_at_least
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import Aggregate, SequenceTerm, SumOfTerms, copies_of, sequences_in
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_ORDERED_INDICES

_PLACES = tuple(sp.Dummy(name, integer=True, positive=True) for name in "ijkl")


@dataclass(frozen=True)
class _MultipleSum:
    """The sum of `summand` as each of the `indices` runs from 1 to `length`."""

    summand: sp.Expr
    indices: tuple[sp.Dummy, ...]
    length: sp.Expr


def _as_multiple_sum(quantity: sp.Expr) -> _MultipleSum | None:
    """A product of sums as one sum over several indices. Limits that hold another index become conditions."""
    lengths = {sequence.law.length for sequence in sequences_in(quantity)}  # type: ignore[attr-defined]
    length, indices, factors, pending = lengths.pop(), list[sp.Dummy](), [], [quantity]
    while pending:
        for factor in sp.Mul.make_args(pending.pop()):
            base, power = factor.as_base_exp()
            if not (isinstance(base, SumOfTerms) and power.is_Integer and power.p > 0):
                factors.append(factor)
                continue
            for _ in range(power):
                index = sp.Dummy(integer=True, positive=True)
                if (limits := _limits_as_conditions(base, index, indices, length)) is None:
                    return None
                indices.append(index)
                pending.append(base.at(index))
                factors += map(indicator, limits)
    summand = sp.Mul(*factors)
    at_indices = all(term.index in indices for term in summand.atoms(SequenceTerm))
    usable = not lengths and at_indices and not summand.has(Aggregate) and 0 < len(indices) <= MOST_ORDERED_INDICES
    return _MultipleSum(summand, tuple(indices), length) if usable else None


def _limits_as_conditions(
    node: SumOfTerms, index: sp.Dummy, outer: list[sp.Dummy], length: sp.Expr
) -> list[sp.Basic] | None:
    inner = [part for part in sp.Mul.make_args(node.body) if isinstance(part, SumOfTerms)]
    # An index at which an inner sum is empty may as well be included.
    low = 1 if node.low == 2 and any(part.high == node.index - 1 and part.low == 1 for part in inner) else node.low
    ends_early = node.high == length - 1 and any(p.low == node.index + 1 and p.high == length for p in inner)
    high = length if ends_early else node.high
    conditions = []
    for limit, whole, sign, shift in ((low, 1, ">", 1), (high, length, "<", -1)):
        if limit in outer or limit - shift in outer:
            strict = limit not in outer
            conditions.append(compare(index, sign, limit - shift) if strict else compare(index, sign + "=", limit))
        elif limit != whole:
            return None
    return conditions


def _in_order(whole: _MultipleSum) -> Iterator[tuple[int, sp.Expr]]:
    """For each ordering of the indices, with ties: how many differ, and the summand at increasing `_PLACES`."""
    for blocks in multiset_partitions(list(whole.indices)):
        for order in permutations(blocks):
            ranks = {index: rank for rank, block in enumerate(order) for index in block}
            decided = {
                test: substituted(test, {index: sp.Integer(rank) for index, rank in ranks.items()})
                for test in whole.summand.atoms(Relational)
                if test.lhs in ranks and test.rhs in ranks
            }
            summand = substituted(substituted(whole.summand, decided), {i: _PLACES[rank] for i, rank in ranks.items()})
            if summand != 0:
                yield len(blocks), summand


def mean_by_orderings(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a product of sums over all the indices, whose summands may compare indices or terms."""
    variables = problem.variables(quantity)
    if problem.has_evidence or variables != sequences_in(quantity) or any(v.parents for v in variables):
        return None
    if (whole := _as_multiple_sum(quantity)) is None:
        return None
    rows: dict[int, dict[sp.Expr, int]] = {}
    for count, summand in _in_order(whole):
        rows.setdefault(count, {})[summand] = rows.get(count, {}).get(summand, 0) + 1
    means: list[Derived[sp.Expr]] = []
    totals: list[sp.Expr] = []
    written: list[tuple[Formula, Formula]] = []
    for count, summands in sorted(rows.items()):
        urns = [copies_of(v).population for v in variables if not copies_of(v).replacement]
        if not all(eventually_at_least(problem, size, count) for size in urns):
            continue
        places = _PLACES[:count]
        terms, different = as_variables(SequenceTerm(v, k + 1) for v, k in product(variables, range(count)))
        first = {SequenceTerm(term.sequence, places[term.index - 1]): new for term, new in terms.items()}
        increasing = [
            compare(low, "<", high) for low, high in zip(places, [*places[1:], whole.length + 1], strict=True)
        ]
        some = replace(problem, names={}, condition=different)
        by_value: dict[sp.Expr, list[tuple[Formula, int]]] = {}
        for summand, times in summands.items():
            asked = MeanOf(substituted(summand, first))
            varying = not asked.targets[0].free_symbols.isdisjoint(places)
            found = (some.assuming(*increasing) if varying else some).solve(asked)
            if not is_finite_throughout(found.value):
                raise Unsolved("sequences.infinite_moment")
            means += [found] if found.value not in by_value else []
            by_value.setdefault(found.value, []).append((replace(some, condition=sp.true).head("E", summand), times))
        for value, alike in by_value.items():
            times = sum(times for _, times in alike)
            totals.append(times * _sum_over_increasing(value, places, whole.length, problem))
            order = (
                relation(*[part for place in places for part in (place, "<")][:-1]) if places[1:] else show(places[0])
            )
            head = Operator("sum", alike[0][0], None, order)
            constant = value.free_symbols.isdisjoint(places)
            number = (
                show(sp.binomial(whole.length, count)) * value
                if constant
                else Operator("sum", show(value), None, order)
            )
            written.append((head, number) if times == 1 else (show(times) * head, show(times) * number))
    value = tidy(sp.factor(sp.Add(*totals)), problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        links = (total(abridged(column, 8)) for column in zip(*written, strict=True))
        yield from means
        yield step("sequences.by_orderings", chain(problem.head("E", quantity), *links, value))

    return Derived(value, working)


def _sum_over_increasing(value: sp.Expr, places: tuple[sp.Dummy, ...], length: sp.Expr, problem: Problem) -> sp.Expr:
    """The sum over 1 ≤ i < j < ... ≤ length. For a polynomial it is right however short the length is."""
    if places[1:] and not value.is_polynomial(*places):
        raise Unsolved("sequences.no_method")
    for place, above in zip(places, [*places[1:], length + 1], strict=True):
        value = sum_of_constants(
            sp.expand(value) if value.has(place) else value, place, sp.S.One, above - 1, problem.ranges
        )
    return value
