"""The density of any functions of the variables, by change of variables; nan for symbols that give them an atom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import sympy as sp

from symprob.derivation.formula import Formula, applied, listed, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import NoDensity, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.cases import pieces_in
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import closure, compare, conjuncts, substituted
from symprob.exact.regions.decomposition import undecided_relations
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.jumps import one_sided_limit
from symprob.exact.tidy import tidy
from symprob.exact.unexpanded import KeptFormula
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution, Family
from symprob.inference.continuous.conditional_integrals import ConditionalIntegral, conditional_integral
from symprob.inference.continuous.convolution_steps import convolution_steps
from symprob.inference.continuous.distribution_function_method import (
    distribution_function_steps,
    pair_distribution_function_steps,
)
from symprob.inference.continuous.given_value_steps import conditional_density_steps, general_value_shortcuts
from symprob.inference.continuous.interval_steps import written_at
from symprob.inference.continuous.iterated_steps import written_sections
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.continuous.joint.jacobians import change_of_variable
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.continuous.joint_law_steps import (
    conditional_integral_steps,
    density_on_image,
    density_sentence,
    joint_law_steps,
    pair_transformation_steps,
    written_change_of_variable,
    written_condition_weight,
    zero_elsewhere,
)
from symprob.inference.continuous.slope_steps import slope_steps
from symprob.inference.density_constants import density_with_constant_kept
from symprob.model.facts import Unknown
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def density_if_it_exists(
    problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]
) -> Derived[sp.Expr] | None:
    """The joint density of any quantities; None unless they have one for every value of the symbols."""
    try:
        found = problem.solve(DensityOf(*quantities, at=tuple(points)))
    except NoDensity:
        return None
    return None if found.value.has(sp.nan) else found


def density_by_integral(problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    """The joint density at the points. It needs a joint law, and raises `Undefined` if the quantities have an atom."""
    used = problem.symbols_used(quantities)
    if all(point.is_Symbol and point not in used for point in points) and len(set(points)) == len(points):
        return _by_change_of_variable(problem, quantities, points)
    symbols = value_symbols(problem, quantities)
    try:
        general = problem.solve(DensityOf(*quantities, at=symbols))
    except Unsolved:
        return _by_change_of_variable(problem, quantities, points)
    value = _density_at(general.value, dict(zip(symbols, points, strict=True)), problem.ranges)
    if value == 0 and len(points) == 1:
        value = _at_open_end(general.value, symbols[0], points[0], problem.ranges)
    elif value == 0 and any(quantity.args for quantity in quantities):
        # The formula's region is open, but a support includes its edges.
        at_edge = _by_change_of_variable(problem, quantities, points)
        if at_edge.value != 0:
            return Derived(at_edge.value, lambda: [step("continuous.on_edge", point=listed(points, "()")), at_edge])
    if value is sp.nan:
        raise NoDensity(listed(map(problem.show, quantities)))

    def last() -> Step:
        place = dict(zip(symbols, points, strict=True))
        line = chain(DensityOf(*quantities, at=points).head(problem), *written_at(general.value, place), value)
        return step("continuous.at_point", line, point=listed(relation(x, "=", point) for x, point in place.items()))

    return Derived(value, lambda: [general, last()])


def _density_at(function: sp.Expr, place: dict[sp.Symbol, sp.Expr], ranges: Assumptions) -> sp.Expr:
    """The value of a density in pieces at a point, as the limit of its piece from above."""
    rows = []
    for formula, condition in pieces_in(function):
        if (holds := ranges.reduced(substituted(condition, place))) is sp.false:
            continue
        for symbol, point in place.items():
            formula = one_sided_limit(formula, symbol, point, 1, ranges)
        rows.append((_with_power_of_zero(formula), holds))
        if holds is sp.true:
            break
    return tidy(sp.Piecewise(*rows), ranges)


def _at_open_end(function: sp.Expr, x: sp.Symbol, point: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The limit of the density if the point is an end that its support leaves out; otherwise 0."""
    for case, formula in resolve_branches(function, ranges, [x]):
        side = ranges.assuming(*case).sign(x - point) if formula != 0 else None
        if side and all(ranges.holds(substituted(closure(edge), {x: point})) for edge in case):
            return _with_power_of_zero(one_sided_limit(formula, x, point, side, ranges))
    return sp.S.Zero


def _with_power_of_zero(height: sp.Expr) -> sp.Expr:
    """A density's value with a factor 0^a written in cases: 0, 1 or infinity as a is positive, zero or negative."""
    power = next((factor for factor in sp.Mul.make_args(height) if factor.is_Pow and factor.base == 0), None)
    if power is None:
        return height
    level = height.xreplace({power: 1})
    return sp.Piecewise((0, compare(power.exp, ">", 0)), (level, compare(power.exp, "==", 0)), (sp.oo, True))


def _by_change_of_variable(
    problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]
) -> Derived[sp.Expr]:
    """Solve quantities = points, multiply by the Jacobian, and integrate out the other variables."""
    shown = listed(map(problem.show, quantities))
    no_density = NoDensity(shown, joint=len(points) > 1)

    def integrand(whole: WeightedRegion, ranges: Assumptions, choice: int) -> Iterator[WeightedRegion]:
        for part in whole.without_branches(ranges):
            singular = _singular_where(part, ranges)
            for atom in () if singular is None else part.narrowed(*singular).integral(ranges):
                if ranges.assuming(*atom.conditions).sign(atom.value) != 0:
                    if unknowns := sorted(atom.value.atoms(Unknown), key=str):
                        raise Unsolved("constants.not_fixed", symbol=unknowns[0])
                    if not atom.conditions and ranges == problem.ranges:
                        raise no_density
                    yield WeightedRegion(sp.nan, atom.conditions, (), part.values)
            gaps = [value - point for value, point in zip(part.values, points, strict=True)]
            for inner in () if singular == () else change_of_variable(part, gaps, ranges, choice):
                if len(inner.solved) == len(part.solved) + len(gaps):
                    yield _with_half_open_edges(inner, points[0])

    found = conditional_integral(
        problem, quantities, integrand, [point for point in points if point.is_Symbol], density=True
    )
    if found.value is sp.nan:
        raise no_density
    if (value := density_on_image(found.integral)) is None or problem.has_evidence:
        shortcuts = partial(general_value_shortcuts, problem, DensityOf(*quantities, at=points), found.value)
        return Derived(found.value, lambda: _density_steps(problem, quantities, points, found), shortcuts)
    head = DensityOf(*quantities, at=points).head(problem)
    return Derived(value, lambda: pair_transformation_steps(found.integral, problem, head, value))


def _density_steps(
    problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr], found: ConditionalIntegral
) -> Iterator[Step | Derived[sp.Expr]]:
    """The textbook's method for this density: conditional, stated, marginal, or by a transformation."""
    shown = listed(map(problem.show, quantities))
    head = DensityOf(*quantities, at=points).head(problem)
    integrated = any(part.variables for part in found.integral.parts)
    own = all(isinstance(quantity, Variable) for quantity in quantities)
    if found.value.has(sp.nan):
        yield step("continuous.sometimes_singular", quantity=shown)
    if problem.condition is not sp.true:
        rule, general = _conditional_formula(problem, quantities, points, max(found.evidence))
        short = conditional_density_steps(problem, found, head, general) if own and not integrated else []
        yield from short or conditional_integral_steps(found, problem, head, rule, general, quantity=shown)
    elif steps := _steps_by_named_method(problem, quantities, points, found, head):
        yield from steps
    elif own and not integrated and len(draws := found.integral.law.draws) == 1:
        yield from _declared_density_steps(draws[0][0], problem, points, head, shown, found.value)
    elif own and not integrated and len(found.integral.law.letters) == len(points):
        yield from joint_law_steps(found.integral.law, problem, multiplied=False)
        yield step("continuous.own_density", chain(head, found.value))
    elif own and integrated:
        yield from _marginal_steps(problem, found, head, shown)
    else:
        rule = "continuous.integrated_transformation" if integrated else "continuous.transformation"
        general = written_change_of_variable(found.integral)
        yield from conditional_integral_steps(
            found, problem, head, "continuous.hence" if own else rule, general, quantity=shown
        )


def _marginal_steps(problem: Problem, found: ConditionalIntegral, head: Formula, shown: Formula) -> Iterator[Step]:
    """The joint density, its support in sections, and its integral over the other variables."""
    integral = found.integral
    yield from joint_law_steps(integral.law, problem)
    if sections := written_sections(integral.total, integral.points):
        yield step("continuous.sections", *sections)
    others = listed(dict.fromkeys(x for part in integral.parts for x in part.variables))
    general = written_change_of_variable(integral)
    rule = "continuous.marginal" if integral.law.has_density else "continuous.mixed_marginal"
    yield from conditional_integral_steps(found, problem, head, rule, general, quantity=shown, others=others)


def _steps_by_named_method(
    problem: Problem,
    quantities: Sequence[sp.Expr],
    points: Sequence[sp.Expr],
    found: ConditionalIntegral,
    head: Formula,
) -> list[Step]:
    """The distribution function method or a convolution, where one of them serves in place of the Jacobian."""
    if len(quantities) > 1 or isinstance(quantities[0], Variable):
        return []
    by_cdf = distribution_function_steps(problem, quantities[0], points[0], found.value)
    by_formula = by_cdf or convolution_steps(problem, quantities[0], points[0], found.integral, head)
    return by_formula or pair_distribution_function_steps(problem, quantities[0], points[0], found.integral)


def _conditional_formula(
    problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr], codimension: int
) -> tuple[str, Formula]:
    """The sentence and the formula for a conditional density: given values, it is the joint over the marginal."""
    weight, parts = written_condition_weight(problem, codimension), conjuncts(problem.condition)
    values = {part.lhs: part.rhs for part in parts if isinstance(part, sp.Eq) and not variables_in(part.rhs)}
    if len(values) != len(parts) or len(parts) != codimension:
        return "continuous.conditional_density", applied("f", *points, problem.show(problem.condition)) / weight
    values.update(zip(quantities, points, strict=True))
    order = sorted(values, key=lambda quantity: [variable.serial for variable in variables_in(quantity)])
    joint = DensityOf(*order, at=[values[quantity] for quantity in order]).head(problem.unconditioned)
    return "continuous.joint_over_marginal", joint / weight


def _with_half_open_edges(part: WeightedRegion, point: sp.Expr) -> WeightedRegion:
    """The part with its edges half open, so that neighbouring terms of a sum do not both count at the point."""
    if not point.is_Symbol or not any(variable.is_integer for variable in part.variables):
        return part
    region = []
    for edge in part.region:
        gap = edge.gts - edge.lts if edge.rel_op not in ("==", "!=") else sp.S.Zero
        slope = gap.diff(point)
        region.append(compare(gap, ">=" if slope > 0 else ">", 0) if slope.is_Rational and slope else edge)
    return replace(part, region=tuple(region))


def _singular_where(part: WeightedRegion, ranges: Assumptions) -> Conjunction | None:
    """The equations on the symbols under which the values' Jacobian matrix loses rank; None if it never does."""
    variables, size = sorted(part.continuous, key=sp.default_sort_key), len(part.values)
    slopes = [[derivative(value, x) for value in part.values] for x in variables]
    equations = []
    for rows in combinations(slopes, size):
        minor = factored_fraction(sp.Matrix(rows).det(method="berkowitz") if size > 1 else rows[0][0])
        weights: dict[sp.Expr, sp.Expr] = defaultdict(int)
        for term in sp.Add.make_args(sp.expand_mul(sp.numer(minor))):
            weight, function = term.as_independent(*variables, as_Add=False)
            weights[function] += weight
        if any(weight.is_Rational and weight for weight in weights.values()):
            return None
        equations += [compare(weight, "==", 0) for weight in weights.values()]
    return undecided_relations(equations, ranges.assuming(*part.region))


def _declared_density_steps(
    law: Distribution, problem: Problem, points: Sequence[sp.Expr], head: Formula, shown: Formula, density: sp.Expr
) -> list[Step]:
    """The density of one draw: the slope of its stated cdf, or its family's formula with any long constant kept."""
    x, forms = points[0], []
    if isinstance(law, CDF):
        return slope_steps(head, shown, law.cdf(x), density, x, problem.ranges)
    if isinstance(law, Family) and x.is_Symbol and (kept := density_with_constant_kept(law, x)).has(KeptFormula):
        forms = [zero_elsewhere((kept, law.support(x)))]
    return [step(density_sentence(law, len(points), problem.ranges), chain(head, *forms, density), variables=shown)]
