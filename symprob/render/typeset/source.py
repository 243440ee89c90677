"""A statement that has no formula, because it failed, set from its text."""

import re

from symprob.render.typeset.binding import Term
from symprob.render.typeset.boxes import COMMA, Atom, Box, Scripts, row
from symprob.render.typeset.names import name_box

_TOKEN = re.compile(r"""\^\w+|\d+(?:\.\d+)?|\w+(?:\[\w+\])?|"[^"]*"|[<>!]=|\S""")
_WORDS = ("and", "or", "not", "in", "if", "then", "else", "for", "mod")
_RELATIONS = {"<=": "≤", ">=": "≥", "!=": "≠"} | {sign: sign for sign in "=<>|~≤≥≠∈"}
_OPERATORS = {"+": "+", "-": "−", "*": "·"}


def as_typed(source: str) -> Box:
    """The text's names, numbers and signs, each in its usual type."""
    parts: list[Box] = []
    for token in _TOKEN.finditer(source):
        text = token[0]
        if text[0] == "^" and text[1:] and parts:
            parts[-1] = Term(parts[-1]).raised(name_box(text[1:])).box
        elif term := re.fullmatch(r"(\w+)\[(\w+)\]", text):
            parts.append(Scripts(name_box(term[1]), name_box(term[2])))
        elif text in _RELATIONS:
            parts.append(Atom("relation", _RELATIONS[text]))
        elif text in _OPERATORS:
            is_binary = source[: token.start()].rstrip()[-1:] not in "(,=<>|^"
            parts.append(Atom("operator" if is_binary else "sign", _OPERATORS[text]))
        elif text in _WORDS:
            parts.append(Atom("text", f" {text} "))
        else:
            parts.append(COMMA if text == "," else name_box(text, upright=source.startswith("(", token.end())))
    return row(*parts)
