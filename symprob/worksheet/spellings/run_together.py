"""Reading a word that is made of names: the products `np`, `AB` and `λe^x`, the moments `EX` and `DX`, `X̄` and `X₁`."""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING

from lark import Token, Tree

from symprob.errors import Invalid
from symprob.model.sequences.series import Series
from symprob.thresholds.worksheet import LONGEST_RUN_TOGETHER_WORD
from symprob.worksheet.scope import CONSTANTS, DeclaredTerms, canonical_name, is_event, is_plain_symbol, is_random
from symprob.worksheet.syntax.parser import (
    Node,
    base_and_suffixes,
    call_node,
    is_square,
    parse_subscript,
    with_suffixes,
)
from symprob.worksheet.vocabulary import BRACKETLESS_FUNCTIONS, CALLEES, MOMENT_LETTERS, WHOLE_WORDS

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_OVERBARRED = re.compile("(.)[\u0304\u0305](\\d*)|(.+)[\u0304\u0305]")
# These join into one line, which may be the complement of AB.
_LONG_OVERBAR = re.compile("\u0305.\u0305")
_NUMBERED = re.compile(r"(\D+?)_?([0-9]{1,6})")
_LETTERED = re.compile(r"(\w+?[\u0304\u0305]?)(_[A-Za-z]|[₀-₉]*[ₙₘₖᵢⱼ](?:[₊₋][₀-₉]+)?)")
_GREEK_LETTER = re.compile("[α-ω]")


def ways_to_split(word: str, is_name: Callable[[str], bool]) -> list[tuple[str, ...]]:
    """The ways to write the word as names side by side. Two are enough to show that it is ambiguous."""
    if not 0 < len(word) <= LONGEST_RUN_TOGETHER_WORD:
        return []
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(word) + 1):
        # A subscript is no factor: Sₙ is not S times n.
        starts = [start for start in range(end) if ways[start] and not _is_subscript(word[start])]
        starts = [start for start in starts if is_name(canonical_name(word[start:end]))]
        ways.append([(*way, word[start:end]) for start in starts for way in ways[start]][:2])
    return ways[-1]


def _is_subscript(character: str) -> bool:
    return unicodedata.decomposition(character).startswith("<sub>")


def names_in_word(read: "Reader", token: Token, *, raised: bool) -> tuple[str, ...]:
    """The names that a word with no meaning of its own is made of, if any. One that is `raised` may end in e."""
    name, scope = canonical_name(token), read.scope
    taken = (read.local, scope.names, scope.labels, CONSTANTS, CALLEES, WHOLE_WORDS, BRACKETLESS_FUNCTIONS)
    if token[0] == "`" or any(name in names for names in taken) or scope.column(name) or _LONG_OVERBAR.search(token):
        return ()

    def is_name(part: str) -> bool:
        return read.stored(part) is not None or bool(_under_bar(read, part) or _numbered_term(read, part))

    ways = ways_to_split(str(token), is_name)
    if not ways:
        with_letters = ways_to_split(str(token), lambda part: part in MOMENT_LETTERS or is_name(part))
        ways = [way for way in with_letters if _are_moments(read, way)]
    if not ways:
        ways = _ways_in_formula(read, str(token), is_name, raised=raised)
    if len(ways) > 1:
        first, second = ("*".join(way) for way in ways)
        raise Invalid("worksheet.splits_two_ways", name=str(token), first=first, second=second).at(token.start_pos)
    return ways[0] if ways else ()


def _ways_in_formula(
    read: "Reader", word: str, is_name: Callable[[str], bool], *, raised: bool
) -> list[tuple[str, ...]]:
    """The ways to split a word that holds π, a power of e, a function or a formula's own variable: θx, 2πσ, λe^x.

    Where new names are symbols, its Greek letters may be new, and so may its first unless it is a word like `mlog`.
    """
    endings = [*BRACKETLESS_FUNCTIONS, *(["e"] if raised else [])]
    ending = max(filter(word.endswith, endings), key=len, default="")
    stem = word.removesuffix(ending)
    first = "" if ending in BRACKETLESS_FUNCTIONS else stem[:1]
    letters = [first, *_GREEK_LETTER.findall(stem)] if read.symbols else re.findall("π", stem)
    allowed = {canonical_name(letter) for letter in letters if letter.isalpha()}
    ways = ways_to_split(stem, lambda part: part in allowed or is_name(part))
    if ending:
        return [(*way, ending) for way in ways]
    return [way for way in ways if "π" in way or any(_is_formula_variable(read, part) for part in way)]


def _is_formula_variable(read: "Reader", name: str) -> bool:
    return is_plain_symbol(read.local.get(canonical_name(name)))


def _numbered_term(read: "Reader", name: str) -> tuple[str, ...]:
    """The sequence and the index that a name such as X1 stands for, if it has no meaning of its own."""
    match = _NUMBERED.fullmatch(name)
    if match is None or read.stored(name) is not None or not isinstance(read.stored(match[1]), DeclaredTerms | Series):
        return ()
    return match.groups()


def _lettered_term(read: "Reader", token: Token) -> Node | None:
    """The node of X[n], if the word is Xₙ or X_n and has no meaning of its own. X̄ₙ is the mean of n terms."""
    match = _LETTERED.fullmatch(token)
    if match is None or read.stored(canonical_name(token)) is not None:
        return None
    averaged = _under_bar(read, canonical_name(match[1]))
    stem = averaged or match[1]
    if not isinstance(read.stored(canonical_name(stem)), DeclaredTerms | Series):
        return None
    place = parse_subscript(match[2].removeprefix("_"), token)
    if averaged:
        place = Tree("range", [Tree("number", [token.update(value="1")]), place])
    term: Node = Tree("index", [Tree("word", [token.update(value=stem)]), call_node(token, [place]).children[1]])
    return call_node(token.update(value="mean"), [term]) if averaged else term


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
        stem, *_ = _numbered_term(read, name) or [_under_bar(read, name) or name]
        value = read.stored(stem)
        kinds += "E" if _is_moment_letter(read, name) else "X" if is_random(value) and not is_event(value) else "c"
    return bool(re.fullmatch("c*(EX+)+", kinds))


def split_word(read: "Reader", node: Node) -> Node:
    """The node with its word taken apart. A power or an index stays with the last name: xy^2, and EX^2 too."""
    base, suffixes = base_and_suffixes(node)
    if base.data == "word" and (term := _lettered_term(read, base.children[0])):
        return with_suffixes(term, suffixes)
    raised = bool(suffixes) and suffixes[-1].data in ("exponentiation", "superscript") and not is_square(suffixes[-1])
    if base.data != "word" or not (names := names_in_word(read, token := base.children[0], raised=raised)):
        return node
    factors: list[Node] = []
    moments: list[Node] = []
    for name in reversed(names):
        if _is_moment_letter(read, name):
            moments, factors = [Tree("moment", [token.update(value=name), _product(factors)]), *moments], []
            continue
        factors.insert(0, with_suffixes(_factor(read, token.update(value=name)), suffixes))
        suffixes = []
    return _product([*factors, *moments])


def _factor(read: "Reader", token: Token) -> Node:
    """The node of one name, which may have a bar over it or the number of a term."""
    name = canonical_name(token)
    if plain := _under_bar(read, name):
        return Tree("overbar", [Tree("word", [token.update(value=plain)])])
    if term := _numbered_term(read, name):
        stem, index = (token.update(value=part) for part in term)
        _, arguments = call_node(stem, [Tree("number", [index])]).children
        return Tree("index", [Tree("word", [stem]), arguments])
    return Tree("word", [token])


def _product(factors: list[Node]) -> Node:
    return Tree("juxtaposition", factors) if len(factors) > 1 else factors[0]
