"""Whether a user's own table or formula is a distribution, and what that demands of its symbols."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symprob.derivation.formula import relation, total
from symprob.derivation.steps import Derived, step
from symprob.errors import Invalid, Unsolved
from symprob.exact import infinities
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import all_of, any_of, closure, compare, conjuncts, strictly, substituted
from symprob.families.by_formula import CDF, ByFormula, Improper
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined, Switch, Table
from symprob.families.vectors import Multinomial
from symprob.families.without_formula import UnnamedLaw
from symprob.inference.total_mass import total_mass
from symprob.inference.validation.distribution_functions import cdf_requirements
from symprob.inference.validation.normalisation import RequiredValue, seems_identically_zero
from symprob.inference.validation.positivity import nonnegativity_conditions
from symprob.model.facts import Unknown
from symprob.model.parameter_ranges import distinct_laws
from symprob.model.problem import support_interior
from symprob.model.variables import Variable, ancestry, has_finite_support, is_said_by_its_use, variables_in
from symprob.thresholds.model import COUNTEREXAMPLE_POINTS


@dataclass(frozen=True)
class LawRequirements:
    """Conditions on a law's symbols, and the totals that it must have."""

    conditions: tuple[sp.Basic, ...]
    totals: tuple[RequiredValue, ...]


def needs_checking(law: Distribution) -> bool:
    """Whether making the law did not already show it to be valid."""
    if isinstance(law, Table | Multinomial):
        return bool(law.parameters[1].free_symbols) and not isinstance(law, Determined) and not law.implicit
    return isinstance(law, ByFormula)


def check_counts(variables: list[Variable], ranges: Assumptions) -> None:
    """Refuse a random count that is found not to be whole; only a finite model has such outcomes left out."""
    laws = distinct_laws(variables)
    if all(map(has_finite_support, laws)):
        return
    # In a choice between laws, the condition may be what keeps the count whole.
    for law in (law for law in laws if not isinstance(law, Switch)):
        for count in (count for count in law.whole_parameters() if not count.is_integer and variables_in(count)):
            if is_said_by_its_use(compare(count, ">=", 0)):
                continue
            if isinstance(count, Variable) and isinstance(count.law, UnnamedLaw):
                raise Unsolved("laws.count_with_no_law", count=count)
            possible = within_supports(law, ranges).assuming(*(variable.support for variable in variables_in(count)))
            points = possible.points(count.free_symbols, COUNTEREXAMPLE_POINTS)
            if any(substituted(count, point).is_integer is False for point in points):
                raise Unsolved("laws.count", count=count)


def within_supports(law: Distribution, ranges: Assumptions) -> Assumptions:
    """The ranges, with the law's random parameters held to their supports."""
    return ranges.assuming(*map(support_interior, ancestry(variables_in(*law.free_symbols))))


@lru_cache(maxsize=256)
def law_requirements(law: Distribution, ranges: Assumptions, null_points: tuple[sp.Expr, ...] = ()) -> LawRequirements:
    """What makes the law a distribution; `Invalid` if nothing can. Signs are left until its unknowns are found."""
    ranges = within_supports(law, ranges)
    if not isinstance(law, ByFormula):
        weights = law.parameters[1]
        sums = dict.fromkeys(part for _, part in resolve_branches(weights, ranges))
        return LawRequirements((), tuple(_table_total(part, ranges) for part in sums))
    settled = not any(isinstance(symbol, Unknown) for symbol in law.free_symbols)
    if isinstance(law, CDF):
        needed, limits = cdf_requirements(law, ranges, settled, null_points)
        return LawRequirements(tuple(needed), tuple(limits))
    conditions: list[sp.Basic] = []
    if settled:
        conditions += nonnegativity_conditions(law.formula, law.region, tuple(law.variables), ranges, "laws.negative")
        conditions += _nonzero_divisors(law, ranges.assuming(*conditions))
    if isinstance(law, Improper):
        return LawRequirements(tuple(conditions), ())
    ranges = ranges.assuming(*conditions)
    mass = total_mass(law, ranges)
    pieces = resolve_branches(mass.value, ranges, mass.value.free_symbols if mass.value.has(sp.Piecewise) else set())
    finite = [(all_of(held), value) for held, value in pieces if infinities.is_finite_throughout(value)]
    if not finite:
        raise Invalid("laws.diverges")
    finite = [(held, value) for held, value in finite if value != 0] or finite
    if len({value for _, value in finite}) > 1:
        right = [(held, value) for held, value in finite if seems_identically_zero(value - 1, ranges.assuming(held))]
        if not (right and settled):
            return LawRequirements(tuple(conditions), (_mass_total(mass.value, mass),))
        finite = [(_with_good_ends(held, mass.value), value) for held, value in right]
    conditions += conjuncts(ranges.reduced(any_of(held for held, _ in finite)))
    return LawRequirements(tuple(conditions), (_mass_total(finite[0][1], mass),))


def _with_good_ends(held: sp.Basic, total: sp.Expr) -> sp.Basic:
    """The piece with each open end closed at which the total, by the next piece's formula, is still 1."""

    def is_good_end(bound: sp.Basic) -> bool:
        is_open_end = isinstance(bound, sp.Lt | sp.Gt) and bound.lhs.is_Symbol
        return is_open_end and substituted(total, {bound.lhs: bound.rhs}) == 1

    return all_of(closure(bound) if is_good_end(bound) else bound for bound in conjuncts(held))


def _nonzero_divisors(law: ByFormula, ranges: Assumptions) -> list[sp.Basic]:
    """What takes from a symbol's range an end at which the formula divides by zero, as λ = 0 for e^λ − 1."""
    divisors = [power.base for power in sp.Mul.make_args(law.formula) if power.is_Pow and ranges.sign(power.exp) == -1]
    constant = [divisor for divisor in divisors if not divisor.has(*law.variables) and not variables_in(divisor)]
    strict = []
    for bound in ranges.conditions:
        if isinstance(bound, sp.Le | sp.Ge) and bound.lhs.is_Symbol and bound.rhs.is_number:
            strict += [strictly(bound) for divisor in constant if substituted(divisor, {bound.lhs: bound.rhs}) == 0]
    return strict


def _table_total(weights: sp.Tuple, ranges: Assumptions) -> RequiredValue:
    value = sp.expand(sp.Add(*weights))
    value = sp.S.One if ranges.sign(value - 1) == 0 else value
    return RequiredValue(value, Derived(None, lambda: [step("laws.totals_one", relation(total(weights), "=", 1))]))


def _mass_total(value: sp.Expr, mass: Derived[sp.Expr]) -> RequiredValue:
    return RequiredValue(value, Derived(None, lambda: [mass, step("laws.totals_one", relation(value, "=", 1))]))


@lru_cache(maxsize=64)
def region_size(law: ByFormula, ranges: Assumptions) -> Derived[sp.Expr]:
    """The length, area or volume of a uniform law's region, which must be finite and not zero."""
    size = total_mass(law, within_supports(law, ranges))
    if size.value in (0, sp.oo, sp.nan):
        raise Invalid("laws.region_size", size=size.value)
    pieces = (piece for node in size.value.atoms(sp.Piecewise) for piece, _ in node.args)
    if size.value.has(sp.oo, sp.nan) or 0 in pieces:
        raise Invalid("laws.region_for_some", size=size.value)
    return size
