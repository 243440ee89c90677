"""A stage is one variable's step in a plan: its conditional distribution, or the value that the evidence gives it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import ArrayEvaluator
from symprob.checking.plans.chain_rule import conditional_laws, needs_whole_draw
from symprob.checking.plans.conditional_laws import ConditionalLaw, ListedLaw, LogWeightedValues
from symprob.errors import Unsolved
from symprob.model.parameter_ranges import branch_laws
from symprob.model.variables import Variable

# The logarithm of the width of an observation. Any atom outweighs a density over so narrow a window.
LOG_OBSERVATION_WIDTH = -800.0


@dataclass(frozen=True)
class PlanStage:
    """A variable's source, which `needs` others. An equation in the evidence may `pin` its value, with this `slope`."""

    variable: Variable
    source: ConditionalLaw
    needs: frozenset[Variable]
    pin: sp.Expr | None = None
    slope: sp.Expr = sp.S.One

    @property
    def formula(self) -> sp.Expr | None:
        """The variable's only value, if its law leaves it no choice."""
        return self.source.values[0] if isinstance(self.source, ListedLaw) and len(self.source.values) == 1 else None

    def pinned(self, columns: ArrayEvaluator, window: float = LOG_OBSERVATION_WIDTH) -> LogWeightedValues:
        """The value that the evidence fixes, weighed by its mass, or by its density over the slope (the Jacobian)."""
        value = columns(self.pin)
        slope = columns.with_values({self.variable: value}).log_and_sign(self.slope)[0]
        weight = self.source.log_density(columns, value) + np.where(
            self.source.is_atom(columns, value), 0, window - slope
        )
        if window and np.mean(weight == np.inf) > 0.1:
            raise Unsolved("checking.unsettled")
        return LogWeightedValues(value, np.where(np.isnan(weight), -np.inf, weight))


def stages_of(variables: Iterable[Variable]) -> Iterator[PlanStage]:
    draws: dict[Variable, list[Variable]] = {}
    for variable in variables:
        draws.setdefault(variable.siblings[0], []).append(variable)
    for members in draws.values():
        first = members[0]
        joint = first.siblings if any(map(needs_whole_draw, branch_laws([first]))) else members
        for place, (variable, source) in enumerate(zip(joint, conditional_laws(first.law, joint), strict=True)):
            yield PlanStage(variable, source, frozenset((*first.parents, *joint[:place])))
