"""The exact oracle: it enumerates the outcomes of a small discrete model, whose probabilities may be symbolic."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import sympy as sp
from flint import fmpq

from symprob.checking.floats.arrays import INFINITIES, ArrayEvaluator, float_value
from symprob.checking.floats.inert_numbers import inert_if_large
from symprob.checking.oracles.exact_outcomes import SYMPY_COST, CountedArithmetic, ExactOutcomes
from symprob.checking.oracles.oracle import LOG_TOTAL, EmpiricalLaw, Oracle, OracleEstimate, Point, means_in
from symprob.checking.plans.conditional_laws import BranchingLaw, ConditionalLaw, DensityLaw, ListedLaw, UrnLaw
from symprob.checking.plans.running_totals import stages_with_live_variables
from symprob.checking.plans.sample_likelihood import SampleLikelihood
from symprob.checking.plans.stage import PlanStage
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.exact.constants import ceiling, floor
from symprob.exact.logic import Choice, compare, indicator, substituted
from symprob.exact.numbers import Label
from symprob.model.variables import symbols_in
from symprob.thresholds.checking import EXACT_OBSERVATIONS, SYMBOLIC_STAGES


def _values_and_masses(source: ConditionalLaw, before: ExactOutcomes) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each value with its probability, as expressions in the variables before."""
    if isinstance(source, ListedLaw):
        yield from zip(source.values, source.weights, strict=True)
    elif isinstance(source, UrnLaw):
        before.arithmetic.spend(len(source.values) * len(source.earlier) * SYMPY_COST * 3)
        left = sp.Add(*source.counts) - len(source.earlier)
        for value, count, share in zip(source.values, source.counts, source.shares, strict=True):
            yield value, (count - share * sp.Add(*(indicator(compare(x, "==", value)) for x in source.earlier))) / left
    elif isinstance(source, BranchingLaw):
        yield from ((x, Choice(source.condition, p, 0)) for x, p in _values_and_masses(source.then, before))
        yield from ((x, Choice(source.condition, 0, p)) for x, p in _values_and_masses(source.otherwise, before))
    elif isinstance(source, DensityLaw) and source.discrete:
        ends = {*before.column(source.low), *before.column(source.high)}
        if not all(end.is_Rational for end in ends):
            raise Unsolved("checking.too_large")
        values = range(ceiling(min(ends)), floor(max(ends)) + 1)
        before.arithmetic.spend((values.stop - values.start) * SYMPY_COST * 10)
        yield from ((k, _density_at(source, k, before)) for k in map(sp.Integer, values))
    else:
        raise Unsolved("checking.no_method")


def _density_at(source: ConditionalLaw, x: sp.Expr, before: ExactOutcomes) -> sp.Expr:
    """The mass or the density at a value."""
    if isinstance(source, BranchingLaw) and source.then.discrete == source.otherwise.discrete:
        return Choice(source.condition, *(_density_at(side, x, before) for side in source.sides))
    if not isinstance(source, DensityLaw):
        return sp.Add(*(Choice(compare(value, "==", x), p, 0) for value, p in _values_and_masses(source, before)))
    whole = sp.true if x.is_Integer or not source.discrete else compare(x, "==", floor(x))
    return Choice(whole, substituted(source.density, {source.variable: inert_if_large([x], source.density)[0]}), 0)


def _outcomes_after(before: ExactOutcomes, stage: PlanStage, alive: Sequence[sp.Symbol]) -> ExactOutcomes:
    if stage.pin is None:
        options = list(_values_and_masses(stage.source, before))
    else:
        slope = abs(substituted(stage.slope, {stage.variable: stage.pin}))
        options = [(stage.pin, _density_at(stage.source, stage.pin, before) / slope)]
    before.arithmetic.spend(len(options) * len(before.table) * len(alive) // 2)
    parts = (before.rows([x if symbol == stage.variable else symbol for symbol in alive], p) for x, p in options)
    return ExactOutcomes(alive, (row for part in parts for row in part), before.arithmetic)


def _likelihood(data: SampleLikelihood, before: ExactOutcomes) -> sp.Expr:
    sample, (stage, *others) = data.sample, data.stages
    if others or (sample.total.is_number and sample.total > EXACT_OBSERVATIONS):
        raise Unsolved("checking.too_large")
    before.arithmetic.spend(len(sample.counts) * SYMPY_COST * 100)
    factors = [_density_at(stage.source, x, before) ** count for x, count in sample.counts]
    for event, count in sample.censored:
        parts = (
            Choice(substituted(event, {stage.variable: x}), p, 0) for x, p in _values_and_masses(stage.source, before)
        )
        factors.append(sp.Add(*parts) ** count)
    return sp.Mul(*factors)


def _is_canonical(point: Point) -> bool:
    """Whether these values equal others only if they are spelt alike."""
    return all(value.is_Rational or isinstance(value, Label) or value in INFINITIES for value in point)


class EnumerationOracle(Oracle):
    """Exact means, from a list of every outcome with its weight. `total` is the probability of the evidence."""

    method, exact = "checking.by_enumeration", True

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        plan, wanted = subject.listable
        found = ExactOutcomes([], [((), fmpq(1))], CountedArithmetic(self.effort.operations))
        for done, (stage, alive) in enumerate(stages_with_live_variables(plan, symbols_in(*wanted)), 1):
            # Outcomes tend to multiply, so a listing that overspends its budget early will not finish.
            found.arithmetic.limit = self.effort.operations * (0.1 + 0.9 * done / len(plan.stages))
            found = _outcomes_after(found, stage, alive)
            if len(plan.stages) > SYMBOLIC_STAGES and not found.rational:
                raise Unsolved("checking.too_large")
        event = plan.event
        if not (truths := set(found.column(event))) <= {sp.true, sp.false}:
            # With symbols left in, their ranges may be what keeps every parameter valid.
            if not all(map(self.problem.ranges.holds, truths)):
                raise Unsolved("checking.no_evaluation", expression=self.problem.condition)
            event = sp.true
        evidence = Choice(event, sp.Mul(*(_likelihood(data, found) for data in plan.samples)), 0)
        self.outcomes = ExactOutcomes(
            self.names, found.rows(wanted, evidence), CountedArithmetic(self.effort.operations)
        )
        self.total = self.outcomes.total(sp.S.One)
        self.canonical = all(map(_is_canonical, self.outcomes.table))
        if self.total.has(sp.nan, sp.zoo, sp.oo):
            raise Unsolved("checking.unsettled")

    @cached_property
    def empirical(self) -> EmpiricalLaw:
        values = np.array([[*map(float_value, point)] for point in self.outcomes.table]).T
        weights = np.array([float_value(sp.S(weight) / self.total) for weight in self.outcomes.table.values()])
        return EmpiricalLaw(values, weights, float(ArrayEvaluator({}).log(self.total)))

    @cached_property
    def _constants(self) -> dict[float, sp.Expr]:
        return {float_value(value): value for point in self.outcomes.table for value in point}

    def exact_value(self, number: float) -> sp.Expr:
        return self._constants.get(number, sp.Rational(number))

    def mass_at(self, point: Point) -> sp.Expr:
        if self.canonical and _is_canonical(point):
            return sp.S(self.outcomes.table.get(tuple(point), 0)) / self.total
        return super().mass_at(point)

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        means = {mean: self.outcomes.total(mean.args[0]) / self.total for mean in means_in(statistics)}
        known = {LOG_TOTAL: sp.log(self.total, evaluate=False), **means}
        return [
            OracleEstimate(float_value(x), 0.0, x) for x in (substituted(statistic, known) for statistic in statistics)
        ]
