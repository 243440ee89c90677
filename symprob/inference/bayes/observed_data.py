"""Picking the data out of the evidence (samples, and given values of variables), and forming their likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, conjuncts, substituted
from symprob.families.distribution import Distribution, Family, as_point
from symprob.families.listed_laws import Draw, ListedDistribution, Switch
from symprob.families.vectors import Vector
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary
from symprob.model.facts import BareEventLaw
from symprob.model.likelihood.product import joint_likelihood, point_likelihood, sample_likelihood
from symprob.model.likelihood.sample_statistics import Statistic, StatisticSymbol
from symprob.model.observed_values import is_observation, observed_values
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, are_discrete, has_finite_support, new_copies, variables_in

Observation = tuple[Distribution, sp.Basic]
"""A law, and the point at which a draw from it fell."""


@dataclass(frozen=True)
class ObservedData:
    """A likelihood in some parameters, less its constant factors, and the question that is left without it.

    `constant` finds those factors, and `provisos` are what the data need of the symbols.
    The data allow the parameters only within `reach`, and `support` adds their ranges and what else is given of them.
    `events` are those of the given events that are accounted for; `single` is the observation, if it is the only one.
    """

    kernel: sp.Expr
    constant: Callable[[], sp.Expr]
    provisos: tuple[sp.Basic, ...]
    reach: sp.Basic
    support: sp.Basic
    parameters: list[Variable]
    statistics: dict[sp.Symbol, Statistic]
    events: sp.Basic
    problem: Problem
    targets: tuple[sp.Basic, ...]
    single: Observation | None


def data_in(problem: Problem, targets: Sequence[sp.Basic]) -> ObservedData | None:
    """The samples and observed values, if there are any, no event is bare, and Bayes' rule is the way to use them.

    An improper prior is always updated, even on no data, since it is no distribution until it is normalised.
    """
    variables = problem.variables(*targets)
    improper = improper_variables(variables)
    if not (problem.samples or improper or problem.condition.has(sp.Eq)):
        return None
    if any(isinstance(variable.law, BareEventLaw) for variable in variables):
        return None
    values, observations = _observed_draws(problem.condition, variables)
    hidden = [v for v in ancestry(values) if v not in values]
    # Of finite causes, only one is weighed here, by a density or for its own sake: other solvers add up the rest.
    weighed = len(hidden) == 1 and (hidden == [*targets] or not are_discrete(values))
    if not (problem.samples or weighed or improper) and all(has_finite_support(variable.law) for variable in hidden):
        return None
    copied = tuple(_sample_of_copy(sample) if sample.variable in values else sample for sample in problem.samples)
    equations, others = sp.sift(conjuncts(problem.condition), lambda part: is_observation(part, values), binary=True)
    unobserved = replace(problem, condition=all_of(others), samples=copied)
    fixed, (current, *asked) = unobserved.substituted(values, sp.Tuple(*variables), *targets)
    observations = [(law.substituted(dict(zip(variables, current, strict=True))), at) for law, at in observations]
    laws = dict.fromkeys([*(sample.variable.law for sample in fixed.samples), *(law for law, _ in observations)])
    in_laws = (s for law in laws for s in law.free_symbols if isinstance(s, Variable))
    parameters = ancestry([*in_laws, *improper_variables(variables_in(*current))])
    valid = [law.requirement() for law in (*laws, *(v.law for v in parameters if v.parents))]
    supports = [v.support for v in parameters if isinstance(v.law, Family | Vector)]
    ranges = fixed.ranges.assuming(*supports, *valid)
    # A summary that bears on no random parameter need not give the whole likelihood.
    weighty = (sample for sample in fixed.samples if sample.variable.parents or not isinstance(sample.counts, Summary))
    samples = [sample_likelihood(sample, ranges, parameters) for sample in weighty]
    likelihood = joint_likelihood([*samples, *(point_likelihood(law, point, ranges) for law, point in observations)])
    symbols = {s.symbol: _statistic_symbol(s, ranges.assuming(*likelihood.facts)) for s in likelihood.statistics}
    limits, rest = sp.sift(conjuncts(fixed.condition), lambda c: _restricts_one_parameter(c, parameters), binary=True)
    support = conjuncts(substituted(all_of([likelihood.support, *valid, *limits]), symbols))
    # What the data need of the symbols alone holds wherever the question is defined.
    needed, provisos = sp.sift(support, lambda part: bool(variables_in(part)), binary=True)
    reach = conjuncts(substituted(ranges.reduced(likelihood.support), symbols))
    left = replace(fixed, condition=all_of(rest), samples=())
    random_factors, fixed_factors = sp.sift(likelihood.factors, lambda power: bool(variables_in(*power)), binary=True)
    return ObservedData(
        kernel=sp.Mul(*(b**e for b, e in random_factors)).xreplace(symbols),
        constant=lambda: sp.Mul(likelihood.constant, *(b**e for b, e in fixed_factors)).xreplace(symbols),
        provisos=tuple(provisos),
        reach=all_of(filter(variables_in, reach)),
        support=all_of(needed),
        parameters=parameters,
        statistics={symbols[each.symbol]: each for each in likelihood.statistics},
        events=all_of([*equations, *limits]),
        problem=left.assuming(*(substituted(fact, symbols) for fact in likelihood.facts), *provisos),
        targets=tuple(asked),
        single=observations[0] if len(observations) == 1 and not samples else None,
    )


def _sample_of_copy(sample: Sample) -> Sample:
    """The sample as one of a copy of its variable, whose own value is about to be fixed."""
    return sample.substituted(new_copies(sample.variable.siblings, sample.variable.law))


def _statistic_symbol(statistic: Statistic, ranges: Assumptions) -> sp.Symbol:
    symbol = StatisticSymbol(statistic.symbol.name, **ranges.typed(statistic.symbol).assumptions0)
    symbol.written = statistic.written
    return symbol


def _observed_draws(
    condition: sp.Basic, variables: list[Variable]
) -> tuple[dict[Variable, sp.Basic], list[Observation]]:
    """The variables whose values are given, where their draw has a likelihood."""
    given, _ = observed_values(condition, symbolic_totals=True)
    values: dict[Variable, sp.Basic] = {}
    observations = []
    for siblings in sorted({variable.siblings for variable in given}, key=lambda siblings: siblings[0].serial):
        law, missing = siblings[0].law, [v for v in siblings if v not in given]
        seen = {v: given[v] for v in siblings if v in given}
        if isinstance(law, Vector) and len(seen) == 1 and not any(v in variables for v in missing):
            law, missing = law.marginal(next(iter(seen)).position), []
        if not missing and _has_likelihood(law):
            values |= seen
            observations.append((law, as_point(list(seen.values()))))
    return values, observations


def _has_likelihood(law: Distribution) -> bool:
    """Whether a point's mass or density is comparable between values of the parameters."""
    if isinstance(law, Switch):
        branches = [branch for _, branch in law.branches()]
        return all(map(_has_likelihood, branches)) and len({branch.discrete for branch in branches}) == 1
    return not isinstance(law, Draw) and not (isinstance(law, ListedDistribution) and variables_in(law.values))


def _restricts_one_parameter(condition: sp.Basic, parameters: list[Variable]) -> bool:
    """Whether the event only cuts down the range of one parameter, or is about no variable at all."""
    variables = variables_in(condition)
    return not variables or (len(variables) == 1 and variables[0] in parameters and not condition.has(sp.Eq))
