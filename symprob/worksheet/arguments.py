"""The arguments of a call: which are named, and whether they fit the function."""

import inspect
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import sympy as sp

from symprob.errors import Invalid
from symprob.model.quantities import Quantity, quantity
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node, offset_of

# Reading a signature takes a twentieth of the time of a small question.
signature_of = lru_cache(inspect.signature)


def keywords(items: list[Node], allowed: Collection[str] | None = None) -> tuple[list[Node], dict[str, Node]]:
    """The arguments without a name, and those written `name = value`, for the names allowed if there is a list."""
    plain, named = [], {}
    for item in items:
        if item.data == "comparison" and len(item.children) == 3 and item.children[1] == "=":
            left, _, right = item.children
            if left.data == "word" and (allowed is None or left.children[0] in allowed):
                if (name := canonical_name(left.children[0])) in named:
                    raise Invalid("worksheet.repeated_option", name=name).at(offset_of(item))
                named[name] = right
                continue
        plain.append(item)
    return plain, named


def checked_call(name: str, function: Callable[..., Any], values: list[Any], named: dict[str, Any]) -> Any:
    check_usage(name, function, values, named)
    return function(*values, **named)


def check_usage(name: str, function: Callable[..., Any], values: list[Any], named: dict[str, Any]) -> None:
    signature = signature_of(function)
    try:
        signature.bind(*values, **named)
    except TypeError:
        wanted = [p for p in signature.parameters.values() if p.name != "given"]
        forms = (p.name if p.default is p.empty else f"{p.name} = ..." for p in wanted)
        raise Invalid("families.usage", forms=f"{name}({', '.join(forms)})") from None


def local_symbols(words: list[Node]) -> dict[str, Quantity]:
    return {(name := canonical_name(word.children[0])): quantity(sp.Symbol(name)) for word in words}
