"""E(zᵀ) for a waiting time T: an algebraic function of z, up to the radius of convergence of its series."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import function, relation
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.exact.cases import Piece, flat_piecewise
from symprob.exact.constants import is_positive
from symprob.exact.logic import all_of, compare
from symprob.exact.roots.zeros import real_roots
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.variables import variables_in


def beyond_unit_interval(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """First-step analysis gives the function for 0 < z < 1, and so every coefficient of its power series.

    Those are not negative, so by Pringsheim's theorem the series converges up to the least positive pole.
    """
    (target,) = question.targets
    base, exponent = target.as_base_exp()
    factor, time = exponent.as_independent(FirstIndex, as_Add=False)
    if not isinstance(time, FirstIndex) or variables_in(point := base**factor) or problem.has_evidence:
        return None
    if not (is_positive(base) or factor.is_Integer) or problem.ranges.holds(_between_0_and_1(point)):
        return None
    z = sp.Dummy(point.name if point.is_Symbol else unused_letter(problem, (target,), "szu"), positive=True)
    inside = problem.assuming(_between_0_and_1(z)).solve(MeanOf(z**time))
    formula = inside.value
    if formula == 0 or formula.has(sp.Piecewise) or not formula.is_algebraic_expr(z):
        return None
    denominator, radius = sp.denom(sp.cancel(formula)), sp.S.One
    beyond: list[Piece] = []
    is_rational = formula.is_rational_function(z) and formula.free_symbols <= {z}
    if is_rational and formula.subs(z, 1) == 1 and denominator.has(z):
        radius, *_ = real_roots(denominator, z, sp.Interval.open(0, sp.oo), problem.ranges)
        beyond = [(sp.oo, compare(point, ">=", radius))]
        # Unless that pole has an opposite one, the even and the odd terms each diverge.
        if sp.gcd(denominator, denominator.xreplace({z: -z})).is_number:
            beyond.append((sp.nan, sp.true))
    within = all_of([compare(-radius, "<", point), compare(point, "<", radius)])
    pieces = [(x, problem.ranges.reduced(test)) for x, test in [(formula.xreplace({z: point}), within), *beyond]]
    if all(test is sp.false for _, test in pieces):
        return None
    value = flat_piecewise(pieces)

    def working() -> Iterator[Step | Derived[Any]]:
        line, size = chain(question.head(problem), value), relation(function("abs", z), "<", radius)
        yield from (step("chains.generating", point=_between_0_and_1(z)), inside)
        yield step("chains.radius" if beyond else "chains.unit_radius", size=size, radius=radius)
        yield therefore(line) if point.is_Symbol else step("chains.at_point", line, point=relation(z, "=", point))

    return Derived(value, working)


def _between_0_and_1(z: sp.Expr) -> sp.Basic:
    return all_of([compare(0, "<", z), compare(z, "<", 1)])
