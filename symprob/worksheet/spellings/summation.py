"""The sign Σ as books print it, which takes in the powers and factors after it: ΣXᵢ², Σ(X − X̄)(Y − Ȳ)."""

import re
from copy import deepcopy
from typing import TYPE_CHECKING

from lark import Tree

from symprob.errors import Invalid
from symprob.model.sequences.series import Series
from symprob.worksheet.scope import DeclaredTerms, canonical_name
from symprob.worksheet.syntax.parser import Node, base_and_suffixes, call_node, with_suffixes

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_GENERAL_TERM = re.compile(r"([^\W\d_])(?:ᵢ|_i)")


def with_sums_read(read: "Reader", node: Node) -> Node:
    """The node with a call of `sum` for each Σ, whose term runs to the next Σ or the end of the product."""
    factors = node.children if node.data == "juxtaposition" else [node]
    sums: list[Node] = []
    for place in reversed(range(len(factors))):
        if (first := _after_sign(read, factors[place])) is not None and (term := [*first, *factors[place + 1 :]]):
            callee = next(factors[place].scan_values(bool)).update(value="sum")
            whole = Tree("juxtaposition", term) if term[1:] else term[0]
            factors, sums = factors[:place], [call_node(callee, [_without_index(read, whole)]), *sums]
    if not sums:
        return node
    return Tree("juxtaposition", [*factors, *sums]) if factors or sums[1:] else sums[0]


def _after_sign(read: "Reader", factor: Node) -> list[Node] | None:
    """What the factor holds after a Σ, if it starts with one."""
    base, suffixes = base_and_suffixes(factor)
    if base.data not in ("word", "call") or not (token := base.children[0]).startswith("Σ"):
        return None
    if base.data == "word":
        # A covariance matrix may have this name.
        if not read.is_undeclared(base) or read.stored("Sigma") is not None or token[1:2].isdigit():
            return None
        if token == "Σ":
            return None if suffixes else []
        return [with_suffixes(Tree("word", [token.update(value=token[1:])]), suffixes)]
    items, loops, *given = base.children[1].children
    if given or loops.children or items.children[1:]:
        return None
    if suffixes and items.children[0].data == "word":
        raise Invalid("worksheet.splits_two_ways", name="Σ(x)²", first="Σ(x²)", second="(Σx)²")
    return [with_suffixes(Tree("group", [items]), suffixes)]


def _without_index(read: "Reader", term: Node) -> Node:
    """The term with X for Xᵢ, since arithmetic on sequences is termwise."""

    def stem(match: re.Match[str]) -> str:
        is_sequence = isinstance(read.stored(canonical_name(match[1])), DeclaredTerms | Series | list)
        return match[1] if is_sequence and "i" not in read.local else match[0]

    term = deepcopy(term)
    for word in filter(read.is_undeclared, term.find_data("word")):
        word.children = [word.children[0].update(value=_GENERAL_TERM.sub(stem, word.children[0]))]
    return term
