"""The maximum of a quadratic form on an ellipsoid about the origin, by Lagrange's multiplier."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Unsolved
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.exact.argmax import argmax
from symprob.exact.assumptions import Assumptions
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.roots.deciding import sign_of
from symprob.exact.tidy import tidy

_MULTIPLIER = sp.Dummy("lambda", real=True)


def _quadratic_form(formula: sp.Expr, unknowns: Sequence[sp.Symbol]) -> tuple[sp.Matrix, sp.Expr] | None:
    """The matrix A and the constant c of a formula that is x'Ax + c."""
    if degree_bound(formula, *unknowns) != 2:
        return None
    origin = dict.fromkeys(unknowns, sp.S.Zero)
    if any(factored_fraction(formula.diff(x).xreplace(origin)) != 0 for x in unknowns):
        return None
    return (sp.hessian(formula, unknowns) / 2).applyfunc(factored_fraction), formula.xreplace(origin)


def _roots(polynomial: sp.Expr, ranges: Assumptions) -> list[sp.Expr] | None:
    """The distinct roots in the multiplier, which are all real, if no factor has a degree above 2."""
    factors = [factor for factor, _ in sp.factor_list(sp.numer(sp.together(polynomial)), _MULTIPLIER)[1]]
    if any(sp.degree(factor, _MULTIPLIER) > 2 for factor in factors):
        return None
    return [ranges.refined(root) for factor in factors for root in sp.ordered(sp.roots(factor, _MULTIPLIER))]


def ellipsoid_maximum(objective: Objective) -> Maximum | None:
    """The maximum of x'Ax + c where x'Bx = 1 and B is positive definite: c + the greatest root of |A − λB| = 0."""
    unknowns, ranges, notation = objective.unknowns, objective.ranges, objective.notation
    equation, *others = objective.domain or [sp.true]
    if others or not isinstance(equation, sp.Eq) or any(x.is_integer for x in unknowns):
        return None
    function, surface = (_quadratic_form(part, unknowns) for part in (objective.log, equation.lhs - equation.rhs))
    if function is None or surface is None or not ranges.sign(surface[1]):
        return None
    (form, constant), shape = function, surface[0] / -surface[1]
    if any(ranges.sign(factored_fraction(shape[:k, :k].det())) != 1 for k in range(1, len(unknowns) + 1)):
        return None
    pencil = form - _MULTIPLIER * shape
    if (roots := _roots(pencil.det(), ranges)) is None:
        return None
    top = argmax(roots, lambda first, second: sign_of(factored_fraction(first - second), ranges))[0]
    # Each column of the adjugate solves (A − λB)x = 0. All are zero if the root is repeated.
    adjugate = pencil.adjugate().xreplace({_MULTIPLIER: top})
    peaks: tuple[Peak, ...] = ()
    for column in (adjugate[:, k] for k in range(len(unknowns))):
        if sign_of(square := factored_fraction(sp.expand((column.T * shape * column)[0])), ranges):
            point = [tidy(ranges.refined(entry / sp.sqrt(square)), ranges) for entry in column]
            peaks = tuple(Peak({x: side * y for x, y in zip(unknowns, point, strict=True)}) for side in (1, -1))
            break

    def working() -> Iterator[Step]:
        vector = sp.Matrix(unknowns)
        lines = (relation(a, "=", _MULTIPLIER * b) for a, b in zip(form * vector, shape * vector, strict=True))
        yield step("optimum.lagrange", *lines, function=notation.function, constraint=equation, multiplier=_MULTIPLIER)
        every = listed(relation(_MULTIPLIER, "=", root) for root in roots)
        yield step("optimum.determinant", relation(sp.factor(pencil.det()), "=", 0), every)
        line, best = chain(notation.head, _MULTIPLIER + constant), relation(_MULTIPLIER, "=", top)
        yield step("optimum.greatest_root", line, unknowns=listed(unknowns), best=best)
        if peaks:
            yield step("maximum.tie", *(notation.estimates(peak.values) for peak in peaks), function=notation.function)

    return Maximum(peaks, lambda: top + constant, working, None if peaks else Unsolved("estimation.region"))
