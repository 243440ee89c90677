"""The short forms of long integers and fractions, and the denominators that books take out of a sum."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TypeGuard

import sympy as sp
from flint import fmpz

from symprob import limits
from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.book_numbers import book_number, is_awkward_fraction
from symprob.derivation.formula import Formula, short_decimal
from symprob.derivation.steps import Chain, Grid, Line, Role, Step
from symprob.errors import Unsolved
from symprob.exact.constants import is_number
from symprob.exact.digits import decimal
from symprob.exact.numbers import has_long_surd, integer_text, read_decimal
from symprob.families.distribution import components_of
from symprob.model.problem import Claim
from symprob.questions.estimates import PointEstimate
from symprob.thresholds.estimation import LONGEST_EXACT_ENTRY
from symprob.thresholds.render import DIGITS_KEPT, LONG_DENOMINATOR, LONG_FRACTION_DIGITS, LONG_INTEGER_DIGITS


def has_too_many_digits(value: sp.Basic) -> bool:
    """Whether the value is a fraction, or an integer, with too many digits to read."""
    return bool(value.is_Rational and max(abs(value.p), value.q) >= 10**LONG_INTEGER_DIGITS)


def is_long_decimal(value: sp.Rational) -> bool:
    """Whether it is many digits over a power of ten, which nobody would write as a fraction."""
    return bool(min(abs(value.p), value.q) > 10**DIGITS_KEPT and integer_text(value.q).rstrip("0") == "1")


def is_better_rounded(value: sp.Basic, *, decimals: bool) -> bool:
    """Whether a book would round the value: a fraction with long terms or, among `decimals`, one of many places."""
    if not value.is_Rational or value.q == 1:
        return False
    if (power := as_power_of_fraction(value)) and not (decimals and short_decimal(power[0])):
        return False
    most_digits = DIGITS_KEPT if decimals else LONG_FRACTION_DIGITS
    if min(abs(value.p), value.q) >= 10**most_digits or has_too_many_digits(value):
        return True
    return (
        (decimals or is_long_decimal(value))
        and pow(10, value.q.bit_length(), value.q) == 0
        and not short_decimal(value)
    )


def as_power_of_fraction(value: sp.Basic) -> tuple[sp.Rational, sp.Integer] | None:
    """The base and exponent of a fraction like (8/9)⁸, which is too long to be multiplied out."""
    if not value.is_Rational or min(value.p, value.q) < 10**DIGITS_KEPT or has_too_many_digits(value):
        return None
    exponent = math.gcd(*((sp.perfect_power(part) or (part, 1))[1] for part in (value.p, value.q)))
    return (sp.root(value, exponent), sp.Integer(exponent)) if exponent > 2 else None


def is_long_multiple_of_exponential(value: sp.Basic, digits: int = DIGITS_KEPT) -> bool:
    """Whether it is a number like the Poisson tail 1 − 107029504783e⁻¹⁰/5108103, which books give in decimals."""
    if not isinstance(value, sp.Add | sp.Mul):
        return False
    multiple, rest = value.as_coeff_Add()[1].as_coeff_Mul()
    is_exponential = isinstance(rest, sp.exp) and rest.exp.is_Rational
    return bool(is_exponential and multiple.is_Rational and multiple.q > 1 and abs(multiple.p) >= 10**digits)


def with_long_numbers_rounded(said: Step, digits: int, *, decimals: bool) -> Step:
    """The step with a decimal for each long fraction in a table, or in a chain that ends in one."""

    def is_long(part: Formula) -> TypeGuard[f.Value]:
        return isinstance(part, f.Value) and is_better_rounded(part.value, decimals=decimals)

    def is_long_tail(part: Formula) -> TypeGuard[f.Value]:
        return isinstance(part, f.Value) and is_long_multiple_of_exponential(part.value)

    def rounded(formula: Formula, extra: int = 0) -> Formula:
        for part in filter(is_long, formula.walk()):
            formula = f.with_node_replaced(formula, part, _decimal_numeral(part.value, digits + extra))
        return formula

    def shortened(line: Line) -> Line:
        match line:
            case Grid(margins=False) if decimals and any(
                map(_is_hard_to_compare, (cell for row in line.rows for cell in row))
            ):
                rows = (tuple(_with_decimal(rounded(cell), digits) for cell in row) for row in line.rows)
                return replace(line, rows=tuple(rows))
            case Grid():
                return replace(line, rows=tuple(tuple(map(rounded, row)) for row in line.rows))
            case Chain(f.Name() as head, (*links, f.Operator("evaluated") as last, end)) if is_long(end):
                # An integral that gets a letter is worked with exactly, unless both its terms are long.
                exact = f.quotient(end.value.p, end.value.q) if 0 < end.value.p < 10**DIGITS_KEPT else rounded(end)
                return Chain(head, (*links, last, exact))
            case Chain(head, (*_, end)) if is_long(end) or f.is_rounded(end):
                working = (rounded(link, _digits_cancelled(link, end)) for link in line.links[:-1])
                return Chain(head, (*working, rounded(end)))
            case Chain(head, (*links, end)) if is_long_tail(end):
                short = (link for link in links if not any(map(is_long_tail, link.walk())))
                return Chain(head, (*short, _decimal_numeral(end.value, digits)))
        return line

    return replace(said, lines=tuple(map(shortened, said.lines)))


def _digits_cancelled(link: Formula, end: Formula) -> int:
    """How many leading digits a difference loses on the way to its value `end`, if that is more than one."""
    value = end.value if isinstance(end, f.Value) else read_decimal(end.text) if isinstance(end, f.Numeral) else None
    if not isinstance(link, f.Sum) or value is None or not sp.sympify(value).is_Rational or value == 0:
        return 0
    sizes = [abs(term.value / value) for term in link.terms if isinstance(term, f.Value) and term.value.is_Rational]
    lost = len(integer_text(int(max(sizes, default=0)))) - 1
    return min(lost, LONG_INTEGER_DIGITS) if lost > 1 else 0


def _is_hard_to_compare(cell: Formula) -> bool:
    """Whether it is a fraction like 6250/15009, which is short enough to keep but says little without its decimal."""
    if not (isinstance(cell, f.Value) and cell.value.is_Rational) or short_decimal(cell.value):
        return False
    return bool(cell.value.q >= LONG_DENOMINATOR and not is_better_rounded(cell.value, decimals=True))


def _with_decimal(cell: Formula, digits: int) -> Formula:
    if isinstance(cell, f.Value) and cell.value.is_Rational and cell.value.q > 1:
        return short_decimal(cell.value) or f.relation(cell, "approx", f.rounded_decimal(cell.value, digits))
    return cell


def surd_denominator(value: sp.Add) -> int:
    """The denominator that books put under the whole of a number such as (7 − √13)/12; 1 for any other sum."""
    whole, rest = value.as_coeff_Add()
    coefficient, surd = rest.as_coeff_Mul()
    is_surd = surd.is_Pow and surd.base.is_Integer and surd.exp is sp.S.Half and whole.is_Rational
    return math.lcm(whole.q, coefficient.q) if is_surd and min(whole.q, coefficient.q) > 1 else 1


def shared_fraction(value: sp.Add, *, decimals: bool) -> sp.Rational | None:
    """The fraction that books take out of every term, as in (a + b)/2, (3 − z)/2 and (10/3)(e^(−2z) − e^(−5z))."""
    number, rest = value.as_coeff_Add()
    slope, power = rest.as_coeff_Mul()
    is_fractional = number.is_Rational and slope.is_Rational and number.q > 1
    has_one_denominator = is_fractional and (number.q == slope.q or (abs(slope.p) == 1 and slope.q % number.q == 0))
    if has_one_denominator and power.as_base_exp()[0].is_Symbol:
        is_monomial = power.is_Symbol or (power.exp.is_Integer and power.exp > 0)
        if is_monomial and not decimals:
            return sp.gcd(number, slope)
    size, *others = {abs(term.as_coeff_Mul()[0]) for term in value.args}
    if others or not size.is_Rational or size.q == 1 or len(value.args) > 3:
        return None
    if any(term.as_numer_denom()[1].free_symbols for term in value.args if not term.has(sp.exp)):
        return None
    return size if size.p == 1 or all(term.has(sp.exp) for term in value.args) else None


def with_digits_elided(number: sp.Rational) -> Formula:
    """A fraction with each long integer in it as its first digits, its last digits and its length."""
    if number < 0:
        return -with_digits_elided(-number)
    if number.q > 1:
        return with_digits_elided(sp.Integer(number.p)) / with_digits_elided(sp.Integer(number.q))
    digits = integer_text(number.p)
    if len(digits) <= LONG_INTEGER_DIGITS or len(digits.rstrip("0")) <= DIGITS_KEPT:
        return f.show(number)
    ends = f.Numeral(f"{digits[:DIGITS_KEPT]}…{digits[-DIGITS_KEPT:]}")
    return f.phrase("render.long_integer", ends=ends, count=len(digits))


def leading_digits(number: sp.Rational) -> Formula:
    """The start of a positive number's decimal expansion, which is cut off and not rounded."""
    shift = DIGITS_KEPT + 1 + len(integer_text(number.q)) - len(integer_text(number.p))
    scaled, remainder = divmod(number.p * fmpz(10) ** max(shift, 0), number.q * fmpz(10) ** max(-shift, 0))
    magnitude, digits = len(str(scaled)) - 1 - shift, str(scaled).rstrip("0")
    digits = digits if remainder == 0 and len(digits) <= DIGITS_KEPT else str(scaled)[:DIGITS_KEPT] + "…"
    if not -5 <= magnitude < DIGITS_KEPT - 1:
        power = f.Numeral("10") ** magnitude
        return power if digits == "1" else f.Numeral(f"{digits[0]}.{digits[1:]}".rstrip(".")) * power
    padded = "0" * -magnitude + digits
    return f.Numeral(f"{padded[: max(magnitude, 0) + 1]}.{padded[max(magnitude, 0) + 1 :]}")


def in_decimals(value: sp.Basic, digits: int) -> list[Formula]:
    """The decimal form of a number or a tuple of them, if that says anything new."""
    parts = components_of(value)
    if all(map(is_number, parts)) and not all(part.is_Integer and abs(part) < 10**15 for part in parts):
        with suppress(Unsolved):
            numerals = [_decimal_numeral(part, digits) for part in parts]
            return [f.listed(numerals, "()")] if isinstance(value, sp.Tuple) else numerals
    return []


def is_read_from_normal_table(value: sp.Basic, answer: Answer) -> bool:
    """Whether the working went on in a table's decimals, and never showed an exact form such as Φ(5√41/41)."""
    points = value.atoms(sp.erfinv) if isinstance(answer.claim, Claim) and answer.claim.met else ()
    if len(points) > 1 or (points and value.has(sp.erf)):
        return True
    scores = (sp.sqrt(2) * function.args[0] for function in value.atoms(sp.erf))
    readings = [line for said in answer.steps if said.role is Role.LOOK_UP for line in said.lines]
    is_score_rounded = answer.approximate and any(isinstance(x, Chain) and f.is_rounded(x.head) for x in readings)
    return bool(readings) and (any(map(has_long_surd, scores)) or (is_score_rounded and value.has(sp.erf)))


def is_only_rounded(value: sp.Basic, answer: Answer) -> bool:
    """Whether the working reaches this number in decimals, and never shows the number itself."""
    is_estimate = isinstance(answer.claim, Claim) and issubclass(answer.claim.kind, PointEstimate)
    if is_estimate and value.is_Rational:
        digits = book_number(value)
    elif not _is_awkward(value, is_estimate=is_estimate) or not f.is_rounded(digits := book_number(value)):
        return False
    ends = [line.links[-1] for said in answer.steps for line in said.lines if isinstance(line, Chain) and line.links]
    nodes = (node for said in answer.steps for formula in said.formulas for node in formula.walk())
    return digits in ends and not any(isinstance(node, f.Value) and node.value == value for node in nodes)


def _is_awkward(value: sp.Basic, *, is_estimate: bool) -> bool:
    """Whether the exact number would tell a reader less than its decimal."""
    if value.is_Rational:
        return is_awkward_fraction(value)
    if is_estimate and value.is_number and not value.has(sp.log, sp.exp):
        return True
    has_long_fraction = any(is_better_rounded(part, decimals=True) for part in value.atoms(sp.Rational))
    return value.has(sp.log, sp.exp, sp.pi) and (has_long_fraction or sp.count_ops(value) > LONGEST_EXACT_ENTRY)


def _decimal_numeral(number: sp.Expr, digits: int) -> Formula:
    # A few more digits are worth it if they make the decimal exact, but a probability is rounded like its terms.
    if number.is_Rational and not has_too_many_digits(number):
        text = decimal(number, min(digits + (4 if abs(number) > 1 else 0), limits.DECIMAL_DIGITS))
        if read_decimal(text) == number:
            mantissa, *exponent = text.partition("e")
            return f.Numeral("".join([mantissa.rstrip("0").rstrip(".") if "." in text else mantissa, *exponent]))
    return f.rounded_decimal(number, digits)
