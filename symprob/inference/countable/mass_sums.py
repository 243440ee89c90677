"""Probabilities and means in discrete models, each as a sum of the joint mass."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import (
    Formula,
    Logic,
    Operator,
    applied,
    function,
    listed,
    relation,
    rounded_decimal,
    show,
    written_sum,
)
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import INEQUALITIES, Choice, Ranked, all_of, any_of, compare, negation
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Mass
from symprob.families.discrete import Binomial, DiscreteFamily, Geometric, Poisson
from symprob.inference.conditioning_ratio import implies_condition
from symprob.inference.countable.cell_totals import CellTotal, conditional_sum, sum_over_model
from symprob.inference.countable.lattice_cells import LatticeCell, index_named, require_discrete_law, taken_names
from symprob.inference.countable.lattice_sums import LatticeSummer
from symprob.inference.countable.mass_steps import (
    are_independent_counts,
    few_points,
    from_masses,
    has_long_coefficient,
    steps_at_points,
    total_probability_step,
)
from symprob.inference.mass_formula import mass_formula_step
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.tails import written_density
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, has_finite_support, variables_in
from symprob.thresholds.sums_and_integrals import MOST_MASSES_WRITTEN


def _summed_probability(
    problem: Problem, event: sp.Basic, head: Formula, points: Sequence[sp.Symbol] = ()
) -> Derived[sp.Expr]:
    """The sum of the joint mass over the event, with the reason that a book gives for that sum."""
    cells, variables = sum_over_model(problem, event), problem.variables(event)
    found = cells.as_derived(head, points)

    def working() -> Iterable[Step | Derived[Any]]:
        if listed_points := few_points(variables, cells.after):
            return steps_at_points(problem, event, head, listed_points, found.value)
        if opening := total_probability_step(problem, event):
            return [opening, cells.with_working(head, found.value, "countable.masses_put_in")]
        rule = "countable.independent_points" if variables[1:] and are_independent_counts(variables) else None
        return from_masses(problem, cells, event, head, found.value, rule)

    return Derived(found.value, working)


def total_at_few_points(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """That two independent counts have a small total, by convolution of their masses. Needs no evidence."""
    if problem.has_evidence or not isinstance(event, sp.Eq | sp.Le | sp.Lt) or not event.rhs.is_Integer:
        return None
    variables = problem.variables(event)
    if len(variables) != 2 or event.lhs != sp.Add(*variables) or not 0 <= event.rhs < MOST_MASSES_WRITTEN:
        return None
    if not are_independent_counts(variables) or any(variable.law.free_symbols for variable in variables):
        return None
    if any(variable.law.is_large() for variable in variables):
        return None
    return _summed_probability(problem, event, problem.head("P", event))


def _by_complement(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    """1 − P(not A), with the opposite event summed over a discrete joint law."""
    opposite = negation(event)
    is_count = isinstance(event, sp.Gt | sp.Ge) and isinstance(getattr(event.lhs, "law", None), Poisson | Binomial)
    if is_count and event.rhs == int(isinstance(event, sp.Ge)):
        opposite = compare(event.lhs, "==", 0)
    name = problem.head("P", opposite)
    chance = _geometric_tail(problem, opposite, name) or _summed_probability(problem, opposite, name)
    value = tidy_with_factorials(sp.piecewise_fold(1 - chance.value), problem.ranges)

    def last() -> Step:
        written = rounded_decimal if value.is_number and has_long_coefficient(chance.value) else show
        links = show(1) - name, show(1) - written(chance.value), written(value)
        return step("countable.complement", chain(problem.head("P", event), *links))

    return Derived(value, lambda: [chance, last()])


def _is_upper_tail(event: sp.Basic) -> bool:
    """Whether it leaves out only the first few values of a family that has no formula for its tail."""
    if isinstance(event, sp.Or) and len(variables_in(event)) == 1:
        return any(map(_is_upper_tail, event.args))
    if not (isinstance(event, Relational) and isinstance(event.lhs, Variable) and event.rhs.is_number):
        return False
    law = event.lhs.law
    if not isinstance(law, DiscreteFamily):
        return False
    return event.rel_op == "!=" or (">" in event.rel_op and law.cdf(event.rhs) is None)


def _point_mass(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """P(X = k) by a family's mass function, for a whole symbol k or else for numbers throughout."""
    if not (isinstance(event, sp.Eq) and isinstance(x := event.lhs, Variable) and event.rhs.is_integer):
        return None
    law, k = x.law, event.rhs
    if not are_independent_counts([x]) or variables_in(k):
        return None
    if k.is_Symbol and law.bounds()[1] is sp.oo and k not in law.free_symbols and law.variance() != 0:
        mass = sp.powsimp(law.density(k), combine="exp")
        value = problem.ranges.refined(sp.Piecewise((mass, law.support(k)), (0, True)))
        line = chain(problem.head("P", event), written_density(law, k))
        return Derived(value, lambda: [mass_formula_step(problem.show(x), law, k, line)])
    if not k.is_Integer or law.free_symbols or law.support(k) is not sp.true:
        return None
    value = tidy(law.density(k), problem.ranges)
    return Derived(value, lambda: steps_at_points(problem, event, head, [[k]], value))


def _failures_needed(event: sp.Basic) -> sp.Expr:
    """The k of an event X > k, where X is geometric with a fixed parameter and k is whole; 0 for any other event."""
    if not (isinstance(event, sp.Gt | sp.Ge) and isinstance(event.lhs, Variable) and event.rhs.is_integer):
        return sp.S.Zero
    if not isinstance(event.lhs.law, Geometric) or event.lhs.parents or variables_in(event.rhs):
        return sp.S.Zero
    return event.rhs if isinstance(event, sp.Gt) else event.rhs - 1


def _geometric_tail(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """The wait for a success exceeds k when the first k trials fail."""
    failures = _failures_needed(event)
    if failures == 1 or problem.ranges.sign(failures) != 1:
        return None
    p = event.lhs.law.p
    value = tidy((1 - p) ** failures, problem.ranges)
    line = chain(head, (show(1) - p) ** failures, value)
    return Derived(value, lambda: [step("countable.all_fail", line, event=problem.show(event), trials=failures)])


def _without_memory(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """P(X > m | X > n) for a geometric variable, in which the first n failures cancel."""
    condition, before = problem.condition, problem.unconditioned
    longer, shorter = _failures_needed(event), _failures_needed(condition)
    if not (shorter.is_Integer and longer.is_Integer and 0 < shorter < longer) or event.lhs != condition.lhs:
        return None
    if not (failure := 1 - event.lhs.law.p).is_Rational or failure == 0:
        return None
    value, q = tidy(failure ** (longer - shorter), problem.ranges), show(failure)

    def working() -> Iterable[Step]:
        k = index_named("k", taken_names(problem, event))
        tail = relation(event.lhs, ">", k)
        yield step("countable.all_fail", relation(before.head("P", tail), "=", q**k), event=tail, trials=k)
        ratio = before.head("P", event) / before.head("P", condition)
        line = chain(head, ratio, q**longer / q**shorter, q ** (longer - shorter), value)
        yield step("inference.event_inside", line, event=problem.show(event), given=problem.show(condition))

    return Derived(value, working)


def _geometric_race(problem: Problem, event: sp.Basic, head: Formula) -> Derived[sp.Expr] | None:
    """P(X < Y) or P(X ≤ Y) for independent geometric variables, by total probability over the values of X."""
    if not isinstance(event, INEQUALITIES):
        return None
    gap, variables = event.gts - event.lts, problem.variables(event)
    chances = {v: v.law.p for v in variables if isinstance(v.law, Geometric) and not v.parents}
    if not len(variables) == len(chances) == 2:
        return None
    first, second = variables if gap == variables[1] - variables[0] else variables[::-1]
    if gap != second - first or 1 in chances.values():
        return None
    k, is_strict = index_named("k", taken_names(problem, event)), "=" not in event.rel_op
    p, stays, lasts, failures = chances[first], 1 - chances[first], 1 - chances[second], k if is_strict else k - 1
    opening = p * lasts if is_strict else p
    value = tidy(opening / (1 - stays * lasts), problem.ranges)

    def working() -> Iterable[Step]:
        tail = relation(second, ">" if is_strict else ">=", k)
        mass, later = problem.head("P", relation(first, "=", k)), problem.head("P", tail)
        yield step("countable.all_fail", relation(later, "=", show(lasts) ** failures), event=tail, trials=failures)
        terms = mass * later, show(p) * show(stays) ** (k - 1) * show(lasts) ** failures
        yield step("countable.by_first", chain(head, *(written_sum(term, k, 1, sp.oo) for term in terms)), first=first)
        ratio = tidy(stays * lasts, problem.ranges)
        line = chain(head, show(opening) / (show(1) - ratio), value)
        yield step("countable.geometric_series", line, first=opening, ratio=ratio)

    return Derived(value, working)


def probability_by_sum(problem: Problem, event: sp.Basic, head: Formula, *points: sp.Symbol) -> Derived[sp.Expr]:
    """The probability, in pieces along the points. It needs a discrete joint law, and raises `Unsolved` without one."""
    require_discrete_law(problem, event)
    if problem.condition is not sp.true and not points and implies_condition(problem, event):

        def smaller(possible: Problem) -> tuple[Formula, Derived[sp.Expr]]:
            return possible.unconditioned.head("P", event), possible.unconditioned.solve(ProbabilityOf(event))

        words = {"event": problem.show(event), "given": problem.show(problem.condition)}
        found = _without_memory(problem, event, head)
        return found or conditional_sum(problem, head, smaller, "inference.event_inside", (), **words)
    if problem.condition is not sp.true:

        def joint(possible: Problem) -> tuple[Formula, Derived[sp.Expr]]:
            both = all_of([event, problem.condition])
            written = Logic("comma", (problem.show(event), problem.show(problem.condition)))
            before = replace(possible.unconditioned, names={**problem.names, both: written})
            name = before.head("P", both)
            found = probability_by_sum(before, both, name, *points) if points else before.solve(ProbabilityOf(both))
            return name, found

        return conditional_sum(problem, head, joint, "finite.conditional", points)
    for method in (_point_mass, _geometric_tail, _geometric_race):
        if found := method(problem, event, head):
            return found
    if _is_upper_tail(event) or _failures_needed(event) == 1 or _geometric_tail(problem, negation(event), head):
        return _by_complement(problem, event)
    try:
        return _summed_probability(problem, event, head, points)
    except Unsolved:
        if points:
            raise
        return _by_complement(problem, event)


def _majorant(quantity: sp.Expr) -> sp.Expr:
    """An expression that is at least the modulus of the quantity, and simpler to sum than that."""
    if quantity.is_Add or quantity.is_Mul:
        return quantity.func(*map(_majorant, quantity.args))
    if isinstance(quantity, Choice | Ranked):
        return sp.Add(*map(_majorant, quantity.terms if isinstance(quantity, Ranked) else quantity.args[1:]))
    if quantity.is_Pow and quantity.exp.is_Integer and quantity.exp > 0:
        return _majorant(quantity.base) ** quantity.exp
    if quantity.is_Pow and quantity.base.is_number:
        return absolute(quantity.base) ** quantity.exp
    return sp.S.One if isinstance(quantity, sp.sin | sp.cos) else absolute(quantity)


def _weighted_total(problem: Problem, quantity: sp.Expr) -> CellTotal:
    """The sum of the quantity times the mass; by sign, unless Fubini's theorem allows an iterated sum."""
    variables = problem.variables(quantity)
    endless = [v for v in variables if not all(has_finite_support(source.law) for source in ancestry([v]))]
    all_moments = all(isinstance(v.law, DiscreteFamily) and not v.parents for v in endless)
    converges = not endless or (all_moments and quantity.is_polynomial(*endless))
    if len(variables) > 1 and not converges and {1, -1} <= ranges_with_supports(problem, quantity).signs(quantity):
        bound = sum_over_model(problem, sp.true, _majorant(quantity))
        if not all(is_finite_throughout(cell.weight) for cell in bound.after):
            return sum_over_model(problem, any_of(compare(quantity, sign, 0) for sign in "<>"), quantity)
    return sum_over_model(problem, sp.true, quantity)


def mean_by_sum(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    """The sum of the quantity times the mass. It needs a discrete joint law, and raises `Unsolved` without one."""
    head = problem.head("E", quantity)
    if problem.condition is sp.true:
        cells = _weighted_total(problem, quantity)
        value = cells.as_derived(head).value
        found = Derived(value, lambda: from_masses(problem, cells, quantity, head, value, "countable.expectation"))
    else:

        def joint(possible: Problem) -> tuple[Formula, Derived[sp.Expr]]:
            inside = problem.show(quantity) * function("indicator", problem.show(problem.condition))
            name = problem.unconditioned.head("E", inside)
            return name, _weighted_total(possible, quantity).as_derived(name, rule="countable.expectation")

        found = conditional_sum(problem, head, joint, "countable.conditional_mean")
    if found.value is sp.nan:
        raise Undefined("countable.no_mean", quantity=problem.show(quantity))
    return found


def factorial_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(X(X − 1)(X − 2)⋯) of a named count as one series, which is shorter than those of its powers."""
    variables, order = variables_in(quantity), len(quantity.args)
    if problem.has_evidence or len(variables) != 1 or order < 3 or not are_independent_counts(variables):
        return None
    is_falling = quantity == sp.Mul(*(variables[0] - place for place in range(order)))
    return mean_by_sum(problem, quantity) if is_falling else None


def total_of_mass_function(law: Mass, ranges: Assumptions) -> Derived[sp.Expr]:
    """The total of a mass function that may not be normalised yet."""
    cells = [LatticeCell(law.region, law.formula, sp.Tuple(), tuple(law.variables)[::-1])]
    head = Operator("sum", applied("p", *law.variables), None, listed(law.variables))
    found = CellTotal(cells, LatticeSummer(ranges).sum_cells(cells), ranges).as_derived(
        head, rule="countable.total_mass"
    )
    # The equation that follows repeats the total.
    return Derived(found.value, lambda: (said for said in found.steps if said.role is not Role.SUMMARY))
