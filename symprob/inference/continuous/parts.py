"""One part of a joint law: a weight on a region."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from symprob.exact.cases import cases, regions
from symprob.exact.logic import Ranked, all_of, any_of, compare, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.inverses import Case
from symprob.exact.regions.iterated import integrate


class Solution(NamedTuple):
    """A variable that an equation has removed, with its value and the Jacobian that came with it."""

    variable: sp.Symbol
    root: sp.Expr
    jacobian: sp.Expr


@dataclass(frozen=True)
class Part:
    """A weight on a region of some variables, and what the expressions of the question are there."""

    weight: sp.Expr
    region: Case
    variables: tuple[sp.Symbol, ...]
    values: sp.Tuple
    solved: tuple[Solution, ...] = ()

    @property
    def continuous(self) -> frozenset[sp.Symbol]:
        return frozenset(variable for variable in self.variables if not variable.is_integer)

    def at(self, values: dict[sp.Symbol, sp.Basic]) -> "Part":
        """The part with values for some of its variables."""
        return Part(
            substituted(self.weight, values),
            tuple(substituted(relation, values) for relation in self.region),
            tuple(variable for variable in self.variables if variable not in values),
            substituted(self.values, values),
            tuple(Solution(x, *(substituted(each, values) for each in rest)) for x, *rest in self.solved),
        )

    def within(self, condition: sp.Basic, ranges: Ranges) -> Iterator["Part"]:
        """The disjoint parts of this one on which a condition holds."""
        inside = ranges.assuming(*self.region)
        for case, plain in cases(_unfolded(condition), inside):
            for more in regions(plain, inside.assuming(*case)):
                yield replace(self, region=(*self.region, *case, *more))

    def weighs(self, relations: Iterable[sp.Basic], ranges: Ranges) -> list[Case]:
        """The cases of the symbols in which this part has some weight where the relations hold."""
        terms = integrate(self.weight, (*self.region, *relations), self.variables, ranges)
        return [term.conditions for term in terms if ranges.assuming(*term.conditions).sign(term.value) != 0]

    def resolved(self, ranges: Ranges) -> Iterator["Part"]:
        """The disjoint parts of this one on which the weight and the values have no branches."""
        for case, (weight, values) in cases(sp.Tuple(self.weight, self.values), ranges.assuming(*self.region)):
            if weight != 0:
                yield replace(self, weight=weight, region=(*self.region, *case), values=values)


def _unfolded(condition: sp.Basic) -> sp.Basic:
    """The condition with a bound on a modulus or an extreme put on its terms, which saves cutting the region."""
    if isinstance(condition, sp.And | sp.Or):
        return (all_of if isinstance(condition, sp.And) else any_of)(map(_unfolded, condition.args))
    if not condition.is_Relational or condition.rel_op in ("==", "!="):
        return condition
    less, sign, more = condition.lts, "<=" if "=" in condition.rel_op else "<", condition.gts
    if isinstance(less, sp.Abs) or (isinstance(less, Ranked) and less.low == len(less.terms)):
        terms = less.terms if isinstance(less, Ranked) else (less.args[0], -less.args[0])
        return all_of(_unfolded(compare(term, sign, more)) for term in terms)
    if isinstance(more, Ranked) and more.high == 1:
        return all_of(_unfolded(compare(less, sign, term)) for term in more.terms)
    return condition
