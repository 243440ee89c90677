"""A chart in TikZ, so that a .tex file needs no other."""

import textwrap

from symprob.render.figures.chart_data import Chart
from symprob.render.figures.drawing import COLOURS, DrawnLabel, Stroke, drawing_of
from symprob.render.latex_math import box_latex

_DASHES = ("thick", "thick,dashed", "thick,densely dotted", "dashed")


def tikz(chart: Chart) -> str:
    commands = (_label(part) if isinstance(part, DrawnLabel) else _stroke(part) for part in drawing_of(chart))
    return "\n".join((r"\begin{tikzpicture}[font=\small,line join=round]", *commands, r"\end{tikzpicture}"))


def _point(point: tuple[float, float]) -> str:
    return f"({point[0]:.3f},{point[1]:.3f})"


def _label(label: DrawnLabel) -> str:
    return rf"\node[anchor={label.anchor}] at {_point(label.at)} {{${box_latex(label.box)}$}};"


def _stroke(stroke: Stroke) -> str:
    look = ""
    if stroke.series is not None:
        colour = "color={{rgb,255:red,{};green,{};blue,{}}}".format(*COLOURS[stroke.series])
        look = f"[{colour},{_DASHES[stroke.series]}]"
    if len(stroke.points) == 1:
        return rf"\fill{look} {_point(stroke.points[0])} circle (1.6pt);"
    return rf"\draw{look} " + textwrap.fill(" -- ".join(map(_point, stroke.points)), 110, break_on_hyphens=False) + ";"
