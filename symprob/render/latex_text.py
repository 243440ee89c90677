"""Escaping a user's text for LaTeX, so that it prints as it was typed and runs no command."""

import re

from symprob.render.latex_math import SYMBOLS
from symprob.render.typeset.characters import printable

# No printable text holds this character.
_BREAK = "\0"
_NAMED = {
    "\\": "backslash",
    "^": "asciicircum",
    "~": "asciitilde",
    "`": "asciigrave",
    "<": "less",
    ">": "greater",
    "|": "bar",
    '"': "quotedbl",
}
_ESCAPES = str.maketrans(
    {character: rf"\ensuremath{{{command.strip()}}}" for character, command in SYMBOLS.items()}
    | {character: "\\" + character for character in "#$%&_{}"}
    | {character: rf"\text{name}{{}}" for character, name in _NAMED.items()}
    | {mark: rf"\textsuperscript{{{to}}}" for mark, to in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᶜⁿ", "0123456789-cn", strict=True)}
    | {mark: rf"\textsubscript{{{to}}}" for mark, to in zip("₀₁₂₃₄₅₆₇₈₉₍₎₊₋ᵢⱼₖₘₙ", "0123456789()+-ijkmn", strict=True)}
    | {_BREAK: r"\allowbreak{}"}
)
_ACCENTS = {"\u0302": "hat", "\u0304": "bar"}
_ACCENTED = re.compile(rf"(\\ensuremath{{\\\w+}}|[A-Za-z])([{''.join(_ACCENTS)}])")


def escape_latex(text: str) -> str:
    r"""The text with no command or ligature in it. A very long word may break anywhere.

    >>> print(escape_latex("5% of x̄"))
    5\% of \ensuremath{\bar{x}}
    """
    text = re.sub(r"[!-~]{24,}", lambda word: _BREAK.join(re.findall(".{1,8}", word[0])), printable(text))
    text = re.sub(r"([-,'])(?=\1)", rf"\1{_BREAK}", text).translate(_ESCAPES)
    return _ACCENTED.sub(lambda letter: rf"\ensuremath{{\{_ACCENTS[letter[2]]}{{{letter[1]}}}}}", text)
