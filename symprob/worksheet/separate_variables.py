"""Problems whose variables belong to separate parts, so that nothing need be said of their independence."""

import re
from collections.abc import Sequence
from itertools import takewhile

from symprob.model.variables import Variable
from symprob.thresholds.worksheet import MOST_SEPARATE_VARIABLES
from symprob.worksheet.syntax.source import WorksheetPart

_DECLARATION = re.compile(r"\s*\w+\s*~")
_QUESTION = re.compile(r"\s*\w+\((?!.*\)\s*=)(?P<arguments>.*)\)\s*")
_FACT = re.compile(r"\s*(P|E|Var|D)[({](?P<arguments>.*)")


def are_kept_apart(variables: Sequence[Variable], parts: Sequence[WorksheetPart], place: int) -> bool:
    """Whether the problem around a place only declares variables one by one, and asks about one at a time."""
    if not 1 < len(variables) <= MOST_SEPARATE_VARIABLES or any(variable.parents for variable in variables):
        return False
    sides = (takewhile(lambda part: part.kind != "title", side) for side in (parts[place::-1], parts[place:]))
    codes = (part.code for side in sides for part in side if part.kind == "statement")
    others = [code for code in codes if not _DECLARATION.match(code)]
    # A name may be spelt with a Greek letter or a subscript, and then be missed.
    is_plain = all(len(variable.name) == 1 and variable.name.isascii() for variable in variables)
    return is_plain and all(_is_about_one_at_most(code, variables) for code in others)


def _is_about_one_at_most(code: str, variables: Sequence[Variable]) -> bool:
    """Whether it is a question or a fact about one variable, or a statement about none."""
    asked = _QUESTION.fullmatch(code) or _FACT.fullmatch(code)
    named = sum(variable.name in (asked["arguments"] if asked else code) for variable in variables)
    return named <= (1 if asked else 0)
