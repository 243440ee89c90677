"""A plot, a bar chart or a probability tree drawn in characters, for a terminal."""

from collections.abc import Iterator

from symprob.render.figures.chart_data import Chart, Fork, Plot, StateGraph
from symprob.render.figures.drawing import axis_limits, ticks
from symprob.render.text_math import box_text
from symprob.render.typeset.characters import justified, text_width

_ROWS = 12
_COLUMNS = 64
_LONGEST_BAR = 40
_PENS = "•+·"


def chart_lines(chart: Chart, width: int) -> list[str]:
    """The chart's lines, at most `width` columns wide."""
    if isinstance(chart, StateGraph):
        return list(_moves(chart))
    if isinstance(chart, Fork):
        return list(_branches(chart))
    return _bars(chart, width) if chart.names else _curves(chart, min(width - 12, _COLUMNS))


def _moves(graph: StateGraph) -> Iterator[str]:
    names = list(map(box_text, graph.states))
    for place, name in enumerate(justified(names, right=True)):
        if moves := [f"{names[head]} ({box_text(chance)})" for tail, head, chance in graph.moves if tail == place]:
            yield f"{name} → {', '.join(moves)}"


def _branches(fork: Fork) -> Iterator[str]:
    for child in fork.branches:
        corner, below = ("└", " ") if child is fork.branches[-1] else ("├", "│")
        yield f"{corner}─ {box_text(child.outcome)}  ({box_text(child.chance)})"
        yield from (f"{below}   {line}" for line in _branches(child))


def _bars(plot: Plot, width: int) -> list[str]:
    (trace,), top = plot.traces, max(map(abs, plot.heights))
    labels = justified([box_text(name) for _, name in plot.names], right=True)
    names = {x: label for (x, _), label in zip(plot.names, labels, strict=True)}
    longest = max(min(_LONGEST_BAR, width - text_width(labels[0]) - 12), 4)

    def bar(height: float) -> str:
        return ("░" if height < 0 else "█") * round(longest * abs(height) / (top or 1))

    bars = (f"{names[x]} │{bar(height)} {height:.3g}" for x, height in trace.points)
    return [box_text(trace.label), *bars]


def _curves(plot: Plot, columns: int) -> list[str]:
    left, right, bottom, _ = axis_limits(plot)
    top = plot.heights[1]

    def column_of(x: float) -> int:
        return round((x - left) / (right - left) * (columns - 1))

    canvas = [[" "] * columns for _ in range(_ROWS)]
    pens = [_PENS[place % len(_PENS)] for place in reversed(range(len(plot.traces)))]
    for trace, pen in zip(plot.traces, pens, strict=True):
        tallest = {column_of(x): height for x, height in sorted(trace.points, key=lambda point: point[1])}
        for column, height in tallest.items():
            if not bottom <= height <= top:
                continue
            level = round((height - bottom) / (top - bottom or 1) * (_ROWS - 1))
            for lower in range(level if trace.discrete else 0):
                canvas[lower][column] = "│"
            canvas[level][column] = pen
    scale, axis = "", ["─"] * columns
    for value, box in ticks(left, right, whole=plot.traces[0].discrete):
        if not scale or len(scale) < column_of(value):
            scale, axis[column_of(value)] = scale.ljust(column_of(value)) + box_text(box), "┬"
    heights = [f"{bottom:.4g}", *[""] * (_ROWS - 2), f"{top:.4g}"]
    indent = max(map(len, heights))
    lines = [f"{height:>{indent}} │{''.join(line)}" for height, line in zip(heights, canvas, strict=True)][::-1]
    legend = [f"{pen} {box_text(trace.label)}" for trace, pen in zip(plot.traces, pens, strict=True)]
    for value, box in plot.marks:
        axis[column_of(value)] = "▲"
        legend.append(f"▲ {box_text(box)}")
    below = [f"└{''.join(axis)} {box_text(plot.abscissa)}", f" {scale}", " " + "   ".join(legend)]
    return [*lines, *(" " * (indent + 1) + line for line in below)]
