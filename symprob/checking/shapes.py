"""Tests of densities, distribution functions, whole laws, quantiles and modes."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symprob.checking.arrays import Columns, as_float
from symprob.checking.comparing import compared, confirmed, rounded
from symprob.checking.moments import at, is_atomic, table
from symprob.checking.oracle import Estimate, Mean, Oracle, chance
from symprob.checking.verdict import Verdict, refuted, undecided, weakest
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, compare, indicator, substituted
from symprob.families import FAMILIES
from symprob.families.distribution import Family
from symprob.families.vectors import MultivariateNormal, Vector

Point = tuple[sp.Expr, ...]
_LEVELS = (0.031, 0.23, 0.47, 0.71, 0.953)


def _short(number: float, step: float) -> sp.Rational:
    """A short decimal within a small part of `step` of the number, but not a round one."""
    unit = sp.Integer(10) ** int(np.floor(np.log10(step)) - 2)
    return (round(number / float(unit)) + sp.Rational(1, 8)) * unit


def _spread(oracle: Oracle, place: int) -> float:
    low, high = oracle.quantiles(place, [0.25, 0.75])
    return float(high - low or np.ptp(oracle.quantiles(place, [0.001, 0.999])) or 1)


def _abscissas(oracle: Oracle, formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Typical values of a single target, and a point in each piece of the formula that has none of them."""
    spread, typical = _spread(oracle, 0), oracle.quantiles(0, _LEVELS)
    found = [*map(oracle.constant, np.unique(typical))] if is_atomic(oracle) else [_short(t, spread) for t in typical]
    # A float may lie on either side of the irrational atom that it stands for.
    found = [x if oracle.exact or x.q <= 10**6 else x + abs(x) / 10**9 for x in found]
    trials = typical[2] + spread * np.sinh(np.linspace(-4, 4, 801))
    grid = Columns({x: np.r_[[*map(as_float, found)], trials]})
    sides = np.array([grid(r) for r in formula.atoms(Relational) if r.free_symbols == {x}], bool)
    pieces = np.unique(sides, axis=1, return_inverse=True)[1].ravel() if len(sides) else np.zeros(1)
    for piece in sorted(set(pieces[len(found) :]) - set(pieces[: len(found)]))[:8]:
        inside = trials[pieces[-len(trials) :] == piece]
        found.append(_short(inside[len(inside) // 2], spread))
    return found


def _typical_points(oracle: Oracle, formula: sp.Expr, symbols: Sequence[sp.Symbol]) -> list[Point]:
    if len(symbols) == 1:
        return [(x,) for x in _abscissas(oracle, formula, symbols[0])]
    chosen = np.searchsorted(np.cumsum(oracle.weights), np.array(_LEVELS) * oracle.weights.sum())
    if is_atomic(oracle):
        return [tuple(map(oracle.constant, oracle.cloud[:, k])) for k in chosen]
    return [tuple(_short(x, _spread(oracle, place)) for place, x in enumerate(oracle.cloud[:, k])) for k in chosen]


def _width(oracle: Oracle, place: int, x: float) -> sp.Rational:
    """How wide a window at `x` must be for the oracle to measure its probability."""
    share = oracle.resolution ** (1 / len(oracle.names)) / len(oracle.names) ** 0.5
    distance, spread = np.abs(oracle.cloud[place] - x), _spread(oracle, place)
    order = np.argsort(distance)
    near = distance[order][min(np.searchsorted(np.cumsum(oracle.weights[order]), 2 * share), len(order) - 1)]
    return sp.Rational(f"{np.clip(near, 1e-6 * spread, 4 * share * spread):.2g}")


def _kernels(name: sp.Symbol, x: sp.Expr, width: sp.Expr) -> list[sp.Expr]:
    """From four windows around `x`: a weight whose mean is the density, and two whose means bound its bias."""
    edges = [x + step * width for step in range(-2, 3)]
    a, b, c, d = (
        indicator(all_of([compare(edges[k], "<", name), compare(name, "<=", edges[k + 1])])) / width for k in range(4)
    )
    return [(7 * (b + c) - a - d) / 12, (3 * b - a - 3 * c + d) / 2, (b + c - a - d) / 6]


def densities(oracle: Oracle, points: Sequence[Point]) -> list[Estimate]:
    """The joint density of the targets, or their mass if they are discrete, at each point."""
    if is_atomic(oracle):
        return oracle.estimates([at(oracle, point) for point in points])
    statistics = []
    for point in points:
        kernels = [_kernels(oracle.names[k], x, _width(oracle, k, as_float(x))) for k, x in enumerate(point)]
        main = [kernel[0] for kernel in kernels]
        biases = [[*main[:k], kernels[k][kind], *main[k + 1 :]] for k, kind in product(range(len(point)), (1, 2))]
        statistics += [Mean(sp.Mul(*factors)) for factors in (main, *biases)]
    found, size = oracle.estimates(statistics), 1 + 2 * len(oracle.names)
    groups = [found[start : start + size] for start in range(0, len(found), size)]
    return [main.widened(sum(abs(bias.value) for bias in biases) / 2) for main, *biases in groups]


def _pointwise(
    oracle: Oracle, formula: sp.Expr, arguments: Point, measure: Callable[[Oracle, Sequence[Point]], list[Estimate]]
) -> Verdict:
    """The verdict on a function, at the arguments that are numbers and at typical values of those that are symbols."""
    if not any(argument.is_Symbol for argument in arguments):
        found = measure(oracle, [arguments])[0]
        return compared(formula, found, oracle, 0.0 if formula else 0.1 / _spread(oracle, 0))
    points = [
        tuple(x if argument.is_Symbol else argument for argument, x in zip(arguments, point, strict=True))
        for point in _typical_points(oracle, formula, arguments)
    ]
    estimates = measure(oracle, points)
    typical = float(np.median([estimate.value for estimate in estimates[: len(_LEVELS)]]))
    verdicts = []
    for point, found in zip(points, estimates, strict=True):
        place = dict(zip(arguments, point, strict=True))
        verdict = compared(substituted(formula, place), found, oracle, found.value + typical)
        verdicts.append(verdict or verdict.at(place))
    # A window that straddles a corner or a jump decides nothing, which the other points make up for.
    decided = [verdict for verdict in verdicts if verdict.status != "undecided"]
    verdict = weakest(decided if 3 * len(decided) >= 2 * len(verdicts) else verdicts)
    return verdict.unproved()


def density(oracle: Oracle, value: sp.Expr, points: Point) -> Verdict:
    if value is sp.oo:
        # No window is narrow enough to tell a pole from a high peak.
        return undecided("checking.unsettled")
    return _pointwise(oracle, value, points, densities)


def cdf(oracle: Oracle, value: sp.Expr, points: Point) -> Verdict:
    def levels(oracle: Oracle, places: Sequence[Point]) -> list[Estimate]:
        return oracle.estimates([chance(compare(oracle.names[0], "<=", x)) for (x,) in places])

    return _pointwise(oracle, value, points, levels)


def law(oracle: Oracle, value: sp.Basic) -> Verdict:
    """The verdict on a table, a named law, or a formula in one symbol for each target."""
    if isinstance(value, sp.Dict):
        return table(oracle, value)
    if isinstance(value, AppliedUndef):
        family = FAMILIES[value.name]
        named = family.of(*value.args) if issubclass(family, Family) else family(*value.args)
        if named.discrete != is_atomic(oracle):
            return undecided("checking.no_method")
        if isinstance(named, Vector):
            return _marginals(oracle, named)
        x = sp.Dummy(real=True)
        whole = compare(x, "==", sp.floor(x)) if named.discrete else sp.true
        return density(oracle, Choice(all_of([named.support(x), whole]), named.density(x), 0), (x,))
    symbols = sorted(value.free_symbols, key=lambda symbol: symbol.name)
    if len(symbols) != len(oracle.names):
        raise Unsolved("checking.no_method")
    if len(symbols) == 1 and abs(Columns({symbols[0]: np.float64(1e12)})(value) - 1) < 0.01:
        return cdf(oracle, value, tuple(symbols))
    if is_atomic(oracle):
        value = Choice(all_of(compare(k, "==", sp.floor(k)) for k in symbols), value, 0)
    by_name = {symbol.name.lower(): symbol for symbol in symbols}
    matched = [by_name.get(str(target).lower()) for target in oracle.targets]
    return density(oracle, value, tuple(symbols if None in matched else matched))


def _marginals(oracle: Oracle, joint: Vector) -> Verdict:
    """The verdict on the first two moments of a named joint law, which fix its parameters."""
    claims = []
    for (i, x), (j, y) in product(enumerate(oracle.names), repeat=2):
        own = joint.marginal(i)
        if i == j:
            claims += [(own.mean(), Mean(x)), (own.variance(), Mean((x - own.mean()) ** 2))]
        elif i < j and isinstance(joint, MultivariateNormal):
            claims.append((joint.covariance[i, j], Mean((x - own.mean()) * y)))
    found = oracle.estimates([statistic for _, statistic in claims])
    return weakest(compared(claim[0], estimate, oracle) for claim, estimate in zip(claims, found, strict=True))


def quantile(oracle: Oracle, value: sp.Expr, level: sp.Expr) -> Verdict:
    if not value.is_finite and value.is_infinite:
        raise Unsolved("checking.no_method")
    name, spread = oracle.names[0], _spread(oracle, 0)
    step = sp.Rational(f"{oracle.demand * min(abs(as_float(value)) or spread, spread):.2g}")
    events = [("<", value), ("<=", value), ("<=", value - step), ("<=", value + step)]
    before, upto, short, past = oracle.estimates([chance(compare(name, *event)) - level for event in events])
    if upto.sign == -1 or before.sign in (0, 1):
        reached = upto if upto.sign == -1 else before
        return refuted("checking.not_quantile", claimed=value, reached=rounded(reached.value + as_float(level)))
    # At an atom the level may be met exactly.
    reaches = past.sign in (0, 1) or (before.sign == -1 and upto.margin < 1e-8)
    return confirmed(oracle) if short.sign == -1 and reaches else undecided("checking.flat")


def mode(oracle: Oracle, claimed: Sequence[Point]) -> Verdict:
    """The verdict that these, and no others, are the likeliest joint values."""
    if is_atomic(oracle):
        own = np.array([[*map(as_float, point)] for point in claimed])
        rivals = [p for p, _ in oracle.atoms()[:40] if not np.isclose(own, [*map(as_float, p)], 1e-13).all(1).any()]
        first, *others = (at(oracle, point) for point in (*claimed, *rivals))
        gaps = oracle.estimates([other - first for other in others])
    else:
        steps = [sp.Rational(f"{0.25 * _spread(oracle, k):.2g}") for k in range(len(oracle.names))]
        rivals = [
            (*point[:k], point[k] + side * step, *point[k + 1 :])
            for point, (k, step), side in product(claimed, enumerate(steps), (1, -1))
        ]
        top, *heights = densities(oracle, [*claimed, *rivals])
        gaps = [Estimate(height.value - top.value, (height.margin + top.margin) / 1.5) for height in heights]
    ties, leads = gaps[: len(claimed) - 1], gaps[len(claimed) - 1 :]
    if any(gap.sign for gap in ties) or any(gap.sign in (0, 1) for gap in leads):
        return refuted("checking.not_mode")
    return confirmed(oracle) if all(gap.sign == -1 for gap in leads) else undecided("checking.flat")
