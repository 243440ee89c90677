"""Polar coordinates, fitted to an ellipse that the region or the integrand has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, substituted
from symprob.exact.names import unused_name
from symprob.exact.regions.inverses import Conjunction


@dataclass(frozen=True)
class Coordinates:
    """A change of variables: the old ones in terms of the new, and the modulus of the Jacobian."""

    old: tuple[tuple[sp.Symbol, sp.Expr], ...]
    jacobian: sp.Expr


@dataclass(frozen=True)
class PolarIntegral:
    """An integral in polar coordinates, which are `natural` if a book would go to them at once."""

    body: sp.Expr
    region: Conjunction
    variables: tuple[sp.Symbol, ...]
    change: Coordinates
    natural: bool


def in_polar(
    body: sp.Expr, region: Conjunction, variables: Sequence[sp.Symbol], ranges: Assumptions
) -> PolarIntegral | None:
    """The integral with two variables changed so that a quadratic form in them is the square of the radius."""
    continuous = [variable for variable in variables if not variable.is_integer]
    if len(continuous) < 2:
        return None
    for form, in_region in _quadratic_forms(body, region):
        pair = [variable for variable in continuous if form.has(variable)][:2]
        if len(pair) < 2 or (fitted := _elliptic_coordinates(form, pair[0], pair[1], variables, ranges)) is None:
            continue
        change, radius, angle = fitted
        old = dict(change.old)
        new_body = _by_pythagoras(substituted(body, old), angle) * change.jacobian
        gaps = [_without_radius(_by_pythagoras(substituted(r.lhs - r.rhs, old), angle), radius) for r in region]
        crossing = [gap for gap in gaps if gap.has(radius) and gap.has(angle)]
        # Polar coordinates do harm if they put the angle into an edge that is curved in r, or into such an exponent.
        tilted = [power.exp for power in new_body.atoms(sp.exp) if power.has(angle)]
        curved = any(part.diff(radius).has(radius) for part in (*crossing, *tilted))
        if curved or (tilted and _is_separable(body, pair)):
            continue
        turn = compare(radius, ">", 0), compare(angle, ">", 0), compare(angle, "<", 2 * sp.pi)
        edges = (compare(gap, relation.rel_op, 0) for gap, relation in zip(gaps, region, strict=True))
        rest = [variable for variable in variables if variable not in pair]
        useful = in_region or not _is_separable(body, pair)
        natural = not (crossing or tilted) and (useful or any(gap.has(angle) for gap in gaps))
        if natural or useful:
            return PolarIntegral(new_body, (*turn, *edges), (*rest, angle, radius), change, natural)
    return None


def _without_radius(gap: sp.Expr, radius: sp.Symbol) -> sp.Expr:
    """An edge through the centre bounds only the angle."""
    polynomial = gap.as_poly(radius)
    return polynomial.LC() if polynomial is not None and polynomial.is_monomial else gap


def _is_separable(body: sp.Expr, pair: list[sp.Symbol]) -> bool:
    """Whether no power in the body has both variables in its base."""
    return not any(power.base.has(pair[0]) and power.base.has(pair[1]) for power in body.atoms(sp.Pow))


def _quadratic_forms(body: sp.Expr, region: Conjunction) -> Iterator[tuple[sp.Expr, bool]]:
    """Expressions that may be quadratic forms, each with whether it bounds the region."""
    gaps = [relation.lhs - relation.rhs for relation in region]
    for whole, in_region in (*((gap, True) for gap in gaps), (body, False)):
        if in_region:
            yield whole, True
        inner = {p.base for p in whole.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)}
        inner |= {node.args[0] for node in whole.atoms(sp.log)}
        yield from ((form, in_region) for form in sorted(inner, key=sp.default_sort_key))
    yield sp.Add(*(factor.args[0] for factor in sp.Mul.make_args(body) if isinstance(factor, sp.exp))), False


def _elliptic_coordinates(
    form: sp.Expr, x: sp.Symbol, y: sp.Symbol, variables: Sequence[sp.Symbol], ranges: Assumptions
) -> tuple[Coordinates, sp.Symbol, sp.Symbol] | None:
    """Coordinates, with their radius and angle, in which a definite quadratic form has circles as its level sets."""
    polynomial = form.as_poly(x, y)
    if polynomial is None or polynomial.total_degree() != 2:
        return None
    a, b, c, d, e = (polynomial.nth(*powers) for powers in ((2, 0), (1, 1), (0, 2), (1, 0), (0, 1)))
    determinant = 4 * a * c - b**2
    if sp.Tuple(a, b, c, d, e).has(*variables) or ranges.sign(determinant) != 1:
        return None
    taken = {symbol.name for symbol in (*form.free_symbols, *variables)}
    taken |= {symbol.name for condition in ranges.conditions for symbol in condition.free_symbols}
    radius = sp.Dummy(unused_name(["r", "rho"], taken), real=True)
    angle = sp.Dummy(unused_name(["theta", "phi"], taken), real=True)
    stretch = ranges.refined(sp.sqrt(sp.factor(4 * a**2 / determinant)))
    height = stretch * radius * sp.sin(angle)
    old = (
        (x, sp.cancel((b * e - 2 * c * d) / determinant) + radius * sp.cos(angle) - b / (2 * a) * height),
        (y, sp.cancel((b * d - 2 * a * e) / determinant) + height),
    )
    return Coordinates(old, stretch * radius), radius, angle


def _by_pythagoras(value: sp.Expr, angle: sp.Symbol) -> sp.Expr:
    """The value with cos² + sin² = 1 used wherever that rids a sum of the angle."""
    cosine, sine = sp.cos(angle), sp.sin(angle)

    def reduced(total: sp.Expr) -> sp.Expr:
        plain = sp.expand(sp.expand(total).xreplace({sine**2: 1 - cosine**2}))
        return total if plain.has(angle) else plain

    joined = sp.powsimp(value, combine="exp")
    return joined.replace(lambda node: node.is_Add and node.has(angle), reduced)
