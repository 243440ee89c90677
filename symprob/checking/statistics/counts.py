"""The statistics of counts in cells: Pearson's, the likelihood ratio, and Fisher's exact test."""

from dataclasses import replace

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.estimators.numeric_likelihood import log_likelihood, parameters_of
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.checking.statistics.large_sample_methods import LikelihoodFit
from symprob.checking.statistics.null_distributions import NullStatistic, chi_squared_tails, log_gamma
from symprob.checking.statistics.observations import Observations
from symprob.model.inquiry import EXACT, LIKELIHOOD
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def _discrepancy(observed: Array, expected: Array, freedom: int, method: str) -> NullStatistic:
    if method == LIKELIHOOD:
        value = 2 * np.nansum(observed * np.log(observed / expected))
    else:
        value = np.sum((observed - expected) ** 2 / expected)
    return NullStatistic(value, chi_squared_tails(freedom), value, unsigned=True)


def table_statistic(table: sp.Tuple, method: str) -> NullStatistic:
    counts = float_rows(table)
    rows, columns = counts.sum(1), counts.sum(0)
    if method != EXACT:
        return _discrepancy(
            counts, np.outer(rows, columns) / counts.sum(), (len(rows) - 1) * (len(columns) - 1), method
        )
    k = np.arange(max(0, columns[0] - rows[1]), min(rows[0], columns[0]) + 1)
    logs = -sum(log_gamma(cell + 1) for cell in (k, rows[0] - k, columns[0] - k, rows[1] - columns[0] + k))
    masses = np.exp(logs - np.logaddexp.reduce(logs))
    p_value = float(masses[masses <= masses[k == counts[0, 0]] * (1 + 1e-9)].sum())
    return NullStatistic(counts[0, 0], lambda _: (1.0, p_value), counts[0, 0], unsigned=True)


def fit_statistic(problem: Problem, variable: Variable, method: str, effort: Effort) -> NullStatistic:
    """A cell's probability is the likelihood of one observation in it."""
    samples = tuple(sample for sample in problem.samples if sample.variable == variable)
    own, blank, one = replace(problem, condition=sp.true, samples=samples), samples[0], sp.S.One
    cells: dict[tuple[tuple[sp.Basic, ...], tuple[sp.Basic, ...]], float] = {}
    for sample in samples:
        values = [*sample.counts, *((value, sp.S.Zero) for value in sample.unseen)]
        for cell, count in [*((((x,), ()), n) for x, n in values), *((((), (c,)), n) for c, n in sample.censored)]:
            cells[cell] = cells.get(cell, 0) + float_value(count)
    parameters = parameters_of(own)
    point = LikelihoodFit(Observations(own, parameters), effort).estimate if parameters else np.zeros(0)
    chances = []
    for value, event in cells:
        single = replace(blank, counts=tuple((x, one) for x in value), censored=tuple((c, one) for c in event))
        height = log_likelihood(replace(own, samples=(single,)), effort)
        chances.append(np.exp(np.ravel(height(ArrayEvaluator.of_rows(parameters, point[None])))[0]))
    observed = np.array(list(cells.values()))
    return _discrepancy(observed, observed.sum() * np.array(chances), len(cells) - 1 - len(parameters), method)
