"""A discrete model, by listing its outcomes in floating point. Outcomes that no longer differ are merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from symprob.checking.arrays import Array, Columns
from symprob.checking.oracle import Batch, Estimate, Oracle, Tally, means_in
from symprob.checking.plan import Plan, Stage, plan_of
from symprob.checking.sources import Listed, Weighted
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, Ranked, all_of, any_of, compare, is_condition, substituted
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in

_MOST_CELLS, _MOST_WORK, _LONG = 2_500_000, 25_000_000, 4


def _needed_first(stages: Sequence[Stage]) -> list[Stage]:
    """The stages with each put off until another needs it, so that a chain keeps few variables alive."""
    by_variable = {stage.variable: stage for stage in stages}
    needed = set().union(*(stage.needs for stage in stages))
    depth: dict[sp.Symbol, int] = {}
    for stage in stages:
        depth[stage.variable] = 1 + max((depth[other] for other in stage.needs), default=0)
    ordered: dict[sp.Symbol, Stage] = {}
    pending = sorted((s for s in stages if s.variable not in needed), key=lambda s: depth[s.variable])[::-1]
    while pending:
        waiting = [by_variable[other] for other in pending[-1].needs if other not in ordered]
        if waiting:
            pending += sorted(waiting, key=lambda stage: (depth[stage.variable], stage.variable.name))
        else:
            stage = pending.pop()
            ordered.setdefault(stage.variable, stage)
    return list(ordered.values())


class _Running:
    """Rewrites long sums, products, extremes and lists of events as stages that each take in one more term."""

    def __init__(self, stages: list[Stage]) -> None:
        self.stages = stages
        self.place = {stage.variable: place for place, stage in enumerate(stages)}
        self.after: dict[int, list[Stage]] = defaultdict(list)
        self.done: dict[sp.Basic, sp.Basic] = {}

    def __iter__(self) -> Iterator[Stage]:
        for place, stage in enumerate(self.stages):
            yield from (stage, *self.after[place])

    def rewritten(self, node: sp.Basic) -> sp.Basic:
        if node.args and not node.is_number and node not in self.done:
            extreme = isinstance(node, Ranked) and node.low == node.high and node.low in (1, len(node.terms))
            parts = node.terms if extreme else node.args
            if len(parts) > _LONG and (extreme or isinstance(node, sp.Add | sp.Mul | sp.And | sp.Or)):
                self.done[node] = self._folded(node, [self.rewritten(part) for part in parts])
            else:
                self.done[node] = substituted(node, {part: self.rewritten(part) for part in node.args})
        return self.done.get(node, node)

    def _ready(self, term: sp.Basic) -> int:
        return max((self.place[symbol] for symbol in symbols_in(term)), default=0)

    def _folded(self, node: sp.Basic, terms: list[sp.Basic]) -> sp.Basic:
        def join(pair: list[sp.Basic]) -> sp.Basic:
            if isinstance(node, Ranked):
                return Ranked(pair, min(node.low, 2), min(node.low, 2))
            return all_of(pair) if node.func is sp.And else any_of(pair) if node.func is sp.Or else node.func(*pair)

        so_far, *later = sorted(terms, key=self._ready)
        for term in later:
            value, name = join([so_far, term]), sp.Dummy(real=True)
            source = Listed((Choice(value, 1, 0) if is_condition(value) else value,), (sp.S.One,))
            self.place[name] = self._ready(value)
            self.after[self.place[name]].append(Stage(name, source, frozenset(symbols_in(value))))
            so_far = compare(name, "==", 1) if is_condition(value) else name
        return so_far


def _merged(known: dict[sp.Basic, Array], log_weights: Array, fringe: Array) -> Batch:
    keys = [*known.values(), fringe]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.r_[True, np.any([key[order][1:] != key[order][:-1] for key in keys], 0)])
    first = order[starts]
    columns = Columns({symbol: column[first] for symbol, column in known.items()})
    return Batch(columns, np.logaddexp.reduceat(log_weights[order], starts), fringe[first])


def _listed(stages: list[Stage], kept: set[sp.Symbol]) -> Batch:
    last_use = {symbol: place for place, stage in enumerate(stages) for symbol in (stage.variable, *stage.needs)}
    batch, work = Batch(Columns({}), np.zeros(1), np.zeros(1, bool)), 0
    for place, stage in enumerate(stages):
        if len(batch.log_weights) * len(getattr(stage.source, "values", ())) > _MOST_CELLS:
            raise Unsolved("checking.too_large")
        found = stage.source.options(batch.columns) if stage.pin is None else stage.pinned(batch.columns)
        options = Weighted(*map(np.atleast_2d, found))
        cells = len(options.values) * len(batch.log_weights)
        if cells > _MOST_CELLS or (work := work + cells * (2 + len(batch.columns.known))) > _MOST_WORK:
            raise Unsolved("checking.too_large")
        values, log_weights, fringe = np.broadcast_arrays(
            options.values, options.log_weights + batch.log_weights, options.fringe | batch.fringe
        )
        choices, rows = np.nonzero(log_weights > -np.inf)
        if not len(rows):
            raise Unsolved("checking.evidence_missed")
        known = {symbol: column[rows] for symbol, column in batch.columns.known.items()}
        known[stage.variable] = values[choices, rows]
        alive = {symbol: column for symbol, column in known.items() if symbol in kept or last_use[symbol] > place}
        weighed = log_weights[choices, rows], fringe[choices, rows]
        batch = _merged(alive, *weighed) if len(alive) < len(known) else Batch(Columns(alive), *weighed)
    return batch


class Listing(Oracle):
    method = "checking.by_summation"

    def __init__(self, problem: Problem, targets: Sequence[sp.Basic]) -> None:
        super().__init__(targets)
        plan = plan_of(problem, targets)
        if not all(stage.source.discrete or stage.pin is not None for stage in plan.stages):
            raise Unsolved("checking.no_method")
        running = _Running(_needed_first(plan.stages))
        event, *wanted = map(running.rewritten, (plan.event, *self.targets))
        parents = [parent for data in problem.samples for parent in data.variable.parents]
        found = _listed(list(running), symbols_in(event, *wanted, *parents))
        if len(found.log_weights) * sum(len(data.counts) for data in plan.samples) > _MOST_WORK:
            raise Unsolved("checking.too_large")
        log_weights = found.log_weights + Plan((), event, plan.samples).log_evidence(found.columns)
        self.top = np.max(log_weights)
        if not np.isfinite(self.top):
            raise Unsolved("checking.evidence_missed")
        self.batch = Batch(found.columns.having(dict(zip(self.names, wanted, strict=True))), log_weights, found.fringe)
        weights = np.exp(log_weights - self.top)
        self.log_total, possible = self.top + np.log(weights.sum()), weights > 1e-30
        self.cloud = np.array([np.broadcast_to(self.batch.columns(y), weights.shape)[possible] for y in self.names])
        self.weights = weights[possible] / weights.sum()

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        tally = Tally(means_in(statistics), self.top)
        tally.add(self.batch)
        # A listing stops too soon to tell slow convergence from none.
        return [Estimate(np.nan, np.inf) if np.isinf(e.value) else e for e in tally.estimates(statistics)]
