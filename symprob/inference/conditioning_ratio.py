"""The definition of conditional probability: P(A | B) = P(A, B) / P(B)."""

from collections.abc import Callable

import sympy as sp

from symprob.derivation.formula import Formula, joined_by, quotient
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import ImpossibleEvidence
from symprob.exact.logic import all_of
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem


def conditioning_ratio(
    problem: Problem, event: sp.Basic, head: Formula, divide: Callable[[sp.Expr, sp.Expr], sp.Expr]
) -> Derived[sp.Expr]:
    """The probability of the event given the problem's condition. `divide` gives the quotient its simplest form."""
    condition, before = problem.condition, problem.unconditioned
    evidence = before.solve(ProbabilityOf(condition))
    if evidence.value == 0:
        raise ImpossibleEvidence(problem.show(condition))
    both = before.solve(ProbabilityOf(all_of([event, condition])))
    value = divide(both.value, evidence.value)

    def last() -> Step:
        formula = before.head("P", joined_by("comma", map(problem.show, (event, condition)))) / before.head(
            "P", condition
        )
        in_pieces = sp.Tuple(both.value, evidence.value).has(sp.Piecewise)
        numbers = [] if in_pieces else [quotient(both.value, evidence.value)]
        return step("continuous.ratio", chain(head, formula, *numbers, value))

    return Derived(value, lambda: [evidence, both, last()])
