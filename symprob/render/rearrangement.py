"""Formulas that differ only in the order of terms or factors, a moved sign, a factor 1 or the place of a divisor."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, is_rounded
from symprob.derivation.steps import Chain
from symprob.render.text import inline
from symprob.render.typeset.boxes import letters_in
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import STEPS_BEFORE_ANSWER

_ONE = f.Numeral("1")
_NAMED_VALUES = f.Name("P"), f.Name("E"), f.Name("Var")
Term = tuple[int, list[str]]
"""A sign and the factors, of which a divisor starts with a slash."""


def each_form_once(sides: Sequence[Formula], composer: Typesetter) -> tuple[Formula, ...]:
    """A chain's sides with one of any that rearrange each other: the first or, at the chain's end, the last."""
    kept, exact = list(sides[:2]), [side for side in sides if not is_rounded(side)]
    for side in sides[2:]:
        if is_rounded(side) or not are_rearranged(kept[-1], side, composer):
            kept.append(side)
        elif side is exact[-1] and not is_rounded(kept[-1]):
            is_substituted = kept[2:] and _has_named_values(kept[-2]) and not _has_named_values(kept[-1])
            kept[-1:] = _substitution_and_result(kept[-1], side, composer) if is_substituted else [side]
    return tuple(kept)


def _substitution_and_result(substituted: Formula, result: Formula, composer: Typesetter) -> list[Formula]:
    """The result alone if each value stands in its place there. Otherwise the substitution is shown."""
    terms, tidied = _summands(substituted, composer), _summands(result, composer)
    factors = (factor for node in substituted.walk() if isinstance(node, f.Product) for factor in node.factors)
    if _ONE in map(composer.resolved, factors):
        return [substituted, result]
    order, new_order = ([_standard_order(term, composer) for term in side] for side in (terms, tidied))
    if order == new_order or inline(substituted).startswith("−"):
        return [result]
    return [substituted] if sorted(map(inline, terms)) == sorted(map(inline, tidied)) else [substituted, result]


def _has_named_values(formula: Formula) -> bool:
    return any(isinstance(node, f.Applied) and node.name in _NAMED_VALUES for node in formula.walk())


def are_rearranged(first: Formula, second: Formula, composer: Typesetter) -> bool:
    """Whether the second only rearranges the first, case by case.

    Arithmetic with numbers alone is a step, and so is multiplying two fractions or two negative factors, or dividing
    a fraction.
    """
    one, other = ([_standard_order(form, composer) for form in _cases(whole, composer)] for whole in (first, second))
    if one != other or not letters_in(composer.box(first)):
        return False
    if _divides_fraction(first, composer) and not _divides_fraction(second, composer):
        return False
    before, after = (Counter(map(type, _factors(whole, composer))) for whole in (first, second))
    return all(before[kind] <= max(after[kind], 1) for kind in (f.Quotient, f.Negative))


def _divides_fraction(formula: Formula, composer: Typesetter) -> bool:
    match composer.resolved(formula):
        case f.Negative(operand):
            return _divides_fraction(operand, composer)
        case f.Quotient(above, _):
            top = composer.resolved(above)
            return isinstance(composer.resolved(top.operand) if isinstance(top, f.Negative) else top, f.Quotient)
    return False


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
    """Any cases that the last link only simplifies, and then the last link that is printed."""
    yield from (link for link in line.links[-2:-1] if isinstance(composer.resolved(link), f.CaseList))
    yield from each_form_once((line.head, *line.links), composer)[1:][-1:]


def _cases(formula: Formula, composer: Typesetter) -> list[Formula]:
    """The formula of each case, without the range in which it holds."""
    match node := composer.resolved(formula):
        case f.CaseList(cases):
            return [composer.resolved(value) for value, _ in cases]
        case f.Logic("comma", (value, *_)):
            return [composer.resolved(value)]
    return [node]


def _size(formula: Formula) -> int:
    """How long it is, if the sign of an exponent counts for nothing and each power for one more."""
    text = inline(formula).replace("^(−", "^(").replace(" ", "")
    return len(text) + text.count("^")
