"""The global maximum in one real unknown, by the first derivative test: the highest of local maxima and ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import sympy as sp

from symprob.derivation.steps import Step, step
from symprob.estimation.maxima.monotone_intervals import MonotoneSegment, monotone_intervals
from symprob.estimation.maxima.objective import (
    Maximum,
    Objective,
    Peak,
    UnboundedLikelihood,
    impossible_data,
    no_maximum,
)
from symprob.estimation.maxima.one_variable_steps import real_maximum_steps
from symprob.estimation.maxima.segments import covered_interval
from symprob.exact.argmax import argmax
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball, ball_centre
from symprob.exact.constants import is_infinite
from symprob.exact.factors import factored_fraction
from symprob.exact.logarithms import split_logarithms
from symprob.exact.precision import working_precision
from symprob.exact.roots import ImplicitRoot
from symprob.exact.roots.deciding import sign_of
from symprob.exact.roots.end_limits import limit_at
from symprob.thresholds.estimation import COMPARISON_BITS


@dataclass(frozen=True)
class PeakCandidate:
    """Where the maximum may be: a point, a flat interval, or an end approached from the right (`side` 1) or left."""

    run: MonotoneSegment
    x: sp.Symbol
    ranges: Assumptions
    side: int = 0
    attained: bool = True

    @property
    def point(self) -> sp.Expr:
        return self.run.high if self.side < 0 else self.run.low

    @cached_property
    def height(self) -> sp.Expr:
        formula = self.run.formula
        if self.side:
            return limit_at(formula, self.x, self.point, self.side, self.ranges)
        if self.run.is_point:
            return formula.xreplace({self.x: self.point})
        flat = factored_fraction(formula)
        return flat if not flat.has(self.x) else limit_at(formula, self.x, self.run.low, 1, self.ranges)

    def compare_height(self, other: "PeakCandidate") -> int:
        if not (self.side or other.side) and self.run.is_point and other.run.is_point:
            with working_precision(COMPARISON_BITS):
                mine, theirs = (ball(c.run.formula, {c.x: ball(c.point)}) for c in (self, other))
                if mine > theirs or mine < theirs:
                    return 1 if mine > theirs else -1
                if mine.is_finite() and self.mirror_image(other) is not None:
                    return 0
        if is_infinite(self.height) or is_infinite(other.height):
            rank = {sp.oo: 1, -sp.oo: -1}
            return rank.get(self.height, 0) - rank.get(other.height, 0)
        return sign_of(factored_fraction(split_logarithms(self.height - other.height, self.ranges)), self.ranges)

    def mirror_image(self, other: "PeakCandidate") -> sp.Expr | None:
        """This stationary point in terms of another, if the function is symmetric about the line between them."""
        twice = sp.Rational(ball_centre(ball(self.point + other.point)).limit_denominator(10**9))
        formula, mirrored = self.run.formula, self.run.formula.xreplace({self.x: twice - self.x})
        near = ball(twice - self.point).overlaps(ball(other.point))
        symmetric = near and formula == other.run.formula and sp.expand(formula - mirrored, log=False) == 0
        return twice - other.point if symmetric else None


def log_value_at(formula: sp.Expr, x: sp.Symbol, point: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value of a log-likelihood at a point where a base may be zero: 0 to the power 0 is 1."""
    value = sp.S.Zero
    for term in sp.Add.make_args(formula):
        letter = sp.Dummy()
        zeros = {log: letter for log in term.atoms(sp.log) if factored_fraction(log.args[0].xreplace({x: point})) == 0}
        part = term.xreplace(zeros).xreplace({x: point})
        if not zeros:
            value += part
        elif exponent_sign := sign_of(part.diff(letter), ranges):
            value += -sp.oo * exponent_sign
    if value.has(sp.nan, sp.zoo, -sp.oo):
        return -sp.oo
    return sp.oo if value.has(sp.oo) else value


def _is_continuous_at(
    point: MonotoneSegment, run: MonotoneSegment, x: sp.Symbol, side: int, ranges: Assumptions
) -> bool:
    """Whether the function is continuous from a run to the point at its end, where it may be infinite."""
    if point.formula == run.formula:
        return True
    gap = PeakCandidate(run, x, ranges, side).height - log_value_at(point.formula, x, point.low, ranges)
    return (
        not gap.has(sp.nan, sp.zoo, sp.oo, -sp.oo)
        and ranges.sign(factored_fraction(split_logarithms(gap, ranges))) == 0
    )


def _candidates(found: Sequence[MonotoneSegment], x: sp.Symbol, ranges: Assumptions) -> Iterator[PeakCandidate]:
    """Every place where the supremum could be."""
    joins = [
        a.high == b.low
        and a.is_point != b.is_point
        and (_is_continuous_at(a, b, x, 1, ranges) if a.is_point else _is_continuous_at(b, a, x, -1, ranges))
        for a, b in pairwise(found)
    ]
    for place, (run, left, right) in enumerate(zip(found, [False, *joins], [*joins, False], strict=False)):
        if run.is_point:
            if not (left or right):
                if (height := log_value_at(run.formula, x, run.low, ranges)) is not -sp.oo:
                    yield PeakCandidate(MonotoneSegment(run.low, run.low, height), x, ranges)
            elif not (left and found[place - 1].sign < 0) and not (right and found[place + 1].sign > 0):
                # At the end of a range the formula may have only a limit.
                side = int(right) - int(left)
                yield PeakCandidate(found[place + side], x, ranges, side)
        elif run.sign == 0:
            yield PeakCandidate(run, x, ranges)
        elif not (right if run.sign > 0 else left):
            yield PeakCandidate(run, x, ranges, -run.sign, attained=False)


def why_no_maximum(best: Sequence[PeakCandidate], objective: Objective) -> Maximum | None:
    """No maximum, with the reason, if the highest candidates are not attained or are infinite; otherwise None."""
    first, show = best[0], objective.notation.show
    words = {"function": objective.notation.function, "unknown": first.x, "end": show(first.point)}
    if not any(candidate.attained for candidate in best):
        key = "maximum.rises_forever" if is_infinite(first.point) else "maximum.excluded_end"
        return no_maximum(lambda: first.height, key, **words)
    if first.run.formula.has(sp.oo) or (first.side and first.height is sp.oo):
        return Maximum((), lambda: sp.oo, failure=UnboundedLikelihood("maximum.unbounded", **words))
    return None


def real_maximum(objective: Objective, *, search: bool = True) -> Maximum:
    """The maximum over the one unknown. Unless `search` is set, every stationary point needs a formula."""
    (x,), found = objective.unknowns, monotone_intervals(objective, search=search)
    contenders = list(_candidates(found, x, objective.ranges))
    if not contenders:
        return impossible_data(objective.notation)
    best = argmax(contenders, PeakCandidate.compare_height)
    jumps = [c for c in best if not c.attained and _is_edge(c.point, objective, found)]
    best = [replace(c, attained=True) if c in jumps else c for c in best]
    if (failure := why_no_maximum(best, objective)) is not None:
        return failure
    peaks = tuple(_peaks([candidate for candidate in best if candidate.attained], x))
    if len(best) == 2 and all(
        isinstance(candidate.point, ImplicitRoot) and candidate.run.is_point for candidate in best
    ):
        # With one root in place of two, a symmetric function of the estimate is seen to have one value.
        with working_precision(COMPARISON_BITS):
            image = best[0].mirror_image(best[1])
        peaks = peaks if image is None else (Peak({x: image}), peaks[1])

    def working() -> Iterator[Step]:
        if jumps:
            yield step("maximum.jump")
        yield from real_maximum_steps(objective, found, _compared_heights(contenders), peaks)

    return Maximum(peaks, lambda: best[0].height, working)


def _is_edge(point: sp.Expr, objective: Objective, found: Sequence[MonotoneSegment]) -> bool:
    """Whether a density changes from one piece to another at a point of the domain."""
    allowed = any(run.is_point and run.low == point for run in found)
    return allowed and any(
        factored_fraction(edge.xreplace({objective.unknowns[0]: point})) == 0 for edge in objective.edges
    )


def _compared_heights(contenders: Sequence[PeakCandidate]) -> list[tuple[sp.Expr, sp.Expr]]:
    """The heights that were compared; a flat stretch speaks through its ends."""
    points = [c for c in contenders if c.side or c.run.is_point]
    return [(c.point, c.height) for c in points] if len(points) > 1 else []


def _peaks(best: Sequence[PeakCandidate], x: sp.Symbol) -> Iterator[Peak]:
    """The winners, with a flat stretch and its ends as one interval."""
    groups: list[list[MonotoneSegment]] = []
    for candidate in best:
        run = MonotoneSegment(candidate.point, candidate.point, sp.S.Zero) if candidate.side else candidate.run
        if groups and groups[-1][-1].high == run.low and groups[-1][-1].is_point != run.is_point:
            groups[-1].append(run)
        else:
            groups.append([run])
    for group in groups:
        yield (
            Peak({x: group[0].low})
            if len(group) == 1 and group[0].is_point
            else Peak({x: x}, {x: covered_interval(group)})
        )
