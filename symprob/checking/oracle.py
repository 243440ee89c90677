"""What every method of checking offers: functions of means under the model, each with a margin of error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import sympy as sp

from symprob.checking.arrays import Array, Columns, as_float
from symprob.errors import Unsolved
from symprob.exact.balls import number_sign
from symprob.exact.logic import indicator, is_condition

# Above the first share of a sum, the fringe may hide much more beyond it; above the second, the sum is not converging.
_UNSETTLED, _DIVERGENT = 1e-3, 0.25
_STANDARD_ERRORS = 4.5


class Mean(sp.Expr):
    """The expectation of its argument, given the evidence."""

    is_commutative = True
    is_number = False


def chance(event: sp.Basic) -> Mean:
    return Mean(indicator(event))


@dataclass(frozen=True)
class Estimate:
    """A value that is within `margin` of the truth, and is `exact` if that is set. A divergent value is infinite."""

    value: float
    margin: float = 0.0
    exact: sp.Expr | None = None

    def widened(self, bias: float) -> "Estimate":
        return Estimate(self.value, self.margin + bias)

    @property
    def sign(self) -> int | None:
        """The sign, if it is beyond doubt."""
        if self.exact is not None:
            return number_sign(self.exact)
        return int(np.sign(self.value)) if abs(self.value) > 2 * self.margin else None


class Oracle:
    """The joint law of some targets, for which expressions use the symbols `names`.

    `cloud` holds typical values of the targets, a row for each target, and `weights` their probabilities.
    """

    method: ClassVar[str]
    grain: float = 1e-12
    """The relative error that the margin may miss: every batch can put a jump on the same side of a lattice point."""
    demand: float = 0.05
    """The largest relative margin at which this oracle's agreement is accepted."""
    final: bool = True
    """Whether its refutation needs no second opinion."""
    exact: ClassVar[bool] = False
    resolution: float = 0.0
    """The least probability that it can measure closely."""
    log_total: float
    """The logarithm of the evidence's probability, which is 0 if there is none."""
    cloud: Array
    weights: Array

    def __init__(self, targets: Sequence[sp.Basic]) -> None:
        self.targets = [indicator(target) if is_condition(target) else target for target in targets]
        self.names = [sp.Dummy(f"y{place}", real=True) for place in range(len(targets))]
        self.aliases = dict(zip(self.names, self.targets, strict=True))

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        """The values of expressions in `Mean`s."""
        raise NotImplementedError

    def constant(self, number: float) -> sp.Expr:
        """A value from the cloud, to be used in an expression."""
        simple = sp.Rational(number).limit_denominator(10**6)
        return simple if abs(as_float(simple) - number) <= 1e-14 * abs(number) else sp.Rational(number)

    def quantiles(self, place: int, levels: Array) -> Array:
        order = np.argsort(self.cloud[place])
        running = np.cumsum(self.weights[order])
        return self.cloud[place][order][np.searchsorted(running[:-1], np.asarray(levels) * running[-1])]

    def atoms(self) -> list[tuple[tuple[sp.Expr, ...], float]]:
        """The joint values in the cloud with their probabilities, the likeliest first."""
        points, inverse = np.unique(self.cloud.round(11), axis=1, return_inverse=True)
        shares = np.bincount(inverse.ravel(), self.weights)
        sample = np.empty(points.shape[1], int)
        sample[inverse.ravel()] = np.arange(len(self.weights))
        likeliest = np.argsort(-shares)[:300]
        return [(tuple(map(self.constant, self.cloud[:, sample[k]])), shares[k]) for k in likeliest]


def means_in(statistics: Sequence[sp.Expr]) -> list[Mean]:
    return sorted(set().union(*(statistic.atoms(Mean) for statistic in statistics)), key=sp.default_sort_key)


@dataclass(frozen=True)
class Batch:
    """Weighted outcomes of a model."""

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


class Tally:
    """Running totals of the means' terms, over batches that are independent repetitions or one complete listing."""

    def __init__(self, means: list[Mean], top: float) -> None:
        self.means, self.top = means, top
        self.rows: list[Array] = []

    def add(self, batch: Batch) -> None:
        weights = np.exp(batch.log_weights - self.top)
        fringe = np.broadcast_to(batch.fringe, weights.shape)
        row = []
        for quantity in (sp.S.One, *(mean.args[0] for mean in self.means)):
            terms = batch.terms(quantity, self.top)
            jolt = np.abs(terms - weights * terms.sum() / (weights.sum() or 1)).max()
            outer = terms[fringe]
            row.append([terms.sum(), np.abs(terms).sum(), outer.sum(), np.abs(outer).sum(), jolt, weights.max()])
        self.rows.append(row)

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        sums, sizes, drifts, outer, jolts, heaviest = np.moveaxis(np.array(self.rows), 2, 0)
        count, total, size = len(sums), sums[:, 0].sum(), sizes.sum(0)
        if not 0 < total < np.inf or outer[:, 0].sum() > _UNSETTLED * total:
            raise Unsolved("checking.evidence_missed")
        means, share = sums.sum(0) / total, np.nan_to_num(outer.sum(0) / size)
        doubts = (10 * share + 10 * share[0] + 1e-10) * size / total
        if count > 1:
            # What a few more of the most telling outcomes would do, or of outcomes that were never met.
            unmet = np.where(jolts.max(0) <= 1e-12 * heaviest.max() * np.abs(means), heaviest.max(), 0.0)
            doubts += 6 * (jolts.max(0) + unmet * np.maximum(np.abs(means), 1)) / total
        doubts[share > _UNSETTLED] = np.inf
        endless = np.isinf(means) | ((share > _DIVERGENT) & (np.abs(drifts.sum(0)) > 0.999 * outer.sum(0)))
        means = np.where(endless, np.copysign(np.inf, np.where(np.isinf(means), means, drifts.sum(0))), means)
        without_each = (sums.sum(0) - sums) / (total - sums[:, :1]) if count > 1 else means[None]
        nudged = means + np.diag(np.where(np.isfinite(doubts), doubts, np.nan))
        table = Columns(dict(zip(self.means, np.vstack([means, without_each, nudged]).T[1:], strict=True)), 0)
        return [_estimate(np.broadcast_to(table(s), 1 + count + len(means)), count) for s in statistics]


def _estimate(values: Array, count: int) -> Estimate:
    """From a statistic's value, its values with each batch left out, and its values with each mean nudged."""
    jackknife = np.sqrt(count - 1) * values[1 : count + 1].std()
    margin = _STANDARD_ERRORS * jackknife + np.abs(values[count + 1 :] - values[0]).sum()
    return Estimate(float(values[0]), float(margin) if np.isfinite(margin) else np.inf)


def exactly(value: sp.Expr) -> Estimate:
    return Estimate(as_float(value), 0.0, value)
