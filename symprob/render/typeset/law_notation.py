"""Distributions in the notation of each language's textbooks, such as N(μ, σ²) and B(n, p)."""

import re
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp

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
_AFTER_CUT = {"<": "<=", "<=": "<"}
_LAST_KEYWORDS = ("sd", "sigma", "variance", "rate")


def as_in_books(composer: "Typesetter", law: f.Applied, family: str) -> Formula:
    """A law as the language's books write it; any other name with its arguments stays as it is."""
    arguments = law.arguments
    if family in FORMULA_LAWS and arguments[1:]:
        return _defining_equation(composer, FORMULA_LAWS[family], *map(composer.resolved, arguments))
    if family == "Improper" and arguments[1:]:
        point, body, *support = map(composer.resolved, arguments)
        head = f.applied("pi", *(point.items if isinstance(point, f.Listed) else [point]))
        return f.listed([f.relation(head, "propto", body), *support])
    if family not in FAMILIES or family == "Any" or not composer.translated:
        return law
    if (
        family == "Dirichlet"
        and len(arguments) == 1
        and isinstance(weights := composer.resolved(arguments[0]), f.Listed)
    ):
        arguments = weights.items
    name, fixed, mark = _notations(composer.lang).get(family, (family, "", ""))
    arguments = tuple(sorted(arguments, key=lambda argument: keyword_and_value(argument)[0] in _LAST_KEYWORDS))
    if mark == "⁻¹" and keyword_and_value(arguments[0])[0] == "mean":
        arguments = (_reciprocal(composer, keyword_and_value(arguments[0])[1]),)
    if mark == "²" and len(arguments) == 2:
        arguments = (keyword_and_value(arguments[0])[1], _variance(composer, arguments[1]))
    return f.applied(name, *map(f.Numeral, fixed), *map(_with_keyword_translated, arguments), given=law.given)


@cache
def _notations(lang: str) -> dict[str, tuple[str, ...]]:
    """Each family's short name, any fixed first argument, and "²" for a variance or "⁻¹" for a mean's reciprocal."""
    entries = re.findall(r"(\w+) +(\S+)\((?:(\d), )?…(²|⁻¹|)\)", sentence("render.families", lang))
    return {family: tuple(notation) for family, *notation in entries}


def _defining_equation(
    composer: "Typesetter", letter: str, point: Formula, body: Formula, *support: Formula
) -> Formula:
    head = f.applied(letter, *(point.items if isinstance(point, f.Listed) else [point]))
    # A distribution function is given on the whole line, so its conditions are the ranges of its parameters.
    if not support or letter == FORMULA_LAWS["CDF"]:
        body = with_both_bounds(composer, body, fewest=2) if isinstance(body, f.CaseList) else body
        equation = f.relation(head, "=", body)
        return f.listed([equation, *support]) if support else equation
    ends, signs = _rising_sides(composer, support[0])
    is_interval = len(support) == 1 and len(ends) == 3 and ends[1] == point
    if is_interval and [*map(composer.box, ends[::2])] == [composer.box(f.show(end)) for end in (-sp.oo, sp.oo)]:
        return f.listed([f.relation(head, "=", body), *support])
    cases = _on_intervals(composer, point, body, [ends[0], signs[0]], [signs[1], ends[2]]) if is_interval else ()
    cases = cases or _on_either_side(composer, body, support) or ((body, f.Logic("comma", support)),)
    return f.relation(head, "=", f.CaseList((*cases, (f.show(0), None))))


def _on_either_side(
    composer: "Typesetter", body: Formula, support: tuple[Formula, ...]
) -> tuple[tuple[Formula, Formula | None], ...]:
    """Two cases that one inequality parts, each with the support and its own side of the cut; else none."""
    if not isinstance(body, f.CaseList) or len(body.cases) != 2 or body.cases[1][1]:
        return ()
    (first, below), (second, _) = body.cases
    sides, signs = _rising_sides(composer, below)
    if below is None or len(sides) != 2:
        return ()
    above = f.relation(sides[0], _AFTER_CUT[signs[0]].replace("<", ">"), sides[1])
    return (first, f.Logic("comma", (*support, below))), (second, f.Logic("comma", (*support, above)))


def with_both_bounds(composer: "Typesetter", body: f.CaseList, *, fewest: int) -> f.CaseList:
    """At least `fewest` cases x < a, x < b, … that are tried in order, each with its own interval."""
    if len(body.cases) < fewest:
        return body
    (first, opening), (second, closing) = (_rising_sides(composer, when) for _, when in body.cases[:2])
    if len(first) == 2 and (cases := _on_intervals(composer, first[0], body, [], [])):
        return f.CaseList(cases)
    if len(body.cases) != 3 or not len(first) == len(second) == 2 or first[0] != second[0]:
        return body
    # Whichever cut is greater, the second case is the one in which the first fails.
    between = f.relation(first[1], _AFTER_CUT[opening[0]], first[0], closing[0], second[1])
    return f.CaseList((body.cases[0], (body.cases[1][0], between), body.cases[2]))


def _on_intervals(
    composer: "Typesetter", point: Formula, body: Formula, start: list[Any], end: list[Any]
) -> tuple[tuple[Formula, Formula | None], ...]:
    """Cases that cut a range at increasing numbers, each with its own interval; else none.

    The range is `start` x `end`, each a bound with its sign, or empty for the whole line.
    """
    if not isinstance(body, f.CaseList) or body.cases[-1][1]:
        return ()
    cases: list[tuple[Formula, Formula | None]] = []
    for value, condition in body.cases[:-1]:
        sides, signs = _rising_sides(composer, condition)
        if len(sides) != 2 or sides[0] != point or not _increase(*start[:1], sides[1], *end[1:]):
            return ()
        cases.append((value, f.relation(*start, point, signs[0], sides[1])))
        start = [sides[1], _AFTER_CUT[signs[0]]]
    last = f.relation(*start, point, *end) if end else f.relation(point, start[1].replace("<", ">"), start[0])
    return (*cases, (body.cases[-1][0], last))


def _rising_sides(composer: "Typesetter", condition: Formula | None) -> tuple[list[Formula], tuple[str, ...]]:
    """The sides and signs of a chain of < and ≤; none for any other condition."""
    chain = condition and composer.resolved(condition)
    if isinstance(chain, f.Relation) and _AFTER_CUT.keys() >= set(chain.signs):
        return [composer.resolved(side) for side in chain.sides], chain.signs
    return [], ()


def _increase(*ends: Formula) -> bool:
    """Whether the formulas are plain numbers, in increasing order."""
    numbers = [_plain_number(end) for end in ends]
    return all(a is not None and b is not None and a < b for a, b in pairwise(numbers))


def _plain_number(formula: Formula) -> Fraction | None:
    match formula:
        case f.Value(value) if value.is_Rational:
            return Fraction(value.p, value.q)
        case f.Numeral(text) if re.fullmatch(r"[\d.]{1,20}", text):
            return Fraction(text)
        case f.Negative(operand) if (size := _plain_number(operand)) is not None:
            return -size
        case f.Quotient(top, bottom) if (above := _plain_number(top)) and (below := _plain_number(bottom)):
            return above / below
    return None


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


def _reciprocal(composer: "Typesetter", mean: Formula) -> Formula:
    match composer.resolved(mean):
        case f.Quotient(above, below):
            return below if _plain_number(above) == 1 else below / above
    return mean if _plain_number(composer.resolved(mean)) == 1 else f.quotient(1, mean)


def keyword_and_value(argument: Formula) -> tuple[str, Formula]:
    """The name, if any, by which a law's parameter is given, and its value."""
    match argument:
        case f.Relation((f.Name(keyword), value), ("=",)):
            return keyword, value
    return "", argument


def _with_keyword_translated(argument: Formula) -> Formula:
    keyword, value = keyword_and_value(argument)
    return f.phrase(_KEYWORDS[keyword], value=value) if keyword in _KEYWORDS else argument
