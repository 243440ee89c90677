"""The default tokenizer: a text's words in lower case. In a text without spaces, each Han character is a word."""

import re
import unicodedata
from functools import cache
from typing import Any

from symprob.classifier.options import FitOptions
from symprob.tables.cell_values import cell_text, cell_value, tidy_text
from symprob.thresholds.classifier import LONGEST_MISSING_MARKER

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_ASCII_WORDS = str.maketrans({code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)})


@cache
def _word_pattern(spaced: bool) -> re.Pattern[str]:
    # The vowel signs of Indian scripts are marks, which \w leaves out.
    marks = "".join(chr(code) for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M")
    letter = r"[^\W_]" if spaced else rf"[^\W_{_HAN}]"
    return re.compile(rf"{letter}+(?:[{marks}]+{letter}*)*|[{_HAN}]")


def words_of(cell: Any, options: FitOptions) -> list[str] | None:
    """The words of a cell, in order, or None if it is missing."""
    is_text = isinstance(cell, str)
    if not (is_text and len(cell) > LONGEST_MISSING_MARKER and not cell.isspace()) and options.is_missing(
        cell_value(cell)
    ):
        return None
    text: str = cell if is_text else cell_text(cell_value(cell))
    if options.tokenizer:
        return [word for word in map(str, options.tokenizer(text)) if word]
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    text = tidy_text(text).casefold()
    return _word_pattern(" " in text).findall(text)
