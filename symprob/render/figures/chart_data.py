"""Charts: a graph, a bar chart or a probability tree reduced to floating-point points and typeset labels."""

import math
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp

from symprob.derivation.figures import Bars, Diagram, Figure, Graph, TreeBranch
from symprob.derivation.formula import phrase, show
from symprob.errors import Unsolved
from symprob.exact.constants import is_number
from symprob.exact.digits import decimal
from symprob.render.figures.curve_sampling import CurveSampler, Points
from symprob.render.layout.numerals import in_decimals
from symprob.render.typeset.boxes import EMPTY, Box
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import CURVE_POINTS, LOG_LIKELIHOOD_DEPTH, MOST_NAMED_BARS


@dataclass(frozen=True)
class Trace:
    """One curve of a plot, or one set of stems if it is `discrete`."""

    label: Box
    points: Points
    discrete: bool = False


@dataclass(frozen=True)
class Plot:
    """Traces, shown over a `window` of abscissas and between two `heights`.

    `marks` are abscissas to point out, and `names` stand in for the axis's numbers.
    """

    abscissa: Box
    traces: tuple[Trace, ...]
    window: tuple[float, float]
    heights: tuple[float, float]
    marks: tuple[tuple[float, Box], ...] = ()
    names: tuple[tuple[float, Box], ...] = ()


@dataclass(frozen=True)
class Fork:
    """A node of a probability tree, with the probability of the branch to it."""

    outcome: Box
    chance: Box
    branches: tuple["Fork", ...]


@dataclass(frozen=True)
class StateGraph:
    """The states of a transition diagram, and each move by the places of its two ends, with its probability."""

    states: tuple[Box, ...]
    moves: tuple[tuple[int, int, Box], ...]


Chart = Plot | Fork | StateGraph


def chart_of(figure: Figure, composer: Typesetter) -> Chart:
    if isinstance(figure, Graph):
        return _curve_plot(figure, composer)
    if isinstance(figure, Bars):
        return _bar_plot(figure, composer)
    if isinstance(figure, Diagram):
        moves = ((arrow.tail, arrow.head, composer.box(show(arrow.probability))) for arrow in figure.arrows)
        return StateGraph(tuple(map(composer.box, figure.states)), tuple(moves))
    return Fork(EMPTY, EMPTY, _forks(figure.branches, composer))


def _forks(branches: tuple[TreeBranch, ...], composer: Typesetter) -> tuple[Fork, ...]:
    return tuple(
        Fork(composer.box(branch.outcome), composer.box(show(branch.probability)), _forks(branch.branches, composer))
        for branch in branches
    )


def _float(value: sp.Expr) -> float:
    return float(decimal(value, 17))


def _bar_plot(bars: Bars, composer: Typesetter) -> Plot:
    numeric = all(is_number(value) for value, _ in bars.heights)
    places = [_float(value) if numeric else float(place) for place, (value, _) in enumerate(bars.heights)]
    points = sorted(zip(places, (_float(height) for _, height in bars.heights), strict=True))
    bottom, top = min(0, *(height for _, height in points)), max(0, *(height for _, height in points))
    if len(points) > CURVE_POINTS and numeric:
        seen = [point for point in points if point[1] >= top / 1000]
        # Of stems that stand too close to tell apart, the tallest is drawn.
        run = math.ceil(len(seen) / CURVE_POINTS)
        points = [max(seen[start : start + run], key=lambda point: point[1]) for start in range(0, len(seen), run)]
    named = not numeric or (len(points) <= MOST_NAMED_BARS and all(value.is_Integer for value, _ in bars.heights))
    names = ((place, composer.box(show(value))) for place, (value, _) in zip(places, bars.heights, strict=True))
    trace, window = Trace(composer.box(bars.label), points, True), (points[0][0], points[-1][0])
    return Plot(EMPTY, (trace,), window, (bottom, top), names=tuple(names) if named else ())


def _curve_plot(graph: Graph, composer: Typesetter) -> Plot:
    marks = [_float(mark) for mark in graph.marks]
    samplers = [CurveSampler(curve, graph.variable, marks) for curve in graph.curves]
    whole = [sampler for sampler in samplers if not sampler.curve.is_part]
    low, high = _window(whole, _float(graph.domain.start), _float(graph.domain.end), marks)
    traces, bottom, top = [], 0.0, -math.inf
    for sampler in samplers:
        curve, points = sampler.curve, sampler.points_between(low, high, CURVE_POINTS)
        if not points:
            raise Unsolved("render.no_heights", curve=curve.label)
        points = _with_unit_area(points) if curve.relative and samplers[1:] else points
        points = [point for point in points if point[1] or not (curve.is_part and curve.discrete)]
        top = top if curve.is_part else max(top, sampler.ceiling(points))
        # A log-likelihood falls without bound at the ends of its domain.
        bottom = max(min(height for _, height in points), top - LOG_LIKELIHOOD_DEPTH) if curve.logarithmic else bottom
        label = phrase("render.scaled", curve=curve.label) if curve.relative else curve.label
        traces.append(Trace(composer.box(label), points, curve.discrete))
    written = ([show(mark), *in_decimals(mark, 4)][-1] for mark in graph.marks)
    labels = tuple(zip(marks, map(composer.box, written), strict=True))
    return Plot(composer.box(show(graph.variable)), tuple(traces), (low, high), (bottom, top), labels)


def _window(samplers: list[CurveSampler], start: float, end: float, marks: list[float]) -> tuple[float, float]:
    """Where the last curve is worth seeing, widened towards the others, and to the whole domain if that is near."""
    *others, (low, high) = (sampler.window(start, end) for sampler in samplers)
    if marks:
        # A likelihood may level off instead of falling.
        reach = 20 * max(1, *map(abs, marks))
        low, high = max(min(low, *marks), min(marks) - reach), min(max(high, *marks), max(marks) + reach)
    width = high - low or 1
    low = max(min([low, *(window[0] for window in others)]), low - width / 2) - width / 20
    high = min(max([high, *(window[1] for window in others)]), high + width / 2) + width / 20
    return (start if low - start < width / 2 else low), (end if end - high < width / 2 else high)


def _with_unit_area(points: Points) -> Points:
    area = sum((b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in pairwise(points))
    return [(x, height / (area or 1)) for x, height in points]
