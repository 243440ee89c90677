"""Reading events as books write them: A + B, A - B and AB, and the complements A', Aᶜ and Ā."""

from typing import TYPE_CHECKING, Any, Literal

from lark import Token, Tree

from symprob.derivation.formula import Logic
from symprob.errors import Invalid
from symprob.model.quantities import join_events, quantity
from symprob.model.sequences.series import Series
from symprob.worksheet.scope import is_event
from symprob.worksheet.spellings.book_forms import as_meant
from symprob.worksheet.syntax.parser import Node, call_node, has_exponent, members_of, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def read_event(read: "Reader", node: Node) -> Any:
    """The node's value where an event is wanted. There a sum of events is their union, and not a count."""
    node = as_meant(read, node)
    if node.data == "group" and len(members_of(node)) == 1:
        return read_event(read, members_of(node)[0])
    if has_exponent(node, "c", "ᶜ") and not is_event(read.stored("c")):
        return complement(read, node.children[0])
    if node.data not in ("addition", "juxtaposition"):
        return read.operand(node)
    parts = [read_event(read, part) for part in (node.children[::2] if node.data == "addition" else node.children)]
    if not all(map(is_event, parts)):
        return read.operand(node)
    if node.data == "juxtaposition":
        return join_events("and", parts)
    event = parts[0]
    for sign, part in zip(node.children[1::2], parts[1:], strict=True):
        event = event | part if sign == "+" else event & ~part
    return event


def complement_by_power(read: "Reader", power: Node) -> Any:
    """The complement, if the power is c, no c is defined, and the base is an event; otherwise None."""
    if not has_exponent(power, "c", "ᶜ") or read.stored("c") is not None:
        return None
    base = read_event(read, power.children[0])
    return ~base if is_event(base) else None


def complement(read: "Reader", node: Node) -> Any:
    value = _unmixed(read, node)
    return ~(value if isinstance(value, Series) else quantity(value))


def impossible(read: "Reader", node: Node, sign: Token, larger: Node | None = None) -> Any:
    """The fact `A = ∅` or `A ⊂ B`, as the probability that it makes 0."""
    if not read.facts:
        raise Invalid("worksheet.unexpected", found=str(sign)).at(sign.start_pos)
    event = node if larger is None else Tree("and", [_bracketed(node), Tree("not", [_bracketed(larger)])])
    return read(call_node(sign.update(value="P"), [event])) == 0


def _bracketed(node: Node) -> Node:
    return Tree("group", [Tree("items", [node])])


def connected(read: "Reader", connective: Literal["and", "or"], nodes: tuple[Node, ...]) -> Any:
    parts = [_unmixed(read, node) for node in nodes]
    if any(isinstance(part, Series) for part in parts):
        return Series.termwise(
            lambda *terms: join_events(connective, terms), *parts, write=lambda *events: Logic(connective, events)
        )
    return join_events(connective, parts)


def _unmixed(read: "Reader", node: Node) -> Any:
    """An operand of `and`, `or` or `not`. Books do not agree on which comes first in A ∪ B - C."""
    value = read_event(read, node)
    if node.data == "addition" and is_event(value):
        raise Invalid("worksheet.mixed_events").at(node.children[1].start_pos)
    return value


def event_or_quantity(read: "Reader", node: Node) -> Any:
    """The value of a node that may be either, so that A + B would have two readings."""
    value = read.operand(node)
    if not is_event(value) and is_event(read_event(read, node)):
        raise Invalid("worksheet.event_or_count").at(offset_of(node))
    return value


def overbarred(read: "Reader", word: Node) -> Any:
    """The complement of an event, or the mean of a sequence."""
    value = read.operand(word)
    return value.mean() if isinstance(value, Series) else ~value
