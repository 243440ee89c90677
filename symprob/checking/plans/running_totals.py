"""Variable elimination: a plan reordered, with running totals, so that few variables are needed at any one time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from symprob.checking.floats.arrays import is_extreme
from symprob.checking.plans.conditional_laws import ListedLaw
from symprob.checking.plans.plan import Plan
from symprob.checking.plans.stage import PlanStage
from symprob.exact.logic import Distinct, Ranked, all_of, any_of, compare, indicator, is_condition, substituted
from symprob.families.discrete import Die, DiscreteUniform
from symprob.model.variables import symbols_in
from symprob.thresholds.checking import TERMS_AT_ONCE


def with_running_totals(plan: Plan, targets: Sequence[sp.Expr]) -> tuple[Plan, list[sp.Expr]]:
    """The plan with running totals among its stages, and the targets in terms of those."""
    for node in sp.ordered(sp.Tuple(plan.event, *targets).atoms(Distinct)):
        plan, targets = _with_running_count(plan, targets, node)
    running = _RunningTotals(_depth_first_order(plan.stages))
    event, *wanted = map(running.rewrite, (plan.event, *targets))
    return replace(plan, stages=tuple(running), event=event), wanted


def _with_running_count(plan: Plan, targets: Sequence[sp.Expr], node: Distinct) -> tuple[Plan, Sequence[sp.Expr]]:
    """If equally likely values are only counted, each variable stands for the number of different ones so far."""
    terms, own = node.terms, [stage for stage in plan.free if stage.variable in node.terms and not stage.needs]
    if len(own) < len(terms) or plan.samples or any(stage.needs.intersection(terms) for stage in plan.stages):
        return plan, targets
    law, stated = terms[0].law, sp.Tuple(plan.event, *targets)
    is_only_counted = not stated.xreplace({node: sp.Dummy(integer=True)}).has(*terms)
    if not (is_only_counted and isinstance(law, Die | DiscreteUniform) and all(x.law == law for x in terms)):
        return plan, targets
    low, high = law.bounds()
    stages = [stage for stage in plan.stages if stage not in own]
    for seen, term in pairwise([sp.S.Zero, *terms]):
        repeat = seen / (high - low + 1)
        stages.append(PlanStage(term, ListedLaw((seen, seen + 1), (repeat, 1 - repeat)), frozenset(symbols_in(seen))))
    event, *wanted = substituted(stated, {node: terms[-1]})
    return replace(plan, stages=tuple(stages), event=event), wanted


def stages_with_live_variables(plan: Plan, kept: set[sp.Symbol]) -> Iterator[tuple[PlanStage, list[sp.Symbol]]]:
    """Each stage, with the variables so far that are `kept`, or that later stages or the evidence need."""
    kept = kept.union(symbols_in(plan.event), *(data.sample.variable.parents for data in plan.samples))
    last_use = {symbol: place for place, stage in enumerate(plan.stages) for symbol in (stage.variable, *stage.needs)}
    alive: list[sp.Symbol] = []
    for place, stage in enumerate(plan.stages):
        alive = [symbol for symbol in (*alive, stage.variable) if symbol in kept or last_use[symbol] > place]
        yield stage, alive


def _depth_first_order(stages: Sequence[PlanStage]) -> list[PlanStage]:
    """The stages with each put off until another needs it, so that a chain keeps few variables alive."""
    by_variable = {stage.variable: stage for stage in stages}
    needed = set().union(*(stage.needs for stage in stages))
    depth: dict[sp.Symbol, int] = {}
    for stage in stages:
        depth[stage.variable] = 1 + max((depth[other] for other in stage.needs), default=0)
    ordered: dict[sp.Symbol, PlanStage] = {}
    pending = sorted((s for s in stages if s.variable not in needed), key=lambda s: depth[s.variable])[::-1]
    while pending:
        waiting = [by_variable[other] for other in pending[-1].needs if other not in ordered]
        if waiting:
            pending += sorted(waiting, key=lambda stage: (depth[stage.variable], stage.variable.name))
        else:
            stage = pending.pop()
            ordered.setdefault(stage.variable, stage)
    return list(ordered.values())


class _RunningTotals:
    """Rewrites long sums, products, extremes and lists of events as stages that each take in one more term."""

    def __init__(self, stages: list[PlanStage]) -> None:
        self.stages = stages
        self.place = {stage.variable: place for place, stage in enumerate(stages)}
        self.after: dict[int, list[PlanStage]] = defaultdict(list)
        self.done: dict[sp.Basic, sp.Basic] = {}
        self.joined: dict[object, sp.Basic] = {}

    def __iter__(self) -> Iterator[PlanStage]:
        for place, stage in enumerate(self.stages):
            yield from (stage, *self.after[place])

    def rewrite(self, node: sp.Basic) -> sp.Basic:
        if node.args and not node.is_number and node not in self.done:
            extreme = is_extreme(node)
            parts = node.terms if extreme else node.args
            if len(parts) > TERMS_AT_ONCE and (extreme or isinstance(node, sp.Add | sp.Mul | sp.And | sp.Or)):
                self.done[node] = self._accumulate(node, [self.rewrite(part) for part in parts])
            else:
                self.done[node] = substituted(node, {part: self.rewrite(part) for part in node.args})
        return self.done.get(node, node)

    def _last_stage_needed(self, term: sp.Basic) -> int:
        return max((self.place.get(symbol, 0) for symbol in symbols_in(term)), default=0)

    def _accumulate(self, node: sp.Basic, terms: list[sp.Basic]) -> sp.Basic:
        def join(pair: list[sp.Basic]) -> sp.Basic:
            if isinstance(node, Ranked):
                return Ranked(pair, min(node.low, 2), min(node.low, 2))
            connective = {sp.And: all_of, sp.Or: any_of}.get(node.func)
            return connective(pair) if connective else node.func(*pair)

        is_minimum = isinstance(node, Ranked) and node.low == 1
        so_far, *later = sorted(terms, key=self._last_stage_needed)
        for term in later:
            # The partial sums of one sequence share their stages.
            key = node.func, is_minimum, so_far, term
            if key not in self.joined:
                self.joined[key] = self._add_stage(join([so_far, term]))
            so_far = self.joined[key]
        return so_far

    def _add_stage(self, value: sp.Basic) -> sp.Basic:
        """A new stage's variable, or the event that it is 1, which stands for the value."""
        name = sp.Dummy(real=True)
        source = ListedLaw((indicator(value) if is_condition(value) else value,), (sp.S.One,))
        self.place[name] = self._last_stage_needed(value)
        self.after[self.place[name]].append(PlanStage(name, source, frozenset(symbols_in(value))))
        return compare(name, "==", 1) if is_condition(value) else name
