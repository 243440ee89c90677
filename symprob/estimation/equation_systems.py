"""Every solution of a few equations in a domain, by eliminating one unknown at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp

from symprob.errors import Unsolved
from symprob.estimation.case_analysis import Values, split_into_cases
from symprob.estimation.maxima.segments import segments
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import declared_signs
from symprob.exact.constants import is_positive
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import compare, substituted
from symprob.exact.roots.deciding import UndecidedSign


@dataclass(frozen=True)
class SystemSolution:
    """A value for each unknown. Each `eliminated` one has its formula in those that were still left."""

    values: dict[sp.Symbol, sp.Expr]
    eliminated: dict[sp.Symbol, sp.Expr]


def _roots(gap: sp.Expr, x: sp.Symbol, domain: Sequence[sp.Basic], ranges: Assumptions) -> list[sp.Expr]:
    found = segments(sp.S.Zero, x, [*domain, compare(gap, "==", 0)], ranges)
    if not all(cell.is_point for cell in found):
        raise Unsolved("estimation.region")
    return [cell.low.replace(sp.log, _with_exponential_taken_out) for cell in found]


def _with_exponential_taken_out(argument: sp.Expr) -> sp.Expr:
    """The logarithm of a product, as c + ln x in place of ln(eᶜx)."""
    powers, rest = sp.sift(sp.Mul.make_args(argument), lambda factor: factor.as_base_exp()[0] is sp.E, binary=True)
    return sp.Add(sp.log(sp.Mul(*rest)), *(power.as_base_exp()[1] for power in powers))


def solve_in_domain(
    gaps: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol], domain: Sequence[sp.Basic], ranges: Assumptions
) -> list[SystemSolution]:
    """The real points of the domain at which all the `gaps` are zero, even if the unknowns are declared integers."""
    real = {x: sp.Symbol(x.name, real=True, positive=is_positive(x) or None) for x in unknowns}
    conditions = [substituted(condition, real) for condition in (*domain, *declared_signs(*unknowns))]
    found = _solve_system([gap.xreplace(real) for gap in gaps], list(real.values()), conditions, ranges)
    declared = {symbol: x for x, symbol in real.items()}
    return [
        SystemSolution(
            {x: solution.values[real[x]] for x in unknowns},
            {declared[x]: formula.xreplace(declared) for x, formula in solution.eliminated.items()},
        )
        for solution in found
    ]


def _solve_system(
    gaps: list[sp.Expr], unknowns: list[sp.Symbol], domain: list[sp.Basic], ranges: Assumptions
) -> list[SystemSolution]:
    if len(unknowns) == 1:
        return [SystemSolution({unknowns[0]: root}, {}) for root in _roots(gaps[0], unknowns[0], domain, ranges)]
    failure = Unsolved("estimation.no_moments")

    def effort(choice: tuple[sp.Expr, sp.Symbol]) -> tuple[bool, bool]:
        gap, x = choice
        return len(gap.free_symbols.intersection(unknowns)) > 1, factored_fraction(derivative(gap, x)).has(x)

    for gap, x in sorted(((gap, x) for gap, x in product(gaps, unknowns) if gap.has(x)), key=effort):
        try:
            return list(_solve_by_eliminating(gap, x, gaps, unknowns, domain, ranges))
        except UndecidedSign:
            raise
        except Unsolved as error:
            failure = error
    raise failure


def _solve_by_eliminating(
    gap: sp.Expr,
    x: sp.Symbol,
    gaps: list[sp.Expr],
    unknowns: list[sp.Symbol],
    domain: list[sp.Basic],
    ranges: Assumptions,
) -> Iterator[SystemSolution]:
    others = [y for y in unknowns if y != x]
    own, rest = [c for c in domain if c.has(x)], [c for c in domain if not c.has(x)]

    def argue(inside: Assumptions, values: Values) -> list[sp.Expr]:
        return _roots(gap.xreplace(values), x, [substituted(c, values) for c in own], inside)

    for case in split_into_cases(argue, ranges.assuming(*rest), on=lambda condition: condition.has(*others)):
        for root in case.result:
            left = [factored_fraction(other.xreplace({x: root})) for other in gaps if other is not gap]
            for solution in _solve_system(left, others, [*rest, *case.conditions], ranges):
                values = {x: factored_fraction(root.xreplace(solution.values)), **solution.values}
                yield SystemSolution(values, {x: root, **solution.eliminated})
