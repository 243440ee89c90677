"""The answer to an interval or a test, which is a sentence that names the method, and then the value."""

from dataclasses import replace

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, listed, relation, short_decimal, show
from symprob.derivation.steps import Line, Step, chain
from symprob.exact.balls import NamedFunction
from symprob.exact.constants import is_infinite
from symprob.exact.logic import is_condition
from symprob.exact.numbers import Label
from symprob.exact.roots import ImplicitRoot
from symprob.render.document import RenderOptions
from symprob.render.layout.numerals import in_decimals, is_better_rounded
from symprob.thresholds.render import LONGEST_EXACT_STATISTIC
from symprob.thresholds.statistics import LARGEST_DENOMINATOR_STATED


def with_value(sentence: Step | None, head: Formula, value: sp.Basic, options: RenderOptions) -> Step | Line:
    """The value, after its sentence if it has one."""
    if sentence and (isinstance(value, Label) or sentence.lines):
        return sentence
    if sentence:
        return replace(sentence, lines=(_stated_value(head, value, options),))
    is_irrational = isinstance(value, sp.Expr) and not value.is_Rational
    if is_irrational:
        return chain(head, *in_decimals(value, options.digits) or [value])
    return _stated_value(head, value, options)


def _stated_value(head: Formula, value: sp.Basic, options: RenderOptions) -> Line:
    """A number is in decimals alone, unless its exact form is short and, after working, a plain fraction."""
    if isinstance(value, sp.FiniteSet):
        return relation(head, "=", listed(map(book_number, sorted(value))))
    parts = value.args[:2] if isinstance(value, sp.Interval) else [value]
    if not all(isinstance(part, sp.Expr) and part.is_number for part in parts):
        return show(value) if is_condition(value) else chain(head, value)
    numerals = [[show(part), *in_decimals(part, options.digits)][-1] for part in parts]
    decimals = _written_interval(value, numerals) if isinstance(value, sp.Interval) else numerals[0]
    is_exact = all(_is_short(part) and (options.steps == "none" or _is_plain(part)) for part in parts)
    return chain(head, *([value] if is_exact else []), decimals)


def _written_interval(interval: sp.Interval, ends: list[Formula]) -> Formula:
    return listed(ends, ("(" if is_infinite(interval.start) else "[") + (")" if is_infinite(interval.end) else "]"))


def _is_plain(number: sp.Expr) -> bool:
    return bool(number.is_Integer or (number.is_Rational and abs(number.p) < number.q <= LARGEST_DENOMINATOR_STATED))


def _is_short(number: sp.Expr) -> bool:
    if number.is_Rational:
        return not (short_decimal(number) or is_better_rounded(number, decimals=True))
    if number.has(NamedFunction, ImplicitRoot, sp.erfinv) or sp.count_ops(number) > LONGEST_EXACT_STATISTIC:
        return False
    if any(power.exp.is_Rational and power.exp.q > 2 for power in number.atoms(sp.Pow)):
        return False
    return not any(
        is_better_rounded(part, decimals=True) or max(abs(part), part.q) > 10**3 for part in number.atoms(sp.Rational)
    )
