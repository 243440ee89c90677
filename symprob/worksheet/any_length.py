"""Ranges, declarations and loops whose length is a symbol, a variable, or too large a number to write out."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob import limits
from symprob.derivation.formula import Dots, Formula, Listed, applied, listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.families.discrete import DiscreteUniform
from symprob.families.distribution import Distribution
from symprob.model.functions import choice
from symprob.model.quantities import Quantity, join_events, quantity
from symprob.model.sequence_terms import loop_index
from symprob.model.sequences.series import Series
from symprob.model.sequences.symbolic_series import SymbolicSeries, declare_copies
from symprob.thresholds.worksheet import SHORTEST_LOOP_AS_CHAIN
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node, members_of, offset_of
from symprob.worksheet.vocabulary import AGGREGATES

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

# The aggregate that joins the results of inner loops.
_NESTED = {"sum": "sum", "count": "sum", "product": "product", "any": "any", "all": "all"}


@dataclass(frozen=True)
class OpenRange:
    """`low..high`, whose members cannot be listed."""

    low: sp.Expr
    high: sp.Expr

    @property
    def written(self) -> Formula:
        return listed([self.low, Dots(), self.high], "{}")


@dataclass(frozen=True)
class UrnOfIntegers:
    """`Draw(low..high)` of such a range. It is no `Distribution`, since only a sequence can be drawn from it."""

    items: OpenRange

    @property
    def written(self) -> Formula:
        return applied("Draw", self.items.written)


def read_range(read: "Reader", low: Node, high: Node) -> range | OpenRange:
    ends = [quantity(read.operand(end)).number for end in (low, high)]
    for end, node in zip(ends, (low, high), strict=True):
        if end.is_number and not end.is_Integer and not (end is sp.oo and node is high):
            raise Invalid("worksheet.not_an_integer", value=end).at(offset_of(node))
    longest = SHORTEST_LOOP_AS_CHAIN if read.scope.keeps_loops else limits.SEQUENCE_TERMS
    if all(end.is_Integer for end in ends) and ends[1] - ends[0] < longest:
        return range(ends[0], ends[1] + 1)
    return OpenRange(*ends)


def declared_range(read: "Reader", item: Node) -> range | OpenRange | None:
    """The indices of `X[1..n]` on the left of `~`, where a new name is a length."""
    indices = item.children[1].children[0].children if item.data == "index" else []
    found: range | OpenRange | None = None
    if len(indices) == 1 and indices[0].data == "range":
        found = replace(read, symbols=True)(indices[0])
    return found


def declare_sequences(
    read: "Reader", items: list[Node], law: Distribution | UrnOfIntegers
) -> tuple[list[Any], Formula]:
    """Bind sequences that are known by their general terms. Gives their variables, and the declaration as written."""
    spans = {declared_range(read, item) for item in items}
    span = spans.pop()
    if isinstance(span, range):
        span = OpenRange(sp.Integer(span.start), sp.Integer(span.stop - 1))
    if spans or span is None or span.low != 1:
        raise Unsolved("sequences.from_one").at(offset_of(items[0]))
    words = [word for item in items for word in members_of(item.children[0])]
    if any(word.data != "word" for word in words):
        raise Invalid("worksheet.not_a_name").at(offset_of(items[0]))
    stems = [canonical_name(word.children[0]) for word in words]
    if isinstance(law, UrnOfIntegers):
        sequences = declare_copies(stems, DiscreteUniform(law.items.low, law.items.high), span.high, replacement=False)
    else:
        sequences = declare_copies(stems, law, span.high)
    for stem, sequence in zip(stems, sequences, strict=True):
        read.scope.bind(stem, sequence)
    variables = [sequence.term.expression.sequence for sequence in sequences]
    if len(variables[0].siblings) > 1:
        ends = (1, 2) if span.high is sp.oo else (1, span.high)
        first, last = (listed((sequence[end] for sequence in sequences), "()") for end in ends)
        rows = (first, last, Dots()) if span.high is sp.oo else (first, Dots(), last)
        return variables, relation(Listed(rows), "~", law)
    return variables, relation(listed(sequences), "~", law)


def aggregate_over_open_loops(read: "Reader", name: str, term: Node, loops: list[Node]) -> Quantity | None:
    """`name(term for i in 1..n ...)` by its general term. None if the first loop's turns can be listed."""
    word, span, *tests = loops[0].children
    over = read(span)
    if not isinstance(over, OpenRange | SymbolicSeries):
        return None
    if (tests or loops[1:]) and name not in _NESTED:
        raise Unsolved("sequences.no_method")
    index = loop_index(canonical_name(word) if isinstance(over, OpenRange) else "i")
    inner = read.with_locals({canonical_name(word): quantity(index) if isinstance(over, OpenRange) else over[index]})
    if loops[1:]:
        value = aggregate_over_open_loops(inner, name, term, loops[1:])
        if value is None:
            value = AGGREGATES[name](Series(inner.value_per_turn(term, loops[1:])))
    else:
        value = quantity(inner.operand(term))
    if tests:
        test = quantity(inner.operand(tests[0]))
        if name == "all":
            value = join_events("or", [~test, value])
        elif name == "any":
            value = join_events("and", [test, value])
        else:
            value = choice(test, value, 1) if name == "product" else test * value
    found: Quantity = AGGREGATES[_NESTED[name] if tests or loops[1:] else name](
        SymbolicSeries(value, index, over.low, over.high)
    )
    return found
