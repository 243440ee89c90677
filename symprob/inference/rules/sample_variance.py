"""The mean of a sample's squared deviations, E Σ(Xᵢ − X̄)² = (n − 1)σ², for a sample of any length or a written one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import Name, Operator, applied, quotient, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.tidy import tidy
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.rules.linear_combinations import constant_and_random, linearity_step, weighted_terms
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import SumOfTerms
from symprob.model.variables import variables_in


class _Deviations(NamedTuple):
    """`weight` times the sum of the squared deviations of `size` independent copies of `first` from their mean."""

    weight: sp.Expr
    first: sp.Expr
    stem: str
    size: sp.Expr


def _of_any_length(quantity: sp.Expr) -> _Deviations | None:
    weight, node = constant_and_random(quantity)
    if not isinstance(node, SumOfTerms) or len(totals := node.body.atoms(SumOfTerms)) != 1:
        return None
    (total,) = totals
    if not total.is_sample_total or (node.low, node.high) != (total.low, total.high):
        return None
    sequence = total.body.sequence
    if sequence.parents or not sequence.law.replacement or variables_in(total.size):
        return None
    is_square = node.body == (total.at(node.index) - total / total.size) ** 2
    return _Deviations(weight, total.at(1), sequence.stem, total.size) if is_square else None


def _of_written_sample(quantity: sp.Expr) -> _Deviations | None:
    sample = variables_in(quantity)
    if len(sample) < 3 or not all(term.has(sp.Pow) for term in sp.Add.make_args(quantity)):
        return None
    first, size = sample[0], sp.Integer(len(sample))
    if first.parents or first.siblings[1:] or first.law.implicit or [x.index for x in sample] != [*range(1, size + 1)]:
        return None
    if any((x.stem, x.law) != (first.stem, first.law) or x.siblings[1:] for x in sample):
        return None
    terms, mean = weighted_terms(quantity), sp.Add(*(x / size for x in sample))
    if len(terms) != size or len(set(terms.values())) > 1 or any((x - mean) ** 2 not in terms for x in sample):
        return None
    return _Deviations(next(iter(terms.values())), first, first.stem, size)


def mean_of_squared_deviations(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """By Σ(Xᵢ − X̄)² = ΣXᵢ² − nX̄², if the terms have a finite variance and nothing is given."""
    if problem.has_evidence or (found := _of_any_length(quantity) or _of_written_sample(quantity)) is None:
        return None
    mean = nan_if_undefined(problem, MeanOf(found.first))
    if not is_finite_throughout(mean.value):
        return None
    variance, n = problem.solve(VarianceOf(found.first)), found.size
    if not is_finite_throughout(variance.value):
        return None
    value = tidy(sp.factor(found.weight * (n - 1)) * variance.value, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        term, average = Name(found.stem, Name("i")), Name(found.stem, accent="bar")
        of_mean = quotient(variance.value, n)
        yield from (mean, variance)
        moments = chain(applied("E", average), mean.value), chain(applied("Var", average), of_mean)
        yield step("sequences.moments_of_mean", *moments, size=n)
        squares = {term: show(variance.value) + show(mean.value) ** 2, average: of_mean + show(mean.value) ** 2}
        lines = (chain(applied("E", x**2), applied("Var", x) + applied("E", x) ** 2, squares[x]) for x in squares)
        yield step("rules.mean_square", *lines)

        def added(body: Any) -> Operator:
            return Operator("sum", body, Name("i"), show(1), show(n))

        deviations = added((term - average) ** 2)
        yield step("sequences.power_sums", chain(deviations, added(term**2) - show(n) * average**2))
        head, total = applied("E", deviations), (n - 1) * variance.value
        formula = added(applied("E", term**2)) - show(n) * applied("E", average**2)
        yield step("rules.linearity", chain(head, formula, show(n) * squares[term] - show(n) * squares[average], total))
        if found.weight != 1:
            yield linearity_step("rules.linearity", problem.head("E", quantity), [found.weight], [(head, total)], value)

    return Derived(value, working)
