"""Quantiles of discrete quantities: the least value at which the distribution function reaches a level."""

from collections.abc import Iterator
from itertools import accumulate

import sympy as sp
from flint import arb

from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import NoMethod, Unsolved
from symprob.exact.balls import ball
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import number_sign
from symprob.exact.derivative import linear_slope
from symprob.exact.logic import Choice, Ranked, all_of, compare, conjuncts, substituted
from symprob.exact.precision import working_precision
from symprob.families.distribution import Family
from symprob.inference.countable.index_conditions import integer_interval, nearer_to_linear, summation_limits
from symprob.inference.countable.lattice_cells import index_named, taken_names
from symprob.inference.countable.mass_functions import is_integer_valued
from symprob.inference.quantiles import least_integer, quantile_step
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import ProbabilityOf, QuantileOf, TableOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import COMPARISON_BITS

_CONTINUOUS = (sp.exp, sp.log, sp.atan, sp.erf)


def discrete_quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    """The quantile. It needs integer values (up to a scale), a rising function of one variable, or a table."""
    head = QuantileOf(quantity, at=[level]).head(problem)
    variable, *others = variables_in(quantity) or [quantity]
    if not others and variable != quantity and _is_continuous_and_rising(problem, quantity, variable):
        inner = problem.solve(QuantileOf(variable, at=[level]))
        value = substituted(quantity, {variable: inner.value})
        return Derived(value, lambda: [inner, step("countable.rising", chain(head, value), variable=variable)])
    law = quantity.law if isinstance(quantity, Variable) and not problem.has_evidence else None
    if level == 1 and isinstance(law, Family) and not law.free_symbols and law.variance():
        return Derived(law.bounds()[1], lambda: [step("countable.greatest_value", chain(head, law.bounds()[1]))])
    scale = sp.ilcm(1, 1, *(weight.q for weight in weighted_terms(quantity).values() if weight.is_Rational))
    if level == 1 or not is_integer_valued(whole := sp.expand_mul(scale * quantity, deep=False)):
        return _from_table(problem, quantity, level)
    k = index_named("k", taken_names(problem, quantity, level))
    cdf = problem.solve(ProbabilityOf(compare(whole, "<=", k)))
    if cdf.value.free_symbols - {k} or level.free_symbols:
        value = _invert_cdf(problem, cdf.value, k, level) / scale
        return Derived(value, lambda: [cdf, step("countable.inverted", chain(head, value), k=k, level=level)])
    place = least_integer(lambda end: _cdf_reaches_level(problem, whole, cdf.value, k, end, level))
    value = sp.Rational(place, scale)

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        heights = {end / scale: substituted(cdf.value, {k: end}) for end in map(sp.Integer, (place - 1, place))}
        yield from (cdf, quantile_step(problem, quantity, level, heights, rounded=True))

    return Derived(value, working)


def _is_continuous_and_rising(problem: Problem, quantity: sp.Expr, variable: Variable) -> bool:
    """Whether it has no break and never falls between the variable's least and greatest values."""
    calls = quantity.atoms(sp.Function, sp.Min, sp.Max, Choice, Ranked)
    if not isinstance(variable.law, Family) or not all(isinstance(call, _CONTINUOUS) for call in calls):
        return False
    ranges = ranges_with_supports(problem, quantity)
    return -1 not in ranges.signs(quantity.diff(variable)) and 0 not in ranges.signs(sp.denom(sp.together(quantity)))


def _cdf_reaches_level(
    problem: Problem, quantity: sp.Expr, cdf: sp.Expr, k: sp.Symbol, end: int, level: sp.Expr
) -> bool:
    """Whether F(end) ≥ level: by ball arithmetic or, if that is too close to tell, by the exact probability."""
    formula = next(
        piece
        for relations, piece in resolve_branches(cdf, problem.ranges.assuming(compare(k, "==", end)))
        if substituted(all_of(relations), {k: sp.Integer(end)}) is sp.true
    )
    with working_precision(COMPARISON_BITS):
        gap = ball(formula - level, {k: arb(end)})
    if gap > 0 or gap < 0:
        return bool(gap > 0)
    if (side := number_sign(problem.solve(ProbabilityOf(compare(quantity, "<=", end))).value - level)) is None:
        raise Unsolved("countable.condition", condition=compare(formula, ">=", level))
    return side >= 0


def _invert_cdf(problem: Problem, cdf: sp.Expr, k: sp.Symbol, level: sp.Expr) -> sp.Expr:
    """The least k with cdf at least the level, where one formula rises from 0 and can be inverted."""
    parts = [(relations, piece) for relations, piece in resolve_branches(cdf, problem.ranges) if piece not in (0, 1)]
    ends = integer_interval(parts[0][0], k, problem.ranges) if len(parts) == 1 else None
    if ends is None:
        raise NoMethod()
    (low, high), formula = ends, parts[0][1]
    from_zero = any(substituted(formula, {k: low - step}) == 0 for step in (0, 1))
    to_one = high is sp.oo or any(sp.cancel(substituted(formula, {k: high + step})) == 1 for step in (0, 1))
    # A power of zero has no logarithm; then the first value has all the probability.
    positive = all_of(compare(power.base, ">", 0) for power in formula.atoms(sp.Pow) if power.exp.has(k))
    inside = problem.ranges.assuming(positive)
    test = inside.reduced(nearer_to_linear(compare(formula, ">=", level), k, inside))
    if from_zero and to_one and isinstance(test, sp.GreaterThan | sp.LessThan) and linear_slope(test.lhs - test.rhs, k):
        for found in summation_limits([test], k, inside)[0] if len(conjuncts(positive)) <= 1 else ():
            return sp.Piecewise((found, problem.ranges.reduced(positive)), (low, True))
    raise NoMethod()


def _from_table(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    """The first value whose cumulative probability reaches the level. It needs a table, and that to be decided."""
    table = problem.solve(TableOf(quantity))
    before: dict[sp.Expr, sp.Expr] = {}
    for (value,), height in zip(table.value, accumulate(table.value.values()), strict=True):
        if (reached := problem.ranges.holds(compare(height, ">=", level))) is None:
            break
        if reached:
            return Derived(value, fixed_steps(table, quantile_step(problem, quantity, level, before | {value: height})))
        before = {value: height}
    raise NoMethod()
