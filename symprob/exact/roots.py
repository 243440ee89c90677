"""Roots of equations that have no closed form."""

import sympy as sp
from flint import arb, ctx

from symprob.exact.balls import ball


class Root(sp.Expr):
    """One coordinate of the only solution of `equations = 0` for `variables` in a box of intervals.

    Whoever makes one has proved that the solution exists and is the only one there.
    """

    is_commutative = True
    is_number = True
    is_real = True

    def __new__(cls, equations: sp.Tuple, variables: sp.Tuple, box: sp.Tuple, coordinate: int = 0) -> "Root":
        root: Root = super().__new__(cls, sp.Tuple(*equations), sp.Tuple(*variables), sp.Tuple(*box), sp.S(coordinate))
        return root

    equations = property(lambda self: self.args[0])
    variables = property(lambda self: self.args[1])
    box = property(lambda self: self.args[2])
    coordinate = property(lambda self: int(self.args[3]))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.equations.free_symbols) - set(self.variables)

    def enclosure(self) -> arb:
        """A ball around the root at the working precision."""
        (equation,), (variable,), (interval,) = self.equations, self.variables, self.box
        low, high = ball(interval.start).mid(), ball(interval.end).mid()
        rising = ball(equation, {variable: low}) < 0
        for _ in range(ctx.prec):
            middle = ((low + high) / 2).mid()
            height = ball(equation, {variable: middle})
            if not (height > 0 or height < 0):
                break
            low, high = (middle, high) if (height < 0) == rising else (low, middle)
        return low.union(high)


def as_set(value: sp.Expr) -> sp.Set:
    """An expression in roots as the one-point set that plain sympy can state."""
    systems = {root.args[:3] for root in value.atoms(Root)}
    variables = [variable for _, unknowns, _ in systems for variable in unknowns]
    equations = sp.And(*(sp.Eq(side, 0, evaluate=False) for sides, _, _ in systems for side in sides))
    intervals = [interval for _, _, box in systems for interval in box]
    image = value.xreplace({root: root.variables[root.coordinate] for root in value.atoms(Root)})
    if len(variables) == 1:
        solutions = sp.ConditionSet(variables[0], equations, intervals[0])
        return solutions if image == variables[0] else sp.ImageSet(sp.Lambda(variables[0], image), solutions)
    solutions = sp.ConditionSet(sp.Tuple(*variables), equations, sp.ProductSet(*intervals))
    return sp.ImageSet(sp.Lambda((tuple(variables),), image), solutions)
