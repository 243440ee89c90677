"""What the wording of a premise needs to know of the rest of its problem, which has not been run yet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from symprob.families.by_formula import Density
from symprob.families.copies import Copies
from symprob.model.variables import Variable
from symprob.render.document import Premise
from symprob.thresholds.worksheet import MOST_SEPARATE_VARIABLES
from symprob.worksheet.syntax.source import WorksheetPart

_DECLARATION = re.compile(r"\s*\w+(\[[\d.]+\])?\s*~")
_DEFINITION = re.compile(r"\s*[A-Z]\w*\s*=")
_QUESTION_OR_FACT = re.compile(r"\s*\w+[({](?P<arguments>.*?)[)}]\s*(=(?P<value>.*))?")


def in_context(premise: Premise, parts: Sequence[WorksheetPart], place: int) -> Premise:
    """The premise at a place among a worksheet's parts, with what its problem's other statements show."""
    if premise.kind == "fact" and parts[place + 1 : place + 2]:
        premise = replace(premise, followed=parts[place + 1].kind == "statement")
    if not 0 < len(premise.variables) <= MOST_SEPARATE_VARIABLES:
        return premise
    sides = (takewhile(lambda part: part.kind != "title", side) for side in (parts[place::-1], parts[place + 1 :]))
    codes = [part.code for side in sides for part in side if part.kind == "statement"]
    return replace(premise, apart=_are_kept_apart(premise.variables, codes), alone=_is_alone(premise.variables, codes))


def _is_alone(variables: Sequence[Variable], codes: Sequence[str]) -> bool:
    """Whether one law is declared, and it is not a known density from which a new variable's is to be found."""
    law = variables[0].law
    is_known_density = not variables[1:] and isinstance(law, Density) and not law.free_symbols
    return sum("~" in code for code in codes) == 1 and not (is_known_density and any(map(_DEFINITION.match, codes)))


def _are_kept_apart(variables: Sequence[Variable], codes: Sequence[str]) -> bool:
    """Whether laws are declared one by one, and every question and fact is about just one of them."""
    draws = {variable.siblings for variable in variables}
    stems = {variable.stem for variable in variables}
    are_copies = len(stems) < len(draws) or any(isinstance(variable.law, Copies) for variable in variables)
    # A name may be spelt with a Greek letter or a subscript, and then be missed.
    are_letters = all(len(stem) == 1 and stem.isascii() for stem in stems)
    if len(draws) < 2 or are_copies or not are_letters or any(variable.parents for variable in variables):
        return False

    def count(code: str) -> int:
        return sum(any(variable.stem in code for variable in siblings) for siblings in draws)

    def is_about_one(code: str) -> bool:
        if said := _QUESTION_OR_FACT.fullmatch(code):
            # A question that names none, as that for a test's power does, may use them all.
            return count(said["arguments"]) == 1 and not count(said["value"] or "")
        return not count(code) and "(" not in code

    return all(is_about_one(code) for code in codes if not _DECLARATION.match(code))
