"""The test of sufficiency: on a grid of samples, the likelihood ratio must be a function of the statistic."""

from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.instances.trial_points import question_at, question_symbols
from symprob.checking.verdict import Verdict, agrees, refuted, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import strictly, substituted
from symprob.model.estimators.random_samples import declared_samples
from symprob.model.problem import Claim
from symprob.model.sequence_terms import sequences_in
from symprob.model.variables import Variable, variables_in
from symprob.model.written_out import with_all_terms
from symprob.thresholds.checking import SUFFICIENCY_TERMS, SUFFICIENCY_VALUES


def check_sufficiency(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    parameters = [point for point in claim.points if not isinstance(point, Variable)]
    lengths = {sequence.law.length for sequence in sequences_in(*claim.targets, *claim.points)}  # type: ignore[attr-defined]
    short = {length: sp.Integer(3) for length in lengths if length.is_Symbol}
    ranges = claim.problem.ranges.at(short)
    inner = replace(ranges, conditions=tuple(map(strictly, ranges.conditions)))
    points = [*inner.points(question_symbols(claim) - set(short), 1)]
    if not points:
        return undecided("checking.no_points")
    value = substituted(value, {s: short[own] for s in value.free_symbols for own in short if own.name == s.name})
    listed = with_all_terms(question_at(claim, short | {s: x for s, x in points[0].items() if s not in parameters}))
    declared = (member for sample in declared_samples(variables_in(*listed.points)) for member in sample.members)
    terms = variables_in(*listed.targets, *declared)
    if len(terms) > SUFFICIENCY_TERMS or any(term.labels or term.siblings[1:] for term in terms):
        raise Unsolved("checking.too_large")
    here = {symbol: points[0][symbol] for symbol in parameters}
    rows = np.array([*product(*(_grid(term, here) for term in terms))])
    columns = ArrayEvaluator.of_rows(terms, rows)
    statistics = np.array([np.broadcast_to(columns(part), len(rows)) for part in listed.targets]).round(9)
    groups = np.unique(statistics, axis=1, return_inverse=True)[1].ravel()
    varies = False
    for symbol, (sign, parts) in product(parameters, ((1, 3), (-1, 7))):
        there = here | {symbol: here[symbol] + sp.Rational(sign, 1 if symbol.is_integer else parts)}
        if not inner.at(points[0] | there).empty:
            ratio = np.exp(sum(_log_density(v, there, columns) - _log_density(v, here, columns) for v in terms))
            first_in_group = ratio[np.unique(groups, return_index=True)[1]][groups]
            varies |= bool(np.any(np.abs(ratio - first_in_group) > 1e-6 * (ratio + first_in_group)))
    if varies:
        return refuted("estimators.ratio_found") if value is sp.true else agrees("checking.by_tests", None)
    return agrees("checking.by_tests", None) if value is sp.true else undecided("checking.no_method")


def _log_density(variable: Variable, point: dict[sp.Symbol, sp.Expr], columns: ArrayEvaluator) -> Array:
    law = variable.law.substituted(point)
    return np.where(columns(law.support(variable)), columns.log(law.density(variable)), -np.inf)


def _grid(variable: Variable, point: dict[sp.Symbol, sp.Expr]) -> Array:
    """Evenly spaced values that the variable can take, near its likeliest ones."""
    candidates = np.arange(-40.0, 41) if variable.is_integer else np.arange(-160, 161) / 8 + 1 / 64
    heights = _log_density(variable, point, ArrayEvaluator({variable: candidates}))
    heights = np.where(np.isfinite(heights), heights, -np.inf) + np.zeros(len(candidates))
    likeliest = np.argsort(-heights, kind="stable")[:SUFFICIENCY_VALUES]
    if np.isfinite(heights[likeliest]).sum() < 2:
        raise Unsolved("checking.no_points")
    return candidates[likeliest[np.isfinite(heights[likeliest])]]
