"""Typesetting P(A | B) and the like, relations, events joined by "and" and "or", and values by cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.render.layout.conditions import with_tightest_bounds
from symprob.render.typeset.boxes import COMMA, EMPTY, PAUSE, Accent, Array, Atom, Box, Fenced, join_boxes, row
from symprob.render.typeset.law_notation import FORMULA_LAWS, as_in_books, with_both_bounds
from symprob.render.typeset.line_breaking import break_lines
from symprob.render.typeset.precedence import Operand, Precedence
from symprob.render.typeset.question_notation import question_in_books

if TYPE_CHECKING:
    from symprob.render.typeset.typesetter import Typesetter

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
    "in_probability": "→ᴾ",
    "in_distribution": "→ᵈ",
    "implies": "⇒",
}
_PARITY = "render.is_even", "render.is_odd"
_PARITY_DENIED = "render.is_not_even", "render.is_not_odd"
_PARITY_AS_RANGE = "render.with_even", "render.with_odd"


def typeset_applied(composer: "Typesetter", node: f.Applied) -> Operand:
    """A name with its arguments and its condition."""
    name = composer.resolved(node.name)
    if isinstance(name, f.Name):
        written = as_in_books(composer, node, name.name)
        if not isinstance(written, f.Applied):
            return Operand(composer.box(written), Precedence.LOOSE)
        node, name = written, composer.resolved(written.name)
    if isinstance(name, f.Name) and composer.translated:
        head, node = question_in_books(composer, name, node)
    elif isinstance(name, f.Name):
        head = composer.name(name, upright=True)
    else:
        head = composer.term(name).within(Precedence.ATOM)
    if name == f.Name("det") and isinstance(node.arguments[0], f.Matrix) and not composer.inline:
        # A matrix has brackets of its own.
        return Operand(row(head, composer.box(node.arguments[0])), Precedence.POWER)
    inner = composer.inner
    parts = [inner.listing(node.arguments) if node.arguments[1:] else row(*(_events(inner, a) for a in node.arguments))]
    parts += [Atom("relation", "|"), _events(inner, node.given)] if node.given else []
    return Operand(row(head, Fenced("(", row(*parts), ")")) if node.arguments or node.given else head, Precedence.POWER)


def _events(composer: "Typesetter", event: Formula) -> Box:
    return composer.box(_with_commas(composer, event))


def _with_commas(composer: "Typesetter", event: Formula) -> Formula:
    """Events that all happen as a list, as in P(X = 1, Y = 2)."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic) and event.connective == "and" and not _is_of_named_events(composer, event):
        return replace(event, connective="comma")
    return event


def _is_of_named_events(composer: "Typesetter", event: Formula) -> bool:
    """Whether the event is made of named events only, and so is written as a set."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic):
        return event.connective != "comma" and all(_is_of_named_events(composer, operand) for operand in event.operands)
    return isinstance(event, f.Name | f.Dots)


def parity_in_words(composer: "Typesetter", event: Formula, keys: tuple[str, str] = _PARITY) -> Formula | None:
    """X mod 2 = 0 or X mod 2 = 1 by the sentence for its remainder; None for any other event."""
    if not isinstance(node := composer.resolved(event), f.Relation):
        return None
    match node.signs, composer.resolved(node.sides[0]), composer.resolved(node.sides[-1]):
        case ("=",), f.Function("mod", (count, divisor)), f.Numeral("0" | "1" as remainder):
            if composer.resolved(divisor) == f.Numeral("2"):
                return f.phrase(keys[int(remainder)], count=count)
    return None


def typeset_relation(composer: "Typesetter", node: f.Relation) -> Operand:
    usage = "" if composer.enclosed else composer.usage
    if words := parity_in_words(composer, node, _PARITY_AS_RANGE if usage == "range" else _PARITY):
        is_noun = usage == "noun"
        return Operand(Fenced("{", composer.box(words), "}") if is_noun else composer.box(words), Precedence.RELATION)
    if node.signs in (("~",), ("|", "~")):
        node = replace(node, sides=(*node.sides[:-1], _law_by_cases(composer, node.sides[-1])))
    between_statements = {":", "implies", "|"}.intersection(node.signs)
    sides = [
        composer.term(side).within(Precedence.LOGIC if between_statements else Precedence.LOOSE) for side in node.sides
    ]
    if node.signs == (":",) and isinstance(key := node.sides[0], f.Listed) and key.items[1:] and not key.brackets:
        sides[0] = Fenced("(", sides[0], ")")
    parts = [sides[0]]
    for sign, before, side in zip(node.signs, sides, sides[1:], strict=False):
        if sign == "=" and side == before and node.signs[1:] and (parts[1:] or node.signs[1] == "~"):
            # As in a chain, a link that prints like the last is dropped.
            continue
        parts += [Atom("comma" if sign == ":" else "relation", _SIGNS.get(sign, sign)), side]
    return Operand(row(*parts), Precedence.LOOSE if {"∪", "×"}.issuperset(node.signs) else Precedence.RELATION)


def _law_by_cases(composer: "Typesetter", law: Formula) -> Formula:
    """A law whose parameters go by the same cases, as a law for each case."""
    if not isinstance(law, f.Applied) or (isinstance(law.name, f.Name) and law.name.name in FORMULA_LAWS):
        return law
    arguments = tuple(map(composer.resolved, law.arguments))
    split = {part: cases for part in arguments if (cases := _argument_by_cases(composer, part))}
    conditions = {tuple(when for _, when in cases) for cases in split.values()}
    if len(conditions) != 1:
        return law
    return f.CaseList(
        tuple(
            (f.applied(law.name, *(split[part][place][0] if part in split else part for part in arguments)), when)
            for place, when in enumerate(conditions.pop())
        )
    )


def _argument_by_cases(composer: "Typesetter", argument: Formula) -> list[tuple[Formula, Formula | None]]:
    """A parameter in each of its cases, with its keyword if it has one; nothing unless it goes by cases."""
    match composer.resolved(argument):
        case f.Relation((keyword, value), ("=",)):
            return [(f.relation(keyword, "=", part), when) for part, when in _argument_by_cases(composer, value)]
        case f.CaseList() as cases:
            return list(unnested_cases(composer, cases))
    return []


def typeset_logic(composer: "Typesetter", node: f.Logic) -> Operand:
    """Events joined by commas, by the signs of sets, or by words."""
    if len(node.operands) == 1 and node.connective != "not":
        return composer.term(node.operands[0])
    if node.connective == "comma":
        listed = (composer.term(_with_commas(composer, operand)) for operand in node.operands)
        return Operand(
            join_boxes(COMMA if composer.enclosed else PAUSE, (event.within(Precedence.LIST) for event in listed)),
            Precedence.LIST,
        )
    operands = [composer.term(operand) for operand in node.operands]
    if _is_of_named_events(composer, node):
        if composer.lang == "zh" and (compact := _with_bars_and_products(composer, node, operands)):
            return compact
        if node.connective == "not":
            return operands[0].raised(Atom("sign", "c"))
        sign = Atom("operator", "∩" if node.connective == "and" else "∪")
        return Operand(join_boxes(sign, (operand.within(Precedence.POWER) for operand in operands)), Precedence.LOOSE)
    if node.connective == "not":
        if not composer.usage and (words := parity_in_words(composer, node.operands[0], _PARITY_DENIED)):
            return Operand(composer.box(words), Precedence.RELATION)
        return Operand(row(composer.words("render.not"), operands[0].within(Precedence.POWER)), Precedence.RELATION)
    word = composer.words("render.and" if node.connective == "and" else "render.or")
    return Operand(join_boxes(word, (operand.within(Precedence.RELATION) for operand in operands)), Precedence.LOGIC)


def _with_bars_and_products(composer: "Typesetter", node: f.Logic, operands: list[Operand]) -> Operand | None:
    """A complement as Ā and an intersection as AB, as Chinese books write them. Longer names keep their signs."""
    if node.connective == "or" or not _has_only_letters(composer, node):
        return None
    if node.connective == "and":
        return Operand(row(*(operand.within(Precedence.POWER) for operand in operands)), Precedence.POWER)
    if isinstance(event := composer.resolved(node.operands[0]), f.Name):
        return Operand(composer.name(replace(event, accent="bar")))
    return Operand(Accent(operands[0].box, "complement"))


def _has_only_letters(composer: "Typesetter", event: Formula) -> bool:
    event = composer.resolved(event)
    if isinstance(event, f.Logic):
        return all(_has_only_letters(composer, operand) for operand in event.operands)
    return not isinstance(event, f.Name) or len(event.name.rstrip("0123456789")) == 1


def case_words(condition: Formula | None) -> Formula:
    named = condition
    while isinstance(named, f.Spelling):
        named = named.name
    if isinstance(named, f.Name):
        return f.phrase("render.if_happens", condition=condition)
    return f.phrase("render.if", condition=condition) if condition else f.phrase("render.otherwise")


def unnested_cases(composer: "Typesetter", node: f.CaseList) -> Iterator[tuple[Formula, Formula | None]]:
    """The cases in one list: a value that has cases of its own, ending in "otherwise", is replaced by them."""
    for value, condition in with_both_bounds(composer, node, fewest=3).cases:
        if isinstance(condition, f.Value) and condition.value not in condition.names:
            condition = replace(condition, value=with_tightest_bounds(condition.value))
        inner = composer.resolved(value)
        if isinstance(inner, f.CaseList) and (inner.cases[-1][1] is None or _is_total(value)):
            for part, when in unnested_cases(composer, inner):
                yield part, f.Logic("and", (condition, when)) if condition and when else condition or when
        else:
            yield value, condition


def _is_total(formula: Formula) -> bool:
    """Whether it is a computed value in pieces that has one everywhere, though the last is printed with its range."""
    value = formula.value if isinstance(formula, f.Value) else None
    return isinstance(value, sp.Piecewise) and value.args[-1].cond is sp.true and not value.has(sp.nan)


def typeset_cases(composer: "Typesetter", node: f.CaseList) -> Operand:
    """Values beside their conditions or, if that is too wide, each followed by its condition."""
    match [(composer.resolved(value), when) for value, when in node.cases]:
        case [(f.Numeral("1"), Formula() as event), (f.Numeral("0"), None)] if composer.inline:
            return composer.term(f.function("indicator", event))
    narrow = replace(composer.inner, room=composer.room.scaled(0.85))
    rows = [(narrow.box(value), narrow.box(case_words(when))) for value, when in unnested_cases(composer, node)]
    if composer.inline:
        return Operand(Fenced("{", join_boxes(Atom("comma", ";"), (join_boxes(COMMA, line) for line in rows)), "}"))
    if not composer.room.holds(Array("cases", tuple(rows))):
        runs = (break_lines(row(value, Atom("text", "  "), when), narrow.room.scaled(0.95)) for value, when in rows)
        indent = Atom("text", "    ")
        rows = [(row(indent, line) if place else line, EMPTY) for run in runs for place, line in enumerate(run)]
    return Operand(Array("cases", tuple(rows)), Precedence.LOOSE)
