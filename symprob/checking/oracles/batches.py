"""Means from batches of weighted outcomes in floating point, with margins from the jackknife and from the tails."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.oracle import LOG_TOTAL, EmpiricalLaw, Oracle, OracleEstimate, OracleMean
from symprob.checking.plans.subject import Subject
from symprob.checking.verdict import NothingFits
from symprob.errors import Unsolved
from symprob.model.variables import symbols_in

# Above the first share of a sum, the fringe may hide much more beyond it; above the second, the sum is not converging.
_UNSETTLED, _DIVERGENT = 1e-3, 0.25
_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class OutcomeBatch:
    """Weighted outcomes of a model, and which of them lie on the `fringe` beyond which nothing was looked at."""

    columns: ArrayEvaluator
    log_weights: Array
    fringe: Array

    def terms(self, quantity: sp.Expr, top: float) -> Array:
        """What each outcome adds to the mean, on a scale where the weight e^top is 1."""
        weights = np.exp(self.log_weights - top)
        terms = weights * self.columns(quantity)
        if np.isfinite(terms).all():
            return terms
        size, sign = self.columns.log_and_sign(quantity)
        terms = np.where(self.log_weights == -np.inf, 0.0, sign * np.exp(self.log_weights - top + size))
        # Rounding can put a point exactly on a pole, or just outside a function's domain.
        spoilt = np.isnan(terms) | (size == np.inf)
        return np.where(spoilt & (self.fringe | (weights < 1e-13)), 0.0, terms)


class FloatOracle(Oracle):
    """An oracle that works on batches. The weights in each total the probability of the evidence."""

    unseen = 0.0
    """The probability of a region that it may miss altogether."""
    rounding = 0.0
    """The relative error of the weights."""

    def draw_batch(self) -> OutcomeBatch:
        """A batch, which shares only its atoms with the one before."""
        raise NotImplementedError

    def nothing_fits(self) -> Unsolved:
        """What it means that no outcome fits the evidence."""
        return Unsolved("checking.evidence_missed")

    def _draw_cloud(self) -> EmpiricalLaw:
        batch = self.draw_batch()
        if (top := batch.log_weights.max(initial=-np.inf)) == -np.inf:
            raise self.nothing_fits()
        weights = np.exp(batch.log_weights - top)
        values = np.array([np.broadcast_to(batch.columns(name), weights.shape) for name in self.names])
        usable = (weights > 1e-30) & np.isfinite(values).all(0)
        if not usable.any():
            raise Unsolved("checking.unsettled")
        return EmpiricalLaw(values[:, usable], weights[usable] / weights.sum(), top + np.log(weights.sum()))

    @cached_property
    def empirical(self) -> EmpiricalLaw:
        return self._draw_cloud()

    @cached_property
    def atomic_share(self) -> float:
        again = np.all([*map(np.isin, self.empirical.values, self._draw_cloud().values)], 0)
        return float(self.empirical.weights[again].sum())

    def estimates_from(
        self,
        statistics: Sequence[sp.Expr],
        means: Sequence[OracleMean],
        batches: Iterable[OutcomeBatch],
        errors: Array = 0.0,
    ) -> list[OracleEstimate]:
        """The statistics from independent batches, or from one whose sums have these relative `errors`."""
        quantities = [sp.S.One, *(mean.args[0] for mean in means)]
        tops, rows = zip(*(_batch_sums(batch, quantities) for batch in batches), strict=True)
        if max(tops) == -np.inf:
            raise self.nothing_fits()
        scaled = np.array(rows) * np.exp(np.array(tops) - max(tops))[:, None, None]
        whole, *variants = _perturbed_means(scaled, errors + self.rounding + 1e-14 * abs(max(tops)), self.unseen).T
        log_total = max(tops) + np.log(whole * scaled[:, 0, 0].mean())
        table = ArrayEvaluator({LOG_TOTAL: log_total, **dict(zip(means, variants, strict=True))}, 0)
        size = 1 + len(rows) + len(quantities)
        return [_jackknife_estimate(np.broadcast_to(table(statistic), size), len(rows)) for statistic in statistics]


class PlannedOracle(FloatOracle):
    """An oracle whose batches come from the subject's plans."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.plans, self.aliases = subject.plans, dict(zip(self.names, self.targets, strict=True))
        self.rounding = max(plan.rounding for plan in self.plans)
        if self.rounding > _UNSETTLED:
            raise Unsolved("checking.too_large")

    def concatenate(self, batches: Sequence[OutcomeBatch]) -> OutcomeBatch:
        """The outcomes of several batches as one."""
        if len(batches) == 1:
            return batches[0]

        def column(parts: Iterable[Array]) -> Array:
            pairs = zip(parts, batches, strict=True)
            return np.concatenate([np.broadcast_to(part, batch.log_weights.shape) for part, batch in pairs])

        known = {symbol: column(b.columns(symbol) for b in batches) for symbol in symbols_in(*self.targets)}
        log_weights, fringe = column(b.log_weights for b in batches), column(b.fringe for b in batches)
        return OutcomeBatch(ArrayEvaluator(known | self.aliases), log_weights, fringe)

    def nothing_fits(self) -> Unsolved:
        return super().nothing_fits() if any(plan.loose for plan in self.plans) else NothingFits()


class _Sums(NamedTuple):
    """Totals of the terms that a batch adds to one mean. A size is a total of moduli."""

    total: Array
    size: Array
    squares: Array
    fringe_total: Array
    fringe_size: Array
    greatest_influence: Array
    greatest_weight: Array
    nonzero_terms: Array


def _batch_sums(batch: OutcomeBatch, quantities: Sequence[sp.Expr]) -> tuple[float, Array]:
    """The logarithm of the batch's greatest weight, and on that scale the `_Sums` of each quantity."""
    if (top := batch.log_weights.max(initial=-np.inf)) == -np.inf:
        return top, np.zeros((len(quantities), len(_Sums._fields)))
    weights = np.exp(batch.log_weights - top)
    fringe, shares, rows = np.broadcast_to(batch.fringe, weights.shape), weights / weights.sum(), []
    for quantity in quantities:
        terms = batch.terms(quantity, top)
        total, outer = terms.sum(), terms[fringe]
        influence = np.abs(terms - shares * total).max()
        sizes = np.abs(terms)
        squares = np.nansum(np.where(weights > 0, sizes / weights * sizes, 0))
        count = np.count_nonzero(terms)
        rows.append(_Sums(total, sizes.sum(), squares, outer.sum(), np.abs(outer).sum(), influence, 1.0, count))
    return top, rows


def _perturbed_means(rows: Array, errors: Array, unseen: float) -> Array:
    """The means; then the means with each batch left out; then the means with each moved by the doubt about it.

    The first column, which would be the mean of 1, has the total weight as a share of its estimate.
    """
    batches, count = _Sums(*np.moveaxis(rows, 2, 0)), len(rows)
    pooled, sums = _Sums(*rows.sum(0).T), batches.total
    total, size = pooled.total[0], pooled.size
    if not pooled.fringe_size[0] <= _UNSETTLED * total:
        raise Unsolved("checking.evidence_missed")
    means, share = pooled.total / total, np.nan_to_num(pooled.fringe_size / size)
    relative = 10 * share + errors
    doubts = (relative + relative[0] + 1e-10) * size / total
    # A quantity that is zero on every outcome tried may not be so beyond the fringe.
    doubts[size == 0] += pooled.fringe_size[0] / total
    if count > 1:
        # What a few more of the most telling outcomes would do, or of outcomes that were never met.
        influence, heaviest = batches.greatest_influence.max(0), batches.greatest_weight.max()
        unmet = np.where(influence <= 1e-12 * heaviest * np.abs(means), heaviest, 0.0)
        doubts += 6 * (influence + unmet * np.maximum(np.abs(means), 1)) / total
        # A sum that comes from a rare region may come as much from another, at the same size of the quantity.
        height = np.nan_to_num(pooled.squares / size)
        doubts += np.where(size < unseen * total * height, unseen * height, 0.0)
        # Where one outcome in a crowd bears much of a sum, those never met may bear far more.
        doubts[influence > size * np.maximum(0.01, 100 / pooled.nonzero_terms)] = np.inf
    doubts[share > _UNSETTLED] = np.inf
    one_signed = np.abs(pooled.fringe_total) > 0.999 * pooled.fringe_size
    divergent = (share > _DIVERGENT) & one_signed & ~np.isinf(means)
    means[divergent] = np.copysign(np.inf, pooled.fringe_total[divergent])
    without_each = means[None]
    if count > 1:
        without_each = (pooled.total - sums) / (total - sums[:, :1])
        without_each[:, 0] = (1 - sums[:, 0] / total) * count / (count - 1)
    return np.vstack([means, without_each, means + np.diag(np.where(np.isfinite(doubts), doubts, np.nan))])


def _jackknife_estimate(values: Array, count: int) -> OracleEstimate:
    """A statistic and its margin, from its values at the `_perturbed_means` of `count` batches."""
    jackknife = np.sqrt(count - 1) * values[1 : count + 1].std()
    margin = _STANDARD_ERRORS * jackknife + np.abs(values[count + 1 :] - values[0]).sum()
    return OracleEstimate(float(values[0]), float(margin) if np.isfinite(margin) else np.inf)
