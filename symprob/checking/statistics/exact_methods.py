"""The statistics of the exact methods: weighted least squares for normal data, and totals and maxima for the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, float_rows
from symprob.checking.statistics.null_distributions import (
    NullStatistic,
    chi_squared_tails,
    f_tails,
    listed_tails,
    log_gamma,
    student_tails,
)
from symprob.checking.statistics.observations import Observations, cannot_check, finite
from symprob.families.bounded import Uniform
from symprob.families.discrete import Bernoulli, Binomial, Geometric, Poisson
from symprob.families.half_line import Exponential, GammaLaw
from symprob.families.whole_line import Normal
from symprob.thresholds.checking import (
    FEWEST_SAMPLES_SIMULATED,
    MOST_SAMPLES_SIMULATED,
    MOST_TOTALS_LISTED,
    VALUES_PER_DRAW,
)

_SUFFICIENT = (Bernoulli, Binomial, Geometric, Poisson, Exponential, GammaLaw, Uniform)


def _sample_shape(size: float, effort: Effort) -> tuple[int, int]:
    """How many samples of this size are simulated, and the size."""
    count = min(MOST_SAMPLES_SIMULATED, int(VALUES_PER_DRAW * effort.draws / size))
    if count < FEWEST_SAMPLES_SIMULATED or size != int(size):
        raise cannot_check()
    return count, int(size)


def _equally_likely(values: Array) -> tuple[Array, Array]:
    return np.sort(values), np.full(len(values), 1 / len(values))


def _generator() -> np.random.Generator:
    return np.random.default_rng(0)


@dataclass(frozen=True)
class _VarianceClass:
    """The rows whose variances hold the same unknown, with that of the first and its estimate."""

    rows: Array
    variance: sp.Expr
    estimate: float
    freedom: float


class NormalFit:
    """Normal observations whose means are linear in the parameters, fitted by weighted least squares."""

    def __init__(self, data: Observations, effort: Effort) -> None:
        self.data, self.start, self.effort = data, data.starts()[0], effort
        laws = [law for law, values, _ in data.rows for _ in values]
        values, counts = (np.concatenate([row[place] for row in data.rows]) for place in (1, 2))
        means, variances = [law.mean() for law in laws], [law.variance() for law in laws]
        slopes = {mean: data.slopes([mean], self.start)[0] for mean in set(means)}
        self.design = np.array([slopes[mean] for mean in means])
        response = finite(values - data.at(means, self.start) + self.design @ self.start)
        scales = data.at(variances, self.start)
        self.means, self.variances, self.counts = means, variances, counts
        self.is_coefficient = np.any(self.design != 0, axis=0)
        weighted = finite(np.sqrt(counts / scales))
        fitted, _, _, singular = np.linalg.lstsq(self.design * weighted[:, None], response * weighted, rcond=1e-12)
        squares = counts * (response - self.design @ fitted) ** 2 / scales
        self.estimate = np.where(self.is_coefficient, fitted, self.start)
        self.classes = []
        self.weights = counts / scales
        for symbols in dict.fromkeys(frozenset(variance.free_symbols) for variance in variances):
            rows = np.array([variance.free_symbols == symbols for variance in variances])
            freedom = counts[rows].sum() - np.linalg.matrix_rank(self.design[rows]) if symbols else math.inf
            ratio, first = squares[rows].sum() / freedom if symbols else 1.0, int(np.argmax(rows))
            self.classes.append(_VarianceClass(rows, variances[first], ratio * scales[first], freedom))
            self.weights[rows] /= ratio
        is_ill_conditioned = np.any((singular > 1e-14 * singular[0]) & (singular < 1e-4 * singular[0]))
        if is_ill_conditioned or not np.all(self.weights * values**2 < 1e14 * counts):
            raise cannot_check()
        self.covariance = np.linalg.pinv(self.design.T @ (self.design * self.weights[:, None]), rcond=1e-12)

    def refitted(self, truth: Array) -> tuple[Array, list[Array]]:
        """The estimates, and each class's estimated variance, in samples drawn from the model at these parameters."""
        shape = _sample_shape(self.counts.sum(), self.effort)
        rows = np.repeat(np.arange(len(self.counts)), self.counts.astype(int))
        if len(rows) != shape[1]:
            raise cannot_check()
        design, weights = self.design[rows], (self.weights / self.counts)[rows]
        values = _generator().normal(
            self.data.at(self.means, truth)[rows], np.sqrt(self.data.at(self.variances, truth))[rows], shape
        )
        response = values - self.data.at(self.means, self.start)[rows] + design @ self.start
        fitted = response @ (design * weights[:, None] @ self.covariance)
        squares = (response - fitted @ design.T) ** 2 * weights
        ratios = (
            squares[:, c.rows[rows]].sum(1) / c.freedom if math.isfinite(c.freedom) else 1.0 for c in self.classes
        )
        estimates = [c.estimate * ratio for c, ratio in zip(self.classes, ratios, strict=True)]
        return np.where(self.is_coefficient, fitted, self.start), estimates

    def is_about_means(self, gaps: Sequence[sp.Expr]) -> bool:
        others = (x for x, is_mean in zip(self.data.parameters, self.is_coefficient, strict=True) if not is_mean)
        return not sp.Tuple(*gaps).has(*others)

    def statistic(self, gaps: Sequence[sp.Expr]) -> NullStatistic:
        if not self.is_about_means(gaps):
            return self._of_variances(gaps)
        null = self.data.null_point(gaps, self.estimate)
        forms = self.data.slopes(gaps, null)
        spread, missed = forms @ self.covariance @ forms.T, forms @ (self.estimate - null)
        reach = (self.design @ self.covariance @ forms[0]) ** 2 * self.weights
        freedom = spread[0, 0] ** 2 / np.float64(sum(reach[c.rows].sum() ** 2 / c.freedom for c in self.classes))
        first = self.classes[0]

        def signed(truth: Array) -> tuple[Array, Array]:
            fitted, variances = self.refitted(truth)
            parts = (reach[c.rows].sum() * v / c.estimate for c, v in zip(self.classes, variances, strict=True))
            return _equally_likely((fitted - null) @ forms[0] / np.sqrt(sum(parts)))

        # With several variances to estimate, the t law is Welch's approximation.
        exact_at = null if len(self.classes) == 1 else None
        if len(gaps) == 1:
            value = missed[0] / np.sqrt(spread[0, 0])
            # The solver signs it by the linear form inside the gap, of which the gap may be a falling function.
            reported = value if gaps[0].is_polynomial() and sp.total_degree(gaps[0]) == 1 else math.nan
            return NullStatistic(value, student_tails(freedom), reported, outcomes=signed, null=exact_at)
        precision, count = np.linalg.pinv(spread, rcond=1e-10), int(np.linalg.matrix_rank(forms))
        divisor = 1 if math.isinf(first.freedom) else count

        def squared(truth: Array) -> tuple[Array, Array]:
            fitted, variances = self.refitted(truth)
            gap = (fitted - null) @ forms.T
            return _equally_likely((gap @ precision * gap).sum(1) / divisor * first.estimate / variances[0])

        value = missed @ precision @ missed / divisor
        tails = chi_squared_tails(count) if math.isinf(first.freedom) else f_tails(count, first.freedom)
        return NullStatistic(value, tails, value, unsigned=True, outcomes=squared, null=exact_at)

    def _of_variances(self, gaps: Sequence[sp.Expr]) -> NullStatistic:
        null = self.data.null_point(gaps, self.start)
        slopes = self.data.slopes(gaps, null)[0]
        directions = {id(c): self.data.slopes([c.variance], null)[0] @ slopes for c in self.classes}
        top, *others = sorted((c for c in self.classes if directions[id(c)]), key=lambda c: -directions[id(c)])

        def ratio(part: _VarianceClass, variance: Array) -> Array:
            return variance / self.data.at([part.variance], null)[0]

        def combined(estimates: Sequence[Array]) -> Array:
            return ratio(top, estimates[0]) * (1 / ratio(others[0], estimates[1]) if others else top.freedom)

        def outcomes(truth: Array) -> tuple[Array, Array]:
            drawn = dict(zip(map(id, self.classes), self.refitted(truth)[1], strict=True))
            return _equally_likely(combined([drawn[id(c)] for c in (top, *others)]))

        value = combined([part.estimate for part in (top, *others)])
        tails = f_tails(top.freedom, others[0].freedom) if others else chi_squared_tails(top.freedom)
        # Which variance is the numerator depends on how the hypothesis was written.
        return NullStatistic(
            value, tails, math.nan if others else value, directions[id(top)] > 0, outcomes=outcomes, null=null
        )


def correlation_statistic(data: Observations, gaps: Sequence[sp.Expr]) -> NullStatistic:
    """The t statistic of the slope of one component of normal pairs on the other, signed as the gap is."""
    x, y, counts = float_rows((*pair, count) for sample in data.problem.samples for pair, count in sample.counts).T
    (xx, xy), (_, yy) = np.cov(x, y, aweights=counts)
    freedom, covariance = counts.sum() - 2, data.problem.samples[0].variable.law.parameters[1][0][1]
    value = xy / xx / np.sqrt((yy - xy**2 / xx) / freedom / xx)
    rising = data.at([sp.cancel(covariance / gaps[0])], data.starts()[0])[0] > 0
    return NullStatistic(value, student_tails(freedom), value, rising)


def are_normal(data: Observations) -> bool:
    return all(isinstance(sample.variable.law, Normal) for sample in data.problem.samples)


def sufficient_statistic(data: Observations, gaps: Sequence[sp.Expr], effort: Effort) -> NullStatistic:
    """The total or the maximum of observations with one parameter."""
    laws = [law for law, _, _ in data.rows]
    if len(data.parameters) > 1 or not all(isinstance(law, _SUFFICIENT) for law in laws):
        raise cannot_check()
    null = data.null_point(gaps, data.starts()[0])
    sizes = np.array([counts.sum() for _, _, counts in data.rows])
    totals = np.array([values @ counts for _, values, counts in data.rows])
    rising = bool(data.slopes([laws[0].mean()], null)[0] @ data.slopes(gaps, null)[0] > 0)

    def means(point: Array) -> Array:
        return data.at([law.mean() for law in laws], point)

    if isinstance(laws[0], Uniform):
        greatest, end, size = max(values.max() for _, values, _ in data.rows), 2 * means(null)[0], sizes.sum()

        def maxima(truth: Array) -> tuple[Array, Array]:
            return _equally_likely(_generator().uniform(0, 2 * means(truth)[0], _sample_shape(size, effort)).max(1))

        def tails(x: float) -> tuple[float, float]:
            return min(x / end, 1) ** size, 1 - min(x / end, 1) ** size

        return NullStatistic(greatest, tails, greatest, rising, outcomes=maxima, null=null)
    if not laws[0].discrete:
        shapes = data.at([law.shape if isinstance(law, GammaLaw) else sp.S.One for law in laws], null)
        freedom, reported = 2 * shapes @ sizes, totals.sum() if len(set(laws)) == 1 else math.nan

        def scaled(truth: Array) -> tuple[Array, Array]:
            shape, own = _sample_shape(sizes.sum(), effort), np.repeat(np.arange(len(laws)), sizes.astype(int))
            values = _generator().gamma(shapes[own], (means(truth) / shapes)[own], shape)
            return _equally_likely(2 * values @ (shapes / means(null))[own])

        value = 2 * (shapes / means(null)) @ totals
        return NullStatistic(value, chi_squared_tails(freedom), reported, rising, outcomes=scaled, null=null)
    is_endless = isinstance(laws[0], Geometric | Poisson)
    trials = math.inf if is_endless else sizes @ data.at([law.bounds()[1] for law in laws], null)

    def listed(point: Array) -> tuple[Array, Array]:
        if isinstance(laws[0], Geometric):
            return _geometric_masses(means(point)[0], totals.sum())
        return _masses_of_total(trials, sizes @ means(point), totals.sum())

    return NullStatistic(
        totals.sum(), listed_tails(*listed(null)), totals.sum(), rising, outcomes=listed, is_listed=True
    )


def _geometric_masses(mean: float, reach: float) -> tuple[Array, Array]:
    """The masses until well past `reach`."""
    if not 1 < mean < (MOST_TOTALS_LISTED - reach) / 50:
        raise cannot_check()
    k = np.arange(1, reach + 50 * mean)
    return k, (1 - 1 / mean) ** (k - 1) / mean


def _masses_of_total(trials: float, mean: float, reach: float) -> tuple[Array, Array]:
    """The binomial masses or, with infinitely many trials, the Poisson ones until well past `reach`."""
    last = min(trials, 2 * max(mean, reach) + 100)
    if last > MOST_TOTALS_LISTED or not 0 < mean < trials:
        raise cannot_check()
    k = np.arange(last + 1)
    if math.isinf(trials):
        return k, np.exp(k * np.log(mean) - mean - log_gamma(k + 1))
    ways = math.lgamma(trials + 1) - log_gamma(k + 1) - log_gamma(trials - k + 1)
    return k, np.exp(ways + k * np.log(mean / trials) + (trials - k) * np.log1p(-mean / trials))
