"""Text in a terminal or on a page: its control characters, and the columns that it takes."""

import re
import unicodedata
from collections.abc import Sequence

# Control characters, and those that reverse the direction of writing, could disguise the output around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A user's text on one line, with a mark for each control character."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", text)


def text_width(text: str) -> int:
    """How many columns of a terminal the text takes: two for a Chinese character, and none for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def justified(texts: Sequence[str], *, right: bool = False) -> list[str]:
    """A column of texts, padded with spaces to the width of the widest."""
    width = max(map(text_width, texts))
    gaps = (" " * (width - text_width(text)) for text in texts)
    return [gap + text if right else text + gap for text, gap in zip(texts, gaps, strict=True)]
