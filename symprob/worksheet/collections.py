"""Evaluating a worksheet's tables `{value: weight}`, sets `{a, b}` and indexed terms `X[i]`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from symprob.derivation.domain import domain_of
from symprob.errors import Invalid, Unsolved
from symprob.families.distribution import Distribution, expression_of
from symprob.families.listed_laws import Table
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequences.random_index import term_at_random_index
from symprob.model.sequences.series import Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.tables.cell_values import Value
from symprob.worksheet.scope import CONSTANTS, DeclaredTerms, is_random
from symprob.worksheet.syntax.parser import Node, members_of, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


class Members(list[Any]):
    """The values between braces, which are equally likely where they stand for a distribution."""


def read_keys(read: "Reader", nodes: Sequence[Node]) -> list[Any]:
    """A set's members or a table's keys. A new word is a label; only numbers may mix with constants and symbols."""
    rows = [members_of(node) for node in nodes]
    for cell in (cell for row in rows for cell in row if cell.data == "addition"):
        if set(cell.children[1::2]) == {"-"} and all(map(read.is_undeclared, cell.children[::2])):
            raise Invalid("worksheet.hyphen").at(offset_of(cell))
    for place in range(max(map(len, rows))):
        words = [row[place] for row in rows if place < len(row) and row[place].data == "word"]
        labelled = any(map(read.is_free_name, words))
        for word in words:
            if not read.is_undeclared(word) and (labelled or getattr(read(word), "is_random", True)):
                raise Invalid("worksheet.label_and_name", name=str(word.children[0])).at(offset_of(word))
            if labelled:
                read.scope.labels.add(str(word.children[0]))
    read.scope.labels.update(
        cell.children[0][1:-1]
        for row in rows
        for cell in row
        if cell.data == "text" and _is_undeclared_text(read, cell)
    )
    values = [tuple(quantity(read.operand(cell)) for cell in row) for row in rows]
    return [value if len(value) > 1 else value[0] for value in values]


def _is_undeclared_text(read: "Reader", text: Node) -> bool:
    word = text.children[0][1:-1]
    return bool(word) and word not in read.scope.names and word not in CONSTANTS


def read_table(read: "Reader", *pairs: Node) -> dict[Any, Any]:
    """`{value: weight, ...}` as a dictionary, in which no value is repeated."""
    values = read_keys(read, [pair.children[0] for pair in pairs])
    seen = set()
    for value, pair in zip(values, pairs, strict=True):
        if expression_of(value) in seen:
            raise Invalid("families.repeated_value", value=value).at(offset_of(pair))
        seen.add(expression_of(value))
    weights = (quantity(read.operand(pair.children[1])) for pair in pairs)
    return {_hashable(value): _with_domain(weight, value) for value, weight in zip(values, weights, strict=True)}


def _with_domain(weight: Quantity, value: Any) -> Quantity:
    """The weight with the domain of its value too, which a key cannot keep."""
    return Quantity(weight.expression, weight.written, domain_of([weight, value]))


def _hashable(value: Any) -> Any:
    """The value, less its spelling if it is random: a random quantity has no hash."""
    if isinstance(value, tuple):
        return tuple(map(_hashable, value))
    return value.expression if value.is_random else value


def law_or_value(read: "Reader", node: Node) -> Any:
    """The node's value, with a table or a set of values as a distribution."""
    value = read(node)
    if isinstance(value, dict | Members):
        return Table(value)
    if isinstance(value, tuple | list):
        return read.operand(node)
    if not isinstance(value, Distribution) and not hasattr(value, "written"):
        raise Invalid("worksheet.not_a_value").at(offset_of(node))
    return value


def read_indexed(read: "Reader", sequence: Any, arguments: Node) -> Any:
    """Term `i`, or terms `i..j`, of a sequence or a list."""
    items, loops, *condition = arguments.children
    if (
        len(items.children) > 1
        or loops.children
        or condition
        or not isinstance(sequence, DeclaredTerms | Series | list)
    ):
        raise Invalid("worksheet.not_a_sequence")
    (index,) = items.children
    if isinstance(sequence, SymbolicSeries):
        places = [
            quantity(replace(read, symbols=True).operand(end))
            for end in (index.children if index.data == "range" else [index])
        ]
        return sequence.part(*places) if places[1:] else sequence[places[0]]
    if index.data == "range":
        low, high = map(read.integer, index.children)
        span = range(low, high + 1)
        if not span:
            return []
        if isinstance(sequence, DeclaredTerms):
            return sequence.series(span)
        return (Series(sequence) if isinstance(sequence, list) else sequence).part(span[0], span[-1])
    try:
        number = read.integer(index)
    except Unsolved:
        if not is_random(place := read.operand(index)):
            raise
        terms = sequence.series() if isinstance(sequence, DeclaredTerms) else sequence
        return term_at_random_index(Series(terms) if isinstance(terms, list) else terms, quantity(place))
    if isinstance(sequence, list):
        if not 1 <= number <= len(sequence):
            raise Invalid("model.index", index=str(number), first=1, last=len(sequence))
        item = sequence[number - 1]
        return quantity(item) if isinstance(item, Value) else item
    return sequence.term(number) if isinstance(sequence, DeclaredTerms) else sequence[number]
