"""Geometric probability: for a point that is uniform on a plane region, a probability is a ratio of areas."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula, listed, phrase, product, quotient, relation, show
from symprob.derivation.links import Link, linked_steps, links_of_sum
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.logic import all_of, negation, strictly, without_redundant
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import PiecewiseSum, piecewise_sum
from symprob.exact.tidy import tidy
from symprob.families.bounded import Uniform
from symprob.inference.continuous.conditional_integrals import LawIntegral
from symprob.inference.continuous.iterated_steps import (
    iterated_integral_steps,
    left_to_right,
    stage_links,
    written_region,
)
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_WORKED

_HALF = quotient(1, 2)


class _Area(NamedTuple):
    """A plane region's cells in words, the forms of its area, and a count of cells in which a curved one is two."""

    shapes: list[Formula]
    links: list[Link]
    value: sp.Expr
    intricacy: int


def size_steps(size: PiecewiseSum, measure: Formula) -> Iterable[Step]:
    """The length, area or volume of a region, from the integral of 1 over it."""
    if (area := _area(size)) is None:
        return iterated_integral_steps(size, measure, "areas.integral")
    return _steps_after_shapes(area.shapes, phrase("areas.area"), area.links, "areas.region", {})


def steps_by_areas(problem: Problem, event: sp.Basic, head: Formula, found: LawIntegral) -> list[Step]:
    """In each case of the symbols, a share of the whole area; no steps unless a pair of variables is uniform."""
    law, value = found.law, found.total.value
    if problem.has_evidence or len(law.letters) != 2 or len(law.parts) != 1 or not law.has_density or value in (0, 1):
        return []
    (whole,), point = found.parts_before_condition, listed(law.letters, "()")
    if whole.weight.has(*whole.variables):
        return []
    size = tidy(1 / whole.weight, problem.ranges)
    if len(law.draws) == 1:
        steps = [step("areas.uniform", point=point, size=size)]
    elif all(isinstance(variable.law, Uniform) and not variable.parents for variable in law.letters):
        sides = product(high - low for low, high in (variable.law.bounds() for variable in law.letters))
        steps = [step("areas.independent", point=point, size=relation(sides, "=", size))]
    else:
        return []
    branches = list(resolve_branches(value, problem.ranges))
    positive = [(conditions, chance) for conditions, chance in branches if chance != 0]
    is_zero_often = len(branches) > len(positive) + 1
    for conditions, chance in positive if is_zero_often else branches:
        case = tuple(without_redundant(conditions, lambda bound, rest: problem.ranges.assuming(*rest).holds(bound)))
        words = {"event": problem.show(event)} | ({"case": show(all_of(case))} if case else {})
        inside = problem.ranges.assuming(*map(strictly, case))
        if chance in (0, 1):
            steps.append(step("continuous.case", chain(head, chance), case=all_of(case)))
        elif share := _share_steps(whole, inside, head, chance, words):
            steps += share
        else:
            return []
    last = step("continuous.zero_elsewhere" if is_zero_often else "continuous.together", chain(head, value))
    return [*steps, last] if isinstance(value, sp.Piecewise) else steps


def _share_steps(
    whole: WeightedRegion, ranges: Assumptions, head: Formula, chance: sp.Expr, words: dict[str, Formula]
) -> list[Step]:
    """The area of the event over the whole, or 1 less that of its complement if that is plainer; if either is short."""
    size, unit = tidy(1 / whole.weight, ranges), replace(whole, weight=sp.S.One)
    areas = {}
    for holds, side in ((True, whole.values[0]), (False, negation(whole.values[0]))):
        with suppress(Unsolved):
            terms = [term for part in unit.where(side, ranges) for term in part.integral(ranges)]
            area = _area(piecewise_sum(terms, ranges))
            if area and are_identical(area.value / size, chance if holds else 1 - chance):
                areas[holds] = area
    if not areas:
        return []
    holds, area = min(areas.items(), key=lambda side: side[1].intricacy)

    def probability(form: Formula) -> Formula:
        share = form if size == 1 else quotient(form, size)
        return share if holds else show(1) - share

    links = [*(link.within(probability) for link in area.links), Link(show(chance))]
    rules = ("areas.fails_in_case", "areas.holds_in_case") if "case" in words else ("areas.fails", "areas.holds")
    return _steps_after_shapes(area.shapes, head, links, rules[holds], words)


def _steps_after_shapes(
    shapes: list[Formula], head: Formula, links: list[Link], rule: str, words: dict[str, Formula]
) -> list[Step]:
    first, *rest = links
    return list(linked_steps(head, [Link(first.form, rule, {**words, "shapes": _in_a_list(shapes)}), *rest]))


def _in_a_list(shapes: list[Formula]) -> Formula:
    return reduce(lambda others, last: phrase("areas.with", others=others, last=last), shapes)


def _area(found: PiecewiseSum) -> _Area | None:
    """The area of a plane region cell by cell; None if there are many cells, or cases, or odd polar ones."""
    terms = sorted(found.pieces[0].terms, key=left_to_right)
    if len(found.pieces) != 1 or not 0 < len(terms) <= MOST_WORKED:
        return None
    shapes, links, intricacy = [], [], len(terms)
    for term in terms:
        if not len(term.limits) == len(term.stages) == 2 or any(x.is_integer for x, _, _ in term.limits):
            return None
        if shape := _shape(term):
            shapes.append(shape[0])
            links.append([Link(shape[1]), Link(show(tidy(term.value)))])
        elif term.changes:
            return None
        else:
            shapes.append(phrase("areas.curved", region=_as_set(term)))
            links.append(stage_links(term, 1))
            intricacy += 1
    forms = links_of_sum(links)[:-1] if found.value.free_symbols else links_of_sum(links)
    return _Area(shapes, [*forms, Link(show(found.value))], found.value, intricacy)


def _as_set(term: CellIntegral) -> Formula:
    return listed([written_region(term)], "{}")


def _shape(term: CellIntegral) -> tuple[Formula, Formula] | None:
    """A cell in words, and the formula for its area, if it is a rectangle, triangle, trapezium, disc or sector."""
    if len(term.limits) != 2 or any(is_infinite(end) for _, *ends in term.limits for end in ends):
        return None
    (_, bottom, top), (x, left, right) = term.limits
    if term.changes:
        return _sector(term)
    if degree_bound(bottom, x) not in (0, 1) or degree_bound(top, x) not in (0, 1):
        return _part_of_disc(term)
    width, region = tidy(right - left), _as_set(term)
    first, second = (tidy(sp.expand((top - bottom).xreplace({x: end}))) for end in (left, right))
    if first == second:
        name = "areas.parallelogram" if top.has(x) else "areas.rectangle"
        return phrase(name, region=region), product([width, first])
    if 0 in (first, second):
        return phrase("areas.triangle", region=region), product([_HALF, width, first + second])
    return phrase("areas.trapezium", region=region), product([_HALF, width, show(first) + second])


def _part_of_disc(term: CellIntegral) -> tuple[Formula, Formula] | None:
    """A cell that is a half or a quarter of a disc about the origin, with the formula for its area."""
    (_, bottom, top), (x, left, right) = term.limits
    radius = right if right != 0 else -left
    if sp.expand(top**2 + x**2 - radius**2) != 0 or bottom not in (0, -top) or left not in (0, -radius):
        return None
    share = (right - left) / radius * (1 if bottom == 0 else 2) / 4
    area = [sp.pi, show(radius) ** 2]
    if share == 1:
        return phrase("areas.disc", radius=radius), product(area)
    return phrase("areas.part_of_disc", share=share, radius=radius), product([share, *area])


def _sector(term: CellIntegral) -> tuple[Formula, Formula] | None:
    """A polar cell that is a disc or a sector of one, with the formula for its area."""
    (change, *others), runs = term.changes, {x: (low, high) for x, low, high in term.limits}
    radial = runs.pop(change.jacobian, None)
    if others or radial is None or radial[0] != 0:
        return None
    ((start, end),), radius = runs.values(), radial[1]
    if sp.Tuple(start, end, radius).has(*(run.variable for run in term.limits)):
        return None
    if end - start == 2 * sp.pi:
        return phrase("areas.disc", radius=radius), product([sp.pi, show(radius) ** 2])
    return phrase("areas.sector", radius=radius, angle=end - start), product([_HALF, end - start, show(radius) ** 2])
