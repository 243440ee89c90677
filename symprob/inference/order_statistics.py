"""Order statistics of independent terms: the distribution function of one, and the joint density of several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, abridged, applied, function, product, show
from symprob.exact.logic import INEQUALITIES, Ranked, all_of, compare, substituted


def order_statistic_cdf(below: list[sp.Expr], rank: int) -> sp.Expr:
    """The cdf of the `rank`-th least of independent terms, from theirs. Those must be alike unless it is an extreme."""
    count, chance = len(below), below[0]
    if rank in (1, count):
        return sp.Mul(*below) if rank == count else 1 - sp.Mul(*(1 - part for part in below))
    return sp.Add(*(sp.binomial(count, j) * chance**j * (1 - chance) ** (count - j) for j in range(rank, count + 1)))


@dataclass(frozen=True)
class OrderStatisticsAt:
    """Those of increasing `ranks`, among `size` independent terms with one density, at their `points`."""

    size: Any
    ranks: Sequence[Any]
    points: Sequence[sp.Symbol]

    @property
    def gaps(self) -> list[sp.Expr]:
        """How many terms lie below the first, between each and the next, and above the last."""
        return [high - low - 1 for low, high in pairwise([0, *self.ranks, self.size + 1])]

    @property
    def arrangements(self) -> sp.Expr:
        """The ways to put one term at each point, and the others in the gaps."""
        return sp.combsimp(sp.factorial(self.size) / sp.Mul(*map(sp.factorial, self.gaps)))

    @property
    def in_order(self) -> sp.Basic:
        return all_of(compare(low, "<", high) for low, high in pairwise(self.points))

    def _at_points(self, formula: sp.Basic, x: sp.Symbol) -> list[sp.Basic]:
        return [substituted(formula, {x: point}) for point in self.points]

    def region(self, support: sp.Basic, x: sp.Symbol) -> sp.Basic:
        return all_of([self.in_order, *self._at_points(support, x)])

    def density(self, height: sp.Expr, cdf: sp.Expr, x: sp.Symbol, *, as_fractions: bool = False) -> sp.Expr:
        """Their joint density, from one term's density and distribution function in x."""
        spans = (high - low for low, high in pairwise([sp.S.Zero, *self._at_points(cdf, x), sp.S.One]))
        powers = map(pow, map(sp.together, spans) if as_fractions else spans, self.gaps)
        return self.arrangements * sp.Mul(*powers, *self._at_points(height, x))

    def written_density(
        self,
        height: Callable[[sp.Symbol], Formula] = lambda x: applied("f", x),
        cdf: Callable[[sp.Symbol], Formula] = lambda x: applied("F", x),
    ) -> Formula:
        """The density in the letters F and f, or with their formulas in the same places."""
        levels = [cdf(point) for point in self.points]
        spans = [levels[0], *(high - low for low, high in pairwise([*levels, show(1)]))]
        powers = (span if gap == 1 else span**gap for span, gap in zip(spans, self.gaps, strict=True) if gap != 0)
        factorials = [function("factorial", gap) for gap in self.gaps if gap != 0]
        ways = function("factorial", self.size) / product(factorials) if factorials[1:] else self.arrangements
        return product([ways, *powers, *abridged(map(height, self.points))])


def bounds_on_terms(event: sp.Basic) -> list[sp.Basic]:
    """The same bound on every term, if the event caps a maximum or puts a floor under a minimum; else nothing."""
    if not isinstance(event, INEQUALITIES):
        return []
    left, right = event.args
    if isinstance(left, Ranked) and (left.is_greatest if left is event.lts else left.is_least):
        return [compare(term, event.rel_op, right) for term in left.terms]
    if isinstance(right, Ranked) and (right.is_greatest if right is event.lts else right.is_least):
        return [compare(left, event.rel_op, term) for term in right.terms]
    return []
