"""Reading a word such as `np`, `XY` or `AB` as a product of defined names, or as an intersection of events."""

from collections import ChainMap
from collections.abc import Container
from typing import TYPE_CHECKING

from lark import Token, Tree

from symprob.errors import Invalid
from symprob.exact.logic import is_condition
from symprob.model.quantities import Quantity
from symprob.thresholds.worksheet import LONGEST_RUN_TOGETHER_WORD
from symprob.worksheet.parser import Node, base_and_suffixes
from symprob.worksheet.scope import CONSTANTS, canonical_name
from symprob.worksheet.vocabulary import CALLEES, WHOLE_WORDS

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def ways_to_split(word: str, names: Container[str]) -> list[tuple[str, ...]]:
    """The ways to write the word as names side by side. Two are enough to show that it is ambiguous."""
    if not 0 < len(word) <= LONGEST_RUN_TOGETHER_WORD:
        return []
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(word) + 1):
        starts = [start for start in range(end) if ways[start] and canonical_name(word[start:end]) in names]
        ways.append([(*way, word[start:end]) for start in starts for way in ways[start]][:2])
    return ways[-1]


def names_in_word(read: "Reader", token: Token) -> tuple[str, ...]:
    """The defined names that a word with no meaning of its own is made of, if any."""
    name, scope = canonical_name(token), read.scope
    taken = (read.local, scope.names, scope.labels, CONSTANTS, CALLEES, WHOLE_WORDS)
    if len(token) < 2 or token[0] == "`" or any(name in names for names in taken) or scope.column(name):
        return ()
    ways = ways_to_split(str(token), ChainMap(dict(read.local), scope.names))
    if len(ways) > 1:
        first, second = ("*".join(way) for way in ways)
        raise Invalid("worksheet.splits_two_ways", name=str(token), first=first, second=second).at(token.start_pos)
    return ways[0] if ways else ()


def split_word(read: "Reader", node: Node) -> Node:
    """The node with its word taken apart. A power or an index stays with the last name: `xy^2` is x times y^2."""
    base, suffixes = base_and_suffixes(node)
    if base.data != "word" or not (names := names_in_word(read, base.children[0])):
        return node
    words = [Tree("word", [base.children[0].update(value=name)]) for name in names]
    for suffix in reversed(suffixes):
        words[-1] = Tree(suffix.data, [words[-1], *suffix.children[1:]])
    values = (read.local.get(name, read.scope.names.get(name)) for name in map(canonical_name, names))
    events = not suffixes and all(isinstance(v, Quantity) and is_condition(v.expression) for v in values)
    return Tree("and" if events else "juxtaposition", words)
