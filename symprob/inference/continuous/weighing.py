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

from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import cases
from symprob.exact.extended import finite
from symprob.exact.logic import compare
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import settled
from symprob.exact.regions.inverses import Case
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.pieces import Total, total
from symprob.exact.regions.rows import equal
from symprob.exact.slopes import slope_of
from symprob.inference.continuous.joint import Joint, joint
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.periods import WAVES
from symprob.inference.continuous.slices import from_one_side, sliced
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import UNKNOWNS_TRIED

Integrand = Callable[[Part, Ranges, int], Iterable[Part]]
"""Turns a part of the law into the parts to integrate. The number is the `choice` of unknown in any equation."""


@dataclass(frozen=True)
class Integrated:
    """An integral's `total`, with the joint law and the parts that were integrated, for the working."""

    total: Total
    law: Joint
    parts: list[Part]
    ranges: Ranges


@dataclass(frozen=True)
class Weighed:
    """A conditional integral. `evidence` holds the weights of the condition that it was divided by, by codimension."""

    integral: Integrated
    evidence: dict[int, Integrated]

    @property
    def value(self) -> sp.Expr:
        return self.integral.total.value


class _Denominator(NamedTuple):
    """The probability or density of the condition, in one case of the symbols."""

    case: Case
    codimension: int
    weight: sp.Expr


def weighed(
    problem: Problem,
    targets: Sequence[sp.Basic],
    integrand: Integrand,
    points: Sequence[sp.Symbol] = (),
    *,
    density: bool = False,
) -> Weighed:
    """The integral given the condition, in pieces along the `points`; `integrand` finds the targets in `values`."""
    # No variable of integration is named like a point, except the one whose own density is asked for there.
    reserved = [point for target, point in zip(targets, points, strict=False) if not (density and target.is_Symbol)]

    def given_condition(part: Part, ranges: Ranges, choice: int, codimension: int) -> Iterator[Part]:
        for given in _on_condition(part, ranges, choice, codimension):
            yield from integrand(replace(given, values=given.values[: len(targets)]), ranges, choice)

    def ratio(by_periods: bool) -> Weighed:
        law = joint(problem, problem.condition, sp.Tuple(*targets, *reserved), by_periods=by_periods)
        evidence, denominators = _weigh_condition(problem, by_periods)
        all_parts, quotients = [], []
        for case, codimension, weight in denominators:
            numerator = partial(given_condition, codimension=codimension)
            parts, terms = _integrate_law(law, numerator, problem.ranges.assuming(*case))
            all_parts += parts
            quotients += [replace(term, conditions=(*case, *term.conditions), divisor=weight) for term in terms]
        domain = [(case, weight) for case, _, weight in denominators]
        result = total(quotients, problem.ranges, points, density=density, domain=domain)
        return Weighed(Integrated(result, law, all_parts, problem.ranges), evidence)

    try:
        return ratio(by_periods=False)
    except Unsolved:
        # Periods come second, because a wave that cuts the range nowhere is better integrated over all of it at once.
        if not sp.Tuple(problem.condition, *targets).has(*WAVES):
            raise
    return ratio(by_periods=True)


def _integrate_law(law: Joint, integrand: Integrand, ranges: Ranges) -> tuple[list[Part], list[Term]]:
    """The parts that the integrand makes of the law, and the terms of their integrals."""
    found = [_integrate_part(part, integrand, ranges) for part in law.parts]
    return [part for parts, _ in found for part in parts], [term for _, terms in found for term in terms]


def _integrate_part(part: Part, integrand: Integrand, ranges: Ranges) -> tuple[list[Part], list[Term]]:
    """The same for one part. If there is no closed form, its equations are solved again for another variable."""
    unevaluated, failures = [], []
    for choice in range(UNKNOWNS_TRIED):
        parts: list[Part] = []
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


def _split_condition(part: Part, ranges: Ranges) -> Iterator[tuple[Part, list[sp.Expr]]]:
    """Each case of the condition: a part within its other relations, and the gaps that its equations make zero."""
    condition, targets = part.values
    for inner in replace(part, values=targets).where(condition, ranges):
        added = inner.region[len(part.region) :]
        equations = [each for each in added if each.rel_op == "==" and each.free_symbols & part.continuous]
        rest = tuple(relation for relation in inner.region if relation not in equations)
        yield replace(inner, region=rest), [equation.lhs - equation.rhs for equation in equations]


def _on_condition(
    part: Part, ranges: Ranges, choice: int = 0, codimension: int | None = None, side: int = 0
) -> Iterator[Part]:
    """The parts where the condition holds, with its equations solved; if asked, only those of one codimension.

    A `side` of 1 or -1 gives the limit as the first equation is approached from above or from below.
    """
    for inner, gaps in _split_condition(part, ranges):
        reached = from_one_side(inner, gaps[0], side, ranges) if side and gaps else inner
        yield from (
            given for given in sliced(reached, gaps, ranges, choice) if codimension in (None, len(given.solved))
        )


def _weigh_condition(problem: Problem, by_periods: bool) -> tuple[dict[int, Integrated], list[_Denominator]]:
    """The weight of the condition in each codimension, and the one that counts in each case of the symbols."""
    if problem.condition is sp.true:
        return {}, [_Denominator((), 0, sp.S.One)]
    ranges, shown = problem.ranges, problem.show(problem.condition)
    law = joint(problem, problem.condition, sp.Tuple(), by_periods=by_periods)
    codimensions = sorted({len(given.solved) for part in law.parts for given in _on_condition(part, ranges)})
    evidence, denominators = {}, []
    weightless: list[Case] = [()]
    for codimension in codimensions:
        parts, terms = _integrate_law(law, partial(_on_condition, codimension=codimension), ranges)
        weight = total(terms, ranges)
        numeric = problem.condition.free_symbols <= set(problem.variables())
        if codimensions == [1] and numeric and _is_ambiguous_edge(law, weight.value, ranges):
            raise Unsolved("continuous.supports_meet", condition=shown)
        if weight.value != 0:
            evidence[codimension] = Integrated(weight, law, parts, ranges)
        positive, weightless = _split_by_weight(weightless, weight.value, ranges, last=codimension == codimensions[-1])
        denominators += [_Denominator(case, codimension, value) for case, value in positive]
        if not weightless:
            break
    if not denominators and any(_has_curved_equation(part, ranges) for part in law.parts):
        raise Unsolved("continuous.single_points", condition=shown)
    if not denominators:
        raise Undefined("inference.impossible", condition=shown)
    if any(each.weight.has(sp.zoo) or not finite(each.weight) for each in denominators):
        raise Unsolved("continuous.infinite_evidence", condition=shown)
    return evidence, denominators


def _split_by_weight(
    outer_cases: list[Case], weight: sp.Expr, ranges: Ranges, last: bool
) -> tuple[list[tuple[Case, sp.Expr]], list[Case]]:
    """The cases of the symbols in which the weight is positive, each with its formula, and those in which it is 0."""
    positive, zero = [], []
    for outer in outer_cases:
        for inner, value in cases(weight, ranges.assuming(*outer)):
            case = (*outer, *inner)
            if settled(case, ranges) is None:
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


def _has_curved_equation(part: Part, ranges: Ranges) -> bool:
    """Whether the condition has an equation like x² + y² = 0, which may hold only at points that solving it misses."""
    for gap in (gap for _, gaps in _split_condition(part, ranges) for gap in gaps):
        moving = gap.free_symbols & part.continuous
        if len(moving) > 1 and any(slope_of(gap, x).has(x) for x in moving):
            return True
    return False


def _is_ambiguous_edge(law: Joint, weight: sp.Expr, ranges: Ranges) -> bool:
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
        limits.append(total(terms, ranges).value)
    return not any(equal(weight, sound) for sound in (*limits, sum(limits)))
