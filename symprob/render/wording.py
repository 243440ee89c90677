"""How a question is put, and how its answer is stated."""

from collections.abc import Iterable
from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Grid, Line, Step, grid, step
from symprob.errors import Unsolved
from symprob.exact.digits import decimal, is_number
from symprob.exact.numbers import read_decimal
from symprob.render.layout.values import in_order

_ASKED = {
    "independent": "render.ask_independent",
    "pmf": "render.ask_pmf",
    "distribution": "render.ask_distribution",
    "posterior": "render.ask_posterior",
    "likelihood": "render.ask_likelihood",
    "loglikelihood": "render.ask_loglikelihood",
    "MLE": "render.ask_MLE",
    "MAP": "render.ask_MAP",
    "MOM": "render.ask_MOM",
    "fisher": "render.ask_fisher",
    "plot": "render.ask_plot",
}
_MOST_ROWS = 200


def _parts(question: Formula) -> tuple[str, tuple[Formula, ...], Formula | None]:
    """A question's name, its arguments and its condition."""
    if isinstance(question, f.Applied) and isinstance(question.name, f.Name):
        return question.name.name, question.arguments, question.given
    return "", (question,), None


def _subject(question: Formula) -> Formula:
    _, arguments, given = _parts(question)
    return (
        f.listed(arguments) if given in (None, f.phrase("model.data")) else f.relation(f.listed(arguments), "|", given)
    )


def asked(question: Formula) -> Step:
    """The sentence that asks a question."""
    kind, _, _ = _parts(question)
    return step(_ASKED[kind], subject=_subject(question)) if kind in _ASKED else step("render.ask", subject=question)


def concluded(answer: Answer, question: Formula, digits: int) -> Line | Step:
    """The line, or the sentence, that states an answer."""
    value, (kind, arguments, given) = answer.derived.value, _parts(question)
    if kind == "independent" and value in (sp.true, sp.false):
        return step("render.are_independent" if value else "render.are_dependent", subject=_subject(question))
    if isinstance(value, sp.Dict) and kind:
        return _table(value, arguments, given)
    if isinstance(value, AppliedUndef):
        subject = f.listed(arguments, "()" if arguments[1:] else "")
        return f.relation(subject, "~", value) if given is None else f.relation(subject, "|", given, "~", value)
    if kind in ("distribution", "posterior"):
        return step("render.law", f.show(value), subject=_subject(question))
    if isinstance(value, sp.Set):
        return f.relation(answer.head, "in", value)
    return Chain(answer.head, (f.show(value), *in_decimals(value, digits)))


def in_decimals(value: sp.Basic, digits: int) -> list[Formula]:
    """The decimal form of a number or a tuple of them, if that says anything new."""
    parts = value.args if isinstance(value, sp.Tuple) else (value,)
    if all(map(is_number, parts)) and not all(part.is_Integer and abs(part) < 10**15 for part in parts):
        with suppress(Unsolved):
            numerals = [_numeral(part, digits) for part in parts]
            return [f.listed(numerals, "()")] if isinstance(value, sp.Tuple) else numerals
    return []


def _numeral(number: sp.Expr, digits: int) -> Formula:
    text = decimal(number, digits)
    if number.is_Rational and "e" not in text and read_decimal(text) == number:
        return f.Numeral(text.rstrip("0").rstrip(".") if "." in text else text)
    return f.Numeral(text, rounded=True)


def _table(value: sp.Dict, quantities: tuple[Formula, ...], given: Formula | None) -> Grid:
    table = dict(value.items())
    keys = in_order(table)
    if all(isinstance(key, sp.Tuple) and len(key) == 2 for key in keys) and len(quantities) == 2:
        sides = [in_order({key[place] for key in keys}) for place in (0, 1)]
        if len(sides[0]) * len(sides[1]) <= 4 * _MOST_ROWS:
            return _joint(table, *sides, corner=f.relation(quantities[0], "∖", quantities[1]))
    name = f.listed(quantities, "()" if quantities[1:] else "")
    kept = keys if len(keys) <= _MOST_ROWS else [*keys[: _MOST_ROWS // 4], None, *keys[-_MOST_ROWS // 4 :]]
    rows = [(f.Dots(), f.Dots()) if key is None else (key, table[key]) for key in kept]
    header = name, f.applied("P", f.Name("·"), given=given) if given else f.Name("P")
    if all(chance.is_Rational and chance.q < 10**8 for chance in table.values()):
        values, chances = zip(header, *rows, strict=True)
        return grid(values, [chances])
    return grid(header, rows)


def _joint(table: dict[sp.Basic, sp.Expr], firsts: list[sp.Basic], seconds: list[sp.Basic], corner: Formula) -> Grid:
    total = f.phrase("render.total")
    cells = [[table.get(sp.Tuple(first, second), sp.S.Zero) for second in seconds] for first in firsts]
    cells.append([_added(column) for column in zip(*cells, strict=True)])
    rows = [(label, *line, _added(line)) for label, line in zip([*firsts, total], cells, strict=True)]
    return grid([corner, *seconds, total], rows, margins=True)


def _added(chances: Iterable[sp.Expr]) -> sp.Expr:
    total = sp.Add(*chances)
    return total if total.is_number else min(total, sp.factor(total), key=sp.count_ops)
