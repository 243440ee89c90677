"""Least absolute deviations in several unknowns: the optimum is at a vertex, where enough residuals vanish."""

from itertools import combinations
from math import comb

import sympy as sp
from flint import fmpq, fmpq_mat

from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import step
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.estimation.maxima.quadratic import affine_coefficients
from symprob.exact.constants import is_positive
from symprob.exact.numbers import from_flint
from symprob.thresholds.estimation import MOST_VERTICES


def vertex_maximum(objective: Objective) -> Maximum | None:
    """The maximum of a negative multiple of a sum of moduli, if it is one point or a segment."""
    unknowns, size = objective.unknowns, len(objective.unknowns)
    if objective.domain or not objective.log.has(sp.Abs) or any(x.is_integer for x in unknowns):
        return None
    rest, moving = objective.log.as_independent(*unknowns, as_Add=True)
    terms = [term.as_independent(*unknowns, as_Add=False) for term in sp.Add.make_args(sp.expand_mul(moving, False))]
    scale = terms[0][0]
    all_moduli = all(isinstance(f, sp.Abs) and is_positive(c / scale) for c, f in terms)
    if not all_moduli or objective.ranges.sign(scale) != -1:
        return None
    rows = [affine_coefficients(c / scale * modulus.args[0], unknowns) for c, modulus in terms]
    if comb(len(rows), size) > MOST_VERTICES or not all(entry.is_Rational for row in rows for entry in row):
        return None
    totals = _totals_at_vertices([[fmpq(entry.p, entry.q) for entry in row] for row in rows], size)
    least = min(totals.values(), default=sp.oo)
    best = sorted(point for point, total in totals.items() if total == least)
    if len(best) not in (1, 2):
        return None
    peak = Peak(dict(zip(unknowns, best[0], strict=True)))
    found = [objective.notation.estimates(dict(zip(unknowns, point, strict=True))) for point in best]
    if len(best) == 2:
        x, low, high = next(ends for ends in zip(unknowns, *best, strict=True) if ends[1] != ends[2])
        line = {y: a + (b - a) * (x - low) / (high - low) for y, a, b in zip(unknowns, *best, strict=True)}
        peak = Peak(line, {x: sp.Interval(low, high)})
        notation = objective.notation
        others = (relation(notation.hatted(y), "=", notation.hatted(line[y])) for y in unknowns if y != x)
        found.append(listed([notation.estimates(peak.free), *others]))
    words = {"unknowns": listed(unknowns), "size": size, "count": len(totals), "least": least}
    rule = "maximum.vertex" if len(best) == 1 else "maximum.vertices"
    return Maximum((peak,), lambda: rest + scale * least, lambda: [step(rule, *found, **words)])


def _totals_at_vertices(rows: list[list[fmpq]], size: int) -> dict[tuple[sp.Rational, ...], sp.Rational]:
    """The sum of the forms' moduli at each point that the vanishing of some of them fixes."""
    totals, forms = {}, fmpq_mat(rows)
    for chosen in combinations(rows, size):
        if (matrix := fmpq_mat([row[:-1] for row in chosen])).det():
            point = matrix.solve(fmpq_mat([[-row[-1]] for row in chosen])).entries()
            total = sum(map(abs, (forms * fmpq_mat(size + 1, 1, [*point, 1])).entries()), fmpq(0))
            *place, height = (from_flint(value) for value in (*point, total))
            totals[tuple(place)] = height
    return totals
