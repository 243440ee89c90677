"""Reading answers from a joint distribution function that is known, where a book would not integrate."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import Formula, applied, product, relation
from symprob.derivation.steps import Derived, Shortcut, Step, chain, step
from symprob.exact.logic import INEQUALITIES, all_of, compare, conjuncts
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.families.by_formula import Density
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.rules.linear_combinations import written_combination
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def _stated_pair(problem: Problem, *targets: sp.Basic) -> tuple[Variable, ...]:
    """The two variables whose joint distribution function is stated; nothing if any other is involved."""
    variables = problem.variables(*targets)
    law, pair = variables[0].law, variables[0].siblings
    is_stated = isinstance(law, Density) and law.is_derivative
    return pair if is_stated and not problem.has_evidence and set(variables) <= set(pair) else ()


def steps_by_joint_cdf(problem: Problem, event: sp.Basic, head: Formula, value: sp.Expr) -> list[Step]:
    """A rectangle's probability from F at its corners, with ∞ for a missing bound; no steps for any other event."""
    return _rectangle_steps(problem, _stated_pair(problem, event), event, head, value)


def joint_cdf_shortcuts(problem: Problem, event: sp.Basic, head: Formula, value: sp.Expr) -> list[Shortcut]:
    """The same steps for any pair, once an earlier question has found its joint distribution function."""
    pair = tuple(problem.variables(event))
    if len(pair) != 2 or problem.has_evidence or event.free_symbols != {*pair} or any(v.law.discrete for v in pair):
        return []
    points = value_symbols(problem, pair)
    below = ProbabilityOf(all_of(compare(variable, "<=", x) for variable, x in zip(pair, points, strict=True)))

    def working(_: sp.Expr) -> list[Step]:
        return _rectangle_steps(problem, pair, event, head, value)

    return [Shortcut(CdfOf(*pair, at=points).head(problem), lambda: problem.solve(below).value, working)]


def _rectangle_steps(
    problem: Problem, pair: Sequence[Variable], event: sp.Basic, head: Formula, value: sp.Expr
) -> list[Step]:
    bounds = conjuncts(event)
    if not pair or not all(isinstance(bound, INEQUALITIES) for bound in bounds):
        return []
    highs = {bound.lts: bound.gts for bound in bounds if bound.lts in pair}
    lows = {bound.gts: bound.lts for bound in bounds if bound.gts in pair}
    if len(highs) + len(lows) != len(bounds) or variables_in(*highs.values(), *lows.values()):
        return []
    if not lows:
        line = chain(head, applied("F", *(highs.get(variable, sp.oo) for variable in pair)), value)
        return [step("continuous.rise" if len(highs) == 2 else "continuous.marginal_cdf", line)]
    if value == 0 or sp.Tuple(*bounds).free_symbols - set(pair):
        return []
    sides = [[(1, highs.get(v, sp.oo)), *([(-1, lows[v])] if v in lows else [])] for v in pair]
    corners = [(across * up, (x, y)) for up, y in sides[1] for across, x in sides[0]]
    signs = [sp.S(sign) for sign, _ in corners]
    heights = [_height(problem, pair, corner) for _, corner in corners]
    general = written_combination(signs, [applied("F", *corner) for _, corner in corners])
    return [step("continuous.rectangle", chain(head, general, written_combination(signs, heights), value))]


def _height(problem: Problem, pair: Sequence[Variable], corner: Sequence[sp.Expr]) -> sp.Expr:
    """F at a corner, as the product of its margins if it is one."""
    events = [compare(variable, "<=", end) for variable, end in zip(pair, corner, strict=True) if end != sp.oo]
    joint, *margins = (problem.solve(ProbabilityOf(event)).value for event in (all_of(events), *events))
    return sp.Mul(*margins) if are_identical(joint, sp.Mul(*margins)) else joint


def product_of_marginal_cdfs(
    problem: Problem, quantities: Sequence[sp.Basic], points: Sequence[sp.Symbol]
) -> list[Step | Derived[sp.Expr]]:
    """Why a pair that is known to be independent is so; nothing unless its joint distribution function is stated."""
    if tuple(quantities) != _stated_pair(problem, *quantities):
        return []
    margins = [CdfOf(quantity, at=[point]) for quantity, point in zip(quantities, points, strict=True)]
    line = relation(applied("F", *points), "=", product(margin.head(problem) for margin in margins))
    return [*map(problem.solve, margins), step("continuous.cdf_is_product", line)]
