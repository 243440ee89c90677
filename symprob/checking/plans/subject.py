"""What an oracle is asked about: the joint law of some quantities, given the evidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.plans.plan import Plan, plans_of
from symprob.checking.plans.running_totals import with_running_totals
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, conjuncts, indicator, is_condition
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


class Subject:
    """The joint law of some targets in a problem. Its plans are made once, for all the oracles."""

    def __init__(self, problem: Problem, targets: Sequence[sp.Basic], effort: Effort) -> None:
        self.problem, self.effort = problem, effort
        self.targets = [indicator(target) if is_condition(target) else target for target in targets]

    @cached_property
    def plans(self) -> list[Plan]:
        return plans_of(self.problem, self.targets)

    @cached_property
    def listable(self) -> tuple[Plan, list[sp.Expr]]:
        """The one plan and the targets, folded for listing."""
        plan, *others = self.plans
        if others or not all(stage.source.discrete for stage in plan.free):
            raise Unsolved("checking.no_method")
        # A condition on the symbols alone is a matter for their ranges.
        event = all_of(part for part in conjuncts(plan.event) if variables_in(part) or not part.free_symbols)
        return with_running_totals(replace(plan, event=event), self.targets)
