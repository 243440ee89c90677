"""The invariance of estimates: that of g(θ) is g at the estimate of θ, in each case of the other symbols."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula, Listed, listed
from symprob.derivation.steps import Chain, Derived, Role, Step, derived_by, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.case_analysis import (
    SolvedCase,
    Values,
    essential_conditions,
    join_cases,
    separating_condition,
    split_into_cases,
    undefined_where,
)
from symprob.estimation.likelihood_steps import write_bounds
from symprob.estimation.maxima.objective import Maximum, Notation, Peak, ZeroLikelihood, divided_out, no_method
from symprob.estimation.maxima.segments import conditions_to_be_real, interval_conditions
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import Choice, all_of, any_of, substituted
from symprob.exact.roots import ImplicitRoot, sign_chart
from symprob.exact.roots.deciding import UndecidedSign, holds, sign_of
from symprob.exact.roots.end_limits import is_singular, limit_at
from symprob.exact.tidy import tidy
from symprob.families.distribution import as_point, components_of

_CONTINUOUS = (sp.exp, sp.log, sp.erf, sp.sin, sp.cos, sp.atan, sp.Abs)
Finder = Callable[[Assumptions, Values], Maximum]


class _Outcome(NamedTuple):
    """The maximum in one case, and the targets' value there if it has any peaks."""

    maximum: Maximum
    image: Any = None


def _real_condition(target: sp.Expr, peak: Peak) -> sp.Basic:
    return substituted(all_of(conditions_to_be_real(target)), peak.values)


def _value_at_peak(target: sp.Expr, peak: Peak, ranges: Assumptions) -> sp.Expr:
    value = target.xreplace(peak.values)
    if (is_singular(value) and not value.has(ImplicitRoot, sp.Piecewise)) or not holds(
        _real_condition(target, peak), ranges
    ):
        raise Undefined("estimation.no_value", target=target)
    if not value.has(sp.Add):
        return value
    # Tidying would try to evaluate a stated root, so it stands as a letter meanwhile.
    letters = {root: sp.Dummy(real=True) for root in value.atoms(ImplicitRoot, sp.CRootOf)}
    value = value.xreplace(letters)
    shortest = min(value, factored_fraction(value) if letters else tidy(value, ranges), key=sp.count_ops)
    return divided_out(shortest.xreplace({letter: root for root, letter in letters.items()}))


def _image_of_interval(value: sp.Expr, x: sp.Symbol, interval: sp.Interval, ranges: Assumptions) -> sp.Set:
    if value == x:
        return interval
    if any(node.has(x) and not isinstance(node, _CONTINUOUS) for node in value.atoms(sp.Function, Choice)):
        raise Unsolved("estimation.region")
    chart = sign_chart(value.diff(x), x, interval.start, interval.end, ranges)
    if chart.poles:
        raise Unsolved("estimation.region")
    if chart.points and not interval.free_symbols and value.free_symbols == {x}:
        halves = (sp.Interval(-sp.oo, chart.points[0]), sp.Interval(chart.points[0], sp.oo))
        return sp.Union(*(_image_of_interval(value, x, interval & half, ranges) for half in halves))
    if chart.points:
        return sp.ImageSet(sp.Lambda(x, value), interval)
    first, last = limit_at(value, x, interval.start, 1, ranges), limit_at(value, x, interval.end, -1, ranges)
    if chart.signs[0] == -1:
        return sp.Interval(last, first, interval.right_open, interval.left_open)
    return sp.Interval(first, last, interval.left_open, interval.right_open)


def _image_of_peak(targets: Sequence[sp.Expr], peak: Peak, ranges: Assumptions) -> sp.Basic:
    values = [
        factored_fraction(target.xreplace(peak.values)) if peak.free else _value_at_peak(target, peak, ranges)
        for target in targets
    ]
    point = as_point(values)
    free = [x for x in peak.free if point.has(x)]
    if not free:
        return point
    inside = ranges.assuming(*(bound for x in free for bound in interval_conditions(x, peak.free[x])))
    if any(peak.free[x].has(*peak.free) for x in free) or not all(
        inside.holds(_real_condition(t, peak)) for t in targets
    ):
        raise Unsolved("estimation.region")
    if len(values) == len(free) == 1:
        return _image_of_interval(point, free[0], peak.free[free[0]], ranges)
    if len(values) == 1 and any(peak.free[x] == sp.S.Reals and point.diff(x).is_number for x in free):
        return sp.S.Reals
    if all(value in free or not value.has(*free) for value in values) and sum(v in free for v in values) == len(free):
        return sp.ProductSet(*(peak.free[value] if value in free else sp.FiniteSet(value) for value in values))
    return sp.ImageSet(sp.Lambda(tuple(free), point), *(peak.free[x] for x in free))


def are_equal(first: sp.Basic, second: sp.Basic) -> bool:
    """Whether two values are one, as the squares of opposite roots are."""
    if isinstance(first, sp.Tuple) and isinstance(second, sp.Tuple):
        return all(map(are_equal, first, second))
    numbers = is_number(first) and is_number(second)
    return bool(first == second) or (numbers and sign_of(first - second, Assumptions()) == 0)


def _image_of_peaks(targets: Sequence[sp.Expr], peaks: Sequence[Peak], ranges: Assumptions) -> sp.Basic:
    """The value of the targets at the peaks, or the set of their values."""
    parts: list[sp.Basic] = []
    for part in (_image_of_peak(targets, peak, ranges) for peak in peaks):
        if not any(are_equal(part, other) for other in parts):
            parts.append(part)
    if len(parts) == 1:
        return sp.Interval(-sp.oo, sp.oo) if parts[0] == sp.S.Reals else parts[0]
    sets = [part for part in parts if isinstance(part, sp.Set)]
    points = sp.FiniteSet(*(part for part in parts if part not in sets))
    return sp.Union(*sets, points) if sets else points


def _outcome(find: Finder, targets: Sequence[sp.Expr], ranges: Assumptions, values: Values) -> _Outcome:
    try:
        found = find(ranges, values)
    except Unsolved as failure:
        if isinstance(failure, UndecidedSign) or not values:
            raise
        # At a special value the formula from the other cases may divide by zero, and so claim nothing.
        return _Outcome(Maximum((), failure=failure))
    asked = [target.xreplace(values) for target in targets] if found.peaks else []
    try:
        return _Outcome(found, _image_of_peaks(asked, found.peaks, ranges) if asked else None)
    except Undefined as failure:
        return _Outcome(replace(found, peaks=(), failure=failure))


def estimate_by_cases(
    find: Finder,
    targets: Sequence[sp.Expr],
    ranges: Assumptions,
    notation: Notation,
    rule: str,
    observed: Values | None = None,
    *,
    by_algebra: bool = False,
) -> Derived[sp.Basic]:
    """The estimate of the targets over all cases, from the maximum that `find` gives in each; `rule` concludes.

    Given the `observed` values of the statistics, only the case that holds of them is kept. Working that is
    `by_algebra` holds wherever its formula does, so it needs no cases unless they have different formulas.
    """
    cases = split_into_cases(partial(_outcome, find, targets), ranges)
    if observed:
        cases = [c for c in cases if not c.values and ranges.holds(substituted(all_of(c.conditions), observed))]
    if not cases:
        raise no_method(notation)
    solved = [case for case in cases if case.result.maximum.peaks]
    if not solved:
        raise _unsolved_reason(cases) or cases[0].result.maximum.failure or no_method(notation)
    failed = [case for case in cases if not case.result.maximum.peaks]
    images = [case.giving(case.result.image) for case in solved]
    if all(isinstance(case.result, sp.Tuple) for case in images):
        columns = [[case.giving(case.result[k]) for case in images] for k in range(len(targets))]
        value = sp.Tuple(*(_with_proviso([t], c, failed, ranges) for t, c in zip(targets, columns, strict=True)))
    else:
        value = _with_proviso(targets, images, failed, ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        absent = [case for case in failed if not _unsolved_reason([case])]
        edges = [_is_edge(case, images[0]) for case in images]
        one_formula = all(edges[1:]) or not value.has(sp.Piecewise)
        conditions = [essential_conditions(case.conditions, case.ranges) for case in solved]
        parts = [Derived(None, case.result.maximum.working) for case in solved]
        is_proviso = len(solved) == 1 and bool(conditions[0] and absent) and absent == failed and not by_algebra
        if by_algebra and one_formula and not solved[0].values:
            parts = parts[:1]
            yield parts[0]
        elif observed and len(solved) == 1 and conditions[0]:
            bounds = listed(write_bounds(conditions[0], [*observed], notation))
            yield from (step("estimation.case_of_data", fact=bounds), parts[0])
        elif is_proviso:
            yield from (_proviso_step(all_of(conditions[0]), parts[0], notation), parts[0])
        else:
            yield from _steps_by_cases(conditions, parts, edges, notation)
        # That a formula lands on the very edge of the range, as a variance of 0 does, is not worth a step.
        if absent and not is_proviso and not (by_algebra and all(case.values for case in absent)):
            rivals = [case for case in cases if case not in absent]
            is_impossible = all(isinstance(case.result.maximum.failure, ZeroLikelihood) for case in absent)
            condition = notation.condition(separating_condition(absent, rivals, ranges))
            missing = "estimation.out_of_range_if" if by_algebra else "estimation.proviso"
            yield step("estimation.impossible_if" if is_impossible else missing, condition=condition)
        plain = all(target.is_Symbol for target in targets)
        # A proviso that has just been stated is not repeated as a case of the formula.
        several = (len(solved) > 1 and not one_formula) or (absent != failed and not by_algebra)
        shown = value if several or not all(edges[1:]) else images[0].result
        conclusion = _conclusion(targets, shown, notation)
        if not plain or several or (len(notation.arguments) > 1 and not _is_stated(conclusion, parts[-1].steps)):
            yield step("estimation.together" if plain else rule, conclusion, role=Role.SUMMARY)

    return Derived(value, working)


def _is_stated(conclusion: Formula, steps: Sequence[Step]) -> bool:
    """Whether each of its estimates has been displayed."""
    shown = [part for said in steps for line in said.lines if isinstance(line, Listed) for part in line.walk()]
    return all(each in shown for each in (conclusion.items if isinstance(conclusion, Listed) else [conclusion]))


def _is_edge(case: SolvedCase[sp.Basic], general: SolvedCase[sp.Basic]) -> bool:
    """Whether a case fixes some symbols, at which the general case's formula gives its value."""
    found, formulas = case.result, general.result
    if (
        isinstance(formulas, sp.Interval)
        and isinstance(found, sp.Expr)
        and not (formulas.left_open or formulas.right_open)
    ):
        # The interval may shrink to a point.
        found, formulas = sp.Tuple(found, found), sp.Tuple(formulas.start, formulas.end)
    if not case.values or general.values or sp.Tuple(found, formulas).has(sp.Set):
        return False
    pairs = zip(components_of(found), components_of(formulas), strict=True)
    gaps = ((own - formula).xreplace(case.values) for own, formula in pairs)
    return all(not gap.has(sp.nan, sp.zoo) and factored_fraction(gap) == 0 for gap in gaps)


def _proviso_step(proviso: sp.Basic, working: Derived[Any], notation: Notation) -> Step:
    """Supposes what the estimate needs in order to exist, and says why if that is a stationary point's range."""
    x, *others = notation.arguments
    if not (others or x.is_integer) and any(said.role is Role.STATIONARY_POINT for said in working.steps):
        return step("estimation.stationary_in_range", fact=notation.show(proviso), parameter=x)
    return step("estimation.case_that_exists", fact=notation.show(proviso))


def _open_alike(parts: Sequence[Derived[None]]) -> bool:
    """Whether each working starts by differentiating the same formula, which then needs no cases."""
    lines = (part.steps[0].lines[0] for part in parts if part.steps[1:] and part.steps[0].role is Role.DERIVATIVE)
    slopes = [line.links[0] for line in lines if isinstance(line, Chain)]
    return len(slopes) == len(parts) and all(slope == slopes[0] for slope in slopes)


def _steps_by_cases(
    cases: Sequence[Sequence[sp.Basic]], parts: Sequence[Derived[None]], edges: Sequence[bool], notation: Notation
) -> Iterator[Step | Derived[Any]]:
    """The working of each case under its conditions. Those that are `edges` of the first need only a reason."""
    # A range that shrinks to a point needs no argument of its own.
    idle = [
        edge and [said.role for said in part.steps] == [Role.ONLY_VALUE]
        for part, edge in zip(parts, edges, strict=True)
    ]
    if idle[1:] and all(idle[1:]):
        yield parts[0]
        return
    if parts[1:] and not any(edges) and _open_alike(parts):
        yield parts[0].steps[0]
        parts = [derived_by(None, part.steps[1:]) for part in parts]
    monotone = [
        place
        for place, part in enumerate(parts)
        if edges[place] and cases[place] and part.steps[-1].role is Role.MONOTONE and len(notation.arguments) == 1
    ]
    for place, (conditions, part) in enumerate(zip(cases, parts, strict=True)):
        condition = notation.condition(all_of(conditions))
        if conditions and edges[place]:
            yield from () if place in monotone else (step("maximum.edge", condition=condition), part.steps[-1])
            continue
        if conditions and place == 0 and 0 < len(monotone) == len(parts) - 1:
            yield step("maximum.inside", fact=condition)
        elif conditions:
            yield step("maximum.first_case" if place == 0 and parts[1:] else "maximum.case", condition=condition)
        yield part
        # A step is printed only once, which would leave this case with no conclusion.
        if conditions and part.steps[-1].lines and any(part.steps[-1] in earlier.steps for earlier in parts[:place]):
            yield step("maximum.same_again", *part.steps[-1].lines, condition=condition)
        if place == 0 and monotone:
            # The inequalities of an edge only tell it from the other edges, if there is no other kind of case.
            kind = sp.Eq if len(monotone) == len(parts) - 1 else sp.Basic
            ends = notation.condition(any_of(all_of(c for c in cases[k] if isinstance(c, kind)) for k in monotone))
            yield step("maximum.monotone_edge", *part.steps[-1].lines, ends=ends, function=notation.function)


def _unsolved_reason(cases: Sequence[SolvedCase[Any]]) -> Unsolved | None:
    return next((failure for case in cases if isinstance(failure := case.result.maximum.failure, Unsolved)), None)


def _with_proviso(
    targets: Sequence[sp.Expr],
    solved: list[SolvedCase[sp.Basic]],
    failed: Sequence[SolvedCase[Any]],
    ranges: Assumptions,
) -> sp.Basic:
    """One formula for the targets, which has no value in the failed cases unless they settle the targets anyway."""
    lost = []
    for case in failed:
        settled, asked = case.result.maximum.settled, [target.xreplace(case.values) for target in targets]
        if settled and all(target.is_Symbol and target in settled.values for target in asked):
            solved = [*solved, replace(case, result=_image_of_peaks(asked, [settled], case.ranges))]
        else:
            lost.append(case)
    formula = join_cases(solved, ranges)
    # Where a formula divides by zero, it says for itself that it has no value. But a proviso must not let that in.
    if isinstance(formula, sp.Expr) and not formula.has(sp.Piecewise, sp.Min, sp.Max):
        finite = [case for case in lost if not formula.xreplace(case.values).has(sp.nan, sp.zoo)]
        lost = [case for case in lost if case in finite or not _unsolved_reason([case])] if finite else []
    if reason := _unsolved_reason(lost):
        raise reason
    return undefined_where(formula, separating_condition(lost, solved, ranges), ranges)


def _conclusion(targets: Sequence[sp.Expr], value: sp.Basic, notation: Notation) -> Formula:
    heads = [notation.hatted(target) for target in targets]
    if isinstance(value, sp.Tuple):
        return listed(notation.valued(head, part) for head, part in zip(heads, value, strict=True))
    head = heads[0] if len(heads) == 1 else listed(heads, "()")
    return notation.valued(head, value)
