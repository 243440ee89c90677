"""The joint law of a question's variables by the chain rule, in parts on each of which its density is one formula."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.logic import all_of, closure, compare, conjuncts, substituted
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution, as_point, components_of
from symprob.families.listed_laws import Draw, ListedDistribution, Switch
from symprob.families.vectors import Dirichlet, Vector
from symprob.inference.continuous.joint.fresh_names import integration_variable
from symprob.inference.continuous.joint.periods import PeriodSplit, period_splits, sawtooths, split_into_periods
from symprob.inference.continuous.joint.rounding import without_rounding
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.density_constants import density_with_constant_kept
from symprob.inference.rules.model_structure import require_joint_law, urn_sequences
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in
from symprob.thresholds.sums_and_integrals import MOST_LISTED_OUTCOMES, MOST_WEIGHTED_REGIONS


@dataclass(frozen=True)
class JointLaw:
    """A joint law in `parts`; `letters` are the variables of integration that stand for the random ones.

    The rest is for the working: each draw's law and variables, and how roundings and waves were removed.
    """

    parts: list[WeightedRegion]
    letters: dict[Variable, sp.Symbol]
    draws: list[tuple[Distribution, list[Variable]]]
    rounded: bool
    periods: list[PeriodSplit]
    zigzags: dict[sp.Expr, sp.Expr]

    @property
    def has_density(self) -> bool:
        """Whether every part is integrated over all the letters, so that there is no atom and nothing is summed."""
        return all(part.continuous == set(self.letters.values()) for part in self.parts)


def joint_law_of(problem: Problem, *expressions: sp.Basic, by_periods: bool = False) -> JointLaw:
    """The joint law, before the condition, of all that the expressions depend on. They are each part's `values`.

    With `by_periods`, a variable inside a sine, cosine or tangent is split into whole periods and a remainder.
    """
    require_joint_law(problem, *expressions)
    needed = problem.unconditioned.variables(*expressions)
    symbols = problem.unconditioned.symbols_used(expressions) | symbols_in(*problem.ranges.conditions)
    taken = {symbol.name for symbol in symbols if not isinstance(symbol, Variable)}
    draws = [_needed_law(siblings, needed) for siblings in dict.fromkeys(variable.siblings for variable in needed)]
    drawn = [variable for _, some in draws for variable in some]
    letters = {
        v: integration_variable(v.stem, v.index if drawn[1:] else None, taken, bool(v.is_integer)) for v in drawn
    }
    # The letters travel with the values, because a parent that a part fixes must reach its children's laws.
    values = sp.Tuple(sp.Tuple(*letters.values()), substituted(sp.Tuple(*expressions), letters))
    parts = [WeightedRegion(sp.S.One, (), (), values)]
    for law, used in draws:
        point = [letters[variable] for variable in used]
        grown: list[WeightedRegion] = []
        for part in parts:
            known = dict(zip(letters, part.values[0], strict=True))
            grown += extend_by_draw(part, law.substituted(known), point, problem.ranges)
        if len(parts := grown) > MOST_WEIGHTED_REGIONS:
            raise Unsolved("continuous.too_many_cells", limit=MOST_WEIGHTED_REGIONS)
    parts = [replace(part, values=part.values[1]) for part in parts]
    zigzags = sawtooths(parts)
    parts = [replace(part, values=substituted(part.values, zigzags)) for part in parts]
    periods = period_splits(parts, taken, problem.ranges) if by_periods else []
    for split in periods:
        parts = [inner for part in parts for inner in split_into_periods(part, split, problem.ranges)]
    unrounded = [inner for part in parts for inner in without_rounding(part, taken, problem.ranges)]
    rounded = unrounded != [part for part in parts if sp.false not in part.region]
    return JointLaw(unrounded, letters, draws, rounded, periods, zigzags)


def _needed_law(siblings: tuple[Variable, ...], needed: list[Variable]) -> tuple[Distribution, list[Variable]]:
    """The law of a draw with its variables, less those that are not needed and are easily left out."""
    law, used = siblings[0].law, [variable for variable in siblings if variable in needed]
    if isinstance(law, Vector) and len(used) == 1:
        return law.marginal(used[0].position), used
    return (law.drawn(len(used)), used) if isinstance(law, Draw) else (law, list(siblings))


def extend_by_draw(
    part: WeightedRegion, law: Distribution, point: Sequence[sp.Symbol], ranges: Assumptions
) -> Iterator[WeightedRegion]:
    """The part times the law of one more draw, whose variables of integration are `point`."""
    x = as_point(point)
    if isinstance(law, Switch):
        for condition, branch in law.branches():
            for inner in part.where(condition, ranges):
                yield from extend_by_draw(inner, branch, point, ranges)
    elif isinstance(law, CDF):
        for stretch in smooth_intervals(law.cdf(x), x, ranges.assuming(*part.region)):
            inner = part.narrowed(*stretch.conditions)
            if stretch.jump != 0:
                yield replace(inner, weight=part.weight * stretch.jump).at({x: stretch.low})
            ends = all_of([compare(x, ">=", stretch.low), compare(x, "<", stretch.high)])
            slope = tidy(stretch.formula.diff(x), ranges.inside(x, stretch.low, stretch.high))
            yield from _times_density(inner, slope, ends, point, ranges)
    elif (outcomes := _listed_outcomes(law)) is not None:
        for value, chance in outcomes:
            fixed = part.at(dict(zip(point, components_of(value), strict=True)))
            yield from _times_density(fixed, chance, sp.true, (), ranges)
    elif law.discrete and not x.is_integer:
        # In a choice between laws, a branch that counts is summed even where another is integrated.
        whole = sp.Dummy(x.name, integer=True)
        yield from extend_by_draw(part.at({x: whole}), law, [whole], ranges)
    elif isinstance(law, Dirichlet):
        last = 1 - sp.Add(*point[:-1])
        shares = sp.Tuple(*point[:-1], last)
        simplex = all_of(compare(share, ">=", 0) for share in shares)
        yield from _times_density(part.at({point[-1]: last}), law.density(shares), simplex, point[:-1], ranges)
    else:
        support = law.support(x) if law.discrete else closure(law.support(x), list(point))
        yield from _times_density(part, density_with_constant_kept(law, x), support, point, ranges)


def _listed_outcomes(law: Distribution) -> list[tuple[sp.Basic, sp.Expr]] | None:
    """The outcomes of a law that has no formula for its mass, or very few values."""
    if isinstance(law, Draw) and law.draws > 1:
        return urn_sequences(law, law.draws)
    if isinstance(law, ListedDistribution) or (isinstance(law, Vector) and law.discrete):
        return law.outcomes()
    low, high = law.bounds()
    return law.outcomes() if law.discrete and (high - low).is_Integer and high - low < MOST_LISTED_OUTCOMES else None


def _times_density(
    part: WeightedRegion, density: sp.Expr, support: sp.Basic, variables: Iterable[sp.Symbol], ranges: Assumptions
) -> Iterator[WeightedRegion]:
    """The part with more variables, times each branch of their density on its support."""
    grown, bounds = replace(part, variables=(*part.variables, *variables)), conjuncts(support)
    simple = all(map(_is_simple_bound, bounds))
    for inner in [grown.narrowed(*bounds)] if simple else grown.where(support, ranges):
        for case, value in resolve_branches(density, ranges.assuming(*inner.region)):
            if value != 0:
                yield replace(inner.narrowed(*case), weight=part.weight * value)


def _is_simple_bound(condition: sp.Basic) -> bool:
    if not condition.is_Relational or condition.atoms(sp.Function, sp.Min, sp.Max):
        return False
    return all(side.is_Atom or side.is_number for side in condition.args)
