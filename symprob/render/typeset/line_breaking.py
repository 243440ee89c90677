"""Breaking a long formula into lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from symprob.render.typeset.boxes import (
    SPACE,
    Atom,
    Box,
    BoxRow,
    Fenced,
    Scripts,
    ems,
    first,
    has_limits_above,
    is_atom,
    is_tall,
    last,
    row,
)


@dataclass(frozen=True)
class Room:
    """The width of a line, and how to measure a box in the same unit."""

    width: float = float("inf")
    measure: Callable[[Box], float] = ems

    def holds(self, box: Box) -> bool:
        return self.width == float("inf") or self.measure(box) <= self.width

    def scaled(self, share: float) -> "Room":
        return replace(self, width=self.width * share)

    def less(self, box: Box) -> "Room":
        return replace(self, width=self.width - self.measure(box))


def break_lines(box: Box, room: Room) -> list[Box]:
    """The box as lines, which break before a sign or after a comma, and inside brackets only where they must."""
    if room.holds(box):
        return [box]
    words: list[list[Box]] = []
    for piece, following in pairwise([*_unbreakable_parts(box, room.scaled(0.85)), SPACE]):
        # A line that began with /2 would read as one long denominator.
        divides_by_number = piece == Atom("sign", "/") and is_atom(following, "number")
        if not words or (_may_break(words[-1][-1], piece) and not divides_by_number):
            words.append([])
        words[-1].append(piece)
    lines = [words[0]]
    for word in words[1:]:
        if room.holds(row(*lines[-1], *word)):
            lines[-1] += word
        else:
            lines.append([Atom("operator", "×"), *word[1:]] if is_atom(word[0], "gap") else word)
    return [row(*line) for line in lines]


def _unbreakable_parts(box: Box, room: Room) -> Iterator[Box]:
    match box:
        case _ if room.holds(box):
            yield box
        case BoxRow(items):
            for item in items:
                yield from _unbreakable_parts(item, room)
        case Fenced(left, body, right):
            start, end = (Atom("tall" if is_tall(body) else "fence", sign) for sign in (left, right))
            yield from (start, *_unbreakable_parts(body, room), end)
        case Scripts(base=Fenced() as base):
            *inside, closing = _unbreakable_parts(base, room)
            yield from (*inside, replace(box, base=closing))
        case Atom("text", text):
            yield from (Atom("text", word) for word in re.findall(r"[ -~]{1,30}?(?: |$)|.", text))
        case Atom("number", text):
            yield from (Atom("number", text[at : at + 10]) for at in range(0, len(text), 10))
        case _:
            yield box


def _may_break(before: Box, after: Box) -> bool:
    end, start = last(before), first(after)
    if is_atom(start, "gap"):
        # A coefficient stays with its term.
        return not is_atom(before, "number")
    if is_atom(start, "operator", "relation") or after == Atom("sign", "/"):
        return True
    if after == SPACE and is_atom(first(before), "large"):
        return isinstance(before, Scripts) and has_limits_above(first(before))
    if is_atom(end, "comma", "text"):
        return not is_atom(start, "comma", "fence", "tall")
    # Two numbers meet only where a long one was cut.
    return is_atom(end, "number") and is_atom(start, "number")
