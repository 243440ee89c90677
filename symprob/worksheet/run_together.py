"""Reading a word that is made of defined names: the products `np` and `AB`, the moments `EX` and `DX`, and `X̄`."""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING

from lark import Token, Tree

from symprob.errors import Invalid
from symprob.model.sequences import Series
from symprob.thresholds.worksheet import LONGEST_RUN_TOGETHER_WORD
from symprob.worksheet.parser import Node, base_and_suffixes, with_suffixes
from symprob.worksheet.scope import CONSTANTS, DeclaredTerms, canonical_name, is_event, is_random
from symprob.worksheet.vocabulary import CALLEES, MOMENT_LETTERS, WHOLE_WORDS

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_OVERBARRED = re.compile("(.)[\u0304\u0305](\\d*)|(.+)[\u0304\u0305]")
# These join into one line, which may be the complement of AB.
_LONG_OVERBAR = re.compile("\u0305.\u0305")


def ways_to_split(word: str, is_name: Callable[[str], bool]) -> list[tuple[str, ...]]:
    """The ways to write the word as names side by side. Two are enough to show that it is ambiguous."""
    if not 0 < len(word) <= LONGEST_RUN_TOGETHER_WORD:
        return []
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(word) + 1):
        starts = [start for start in range(end) if ways[start] and is_name(canonical_name(word[start:end]))]
        ways.append([(*way, word[start:end]) for start in starts for way in ways[start]][:2])
    return ways[-1]


def names_in_word(read: "Reader", token: Token) -> tuple[str, ...]:
    """The names that a word with no meaning of its own is made of, if any."""
    name, scope = canonical_name(token), read.scope
    taken = (read.local, scope.names, scope.labels, CONSTANTS, CALLEES, WHOLE_WORDS)
    if token[0] == "`" or any(name in names for names in taken) or scope.column(name) or _LONG_OVERBAR.search(token):
        return ()

    def is_name(part: str) -> bool:
        return read.stored(part) is not None or bool(_under_bar(read, part))

    ways = ways_to_split(str(token), is_name)
    if not ways:
        with_letters = ways_to_split(str(token), lambda part: part in MOMENT_LETTERS or is_name(part))
        ways = [way for way in with_letters if _are_moments(read, way)]
    if len(ways) > 1:
        first, second = ("*".join(way) for way in ways)
        raise Invalid("worksheet.splits_two_ways", name=str(token), first=first, second=second).at(token.start_pos)
    return ways[0] if ways else ()


def _under_bar(read: "Reader", name: str) -> str:
    """The event or sequence that the name is with a bar over it, if it has no meaning of its own."""
    match = None if name.isascii() else _OVERBARRED.fullmatch(unicodedata.normalize("NFD", name))
    if match is None or read.stored(name) is not None:
        return ""
    plain = "".join(match.groups(""))
    value = read.stored(plain)
    return plain if is_event(value) or isinstance(value, DeclaredTerms | Series | list) else ""


def _is_moment_letter(read: "Reader", name: str) -> bool:
    return name in MOMENT_LETTERS and read.stored(name) is None


def _are_moments(read: "Reader", names: tuple[str, ...]) -> bool:
    """Whether each E or D among the names is followed by variables, and by nothing else."""
    kinds = ""
    for name in map(canonical_name, names):
        value = read.stored(_under_bar(read, name) or name)
        kinds += "E" if _is_moment_letter(read, name) else "X" if is_random(value) and not is_event(value) else "c"
    return bool(re.fullmatch("c*(EX+)+", kinds))


def split_word(read: "Reader", node: Node) -> Node:
    """The node with its word taken apart. A power or an index stays with the last name: xy^2, and EX^2 too."""
    base, suffixes = base_and_suffixes(node)
    if base.data != "word" or not (names := names_in_word(read, token := base.children[0])):
        return node
    factors: list[Node] = []
    moments: list[Node] = []
    for name in reversed(names):
        if _is_moment_letter(read, name):
            moments, factors = [Tree("moment", [token.update(value=name), _product(factors)]), *moments], []
            continue
        plain = _under_bar(read, canonical_name(name))
        word = Tree("word", [token.update(value=plain or name)])
        factors.insert(0, with_suffixes(Tree("overbar", [word]) if plain else word, suffixes))
        suffixes = []
    return _product([*factors, *moments])


def _product(factors: list[Node]) -> Node:
    return Tree("juxtaposition", factors) if len(factors) > 1 else factors[0]
