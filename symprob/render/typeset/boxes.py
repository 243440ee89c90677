"""Boxes, the parts of a typeset formula that every format can print, and an estimate of their width."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeGuard

from symprob.render.typeset.characters import text_width


@dataclass(frozen=True)
class Atom:
    """Characters of one kind.

    A `letter` is italic, a `word` upright, and `text` is prose. A `sign` has no space round it. A `gap` stands between
    factors, and is empty or a space. A `fence`, or a `tall` one, is a bracket whose partner may be on another line.
    """

    kind: Literal[
        "number", "letter", "word", "text", "sign", "operator", "relation", "comma", "gap", "fence", "tall", "large"
    ]
    text: str


@dataclass(frozen=True)
class BoxRow:
    items: tuple["Box", ...]


@dataclass(frozen=True)
class Fenced:
    """A body between brackets."""

    left: str
    body: "Box"
    right: str


@dataclass(frozen=True)
class Stack:
    """A fraction or, without its bar, a binomial coefficient."""

    top: "Box"
    bottom: "Box"
    bar: bool = True
    small: bool = False


@dataclass(frozen=True)
class Scripts:
    """A base with a subscript and a superscript, or a large operator with its limits."""

    base: "Box"
    lower: "Box | None" = None
    upper: "Box | None" = None


@dataclass(frozen=True)
class Radical:
    body: "Box"


@dataclass(frozen=True)
class Accent:
    base: "Box"
    mark: Literal["hat", "bar", "complement"]


@dataclass(frozen=True)
class Array:
    """A matrix, or values beside their conditions."""

    kind: Literal["matrix", "cases"]
    rows: tuple[tuple["Box", ...], ...]


Box = Atom | BoxRow | Fenced | Stack | Scripts | Radical | Accent | Array


@dataclass(frozen=True)
class Display:
    """A displayed formula: lines, each in two parts, aligned where the parts meet."""

    rows: tuple[tuple[Box, Box], ...]


EMPTY = BoxRow(())
COMMA = Atom("comma", ",")
PAUSE = Atom("comma", ", ")
"""The comma between statements."""
SPACE = Atom("sign", " ")
"""A thin space that is no place to break a line."""
_PADDING = {"operator": 0.5, "relation": 0.6, "comma": 0.15, "large": 0.2}
_SCRIPT_SIZE = 0.75


def row(*items: Box) -> Box:
    return items[0] if len(items) == 1 else BoxRow(items)


def join_boxes(separator: Box, items: Iterable[Box]) -> Box:
    return row(*[part for item in items for part in (separator, item)][1:])


def first(box: Box) -> Box:
    if isinstance(box, BoxRow) and box.items:
        return first(box.items[0])
    return first(box.base) if isinstance(box, Scripts | Accent) else box


def last(box: Box) -> Box:
    return last(box.items[-1]) if isinstance(box, BoxRow) and box.items else box


def letters_in(part: object) -> set[str]:
    """The italic letters in a box, or in a tuple of boxes."""
    if isinstance(part, Atom):
        return {part.text} if part.kind == "letter" else set()
    parts = vars(part).values() if isinstance(part, Box) else part if isinstance(part, tuple) else ()
    return set().union(*map(letters_in, parts))


def is_atom(box: Box, *kinds: str) -> TypeGuard[Atom]:
    return isinstance(box, Atom) and box.kind in kinds


def has_limits_above(box: Box) -> bool:
    """Whether the box is a large operator such as ∑, whose limits go under and over it and not beside it."""
    return is_atom(box, "large") and box.text != "∫"


def is_tall(box: Box) -> bool:
    """Whether brackets round the box have to grow."""
    match box:
        case BoxRow(items):
            return any(map(is_tall, items))
        case Fenced(body=inner) | Scripts(base=inner) | Radical(body=inner):
            return is_tall(inner)
        case Stack(small=small):
            return not small
    return isinstance(box, Array) or (is_atom(box, "large") and len(box.text) == 1)


def has_array(box: Box) -> bool:
    """Whether the box holds a matrix or cases, which do not belong inside a line of text."""
    if isinstance(box, BoxRow):
        return any(map(has_array, box.items))
    return has_array(box.body) if isinstance(box, Fenced) else isinstance(box, Array)


def ems(box: Box | None) -> float:
    """About how wide the box is in print, erring on the wide side."""
    match box:
        case Atom(kind, text):
            return sum(_character_ems(character, kind) for character in text) + _PADDING.get(kind, 0)
        case BoxRow(items):
            return sum(map(ems, items))
        case Fenced(body=body):
            return ems(body) + (1.8 if is_tall(body) else 0.8)
        case Stack(top, bottom, bar):
            return max(ems(top), ems(bottom)) + (0.3 if bar else 1.5)
        case Scripts(base, lower, upper):
            scripts = _SCRIPT_SIZE * max(ems(lower), ems(upper)) + 0.1
            return max(ems(base), scripts) if has_limits_above(base) else ems(base) + scripts
        case Radical(body):
            return ems(body) + 1
        case Accent(base):
            return ems(base)
        case Array(rows=rows):
            return sum(max(map(ems, column)) + 1 for column in zip(*rows, strict=True)) + 0.5
    return 0


def _character_ems(character: str, kind: str) -> float:
    if character in " ,.:;!|′()[]":
        return 0.3
    if character in "∑∏…⋯":
        return 1.3
    if kind in ("operator", "relation", "sign", "tall") or character.isupper():
        return 0.8
    return text_width(character) * (0.57 if kind == "letter" else 0.5)
