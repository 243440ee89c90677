"""The global maximum over an unknown that is an integer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count

import sympy as sp

from symprob.derivation.formula import Formula, applied, listed, quotient, relation, rounded_decimal
from symprob.derivation.steps import Role, Step, chain, grid, step
from symprob.errors import Unsolved
from symprob.estimation.maxima.monotone_intervals import MonotoneSegment, monotone_intervals
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, impossible_data, no_maximum, no_method
from symprob.estimation.maxima.one_variable import PeakCandidate, log_value_at, why_no_maximum
from symprob.estimation.maxima.one_variable_steps import derivative_steps, short_value, sign_table
from symprob.estimation.maxima.segments import Segment, covered_interval, segments
from symprob.exact.argmax import argmax
from symprob.exact.cases import declared_signs
from symprob.exact.constants import ceiling, floor, is_infinite
from symprob.exact.digits import decimal
from symprob.exact.factors import factored_fraction
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import compare, substituted
from symprob.exact.roots import sign_chart
from symprob.exact.roots.deciding import UndecidedSign, exceeds
from symprob.thresholds.estimation import HIGHEST_RATIO_POWER, MOST_INTEGERS_TRIED, MOST_ROWS_SHOWN

_COUNTING = (sp.binomial, sp.factorial, sp.gamma, sp.RisingFactorial)


def integer_maximum(objective: Objective, *, search: bool = True) -> Maximum:
    """The maximum over an integer, which is worked on as a real symbol of the same name."""
    (k,) = objective.unknowns
    x = sp.Symbol(k.name, real=True)
    arguments = tuple(x if symbol == k else symbol for symbol in objective.notation.arguments)
    real = replace(objective, domain=(*objective.domain, *declared_signs(k))).within(objective.ranges, {k: x})
    real = replace(real, unknowns=(x,), is_density=False, notation=replace(objective.notation, arguments=arguments))
    found = _maximum_at_integers(real, search)
    return replace(found, peaks=tuple(Peak({k: peak.values[x]}) for peak in found.peaks))


def _maximum_at_integers(real: Objective, search: bool) -> Maximum:
    """By the ratio L(k)/L(k - 1) if it crosses 1 once; else by the derivative; else by trying each integer."""
    found = segments(real.log, real.unknowns[0], real.domain, real.ranges)
    if not found:
        return impossible_data(real.notation)
    low = ceiling(found[0].low) if found[0].is_point else floor(found[0].low) + 1
    high = floor(found[-1].high) if found[-1].is_point else ceiling(found[-1].high) - 1
    plain = len({cell.formula for cell in found}) == 1 and covered_interval(found) is not None
    counting = plain and real.log.has(*_COUNTING) and exceeds(high, low, real.ranges)
    if counting and (maximum := _maximum_by_ratio(real, found[0].formula, low, high)):
        return maximum
    try:
        return _best_integers(real, monotone_intervals(real, search=search))
    except Unsolved as error:
        if isinstance(error, UndecidedSign) or not (high - low).is_Integer or high - low > MOST_INTEGERS_TRIED:
            raise
    points = [(cell, low + offset) for offset in range(high - low + 1) for cell in found]
    return _best_integers(real, [MonotoneSegment(n, n, cell.formula) for cell, n in points if _contains(cell, n, real)])


def _contains(cell: Segment, point: sp.Expr, objective: Objective) -> bool:
    if cell.is_point:
        return bool(cell.low == point)
    return exceeds(point, cell.low, objective.ranges) and exceeds(cell.high, point, objective.ranges)


def _ratio_of_neighbours(formula: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The function at x over the function at x - 1, if that is rational."""
    ratio, linear = sp.S.One, sp.S.Zero
    for term in sp.Add.make_args(formula):
        times, function = term.as_independent(x, as_Add=False)
        if not isinstance(function, sp.log):
            linear += term
            continue
        if not (times.is_Integer and abs(times) <= HIGHEST_RATIO_POWER):
            return None
        base = function.args[0]
        ratio *= sp.gammasimp((base / base.xreplace({x: x - 1})).rewrite(sp.gamma)) ** times
    slope = sp.expand_mul(linear.diff(x))
    ratio *= sp.Mul(*map(sp.exp, sp.Add.make_args(slope)))
    return factored_fraction(ratio) if not slope.has(x) and ratio.is_rational_function(x) else None


def _maximum_by_ratio(objective: Objective, formula: sp.Expr, low: sp.Expr, high: sp.Expr) -> Maximum | None:
    (x,), ranges, notation = objective.unknowns, objective.ranges, objective.notation
    formula = split_logarithms(formula, objective.inside)
    # A base that can be zero, as the chance of a binomial law can, leaves no ratio.
    for log in sorted(formula.atoms(sp.log), key=sp.default_sort_key):
        if not log.has(x) and not exceeds(log.args[0], sp.S.Zero, ranges):
            return None
    if (ratio := _ratio_of_neighbours(formula, x)) is None:
        return None
    chart = sign_chart(ratio - 1, x, low, high + 1, ranges)
    if chart.poles or chart.signs not in ((1, -1), (1,), (-1,)):
        return None
    higher_end = high if chart.signs == (1,) else low
    crossing = chart.points[0] if chart.points else higher_end
    if is_infinite(crossing):
        return no_maximum(sp.nan, "maximum.rises_forever", function=notation.function, unknown=x, end=crossing)
    tie = bool(chart.points) and not exceeds(crossing, floor(crossing), ranges)
    best = [crossing - 1, crossing] if tie else [floor(crossing)]

    def working() -> Iterator[Step]:
        now = applied(notation.function, *notation.arguments)
        before = applied(notation.function, *(x - 1 if a == x else a for a in notation.arguments))
        line, within = chain(quotient(now, before), notation.show(ratio)), _with_both_neighbours(objective, low, high)
        yield step("maximum.ratio", line, unknown=x, within=within, role=Role.SUCCESSIVE_RATIO)
        rules = {(1, -1): "maximum.ratio_tie" if tie else "maximum.ratio_crosses", (1,): "maximum.ratio_above"}
        result = listed(notation.estimates({x: n}) for n in best)
        is_fraction = crossing.is_Rational and not (crossing * 10**4).is_Integer
        shown = relation(crossing, "approx", rounded_decimal(crossing)) if is_fraction else notation.show(crossing)
        words = {"function": notation.function, "unknown": x, "crossing": shown}
        if chart.points and not tie and ratio.free_symbols == {x} and not crossing.is_Rational:
            yield from _crossing_steps(ratio, objective, sp.Interval(low, high + 1), best[0])
            return
        yield from _inequality_steps(ratio, objective, low) if chart.points else ()
        yield step(rules.get(chart.signs, "maximum.ratio_below"), result, **words)

    return Maximum(tuple(Peak({x: n}) for n in best), lambda: substituted(formula, {x: best[0]}), working)


def _with_both_neighbours(objective: Objective, low: sp.Expr, high: sp.Expr) -> Formula:
    """The range in which an integer and the one before it both lie between the ends."""
    (x,), show = objective.unknowns, objective.notation.show
    if is_infinite(high) and not is_infinite(low):
        return relation(x, ">=", show(low + 1))
    return relation(show(low + 1), "<" if is_infinite(low) else "<=", x, "<" if is_infinite(high) else "<=", show(high))


def _inequality_steps(ratio: sp.Expr, objective: Objective, low: sp.Expr) -> Iterator[Step]:
    """That the ratio is above 1, as a linear inequality if it is one once the denominator is cleared."""
    (x,), show = objective.unknowns, objective.notation.show
    top, bottom = sp.fraction(ratio)
    if (sign := objective.inside.assuming(compare(x, ">", low)).sign(bottom)) not in (1, -1):
        return
    constant, varying = sp.expand(sign * (top - bottom)).as_independent(x, as_Add=True)
    if top.has(x) and bottom.has(x) and not (slope := -varying.diff(x)).has(x):
        cleared = relation(show(sp.factor_terms(sign * top)), ">", show(sp.factor_terms(sign * bottom)))
        yield step("maximum.ratio_inequality", relation(show(slope * x), "<", show(constant)), inequality=cleared)


def _crossing_steps(ratio: sp.Expr, objective: Objective, interval: sp.Interval, best: sp.Expr) -> Iterator[Step]:
    """The ratio at the integers on each side of the one point where it falls through 1."""
    (x,), notation = objective.unknowns, objective.notation
    lines = []
    for n, sign in ((best, ">"), (best + 1, "<")) if best > interval.start else ((best + 1, "<"),):
        now, before = (
            applied(notation.function, *(k if a == x else a for a in notation.arguments)) for k in (n, n - 1)
        )
        # The digits must show on which side of 1 the ratio is.
        value = ratio.xreplace({x: n})
        digits = next(digits for digits in count(4) if Fraction(decimal(value, digits)) != 1)
        lines.append(relation(quotient(now, before), "approx", rounded_decimal(value, digits), sign, 1))
    falling = sign_chart(ratio.diff(x), x, interval.start, interval.end, objective.ranges).signs == (-1,)
    yield step("maximum.ratio_falls" if falling else "maximum.ratio_passes", *lines, unknown=x)
    yield step("maximum.ratio_peak", notation.estimates({x: best}), function=notation.function, unknown=x, best=best)


def _best_integers(objective: Objective, found: Sequence[MonotoneSegment]) -> Maximum:
    """The best of the integers that lie nearest the higher end of each monotone interval."""
    (x,), ranges, notation = objective.unknowns, objective.ranges, objective.notation
    contenders = []
    for place, run in enumerate(found):
        if not run.is_point and run.sign == 0:
            raise no_method(notation)
        end = run.high if run.sign > 0 else run.low
        if is_infinite(end):
            contenders.append(PeakCandidate(run, x, ranges, -run.sign, attained=False))
            continue
        whole = not exceeds(end, floor(end), ranges)
        beside = found[place + run.sign] if 0 <= place + run.sign < len(found) else run
        if run.is_point:
            neighbours = [(side, found[place + side]) for side in (-1, 1) if 0 <= place + side < len(found)]
            lower = any(
                r.sign == side and r.formula == run.formula and _contains(r, end + side, objective)
                for side, r in neighbours
            )
            point = end if whole and not lower else None
        elif whole and beside.is_point and beside.low == end and beside.formula == run.formula:
            point = None
        else:
            point = ceiling(end) - 1 if run.sign > 0 else floor(end) + 1
        held = point is not None and _contains(run, point, objective)
        if held and (height := log_value_at(run.formula, x, point, ranges)) is not -sp.oo:
            contenders.append(PeakCandidate(MonotoneSegment(point, point, height), x, ranges))
    if not contenders:
        return impossible_data(objective.notation)
    best = argmax(contenders, PeakCandidate.compare_height)
    if (failure := why_no_maximum(best, objective)) is not None:
        return failure
    peaks = tuple(Peak({x: candidate.point}) for candidate in best if candidate.attained)

    return Maximum(peaks, lambda: best[0].height, lambda: _comparison_steps(objective, found, contenders, best))


def _comparison_steps(
    objective: Objective,
    found: Sequence[MonotoneSegment],
    contenders: Sequence[PeakCandidate],
    best: Sequence[PeakCandidate],
) -> Iterator[Step]:
    (x,), notation = objective.unknowns, objective.notation
    result = [notation.estimates({x: candidate.point}) for candidate in best if candidate.attained]
    stretches = [run for run in found if not run.is_point]
    if derivatives := list(derivative_steps(objective, found)):
        yield from (step("maximum.as_real", unknown=x), *derivatives)
    if len(stretches) == len(contenders) == 1 and len({run.formula for run in found}) == 1:
        rule = "maximum.rising" if stretches[0].sign > 0 else "maximum.falling"
        interval = listed(map(notation.show, (stretches[0].low, stretches[0].high)), "()")
        yield step(rule, *result, slope=notation.slope(x), range=interval, function=notation.function, unknown=x)
        return
    if stretches:
        yield step("maximum.trends", sign_table(stretches, x, notation), function=notation.function)
    if len(contenders) > 1:
        shown = contenders if len(contenders) <= MOST_ROWS_SHOWN else best
        rows = [(candidate.point, short_value(candidate.height, notation, digits=12)) for candidate in shown]
        yield step("maximum.compare_integers", grid((x, notation.head), rows), function=notation.function)
    yield step("maximum.tie" if result[1:] else "maximum.highest", listed(result), function=notation.function)
