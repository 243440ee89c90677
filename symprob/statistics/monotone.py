"""Targets that are monotone functions of a parameter, whose intervals and tests are those of the parameter."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite, maximum, minimum
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import compare
from symprob.exact.roots import monotone_root
from symprob.exact.roots.end_limits import limit_at

_INVERSES = {sp.exp: sp.log, sp.log: sp.exp, sp.erf: sp.erfinv, sp.atan: sp.tan}
_SMOOTH = (*_INVERSES, sp.erfc, sp.Add, sp.Mul, sp.Pow)


def coefficients_if_linear(expression: sp.Expr, unknowns: Sequence[sp.Symbol]) -> list[sp.Expr] | None:
    """The coefficient of each unknown, if the expression is linear in them."""
    if not expression.is_polynomial(*unknowns):
        return None
    coefficients = [sp.expand(expression.diff(x)) if expression.has(x) else sp.S.Zero for x in unknowns]
    return None if sp.Tuple(*coefficients).has(*unknowns) else coefficients


def without_outer_functions(target: sp.Expr, unknowns: Sequence[sp.Symbol]) -> sp.Expr:
    """The target with its outer functions stripped, such as a - b for exp(a - b).

    Stripping stops at a part that is linear in the unknowns, or has them in more than one of its arguments.
    """
    holding = [part for part in target.args if part.has(*unknowns)]
    if len(holding) != 1 or not isinstance(holding[0], sp.Expr) or coefficients_if_linear(target, unknowns) is not None:
        return target
    return without_outer_functions(holding[0], unknowns)


@dataclass(frozen=True)
class Monotone:
    """A continuous, strictly monotone function of `x` between `low` and `high`."""

    function: sp.Expr
    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    rising: bool
    ranges: Assumptions

    @property
    def is_linear(self) -> bool:
        return coefficients_if_linear(self.function, [self.x]) is not None

    def at(self, value: sp.Expr) -> sp.Expr:
        """The function's value or, at an end of its interval and beyond, its limit there."""
        if self.is_linear and not is_infinite(value):
            return self.function.xreplace({self.x: value})
        for end, sign, side in ((self.low, "<=", 1), (self.high, ">=", -1)):
            if value == end or (value.is_number and compare(value, sign, end) is sp.true):
                if self.is_linear and is_infinite(end):
                    return end if self.rising else -end
                return limit_at(self.function, self.x, end, side, self.ranges)
        return self.function.xreplace({self.x: value})

    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and the greatest value that it approaches."""
        first, last = self.at(self.low), self.at(self.high)
        return (first, last) if self.rising else (last, first)

    def inverse(self, value: sp.Expr) -> sp.Expr:
        """The x at which the function has this value, which must be one that it takes."""
        inside = self.ranges.inside(self.x, self.low, self.high)
        if (found := solved_for(self.x, self.function, value, inside)) is not None:
            return found
        return monotone_root(self.function - value, self.x, sp.Interval.open(self.low, self.high), self.ranges)


def monotone(function: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> Monotone | None:
    """The function with its direction, if it is proved smooth and strictly monotone between the ends."""
    inside = ranges.inside(x, low, high)
    for node in (node for node in sp.preorder_traversal(function) if node.args and node.has(x)):
        if not isinstance(node, _SMOOTH):
            return None
        is_polynomial = node.is_Pow and node.exp.is_Integer and node.exp > 0
        if (node.is_Pow or isinstance(node, sp.log)) and not is_polynomial:
            allowed = (1, -1) if node.is_Pow and node.exp.is_Integer else (1,)
            if inside.sign(node.args[0]) not in allowed:
                return None
    slope = derivative(function, x)
    direction = inside.sign(slope) or inside.sign(factored_fraction(slope))
    return Monotone(function, x, low, high, direction == 1, ranges) if direction else None


def monotone_in_range(function: sp.Expr, x: sp.Symbol, ranges: Assumptions) -> Monotone | None:
    """The function as a `Monotone` over the whole range of x, if it is proved to be one."""
    span = ranges.interval(x)
    return monotone(function, x, span.inf, span.sup, ranges.without(x)) if isinstance(span, sp.Interval) else None


def solved_for(x: sp.Symbol, function: sp.Expr, value: sp.Expr, ranges: Assumptions) -> sp.Expr | None:
    """The x at which a function has a value, if undoing its operations one at a time leads to just one."""
    if function == x:
        return value
    holding = [part for part in function.args if part.has(x)]
    if len(holding) != 1:
        numerator, denominator = factored_fraction(function).as_numer_denom()
        gap = sp.expand(numerator - value * denominator)
        slope = coefficients_if_linear(gap, [x])
        rest = gap.xreplace({x: 0})
        return -rest / slope[0] if slope and slope[0] != 0 and (ranges.sign(slope[0]) or ranges.sign(rest)) else None
    if function.is_Add or function.is_Mul:
        others = function.func(*(part for part in function.args if part != holding[0]))
        if function.is_Mul and not (ranges.sign(others) or ranges.sign(value)):
            return None
        return solved_for(x, holding[0], value - others if function.is_Add else value / others, ranges)
    if function.is_Pow and function.exp.has(x):
        return solved_for(x, function.exp, sp.log(value) / sp.log(function.base), ranges)
    if function.is_Pow and (function.exp == -1 or -1 not in ranges.signs(function.base)):
        return solved_for(x, function.base, value ** (1 / function.exp), ranges)
    return solved_for(x, holding[0], _INVERSES[function.func](value), ranges) if function.func in _INVERSES else None


def as_function_of(
    target: sp.Expr, parameter: sp.Expr, domain: sp.Interval, unknowns: Sequence[sp.Symbol], ranges: Assumptions
) -> Monotone | None:
    """The target as a monotone function of a parameter in `domain`, which is itself a function of the unknowns."""
    y = sp.Dummy("y", positive=True) if domain.inf == 0 else sp.Dummy("y", real=True)
    if target == parameter:
        return Monotone(y, y, domain.inf, domain.sup, True, ranges)
    used, low, high = [x for x in unknowns if parameter.has(x)], domain.inf, domain.sup
    function = target.xreplace({parameter: y})
    try:
        if len(used) == 1 and (inner := monotone_in_range(parameter, used[0], ranges)):
            low, high = inner.ends()
        if function.has(*unknowns):
            inner_value = solved_for(used[0], parameter, y, ranges)
            function = target if inner_value is None else sp.powdenest(target.xreplace({used[0]: inner_value}))
        if function.has(*unknowns):
            function = factored_fraction(sp.expand_log(function))
    except Unsolved:
        return None
    return None if function.has(*unknowns) else monotone(function, y, low, high, ranges.without(*unknowns))


def range_of(target: sp.Expr, unknowns: Sequence[sp.Symbol], ranges: Assumptions) -> tuple[sp.Expr, sp.Expr]:
    """Bounds on a target: from its limits if it is monotone or a sum of monotone terms, else from its sign."""
    used = [x for x in unknowns if target.has(x)]
    if len(used) == 1 and (function := monotone_in_range(target, used[0], ranges)):
        return function.ends()
    signs = ranges.signs(target)
    if target.is_Add and len(used) > 1:
        ends = [range_of(term, used, ranges) if term.has(*used) else (term, term) for term in target.args]
        low, high = sp.Add(*(low for low, _ in ends)), sp.Add(*(high for _, high in ends))
        return (low if -1 in signs else maximum(low, 0)), (high if 1 in signs else minimum(high, 0))
    high = sp.S.Zero if 1 not in signs else sp.S.One if ranges.holds(compare(target, "<=", 1)) else sp.oo
    return (-sp.oo if -1 in signs else sp.S.Zero), high
