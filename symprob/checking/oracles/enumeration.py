"""The exact oracle: it enumerates the outcomes of a small discrete model, whose probabilities may be symbolic."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import sympy as sp
from flint import fmpq

from symprob.checking.floats.arrays import INFINITIES, Columns, as_float
from symprob.checking.floats.held import held
from symprob.checking.oracles.oracle import LOG_TOTAL, Cloud, Estimate, Oracle, Point, means_in
from symprob.checking.oracles.outcomes import SLOW, Arithmetic, Outcomes
from symprob.checking.plans.folding import with_survivors
from symprob.checking.plans.observed import Observed
from symprob.checking.plans.sources import Either, Listed, Ranged, Source, Urn
from symprob.checking.plans.stages import Stage
from symprob.checking.plans.subject import Subject
from symprob.errors import Unsolved
from symprob.exact.constants import ceiling, floor
from symprob.exact.logic import Choice, compare, indicator, substituted
from symprob.exact.numbers import Label
from symprob.model.variables import symbols_in
from symprob.thresholds.checking import EXACT_OBSERVATIONS, SYMBOLIC_STAGES


def _values_and_masses(source: Source, before: Outcomes) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each value with its probability, as expressions in the variables before."""
    if isinstance(source, Listed):
        yield from zip(source.values, source.weights, strict=True)
    elif isinstance(source, Urn):
        before.arithmetic.spend(len(source.values) * len(source.earlier) * SLOW * 3)
        left = sp.Add(*source.counts) - len(source.earlier)
        for value, count, share in zip(source.values, source.counts, source.shares, strict=True):
            yield value, (count - share * sp.Add(*(indicator(compare(x, "==", value)) for x in source.earlier))) / left
    elif isinstance(source, Either):
        yield from ((x, Choice(source.condition, p, 0)) for x, p in _values_and_masses(source.then, before))
        yield from ((x, Choice(source.condition, 0, p)) for x, p in _values_and_masses(source.otherwise, before))
    elif isinstance(source, Ranged) and source.discrete:
        ends = {*before.column(source.low), *before.column(source.high)}
        if not all(end.is_Rational for end in ends):
            raise Unsolved("checking.too_large")
        values = range(ceiling(min(ends)), floor(max(ends)) + 1)
        before.arithmetic.spend((values.stop - values.start) * SLOW * 10)
        yield from ((k, _density_at(source, k, before)) for k in map(sp.Integer, values))
    else:
        raise Unsolved("checking.no_method")


def _density_at(source: Source, x: sp.Expr, before: Outcomes) -> sp.Expr:
    """The mass or the density at a value."""
    if isinstance(source, Either) and source.then.discrete == source.otherwise.discrete:
        return Choice(source.condition, *(_density_at(side, x, before) for side in source.sides))
    if not isinstance(source, Ranged):
        return sp.Add(*(Choice(compare(value, "==", x), p, 0) for value, p in _values_and_masses(source, before)))
    whole = sp.true if x.is_Integer or not source.discrete else compare(x, "==", floor(x))
    return Choice(whole, substituted(source.density, {source.variable: held([x], source.density)[0]}), 0)


def _outcomes_after(before: Outcomes, stage: Stage, alive: Sequence[sp.Symbol]) -> Outcomes:
    if stage.pin is None:
        options = list(_values_and_masses(stage.source, before))
    else:
        slope = abs(substituted(stage.slope, {stage.variable: stage.pin}))
        options = [(stage.pin, _density_at(stage.source, stage.pin, before) / slope)]
    before.arithmetic.spend(len(options) * len(before.table) * len(alive) // 2)
    parts = (before.rows([x if symbol == stage.variable else symbol for symbol in alive], p) for x, p in options)
    return Outcomes(alive, (row for part in parts for row in part), before.arithmetic)


def _likelihood(data: Observed, before: Outcomes) -> sp.Expr:
    sample, (stage, *others) = data.sample, data.stages
    if others or (sample.total.is_number and sample.total > EXACT_OBSERVATIONS):
        raise Unsolved("checking.too_large")
    before.arithmetic.spend(len(sample.counts) * SLOW * 100)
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


class Enumeration(Oracle):
    """`total` is the probability of the evidence."""

    method, exact = "checking.by_enumeration", True

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        plan, wanted = subject.listable
        found = Outcomes([], [((), fmpq(1))], Arithmetic(self.effort.operations))
        for done, (stage, alive) in enumerate(with_survivors(plan, symbols_in(*wanted)), 1):
            # Outcomes tend to multiply, so a listing that starts out dearer than its share will not finish.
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
        self.outcomes = Outcomes(self.names, found.rows(wanted, evidence), Arithmetic(self.effort.operations))
        self.total = self.outcomes.total(sp.S.One)
        self.canonical = all(map(_is_canonical, self.outcomes.table))
        if self.total.has(sp.nan, sp.zoo, sp.oo):
            raise Unsolved("checking.unsettled")

    @cached_property
    def empirical(self) -> Cloud:
        values = np.array([[*map(as_float, point)] for point in self.outcomes.table]).T
        weights = np.array([as_float(sp.S(weight) / self.total) for weight in self.outcomes.table.values()])
        return Cloud(values, weights, float(Columns({}).log(self.total)))

    @cached_property
    def _constants(self) -> dict[float, sp.Expr]:
        return {as_float(value): value for point in self.outcomes.table for value in point}

    def exact_value(self, number: float) -> sp.Expr:
        return self._constants.get(number, sp.Rational(number))

    def mass_at(self, point: Point) -> sp.Expr:
        if self.canonical and _is_canonical(point):
            return sp.S(self.outcomes.table.get(tuple(point), 0)) / self.total
        return super().mass_at(point)

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        means = {mean: self.outcomes.total(mean.args[0]) / self.total for mean in means_in(statistics)}
        known = {LOG_TOTAL: sp.log(self.total, evaluate=False), **means}
        return [Estimate(as_float(x), 0.0, x) for x in (substituted(statistic, known) for statistic in statistics)]
