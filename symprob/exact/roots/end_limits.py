"""One-sided limits at the end of an interval. Those that sympy finds are tested against balls."""

import sympy as sp
from flint import arb

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.constants import is_infinite
from symprob.exact.precision import working_precision
from symprob.exact.roots.deciding import sign_of

_NEAR, _NEARER = 2**20, 2**60


def is_singular(value: sp.Expr) -> bool:
    """Whether the value has an infinite, undefined or oscillating part."""
    return bool(value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.AccumBounds))


def limit_at(expression: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, ranges: Assumptions) -> sp.Expr:
    """The limit as `x` tends to `end` from above (`side` 1) or from below (-1); it may be infinite."""
    if not is_infinite(end) and not is_singular(value := expression.xreplace({x: end})):
        return value
    failure = Unsolved("roots.no_limit", expression=expression, variable=x, end=end)
    if expression.has(sp.Indexed):
        raise failure
    # Which way a logarithm pulls depends on the sign of its coefficient.
    directions: set[int | None] = set()
    for term in sp.Add.make_args(expression):
        coefficient, function = term.as_independent(x, as_Add=False)
        if is_singular(function.xreplace({x: end})):
            sign = sign_of(coefficient, ranges) if isinstance(function, sp.log) else None
            directions.add(-sign if sign and function.args[0].xreplace({x: end}) == 0 else None)
    if directions in ({1}, {-1}) and not is_infinite(end):
        return sp.oo if directions == {1} else -sp.oo
    t = sp.Dummy(positive=True)
    moved = expression.xreplace({x: -side * t if is_infinite(end) else end + side / t})
    typed = {symbol: ranges.typed(symbol) for symbol in moved.free_symbols - {t}}
    try:
        found = sp.limit(moved.xreplace(typed), t, sp.oo).xreplace({new: old for old, new in typed.items()})
    except (NotImplementedError, ValueError, TypeError, sp.PoleError, RecursionError):
        found = sp.nan
    found = ranges.refined(found)
    if found.is_Mul and found.has(sp.oo, -sp.oo):
        found = (ranges.sign(found.xreplace({sp.oo: 1, -sp.oo: -1})) or sp.nan) * sp.oo
    points = list(ranges.points(typed, 2))
    if not (points and all(_approaches(moved.xreplace(point), t, found.xreplace(point)) for point in points)):
        raise failure
    return found


def _approaches(expression: sp.Expr, t: sp.Symbol, limit: sp.Expr) -> bool:
    """Whether the values for large `t` bear out a limit that sympy found."""
    with working_precision(512):
        near, nearer = (ball(expression, {t: arb(size)}) for size in (_NEAR, _NEARER))
        if limit in (sp.oo, -sp.oo):
            return bool(nearer > near + 0.1 if limit is sp.oo else nearer < near - 0.1)
        target = ball(limit)
        return bool(abs(nearer - target) < abs(near - target) / 2 + arb(2) ** -100)
