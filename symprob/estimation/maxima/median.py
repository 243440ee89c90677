"""The point with the least total distance from a general sample: its median."""

from functools import cache

import sympy as sp

from symprob.derivation.formula import show
from symprob.derivation.steps import step
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.exact.logic import compare
from symprob.exact.roots.deciding import Undecided


class Distance(sp.Dummy):
    """A positive letter for the total distance of a sample from its median, which is `stated`."""

    __slots__ = ("stated",)
    written = property(lambda self: show(self.stated))


@cache
def _letter(total: sp.Expr) -> Distance:
    letter = Distance("D", positive=True)
    letter.stated = total
    return letter


def median_maximum(objective: Objective) -> Maximum | None:
    """The maximum of a negative multiple of the sum of |x_i - θ|, over the whole line."""
    if not objective.log.has(sp.Sum):
        return None
    (x,) = objective.unknowns
    moving = objective.log.as_independent(x, as_Add=True)[1]
    scale, distances = moving.as_independent(x, as_Add=False)
    if objective.domain or not isinstance(distances, sp.Sum) or not isinstance(distances.function, sp.Abs):
        return None
    form, size = distances.function.args[0], distances.limits[0][2]
    observation = sp.expand(x - form * form.diff(x))
    if not isinstance(observation, sp.Indexed) or objective.ranges.sign(scale) != -1:
        return None
    ordered = sp.IndexedBase(f"{observation.base}_sorted", real=True)
    parities = [compare(sp.Mod(size, 2), "==", rest) for rest in (1, 0)]
    if not any(map(objective.ranges.holds, parities)):
        raise Undecided(sp.Mod(size, 2), parities)
    if objective.ranges.holds(parities[0]):
        peak = Peak({x: ordered[(size + 1) / 2]})
    else:
        peak = Peak({x: x}, {x: sp.Interval(ordered[size / 2], ordered[size / 2 + 1])})
    # Every median is at the same total distance, so one formula serves both parities.
    height = objective.log - moving + scale * _letter(distances.xreplace({x: ordered[sp.ceiling(size / 2)]}))
    result = objective.notation.estimates({x: peak.free.get(x, peak.values[x])})
    words = {"unknown": x, "function": objective.notation.function}
    return Maximum((peak,), lambda: height, lambda: [step("maximum.median", result, **words)])
