"""One part of a joint law: a weight on a region."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symprob.exact.cases import cases, regions
from symprob.exact.logic import substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.inverses import Case


@dataclass(frozen=True)
class Part:
    """A weight on a region of some variables, and what the expressions of the question are there.

    `solved` are the variables that equations have removed, each with its value and the Jacobian that came with it.
    """

    weight: sp.Expr
    region: Case
    variables: tuple[sp.Symbol, ...]
    values: sp.Tuple
    solved: tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...] = ()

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
            tuple((x, substituted(root, values), substituted(scale, values)) for x, root, scale in self.solved),
        )

    def within(self, condition: sp.Basic, ranges: Ranges) -> Iterator["Part"]:
        """The disjoint parts of this one on which a condition holds."""
        inside = ranges.assuming(*self.region)
        for case, plain in cases(condition, inside):
            for more in regions(plain, inside.assuming(*case)):
                yield replace(self, region=(*self.region, *case, *more))

    def resolved(self, ranges: Ranges) -> Iterator["Part"]:
        """The disjoint parts of this one on which the weight and the values have no branches."""
        for case, (weight, values) in cases(sp.Tuple(self.weight, self.values), ranges.assuming(*self.region)):
            if weight != 0:
                yield replace(self, weight=weight, region=(*self.region, *case), values=values)
