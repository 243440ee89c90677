"""The atoms of a law that is given by its distribution function: the points where that jumps, and by how much."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ascending, number_sign
from symprob.exact.logic import SIGNS, Choice, as_choices, substituted
from symprob.families.by_formula import CDF


def cdf_in_choices(law: CDF) -> sp.Expr:
    """The distribution function with `Choice` in place of `Piecewise`."""
    return as_choices(law.formula, *law.variables) if law.formula.has(sp.Piecewise) else law.formula


def _numeric_breakpoints(law: CDF) -> Iterator[tuple[Relational, sp.Expr, int]]:
    """Each test that compares the variable with a number, that number, and the sign of its difference just above."""
    (x,) = law.variables
    for test in {test for choice in cdf_in_choices(law).atoms(Choice) for test in choice.condition.atoms(Relational)}:
        gap = test.lhs - test.rhs
        if gap.free_symbols == {x} and (slope := gap.diff(x)).is_number and (sign := number_sign(slope)):
            yield test, sp.expand(x - gap / slope), sign


def jump_at(law: CDF, point: sp.Expr) -> sp.Expr:
    """The probability of a number: the distribution function's limit from above, less that from below."""

    def limit(side: int) -> sp.Expr:
        here = [(test, sign) for test, edge, sign in _numeric_breakpoints(law) if edge == point]
        tests = {test: sp.S(side * sign in SIGNS[test.rel_op]) for test, sign in here}
        return law.at(substituted(cdf_in_choices(law), tests), point)

    return limit(1) - limit(-1)


def fixed_atoms(law: CDF, ranges: Assumptions) -> tuple[sp.Expr, ...]:
    """The numbers that are shown to have positive probability for some values of the symbols."""

    def is_atom(point: sp.Expr) -> bool:
        jump = jump_at(law, point)
        return any(number_sign(substituted(jump, values)) for values in ranges.points(jump.free_symbols))

    return tuple(ascending(filter(is_atom, {edge for _, edge, _ in _numeric_breakpoints(law)})))
