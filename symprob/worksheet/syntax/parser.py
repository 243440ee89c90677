"""Parsing one worksheet statement into a syntax tree, with the likely fix for a syntax error."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from symprob import limits
from symprob.errors import Invalid, nearest
from symprob.worksheet.syntax.bars import CLOSING, OPENING, with_moduli_marked
from symprob.worksheet.syntax.runs import write_out_runs
from symprob.worksheet.syntax.source import unquoted
from symprob.worksheet.vocabulary import CALLEES, WITHOUT_ARGUMENTS

Node = Any
"""A Lark tree, whose children are trees or tokens as the grammar says."""
KEYWORDS = ("assume", "known", "unknown", "events", "variables", "partition", "observe", "learn")
_KEYWORD = re.compile(
    rf"\s*(assume\s+(?:integer|real|continuous)(?=\s+[\w`])|{'|'.join(KEYWORDS)})(?:\s+(?![\s~=,\[])|$)"
)
_DEFINITION = re.compile(
    r"\s*(?:[^\W\d][^\s\x00-/:-@\[-^`{-~]*|`[^`]+`)\s*(?:\[(?:[^\[\]|]|\[[^\]]*\])*\]\s*)?=(?!=|\s*∅)"
)
_TWO_WORDS = re.compile(r"\s*([A-Za-z]{4,})\s+(?!(?:and|or|not|in|mod)\b)\w")
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_TWO_MOMENTS = re.compile(r"\s*[ED][A-Z]\w*\s*=(?:[^=,]*,|\s*\d*[ED][A-Z]\w*\s*=)")
# Draws from an urn are not independent, so there the word stays, and is refused.
_IID = re.compile(r"(?:~\s*|(?<=[\w\]])\s+)i\.?i\.?d\b\.?(?:\s*~)?(?=\s*\w*[(\[{])(?!\s*(?:Draw|不放回))")
_EMPTY_BRACKETS = re.compile(r"\(\s*\)")
_WITH_SUFFIX = ("exponentiation", "superscript", "factorial", "index", "prime", "order_statistic")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_HINTS = {"&": "worksheet.ampersand", "%": "worksheet.percent", '"': "worksheet.quote", "'": "worksheet.quote"}


@dataclass(frozen=True)
class Statement:
    """`keyword items`, `items | given ~ right` or `item = right`, with any `for` loops."""

    keyword: str
    items: list[Node]
    right: Node | None
    defines: bool
    loops: list[Node]
    given: list[Node]


@cache
def _parser() -> Any:
    callees = rf"CALLEE.2: /({'|'.join(sorted(CALLEES))})(?=\s*[({{])/"
    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8") + callees
    # The tables take a tenth of a cold start to build. They are kept beside the bytecode, and trusted as far as it is.
    return Lark(grammar, parser="lalr", lexer="basic", cache=f"{cache_from_source(__file__)}.lark")


def parse_statement(code: str) -> Statement:
    """The statement's keyword, if it starts with one, and the syntax trees of its parts."""
    if len(code) > limits.STATEMENT_CHARACTERS:
        raise Invalid("worksheet.long_statement", limit=str(limits.STATEMENT_CHARACTERS))
    _check_brackets(unquoted(code))
    keyword, code = "", _IID.sub(lambda words: "~".ljust(len(words[0])), code)
    if match := _KEYWORD.match(code):
        keyword, code = " ".join(match[1].split()), " " * match.end() + code[match.end() :]
    elif (match := _DEFINITION.match(code)) and not _are_moment_facts(code):
        code = f"{code[: match.end() - 1]}≔{code[match.end() :]}"
    elif (match := _TWO_WORDS.match(code)) and (meant := nearest(match[1], KEYWORDS)):
        raise Invalid("worksheet.misspelt", name=match[1], meant=meant).at(match.start(1))
    try:
        tree = _parser().parse(with_moduli_marked(code))
    except UnexpectedInput as fault:
        raise _syntax_error(code, fault) from None
    _rewrite_shorthands(tree, code)
    if any(dots in code for dots in ("...", "…", "⋯")):
        write_out_runs(tree, declares="~" in unquoted(code) or keyword == "known")
    items, *middle, loops = tree.children
    given = middle.pop(0).children[0] if middle and getattr(middle[0], "data", "") == "given" else None
    if len(middle) == 1 and not given and [item.data for item in items.children] == ["conditioned"]:
        items, given = items.children[0].children
    if given and len(middle) != 1:
        raise Invalid("worksheet.bar").at(offset_of(given))
    if not middle and keyword in ("", "assume") and all(item.data == "independence" for item in items.children):
        calls = (call_node(Token("WORD", "independent", offset_of(item)), item.children) for item in items.children)
        keyword, items = "assume", Tree("items", [*calls])
    right = middle[-1] if middle else None
    if keyword and right is not None:
        raise Invalid("worksheet.unexpected", found="~").at(code.find("~"))
    return Statement(keyword, items.children, right, len(middle) == 2, loops.children, given.children if given else [])


def _rewrite_shorthands(tree: Node, code: str) -> None:
    """Put ordinary nodes for `f()`, `X₍₁₎` and `X is odd`."""
    for call in tree.find_data("empty_call") if _EMPTY_BRACKETS.search(code) else ():
        (callee,) = call.children
        if callee not in WITHOUT_ARGUMENTS:
            raise Invalid("worksheet.unexpected", found=")").at(code.index(")", callee.start_pos))
        call.set("call", call_node(callee, []).children)
    for node in tree.find_data("order_statistic") if "₍" in code else ():
        rank = node.children[1]
        _, node.children[1] = call_node(rank, [parse_subscript(rank[1:-1], rank)]).children
    for node in tree.find_data("parity") if "is" in code else ():
        _rewrite_parity(node)


def _rewrite_parity(node: Node) -> None:
    """`X is odd` is `X mod 2 = 1`."""
    subject, words = node.children
    two, remainder = (Tree("number", [words.update(value=n)]) for n in ("2", "1" if words.endswith("odd") else "0"))
    divided = Tree("multiplication", [Tree("group", [Tree("items", [subject])]), words.update(value="mod"), two])
    node.set("comparison", [divided, words.update(value="="), remainder])


def parse_subscript(subscript: str, token: Token) -> Node:
    """The node of an index such as ₙ₋₁, which is a part of the token."""
    typed = unicodedata.normalize("NFKC", subscript).replace("−", "-")
    return parse_statement(" " * (token.start_pos or 0) + typed).items[0]


def _are_moment_facts(code: str) -> bool:
    """Whether it is `EX = 2, DX = 1` or `EX = DX = 2`, which begin as a definition does."""
    outer = unquoted(code)
    while (shorter := _INNERMOST_BRACKETS.sub("", outer)) != outer:
        outer = shorter
    return bool(_TWO_MOMENTS.match(outer))


def members_of(node: Node) -> list[Node]:
    """What stands between the node's round brackets, or the node itself if it has none."""
    members: list[Node] = node.children[0].children if node.data == "group" else [node]
    return members


def base_and_suffixes(node: Node) -> tuple[Node, list[Node]]:
    """The x of `x[i]^2!`, and the indexings, powers and factorials around it, outermost first."""
    suffixes = []
    while node.data in _WITH_SUFFIX:
        suffixes.append(node)
        node = node.children[0]
    return node, suffixes


def with_suffixes(base: Node, suffixes: list[Node]) -> Node:
    """The suffixes that `base_and_suffixes` gave, around another base."""
    for suffix in reversed(suffixes):
        base = Tree(suffix.data, [base, *suffix.children[1:]])
    return base


def call_node(callee: Token, items: list[Node], *given: list[Node]) -> Node:
    """The node of `callee(items | given)`."""
    parts = [Tree("items", items), Tree("loops", []), *(Tree("items", conditions) for conditions in given)]
    return Tree("call", [callee, Tree("arguments", parts)])


def is_square(node: Node) -> bool:
    """Whether the node is typed as `x^2` or `x²`."""
    return has_exponent(node, "2", "²")


def has_exponent(node: Node, plain: str, raised: str) -> bool:
    """Whether the node is a power with this exponent, typed after `^` or as a superscript."""
    if node.data == "exponentiation":
        return bool(node.children[1].children == [plain])
    return bool(node.data == "superscript" and node.children[1] == raised)


def offset_of(node: Node) -> int | None:
    """Where the node's first token is."""
    while isinstance(node, Tree) and node.children:
        node = node.children[0]
    return node.start_pos if isinstance(node, Token) else None


def _check_brackets(code: str) -> None:
    opened: list[re.Match[str]] = []
    for bracket in re.finditer(r"[()\[\]{}]", code):
        if bracket[0] in _CLOSERS:
            opened.append(bracket)
            if len(opened) > limits.NESTING:
                raise Invalid("worksheet.too_deep", limit=str(limits.NESTING)).at(bracket.start())
        elif not opened:
            raise Invalid("worksheet.unopened", bracket=bracket[0]).at(bracket.start())
        elif (wanted := _CLOSERS[opened.pop()[0]]) != bracket[0]:
            raise Invalid("worksheet.mismatched", bracket=bracket[0], wanted=wanted).at(bracket.start())
    if opened:
        bracket = opened[-1]
        raise Invalid("worksheet.unclosed", bracket=bracket[0], wanted=_CLOSERS[bracket[0]]).at(bracket.start())


def _syntax_error(code: str, fault: UnexpectedInput) -> Invalid:
    token = getattr(fault, "token", None)
    ended = token is not None and token.type == "$END"
    offset = len(code) if ended else fault.pos_in_stream or 0
    found, bare = code[offset : offset + 1] if token is None else str(token), unquoted(code)
    found = "|" if found in (OPENING, CLOSING) else found
    if "||" in bare:
        return Invalid("worksheet.ampersand").at(bare.index("||"))
    if "|" in found or (bare.count("|") > 1 and "|" in bare[max(offset - 2, 0) : offset]):
        return Invalid("worksheet.bars" if bare.count("|") > 1 else "worksheet.bar").at(offset)
    if found == "∏":
        return Invalid("worksheet.call_brackets", name=found).at(offset)
    if found in _HINTS:
        return Invalid(_HINTS[found]).at(offset)
    if len(re.findall(r"\bif\b", bare)) > len(re.findall(r"\belse\b", bare)) and not re.search(r"\bfor\b", bare):
        return Invalid("worksheet.incomplete_choice").at(offset)
    return (Invalid("worksheet.unfinished") if ended else Invalid("worksheet.unexpected", found=found)).at(offset)
