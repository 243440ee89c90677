"""The part of the evidence that is data, and its likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprob.exact.logic import all_of, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.families.distribution import Distribution, Family
from symprob.families.tables import Draw, Listing, Switch
from symprob.families.vectors import Multinomial, Vector
from symprob.inference.bayes.names import Named
from symprob.model.likelihood import joint, likelihood_of, observed
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.statistics import Statistic
from symprob.model.variables import Variable, ancestry, draw, is_finite, variables_in

Observation = tuple[Distribution, sp.Basic]
"""A law, and the point at which a draw from it fell."""


@dataclass(frozen=True)
class Data:
    """A likelihood in some parameters, less its constant factors, and the question that is left without it.

    The data allow the parameters only within `reach`, and `support` adds their ranges and what else is given of them.
    `events` are those of the given events that are accounted for; `single` says that there is one observation.
    """

    kernel: sp.Expr
    reach: sp.Basic
    support: sp.Basic
    parameters: list[Variable]
    statistics: dict[sp.Symbol, Statistic]
    events: sp.Basic
    problem: Problem
    targets: tuple[sp.Basic, ...]
    single: bool


def data_in(problem: Problem, targets: Sequence[sp.Basic]) -> Data | None:
    """The samples and the observed values; None if there is no call for a likelihood."""
    if not problem.samples and not problem.condition.has(sp.Eq):
        return None
    variables = problem.variables(*targets)
    values, observations = _observed(problem.condition, variables)
    hidden = [v for v in ancestry(values) if v not in values]
    # Of finite causes, only one is weighed here, and only by a density: other solvers add up the rest in bulk.
    weighed = len(hidden) == 1 and not all(variable.law.discrete for variable in values)
    if not (problem.samples or weighed) and all(is_finite(variable.law) for variable in hidden):
        return None
    problem = replace(problem, samples=tuple(_apart(s) if s.variable in values else s for s in problem.samples))
    equations, others = sp.sift(conjuncts(problem.condition), lambda part: _fixes(part, values), binary=True)
    fixed, (current, *asked) = replace(problem, condition=all_of(others)).substituted(
        values, sp.Tuple(*variables), *targets
    )
    observations = [(law.substituted(dict(zip(variables, current, strict=True))), at) for law, at in observations]
    laws = dict.fromkeys([*(sample.variable.law for sample in fixed.samples), *(law for law, _ in observations)])
    parameters = ancestry(s for law in laws for s in law.free_symbols if isinstance(s, Variable))
    valid = [law.requirement() for law in (*laws, *(v.law for v in parameters if v.parents))]
    supports = [v.law.support(v.point) for v in parameters if isinstance(v.law, Family | Vector)]
    ranges = fixed.ranges.assuming(*supports, *valid)
    samples = [likelihood_of(sample, ranges, parameters) for sample in fixed.samples]
    likelihood = joint([*samples, *(observed(law, point, ranges) for law, point in observations)])
    symbols = {each.symbol: _named(each, ranges.assuming(*likelihood.facts)) for each in likelihood.statistics}
    limits, rest = sp.sift(conjuncts(fixed.condition), lambda part: _limits_one(part, parameters), binary=True)
    support = conjuncts(substituted(all_of([likelihood.support, *valid, *limits]), symbols))
    # What the data need of the symbols alone holds wherever the question is defined.
    needed, provisos = sp.sift(support, lambda part: bool(variables_in(part)), binary=True)
    left = replace(fixed, condition=all_of(rest), samples=())
    return Data(
        sp.Mul(*(b**e for b, e in likelihood.factors if variables_in(b, e))).xreplace(symbols),
        all_of(
            part for part in conjuncts(substituted(ranges.reduced(likelihood.support), symbols)) if variables_in(part)
        ),
        all_of(needed),
        parameters,
        {symbols[each.symbol]: each for each in likelihood.statistics},
        all_of([*equations, *limits]),
        left.assuming(*(substituted(fact, symbols) for fact in likelihood.facts), *provisos),
        tuple(asked),
        len(observations) == 1 and not samples,
    )


def _apart(sample: Sample) -> Sample:
    """The sample as one of a copy of its variable, whose own value is about to be fixed."""
    siblings = sample.variable.siblings
    copies = draw(sample.variable.law, [(variable.stem, variable.index) for variable in siblings])
    return sample.substituted(dict(zip(siblings, copies, strict=True)))


def _named(statistic: Statistic, ranges: Ranges) -> sp.Symbol:
    symbol = Named(statistic.symbol.name, **ranges.typed(statistic.symbol).assumptions0)
    symbol.written = statistic.written
    return symbol


def _observed(condition: sp.Basic, variables: list[Variable]) -> tuple[dict[Variable, sp.Basic], list[Observation]]:
    """The variables whose values are given, where their draw has a likelihood."""
    given: dict[Variable, sp.Basic] = {}
    for part in conjuncts(condition):
        for variable, value in (part.args, part.args[::-1]) if isinstance(part, sp.Eq) else ():
            if isinstance(variable, Variable) and not variables_in(value):
                given.setdefault(variable, value)
    values: dict[Variable, sp.Basic] = {}
    observations = []
    for siblings in sorted({variable.siblings for variable in given}, key=lambda siblings: siblings[0].serial):
        law, missing = siblings[0].law, [v for v in siblings if v not in given]
        seen = {v: given[v] for v in siblings if v in given}
        if isinstance(law, Multinomial) and len(missing) == 1 and not variables_in(law.n):
            seen, missing = {v: seen.get(v, law.n - sp.Add(*seen.values())) for v in siblings}, []
        if isinstance(law, Vector) and len(seen) == 1 and not any(v in variables for v in missing):
            law, missing = law.marginal(next(iter(seen)).position), []
        if not missing and _has_likelihood(law):
            values |= seen
            observations.append((law, sp.Tuple(*seen.values()) if len(seen) > 1 else next(iter(seen.values()))))
    return values, observations


def _has_likelihood(law: Distribution) -> bool:
    """Whether a point's mass or density is comparable between values of the parameters."""
    if isinstance(law, Switch):
        branches = [branch for _, branch in law.branches()]
        return all(map(_has_likelihood, branches)) and len({branch.discrete for branch in branches}) == 1
    return not isinstance(law, Draw) and not (isinstance(law, Listing) and variables_in(law.values))


def _fixes(condition: sp.Basic, values: dict[Variable, sp.Basic]) -> bool:
    return isinstance(condition, sp.Eq) and any(values.get(a) == b for a, b in (condition.args, condition.args[::-1]))


def _limits_one(condition: sp.Basic, parameters: list[Variable]) -> bool:
    """Whether the event only cuts down the range of one parameter, or is about no variable at all."""
    variables = variables_in(condition)
    return not variables or (len(variables) == 1 and variables[0] in parameters and not condition.has(sp.Eq))
