"""Weighted outcomes in floating point, and the estimates that they give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, Columns
from symprob.checking.oracles.oracle import LOG_TOTAL, Cloud, Estimate, Mean, Oracle
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.model.variables import symbols_in

# Above the first share of a sum, the fringe may hide much more beyond it; above the second, the sum is not converging.
_UNSETTLED, _DIVERGENT = 1e-3, 0.25
_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class Batch:
    """Weighted outcomes of a model, and which of them lie on the `fringe` beyond which nothing was looked at."""

    columns: Columns
    log_weights: Array
    fringe: Array

    def terms(self, quantity: sp.Expr, top: float) -> Array:
        """What each outcome adds to the mean, on a scale where the weight e^top is 1."""
        weights = np.exp(self.log_weights - top)
        terms = weights * self.columns(quantity)
        if np.isfinite(terms).all():
            return terms
        size, sign = self.columns.logs(quantity)
        terms = np.where(self.log_weights == -np.inf, 0.0, sign * np.exp(self.log_weights - top + size))
        # Rounding can put a point exactly on a pole, or just outside a function's domain.
        spoilt = np.isnan(terms) | (size == np.inf)
        return np.where(spoilt & (self.fringe | (weights < 1e-13)), 0.0, terms)


class Approximate(Oracle):
    """An oracle that works on batches. The weights in each total the probability of the evidence."""

    unseen = 0.0
    """The probability of a region that it may miss altogether."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.plans, self.aliases = subject.plans, dict(zip(self.names, self.targets, strict=True))
        self.rounding = max(plan.rounding for plan in self.plans)
        if self.rounding > _UNSETTLED:
            raise Unsolved("checking.too_large")

    def drawn(self) -> Batch:
        """A batch, which shares only its atoms with the one before."""
        raise NotImplementedError

    def joined(self, batches: Sequence[Batch]) -> Batch:
        """The outcomes of several batches as one."""

        def column(parts: Iterable[Array]) -> Array:
            return np.concatenate(
                [np.broadcast_to(x, b.log_weights.shape) for x, b in zip(parts, batches, strict=True)]
            )

        if len(batches) == 1:
            return batches[0]
        known = {symbol: column(b.columns(symbol) for b in batches) for symbol in symbols_in(*self.targets)}
        weighed = column(b.log_weights for b in batches), column(b.fringe for b in batches)
        return Batch(Columns(known | self.aliases), *weighed)

    def nothing_fits(self) -> Unsolved:
        """What it means that no outcome fits the evidence."""
        return Unsolved("checking.evidence_missed" if any(plan.loose for plan in self.plans) else "checking.impossible")

    def _cloud(self) -> Cloud:
        batch = self.drawn()
        if (top := batch.log_weights.max(initial=-np.inf)) == -np.inf:
            raise self.nothing_fits()
        weights = np.exp(batch.log_weights - top)
        values = np.array([np.broadcast_to(batch.columns(name), weights.shape) for name in self.names])
        usable = (weights > 1e-30) & np.isfinite(values).all(0)
        if not usable.any():
            raise Unsolved("checking.unsettled")
        return Cloud(values[:, usable], weights[usable] / weights.sum(), top + np.log(weights.sum()))

    @cached_property
    def cloud(self) -> Cloud:
        return self._cloud()

    @cached_property
    def atomic_share(self) -> float:
        again = np.all([*map(np.isin, self.cloud.values, self._cloud().values)], 0)
        return float(self.cloud.weights[again].sum())

    def tallied(
        self, statistics: Sequence[sp.Expr], means: Sequence[Mean], batches: Iterable[Batch], errors: Array = 0.0
    ) -> list[Estimate]:
        """The statistics from independent batches, or from one whose sums have these relative `errors`."""
        quantities = [sp.S.One, *(mean.args[0] for mean in means)]
        tops, rows = zip(*(_sums(batch, quantities) for batch in batches), strict=True)
        if max(tops) == -np.inf:
            raise self.nothing_fits()
        scaled = np.array(rows) * np.exp(np.array(tops) - max(tops))[:, None, None]
        whole, *variants = _variants(scaled, errors + self.rounding + 1e-14 * abs(max(tops)), self.unseen).T
        log_total = max(tops) + np.log(whole * scaled[:, 0, 0].mean())
        table = Columns({LOG_TOTAL: log_total, **dict(zip(means, variants, strict=True))}, 0)
        return [_estimate(np.broadcast_to(table(s), 1 + len(rows) + len(quantities)), len(rows)) for s in statistics]


def _sums(batch: Batch, quantities: Sequence[sp.Expr]) -> tuple[float, Array]:
    """The batch's greatest weight, and on that scale the sums that `_variants` reads, a row for each quantity."""
    if (top := batch.log_weights.max(initial=-np.inf)) == -np.inf:
        return top, np.zeros((len(quantities), 8))
    weights = np.exp(batch.log_weights - top)
    fringe, shares, rows = np.broadcast_to(batch.fringe, weights.shape), weights / weights.sum(), []
    for quantity in quantities:
        terms = batch.terms(quantity, top)
        total, outer = terms.sum(), terms[fringe]
        jolt = np.abs(terms - shares * total).max()
        sizes = np.abs(terms)
        squares = np.nansum(np.where(weights > 0, sizes / weights * sizes, 0))
        rows.append([total, sizes.sum(), squares, outer.sum(), np.abs(outer).sum(), jolt, 1.0, np.count_nonzero(terms)])
    return top, rows


def _variants(rows: Array, errors: Array, unseen: float) -> Array:
    """The means; then the means with each batch left out; then the means with each moved by the doubt about it.

    The first column, which would be the mean of 1, has the total weight as a share of its estimate.
    """
    sums, sizes, squares, drifts, outer, jolts, heaviest, counts = np.moveaxis(rows, 2, 0)
    total, size = sums[:, 0].sum(), sizes.sum(0)
    if not outer[:, 0].sum() <= _UNSETTLED * total:
        raise Unsolved("checking.evidence_missed")
    means, share = sums.sum(0) / total, np.nan_to_num(outer.sum(0) / size)
    relative = 10 * share + errors
    doubts = (relative + relative[0] + 1e-10) * size / total
    # A quantity that is zero on every outcome tried may not be so beyond the fringe.
    doubts += (size == 0) * outer[:, 0].sum() / total
    if len(rows) > 1:
        # What a few more of the most telling outcomes would do, or of outcomes that were never met.
        unmet = np.where(jolts.max(0) <= 1e-12 * heaviest.max() * np.abs(means), heaviest.max(), 0.0)
        doubts += 6 * (jolts.max(0) + unmet * np.maximum(np.abs(means), 1)) / total
        # A sum that comes from a rare region may come as much from another, at the same size of the quantity.
        height = np.nan_to_num(squares.sum(0) / size)
        doubts += np.where(size < unseen * total * height, unseen * height, 0.0)
        # Where one outcome in a crowd bears much of a sum, those never met may bear far more.
        doubts[jolts.max(0) > size * np.maximum(0.01, 100 / counts.sum(0))] = np.inf
    doubts[share > _UNSETTLED] = np.inf
    endless = np.isinf(means) | ((share > _DIVERGENT) & (np.abs(drifts.sum(0)) > 0.999 * outer.sum(0)))
    means = np.where(endless, np.copysign(np.inf, np.where(np.isinf(means), means, drifts.sum(0))), means)
    without_each = (sums.sum(0) - sums) / (total - sums[:, :1]) if len(rows) > 1 else means[None]
    if len(rows) > 1:
        without_each[:, 0] = (1 - sums[:, 0] / total) * len(rows) / (len(rows) - 1)
    return np.vstack([means, without_each, means + np.diag(np.where(np.isfinite(doubts), doubts, np.nan))])


def _estimate(values: Array, count: int) -> Estimate:
    """From a statistic's values at the variants of its means."""
    jackknife = np.sqrt(count - 1) * values[1 : count + 1].std()
    margin = _STANDARD_ERRORS * jackknife + np.abs(values[count + 1 :] - values[0]).sum()
    return Estimate(float(values[0]), float(margin) if np.isfinite(margin) else np.inf)
