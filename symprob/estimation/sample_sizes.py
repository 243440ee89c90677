"""The sample size at which a z test has a given power, by the formula that books have for it."""

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Numeral, quotient, relation, show
from symprob.derivation.steps import Step, step
from symprob.exact.constants import first_integer_from, is_below, is_positive
from symprob.exact.logic import INEQUALITIES
from symprob.exact.rounding import rounded
from symprob.inference.equation_steps import normal_table_lines, table_readings
from symprob.thresholds.sums_and_integrals import LAST_TABULATED_SCORE


def _slope_and_offset(score: sp.Expr, n: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """c and b, if the score is c√n + b with c positive and b a multiple of a normal point."""
    offset, rise = sp.expand_mul(score).as_independent(n, as_Add=True)
    slope = rise / sp.sqrt(n)
    return (slope, offset) if slope.is_number and is_positive(slope) and offset.has(sp.erfinv) else None


def _size_in_decimals(bound: sp.Expr, least: sp.Expr) -> Formula:
    """The bound to one decimal place, which rounded points can give, unless it would then look whole."""
    places = len(str(least - 1)) + 1
    return book_number(bound) if rounded(bound, 1) % 1 == 0 else book_number(bound, digits=places)


def power_requirement_steps(test: sp.Basic, n: sp.Symbol, least: sp.Expr) -> list[Step]:
    """From a bound on Φ(c√n − z) to n ≥ ((z + z′)/c)²; nothing unless that gives the true `least` size."""
    if not isinstance(test, INEQUALITIES) or test.free_symbols != {n}:
        return []
    scores = {tail: _slope_and_offset(sp.sqrt(2) * tail.args[0], n) for tail in test.atoms(sp.erf)}
    far = [tail for tail, parts in scores.items() if parts and is_positive(parts[1]) and len(scores) == 2]
    left, right = (side.xreplace(dict.fromkeys(far, 1)) for side in test.args)
    read = next(table_readings(left - right, test.rel_op), None)
    if read is None or ">" not in read.sign or not (parts := _slope_and_offset(read.score, n)):
        return []
    (slope, offset), distance = parts, read.point - parts[1]
    bound = (distance / slope) ** 2
    if not is_positive(distance) or first_integer_from(bound, "=" in read.sign, 1) != least:
        return []
    if far and is_below(distance - offset, LAST_TABULATED_SCORE):
        return []
    points, divisor = show(-offset) + read.point, book_number(slope)
    digits = book_number(-offset) + book_number(read.point)
    if isinstance(divisor, Numeral) and not divisor.rounded:
        points, digits = points / divisor, digits / divisor
    elif slope != 1:
        factor = quotient(slope.q, slope.p) if slope.is_Rational and slope.p > 1 else show(1 / slope)
        points, digits = points * factor, digits * factor
    solved = relation(n, read.sign, points**2, "approx", digits**2, "approx", _size_in_decimals(bound, least))
    neglected = [step("optimum.far_tail", relation(left, test.rel_op, right), tail=(1 + x) / 2) for x in far]
    by_table = [step("continuous.inverse_table", line) for line in normal_table_lines(left - right, test.rel_op)]
    return [step("optimum.demand", show(test)), *neglected, *by_table, step("optimum.solved", solved, symbol=n)]
