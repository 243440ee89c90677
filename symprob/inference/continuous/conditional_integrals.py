"""An integral against the joint law, given the condition: the work behind probabilities, means and densities.

It is the integral over the region where the condition holds, divided by the weight of that region. An equation in
continuous variables has probability zero, so it is solved for one of them and weighs by its density. The number of
equations so solved is the *codimension*. Only the lowest that has any weight counts, as an atom outweighs a density.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import sympy as sp

from symprob.errors import ImpossibleEvidence, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.derivative import derivative
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare
from symprob.exact.regions.decomposition import undecided_relations
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import PiecewiseSum, piecewise_sum
from symprob.inference.continuous.joint.jacobians import change_of_variable, from_one_side
from symprob.inference.continuous.joint.joint_law import JointLaw, joint_law_of
from symprob.inference.continuous.joint.periods import WAVES
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import UNKNOWNS_TRIED

Integrand = Callable[[WeightedRegion, Assumptions, int], Iterable[WeightedRegion]]
"""Turns a part of the law into the parts to integrate. The number is the `choice` of unknown in any equation."""


@dataclass(frozen=True)
class LawIntegral:
    """An integral's `total`, with the joint law and the parts that were integrated, for the working."""

    total: PiecewiseSum
    law: JointLaw
    parts: list[WeightedRegion]
    ranges: Assumptions
    points: Sequence[sp.Symbol] = ()

    @property
    def parts_before_condition(self) -> list[WeightedRegion]:
        """The law's parts, with only the targets as their values."""
        return [replace(part, values=part.values[1]) for part in self.law.parts]


@dataclass(frozen=True)
class ConditionalIntegral:
    """A conditional integral. `evidence` holds the weights of the condition that it was divided by, by codimension."""

    integral: LawIntegral
    evidence: dict[int, LawIntegral]

    @property
    def value(self) -> sp.Expr:
        return self.integral.total.value


class _Denominator(NamedTuple):
    """The probability or density of the condition, in one case of the symbols."""

    case: Conjunction
    codimension: int
    weight: sp.Expr


def conditional_integral(
    problem: Problem,
    targets: Sequence[sp.Basic],
    integrand: Integrand,
    points: Sequence[sp.Symbol] = (),
    *,
    density: bool = False,
) -> ConditionalIntegral:
    """The integral given the condition, in pieces along the `points`; `integrand` finds the targets in `values`."""
    # No variable of integration is named like a point, except the one whose own density is asked for there.
    reserved = [point for target, point in zip(targets, points, strict=False) if not (density and target.is_Symbol)]

    def given_condition(
        part: WeightedRegion, ranges: Assumptions, choice: int, codimension: int
    ) -> Iterator[WeightedRegion]:
        for given in _on_condition(part, ranges, choice, codimension):
            yield from integrand(replace(given, values=given.values[: len(targets)]), ranges, choice)

    def ratio(by_periods: bool) -> ConditionalIntegral:
        law = joint_law_of(problem, problem.condition, sp.Tuple(*targets, *reserved), by_periods=by_periods)
        evidence, denominators = _weigh_condition(problem, by_periods)
        all_parts, quotients = [], []
        for case, codimension, weight in denominators:
            numerator = partial(given_condition, codimension=codimension)
            parts, terms = _integrate_law(law, numerator, problem.ranges.assuming(*case))
            all_parts += parts
            quotients += [replace(term, conditions=(*case, *term.conditions), divisor=weight) for term in terms]
        domain = [(case, weight) for case, _, weight in denominators]
        result = piecewise_sum(quotients, problem.ranges, points, density=density, domain=domain)
        return ConditionalIntegral(LawIntegral(result, law, all_parts, problem.ranges, points), evidence)

    try:
        return ratio(by_periods=False)
    except Unsolved:
        # Periods come second, because a wave that cuts the range nowhere is better integrated over all of it at once.
        if not sp.Tuple(problem.condition, *targets).has(*WAVES):
            raise
    return ratio(by_periods=True)


def _integrate_law(
    law: JointLaw, integrand: Integrand, ranges: Assumptions
) -> tuple[list[WeightedRegion], list[CellIntegral]]:
    """The parts that the integrand makes of the law, and the terms of their integrals."""
    found = [_integrate_part(part, integrand, ranges) for part in law.parts]
    return [part for parts, _ in found for part in parts], [term for _, terms in found for term in terms]


def _integrate_part(
    part: WeightedRegion, integrand: Integrand, ranges: Assumptions
) -> tuple[list[WeightedRegion], list[CellIntegral]]:
    """The same for one part. If there is no closed form, its equations are solved again for another variable."""
    unevaluated, failures = [], []
    for choice in range(UNKNOWNS_TRIED):
        parts: list[WeightedRegion] = []
        try:
            parts = list(integrand(part, ranges, choice))
            terms = [term for inner in parts for term in inner.integral(ranges)]
            if not any(term.value.has(sp.Integral) for term in terms):
                return parts, terms
            unevaluated.append((parts, terms))
        except Unsolved as error:
            failures.append(error)
        if not any(inner.solved and inner.continuous for inner in parts):
            break
    if not unevaluated:
        raise failures[0]
    return unevaluated[0]


def _split_condition(part: WeightedRegion, ranges: Assumptions) -> Iterator[tuple[WeightedRegion, list[sp.Expr]]]:
    """Each case of the condition: a part within its other relations, and the gaps that its equations make zero."""
    condition, targets = part.values
    for inner in replace(part, values=targets).where(condition, ranges):
        added = inner.region[len(part.region) :]
        equations = [each for each in added if each.rel_op == "==" and each.free_symbols & part.continuous]
        rest = tuple(relation for relation in inner.region if relation not in equations)
        yield replace(inner, region=rest), [equation.lhs - equation.rhs for equation in equations]


def _on_condition(
    part: WeightedRegion, ranges: Assumptions, choice: int = 0, codimension: int | None = None, side: int = 0
) -> Iterator[WeightedRegion]:
    """The parts where the condition holds, with its equations solved; if asked, only those of one codimension.

    A `side` of 1 or -1 gives the limit as the first equation is approached from above or from below.
    """
    for inner, gaps in _split_condition(part, ranges):
        reached = from_one_side(inner, gaps[0], side, ranges) if side and gaps else inner
        yield from (
            given
            for given in change_of_variable(reached, gaps, ranges, choice)
            if codimension in (None, len(given.solved))
        )


def _weigh_condition(problem: Problem, by_periods: bool) -> tuple[dict[int, LawIntegral], list[_Denominator]]:
    """The weight of the condition in each codimension, and the one that counts in each case of the symbols."""
    if problem.condition is sp.true:
        return {}, [_Denominator((), 0, sp.S.One)]
    ranges, shown = problem.ranges, problem.show(problem.condition)
    law = joint_law_of(problem, problem.condition, sp.Tuple(), by_periods=by_periods)
    codimensions = sorted({len(given.solved) for part in law.parts for given in _on_condition(part, ranges)})
    evidence, denominators = {}, []
    weightless: list[Conjunction] = [()]
    for codimension in codimensions:
        parts, terms = _integrate_law(law, partial(_on_condition, codimension=codimension), ranges)
        weight = piecewise_sum(terms, ranges)
        numeric = problem.condition.free_symbols <= set(problem.variables())
        if codimensions == [1] and numeric and _is_ambiguous_edge(law, weight.value, ranges):
            raise Unsolved("continuous.supports_meet", condition=shown)
        if weight.value != 0:
            evidence[codimension] = LawIntegral(weight, law, parts, ranges)
        positive, weightless = _split_by_weight(weightless, weight.value, ranges, last=codimension == codimensions[-1])
        denominators += [_Denominator(case, codimension, value) for case, value in positive]
        if not weightless:
            break
    if not denominators and any(_has_curved_equation(part, ranges) for part in law.parts):
        raise Unsolved("continuous.single_points", condition=shown)
    if not denominators:
        raise ImpossibleEvidence(shown)
    infinite = [each for each in denominators if each.weight.has(sp.zoo) or not is_finite_throughout(each.weight)]
    # A density may be infinite at single values of a given symbol, where nothing is then claimed.
    given = problem.condition.free_symbols
    at_poles = all(any(isinstance(r, sp.Eq) and r.lhs in given for r in each.case) for each in infinite)
    if infinite == denominators or not at_poles:
        raise Unsolved("continuous.infinite_evidence", condition=shown)
    return evidence, [each for each in denominators if each not in infinite]


def _split_by_weight(
    outer_cases: list[Conjunction], weight: sp.Expr, ranges: Assumptions, last: bool
) -> tuple[list[tuple[Conjunction, sp.Expr]], list[Conjunction]]:
    """The cases of the symbols in which the weight is positive, each with its formula, and those in which it is 0."""
    positive, zero = [], []
    for outer in outer_cases:
        for inner, value in resolve_branches(weight, ranges.assuming(*outer)):
            case = (*outer, *inner)
            if undecided_relations(case, ranges) is None:
                continue
            signs = ranges.assuming(*case).signs(value)
            if signs == {0}:
                zero.append(case)
            elif 0 in signs and not last:
                # Where a symbol's value takes the atoms away, the density counts after all.
                zero.append((*case, compare(value, "==", 0)))
                positive.append(((*case, compare(value, ">", 0)), value))
            else:
                positive.append((case, value))
    return positive, zero


def _has_curved_equation(part: WeightedRegion, ranges: Assumptions) -> bool:
    """Whether the condition has an equation like x² + y² = 0, which may hold only at points that solving it misses."""
    for gap in (gap for _, gaps in _split_condition(part, ranges) for gap in gaps):
        moving = gap.free_symbols & part.continuous
        if len(moving) > 1 and any(derivative(gap, x).has(x) for x in moving):
            return True
    return False


def _is_ambiguous_edge(law: JointLaw, weight: sp.Expr, ranges: Assumptions) -> bool:
    """Whether the observed value is where two supports meet inside a third, so that both would count in full.

    The weight is sound if it is the limit from one side, or the sum of both limits.
    """
    if len(law.parts) == 1 and len(law.parts[0].continuous) == len(law.parts[0].variables):
        return False
    limits = []
    for side in (1, -1):
        one_sided = partial(_on_condition, side=side)
        if all(list(one_sided(part, ranges)) == list(_on_condition(part, ranges)) for part in law.parts):
            return False
        _, terms = _integrate_law(law, one_sided, ranges)
        limits.append(piecewise_sum(terms, ranges).value)
    return not any(are_identical(weight, sound) for sound in (*limits, sum(limits)))
