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
from symprob.families.discrete import Binomial, Geometric, Poisson
from symprob.model.inquiry import EXACT, LIKELIHOOD
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.statistics import FEWEST_EXPECTED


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

    def chance(value: tuple[sp.Basic, ...], event: tuple[sp.Basic, ...] = ()) -> float:
        single = replace(blank, counts=tuple((x, one) for x in value), censored=tuple((c, one) for c in event))
        height = log_likelihood(replace(own, samples=(single,)), effort)
        return float(np.exp(np.ravel(height(ArrayEvaluator.of_rows(parameters, point[None])))[0]))

    observed, chances = np.array(list(cells.values())), np.array([chance(*cell) for cell in cells])
    low, high = variable.law.bounds() if isinstance(variable.law, Binomial | Poisson | Geometric) else (None, None)
    if low is not None and not any(event for _, event in cells) and len(cells) != high - low + 1:
        values = [(sp.Integer(k),) for k in range(low, max(value for (value,), _ in cells) + 1)]
        observed, chances = _tails_joined([cells.get((k, ()), 0) for k in values], list(map(chance, values)))
    return _discrepancy(observed, observed.sum() * chances, len(chances) - 1 - len(parameters), method)


def _tails_joined(counts: list[float], chances: list[float]) -> tuple[Array, Array]:
    """The last cell takes the probability that is left, and each end then absorbs its neighbours until it is large."""
    table = np.array([counts, [*chances[:-1], 1 - sum(chances[:-1])]])
    for _ in ("upper", "lower"):
        table = table[:, ::-1]
        while table.shape[1] > 1 and sum(counts) * table[1, 0] < FEWEST_EXPECTED - 1e-9:
            table = np.c_[table[:, :2].sum(1), table[:, 2:]]
    return table[0], table[1]
