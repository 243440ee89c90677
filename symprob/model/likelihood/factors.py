"""One observation's factor in a likelihood: its density, mass or tail probability, and where that is not zero."""

from collections.abc import Collection, Iterable
from itertools import permutations

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling, floor, maximum, minimum, order
from symprob.exact.logic import (
    INEQUALITIES,
    Choice,
    all_of,
    as_choices,
    closure,
    compare,
    conjuncts,
    negation,
    substituted,
)
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.distribution import Distribution, Family, as_point
from symprob.families.listed_laws import Switch, Table
from symprob.model.likelihood.atoms import cdf_in_choices, jump_at
from symprob.model.variables import coordinates
from symprob.thresholds.model import MOST_CONSECUTIVE_TERMS

SupportedFormula = tuple[sp.Expr, sp.Basic]
"""A density or probability, and the condition outside which it is zero."""


def density_on_support(
    law: Distribution, point: sp.Basic, ranges: Assumptions, *, merged: bool = True
) -> SupportedFormula:
    """The density or mass at a point, and the support, which for a density includes its ends.

    Sympy is slow to multiply powers, so those who will only take the product apart can have it not `merged`.
    """
    if isinstance(law, Switch) and len({leaf.discrete for _, leaf in law.branches()}) > 1:
        raise Unsolved("likelihood.atoms", law=law.written)
    support = law.support(point) if law.discrete or isinstance(law, Family) else _closed_support(law, point)
    if support is sp.false:
        return sp.S.Zero, support
    if isinstance(law, ByFormula):
        met = [part for part in law.stated_ranges if ranges.holds(part)]
        support = all_of(part for part in conjuncts(support) if part not in met)
    if isinstance(law, CDF):
        density = _cdf_derivative(law, point, ranges)
    else:
        density = sp.Mul(*law.factors(point), evaluate=merged)
    if density == 0 and isinstance(law, ByFormula) and not law.discrete and point.is_number:
        density = _density_across_edge(law, point, ranges)
    return move_zeros_to_support(_cancel_gamma_ratios(density), support, closed=not law.discrete)


def _density_across_edge(
    law: ByFormula, point: sp.Expr, ranges: Assumptions, atoms: Collection[sp.Expr] = ()
) -> sp.Expr:
    """The density at a point by the neighbouring piece, if one ends there."""
    x = sp.Dummy(real=True)
    general = _cdf_derivative(law, x, ranges, atoms) if isinstance(law, CDF) else sp.Mul(*law.factors(x))
    edges = [test for test in general.atoms(*INEQUALITIES) if (test.lhs - test.rhs).subs(x, point) == 0]
    return substituted(substituted(general, {test: sp.S("=" not in test.rel_op) for test in edges}), {x: point})


def _cancel_gamma_ratios(density: sp.Expr) -> sp.Expr:
    """The density with Γ(a + 2)/Γ(a) as a(a + 1)."""
    for low, high in permutations(sp.ordered(density.atoms(sp.gamma)), 2):
        if (gap := high.args[0] - low.args[0]).is_Integer and 0 < gap <= MOST_CONSECUTIVE_TERMS:
            density = density.xreplace({high: low * sp.Mul(*(low.args[0] + k for k in range(gap)))})
    return density


def _closed_support(law: Distribution, point: sp.Basic) -> sp.Basic:
    stand_ins = [sp.Dummy(real=True) for _ in range(law.dimension)]
    return substituted(closure(law.support(as_point(stand_ins)), stand_ins), coordinates(stand_ins, point))


def move_zeros_to_support(formula: sp.Expr, support: sp.Basic, *, closed: bool) -> SupportedFormula:
    """Move the condition of each factor `f if condition else 0` out of the formula and into the support."""
    if not formula.has(Choice, sp.Piecewise):
        return formula, support
    factors = []
    for factor in sp.Mul.make_args(formula):
        if isinstance(factor, sp.Piecewise) and len(factor.args) == 2 and factor.args[1].cond is sp.true:
            factor = Choice(factor.args[0].cond, factor.args[0].expr, factor.args[1].expr)
        if isinstance(factor, Choice) and 0 in factor.args[1:]:
            kept = negation(factor.condition) if factor.then == 0 else factor.condition
            support = all_of([support, closure(kept) if closed else kept])
            factor, support = move_zeros_to_support(factor.then + factor.otherwise, support, closed=closed)
        factors.append(factor)
    return sp.Mul(*factors), support


def mass_or_density(law: CDF, point: sp.Expr, atoms: Collection[sp.Expr], ranges: Assumptions) -> SupportedFormula:
    """The probability of a number that is one of the law's atoms, and the density at any other."""
    for atom in atoms:
        if order(point, atom) == 0:
            return jump_at(law, atom), sp.true
    density = _cdf_derivative(law, point, ranges, atoms)
    return move_zeros_to_support(
        density if density != 0 else _density_across_edge(law, point, ranges, atoms), sp.true, closed=True
    )


def _cdf_derivative(law: CDF, point: sp.Expr, ranges: Assumptions, atoms: Collection[sp.Expr] = ()) -> sp.Expr:
    """The derivative of a distribution function that has no jumps but at the `atoms`."""
    (x,) = law.variables
    for choice in cdf_in_choices(law).atoms(Choice):
        for relation in choice.condition.atoms(Relational):
            gap = relation.lhs - relation.rhs
            if not (slope := gap.diff(x)) or slope.has(x):
                raise Unsolved("likelihood.atoms", law=law.written)
            if (edge := sp.expand(x - gap / slope)) in atoms:
                continue
            jump = ranges.refined(substituted(choice.then - choice.otherwise, {x: edge}))
            if not relation.has(x) or ranges.sign(sp.expand(jump)) != 0:
                raise Unsolved("likelihood.atoms", law=law.written)
    return law.at((as_choices(law.formula, x) if law.formula.has(sp.Min, sp.Max) else law.formula).diff(x), point)


def class_probability(law: Distribution, event: sp.Basic, ranges: Assumptions) -> SupportedFormula:
    """The probability of a censored or grouped observation: a tail, an interval, or one of a few values.

    Each relation in the event has the variable on its left.
    """
    if isinstance(law, Table):
        variable = next(iter(event.atoms(Relational))).lhs
        return sp.Add(*(Choice(substituted(event, {variable: v}), p, 0) for v, p in law.outcomes())), sp.true
    if isinstance(event, sp.Or | sp.Eq):
        chance = _mass_of_values(law, [part.rhs for part in sp.Or.make_args(event)], ranges)
    else:
        chance = _interval_probability(law, conjuncts(event), ranges)
    return move_zeros_to_support(ranges.refined(chance), sp.true, closed=not law.discrete)


def _mass_of_values(law: Distribution, values: Collection[sp.Expr], ranges: Assumptions) -> sp.Expr:
    if not law.discrete or not all(value.is_Integer for value in values):
        raise Unsolved("likelihood.no_tail", law=law.written)
    masses = (density_on_support(law, value, ranges) for value in values)
    return sp.Add(*(Choice(support, mass, 0) for mass, support in masses))


def _interval_probability(law: Distribution, bounds: Iterable[Relational], ranges: Assumptions) -> sp.Expr:
    """F(high) - F(low), where each bound is first moved so that the interval is low < x ≤ high."""
    ends = {}
    for bound in bounds:
        level = bound.rhs
        if law.discrete:
            level = floor(level) if bound.rel_op in (">", "<=") else ceiling(level) - 1
        if isinstance(law, CDF):
            # This refuses a law with atoms, for which < and <= differ.
            _cdf_derivative(law, level, ranges)
        ends[bound.rel_op[0]] = level
    low, high = ends.get(">"), ends.get("<")
    if low is None or high is None:
        return _cdf_at(law, high, ranges) if low is None else _complement(_cdf_at(law, low, ranges))
    if law.discrete and low.is_Integer and high.is_Integer and high - low <= MOST_CONSECUTIVE_TERMS:
        return _mass_of_values(law, sp.Range(low + 1, high + 1), ranges)
    chance = _cdf_at(law, high, ranges) - _cdf_at(law, low, ranges)
    if chance.is_Add and len(chance.args) == 2:
        lower, upper = sorted(chance.args, key=lambda term: term.could_extract_minus_sign())
        if isinstance(lower, sp.exp) and isinstance(-upper, sp.exp):
            # Factored, the classes of equal width share a base.
            return lower * (1 - sp.exp((-upper).exp - lower.exp))
    return chance


def _complement(chance: sp.Expr) -> sp.Expr:
    if isinstance(chance, Choice):
        return Choice(chance.condition, _complement(chance.then), _complement(chance.otherwise))
    return 1 - chance


def _cdf_at(law: Distribution, level: sp.Expr, ranges: Assumptions) -> sp.Expr:
    if isinstance(law, CDF):
        return law.cdf(level)
    x = sp.Dummy(real=True, integer=law.discrete or None)
    density, support = density_on_support(law, x, ranges)
    low, high = _support_ends(law, support, x, ranges)
    before, after = (ranges.reduced(c) for c in (compare(level, "<", low), compare(level, ">=", high)))
    if sp.true in (before, after):
        return sp.S(int(after is sp.true))
    inside = ranges.assuming(negation(before), negation(after))
    if (value := law.cdf(level)) is None:
        if density.has(Choice, sp.Piecewise, sp.Abs):
            raise Unsolved("likelihood.no_tail", law=law.written)
        # Late, because most likelihoods never need the integrator.
        from symprob.exact.integrals import integral

        value = _mass_up_to(law, low, level) if law.discrete else integral(density, x, low, level, inside).value
    return Choice(before, 0, Choice(after, 1, value))


def _support_ends(law: Distribution, support: sp.Basic, x: sp.Symbol, ranges: Assumptions) -> tuple[sp.Expr, sp.Expr]:
    """The least and greatest x in a support that consists of bounds on x."""
    ends: dict[int, list[sp.Expr]] = {1: [-sp.oo], -1: [sp.oo]}
    for part in conjuncts(support):
        room = part.gts - part.lts if isinstance(part, INEQUALITIES) else sp.S.Zero
        if (slope := room.diff(x)) not in (1, -1):
            raise Unsolved("likelihood.no_tail", law=law.written)
        inward = slope if law.discrete and "=" not in part.rel_op else 0
        ends[int(slope)].append(x - room / slope + inward)
    return ranges.refined(maximum(*ends[1])), ranges.refined(minimum(*ends[-1]))


def _mass_up_to(law: Distribution, low: sp.Expr, level: sp.Expr) -> sp.Expr:
    if not (level - low).is_Integer or level - low > MOST_CONSECUTIVE_TERMS:
        raise Unsolved("likelihood.no_tail", law=law.written)
    return sp.Add(*(law.density(low + step) for step in range(level - low + 1)))
