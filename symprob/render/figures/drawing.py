"""Laying out a plot or a probability tree as strokes and labels, in centimetres, for TikZ and matplotlib to draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Literal

from symprob.render.figures.chart_data import Chart, Fork, Plot, StateGraph
from symprob.render.figures.curve_sampling import Points
from symprob.render.figures.transition_diagram import arrow_head, arrow_line, outline
from symprob.render.typeset.boxes import EMPTY, Atom, Box, ems

_WIDTH, _HEIGHT = 10.0, 4.5
_EM_CENTIMETRES = 0.35
_TREE_ROW_HEIGHT = 0.8


@dataclass(frozen=True)
class Stroke:
    """A line through points, or a dot at a single one. `series` picks a colour and a dash; None is plain black."""

    points: Points
    series: int | None = None


@dataclass(frozen=True)
class DrawnLabel:
    """A formula whose `anchor` side touches a point."""

    at: tuple[float, float]
    box: Box
    anchor: Literal["north", "south", "east", "west"]


Drawing = list[Stroke | DrawnLabel]
COLOURS = ((31, 97, 169), (199, 84, 23), (42, 127, 72), (110, 110, 110))
"""Of each series; the last is for guide lines."""


def drawing_of(chart: Chart) -> Drawing:
    if isinstance(chart, StateGraph):
        return list(_diagram_drawing(chart))
    parts = _plot_drawing(chart) if isinstance(chart, Plot) else _tree_drawing(chart)
    return [part for part in parts if not (isinstance(part, DrawnLabel) and part.box == EMPTY)]


def ticks(low: float, high: float, *, whole: bool = False) -> list[tuple[float, Box]]:
    """Round numbers in an interval, with their spelling."""
    span = (high - low) / 7
    power = math.floor(math.log10(span))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= span)
    step = max(step, 1) if whole else step
    values = [place * step for place in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return [(value, Atom("number", f"{value:.12g}".replace("-", "−"))) for value in values]


def axis_limits(plot: Plot) -> tuple[float, float, float, float]:
    """The least and greatest abscissa and height that the axes show."""
    (left, right), (bottom, top) = plot.window, plot.heights
    if all(trace.discrete for trace in plot.traces) or left == right:
        margin = (right - left) / max(2 * len(plot.traces[0].points) - 2, 1) or 1
        left, right = left - margin, right + margin
    return left, right, bottom, top + (0.08 * (top - bottom) or 1)


def _plot_drawing(plot: Plot) -> Iterator[Stroke | DrawnLabel]:
    left, right, bottom, top = axis_limits(plot)

    def on_page(x: float, y: float) -> tuple[float, float]:
        return _WIDTH * (x - left) / (right - left), _HEIGHT * (y - bottom) / (top - bottom)

    yield Stroke([(0, _HEIGHT), (0, 0), (_WIDTH, 0)])
    yield DrawnLabel((_WIDTH + 0.1, 0), plot.abscissa, "west")
    free = -math.inf
    for value, box in plot.names or ticks(left, right, whole=plot.traces[0].discrete and right - left > 4):
        x, reach = on_page(value, 0)[0], _EM_CENTIMETRES * ems(box) / 2
        if x - reach >= free:
            yield from (Stroke([(x, 0), (x, -0.1)]), DrawnLabel((x, -0.1), box, "north"))
            free = x + reach + 0.1
    for value, box in ticks(bottom, top):
        y = on_page(0, value)[1]
        yield from (Stroke([(0, y), (-0.1, y)]), DrawnLabel((-0.1, y), box, "east"))
    for value, box in plot.marks:
        x, y = on_page(value, max((y for x, y in plot.traces[-1].points if math.isclose(x, value)), default=top))
        yield from (
            Stroke([(x, 0), (x, y)], len(COLOURS) - 1),
            Stroke([(x, y)], 0),
            DrawnLabel((x, y + 0.05), box, "south"),
        )
    # Bars rise or fall from zero, and the stems of a curve from the foot of the frame.
    if base := on_page(0, 0)[1] if plot.names else 0:
        yield Stroke([(0, base), (_WIDTH, base)], len(COLOURS) - 1)
    for place, trace in enumerate(plot.traces):
        # The last trace is the one that matters, so it is the solid one.
        series, points = (len(plot.traces) - 1 - place) % (len(COLOURS) - 1), [on_page(*p) for p in trace.points]
        if trace.discrete:
            stems = (stem for x, y in points if y >= 0 for stem in ([(x, base), (x, y)], [(x, y)]))
            yield from (Stroke(stem, series) for stem in stems)
        else:
            yield from (Stroke(part, series) for part in _in_frame(points))
        y = _HEIGHT - 0.2 - 0.55 * place
        yield from (
            Stroke([(_WIDTH + 0.3, y), (_WIDTH + 0.9, y)], series),
            DrawnLabel((_WIDTH + 0.9, y), trace.label, "west"),
        )


def _in_frame(points: Points) -> list[Points]:
    """The parts of a line that are neither above the frame nor below it."""
    parts: list[Points] = []
    for start, end in pairwise(points):
        if max(start[1], end[1]) >= 0 and min(start[1], end[1]) <= _HEIGHT:
            if not parts or parts[-1][-1] != start:
                parts.append([_clipped_end(start, end)])
            parts[-1].append(_clipped_end(end, start))
    return parts


def _clipped_end(point: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    """A point or, if it is outside the frame, where the line from it to the other comes in."""
    (x, y), edge = point, min(max(point[1], 0), _HEIGHT)
    return point if y == edge else (x + (other[0] - x) * (edge - y) / (other[1] - y), edge)


def _diagram_drawing(graph: StateGraph) -> Iterator[Stroke | DrawnLabel]:
    reach = 0.2 + _EM_CENTIMETRES * max(map(ems, graph.states)) / 2
    spacing = 2 * reach + max(1.2, _EM_CENTIMETRES * max(ems(chance) for _, _, chance in graph.moves))
    for place, name in enumerate(graph.states):
        yield from (Stroke(outline(place * spacing, reach)), DrawnLabel((place * spacing, 0.25), name, "north"))
    for tail, head, chance in graph.moves:
        line = arrow_line(tail, head, spacing, reach)
        yield from (Stroke(line), Stroke(arrow_head(line)))
        yield DrawnLabel(line[len(line) // 2], chance, "north" if head < tail else "south")


def _tree_drawing(root: Fork) -> Drawing:
    levels = [root.branches]
    while below := tuple(child for fork in levels[-1] for child in fork.branches):
        levels.append(below)
    lengths = [max(2.0, 1 + _EM_CENTIMETRES * max(ems(fork.chance) for fork in level)) for level in levels]
    widths = [0.3 + _EM_CENTIMETRES * max(ems(fork.outcome) for fork in level) for level in levels]
    rows, drawing = count(), Drawing()

    def draw_branches(fork: Fork, x: float, depth: int) -> float:
        """Draw what follows a node whose label ends at `x`, and give the node's height."""
        if not fork.branches:
            return -_TREE_ROW_HEIGHT * next(rows)
        end = x + lengths[depth]
        heights = [draw_branches(child, end + widths[depth], depth + 1) for child in fork.branches]
        y = (heights[0] + heights[-1]) / 2
        for child, height in zip(fork.branches, heights, strict=True):
            bend = x + 0.7
            drawing.append(Stroke([(x, y), (bend, height), (end, height)]))
            drawing.append(DrawnLabel(((bend + end) / 2, height - 0.05), child.chance, "south"))
            drawing.append(DrawnLabel((end, height), child.outcome, "west"))
        return y

    draw_branches(root, 0, 0)
    return drawing
