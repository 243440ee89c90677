"""Tests of probability tables, of entropy, and of independence."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import sympy as sp

from symprob.checking.comparing import compare_with_estimate, confirmed_by
from symprob.checking.floats.arrays import as_point, float_value
from symprob.checking.oracles.oracle import Oracle, OracleMean, mean_indicator
from symprob.checking.verdict import Verdict, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare
from symprob.families.by_formula import CDF
from symprob.families.listed_laws import Draw, Switch
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.checking import (
    INDEPENDENCE_CELLS_LISTED,
    INDEPENDENCE_CELLS_SAMPLED,
    INDEPENDENT_QUANTITIES,
    TABLE_ROWS,
)


def check_table(oracle: Oracle, value: sp.Dict) -> Verdict:
    """The verdict on the rows, or on a selection of them if they are many, and on their total."""
    rows = [(as_point(key), share) for key, share in value.items()]
    rows.sort(key=lambda row: sp.default_sort_key(row[0]))
    chosen = rows if oracle.exact else rows[:: len(rows) // TABLE_ROWS + 1]
    *found, whole = oracle.estimates([*(oracle.mass_at(point) for point, _ in chosen), OracleMean(sp.S.One)])
    # A simulation measures only the likelier rows closely.
    yardstick = max(float_value(share) for _, share in rows) if oracle.resolution else 0.0
    verdicts = [
        compare_with_estimate(row[1], estimate, oracle, yardstick) for row, estimate in zip(chosen, found, strict=True)
    ]
    return joint_verdict([*verdicts, compare_with_estimate(sp.Add(*(share for _, share in rows)), whole, oracle)])


def check_entropy(oracle: Oracle, value: sp.Expr, base: sp.Expr = sp.E) -> Verdict:
    """The verdict by the mean of -log f, by the masses of the likeliest values, or by two histograms."""
    if not oracle.exact and (density := declared_density(oracle.problem, oracle.targets, oracle.names)) is not None:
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


def declared_density(problem: Problem, targets: Sequence[sp.Basic], at: Sequence[sp.Symbol]) -> sp.Expr | None:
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
