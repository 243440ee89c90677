"""A limit in each case of the other symbols, as one answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived, Step, step
from symprob.errors import SymprobError, Undefined, Unsolved
from symprob.estimation.case_analysis import (
    SolvedCase,
    Values,
    essential_conditions,
    join_cases,
    separating_condition,
    split_into_cases,
)
from symprob.estimation.convergence.formula_limits import GrowingSymbol, NoExpansion
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided, flat_piecewise
from symprob.exact.logic import all_of, conjuncts, negation, strictly
from symprob.exact.roots.end_limits import is_singular
from symprob.model.problem import Problem

Method = Callable[..., Derived[Any]]
"""Takes a problem, the growth of its symbol and some expressions."""
Outcome = SolvedCase[Derived[Any] | SymprobError]


def outcomes(problem: Problem, n: sp.Symbol, parts: Sequence[sp.Basic], method: Method) -> list[Outcome]:
    """What the method gives, or why it gives nothing, in each case that it has to tell apart."""

    def argue(ranges: Assumptions, values: Values) -> Derived[Any] | SymprobError:
        there, changed = problem.substituted(values, *parts)
        there = replace(there, ranges=ranges.assuming(*there.ranges.about(n)))
        try:
            return method(there, GrowingSymbol(n, ranges), *changed)
        except (Undefined, Unsolved) as failure:
            if isinstance(failure, Undecided):
                raise
            return failure

    try:
        return split_into_cases(
            argue, GrowingSymbol.within(n, problem.ranges).ranges, on=lambda c: not c.atoms(sp.Dummy)
        )
    except Undecided:
        raise NoExpansion(problem.show(parts[0])) from None


def case_steps(cases: Sequence[Outcome]) -> Iterator[Step | Derived[Any]]:
    for case in cases:
        conditions = essential_conditions(case.conditions, case.ranges)
        if isinstance(case.result, Derived):
            yield from [step("maximum.case", condition=all_of(conditions))] if conditions else []
            yield case.result
        elif isinstance(case.result, Undefined):
            yield step("convergence.none_if", condition=all_of(conditions))


def in_cases(problem: Problem, n: sp.Symbol, target: sp.Basic, method: Method) -> Derived[sp.Expr]:
    """A number in pieces. It is not stated at a special value of a symbol at which the method fails."""
    cases = outcomes(problem, n, [target], method)
    solved = [case.giving(case.result.value) for case in cases if isinstance(case.result, Derived)]
    unsolved = [case for case in cases if isinstance(case.result, Unsolved)]
    general = [case for case in unsolved if not any(isinstance(part, sp.Eq) for part in case.conditions)]
    if general or not solved:
        failure = (general or unsolved or cases)[0].result
        assert isinstance(failure, SymprobError)
        raise failure
    ranges = GrowingSymbol.within(n, problem.ranges).ranges
    known = [*solved, *(case.giving(sp.nan) for case in cases if isinstance(case.result, Undefined))]
    finite = [case for case in known if not is_singular(case.result)]
    value = join_cases(finite, ranges) if finite else solved[0].result
    for odd in dict.fromkeys(case.result for case in known if case not in finite and case.result != value):
        own, rivals = sp.sift(known, lambda case, odd=odd: case.result == odd, binary=True)
        value = flat_piecewise([(odd, separating_condition(own, rivals, ranges)), (value, sp.true)])
    if unsolved:
        value = flat_piecewise([(value, negation(separating_condition(unsolved, known, ranges)))])
    return Derived(value, lambda: case_steps(cases))


def inside_ranges(problem: Problem, n: sp.Symbol) -> Derived[Problem]:
    """The problem without the ends of its real parameters' ranges, at which a law degenerates."""
    weak = GrowingSymbol.within(n, problem.ranges).ranges.conditions
    real = [c for c in weak if c.free_symbols and not any(symbol.is_integer for symbol in c.free_symbols)]
    strict = [part for c in real for part in conjuncts(strictly(c)) if not problem.ranges.holds(part)]
    inner = problem.assuming(*strict)
    if not strict or inner.ranges.empty:
        return Derived(problem)
    return Derived(inner, lambda: [step("convergence.interior", condition=all_of(strict))])
