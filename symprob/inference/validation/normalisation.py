"""The equations that a distribution must satisfy (its mass is 1, its cdf tends to 0 and 1), and a test of them."""

from dataclasses import dataclass

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.branches import BRANCHING, resolve_branches
from symprob.exact.logic import compare, substituted
from symprob.exact.precision import working_precision

_FAR = 200


@dataclass(frozen=True)
class RequiredValue:
    """A value that must equal `wanted`, the steps that state that equation, and the error if it does not."""

    value: sp.Expr
    stated: Derived[None]
    wanted: sp.Expr = sp.S.One
    complaint: str = "laws.total"


def seems_identically_zero(expression: sp.Expr, ranges: Assumptions) -> bool:
    """Whether the expression is zero, or no ball tells it from zero at several points of each of its pieces."""
    possible = ranges.signs(expression)
    if possible == {0} or 0 not in possible:
        return 0 in possible
    symbols = expression.free_symbols
    pieces = [held for held, _ in resolve_branches(expression, ranges, symbols)]
    # Trial points are small, and may all fall in the first piece of a step function or of a curved boundary.
    stepping = sp.Tuple(*expression.atoms(sp.floor, sp.ceiling, sp.Mod, *BRANCHING)).free_symbols & symbols
    pieces += [(compare(symbol, ">", _FAR),) for symbol in stepping]
    points = [point for held in pieces for point in ranges.assuming(*held).points(symbols, 4)]
    with working_precision(128):
        values = [ball(substituted(expression, point)) for point in points]
        if not points or not all(value.is_finite() for value in values):
            raise Unsolved("laws.undecided", value=expression)
        return all(value.contains(0) and abs(value) < 1e-25 for value in values)
