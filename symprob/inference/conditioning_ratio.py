"""The definition of conditional probability: P(A | B) = P(A, B) / P(B)."""

from collections.abc import Callable

import sympy as sp

from symprob.derivation.formula import ClosedForm, Formula, joined_by, quotient, rounded_decimal, show
from symprob.derivation.steps import Chain, Derived, Step, chain, step
from symprob.errors import ImpossibleEvidence
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, conjuncts
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.families.listed_laws import labels_of
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import variables_in
from symprob.thresholds.sums_and_integrals import NORMAL_TABLE_DIGITS


def implies_condition(problem: Problem, event: sp.Basic) -> bool:
    """Whether the event and the condition bound one quantity, and the event is proved to lie inside the condition."""
    bounds = [*conjuncts(event), *conjuncts(problem.condition)]
    if event == problem.condition or not all(bound.is_Relational for bound in bounds):
        return False
    quantity, *others = {side for bound in bounds for side in bound.args if variables_in(side)}
    if others or labels_of(quantity):
        return False
    named = {} if quantity.is_Symbol else {quantity: sp.Dummy(real=True)}
    return problem.ranges.assuming(event.xreplace(named)).holds(problem.condition.xreplace(named)) is True


def _intersection(problem: Problem, event: sp.Basic) -> sp.Basic:
    """The event and the condition together; for one variable, without the bounds that others imply."""
    both = all_of([event, problem.condition])
    if len(both.free_symbols) > 1 or not all(bound.is_Relational for bound in conjuncts(both)):
        return both
    return all_of(without_implied_bounds(tuple(conjuncts(both)), Assumptions()))


def ratio_line(
    problem: Problem, head: Formula, joint: Formula, numerator: sp.Expr, divisor: sp.Expr, value: sp.Expr
) -> Chain:
    """`joint` over the probability of the condition, and then their values if each is one finite formula."""
    is_plain = all(is_finite_throughout(part) and not part.has(sp.Piecewise) for part in (numerator, divisor))
    numbers = [quotient(numerator, divisor)] if is_plain else []
    ratio = joint / problem.unconditioned.head("P", problem.condition)
    if is_plain and is_number(value) and value.has(sp.erf):
        # The table has given both probabilities as decimals.
        above, below, result = (_as_in_table(part) for part in (numerator, divisor, value))
        exact = ClosedForm(numbers[0], value) if numerator.has(sp.erf) and divisor.has(sp.erf) else numbers[0]
        return chain(head, ratio, *([] if value.has(sp.erfinv) else [exact]), above / below, result)
    return chain(head, ratio, *numbers, value)


def _as_in_table(chance: sp.Expr) -> Formula:
    return show(chance) if chance.is_Rational else rounded_decimal(chance, NORMAL_TABLE_DIGITS)


def conditioning_ratio(
    problem: Problem, event: sp.Basic, head: Formula, divide: Callable[[sp.Expr, sp.Expr], sp.Expr]
) -> Derived[sp.Expr]:
    """The probability of the event given the problem's condition. `divide` gives the quotient its simplest form."""
    condition, before = problem.condition, problem.unconditioned
    evidence = before.solve(ProbabilityOf(condition))
    if evidence.value == 0:
        raise ImpossibleEvidence(problem.show(condition))
    is_inside = implies_condition(problem, event)
    both = before.solve(ProbabilityOf(event if is_inside else _intersection(problem, event)))
    value = divide(both.value, evidence.value)

    def last() -> Step:
        shown = [problem.show(event), problem.show(condition)]
        joint = before.head("P", joined_by("comma", shown[:1] if is_inside else shown))
        line = ratio_line(problem, head, joint, both.value, evidence.value, value)
        if is_inside:
            return step("inference.event_inside", line, event=shown[0], given=shown[1])
        return step("continuous.ratio", line)

    return Derived(value, lambda: [evidence, both, last()])
