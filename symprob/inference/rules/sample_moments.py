"""The moments of a sample's mean X̄, and the mean of its squared deviations, at any length or written out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula, Name, Spelling, applied, quotient, show, sum_over_sample
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare
from symprob.exact.tidy import tidy
from symprob.families.by_formula import ByFormula
from symprob.families.copies import Copies
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.rules.linear_combinations import (
    constant_and_random,
    linearity_step,
    random_weights,
    weighted_terms,
)
from symprob.inference.rules.moment_identities import mean_of_product
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, loop_index
from symprob.model.variables import Variable, variables_in
from symprob.model.written_out import as_variables


class _IidSample(NamedTuple):
    """`size` independent copies of `first`, and their `mean`. `terms` is empty unless they are written out."""

    first: sp.Expr
    stem: str
    size: sp.Expr
    mean: sp.Expr
    terms: Sequence[Variable] = ()

    @property
    def term(self) -> Name:
        return Name(self.stem, Name("i"))

    def added(self, body: Formula) -> Formula:
        return sum_over_sample(body, self.size)


def _sample_in(problem: Problem, quantity: sp.Expr) -> _IidSample | None:
    """The sample that a quantity is a function of, if nothing else is random and nothing is given."""
    variables = variables_in(quantity)
    if problem.has_evidence or not variables or any(x.parents or x.siblings[1:] for x in variables):
        return None
    first, size = variables[0], sp.Integer(len(variables))
    if isinstance(law := first.law, Copies):
        if variables[1:] or not law.replacement or law.length is sp.oo:
            return None
        index = loop_index("i")
        total = SumOfTerms(SequenceTerm(first, index), index, 1, law.length)
        term = SequenceTerm(first, 1)
        typical = as_variables([term], typical=True)[0][term] if isinstance(law.law, ByFormula) else term
        return _IidSample(typical, first.stem, law.length, total / law.length)
    if size < 3 or any((x.stem, x.index, x.law) != (first.stem, k, law) for k, x in enumerate(variables, 1)):
        return None
    return _IidSample(first, first.stem, size, sp.Add(*(x / size for x in variables)), variables)


def weights_with_sample_mean(problem: Problem, weights: dict[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """A sum of several weighted terms of one sample, with X̄ for the sample's total if the size divides that."""
    sample = _sample_in(problem, sp.Add(*weights)) if len(weights) > 1 else None
    if sample is None or not sample.size.is_Symbol:
        return weights
    total = sample.mean * sample.size
    if total not in weights or (weight := weights[total] * sample.size).has(sample.size):
        return weights
    return {term: x for term, x in weights.items() if term != total} | {sample.mean: weight}


def moment_of_sample_mean(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(X̄) = E(X₁) and Var(X̄) = Var(X₁)/n, if the moment of a term is finite."""
    (quantity,) = question.targets
    sample = _sample_in(problem, quantity) if _is_linear_in_terms(quantity) else None
    if sample is None or quantity != sample.mean:
        return None
    each, is_mean = nan_if_undefined(problem, question.with_parts([sample.first])), isinstance(question, MeanOf)
    if not is_finite_throughout(each.value):
        return None
    value = each.value if is_mean else tidy(each.value / sample.size, problem.ranges)

    def last() -> Step:
        weight = quotient(1, sample.size if is_mean else show(sample.size) ** 2)
        added = sample.added(applied("E" if is_mean else "Var", sample.term))
        numbers = weight * (sample.size * each.value) if sample.size.is_Symbol else weight * sample.size * each.value
        line = chain(question.head(problem), weight * added, numbers, value)
        return step("sequences.mean_of_sum" if is_mean else "sequences.variance_of_mean", line)

    return each.then(value, last)


def covariance_with_sample_mean(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """Cov(aXᵢ + bX̄, X̄) = a Cov(Xᵢ, X̄) + b Var(X̄), for a sample of any length with a finite variance."""
    sample = _sample_in(problem, first + 2 * second)
    if sample is None or sample.terms or sample.mean not in (first, second):
        return None
    weights, total = random_weights(first if second == sample.mean else second), sample.mean * sample.size
    of_mean, (term, *others) = weights.pop(total, sp.S.Zero) * sample.size, [*weights] or [None]
    if others or not isinstance(term, SequenceTerm) or variables_in(term.index, sample.size):
        return None
    if not problem.ranges.holds(compare(term.index, "<=", sample.size)):
        return None
    inner = replace(problem, names={sample.mean: Name(sample.stem, accent="bar")})
    if (spread := moment_of_sample_mean(inner, VarianceOf(sample.mean))) is None:
        return None
    value, shared = tidy((weights[term] + of_mean) * spread.value, problem.ranges), inner.head("Cov", term, sample.mean)

    def working() -> Iterator[Step | Derived[Any]]:
        yield spread if of_mean else problem.solve(VarianceOf(sample.first))
        line = chain(shared, quotient(1, sample.size) * inner.head("Var", term), spread.value)
        yield step("sequences.shared_terms", line)
        moments = [(shared, spread.value), (inner.head("Var", sample.mean), spread.value)][: 2 if of_mean else 1]
        if (factors := [weights[term], of_mean][: len(moments)]) != [1]:
            yield linearity_step("rules.bilinearity", problem.head("Cov", first, second), factors, moments, value)

    return Derived(value, working)


def _named_totals(problem: Problem, quantity: sp.Expr) -> Iterator[tuple[Problem, sp.Expr]]:
    """The sums that the user has named, and S² and X̄ for a sample of any length, each in a problem that names it."""
    if quantity in problem.names:
        # The quantity gives up its own name, so that the total is not found from it in turn.
        inner = replace(problem, names={part: name for part, name in problem.names.items() if part != quantity})
        yield from ((inner, part) for part, name in inner.names.items() if part.is_Add and isinstance(name, Name))
    sample = _sample_in(problem, quantity) if quantity.has(SumOfTerms) else None
    if sample and sample.size.is_Symbol:
        unbiased, multiples = 1 / (sample.size - 1), (part for part in problem.names if part.is_Mul)
        for part in (part for part in multiples if _weight_of_deviations(part, sample) == unbiased):
            # The user's own name for it comes before S².
            spelt = (x for x in problem.show(quantity).walk() if isinstance(x, Spelling))
            typed = (x for x in spelt if isinstance(x.definition, Spelling) and x.definition.name == problem.show(part))
            yield replace(problem, names={**problem.names, part: next(typed, problem.show(part))}), part
        yield replace(problem, names={sample.mean: Name(sample.stem, accent="bar")}), sample.mean


def moment_through_named_total(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(aT + b) = aE(T) + b and Var(aT + b) = a²Var(T), where T has a name and that moment of it is finite."""
    (quantity,) = question.targets
    for inner, named in _named_totals(problem, quantity):
        term = next(iter(random_weights(named)), None)
        if term is None or named == quantity or set(variables_in(named)) != set(variables_in(quantity)):
            continue
        slope = random_weights(quantity).get(term, sp.S.Zero) / random_weights(named)[term]
        # A total is not taken for n times the mean.
        is_total = not named.is_Add and slope.has(*named.free_symbols)
        if slope == 0 or is_total or variables_in(shift := sp.expand(quantity - slope * named)):
            continue
        own = question.with_parts([named])
        if not is_finite_throughout((found := nan_if_undefined(inner, own)).value):
            continue
        if isinstance(question, MeanOf):
            rule, weights = "rules.linearity", [slope, shift] if shift else [slope]
        else:
            rule, weights = "rules.variance_of_affine" if shift else "rules.variance_of_multiple", [slope**2]
        value = tidy(weights[0] * found.value + sum(weights[1:]), problem.ranges)
        moments = [(own.head(inner), found.value)]
        return found.then(value, partial(linearity_step, rule, question.head(problem), weights, moments, value))
    return None


def _is_linear_in_terms(quantity: sp.Expr) -> bool:
    first = sp.Add.make_args(quantity)[0]
    return isinstance(constant_and_random(first)[1], Variable | SumOfTerms)


def _weight_of_deviations(quantity: sp.Expr, sample: _IidSample) -> sp.Expr | None:
    """The c for which the quantity is c Σ(Xᵢ − X̄)², if there is one."""
    if sample.terms:
        weights = weighted_terms(quantity)
        is_alike = len(weights) == sample.size and len(set(weights.values())) == 1
        is_sum = is_alike and all((x - sample.mean) ** 2 in weights for x in sample.terms)
        return next(iter(weights.values())) if is_sum else None
    weight, node = constant_and_random(quantity)
    if not isinstance(node, SumOfTerms) or (node.low, node.high) != (1, sample.size):
        return None
    inner, square = constant_and_random(node.body)
    is_sum = square == (SequenceTerm(variables_in(sample.mean)[0], node.index) - sample.mean) ** 2
    return weight * inner if is_sum and node.index not in inner.free_symbols else None


def mean_of_squared_deviations(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """By Σ(Xᵢ − X̄)² = ΣXᵢ² − nX̄², if the terms have a finite variance and nothing is given."""
    if (sample := _sample_in(problem, quantity)) is None or (weight := _weight_of_deviations(quantity, sample)) is None:
        return None
    mean = nan_if_undefined(problem, MeanOf(sample.first))
    if not is_finite_throughout(mean.value):
        return None
    variance, n = problem.solve(VarianceOf(sample.first)), sample.size
    if not is_finite_throughout(variance.value):
        return None
    value = tidy(sp.factor(weight * (n - 1)) * variance.value, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        term, average = sample.term, Name(sample.stem, accent="bar")
        inner, simplify = replace(problem, names={sample.mean: average}), partial(tidy, ranges=problem.ranges)
        of_mean = mean_of_product(inner, sample.mean, sample.mean, simplify, moment_of_sample_mean)
        assert of_mean is not None
        of_term, of_average = show(simplify(variance.value + mean.value**2)), show(of_mean.value)
        moments = applied("Var", term) + applied("E", term) ** 2, show(variance.value) + show(mean.value) ** 2, of_term
        yield from (mean, variance, of_mean)
        yield step("rules.mean_square", chain(applied("E", term**2), *moments))

        deviations = sample.added((term - average) ** 2)
        yield step("sequences.power_sums", chain(deviations, sample.added(term**2) - show(n) * average**2))
        head, total = applied("E", deviations), (n - 1) * variance.value
        formula = sample.added(applied("E", term**2)) - show(n) * applied("E", average**2)
        yield step("rules.linearity", chain(head, formula, show(n) * of_term - show(n) * of_average, total))
        if weight != 1:
            yield linearity_step("rules.linearity", problem.head("E", quantity), [weight], [(head, total)], value)

    return Derived(value, working)
