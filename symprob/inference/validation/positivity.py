"""Whether a formula is nowhere negative on its support."""

from collections.abc import Iterator
from itertools import pairwise, product

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.exact import roots
from symprob.exact.balls import number_sign
from symprob.exact.cases import cases, regions
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.signs import between
from symprob.model.variables import variables_in

_SAMPLED_POINTS = 60


def nonnegative(
    formula: sp.Expr, region: sp.Basic, point: tuple[sp.Symbol, ...], ranges: Ranges, complaint: str
) -> Iterator[sp.Basic]:
    """Conditions on the symbols under which the formula is nowhere negative on the region."""
    for support in regions(region, ranges):
        for held, piece in cases(formula, ranges.assuming(*support), point):
            inside = ranges.assuming(*support, *held)
            if -1 in inside.signs(piece):
                needed = _demanded(piece, point, inside)
                if needed is None or ranges.assuming(*needed).empty:
                    _search(piece, point, inside, complaint)
                else:
                    yield from needed


def _demanded(piece: sp.Expr, point: tuple[sp.Symbol, ...], inside: Ranges) -> list[sp.Basic] | None:
    """The conditions, if the sign lies in a constant factor or in a factor that is linear in each coordinate."""
    constant, rest = sp.factor(piece).as_independent(*point, as_Add=False)
    constant = sp.Mul(*(factor for factor in sp.Mul.make_args(constant) if inside.sign(factor) != 1))
    doubtful = sp.Mul(*(factor for factor in sp.Mul.make_args(rest) if -1 in inside.signs(factor)))
    if variables_in(constant * doubtful) or not (constant * doubtful).free_symbols - set(point):
        return None
    if 1 not in inside.signs(doubtful) or doubtful == 1:
        scale = constant if doubtful == 1 else -constant
        # A power such as theta^3 or 1/theta has the sign of its base.
        odd = [f.base if f.is_Pow and f.exp.is_odd else f for f in sp.Mul.make_args(scale) if -1 in inside.signs(f)]
        return [compare(sp.Mul(*odd), ">", 0)]
    boxed = all(len(c.free_symbols) == 1 for c in inside.about(*point))
    ends = [inside.interval(x).args[:2] for x in point]
    if (
        not boxed
        or any(doubtful.diff(x).has(x) for x in point)
        or any(end.is_infinite for pair in ends for end in pair)
    ):
        return None
    corners = (dict(zip(point, corner, strict=True)) for corner in product(*ends))
    return [compare(sp.expand(constant * doubtful.xreplace(corner)), ">=", 0) for corner in corners]


def _search(piece: sp.Expr, point: tuple[sp.Symbol, ...], inside: Ranges, complaint: str) -> None:
    """Refuse the formula if a point is found where it is negative, or is not real."""
    symbols = piece.free_symbols - set(point)
    for place in _trial_points(piece, point, inside):
        height = substituted(piece, place)
        if height.is_number and height.is_finite and (height.is_real is False or number_sign(height) == -1):
            where = listed(relation(symbol, "=", value) for symbol, value in place.items())
            if symbols and not variables_in(*symbols):
                raise Invalid("laws.negative_for_some", where=where)
            raise Invalid(complaint, where=where)


def _trial_points(piece: sp.Expr, point: tuple[sp.Symbol, ...], inside: Ranges) -> Iterator[dict[sp.Basic, sp.Basic]]:
    if (
        piece.free_symbols <= set(point)
        and len(point) == 1
        and isinstance(span := inside.interval(point[0]), sp.Interval)
    ):
        (x,) = point
        real = sp.Dummy(real=True)
        try:
            edges = [span.start, *roots.real_roots(piece.xreplace({x: real}), real, span.interior, Ranges()), span.end]
        except Unsolved:
            edges = []
        trials = [between(low, high) for low, high in pairwise(edges) if low != high]
        if x.is_integer:
            trials = [sp.floor(edge) + shift for edge in edges if edge.is_finite for shift in (-1, 0, 1, 2)]
        yield from ({x: t} for t in trials if substituted(all_of(inside.about(x)), {x: t}) is sp.true)
    yield from inside.points({*point, *piece.free_symbols}, _SAMPLED_POINTS)
