"""Densities of any functions of the variables, their entropy, and the laws that they turn out to be."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.formula import Formula, Name, listed, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import cases
from symprob.exact.logic import substituted
from symprob.exact.ranges import Ranges
from symprob.exact.tidy import tidy
from symprob.families.custom import CDF, Density
from symprob.families.distribution import Distribution
from symprob.families.recognition import recognised
from symprob.inference import dispatch
from symprob.inference.continuous.cells import cells
from symprob.inference.continuous.inverses import Case
from symprob.inference.continuous.iterated import integrate
from symprob.inference.continuous.joint import Part, letter
from symprob.inference.continuous.jumps import approached
from symprob.inference.continuous.means import require_real
from symprob.inference.continuous.pieces import total
from symprob.inference.continuous.powers import plainly
from symprob.inference.continuous.slices import sliced
from symprob.inference.continuous.weighing import weighed
from symprob.inference.continuous.working import explained, lettered, total_steps
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in


def points_for(problem: Problem, quantities: Sequence[sp.Expr]) -> tuple[sp.Symbol, ...]:
    """New symbols for the values of the quantities, named after them where they have names."""
    variables = problem.variables(*quantities)
    symbols = symbols_in(problem.condition, *quantities).union(*(v.law.free_symbols for v in variables))
    taken = {symbol.name for symbol in symbols if not isinstance(symbol, Variable)}
    taken |= {variable.stem.lower() for variable in variables if variable not in quantities}
    written = [getattr(problem.show(q), "name", None) if not isinstance(q, Variable) else q.written for q in quantities]
    stems = [name.name if isinstance(name, Name) else "z" for name in written]
    return tuple(letter(stem, None, taken) for stem in stems)


def by_integral(problem: Problem, quantities: Sequence[sp.Expr], points: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    """The density as a function, put at the points if they are not plain new symbols."""
    used = symbols_in(problem.condition, *quantities).union(
        *(v.law.free_symbols for v in problem.variables(*quantities))
    )
    if all(point.is_Symbol and point not in used for point in points) and len(set(points)) == len(points):
        return _as_function(problem, quantities, points)
    symbols = points_for(problem, quantities)
    try:
        general = _as_function(problem, quantities, symbols)
    except Unsolved:
        return _as_function(problem, quantities, points)
    value = _at(general.value, dict(zip(symbols, points, strict=True)), problem.ranges)
    head = lettered("f", problem, quantities, points)
    return Derived(value, lambda: [general, step("continuous.at_point", chain(head, value), point=listed(points))])


def _at(function: sp.Expr, place: dict[sp.Symbol, sp.Expr], ranges: Ranges) -> sp.Expr:
    rows = []
    for formula, condition in function.args if isinstance(function, sp.Piecewise) else [(function, sp.true)]:
        if (holds := ranges.reduced(substituted(condition, place))) is sp.false:
            continue
        for symbol, point in place.items():
            formula = approached(formula, symbol, point, "+")
        rows.append((formula, holds))
        if holds is sp.true:
            break
    return tidy(sp.Piecewise(*rows), ranges)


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
            yield from (inner for inner in found if len(inner.solved) == len(part.solved) + len(gaps))

    found = weighed(problem, quantities, integrand, [point for point in points if point.is_Symbol], density=True)

    def working() -> Iterator[Step]:
        integrated = any(part.variables for part in found.integral.parts)
        if problem.condition is not sp.true:
            rule = "continuous.conditional_density"
        elif all(isinstance(quantity, Variable) for quantity in quantities):
            rule = "continuous.marginal" if integrated else "continuous.own_density"
        else:
            rule = "continuous.convolution" if integrated else "continuous.transformation"
        return explained(found, problem, lettered("f", problem, quantities, points), rule, quantity=shown)

    return Derived(found.value, working)


def _is_singular(part: Part) -> bool:
    """Whether the values stay on a set of no volume as the continuous variables move."""
    variables = sorted(part.continuous, key=sp.default_sort_key)
    if len(variables) < len(part.values):
        return True
    slopes = sp.Matrix([[value.diff(x) for x in variables] for value in part.values])
    if len(part.values) == 1:
        return all(slope == 0 or (not slope.is_Atom and sp.cancel(slope) == 0) for slope in slopes)
    return bool(slopes.rank(simplify=False, iszerofunc=lambda entry: sp.cancel(entry) == 0) < len(part.values))


def nonzero_pieces(function: sp.Expr, points: Sequence[sp.Symbol], ranges: Ranges) -> list[tuple[Case, sp.Expr]]:
    return [(case, value) for case, value in cases(function, ranges, points) if value != 0]


def entropy(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[sp.Expr]:
    points = points_for(problem, quantities)
    density = dispatch.density(problem, tuple(quantities), points)
    terms = []
    for case, height in cases(density.value, problem.ranges):
        if height != 0:
            logarithm = sp.expand(plainly(sp.log(sp.factor(height)), problem.ranges.assuming(*case)), power_exp=False)
            terms += integrate(-height * logarithm, case, points, problem.ranges)
    found = total(terms, problem.ranges)
    head = problem.head("H", *quantities)
    return Derived(found.value, lambda: [density, *total_steps(found, head, "continuous.entropy")])


def as_law(function: sp.Expr, points: Sequence[sp.Symbol], ranges: Ranges) -> Distribution:
    """The law with this density, by name if it has one."""
    pieces = nonzero_pieces(function, points, ranges)
    point = points[0] if len(points) == 1 else tuple(points)
    if len(points) == 1:
        runs = [(cell, value) for case, value in pieces for cell in cells(case, points, ranges)]
        if len(runs) == 1 and not runs[0][0].conditions:
            (cell, value), (x, low, high) = runs[0], runs[0][0].limits[0]
            if named := recognised(value, x, low, high, ranges):
                return named
        if len(runs) == 2 and not any(cell.conditions for cell, _ in runs):
            (left, falling), (right, rising) = runs
            x, middle = left.limits[0].variable, left.limits[0].high
            mirrored = sp.expand(falling.xreplace({x: 2 * middle - x}) - rising) == 0
            if mirrored and (left.limits[0].low, right.limits[0].high) == (-sp.oo, sp.oo):
                kernel = rising.xreplace({x: middle + sp.Abs(x - middle)})
                if named := recognised(kernel, x, -sp.oo, sp.oo, ranges):
                    return named
    if len(pieces) == 1:
        return Density(point, pieces[0][1], *pieces[0][0])
    return Density(point, function)


def distribution(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution]:
    points = points_for(problem, quantities)
    shown: Formula = listed(map(problem.show, quantities), "()" if len(quantities) > 1 else "")
    try:
        found = dispatch.density(problem, tuple(quantities), points)
        law = as_law(found.value, points, problem.ranges)
    except Undefined as error:
        if error.key != "inference.no_density" or len(quantities) > 1:
            raise
        found = dispatch.cdf(problem, quantities[0], points[0])
        law = CDF(points[0], found.value)
    if isinstance(law, Density | CDF):
        return Derived(law, lambda: [found])
    return Derived(law, lambda: [found, step("continuous.recognised", relation(shown, "~", law))])
