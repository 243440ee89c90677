"""The test of independence."""

from itertools import product

import numpy as np
import sympy as sp

from symprob.checking.comparing import confirmed_by
from symprob.checking.oracles.oracle import Oracle, mean_indicator
from symprob.checking.verdict import Verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare
from symprob.thresholds.checking import (
    INDEPENDENCE_CELLS_LISTED,
    INDEPENDENCE_CELLS_SAMPLED,
    INDEPENDENT_QUANTITIES,
)


def _marginal_events(oracle: Oracle, place: int, most: int) -> list[sp.Basic]:
    """Events about a target: one for each value if they are few, and otherwise that it is below each quartile."""
    name, values = oracle.names[place], np.unique(oracle.empirical.values[place])
    if len(values) <= most:
        return [compare(name, "==", oracle.exact_value(value)) for value in values]
    levels = np.arange(1, min(most, 4)) / min(most, 4)
    cuts = np.unique(oracle.empirical.quantiles(place, levels))
    return [compare(name, "<=" if cut < values[-1] else "<", oracle.exact_value(cut)) for cut in cuts]


def check_independence(oracle: Oracle, value: sp.Basic) -> Verdict:
    """The verdict by comparing joint probabilities with the products of their marginal ones."""
    count = len(oracle.names)
    if count > INDEPENDENT_QUANTITIES:
        raise Unsolved("checking.too_large")
    cells = INDEPENDENCE_CELLS_SAMPLED if oracle.resolution else INDEPENDENCE_CELLS_LISTED
    most = max(2, int(cells ** (1 / count)))
    splits = [_marginal_events(oracle, place, most) for place in range(count)]
    gaps = oracle.estimates(
        [mean_indicator(all_of(cell)) - sp.Mul(*map(mean_indicator, cell)) for cell in product(*splits)]
    )
    witness = next((gap for gap in gaps if gap.sign), None)
    if witness is not None:
        return refuted("checking.dependent", gap=rounded_numeral(witness.value)) if value else confirmed_by(oracle)
    complete = all(gap.sign == 0 for gap in gaps) and all(
        len(np.unique(row)) <= most for row in oracle.empirical.values
    )
    if complete:
        return confirmed_by(oracle) if value else refuted("checking.independent")
    if oracle.exact:
        raise Unsolved("checking.too_large")
    margin = max(gap.margin for gap in gaps)
    return (
        confirmed_by(oracle, margin)
        if value and margin < oracle.accepted_margin / 5
        else undecided("checking.no_witness")
    )
