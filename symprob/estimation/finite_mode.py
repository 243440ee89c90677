"""The posterior mode of quantities with finitely many values, by cases if it depends on symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, listed, product
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Unsolved
from symprob.estimation.case_analysis import Values
from symprob.estimation.invariance import estimate_by_cases
from symprob.estimation.joint_factors import factor_joint
from symprob.estimation.likelihood_steps import write_likelihood
from symprob.estimation.maxima.objective import Maximum, Notation, Peak, impossible_data
from symprob.exact.argmax import argmax
from symprob.exact.assumptions import Assumptions
from symprob.exact.logarithms import gather_powers, log_terms
from symprob.exact.logic import substituted
from symprob.exact.roots.deciding import holds, sign_of
from symprob.families.distribution import Family, as_point
from symprob.families.listed_laws import Table
from symprob.model.data.samples import Sample
from symprob.model.law_questions import LikeliestOutcomes, TableOf
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.product import Likelihood
from symprob.model.likelihood.sample_statistics import statistics_steps
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.estimation import MOST_POINTS_COMPARED, MOST_TERMS_SHOWN


def finite_mode(problem: Problem, targets: Sequence[sp.Basic], *, with_table: bool = True) -> Derived[sp.Basic]:
    """The mode of quantities with finitely many values, or the set of them; `with_table`, from a short posterior."""
    try:
        found = problem.solve(LikeliestOutcomes(*targets))
    except Unsolved:
        all_variables = all(isinstance(target, Variable) for target in targets)
        if not all_variables or any(map(_has_moving_support, problem.samples)):
            raise
        # Along the values of a family, the ratio of neighbours gives one formula in place of many cases.
        most = 2 ** len(targets) if all(isinstance(target.law, Family) for target in targets) else MOST_POINTS_COMPARED
        points = problem.unconditioned.solve(TableOf(*targets)).value
        if len(points) > min(most, MOST_POINTS_COMPARED):
            raise
        return _mode_by_cases(problem, targets, list(points))
    modes = [as_point(point) for point in found.value]

    def working() -> Iterator[Derived[Any]]:
        # Books find the whole posterior of a parameter with a few values, and often have done so already.
        prior = targets[0].law if isinstance(targets[0], Variable) and not targets[0].labels else None
        is_short = isinstance(prior, Table) and len(prior.values) <= MOST_TERMS_SHOWN and not targets[0].parents
        is_tabulated = with_table and is_short and problem.has_evidence and len(targets) == 1
        yield (LikeliestOutcomes(*targets).definition(problem) if is_tabulated else None) or found

    return Derived(modes[0] if len(modes) == 1 else sp.FiniteSet(*modes), working)


def _has_moving_support(sample: Sample) -> bool:
    """Whether the support of a general sample depends on a random parameter, so that it may rule out some values."""
    variable = sample.variable
    support = sp.true if sample.size is None else density_on_support(variable.law, variable.point, Assumptions())[1]
    return bool(support.has(*variable.parents))


def _mode_by_cases(
    problem: Problem, targets: Sequence[Variable], points: list[tuple[sp.Expr, ...]]
) -> Derived[sp.Basic]:
    """The mode as it depends on the symbols, by comparing prior times likelihood at each point."""
    joints = {point: factor_joint(problem, dict(zip(targets, point, strict=True)), ()) for point in points}
    weights = {point: joint.prior * joint.likelihood for point, joint in joints.items()}
    # Each point's likelihood has its own symbols for the sample's statistics; equal statistics get the `same` one.
    sums = {each.stated: each for weight in weights.values() for each in weight.statistics}
    same = {each.symbol: sums[each.stated].symbol for weight in weights.values() for each in weight.statistics}
    shared = Likelihood(statistics=tuple(sums.values()))
    notation = Notation(Name("h"), Name("g"), tuple(targets), {s: shared.names[same[s]] for s in same})

    def find(ranges: Assumptions, values: Values) -> Maximum:
        fixed = {symbol: values.get(letter, letter) for symbol, letter in same.items()} | dict(values)
        possible = (point for point in weights if holds(substituted(weights[point].support, fixed), ranges))
        best = argmax(possible, lambda a, b: _sign_of_difference(weights[a], weights[b], fixed, ranges))
        if not best:
            return impossible_data(notation)
        peaks = tuple(Peak(dict(zip(targets, point, strict=True))) for point in best)
        result = [notation.estimates(peak.values) for peak in peaks]
        rule = "maximum.tie" if best[1:] else "maximum.highest"
        return Maximum(peaks, working=lambda: [step(rule, *result, function=notation.function)])

    ranges = problem.ranges.assuming(*(substituted(fact, same) for fact in shared.facts))
    found = estimate_by_cases(find, targets, ranges, notation, "estimation.together")

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (part for joint in joints.values() for part in joint.working)
        yield from statistics_steps(sums.values())
        plain, rows = replace(notation, arguments=()), []
        for point, joint in joints.items():
            if (support := ranges.reduced(substituted(weights[point].support, same))) is sp.true:
                weight = product([write_likelihood(joint.prior, plain), write_likelihood(joint.likelihood, plain)])
            else:
                weight = notation.show(sp.Piecewise((weights[point].value, support), (0, True)))
            rows.append((listed(point), weight))
        head = applied(notation.function, *targets)
        yield from (step("estimation.weights", grid((listed(targets), head), rows), function=head), found)

    return Derived(shared.stated(found.value), working)


def _sign_of_difference(first: Likelihood, second: Likelihood, values: Values, ranges: Assumptions) -> int:
    """Which of two likelihoods is greater; their logarithms are compared if an exponent has symbols."""
    sides = [
        [(base.xreplace(values), power.xreplace(values)) for base, power in (*side.constant_factors, *side.factors)]
        for side in (first, second)
    ]
    ratio = gather_powers([*sides[0], *((base, -power) for base, power in sides[1])])
    if any(power.free_symbols for _, power in ratio) and all(ranges.sign(base) == 1 for base, _ in sides[0] + sides[1]):
        return sign_of(sp.expand(sp.expand_log(sp.Add(*log_terms(ratio)), factor=True)), ranges)
    return sign_of((first.value - second.value).xreplace(values), ranges)
