"""Independence: the joint law is the product of its margins everywhere, or there is a place where it is not."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

import sympy as sp

from symprob.derivation.formula import Formula, listed, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, Step, chain, derived_by, step
from symprob.errors import NoMethod, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import floor, is_infinite, is_not_real, is_number
from symprob.exact.logic import Choice, all_of, compare, indicator, is_condition, negation, substituted
from symprob.exact.numbers import Label
from symprob.exact.regions.decomposition import RegionCell, region_cells
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.root_splitting import split_roots
from symprob.exact.signs import fraction_between
from symprob.families.by_formula import Density
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.continuous.joint.joint_law import joint_law_of
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.continuous.joint_cdf_steps import product_of_marginal_cdfs
from symprob.inference.continuous.transformed_densities import density_if_it_exists
from symprob.inference.rules.reductions import fixed_steps
from symprob.inference.symbolic_independence import (
    dependence_shown_by,
    dependent_unless_zero,
    product_rule_sides,
    verdict_from_events,
    with_covariance_shortcut,
)
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_WITNESSES

_FRACTIONS = (sp.S.Half, sp.Rational(1, 4), sp.Rational(3, 4), sp.Rational(1, 7))


def independence_by_factorising(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Whether any quantities or events are independent; None if densities, witnesses and cdfs all fail to tell."""
    for method in (_by_densities, _by_witness, _by_distribution_functions):
        with suppress(Unsolved):
            if found := method(problem, quantities):
                return with_covariance_shortcut(problem, quantities, found)
    return None


def _by_densities(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Whether the joint density is the product of the marginal ones. It needs quantities that have a joint density."""
    if any(is_condition(quantity) or quantity.is_integer for quantity in quantities):
        return None
    points = value_symbols(problem, quantities)
    if (both := density_if_it_exists(problem, quantities, points)) is None:
        return None
    margins = [problem.solve(DensityOf(q, at=(point,))) for q, point in zip(quantities, points, strict=True)]
    place = _point_of_difference(both.value, [margin.value for margin in margins], points, problem.ranges)

    def heads(at: Sequence[sp.Expr]) -> tuple[Formula, Formula]:
        each = (DensityOf(q, at=[point]).head(problem) for q, point in zip(quantities, at, strict=True))
        return DensityOf(*quantities, at=at).head(problem), multiplied(each)

    # The model has already stated a density that was given by its formula.
    is_stated = all(
        isinstance(q, Variable) and isinstance(q.law, Density) and q.siblings == tuple(quantities) for q in quantities
    )
    shown = _by_symmetry(problem, quantities, points, margins) if is_stated and not problem.has_evidence else None
    densities: Sequence[Derived[object]] = shown or [both, *margins]
    if place is None:
        if not all(isinstance(quantity, Variable) for quantity in quantities):
            named = (DensityOf(q, at=[x]).head(problem) for q, x in zip(quantities, points, strict=True))
            lines = [chain(name, margin.value) for name, margin in zip(named, margins, strict=True)]
            densities = [both, derived_by(None, [step("continuous.separates", *lines)])]
        line = relation(heads(points)[0], "=", heads(points)[1])
        by_densities: list[Step | Derived[object]] = [*densities, step("continuous.factorises", line)]
        return Derived(sp.true, lambda: product_of_marginal_cdfs(problem, quantities, points) or by_densities)
    at, heights = place
    factors = multiplied(substituted(m.value, {x: there}) for m, x, there in zip(margins, points, at, strict=True))
    together, apart = heads(at)
    last = step(
        "continuous.differs", chain(together, heights[0]), chain(apart, factors, heights[1]), point=listed(at, "()")
    )
    if heights[0] == 0 and heights[1].is_number:
        last = step("continuous.outside_support", chain(together, 0), relation(apart, ">", 0), point=listed(at, "()"))
    return dependent_unless_zero(problem, tuple(quantities), heights[0] - heights[1], fixed_steps(*densities, last))


def _by_symmetry(
    problem: Problem, variables: Sequence[sp.Basic], points: Sequence[sp.Symbol], margins: list[Derived[sp.Expr]]
) -> list[Derived[sp.Expr]]:
    """The marginal densities, with only the first worked if the joint one is symmetric in a pair."""
    law, point, turned = variables[0].law, sp.Tuple(*points), sp.Tuple(*points[::-1])
    if len(points) != 2 or (law.density(point), law.support(point)) != (law.density(turned), law.support(turned)):
        return margins
    line = chain(DensityOf(variables[1], at=[points[1]]).head(problem), margins[1].value)
    return [margins[0], Derived(margins[1].value, lambda: [step("continuous.symmetric_margin", line)])]


def _point_of_difference(
    whole: sp.Expr, margins: list[sp.Expr], points: Sequence[sp.Symbol], ranges: Assumptions
) -> tuple[list[sp.Expr], list[sp.Expr]] | None:
    """A point where the joint density and the product differ, and their values; None if they agree almost everywhere.

    If possible, it is one where they differ for every value of the symbols.
    """
    undecided, doubtful = False, None
    # A point outside the support needs no arithmetic, but is preferred only if it is plain.
    branches = sorted(resolve_branches(sp.Tuple(whole, *margins), ranges), key=lambda branch: branch[1][0] != 0)
    for case, (left, *factors) in branches:
        inside, right = ranges.assuming(*case), sp.Mul(*factors)
        if are_identical(left, right) or are_identical(split_roots(left, inside), split_roots(right, inside)):
            continue
        for cell in region_cells(case, points[::-1], ranges):
            undecided = True
            for place in () if cell.conditions else (_point_inside(cell, fraction) for fraction in _FRACTIONS):
                heights = [left.xreplace(place), right.xreplace(place)]
                possible = ranges.signs(heights[0] - heights[1])
                is_plain = left != 0 or all(sp.denom(there) in (1, 2, 4) for there in place.values())
                if 0 not in possible and is_plain:
                    return [place[x] for x in points], heights
                if possible != {0} and not are_identical(*heights):
                    doubtful = doubtful or ([place[x] for x in points], heights)
    if undecided and not doubtful:
        raise NoMethod()
    return doubtful


def _point_inside(cell: RegionCell, fraction: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    """A point of the cell, about `fraction` of the way along each of its runs."""
    place: dict[sp.Symbol, sp.Expr] = {}
    for x, *ends in reversed(cell.limits):
        low, high = (end.xreplace(place) for end in ends)
        if is_infinite(high):
            middle = (0 if is_infinite(low) else low) + 2 * fraction
        elif is_infinite(low):
            middle = high - 2 * fraction
        else:
            middle = low + (high - low) * fraction
            middle = fraction_between(middle, high) if middle.is_number and not middle.is_Rational else middle
        place[x] = floor(middle) if x.is_integer else middle
    return place


def _candidate_events(problem: Problem, quantities: Sequence[sp.Basic]) -> Iterator[tuple[sp.Basic, ...]]:
    """Events about each quantity, cut at simple fractions near values that the quantities take together."""
    parts = joint_law_of(problem, *(indicator(q) if is_condition(q) else q for q in quantities)).parts[:MOST_WITNESSES]
    rows = [row for fraction in _FRACTIONS for part in parts for row in _values_inside(part, fraction, problem.ranges)]
    for denominator in (2, 4, 10, 1000):
        for row in rows:
            yield tuple(
                _event_near(quantity, value, denominator) for quantity, value in zip(quantities, row, strict=True)
            )


def _event_near(quantity: sp.Basic, value: sp.Basic, denominator: int) -> sp.Basic:
    if isinstance(value, Label) or (isinstance(quantity, Choice) and quantity.is_integer):
        return compare(quantity, "==", value)
    return quantity if is_condition(quantity) else compare(quantity, "<=", floor(denominator * value) / denominator)


def _values_inside(part: WeightedRegion, fraction: sp.Expr, ranges: Assumptions) -> Iterator[sp.Tuple]:
    """The values that the quantities take together at some points of a part."""
    for cell in islice(region_cells(part.region, part.variables[::-1], ranges), MOST_WITNESSES):
        values = substituted(part.values, _point_inside(cell, fraction))
        for place in ranges.assuming(*cell.conditions).points(values.free_symbols, 1):
            row = substituted(values, place)
            if all(isinstance(value, Label) or (is_number(value) and not is_not_real(value)) for value in row):
                yield row


def _by_witness(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Dependence, from events with P(A, B) ≠ P(A) P(B). It needs a joint law; None if no such events are found."""
    return verdict_from_events(problem, quantities, dict.fromkeys(_candidate_events(problem, quantities)))


def _label_values(problem: Problem, quantity: sp.Basic) -> list[sp.Basic]:
    """The values of a quantity that takes labels; none for any other."""
    if not quantity.has(Label) and not any(variable.labels for variable in variables_in(quantity)):
        return []
    values = [
        part.values[0]
        for whole in joint_law_of(problem, quantity).parts
        for part in whole.without_branches(problem.ranges)
    ]
    return list(dict.fromkeys(values)) if any(isinstance(value, Label) for value in values) else []


def _by_distribution_functions(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Independence, if the joint cdf or mass of any quantities factorises. Only for events does it show dependence."""
    sides = []
    for quantity, x in zip(quantities, value_symbols(problem, quantities), strict=True):
        if is_condition(quantity):
            sides.append([quantity, negation(quantity)])
        elif labels := _label_values(problem, quantity):
            sides.append([compare(quantity, "==", label) for label in labels])
        else:
            whole = sp.Dummy(x.name, integer=True)
            sides.append([compare(quantity, "==", whole) if quantity.is_integer else compare(quantity, "<=", x)])
    worked: list[Derived[sp.Expr]] = []
    for events in product(*sides):
        both, *margins = (problem.solve(ProbabilityOf(event)) for event in (all_of(events), *events))
        split = resolve_branches(sp.Tuple(both.value, *(margin.value for margin in margins)), problem.ranges)
        if not all(are_identical(left, sp.Mul(*factors)) for _, (left, *factors) in split):
            events_only = all(map(is_condition, quantities))
            return dependence_shown_by(problem, quantities, events, both, margins) if events_only else None
        worked = worked or [*margins, both]
    together, apart = product_rule_sides(problem, [side[0] for side in sides])
    return Derived(sp.true, fixed_steps(*worked, step("continuous.multiplies", relation(together, "=", apart))))
