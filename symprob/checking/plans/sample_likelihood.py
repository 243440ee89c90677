"""The likelihood of a sample, in floating point."""

from dataclasses import replace

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.checking.plans.conditional_laws import BranchingLaw, CdfLaw, ConditionalLaw, DensityLaw
from symprob.checking.plans.stage import stages_of
from symprob.errors import Unsolved
from symprob.exact.constants import ceiling, is_infinite, maximum, minimum
from symprob.exact.logic import Choice, closure, substituted
from symprob.families.distribution import components_of
from symprob.model.data.row_law import columns_of
from symprob.model.data.samples import Sample


class SampleLikelihood:
    """A sample, ready to weigh any values of its parameters."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.stages = [
            replace(stage, source=_with_closed_support(stage.source))
            for stage in stages_of(columns_of(sample.variable))
        ]
        table = float_rows((*components_of(value), count) for value, count in sample.counts).reshape(
            -1, len(self.stages) + 1
        )
        *self.values, self.counts = table[table[:, -1] > 0].T[..., None]

    def log_likelihood(self, columns: ArrayEvaluator) -> Array:
        seen = columns.with_values(dict(zip(columns_of(self.sample.variable), self.values, strict=True)))
        heights = sum(stage.source.log_density(seen, seen(stage.variable)) for stage in self.stages)
        total = (heights * self.counts).sum(0)
        for event, count in self.sample.censored:
            if count != 0:
                total = total + float_value(count) * self._log_censored(event, columns)
        return total

    def _log_censored(self, event: sp.Basic, columns: ArrayEvaluator) -> Array:
        """The logarithm of the probability of a censored or grouped observation, such as X > 4 or 2 < X ≤ 4."""
        variable, source = self.sample.variable, self.stages[0].source
        is_upper_tail = event.is_Relational and ">" in event.rel_op
        if isinstance(source, DensityLaw) and source.discrete and not is_infinite(source.low):
            below, last = event.negated if is_upper_tail else event, maximum(*(e.rhs for e in event.atoms(Relational)))
            head = np.nan_to_num(
                columns(sp.Sum(Choice(below, source.density, 0), (variable, source.low, ceiling(last))))
            )
            return np.log(1 - head if is_upper_tail else head)
        if source.discrete:
            values, log_weights, _ = source.list_values(columns)
            return np.log((np.exp(log_weights) * columns.with_values({variable: values})(event)).sum(0))
        if isinstance(event, sp.And):
            # Of the two ways to take a difference of tails, that of the smaller tails loses fewer digits.
            tails = np.array(np.broadcast_arrays(*(self._log_censored(bound, columns) for bound in event.args)))
            beyond = np.array(
                np.broadcast_arrays(*(self._log_censored(bound.negated, columns) for bound in event.args))
            )
            outer, inner = tails.min(0), np.where(tails[0] <= tails[1], beyond[1], beyond[0])
            return np.where(inner < outer, outer + np.log1p(-np.exp(inner - outer)), -np.inf)
        own, other = (_tail_probability(source, event.rhs, above=side in event.rel_op) for side in "><")
        size, sign = columns.log_and_sign(own)
        # The integral over one tail may not settle where that over the other does.
        size = np.where(np.isnan(size), np.log1p(-columns(other)), size) if np.isnan(size).any() else size
        return np.where(sign < 0, -np.inf, size)


def _with_closed_support(source: ConditionalLaw) -> ConditionalLaw:
    """The source with the ends of its support included, as an observation finds it."""
    if not isinstance(source, DensityLaw) or source.discrete or source.family or not isinstance(source.density, Choice):
        return source
    return replace(source, density=Choice(closure(source.density.condition), source.density.then, 0))


def _tail_probability(source: ConditionalLaw, limit: sp.Expr, *, above: bool) -> sp.Expr:
    if isinstance(source, BranchingLaw):
        return Choice(source.condition, *(_tail_probability(side, limit, above=above) for side in source.sides))
    if isinstance(source, CdfLaw):
        below = substituted(source.cdf, {source.variable: limit})
    elif isinstance(source, DensityLaw):
        inside = minimum(maximum(limit, source.low), source.high)
        below = source.family.cdf(inside) if source.family else None
        if below is None:
            ends = (inside, source.high) if above else (source.low, inside)
            return sp.Integral(source.density, (source.variable, *ends))
    else:
        raise Unsolved("checking.no_method")
    return 1 - below if above else below
