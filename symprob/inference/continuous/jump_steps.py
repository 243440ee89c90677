"""The probability of an interval or a point, read from a stated distribution function that may jump."""

import sympy as sp

from symprob.derivation.formula import Formula, Name, phrase, show, total
from symprob.derivation.steps import Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import Choice, conjuncts, substituted
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.families.by_formula import CDF
from symprob.inference.continuous.interval_steps import written_cdf
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

_UPPER_ENDS = {"<=": False, "<": True, "==": False}
_LOWER_ENDS = {">": False, ">=": True, "==": True}
"""For each sign that gives an interval that end, whether F is taken there from the left."""


def steps_by_jumps(problem: Problem, event: sp.Basic, head: Formula, value: sp.Expr) -> list[Step]:
    """F(b) − F(a), with limits from the left as the signs need; no steps unless that plainly gives the value."""
    variable, *others = problem.variables(event)
    if others or problem.has_evidence or not isinstance(variable.law, CDF):
        return []
    if not all(part.is_Relational and variable in part.args for part in conjuncts(event)):
        return []
    bounds = [part if part.lhs == variable else part.reversed for part in conjuncts(event)]
    upper, lower = (
        [(b.rhs, ends[b.rel_op]) for b in bounds if b.rel_op in ends] for ends in (_UPPER_ENDS, _LOWER_ENDS)
    )
    if upper[1:] or lower[1:] or variables_in(*(bound.rhs for bound in bounds)):
        return []
    heights = {end: _height(variable.law, *end, problem.ranges) for end in (*upper, *lower)}
    top = heights[upper[0]] if upper else sp.S.One
    if not heights or sp.Tuple(*heights.values()).has(sp.Piecewise, Choice):
        return []
    if not are_identical(top - sum(heights[end] for end in lower), value):
        return []

    def written(point: sp.Expr | Formula, from_left: bool) -> Formula:
        return written_cdf(problem, variable, phrase("continuous.left_limit", point=point) if from_left else point)

    general = total([written(*upper[0]) if upper else 1, *(-written(*end) for end in lower)])
    line = chain(head, general, total([top, *(-show(heights[end]) for end in lower)]), value)
    if any(from_left for _, from_left in heights):
        return [step("continuous.jumps", line, limit=written(Name("x"), True))]
    return [step("continuous.rise", line)]


def _height(law: CDF, point: sp.Expr, from_left: bool, ranges: Assumptions) -> sp.Expr:
    """F at the point, less its jump there if it is taken from the left."""
    x = sp.Dummy(real=True)
    jumps = (run.jump for run in smooth_intervals(law.cdf(x), x, ranges) if from_left and run.low == point)
    return ranges.refined(substituted(law.cdf(x), {x: point})) - sum(jumps)
