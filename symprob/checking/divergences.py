"""The test of a Kullback-Leibler divergence or a cross entropy."""

import sympy as sp

from symprob.checking.comparing import compare_with_estimate
from symprob.checking.oracles.oracle import Oracle, OracleMean, mean_indicator
from symprob.checking.tables_entropy_independence import declared_density
from symprob.checking.verdict import Verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import compare


def check_divergence(oracle: Oracle, value: sp.Expr, base: sp.Expr, *, own_weight: int) -> Verdict:
    """The verdict by the two laws' masses, or by the mean of the logarithms of their declared densities."""
    if value is sp.oo:
        return undecided("checking.no_method")
    x = oracle.names[0]
    if oracle.exact:
        values = {row[0] for row in oracle.outcomes.table}  # type: ignore[attr-defined]
        masses = [[mean_indicator(compare(name, "==", point)) for name in oracle.names] for point in values]
        statistic = sp.Add(*(p * (own_weight * sp.log(p) - sp.log(q)) for p, q in masses))
    else:
        p, q = (declared_density(oracle.problem, [target], [x]) for target in oracle.targets)
        if p is None or q is None:
            raise Unsolved("checking.no_method")
        statistic = OracleMean(own_weight * sp.log(p) - sp.log(q))
    (found,) = oracle.estimates([statistic / sp.log(base)])
    return compare_with_estimate(value, found, oracle, 0.0 if oracle.exact else max(abs(found.value), 1.0))
