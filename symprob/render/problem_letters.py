"""Keeping one letter for each quantity, and one name for each function, throughout a problem."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Formula, Listed, Name, Relation, StandardSymbol
from symprob.derivation.steps import Derived
from symprob.render.document import Block, Premise, recent_answers
from symprob.render.premise_wording import call_parts
from symprob.render.result_names import WORKING_LETTERS, letters_defined, names_in
from symprob.render.text import inline
from symprob.render.typeset.boxes import Box, letters_in
from symprob.render.typeset.law_notation import FORMULA_LAWS
from symprob.render.typeset.letters import with_letters_set
from symprob.render.typeset.typesetter import Typesetter
from symprob.sentences import sentence


def names_for_question(
    answer: Answer, earlier: Sequence[Block], letters: Mapping[Formula, Name], *, worked: bool
) -> dict[Name, Name]:
    """The names that are printed in the place of a question's own. `letters` have been given to parts of questions."""
    premises = [(block.written, block.alone) for block in earlier if isinstance(block, Premise) and block.written]
    names = {own: plain for written, alone in premises if alone for own, plain in _declared_function(written)}
    names |= deviation_with_subscript(answer.head, earlier)
    answers = recent_answers(earlier)
    # A test's or an interval's statistic has the letter of its kind, which the sentences use too.
    if worked and premises and answers and not answer.wording and letters_defined(answer.derived):
        every = [*answers, answer]
        stated = names_in([*(written for written, _ in premises), *(each.head for each in every), *letters.values()])
        capitals = _working_letters([each.derived for each in every], stated)
        names |= capitals | _small_letters(capitals, answer.derived, stated)
    return names


def deviation_with_subscript(question: Formula, earlier: Sequence[Block]) -> dict[Name, Name]:
    """S_X for the standard deviation S of the sample X, if the model has another sample."""
    premises = [block.written for block in earlier if isinstance(block, Premise) and block.written]
    declared = (law.sides[0] for law in premises if isinstance(law, Relation) and law.signs == ("~",))
    stems = {node.name for terms in declared for node in terms.walk() if isinstance(node, Name) and node.index}
    symbols = (node.name for node in question.walk() if isinstance(node, StandardSymbol))
    is_asked = any(symbol in (Name("S"), Name("S") ** 2) for symbol in symbols)
    return {Name("S"): Name("S", Name("X"))} if is_asked and stems > {"X"} and "S" not in names_in(premises) else {}


def function_with_subscript(premise: Formula) -> dict[Name, Name]:
    """f_X or F_X for the f or F that declares a law, which other laws' functions must be told from."""
    match premise:
        case Relation((variable, Applied(Name("Density" | "CDF" as form))), ("~",)):
            letter = FORMULA_LAWS[form]
            return {Name(letter): Name(letter, variable)} if re.fullmatch("[A-Z]", inline(variable)) else {}
    return {}


def _declared_function(premise: Formula) -> Iterator[tuple[Name, Name]]:
    """The working's names f_X and F_X, for a law that is declared with the name f or F."""
    match premise:
        case Relation((Listed(brackets="()") as point, Applied(Name("Uniform"))), ("~",)):
            yield Name("f", replace(point, brackets="")), Name("f")
        case Relation((variables, law), ("~",)) if letter := FORMULA_LAWS.get(call_parts(law)[0]):
            for name in variables.items if isinstance(variables, Listed) and not variables.brackets else [variables]:
                index = replace(name, brackets="") if isinstance(name, Listed) else name
                yield from ((Name(own, index), Name(own)) for own in (letter, "f", "F"))


def _working_letters(derivations: Sequence[Derived[Any]], stated: set[str]) -> dict[Name, Name]:
    """The last derivation's letters: a quantity keeps the one that it first had, and a new one gets a new letter."""
    given: dict[Box, str] = {}
    for derived in derivations:
        names: dict[Name, Name] = {}
        defined = {letter: meaning for letter, meaning in letters_defined(derived).items() if letter not in stated}
        used = stated | names_in(formula for said in derived.steps for formula in said.formulas) if defined else ()
        for letter, meaning in defined.items():
            free = (new for new in (letter, *WORKING_LETTERS) if new not in given.values())
            # An old letter that this working uses for something else is freed, as that gets a new one.
            kept = [old for old in filter(None, [given.get(meaning)]) if old in defined or old not in used]
            given[meaning] = next(chain(kept, (new for new in free if new == letter or new not in used)), letter)
            names[Name(letter)] = Name(given[meaning])
    return names if len({*names.values()}) == len(names) else {}


def _small_letters(capitals: Mapping[Name, Name], derived: Derived[Any], stated: set[str]) -> dict[Name, Name]:
    """The arguments of renamed variables' densities, as w in f_W(w), unless a letter has another use."""
    formulas = [formula for said in derived.steps for formula in said.formulas]
    calls = (node for formula in formulas for node in formula.walk() if isinstance(node, Applied))
    points = {(inline(x), *map(inline, call.arguments)) for call in calls if (x := getattr(call.name, "index", None))}
    pairs = {old.name.lower(): new.name.lower() for old, new in capitals.items() if old != new}
    pairs = {old: new for old, new in pairs.items() if (old.upper(), old) in points}
    # A sentence's own letters are not renamed, and the t of t(5) must not be.
    wording = tuple(run for said in derived.steps for run in with_letters_set(sentence(said.rule, "en")))
    fixed = stated | letters_in(wording) | ({"t"} if "StudentT" in names_in(formulas) else set())
    used = letters_in(tuple(map(Typesetter().box, formulas))) - pairs.keys()
    if fixed.isdisjoint([*pairs, *pairs.values()]) and used.isdisjoint(pairs.values()):
        return {Name(old): Name(new) for old, new in pairs.items()}
    return {}
