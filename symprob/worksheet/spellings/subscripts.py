"""Degrees of freedom that are typed as a subscript: χ²₅, t_n and F_{m, n}."""

import re
import unicodedata

from lark import Token, Tree

from symprob.worksheet.syntax.parser import Node, is_square

_SUBSCRIPTED = re.compile(r"([tFχ]?)(?:_([0-9]+|[a-z]|)|([₀-₉]+|[ₙₘₖ]))")


def with_subscript_in_brackets(law: Node) -> Node:
    """What stands after `~`, as t(n) if it is t_n."""
    first, *rest = law.children if law.data == "juxtaposition" else [law]
    braces = rest.pop().children if rest and rest[-1].data == "set" else []
    squared = is_square(first)
    words = [first.children[0] if squared else first, *rest]
    if any(word.data != "word" for word in words):
        return law
    token: Token = words[0].children[0]
    match = _SUBSCRIPTED.fullmatch("".join(word.children[0] for word in words))
    if match is None or not match[1] or squared != (match[1] == "χ"):
        return law
    degrees = unicodedata.normalize("NFKC", match[2] or match[3] or "")
    if bool(degrees) == bool(braces):
        return law
    items = braces or [Tree("number" if degrees.isdigit() else "word", [token.update(value=degrees)])]
    name = Tree("word", [token.update(value="chi2" if squared else match[1])])
    return Tree("juxtaposition", [name, Tree("group", [Tree("items", items)])])
