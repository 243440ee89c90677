"""Inverting the outer function of a relation `h(u) < r`, branch by branch where it is not monotone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling, floor, is_positive
from symprob.exact.logic import FLIPPED, SIGNS, compare, negation
from symprob.thresholds.exact import MOST_HALF_TURNS

Conjunction = tuple[sp.Basic, ...]
"""Relations that all hold. Each has a meaning wherever those before it hold."""

_RIGHT_ANGLE = sp.pi / 2


@dataclass(frozen=True)
class MonotoneBranch:
    """A `domain` on which a function is monotone, with values from `low` to `high`; `closed` if it attains them."""

    domain: Conjunction
    rising: bool
    inverse: Callable[[sp.Expr], sp.Expr]
    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    closed: bool = False

    def cases(self, u: sp.Expr, sign: str, value: sp.Expr) -> Iterator[Conjunction]:
        """The cases of `h(u) sign value` on this branch."""
        within, beyond = ("<=", "<") if self.closed else ("<", "<=")
        if 1 in SIGNS[sign]:
            yield (*self.domain, compare(value, beyond, self.low))
        reached = compare(self.low, within, value), compare(value, within, self.high)
        if sp.false not in reached:
            yield (*self.domain, *reached, compare(u, sign if self.rising else FLIPPED[sign], self.inverse(value)))
        if -1 in SIGNS[sign]:
            yield (*self.domain, compare(self.high, beyond, value))


def invert_outer_function(
    outer: sp.Expr, sign: str, value: sp.Expr, x: sp.Symbol, ranges: Assumptions
) -> list[Conjunction] | None:
    """Disjoint cases of `outer sign value`, as relations on the argument of `outer` that holds `x`."""
    flat: list[Conjunction] = []  # where a power is constant, because its base or its exponent is 0
    if outer.is_Pow and not outer.base.has(x):
        base = outer.base
        if 0 in ranges.signs(base):
            heights = ((">", sp.S.Zero), ("==", sp.S.One))
            flat = [(compare(base, "==", 0), compare(outer.exp, s, 0), compare(h, sign, value)) for s, h in heights]
        domain = (compare(base, ">", 0),) if flat else ()
        u, branches = outer.exp * sp.log(base), [MonotoneBranch(domain, True, sp.log, sp.S.Zero)]
    elif outer.is_Pow and not outer.exp.has(x):
        u = outer.base
        if outer.exp.is_even and is_positive(outer.exp):
            root = value ** (1 / outer.exp)
            return parabola_cases(u, sign, value, -root, root)
        branches = list(_power_branches(u, outer.exp))
        if 0 in ranges.signs(outer.exp):
            flat = [(compare(outer.exp, "==", 0), compare(sp.S.One, sign, value))]
    elif isinstance(outer, sp.floor | sp.ceiling):
        return _floor_cases(outer, sign, value)
    elif isinstance(outer, sp.sin | sp.cos | sp.tan):
        u = outer.args[0]
        branches = list(_periodic_branches(outer, ranges))
    elif outer.is_Function and len(outer.args) == 1:
        u = outer.args[0]
        branches = _monotone_branches(outer.func, u)
    else:
        return None
    return [*(case for branch in branches for case in branch.cases(u, sign, value)), *flat] if branches else None


def parabola_cases(u: sp.Expr, sign: str, discriminant: sp.Expr, low: sp.Expr, high: sp.Expr) -> list[Conjunction]:
    """The cases of `q(u) sign 0`, for an upward parabola q whose roots, if it has any, are `low` and `high`."""
    real = compare(discriminant, ">" if sign == "<" else ">=", 0)
    if sign in ("<", "<="):
        return [(real, compare(u, FLIPPED[sign], low), compare(u, sign, high))]
    real = compare(discriminant, ">=" if sign == ">" else ">", 0)
    sides = [(real, compare(u, FLIPPED[sign], low)), (real, compare(u, sign, high))]
    if sign == "==":
        return [*sides, (compare(discriminant, "==", 0), compare(u, "==", (low + high) / 2))]
    return [(negation(real),), *sides]


def _power_branches(u: sp.Expr, exponent: sp.Expr) -> Iterator[MonotoneBranch]:
    zero = sp.S.Zero

    def root(height: sp.Expr) -> sp.Expr:
        # Only a rising power reaches 0, but sympy does not know the exponent's sign.
        return zero if height == 0 else height ** (1 / exponent)

    for rising, side, start in ((True, ">", ">="), (False, "<", ">")):
        if (direction := compare(exponent, side, 0)) is sp.false:
            continue
        negative, parity = (direction, compare(u, "<", 0)), sp.Mod(exponent, 2)
        if exponent.is_integer and not exponent.is_even:
            odd = (*negative, compare(parity, "!=", 0))
            yield MonotoneBranch(odd, rising, lambda r: -((-r) ** (1 / exponent)), high=zero)
        if exponent.is_integer and not exponent.is_odd:
            even = (*negative, compare(parity, "==", 0))
            yield MonotoneBranch(even, not rising, lambda r: -(r ** (1 / exponent)), zero)
        yield MonotoneBranch((direction, compare(u, start, 0)), rising, root, zero, closed=rising)


def _monotone_branches(function: type, u: sp.Expr) -> list[MonotoneBranch]:
    zero, one = sp.S.Zero, sp.S.One
    unit = compare(u, ">=", -1), compare(u, "<=", 1)
    known = {
        sp.exp: MonotoneBranch((), True, sp.log, zero),
        sp.log: MonotoneBranch((compare(u, ">", 0),), True, lambda r: sp.powsimp(sp.expand(sp.exp(r)))),
        sp.atan: MonotoneBranch((), True, sp.tan, -_RIGHT_ANGLE, _RIGHT_ANGLE),
        sp.asin: MonotoneBranch(unit, True, sp.sin, -_RIGHT_ANGLE, _RIGHT_ANGLE, closed=True),
        sp.acos: MonotoneBranch(unit, False, sp.cos, zero, sp.pi, closed=True),
        sp.erf: MonotoneBranch((), True, sp.erfinv, -one, one),
        sp.erfc: MonotoneBranch((), False, lambda r: sp.erfinv(1 - r), zero, 2 * one),
        sp.erfinv: MonotoneBranch((compare(u, ">", -1), compare(u, "<", 1)), True, sp.erf),
    }
    return [known[function]] if function in known else []


def _periodic_branches(outer: sp.Expr, ranges: Assumptions) -> Iterator[MonotoneBranch]:
    """A branch for each half turn that the angle meets; none unless the angle is proved to meet only a few."""
    u = outer.args[0]
    start = sp.S.Zero if isinstance(outer, sp.cos) else -_RIGHT_ANGLE
    turns = range(MOST_HALF_TURNS)
    first = next((-k for k in turns if ranges.holds(compare(u, ">=", start - k * sp.pi))), None)
    last = next((k for k in turns if ranges.holds(compare(u, "<", start + (k + 1) * sp.pi))), None)
    if first is None or last is None:
        return
    for k in range(first, last + 1):
        domain = compare(u, ">=", start + k * sp.pi), compare(u, "<", start + (k + 1) * sp.pi)
        yield _half_turn(outer.func, k, domain)


def _half_turn(function: type, k: int, domain: Conjunction) -> MonotoneBranch:
    even, one = k % 2 == 0, sp.S.One
    if function is sp.tan:
        return MonotoneBranch(domain, True, lambda r: k * sp.pi + sp.atan(r))
    if function is sp.sin:
        return MonotoneBranch(
            domain, even, lambda r: k * sp.pi + (1 if even else -1) * sp.asin(r), -one, one, closed=True
        )
    if even:
        return MonotoneBranch(domain, False, lambda r: k * sp.pi + sp.acos(r), -one, one, closed=True)
    return MonotoneBranch(domain, True, lambda r: (k + 1) * sp.pi - sp.acos(r), -one, one, closed=True)


def _floor_cases(outer: sp.Expr, sign: str, value: sp.Expr) -> list[Conjunction]:
    """The cases of a relation on a floor or a ceiling, as bounds on its argument."""
    if isinstance(outer, sp.ceiling):
        u, sign, value = -outer.args[0], FLIPPED[sign], -value
    else:
        u = outer.args[0]
    at_least, above = ceiling(value), floor(value) + 1
    ends = {
        ">=": [(">=", at_least)],
        ">": [(">=", above)],
        "<": [("<", at_least)],
        "<=": [("<", above)],
        "==": [(">=", at_least), ("<", above)],
    }
    return [tuple(compare(u, side, end) for side, end in ends[sign])]
