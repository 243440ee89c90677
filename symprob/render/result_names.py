"""Whether two results, such as E(X) and E(X₁), are about the same thing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from symprob.derivation.formula import Applied, Formula, Listed, Name, Relation, Spelling, Value
from symprob.derivation.steps import Derived, Step
from symprob.families.copies import Copies
from symprob.families.differing_terms import UnlikeTerms
from symprob.model.variables import variables_in
from symprob.render.text import inline
from symprob.render.typeset.boxes import Box
from symprob.render.typeset.typesetter import plain_box
from symprob.thresholds.render import QUESTIONS_REMEMBERED

_FIRST_INDEX = re.compile("(?<![₀-₉])₁(?![₀-₉])|[{}]")
WORKING_LETTERS = "TWVSM"
"""Those that the working gives to sums, extremes and the like."""


class ResultNames:
    """Compares names, knowing the letter and the law of each sample that has been asked about."""

    def __init__(self) -> None:
        self._populations: frozenset[tuple[str, str]] = frozenset()
        self.meanings: Mapping[str, Box] = {}
        """What the letters of the present question's working stand for."""

    def add_samples(self, targets: Iterable[sp.Basic]) -> None:
        for variable in variables_in(*targets):
            if variable.index == 1:
                self._populations |= {(variable.stem, str(variable.law))}
            elif isinstance(variable.law, Copies) and not isinstance(variable.law, UnlikeTerms):
                self._populations |= {(variable.stem, str(variable.law.law))}

    def are_same(self, first: Applied, second: Applied) -> bool:
        """Whether they print alike, or are one moment of a quantity which may have been given a letter in between."""
        match first, second:
            case (
                Applied(Name("E" | "Var"), (Value(one) | Spelling(_, one),), None),
                Applied(_, (Value(other) | Spelling(_, other),), None),
            ) if first.name == second.name and one == other:
                return True
        names = _printed(first), _printed(second)
        if names[0] == names[1] or self.spells_out(first, second):
            return True
        # The first term of a sample and the population's X are one to the reader.
        bare, other_bare = ([_FIRST_INDEX.sub("", part) for part in name] for name in names)
        return bare == other_bare and (self._is_of_population(first) or self._is_of_population(second))

    def spells_out(self, first: Applied, second: Formula) -> bool:
        """Whether they are one moment, of a quantity and of the letter that the present working gives it."""
        match first, second:
            case Applied(Name("E" | "Var"), (long,), None), Applied(name, (letter,), None) if first.name == name:
                return self.meanings.get(inline(letter)) == plain_box(long)
        return False

    def _is_of_population(self, head: Applied) -> bool:
        variables = variables_in(*(node.value for node in head.walk() if isinstance(node, Value)))
        return bool(variables) and all(v.index is None and (v.stem, str(v.law)) in self._populations for v in variables)


@lru_cache(maxsize=2 * QUESTIONS_REMEMBERED)
def letters_defined(derived: Derived[Any]) -> dict[str, Box]:
    """Each letter that the working gives to just one random quantity, with that quantity as it is printed."""
    meanings: dict[str, set[Box]] = {}
    for letter, meaning in (pair for said in derived.steps for pair in letters_given(said)):
        meanings.setdefault(letter, set()).add(meaning)
    return {letter: found.pop() for letter, found in meanings.items() if len(found) == 1}


def letters_given(said: Step) -> Iterator[tuple[str, Box]]:
    """Each letter that the step gives to a random quantity, with that quantity as it is printed."""
    for formula in (item for each in said.formulas for item in (each.items if isinstance(each, Listed) else [each])):
        match formula:
            case Relation(
                (Name(letter, None, "") | Spelling(Name(letter, None, "")) | Value(sp.Dummy(name=letter)), meaning, *_),
                ("=", *_),
            ):
                if letter in set(WORKING_LETTERS) and re.search("[A-Z]", inline(meaning, whole=True)):
                    yield letter, plain_box(meaning)


def names_in(formulas: Iterable[Formula]) -> set[str]:
    """The letters and stems that the formulas have."""
    nodes = [node for formula in formulas for node in formula.walk()]
    symbols = (symbol for node in nodes if isinstance(node, Value) for symbol in node.value.free_symbols)
    return {node.name for node in nodes if isinstance(node, Name)} | {str(getattr(s, "stem", s)) for s in symbols}


def argument_of_function(head: Formula) -> sp.Symbol | None:
    """The letter x of F_X(x), which any other letter could replace."""
    match head:
        case Applied(Name(index=Formula()), (Value(sp.Symbol() as letter),), None):
            return letter
    return None


def _printed(head: Applied) -> list[str]:
    """The name as it is printed, with the parts of an intersection in one order."""
    if head.name == Name("P") and head.given is None and len(head.arguments) == 1:
        return ["P", *sorted(re.split(", | and | ∩ ", inline(head.arguments[0], whole=True)))]
    return [inline(head if argument_of_function(head) is None else head.name, whole=True)]
