"""Runs of terms that are abridged by dots: `X₁, …, Xₙ` is `X[1..n]`, and `X₁² + … + Xₙ²` is a sum over an index."""

import re
import unicodedata
from copy import deepcopy
from typing import Any, NamedTuple

from lark import Token, Tree

_FIRST_TERM = re.compile(r"([^\W\d_]+)_?([0-9]+)")
_LAST_INDEX = re.compile(r"_?([0-9]*)([A-Za-z]?)(?:([+−])([0-9]+))?")
_OPERATIONS = {"addition": ("+", "sum"), "multiplication": ("*", "product")}
_AGGREGATES = ("min", "max", "sum", "mean", "product", "median", "sample_variance", "sample_sd")


class _Run(NamedTuple):
    """The general `term`, as the `letter` of its index goes from `low` to `high`."""

    term: Any
    letter: Token
    low: Any
    high: Any

    @property
    def arguments(self) -> Any:
        """The arguments of an aggregate of the run."""
        if (part := self.part) is not None:
            return _arguments(part)
        return _arguments(self.term, Tree("loop", [self.letter, Tree("range", [self.low, self.high])]))

    @property
    def part(self) -> Any:
        """The run as a part of a sequence, if its terms are that sequence's own."""
        if self.term.data != "index" or self.term.children[1] != _arguments(Tree("word", [self.letter])):
            return None
        return Tree("index", [self.term.children[0], _arguments(Tree("range", [self.low, self.high]))])


def write_out_runs(statement: Any, *, declares: bool) -> None:
    """Rewrite the runs in expressions, and among the names that a statement `declares`."""
    for node in list(statement.iter_subtrees()):
        if node.data in _OPERATIONS:
            _rewrite_operation(node)
        elif node.data == "comparison":
            _rewrite_chain(node)
        elif node.data == "call" and node.children[0] in _AGGREGATES:
            items, loops, *given = node.children[1].children
            if not (loops.children or given) and (run := _run_of(items.children)):
                node.children[1] = run.arguments
        elif node.data == "call" and node.children[0] == "P":
            for events in node.children[1].children[::2]:
                if run := _run_of(events.children):
                    events.children = [Tree("call", [run.letter.update(value="all"), run.arguments])]
    names = statement.children[0]
    if declares and (run := _run_of(names.children)) and run.part:
        names.children = [run.part]


def _rewrite_operation(node: Any) -> None:
    """Put a call of `sum` or `product` for the longest run that ends after the first dots, and so on."""
    sign, name = _OPERATIONS[node.data]
    terms, signs = node.children[::2], [sign, *node.children[1::2]]
    gap = next((place for place, term in enumerate(terms) if term.data == "dots"), None)
    if gap is None:
        return
    for start in range(gap):
        if set(signs[start : gap + 2]) == {sign} and (run := _run_of(terms[start : gap + 2])):
            if start and signs[start - 1] == sign and _breaks_step(terms[start - 1], run, terms[gap + 1]):
                return
            total = Tree("call", [run.letter.update(value=name), run.arguments])
            node.children[2 * start : 2 * gap + 3] = [total]
            if node.children[1:]:
                _rewrite_operation(node)
            else:
                node.set(total.data, total.children)
            return


def _breaks_step(before: Any, run: _Run, last: Any) -> bool:
    """Whether the term before the run shows that it does not rise by ones: X₁ + X₃ + … + Xₙ, p + p³ + … + pⁿ."""
    stems = [{word.children[0][0] for word in term.find_data("word")} for term in (before, last)]
    is_far = int(run.low.children[0]) > 2
    return bool(_general_term(before, last, run.letter) or (is_far and stems[0] & stems[1]))


def _rises_by_ones(low: int, high: Any, *, shown: int) -> bool:
    """Whether the first few indices plainly go up to `high`, as those of 5 … 1, 1, 2 … 2ⁿ and 2 … 2n do not."""
    if high.data == "number":
        return not high.children[0].isdigit() or int(high.children[0]) >= low + shown - 1
    if any(part.data in ("exponentiation", "superscript", "factorial") for part in high.iter_subtrees()):
        return shown > 2
    is_from_above = any(part.data == "addition" and part.children[0].data == "number" for part in high.iter_subtrees())
    is_multiple = any(part.data in ("juxtaposition", "multiplication") for part in high.iter_subtrees())
    return shown > 1 or low < 2 or not (is_from_above or is_multiple)


def _rewrite_chain(node: Any) -> None:
    """X₁ < … < Xₙ says that each term but the last is less than the next."""
    sign, *others = node.children[1::2]
    if set(others) == {sign} and sign not in ("≠", "!=") and (run := _run_of(node.children[::2])):
        word, one = Tree("word", [run.letter]), Tree("number", [sign.update(value="1")])
        following = deepcopy(run.term)
        for place in [place for place in following.find_data("word") if place == word]:
            place.set("addition", [word, sign.update(value="+"), one])
        pair = Tree("comparison", [run.term, sign, following])
        pairs = run._replace(term=pair, high=Tree("addition", [run.high, sign.update(value="-"), one]))
        node.set("call", [sign.update(value="all"), pairs.arguments])


def _run_of(items: list[Any]) -> _Run | None:
    """The run, if the items are its first few terms, the dots, and its last term."""
    if len(items) < 3 or items[-2].data != "dots":
        return None
    *firsts, dots, last = items
    used = "".join(token for item in firsts for token in item.scan_values(bool))
    letter = next((letter for letter in "ijkr" if letter not in used), "index")
    index = Token("WORD", letter, dots.children[0].start_pos)
    found = [_general_term(item, last, index) for item in firsts]
    term, low, high = found[0] or (None, None, None)
    if low is None or not low.children[0].isdigit() or low.data != "number":
        return None
    if not _rises_by_ones(int(low.children[0]), high, shown=len(firsts)):
        return None
    expected = [(term, Tree("number", [str(int(low.children[0]) + step)]), high) for step in range(len(firsts))]
    return _Run(term, index, low, high) if found == expected else None


def _general_term(first: Any, last: Any, index: Token) -> tuple[Any, Any, Any] | None:
    """The term with the index where the two differ, and what each has there, which must be the same everywhere."""
    ends: list[tuple[Any, Any]] = []

    def merged(a: Any, b: Any) -> Any:
        if a == b:
            return a
        if isinstance(a, Token) or isinstance(b, Token):
            return None
        if a.data == "number":
            ends.append((a, b))
            return Tree("word", [index])
        if a.data == b.data == "word":
            indexed = _as_terms(a.children[0], b.children[0])
            return merged(*indexed) if indexed else None
        if a.data != b.data or len(a.children) != len(b.children):
            return None
        parts = [merged(*pair) for pair in zip(a.children, b.children, strict=True)]
        return None if None in parts else Tree(a.data, parts)

    term = merged(first, last)
    return (term, *ends[0]) if term is not None and len(set(ends)) == 1 else None


def _as_terms(first: Token, last: Token) -> tuple[Any, Any] | None:
    """The words X₁ and X₂ₙ as X[1] and X[2n]."""
    early, late = (unicodedata.normalize("NFKC", word) for word in (first, last))
    if not (named := _FIRST_TERM.fullmatch(early)) or not late.startswith(named[1]):
        return None
    if not (place := _LAST_INDEX.fullmatch(late.removeprefix(named[1]))) or not any(place.groups()):
        return None
    spelt = zip(("number", "word"), place.groups()[:2], strict=True)
    factors: list[Any] = [Tree(kind, [last.update(kind.upper(), text)]) for kind, text in spelt if text]
    stem: Any = Tree("word", [first.update(value=named[1])])
    low = Tree("number", [first.update("NUMBER", named[2])])
    high = Tree("juxtaposition", factors) if factors[1:] else factors[0]
    if place[3]:
        sign, shift = last.update(value=place[3].replace("−", "-")), Tree("number", [last.update("NUMBER", place[4])])
        high = Tree("addition", [high, sign, shift])
    return Tree("index", [stem, _arguments(low)]), Tree("index", [stem, _arguments(high)])


def _arguments(item: Any, *loops: Any) -> Any:
    return Tree("arguments", [Tree("items", [item]), Tree("loops", list(loops))])
