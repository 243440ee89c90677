"""The distribution function method for the density of Y = g(X): write P(g(X) ≤ y) through F_X, and differentiate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, joined_by, product, relation, total
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.derivative import derivative
from symprob.exact.logic import all_of, compare, strictly, substituted
from symprob.exact.regions.decomposition import Limits, region_cells
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import PieceOfSum, PiecewiseSum, piecewise_sum
from symprob.exact.regions.root_splitting import split_roots
from symprob.exact.tidy import tidy
from symprob.inference.continuous.conditional_integrals import LawIntegral
from symprob.inference.continuous.event_probabilities import probability_by_integral
from symprob.inference.continuous.interval_steps import (
    cdf_differences,
    merged_intervals,
    solved_on_the_line,
    written_cdf,
    written_intervals,
)
from symprob.inference.continuous.joint.joint_law import JointLaw, joint_law_of
from symprob.inference.continuous.joint_law_steps import joint_law_steps
from symprob.inference.continuous.slope_steps import slope_steps
from symprob.model.law_questions import CdfOf, DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.sums_and_integrals import LONGEST_PAIR_WORKING, MOST_WORKED


@dataclass(frozen=True)
class _Interval(CellIntegral):
    """An interval on which g(x) ≤ y, with the `density` of X there. Its value is its probability's derivative in y."""

    density: sp.Expr = sp.S.Zero


def distribution_function_steps(problem: Problem, quantity: sp.Expr, y: sp.Expr, density: sp.Expr) -> list[Step]:
    """The steps to the `density` of a function of one continuous variable; none if the method does not reach it."""
    variables = problem.variables(quantity)
    if problem.has_evidence or len(variables) != 1 or not y.is_Symbol:
        return []
    try:
        law = joint_law_of(problem, quantity)
        x = law.letters[variables[0]]
        if law.rounded or law.zigzags or any(part.variables != (x,) or x.is_integer for part in law.parts):
            return []
        found = piecewise_sum(list(_cell_slopes(law, x, y, problem.ranges)), problem.ranges, [y], density=True)
        pieces = [piece for piece in found.pieces if piece.value != 0]
        if not 0 < len(pieces) <= MOST_WORKED or not _agrees(found, density, problem.ranges):
            return []
        return list(_steps(problem, quantity, y, law, pieces, density))
    except Unsolved:
        return []


def pair_distribution_function_steps(problem: Problem, quantity: sp.Expr, z: sp.Expr, found: LawIntegral) -> list[Step]:
    """The steps to the density of g(X, Y), whose cdf is a double integral; none unless that is short and elementary."""
    density, law = found.total.value, found.law
    functions = {type(node) for node in density.atoms(sp.Function)} - {sp.Piecewise, sp.exp, sp.log}
    if functions or density.has(sp.Integral, sp.nan) or not z.is_Symbol or len(law.letters) != 2 or not law.has_density:
        return []
    cdf = CdfOf(quantity, at=[z])
    try:
        function = probability_by_integral(problem, cdf.event, cdf.head(problem), z)
        branches = resolve_branches(sp.Tuple(function.value, density), problem.ranges)
        pairs = [pair for case, pair in branches if any(region_cells(case, [z], problem.ranges))]
    except Unsolved:
        return []
    if len(pairs) > MOST_WORKED + 2 or not all(are_identical(derivative(height, z), slope) for height, slope in pairs):
        return []
    if len(function.steps) > LONGEST_PAIR_WORKING:
        return []
    head = DensityOf(quantity, at=[z]).head(problem)
    return [*function.steps, *slope_steps(head, problem.show(quantity), function.value, density, z, problem.ranges)]


def _cell_slopes(law: JointLaw, x: sp.Symbol, y: sp.Symbol, ranges: Assumptions) -> Iterator[CellIntegral]:
    """For each interval of x on which g(x) ≤ y, the derivative in y of its probability."""
    for part in (part for whole in law.parts for part in whole.without_branches(ranges)):
        for below in part.where(compare(part.values[0], "<=", y), ranges):
            for cell in region_cells(below.region, [x], ranges):
                term = _Interval(cell.conditions, sp.S.Zero, cell.limits, density=part.weight)
                rates = (height * speed for _, height, speed in _moving_ends(term, y))
                yield replace(term, value=sp.Add(*rates))


def _moving_ends(term: _Interval, y: sp.Symbol) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """Each end of the interval that depends on y, the density there, and the rate at which it moves outwards."""
    x, low, high = term.limits[0]
    for end, outwards in ((high, 1), (low, -1)):
        if end.has(y):
            yield end, substituted(term.density, {x: end}), outwards * derivative(end, y)


def _agrees(found: PiecewiseSum, density: sp.Expr, ranges: Assumptions) -> bool:
    """Whether the derivative is the density in every case."""
    return all(
        are_identical(piece.value, value)
        for piece in found.pieces
        for _, value in resolve_branches(density, ranges.assuming(*piece.conditions))
    )


def _steps(
    problem: Problem, quantity: sp.Expr, y: sp.Symbol, law: JointLaw, pieces: list[PieceOfSum], density: sp.Expr
) -> Iterator[Step]:
    ((variable, x),) = law.letters.items()
    support = merged_intervals([cell for part in law.parts for cell in region_cells(part.region, [x], problem.ranges)])
    ends = (support[0].low, support[0].high) if len(support) == 1 else (-sp.oo, sp.oo)
    cdf, head = (kind(quantity, at=[y]).head(problem) for kind in (CdfOf, DensityOf))
    event = problem.head("P", relation(quantity, "<=", y))
    yield from joint_law_steps(law, problem)
    yield from _range_steps(problem, quantity, y, support, pieces)
    yield step("continuous.cdf_first", chain(cdf, event), quantity=problem.show(quantity))
    before = None
    for piece in pieces:
        intervals = merged_intervals(piece.terms)
        solved = problem.head("P", written_intervals(variable, intervals, ends))
        rise = cdf_differences(intervals, ends, partial(written_cdf, problem, variable))
        inside = problem.ranges.assuming(*map(strictly, piece.conditions))
        stated = (value for _, value in resolve_branches(density, inside))
        slope = chain(head, *_chain_rule(problem, variable, y, piece), next(stated, piece.value))
        on_line = solved_on_the_line(compare(quantity, "<=", y), variable, inside)
        whole = [problem.head("P", written_intervals(variable, on_line))] if on_line else []
        if rise == before:
            yield step("continuous.same_in_case", slope, case=all_of(piece.conditions))
            continue
        before = rise
        if piece.conditions and whole not in ([], [solved]) and len(support) == 1:
            always = written_intervals(variable, support, is_open=lambda _: True)
            words = {"case": all_of(piece.conditions), "support": always}
            yield step("continuous.case_in_support", chain(cdf, *whole, solved, rise), **words)
        elif piece.conditions:
            yield step("continuous.case", chain(cdf, solved, rise), case=all_of(piece.conditions))
        else:
            yield step("continuous.solve_inequality", chain(cdf, solved, rise), variable=variable)
        yield step("continuous.differentiate", slope, point=y)
    if isinstance(density, sp.Piecewise):
        yield step("continuous.together" if pieces[1:] else "continuous.hence", chain(head, density))


def _range_steps(
    problem: Problem, quantity: sp.Expr, y: sp.Symbol, support: list[Limits], pieces: list[PieceOfSum]
) -> Iterator[Step]:
    """The values that the quantity takes, which are those at which its distribution function rises."""
    cells = [cell for piece in pieces for cell in region_cells(piece.conditions, [y], problem.ranges)]
    if any(cell.conditions for cell in cells):
        yield step("continuous.constant_elsewhere")
    elif (taken := merged_intervals(cells))[0].relations:
        rule = "continuous.range_from_support" if support[0].relations else "continuous.range"
        support = [run._replace(variable=problem.variables(quantity)[0]) for run in support]
        within, values = (joined_by("or", map(_written_range, runs)) for runs in (support, taken))
        yield step(rule, support=within, quantity=problem.show(quantity), values=values)


def _written_range(run: Limits) -> sp.Basic:
    return compare(run.variable, ">", run.low) if run.high is sp.oo else all_of(run.relations)


def _chain_rule(problem: Problem, variable: Variable, y: sp.Symbol, piece: PieceOfSum) -> list[Formula]:
    """The derivative of the differences of F_X: in terms of f_X, and then with its formula put in."""
    inside = problem.ranges.assuming(*piece.conditions)
    general, numbers = [], []
    intervals = (term for term in piece.terms if isinstance(term, _Interval))
    for end, *factors in (moving for term in intervals for moving in _moving_ends(term, y)):
        height, speed = (tidy(split_roots(factor, inside), inside) for factor in factors)
        speeds = [] if speed == 1 else [speed]
        general.append(product([DensityOf(variable, at=[end]).head(problem), *speeds]))
        numbers.append(product([sp.factor_terms(height) if height.is_Add else height, *speeds]))
    return [total(general), total(numbers)]
