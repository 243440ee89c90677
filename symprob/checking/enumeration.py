"""A small finite model, by listing its outcomes in exact arithmetic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from symprob.checking.arrays import Columns, as_float
from symprob.checking.oracle import Estimate, Oracle, exactly, means_in
from symprob.errors import Unsolved
from symprob.exact.logic import compare, substituted
from symprob.families.distribution import Distribution, Family
from symprob.families.tables import Draw
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.variables import Variable, ancestry, is_finite, variables_in

Outcome = dict[sp.Basic, sp.Basic]
_MOST_OUTCOMES, _MOST_VARIABLES = 1300, 12


def _options(law: Distribution, earlier: list[sp.Basic]) -> list[tuple[sp.Basic, sp.Expr]]:
    if isinstance(law, Draw):
        left = zip(law.values, law.weights, strict=True)
        return [(value, (count - earlier.count(value)) / (law.size - len(earlier))) for value, count in left]
    if isinstance(law, Family) and compare(law.bounds()[1] - law.bounds()[0], "<", 200) is not sp.true:
        raise Unsolved("checking.too_large")
    if law.dimension > 1 and len(law.parameters[1]) * max(law.parameters[0].atoms(sp.Integer), default=0) > 2000:
        raise Unsolved("checking.too_large")
    if (options := law.outcomes()) is None:
        raise Unsolved("checking.no_method")
    return options


def _extended(outcome: Outcome, variable: Variable) -> Iterator[tuple[Outcome, sp.Expr]]:
    law = variable.law.substituted(outcome)
    if variable in outcome:
        yield outcome, sp.S.One
    elif not variable.parents or law.requirement() is not sp.false:
        for value, weight in _options(law, [outcome[v] for v in variable.siblings if v in outcome]):
            parts = zip(variable.siblings, value, strict=True) if isinstance(value, sp.Tuple) else [(variable, value)]
            if weight != 0:
                yield outcome | dict(parts), weight


def _likelihood(sample: Sample, outcome: Outcome) -> sp.Expr:
    law, variable = sample.variable.law.substituted(outcome), sample.variable
    if law.requirement() is sp.false:
        return sp.S.Zero
    options = _options(law, [])
    seen = [sp.Add(*(w for v, w in options if v == value)) ** count for value, count in sample.counts]
    for event, count in sample.censored:
        seen.append(sp.Add(*(w for v, w in options if substituted(event, {variable: v}) is sp.true)) ** count)
    return sp.Mul(*seen)


def outcomes(problem: Problem, targets: Sequence[sp.Basic]) -> Iterator[tuple[Outcome, sp.Expr]]:
    """Each outcome that fits the evidence, with its probability jointly with the evidence."""
    parents = [parent for data in problem.samples for parent in data.variable.parents]
    variables = ancestry([*variables_in(problem.condition, *targets), *parents])
    if len(variables) > _MOST_VARIABLES or not all(is_finite(v.law) for v in problem.variables(*targets)):
        raise Unsolved("checking.too_large")
    found: list[tuple[Outcome, sp.Expr]] = [({}, sp.S.One)]
    for variable in variables:
        longer = []
        for outcome, weight in found:
            longer += [(more, weight * chance) for more, chance in _extended(outcome, variable)]
            if len(longer) > _MOST_OUTCOMES:
                raise Unsolved("checking.too_large")
        found = longer
    for outcome, weight in found:
        if (fits := substituted(problem.condition, outcome)) not in (sp.true, sp.false):
            raise Unsolved("checking.no_evaluation", expression=fits)
        if fits:
            yield outcome, weight * sp.Mul(*(_likelihood(data, outcome) for data in problem.samples))


class Enumeration(Oracle):
    method, exact = "checking.by_enumeration", True

    def __init__(self, problem: Problem, targets: Sequence[sp.Basic]) -> None:
        super().__init__(targets)
        groups = defaultdict(list)
        for outcome, weight in outcomes(problem, targets):
            groups[tuple(substituted(target, outcome) for target in self.targets)].append(weight)
        total = sp.Add(*(weight for group in groups.values() for weight in group))
        if total == 0:
            raise Unsolved("checking.impossible")
        self.table = {point: share for point, group in groups.items() if (share := sp.Add(*group) / total) != 0}
        self.log_total = float(Columns({}).log(total))
        self.constants = {as_float(value): value for point in self.table for value in point}
        self.cloud = np.array([[as_float(value) for value in point] for point in self.table]).T
        self.weights = np.array([as_float(share) for share in self.table.values()])

    def constant(self, number: float) -> sp.Expr:
        return self.constants.get(number, sp.Rational(number))

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[Estimate]:
        means = means_in(statistics)
        if len(means) * len(self.table) > 4 * _MOST_OUTCOMES:
            raise Unsolved("checking.too_large")
        points = [(dict(zip(self.names, point, strict=True)), share) for point, share in self.table.items()]
        values = {m: sp.Add(*(share * substituted(m.args[0], point) for point, share in points)) for m in means}
        return [exactly(substituted(statistic, values)) for statistic in statistics]
