"""The likelihood and the joint density of a problem, as products of its laws' densities at the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import sympy as sp

from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.enumeration import EnumerationOracle
from symprob.checking.oracles.integration import IntegrationOracle
from symprob.checking.oracles.summation import SummationOracle
from symprob.checking.plans.plan import Plan, plans_of, validity_event
from symprob.checking.plans.subject import Subject
from symprob.checking.verdict import NothingFits
from symprob.errors import Unsolved
from symprob.exact.logic import INEQUALITIES, all_of, conjuncts
from symprob.model.data.samples import Sample
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in

LogDensity = Callable[[ArrayEvaluator], Array]


def log_joint(plan: Plan, columns: ArrayEvaluator) -> Array:
    """The joint density of the evidence and of the free variables, whose values the columns hold."""
    total = 0.0
    for stage in plan.stages:
        if stage.pin is not None:
            columns.known[stage.variable], height, _ = stage.pinned(columns, window=0)
        elif stage.formula is not None:
            columns.known[stage.variable], height = columns(stage.formula), 0.0
        else:
            height = stage.source.log_density(columns, columns(stage.variable))
        total = total + height
    return total + plan.log_evidence(columns)


def _with_censored_samples(problem: Problem) -> Problem:
    """The problem with each inequality on a variable that nothing else depends on as a censored observation."""
    events = conjuncts(problem.condition)
    used = [parent for variable in problem.variables() for parent in variable.parents]
    used += [variable for event in events for variable in variables_in(event)]
    limits = [
        event
        for event in events
        if isinstance(event, INEQUALITIES) and not variables_in(event.rhs)
        if isinstance(event.lhs, Variable) and used.count(event.lhs) == len(event.lhs.siblings) == 1
    ]
    samples = [Sample(event.lhs, event.lhs.written, censored=((event, sp.S.One),)) for event in limits]
    return replace(
        problem, condition=all_of(e for e in events if e not in limits), samples=(*problem.samples, *samples)
    )


def log_likelihood(problem: Problem, effort: Effort) -> LogDensity:
    """The likelihood of the problem's symbols, which is zero outside their ranges."""
    plans = plans_of(_with_censored_samples(problem), [])
    if not any(plan.free or plan.loose for plan in plans):
        return lambda columns: reduce(np.logaddexp, (log_joint(plan, columns.with_values({})) for plan in plans))
    joint, valid = (
        EnumerationOracle(Subject(part, [], effort)).total for part in (problem, _given_valid_laws(problem))
    )
    return lambda columns: columns.log(joint / valid)


def marginal_log_likelihood(problem: Problem, effort: Effort) -> LogDensity:
    """The likelihood, up to a constant factor, with the hidden variables summed or integrated out at each point."""

    def density(columns: ArrayEvaluator) -> Array:
        rows = ([sp.Rational(f"{x:.9g}") for x in row] for row in zip(*columns.known.values(), strict=True))
        points = [dict(zip(columns.known, row, strict=True)) for row in rows]
        valid = _given_valid_laws(problem)
        return np.array([_log_total(problem, at, effort) - _log_total(valid, at, effort) for at in points])

    return density


def _given_valid_laws(problem: Problem) -> Problem:
    """The problem given only that its laws are valid, to which a prior is restricted."""
    return problem.unconditioned.given(*(validity_event(variable.law) for variable in problem.variables()))


def _log_total(problem: Problem, point: Mapping[sp.Basic, sp.Expr], effort: Effort) -> float:
    subject = Subject(*problem.substituted(point, sp.S.One), effort)
    for method in (SummationOracle, IntegrationOracle):
        try:
            return method(subject).log_total()
        except Unsolved as reason:
            if isinstance(reason, NothingFits):
                return -np.inf
    raise Unsolved("checking.no_method")


def as_function_of_rows(density: LogDensity, symbols: Sequence[sp.Symbol], valid: sp.Basic) -> Callable[[Array], Array]:
    """The log-density as a function of rows of the symbols' values, minus infinity where they are not `valid`."""

    def height(points: Array) -> Array:
        inside = np.broadcast_to(ArrayEvaluator.of_rows(symbols, points)(valid), len(points))
        heights = np.full(len(points), -np.inf)
        if inside.any():
            heights[inside] = density(ArrayEvaluator.of_rows(symbols, points[inside]))
        return heights

    return height


def parameters_of(problem: Problem) -> list[sp.Symbol]:
    """The symbols that an estimate varies."""
    given = symbols_in(problem.condition).union(problem.known, *(data.free_symbols for data in problem.samples))
    in_laws = set().union(*(variable.law.free_symbols for variable in problem.variables()))
    return sorted((s for s in in_laws - given if not isinstance(s, Variable)), key=str)
