"""The working for a maximum in one unknown: the derivative, its zeros, and why the winner is global."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    applied,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Grid, Role, Step, chain, grid, step
from symprob.errors import Unsolved
from symprob.estimation.maxima.monotone_intervals import MonotoneSegment
from symprob.estimation.maxima.objective import Notation, Objective, Peak
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction, factorisation
from symprob.exact.logic import compare
from symprob.exact.roots import ImplicitRoot
from symprob.thresholds.estimation import (
    LONGEST_DERIVATIVE,
    LONGEST_EXACT_ENTRY,
    MOST_DERIVATIVES_SHOWN,
    MOST_ROWS_SHOWN,
)

_TRENDS = {1: "maximum.increasing", -1: "maximum.decreasing", 0: "maximum.constant"}


def slope_terms(terms: Sequence[sp.Expr], x: sp.Symbol, notation: Notation) -> Formula:
    """The derivative term by term, with the bracket of a square left closed."""
    written: list[Formula | sp.Expr] = []
    moving = [term for term in terms if term.has(x)]
    # The middle of a long sum is not shown.
    del moving[MOST_ROWS_SHOWN:-MOST_ROWS_SHOWN]
    for term in moving:
        outside, inside = term.as_independent(x, as_Add=False)
        slope = derivative(term, x)
        if inside.is_Pow and inside.exp == 2 and inside.base.is_Add and derivative(slope, x).is_Rational:
            scale = 2 * outside * derivative(inside.base, x)
            bracket = notation.show(inside.base)
            size = bracket if abs(scale) == 1 else notation.show(abs(scale)) * bracket
            written.append(size if scale > 0 else -size)
        elif slope.is_Add and term.has(sp.log):
            # The product rule leaves terms that cancel against others.
            return notation.show(derivative(sp.Add(*terms), x))
        else:
            forms = [slope] if term.has(sp.log, sp.exp) else [sp.factor_terms(slope), factored_fraction(slope)]
            written.append(min(forms, key=sp.count_ops))
    return notation.sum(written)


def _as_fraction(
    slope: sp.Expr, x: sp.Symbol, inside: Assumptions, notation: Notation
) -> tuple[list[Formula], sp.Expr]:
    """The derivative over a positive denominator, if that is short, and the part of its numerator that can vanish."""
    if len(sp.Add.make_args(slope)) > LONGEST_DERIVATIVE:
        return [], slope
    try:
        constant, factors = factorisation(slope)
    except Unsolved:
        return [], slope
    if sum(len(factor.polynomial) for factor in factors) > LONGEST_DERIVATIVE:
        return [], slope
    above: list[sp.Expr] = []
    below: list[sp.Expr] = []
    vanishing: list[sp.Expr] = []
    for factor in sorted(factors, key=lambda factor: len(factor.polynomial)):
        base, sign = factor.expression, inside.sign(factor.expression)
        if sign == -1:
            base, constant = -base, constant * (-1) ** abs(factor.power)
        if factor.power < 0:
            below.append(base**-factor.power)
        else:
            (vanishing if sign is None and base.has(x) else above).append(base**factor.power)
    core = sp.Mul(*vanishing)
    if constant < 0 and vanishing and vanishing[-1].is_Add:
        constant, vanishing[-1] = -constant, -vanishing[-1]
    top = above + vanishing if abs(constant.p) == 1 else [abs(constant.p), *above, *vanishing]
    if powers := [part for part in below if part.is_Pow and part.base == x and not part.exp.is_number and x in below]:
        below = [x ** (part.exp + 1) if part == powers[0] else part for part in below if part != x]
    bottom = below if constant.q == 1 else [constant.q, *below]
    if sp.count_ops(sp.Tuple(*top)) >= LONGEST_DERIVATIVE:
        return [], core
    fraction = product(_collected(sp.S(factor), x, notation) for factor in top)
    fraction = quotient(fraction, product(map(notation.show, bottom))) if bottom else fraction
    return [-fraction if constant < 0 else fraction], core


def _collected(factor: sp.Expr, x: sp.Symbol, notation: Notation) -> Formula:
    """A factor as a − bx, if it is linear and several of its terms hold the unknown."""
    constant, varying = factor.as_independent(x, as_Add=True)
    if not varying.is_Add or constant == 0 or (slope := varying.diff(x)).has(x):
        return notation.show(factor)
    if all(term.could_extract_minus_sign() for term in sp.Add.make_args(slope) if not term.is_number):
        return notation.show(constant) - product([notation.show(-slope), x])
    if constant.could_extract_minus_sign():
        return product([notation.show(slope), x]) - notation.show(-constant)
    return total([notation.show(constant), product([notation.show(slope), x])])


def _interval(low: sp.Expr, high: sp.Expr, notation: Notation) -> Formula:
    return listed((short_value(low, notation), short_value(high, notation)), "()")


def short_value(value: sp.Expr, notation: Notation, digits: int = 6) -> Formula:
    """A value that is too long for a sentence or a table, as a decimal."""
    long = is_number(value) and (value.has(sp.CRootOf, ImplicitRoot) or sp.count_ops(value) > LONGEST_EXACT_ENTRY)
    return rounded_decimal(value, digits) if long else notation.show(value)


def _quadratic_steps(core: sp.Expr, x: sp.Symbol, notation: Notation) -> Iterator[Step]:
    """Both roots of a full quadratic with numerical coefficients, and the digits that show where a surd lies."""
    if sp.degree(core, x) == 2 and core.free_symbols == {x} and core.diff(x).xreplace({x: 0}) != 0:
        roots = map(sp.factor_terms, sp.ordered(sp.roots(core, x)))
        both = (relation(x, "=", r, *([] if r.is_Rational else ["approx", rounded_decimal(r, 4)])) for r in roots)
        yield step("maximum.quadratic", listed(both), equation=relation(notation.show(core), "=", 0))


def _stationary_point_steps(objective: Objective, stretch: Sequence[MonotoneSegment], *, whole: bool) -> Iterator[Step]:
    """The derivative on runs that share a formula, and its zeros."""
    (x,), notation, formula = objective.unknowns, objective.notation, stretch[0].formula
    low, high = stretch[0].low, stretch[-1].high
    inside = objective.ranges.assuming(compare(low, "<", x), compare(x, "<", high))
    slope = derivative(formula, x)
    termwise = slope_terms(objective.terms if formula == objective.log else sp.Add.make_args(formula), x, notation)
    logarithms = _logarithms_of_two_terms(slope, x, notation)
    fraction, core = ([], slope) if stretch[0].concave_in or logarithms else _as_fraction(slope, x, inside, notation)
    is_linear = core.is_polynomial(x) and sp.degree(core, x) == 1
    # The sign of a/x + b is as plain as that of the fraction.
    has_one_term = is_linear and slope.is_Add and sum(term.has(x) for term in slope.args) == 1
    fraction = [] if (slope.is_polynomial(x) and not whole) or has_one_term else fraction
    is_one_fraction = bool(fraction) and slope.is_Mul and not sp.numer(slope).has(x)
    forms = fraction if is_one_fraction else [termwise, *fraction]
    line, interval = chain(notation.slope(x), *forms), _interval(low, high, notation)
    if not whole:
        yield step("maximum.derivative_on", line, interval=interval)
    else:
        rule = "maximum.derivative" if len(notation.arguments) == 1 else "maximum.partial"
        yield step(rule, line, role=Role.DERIVATIVE, unknown=x)
    roots = [run.low for run in stretch[1:-1] if run.is_point]
    if not roots:
        return
    found = listed(notation.valued(show(x), root) for root in roots)
    equation = relation(notation.slope(x), "=", 0)
    only_zero: dict[str, Any] = {"role": Role.STATIONARY_POINT, "equation": equation, "interval": interval}
    if len(roots) == 1 and core.is_polynomial(x) and (degree := sp.degree(core, x)) <= (2 if fraction else 1):
        yield from _quadratic_steps(core, x, notation)
        # Another factor of the derivative may vanish outside the interval.
        top = sp.numer(sp.together(slope))
        is_only = degree == 1 and not (top.is_polynomial(x) and sp.degree(top, x) > 1)
        rule = "maximum.stationary_point" if is_only else "maximum.stationary_point_in"
        yield step(rule, found, **only_zero)
        return
    if logarithms:
        yield step("maximum.equal_logarithms", logarithms)
        yield step("estimation.solved", found)
        return
    is_monotone = bool(fraction) and inside.sign(derivative(core, x)) in (1, -1)
    if is_monotone and not sp.Tuple(*roots).has(ImplicitRoot, sp.CRootOf):
        yield step("maximum.factor_zero", relation(notation.show(core), "=", 0))
        yield step("maximum.stationary_point_in", found, **only_zero)
        return
    yield step("maximum.stationary_equation", relation(termwise, "=", 0))
    if fraction and core.is_polynomial(x) and not slope.is_polynomial(x):
        yield step("maximum.cleared", relation(notation.show(core), "=", 0))
    if coordinate := stretch[0].concave_in:
        yield step("maximum.concave_root", found, function=notation.head, coordinate=coordinate, interval=interval)
    elif len(roots) > 1:
        yield step("maximum.roots", found, interval=interval)
    elif is_monotone:
        yield step("maximum.monotone_root", found, factor=notation.show(core), interval=interval)
    elif curvature := _negative_curvature(formula, x, inside, notation):
        second = applied(replace(notation.logarithm, accent="double_prime"), x)
        yield step("maximum.curvature", relation(second, "=", curvature, "<", 0), interval=interval)
        yield step("maximum.falling_root", found, slope=notation.slope(x))
    else:
        yield step("maximum.sturm_root" if core.is_polynomial(x) else "maximum.one_root", found, interval=interval)


def _logarithms_of_two_terms(slope: sp.Expr, x: sp.Symbol, notation: Notation) -> Formula | None:
    """The equation ln a + u = ln b + v, if the derivative is a multiple of ae^u − be^v and u − v is linear."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(slope)]
    parts = [rest.as_independent(x, as_Add=False) for _, rest in terms]
    if len(terms) != 2 or parts[0][0] != parts[1][0] or not all(isinstance(power, sp.exp) for _, power in parts):
        return None
    rate = sp.expand(parts[0][1].exp - parts[1][1].exp).diff(x)
    if (terms[0][0] * terms[1][0]).p > 0 or rate == 0 or rate.has(x):
        return None
    common = sp.gcd(terms[0][0], terms[1][0])
    sizes = (abs(number / common) for number, _ in terms)
    logs = ([] if size == 1 else [function("log", size)] for size in sizes)
    left, right = (total([*log, notation.show(power.exp)]) for log, (_, power) in zip(logs, parts, strict=True))
    return relation(left, "=", right)


def _negative_curvature(formula: sp.Expr, x: sp.Symbol, inside: Assumptions, notation: Notation) -> Formula | None:
    """The second derivative term by term, if it is short and each term is negative."""
    terms = sp.Add.make_args(formula)
    if len(notation.arguments) > 1 or sp.count_ops(formula) > LONGEST_DERIVATIVE:
        return None
    seconds = [second for term in terms if (second := derivative(derivative(term, x), x)) != 0]
    return notation.sum(seconds) if seconds and all(inside.sign(second) == -1 for second in seconds) else None


def derivative_steps(objective: Objective, found: Sequence[MonotoneSegment]) -> Iterator[Step]:
    """The derivative of each formula that the function has, unless there are many."""
    formulas = list(dict.fromkeys(run.formula for run in found if not run.is_point))
    for formula in formulas if len(formulas) <= MOST_DERIVATIVES_SHOWN else ():
        stretch = [run for run in found if run.formula == formula]
        yield from _stationary_point_steps(objective, stretch, whole=len(formulas) == 1)


def turning_point_steps(objective: Objective, found: Sequence[MonotoneSegment]) -> Iterator[Step]:
    """The first derivative test at the one turning point of a function that is no likelihood, which is stated once."""
    *before, last = derivative_steps(objective, found)
    is_peak = next(run.sign for run in found if not run.is_point) == 1
    slope = objective.notation.slope(*objective.unknowns)
    yield from before
    if last.role is Role.STATIONARY_POINT:
        rule = "optimum.peak_at" if is_peak else "optimum.trough_at"
        yield step(rule, *last.lines, slope=slope, range=last.words["interval"])
    else:
        yield from (last, step("optimum.peak" if is_peak else "optimum.trough", slope=slope))


def _with_peak(steps: list[Step], objective: Objective, result: Formula) -> list[Step]:
    """The steps with the first derivative test, which takes the place of a last one that only states the zero."""
    (x,), notation, last = objective.unknowns, objective.notation, steps[-1]
    if last.role is Role.STATIONARY_POINT:
        equation, interval = last.words["equation"], last.words["interval"]
        return [
            *steps[:-1],
            step("maximum.only_peak", result, role=last.role, unknown=x, equation=equation, range=interval),
        ]
    return [*steps, step("maximum.peak", result, slope=notation.slope(x), unknown=x)]


def real_maximum_steps(
    objective: Objective,
    found: Sequence[MonotoneSegment],
    heights: Sequence[tuple[sp.Expr, sp.Expr]],
    peaks: Sequence[Peak],
) -> Iterator[Step]:
    (x,), notation = objective.unknowns, objective.notation
    stretches = [run for run in found if not run.is_point]
    formulas = list(dict.fromkeys(run.formula for run in stretches))
    signs, plain = [run.sign for run in stretches], len(formulas) == 1 and not heights
    if plain and signs == [1, -1] and notation.hatted(x) == notation.show(x):
        yield from turning_point_steps(objective, found)
        return
    steps = list(derivative_steps(objective, found)) if objective.log.has(x) else []
    result = listed(notation.estimates({x: peak.free.get(x, peak.values[x])}) for peak in peaks)
    words = {"slope": notation.slope(x), "function": notation.function, "unknown": x}
    if plain and signs == [1, -1]:
        yield from _with_peak(steps, objective, result)
        return
    yield from steps
    if len(formulas) == 1 and len(set(signs)) == 1:
        rule = {1: "maximum.rising", -1: "maximum.falling", 0: "maximum.flat"}[signs[0]]
        role = Role.MONOTONE if signs[0] else Role.WORKING
        yield step(rule, result, role=role, range=_interval(found[0].low, found[-1].high, notation), **words)
    elif len(found) == 1 and not stretches:
        yield step("maximum.only_value", result, role=Role.ONLY_VALUE)
    else:
        if stretches:
            yield step("maximum.trends", sign_table(stretches, x, notation), **words)
        if heights:
            rows = [
                (short_value(point, notation), short_value(height, notation))
                for point, height in heights[:MOST_ROWS_SHOWN]
            ]
            yield step("maximum.compare", grid((x, notation.head), rows), **words)
        yield step("maximum.highest" if len(peaks) == 1 else "maximum.tie", result, **words)


def sign_table(stretches: Sequence[MonotoneSegment], x: sp.Symbol, notation: Notation) -> Grid:
    """The sign table of the derivative, with neighbouring intervals of one sign joined."""
    rows: list[MonotoneSegment] = []
    for run in stretches:
        continues = rows and rows[-1].high == run.low and rows[-1].sign == run.sign
        rows.append(replace(rows.pop(), high=run.high) if continues else run)
    signs = {1: phrase("maximum.positive"), -1: phrase("maximum.negative"), 0: show(0)}
    table = [(_interval(row.low, row.high, notation), signs[row.sign], phrase(_TRENDS[row.sign])) for row in rows]
    return grid((x, notation.slope(x), notation.function), table)
