"""A chart as an SVG or PNG image, by matplotlib."""

import io
import warnings
from typing import Any, Literal

from symprob.render.figures.chart_data import Chart
from symprob.render.figures.drawing import COLOURS, DrawnLabel, drawing_of
from symprob.render.text_math import box_text

_DASHES = ("-", "--", ":", "--")
_ANCHORS = {
    "north": ("center", "top", (0, -3)),
    "south": ("center", "bottom", (0, 3)),
    "east": ("right", "center", (-3, 0)),
    "west": ("left", "center", (3, 0)),
}
_CHINESE_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "SimHei", "WenQuanYi", "AR PL")
_CENTIMETRE = 1.15 / 2.54


def chart_image(chart: Chart, format: Literal["svg", "png"]) -> bytes:
    """The image file. An SVG keeps its labels as text, for the browser's fonts."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.font_manager import fontManager

    chinese = sorted({font.name for font in fontManager.ttflist if font.name.startswith(_CHINESE_FONTS)}, reverse=True)
    look: Any = {
        "svg.fonttype": "none",
        "svg.hashsalt": "symprob",
        "font.family": ["DejaVu Sans", *chinese[:1], "sans-serif"],
    }
    with matplotlib.rc_context(look | {"font.size": 10, "text.usetex": False}), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph")
        figure, file = Figure(), io.BytesIO()
        _paint(chart, figure)
        undated = {"Date": None, "Creator": None, "Format": None, "Type": None} if format == "svg" else None
        figure.savefig(file, format=format, dpi=130, bbox_inches="tight", metadata=undated)
    return file.getvalue()


def _paint(chart: Chart, figure: Any) -> None:
    axes = figure.add_axes((0, 0, 1, 1), xmargin=0, ymargin=0)
    axes.set_axis_off()
    for part in drawing_of(chart):
        if isinstance(part, DrawnLabel):
            across, up, shift = _ANCHORS[part.anchor]
            where = {"ha": across, "va": up, "textcoords": "offset points", "annotation_clip": False}
            axes.annotate(box_text(part.box), part.at, shift, parse_math=False, **where)
        else:
            look: dict[str, Any] = {"color": "black", "linewidth": 0.7}
            if part.series is not None:
                look = {"color": [level / 255 for level in COLOURS[part.series]], "linestyle": _DASHES[part.series]}
            marker = "o" if len(part.points) == 1 else ""
            axes.plot(*zip(*part.points, strict=True), marker=marker, markersize=4, clip_on=False, **look)
    figure.set_size_inches(*(_CENTIMETRE * (high - low) for low, high in (axes.get_xlim(), axes.get_ylim())))
