"""Moments of polynomials in the sums and terms of independent copies, from the moments of single terms.

The joint cumulant of several sums is the sum of those of their summands, and it is zero unless the summands overlap.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import factorial
from typing import Any

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from symprob.derivation.formula import Formula, Relation, Value, show, total, written_sum
from symprob.derivation.formula import product as written_product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.cases import pieces_in
from symprob.exact.infinities import NOT_FINITE, is_finite_throughout
from symprob.exact.logic import compare, substituted
from symprob.exact.tidy import tidy_factored
from symprob.inference.rules.linear_combinations import constant_and_random
from symprob.inference.sequences.lengths import eventual_order, eventually_at_least
from symprob.inference.sequences.power_sums import sum_of_constants, with_range
from symprob.inference.series_steps import harmonic_numbers_named
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf, where_finite
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import (
    Aggregate,
    ProductOfTerms,
    SequenceTerm,
    SumOfTerms,
    copies_of,
    outermost,
    sequences_in,
)
from symprob.model.variables import Variable
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_SUMS_MULTIPLIED

SUM_INDEX = sp.Dummy("i", integer=True, positive=True)


@dataclass(frozen=True)
class SlidingSum:
    """A sum over `SUM_INDEX` whose terms have the indices i to i + `span`. A lone term is a sum over one index."""

    summand: sp.Expr
    low: sp.Expr
    high: sp.Expr
    span: int


def as_sum(factor: sp.Expr) -> SlidingSum | None:
    """A sum or a function of a few neighbouring terms, as a sum whose summand starts at the index."""
    if isinstance(factor, SumOfTerms):
        summand, low, high = factor.at(SUM_INDEX), factor.low, factor.high
    else:
        low = high = min((term.index for term in factor.atoms(SequenceTerm)), key=sp.default_sort_key, default=None)
        if low is None or factor.has(Aggregate):
            return None
        summand = substituted(
            factor, {t: SequenceTerm(t.sequence, SUM_INDEX + t.index - low) for t in outermost(factor)}
        )
    lags = [term.index - SUM_INDEX for term in summand.atoms(SequenceTerm)]
    if summand.has(Aggregate) or not lags or lags[0].has(SUM_INDEX, Variable):
        return None
    if not all((lag - lags[0]).is_Integer for lag in lags):
        return None
    first = min(lags, key=lambda lag: lag - lags[0])
    span = max(lag - first for lag in lags)
    return SlidingSum(substituted(summand, {SUM_INDEX: SUM_INDEX - first}), low + first, high + first, int(span))


def _factors_as_sums(monomial: sp.Expr) -> list[SlidingSum] | None:
    sums: list[SlidingSum] = []
    for factor in sp.Mul.make_args(monomial):
        base, power = factor.as_base_exp()
        repeated = isinstance(base, SumOfTerms) and power.is_Integer and power.p > 0
        if (found := as_sum(base if repeated else factor)) is None:
            return None
        sums += [found] * (int(power) if repeated else 1)
    return sums if len(sums) <= MOST_SUMS_MULTIPLIED else None


def has_only_independent_copies(problem: Problem, question: Question[Any]) -> bool:
    """Whether all that is random is independent copies with constant parameters, and nothing is given."""
    variables = problem.variables(*question.targets)
    plain = variables == sequences_in(*question.targets) and not any(variable.parents for variable in variables)
    return plain and not problem.has_evidence and all(copies_of(variable).replacement for variable in variables)


def _overlaps(problem: Problem, sums: Sequence[SlidingSum]) -> Iterator[tuple[list[sp.Expr], sp.Expr, sp.Expr]]:
    """For each way to shift the summands so that they share terms: the summands, and the range of the index."""
    reach = sum(part.span for part in sums)
    for shifts in product([0], *[range(-reach, reach + 1)] * (len(sums) - 1)):
        windows = sorted((shift, shift + part.span) for shift, part in zip(shifts, sums, strict=True))
        if any(start > max(end for _, end in windows[:k]) for k, (start, _) in enumerate(windows) if k):
            continue
        # The earliest summand starts at the index.
        shifted = [(part, shift - windows[0][0]) for shift, part in zip(shifts, sums, strict=True)]
        low = eventual_order(problem, {part.low - shift for part, shift in shifted})[-1]
        high = eventual_order(problem, {part.high - shift for part, shift in shifted})[0]
        if not problem.ranges.holds(sp.Le(high + 1, low, evaluate=False)) and eventually_at_least(
            problem, high + 1, low
        ):
            yield [substituted(part.summand, {SUM_INDEX: SUM_INDEX + shift}) for part, shift in shifted], low, high


class _FirstTerms:
    """Answers questions about summands. Every term has the same law, so the first few stand for them all."""

    def __init__(self, problem: Problem, sums: Sequence[SlidingSum]) -> None:
        self.places = range(sum(part.span for part in sums) + 1)
        sequences = sequences_in(*(part.summand for part in sums))
        # A length that was conditioned on says nothing about a term.
        fixed = any(s.is_Dummy for x in sequences for s in copies_of(x).law.free_symbols)
        self.problem = replace(problem, names={}, supposed=problem.supposed if fixed else ())
        variables, _ = as_variables((SequenceTerm(x, k + 1) for x in sequences for k in self.places), typical=True)
        self.variables = {SequenceTerm(t.sequence, SUM_INDEX + t.index - 1): v for t, v in variables.items()}
        self.answers: dict[Question[sp.Expr], Derived[sp.Expr]] = {}

    def ask(
        self, kind: type[Question[sp.Expr]], parts: Sequence[sp.Expr], low: sp.Expr, high: sp.Expr
    ) -> Question[sp.Expr]:
        """The question about these summands, whose answer is then among the `answers`."""
        question = kind(*(substituted(part, self.variables) for part in parts))
        varying = any(SUM_INDEX in target.free_symbols for target in question.targets)
        if varying or question not in self.answers:
            ranges = with_range(self.problem.ranges, SUM_INDEX, low, high)
            self.answers[question] = (replace(self.problem, ranges=ranges) if varying else self.problem).solve(question)
        return question


def moment_of_one_sum(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The mean or variance of a sum or a term, or the covariance of two, as a sum over the summands that overlap."""
    read = [as_sum(target) if isinstance(target, SumOfTerms | SequenceTerm) else None for target in question.targets]
    sums = [part for part in read if part] * (2 if isinstance(question, VarianceOf) else 1)
    if None in read:
        return None
    first_terms, rows, values, weights = _FirstTerms(problem, sums), [], [], []
    for weighted, low, high in _overlaps(problem, sums):
        factors, summands = zip(*map(_weight_and_rest, weighted), strict=True)
        weights.append(sp.Mul(*factors))
        different = list(dict.fromkeys(sorted(summands, key=sp.default_sort_key)))
        kind = MeanOf if len(summands) == 1 else CovarianceOf if different[1:] else VarianceOf
        rows.append((first_terms.ask(kind, different, low, high), low, high))
        values.append(weights[-1] * first_terms.answers[rows[-1][0]].value)
    if not all(map(is_finite_throughout, values)):
        # One infinite moment makes the sum's infinite, unless the sum may be empty or others may cancel it.
        if (
            len(rows) > 1
            or SUM_INDEX in sp.Tuple(values[0], weights[0]).free_symbols
            or not eventually_at_least(problem, rows[0][2], rows[0][1])
        ):
            raise Unsolved("sequences.infinite_moment")
        if not isinstance(question, MeanOf) and sums[0].span:
            raise Unsolved("sequences.infinite_moment")
    totals = [
        sum_of_constants(v, SUM_INDEX, low, high, problem.ranges)
        for v, (_, low, high) in zip(values, rows, strict=True)
    ]
    value = values[0] if values in ([sp.oo], [-sp.oo]) else tidied(sp.Add(*totals), problem)

    def written(parts: Sequence[Any]) -> Formula:
        # A variance meets each covariance twice, and is written with the variances first.
        in_order = sorted(zip(parts, weights, rows, strict=True), key=lambda row: isinstance(row[2][0], CovarianceOf))
        counted = Counter(
            (show(part), low, high, sp.Tuple(weight, *asked.targets).has(SUM_INDEX))
            for part, weight, (asked, low, high) in in_order
        )
        return total(_written_total(*row, times) for row, times in counted.items())

    def working() -> Iterator[Step | Derived[Any]]:
        yield from first_terms.answers.values()
        yield from harmonic_numbers_named(value, SUM_INDEX)
        heads = [asked.head(first_terms.problem) for asked, _, _ in rows]
        heads = [head if weight == 1 else show(weight) * head for head, weight in zip(heads, weights, strict=True)]
        rule = _reason(question, [asked for asked, _, _ in rows], is_weighted=set(weights) != {1})
        line = chain(question.head(problem), written(heads), written(values), value)
        if isinstance(question, MeanOf) and rows and (count := _supposed_count(problem, question)):
            yield step("sequences.given_count", line, count=count)
        else:
            yield step(rule, line)

    return Derived(value, working)


def _supposed_count(problem: Problem, question: Question[sp.Expr]) -> Formula | None:
    """The random number of terms, if all that is supposed is a letter for it, and the terms do not depend on that."""
    equations = [x.sides for part in problem.supposed for x in part.walk() if isinstance(x, Relation)]
    match equations, question.targets:
        case [(count, Value(sp.Symbol(name=letter)))], (SumOfTerms(high=sp.Symbol() as size),) if size.name == letter:
            laws = (copies_of(sequence).law for sequence in sequences_in(*question.targets))
            if not problem.supposed[1:] and not any(size in law.free_symbols for law in laws):
                return count
    return None


def _weight_and_rest(summand: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """A summand such as iXᵢ as its weight and the rest; the weight is 1 unless it changes with the index."""
    weight, rest = summand.as_independent(SequenceTerm, Variable, as_Add=False)
    return (weight, rest) if weight.has(SUM_INDEX) else (sp.S.One, summand)


def _reason(question: Question[sp.Expr], about_summands: list[Question[sp.Expr]], *, is_weighted: bool) -> str:
    if not about_summands:
        return "sequences.no_overlap"
    if all(isinstance(target, SequenceTerm) for target in question.targets):
        return "sequences.same_law"
    if isinstance(question, MeanOf):
        return "sequences.mean_of_sum"
    if about_summands[1:] or isinstance(about_summands[0], CovarianceOf):
        return "sequences.overlapping"
    if isinstance(question, VarianceOf):
        return "rules.variance_of_sum" if is_weighted else "sequences.variance_of_sum"
    return "sequences.shared_terms"


def _written_total(part: Any, low: sp.Expr, high: sp.Expr, varies: bool, times: int) -> Formula:
    counts = [times] if times > 1 else []
    if varies:
        return written_product([*counts, written_sum(part, SUM_INDEX, low, high)])
    return written_product([*counts, *([] if low == high else [high - low + 1]), part])


def tidied(value: sp.Expr, problem: Problem) -> sp.Expr:
    """A moment in its factored form."""
    if isinstance(value, sp.Mul) and value.has(sp.Piecewise, sp.oo):
        return problem.ranges.refined(sp.piecewise_fold(value))
    return tidy_factored(value, problem.ranges)


def product_of_like_factors(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The mean of a power of a product of like factors, or the mgf of a multiple of a sum, as a power of one mean."""
    (quantity,), is_mgf = question.targets, isinstance(question, MgfOf)
    node, scale = constant_and_random(quantity)[::-1] if is_mgf else quantity.as_base_exp()
    if not isinstance(node, SumOfTerms if is_mgf else ProductOfTerms) or not (is_mgf or scale.is_Integer):
        return None
    factor = as_sum(SumOfTerms(node.body if is_mgf else node.body**scale, *node.args[1:]))
    if factor is None or factor.span or (is_mgf and not problem.ranges.holds(compare(node.size, ">=", 1))):
        return None
    first_terms = _FirstTerms(problem, [factor])
    asked = question.with_parts(
        [substituted(factor.summand, first_terms.variables), *(scale * t for t in question.points)]
    )
    if SUM_INDEX in asked.targets[0].free_symbols:
        return None
    each = first_terms.problem.solve(asked)
    if not (is_mgf or is_finite_throughout(each.value)):
        return None
    value = sp.Piecewise(*((x if x in NOT_FINITE else x**node.size, where) for x, where in pieces_in(each.value)))
    line = chain(question.head(problem), asked.head(first_terms.problem) ** node.size, where_finite(value))
    return each.then(value, lambda: step("sequences.mgf_of_sum" if is_mgf else "sequences.product", line))


def mean_of_product_of_sums(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a product of sums and terms, by the formula for a moment in cumulants."""
    if (sums := _factors_as_sums(quantity)) is None:
        return None
    first_terms = _FirstTerms(problem, sums)
    letters: dict[Question[sp.Expr], sp.Dummy] = {}

    def mean(summands: list[sp.Expr], low: sp.Expr, high: sp.Expr) -> sp.Expr:
        asked = first_terms.ask(MeanOf, [sp.Mul(*summands)], low, high)
        value = first_terms.answers[asked].value
        if not is_finite_throughout(value):
            raise Unsolved("sequences.infinite_moment")
        return value if SUM_INDEX in value.free_symbols else letters.setdefault(asked, sp.Dummy())

    cumulants: dict[tuple[SlidingSum, ...], sp.Expr] = {}

    def cumulant(group: tuple[SlidingSum, ...]) -> sp.Expr:
        if group not in cumulants:
            cumulants[group] = sp.S.Zero
            for summands, low, high in _overlaps(problem, group):
                own = sum(
                    (-1) ** (len(blocks) - 1)
                    * factorial(len(blocks) - 1)
                    * sp.Mul(*(mean(b, low, high) for b in blocks))
                    for blocks in _partitions(summands)
                )
                cumulants[group] += sum_of_constants(sp.expand(own), SUM_INDEX, low, high, problem.ranges)
        return cumulants[group]

    # The cumulants need every lower moment, whether or not it survives.
    general = sp.Add(*(sp.Mul(*(cumulant(tuple(block)) for block in blocks)) for blocks in _partitions(sums)))
    general = sp.collect(sp.expand(general), list(letters.values()), sp.factor, exact=False)
    numbers = {letter: first_terms.answers[asked].value for asked, letter in letters.items()}
    value = tidied(sp.expand(general.xreplace(numbers)), problem)

    def working() -> Iterator[Step | Derived[Any]]:
        used = {letter: asked for asked, letter in letters.items() if general.has(letter)}
        yield from (first_terms.answers[asked] for asked in used.values())
        heads = {letter: asked.head(first_terms.problem) for letter, asked in used.items()}
        yield step("sequences.coincidences", chain(problem.head("E", quantity), Value(general, heads), value))

    return Derived(value, working)


def _partitions(items: Sequence[Any]) -> Iterator[list[list[Any]]]:
    for blocks in multiset_partitions(list(range(len(items)))):
        yield [[items[place] for place in block] for block in blocks]
