"""Defined names written as one word, such as `np`, `XY` or the events `AB`."""

from collections import ChainMap
from collections.abc import Container
from typing import TYPE_CHECKING

from lark import Token, Tree

from symprob.errors import Invalid
from symprob.exact.logic import is_condition
from symprob.model.quantities import Quantity
from symprob.worksheet.parser import Node
from symprob.worksheet.scope import CONSTANTS, canonical
from symprob.worksheet.vocabulary import CALLEES, WHOLE_WORDS

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_LONGEST_WORD = 40
_WITH_SUFFIX = ("raised", "superscript", "factorial", "index")


def splittings(word: str, names: Container[str]) -> list[tuple[str, ...]]:
    """The ways, up to two, in which a word is made of the names."""
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(word) + 1) if len(word) <= _LONGEST_WORD else ():
        starts = [start for start in range(end) if ways[start] and canonical(word[start:end]) in names]
        ways.append([(*way, word[start:end]) for start in starts for way in ways[start]][:2])
    return ways[-1] if len(ways) > 1 else []


def factors_of(read: "Reader", token: Token) -> tuple[str, ...]:
    """The defined names that a word with no meaning of its own is made of, if any."""
    name, scope = canonical(token), read.scope
    taken = (read.local, scope.names, scope.labels, CONSTANTS, CALLEES, WHOLE_WORDS)
    if len(token) < 2 or token[0] == "`" or any(name in names for names in taken) or scope.column(name):
        return ()
    ways = splittings(str(token), ChainMap(dict(read.local), scope.names))
    if len(ways) > 1:
        first, second = ("*".join(way) for way in ways)
        raise Invalid("worksheet.splits_two_ways", name=str(token), first=first, second=second).at(token.start_pos)
    return ways[0] if ways else ()


def separated(read: "Reader", node: Node) -> Node:
    """The node with its word taken apart. A power or an index stays with the last name: `xy^2` is x times y^2."""
    suffixes, lead = [], node
    while lead.data in _WITH_SUFFIX:
        suffixes.append(lead)
        lead = lead.children[0]
    if lead.data != "word" or not (names := factors_of(read, token := lead.children[0])):
        return node
    words = [Tree("word", [Token.new_borrow_pos(token.type, name, token)]) for name in names]
    for suffix in reversed(suffixes):
        words[-1] = Tree(suffix.data, [words[-1], *suffix.children[1:]])
    values = (read.local.get(name, read.scope.names.get(name)) for name in map(canonical, names))
    events = not suffixes and all(isinstance(v, Quantity) and is_condition(v.expression) for v in values)
    return Tree("both" if events else "juxtaposition", words)
