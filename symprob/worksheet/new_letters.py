"""The new letters that a question may bring in as symbols of its own: the k of P(X = k), or the t of E(e^(tX))."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lark import Tree

from symprob.families.listed_laws import labels_of
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.quantities import Quantity
from symprob.model.question import Question
from symprob.model.variables import variables_in
from symprob.worksheet.arguments import local_symbols
from symprob.worksheet.spellings.book_forms import mentions_variable
from symprob.worksheet.syntax.parser import Node

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_SIGNS = ("=", "<", ">", "<=", ">=", "≤", "≥")


def with_new_letters(
    read: "Reader", kind: type[Question[Any]], items: list[Node], given: list[Node]
) -> tuple["Reader", list[Quantity]]:
    """The reader that knows the letters, and those of them that stand for the values of counts."""
    counts: list[Quantity] = []
    for event in (*given, *(items if kind is ProbabilityOf else ())):
        is_given = any(event is condition for condition in given)
        names_a_value = _names_a_value(read, event, ("=",) if is_given else _SIGNS)
        if names_a_value and (is_given or not _is_slip(read, *event.children[::2])):
            subject, sign, point = event.children
            read = read.with_locals(symbol := local_symbols([point]))
            counts += symbol.values() if sign == "=" and read.operand(subject).number.is_integer else ()
    if kind is MeanOf and items:
        read = read.with_locals(local_symbols([*_letters_in_exponentials(read, items[0])]))
    return read, counts


def _is_slip(read: "Reader", subject: Node, point: Node) -> bool:
    """Whether the word is no single letter, or is more likely meant as another variable's capital."""
    capital = point.children[0].upper()
    return len(capital) > 1 or (isinstance(read.stored(capital), Quantity) and subject.children != [capital])


def _names_a_value(read: "Reader", condition: Node, signs: tuple[str, ...]) -> bool:
    """Whether the condition is `X = x` with a new x. A capital is more likely a variable that was never declared."""
    if condition.data != "comparison" or len(condition.children) != 3 or condition.children[1] not in signs:
        return False
    left, _, right = condition.children
    if not read.is_meaningless(right) or not right.children[0].islower() or right.children[0] in read.scope.labels:
        return False
    subject = read.operand(left)
    if not isinstance(subject, Quantity) or not subject.is_random or labels_of(subject.expression):
        return False
    return not any(variable.law.implicit for variable in variables_in(subject.expression))


def _letters_in_exponentials(read: "Reader", target: Node) -> Iterator[Node]:
    """The new small letters that begin words in the exponents of e, if variables are there too. An i is not real."""
    powers = (power.children for power in target.find_data("exponentiation"))
    exponents = [exponent for base, exponent in powers if base.children == ["e"]]
    exponents += [call.children[1] for call in target.find_data("call") if call.children[0] == "exp"]
    for exponent in exponents:
        new = [word for word in exponent.find_data("word") if read.is_meaningless(word)]
        tokens = [word.children[0] for word in new if not word.children[0][1:2].islower()]
        firsts = [Tree("word", [t.update(value=t[0])]) for t in tokens if t[0].islower() and t[0] not in "ij"]
        letters = [word for word in firsts if read.is_free_name(word) and not _is_slip(read, exponent, word)]
        if mentions_variable(read.with_locals(local_symbols(letters)), exponent):
            yield from letters
