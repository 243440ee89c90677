"""A weight on a region: the unit in which joint laws are cut up, conditioned and integrated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions, resolve_branches
from symprob.exact.logic import Ranked, all_of, compare, map_operands, substituted
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.iterated import CellIntegral, integrate_over_region


class SolvedVariable(NamedTuple):
    """A variable that an equation has removed, with its value and the Jacobian that came with it."""

    variable: sp.Symbol
    root: sp.Expr
    jacobian: sp.Expr


@dataclass(frozen=True)
class WeightedRegion:
    """One part of a joint law: the density or mass `weight` where the relations of `region` hold.

    `variables` are still to be integrated, or summed if they are integers. `values` are what the expressions of the
    question equal here, and `solved` are the variables that equations have removed.
    """

    weight: sp.Expr
    region: Conjunction
    variables: tuple[sp.Symbol, ...]
    values: sp.Tuple
    solved: tuple[SolvedVariable, ...] = ()

    @property
    def continuous(self) -> frozenset[sp.Symbol]:
        """The variables that are integrated rather than summed."""
        return frozenset(variable for variable in self.variables if not variable.is_integer)

    @property
    def expressions(self) -> sp.Tuple:
        return sp.Tuple(self.weight, *self.region, self.values)

    def at(self, values: dict[sp.Symbol, sp.Basic]) -> "WeightedRegion":
        """The part with values for some of its variables."""
        return WeightedRegion(
            substituted(self.weight, values),
            tuple(substituted(relation, values) for relation in self.region),
            tuple(variable for variable in self.variables if variable not in values),
            substituted(self.values, values),
            tuple(SolvedVariable(x, *(substituted(each, values) for each in rest)) for x, *rest in self.solved),
        )

    def where(self, condition: sp.Basic, ranges: Assumptions) -> Iterator["WeightedRegion"]:
        """The disjoint parts of this one on which a condition holds."""
        inside = ranges.assuming(*self.region)
        for case, plain in resolve_branches(_bounds_on_terms(condition), inside):
            for more in disjoint_conjunctions(plain, inside.assuming(*case)):
                yield self.narrowed(*case, *more)

    def integral(self, ranges: Assumptions) -> list[CellIntegral]:
        """Terms that add up to the integral of the weight over the region."""
        return integrate_over_region(self.weight, self.region, self.variables, ranges)

    def narrowed(self, *relations: sp.Basic) -> "WeightedRegion":
        """The part with more relations in its region, which must have no branches."""
        return replace(self, region=(*self.region, *relations))

    def without_branches(self, ranges: Assumptions) -> Iterator["WeightedRegion"]:
        """The disjoint parts of this one on which the weight and the values have no branches."""
        for case, (weight, values) in resolve_branches(
            sp.Tuple(self.weight, self.values), ranges.assuming(*self.region)
        ):
            if weight != 0:
                yield replace(self.narrowed(*case), weight=weight, values=values)


def _bounds_on_terms(condition: sp.Basic) -> sp.Basic:
    """The condition with |x| < c, max(x, y) < c or min(x, y) > c as a bound on each term, which saves cases."""
    if isinstance(condition, sp.And | sp.Or):
        return map_operands(_bounds_on_terms, condition)
    if not condition.is_Relational or condition.rel_op in ("==", "!="):
        return condition
    less, sign, more = condition.lts, "<=" if "=" in condition.rel_op else "<", condition.gts
    if isinstance(less, sp.Abs) or (isinstance(less, Ranked) and less.is_greatest):
        terms = less.terms if isinstance(less, Ranked) else (less.args[0], -less.args[0])
        return all_of(_bounds_on_terms(compare(term, sign, more)) for term in terms)
    if isinstance(more, Ranked) and more.is_least:
        return all_of(_bounds_on_terms(compare(less, sign, term)) for term in more.terms)
    return condition
