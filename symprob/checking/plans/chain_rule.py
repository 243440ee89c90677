"""The chain rule: any law as a conditional distribution for each of its variables, given those before it."""

from collections.abc import Iterator, Sequence
from functools import singledispatch

import sympy as sp

from symprob.checking.floats.inert_numbers import inert_if_large
from symprob.checking.plans.conditional_laws import BranchingLaw, CdfLaw, ConditionalLaw, DensityLaw, ListedLaw, UrnLaw
from symprob.errors import Unsolved
from symprob.exact.constants import is_positive, maximum, minimum
from symprob.exact.logic import INEQUALITIES, Choice, all_of, as_choices, compare, conjuncts
from symprob.families import FAMILIES
from symprob.families.bounded import Beta
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.discrete import Binomial
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Draw, Switch, Table
from symprob.families.vectors import Dirichlet, Multinomial, MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.model.variables import Variable


@singledispatch
def conditional_laws(law: Distribution, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    """The sources of these components of one draw. Any family has them by its density, which needs all components."""
    if not (isinstance(law, ByFormula) or type(law) in FAMILIES.values()):
        raise Unsolved("checking.no_method")
    # The last variable bears the whole density; the others only have to range widely enough.
    point = variables[0].point
    region = law.support(point)
    for place, variable in enumerate(variables, 1):
        density = Choice(region, law.density(point), 0) if place == len(variables) else sp.S.One
        yield DensityLaw(variable, density, *_bounds(variable, region, variables[place:]), law.discrete)


def needs_whole_draw(law: Distribution) -> bool:
    """Whether the law is known only by its joint density, so that no component can be left out."""
    return conditional_laws.dispatch(type(law)) is conditional_laws.dispatch(Distribution)


def _family_source(law: Family, variable: Variable) -> DensityLaw:
    inert = law.with_parameters(tuple(inert_if_large(law.parameters)))
    density = Choice(law.support(variable), inert.density(variable), 0)
    # These only say where to look for values, and a family need not state them.
    mean, variance = (sp.nan if moment is None else moment for moment in (inert.mean(), inert.variance()))
    if [parameter.name for parameter in law.declared] == ["location", "scale"]:
        mean, variance = law.parameters[0], law.parameters[1] ** 2
    return DensityLaw(variable, density, *law.bounds(), law.discrete, mean, variance, law)


@conditional_laws.register
def _(law: Family, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    yield _family_source(law, variables[0])


@conditional_laws.register
def _(law: Switch, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    for branches in zip(conditional_laws(law.then, variables), conditional_laws(law.otherwise, variables), strict=True):
        yield BranchingLaw(law.condition, *branches)


@conditional_laws.register
def _(law: Draw, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    entries, shares = list(zip(law.values, law.weights, strict=True)), (sp.S.One,) * len(law.values)
    if law.values.free_symbols or len(set(law.values)) < len(entries):
        alike = (sp.Add(*(Choice(compare(x, "==", value), n, 0) for x, n in entries)) for value in law.values)
        shares = tuple(Choice(compare(n, ">", 0), n / total, 0) for n, total in zip(law.weights, alike, strict=True))
    for place in range(len(variables)):
        yield UrnLaw(tuple(law.values), tuple(law.weights), shares, tuple(variables[:place]))


@conditional_laws.register
def _(law: Table, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    if law.dimension == 1:
        yield ListedLaw(tuple(law.values), tuple(law.weights))
        return
    for place, variable in enumerate(variables):
        weights: dict[sp.Expr, sp.Expr] = {}
        for row, weight in law.outcomes():
            so_far = all_of(compare(earlier, "==", row[earlier.position]) for earlier in variables[:place])
            weights[row[variable.position]] = weights.get(row[variable.position], 0) + Choice(so_far, weight, 0)
        total = sp.Add(*weights.values()) if place else 1
        yield ListedLaw(tuple(weights), tuple(weight / total for weight in weights.values()))


@conditional_laws.register
def _(law: Multinomial, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    trials, chance = law.n, sp.S.One
    for place, variable in enumerate(variables, 1):
        own = law.chances[variable.position]
        if place == law.dimension:
            yield ListedLaw((trials,), (sp.S.One,))
        else:
            yield _family_source(Binomial.of(trials, Choice(compare(own, "<", chance), own / chance, 1)), variable)
        trials, chance = trials - variable, chance - own


@conditional_laws.register
def _(law: Dirichlet, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    room, weight = sp.S.One, sp.Add(*law.weights)
    for place, variable in enumerate(variables, 1):
        weight -= law.weights[variable.position]
        if place == law.dimension:
            yield ListedLaw((room,), (sp.S.One,))
        else:
            share = Beta.of(law.weights[variable.position], weight)
            density = Choice(share.support(variable / room), share.density(variable / room) / room, 0)
            yield DensityLaw(variable, density, sp.S.Zero, room, False)
        room -= variable


@conditional_laws.register
def _(law: MultivariateNormal, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    means, covariance = law.means, law.covariance
    for variable in variables:
        k = variable.position
        yield _family_source(Normal.of(means[k], sp.sqrt(covariance[k, k])), variable)
        slopes = covariance[:, k] / covariance[k, k]
        means, covariance = means + slopes * (variable - means[k]), covariance - slopes * covariance[k, :]


@conditional_laws.register
def _(law: CDF, variables: Sequence[Variable]) -> Iterator[ConditionalLaw]:
    yield CdfLaw(variables[0], as_choices(law.cdf(variables[0]), variables[0]))


def _vertex(gap: sp.Expr, x: Variable) -> sp.Expr | None:
    """Where a concave quadratic in x is greatest; None for any other function."""
    if not gap.is_polynomial(x):
        return None
    curvature = sp.expand(gap.diff(x, 2))
    return -gap.diff(x).xreplace({x: 0}) / curvature if curvature.is_number and is_positive(-curvature) else None


def _is_named_value(condition: sp.Basic, variable: Variable) -> bool:
    return isinstance(condition, sp.Eq) and condition.lhs == variable and bool(condition.rhs.is_number)


def _bounds(variable: Variable, region: sp.Basic, later: Sequence[Variable]) -> tuple[sp.Expr, sp.Expr]:
    """The limits that the region's lists and inequalities of degree 1 or 2 set on a variable, for any `later` ones."""
    lows: list[sp.Expr] = []
    highs: list[sp.Expr] = []
    for relation in conjuncts(region):
        if isinstance(relation, sp.Or) and all(_is_named_value(part, variable) for part in relation.args):
            lows.append(minimum(*(part.rhs for part in relation.args)))
            highs.append(maximum(*(part.rhs for part in relation.args)))
        elif isinstance(relation, INEQUALITIES):
            gap = relation.gts - relation.lts
            for other in later:
                if (vertex := _vertex(gap, other)) is not None:
                    gap = gap.xreplace({other: vertex})
            if gap.has(*later):
                continue
            if (centre := _vertex(gap, variable)) is not None:
                reach = sp.sqrt(maximum(-2 * gap.xreplace({variable: centre}) / sp.expand(gap.diff(variable, 2)), 0))
                lows.append(centre - reach)
                highs.append(centre + reach)
            elif (slope := gap.diff(variable)).is_number and slope != 0:
                end = sp.expand_mul(variable - gap / slope)
                if not end.has(variable):
                    (lows if is_positive(slope) else highs).append(end)
    return maximum(*lows, -sp.oo), minimum(*highs, sp.oo)
