"""The oracle that integrates over one continuous variable by Boole's rule, adaptively, listing the discrete ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.batches import OutcomeBatch, PlannedOracle
from symprob.checking.oracles.oracle import OracleEstimate, means_in
from symprob.checking.oracles.summation import list_outcomes
from symprob.checking.plans.conditional_laws import ConditionalLaw, LogWeightedValues
from symprob.checking.plans.plan import Plan
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.exact.constants import floor
from symprob.exact.logic import compare
from symprob.model.variables import symbols_in
from symprob.thresholds.checking import (
    QUADRATURE_CELLS,
    QUADRATURE_PANELS,
    QUADRATURE_ROUGH_PANELS,
    QUADRATURE_ROUNDS,
    QUADRATURE_SPLIT,
)

# Shares of a sum: the error allowed in a panel, the error allowed in all, and the least event that is looked for.
_TOLERANCE, _UNSETTLED, _NARROWEST = 1e-8, 1e-4, 1e-10

# Boole's rule has nodes at a panel's ends, so a jump anywhere in the panel shows in the fourth difference.
_NODES, _RULE = np.linspace(0, 1, 5), np.array([7, 32, 12, 32, 7]) / 90
_ROUGHNESS = np.array([1, -4, 6, -4, 1]) / 4 / _RULE
_UNIFORM, _NODE = sp.Dummy("u"), sp.Dummy("node")


@dataclass(frozen=True)
class _AtNode(ConditionalLaw):
    """A source whose one option is the value at the node."""

    source: ConditionalLaw

    def list_values(self, columns: ArrayEvaluator, most: int = 0) -> LogWeightedValues:
        return self.source.draw_values(columns, columns(_UNIFORM), 0.1)


def _plan_at_nodes(plan: Plan) -> Plan:
    continuous = [stage for stage in plan.free if not stage.source.discrete]
    if len(continuous) > 1:
        raise Unsolved("checking.no_method")
    stages = (replace(stage, source=_AtNode(stage.source)) if stage in continuous else stage for stage in plan.stages)
    return replace(plan, stages=tuple(stages))


def _by_node(batch: OutcomeBatch, terms: Array, panels: int) -> Array:
    """The total of the terms at each node, a row for each panel."""
    nodes = batch.columns(_NODE)
    return np.bincount(nodes, np.broadcast_to(terms, nodes.shape), panels * len(_NODES)).reshape(panels, -1)


def _log_sizes_and_errors(batch: OutcomeBatch, quantities: Sequence[sp.Expr], panels: int) -> Array:
    """The logarithms of the size and of the error of each panel's part in each quantity's mean."""
    top = np.nan_to_num(batch.log_weights.max(), neginf=0)
    terms = np.array([_by_node(batch, np.where(batch.fringe, 0, batch.terms(q, top)), panels) for q in quantities])
    return np.log([np.abs(terms).sum(-1), np.abs(terms @ _ROUGHNESS)]) + top


def _log_weights_at_breaks(batch: OutcomeBatch, breaks: Iterable[sp.Basic], panels: int) -> Array:
    """The logarithm of the weight of each panel in which a relation changes, so that an event may lie between nodes."""
    top = np.nan_to_num(batch.log_weights.max(), neginf=0)
    broken = np.any([np.ptp(_by_node(batch, batch.columns(part), panels), axis=1) > 0 for part in breaks], 0)
    return np.log(broken * _by_node(batch, batch.terms(sp.S.One, top), panels).sum(-1)) + top


class IntegrationOracle(PlannedOracle):
    method = "checking.by_integration"
    conclusive, missable_error, resolution = False, 1e-5, 1e-4

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        plans, self.rng = [*map(_plan_at_nodes, self.plans)], np.random.default_rng(0)
        if plans == self.plans[:1]:
            raise Unsolved("checking.no_method")
        self.plans = plans

    def _outcomes_at_nodes(self, plan: Plan, starts: Array, widths: Array) -> tuple[OutcomeBatch, Array]:
        """The outcomes at the nodes of these panels, and the weights that they would have if the event always held."""
        nodes = np.clip(starts[:, None] + widths[:, None] * _NODES, 0, 1 - 1e-15).ravel()
        start = {_UNIFORM: nodes, _NODE: np.arange(len(nodes))}
        found = list_outcomes(plan, symbols_in(*self.targets), min(self.effort.cells // 4, QUADRATURE_CELLS), start)
        columns = found.columns.with_values(self.aliases)
        log_weights = found.log_weights + np.log(widths[:, None] * _RULE).ravel()[columns(_NODE)]
        log_weights = log_weights + replace(plan, event=sp.true).log_evidence(columns)
        log_weights = np.where(log_weights < np.inf, log_weights, -np.inf)
        return OutcomeBatch(columns, np.where(columns(plan.event), log_weights, -np.inf), found.fringe), log_weights

    def _integrate(self, plan: Plan, quantities: Sequence[sp.Expr]) -> tuple[list[OutcomeBatch], Array]:
        """Outcomes that give each quantity's mean closely, and the logarithms of the sums' sizes and errors."""
        stated = sp.Tuple(plan.event, *quantities, *self.targets)
        breaks = stated.atoms(Relational, sp.floor, sp.ceiling)
        breaks |= {floor(node.args[0] / node.args[1]) for node in stated.atoms(sp.Mod)}
        breaks |= {compare(node.args[0], ">", 0) for node in stated.atoms(sp.Abs)}
        # Uneven edges keep the nodes off round numbers, where the poles are.
        edges = np.r_[0, (np.arange(QUADRATURE_PANELS) + self.rng.uniform(0.3, 0.7)) / QUADRATURE_PANELS, 1]
        starts, widths, done = edges[:-1], np.diff(edges), []
        totals = np.full((2, len(quantities)), -np.inf)
        for rounds_left in reversed(range(QUADRATURE_ROUNDS)):
            batch, unconditional = self._outcomes_at_nodes(plan, starts, widths)
            sizes, errors = logs = _log_sizes_and_errors(batch, quantities, len(starts))
            allowed = np.logaddexp(totals[0], np.logaddexp.reduce(sizes, 1)) + np.log(_TOLERANCE)
            hidden = _log_weights_at_breaks(replace(batch, log_weights=unconditional), breaks, len(starts))
            rough = (errors > allowed[:, None]).any(0) | (hidden > allowed[0] + np.log(_NARROWEST / _TOLERANCE))
            rough &= rounds_left > 0 and rough.sum() <= QUADRATURE_ROUGH_PANELS
            settled = ~rough[batch.columns(_NODE) // len(_NODES)]
            done.append(replace(batch, log_weights=np.where(settled, batch.log_weights, -np.inf)))
            totals = np.logaddexp(totals, np.logaddexp.reduce(logs[..., ~rough], -1))
            if not rough.any():
                break
            starts = (
                starts[rough, None] + widths[rough, None] * np.arange(QUADRATURE_SPLIT) / QUADRATURE_SPLIT
            ).ravel()
            widths = np.repeat(widths[rough] / QUADRATURE_SPLIT, QUADRATURE_SPLIT)
        return done, totals

    def _batch(self, quantities: Sequence[sp.Expr]) -> tuple[OutcomeBatch, Array]:
        """The outcomes of every case of the evidence, and the relative errors of the sums over them."""
        batches, logs = zip(*(self._integrate(plan, [sp.S.One, *quantities]) for plan in self.plans), strict=True)
        sizes, errors = np.logaddexp.reduce(logs, 0)
        relative = 3 * np.nan_to_num(np.exp(errors - sizes)) + _TOLERANCE
        if relative.max() > _UNSETTLED:
            raise Unsolved("checking.unsettled")
        return self.concatenate([batch for part in batches for batch in part]), relative

    def draw_batch(self) -> OutcomeBatch:
        return self._batch([])[0]

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        means = means_in(statistics)
        batch, errors = self._batch([mean.args[0] for mean in means])
        return self.estimates_from(statistics, means, [batch], errors)
