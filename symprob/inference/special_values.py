"""Values of the symbols at which a general formula fails, as 1/p does at 0. The question is asked again at each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import flat_piecewise
from symprob.exact.equations import Solution
from symprob.exact.logic import any_of, negation
from symprob.exact.zeros import boundary_values, equations_of, most_general_values, symbol_zeros, value_at_solution
from symprob.model.open_moments import open_moments
from symprob.model.problem import Problem
from symprob.model.variables import variables_in
from symprob.thresholds.model import MOST_SPECIAL_VALUES

Solver = Callable[..., Derived[Any]]


def _singular_values(value: sp.Expr, ranges: Assumptions, symbols: set[sp.Symbol]) -> Iterator[Solution]:
    """Values of the symbols at which the formula divides by zero, or takes its logarithm or gamma function."""
    divisors = {power.base for power in value.atoms(sp.Pow) if -1 in ranges.signs(power.exp)}
    divisors |= {function.args[0] for function in value.atoms(sp.log, sp.gamma)}
    divisors |= {factorial.args[0] + 1 for factorial in value.atoms(sp.factorial)}
    for divisor in sp.ordered(divisors):
        if divisor.free_symbols and divisor.free_symbols <= symbols:
            # A zero that is not found leaves the formula with no value there, which is never a false one.
            with suppress(Unsolved):
                yield from (
                    at
                    for at in symbol_zeros(divisor, ranges)
                    if at and value_at_solution(value, at).has(sp.nan, sp.zoo)
                )


def _vanishing_bases(problem: Problem, arguments: Sequence[sp.Basic]) -> Iterator[Solution]:
    """Values of the parameters at which a random power has the base 0, which a formula may have cancelled."""
    for power in sp.ordered(sp.Tuple(*arguments).atoms(sp.Pow)):
        if power.base.free_symbols and not variables_in(power.base) and variables_in(power.exp):
            parameters = {symbol for variable in problem.variables(power.exp) for symbol in variable.law.free_symbols}
            if power.base.free_symbols <= parameters:
                with suppress(Unsolved):
                    yield from filter(None, symbol_zeros(power.base, problem.ranges))


def _parameter_ends(problem: Problem, arguments: Sequence[sp.Basic]) -> list[Solution]:
    """The ends of the parameters' ranges, where a variable may be constant and lose outcomes that were in the way."""
    parameters = {symbol for variable in problem.variables(*arguments) for symbol in variable.law.free_symbols}
    return most_general_values(boundary_values(problem.ranges.about(*parameters), problem.ranges))


def refusing_special_values(solve: Solver) -> Solver:
    """The solver of a question whose value cannot be in pieces: it is undefined only if no end makes it defined."""

    def solved(problem: Problem, *arguments: sp.Basic) -> Derived[Any]:
        try:
            return solve(problem, *arguments)
        except Undefined:
            for end in _parameter_ends(problem, arguments)[:MOST_SPECIAL_VALUES]:
                there, changed = problem.substituted(end, *arguments)
                try:
                    solved(there, *changed)
                except Undefined:
                    continue
                raise Unsolved("inference.defined_only_if", condition=equations_of(end)) from None
            raise

    return solved


def with_special_values(solve: Solver, points: Sequence[sp.Basic]) -> Solver:
    """The solver with a piece for each special value. The `points` of a density have none."""

    def solved(problem: Problem, *arguments: sp.Basic) -> Derived[Any]:
        try:
            general = solve(problem, *arguments)
        except Undefined as error:
            found = with_special_cases(Derived(sp.nan), _parameter_ends(problem, arguments), problem, arguments, solved)
            if found.value is sp.nan:
                raise error from None
            return found
        if not isinstance(general.value, sp.Expr):
            return general
        # The question cannot be asked again at a value of an open moment.
        symbols = general.value.free_symbols - {*points, *open_moments(general.value)}
        singular = [*_singular_values(general.value, problem.ranges, symbols), *_vanishing_bases(problem, arguments)]
        return with_special_cases(general, most_general_values(singular), problem, arguments, solved)

    return solved


def _is_same(first: sp.Expr, second: sp.Expr) -> bool:
    """Whether two formulas are equal as they stand, or once their exponentials are multiplied out."""
    return bool(first == second or (first.has(sp.exp) and second.has(sp.exp) and sp.expand_mul(first - second) == 0))


def with_special_cases(
    general: Derived[sp.Expr], special: list[Solution], problem: Problem, arguments: Sequence[sp.Basic], solve: Solver
) -> Derived[sp.Expr]:
    """The general value, after those at the special values. It is stated only away from any that stay unsolved."""
    answers: dict[sp.Basic, Derived[sp.Expr]] = {}
    unsolved = list(map(equations_of, special[MOST_SPECIAL_VALUES:]))
    for values in special[:MOST_SPECIAL_VALUES]:
        condition = equations_of(values)
        there, changed = problem.substituted(values, *arguments)
        if any(part.has(sp.zoo) for part in changed):
            continue
        try:
            found = solve(there, *changed)
        except Undefined:
            continue
        except Unsolved:
            # Given Y = y, that the formula has no value at some y needs no saying.
            if not any(equation.rhs in values for equation in problem.condition.atoms(sp.Eq)):
                unsolved.append(condition)
        else:
            if not _is_same(found.value, value_at_solution(general.value, values)):
                answers[condition] = found
        problem = problem.assuming(negation(condition))
    if not answers and (general.value is sp.nan or not unsolved):
        return general
    pieces = [(found.value, condition) for condition, found in answers.items()]
    value = flat_piecewise([*pieces, (general.value, negation(any_of(unsolved)) if unsolved else sp.true)])
    return Derived(value, lambda: _case_steps(general, answers, unsolved))


def _case_steps(
    general: Derived[sp.Expr], answers: dict[sp.Basic, Derived[sp.Expr]], unsolved: list[sp.Basic]
) -> Iterator[Step | Derived[Any]]:
    yield general
    for condition, found in answers.items():
        rule = "inference.defined_only_at" if general.value is sp.nan else "inference.special_value"
        yield from (step(rule, condition=condition), found)
        if len(answers) > 1:
            yield step("inference.value_there", show(found.value), condition=condition)
    if unsolved:
        yield step("inference.except_at", condition=any_of(unsolved))
