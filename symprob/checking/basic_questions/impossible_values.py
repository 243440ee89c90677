"""Values that no model can give: a probability outside [0, 1], a negative variance, a density below zero."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator, enclosure_of
from symprob.checking.floats.double_exponential import map_onto_interval
from symprob.checking.instances.trial_points import in_own_symbols, question_symbols
from symprob.checking.oracles.importance_sampler import lattice
from symprob.checking.plans.chain_rule import conditional_laws
from symprob.checking.plans.conditional_laws import DensityLaw
from symprob.checking.verdict import Verdict, refuted
from symprob.derivation.formula import assignments
from symprob.exact.logic import substituted
from symprob.families.by_formula import Density, Mass
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Claim
from symprob.model.variables import Variable
from symprob.thresholds.checking import LATTICE_AXES, NEGATIVE_DENSITY_ZOOMS


def out_of_range(claim: Claim, value: sp.Basic) -> Verdict | None:
    """The refutation of a number that no question of this kind can have for its answer."""
    if (number := claim.kind.impossible_part(value)) is None:
        return None
    low, high = (0, 1) if isinstance(value, sp.Dict) else claim.kind.possible
    return refuted("checking.out_of_range", claimed=number, low=low, high=high)


def negative_density(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict | None:
    """The refutation of an answer that is, or that rests on, a density or a mass with a negative value."""
    if value is sp.nan:
        return None
    for variable in dict.fromkeys(v.siblings[0] for v in claim.problem.variables(*claim.targets)):
        if isinstance(variable.law, Density | Mass) and not variable.law.free_symbols:
            axes = [
                source for source in conditional_laws(variable.law, variable.siblings) if isinstance(source, DensityLaw)
            ]
            if (fault := _negative_point(axes[-1].density, axes, effort)) is not None:
                return fault
    value = in_own_symbols(claim, value)
    anywhere = not claim.problem.ranges.conditions and not any(x.is_integer for x in claim.points)
    if claim.kind is DensityOf and anywhere and value.free_symbols == set(claim.points) == question_symbols(claim):
        return _negative_point(value, [DensityLaw(x, value, -sp.oo, sp.oo, False) for x in claim.points], effort)
    return None


def _map_onto_axes(axes: Sequence[DensityLaw], uniforms: Array) -> ArrayEvaluator:
    """Points of the unit cube carried onto the axes: evenly where they are bounded."""
    known: dict[Variable, Array] = {}
    for axis, u in zip(axes, uniforms, strict=True):
        low, high = map(ArrayEvaluator(known), (axis.low, axis.high))
        x = np.where(np.isfinite(high - low), low + u * (high - low), map_onto_interval(0.25 + u / 2, low, high)[0])
        known[axis.variable] = np.round(x) if axis.discrete else x
    return ArrayEvaluator(known)


def _negative_point(density: sp.Expr, axes: Sequence[DensityLaw], effort: Effort) -> Verdict | None:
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
