"""Checking that a user's density or mass function is nowhere negative, and what that asks of its symbols."""

from collections.abc import Iterator
from itertools import product

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions, resolve_branches
from symprob.exact.constants import is_infinite, is_not_real, is_number, number_sign
from symprob.exact.logic import compare, substituted
from symprob.exact.negative_points import negative_point
from symprob.model.variables import variables_in
from symprob.thresholds.model import COUNTEREXAMPLE_POINTS, MOST_MASSES_TESTED

Point = tuple[sp.Symbol, ...]


def nonnegativity_conditions(
    formula: sp.Expr, region: sp.Basic, point: Point, ranges: Assumptions, complaint: str
) -> Iterator[sp.Basic]:
    """Conditions on the symbols under which the formula is nowhere negative on the region."""
    for support in disjoint_conjunctions(region, ranges):
        for held, piece in resolve_branches(formula, ranges.assuming(*support), point):
            inside = ranges.assuming(*support, *held)
            if -1 not in inside.signs(piece):
                continue
            natural = _base_conditions(piece, point, inside)
            needed = _sign_conditions(piece, point, inside.assuming(*natural))
            if needed is None or ranges.assuming(*natural, *needed).empty:
                natural, needed = [], []
                _require_nonnegative(piece, point, inside, complaint)
            yield from (*natural, *needed)


def _base_conditions(piece: sp.Expr, point: Point, inside: Assumptions) -> list[sp.Basic]:
    """What q^k and log(q) ask of a symbol q, so as not to alternate in sign or leave the real numbers."""
    powers = [p for p in piece.atoms(sp.Pow) if not p.exp.is_integer or (p.exp.has(*point) and not p.exp.is_even)]
    needed = [compare(power.base, ">" if -1 in inside.signs(power.exp) else ">=", 0) for power in powers]
    needed += [compare(logarithm.args[0], ">", 0) for logarithm in piece.atoms(sp.log)]
    return [c for c in sp.ordered(needed) if c.free_symbols and not c.has(*point) and not variables_in(c)]


def _sign_conditions(piece: sp.Expr, point: Point, inside: Assumptions) -> list[sp.Basic] | None:
    """What makes a piece non-negative, if its sign lies in a constant factor or one that is least at a corner."""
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
    places = [_candidate_minima(doubtful, x, inside) for x in point]
    if not (boxed and all(places)):
        return None
    heights = [constant * doubtful.xreplace(dict(zip(point, corner, strict=True))) for corner in product(*places)]
    return None if sp.Tuple(*heights).has(sp.nan, sp.zoo) else [compare(sp.expand(h), ">=", 0) for h in heights]


def _same_sign(factor: sp.Expr) -> sp.Expr:
    """Something simpler with the same sign: theta for theta^3 or 1/theta, and theta - 1 for its logarithm."""
    base = factor.base if factor.is_Pow and factor.exp.is_odd else factor
    return base.args[0] - 1 if isinstance(base, sp.log) else base


def _candidate_minima(function: sp.Expr, x: sp.Symbol, inside: Assumptions) -> list[sp.Expr]:
    """Values of a bounded coordinate among which the function is least; none if they are not known."""
    span = inside.interval(x)
    if is_infinite(span.measure):
        return []
    values = span.intersect(sp.S.Integers) if x.is_integer else span
    if x.is_integer and len(values) <= MOST_MASSES_TESTED:
        return list(values)
    varying = sp.factor(function.diff(x)).as_independent(x, as_Add=False)[1]
    return [] if {1, -1} <= inside.signs(varying) else [values.inf, values.sup]


def _require_nonnegative(piece: sp.Expr, point: Point, inside: Assumptions, complaint: str) -> None:
    """Refuse the formula unless it is proved to be nowhere negative."""
    samples = inside.points({*point, *piece.free_symbols}, COUNTEREXAMPLE_POINTS)
    place = next((sample for sample in samples if _is_negative_or_complex(substituted(piece, sample))), None)
    if (place := place or negative_point(piece, inside)) is None:
        return
    where = listed(relation(symbol, "=", value) for symbol, value in place.items())
    symbols = piece.free_symbols - set(point)
    if symbols and not variables_in(*symbols):
        raise Unsolved("laws.negative_for_some", where=where)
    raise Invalid(complaint, where=where)


def _is_negative_or_complex(height: sp.Expr) -> bool:
    return is_number(height) and (is_not_real(height) or number_sign(height) == -1)
