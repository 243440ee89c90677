"""Integrals against the joint law, given the evidence: the work behind probabilities, means and densities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import cases
from symprob.exact.extended import finite
from symprob.exact.logic import compare
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import settled
from symprob.exact.regions.inverses import Case
from symprob.exact.regions.iterated import Term, integrate
from symprob.exact.regions.pieces import Total, total
from symprob.exact.regions.rows import equal
from symprob.exact.slopes import slope_of
from symprob.inference.continuous.joint import Joint, joint
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.periods import WAVES
from symprob.inference.continuous.slices import from_one_side, sliced
from symprob.model.problem import Problem

Integrand = Callable[[Part, Ranges, int], Iterable[Part]]
"""The parts to integrate for a part of the law, given the ranges and the `choice` of variable in equations."""

_CHOICES = 2


@dataclass(frozen=True)
class Integrated:
    """A total, with the law that was integrated and the parts that it came to."""

    total: Total
    law: Joint
    parts: tuple[Part, ...]
    ranges: Ranges


@dataclass(frozen=True)
class Weighed:
    """An integral divided by the weight of the evidence.

    The evidence is keyed by how many of its equations make it a density; it counts for the fewest with any weight.
    """

    integral: Integrated
    evidence: dict[int, Integrated]

    @property
    def value(self) -> sp.Expr:
        return self.integral.total.value


def weighed(
    problem: Problem,
    targets: Sequence[sp.Basic],
    integrand: Integrand,
    points: Sequence[sp.Symbol] = (),
    *,
    density: bool = False,
) -> Weighed:
    """The conditional integral; each part that `integrand` gets has the targets as its `values`."""
    try:
        return _weighed(problem, targets, integrand, points, density, by_periods=False)
    except Unsolved:
        # Only now, because a wave that cuts the range nowhere is better integrated over all of it at once.
        if not sp.Tuple(problem.condition, *targets).has(*WAVES):
            raise
    return _weighed(problem, targets, integrand, points, density, by_periods=True)


def _weighed(
    problem: Problem,
    targets: Sequence[sp.Basic],
    integrand: Integrand,
    points: Sequence[sp.Symbol],
    density: bool,
    by_periods: bool,
) -> Weighed:
    # A variable whose own density is asked for may share its letter with the point.
    apart = [point for target, point in zip(targets, points, strict=False) if not (density and target.is_Symbol)]
    law = joint(problem, problem.condition, sp.Tuple(*targets, *apart), by_periods=by_periods)
    evidence, shares = _evidence(problem, by_periods)
    terms: list[Term] = []
    parts: list[Part] = []
    for case, order, weight in shares:
        ranges = problem.ranges.assuming(*case)

        def wanted(part: Part, ranges: Ranges, choice: int, order: int = order) -> Iterator[Part]:
            for given in _given(part, ranges, choice):
                if len(given.solved) == order:
                    yield from integrand(replace(given, values=given.values[: len(targets)]), ranges, choice)

        for part in law.parts:
            used, found = _over_part(part, wanted, ranges)
            parts += used
            terms += [replace(term, conditions=(*case, *term.conditions), divisor=weight) for term in found]
    domain = [(case, weight) for case, _, weight in shares]
    result = total(terms, problem.ranges, points, density=density, domain=domain)
    return Weighed(Integrated(result, law, tuple(parts), problem.ranges), evidence)


def _over_part(part: Part, integrand: Integrand, ranges: Ranges) -> tuple[list[Part], list[Term]]:
    """The parts that the integrand makes of one part, and the terms of their integrals."""
    stated, failure = None, None
    for choice in range(_CHOICES):
        parts: list[Part] = []
        try:
            parts = list(integrand(part, ranges, choice))
            terms = [t for p in parts for t in integrate(p.weight, p.region, p.variables, ranges)]
        except Unsolved as error:
            failure = failure or error
        else:
            if not any(term.value.has(sp.Integral) for term in terms):
                return parts, terms
            stated = stated or (parts, terms)
        if not any(p.solved and p.continuous for p in parts):
            break
    if stated is None:
        assert failure is not None
        raise failure
    return stated


def _given(part: Part, ranges: Ranges, choice: int, side: int = 0) -> Iterator[Part]:
    """The parts on which the condition holds, sliced by its equations, perhaps as they are met from one `side`."""
    condition, targets = part.values
    for inner in replace(part, values=targets).within(condition, ranges):
        new = inner.region[len(part.region) :]
        equations = [r for r in new if r.rel_op == "==" and r.free_symbols & part.continuous]
        rest = tuple(relation for relation in inner.region if relation not in equations)
        gaps, unsliced = [r.lhs - r.rhs for r in equations], replace(inner, region=rest)
        if side and gaps:
            unsliced = from_one_side(unsliced, gaps[0], side, ranges)
        yield from sliced(unsliced, gaps, ranges, choice)


def _may_touch(part: Part, ranges: Ranges) -> bool:
    """Whether a curved equation of the condition may hold at single points, which no slice sees."""
    for inner in part.within(part.values[0], ranges):
        for gap in (r.lhs - r.rhs for r in inner.region[len(part.region) :] if r.rel_op == "=="):
            moving = gap.free_symbols & part.continuous
            if len(moving) > 1 and any(slope_of(gap, x).has(x) for x in moving):
                return True
    return False


def _check_edges(problem: Problem, law: Joint, weight: sp.Expr) -> None:
    """Refuse evidence at which two supports meet inside a third, where the two would both count in full.

    Edges alone, or edges from one side, weigh as the limit of a small interval or as closed supports do.
    """
    if len(law.parts) == 1 and len(law.parts[0].continuous) == len(law.parts[0].variables):
        return
    limits = []
    for side in (1, -1):
        integrand = partial(_given, side=side)
        if all(list(integrand(p, problem.ranges, 0)) == list(_given(p, problem.ranges, 0)) for p in law.parts):
            return
        terms = [term for part in law.parts for term in _over_part(part, integrand, problem.ranges)[1]]
        limits.append(total(terms, problem.ranges).value)
    if not any(equal(weight, allowed) for allowed in (*limits, sum(limits))):
        raise Unsolved("continuous.supports_meet", condition=problem.show(problem.condition))


def _evidence(problem: Problem, by_periods: bool) -> tuple[dict[int, Integrated], list[tuple[Case, int, sp.Expr]]]:
    """The weights of the evidence, and the cases of the symbols in which it has one, with its order and size."""
    if problem.condition is sp.true:
        return {}, [((), 0, sp.S.One)]
    law = joint(problem, problem.condition, sp.Tuple(), by_periods=by_periods)
    orders = {len(given.solved) for part in law.parts for given in _given(part, problem.ranges, 0)}
    evidence: dict[int, Integrated] = {}
    shares: list[tuple[Case, int, sp.Expr]] = []
    remaining: list[Case] = [()]
    for order in sorted(orders):
        if not remaining:
            break

        def of_order(part: Part, ranges: Ranges, choice: int, order: int = order) -> Iterator[Part]:
            return (given for given in _given(part, ranges, choice) if len(given.solved) == order)

        found = [_over_part(part, of_order, problem.ranges) for part in law.parts]
        weight = total([term for _, terms in found for term in terms], problem.ranges)
        if orders == {1} and not problem.condition.free_symbols - set(problem.variables()):
            _check_edges(problem, law, weight.value)
        if weight.value != 0:
            evidence[order] = Integrated(
                weight, law, tuple(part for parts, _ in found for part in parts), problem.ranges
            )
        split = [
            ((*case, *more), value)
            for case in remaining
            for more, value in cases(weight.value, problem.ranges.assuming(*case))
            if settled((*case, *more), problem.ranges) is not None
        ]
        remaining = []
        for case, value in split:
            possible = problem.ranges.assuming(*case).signs(value)
            if possible == {0}:
                remaining.append(case)
            elif 0 in possible and order < max(orders):
                # Where a symbol's value takes the atoms away, the density counts after all.
                remaining.append((*case, compare(value, "==", 0)))
                shares.append(((*case, compare(value, ">", 0)), order, value))
            else:
                shares.append((case, order, value))
    if not shares and any(_may_touch(part, problem.ranges) for part in law.parts):
        raise Unsolved("continuous.single_points", condition=problem.show(problem.condition))
    if not shares:
        raise Undefined("inference.impossible", condition=problem.show(problem.condition))
    if any(value.has(sp.zoo) or not finite(value) for _, _, value in shares):
        raise Unsolved("continuous.infinite_evidence", condition=problem.show(problem.condition))
    return evidence, shares
