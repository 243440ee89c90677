"""How names are spelt: θ for `theta`, and X₁ for `X1`."""

import re
import unicodedata

from symprob.render.typeset.boxes import Accent, Atom, Box, Scripts

_SMALL = "αβγδεζηθικλμνξπρστυφχψω"
# No Γ: `Gamma` is a distribution.
_CAPITAL = "ΔΘΛΞΠΣΦΨΩ"
GREEK = {unicodedata.name(c).split()[-1].lower(): c for c in _SMALL}
GREEK |= {unicodedata.name(c).split()[-1].title(): c for c in _CAPITAL}
GREEK |= {"lambda": "λ", "Lambda": "Λ", "ell": "ℓ"}
_LONE_LATIN = r"(?<![A-Za-zà-ÿ'’.-])(?!A |[aI]\b)[A-Za-z](?=th\b|(?![A-Za-zà-ÿ]|\.[a-z]|-[A-Z]))"
_LETTER_IN_PROSE = re.compile(f"((?:{_LONE_LATIN}|[{_SMALL}])[₀-₉²]?)")


def with_letters_set(text: str) -> list[str | Box]:
    """Prose in which each letter that stands alone, and is no word, is set as mathematics."""
    parts = _LETTER_IN_PROSE.split(text)
    return [_letter_box(part) if place % 2 else part for place, part in enumerate(parts) if part]


def _letter_box(letter: str) -> Box:
    return name_box(letter if letter.endswith("²") else unicodedata.normalize("NFKC", letter))


def name_box(name: str, *, upright: bool = False) -> Box:
    """A name in letters, with its subscript; a longer word is `upright` if it names a function."""
    parts = re.fullmatch(r"([^\W\d_]+)(?:(\d+)|_([^\W_]+))", name)
    if parts and len(GREEK.get(parts[1], parts[1])) == 1:
        return Scripts(name_box(parts[1]), name_box(parts[2] or parts[3], upright=True))
    if name.endswith("\N{COMBINING MACRON}") and len(name) > 1:
        return Accent(name_box(name[:-1]), "bar")
    if name[1:] == "²":
        return Scripts(name_box(name[0]), None, name_box("2"))
    name = GREEK.get(name, name)
    if name.isascii() and name.isdigit():
        return Atom("number", name)
    if len(name) == 1 and unicodedata.east_asian_width(name) != "W" and (name.isalpha() or not name.isascii()):
        return Atom("letter", name)
    if name.isascii() and name.isalnum():
        return Atom("word" if upright else "letter", name)
    return Atom("text", name)
