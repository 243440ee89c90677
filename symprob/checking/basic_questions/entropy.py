"""Tests of an entropy, a Kullback-Leibler divergence and a cross entropy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import sympy as sp

from symprob.checking.comparing import compare_with_estimate
from symprob.checking.oracles.oracle import Oracle, OracleMean, mean_indicator
from symprob.checking.verdict import Verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import compare
from symprob.families.by_formula import CDF
from symprob.families.listed_laws import Draw, Switch
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def check_entropy(oracle: Oracle, value: sp.Expr, base: sp.Expr = sp.E) -> Verdict:
    """The verdict by the mean of -log f, by the masses of the likeliest values, or by two histograms."""
    if not oracle.exact and (density := _declared_density(oracle.problem, oracle.targets, oracle.names)) is not None:
        (found,) = oracle.estimates([OracleMean(-sp.log(density)) / sp.log(base)])
        return compare_with_estimate(value, found, oracle, 0.0 if oracle.discrete else max(abs(found.value), 1.0))
    if oracle.discrete:
        atoms = [
            (point, share) for point, share in oracle.likeliest_values() if share > 1e-15 or oracle.resolution == 0
        ]
        if 1 - sum(share for _, share in atoms) / oracle.empirical.weights.sum() > 1e-12:
            raise Unsolved("checking.too_large")
        chances = [oracle.mass_at(point) for point, _ in atoms]
        (found,) = oracle.estimates([-sp.Add(*(p * sp.log(p) for p in chances)) / sp.log(base)])
        return compare_with_estimate(value, found, oracle)
    if len(oracle.names) > 1:
        raise Unsolved("checking.no_method")
    if not oracle.effort.exhaustive and len(oracle.problem.variables(*oracle.targets)) > 1:
        raise Unsolved("checking.too_large")
    # A histogram's entropy exceeds the density's, by less as its bins get finer.
    levels = 1 / (1 + np.exp(-np.sinh(np.linspace(-2.8, 2.8, 41))))
    edges = [*map(sp.Rational, np.unique(oracle.empirical.quantiles(0, levels)))]
    fine, coarse = (_histogram_entropy(oracle.names[0], ends) for ends in (edges, [*edges[:-1:2], edges[-1]]))
    found, change = oracle.estimates([(4 * fine - coarse) / 3 / sp.log(base), (coarse - fine) / sp.log(base)])
    return compare_with_estimate(value, found.widened(abs(change.value) + 0.004), oracle, max(abs(found.value), 1.0))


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
        p, q = (_declared_density(oracle.problem, [target], [x]) for target in oracle.targets)
        if p is None or q is None:
            raise Unsolved("checking.no_method")
        statistic = OracleMean(own_weight * sp.log(p) - sp.log(q))
    (found,) = oracle.estimates([statistic / sp.log(base)])
    return compare_with_estimate(value, found, oracle, 0.0 if oracle.exact else max(abs(found.value), 1.0))


def _declared_density(problem: Problem, targets: Sequence[sp.Basic], at: Sequence[sp.Symbol]) -> sp.Expr | None:
    """The density of the targets, if they are one whole draw from a law that nothing alters."""
    first = targets[0]
    if problem != problem.unconditioned or not isinstance(first, Variable) or first.parents:
        return None
    if list(first.siblings) != list(targets) or isinstance(first.law, CDF | Draw | Switch):
        return None
    return first.law.density(sp.Tuple(*at) if len(at) > 1 else at[0])


def _histogram_entropy(name: sp.Symbol, edges: Sequence[sp.Expr]) -> sp.Expr:
    bins = [
        (mean_indicator(compare(name, "<=", b)) - mean_indicator(compare(name, "<=", a)), b - a)
        for a, b in pairwise(edges)
    ]
    return -sp.Add(*(share * sp.log(abs(share) / width + sp.Rational(1, 10**300)) for share, width in bins))
