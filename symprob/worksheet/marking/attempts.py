"""Marking a typed attempt at an answer. Right and wrong are both proved; anything else is `Unsolved`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, Unsolved
from symprob.exact.constants import absolute, is_infinite, is_number, order
from symprob.exact.numbers import Label
from symprob.families.discrete import Hypergeometric
from symprob.families.distribution import Family, components_of
from symprob.model.quantities import quantity
from symprob.worksheet.expressions import Reader
from symprob.worksheet.folders import Folders
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.marking.attempt_summaries import Summaries
from symprob.worksheet.marking.equal_formulas import are_equal_formulas
from symprob.worksheet.scope import Scope, canonical_name
from symprob.worksheet.syntax.parser import Node, members_of, parse_statement
from symprob.worksheet.syntax.source import split_worksheet

_NO_ANSWER = ("undefined", "does not exist", "不存在", "无定义")
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "是", "对", "成立"), True),
    **dict.fromkeys(("false", "no", "否", "错", "不成立"), False),
}
_DECISIONS = {
    **dict.fromkeys(("reject", "拒绝"), "reject"),
    **dict.fromkeys(("retain", "accept", "接受", "不拒绝"), "retain"),
}


def matches(answer: Answer | None, attempt: str) -> bool:
    """Whether the attempt is right. The answer is None for a question that has none."""
    attempt = attempt.strip().lstrip("=≈ ")
    if attempt.casefold() in _NO_ANSWER:
        return answer is None
    node = _parsed(attempt)
    if answer is None:
        # Books say of some means that they are infinite, where others say that they do not exist.
        if not is_number(_Marker.of_symbols(()).value_of(node)):
            raise Unsolved("attempts.other_form")
        return False
    if (value := answer.derived.value) is None:
        raise Unsolved("attempts.other_form")
    if not value.has(sp.Indexed):
        return _Marker.of_symbols(value.free_symbols | value.atoms(Label), answer).matches(value, node)
    summaries = Summaries.of(value)
    value = summaries.in_value(value)
    named = (value.free_symbols | summaries.size.free_symbols) - set(summaries.symbols.values())
    marker = replace(_Marker.of_symbols(named, answer), summaries=summaries)
    return marker.matches(value, summaries.in_attempt(node, marker.read))


def _parsed(attempt: str) -> Node:
    parts = list(split_worksheet(attempt))
    if len(parts) != 1 or parts[0].kind != "statement":
        raise Invalid("attempts.only_value")
    statement = parse_statement(parts[0].code)
    if statement.keyword or statement.right is not None or statement.loops or statement.items[1:]:
        raise Invalid("attempts.only_value")
    return statement.items[0]


@dataclass(frozen=True)
class _Marker:
    """Compares the parts of an answer's value with those of an attempt."""

    read: Reader
    answer: Any
    summaries: Summaries | None = None

    @classmethod
    def of_symbols(cls, atoms: Iterable[sp.Basic], answer: Answer | None = None) -> "_Marker":
        """A marker for attempts that use these symbols and labels."""
        labels, symbols = sp.sift(atoms, lambda atom: isinstance(atom, Label), binary=True)
        symbols = [symbol for symbol in symbols if isinstance(symbol, sp.Symbol)]
        names = {canonical_name(symbol.name): quantity(symbol) for symbol in symbols}
        if len(names) < len(symbols):
            raise Unsolved("attempts.other_form")
        return cls(Reader(Scope(Folders(), names=names, labels={label.name for label in labels})), answer)

    def value_of(self, node: Node) -> sp.Basic:
        for word in node.find_data("word"):
            if self.read.is_meaningless(word) and word.children[0] not in self.read.scope.labels:
                raise Unsolved("attempts.other_name", name=str(word.children[0]))
        return quantity(self.read.operand(node)).expression

    def matches(self, value: sp.Basic, node: Node) -> bool:
        if node.data == "group" and len(members_of(node)) == 1:
            return self.matches(value, members_of(node)[0])
        if isinstance(value, AppliedUndef):
            return self._matches_law(value, with_book_laws(node))
        items = members_of(node) if node.data == "group" else node.children
        is_row = node.data in ("group", "list")
        if isinstance(value, sp.Tuple) and is_row and len(items) == len(value):
            return self._all_match(value, items)
        if isinstance(value, sp.MatrixBase) and is_row:
            rows = value if 1 in value.shape else [sp.Tuple(*row) for row in value.tolist()]
            return self.matches(sp.Tuple(*rows), node)
        if isinstance(value, sp.Interval) and is_row and len(items) == 2:
            return self._all_match(value.args[:2], items) and self._has_right_brackets(value, node)
        if isinstance(value, sp.FiniteSet) and node.data == "set":
            fits = [[self.matches(member, item) for item in items] for member in value]
            return len(items) >= len(value) and all(map(any, fits)) and all(map(any, zip(*fits, strict=True)))
        if isinstance(value, sp.Dict) and node.data == "table":
            return self._matches_table(value, items)
        if node.data in ("word", "text") and (isinstance(value, Label) or value is sp.true or value is sp.false):
            return _matches_word(value, str(items[0]).strip("\"'`"))
        if is_row or node.data in ("set", "table"):
            raise Unsolved("attempts.other_form")
        return self._matches_scalar(value, node)

    def _all_match(self, values: Iterable[sp.Basic], nodes: list[Node]) -> bool:
        return all(self.matches(value, node) for value, node in zip(values, nodes, strict=True))

    def _has_right_brackets(self, interval: sp.Interval, node: Node) -> bool:
        """Books put either kind round a confidence interval, but the values that facts allow are an exact set."""
        typed_open = node.data == "group"
        if self.answer.bounds is not None and {bool(interval.left_open), bool(interval.right_open)} != {typed_open}:
            raise Unsolved("attempts.ends")
        return True

    def _matches_law(self, law: AppliedUndef, node: Node) -> bool:
        """Laws of one family are compared by their parameters. Two families may share a law, so they are not."""
        known = set(self.read.scope.names)
        typed = self.read(node) if node.data in ("law", "call") else None
        if new := sorted(self.read.scope.names.keys() - known):
            raise Unsolved("attempts.other_name", name=new[0])
        if not isinstance(typed, Family) or type(typed).__name__ != law.name:
            raise Unsolved("attempts.other_form")
        pairs = list(zip(law.args, typed.parameters, strict=True))
        if not all(_is_scalar(side) for pair in pairs for side in pair):
            raise Unsolved("attempts.other_form")
        if all(are_equal_formulas(*pair, self.answer.ranges, may_be_rounded=_has_decimals(node)) for pair in pairs):
            return True
        # Its successes and draws may change places.
        if isinstance(typed, Hypergeometric):
            raise Unsolved("attempts.other_form")
        return False

    def _matches_table(self, table: sp.Dict, pairs: list[Node]) -> bool:
        """Either side may leave out a value whose probability is 0."""
        typed = {self.value_of(pair.children[0]): pair.children[1] for pair in pairs}
        keys = {*table, *typed}
        cells = [cell for key in keys for cell in components_of(key)]
        # Other values may be equal though they are spelt differently, and a decimal may be a rounded one.
        is_plain = all(cell.is_Rational or isinstance(cell, Label) for cell in cells)
        is_rounded = any(_has_decimals(pair.children[0]) for pair in pairs)
        if len(typed) < len(pairs) or (set(typed) != set(table) and (is_rounded or not is_plain)):
            raise Unsolved("attempts.other_form")
        return all(self.matches(table.get(key, sp.S.Zero), typed.get(key) or _parsed("0")) for key in keys)

    def _matches_scalar(self, value: sp.Basic, node: Node) -> bool:
        if not _is_scalar(value) or not _is_scalar(typed := self.value_of(node)):
            raise Unsolved("attempts.other_form")
        if is_number(value) and (unit := _last_place(node)):
            is_near = order(2 * absolute(value - typed), unit) <= 0
            if is_near and typed == 0 and order(value, 0):
                raise Unsolved("attempts.more_digits")
            return is_near
        if value.is_number and typed.is_number and (is_infinite(value) or is_infinite(typed)):
            return order(value, typed) == 0
        if self.summaries:
            value, typed = self.summaries.comparable(value, typed)
        return are_equal_formulas(value, typed, self.answer.ranges, may_be_rounded=_has_decimals(node))


def _is_scalar(value: sp.Basic) -> bool:
    if isinstance(value, sp.Piecewise):
        return all(_is_scalar(piece) for piece, _ in value.args)
    is_law = value.has(AppliedUndef)
    return isinstance(value, sp.Expr) and not (value.is_Matrix or isinstance(value, Label) or is_law)


def _matches_word(value: sp.Basic, word: str) -> bool:
    """For a truth value, the decision of a test, or any other label."""
    folded = word.casefold()
    if not isinstance(value, Label):
        if folded in _TRUTHS:
            return _TRUTHS[folded] is bool(value)
    elif value.name in _DECISIONS.values():
        if folded in _DECISIONS:
            return _DECISIONS[folded] == value.name
    elif word == value.name or folded != value.name.casefold():
        return word == value.name
    raise Unsolved("attempts.other_form")


def _has_decimals(node: Node) -> bool:
    return any(_last_place(number) for number in node.find_data("number"))


def _last_place(node: Node) -> sp.Rational | None:
    """The unit of the last digit of a decimal or a percentage; None for a whole number or a formula."""
    if node.data in ("negative", "positive"):
        return _last_place(node.children[1])
    if node.data != "number" or re.fullmatch(r"\d+\.?", text := str(node.children[0])):
        return None
    exponent = int(Decimal(text.rstrip(" %")).as_tuple().exponent)
    return sp.Integer(10) ** exponent / (100 if text.endswith("%") else 1)
