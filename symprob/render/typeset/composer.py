"""A formula as a box, with the brackets that it needs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import singledispatchmethod
from string import Formatter

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.render.layout.values import laid_out
from symprob.render.typeset import notation
from symprob.render.typeset.binding import Binding, Term, multiplied
from symprob.render.typeset.boxes import COMMA, EMPTY, Accent, Array, Atom, Box, Fenced, Scripts, Stack, joined, row
from symprob.render.typeset.breaking import Room, broken
from symprob.render.typeset.names import name_box
from symprob.sentences import sentence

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
_MINUS = Atom("sign", "−")


@dataclass(frozen=True)
class Composer:
    """Sets formulas in a language.

    `flat` ones have slashes for fractions, `inline` ones keep to one line, and `whole` ones leave nothing out.
    """

    lang: str = "en"
    room: Room = field(default_factory=Room)
    flat: bool = False
    whole: bool = False
    inline: bool = False

    @property
    def small(self) -> "Composer":
        """The composer for scripts, and for formulas inside a sentence."""
        return replace(self, flat=True, inline=True)

    def box(self, formula: Formula) -> Box:
        return self.term(formula).box

    def term(self, formula: Formula) -> Term:
        return self._node(self.resolved(formula))

    def resolved(self, formula: Formula) -> Formula:
        """The node that is printed for this one."""
        while isinstance(formula, f.Value | f.Defined):
            formula = laid_out(formula, whole=self.whole) if isinstance(formula, f.Value) else formula.name
        return formula

    def listing(self, items: tuple[Formula, ...]) -> Box:
        return joined(COMMA, map(self.box, items))

    def sentence(self, key: str, words: Mapping[str, Formula]) -> Iterator[str | Box]:
        """A catalogue sentence as its text and its formulas in turn."""
        for text, name, _, _ in Formatter().parse(sentence(key, self.lang)):
            yield from [text] if text else []
            if name:
                word = self.resolved(words[name])
                if isinstance(word, f.Phrase):
                    yield from self.sentence(word.key, dict(word.words))
                else:
                    yield word.text if isinstance(word, f.Text) else self.small.box(word)

    def words(self, key: str) -> Atom:
        return Atom("text", sentence(key, self.lang))

    @singledispatchmethod
    def _node(self, node: Formula) -> Term:
        raise NotImplementedError(type(node))

    @_node.register
    def _(self, node: f.Numeral) -> Term:
        if node.text.startswith("-"):
            return self.term(f.Negative(f.Numeral(node.text[1:])))
        if parts := re.fullmatch(r"([\d.]+)[eE]\+?(-?\d+)", node.text):
            return self.term(f.Numeral(parts[1]) * f.Numeral("10") ** f.Numeral(parts[2]))
        return Term(Atom("number", node.text), Binding.POWER if node.text.endswith("%") else Binding.ATOM)

    @_node.register
    def _(self, node: f.Name) -> Term:
        return Term(self._name(node))

    def _name(self, node: f.Name, *, upright: bool = False) -> Box:
        base = name_box(node.name, upright=upright) if node.name else EMPTY
        base, indices = (base.base, [base.lower or EMPTY]) if isinstance(base, Scripts) else (base, [])
        indices += [self.small.box(node.index)] if node.index else []
        if node.accent in ("hat", "bar"):
            base = Accent(base, node.accent)
        prime = {"prime": Atom("sign", "′"), "double_prime": Atom("sign", "″")}.get(node.accent)
        return Scripts(base, joined(COMMA, indices) if indices else None, prime) if indices or prime else base

    @_node.register
    def _(self, node: f.Text) -> Term:
        return Term(Atom("text", node.text))

    @_node.register
    def _(self, node: f.Phrase) -> Term:
        parts = [Atom("text", p) if isinstance(p, str) else p for p in self.sentence(node.key, dict(node.words))]
        return Term(row(*parts), Binding.LOOSE if node.words else Binding.ATOM)

    @_node.register
    def _(self, node: f.Dots) -> Term:
        return Term(Atom("sign", "…"))

    @_node.register
    def _(self, node: f.Sum) -> Term:
        parts: list[Box] = []
        for term in map(self.resolved, node.terms):
            if parts and isinstance(term, f.Negative):
                parts += [Atom("operator", "−"), self.term(term.operand).within(Binding.OPEN)]
            else:
                set_term = Term(Atom("sign", "⋯")) if isinstance(term, f.Dots) else self.term(term)
                binding = Binding.SUM if not parts or not set_term.is_signed else Binding.OPEN
                parts += [Atom("operator", "+")] * bool(parts) + [set_term.within(binding)]
        return Term(row(*parts), Binding.SUM)

    @_node.register
    def _(self, node: f.Negative) -> Term:
        return Term(row(_MINUS, self.term(node.operand).within(Binding.OPEN)), Binding.SUM)

    @_node.register
    def _(self, node: f.Product) -> Term:
        factors = [Term(Atom("sign", "⋯")) if isinstance(part, f.Dots) else self.term(part) for part in node.factors]
        return multiplied(factors)

    @_node.register
    def _(self, node: f.Quotient) -> Term:
        top, bottom = self.term(node.numerator), self.term(node.denominator)
        if not self.flat and self.room.scaled(0.9).holds(stacked := Stack(top.box, bottom.box)):
            return Term(stacked, Binding.POWER)
        return Term(row(top.within(Binding.PRODUCT), Atom("sign", "/"), bottom.within(Binding.POWER)), Binding.SLASH)

    @_node.register
    def _(self, node: f.Power) -> Term:
        return self.term(node.base).raised(self.small.box(node.exponent))

    @_node.register
    def _(self, node: f.Function) -> Term:
        return notation.function(self, node)

    @_node.register
    def _(self, node: f.Operator) -> Term:
        return notation.operator(self, node)

    @_node.register
    def _(self, node: f.Applied) -> Term:
        name = self.resolved(node.name)
        if isinstance(name, f.Name):
            head = self._name(replace(name, name={"entropy": "H"}.get(name.name, name.name)), upright=True)
        else:
            head = self.term(name).within(Binding.ATOM)
        # Several events after a bar, or inside P, are listed.
        arguments = tuple(map(self._listed, node.arguments)) if len(node.arguments) == 1 else node.arguments
        given = [Atom("relation", "|"), self.box(self._listed(node.given))] if node.given else []
        inside = row(self.listing(arguments), *given)
        return Term(row(head, Fenced("(", inside, ")")) if arguments or given else head, Binding.POWER)

    def _listed(self, event: Formula) -> Formula:
        event = self.resolved(event)
        if isinstance(event, f.Logic) and event.connective == "and" and not self._is_named(event):
            return replace(event, connective="comma")
        return event

    @_node.register
    def _(self, node: f.Relation) -> Term:
        between_statements = {":", "implies"}.intersection(node.signs)
        sides = [self.term(side).within(Binding.LOGIC if between_statements else Binding.LOOSE) for side in node.sides]
        parts = [sides[0]]
        for sign, side in zip(node.signs, sides[1:], strict=True):
            parts += [Atom("comma" if sign == ":" else "relation", _SIGNS.get(sign, sign)), side]
        is_set = {"∪", "×"}.issuperset(node.signs)
        return Term(row(*parts), Binding.LOOSE if is_set else Binding.RELATION)

    @_node.register
    def _(self, node: f.Logic) -> Term:
        operands = [self.term(operand) for operand in node.operands]
        if len(operands) == 1 and node.connective != "not":
            return operands[0]
        if node.connective == "comma":
            parts = (self.term(self._listed(operand)).within(Binding.LIST) for operand in node.operands)
            return Term(joined(COMMA, parts), Binding.LIST)
        if self._is_named(node):
            if node.connective == "not":
                return operands[0].raised(Atom("sign", "c"))
            sign = Atom("operator", "∩" if node.connective == "and" else "∪")
            return Term(joined(sign, (operand.within(Binding.POWER) for operand in operands)), Binding.LOOSE)
        if node.connective == "not":
            return Term(row(self.words("render.not"), operands[0].within(Binding.POWER)), Binding.RELATION)
        word = self.words("render.and" if node.connective == "and" else "render.or")
        return Term(joined(word, (operand.within(Binding.RELATION) for operand in operands)), Binding.LOGIC)

    def _is_named(self, event: Formula) -> bool:
        """Whether the event is made of named events only, and so is written as a set."""
        event = self.resolved(event)
        if isinstance(event, f.Logic):
            return event.connective != "comma" and all(map(self._is_named, event.operands))
        return isinstance(event, f.Name | f.Dots)

    @_node.register
    def _(self, node: f.Listed) -> Term:
        if node.brackets:
            return Term(Fenced(node.brackets[0], self.listing(node.items), node.brackets[1]))
        return self.term(node.items[0]) if len(node.items) == 1 else Term(self.listing(node.items), Binding.LOOSE)

    @_node.register
    def _(self, node: f.Cases) -> Term:
        inner = replace(self, room=self.room.scaled(0.85))
        rows: list[tuple[Box, ...]] = [
            (inner.box(value), inner.small.box(f.phrase("render.if", condition=when) if when else _OTHERWISE))
            for value, when in node.cases
        ]
        if self.inline:
            return Term(Fenced("{", joined(Atom("comma", ";"), (joined(Atom("text", " "), r) for r in rows)), "}"))
        if not self.room.holds(Array("cases", tuple(rows))):
            rows = [line for value, when in rows for line in self._case(value, when, inner.room)]
        return Term(Array("cases", tuple(rows)), Binding.LOOSE)

    def _case(self, value: Box, condition: Box, room: Room) -> list[tuple[Box, ...]]:
        """A case that is too wide for two columns, as lines of one."""
        line = row(value, COMMA, Atom("text", "  "), condition)
        start, *rest = broken(line, room)
        return [(start, EMPTY), *((row(Atom("text", "    "), part), EMPTY) for part in rest)]

    @_node.register
    def _(self, node: f.Matrix) -> Term:
        return Term(Array("matrix", tuple(tuple(map(self.box, line)) for line in node.rows)))


_OTHERWISE = f.phrase("render.otherwise")
