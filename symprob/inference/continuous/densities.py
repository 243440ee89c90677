"""Densities of any functions of the variables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import applied, listed
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import compare, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.iterated import integrate
from symprob.exact.regions.jumps import approached
from symprob.exact.regions.pieces import total
from symprob.exact.tidy import tidy
from symprob.families.custom import CDF
from symprob.inference import dispatch
from symprob.inference.continuous.domains import require_real
from symprob.inference.continuous.naming import points_for
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.slices import sliced
from symprob.inference.continuous.weighing import weighed
from symprob.inference.continuous.working import change_of_variables, explained, weight_head
from symprob.inference.rules import lettered
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in


def by_integral(problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    """The density as a function, put at the points if they are not plain new symbols."""
    used = symbols_in(problem.condition, *quantities).union(
        *(v.law.free_symbols for v in problem.variables(*quantities))
    )
    if all(point.is_Symbol and point not in used for point in points) and len(set(points)) == len(points):
        return _as_function(problem, quantities, points)
    symbols = points_for(problem, quantities)
    try:
        general = dispatch.density(problem, tuple(quantities), symbols)
    except Unsolved:
        return _as_function(problem, quantities, points)
    value = _at(general.value, dict(zip(symbols, points, strict=True)), problem.ranges)
    head = lettered("f")(problem, *quantities, *points)
    return Derived(value, lambda: [general, step("continuous.at_point", chain(head, value), point=listed(points))])


def _at(function: sp.Expr, place: dict[sp.Symbol, sp.Expr], ranges: Ranges) -> sp.Expr:
    rows = []
    for formula, condition in function.args if isinstance(function, sp.Piecewise) else [(function, sp.true)]:
        if (holds := ranges.reduced(substituted(condition, place))) is sp.false:
            continue
        for symbol, point in place.items():
            formula = approached(formula, symbol, point, 1, ranges)
        rows.append((_at_edge(formula), holds))
        if holds is sp.true:
            break
    return tidy(sp.Piecewise(*rows), ranges)


def _at_edge(height: sp.Expr) -> sp.Expr:
    """A density's value where a power with a symbolic exponent has the base 0."""
    power = next((factor for factor in sp.Mul.make_args(height) if factor.is_Pow and factor.base == 0), None)
    if power is None:
        return height
    level = height.xreplace({power: 1})
    return sp.Piecewise((0, compare(power.exp, ">", 0)), (level, compare(power.exp, "==", 0)), (sp.oo, True))


def _as_function(problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    shown = listed(map(problem.show, quantities))

    def integrand(whole: Part, ranges: Ranges, choice: int) -> Iterator[Part]:
        for part in whole.resolved(ranges):
            require_real(part, ranges, problem, sp.Tuple(*quantities))
            gaps = [value - point for value, point in zip(part.values, points, strict=True)]
            if _is_singular(part):
                mass = total(integrate(part.weight, part.region, part.variables, ranges), ranges).value
                if mass != 0 and not (mass.is_Piecewise and any(piece.expr == 0 for piece in mass.args)):
                    raise Undefined("inference.no_density" if len(gaps) == 1 else "continuous.singular", quantity=shown)
                continue
            found = sliced(part, gaps, ranges, choice)
            whole_slices = (inner for inner in found if len(inner.solved) == len(part.solved) + len(gaps))
            yield from (_from_the_right(inner, points[0]) for inner in whole_slices)

    found = weighed(problem, quantities, integrand, [point for point in points if point.is_Symbol], density=True)

    def working() -> Iterator[Step]:
        head = lettered("f")(problem, *quantities, *points)
        integrated = any(part.variables for part in found.integral.parts)
        own = all(isinstance(quantity, Variable) for quantity in quantities)
        if problem.condition is not sp.true:
            condition = problem.show(problem.condition)
            general = applied("f", *points, condition) / weight_head(problem, max(found.evidence))
            yield from explained(found, problem, head, "continuous.conditional_density", general, quantity=shown)
        elif own and not integrated and len(draws := found.integral.law.draws) == 1:
            rule = "continuous.joint_density" if len(points) > 1 else "continuous.density"
            rule = "continuous.derivative" if isinstance(draws[0][0], CDF) else rule
            yield step(rule, chain(head, found.value), variables=shown)
        else:
            if own:
                rule = "continuous.marginal" if integrated else "continuous.own_density"
            else:
                rule = "continuous.convolution" if integrated else "continuous.transformation"
            yield from explained(found, problem, head, rule, change_of_variables(found.integral), quantity=shown)

    return Derived(found.value, working)


def _from_the_right(part: Part, point: sp.Expr) -> Part:
    """The part with its edges half open, so that neighbouring terms of a sum do not both count at the point."""
    if not point.is_Symbol or not any(variable.is_integer for variable in part.variables):
        return part
    region = []
    for edge in part.region:
        gap = edge.gts - edge.lts if edge.rel_op not in ("==", "!=") else sp.S.Zero
        slope = gap.diff(point)
        region.append(compare(gap, ">=" if slope > 0 else ">", 0) if slope.is_Rational and slope else edge)
    return replace(part, region=tuple(region))


def _is_singular(part: Part) -> bool:
    """Whether the values stay on a set of no volume as the continuous variables move."""
    variables = sorted(part.continuous, key=sp.default_sort_key)
    if len(variables) < len(part.values):
        return True
    slopes = sp.Matrix([[value.diff(x) for x in variables] for value in part.values])
    if len(part.values) == 1:
        return all(slope == 0 or (not slope.is_Atom and sp.cancel(slope) == 0) for slope in slopes)
    return bool(slopes.rank(simplify=False, iszerofunc=lambda entry: sp.cancel(entry) == 0) < len(part.values))
