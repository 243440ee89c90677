"""The maximum of a product of powers of shares that total 1, as in a multinomial likelihood."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import Step, step
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.estimation.maxima.quadratic import affine_coefficients
from symprob.exact.assumptions import Assumptions
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import compare, substituted


def _exponents(objective: Objective) -> dict[sp.Expr, sp.Expr] | None:
    """The exponent of each linear form, with 0 for one that only the domain mentions."""
    unknowns = objective.unknowns
    counts: dict[sp.Expr, sp.Expr] = {}
    for term in (term for term in objective.terms if term.has(*unknowns)):
        count, function = term.as_independent(*unknowns, as_Add=False)
        if not isinstance(function, sp.log):
            return None
        form = function.args[0].primitive()[1]
        counts[form] = counts.get(form, 0) + count
    for condition in objective.domain if len(counts) <= len(unknowns) else ():
        others = Assumptions(tuple(other for other in objective.domain if other is not condition))
        if isinstance(condition, sp.Le | sp.Ge) and not others.holds(condition):
            counts.setdefault((condition.gts - condition.lts).primitive()[1], sp.S.Zero)
    linear = all(form.diff(x).is_Rational and form.free_symbols <= set(unknowns) for form in counts for x in unknowns)
    return counts if linear and len(counts) == len(unknowns) + 1 else None


def multinomial_maximum(objective: Objective) -> Maximum | None:
    """By Gibbs' inequality each share is in proportion to its exponent."""
    unknowns, ranges = objective.unknowns, objective.ranges
    if any(x.is_integer for x in unknowns) or (counts := _exponents(objective)) is None:
        return None
    matrix, whole = sp.Matrix([affine_coefficients(form, unknowns) for form in counts]), sp.Add(*counts.values())
    if matrix.det() == 0 or ranges.sign(whole) != 1 or any(-1 in ranges.signs(count) for count in counts.values()):
        return None
    inverse = matrix.inv()
    weights = list(inverse[-1, :])
    if not all(weight > 0 for weight in weights):
        return None
    levels = sp.Matrix([count / (weight * whole) for count, weight in zip(counts.values(), weights, strict=True)])
    values = {x: factored_fraction(value) for x, value in zip(unknowns, inverse * levels, strict=False)}
    simplex = ranges.assuming(*(compare(form, ">=", 0) for form in counts))
    if not all(simplex.holds(c) or ranges.holds(substituted(c, values)) for c in objective.domain):
        return None
    if not all(objective.inside.holds(compare(form, ">=", 0)) for form in counts):
        return None

    def working() -> Iterator[Step]:
        notation = objective.notation
        shares = [weight * form for weight, form in zip(weights, counts, strict=True)]
        lines = (
            relation(notation.show(share), "=", notation.show(count) / notation.show(whole))
            for share, count in zip(shares, counts.values(), strict=True)
        )
        yield step("maximum.shares", listed(lines), shares=listed(shares), function=notation.head)
        yield step("maximum.highest", notation.estimates(values), function=notation.function)

    return Maximum((Peak(values),), lambda: sp.Add(*(term.xreplace(values) for term in objective.terms)), working)
