"""Tests of densities, distribution functions and named distributions, at typical points."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symprob.checking.basic_questions.tables import check_table
from symprob.checking.comparing import compare_with_estimate
from symprob.checking.floats.arrays import ArrayEvaluator, float_value
from symprob.checking.floats.inert_numbers import inert_if_large
from symprob.checking.instances.trial_points import substitute_by_name
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, OracleMean, Point, mean_indicator
from symprob.checking.verdict import Verdict, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.constants import floor
from symprob.exact.logic import Choice, all_of, compare, indicator
from symprob.families import FAMILIES
from symprob.families.distribution import Family
from symprob.families.vectors import MultivariateNormal, Vector
from symprob.thresholds.checking import AREA_NODES, BOX_NODES, DENSITY_PIECES

_LEVELS = (0.031, 0.23, 0.47, 0.71, 0.953)
_BOX_LEVELS = (0.01, 0.31, 0.67, 0.99)
# An oracle with a coarser resolution tests a density by its areas.
_FINE_RESOLUTION = 1e-3


def _levels(oracle: Oracle) -> Sequence[float]:
    """The levels of the quantiles at which a function is tested."""
    return _LEVELS if oracle.effort.exhaustive else _LEVELS[::2]


def _short_decimal(number: float, step: float) -> sp.Rational:
    """A short decimal within a small part of `step` of the number, but not a round one."""
    unit = sp.Integer(10) ** int(np.floor(np.log10(step)) - 2)
    return (round(number / float(unit)) + sp.Rational(1, 8)) * unit


def _test_points(oracle: Oracle, formula: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Typical values of a single target, and a point in each piece of the formula that has none of them."""
    spread, typical = oracle.empirical.spread(0), oracle.empirical.quantiles(0, _levels(oracle))
    found = (
        [*map(oracle.exact_value, np.unique(typical))]
        if oracle.discrete
        else [_short_decimal(t, spread) for t in typical]
    )
    # A float may lie on either side of the irrational atom that it stands for.
    found = [x if oracle.exact or x.q <= 10**6 else x + abs(x) / 10**9 for x in found]
    trials = np.median(typical) + spread * np.sinh(np.linspace(-4, 4, 801))
    grid = ArrayEvaluator({x: np.r_[[*map(float_value, found)], trials]})
    sides = np.array([grid(r) for r in formula.atoms(Relational) if r.free_symbols == {x}], bool)
    pieces = np.unique(sides, axis=1, return_inverse=True)[1].ravel() if len(sides) else np.zeros(1)
    for piece in sorted(set(pieces[len(found) :]) - set(pieces[: len(found)]))[:DENSITY_PIECES]:
        inside = trials[pieces[-len(trials) :] == piece]
        found.append(_short_decimal(inside[len(inside) // 2], spread))
    return found


def _typical_points(oracle: Oracle, formula: sp.Expr, symbols: Sequence[sp.Symbol]) -> list[Point]:
    if len(symbols) == 1:
        return [(x,) for x in _test_points(oracle, formula, symbols[0])]
    rows = oracle.empirical.rows_at_quantiles(0, _levels(oracle))
    if oracle.discrete:
        return [tuple(map(oracle.exact_value, row)) for row in rows]
    return [tuple(_short_decimal(x, oracle.empirical.spread(place)) for place, x in enumerate(row)) for row in rows]


def _bandwidth(oracle: Oracle, place: int, x: float) -> sp.Rational:
    """How wide a window at `x` must be for the oracle to measure its probability."""
    share = oracle.resolution ** (1 / len(oracle.names)) / len(oracle.names) ** 0.5
    distance, spread = np.abs(oracle.empirical.values[place] - x), oracle.empirical.spread(place)
    order = np.argsort(distance)
    near = distance[order][min(np.searchsorted(np.cumsum(oracle.empirical.weights[order]), 2 * share), len(order) - 1)]
    return sp.Rational(f"{np.clip(near, 1e-6 * spread, 4 * share * spread):.2g}")


def _between(name: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Basic:
    return all_of([compare(low, "<", name), compare(name, "<=", high)])


def _kernels(name: sp.Symbol, x: sp.Expr, width: sp.Expr) -> list[sp.Expr]:
    """From four windows around `x`: a weight whose mean is the density, and two whose means bound its bias."""
    edges = [x + step * width for step in range(-2, 3)]
    a, b, c, d = (indicator(_between(name, low, high)) / width for low, high in pairwise(edges))
    return [(7 * (b + c) - a - d) / 12, (3 * b - a - 3 * c + d) / 2, (b + c - a - d) / 6]


def estimate_densities(oracle: Oracle, points: Sequence[Point]) -> list[OracleEstimate]:
    """Kernel estimates of the joint density of the targets, or their mass if they are discrete, at each point."""
    if oracle.discrete:
        return oracle.estimates([oracle.mass_at(point) for point in points])
    statistics = []
    for point in points:
        kernels = [_kernels(oracle.names[k], x, _bandwidth(oracle, k, float_value(x))) for k, x in enumerate(point)]
        main = [kernel[0] for kernel in kernels]
        biases = [[*main[:k], kernels[k][kind], *main[k + 1 :]] for k, kind in product(range(len(point)), (1, 2))]
        statistics += [OracleMean(sp.Mul(*factors)) for factors in (main, *biases)]
    found, size = oracle.estimates(statistics), 1 + 2 * len(oracle.names)
    groups = [found[start : start + size] for start in range(0, len(found), size)]
    bounds = [(main, sum(abs(bias.value) for bias in biases) / 2) for main, *biases in groups]
    # Beside a pole or a jump, the windows do not bound their own bias.
    return [main.widened(bias if bias <= main.margin + 0.05 * main.value else np.inf) for main, bias in bounds]


def _test_pointwise(
    oracle: Oracle,
    formula: sp.Expr,
    arguments: Point,
    measure: Callable[[Oracle, Sequence[Point]], list[OracleEstimate]],
) -> Verdict:
    """The verdict on a function, at the arguments that are numbers and at typical values of those that are symbols."""
    if not any(argument.is_Symbol for argument in arguments):
        found = measure(oracle, [arguments])[0]
        return compare_with_estimate(formula, found, oracle, 0.0 if formula else 0.1 / oracle.empirical.spread(0))
    points = [
        tuple(x if argument.is_Symbol else argument for argument, x in zip(arguments, point, strict=True))
        for point in _typical_points(oracle, formula, arguments)
    ]
    estimates = measure(oracle, points)
    typical = float(np.median([estimate.value for estimate in estimates[: len(_levels(oracle))]]))
    verdicts = []
    for point, found in zip(points, estimates, strict=True):
        place = {symbol: x for symbol, x in zip(arguments, point, strict=True) if symbol.is_Symbol}
        verdict = compare_with_estimate(substitute_by_name(formula, place), found, oracle, found.value + typical)
        verdicts.append(verdict or verdict.at(place))
    return _verdict_of_most(verdicts)


def _verdict_of_most(verdicts: Sequence[Verdict]) -> Verdict:
    """The joint verdict if two tests in three decide; those near a corner or a jump do not."""
    decided = [verdict for verdict in verdicts if verdict.status != "undecided"]
    return joint_verdict(decided if 3 * len(decided) >= 2 * len(verdicts) else verdicts).unproved()


def check_density(oracle: Oracle, value: sp.Expr, *points: sp.Expr) -> Verdict:
    if value is sp.oo:
        # No window is narrow enough to tell a pole from a high peak.
        return undecided("checking.unsettled")
    if len(points) == 1 and points[0].is_Symbol and oracle.resolution > _FINE_RESOLUTION and not oracle.discrete:
        return _test_areas(oracle, value, points[0])
    verdict = _test_pointwise(oracle, value, points, estimate_densities)
    is_surface = len(set(points)) == 2 and all(point.is_Symbol for point in points) and not oracle.discrete
    if verdict.status == "undecided" and is_surface:
        return _test_volumes(oracle, value, points) or verdict
    return verdict


def _test_volumes(oracle: Oracle, formula: sp.Expr, symbols: Point) -> Verdict:
    """The verdict on a joint density by its volumes over boxes. A pole may escape the grid, so it cannot refute."""
    edges = ([*map(sp.Rational, oracle.empirical.quantiles(place, _BOX_LEVELS))] for place in (0, 1))
    boxes = list(product(*map(pairwise, edges)))
    events = (all_of(_between(name, *side) for name, side in zip(oracle.names, box, strict=True)) for box in boxes)
    midpoints, verdicts = (np.arange(BOX_NODES) + 0.5) / BOX_NODES, []
    for box, found in zip(boxes, oracle.estimates([*map(mean_indicator, events)]), strict=True):
        grid = np.meshgrid(*(float(a) + float(b - a) * midpoints for a, b in box))
        heights = ArrayEvaluator({x: nodes.ravel() for x, nodes in zip(symbols, grid, strict=True)})(formula)
        volume = np.mean(heights) * np.prod([float(b - a) for a, b in box])
        if not np.isfinite(volume):
            return undecided("checking.no_evaluation", expression=formula)
        claimed, widened = sp.Rational(f"{volume:.6g}"), found.widened(volume / BOX_NODES)
        verdicts.append(compare_with_estimate(claimed, widened, oracle, 0.2 + found.value))
    return joint_verdict(verdicts).unproved()


def _test_areas(oracle: Oracle, formula: sp.Expr, x: sp.Symbol) -> Verdict:
    """The verdict on a density by its areas between typical values, which samples measure better than heights."""
    ends = [*map(sp.Rational, oracle.empirical.quantiles(0, [0.002, 0.998])), *_test_points(oracle, formula, x)]
    spans = list(pairwise(sorted(set(ends))))
    name, verdicts = oracle.names[0], []
    shares = oracle.estimates([mean_indicator(_between(name, a, b)) for a, b in spans])
    for (a, b), found in zip(spans, shares, strict=True):
        angles = np.pi * (np.arange(AREA_NODES) + 0.5) / AREA_NODES
        nodes = float(a) + float(b - a) * (1 - np.cos(angles)) / 2
        heights = ArrayEvaluator({x: nodes})(formula)
        terms = heights * np.sin(angles) * float(b - a) * np.pi / 2 / AREA_NODES
        if not np.isfinite(terms).all():
            return undecided("checking.no_evaluation", expression=formula)
        # The second differences are large only at a jump or a pole.
        doubt = np.abs(np.diff(terms, 2)).sum()
        verdict = compare_with_estimate(
            sp.Rational(f"{terms.sum():.6g}"), found.widened(doubt), oracle, 0.2 + found.value
        )
        if verdict.status == "refuted":
            # Terms that nearly cancel, as they do beside a removable point, are lost in floating point.
            at_a, at_b, *true = (
                float_value(substitute_by_name(formula, {x: sp.Rational(point)})) for point in (a, b, *nodes)
            )
            # The support may begin between the last node and an end.
            if not heights.any() and max(at_a, at_b) > 0:
                continue
            # And a spike at an end may hold its area beyond the last node.
            if not np.allclose(heights, true) or max(at_a, at_b) * float(b - a) > AREA_NODES**2:
                return undecided("checking.no_evaluation", expression=formula)
            words = {
                "low": rounded_numeral(float(a)),
                "high": rounded_numeral(float(b)),
                "claimed": rounded_numeral(terms.sum()),
            }
            return refuted("checking.other_area", **words, found=rounded_numeral(found.value))
        verdicts.append(verdict)
    return _verdict_of_most(verdicts)


def check_cdf(oracle: Oracle, value: sp.Expr, *points: sp.Expr) -> Verdict:
    def levels(oracle: Oracle, places: Sequence[Point]) -> list[OracleEstimate]:
        return oracle.estimates([mean_indicator(compare(oracle.names[0], "<=", x)) for (x,) in places])

    return _test_pointwise(oracle, value, points, levels)


def check_distribution(oracle: Oracle, value: sp.Basic) -> Verdict:
    """The verdict on a table, a named law, or a formula in one symbol for each target."""
    if isinstance(value, sp.Dict):
        return check_table(oracle, value)
    if isinstance(value, AppliedUndef):
        family = FAMILIES[value.name]
        named = family.of(*value.args) if issubclass(family, Family) else family(*value.args)
        if named.discrete != oracle.discrete:
            return undecided("checking.no_method")
        if isinstance(named, Vector):
            return _test_joint_moments(oracle, named)
        x = sp.Dummy(real=True)
        inert = named.with_parameters(tuple(inert_if_large(named.parameters)))
        whole = compare(x, "==", floor(x)) if named.discrete else sp.true
        return check_density(oracle, Choice(all_of([named.support(x), whole]), inert.density(x), 0), x)
    symbols = sorted(value.free_symbols, key=lambda symbol: symbol.name)
    if len(symbols) != len(oracle.names):
        raise Unsolved("checking.no_method")
    if len(symbols) == 1 and abs(ArrayEvaluator({symbols[0]: np.float64(1e12)})(value) - 1) < 0.01:
        return check_cdf(oracle, value, *symbols)
    if oracle.discrete:
        value = Choice(all_of(compare(k, "==", floor(k)) for k in symbols), value, 0)
    lettered = {symbol.name.lower(): symbol for symbol in symbols}
    matched = [lettered.get(str(target).lower()) for target in oracle.targets]
    return check_density(oracle, value, *(symbols if None in matched else matched))


def _test_joint_moments(oracle: Oracle, joint: Vector) -> Verdict:
    """The verdict on the first two moments of a named joint law, which fix its parameters."""
    claims = []
    for (i, x), (j, y) in product(enumerate(oracle.names), repeat=2):
        own = joint.marginal(i)
        if i == j:
            claims += [(own.mean(), OracleMean(x)), (own.variance(), OracleMean((x - own.mean()) ** 2))]
        elif i < j and isinstance(joint, MultivariateNormal):
            claims.append((joint.covariance[i, j], OracleMean((x - own.mean()) * y)))
    found = oracle.estimates([statistic for _, statistic in claims])
    return joint_verdict(
        compare_with_estimate(claim[0], estimate, oracle) for claim, estimate in zip(claims, found, strict=True)
    )
