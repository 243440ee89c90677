"""Typesetting P(A | B) and the like, relations, events joined by "and" and "or", and values by cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.render.typeset.binding import Binding, Term
from symprob.render.typeset.boxes import COMMA, EMPTY, PAUSE, Array, Atom, Box, Fenced, joined, row
from symprob.render.typeset.breaking import broken
from symprob.render.typeset.laws import FORMULA_LAWS, as_in_books

if TYPE_CHECKING:
    from symprob.render.typeset.composer import Composer

_SIGNS = {
    "!=": "≠",
    "<=": "≤",
    ">=": "≥",
    "==": "=",
    "approx": "≈",
    "propto": "∝",
    "in": "∈",
    "notin": "∉",
    "subset": "⊆",
    "to": "→",
    "implies": "⇒",
}
_LETTERS = {"entropy": "H"}


def applied(composer: "Composer", node: f.Applied) -> Term:
    """A name with its arguments and its condition."""
    name = composer.resolved(node.name)
    if isinstance(name, f.Name):
        written = as_in_books(composer, node, name.name)
        if not isinstance(written, f.Applied):
            return Term(composer.box(written), Binding.LOOSE)
        node, name = written, composer.resolved(written.name)
    if isinstance(name, f.Name):
        head = composer.name(replace(name, name=_LETTERS.get(name.name, name.name)), upright=True)
    else:
        head = composer.term(name).within(Binding.ATOM)
    inner = composer.inner
    parts = [inner.listing(node.arguments) if node.arguments[1:] else row(*(_events(inner, a) for a in node.arguments))]
    parts += [Atom("relation", "|"), _events(inner, node.given)] if node.given else []
    return Term(row(head, Fenced("(", row(*parts), ")")) if node.arguments or node.given else head, Binding.POWER)


def _events(composer: "Composer", event: Formula) -> Box:
    return composer.box(_with_commas(composer, event))


def _with_commas(composer: "Composer", event: Formula) -> Formula:
    """Events that all happen as a list, as in P(X = 1, Y = 2)."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic) and event.connective == "and" and not _is_of_named_events(composer, event):
        return replace(event, connective="comma")
    return event


def _is_of_named_events(composer: "Composer", event: Formula) -> bool:
    """Whether the event is made of named events only, and so is written as a set."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic):
        return event.connective != "comma" and all(_is_of_named_events(composer, operand) for operand in event.operands)
    return isinstance(event, f.Name | f.Dots)


def relation(composer: "Composer", node: f.Relation) -> Term:
    if node.signs == ("~",):
        node = replace(node, sides=(node.sides[0], _law_by_cases(composer, node.sides[1])))
    between_statements = {":", "implies", "|"}.intersection(node.signs)
    sides = [composer.term(side).within(Binding.LOGIC if between_statements else Binding.LOOSE) for side in node.sides]
    if node.signs == (":",) and isinstance(key := node.sides[0], f.Listed) and key.items[1:] and not key.brackets:
        sides[0] = Fenced("(", sides[0], ")")
    parts = [sides[0]]
    for sign, side in zip(node.signs, sides[1:], strict=True):
        parts += [Atom("comma" if sign == ":" else "relation", _SIGNS.get(sign, sign)), side]
    return Term(row(*parts), Binding.LOOSE if {"∪", "×"}.issuperset(node.signs) else Binding.RELATION)


def _law_by_cases(composer: "Composer", law: Formula) -> Formula:
    """A law whose parameters go by the same cases, as a law for each case."""
    if not isinstance(law, f.Applied) or (isinstance(law.name, f.Name) and law.name.name in FORMULA_LAWS):
        return law
    arguments = tuple(map(composer.resolved, law.arguments))
    split: dict[Formula, tuple[tuple[Formula, Formula | None], ...]] = {
        part: tuple(flattened(composer, part)) for part in arguments if isinstance(part, f.Cases)
    }
    conditions = {tuple(when for _, when in cases) for cases in split.values()}
    if len(conditions) != 1:
        return law
    return f.Cases(
        tuple(
            (f.applied(law.name, *(split[part][place][0] if part in split else part for part in arguments)), when)
            for place, when in enumerate(conditions.pop())
        )
    )


def logic(composer: "Composer", node: f.Logic) -> Term:
    """Events joined by commas, by the signs of sets, or by words."""
    if len(node.operands) == 1 and node.connective != "not":
        return composer.term(node.operands[0])
    if node.connective == "comma":
        listed = (composer.term(_with_commas(composer, operand)) for operand in node.operands)
        return Term(
            joined(COMMA if composer.enclosed else PAUSE, (event.within(Binding.LIST) for event in listed)),
            Binding.LIST,
        )
    operands = [composer.term(operand) for operand in node.operands]
    if _is_of_named_events(composer, node):
        if node.connective == "not":
            return operands[0].raised(Atom("sign", "c"))
        sign = Atom("operator", "∩" if node.connective == "and" else "∪")
        return Term(joined(sign, (operand.within(Binding.POWER) for operand in operands)), Binding.LOOSE)
    if node.connective == "not":
        return Term(row(composer.words("render.not"), operands[0].within(Binding.POWER)), Binding.RELATION)
    word = composer.words("render.and" if node.connective == "and" else "render.or")
    return Term(joined(word, (operand.within(Binding.RELATION) for operand in operands)), Binding.LOGIC)


def case_words(condition: Formula | None) -> Formula:
    return f.phrase("render.if", condition=condition) if condition else f.phrase("render.otherwise")


def flattened(composer: "Composer", node: f.Cases) -> Iterator[tuple[Formula, Formula | None]]:
    """The cases in one list: a value that has cases of its own, ending in "otherwise", is replaced by them."""
    for value, condition in node.cases:
        inner = composer.resolved(value)
        if isinstance(inner, f.Cases) and inner.cases[-1][1] is None:
            for part, when in flattened(composer, inner):
                yield part, f.Logic("and", (condition, when)) if condition and when else condition or when
        else:
            yield value, condition


def cases(composer: "Composer", node: f.Cases) -> Term:
    """Values beside their conditions or, if that is too wide, each followed by its condition."""
    narrow = replace(composer.inner, room=composer.room.scaled(0.85))
    rows = [(narrow.box(value), narrow.box(case_words(when))) for value, when in flattened(composer, node)]
    if composer.inline:
        return Term(Fenced("{", joined(Atom("comma", ";"), (joined(COMMA, line) for line in rows)), "}"))
    if not composer.room.holds(Array("cases", tuple(rows))):
        runs = (broken(row(value, Atom("text", "  "), when), narrow.room.scaled(0.95)) for value, when in rows)
        indent = Atom("text", "    ")
        rows = [(row(indent, line) if place else line, EMPTY) for run in runs for place, line in enumerate(run)]
    return Term(Array("cases", tuple(rows)), Binding.LOOSE)
