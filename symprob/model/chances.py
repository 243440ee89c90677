"""What one observation contributes to a likelihood: a formula, and the condition under which it is not zero."""

from collections.abc import Collection
from itertools import permutations

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import ceiling, floor, maximum, minimum, order
from symprob.exact.logic import Choice, all_of, as_choices, closure, compare, conjuncts, negation, substituted
from symprob.exact.ranges import Ranges
from symprob.families.custom import CDF, ByFormula
from symprob.families.distribution import Distribution, Family
from symprob.families.tables import Switch, Table
from symprob.model.atoms import jump_at

Chance = tuple[sp.Expr, sp.Basic]
_MOST_MASSES = 500


def density_on_support(law: Distribution, point: sp.Basic, ranges: Ranges, *, merged: bool = True) -> Chance:
    """The density or mass at a point, and the support, which for a density includes its ends.

    Sympy is slow to multiply powers, so those who will only take the product apart can have it not `merged`.
    """
    if isinstance(law, Switch) and len({leaf.discrete for _, leaf in law.branches()}) > 1:
        raise Unsolved("likelihood.atoms", law=law.written)
    support = law.support(point) if law.discrete or isinstance(law, Family) else _closed_support(law, point)
    if support is sp.false:
        return sp.S.Zero, support
    density = _slope(law, point, ranges) if isinstance(law, CDF) else sp.Mul(*law.factors(point), evaluate=merged)
    if density == 0 and isinstance(law, ByFormula) and not law.discrete and point.is_number:
        density = _across_edge(law, point, ranges)
    return without_zeros(_gammas_cancelled(density), support, closed=not law.discrete)


def _across_edge(law: ByFormula, point: sp.Expr, ranges: Ranges, atoms: Collection[sp.Expr] = ()) -> sp.Expr:
    """The density at a point by the neighbouring piece, if one ends there."""
    x = sp.Dummy(real=True)
    general = _slope(law, x, ranges, atoms) if isinstance(law, CDF) else sp.Mul(*law.factors(x))
    edges = [test for test in general.atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge) if (test.lhs - test.rhs).subs(x, point) == 0]
    return substituted(substituted(general, {test: sp.S("=" not in test.rel_op) for test in edges}), {x: point})


def _gammas_cancelled(density: sp.Expr) -> sp.Expr:
    """The density with Γ(a + 2)/Γ(a) as a(a + 1)."""
    for low, high in permutations(sp.ordered(density.atoms(sp.gamma)), 2):
        if (gap := high.args[0] - low.args[0]).is_Integer and 0 < gap <= _MOST_MASSES:
            density = density.xreplace({high: low * sp.Mul(*(low.args[0] + k for k in range(gap)))})
    return density


def _closed_support(law: Distribution, point: sp.Basic) -> sp.Basic:
    stand_ins = [sp.Dummy(real=True) for _ in range(law.dimension)]
    general = closure(law.support(sp.Tuple(*stand_ins) if law.dimension > 1 else stand_ins[0]), stand_ins)
    return substituted(general, dict(zip(stand_ins, point if law.dimension > 1 else [point], strict=True)))


def without_zeros(formula: sp.Expr, support: sp.Basic, *, closed: bool) -> Chance:
    """A formula that chooses zero somewhere, as one that does not on a smaller support."""
    if not formula.has(Choice, sp.Piecewise):
        return formula, support
    factors = []
    for factor in sp.Mul.make_args(formula):
        if isinstance(factor, sp.Piecewise) and len(factor.args) == 2 and factor.args[1].cond is sp.true:
            factor = Choice(factor.args[0].cond, factor.args[0].expr, factor.args[1].expr)
        if isinstance(factor, Choice) and 0 in factor.args[1:]:
            kept = negation(factor.condition) if factor.then == 0 else factor.condition
            support = all_of([support, closure(kept) if closed else kept])
            factor, support = without_zeros(factor.then + factor.otherwise, support, closed=closed)
        factors.append(factor)
    return sp.Mul(*factors), support


def mass_or_density(law: CDF, point: sp.Expr, atoms: Collection[sp.Expr], ranges: Ranges) -> Chance:
    """The probability of a number that is one of the law's atoms, and the density at any other."""
    for atom in atoms:
        if order(point, atom) == 0:
            return jump_at(law, atom), sp.true
    density = _slope(law, point, ranges, atoms)
    return without_zeros(density if density != 0 else _across_edge(law, point, ranges, atoms), sp.true, closed=True)


def _slope(law: CDF, point: sp.Expr, ranges: Ranges, atoms: Collection[sp.Expr] = ()) -> sp.Expr:
    """The derivative of a distribution function that has no jumps but at the `atoms`."""
    (x,) = law.variables
    formula = as_choices(law.formula, x) if law.formula.has(sp.Piecewise) else law.formula
    for choice in formula.atoms(Choice):
        for relation in choice.condition.atoms(sp.core.relational.Relational):
            gap = relation.lhs - relation.rhs
            if not (slope := gap.diff(x)) or slope.has(x):
                raise Unsolved("likelihood.atoms", law=law.written)
            if (edge := sp.expand(x - gap / slope)) in atoms:
                continue
            jump = ranges.refined(substituted(choice.then - choice.otherwise, {x: edge}))
            if not relation.has(x) or ranges.sign(sp.expand(jump)) != 0:
                raise Unsolved("likelihood.atoms", law=law.written)
    return law.at((as_choices(law.formula, x) if law.formula.has(sp.Min, sp.Max) else law.formula).diff(x), point)


def tail_chance(law: Distribution, sign: str, level: sp.Expr, ranges: Ranges) -> Chance:
    """The probability of a value beyond `level`, on the side that `sign` says."""
    if isinstance(law, Table):
        return sp.Add(*(Choice(compare(v, sign, level), p, 0) for v, p in law.outcomes())), sp.true
    if law.discrete:
        level = floor(level) if sign in (">", "<=") else ceiling(level) - 1
    below = _cumulative(law, level, ranges)
    if isinstance(law, CDF):
        _slope(law, level, ranges)
    chance = below if sign in ("<", "<=") else _complement(below)
    return without_zeros(ranges.refined(chance), sp.true, closed=not law.discrete)


def _complement(chance: sp.Expr) -> sp.Expr:
    if isinstance(chance, Choice):
        return Choice(chance.condition, _complement(chance.then), _complement(chance.otherwise))
    return 1 - chance


def _cumulative(law: Distribution, level: sp.Expr, ranges: Ranges) -> sp.Expr:
    if isinstance(law, CDF):
        return law.cdf(level)
    x = sp.Dummy(real=True, integer=law.discrete or None)
    density, support = density_on_support(law, x, ranges)
    low, high = _bounds(law, support, x, ranges)
    before, after = (ranges.reduced(c) for c in (compare(level, "<", low), compare(level, ">=", high)))
    if sp.true in (before, after):
        return sp.S(int(after is sp.true))
    inside = ranges.assuming(negation(before), negation(after))
    if (value := law.cdf(level)) is None:
        if density.has(Choice, sp.Piecewise, sp.Abs):
            raise Unsolved("likelihood.no_tail", law=law.written)
        value = _mass_up_to(law, low, level) if law.discrete else _area(density, x, low, level, inside)
    return Choice(before, 0, Choice(after, 1, value))


def _bounds(law: Distribution, support: sp.Basic, x: sp.Symbol, ranges: Ranges) -> tuple[sp.Expr, sp.Expr]:
    ends: dict[int, list[sp.Expr]] = {1: [-sp.oo], -1: [sp.oo]}
    for part in conjuncts(support):
        room = part.gts - part.lts if getattr(part, "rel_op", "==") not in ("==", "!=") else sp.S.Zero
        if (slope := room.diff(x)) not in (1, -1):
            raise Unsolved("likelihood.no_tail", law=law.written)
        ends[int(slope)].append(x - room / slope + (slope if law.discrete and "=" not in part.rel_op else 0))
    return ranges.refined(maximum(*ends[1])), ranges.refined(minimum(*ends[-1]))


def _mass_up_to(law: Distribution, low: sp.Expr, level: sp.Expr) -> sp.Expr:
    if not (level - low).is_Integer or level - low > _MOST_MASSES:
        raise Unsolved("likelihood.no_tail", law=law.written)
    return sp.Add(*(law.density(low + step) for step in range(level - low + 1)))


def _area(density: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Ranges) -> sp.Expr:
    from symprob.exact.integrals import integral

    return integral(density, x, low, high, ranges).value
