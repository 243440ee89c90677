"""Linearity of the mean and bilinearity of the covariance, with exchangeable terms taken together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import Relation, product, relation, total
from symprob.derivation.steps import Chain, Derived, chain, step
from symprob.exact.logic import is_indicator
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.abridging import abridged_sum
from symprob.inference.finite.explanations.counts_and_totals import are_matches
from symprob.inference.finite.explanations.known_results import Working
from symprob.inference.finite.expression_forms import in_model_order
from symprob.inference.rules.indicators import indicator_moment
from symprob.inference.rules.linear_combinations import (
    linearity_step,
    weighted_terms,
    weights_as_written,
    with_names_written_out,
    with_squared_coefficients,
)
from symprob.inference.rules.model_structure import dependent_pairs, moment_key, underlying_draws
from symprob.inference.rules.moment_identities import MomentWeights, covariance_weights, mean_weights
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.thresholds import finite as thresholds


class _MomentTerm(NamedTuple):
    """`factor` times a mean, a variance or a covariance. It stands for `times` terms that are alike."""

    factor: sp.Expr
    moment: Question[sp.Expr]
    times: int = 1


def mean_by_linearity(problem: Problem, quantity: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    """The mean of a sum, term by term. Exchangeable terms are one kind; None if there are more than `most` kinds."""
    weights = mean_weights(weighted_terms(quantity)) if quantity.is_Add else {}
    constants = [weights.pop(None)] if None in weights else []
    if not (terms := _gather_alike_terms(problem, weights, most)):
        return None
    means = [problem.solve(term.moment) for term in terms]
    if len({(term.factor, mean.value) for term, mean in zip(terms, means, strict=True)}) == 1:
        terms, means = [terms[0]._replace(times=sum(term.times for term in terms))], means[:1]
    rule = "finite.linearity_alike" if any(term.times > 1 for term in terms) else "rules.linearity"
    return _total_of_moments(problem, rule, MeanOf(quantity), terms, means, constants)


def covariance_by_pairs(problem: Problem, first: sp.Expr, second: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    """Covariance is linear in each argument, and independent terms have none."""
    if problem.has_evidence or not (first.is_Add or second.is_Add):
        return None
    left, right = weights_as_written(problem, first), weights_as_written(problem, second)
    # A variance meets each pair in both orders.
    most_pairs = thresholds.MOST_PAIRS_OF_TERMS * (2 if first == second else 1)
    pairs = list(islice(dependent_pairs(left, right), most_pairs + 1))
    if len(pairs) > most_pairs:
        return None
    weights = covariance_weights(left, right, pairs)
    terms = _gather_alike_terms(problem, weights, most, matches=first == second and are_matches(first.args))
    if terms is None:
        return None
    terms.sort(key=lambda term: len(term.moment.targets))
    moments = [indicator_moment(problem, term.moment) or problem.solve(term.moment) for term in terms]
    if first == second:
        rule = "finite.variances_add" if all(term.factor == 1 for term in terms) else "rules.variance_of_sum"
        if any(isinstance(term.moment, CovarianceOf) for term in terms):
            rule = "finite.variance_of_sum" if set(left.values()) == {1} else "rules.variance_with_covariances"
        return _total_of_moments(problem, rule, VarianceOf(first), terms, moments)
    shared = underlying_draws(first) & underlying_draws(second)
    for part in (*left, *right):
        if not part.is_Symbol and not underlying_draws(part) & shared:
            # A term that is in no pair must have a value too; this raises if it has none.
            problem.solve(MeanOf(part))
    return _total_of_moments(problem, "rules.bilinearity_independent", CovarianceOf(first, second), terms, moments)


def _gather_alike_terms(
    problem: Problem, weights: MomentWeights, most: float, *, matches: bool = False
) -> list[_MomentTerm] | None:
    """One term of each kind, or None if there are more than `most` kinds. Pairs of `matches` are all alike."""
    most *= thresholds.SHARE_OF_KINDS_GIVEN_EVIDENCE if problem.has_evidence else 1
    kinds: dict[object, _MomentTerm] = {}
    for term in (_MomentTerm(factor, moment) for moment, factor in weights.items() if moment):
        key = term.factor, type(term.moment) if matches else moment_key(problem, term.moment.targets)
        kinds[key] = kinds[key]._replace(times=kinds[key].times + 1) if key in kinds else term
        if len(kinds) > most:
            return None
    return list(kinds.values())


def _as_sums_of_indicators(problem: Problem, quantities: Sequence[sp.Expr]) -> Working:
    """Counts written out term by term, unless they were defined so."""
    lines = []
    for count in (q for q in quantities if q.is_Add and all(map(is_indicator, q.args))):
        name = problem.show(count)
        nodes = (getattr(name, "definition", None) or name).walk()
        if any(isinstance(node, Relation) and node.signs == (":",) for node in nodes):
            lines.append(relation(name, "=", abridged_sum(in_model_order(count.args), 4, problem.show)))
    if lines:
        yield step("finite.as_indicators", *lines)


def _total_of_moments(
    problem: Problem,
    rule: str,
    question: Question[sp.Expr],
    terms: Sequence[_MomentTerm],
    moments: Sequence[Derived[sp.Expr]],
    constants: Sequence[sp.Expr] = (),
) -> Derived[sp.Expr]:
    weights, values = [term.times * term.factor for term in terms], [moment.value for moment in moments]
    value = sp.Add(*constants, *map(sp.Mul, weights, values))
    if value.free_symbols:
        value = sp.piecewise_fold(value) if value.has(sp.Piecewise) else lowest_terms(value)

    def working() -> Working:
        yield from _as_sums_of_indicators(problem, question.targets)
        head, heads = question.head(problem), [term.moment.head(problem) for term in terms]
        kinds = [moment_key(problem, term.moment.targets) for term in terms]
        for place, moment in enumerate(moments[: thresholds.MOST_MOMENTS_EXPLAINED]):
            is_alike = kinds[place] in kinds[:place]
            brief = is_alike or (place > 1 and len(terms) > thresholds.MOST_MOMENTS_EXPLAINED)
            reason = "finite.by_symmetry" if is_alike else "finite.same_way"
            yield step(reason, chain(heads[place], moment.value)) if brief else moment
        restated = with_names_written_out(problem, *question.targets) if isinstance(question, VarianceOf) else []
        if isinstance(question, VarianceOf) and all(term.times == 1 for term in terms):
            restated += with_squared_coefficients(problem, question.targets[0], covary=len(terms) > 2)
        last = linearity_step(
            rule, head, [*weights, *constants], list(zip(heads, values, strict=True)), value, restated
        )
        if not constants and any(term.times > 1 and term.factor != 1 for term in terms):
            counted = total(
                product([*(number for number in (term.times, term.factor) if number != 1), name])
                for term, name in zip(terms, heads, strict=True)
            )
            (line,) = last.lines
            assert isinstance(line, Chain)
            last = replace(last, lines=(chain(head, counted, *line.links[len(terms) > 1 :]),))
        yield last

    return Derived(value, working)
