"""Operator precedence in print: where a formula needs brackets, and which sign stands between two factors."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import pairwise

from symprob.render.typeset.boxes import (
    SPACE,
    Accent,
    Atom,
    Box,
    BoxRow,
    Fenced,
    Radical,
    Scripts,
    Stack,
    first,
    is_atom,
    last,
    row,
)

_CROSS, _DOT = Atom("operator", "×"), Atom("operator", "·")
_DOTS = Atom("sign", "⋯")
# No book writes 0λ or 1(1 − p).
_UNITS = (Atom("number", "0"), Atom("number", "1"))


class Precedence(IntEnum):
    """Precedence, from loosest to tightest. What is `OPEN`, such as ln x, would take in a factor written after it."""

    LOGIC = auto()
    LIST = auto()
    RELATION = auto()
    LOOSE = auto()
    SUM = auto()
    OPEN = auto()
    SLASH = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


@dataclass(frozen=True)
class Operand:
    """A box, and the precedence of its outermost operation."""

    box: Box
    binding: Precedence = Precedence.ATOM

    @property
    def is_signed(self) -> bool:
        return first(self.box) == Atom("sign", "−")

    def within(self, binding: Precedence) -> Box:
        """The box, in brackets if it is looser than its place allows."""
        return self.box if self.binding >= binding else Fenced("(", self.box, ")")

    def raised(self, exponent: Box) -> "Operand":
        base = self.within(Precedence.ATOM)
        if isinstance(base, Scripts):
            raised = Scripts(Fenced("(", base, ")"), None, exponent) if base.upper else replace(base, upper=exponent)
            return Operand(raised, Precedence.POWER)
        return Operand(Scripts(base, None, exponent), Precedence.POWER)


def typeset_product(factors: list[Operand]) -> Operand:
    """The factors side by side, with a sign between those that would otherwise run together."""
    # The name of a function ends the argument of the one before it, as in sin x cos x.
    named = (_is_bare_call(left.box) and _is_bare_call(right.box) for left, right in pairwise(factors))
    places = [*(Precedence.OPEN if both else Precedence.SLASH for both in named), Precedence.OPEN]
    terms = [t if t.binding >= place else Operand(t.within(place)) for t, place in zip(factors, places, strict=True)]
    signs = [_sign_between(left, right) for left, right in pairwise(terms)]
    # p · p · q and np · np, not ppq and npnp.
    repeated = any(last(left.box) == first(right.box) for left, right in pairwise(terms))
    repeated |= any(_is_letter(left.box) and left.box == last(right.box) for left, right in pairwise(terms))
    repeated |= any(isinstance(a.box, Scripts) and a.box.base == first(b.box) for a, b in pairwise(terms))
    repeated |= len({term.box for term in terms}) < len(terms)
    if repeated or sum(term.binding == Precedence.PRODUCT for term in terms) > 1:
        signs = [_DOT if sign.kind == "gap" else sign for sign in signs]
    parts = [terms[0].box]
    for sign, term in zip(signs, terms[1:], strict=True):
        parts += [
            _CROSS if _CROSS in signs and (sign == _DOT or term.box == _DOTS) else sign,
            term.box,
        ]
    return Operand(row(*parts), min(Precedence.PRODUCT, *(term.binding for term in terms)))


def _sign_between(left: Operand, right: Operand) -> Atom:
    """A cross between numbers, a dot where the factors could be misread as one thing, and else a gap."""
    end, start = last(left.box), first(right.box)
    bracketed = isinstance(end.base if isinstance(end, Scripts) else end, Fenced | Stack)
    if _starts_with_number(start) and (_starts_with_number(first(left.box)) or bracketed) and not _is_binomial(start):
        return _CROSS
    if _starts_with_number(first(left.box)) and isinstance(start, Fenced) and _is_arithmetic(row(left.box, right.box)):
        return _CROSS
    if isinstance(end, Scripts) and end.upper and _is_arithmetic(row(end.base, end.upper)) and _is_binomial(start):
        return _CROSS
    is_fraction = isinstance(start, Stack) and start.bar
    if (
        is_atom(start, "number", "text")
        or is_atom(end, "text")
        or left.box in _UNITS
        or is_fraction
        or (_is_letter(_base(end)) and isinstance(right.box, BoxRow) and _base(end) in map(_base, right.box.items))
        or (is_atom(end, "number") and last(right.box) == Atom("sign", "!"))
        or Precedence.SLASH in (left.binding, right.binding)
    ):
        return _DOT
    closed = isinstance(end, Fenced | Accent) or is_atom(end, "number") or _is_letter(end) or _has_small_scripts(end)
    opened = isinstance(start, Fenced | Radical) or _is_letter(start)
    # X I(A) and x f(x), not XI(A) and xf(x).
    before_call = (
        _is_letter(end) and isinstance(right.box, BoxRow) and _is_letter(start) and isinstance(last(right.box), Fenced)
    )
    return Atom("gap", "" if closed and opened and not before_call else " ")


def _base(box: Box) -> Box:
    """The box without its exponent."""
    return box.base if isinstance(box, Scripts) and box.lower is None else box


def _is_bare_call(box: Box) -> bool:
    return isinstance(box, BoxRow) and box.items[1:2] == (SPACE,) and is_atom(box.items[0], "word")


def _is_letter(box: Box) -> bool:
    return is_atom(box, "letter") and len(box.text) == 1


def _starts_with_number(box: Box) -> bool:
    return is_atom(first(box.top) if isinstance(box, Stack) else box, "number")


def _is_arithmetic(box: Box) -> bool:
    """Whether it has only numbers in it, with no letter and no root."""
    match box:
        case BoxRow(items):
            return all(map(_is_arithmetic, items))
        case Fenced():
            return _is_arithmetic(box.body)
        case Stack():
            return box.bar and _is_arithmetic(box.top) and _is_arithmetic(box.bottom)
        case Scripts():
            return _is_arithmetic(box.base)
    return is_atom(box, "number", "operator", "sign", "gap")


def _is_binomial(box: Box) -> bool:
    return isinstance(box, Stack) and not box.bar


def _has_small_scripts(box: Box) -> bool:
    scripts = filter(None, (box.lower, box.upper)) if isinstance(box, Scripts) else [box]
    return all(isinstance(script, Atom) and script.text.isdecimal() for script in scripts)
