"""Formulas that differ only in the order of terms or factors, a moved sign, a factor 1 or the place of a divisor."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain
from symprob.render.text import inline
from symprob.render.typeset.boxes import letters_in
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import STEPS_BEFORE_ANSWER

_ONE = f.Numeral("1")
Term = tuple[int, list[str]]
"""A sign and the factors, of which a divisor starts with a slash."""


def are_rearranged(first: Formula, second: Formula, composer: Typesetter) -> bool:
    """Whether the second only rearranges the first, case by case.

    Arithmetic with numbers alone is a step, and so is multiplying two fractions or two negative factors.
    """
    one, other = ([_standard_order(form, composer) for form in _cases(whole, composer)] for whole in (first, second))
    if one != other or not letters_in(composer.box(first)):
        return False
    before, after = (Counter(map(type, _factors(whole, composer))) for whole in (first, second))
    return all(before[kind] <= max(after[kind], 1) for kind in (f.Quotient, f.Negative))


def _factors(formula: Formula, composer: Typesetter) -> list[Formula]:
    node = composer.resolved(formula)
    return [x for part in node.factors for x in _factors(part, composer)] if isinstance(node, f.Product) else [node]


def _standard_order(formula: Formula, composer: Typesetter) -> str:
    """A text that the rearrangements of a formula share. No arithmetic is done, and nothing is cancelled."""
    sign, factors = _term(formula, composer)
    return f"({sign} {' '.join(sorted(factors))})"


def _term(formula: Formula, composer: Typesetter) -> Term:
    match node := composer.resolved(formula):
        case f.Numeral("1"):
            return 1, []
        case f.Negative(operand):
            sign, factors = _term(operand, composer)
            return -sign, factors
        case f.Product(parts):
            return _product(_term(part, composer) for part in parts)
        case f.Quotient(above, below):
            sign, divisors = _term(below, composer)
            return _product([_term(above, composer), (sign, [f"/{divisor}" for divisor in divisors])])
        case f.Power(base, exponent) if composer.resolved(base) != _ONE:
            return _power(_term(base, composer), composer.resolved(exponent), composer)
        case f.Function("sqrt", (radicand,)):
            return _power(_term(radicand, composer), f.quotient(1, 2), composer)
        case f.Sum():
            parts = _summands(node, composer)
            terms = [(" ".join(sorted(factors)), sign) for sign, factors in (_term(part, composer) for part in parts)]
            lead = min(terms)[1]
            return lead, ["[" + "".join(sorted(f"({sign * lead} {factors})" for factors, sign in terms)) + "]"]
    parts = tuple(getattr(node, part.name) for part in fields(node) if part.compare)
    return 1, [type(node).__name__ + _text(parts, composer)]


def _summands(formula: Formula, composer: Typesetter) -> tuple[Formula, ...]:
    match node := composer.resolved(formula):
        case f.Sum(terms):
            return tuple(summand for term in terms for summand in _summands(term, composer))
        case f.Product((first, second)) if composer.resolved(second) == _ONE:
            return _summands(first, composer)
    return (node,)


def _product(terms: Iterable[Term]) -> Term:
    signs, factors = zip(*terms, strict=True)
    return (-1) ** signs.count(-1), [factor for group in factors for factor in group]


def _power(base: Term, exponent: Formula, composer: Typesetter) -> Term:
    (sign, factors), raised = base, _standard_order(exponent, composer)
    if isinstance(exponent, f.Numeral) and exponent.text.isdigit():
        return sign ** int(exponent.text[-1]), [f"{factor}^{raised}" for factor in factors]
    return 1, [f"{factor}^{raised}" for factor in (factors if sign > 0 else [*factors, "-1"])]


def _text(part: Any, composer: Typesetter) -> str:
    if isinstance(part, tuple):
        return f"({', '.join(_text(item, composer) for item in part)})"
    return _standard_order(part, composer) if isinstance(part, Formula) else str(part)


def forms_reached(answers: Iterable[Answer], composer: Typesetter) -> dict[Formula, Formula]:
    """Each formula of the answers that only rearranges the one in which its working ended, with that one."""
    forms = {}
    for answer in (answer for answer in answers if getattr(answer.derived.value, "free_symbols", None)):
        lines = (line for said in answer.steps[-STEPS_BEFORE_ANSWER:] for line in said.lines if isinstance(line, Chain))
        ends = [form for line in lines for link in _ends(line, composer) for form in _cases(link, composer)]
        reached = {_standard_order(form, composer): form for form in reversed(ends)}
        for stated in _cases(f.show(answer.derived.value), composer):
            form = reached.get(_standard_order(stated, composer), stated)
            if inline(form) != inline(stated) and _size(form) <= _size(stated):
                forms[stated] = form
    return forms


def _ends(line: Chain, composer: Typesetter) -> Iterator[Formula]:
    """Any cases that the last link only simplifies, and then that link."""
    yield from (link for link in line.links[-2:-1] if isinstance(composer.resolved(link), f.CaseList))
    yield from line.links[-1:]


def _cases(formula: Formula, composer: Typesetter) -> list[Formula]:
    """The formula of each case, without the range in which it holds."""
    match node := composer.resolved(formula):
        case f.CaseList(cases):
            return [composer.resolved(value) for value, _ in cases]
        case f.Logic("comma", (value, *_)):
            return [composer.resolved(value)]
    return [node]


def _size(formula: Formula) -> int:
    """How long it is, if the sign of an exponent counts for nothing."""
    return len(inline(formula).replace("^(−", "^(").replace(" ", ""))
