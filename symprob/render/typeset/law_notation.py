"""Distributions in the notation of each language's textbooks, such as N(μ, σ²) and B(n, p)."""

import re
from functools import cache
from typing import TYPE_CHECKING

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.families.distribution import FAMILIES
from symprob.sentences import sentence

if TYPE_CHECKING:
    from symprob.render.typeset.typesetter import Typesetter

FORMULA_LAWS = {"Density": "f", "Mass": "p", "CDF": "F"}
"""For each law that is given by a formula, the letter of that function."""
_KEYWORDS = {
    "mean": "render.mean",
    "rate": "render.rate",
    "scale": "render.scale",
    "shape": "render.shape",
}
_LAST_KEYWORDS = ("sd", "sigma", "variance", "rate")


def as_in_books(composer: "Typesetter", law: f.Applied, family: str) -> Formula:
    """A law as the language's books write it; any other name with its arguments stays as it is."""
    arguments = law.arguments
    if family in FORMULA_LAWS and arguments[1:]:
        return _defining_equation(FORMULA_LAWS[family], composer.resolved(arguments[0]), *arguments[1:])
    if family not in FAMILIES or not composer.translated:
        return law
    name, fixed, squared = _notations(composer.lang).get(family, (family, "", ""))
    arguments = tuple(sorted(arguments, key=lambda argument: _keyword_and_value(argument)[0] in _LAST_KEYWORDS))
    if squared and len(arguments) == 2:
        arguments = (_keyword_and_value(arguments[0])[1], _variance(composer, arguments[1]))
    return f.applied(name, *map(f.Numeral, fixed), *map(_with_keyword_translated, arguments), given=law.given)


@cache
def _notations(lang: str) -> dict[str, tuple[str, ...]]:
    """Each family's short name, a fixed first argument if it has one, and "²" if it is written with its variance."""
    entries = re.findall(r"(\w+) +(\S+)\((?:(\d), )?…(²?)\)", sentence("render.families", lang))
    return {family: tuple(notation) for family, *notation in entries}


def _defining_equation(letter: str, point: Formula, body: Formula, *support: Formula) -> Formula:
    head = f.applied(letter, *(point.items if isinstance(point, f.Listed) else [point]))
    return f.relation(
        head, "=", f.CaseList(((body, f.Logic("comma", support)), (f.show(0), None))) if support else body
    )


def _variance(composer: "Typesetter", spread: Formula) -> Formula:
    """The variance, from a normal law's second parameter: a standard deviation unless a keyword says otherwise."""
    match composer.resolved(spread):
        case f.Relation((f.Name("variance"), variance), ("=",)) | f.Function("sqrt", (variance,)):
            return variance
        case f.Relation((f.Name("sd" | "sigma"), deviation), ("=",)):
            return _variance(composer, deviation)
        case f.Relation() | f.Numeral("1"):
            return spread
    return spread**2


def _keyword_and_value(argument: Formula) -> tuple[str, Formula]:
    match argument:
        case f.Relation((f.Name(keyword), value), ("=",)):
            return keyword, value
    return "", argument


def _with_keyword_translated(argument: Formula) -> Formula:
    keyword, value = _keyword_and_value(argument)
    return f.phrase(_KEYWORDS[keyword], value=value) if keyword in _KEYWORDS else argument
