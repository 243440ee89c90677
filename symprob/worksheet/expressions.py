"""Evaluating a worksheet's expressions, one kind of syntax node at a time, by calls of the Python API."""

import operator
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NoReturn

import sympy as sp
from lark import Token, Tree

from symprob import limits
from symprob.derivation.answer import Answer
from symprob.derivation.domain import EVERYWHERE
from symprob.derivation.formula import Numeral, Relation, show
from symprob.errors import Invalid, SymprobError, Unsolved
from symprob.exact.numbers import exact, read_decimal
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import labels_of
from symprob.model.data.samples import Censored
from symprob.model.declarations import check_length
from symprob.model.facts import Unknown
from symprob.model.functions import choice, factorial, maximum
from symprob.model.processes import CountingProcess
from symprob.model.quantities import Quantity, comparison_event, join_events, quantity, signed_sum
from symprob.model.sequences.series import Series
from symprob.model.variables import variables_in
from symprob.questions.expressions import evaluate
from symprob.thresholds.worksheet import LOOP_TURNS_PER_TERM
from symprob.worksheet import any_length, calls, collections, data_sets, events, laws
from symprob.worksheet.scope import CONSTANTS, DeclaredTerms, DefinedFunction, Scope, canonical_name, is_event
from symprob.worksheet.spellings.book_forms import as_meant
from symprob.worksheet.spellings.run_together import split_word
from symprob.worksheet.spellings.typos import (
    check_juxtaposed,
    check_new_symbol,
    check_nothing_follows,
    check_power_base,
)
from symprob.worksheet.syntax.parser import Node, call_node, offset_of, parse_statement
from symprob.worksheet.vocabulary import QUESTIONS

_SIGNS = {"=": "==", "≠": "!=", "≤": "<=", "≥": ">="}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "mod": operator.mod}


@dataclass(frozen=True)
class Reader:
    """Called on a syntax node, gives its value in a scope and among `local` names, such as a loop's variable.

    With `symbols`, a new name is a symbol. With `facts`, a question such as P(A) stays unanswered, as part of a fact.
    `random_arguments` are the local names for which a defined function was given random variables.
    """

    scope: Scope
    local: Mapping[str, Any] = field(default_factory=dict)
    symbols: bool = False
    facts: bool = False
    random_arguments: frozenset[str] = frozenset()
    _loop_invariants: dict[int, Any] = field(default_factory=dict)

    def __call__(self, node: Node) -> Any:
        try:
            node = as_meant(self, node)
            return _EVALUATORS[node.data](self, *node.children)
        except SymprobError as error:
            raise error.at(offset_of(node)) from error.__cause__

    def with_locals(self, names: Mapping[str, Any]) -> "Reader":
        return replace(self, local={**self.local, **names})

    def stored(self, name: str) -> Any:
        """What a local or a declared name stands for, or None."""
        return self.local.get(name, self.scope.names.get(name))

    def is_undeclared(self, node: Node) -> bool:
        """Whether the node is a bare word that the problem has not declared."""
        return node.data == "word" and not {canonical_name(node.children[0])} & (
            self.local.keys() | self.scope.names.keys()
        )

    def is_free_name(self, node: Node) -> bool:
        """Whether the node is a new word that is no constant either."""
        return self.is_undeclared(node) and canonical_name(node.children[0]) not in CONSTANTS

    def is_meaningless(self, node: Node) -> bool:
        """Whether the node is a fresh word that is not made of defined names either."""
        return self.is_free_name(node) and split_word(self, node) is node

    def operand(self, node: Node) -> Any:
        """The value of a node that must be a quantity, an answer or a sequence."""
        value = self(node)
        if type(value) is list and not any(isinstance(item, list | Censored) for item in value):
            return Series(value)
        if isinstance(value, tuple) and all(isinstance(item, Quantity) for item in value):
            return quantity(value)
        if isinstance(value, CountingProcess):
            raise Invalid("chains.whole_process", name=value.written).at(offset_of(node))
        if not isinstance(value, Quantity | Answer | Series):
            key = "worksheet.law_as_value" if isinstance(value, Distribution | dict) else "worksheet.not_a_value"
            raise Invalid(key).at(offset_of(node))
        return value

    def integer(self, node: Node) -> int:
        if (index := self._quick_index(node)) is not None:
            return index
        value = quantity(self.operand(node))
        if not value.expression.is_Integer:
            if value.is_random:
                raise Unsolved("worksheet.random_index", value=value.written).at(offset_of(node))
            raise Invalid("worksheet.not_an_integer", value=value.written).at(offset_of(node))
        return int(value.expression)

    def _quick_index(self, node: Node) -> int | None:
        """The value of an index such as `i - 1`, which every turn of a loop reads, without writing it down."""
        if node.data == "number" and node.children[0].isdigit() and len(node.children[0]) < 10:
            return int(node.children[0])
        if node.data == "word":
            value = getattr(self.local.get(node.children[0]), "expression", None)
            return int(value) if isinstance(value, sp.Integer) else None
        if node.data == "addition" and len(node.children) == 3:
            left, right = self._quick_index(node.children[0]), self._quick_index(node.children[2])
            return None if left is None or right is None else _OPERATORS[node.children[1]](left, right)
        return None

    def loop_turns(self, loops: list[Node], turns: int = 1) -> Iterator["Reader"]:
        """A reader for each value of the loops' variables."""
        if not loops:
            yield self
            return
        word, span, *tests = loops[0].children
        values = self(span)
        if isinstance(values, any_length.OpenRange):
            raise Unsolved("sequences.needs_number", sequence=values.written).at(offset_of(span))
        if not isinstance(values, range | list | Series):
            raise Invalid("worksheet.loop").at(offset_of(span))
        # Inner loops vary in length and tests pass over turns, so only a far larger number is sure to be too many.
        turns *= len(values)
        if turns > LOOP_TURNS_PER_TERM * limits.SEQUENCE_TERMS:
            check_length(turns)
        for value in values:
            inner = self.with_locals({canonical_name(word): quantity(value)})
            if all(quantity(inner.operand(test)) for test in tests):
                yield from inner.loop_turns(loops[1:], turns)

    def value_per_turn(self, node: Node, loops: list[Node]) -> list[Any]:
        """The node's value for each turn of the loops."""
        values = []
        for inner in self.loop_turns(loops):
            values.append(inner(node))
            check_length(len(values))
        return values

    def _word(self, token: Token) -> Any:
        name, scope = canonical_name(token), self.scope
        if name in self.local:
            return self.local[name]
        if token in scope.labels:
            return quantity(str(token))
        declared = name if name in scope.names else scope.column(name)
        if declared is not None:
            value = scope.names[declared]
            if isinstance(value, DefinedFunction):
                raise Invalid("worksheet.call_brackets", name=name)
            return value.series() if isinstance(value, DeclaredTerms) else value
        if name in CONSTANTS:
            return quantity(CONSTANTS[name])
        if not self.symbols:
            raise scope.unknown(name)
        check_new_symbol(str(token), self.local, scope)
        return scope.symbol(name)

    def _group(self, items: Node) -> Any:
        values = tuple(map(self, items.children))
        return values if len(values) > 1 else values[0]

    def _censored(self, sign: Token, bound: Node) -> Censored:
        if (plain := _SIGNS.get(sign, str(sign))) in ("==", "!="):
            raise Invalid("worksheet.unexpected", found=str(sign))
        return Censored(plain, quantity(self.operand(bound)))

    def _list(self, *entries: Node) -> list[Any]:
        looped = len(entries) > 1 and entries[1].data == "loop"
        return self.value_per_turn(entries[0], list(entries[1:])) if looped else list(map(self, entries))

    def _index(self, base: Node, arguments: Node) -> Any:
        stored = self.stored(canonical_name(base.children[0])) if base.data == "word" else None
        return collections.read_indexed(self, stored if isinstance(stored, DeclaredTerms) else self(base), arguments)

    def _arithmetic(self, operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
        has_unknown = any(isinstance(side, Quantity) and side.expression.has(Unknown) for side in (left, right))
        if has_unknown and any(isinstance(side, Answer) and _varies_with_sample(side) for side in (left, right)):
            return operation(quantity(left), quantity(right))
        if isinstance(left, Answer) != isinstance(right, Answer):
            left, right = self.with_unknowns_solved(left), self.with_unknowns_solved(right)
        return operation(left, right)

    def with_unknowns_solved(self, value: Any) -> Any:
        """The value, solved for if it is an expression in unknown constants, so that it can combine with an answer."""
        constant = isinstance(value, Quantity) and value.expression.has(Unknown) and not value.is_random
        return evaluate(value, given=self.scope.evidence) if constant else value

    def _addition(self, *parts: Any) -> Any:
        values, signs = list(map(self.operand, parts[::2])), parts[1::2]
        if all(isinstance(value, Quantity) for value in values):
            return signed_sum(values, signs)
        total = values[0]
        for sign, value in zip(signs, values[1:], strict=True):
            total = self._arithmetic(_OPERATORS[sign], total, value)
        return total

    def _multiplication(self, first: Node, *rest: Any) -> Any:
        value = self.operand(first)
        for before, sign, node in zip((first, *rest[1::2]), rest[::2], rest[1::2], strict=False):
            check_nothing_follows(self._unsigned(before))
            if sign in ("/", "mod") and self._is_juxtaposition(node):
                raise Invalid("worksheet.ambiguous_quotient").at(sign.start_pos)
            value = self._arithmetic(_OPERATORS[sign], value, self.operand(node))
        return value

    def _is_juxtaposition(self, node: Node) -> bool:
        """Whether the node is factors side by side, perhaps after a sign."""
        return bool(self._unsigned(node).data == "juxtaposition")

    def _unsigned(self, node: Node) -> Node:
        while node.data in ("negative", "positive"):
            node = node.children[1]
        return as_meant(self, node)

    def _juxtaposition(self, *factors: Node) -> Any:
        for before, after in pairwise(factors):
            check_juxtaposed(self, before, after)
        value, *others = values = list(map(self.operand, factors))
        if all(map(is_event, values)):
            return join_events("and", values)
        for other in others:
            value = self._arithmetic(operator.mul, value, other)
        return value

    def _exponentiation(self, base: Node, exponent: Node) -> Any:
        if (event := events.complement_by_power(self, Tree("exponentiation", [base, exponent]))) is not None:
            return event
        if self._is_juxtaposition(exponent):
            raise Invalid("worksheet.ambiguous_power").at(offset_of(exponent))
        check_power_base(self, base)
        return self._arithmetic(operator.pow, self.operand(base), self.operand(exponent))

    def _superscript(self, base: Node, raised: Token) -> Any:
        if (event := events.complement_by_power(self, Tree("superscript", [base, raised]))) is not None:
            return event
        if raised == "⁺":
            return maximum(self.operand(base), 0)
        check_power_base(self, base)
        plain = unicodedata.normalize("NFKC", raised).replace("−", "-")
        factors = "".join(f" {sign} " if sign.isalpha() else sign for sign in plain)
        try:
            exponent = self.operand(parse_statement(f"({factors})").items[0])
        except SymprobError as error:
            error.offset = raised.start_pos
            raise
        return self._arithmetic(operator.pow, self.operand(base), exponent)

    def _factorial(self, operand: Node) -> Any:
        if operand.data == "factorial":
            raise Invalid("worksheet.unexpected", found="!!")
        return factorial(self.operand(operand))

    def _if_else(self, test: Node, then: Node, otherwise: Node) -> Any:
        condition = events.read_event(self, test)
        if isinstance(condition, Quantity) and condition.event in (sp.true, sp.false):
            if condition.domain is EVERYWHERE:
                return self(then if condition else otherwise)
            then = otherwise = then if condition else otherwise
        return choice(condition, self._branch(then), self._branch(otherwise))

    def _branch(self, node: Node) -> Any:
        """A law or a value, which a loop reads only once if its turns cannot change it."""
        if (value := self._loop_invariants.get(id(node))) is None:
            value = collections.law_or_value(self, node)
        if self.local and id(node) not in self._loop_invariants:
            parts = [node, *(split_word(self, word) for word in node.find_data("word"))]
            names = (canonical_name(token) for part in parts for token in part.scan_values(bool))
            varies = any(
                n in self.local or n in QUESTIONS or isinstance(self.scope.names.get(n), DeclaredTerms) for n in names
            )
            self._loop_invariants[id(node)] = None if varies else value
        return value

    def compared_with(self, other: Any, node: Node) -> Any:
        """The value of a node that is compared with `other`: a new word is a label if `other` takes labels."""
        expression = getattr(other.some_terms[0] if isinstance(other, Series) else other, "expression", sp.S.Zero)
        if node.data == "word" and hasattr(expression, "law") and expression.law.implicit:
            # A cell may be spelt like the name of a column.
            cell = any(label.name.casefold() == node.children[0].casefold() for label in labels_of(expression))
            if cell or self.is_free_name(node):
                return quantity(node.children[0].strip("`"))
        elif self.is_undeclared(node) and labels_of(expression):
            return quantity(str(node.children[0]))
        return self.operand(node)

    def _comparison(self, first: Node, *rest: Any) -> Any:
        sides = [self.operand(first)]
        signs = [_SIGNS.get(sign, str(sign)) for sign in rest[::2]]
        for node in rest[1::2]:
            sides.append(self.compared_with(sides[-1], node))
        try:
            if not any(isinstance(side, Series) for side in sides):
                return comparison_event(sides, signs)
            shown = [sign.replace("==", "=") for sign in signs]
            return Series.termwise(
                lambda *terms: comparison_event(terms, signs),
                *sides,
                write=lambda *forms: Relation(forms, tuple(shown)),
            )
        except SymprobError as error:
            raise error.at(offset_of(rest[1])) from None

    def _membership(self, element: Node, among: Node) -> Any:
        value = self.operand(element)
        value = value if isinstance(value, Series) else quantity(value)
        terms = value.some_terms if isinstance(value, Series) else (value,)
        if among.data == "set":
            return value.isin([self.compared_with(value, item) for item in among.children])
        if among.data == "range" and all(not labels_of(t.expression) and t.number.is_integer for t in terms):
            low, high = (quantity(self.operand(end)) for end in among.children)
            return (value >= low) & (value <= high)
        values = self(among)
        interval = among.data == "list" and len(among.children) == 2
        continuous = any(not v.law.discrete for v in variables_in(*(term.expression for term in terms)))
        if interval or not isinstance(values, range | list) or (continuous and not terms[0].number.is_integer):
            raise Invalid("worksheet.membership").at(offset_of(among))
        return value.isin(values)


def _varies_with_sample(answer: Answer) -> bool:
    value = quantity(answer)
    return value.is_random or bool(value.expression.has(sp.Indexed))


def _refuse(key: str, **words: str) -> NoReturn:
    raise Invalid(key, **words)


@lru_cache(maxsize=1024)
def _numeral(text: str) -> Quantity:
    if text.isnumeric() and not text.isdigit():
        return quantity(sp.Rational(*unicodedata.normalize("NFKC", text).split("⁄")))
    value = exact(read_decimal(text))
    return Quantity(value, show(value) if text.isdigit() else Numeral(text))


_EVALUATORS: dict[str, Callable[..., Any]] = {
    "number": lambda read, token: _numeral(token.replace(" ", "")),
    "text": lambda read, token: quantity(token[1:-1]),
    "word": Reader._word,
    "group": Reader._group,
    "range": any_length.read_range,
    "censored": Reader._censored,
    "list": Reader._list,
    "table": lambda read, *pairs: data_sets.read_classes(read, pairs) or collections.read_table(read, *pairs),
    "set": lambda read, *items: collections.Members(collections.read_keys(read, items)),
    "index": Reader._index,
    "call": calls.call,
    **dict.fromkeys(("moment", "bracketless"), lambda read, name, operand: read(call_node(name, [operand]))),
    "floor": lambda read, operand: calls.elementary(read, "floor", [operand]),
    "ceiling": lambda read, operand: calls.elementary(read, "ceil", [operand]),
    "modulus": lambda read, operand: calls.elementary(read, "abs", [operand]),
    "root": calls.root,
    "conditioned": lambda read, items, given: _refuse("worksheet.bar"),
    "law": laws.read_law,
    "dots": lambda read, dots: _refuse("worksheet.dots"),
    "independence": lambda read, *parts: _refuse("worksheet.unexpected", found="⊥"),
    "rows": lambda read, *rows: _refuse("worksheet.unexpected", found=";"),
    "addition": Reader._addition,
    "multiplication": Reader._multiplication,
    "juxtaposition": Reader._juxtaposition,
    "negative": lambda read, sign, operand: -read.operand(operand),
    "positive": lambda read, sign, operand: read.operand(operand),
    "exponentiation": Reader._exponentiation,
    "superscript": Reader._superscript,
    "factorial": Reader._factorial,
    "if_else": Reader._if_else,
    "or": lambda read, *parts: events.connected(read, "or", parts),
    "and": lambda read, *parts: events.connected(read, "and", parts),
    **dict.fromkeys(("not", "prime"), events.complement),
    **dict.fromkeys(("empty", "subset"), events.impossible),
    "overbar": events.overbarred,
    "comparison": Reader._comparison,
    "in": Reader._membership,
    "not_in": lambda read, element, among: ~read._membership(element, among),
}
"""For each kind of node in grammar.lark or rewritten from one, its value from a reader and the node's children."""
