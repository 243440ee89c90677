"""The likelihood and the joint density of a problem, as products of its laws' densities at the data."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprob.checking.arrays import Array, Columns
from symprob.checking.enumeration import outcomes
from symprob.checking.plan import Plan, plan_of
from symprob.checking.sources import Listed
from symprob.exact.logic import all_of, conjuncts
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.variables import Variable, variables_in

LogDensity = Callable[[Columns], Array]


def is_determined(source: object) -> bool:
    return isinstance(source, Listed) and len(source.values) == 1


def log_joint(plan: Plan, columns: Columns) -> Array:
    """The joint density of the evidence and of the free variables, whose values the columns hold."""
    total = 0.0
    for stage in plan.stages:
        if stage.pin is not None:
            columns.known[stage.variable], height, _ = stage.pinned(columns)
        elif is_determined(stage.source):
            columns.known[stage.variable], height = stage.source.options(columns).values[0], 0.0
        else:
            height = stage.source.height(columns, columns(stage.variable))
        total = total + height
    return total + plan.log_evidence(columns)


def _censored(problem: Problem) -> Problem:
    """The problem with each inequality on a variable that nothing else depends on as a censored observation."""
    events = conjuncts(problem.condition)
    used = [parent for variable in problem.variables() for parent in variable.parents]
    used += [variable for event in events for variable in variables_in(event)]
    limits = [
        event
        for event in events
        if getattr(event, "rel_op", "==") not in ("==", "!=") and not variables_in(event.rhs)
        if isinstance(event.lhs, Variable) and used.count(event.lhs) == len(event.lhs.siblings) == 1
    ]
    samples = [Sample(event.lhs, event.lhs.written, censored=((event, sp.S.One),)) for event in limits]
    return replace(
        problem, condition=all_of(e for e in events if e not in limits), samples=(*problem.samples, *samples)
    )


def log_likelihood(problem: Problem) -> LogDensity:
    """The likelihood of the problem's symbols, which is zero outside their ranges."""
    plan = plan_of(_censored(problem), [])
    if all(stage.pin is not None or is_determined(stage.source) for stage in plan.stages):
        return lambda columns: log_joint(plan, columns)
    chance = sp.Add(*(weight for _, weight in outcomes(problem, [])))
    return lambda columns: columns.log(chance)


def on_rows(density: LogDensity, symbols: Sequence[sp.Symbol], valid: sp.Basic) -> Callable[[Array], Array]:
    """The function on points that are rows, where they are `valid`."""

    def height(points: Array) -> Array:
        columns = Columns(dict(zip(symbols, points.T, strict=True)))
        return np.broadcast_to(np.where(columns(valid), density(columns), -np.inf), len(points))

    return height
