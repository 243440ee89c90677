"""The edges of a critical region, which are found by moving one sample along a path until it crosses them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.statistics.observations import Observations, cannot_check
from symprob.families.distribution import Family
from symprob.thresholds.checking import MOST_TOTALS_LISTED

_PLACES, _REACH, _HALVINGS = 241, 12, 36


@dataclass(frozen=True)
class SamplePath:
    """Data whose first sample has the values `moved(t)`, a row for each place t, and a region that is claimed."""

    data: Observations
    region: sp.Basic
    places: Array
    moved: Callable[[Array], Array]

    @property
    def is_discrete(self) -> bool:
        return bool(self.data.rows[0][0].discrete)

    def at(self, place: float) -> Observations:
        first, *others = self.data.problem.samples
        values, counts = np.unique(self.moved(np.array([[place]])), return_counts=True)
        table = tuple((sp.Rational(float(x)), sp.Integer(int(k))) for x, k in zip(values, counts, strict=True))
        return replace(self.data, problem=replace(self.data.problem, samples=(replace(first, counts=table), *others)))

    def holds(self, condition: sp.Basic, *places: float) -> Array:
        rows = [self.moved(np.array(places)[:, None]), *(values[None] for _, values, _ in self.data.rows[1:])]
        columns = {sample.letters[0]: row for sample, row in zip(self.data.problem.samples, rows, strict=True)}
        columns |= {f"{letter}_sorted": np.sort(row) for letter, row in columns.items()}
        return np.broadcast_to(_evaluated(condition, columns), (len(places), 1))[:, 0]

    def edges(self) -> Iterator[tuple[float, float, float]]:
        """Each place at which an inequality of the region turns, between a place before it and one after it."""
        relations = sp.ordered(self.region.atoms(Relational))
        # Each side of a modulus is followed by itself, since a step might leap over all that lies between the two.
        sides = (part.replace(sp.Abs, lambda x, sign=sign: sign * x) for part in relations for sign in (1, -1))
        for side in dict.fromkeys(sides):
            truths = self.holds(side, *self.places)
            for k in np.flatnonzero(truths[1:] != truths[:-1]):
                low, high = before, after = self.places[k : k + 2]
                for _ in range(_HALVINGS):
                    middle = (low + high) // 2 if self.is_discrete else (low + high) / 2
                    low, high = (middle, high) if self.holds(side, middle)[0] == truths[k] else (low, middle)
                yield (low, high, high) if self.is_discrete else (before, high, after)


def sample_path(data: Observations, region: sp.Basic, symbols: set[sp.Symbol]) -> SamplePath:
    """A path along which the evidence about these symbols grows: in the total of counts, else in level or spread."""
    law, values, _ = data.rows[0]
    if not isinstance(law, Family) or (mean := law.mean()) is None:
        raise cannot_check()
    low, high = (float_value(end) if end.is_number else np.inf for end in law.bounds())
    size, places = len(values), np.linspace(-_REACH, _REACH, _PLACES)
    if law.discrete and np.isfinite(low):
        totals = np.unique(np.linspace(size * low, min(size * high, MOST_TOTALS_LISTED // 4), _PLACES).round())
        return SamplePath(data, region, totals, lambda total: (total + np.arange(size)) // size)
    if np.isfinite(low) and np.isfinite(high):
        return SamplePath(
            data, region, places, lambda t: low + (high - low) * ((values - low) / (high - low)) ** np.exp(t)
        )
    if np.isfinite(low):
        return SamplePath(data, region, places, lambda t: low + (values - low) * np.exp(t))
    if mean.has(*symbols):
        return SamplePath(data, region, places, lambda t: values + np.sinh(t))
    centre = float_value(mean) if mean.is_number else 0
    return SamplePath(data, region, places, lambda t: centre + (values - centre) * np.exp(t))


def _evaluated(formula: sp.Basic, columns: Mapping[str, Array]) -> Array:
    """A formula in the observations, whose sums run over whole samples, with a row for each set of data."""
    if isinstance(formula, sp.Sum):
        return _evaluated(formula.function, columns).sum(-1, keepdims=True)
    if isinstance(formula, sp.Indexed):
        if formula.base.name not in columns:
            raise cannot_check()
        column, (index,) = columns[formula.base.name], formula.indices
        return column[:, [int(index) - 1]] if index.is_Integer else column
    names, nodes = {}, sp.preorder_traversal(formula)
    for node in nodes:
        if isinstance(node, sp.Sum | sp.Indexed):
            names[node] = sp.Dummy(real=True)
            nodes.skip()
    return ArrayEvaluator({name: _evaluated(node, columns) for node, name in names.items()})(formula.xreplace(names))
