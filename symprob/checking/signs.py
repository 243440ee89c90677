"""Values that no model can give: a probability outside [0, 1], a negative variance, a density below zero."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, Columns, enclosure_of
from symprob.checking.floats.stretching import stretched
from symprob.checking.instances import in_own_symbols, symbols_of
from symprob.checking.oracles.sampler import lattice
from symprob.checking.plans.factoring import sources
from symprob.checking.plans.sources import Ranged
from symprob.checking.verdict import Verdict, assignments, refuted
from symprob.exact.logic import substituted
from symprob.families.custom import Density, Mass
from symprob.model.problem import Question
from symprob.model.variables import Variable
from symprob.thresholds.checking import LATTICE_AXES, NEGATIVE_DENSITY_ZOOMS

_RANGES = {
    **dict.fromkeys(("P", "cdf", "pmf"), (0, 1)),
    **dict.fromkeys(("Var", "SD", "pdf", "mgf", "likelihood"), (0, sp.oo)),
    "Corr": (-1, 1),
}


def out_of_range(question: Question, value: sp.Basic) -> Verdict | None:
    """The refutation of a number that no question of this kind can have for its answer."""
    if (bounds := _RANGES.get("pmf" if isinstance(value, sp.Dict) else question.kind)) is None:
        return None
    parts = value.values() if isinstance(value, sp.Dict) else [value]
    low, high = bounds
    for number in value.args[:2] if isinstance(value, sp.Interval) else (part for part in parts if part.is_number):
        # A fraction's excess over an end may be too small for a ball around the fraction to show.
        size = number if number.is_Rational else enclosure_of(number)
        if size < low or (high != sp.oo and size > high):
            return refuted("checking.out_of_range", claimed=number, low=low, high=high)
    return None


def negative_density(question: Question, value: sp.Basic, effort: Effort) -> Verdict | None:
    """The refutation of an answer that is, or that rests on, a density or a mass with a negative value."""
    if value is sp.nan:
        return None
    for variable in dict.fromkeys(v.siblings[0] for v in question.problem.variables(*question.targets)):
        if isinstance(variable.law, Density | Mass) and not variable.law.free_symbols:
            axes = [source for source in sources(variable.law, variable.siblings) if isinstance(source, Ranged)]
            if (fault := _negative_point(axes[-1].density, axes, effort)) is not None:
                return fault
    value = in_own_symbols(question, value)
    anywhere = not question.problem.ranges.conditions and not any(x.is_integer for x in question.points)
    if question.kind == "pdf" and anywhere and value.free_symbols == set(question.points) == symbols_of(question):
        return _negative_point(value, [Ranged(x, value, -sp.oo, sp.oo, False) for x in question.points], effort)
    return None


def _map_onto_axes(axes: Sequence[Ranged], uniforms: Array) -> Columns:
    """Points of the unit cube carried onto the axes: evenly where they are bounded."""
    known: dict[Variable, Array] = {}
    for axis, u in zip(axes, uniforms, strict=True):
        low, high = map(Columns(known), (axis.low, axis.high))
        x = np.where(np.isfinite(high - low), low + u * (high - low), stretched(0.25 + u / 2, low, high)[0])
        known[axis.variable] = np.round(x) if axis.discrete else x
    return Columns(known)


def _negative_point(density: sp.Expr, axes: Sequence[Ranged], effort: Effort) -> Verdict | None:
    """Look on a lattice and then ever closer around its lowest point; a ball decides the sign of what is found."""
    if len(axes) > LATTICE_AXES or density.has(sp.Integral, sp.Sum):
        return None
    size = min(effort.cells // 50, 200 * 20 ** (len(axes) - 1))
    uniforms = cube = np.array([*lattice(size, [0.37] * len(axes))])
    for zoom in range(1, NEGATIVE_DENSITY_ZOOMS + 1):
        columns = _map_onto_axes(axes, uniforms)
        heights = np.broadcast_to(columns(density), size)
        lowest = np.argmin(np.where(np.isnan(heights) | (heights == 0), np.inf, heights))
        if heights[lowest] < 0:
            numbers = {axis.variable: columns(axis.variable)[lowest] for axis in axes}
            point = {symbol: sp.Rational(f"{x:.{3 * zoom}g}") for symbol, x in numbers.items()}
            if enclosure_of(substituted(density, point)) < 0:
                return refuted("checking.negative_density", point=assignments(point))
        uniforms = np.clip(uniforms[:, [lowest]] + (cube - 0.5) / 10**zoom, 0, 1)
    return None
