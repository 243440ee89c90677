"""The profile likelihood: maximising over some unknowns with the others fixed, and then over the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import CaseList, Name, listed
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.estimation.case_analysis import (
    SolvedCase,
    Values,
    essential_conditions,
    split_into_cases,
    without_logarithms,
)
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, UnboundedLikelihood, ZeroLikelihood, no_method
from symprob.estimation.maxima.segments import interval_conditions
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.factors import factored_fraction
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import Choice, all_of, any_of, closure, conjuncts, substituted
from symprob.exact.roots.deciding import holds, sign_of

Maximiser = Callable[[Objective], Maximum | None]


def inner_cases(objective: Objective, block: Sequence[sp.Symbol], method: Maximiser) -> list[SolvedCase[Maximum]]:
    """The maximum over the block, in each case of the other unknowns."""
    inner = objective.over(block)
    others = [x for x in objective.unknowns if x not in block]

    def argue(ranges: Assumptions, values: Values) -> Maximum:
        if (found := method(inner.within(ranges, values))) is None:
            raise no_method(objective.notation)
        return found

    return split_into_cases(argue, inner.ranges, on=lambda condition: condition.has(*others))


def _tidy_height(height: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A height with its logarithms split, and all else as few terms as cancelling leaves."""
    if height.has(sp.nan, sp.zoo):
        raise Unsolved("roots.no_sign", expression=height)
    if is_infinite(height):
        return height
    logs = {log: sp.log(factored_fraction(log.args[0])) for log in height.atoms(sp.log) if log.free_symbols}
    terms = sp.Add.make_args(split_logarithms(height.xreplace(logs), ranges))
    plain = sp.Add(*(term for term in terms if not term.has(sp.log, sp.Abs)))
    rest = [term for term in terms if term.has(sp.log, sp.Abs)]
    rest = [term if term.has(sp.Abs) else min(term, factored_fraction(term), key=sp.count_ops) for term in rest]
    return split_logarithms(sp.Add(*rest), ranges) + min(factored_fraction(plain), plain, key=sp.count_ops)


def profile_maximum(
    objective: Objective,
    block: list[sp.Symbol],
    cases: list[SolvedCase[Maximum]],
    maximum: Callable[[Objective], Maximum],
) -> Maximum:
    """The maximum over all the unknowns, from the maxima over the block and the `maximum` of their profile."""
    others = tuple(x for x in objective.unknowns if x not in block)
    if not any(case.result.peaks for case in cases):
        reasons = [c.result for c in cases if c.result.failure and not isinstance(c.result.failure, ZeroLikelihood)]
        reason = reasons[0] if reasons else cases[0].result
        return replace(reason, height=lambda: maximum(_profile(objective, others, cases)).height())
    outer = _profile(objective, others, cases)
    best = maximum(outer)
    peaks, failure = [], best.failure
    for peak in best.peaks:
        ranges = objective.ranges.assuming(
            *(bound for x, values in peak.free.items() for bound in interval_conditions(x, values))
        )
        for case in _cases_at(peak, cases, ranges, best if outer.edges else None):
            failure = failure or case.result.failure
            for inner in case.result.peaks:
                values = {x: factored_fraction(value.xreplace(peak.values)) for x, value in inner.values.items()}
                free = {x: interval.xreplace(peak.values) for x, interval in inner.free.items()}
                peaks.append(Peak({**values, **peak.values}, {**free, **peak.free}))
    if not peaks:
        unbounded = [case.result.failure for case in cases if not case.result.peaks and case.result.height() is sp.oo]
        infinite = unbounded and isinstance(failure, UnboundedLikelihood)
        return Maximum(
            (), best.height, failure=unbounded[0] if infinite else failure, settled=_settled_peak(cases, others)
        )
    return Maximum(tuple(peaks), best.height, lambda: _steps(objective, outer, cases, best, peaks))


def _settled_peak(cases: Sequence[SolvedCase[Maximum]], others: Sequence[sp.Symbol]) -> Peak | None:
    """The best values of the block, if they are the same whatever the other unknowns are."""
    peaks = cases[0].result.peaks
    if len(cases) > 1 or len(peaks) != 1:
        return None
    return None if sp.Tuple(*peaks[0].values.values(), *peaks[0].free.values()).has(*others) else peaks[0]


def _case_condition(case: SolvedCase[Maximum]) -> sp.Basic:
    return all_of(map(without_logarithms, case.conditions))


def _cases_at(
    peak: Peak, cases: list[SolvedCase[Maximum]], ranges: Assumptions, jumping: Maximum | None
) -> list[SolvedCase[Maximum]]:
    """The case at a peak of the profile or, if that may be at a jump, those beside it that reach its height."""
    if jumping is None:
        return [next(case for case in cases if holds(substituted(_case_condition(case), peak.values), ranges))]
    near = [case for case in cases if holds(substituted(closure(_case_condition(case)), peak.values), ranges)]
    heights = [(case, _tidy_height(case.result.height(), case.ranges).xreplace(peak.values)) for case in near]
    return [case for case, height in heights if not near[1:] or sign_of(height - jumping.height(), ranges) == 0]


def _profile(objective: Objective, others: tuple[sp.Symbol, ...], cases: list[SolvedCase[Maximum]]) -> Objective:
    """The height of the inner maximum, piece by piece, as a function of the other unknowns."""
    pieces = [(_case_condition(case), _tidy_height(case.result.height(), case.ranges)) for case in cases]
    pieces = [(condition, height) for condition, height in pieces if height is not -sp.oo]
    block = [x for x in objective.unknowns if x not in others]
    domain = [condition for condition in objective.domain if not condition.has(*block)]
    domain += conjuncts(any_of(condition for condition, _ in pieces)) if len(pieces) < len(cases) else ()
    log = pieces[-1][1] if pieces else sp.S.Zero
    for condition, height in reversed(pieces[:-1]):
        log = Choice(condition, height, log)
    notation = objective.notation
    arguments = tuple(x for x in notation.arguments if x not in block)
    notation = replace(notation, logarithm=replace(notation.logarithm, index=Name("p")), arguments=arguments)
    edges = tuple(edge for edge in objective.edges if not edge.has(*block))
    return Objective(sp.Add.make_args(log), others, tuple(domain), objective.ranges, notation, edges)


def _steps(
    objective: Objective, outer: Objective, cases: Sequence[SolvedCase[Maximum]], best: Maximum, peaks: Sequence[Peak]
) -> Iterator[Step | Derived[None]]:
    notation = objective.notation
    block = [x for x in objective.unknowns if x not in outer.unknowns]
    words: dict[str, Any] = {"inner": listed(block), "outer": listed(outer.unknowns)}
    yield step("maximum.hold_fixed", **words)
    # At a jump the profile is the higher of its two limits, so the point has no case of its own.
    shown = [case for case in cases if not any(edge.xreplace(case.values) == 0 for edge in outer.edges)]
    conditions = [all_of(essential_conditions(case.conditions, case.ranges)) for case in shown]
    for case, condition in zip(shown, conditions, strict=True):
        if case.result.peaks:
            yield from [] if condition is sp.true else [step("maximum.case", condition=notation.show(condition))]
            yield Derived(None, case.result.working)
    if (
        objective.targets
        and not sp.Tuple(*objective.targets).has(*outer.unknowns)
        and _settled_peak(cases, outer.unknowns)
    ):
        yield step("maximum.settled", role=Role.ASIDE, **words)
        return
    profile = notation.show(outer.log)
    if len(shown) < len(cases):
        heights = (notation.show(_tidy_height(case.result.height(), case.ranges)) for case in shown)
        profile = CaseList(tuple(zip(heights, map(notation.show, conditions), strict=True)))
    yield step("maximum.profile", chain(outer.notation.head, profile), **words)
    yield Derived(None, best.working)
    inner = [peak.values for case in cases for peak in case.result.peaks]
    has_cases = len(peaks) == 1 and any(values != inner[0] for values in inner)
    if has_cases or any(value.has(*outer.unknowns) for values in inner for value in values.values()):
        yield step("maximum.back", *(notation.estimates({x: p.free.get(x, p.values[x]) for x in block}) for p in peaks))
