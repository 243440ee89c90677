"""The scope of one worksheet problem: the names, labels and evidence that its statements have given so far."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Name
from symprob.errors import Invalid, nearest
from symprob.exact.logic import is_condition
from symprob.model.evidence import Evidence
from symprob.model.processes import CountingProcess
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequences.series import INDEX, Series
from symprob.questions.premise_checker import PremiseChecker
from symprob.worksheet.folders import Folders

if TYPE_CHECKING:
    from symprob.checking import Verdict

CONSTANTS = {"pi": sp.pi, "e": sp.E, "inf": sp.oo, "∞": sp.oo}


def canonical_name(word: str) -> str:
    """The name that a word spells: `θ₁` is `theta1`, and backticks are dropped."""
    if word[0] == "`":
        return word[1:-1].strip()
    if word.isascii():
        return str(word)
    word = unicodedata.normalize("NFKC", word)
    letter = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(word[0], ""))
    if not letter or word[1:2].isalpha():
        return word
    spelt = letter[2].lower().replace("lamda", "lambda")
    return (spelt if letter[1] == "SMALL" else spelt.capitalize()) + word[1:]


@dataclass
class DeclaredTerms:
    """The terms X[i] of a sequence that a worksheet declares a few at a time, by their indices."""

    stem: str
    by_index: dict[int, Quantity] = field(default_factory=dict)

    def term(self, index: int) -> Quantity:
        if index not in self.by_index:
            raise Invalid("model.index", index=str(index), first=min(self.by_index), last=max(self.by_index))
        return self.by_index[index]

    def series(self, indices: range | None = None) -> Series:
        span = range(min(self.by_index), max(self.by_index) + 1) if indices is None else indices
        series = Series(map(self.term, span), span.start, Name(self.stem, INDEX))
        series.is_part = len(span) < len(self.by_index)
        return series


@dataclass(frozen=True)
class DefinedFunction:
    """`f(parameters) = body`, with the names and the evidence that the problem had at that line."""

    parameters: tuple[str, ...]
    body: Any
    names: dict[str, Any]
    evidence: Evidence


def is_event(value: Any) -> bool:
    return isinstance(value, Quantity) and is_condition(value.expression)


def is_random(value: Any) -> bool:
    """Whether the value of a name is random, or is a sequence with a random term."""
    if isinstance(value, DeclaredTerms | Series):
        return any(map(is_random, value.by_index.values() if isinstance(value, DeclaredTerms) else value.some_terms))
    return isinstance(value, CountingProcess) or (isinstance(value, Quantity) and value.is_random)


@dataclass
class Scope:
    """The names, labels and evidence of a problem so far; `learnt` are the names of a table's columns.

    `answers` are those of the questions inside the current statement, and `verdicts` those on the premises' answers.
    If it `keeps_loops`, a long range is read as one of any length would be. For a variable that is still being
    declared case by case, `cases_so_far` has the syntax of its names, and of each case's condition and law.
    `data_letters` stand for formulas in lists that have been described.
    """

    folders: Folders
    keeps_loops: bool = False
    names: dict[str, Any] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)
    data_letters: dict[Formula, str] = field(default_factory=dict)
    learnt: set[str] = field(default_factory=set)
    cases_so_far: dict[str, tuple[Any, list[tuple[Any, Any]]]] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)
    premises: PremiseChecker = field(default_factory=PremiseChecker)
    answers: list[Answer] = field(default_factory=list)
    verdicts: list["Verdict"] = field(default_factory=list)

    def bind(self, name: str, value: Any) -> None:
        """Give a new name its value; a name cannot be declared twice."""
        if name in self.cases_so_far:
            raise self.unknown(name)
        if name in self.labels:
            raise Invalid("worksheet.label_and_name", name=name)
        if name in self.names:
            raise Invalid("worksheet.used_before" if self.is_symbol(name) else "worksheet.redeclared", name=name)
        self.names[name] = value
        self.evidence &= Evidence(taken_letters=(name,))

    def bind_term(self, stem: str, index: int, value: Quantity) -> None:
        if not isinstance(self.names.get(stem), DeclaredTerms):
            self.bind(stem, DeclaredTerms(stem))
        if self.names[stem].by_index.setdefault(index, value) is not value:
            raise Invalid("worksheet.redeclared", name=f"{stem}[{index}]")

    def symbol(self, name: str) -> Quantity:
        """The symbol of this name, which is made if the name is new."""
        if name not in self.names:
            self.bind(name, quantity(sp.Symbol(name)))
        found: Quantity = self.names[name]
        return found

    def is_symbol(self, name: str) -> bool:
        return is_plain_symbol(self.names.get(name))

    def column(self, name: str) -> str | None:
        """The one learnt column that has this name in any letter case."""
        matches = [column for column in self.learnt if column.casefold() == name.casefold()]
        return matches[0] if len(matches) == 1 else None

    def unknown(self, name: str) -> Invalid:
        """The error for an undeclared name, with the declared one that was probably meant."""
        if name in self.cases_so_far:
            return Invalid("worksheet.cases_missing", name=name)
        if meant := nearest(name, [*self.names, *self.labels, *CONSTANTS]):
            return Invalid("worksheet.misspelt", name=name, meant=meant)
        return Invalid("worksheet.unknown_name", name=name)


def is_plain_symbol(value: Any) -> bool:
    return isinstance(value, Quantity) and type(value.expression) is sp.Symbol
