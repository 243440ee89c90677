"""The test of a probability table."""

import sympy as sp

from symprob.checking.comparing import compare_with_estimate
from symprob.checking.floats.arrays import float_value
from symprob.checking.oracles.oracle import Oracle, OracleMean
from symprob.checking.verdict import Verdict, joint_verdict
from symprob.families.distribution import components_of
from symprob.thresholds.checking import (
    TABLE_ROWS,
)


def check_table(oracle: Oracle, value: sp.Dict) -> Verdict:
    """The verdict on the rows, or on a selection of them if they are many, and on their total."""
    rows = [(components_of(key), share) for key, share in value.items()]
    rows.sort(key=lambda row: sp.default_sort_key(row[0]))
    chosen = rows if oracle.exact else rows[:: len(rows) // TABLE_ROWS + 1]
    *found, whole = oracle.estimates([*(oracle.mass_at(point) for point, _ in chosen), OracleMean(sp.S.One)])
    # A simulation measures only the likelier rows closely.
    yardstick = max(float_value(share) for _, share in rows) if oracle.resolution else 0.0
    verdicts = [
        compare_with_estimate(row[1], estimate, oracle, yardstick) for row, estimate in zip(chosen, found, strict=True)
    ]
    return joint_verdict([*verdicts, compare_with_estimate(sp.Add(*(share for _, share in rows)), whole, oracle)])
