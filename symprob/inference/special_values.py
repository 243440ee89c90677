"""Values of the symbols at which a general formula fails, as 1/p does at 0. The question is asked again at each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp

from symprob.derivation.formula import show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact import roots
from symprob.exact.equations import Solution
from symprob.exact.logic import all_of, any_of, compare, negation, strictly, substituted
from symprob.exact.ranges import Ranges
from symprob.model.problem import Problem
from symprob.thresholds.model import MOST_SPECIAL_VALUES

Solver = Callable[..., Derived[Any]]


def equations_of(values: Solution) -> sp.Basic:
    """The condition that the symbols have these values."""
    return all_of(compare(symbol, "==", value) for symbol, value in values.items())


def _value_at(formula: sp.Expr, values: Solution) -> sp.Expr:
    """The formula at these values. sympy raises where it would have to compare or divide what has no value."""
    try:
        return substituted(formula, values)
    except (TypeError, ValueError, ZeroDivisionError):
        return sp.nan


def _ranges_at(ranges: Ranges, values: Solution) -> Ranges:
    return Ranges().assuming(*(substituted(condition, values) for condition in ranges.conditions))


def zero_condition(expression: sp.Expr, ranges: Ranges) -> sp.Basic:
    """The equation that makes the expression 0, solved for a symbol if it is linear in one."""
    root = _linear_root(expression, ranges)
    return equations_of(root) if root else compare(expression, "==", 0)


def zeros(expression: sp.Expr, ranges: Ranges) -> Iterator[Solution]:
    """Values of the symbols that cover all the expression's zeros in the ranges; `Unsolved` if some may be missing."""
    possible = ranges.signs(expression)
    if possible == {0} or expression.has(sp.nan, sp.zoo):
        yield {}
    elif 0 in possible:
        for factor in sp.Mul.make_args(sp.numer(sp.factor(expression))):
            base = factor.base if factor.is_Pow else factor
            yield from _zeros_of_factor(base, ranges) if 0 in ranges.signs(base) else ()


def _zeros_of_factor(factor: sp.Expr, ranges: Ranges) -> Iterator[Solution]:
    edges = [c for c in ranges.about(*factor.free_symbols) if strictly(c) != c and _linear_root(c.lhs - c.rhs, ranges)]
    if 0 not in ranges.assuming(*map(strictly, edges)).signs(factor):
        for end in _boundary_values(edges, ranges):
            for more in zeros(_value_at(factor, end), _ranges_at(ranges, end)):
                yield {symbol: value.xreplace(more) for symbol, value in end.items()} | more
    elif root := _linear_root(factor, ranges):
        yield from [root] if _is_possible(root, ranges) else []
    elif len(factor.free_symbols) == 1:
        (symbol,) = factor.free_symbols
        found = ({symbol: root} for root in roots.real_roots(factor, symbol, ranges.interval(symbol), ranges))
        yield from (root for root in found if _is_possible(root, ranges))
    else:
        raise Unsolved("finite.depends_on_zero", gap=factor)


def _linear_root(expression: sp.Expr, ranges: Ranges) -> Solution | None:
    """The zero as a value for one symbol, if the expression is linear in it with a slope that is never zero."""
    for symbol in sorted(expression.free_symbols, key=lambda s: (bool(s.is_integer), s.name)):
        if not expression.is_polynomial(symbol):
            continue
        slope = expression.diff(symbol)
        if not slope.has(symbol) and 0 not in ranges.signs(slope):
            root = sp.expand(-expression.xreplace({symbol: 0}) / slope)
            if not symbol.is_integer or root.is_integer or root.is_Rational:
                return {symbol: root}
    return None


def _boundary_values(edges: Sequence[sp.Basic], ranges: Ranges) -> list[Solution]:
    """The values at which one of these weak inequalities becomes an equation."""
    found = (_linear_root(edge.lhs - edge.rhs, ranges) for edge in edges if strictly(edge) != edge)
    return [end for end in found if end and _is_possible(end, ranges)]


def _is_possible(values: Solution, ranges: Ranges) -> bool:
    if any(symbol.is_integer and value.is_Rational and not value.is_Integer for symbol, value in values.items()):
        return False
    return not _ranges_at(ranges, values).empty


def distinct(found: Iterable[Solution]) -> list[Solution]:
    """The values, less those that repeat others or are special cases of them."""
    kept: list[Solution] = []
    for values in sorted(found, key=len):
        if not any(earlier.items() <= values.items() for earlier in kept):
            kept.append(values)
    return kept


def _singular_values(value: sp.Expr, ranges: Ranges, symbols: set[sp.Symbol]) -> Iterator[Solution]:
    """Values of the symbols at which the formula divides by zero, or takes its logarithm or gamma function."""
    divisors = {power.base for power in value.atoms(sp.Pow) if -1 in ranges.signs(power.exp)}
    divisors |= {function.args[0] for function in value.atoms(sp.log, sp.gamma)}
    divisors |= {factorial.args[0] + 1 for factorial in value.atoms(sp.factorial)}
    for divisor in sp.ordered(divisors):
        if divisor.free_symbols and divisor.free_symbols <= symbols:
            # A zero that is not found leaves the formula with no value there, which is never a false one.
            with suppress(Unsolved):
                yield from (at for at in zeros(divisor, ranges) if at and _value_at(value, at).has(sp.nan, sp.zoo))


def _parameter_ends(problem: Problem, arguments: Sequence[sp.Basic]) -> list[Solution]:
    """The ends of the parameters' ranges, where a variable may be constant and lose outcomes that were in the way."""
    parameters = {symbol for variable in problem.variables(*arguments) for symbol in variable.law.free_symbols}
    return distinct(_boundary_values(problem.ranges.about(*parameters), problem.ranges))


def in_one_piece(solve: Solver) -> Solver:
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


def in_pieces(solve: Solver, points: Sequence[sp.Basic]) -> Solver:
    """The solver with a piece for each special value. The `points` of a density have none."""

    def solved(problem: Problem, *arguments: sp.Basic) -> Derived[Any]:
        try:
            general = solve(problem, *arguments)
        except Undefined as error:
            found = _with_special_cases(
                Derived(sp.nan), _parameter_ends(problem, arguments), problem, arguments, solved
            )
            if found.value is sp.nan:
                raise error from None
            return found
        if not isinstance(general.value, sp.Expr) or not general.value.free_symbols:
            return general
        singular = _singular_values(general.value, problem.ranges, general.value.free_symbols - set(points))
        return _with_special_cases(general, distinct(singular), problem, arguments, solved)

    return solved


def _with_special_cases(
    general: Derived[sp.Expr], special: list[Solution], problem: Problem, arguments: Sequence[sp.Basic], solve: Solver
) -> Derived[sp.Expr]:
    """The general value, after those at the special values. It is stated only away from any that stay unsolved."""
    answers: dict[sp.Basic, Derived[sp.Expr]] = {}
    unsolved = list(map(equations_of, special[MOST_SPECIAL_VALUES:]))
    for values in special[:MOST_SPECIAL_VALUES]:
        condition = equations_of(values)
        there, changed = problem.substituted(values, *arguments)
        try:
            found = solve(there, *changed)
        except Undefined:
            continue
        except Unsolved:
            unsolved.append(condition)
        else:
            if found.value != _value_at(general.value, values):
                answers[condition] = found
        problem = problem.assuming(negation(condition))
    if not answers and (general.value is sp.nan or not unsolved):
        return general
    pieces = [(found.value, condition) for condition, found in answers.items()]
    value = flattened([*pieces, (general.value, negation(any_of(unsolved)) if unsolved else sp.true)])

    def working() -> Iterator[Step | Derived[Any]]:
        yield general
        for condition, found in answers.items():
            rule = "inference.defined_only_at" if general.value is sp.nan else "inference.special_value"
            yield from (step(rule, condition=condition), found)
            if len(answers) > 1:
                yield step("inference.value_there", show(found.value), condition=condition)
        if unsolved:
            yield step("inference.except_at", condition=any_of(unsolved))

    return Derived(value, working)


def flattened(pieces: list[tuple[sp.Expr, sp.Basic]]) -> sp.Expr:
    """One `Piecewise` of values that may be in pieces themselves."""
    rows = []
    for value, condition in pieces:
        inner = value.args if isinstance(value, sp.Piecewise) else [(value, sp.true)]
        rows += [(piece, all_of([condition, test])) for piece, test in inner]
    return sp.Piecewise(*rows)
