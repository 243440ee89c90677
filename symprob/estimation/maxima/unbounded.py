"""A path along which a likelihood grows without bound, as a mixture's does when a component collapses on a point."""

from itertools import islice, product

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import Unsolved
from symprob.estimation.maxima.objective import Maximum, Objective, no_maximum
from symprob.exact.assumptions import Assumptions
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import Choice, compare, substituted
from symprob.exact.roots.end_limits import limit_at
from symprob.thresholds.estimation import MOST_COLLAPSING_PATHS


def unbounded_path(objective: Objective) -> Maximum | None:
    """The reason that there is no maximum, if one scale shrinking to zero, with the rest fixed, gives one."""
    log, unknowns = objective.log, objective.unknowns
    if not objective.is_numeric or log.has(Choice) or any(x.is_integer for x in unknowns):
        return None
    start = next(objective.inside.points(unknowns, 1), {})
    for scale in (x for x in unknowns if start and objective.inside.interval(x) == sp.Interval.open(0, sp.oo)):
        others, positive = [x for x in unknowns if x != scale], Assumptions((compare(scale, ">", 0),))
        choices = product(*(_centres(log, x, scale) or [start[x]] for x in others))
        for choice in islice(choices, MOST_COLLAPSING_PATHS):
            point = dict(zip(others, choice, strict=True))
            allowed = all(positive.holds(substituted(condition, point)) for condition in objective.domain)
            if allowed and _tends_to_infinity(log.xreplace(point), scale, positive):
                where = listed(relation(x, "=", value) for x, value in point.items())
                words = {"function": objective.notation.function, "unknown": scale, "end": 0}
                return no_maximum(sp.oo, "maximum.unbounded_at", point=where, **words)
    return None


def _centres(log: sp.Expr, x: sp.Symbol, scale: sp.Symbol) -> list[sp.Expr]:
    """The values of `x` at which a difference that is measured in the scale vanishes."""
    scaled = [node for node in log.atoms(sp.Mul, sp.log) if node.has(x) and node.has(scale)]
    parts = {part for node in scaled for part in (*node.atoms(sp.Add), *(power.base for power in node.atoms(sp.Pow)))}
    forms = {form for form in parts if form.free_symbols == {x} and form.diff(x).is_number}
    return sorted(x - form / form.diff(x) for form in forms)


def _tends_to_infinity(log: sp.Expr, scale: sp.Symbol, positive: Assumptions) -> bool:
    terms = sp.Add.make_args(split_logarithms(log, positive))
    try:
        return sp.Add(*(limit_at(term, scale, sp.S.Zero, 1, Assumptions()) for term in terms)) is sp.oo
    except Unsolved:
        return False
