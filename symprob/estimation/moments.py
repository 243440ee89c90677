"""The method of moments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.branching import Values
from symprob.estimation.estimates import with_observations
from symprob.estimation.evidence import Fit, likelihood_problem
from symprob.estimation.images import estimated
from symprob.estimation.joint import values_seen
from symprob.estimation.maxima.objective import Maximum, Notation, Peak, no_maximum
from symprob.estimation.systems import Solution, solutions
from symprob.exact.cases import cases
from symprob.exact.logic import all_of, any_of
from symprob.exact.ranges import Ranges
from symprob.exact.roots import cancelled
from symprob.exact.roots.ends import is_singular
from symprob.inference import dispatch
from symprob.model.chances import density_on_support
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.statistics import General, Listing, Observations, definitions, stated

_HIGHEST_ORDER = 6


@dataclass(frozen=True)
class _Equation:
    """A moment of the distribution, finite where `condition` holds, and the same moment of a sample."""

    sample: Sample
    order: int
    moment: Derived[sp.Expr]
    formula: sp.Expr
    condition: sp.Basic


def _samples(fit: Fit) -> list[Sample]:
    """The samples of each variable as one, with a single observed value as a sample too."""
    seen, rest = values_seen(fit.problem.condition)
    merged: dict[Any, Sample] = {}
    singles = [Sample(variable, show(value), ((value, sp.S.One),)) for variable, value in seen.items()]
    for sample in (*fit.problem.samples, *singles):
        law = sample.variable.law
        if rest or sample.censored or law.dimension > 1 or law.labels() or sample.variable.parents:
            raise Unsolved("estimation.no_moments")
        if (earlier := merged.setdefault(law, sample)) is not sample:
            if earlier.size is not None or sample.size is not None:
                raise Unsolved("estimation.no_moments")
            merged[law] = Sample(earlier.variable, earlier.written, (*earlier.counts, *sample.counts))
    if not merged:
        raise Unsolved("estimation.no_moments") if rest else Invalid("estimation.no_data")
    return list(merged.values())


def _equations(fit: Fit, samples: Sequence[Sample]) -> list[_Equation]:
    """The lowest moments that say something new about the unknowns, one for each."""
    problem = Problem(ranges=fit.ranges)
    found: list[_Equation] = []
    for order in range(1, _HIGHEST_ORDER + 1):
        for sample in samples:
            moment = dispatch.expectation(problem, sample.variable**order)
            pieces = [
                (all_of(held), value) for held, value in cases(moment.value, fit.ranges) if not is_singular(value)
            ]
            if not pieces:
                raise Undefined("estimation.infinite_moment", moment=applied("E", sample.variable**order))
            if len({value for _, value in pieces}) > 1:
                raise Unsolved("estimation.no_moments")
            equation = _Equation(sample, order, moment, pieces[0][1], any_of(held for held, _ in pieces))
            if _independent([e.formula for e in (*found, equation)], fit.unknowns):
                found.append(equation)
            elif order == 1 and equation.formula.has(*fit.unknowns):
                raise Unsolved("estimation.no_moments")
        if len(found) == len(fit.unknowns):
            return found
    raise Unsolved("estimation.no_moments")


def _independent(formulas: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]) -> bool:
    slopes = sp.Matrix([[cancelled(formula.diff(x)) for x in unknowns] for formula in formulas])
    return bool(slopes.rank(iszerofunc=lambda entry: cancelled(entry) == 0) == len(formulas))


def _data(sample: Sample, fit: Fit) -> Observations:
    x = sp.Dummy(sample.variable.stem.lower(), real=True)
    if sample.size is None:
        return Listing(x, sample.total, fit.ranges, sample.counts)
    law = sample.variable.law
    values = [value for value, _ in law.outcomes() or ()] if law.discrete else []
    numbers = values and all(value.is_number for value in values)
    support = (x >= min(values)) & (x <= max(values)) if numbers else density_on_support(law, x, fit.ranges)[1]
    return General(x, sample.size, fit.ranges.assuming(support), sample, frozenset(fit.unknowns))


def _observed_moment(equation: _Equation, equations: Sequence[_Equation], data: Observations) -> sp.Expr:
    # With the mean in use too, the second moment is best written through the squared deviations.
    if equation.order == 2 and any(e.sample is equation.sample and e.order == 1 for e in equations):
        return (data.total(data.x) / data.size) ** 2 + data.spread(data.x) / data.size
    return cancelled(data.total(data.x**equation.order) / data.size)


def method_of_moments(problem: Problem, targets: Sequence[sp.Basic]) -> Derived[sp.Basic]:
    fit = likelihood_problem(with_observations(problem), targets)
    if fit.ties:
        raise Unsolved("estimation.tied", equation=fit.ties[0])
    samples = _samples(fit)
    equations = _equations(fit, samples)
    data = {id(sample): _data(sample, fit) for sample in samples}
    levels = [_observed_moment(equation, equations, data[id(equation.sample)]) for equation in equations]
    statistics = [statistic for each in data.values() if isinstance(each, General) for statistic in each.finished()]
    notation = Notation(Name("L"), Name("ell"), fit.unknowns, {s.symbol: s.written for s in statistics})
    known = fit.ranges.assuming(*(e.condition for e in equations), *(fact for s in statistics for fact in s.facts))
    lines = [
        relation(notation.show(e.formula), "=", notation.show(level))
        for e, level in zip(equations, levels, strict=True)
    ]

    def find(ranges: Ranges, values: Values) -> Maximum:
        gaps = [(e.formula - level).xreplace(values) for e, level in zip(equations, levels, strict=True)]
        roots = solutions(gaps, fit.unknowns, [c.xreplace(values) for c in known.about(*fit.unknowns)], ranges)
        if not roots:
            return no_maximum(sp.nan, "estimation.no_root", equations=listed(lines))
        return Maximum(tuple(Peak(root.values) for root in roots), lambda: sp.nan, lambda: _solving(roots, notation))

    found = estimated(find, fit.targets, known.without(*fit.unknowns), notation, "estimation.substituted")

    def working() -> Iterator[Step | Derived[Any]]:
        yield from fit.preamble()
        yield from (equation.moment for equation in equations)
        if named := definitions(statistics):
            yield step("estimation.statistics", listed(named))
        pairs = [(e, level) for e, level in zip(equations, levels, strict=True) if level not in notation.names]
        if pairs:
            yield step("estimation.sample_moments", *(chain(_average(e), notation.show(level)) for e, level in pairs))
        yield from (step("estimation.equate", *lines), found)

    return Derived(stated(found.value, statistics), working)


def _solving(roots: Sequence[Solution], notation: Notation) -> Iterator[Step]:
    for x, formula, gaps in (stage for root in roots for stage in root.stages):
        left = (relation(notation.show(gap), "=", 0) for gap in gaps)
        yield step("estimation.eliminated", *left, equation=relation(x, "=", notation.show(formula)))
    yield step("estimation.solved", *(notation.estimates(root.values) for root in roots))


def _average(equation: _Equation) -> Formula:
    size, term = equation.sample.total, Name(equation.sample.variable.stem.lower(), Name("i"))
    power = term if equation.order == 1 else term**equation.order
    return show(1 / size) * Operator("sum", power, Name("i"), show(1), show(size))
