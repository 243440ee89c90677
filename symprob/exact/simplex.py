"""Linear programs in exact fractions."""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

Row = list[fmpq]
"""A constant followed by a coefficient for each variable."""


@dataclass(frozen=True)
class Optimum:
    """The greatest value, or None if there is no bound, and a point that attains it.

    The objective is the value less `prices` times the variables and then the constraints, which proves the bound.
    """

    value: fmpq | None
    point: Row
    prices: Row


def maximum(objective: Row, constraints: Sequence[Row]) -> Optimum | None:
    """The greatest value where the variables and the constraints are all at least zero; None if they cannot be.

    >>> maximum([fmpq(0), fmpq(1), fmpq(1)], [[fmpq(4), fmpq(-1), fmpq(-2)], [fmpq(3), fmpq(-2), fmpq(0)]]).value
    11/4
    """
    size, count = len(objective) - 1, len(constraints)
    # One more variable, added to every constraint, gives a first feasible point; it is then driven to zero.
    helper = size + count
    table = _Dictionary([[*row, fmpq(1)] for row in constraints], list(range(size, helper)), [*range(size), helper])
    table.rows += [[*objective, fmpq(0)], [*[fmpq(0)] * (size + 1), fmpq(-1)]]
    if count and (worst := min(range(count), key=lambda i: constraints[i][0])) >= 0 and constraints[worst][0] < 0:
        table.pivot(worst, size + 1)
        table.climb(-1)
        if table.rows[-1][0] < 0:
            return None
    if helper in table.basic:
        row = table.basic.index(helper)
        if column := next((j for j in range(1, size + 2) if table.rows[row][j]), 0):
            table.pivot(row, column)
    if helper in table.free:
        for entries in table.rows:
            entries[table.free.index(helper) + 1] = fmpq(0)
    bounded = table.climb(-2)
    values = {variable: entries[0] for variable, entries in zip(table.basic, table.rows, strict=False)}
    prices = dict(zip(table.free, table.rows[-2][1:], strict=True))
    return Optimum(
        table.rows[-2][0] if bounded else None,
        [values.get(variable, fmpq(0)) for variable in range(size)],
        [-prices.get(variable, fmpq(0)) for variable in range(helper)],
    )


@dataclass
class _Dictionary:
    """Each basic variable, and then each objective, in terms of the free variables."""

    rows: list[Row]
    basic: list[int]
    free: list[int]

    def pivot(self, row: int, column: int) -> None:
        scale = -1 / self.rows[row][column]
        solved = [entry * scale for entry in self.rows[row]]
        solved[column] = -scale
        filled = [(place, entry) for place, entry in enumerate(solved) if entry]
        for entries in self.rows:
            if weight := entries[column]:
                entries[column] = fmpq(0)
                for place, entry in filled:
                    entries[place] += weight * entry
        self.rows[row] = solved
        self.basic[row], self.free[column - 1] = self.free[column - 1], self.basic[row]

    def climb(self, objective: int) -> bool:
        """Raise an objective as far as it goes; False if that is without end."""
        stalls = 0
        while rising := [j for j in range(1, len(self.free) + 1) if self.rows[objective][j] > 0]:
            # The steepest column is quickest, but only Bland's rule is sure not to go round in a circle.
            cycling = stalls > len(self.rows)
            column = min(rising, key=lambda j: self.free[j - 1] if cycling else -self.rows[objective][j])
            limits = [
                (-r[0] / r[column], v, i)
                for i, (v, r) in enumerate(zip(self.basic, self.rows, strict=False))
                if r[column] < 0
            ]
            if not limits:
                return False
            room, _, row = min(limits)
            stalls = 0 if room else stalls + 1
            self.pivot(row, column)
        return True
