"""Typesetting a question from its source text, for when it is undefined and so has no answer to take a formula from."""

import re

from symprob.render.typeset.boxes import COMMA, SPACE, Atom, Box, Scripts, row
from symprob.render.typeset.letters import name_box
from symprob.render.typeset.precedence import Operand

_NUMBER, _NAME = r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", r"[^\W\d]\w*"
_TOKEN = re.compile(
    # Only an exponent that surely ends here is raised.
    rf"(?:\^|\*\*) *(?P<exponent>(?>{_NUMBER}|{_NAME}(?! *[(\[])))(?! *(?:[\^!%]|\*\*))"
    rf"|(?P<sequence>{_NAME})\[(?P<index>\w+)\]|(?P<number>{_NUMBER})|(?P<name>{_NAME})"
    r"""|"[^"]*"|`[^`]*`|[<>!=]=|\*\*|\S"""
)
_WORDS = ("and", "or", "not", "in", "if", "then", "else", "for", "mod")
_RELATIONS = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "="} | {sign: sign for sign in "=<>|~≤≥≠∈"}
_OPERATORS = {"+": "+", "-": "−", "*": "·"}


def typeset_source(source: str) -> Box:
    """The text's names, numbers and signs, each in its usual type. Anything else stays text."""
    parts: list[Box] = []
    text = ""
    for token in _TOKEN.finditer(source):
        before, text = "" if text in _WORDS else text[-1:], token[0]
        if token["exponent"] and parts and before.isascii():
            parts[-1] = Operand(parts[-1]).raised(name_box(token["exponent"])).box
        elif text in _WORDS:
            parts.append(Atom("text", "not " if text == "not" else f" {text} "))
        elif text in _RELATIONS:
            parts.append(Atom("relation", _RELATIONS[text]))
        elif text in _OPERATORS:
            parts.append(Atom("sign" if before in "(,=<>|^*" else "operator", _OPERATORS[text]))
        elif text in "()[]{}/!,":
            parts.append(COMMA if text == "," else Atom("sign", text))
        else:
            is_call = source.startswith("(", token.end())
            name = name_box(token["sequence"] or text, upright=is_call)
            parts += [SPACE] if token.lastgroup and before.isalnum() else []
            parts.append(Scripts(name, name_box(token["index"])) if token["index"] else name)
    return row(*parts)
