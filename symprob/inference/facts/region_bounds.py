"""Bounds from a few linear facts about many events, by a linear program in the probabilities of the regions.

In the probabilities of intersections such a program has thousands of constraints; here it has one for each fact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from flint import fmpq

from symprob.exact.numbers import from_flint
from symprob.exact.simplex import AffineForm
from symprob.inference.facts.bounds import Extremum, LinearProgram, rational_row
from symprob.inference.facts.fact_system import Constraint, FactSolution
from symprob.thresholds.facts import FEW_VENN_REGIONS


@dataclass(frozen=True)
class RegionExtremum(Extremum):
    """A bound, with a `surplus` that gives no region a negative weight, and regions' probabilities that attain it."""

    surplus: sp.Expr = sp.S.Zero
    regions: tuple[tuple[int, sp.Expr], ...] = ()


class RegionProgram(LinearProgram):
    """The facts as constraints on the probabilities of the regions."""

    def __init__(self, found: FactSolution, constraints: Sequence[Constraint]) -> None:
        self.space, self.width = found.space, len(found.space.digits)
        equations = [Constraint(side * (x - value)) for x, value in found.solution.items() for side in (1, -1)]
        stated = [*equations, *constraints]
        totals = [[fmpq(-side), *[fmpq(side)] * self.width] for side in (1, -1)]
        self.rows = [*(self.row(constraint.amount) or [] for constraint in stated), *totals]
        self.constraints = [*stated, *(Constraint(sp.S.Zero) for _ in totals)]

    def row(self, amount: sp.Expr) -> AffineForm | None:
        row = rational_row(amount, self.space.coordinates[1:])
        return row and [row[0], *self.space.weights([fmpq(0), *row[1:]])]

    def end_at(self, value: sp.Expr, attained: bool, point: AffineForm | None, prices: AffineForm) -> Extremum:
        surplus = self.space.mean([from_flint(price) for price in prices[: self.width]])
        regions = tuple((1 << i, from_flint(chance)) for i, chance in enumerate(point or ()) if chance)
        return RegionExtremum(value, attained, surplus=surplus, regions=regions)


def region_program(found: FactSolution, *more: Constraint) -> RegionProgram | None:
    """The program, if the facts are linear and are few beside the regions."""
    if len(found.space.digits) <= FEW_VENN_REGIONS or len(found.solution) >= len(found.free):
        return None
    if not {*found.solution, *found.free} <= set(found.space.unknowns):
        return None
    program = RegionProgram(found, [*found.inequalities, *more])
    return program if all(program.rows) else None
