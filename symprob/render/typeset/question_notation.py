"""Questions in the notation of each language's textbooks: D(X), ρ, F⁻¹ for a quantile, and a hat for an estimate."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.render.typeset.boxes import COMMA, Accent, Box, Fenced, Scripts, join_boxes
from symprob.render.typeset.precedence import Operand
from symprob.sentences import sentence

if TYPE_CHECKING:
    from symprob.render.typeset.typesetter import Typesetter

_DATA = f.phrase("model.data")


def question_in_books(composer: "Typesetter", name: f.Name, node: f.Applied) -> tuple[Box, f.Applied]:
    """The symbol that books have for a name, and what is left to go in brackets after it."""
    small = composer.small
    match name.name, node.arguments:
        case _, (target, level) if name.notation == "inverse":
            inverse = Operand(small.name(f.Name("F", target))).raised(small.box(f.show(-1)))
            return inverse.box, replace(node, arguments=(level,))
        case "f" | "F", points if name.index and node.given and (given := _given_values(composer, node.given)):
            variables, values = zip(*given, strict=True)
            subscript = f.relation(composer.by_name(name.index), "|", f.listed(variables))
            return composer.name(f.Name(name.name, subscript)), f.Applied(name, points, f.listed(values))
        case "E" | "Var", (quantity,):
            node = replace(node, arguments=(composer.by_name(quantity),))
        case _ if name.notation == "mode" and node.given not in (None, _DATA):
            name = f.Name("mode")
        case _ if name.notation in ("estimate", "mode") and node.arguments:
            hats = [_estimate(composer, name, target) for target in node.arguments]
            data = () if node.given in (None, _DATA) else (node.given,)
            return Fenced("(", join_boxes(COMMA, hats), ")") if hats[1:] else hats[0], f.Applied(name, data)
    letter = _letters(composer.lang).get(name.name, name.name)
    # D(D) would give one letter two meanings.
    if letter != name.name and letter in _names_in(composer, node.arguments):
        letter = name.name
    return composer.name(replace(name, name=letter), upright=True), node


def _given_values(composer: "Typesetter", condition: Formula) -> list[tuple[Formula, ...]]:
    """The names and values in a condition such as X = x; none unless it gives nothing else."""
    whole = composer.resolved(condition)
    is_list = isinstance(whole, f.Logic) and whole.connective in ("and", "comma")
    parts = [composer.resolved(part) for part in whole.operands] if isinstance(whole, f.Logic) and is_list else [whole]
    equations = [part.sides for part in parts if isinstance(part, f.Relation) and part.signs == ("=",)]
    named = [sides for sides in equations if isinstance(composer.resolved(sides[0]), f.Name)]
    return named if len(named) == len(parts) else []


@cache
def _letters(lang: str) -> dict[str, str]:
    return dict(line.split() for line in sentence("render.letters", lang).splitlines())


def _names_in(composer: "Typesetter", formulas: tuple[Formula, ...]) -> set[str]:
    return {node.name for formula in formulas for node in composer.resolved(formula).walk() if isinstance(node, f.Name)}


def _estimate(composer: "Typesetter", method: f.Name, target: Formula) -> Box:
    """An estimate by a method: θ̂, σ̂², P̂(A), or any other function of the parameters in brackets under a hat."""
    match composer.resolved(target):
        case f.Name(name, index, ""):
            return composer.name(f.Name(name, f.listed([index, method.name]) if index else f.Text(method.name), "hat"))
        # The mode of a square is not the square of the mode.
        case f.Power(base, exponent) if method.notation != "mode" and isinstance(composer.resolved(base), f.Name):
            return Operand(_estimate(composer, method, base)).raised(composer.small.box(exponent)).box
        case f.Applied(f.Name("P" | "E" as name, None), arguments, None):
            return composer.box(f.Applied(f.Name(name, f.Text(method.name), "hat"), arguments))
    return Scripts(Accent(Fenced("(", composer.inner.box(target), ")"), "hat"), composer.box(f.Text(method.name)))
