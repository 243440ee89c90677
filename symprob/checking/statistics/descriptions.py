"""The test of a descriptive statistic: it is found again from its definition, in floating point."""

import numpy as np
import sympy as sp

from symprob.checking.verdict import Verdict, agrees, refuted, rounded_numeral, undecided
from symprob.model.data.data_set import DataSet, Description

_MARGIN = 1e-9


def check_description(claim: Description, value: sp.Basic) -> Verdict:
    """The verdict on the value, within a margin that is relative to the size of the data."""
    if claim.data[0].summary:
        return undecided("checking.no_method")
    found = _recalculated(claim)
    claimed = np.array(sorted(value) if isinstance(value, sp.Set) else [value], float)
    scale = max(1.0, *(abs(float(x)) for data in claim.data for x in data.values))
    if len(found) == len(claimed) and np.allclose(found, claimed, _MARGIN, _MARGIN * scale):
        return agrees("descriptive.checked", None)
    return refuted("checking.other_result", claimed=value, found=rounded_numeral(found[0]))


def _recalculated(claim: Description) -> list[float]:
    data, name = claim.data[0], claim.name
    (x, weights), y = np.array(data.rows, float).T, np.array(claim.data[-1].values, float)
    if name == "mode":
        values, places = np.unique(x, return_inverse=True)
        heights = np.bincount(places, weights) / (np.ptp(np.array(data.classes, float), 1) if data.classes else 1)
        return list(values[np.isclose(heights, heights.max(), 1e-13, 0)])
    if name in ("median", "quantile", "IQR"):
        spread = _quantile(data, sp.Rational(3, 4)) - _quantile(data, sp.Rational(1, 4))
        return [spread if name == "IQR" else _quantile(data, claim.level)]
    (xx, xy), (_, yy) = np.cov(x, y, ddof=int(name.startswith("sample")), fweights=weights.astype(int))
    others = {"mean": np.average(x, weights=weights), "Corr": xy / np.sqrt(xx * yy)}
    others |= {"min": x[weights > 0].min(), "max": x[weights > 0].max()}
    return [others.get(name, np.sqrt(xx) if name in ("SD", "sample_sd") else xy)]


def _quantile(data: DataSet, level: sp.Expr) -> float:
    x, weights = np.array(sorted(data.rows), float).T
    reached, place = np.cumsum(weights), float(level * data.size)
    first, last = np.searchsorted(reached, place, "left"), np.searchsorted(reached, place, "right")
    if not data.classes:
        return float(x[first] + x[last]) / 2
    return float(
        np.interp(place, [reached[first] - weights[first], reached[first]], np.array(data.classes[first], float))
    )
