"""Telling the bars of a modulus from the bar of a condition, as in P(|X - Y| < 1 | X > 0)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from symprob import limits
from symprob.errors import Invalid
from symprob.worksheet.syntax.source import unquoted

OPENING, CLOSING = "⟦", "⟧"
_OF_EVENTS = {*",;:=<>≤≥≠~≔∪∩∈∉", "and", "or", "in", "for"}
"""What cannot stand directly inside a modulus."""
_INFIX = {*_OF_EVENTS, *"*/^", "mod", "then", "else"}
_BEFORE_OPERAND = {*_INFIX, *"([{⌊⌈+-¬√", "not", "if", ""}
_AFTER_OPERAND = {*_INFIX, *")]}⌋⌉", ""}


class _BarReading(NamedTuple):
    """How far one reading of the bars within a pair of brackets has got."""

    open_moduli: int = 0
    conditioned: bool = False
    after_operand: bool = False


_Readings = dict[_BarReading, list[str]]
"""For each state, up to two lists of roles that the bars so far may have: two are enough to show an ambiguity."""


def with_moduli_marked(code: str) -> str:
    """The code with a pair of brackets for each modulus. Bars with no reading are left for the parser to refuse."""
    if code.count("|") < 2:
        return code
    marked = list(code)
    for tokens in _tokens_by_bracket(unquoted(code)):
        bars = [offset for token, offset in tokens if token == "|"]
        roles = _roles([token for token, _ in tokens]) if bars else []
        if len(roles) > 1:
            raise Invalid("worksheet.bars").at(bars[0])
        for offset, role in zip(bars, roles[0], strict=True) if roles else ():
            marked[offset] = role
    return "".join(marked)


def _tokens_by_bracket(code: str) -> Iterator[list[tuple[str, int]]]:
    """The tokens directly inside each pair of brackets, and those outside all, with their offsets."""
    levels: list[list[tuple[str, int]]] = [[]]
    for match in re.finditer(r"\w+|\S", code):
        if match[0] in ")]}":
            yield levels.pop()
        levels[-1].append((match[0], match.start()))
        if match[0] in "([{":
            levels.append([])
    yield levels[0]


def _roles(tokens: list[str]) -> list[str]:
    """The ways to read the bars among the tokens, each as one character for each bar."""
    readings: _Readings = {_BarReading(): [""]}
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        advanced: _Readings = {}
        for reading, ways in readings.items():
            for role, after in _continuations(reading, token, following):
                advanced[after] = [*advanced.get(after, []), *(way + role for way in ways)][:2]
        readings = advanced
    return [way for reading, ways in readings.items() if not reading.open_moduli for way in ways]


def _continuations(reading: _BarReading, token: str, following: str) -> Iterator[tuple[str, _BarReading]]:
    depth, conditioned, after_operand = reading
    if token != "|":
        if not (depth and token in _OF_EVENTS):
            yield "", _BarReading(depth, conditioned, token not in _BEFORE_OPERAND)
        return
    if after_operand and depth:
        yield CLOSING, _BarReading(depth - 1, conditioned, after_operand=True)
    if following in _AFTER_OPERAND:
        return
    if after_operand and not depth and not conditioned:
        yield "|", _BarReading(depth, conditioned=True)
    # In |X| + 2|Y|, the second bar does not open |+2|.
    if not (after_operand and depth and following in "+-") and depth < limits.NESTING:
        yield OPENING, _BarReading(depth + 1, conditioned)
