"""Tests of probabilities, moments, tables, entropies and independence."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np
import sympy as sp

from symprob.checking.comparing import compared, confirmed, rounded
from symprob.checking.oracle import Mean, Oracle, chance
from symprob.checking.verdict import Verdict, refuted, undecided, weakest
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare


def _covariance(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return Mean(first * second) - Mean(first) * Mean(second)


# Each question as a function of means, from its targets and points.
STATISTICS: dict[str, Callable[..., sp.Expr]] = {
    "P": Mean,
    "E": Mean,
    "mgf": lambda x, t: Mean(sp.exp(t * x)),
    "cdf": lambda x, point: chance(compare(x, "<=", point)),
    "Var": lambda x: _covariance(x, x),
    "SD": lambda x: sp.sqrt(_covariance(x, x)),
    "Cov": _covariance,
    "Corr": lambda x, y: _covariance(x, y) / sp.sqrt(_covariance(x, x) * _covariance(y, y)),
}


def moment(oracle: Oracle, value: sp.Expr, points: Sequence[sp.Expr], kind: str) -> Verdict:
    names = oracle.names
    if kind in ("Var", "SD", "Cov", "Corr"):
        # Centring keeps the errors of the means from swamping their difference.
        names = [name - oracle.constant(oracle.quantiles(k, [0.5])[0]) for k, name in enumerate(names)]
    sizes = [Mean(abs(name)) for name in names] if value == 0 and kind in ("E", "Cov") else []
    found, *scales = oracle.estimates([STATISTICS[kind](*names, *points), *sizes])
    if kind in ("Var", "SD") and value is sp.oo and np.isnan(found.value):
        (found,) = oracle.estimates([Mean(names[0] ** 2)])
    verdict = compared(value, found, oracle, np.prod([scale.value for scale in scales]) / 2 if scales else 0.0)
    # A pole where the density is tiny makes a mean infinite, and no sampling sees it.
    poles = any(_has_pole(target) for target in oracle.targets) or kind == "mgf"
    unseen = value.is_infinite and found.exact is None and (poles or not 0 < found.margin < 1e-3 * abs(found.value))
    return undecided("checking.unsettled") if unseen and not verdict else verdict


def _has_pole(quantity: sp.Expr) -> bool:
    return quantity.has(sp.tan) or any(not power.exp.is_nonnegative for power in quantity.atoms(sp.Pow))


def at(oracle: Oracle, point: Sequence[sp.Expr]) -> sp.Expr:
    """The probability that the targets take these values."""
    return chance(all_of(compare(name, "==", value) for name, value in zip(oracle.names, point, strict=True)))


def table(oracle: Oracle, value: sp.Dict) -> Verdict:
    rows = [(key if isinstance(key, sp.Tuple) else (key,), share) for key, share in value.items()]
    rows.sort(key=lambda row: (-row[1].evalf(), str(row[0])))
    chosen = rows[:: len(rows) // 150 + 1]
    *found, whole = oracle.estimates([*(at(oracle, point) for point, _ in chosen), Mean(sp.S.One)])
    yardstick = float(rows[0][1])
    verdicts = [
        compared(share, estimate, oracle, yardstick) for (_, share), estimate in zip(chosen, found, strict=True)
    ]
    return weakest([*verdicts, compared(sp.Add(*(share for _, share in rows)), whole, oracle)])


def is_atomic(oracle: Oracle) -> bool:
    """Whether the targets are discrete."""
    return oracle.resolution == 0 or np.unique(oracle.cloud, axis=1).shape[1] < oracle.cloud.shape[1] / 8


def entropy(oracle: Oracle, value: sp.Expr, points: Sequence[sp.Expr]) -> Verdict:
    unit = sp.log(points[0]) if points else 1
    if is_atomic(oracle):
        atoms = [(point, share) for point, share in oracle.atoms() if share > 1e-15 or oracle.resolution == 0]
        if 1 - sum(share for _, share in atoms) / oracle.weights.sum() > 1e-12:
            raise Unsolved("checking.too_large")
        chances = [at(oracle, point) for point, _ in atoms]
        (found,) = oracle.estimates([-sp.Add(*(p * sp.log(p) for p in chances)) / unit])
        return compared(value, found, oracle)
    if len(oracle.names) > 1:
        raise Unsolved("checking.no_method")
    # A histogram's entropy exceeds the density's, by less as its bins get finer.
    edges = [*map(sp.Rational, np.unique(oracle.quantiles(0, 1 / (1 + np.exp(-np.sinh(np.linspace(-2.8, 2.8, 41)))))))]
    fine, coarse = (_histogram_entropy(oracle.names[0], ends) / unit for ends in (edges, [*edges[:-1:2], edges[-1]]))
    found, change = oracle.estimates([(4 * fine - coarse) / 3, coarse - fine])
    return compared(value, found.widened(abs(change.value) + 0.004), oracle, max(abs(found.value), 1.0))


def _histogram_entropy(name: sp.Symbol, edges: Sequence[sp.Expr]) -> sp.Expr:
    bins = [(chance(compare(name, "<=", b)) - chance(compare(name, "<=", a)), b - a) for a, b in pairwise(edges)]
    return -sp.Add(*(share * sp.log(abs(share) / width + sp.Rational(1, 10**300)) for share, width in bins))


def _cells(oracle: Oracle, place: int, most: int) -> list[sp.Basic]:
    """Events that split a target's values: one for each value if they are few."""
    name, values = oracle.names[place], np.unique(oracle.cloud[place])
    if len(values) <= most:
        return [compare(name, "==", oracle.constant(value)) for value in values]
    levels = np.arange(1, min(most, 4)) / min(most, 4)
    cuts = [-sp.oo, *map(oracle.constant, np.unique(oracle.quantiles(place, levels))), sp.oo]
    return [all_of([compare(name, ">", low), compare(name, "<=", high)]) for low, high in pairwise(cuts)]


def independence(oracle: Oracle, value: sp.Basic) -> Verdict:
    count = len(oracle.names)
    if count > 8:
        raise Unsolved("checking.too_large")
    most = max(2, int((150 if oracle.resolution == 0 else 30) ** (1 / count)))
    splits = [_cells(oracle, place, most) for place in range(count)]
    gaps = oracle.estimates([chance(all_of(cell)) - sp.Mul(*map(chance, cell)) for cell in product(*splits)])
    witness = next((gap for gap in gaps if gap.sign), None)
    if witness is not None:
        return refuted("checking.dependent", gap=rounded(witness.value)) if value else confirmed(oracle)
    complete = all(gap.sign == 0 for gap in gaps) and all(len(np.unique(row)) <= most for row in oracle.cloud)
    if complete:
        return confirmed(oracle) if value else refuted("checking.independent")
    if oracle.exact:
        raise Unsolved("checking.too_large")
    if value and max(gap.margin for gap in gaps) < oracle.demand / 5:
        return confirmed(oracle)
    return undecided("checking.no_witness")
