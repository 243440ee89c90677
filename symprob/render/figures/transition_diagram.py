"""A transition diagram's curves, in centimetres: states in a row, with moves to the right above and others below."""

import math

from symprob.render.figures.curve_sampling import Points

_NODE_HEIGHT, _BARB = 0.35, 0.18


def _curve(centre: tuple[float, float], radii: tuple[float, float], start: float, end: float) -> Points:
    """An arc of an ellipse, between two angles."""
    angles = (start + (end - start) * k / 24 for k in range(25))
    return [(centre[0] + radii[0] * math.cos(angle), centre[1] + radii[1] * math.sin(angle)) for angle in angles]


def outline(x: float, reach: float) -> Points:
    return _curve((x, 0), (reach, _NODE_HEIGHT), 0, 2 * math.pi)


def arrow_line(tail: int, head: int, spacing: float, reach: float) -> Points:
    """From one state's outline to another's. Its middle point is its farthest from the row."""
    if tail == head:
        return _curve((tail * spacing, _NODE_HEIGHT + 0.22), (0.22, 0.3), 1.25 * math.pi, -0.25 * math.pi)
    side, distance = (1 if head > tail else -1), abs(head - tail)
    start, end = tail * spacing + side * 0.8 * reach, head * spacing - side * 0.8 * reach
    height = 0.3 if distance == 1 else 0.2 + 0.7 * distance
    return _curve(((start + end) / 2, side * 0.6 * _NODE_HEIGHT), ((end - start) / 2, side * height), math.pi, 0)


def arrow_head(line: Points) -> Points:
    (x, y), (before_x, before_y) = line[-1], line[-4]
    back = math.atan2(before_y - y, before_x - x)
    left, right = ((x + _BARB * math.cos(back + turn), y + _BARB * math.sin(back + turn)) for turn in (-0.45, 0.45))
    return [left, (x, y), right]
