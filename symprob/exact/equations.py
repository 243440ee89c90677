"""All the real solutions of a system of equations, by elimination."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.errors import Invalid, Unsolved
from symprob.exact import roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_negative, is_positive
from symprob.exact.derivative import derivative
from symprob.exact.logic import compare
from symprob.exact.tails import Tail, with_tail_inverted

Solution = dict[sp.Symbol, sp.Expr]


def real_solutions(equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], ranges: Assumptions) -> list[Solution]:
    """The common zeros of the expressions. Where they are not isolated, the earliest unknowns are left free.

    Solutions outside the ranges, or at which a denominator vanishes, may be among them.

    >>> a, b = sp.symbols("a b", real=True)
    >>> [(found[a], found[b]) for found in real_solutions([a + b - 3, a * b - 2], [a, b], Assumptions())]
    [(1, 2), (2, 1)]
    """
    found: list[Solution] = []
    for solution in _eliminate(list(equations), {}, {unknown: rank for rank, unknown in enumerate(unknowns)}, ranges):
        if solution not in found and not any(value.has(sp.nan, sp.zoo) for value in solution.values()):
            found.append(solution)
    return found


def rational_normal_form(expression: sp.Expr) -> sp.Expr:
    """The expression multiplied out, over one denominator if it has any."""
    if expression.is_Atom:
        return expression
    divides = any(is_negative(power.exp) and power.base.free_symbols for power in expression.atoms(sp.Pow))
    return sp.cancel(expression) if divides else sp.expand(expression)


def _with_function_inverted(equation: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """f(u) = c rewritten as u = f⁻¹(c), where f is a distribution's tail probability, erf or exp."""
    if not equation.has(sp.erf, sp.exp, Tail) or not equation.free_symbols:
        return equation
    if (inverted := with_tail_inverted(equation, *equation.free_symbols)) is not None:
        return inverted
    constant, rest = sp.expand_mul(equation).as_independent(*equation.free_symbols, as_Add=True)
    scale, function = rest.as_independent(*equation.free_symbols, as_Add=False)
    if isinstance(function, sp.erf) and ranges.sign(scale**2 - constant**2) == 1:
        return function.args[0] - sp.erfinv(-constant / scale)
    if isinstance(function, sp.exp) and ranges.sign(scale * constant) == -1:
        return function.exp - sp.log(-constant / scale)
    return equation


def _with_binomials_expanded(equation: sp.Expr) -> sp.Expr:
    """The equation with each binomial coefficient C(n, 2), C(n, 3), ... as a polynomial."""
    return equation.xreplace({c: sp.expand_func(c) for c in equation.atoms(sp.binomial) if c.args[1].is_Integer})


def _with_value(solved: Solution, unknown: sp.Symbol, value: sp.Expr) -> Solution:
    step = {unknown: rational_normal_form(value)}
    return {
        u: v if v.is_Rational or not v.has(unknown) else rational_normal_form(v.xreplace(step))
        for u, v in solved.items()
    } | step


def _eliminate(
    pending: list[sp.Expr], solved: Solution, rank: dict[sp.Symbol, int], ranges: Assumptions
) -> Iterator[Solution]:
    """Gaussian elimination of the unknowns that have constant coefficients, and then a split on what is left."""
    while pending:
        nonlinear, before = [], len(solved)
        for equation in pending:
            equation = _with_binomials_expanded(equation.xreplace(solved))
            equation = sp.numer(rational_normal_form(_with_function_inverted(equation, ranges)))
            present = sorted(equation.free_symbols & rank.keys(), key=rank.__getitem__, reverse=True)
            if equation.has(sp.nan, sp.zoo) or (not present and not _vanishes(equation, ranges)):
                return
            pivot = next((u for u in present if rank.keys().isdisjoint(derivative(equation, u).free_symbols)), None)
            if pivot is not None:
                solved = _with_value(solved, pivot, -equation.xreplace({pivot: 0}) / derivative(equation, pivot))
            elif present:
                nonlinear.append(equation)
        pending = nonlinear
        if nonlinear and len(solved) == before:
            yield from _split_on_simplest(nonlinear, solved, rank, ranges)
            return
    yield solved


def _vanishes(constant: sp.Expr, ranges: Assumptions) -> bool:
    """Whether an equation with no unknown left holds; an error if that depends on other symbols."""
    possible = ranges.signs(constant)
    if possible == {0} or 0 not in possible:
        return 0 in possible
    if constant.is_number:
        raise Unsolved("constants.equation", equation=sp.Eq(constant, 0, evaluate=False))
    raise Invalid("constants.pinned", symbol=min(constant.free_symbols, key=str))


def _where_real(equation: sp.Expr, ranges: Assumptions) -> Assumptions:
    """The ranges in which no fractional power in the equation has a negative base."""
    fractional = (power for power in equation.atoms(sp.Pow) if power.exp.is_Rational and not power.exp.is_Integer)
    return ranges.assuming(*(compare(power.base, ">=", 0) for power in fractional if power.free_symbols))


def _split_on_simplest(
    nonlinear: list[sp.Expr], solved: Solution, rank: dict[sp.Symbol, int], ranges: Assumptions
) -> Iterator[Solution]:
    """Branch on the simplest equation: by its factors, a linear unknown, its roots, or else a Gröbner basis."""
    equation, *rest = sorted(nonlinear, key=lambda e: (len(e.free_symbols & rank.keys()), sp.count_ops(e)))
    present = sorted(equation.free_symbols & rank.keys(), key=rank.__getitem__, reverse=True)
    factors = [f.base if f.is_Pow and is_positive(f.exp) else f for f in sp.Mul.make_args(sp.factor(equation))]
    factors = [factor for factor in factors if factor.has(*present)]
    possible = [factor for factor in factors if 0 in ranges.signs(factor)]
    if (
        len(possible) != 1
        or len(factors) > 1
        or sp.count_ops(rational_normal_form(possible[0])) < sp.count_ops(equation) - 2
    ):
        for factor in possible:
            yield from _eliminate([factor, *rest], solved, rank, ranges)
    elif linear := next((u for u in present if not derivative(equation, u).has(u)), None):
        slope, constant = equation.diff(linear), equation.xreplace({linear: 0})
        yield from _eliminate(rest, _with_value(solved, linear, -constant / slope), rank, ranges)
        yield from _eliminate([slope, constant, *rest], solved, rank, ranges)
    elif len(present) == 1:
        (unknown,) = present
        interval = _where_real(possible[0], ranges).interval(unknown)
        if not isinstance(interval, sp.Interval):
            interval = ranges.interval(unknown)
        for root in roots.real_roots(possible[0], unknown, interval, ranges):
            yield from _eliminate(rest, _with_value(solved, unknown, root), rank, ranges)
    else:
        polynomial = all(e.is_polynomial(*rank) for e in nonlinear) and len(nonlinear) > 1
        unknowns = sorted(rank, key=rank.__getitem__, reverse=True)
        basis = sp.groebner(nonlinear, *unknowns).exprs if polynomial else nonlinear
        if min(len(e.free_symbols & rank.keys()) for e in basis) > 1:
            raise Unsolved("constants.equation", equation=sp.Eq(equation, 0, evaluate=False))
        yield from _eliminate(list(basis), solved, rank, ranges)
