"""The sign of a polynomial on a region, by a substitution that maps the region onto the positive orthant.

Each bounded symbol is written through nonnegative weights. If the coefficients then share a sign, so do the values.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import permutations, product
from operator import mul
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from symprob.thresholds.exact import HIGHEST_ORTHANT_DEGREE

_ANY = frozenset({-1, 0, 1})
Bound = tuple[Any, bool]
"""A polynomial that is positive or, if the flag is false, at least zero."""


def polynomial_signs(
    polynomial: sp.Expr, letters: Sequence[sp.Expr], known: Iterable[tuple[sp.Expr, bool]]
) -> frozenset[int]:
    """The signs that are not ruled out. Inequalities that are not polynomials in the letters are not used."""
    size = len(letters)
    # Each letter has a generator, then two weights each; the last generator makes a polynomial homogeneous.
    ring = fmpq_mpoly_ctx.get(("u", 3 * size + 1))
    generators = dict(zip(letters, ring.gens(), strict=False))
    target = _as_polynomial(polynomial, generators, ring)
    bounds = [(side, strict) for e, strict in known if (side := _as_polynomial(e, generators, ring)) is not None]
    possible = _ANY
    if target is not None and target.total_degree() <= HIGHEST_ORTHANT_DEGREE:
        for order in permutations(range(size)) if size <= 3 else (range(size), range(size)[::-1]):
            possible &= _signs_by_weights(target, bounds, order, ring)
            if len(possible - {0}) <= 1:
                break
    return possible


def _as_polynomial(expression: sp.Expr, generators: dict[sp.Expr, Any], ring: Any) -> Any:
    """The expression as a flint polynomial in the letters, or None if it is not one."""
    if expression in generators:
        return generators[expression]
    if expression.is_Rational:
        return ring.constant(fmpq(expression.p, expression.q))
    if expression.is_Pow and expression.exp.is_Integer and 0 < expression.exp <= HIGHEST_ORTHANT_DEGREE:
        base = _as_polynomial(expression.base, generators, ring)
        return None if base is None else base ** int(expression.exp)
    if not (expression.is_Add or expression.is_Mul):
        return None
    parts = [_as_polynomial(part, generators, ring) for part in expression.args]
    if any(part is None for part in parts):
        return None
    return sum(parts) if expression.is_Add else reduce(mul, parts)


def _signs_by_weights(target: Any, bounds: list[Bound], order: Sequence[int], ring: Any) -> frozenset[int]:
    """The possible signs, with the letters replaced by their weights in this order."""
    gens, size = ring.gens(), len(order)
    # For each letter, sets of its weights, at least one of which is all positive.
    positive_weights: list[list[set[int]]] = []
    for letter in order:
        lower, upper, bounds = _ends(letter, bounds, gens)
        if not (lower or upper) or target.degrees()[letter] <= 0:
            continue
        above, below = size + 2 * letter, size + 2 * letter + 1
        if lower and upper:
            degree = target.degrees()[letter]
            target = ring.from_dict({(*powers[:-1], degree - powers[letter]): c for powers, c in target.terms()})
            value = lower[0] * gens[below] + upper[0] * gens[above]
            strict = {weight for weight, end in ((above, lower), (below, upper)) if end[1]}
            positive_weights.append([strict] if strict else [{above}, {below}])
        else:
            end = lower or upper
            assert end
            value = end[0] + (gens[above] if lower else -gens[above])
            positive_weights.append([{above} if end[1] else set()])
        target = target.compose(*gens[:letter], value, *gens[letter + 1 : -1], gens[above] + gens[below])
    terms = list(target.terms())
    sides = {1 if coefficient > 0 else -1 for _, coefficient in terms}
    if len(sides) > 1 or any(power % 2 for powers, _ in terms for power in powers[:size]):
        return _ANY
    used = [{place for place, power in enumerate(powers) if power} for powers, _ in terms]
    never_zero = all(any(places <= set().union(*choice) for places in used) for choice in product(*positive_weights))
    return frozenset(sides if never_zero else {0, *sides})


def _ends(letter: int, bounds: list[Bound], gens: Any) -> tuple[Bound | None, Bound | None, list[Bound]]:
    """A lower and an upper end for the letter, and the bounds on the other letters that remain or follow."""
    ends: dict[bool, list[Bound]] = {True: [], False: []}
    others = []
    for side, strict in bounds:
        slope = side.derivative(letter)
        if slope.is_zero():
            others.append((side, strict))
        elif slope.is_constant():
            rate = slope.leading_coefficient()
            ends[bool(rate > 0)].append((gens[letter] - side / rate, strict))
    others += [(high - low, a or b) for (low, a), (high, b) in product(ends[True], ends[False])]

    def tightest(rising: bool) -> Bound | None:
        def rank(end: Bound) -> tuple[bool, Any, bool, str]:
            level = end[0].leading_coefficient() if end[0].is_constant() else 0
            return not end[0].is_constant(), level if rising else -level, end[1], str(end[0])

        return max(ends[rising], key=rank, default=None)

    return tightest(True), tightest(False), others
