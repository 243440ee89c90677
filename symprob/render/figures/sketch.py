"""A chart in characters, for a terminal."""

from collections.abc import Callable, Iterator

from symprob.render.figures.charts import Chart, Fork, Plot
from symprob.render.figures.drawing import frame, ticks
from symprob.render.typeset.boxes import Box, cells

_ROWS = 12
_COLUMNS = 64
_BAR = 40
_PENS = "•+·"


def sketched(chart: Chart, width: int, spelt: Callable[[Box], str]) -> list[str]:
    """The chart's lines, with `spelt` for its labels."""
    if isinstance(chart, Fork):
        return list(_branches(chart, spelt))
    return _bars(chart, width, spelt) if chart.names else _curves(chart, min(width - 12, _COLUMNS), spelt)


def _branches(fork: Fork, spelt: Callable[[Box], str]) -> Iterator[str]:
    for child in fork.branches:
        corner, below = ("└", " ") if child is fork.branches[-1] else ("├", "│")
        yield f"{corner}─ {spelt(child.outcome)}  ({spelt(child.chance)})"
        yield from (f"{below}   {line}" for line in _branches(child, spelt))


def _bars(plot: Plot, width: int, spelt: Callable[[Box], str]) -> list[str]:
    (trace,), names = plot.traces, {place: spelt(name) for place, name in plot.names}
    indent, top = max(map(cells, names.values())), plot.heights[1]
    longest = max(min(_BAR, width - indent - 12), 4)
    bars = (
        f"{' ' * (indent - cells(names[x]))}{names[x]} │{'█' * round(longest * height / top)} {height:.3g}"
        for x, height in trace.points
    )
    return [spelt(trace.label), *bars]


def _curves(plot: Plot, columns: int, spelt: Callable[[Box], str]) -> list[str]:
    left, right, bottom, _ = frame(plot)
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
            scale, axis[column_of(value)] = scale.ljust(column_of(value)) + spelt(box), "┬"
    heights = [f"{bottom:.4g}", *[""] * (_ROWS - 2), f"{top:.4g}"]
    indent = max(map(len, heights))
    lines = [f"{height:>{indent}} │{''.join(line)}" for height, line in zip(heights, canvas, strict=True)][::-1]
    legend = [f"{pen} {spelt(trace.label)}" for trace, pen in zip(plot.traces, pens, strict=True)]
    for value, box in plot.marks:
        axis[column_of(value)] = "▲"
        legend.append(f"▲ {spelt(box)}")
    below = [f"└{''.join(axis)} {spelt(plot.abscissa)}", f" {scale}", " " + "   ".join(legend)]
    return [*lines, *(" " * (indent + 1) + line for line in below)]
