"""The figures of a test: its null distribution with the critical region, and its power function."""

from collections.abc import Callable

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.figures import Curve, Graph
from symprob.derivation.formula import phrase
from symprob.derivation.steps import Step, step
from symprob.errors import Invalid
from symprob.exact.constants import is_clearly_below, is_number, maximum, minimum
from symprob.exact.logic import Choice, any_of, compare
from symprob.model.problem import Claim
from symprob.thresholds.statistics import POWER_PLOT_DOUBLINGS

_FLAT = sp.Rational(1, 200)


def null_law_figure(answer: Answer, claim: Claim) -> tuple[Graph, Step]:
    from symprob.statistics.answers import posed_test

    posed = posed_test(claim)
    test, law = posed.test, posed.test.law
    if law.free_symbols or not posed.inquiry.risk.is_number:
        raise Invalid("render.cannot_plot", thing=answer.head)
    x, points = sp.Dummy(test.name.name, real=True), test.region(posed.inquiry.risk).value
    density = Choice(law.support(x), law.density(x), 0)
    region = any_of(compare(x, sign, point.value) for sign, point in points.items())
    curves = [Curve(phrase("statistics.null_distribution"), density, law.discrete)]
    if points:
        rejected = Choice(region, density, 0)
        curves.append(Curve(phrase("statistics.critical_region"), rejected, law.discrete, is_part=True))
    marks = dict.fromkeys(filter(is_number, [*(point.value for point in points.values()), test.statistic.value]))
    return Graph(x, sp.Interval(*law.bounds()), tuple(curves), tuple(marks)), step("statistics.plot_null_law")


def power_figure(answer: Answer, claim: Claim) -> tuple[Graph, Step]:
    """The power against the first tested parameter that has no value or, if all have, against the first of all."""
    from symprob.statistics.answers import posed_test, true_values
    from symprob.statistics.monotone import solved_for

    posed = posed_test(claim)
    assert posed.study is not None
    truth, ranges, gap = true_values(posed), posed.study.ranges, posed.study.targets[0]
    x = min(posed.study.unknowns_in(gap), key=lambda unknown: unknown in truth)
    marks = [truth.pop(x)] if x in truth else []
    height = posed.test.power(posed.inquiry.risk, truth).value.xreplace(truth)
    null, span = solved_for(x, gap.xreplace(truth), sp.S.Zero, ranges), ranges.interval(x)
    if null is not None and height.free_symbols <= {x} and null.is_number:
        low, high = (_level_point(lambda at: height.xreplace({x: at}), null, end) for end in (span.inf, span.sup))
        span, marks = sp.Interval(minimum(low, *marks), maximum(high, *marks)), [null, *marks]
    graph = Graph(x, span, (Curve(phrase("statistics.power"), height),), tuple(filter(is_number, marks)))
    return graph, step("statistics.plot_power")


def _level_point(power: Callable[[sp.Expr], sp.Expr], null: sp.Expr, end: sp.Expr) -> sp.Expr:
    """A point between the null value and an end of the range, at which the power has all but reached 0 or 1."""
    side = 1 if compare(end, ">", null) is sp.true else -1
    for doubling in range(-POWER_PLOT_DOUBLINGS, POWER_PLOT_DOUBLINGS):
        point = null + side * sp.Integer(2) ** doubling
        if compare(side * point, ">=", side * end) is sp.true:
            return end
        if is_clearly_below(power(point), power(null) * _FLAT) or is_clearly_below(1 - _FLAT, power(point)):
            break
    return point
