"""The indicator method: sums over pairs of indices, and over draws without replacement, ordering by ordering."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.utilities.iterables import multiset_partitions

from symprob.derivation.formula import (
    Formula,
    Operator,
    abridged,
    applied,
    joined_by,
    listed,
    quotient,
    relation,
    show,
    total,
    written_sum,
)
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare, indicator, is_indicator, substituted
from symprob.exact.tidy import tidy
from symprob.families.listed_laws import Draw
from symprob.inference.sequences.lengths import eventually_at_least
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate, SequenceTerm, SumOfTerms, copies_of, outermost, sequences_in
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


def _mean_at_different_terms(problem: Problem, quantity: sp.Expr, head: Formula | None = None) -> Derived[sp.Expr]:
    """The mean of a function of terms whose indices differ. Draws from 1, …, n are counted, and not conditioned."""
    terms = sorted(quantity.atoms(SequenceTerm), key=sp.default_sort_key)
    places = list(dict.fromkeys(term.index for term in terms))
    first = {term: SequenceTerm(term.sequence, places.index(term.index) + 1) for term in terms}
    variables, different = as_variables(first.values())
    asked = MeanOf(substituted(substituted(quantity, first), variables))
    found = replace(problem, names={}, condition=different).solve(asked)
    if len({term.sequence for term in terms}) != 1 or not _is_from_integers(terms[0]):
        return found
    size = terms[0].copies.population
    ways = sp.Mul(*(size - k for k in range(len(terms))))
    whole, tests = sp.factor(found.value * ways), [part.as_base_exp()[0] for part in sp.Mul.make_args(quantity)]
    words: dict[str, Any] = {"draws": listed(terms, "()" if terms[1:] else ""), "ways": ways, "count": whole}
    if all(map(is_indicator, tests)):
        if (plain := sp.Mul(*tests)) != quantity:
            power = chain(applied("E", quantity), applied("E", plain), found.value)
            mean = _mean_at_different_terms(problem, plain)
            return Derived(found.value, lambda: [mean, step("sequences.power_of_indicator", power)])
        rule = "sequences.several_draws_counted" if terms[1:] else "sequences.draws_counted"
        links = [applied("P", joined_by("comma", (test.condition for test in tests)))]
        words["event"] = joined_by("and", (test.condition for test in tests))
    else:
        rule, links = "sequences.draws_summed", [form / ways for form in _sums_over_draws(problem, quantity, terms)]
    line = chain(*([head] if head else [applied("E", quantity), *links]), quotient(whole, ways), found.value)
    return Derived(found.value, lambda: [step(rule, line, **words)])


def _sums_over_draws(problem: Problem, quantity: sp.Expr, terms: list[sp.Expr]) -> Iterator[Formula]:
    """The sum over different values and, for a polynomial in two, that over all pairs less the equal ones."""
    letters = [sp.Dummy(name, integer=True) for name in "abcd"[: len(terms)]]
    body, (low, high) = substituted(quantity, dict(zip(terms, letters, strict=True))), terms[0].copies.law.bounds()
    different = Operator("sum", show(body), None, _in_turn(letters, "!="))
    yield different if terms[1:] else written_sum(body, letters[0], low, high)
    if len(letters) == 2 and body.is_polynomial(*letters):
        (a, b), equal = letters, body.xreplace({letters[1]: letters[0]})
        yield written_sum(written_sum(body, b, low, high), a, low, high) - written_sum(equal, a, low, high)
        inner = sum_of_constants(body, b, low, high, problem.ranges)
        every, same = (sp.factor(sum_of_constants(part, a, low, high, problem.ranges)) for part in (inner, equal))
        yield show(every) - same


def _in_turn(letters: Sequence[sp.Symbol], sign: str) -> Formula:
    return relation(*[part for letter in letters for part in (letter, sign)][:-1]) if letters[1:] else show(letters[0])


def _is_from_integers(term: sp.Expr) -> bool:
    return isinstance(term, SequenceTerm) and not term.copies.replacement and not isinstance(term.copies.law, Draw)


def question_about_draws(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A moment or a probability for two or three draws from 1, …, n."""
    terms = set(outermost(sp.Tuple(*question.targets)))
    if problem.has_evidence or len(problem.variables(*question.targets)) != 1 or len(terms) not in (2, 3):
        return None
    if not all(_is_from_integers(x) and x.index.is_Integer and not x.copies.population.is_Integer for x in terms):
        return None
    if isinstance(question, VarianceOf | CovarianceOf):
        return question.definition(problem)
    if isinstance(question, MeanOf):
        return _mean_at_different_terms(problem, question.targets[0])
    return _mean_at_different_terms(problem, indicator(question.targets[0]), question.head(problem))


def _terms_of_order(
    problem: Problem, summands: Counter[sp.Expr], places: tuple[sp.Dummy, ...], length: sp.Expr
) -> Iterator[tuple[Derived[sp.Expr], sp.Expr, tuple[Formula, Formula]]]:
    """For each mean among the summands at increasing indices: its working, its total, and that sum as written."""
    increasing = [compare(low, "<", high) for low, high in zip(places, [*places[1:], length + 1], strict=True)]
    means = {summand: _mean_at_different_terms(problem.assuming(*increasing), summand) for summand in summands}
    for value, alike in sp.sift(means, lambda summand: means[summand].value).items():
        if not is_finite_throughout(value):
            raise Unsolved("sequences.infinite_moment")
        head = Operator("sum", applied("E", alike[0]), None, _in_turn(places, "<"))
        times, is_constant = sum(summands[summand] for summand in alike), value.free_symbols.isdisjoint(places)
        number = show(sp.binomial(length, len(places))) * value if is_constant else replace(head, body=show(value))
        written = (head, number) if times == 1 else (show(times) * head, show(times) * number)
        yield means[alike[0]], times * _sum_over_increasing(value, places, length, problem), written


def mean_by_orderings(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a product of sums over all the indices, whose summands may compare indices or terms."""
    variables = problem.variables(quantity)
    if problem.has_evidence or variables != sequences_in(quantity) or any(v.parents for v in variables):
        return None
    if (whole := _as_multiple_sum(quantity)) is None:
        return None
    rows: dict[int, Counter[sp.Expr]] = {}
    for count, summand in _in_order(whole):
        rows.setdefault(count, Counter())[summand] += 1
    urns = [copies_of(v).population for v in variables if not copies_of(v).replacement]
    parts = [
        part
        for count, summands in sorted(rows.items())
        if all(eventually_at_least(problem, size, count) for size in urns)
        for part in _terms_of_order(problem, summands, _PLACES[:count], whole.length)
    ]
    value = tidy(sp.factor(sp.Add(*(added for _, added, _ in parts))), problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        links = (total(abridged(column, 8)) for column in zip(*(written for _, _, written in parts), strict=True))
        yield from (mean for mean, _, _ in parts)
        rule = "sequences.by_orderings" if whole.indices[1:] else "rules.linearity"
        yield step(rule, chain(problem.head("E", quantity), *links, value))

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
