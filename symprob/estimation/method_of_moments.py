"""The method of moments (MOM): the lowest population moments are set equal to the sample's, and solved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    applied,
    listed,
    product,
    relation,
    show,
    sum_over_sample,
)
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.case_analysis import Values
from symprob.estimation.equation_systems import SystemSolution, solve_in_domain
from symprob.estimation.estimators import NumericalData, by_general_formula, stated_estimate
from symprob.estimation.invariance import estimate_by_cases
from symprob.estimation.maxima.objective import Maximum, Notation, Peak, no_maximum
from symprob.estimation.parameters import EstimationProblem, estimation_problem, with_nonempty_samples
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.cases import declared_signs
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, any_of, conjuncts, substituted
from symprob.exact.roots.deciding import holds
from symprob.exact.roots.end_limits import is_singular
from symprob.families.distribution import as_point
from symprob.families.vectors import Dirichlet, Multinomial
from symprob.families.without_formula import UnnamedLaw
from symprob.inference.solver import without_evidence
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import Counts, Sample
from symprob.model.data.summaries import Summary, Unrecorded, summary_of
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.sample_statistics import GeneralSampleSums, statistic_names, statistics_steps
from symprob.model.likelihood.sample_sums import SampleSums, sums_of_data
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.observed_values import observed_values
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.estimation import HIGHEST_MOMENT


@dataclass(frozen=True, eq=False)
class _PooledSample:
    """Observations whose moments are averaged: copies of one draw, or one value of each term of a sequence."""

    draws: tuple[Variable, ...]
    data: SampleSums


@dataclass(frozen=True, eq=False)
class _PopulationMoment:
    """A population moment: the mean of the product of the components in `places`, finite where `condition` holds.

    If it `is_central`, its `mean` and its `formula` are those of the product of their deviations from their means.
    """

    pool: _PooledSample
    places: tuple[int, ...]
    quantity: sp.Expr
    mean: Derived[sp.Expr]
    formula: sp.Expr
    condition: sp.Basic
    is_central: bool = False


def _pooled_samples(fit: EstimationProblem) -> list[_PooledSample]:
    """The samples of each law as one, with a single observed value as a sample too."""
    seen, rest = observed_values(fit.problem.condition)
    if not (seen or rest or fit.problem.samples):
        raise Invalid("estimation.no_data")
    if rest or any(sibling not in seen for variable in seen for sibling in variable.siblings):
        raise Unsolved("estimation.no_moments")
    singles = [Sample(v, v.written, ((v.point.xreplace(seen), sp.S.One),)) for v in seen if v.position == 0]
    # With more unknowns, books take other moments of a regression than those of its responses.
    sequence = len(fit.unknowns) == 1 and not fit.problem.samples and len({v.stem for v in seen}) == 1
    groups: dict[object, list[Sample]] = {}
    for sample in (*fit.problem.samples, *singles):
        variable = sample.variable
        is_plain = not (sample.censored or variable.parents or isinstance(variable.law, RowLaw))
        if not is_plain or any(sibling.labels for sibling in variable.siblings):
            raise Unsolved("estimation.no_moments")
        groups.setdefault(variable.stem if sequence else variable.law, []).append(sample)
    return [_pool(group, fit) for group in groups.values()]


def _pool(samples: Sequence[Sample], fit: EstimationProblem) -> _PooledSample:
    first, law = samples[0], samples[0].variable.law
    xs = tuple(sp.Dummy(letter, real=True) for letter in first.letters)
    draws = tuple(sample.variable for sample in (samples if any(s.variable.law != law for s in samples) else [first]))
    if all(sample.size is None for sample in samples):
        counts = _joined_counts(samples, xs) if samples[1:] else first.counts
        return _PooledSample(draws, sums_of_data(xs, sp.Add(*(sample.total for sample in samples)), fit.ranges, counts))
    if samples[1:]:
        raise Unsolved("estimation.no_moments")
    values = [value for value, _ in law.outcomes() or ()] if law.discrete else []
    if values and all(value.is_Rational for value in values):
        support = (xs[0] >= min(values)) & (xs[0] <= max(values))
    elif isinstance(law, UnnamedLaw):
        support = sp.true
    else:
        support = density_on_support(law, as_point(xs), fit.ranges)[1]
    return _PooledSample(
        draws, GeneralSampleSums(xs, first.size, fit.ranges.assuming(support), first, frozenset(fit.unknowns))
    )


def _joined_counts(samples: Sequence[Sample], xs: tuple[sp.Symbol, ...]) -> Counts:
    """The values of all the samples or, if one is known only by a summary, the summary of them all."""
    if not any(isinstance(sample.counts, Summary) for sample in samples):
        return [entry for sample in samples for entry in sample.counts]
    parts = [sums_of_data(xs, sample.total, Assumptions(), sample.counts) for sample in samples]
    totals = {"sum": sp.Add(*(part.total(xs[0]) for part in parts))}
    if not (squares := sp.Add(*(part.total(xs[0] ** 2) for part in parts))).has(Unrecorded):
        totals["sum_squares"] = squares
    return summary_of(sp.Add(*(part.size for part in parts)), totals)


def _moments_of_order(pool: _PooledSample, order: int, fit: EstimationProblem) -> Iterator[_PopulationMoment]:
    law = pool.draws[0].law
    # The last of the parts of a whole says nothing new.
    for places in combinations_with_replacement(range(law.dimension - isinstance(law, Multinomial | Dirichlet)), order):
        quantity = sp.Add(*(sp.Mul(*(v.siblings[place] for place in places)) for v in pool.draws)) / len(pool.draws)
        mean = without_evidence(fit.ranges).solve(MeanOf(quantity))
        pieces = [
            (all_of(held), value) for held, value in resolve_branches(mean.value, fit.ranges) if not is_singular(value)
        ]
        if not pieces:
            raise Undefined("estimation.infinite_moment", moment=applied("E", quantity))
        if len({value for _, value in pieces}) > 1:
            raise Unsolved("estimation.no_moments")
        yield _PopulationMoment(pool, places, quantity, mean, pieces[0][1], any_of(held for held, _ in pieces))


def _lowest_moments(fit: EstimationProblem, pools: Sequence[_PooledSample]) -> list[_PopulationMoment]:
    """The lowest moments that say something new about the unknowns, unless there is a choice among them."""
    found: list[_PopulationMoment] = []
    for order in range(1, HIGHEST_MOMENT + 1):
        moments = [moment for pool in pools for moment in _moments_of_order(pool, order, fit)]
        new = [moment for moment in moments if _has_full_rank([*found, moment], fit.unknowns)]
        found += new
        if new[1:] and not _has_full_rank(found, fit.unknowns):
            raise Unsolved("estimation.many_moments")
        if len(found) == len(fit.unknowns):
            return found
    raise Unsolved("estimation.no_moments")


def _has_full_rank(moments: Sequence[_PopulationMoment], unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether the moments are independent functions of the unknowns, by the rank of their Jacobian."""
    jacobian = sp.Matrix([[factored_fraction(moment.formula.diff(x)) for x in unknowns] for moment in moments])
    return bool(jacobian.rank(iszerofunc=lambda entry: factored_fraction(entry) == 0) == len(moments))


def _about_means(
    moment: _PopulationMoment, moments: Sequence[_PopulationMoment], ranges: Assumptions
) -> _PopulationMoment:
    """A second moment as a variance or a covariance, if the means are matched too."""
    means = {other.places: other.formula for other in moments if other.pool is moment.pool}
    if len(moment.places) != 2 or moment.pool.draws[1:] or any((place,) not in means for place in moment.places):
        return moment
    first, second = (moment.pool.draws[0].siblings[place] for place in moment.places)
    central = without_evidence(ranges).solve(VarianceOf(first) if first == second else CovarianceOf(first, second))
    formula = central.value
    if formula.has(sp.Piecewise):
        formula = factored_fraction(moment.formula - sp.Mul(*(means[(place,)] for place in moment.places)))
    return replace(moment, mean=central, formula=formula, is_central=True)


def _sample_moment(moment: _PopulationMoment) -> sp.Expr:
    data = moment.pool.data
    xs = [data.xs[place] for place in moment.places]
    return factored_fraction((data.centred_products(*xs) if moment.is_central else data.total(sp.Mul(*xs))) / data.size)


def method_of_moments(problem: Problem, targets: Sequence[sp.Basic]) -> Derived[sp.Basic]:
    fit = estimation_problem(with_nonempty_samples(problem), targets)
    found = by_general_formula(match_moments(fit), fit, match_moments)
    return Derived(found.value, lambda: [*fit.preamble(), found])


def match_moments(
    fit: EstimationProblem, data: NumericalData | None = None, *, is_mle: bool = False
) -> Derived[sp.Basic]:
    """The targets where the moments are the sample's.

    If this stands for a normal vector's MLE, a case with no solution is unsolved, unless its covariance is singular.
    """
    if fit.constraints:
        raise Unsolved("estimation.tied", equation=fit.constraints[0])
    pools = _pooled_samples(fit)
    lowest = _lowest_moments(fit, pools)
    moments = [_about_means(moment, lowest, fit.ranges) for moment in lowest]
    sampled = {moment: _sample_moment(moment) for moment in moments}
    statistics = [
        statistic
        for pool in pools
        if isinstance(pool.data, GeneralSampleSums)
        for statistic in pool.data.statistics_used()
    ]
    notation = Notation(Name("L"), Name("ell"), fit.unknowns, statistic_names(statistics))
    known = fit.ranges.assuming(*(fact for s in statistics for fact in s.facts))
    domain = known.assuming(*(moment.condition for moment in moments)).about(*fit.unknowns)
    lines = [relation(notation.show(moment.formula), "=", notation.show(sampled[moment])) for moment in moments]

    def find(ranges: Assumptions, values: Values) -> Maximum:
        for moment in moments:
            fixed = (part for part in conjuncts(moment.condition) if not part.has(*fit.unknowns))
            if not holds(substituted(all_of(fixed), values), ranges):
                return no_maximum(sp.nan, "estimation.infinite_moment", moment=applied("E", moment.quantity))
        equations = [(moment.formula.xreplace(values), sampled[moment].xreplace(values)) for moment in moments]
        gaps = [formula - value for formula, value in equations]
        if roots := solve_in_domain(gaps, fit.unknowns, [substituted(c, values) for c in domain], ranges):
            peaks = tuple(Peak(root.values) for root in roots)
            return Maximum(peaks, working=lambda: _solution_steps(roots, equations, notation))
        if is_mle and not _is_degenerate(pools[0].data, values):
            raise Unsolved("estimation.no_moments")
        # An unknown that is itself a moment, and may take any value, has its estimate whatever the others do.
        unrestricted = [x for x in fit.unknowns if not sp.Tuple(*domain, *declared_signs(x)).has(x)]
        settled = Peak({m.formula: sampled[m].xreplace(values) for m in moments if m.formula in unrestricted})
        return replace(no_maximum(sp.nan, "estimation.no_root", equations=listed(lines)), settled=settled)

    given, observed = known.without(*fit.unknowns), data.summaries(statistics) if data else None
    formula = estimate_by_cases(find, fit.targets, given, notation, "estimation.substituted", observed, by_algebra=True)
    found = stated_estimate(
        formula, fit.targets, statistics, notation, data, fit.problem.samples, by_moments=not is_mle
    )

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (moment.mean for moment in moments)
        yield from statistics_steps(statistics)
        named = [*notation.names, *(symbol / pool.data.size for symbol in notation.names for pool in pools)]
        if unnamed := [moment for moment in moments if sampled[moment] not in named and moment.pool.data.size != 1]:
            averages = (chain(_written_average(moment), notation.show(sampled[moment])) for moment in unnamed)
            yield step("estimation.sample_moments", *averages)
        is_centred = any(moment.is_central for moment in moments)
        rule = "estimation.equate_centred" if is_centred else "estimation.equate"
        rule = "estimation.equate_single" if [(m.pool.data.size, m.places) for m in moments] == [(1, (0,))] else rule
        if not all(moment.formula.is_Symbol for moment in moments):
            yield step(rule, *lines, role=Role.TO_BE_SOLVED)
        yield found

    return Derived(found.value, working)


def _is_degenerate(data: SampleSums, values: Values) -> bool:
    """Whether the values make the covariance matrix of a general sample singular."""
    if not (values and isinstance(data, GeneralSampleSums)):
        return False
    spreads = sp.Matrix([[data.centred_products(*sorted((x, y), key=data.xs.index)) for y in data.xs] for x in data.xs])
    return bool(factored_fraction(spreads.xreplace(values).det()) == 0)


def _solution_steps(
    roots: Sequence[SystemSolution], equations: Sequence[tuple[sp.Expr, sp.Expr]], notation: Notation
) -> Iterator[Step]:
    """Each elimination that changes another equation, and the solutions."""
    left, waiting = list(equations), set()
    for root in roots:
        left = list(equations)
        for x, formula in root.eliminated.items():
            changed = [(factored_fraction(side.xreplace({x: formula})), value) for side, value in left if side.has(x)]
            changed = [(side, value) for side, value in changed if side.has(*root.values)]
            if lines := [relation(notation.show(side), "=", notation.show(value)) for side, value in changed]:
                yield step("estimation.eliminated", *lines, equation=relation(x, "=", notation.show(formula)))
                left = [*changed, *((side, value) for side, value in left if not side.has(x))]
                waiting |= {x} if formula.has(*root.values) else set()
    is_linear = all(_is_linear_fraction(side, [*roots[0].values]) for side, _ in left)
    rule = "estimation.solved" if is_linear else "estimation.solved_in_range"
    rule = "rules.therefore" if all(side.is_Symbol for side, _ in left) else rule
    rule = "estimation.equate" if all(side.is_Symbol for side, _ in equations) else rule
    if waiting:
        first = ({x: value for x, value in root.values.items() if x not in waiting} for root in roots)
        yield step(rule, *map(notation.estimates, first))
    yield step("maximum.back" if waiting else rule, *(notation.estimates(root.values) for root in roots))


def _is_linear_fraction(formula: sp.Expr, unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether an equation with this side is linear once its denominator is cleared, so that no root is rejected."""
    parts = sp.fraction(factored_fraction(formula))
    return not any(part.diff(x).has(*unknowns) for part in parts for x in unknowns)


def _written_average(moment: _PopulationMoment) -> Formula:
    data, places = moment.pool.data, moment.places

    def written(letter: str) -> Formula:
        return Name(letter, Name("i")) - Name(letter, accent="bar") if moment.is_central else Name(letter, Name("i"))

    powers = {written(data.xs[place].name): places.count(place) for place in places}
    term = product(name if power == 1 else name**power for name, power in powers.items())
    return show(1 / data.size) * sum_over_sample(term, data.size)
