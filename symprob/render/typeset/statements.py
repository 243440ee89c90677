"""The notation of relations, events, cases, and names applied to them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.families.distribution import FAMILIES
from symprob.render.typeset.binding import Binding, Term
from symprob.render.typeset.boxes import COMMA, EMPTY, PAUSE, Array, Atom, Box, Fenced, joined, row
from symprob.render.typeset.breaking import broken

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
_FORMULA_LAWS = {"Density": "f", "Mass": "p", "CDF": "F"}
_KEYWORDS = {
    "mean": "render.mean",
    "variance": "render.variance",
    "sd": "render.sd",
    "rate": "render.rate",
    "scale": "render.scale",
    "shape": "render.shape",
}


def applied(composer: "Composer", node: f.Applied) -> Term:
    """A name with its arguments and its condition."""
    name = composer.resolved(node.name)
    if not isinstance(name, f.Name):
        head = composer.term(name).within(Binding.ATOM)
    elif name.name in _FORMULA_LAWS and node.arguments[1:]:
        return _formula_law(composer, _FORMULA_LAWS[name.name], *node.arguments)
    else:
        head = composer.name(replace(name, name=_LETTERS.get(name.name, name.name)), upright=True)
        node = replace(node, arguments=tuple(map(_in_words, node.arguments))) if name.name in FAMILIES else node
    inner = composer.inner
    parts = [inner.listing(node.arguments) if node.arguments[1:] else row(*(_events(inner, a) for a in node.arguments))]
    parts += [Atom("relation", "|"), _events(inner, node.given)] if node.given else []
    return Term(row(head, Fenced("(", row(*parts), ")")) if node.arguments or node.given else head, Binding.POWER)


def _in_words(argument: Formula) -> Formula:
    """A distribution's argument with its keyword as a word of the language."""
    match argument:
        case f.Relation((f.Name(keyword), value), ("=",)) if keyword in _KEYWORDS:
            return f.relation(f.phrase(_KEYWORDS[keyword]), "=", value)
    return argument


def _formula_law(composer: "Composer", letter: str, point: Formula, body: Formula, *support: Formula) -> Term:
    """A law that is given by a formula, as books state it: f(x) = ..."""
    point = composer.resolved(point)
    head = f.applied(letter, *(point.items if isinstance(point, f.Listed) else [point]))
    pieces = f.Cases(((body, f.Logic("comma", support)), (f.show(0), None))) if support else body
    return Term(composer.box(f.relation(head, "=", pieces)), Binding.LOOSE)


def _events(composer: "Composer", event: Formula) -> Box:
    return composer.box(_with_commas(composer, event))


def _with_commas(composer: "Composer", event: Formula) -> Formula:
    """Events that all happen as a list, as in P(X = 1, Y = 2)."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic) and event.connective == "and" and not _is_named(composer, event):
        return replace(event, connective="comma")
    return event


def _is_named(composer: "Composer", event: Formula) -> bool:
    """Whether the event is made of named events only, and so is written as a set."""
    event = composer.resolved(event)
    if isinstance(event, f.Logic):
        return event.connective != "comma" and all(_is_named(composer, operand) for operand in event.operands)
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
    """A law with a parameter that goes by cases, as a law for each case."""
    if isinstance(law, f.Applied) and not (isinstance(law.name, f.Name) and law.name.name in _FORMULA_LAWS):
        for place, argument in enumerate(map(composer.resolved, law.arguments)):
            if isinstance(argument, f.Cases):
                before, after = law.arguments[:place], law.arguments[place + 1 :]
                laws = ((f.Applied(law.name, (*before, v, *after)), when) for v, when in flattened(composer, argument))
                return f.Cases(tuple(laws))
    return law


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
    if _is_named(composer, node):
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
    """The cases, with those of a value that always has one of its own in its place."""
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
