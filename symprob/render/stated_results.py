"""What the lines of a step state, and whether later steps use it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Function,
    Listed,
    Logic,
    Name,
    Negative,
    Numeral,
    Power,
    Relation,
    Spelling,
    Value,
)
from symprob.derivation.steps import Chain, Grid, Line, Role, Step
from symprob.render.displays import shortened_chain
from symprob.render.earlier_results import is_law
from symprob.render.text import inline

# Words that name the case in which a step's lines hold.
_CASE_WORDS = {"case", "condition", "domain", "interval", "support"}
_STATING_SIGNS = ("=", "~", "approx", "|", "in_distribution", "in_probability")


def stands_alone(line: Line) -> bool:
    """Whether the line gives a letter, a law, a moment, or a number that is not a value of a function defined here."""
    match line:
        case Relation((Applied(Name("P")), _), ("=",)) | Relation(_, (*_, "~")):
            return True
        case Listed(items):
            return all(map(stands_alone, items))
        case Chain(Applied(Name(index=Formula()))):
            return False
        case Chain(Applied(Name("E" | "Var" | "Cov")), (Value(),)) | Relation((Name() | Applied(Name("E")), _), ("=",)):
            return True
        case Chain(_, (Value(value),)) | Relation((_, Value(value))):
            return bool(value.is_number)
    return False


def wording_of(said: Step) -> str:
    """What a step says. Equal steps may differ in their dummy variables, so they are compared as printed."""
    return " ; ".join((said.rule, *(text for text, _ in groupby(map(inline, said.formulas)))))


def definitions_in(line: Line) -> list[Line]:
    """The line, less any law that it states. A probability defines nothing."""
    if not isinstance(line, Relation):
        return [line]
    if is_law(line):
        end = line.signs.index("~")
        return [Relation(line.sides[: end + 1], line.signs[:end])] if line.signs[0] == "=" else []
    return [] if isinstance(line.sides[0], Applied) else [line]


def letters_introduced(steps: Sequence[Step]) -> set[str]:
    """The capitals that the steps define, as Q = (n − 1)S²/σ² ~ χ²(n − 1) does."""
    equations = (line for said in steps for line in said.lines if isinstance(line, Relation) and line.signs[0] == "=")
    return {letter for line in equations if len(letter := inline(line.sides[0])) == 1 and letter.isupper()}


def angles_introduced(said: Step) -> set[str]:
    """The angles of a change of coordinates, such as x = r cos θ, y = r sin θ, |J| = r; none for any other step."""
    match said.lines:
        case (Logic("comma", (*equations, Relation((Function("abs", (Name("J"),)), _)))),):
            values = (node.value for equation in equations for node in equation.walk() if isinstance(node, Value))
            return {inline(Value(cosine.args[0])) for value in values for cosine in value.atoms(sp.cos)}
    return set()


def conclusions_of(said: Step, wanted: str) -> list[Line]:
    """A step's equations and its last line. A law has its parameters in it, so their own lines may be spared."""
    *before, last = said.lines
    if all(map(_is_lettered_number, said.lines)) and (used := lines_used(said.lines, wanted)):
        return used
    return [*(line for line in before if (is_used(line, wanted) if is_law(last) else _is_equation(line))), last]


def names_case(said: Step) -> bool:
    """Whether the step's sentence names the case in which its lines hold."""
    return not _CASE_WORDS.isdisjoint(said.words)


def states_result(said: Step, concludes: bool = False) -> bool:
    """Whether the step's lines stand without its sentence. A table does so only if it `concludes` an answer."""
    if not said.lines or said.role in (Role.TABLE_TOTAL, Role.TO_BE_SOLVED, Role.TRUE_LAW):
        return False
    if names_case(said) and said.role is not Role.LIKELIHOOD:
        return False
    return _is_equation(said.lines[-1]) or (concludes and isinstance(said.lines[-1], Grid))


def _is_equation(line: Line) -> bool:
    match line:
        case Listed(items):
            return all(map(_is_equation, items))
        case Logic():
            return any(map(_is_equation, _before_range(line)))
        case Relation((Name(accent="hat"), _), ("in",)):
            return True
        case Relation((Applied() | Value() | Spelling() as subject, Value(sp.Interval())), ("in",)):
            return inline(subject).startswith("P(")
    return isinstance(line, Chain) or (isinstance(line, Relation) and line.signs[0] in _STATING_SIGNS)


def _before_range(line: Formula) -> list[Formula]:
    """The formulas of functions in a line such as f(x) = 2x, F(x) = x², 0 < x < 1."""
    match line:
        case Logic("comma", parts):
            return [formula for part in parts for formula in _before_range(part)]
        case Relation((Applied(), *_)):
            return [line]
    return []


def subject_of(line: Line) -> str | Line:
    """What a line gives a value to, as printed; the line itself if there is no one such thing."""
    match line:
        case Chain(left) | Relation((left, _), ("=",)):
            return inline(left)
        case Listed((only,)):
            return subject_of(only)
    return line


def lines_used(lines: Sequence[Line], text: str) -> list[Line]:
    """The lines that the text uses. The s in s² is no use of s, if s² has a line of its own."""
    subjects = [subject for line in lines if isinstance(subject := subject_of(line), str)]

    def is_needed(line: Line) -> bool:
        own = subject_of(line)
        may_define = not isinstance(own, str) or (len(own) == 1 and not _is_lettered_number(line))
        longer = [] if may_define else [other for other in subjects if str(own) in other and own != other]
        return is_used(line, reduce(lambda rest, other: rest.replace(other, ";"), longer, text))

    return list(filter(is_needed, lines))


def is_used(line: Line, text: str) -> bool:
    """Whether the line is an equation whose left side occurs in the text."""
    match line:
        case Listed(parts):
            return any(is_used(part, text) for part in parts)
        case Logic():
            return any(is_used(part, text) for part in _before_range(line))
    if not isinstance(line, Chain | Relation) or not _is_equation(line):
        return False
    left = line.head if isinstance(line, Chain) else line.sides[0]
    if isinstance(left, Applied) and isinstance(left.name, Name) and left.name.index and left.given is None:
        # A function such as f_X is used at whatever point.
        return f"{inline(left.name)}(" in text
    if isinstance(left, Power) and isinstance(left.base, Name) and left.base.accent == "hat":
        # The estimate of σ² is used wherever that of σ is.
        left = left.base
    # Factors such as E(X)E(Y) stand side by side, but a letter must not be part of a word.
    ending = "" if inline(left).endswith(")") else "(?![A-Za-z])"
    return bool(re.search(rf"(?<![A-Za-z]){re.escape(inline(left))}{ending}", text))


def builds_on(said: Step, earlier: Step) -> bool:
    """Whether a step has the name of something that an earlier one has found."""
    return any(is_used(line, wording_of(said)) for line in earlier.lines)


def used_part(line: Line, text: str) -> Line:
    """A list of values that were worked out side by side, cut down to those that the text uses."""
    if isinstance(line, Listed) and any(isinstance(item, Relation) and item.signs[1:] for item in line.items):
        return replace(line, items=tuple(item for item in line.items if is_used(item, text)) or line.items)
    return line


def bare_result(line: Line) -> Line:
    if isinstance(line, Listed):
        return replace(line, items=tuple(map(_without_working, line.items)))
    if isinstance(line, Logic) and line.connective == "comma":
        return replace(line, operands=tuple(map(_without_working, line.operands)))
    # A bare letter may have been defined by its chain's first link.
    is_letter = isinstance(line, Chain) and isinstance(line.head, Name) and not _is_sample_value(line)
    return shortened_chain(line, int(is_letter))


def _is_sample_value(line: Line) -> bool:
    """Whether the line works out a number whose name, such as x̄, b̂ or S_xx, says what it is."""
    match line:
        case Chain(Name() as head, (*_, Numeral() | Negative(Numeral()) | Value(sp.Rational()))):
            return head.accent in ("bar", "hat") or (head.name == "S" and isinstance(head.index, Name))
    return False


def _is_lettered_number(line: Line) -> bool:
    """Whether the line works out a number that later steps would call by its letter, such as n, s or s²."""
    match line:
        case Chain(Name() | Power(Name()), (*_, Numeral())) | Chain(Name("n")):
            return True
    return _is_sample_value(line)


def _without_working(item: Formula) -> Formula:
    if not isinstance(item, Relation) or not set(item.signs) <= {"=", "approx"}:
        return item
    return Relation((item.sides[0], item.sides[-1]), ("approx" if "approx" in item.signs else "=",))
