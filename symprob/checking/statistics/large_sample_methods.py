"""Wald, score and likelihood-ratio statistics, from a numerical maximum and a numerical mean of the squared score."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.estimators.numeric_likelihood import as_function_of_rows, log_likelihood
from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.statistics.null_distributions import (
    HALF_LINE,
    HALF_LINE_WEIGHTS,
    NullStatistic,
    chi_squared_tails,
    student_tails,
)
from symprob.checking.statistics.observations import Observations, cannot_check, finite
from symprob.exact.assumptions import Assumptions
from symprob.families.distribution import Distribution
from symprob.model.inquiry import LIKELIHOOD, SCORE
from symprob.thresholds.checking import MOST_TOTALS_LISTED


def _differences(function: Callable[[Array], Array], point: Array) -> Array:
    """The derivative by each parameter, by central differences of the fourth order."""
    sizes = 2e-4 * np.abs(point) + 1e-7

    def across(move: Array) -> Array:
        return function(point + move) - function(point - move)

    return np.array([(8 * across(move) - across(2 * move)) / (12 * move.sum()) for move in np.diag(sizes)])


class LikelihoodFit:
    """The maximum of the likelihood, with and without the restrictions of a null hypothesis."""

    def __init__(self, data: Observations, effort: Effort) -> None:
        self.data = data
        self.heights = as_function_of_rows(log_likelihood(data.problem, effort), data.parameters, data.validity)

    def height(self, point: Array) -> float:
        return float(self.heights(point[None])[0])

    def score(self, point: Array) -> Array:
        moves = np.diag(2e-4 * np.abs(point) + 1e-7)
        near, back, far, far_back = self.heights(np.concatenate([point + k * moves for k in (1, -1, 2, -2)])).reshape(
            4, -1
        )
        return (8 * (near - back) - (far - far_back)) / (12 * moves.sum(0))

    def _curvature(self, point: Array) -> Array:
        """Minus the Hessian, with any negative eigenvalue turned round so that Newton's step climbs."""
        hessian = finite(_differences(self.score, point))
        values, axes = np.linalg.eigh(-(hessian + hessian.T) / 2)
        return axes * (np.abs(values) + 1e-12) @ axes.T

    @cached_property
    def estimate(self) -> Array:
        # Far from data in the hundreds, a normal cell's probability is lost to rounding.
        starts = np.concatenate([self.data.starts() * scale for scale in (1, 10, 100, 1000)])
        start = starts[np.argmax(np.nan_to_num(self.heights(starts), nan=-np.inf))]
        return self.data.settled(start, lambda p: np.linalg.solve(self._curvature(p), self.score(p)), self.height)

    def restricted_estimate(self, gaps: Sequence[sp.Expr]) -> Array:
        if len(gaps) == len(self.data.parameters):
            return self.data.null_point(gaps, self.data.starts()[0])

        def move(point: Array) -> Array:
            slopes = self.data.slopes(gaps, point)
            system = np.block([[self._curvature(point), slopes.T], [slopes, np.zeros((len(gaps), len(gaps)))]])
            return np.linalg.solve(system, np.r_[self.score(point), -self.data.at(gaps, point)])[: len(point)]

        return self.data.settled(self.data.null_point(gaps, self.estimate), move, lambda _: 0.0)

    def covariance(self, point: Array) -> Array:
        """The inverse of the expected information."""
        parts = (counts.sum() * self._information(law, values, point) for law, values, counts in self.data.rows)
        return np.linalg.inv(sum(parts, np.zeros((len(point), len(point)))))

    def _information(self, law: Distribution, seen: Array, point: Array) -> Array:
        x = sp.Dummy(real=True, integer=law.discrete or None)
        span = Assumptions().assuming(law.support(x)).interval(x)
        low, high = self.data.at([span.inf, span.sup], point)
        nodes, weights = _nodes(low, high, float(np.mean(seen)), discrete=law.discrete)
        density, support = law.density(x), law.support(x)

        def logarithm(at: Array) -> Array:
            columns = ArrayEvaluator({x: nodes, **dict(zip(self.data.parameters, at, strict=True))})
            return np.where(columns(support), columns.log(density), -np.inf)

        masses = np.nan_to_num(np.exp(logarithm(point)) * weights, posinf=0)
        if abs(masses.sum() - 1) > 1e-7:
            raise cannot_check()
        scores = _differences(logarithm, point)[:, masses > 0]
        return scores * masses[masses > 0] @ scores.T

    def standard_error(self, target: sp.Expr) -> float:
        (slopes,) = self.data.slopes([target], self.estimate)
        return float(np.sqrt(slopes @ self.covariance(self.estimate) @ slopes))

    def statistic(self, gaps: Sequence[sp.Expr], method: str) -> NullStatistic:
        if method == SCORE:
            null = self.restricted_estimate(gaps)
            step = self.covariance(null) @ self.score(null)
            squared, sign = self.score(null) @ step, self.data.slopes(gaps, null)[0] @ step
        elif method == LIKELIHOOD:
            squared = max(2 * (self.height(self.estimate) - self.height(self.restricted_estimate(gaps))), 0)
            sign = self.data.at(gaps, self.estimate)[0]
        else:
            missed, slopes = self.data.at(gaps, self.estimate), self.data.slopes(gaps, self.estimate)
            squared = missed @ np.linalg.solve(slopes @ self.covariance(self.estimate) @ slopes.T, missed)
            sign = missed[0]
        if gaps[1:]:
            return NullStatistic(squared, chi_squared_tails(len(gaps)), squared, unsigned=True)
        signed = math.copysign(math.sqrt(abs(squared)), sign)
        return NullStatistic(signed, student_tails(math.inf), squared if method == LIKELIHOOD else signed)


def _nodes(low: float, high: float, centre: float, *, discrete: bool) -> tuple[Array, Array]:
    """Points of a support with their weights: its first whole numbers, or the nodes of a quadrature."""
    if discrete:
        if math.isinf(low) or centre - low > MOST_TOTALS_LISTED:
            raise cannot_check()
        values = np.arange(low, min(high, low + 300 + 30 * (centre - low), low + MOST_TOTALS_LISTED) + 1)
        return values, np.ones(len(values))
    if math.isfinite(high - low):
        return low + (high - low) * HALF_LINE / (1 + HALF_LINE), (high - low) * HALF_LINE_WEIGHTS / (1 + HALF_LINE) ** 2
    if math.isinf(low) and math.isinf(high):
        return np.r_[centre - HALF_LINE, centre + HALF_LINE], np.r_[HALF_LINE_WEIGHTS, HALF_LINE_WEIGHTS]
    end = low if math.isfinite(low) else high
    return end + (centre - end) * HALF_LINE, abs(centre - end) * HALF_LINE_WEIGHTS
