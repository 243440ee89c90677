"""A problem as stages, one for each variable, and the evidence that weighs their outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.plans.conditional_laws import BranchingLaw, ConditionalLaw, DensityLaw
from symprob.checking.plans.sample_likelihood import SampleLikelihood
from symprob.checking.plans.solve_evidence import EvidenceCase, evidence_cases
from symprob.checking.plans.stage import PlanStage, stages_of
from symprob.checking.plans.truncation import truncated_stage
from symprob.errors import Unsolved
from symprob.exact.constants import floor
from symprob.exact.logic import all_of, any_of, compare, conjuncts, negation
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch
from symprob.model.problem import Problem
from symprob.model.variables import ancestry, variables_in


@dataclass(frozen=True)
class Plan:
    """Stages in an order that can be run, the `event` that their outcomes must satisfy, and the samples.

    If it is `loose`, the event may be possible though no outcome that is drawn satisfies it.
    """

    stages: tuple[PlanStage, ...]
    event: sp.Basic
    samples: tuple[SampleLikelihood, ...]
    loose: bool

    @property
    def free(self) -> list[PlanStage]:
        """The stages whose values are not fixed by the evidence or by other stages."""
        return [stage for stage in self.stages if stage.pin is None and stage.formula is None]

    @property
    def rounding(self) -> float:
        """The relative error that floating point may leave in a weight, which grows with parameters and counts."""
        stages = (*self.stages, *(stage for data in self.samples for stage in data.stages))
        pins = [abs(float_value(stage.pin)) for stage in stages if stage.pin is not None and stage.pin.is_Rational]
        size = max([1.0, *pins, *(_magnitude(stage.source) for stage in stages)])
        for data in self.samples:
            if data.sample.variable.law.discrete and not data.sample.variable.labels:
                size += np.nansum(np.abs(data.values) * data.counts)
        return float(2e-15 * size * np.log(size))

    def log_evidence(self, columns: ArrayEvaluator) -> Array:
        """The log-likelihood of the samples, or minus infinity where the event fails."""
        return np.where(columns(self.event), sum(data.log_likelihood(columns) for data in self.samples), -np.inf)


def _magnitude(source: ConditionalLaw) -> float:
    if isinstance(source, BranchingLaw):
        return max(map(_magnitude, source.sides))
    return source.magnitude if isinstance(source, DensityLaw) else 0.0


def plans_of(problem: Problem, targets: Sequence[sp.Basic]) -> list[Plan]:
    """A plan for each case of the evidence, over the variables that it and the targets depend on."""
    sampled = [data.variable for data in problem.samples]
    variables = ancestry([*variables_in(problem.condition, *targets), *(p for v in sampled for p in v.parents)])
    laws = {id(v.law): v.law for v in (*variables, *sampled) if v.parents or v.law.free_symbols}.values()
    valid, samples = [*map(validity_event, laws)], tuple(map(SampleLikelihood, problem.samples))
    events = conjuncts(problem.condition)
    cases = evidence_cases({stage.variable: truncated_stage(stage, events) for stage in stages_of(variables)}, events)
    return [Plan(_topological_order(case), all_of([*case.events, *valid]), samples, case.loose) for case in cases]


def validity_event(law: Distribution) -> sp.Basic:
    """The event that the law's parameters are in range, and whole where they must be."""
    if isinstance(law, Switch):
        return all_of(any_of([negation(condition), validity_event(branch)]) for condition, branch in law.branches())
    doubtful = [size for size in law.whole_parameters() if not size.is_integer and variables_in(size)]
    return all_of([law.requirement(), *(compare(size, "==", floor(size)) for size in doubtful)])


def _topological_order(case: EvidenceCase) -> tuple[PlanStage, ...]:
    graph = {variable: sorted(stage.needs, key=lambda need: need.name) for variable, stage in case.stages.items()}
    try:
        return tuple(case.stages[variable] for variable in TopologicalSorter(graph).static_order())
    except CycleError:
        raise Unsolved("checking.no_method") from None
