"""A stage is one variable's step in a plan: its conditional distribution, or the value that the evidence gives it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Columns
from symprob.checking.plans.factoring import needs_whole_draw, sources
from symprob.checking.plans.sources import Listed, Source, Weighted
from symprob.errors import Unsolved
from symprob.model.validity import laws_of
from symprob.model.variables import Variable

# The logarithm of the width of an observation. Any atom outweighs a density over so narrow a window.
WINDOW = -800.0


@dataclass(frozen=True)
class Stage:
    """A variable's source, which `needs` others. An equation in the evidence may `pin` its value, with this `slope`."""

    variable: Variable
    source: Source
    needs: frozenset[Variable]
    pin: sp.Expr | None = None
    slope: sp.Expr = sp.S.One

    @property
    def formula(self) -> sp.Expr | None:
        """The variable's only value, if its law leaves it no choice."""
        return self.source.values[0] if isinstance(self.source, Listed) and len(self.source.values) == 1 else None

    def pinned(self, columns: Columns, window: float = WINDOW) -> Weighted:
        """The value that the evidence fixes, weighed by its mass, or by its density over the slope (the Jacobian)."""
        value = columns(self.pin)
        slope = columns.with_values({self.variable: value}).log_and_sign(self.slope)[0]
        weight = self.source.log_density(columns, value) + np.where(
            self.source.is_atom(columns, value), 0, window - slope
        )
        if window and np.mean(weight == np.inf) > 0.1:
            raise Unsolved("checking.unsettled")
        return Weighted(value, np.where(np.isnan(weight), -np.inf, weight))


def stages_of(variables: Iterable[Variable]) -> Iterator[Stage]:
    draws: dict[Variable, list[Variable]] = {}
    for variable in variables:
        draws.setdefault(variable.siblings[0], []).append(variable)
    for members in draws.values():
        first = members[0]
        joint = first.siblings if any(map(needs_whole_draw, laws_of([first]))) else members
        for place, (variable, source) in enumerate(zip(joint, sources(first.law, joint), strict=True)):
            yield Stage(variable, source, frozenset((*first.parents, *joint[:place])))
