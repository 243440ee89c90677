"""The method of moments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, listed, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.branching import Values, own_range
from symprob.estimation.evidence import Fit, likelihood_problem, with_observations
from symprob.estimation.images import estimated
from symprob.estimation.joint import values_seen
from symprob.estimation.maxima.objective import Maximum, Notation, Peak, no_maximum
from symprob.estimation.systems import Solution, solutions
from symprob.exact.cases import cases
from symprob.exact.factors import cancelled
from symprob.exact.logic import all_of, any_of, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.roots.deciding import holds
from symprob.exact.roots.ends import is_singular
from symprob.families.vectors import Dirichlet, Multinomial
from symprob.inference import dispatch
from symprob.model.chances import density_on_support
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.statistics import General, definitions, names_of, stated
from symprob.model.sums import Given, Observations
from symprob.model.variables import Variable

_HIGHEST_ORDER = 6


@dataclass(frozen=True, eq=False)
class _Pool:
    """Observations whose moments are averaged: copies of one draw, or one value of each term of a sequence."""

    draws: tuple[Variable, ...]
    data: Observations


@dataclass(frozen=True)
class _Equation:
    """The mean of a product of the components in some `places`, which is finite where `condition` holds."""

    pool: _Pool
    places: tuple[int, ...]
    quantity: sp.Expr
    moment: Derived[sp.Expr]
    formula: sp.Expr
    condition: sp.Basic


def _pools(fit: Fit) -> list[_Pool]:
    """The samples of each law as one, with a single observed value as a sample too."""
    seen, rest = values_seen(fit.problem.condition)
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
        if sample.censored or variable.parents or any(sibling.labels for sibling in variable.siblings):
            raise Unsolved("estimation.no_moments")
        groups.setdefault(variable.stem if sequence else variable.law, []).append(sample)
    return [_pooled(group, fit) for group in groups.values()]


def _pooled(samples: Sequence[Sample], fit: Fit) -> _Pool:
    first, law = samples[0], samples[0].variable.law
    xs = tuple(sp.Dummy(letter, real=True) for letter in first.letters)
    draws = tuple(sample.variable for sample in (samples if any(s.variable.law != law for s in samples) else [first]))
    if all(sample.size is None for sample in samples):
        counts = [entry for sample in samples for entry in sample.counts] if samples[1:] else first.counts
        return _Pool(draws, Given(xs, sp.Add(*(sample.total for sample in samples)), fit.ranges, counts))
    if samples[1:]:
        raise Unsolved("estimation.no_moments")
    values = [value for value, _ in law.outcomes() or ()] if law.discrete else []
    if values and all(value.is_Rational for value in values):
        support = (xs[0] >= min(values)) & (xs[0] <= max(values))
    else:
        support = density_on_support(law, sp.Tuple(*xs) if xs[1:] else xs[0], fit.ranges)[1]
    return _Pool(draws, General(xs, first.size, fit.ranges.assuming(support), first, frozenset(fit.unknowns)))


def _moments(pool: _Pool, order: int, fit: Fit) -> Iterator[_Equation]:
    law = pool.draws[0].law
    # The last of the parts of a whole says nothing new.
    for places in combinations_with_replacement(range(law.dimension - isinstance(law, Multinomial | Dirichlet)), order):
        quantity = sp.Add(*(sp.Mul(*(v.siblings[place] for place in places)) for v in pool.draws)) / len(pool.draws)
        moment = dispatch.expectation(Problem(ranges=fit.ranges), quantity)
        pieces = [(all_of(held), value) for held, value in cases(moment.value, fit.ranges) if not is_singular(value)]
        if not pieces:
            raise Undefined("estimation.infinite_moment", moment=applied("E", quantity))
        if len({value for _, value in pieces}) > 1:
            raise Unsolved("estimation.no_moments")
        yield _Equation(pool, places, quantity, moment, pieces[0][1], any_of(held for held, _ in pieces))


def _equations(fit: Fit, pools: Sequence[_Pool]) -> list[_Equation]:
    """The lowest moments that say something new about the unknowns, unless there is a choice among them."""
    found: list[_Equation] = []
    for order in range(1, _HIGHEST_ORDER + 1):
        lower = [equation.formula for equation in found]
        moments = [equation for pool in pools for equation in _moments(pool, order, fit)]
        found += (new := [equation for equation in moments if _independent([*lower, equation.formula], fit.unknowns)])
        if new[1:] and not _independent([equation.formula for equation in found], fit.unknowns):
            raise Unsolved("estimation.many_moments")
        if len(found) == len(fit.unknowns):
            return found
    raise Unsolved("estimation.no_moments")


def _independent(formulas: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]) -> bool:
    slopes = sp.Matrix([[cancelled(formula.diff(x)) for x in unknowns] for formula in formulas])
    return bool(slopes.rank(iszerofunc=lambda entry: cancelled(entry) == 0) == len(formulas))


def _level(equation: _Equation, equations: Sequence[_Equation]) -> sp.Expr:
    """The same moment of the sample."""
    data, used = equation.pool.data, {other.places for other in equations if other.pool is equation.pool}
    xs = [data.xs[place] for place in equation.places]
    # With the means in use too, a second moment is best written through the deviations from them.
    if len(xs) == 2 and all((place,) in used for place in equation.places):
        return data.total(xs[0]) * data.total(xs[1]) / data.size**2 + data.spread(*xs) / data.size
    return cancelled(data.total(sp.Mul(*xs)) / data.size)


def method_of_moments(problem: Problem, targets: Sequence[sp.Basic]) -> Derived[sp.Basic]:
    fit = likelihood_problem(with_observations(problem), targets)
    found = matching_moments(fit)
    return Derived(found.value, lambda: [*fit.preamble(), found])


def matching_moments(fit: Fit, *, always: bool = False) -> Derived[sp.Basic]:
    """The targets where the moments are the sample's.

    With `always`, a case in which they cannot be is unsolved, unless the sample's covariance matrix is singular.
    """
    if fit.ties:
        raise Unsolved("estimation.tied", equation=fit.ties[0])
    pools = _pools(fit)
    equations = _equations(fit, pools)
    levels = [_level(equation, equations) for equation in equations]
    statistics = [statistic for pool in pools if isinstance(pool.data, General) for statistic in pool.data.finished()]
    notation = Notation(Name("L"), Name("ell"), fit.unknowns, names_of(statistics))
    known = fit.ranges.assuming(*(fact for s in statistics for fact in s.facts))
    domain = known.assuming(*(equation.condition for equation in equations)).about(*fit.unknowns)
    lines = [
        relation(notation.show(e.formula), "=", notation.show(level))
        for e, level in zip(equations, levels, strict=True)
    ]

    def find(ranges: Ranges, values: Values) -> Maximum:
        for equation in equations:
            fixed = (part for part in conjuncts(equation.condition) if not part.has(*fit.unknowns))
            if not holds(substituted(all_of(fixed), values), ranges):
                return no_maximum(sp.nan, "estimation.infinite_moment", moment=applied("E", equation.quantity))
        gaps = [(e.formula - level).xreplace(values) for e, level in zip(equations, levels, strict=True)]
        roots = solutions(gaps, fit.unknowns, [substituted(c, values) for c in domain], ranges)
        if always and not roots and not _is_degenerate(pools[0].data, values):
            raise Unsolved("estimation.no_moments")
        if not roots:
            pairs = ((e.formula, level.xreplace(values)) for e, level in zip(equations, levels, strict=True))
            settled = Peak(
                {x: level for x, level in pairs if x in fit.unknowns and not sp.Tuple(*domain, *own_range(x)).has(x)}
            )
            return replace(no_maximum(sp.nan, "estimation.no_root", equations=listed(lines)), settled=settled)
        return Maximum(tuple(Peak(root.values) for root in roots), working=lambda: _solving(roots, notation))

    found = estimated(find, fit.targets, known.without(*fit.unknowns), notation, "estimation.substituted")

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (equation.moment for equation in equations)
        if named := definitions(statistics):
            yield step("estimation.statistics", listed(named))
        pairs = [(e, level) for e, level in zip(equations, levels, strict=True) if level not in notation.names]
        if pairs:
            yield step("estimation.sample_moments", *(chain(_average(e), notation.show(level)) for e, level in pairs))
        yield from (step("estimation.equate", *lines), found)

    return Derived(stated(found.value, statistics), working)


def _is_degenerate(data: Observations, values: Values) -> bool:
    """Whether the values make the covariance matrix of a general sample singular."""
    if not (values and isinstance(data, General)):
        return False
    spreads = sp.Matrix([[data.spread(*sorted((x, y), key=data.xs.index)) for y in data.xs] for x in data.xs])
    return bool(cancelled(spreads.xreplace(values).det()) == 0)


def _solving(roots: Sequence[Solution], notation: Notation) -> Iterator[Step]:
    for x, formula, gaps in (stage for root in roots for stage in root.stages):
        left = (relation(notation.show(gap), "=", 0) for gap in gaps)
        yield step("estimation.eliminated", *left, equation=relation(x, "=", notation.show(formula)))
    yield step("estimation.solved", *(notation.estimates(root.values) for root in roots))


def _average(equation: _Equation) -> Formula:
    data, places = equation.pool.data, equation.places
    powers = {Name(data.xs[place].name, Name("i")): places.count(place) for place in places}
    term = product(name if power == 1 else name**power for name, power in powers.items())
    return show(1 / data.size) * Operator("sum", term, Name("i"), show(1), show(data.size))
