"""A problem as stages, one for each variable, and the evidence that weighs their outcomes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import sympy as sp

from symprob.checking.arrays import Array, Columns, as_float
from symprob.checking.factoring import sources
from symprob.checking.sources import Either, Inverted, Ranged, Source, Weighted
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, compare, conjuncts, substituted
from symprob.exact.numbers import Label
from symprob.families.custom import ByFormula
from symprob.families.tables import Draw, Switch
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.validity import laws_of
from symprob.model.variables import Variable, ancestry, variables_in


@dataclass(frozen=True)
class Stage:
    """A variable's source, which `needs` others. An equation in the evidence may `pin` its value, with this `slope`."""

    variable: Variable
    source: Source
    needs: frozenset[Variable]
    pin: sp.Expr | None = None
    slope: sp.Expr = sp.S.One

    def pinned(self, columns: Columns) -> Weighted:
        value = columns(self.pin)
        slope = columns.having({self.variable: value}).logs(self.slope)[0]
        return Weighted(value, self.source.height(columns, value) - slope)


def stages_of(variables: Iterable[Variable]) -> Iterator[Stage]:
    draws: dict[Variable, list[Variable]] = {}
    for variable in variables:
        draws.setdefault(variable.siblings[0], []).append(variable)
    for members in draws.values():
        first = members[0]
        joint = first.siblings if any(isinstance(law, ByFormula) for law in laws_of([first])) else members
        for place, (variable, source) in enumerate(zip(joint, sources(first.law, joint), strict=True)):
            yield Stage(variable, source, frozenset((*first.parents, *joint[:place])))


class Observed:
    """A sample, ready to weigh any values of its parameters."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.stages = sample, list(stages_of(sample.variable.siblings))
        rows = [[*map(as_float, v if isinstance(v, sp.Tuple) else [v]), as_float(n)] for v, n in sample.counts]
        table = np.array(rows).reshape(-1, len(self.stages) + 1)
        *self.values, self.counts = table[table[:, -1] > 0].T[..., None]

    def log_likelihood(self, columns: Columns) -> Array:
        seen = columns.having({stage.variable: x for stage, x in zip(self.stages, self.values, strict=True)})
        heights = sum(_closed(stage.source).height(seen, seen(stage.variable)) for stage in self.stages)
        total = (heights * self.counts).sum(0)
        for event, count in self.sample.censored:
            total = total + as_float(count) * self._log_chance(event, columns)
        return total

    def _log_chance(self, event: sp.Basic, columns: Columns) -> Array:
        variable, source = self.sample.variable, self.stages[0].source
        if isinstance(source, Ranged) and source.discrete and source.low.is_finite:
            below = event if "<" in event.rel_op else event.negated
            head = sp.Sum(Choice(below, source.density, 0), (variable, source.low, sp.ceiling(event.rhs)))
            return np.log(np.nan_to_num(columns(head)) if below is event else 1 - np.nan_to_num(columns(head)))
        if source.discrete:
            values, log_weights, _ = source.options(columns)
            return np.log((np.exp(log_weights) * columns.having({variable: values})(event)).sum(0))
        return columns.log(_tail(source, event.rhs, above=">" in event.rel_op))


def _closed(source: Source) -> Source:
    """The source with the ends of its support included, as an observation finds it."""
    if not isinstance(source, Ranged) or source.discrete or source.family or not isinstance(source.density, Choice):
        return source
    region = source.density.condition
    strict = region.atoms(sp.StrictLessThan, sp.StrictGreaterThan)
    closure = substituted(region, {part: compare(part.lts, "<=", part.gts) for part in strict})
    return replace(source, density=Choice(closure, source.density.then, 0))


def _tail(source: Source, limit: sp.Expr, *, above: bool) -> sp.Expr:
    if isinstance(source, Either):
        return Choice(source.condition, *(_tail(side, limit, above=above) for side in (source.then, source.otherwise)))
    if isinstance(source, Inverted):
        below = substituted(source.cdf, {source.variable: limit})
    elif isinstance(source, Ranged):
        inside = sp.Min(sp.Max(limit, source.low), source.high)
        below = source.family.cdf(inside) if source.family else None
        if below is None:
            ends = (inside, source.high) if above else (source.low, inside)
            return sp.Integral(source.density, (source.variable, *ends))
    else:
        raise Unsolved("checking.no_method")
    return 1 - below if above else below


@dataclass(frozen=True)
class Plan:
    """Stages in an order that can be run, the `event` that their outcomes must satisfy, and the samples."""

    stages: tuple[Stage, ...]
    event: sp.Basic
    samples: tuple[Observed, ...]

    def log_evidence(self, columns: Columns) -> Array:
        return np.where(columns(self.event), sum(data.log_likelihood(columns) for data in self.samples), -np.inf)


def plan_of(problem: Problem, targets: Sequence[sp.Basic]) -> Plan:
    """The plan for the variables that the targets and the evidence depend on."""
    sampled = [data.variable for data in problem.samples]
    wanted = [*variables_in(problem.condition, *targets), *(parent for v in sampled for parent in v.parents)]
    variables = ancestry(wanted)
    stages = {stage.variable: stage for stage in stages_of(variables)}
    laws = {id(v.law): v.law for v in (*variables, *sampled) if v.parents or v.law.free_symbols}.values()
    events = _pinning(stages, conjuncts(problem.condition))
    event = all_of([*events, *(law.requirement() for law in laws)])
    try:
        order = TopologicalSorter({v: sorted(s.needs, key=str) for v, s in stages.items()}).static_order()
        return Plan(tuple(stages[variable] for variable in order), event, tuple(map(Observed, problem.samples)))
    except CycleError:
        raise Unsolved("checking.no_method") from None


def _pinning(stages: dict[Variable, Stage], events: Iterable[sp.Basic]) -> list[sp.Basic]:
    """Pin a variable for each equation that can be solved for one, and return the other events."""
    left = []
    solved: dict[Variable, sp.Expr] = {}
    for event in sorted(events, key=lambda event: len(event.free_symbols)):
        stage = _solved(event, stages, solved) if isinstance(event, sp.Eq) else None
        if stage is None:
            left.append(event)
        else:
            stages[stage.variable] = stage
            solved = {v: substituted(pin, {stage.variable: stage.pin}) for v, pin in solved.items()}
            solved[stage.variable] = stage.pin
    return left


def _solved(equation: sp.Eq, stages: dict[Variable, Stage], solved: dict[Variable, sp.Expr]) -> Stage | None:
    if equation.lhs in stages and equation.lhs not in solved and not variables_in(equation.rhs):
        stage = stages[equation.lhs]
        return None if _mixed(stage) or isinstance(stage.variable.law, Draw) else replace(stage, pin=equation.rhs)
    spread = [v for v in variables_in(equation) if v in stages and not stages[v].source.discrete]
    if equation.has(Label) or not spread:
        return None
    gap = substituted(equation.lhs - equation.rhs, solved)
    numerator = sp.numer(sp.together(gap))
    for variable in reversed([v for v in variables_in(gap) if v in stages and not stages[v].source.discrete]):
        line = numerator.as_poly(variable)
        # A slope with a discrete variable in it may vanish, and then the equation has a probability of its own.
        if line and line.degree() == 1 and not _mixed(stages[variable]) and set(variables_in(line.LC())) <= set(spread):
            if variables_in(sp.gcd(line.LC(), line.TC())):
                # The equation also holds where the common factor vanishes, which one root would miss.
                raise Unsolved("checking.no_method")
            stage, root = stages[variable], -line.TC() / line.LC()
            needs = stage.needs | set(variables_in(gap)) - {variable}
            return replace(stage, needs=needs, pin=root, slope=gap.diff(variable))
    return None


def _mixed(stage: Stage) -> bool:
    """Whether the variable may have both atoms and a density."""
    law = stage.variable.law
    leaves = laws_of([stage.variable]) if isinstance(law, Switch) else [law]
    return len({leaf.discrete for leaf in leaves}) > 1
