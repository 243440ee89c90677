"""Linear programs in exact fractions, by the revised simplex method, which suits few rows and many columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

AffineForm = list[fmpq]
"""A constant followed by a coefficient for each variable."""


@dataclass(frozen=True)
class Optimum:
    """The greatest value, or None if there is no bound, and a point that attains it.

    The objective is the value less the dual `prices` times the variables and then the constraints: that proves it.
    """

    value: fmpq | None
    point: AffineForm
    prices: AffineForm


def maximise_linear(objective: AffineForm, constraints: Sequence[AffineForm]) -> Optimum | None:
    """The greatest value where the variables and the constraints are all at least zero; None if they cannot be.

    >>> constraints = [[fmpq(4), fmpq(-1), fmpq(-2)], [fmpq(3), fmpq(-2), fmpq(0)]]
    >>> maximise_linear([fmpq(0), fmpq(1), fmpq(1)], constraints).value
    11/4
    """
    size, count = len(objective) - 1, len(constraints)
    basis = _Basis(constraints, size)
    # One more variable, added to every constraint, gives a first feasible point; it is then driven to zero.
    artificial = size + count
    if any(row[0] < 0 for row in constraints):
        basis.pivot(min(range(count), key=basis.rows.__getitem__), artificial)
        basis.maximise([*[fmpq(0)] * artificial, fmpq(-1)], artificial + 1)
        if artificial in basis.variables:
            return None
    gains = basis.maximise([*objective[1:], *[fmpq(0)] * (count + 1)], artificial)
    values = {variable: row[0] for variable, row in zip(basis.variables, basis.rows, strict=True)}
    point = [values.get(variable, fmpq(0)) for variable in range(size)]
    if gains is None:
        return Optimum(None, point, [])
    best = objective[0] + sum(objective[variable + 1] * value for variable, value in values.items() if variable < size)
    return Optimum(best, point, [-gain for gain in gains])


class _Basis:
    """The basic variables. Each has a row: its value, and then its row of the inverse of the basis matrix.

    The variables are the program's own, the slack of each constraint, and an artificial one. A row is also the value
    when the constraints are relaxed by ε, ε², ..., so comparing rows leaves no ties.
    """

    def __init__(self, constraints: Sequence[AffineForm], size: int) -> None:
        count = len(constraints)
        units = [[fmpq(i == j) for j in range(count)] for i in range(count)]
        equations = [[*row[1:], *(-one for one in unit), fmpq(1)] for row, unit in zip(constraints, units, strict=True)]
        self.matrix = -fmpq_mat(count, size + count + 1, [entry for row in equations for entry in row])
        self.variables = list(range(size, size + count))
        self.rows = [[row[0], *unit] for row, unit in zip(constraints, units, strict=True)]

    def _inverse(self) -> fmpq_mat:
        return fmpq_mat(len(self.rows), len(self.rows), [entry for row in self.rows for entry in row[1:]])

    def _direction(self, variable: int) -> AffineForm:
        """How fast each basic variable falls as this one rises."""
        column = fmpq_mat(len(self.rows), 1, [self.matrix[i, variable] for i in range(len(self.rows))])
        return list((self._inverse() * column).entries())

    def pivot(self, place: int, variable: int) -> None:
        rates = self._direction(variable)
        solved = [entry / rates[place] for entry in self.rows[place]]
        self.rows = [
            [entry - rate * other for entry, other in zip(row, solved, strict=True)] if rate else row
            for row, rate in zip(self.rows, rates, strict=True)
        ]
        self.rows[place], self.variables[place] = solved, variable

    def maximise(self, objective: AffineForm, usable: int) -> AffineForm | None:
        """Pivot on the first `usable` variables up to the optimum; their reduced costs, or None if unbounded."""
        costs = fmpq_mat(1, len(objective), objective)
        while True:
            basic = fmpq_mat(1, len(self.rows), [objective[variable] for variable in self.variables])
            gains: AffineForm = (costs - basic * self._inverse() * self.matrix).entries()[:usable]
            if not gains or (steepest := max(gains)) <= 0:
                return gains
            entering = gains.index(steepest)
            rates = self._direction(entering)
            # Comparing whole rows is the lexicographic rule, under which no basis comes round again.
            limits = {i: [entry / rate for entry in self.rows[i]] for i, rate in enumerate(rates) if rate > 0}
            if not limits:
                return None
            self.pivot(min(limits, key=limits.__getitem__), entering)
