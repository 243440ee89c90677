"""The intervals on which a function of one unknown increases or decreases, from the sign chart of its derivative."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp

from symprob.errors import Unsolved
from symprob.estimation.maxima.concavity import concave_coordinates
from symprob.estimation.maxima.objective import Objective
from symprob.estimation.maxima.segments import Segment, segments
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_negative
from symprob.exact.derivative import derivative
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import compare
from symprob.exact.roots import SignChart, sign_chart
from symprob.exact.roots.deciding import UndecidedSign
from symprob.exact.roots.implicit_root import implicit_roots
from symprob.exact.roots.isolation import constant_sign, inner_point
from symprob.exact.roots.zeros import continuous_chart
from symprob.thresholds import estimation as thresholds


@dataclass(frozen=True)
class MonotoneSegment(Segment):
    """A point, or an open interval where the derivative has one `sign`; concavity in a coordinate may prove it."""

    sign: int = 0
    concave_in: sp.Expr | None = None


def _with_gamma_functions(formula: sp.Expr) -> sp.Expr:
    """The formula with its binomial coefficients and factorials as functions of real numbers."""

    def rising(start: sp.Expr, count: sp.Expr) -> sp.Expr:
        if count.is_Integer and 0 <= count <= thresholds.MOST_FACTORS_EXPANDED:
            return sp.Mul(*(start + k for k in range(count)))
        return sp.gamma(start + count) / sp.gamma(start)

    def choose(n: sp.Expr, k: sp.Expr) -> sp.Expr:
        k = k if k.is_number else n - k
        return rising(n - k + 1, k) / sp.gamma(k + 1)

    if not formula.has(sp.binomial, sp.RisingFactorial, sp.factorial):
        return formula
    formula = formula.replace(sp.binomial, choose).replace(sp.RisingFactorial, rising)
    return formula.replace(sp.factorial, lambda n: sp.gamma(n + 1))


def monotone_intervals(objective: Objective, *, search: bool) -> list[MonotoneSegment]:
    """The domain from left to right, cut at every corner, pole and stationary point."""
    (x,), found = objective.unknowns, []
    for cell in segments(objective.log, x, objective.domain, objective.ranges):
        inside = objective.ranges.assuming(compare(cell.low, "<", x), compare(x, "<", cell.high))
        formula = _with_gamma_functions(cell.formula)
        if formula != objective.log and not cell.is_point:
            formula = split_logarithms(formula, inside)
        if formula.has(sp.zoo, sp.nan, -sp.oo):
            continue
        if cell.is_point or formula.has(sp.oo):
            found.append(MonotoneSegment(cell.low, cell.high, formula))
            continue
        chart, concave = _derivative_chart(Segment(cell.low, cell.high, formula), x, inside, search)
        for (low, high), sign in zip(pairwise((cell.low, *chart.points, cell.high)), chart.signs, strict=True):
            found.append(MonotoneSegment(low, high, formula, sign, concave))
            if high is not cell.high and high not in chart.poles:
                found.append(MonotoneSegment(high, high, formula))
    ends = {end for run in found if not run.is_point or run.formula.has(sp.oo) for end in (run.low, run.high)}
    return [run for run in found if run.low in ends] if objective.is_density else found


def _derivative_chart(
    cell: Segment, x: sp.Symbol, inside: Assumptions, search: bool
) -> tuple[SignChart, sp.Expr | None]:
    """The derivative's chart, and the coordinate in which the function is concave if that gave it."""
    slope, ranges = derivative(cell.formula, x), inside.without(x)
    failure = Unsolved("maximum.no_formula", equation=compare(slope, "==", 0), unknown=x)
    if any(x in node.free_symbols for node in slope.atoms(sp.Sum, sp.Integral, sp.Derivative)):
        raise failure
    numeric = search and sp.Tuple(slope, cell.low, cell.high).free_symbols == {x}
    # A fraction for each observation makes a polynomial whose roots take far longer to find than those of the sum.
    terms = len(sp.Add.make_args(slope))
    many_fractions = numeric and terms > thresholds.MOST_FRACTIONS_JOINED and slope.is_rational_function()
    if many_fractions and _has_no_pole(slope, inside):
        with suppress(Unsolved):
            return continuous_chart(slope, x, cell.low, cell.high), None
    if sum(node.has(x) for node in slope.atoms(sp.exp)) <= thresholds.MOST_EXPONENTIALS_SOLVED or not search:
        try:
            chart = sign_chart(slope, x, cell.low, cell.high, ranges, search=False)
            return _with_short_roots(chart, slope, x, cell), None
        except UndecidedSign:
            raise
        except Unsolved:
            pass
    if not numeric:
        if sign := constant_sign(slope, x, cell.low, cell.high, ranges):
            return SignChart(signs=(sign,)), None
        raise failure
    if (change := concave_coordinates(cell.formula, (x,), inside)) is not None:
        return continuous_chart(slope, x, cell.low, cell.high, -1), x ** (1 / change[x].as_base_exp()[1])
    # Many terms over one denominator make a numerator too long to work with.
    if terms > thresholds.MOST_TERMS_JOINED and _has_no_pole(slope, inside):
        return continuous_chart(slope, x, cell.low, cell.high), None
    try:
        return sign_chart(slope, x, cell.low, cell.high, ranges), None
    except Unsolved:
        # Apart, the terms may each have a plain sign far out, as those of a mixture do.
        if not _has_no_pole(slope, inside):
            raise
        return continuous_chart(slope, x, cell.low, cell.high), None


def _has_no_pole(slope: sp.Expr, inside: Assumptions) -> bool:
    return all(inside.sign(power.base) for power in slope.atoms(sp.Pow) if is_negative(power.exp))


def _with_short_roots(chart: SignChart, slope: sp.Expr, x: sp.Symbol, cell: Segment) -> SignChart:
    """The chart with roots of a long polynomial as roots of the derivative itself, which is shorter to write."""
    edges, points = (cell.low, *chart.points, cell.high), list(chart.points)
    for k, point in enumerate(chart.points if not sp.Tuple(slope, *edges).free_symbols - {x} else ()):
        long = any(root.poly.degree() > thresholds.HIGHEST_DEGREE_SHOWN for root in point.atoms(sp.CRootOf))
        if long and point not in chart.poles and chart.signs[k] != chart.signs[k + 1]:
            box = sp.Interval.open(inner_point(edges[k], point), inner_point(point, edges[k + 2]))
            (points[k],) = implicit_roots([slope], [x], [box])
    return replace(chart, points=tuple(points))
