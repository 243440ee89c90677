"""Tests of quantiles and modes."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import sympy as sp

from symprob.checking.basic_questions.densities import estimate_densities
from symprob.checking.comparing import confirmed_by
from symprob.checking.floats.arrays import INFINITIES, float_rows, float_value
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, Point, mean_indicator
from symprob.checking.verdict import TooCoarse, Verdict, refuted, rounded_numeral, undecided
from symprob.exact.logic import compare
from symprob.thresholds.checking import MODE_RIVALS


def check_quantile(oracle: Oracle, value: sp.Expr, level: sp.Expr = sp.S.Half) -> Verdict:
    """The verdict that the distribution function first reaches the level at this value."""
    if value in INFINITIES:
        return _test_infinite_quantile(oracle, value, level)
    size, spread = abs(float_value(value)), oracle.empirical.spread(0)
    margins = [1e-5, 1e-3, oracle.accepted_margin]
    steps = [sp.Rational(f"{margin * min(size or spread, spread):.2g}") for margin in margins]
    events = [("<", value), ("<=", value), *(("<=", value + side * step) for step in steps for side in (-1, 1))]
    before, upto, *around = oracle.estimates(
        [mean_indicator(compare(oracle.names[0], *event)) - level for event in events]
    )
    if upto.sign == -1 or before.sign in (0, 1):
        reached = upto if upto.sign == -1 else before
        return refuted(
            "checking.not_quantile", claimed=value, reached=rounded_numeral(reached.value + float_value(level))
        )
    for margin, short, past in zip(margins, around[::2], around[1::2], strict=True):
        # At an atom the level may be met exactly.
        if short.sign == -1 and (past.sign in (0, 1) or (before.sign == -1 and upto.margin < 1e-6)):
            return confirmed_by(oracle, margin)
    if past.margin > 1e-6:
        found = rounded_numeral(oracle.empirical.quantiles(0, [float_value(level)])[0])
        return Verdict("undecided", TooCoarse(found, float(steps[-1]), margins[-1]))
    return undecided("checking.flat")


def _test_infinite_quantile(oracle: Oracle, value: sp.Expr, level: sp.Expr) -> Verdict:
    """A quantile is finite if the distribution function passes its level at a finite point."""
    side = 1 if value is sp.oo else -1
    beyond = (float_value(level) + (1 if value is sp.oo else 0)) / 2
    point = oracle.exact_value(oracle.empirical.quantiles(0, [beyond])[0] + side * oracle.empirical.spread(0))
    (gap,) = oracle.estimates([mean_indicator(compare(oracle.names[0], "<=", point)) - level])
    if gap.sign == side:
        return refuted("checking.finite_quantile", claimed=value, point=rounded_numeral(float_value(point)))
    return undecided("checking.unsettled")


def check_modes(oracle: Oracle, claimed: Sequence[Point]) -> Verdict:
    """The verdict that these, and no others, are the likeliest joint values."""
    own, margin = float_rows(claimed), None
    if oracle.discrete:
        likeliest = [point for point, _ in oracle.likeliest_values()[: len(claimed) + MODE_RIVALS]]
        rivals = [point for point in likeliest if not np.isclose(own, [*map(float_value, point)], 1e-13).all(1).any()]
        first, *others = map(oracle.mass_at, (*claimed, *rivals))
        gaps = oracle.estimates([other - first for other in others])
    else:
        margin = min(100 * oracle.resolution, 0.25)
        steps = [sp.Rational(f"{margin * oracle.empirical.spread(k):.2g}") for k in range(len(oracle.names))]
        rivals = [
            (*point[:k], point[k] + side * step, *point[k + 1 :])
            for point, (k, step), side in product(claimed, enumerate(steps), (1, -1))
        ]
        top, *heights = estimate_densities(oracle, [*claimed, *rivals])
        gaps = [OracleEstimate(height.value - top.value, (height.margin + top.margin) / 1.5) for height in heights]
    ties, leads = gaps[: len(claimed) - 1], gaps[len(claimed) - 1 :]
    if any(gap.sign for gap in ties) or any(gap.sign in (0, 1) for gap in leads):
        return refuted("checking.not_mode")
    return confirmed_by(oracle, margin) if all(gap.sign == -1 for gap in leads) else undecided("checking.flat")
