"""Whether a formula is nowhere negative on its support."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, product

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.exact import roots
from symprob.exact.balls import ball
from symprob.exact.cases import cases, regions
from symprob.exact.constants import floor, is_infinite, is_not_real, is_number, number_sign, signum
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.signs import between
from symprob.model.variables import variables_in

_SAMPLED_POINTS = 60
_LISTED_POINTS = 12
_MOST_CORNERED = 2
_NEAR, _FAR = sp.Rational(1, 10_000), 1000
Point = tuple[sp.Symbol, ...]


def nonnegative(formula: sp.Expr, region: sp.Basic, point: Point, ranges: Ranges, complaint: str) -> Iterator[sp.Basic]:
    """Conditions on the symbols under which the formula is nowhere negative on the region."""
    for support in regions(region, ranges):
        for held, piece in cases(formula, ranges.assuming(*support), point):
            inside = ranges.assuming(*support, *held)
            if -1 not in inside.signs(piece):
                continue
            natural = _natural(piece, point, inside)
            needed = _demanded(piece, point, inside.assuming(*natural))
            if needed is None or ranges.assuming(*natural, *needed).empty:
                natural, needed = [], []
                _search(piece, point, inside, complaint)
            yield from (*natural, *needed)


def _natural(piece: sp.Expr, point: Point, inside: Ranges) -> list[sp.Basic]:
    """What q^k and log(q) ask of a symbol q, so as not to alternate in sign or leave the real numbers."""
    powers = [p for p in piece.atoms(sp.Pow) if not p.exp.is_integer or (p.exp.has(*point) and not p.exp.is_even)]
    needed = [compare(power.base, ">" if -1 in inside.signs(power.exp) else ">=", 0) for power in powers]
    needed += [compare(logarithm.args[0], ">", 0) for logarithm in piece.atoms(sp.log)]
    return [c for c in sp.ordered(needed) if c.free_symbols and not c.has(*point) and not variables_in(c)]


def _demanded(piece: sp.Expr, point: Point, inside: Ranges) -> list[sp.Basic] | None:
    """The conditions, if the sign lies in a constant factor or in a factor that is least at a corner."""
    if -1 not in inside.signs(piece):
        return []
    factors = [factor for factor in sp.Mul.make_args(sp.factor(piece)) if -1 in inside.signs(factor)]
    doubtful, constant = (sp.Mul(*part) for part in sp.sift(factors, lambda f: f.has(*point), binary=True))
    if variables_in(constant * doubtful) or not (constant * doubtful).free_symbols - set(point):
        return None
    if 1 not in inside.signs(doubtful) or doubtful == 1:
        scale = constant if doubtful == 1 else -constant
        return [compare(sp.Mul(*map(_same_sign, sp.Mul.make_args(scale))), ">", 0)]
    boxed = all(len(c.free_symbols) == 1 for c in inside.about(*point))
    places = [_extremes(doubtful, x, inside) for x in point]
    if not (boxed and all(places)):
        return None
    heights = [constant * doubtful.xreplace(dict(zip(point, corner, strict=True))) for corner in product(*places)]
    return None if sp.Tuple(*heights).has(sp.nan, sp.zoo) else [compare(sp.expand(h), ">=", 0) for h in heights]


def _same_sign(factor: sp.Expr) -> sp.Expr:
    """Something simpler with the same sign: theta for theta^3 or 1/theta, and theta - 1 for its logarithm."""
    base = factor.base if factor.is_Pow and factor.exp.is_odd else factor
    return base.args[0] - 1 if isinstance(base, sp.log) else base


def _extremes(function: sp.Expr, x: sp.Symbol, inside: Ranges) -> list[sp.Expr]:
    """Values of a bounded coordinate among which the function is least; none if they are not known."""
    span = inside.interval(x)
    if is_infinite(span.measure):
        return []
    values = span.intersect(sp.S.Integers) if x.is_integer else span
    if x.is_integer and len(values) <= _LISTED_POINTS:
        return list(values)
    varying = sp.factor(function.diff(x)).as_independent(x, as_Add=False)[1]
    return [] if {1, -1} <= inside.signs(varying) else [values.inf, values.sup]


def _search(piece: sp.Expr, point: Point, inside: Ranges, complaint: str) -> None:
    """Refuse the formula if a point is found where it is negative, or is not real."""
    symbols = piece.free_symbols - set(point)
    for place in _trial_points(piece, point, inside):
        height = substituted(piece, place)
        if is_number(height) and (is_not_real(height) or number_sign(height) == -1):
            where = listed(relation(symbol, "=", value) for symbol, value in place.items())
            if symbols and not variables_in(*symbols):
                raise Unsolved("laws.negative_for_some", where=where)
            raise Invalid(complaint, where=where)


def _trial_points(piece: sp.Expr, point: Point, inside: Ranges) -> Iterator[dict[sp.Basic, sp.Basic]]:
    """Points between the roots, at random, and last near the corners and far out, where a sign is easily missed."""
    region, spans = all_of(inside.about(*point)), [inside.interval(x) for x in point]
    plain = piece.free_symbols <= set(point) and all(isinstance(span, sp.Interval) for span in spans)

    def within(places: Iterable[Iterable[sp.Expr]]) -> Iterator[dict[sp.Basic, sp.Basic]]:
        trials = (dict(zip(point, place, strict=True)) for place in places)
        return (trial for trial in trials if substituted(region, trial) is sp.true)

    if plain and len(point) == 1:
        yield from within(zip(_between_roots(piece, point[0], spans[0])))
    yield from inside.points({*point, *piece.free_symbols}, _SAMPLED_POINTS)
    if plain and len(point) <= _MOST_CORNERED:
        ends = {end for span in spans for end in (span.inf, span.sup)}
        step = 1 if point[0].is_integer else _NEAR
        near = {end + side * step for end in ends if end.is_Rational for side in (-2, -1, 0, 1, 2)}
        near |= {signum(end) * _FAR for end in ends if is_infinite(end)}
        yield from (p for p in within(product(sorted(near), repeat=len(point))) if _is_negative(piece, p))


def _is_negative(piece: sp.Expr, place: dict[sp.Basic, sp.Basic]) -> bool:
    return bool(ball(piece, {x: ball(value) for x, value in place.items()}) < 0)


def _between_roots(piece: sp.Expr, x: sp.Symbol, span: sp.Interval) -> list[sp.Expr]:
    real = sp.Dummy(real=True)
    try:
        edges = [span.start, *roots.real_roots(piece.xreplace({x: real}), real, span.interior, Ranges()), span.end]
    except Unsolved:
        return []
    if x.is_integer:
        return [floor(edge) + shift for edge in edges if not is_infinite(edge) for shift in (-1, 0, 1, 2)]
    return [between(low, high) for low, high in pairwise(edges) if low != high]
