"""The typesetter: a formula as a box with the brackets that it needs, and a sentence as text and boxes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from string import Formatter
from typing import Any, Literal

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.render.layout.from_sympy import formula_of_value
from symprob.render.layout.number_style import NumberStyle
from symprob.render.layout.typed_powers import TurnedPower, TypedPower
from symprob.render.typeset import event_notation, function_notation
from symprob.render.typeset.boxes import (
    COMMA,
    EMPTY,
    PAUSE,
    Accent,
    Array,
    Atom,
    Box,
    Fenced,
    Radical,
    Scripts,
    Stack,
    is_tall,
    join_boxes,
    row,
)
from symprob.render.typeset.letters import name_box, with_letters_set
from symprob.render.typeset.line_breaking import Room
from symprob.render.typeset.precedence import Operand, Precedence, typeset_product
from symprob.sentences import sentence

_MINUS = Atom("sign", "−")
# A catalogue leaves a space beside each placeholder, for a formula; Chinese words in its place need none.
_SPACE_IN_CHINESE = re.compile("(?<=[\u4e00-\u9fff）]) (?=[\u4e00-\u9fff])")


@dataclass(frozen=True)
class Typesetter:
    """Typesets formulas in one language.

    `flat` ones have slashes for fractions, `inline` ones keep to one line, and `whole` ones leave nothing out.
    In the `working` of a solution, a long fraction shows only its first digits.
    Families are `translated` in a solution, but keep a worksheet's spelling in errors and in data.
    """

    lang: str = "en"
    room: Room = field(default_factory=Room)
    flat: bool = False
    whole: bool = False
    inline: bool = False
    numbers: NumberStyle = field(default_factory=NumberStyle)
    working: bool = False
    translated: bool = False
    usage: str = ""
    """How a sentence uses an event in words: `{event:noun}` gives "{X is even}", and `{case:range}` "n even"."""
    bound: tuple[tuple[f.Name, f.Name], ...] = ()
    """Each index of the sums that enclose the formula, with the letter that is printed for it."""
    forms: Mapping[Formula, Formula] = field(default_factory=dict, compare=False)
    """The form that the working has reached, for each formula that an answer would only rearrange."""
    quantities: Mapping[Box, f.Name] = field(default_factory=dict, compare=False)
    """The letter that stands for each long quantity, by its `plain_box`, in a subscript or a moment."""
    letters: Mapping[Formula, f.Name] = field(default_factory=dict, compare=False)
    """The letter that is printed for each count, wait or event that has been given one."""
    renamed: Mapping[f.Name, f.Name] = field(default_factory=dict, compare=False)
    """The name that the whole problem has for a variable or a function, where the working has another."""
    powers: tuple[TypedPower | TurnedPower, ...] = ()
    simple_fractions: Literal["stacked", "small", "slashed"] = "stacked"
    fraction_depth: int = 0

    @property
    def small(self) -> "Typesetter":
        """The composer for scripts, and for formulas inside a sentence."""
        return replace(self, flat=True, inline=True)

    @property
    def inner(self) -> "Typesetter":
        """The composer for arguments, members and the parts of a fraction, where a simple fraction has a slash."""
        return replace(self, simple_fractions="slashed", inline=self.inline or self.flat)

    @property
    def enclosed(self) -> bool:
        """Whether the formula is an argument, a member or a part of a fraction."""
        return self.simple_fractions != "stacked"

    def box(self, formula: Formula) -> Box:
        return self.term(formula).box

    def term(self, formula: Formula) -> Operand:
        node = self.resolved(formula)
        term = self._node(node)
        if self.enclosed and not self.flat and isinstance(node, f.Sum | f.Product) and is_tall(term.box):
            # Beside a full-sized fraction, a simple one is full-sized too.
            return replace(self, simple_fractions="stacked")._node(node)
        return term

    def resolved(self, formula: Formula, *, subtracted: bool = False) -> Formula:
        """The node that is printed for this one: a sympy value laid out, or the user's name for an expression."""
        while isinstance(formula, f.Value | f.Spelling):
            if isinstance(formula, f.Spelling):
                formula = formula.name
            else:
                for power in self.powers:
                    formula = power.kept_in(formula)
                formula = formula_of_value(
                    formula, self.numbers, whole=self.whole, working=self.working, subtracted=subtracted
                )
        if self.letters and isinstance(formula, f.Function | f.Logic | f.Operator):
            formula = self._by_letter(formula)
        return self.forms.get(formula, formula) if self.forms else formula

    def _by_letter(self, formula: Formula) -> Formula:
        """The letter that has been given to a count, a wait or an event; any other formula as it is."""
        if isinstance(formula, f.Operator):
            # The user's sum and a computed one have different indices, and are alike only in print.
            plain = replace(self, letters={})
            sums = (long for long in self.letters if isinstance(long, f.Operator) and long.kind == "sum")
            formula = next((long for long in sums if plain.box(long) == plain.box(formula)), formula)
        return self.letters.get(formula, formula)

    def by_name(self, quantity: Formula) -> Formula:
        """The letter that has been given to a long quantity, or to each of a list; any other as it is."""
        if not self.quantities:
            return quantity
        if isinstance(quantity, f.Listed) and not quantity.brackets:
            return f.listed(map(self.by_name, quantity.items))
        return self.quantities.get(plain_box(quantity), quantity)

    def listing(self, items: tuple[Formula, ...]) -> Box:
        terms = [self.term(item) for item in items]
        spaced = any(t.binding <= Precedence.RELATION or "." in getattr(t.box, "text", "") for t in terms)
        return join_boxes(PAUSE if spaced and not self.enclosed else COMMA, (term.box for term in terms))

    def sentence(self, key: str, words: Mapping[str, Formula]) -> list[str | Box]:
        """A catalogue sentence as its text and its formulas in turn."""
        runs: list[str | f.Text | Box] = []
        for run in self._runs(key, words):
            if runs and isinstance(run, str) and isinstance(runs[-1], str):
                runs[-1] = _SPACE_IN_CHINESE.sub("", runs[-1] + run)
            elif run:
                runs.append(run)
        return [run.text if isinstance(run, f.Text) else run for run in runs]

    def _runs(self, key: str, words: Mapping[str, Formula]) -> Iterator[str | f.Text | Box]:
        for text, name, usage, _ in Formatter().parse(sentence(key, self.lang)):
            yield from with_letters_set(text) if self.translated else [text]
            if name:
                word = self.resolved(words[name])
                if isinstance(word, f.Listed) and not word.brackets and self._are_names(word.items):
                    word = f.phrase("render.list", others=f.Listed((f.Listed(word.items[:-1]),)), last=word.items[-1])
                composer = replace(self, usage=usage) if usage else self
                if isinstance(word, f.Phrase):
                    yield from composer._runs(word.key, dict(word.words))
                else:
                    yield word if isinstance(word, f.Text) else composer.small.box(word)

    def _are_names(self, items: tuple[Formula, ...]) -> bool:
        parts = [self.resolved(item) for item in items]
        return len(parts) > 1 and all(isinstance(part, f.Name) or _is_vector(part) for part in parts)

    def words(self, key: str) -> Atom:
        return Atom("text", sentence(key, self.lang))

    def _node(self, node: Formula) -> Operand:
        return next(_BY_KIND[kind] for kind in type(node).__mro__ if kind in _BY_KIND)(self, node)

    def _name(self, node: f.Name) -> Operand:
        return Operand(self.name(dict(self.bound).get(node, node)))

    def _text(self, node: f.Text) -> Operand:
        return Operand(Atom("text", node.text if node.text.strip() else f'"{node.text}"'))

    def _negative(self, node: f.Negative) -> Operand:
        return Operand(row(_MINUS, self.term(node.operand).within(Precedence.OPEN)), Precedence.SUM)

    def _power(self, node: f.Power) -> Operand:
        is_half = isinstance(node.exponent, f.Value) and self.numbers.keeps_half(node.exponent.value)
        composer = replace(self, numbers=NumberStyle()) if is_half else self
        return self.term(node.base).raised(composer.small.box(node.exponent))

    def _listed(self, node: f.Listed) -> Operand:
        items, brackets = node.items, node.brackets
        composer = replace(self, numbers=self.numbers.for_vector(node))
        if not brackets:
            return self.term(items[0]) if len(items) == 1 else Operand(composer.listing(items), Precedence.LOOSE)
        members = (composer.inner if brackets == "{}" or items[1:] else composer).listing(items)
        return Operand(Fenced(brackets[0], members, brackets[1]))

    def _matrix(self, node: f.Matrix) -> Operand:
        if self.inline and self.translated:
            return self.term(f.listed((f.listed(line, "[]") for line in node.rows), "[]"))
        return Operand(Array("matrix", tuple(tuple(map(self.box, line)) for line in node.rows)))

    def _phrase(self, node: f.Phrase) -> Operand:
        runs = self.sentence(node.key, dict(node.words))
        parts = (Atom("text", run) if isinstance(run, str) else run for run in runs)
        return Operand(row(*parts), Precedence.LOOSE if node.words else Precedence.ATOM)

    def _numeral(self, node: f.Numeral) -> Operand:
        if node.text.startswith("-"):
            return self.term(f.Negative(f.Numeral(node.text[1:])))
        if parts := re.fullmatch(r"([\d.]+)[eE]\+?(-?)0*(\d+)", node.text):
            return self.term(f.Numeral(parts[1]) * f.Numeral("10") ** f.Numeral(parts[2] + parts[3]))
        return Operand(Atom("number", node.text), Precedence.POWER if node.text.endswith("%") else Precedence.ATOM)

    def name(self, node: f.Name, *, upright: bool = False) -> Box:
        node = self._as_in_problem(node)
        base = name_box(node.name, upright=upright) if node.name else EMPTY
        base, indices = (base.base, [base.lower]) if isinstance(base, Scripts) and base.lower else (base, [])
        indices += [self.small.box(self.by_name(node.index))] if node.index else []
        if node.accent in ("hat", "bar"):
            base = Accent(base, node.accent)
        prime = {"prime": Atom("sign", "′"), "double_prime": Atom("sign", "″")}.get(node.accent)
        return Scripts(base, join_boxes(COMMA, indices) if indices else None, prime) if indices or prime else base

    def _as_in_problem(self, node: f.Name) -> f.Name:
        """The name after renaming. Subscripts are compared in print, since each question has its own variables."""
        for old, new in self.renamed.items():
            if old.name != node.name or node.notation or node.accent in ("hat", "bar"):
                continue
            plain = replace(self.small, renamed={})
            if (old.index and plain.box(old.index)) == (node.index and plain.box(node.index)):
                return replace(new, accent=node.accent)
        return node

    def _sum(self, node: f.Sum) -> Operand:
        composer = replace(self, numbers=self.numbers.for_written_terms(node.terms))
        parts: list[Box] = []
        for term in (composer.resolved(term, subtracted=True) for term in node.terms):
            if parts and isinstance(term, f.Negative):
                parts += [Atom("operator", "−"), composer.term(term.operand).within(Precedence.OPEN)]
            else:
                added = composer._operand(term)
                binding = Precedence.OPEN if parts and added.is_signed else Precedence.SUM
                parts += [Atom("operator", "+"), added.within(binding)] if parts else [added.within(binding)]
        return Operand(row(*parts), Precedence.SUM)

    def _product(self, node: f.Product) -> Operand:
        lead = replace(self, numbers=self.numbers.for_coefficient(node)).resolved(node.factors[0])
        rest = list(map(self.resolved, node.factors[1:]))
        if isinstance(lead, f.Negative) and rest and isinstance(rest[0], f.Name | f.Power | f.Function | f.Sum):
            return self.term(-f.Product((lead.operand, *rest)))
        if lead == f.Numeral("1") and rest and isinstance(rest[0], f.Name | f.Function):
            return self.term(f.product(rest))
        fractions = replace(self, simple_fractions="small") if self.enclosed else self
        return typeset_product([(fractions if isinstance(x, f.Quotient) else self)._operand(x) for x in (lead, *rest)])

    def _operand(self, node: Formula) -> Operand:
        return Operand(Atom("sign", "⋯")) if isinstance(node, f.Dots) else self.term(node)

    def _quotient(self, node: f.Quotient) -> Operand:
        if isinstance(numerator := self.resolved(node.numerator), f.Negative):
            return self.term(-(numerator.operand / node.denominator))
        # A fraction inside two others would be too small to read.
        parts = replace(self, fraction_depth=self.fraction_depth + 1, flat=self.flat or self.fraction_depth > 0).inner
        top, bottom = parts.term(numerator), parts.term(node.denominator)
        if _has_rival_bar(top.box, bottom.box) or _has_rival_bar(bottom.box, top.box):
            # Of two bars with the same length, neither would read as the main one.
            top, bottom = map(replace(parts, flat=True).term, (numerator, node.denominator))
        simple = self.enclosed and isinstance(top.box, Atom) and isinstance(bottom.box, Atom)
        over_root = self.fraction_depth > 0 and isinstance(top.box, Atom) and isinstance(bottom.box, Radical)
        slashed = self.flat or over_root or (simple and self.simple_fractions == "slashed")
        if not slashed and self.room.scaled(0.9).holds(stacked := Stack(top.box, bottom.box, small=simple)):
            return Operand(stacked, Precedence.POWER)
        return Operand(
            row(top.within(Precedence.PRODUCT), Atom("sign", "/"), bottom.within(Precedence.POWER)), Precedence.SLASH
        )


def _has_rival_bar(part: Box, other: Box) -> bool:
    """Whether one part of a fraction is a plain fraction itself, and the other is a single line."""
    return isinstance(part, Stack) and part.bar and not any(map(is_tall, (other, part.top, part.bottom)))


_BY_KIND: dict[type, Callable[[Typesetter, Any], Operand]] = {
    f.Numeral: Typesetter._numeral,
    f.Name: Typesetter._name,
    f.Text: Typesetter._text,
    f.Sum: Typesetter._sum,
    f.Negative: Typesetter._negative,
    f.Product: Typesetter._product,
    f.Quotient: Typesetter._quotient,
    f.Power: Typesetter._power,
    f.Listed: Typesetter._listed,
    f.Matrix: Typesetter._matrix,
    f.Phrase: Typesetter._phrase,
    f.Dots: lambda composer, node: Operand(Atom("sign", "…")),
    f.Function: function_notation.typeset_function,
    f.Operator: function_notation.typeset_operator,
    f.Applied: event_notation.typeset_applied,
    f.Relation: event_notation.typeset_relation,
    f.Logic: event_notation.typeset_logic,
    f.CaseList: event_notation.typeset_cases,
}


def plain_box(formula: Formula) -> Box:
    """A formula in full and in no problem's style, in which a typed quantity and a computed one are alike."""
    return Typesetter(whole=True).small.box(formula)


def _is_vector(node: Formula) -> bool:
    return isinstance(node, f.Listed) and node.brackets == "()" and isinstance(node.items[0], f.Name)
