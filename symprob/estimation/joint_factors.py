"""The prior and the likelihood as factors of the joint density, with hidden variables summed or integrated out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived, step
from symprob.errors import NoDensity, NoMethod, Undefined, Unsolved
from symprob.estimation.maxima.segments import solve_for_bounds
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_nonzero
from symprob.exact.derivative import derivative
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import Choice, all_of, closure, compare, conjuncts, substituted
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw, Table
from symprob.families.vectors import Multinomial, Vector
from symprob.inference.solver import without_evidence
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import Sample
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.likelihood.factors import density_on_support, move_zeros_to_support
from symprob.model.likelihood.product import (
    Likelihood,
    formula_likelihood,
    joint_likelihood,
    point_likelihood,
    sample_likelihood,
)
from symprob.model.moment_questions import MeanOf
from symprob.model.observed_values import observed_values
from symprob.model.parameter_ranges import has_improper_law, law_conditions, validity_conditions
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, are_discrete, draw, redraw_affected, variables_in
from symprob.thresholds.estimation import MOST_HIDDEN_OUTCOMES


@dataclass(frozen=True)
class FactoredJoint:
    """The densities of the chosen variables (`prior`) and of the evidence (`likelihood`), and where both make sense.

    `hidden` are the variables that were summed or integrated out, and `working` is how.
    """

    prior: Likelihood
    likelihood: Likelihood
    validity: tuple[sp.Basic, ...]
    hidden: tuple[Variable, ...]
    working: tuple[Derived[Any], ...]


def requirements_of_laws(laws: Iterable[Distribution]) -> Iterator[sp.Basic]:
    """The conditions on their symbols under which the laws are distributions."""
    for law in dict.fromkeys(laws):
        if isinstance(law, RowLaw):
            yield from requirements_of_laws(law.laws)
            continue
        yield from law_conditions(law)
        # Shares that had a Dirichlet prior still total 1 without it.
        for _, leaf in law.branches():
            total = sp.Add(*leaf.parameters[1]) if isinstance(leaf, Table | Multinomial) else sp.S.One
            if not variables_in(total) and total.is_polynomial() and sp.expand(total).free_symbols:
                yield compare(total, "==", 1)


def factor_joint(
    problem: Problem, chosen: Mapping[Variable, sp.Expr], parameters: Iterable[sp.Symbol]
) -> FactoredJoint:
    """The joint law of the evidence and of the `chosen` variables, at their symbols or values."""
    seen, events = observed_values(problem.condition)
    events += [compare(variable, "==", seen[variable]) for variable in chosen if variable in seen]
    values: dict[Variable, sp.Basic] = {**seen, **chosen}
    involved = problem.variables(*chosen)
    for variable in [v for v in values if any(sibling not in values for sibling in v.siblings)]:
        if not isinstance(variable.law, Vector) or sum(s in involved for s in variable.siblings) > 1:
            events.append(compare(variable, "==", values.pop(variable)))
    replaced = redraw_affected(involved, values)
    one_of_each_draw = [v for v in values if v is next(sibling for sibling in v.siblings if sibling in values)]
    draws = {v: _law_and_point(v, values, replaced) for v in sorted(one_of_each_draw, key=lambda v: v.serial)}
    samples = [_sample_with(sample, replaced) for sample in problem.samples]
    restriction = problem.restriction(*chosen) if any(set(v.parents) - values.keys() for v in involved) else sp.true
    restrictions = (substituted(part, replaced) for part in conjuncts(restriction))
    smooth = [symbol for symbol in chosen.values() if symbol.is_Symbol and not symbol.is_integer]
    events = [substituted(event, replaced) for event in events] + [r for r in restrictions if variables_in(r)]
    events = [event if variables_in(event) else closure(event, smooth) for event in events]
    laws = [law for law, _ in draws.values()] + [sample.variable.law for sample in samples]
    hidden = ancestry(variables_in(*events, *(symbol for law in laws for symbol in law.free_symbols)))
    if has_improper_law(hidden):
        raise NoMethod()
    validity = tuple(dict.fromkeys(requirements_of_laws([*(variable.law for variable in hidden), *laws])))
    assumed = set(validity_conditions(involved))
    ranges = problem.ranges.assuming(*(condition for condition in validity if condition not in assumed))
    supports = [density_on_support(*draws[variable], ranges)[1] for variable in draws if variable in chosen]
    ranges = solve_for_bounds(ranges.assuming(*(support for support in supports if not variables_in(support))))
    parts = [
        _JointFactor(point_likelihood(law, point, ranges), variable in chosen, (law, point) if law.discrete else None)
        for variable, (law, point) in draws.items()
    ]
    parts += [_JointFactor(sample_likelihood(sample, ranges, {*parameters, *hidden})) for sample in samples]
    parts += [_JointFactor(Likelihood(supports=(event,)), event=event) for event in events]
    parts += [_JointFactor(_jacobian_factor(event, smooth)) for event in events if not variables_in(event)]
    priors: list[Likelihood] = []
    likelihoods: list[Likelihood] = []
    working: list[Derived[Any]] = []
    for group in linked_groups(parts, lambda part: part.hidden):
        found = _average_over_hidden(group, ranges) if group[0].hidden else Derived(group[0].likelihood)
        (priors if all(part.is_prior for part in group) else likelihoods).append(found.value)
        working.append(found)
    if not chosen and restriction is not sp.true:
        kept = without_evidence(ranges).solve(ProbabilityOf(restriction))
        likelihoods.append(formula_likelihood(1 / kept.value, sp.true, ranges))
        if kept.value != 1:
            working.append(Derived(None, lambda: [step("estimation.rescaled", restriction=restriction), kept]))
    return FactoredJoint(
        joint_likelihood(priors),
        joint_likelihood(likelihoods),
        validity,
        tuple(hidden),
        tuple(working) if hidden else (),
    )


def _jacobian_factor(event: sp.Basic, smooth: Sequence[sp.Symbol]) -> Likelihood:
    """The weight that conditioning on g(x) = c gives each solution, 1/|g'(x)|, unless that is the same for all."""
    slopes = [derivative(test.lhs - test.rhs, x) for test in event.atoms(sp.Eq) for x in smooth]
    if not any(slope.has(*smooth) for slope in slopes):
        return Likelihood()
    if slopes[1:] or not isinstance(event, sp.Eq):
        raise Unsolved("estimation.thin_event")
    return Likelihood(((slopes[0] ** 2, -sp.S.Half),))


def _law_and_point(
    variable: Variable, values: Mapping[Variable, sp.Basic], replaced: Mapping[sp.Basic, sp.Basic]
) -> tuple[Distribution, sp.Basic]:
    """The law of a variable's draw and its value; the marginal, if only that component of a vector has a value."""
    law = variable.law.substituted(replaced)
    if isinstance(law, Vector) and any(sibling not in values for sibling in variable.siblings):
        return law.marginal(variable.position), values[variable]
    return law, substituted(variable.point, values)


def _sample_with(sample: Sample, replaced: Mapping[sp.Basic, sp.Basic]) -> Sample:
    """The sample, with replacements made in its law."""
    names = [(sibling.stem, sibling.index) for sibling in sample.variable.siblings]
    return replace(sample, variable=draw(sample.variable.law.substituted(replaced), names)[0])


@dataclass(frozen=True)
class _JointFactor:
    """A factor of the joint density: a prior, a sample, an `event`, or a draw, whose `outcome` is kept if discrete."""

    likelihood: Likelihood
    is_prior: bool = False
    outcome: tuple[Distribution, sp.Basic] | None = None
    event: sp.Basic | None = None

    @property
    def hidden(self) -> set[Variable]:
        factors = (side for power in self.likelihood.varying for side in power)
        return {v.siblings[0] for v in ancestry(variables_in(self.likelihood.support, *factors))}


def _average_over_hidden(group: Sequence[_JointFactor], ranges: Assumptions) -> Derived[Likelihood]:
    """The marginal likelihood: the mean of a product of factors over its hidden variables."""
    whole = joint_likelihood(part.likelihood for part in group)
    problem = without_evidence(ranges).assuming(*whole.facts)
    events = [part.event for part in group if part.event is not None]
    exact = {event: gaps for event in events if (gaps := _exact_value_gaps(event))}
    if all(part.event is not None or (part.outcome and not part.is_prior) for part in group):
        for law, point in (part.outcome for part in group if part.outcome):
            copies = draw(law, [("Y", k) for k in range(law.dimension)])
            events += [compare(v, "==", point[k] if copies[1:] else point) for k, v in enumerate(copies)]
        others = all_of(event for event in events if event not in exact)
        found = _density_at([*exact.values()], others, problem) if exact else problem.solve(ProbabilityOf(others))
    elif exact:
        raise Unsolved("estimation.mixed_evidence")
    else:
        weight = Choice(whole.support, whole.value, 0)
        total = _mean_by_listing(weight, ancestry(variables_in(weight)), ranges, MOST_HIDDEN_OUTCOMES)
        found = problem.solve(MeanOf(weight)) if total is None else Derived(total)
    if found.value.has(sp.zoo, sp.nan):
        raise Unsolved("estimation.thin_event")
    likelihood = formula_likelihood(*move_zeros_to_support(ranges.refined(found.value), sp.true, closed=False), ranges)
    if likelihood.support is sp.false and len(exact) < len(events) and _may_be_null_but_possible(events):
        raise Unsolved("estimation.thin_event")
    return Derived(replace(likelihood, statistics=whole.statistics), lambda: [found])


def _has_continuous(expression: sp.Basic) -> bool:
    return not are_discrete(variables_in(expression))


def _exact_value_gaps(event: sp.Basic) -> list[sp.Expr]:
    """The differences of which one is zero, if an event gives a continuous quantity a value or one of several."""
    tests = event.args if isinstance(event, sp.Or) else (event,)
    if not all(isinstance(test, sp.Eq) and _has_continuous(test) for test in tests):
        return []
    gaps = [test.lhs - test.rhs for test in tests]
    if any(gap.is_integer for gap in gaps):
        return []
    shifts = [first - second for first, second in combinations(gaps, 2)]
    return gaps if all(shift.is_number and is_nonzero(shift) for shift in shifts) else []


def _density_at(exact: Sequence[Sequence[sp.Expr]], event: sp.Basic, problem: Problem) -> Derived[sp.Expr]:
    """The joint density of some quantities and an event, summed over the values that each may have had."""
    chance = Derived(sp.S.One) if event is sp.true else problem.solve(ProbabilityOf(event))
    given = problem.given(event)
    try:
        observed = (zip(*map(_quantity_and_value, gaps), strict=True) for gaps in product(*exact))
        terms = [given.solve(DensityOf(*quantities, at=values)) for quantities, values in observed]
    except Undefined as failure:
        if not isinstance(failure, NoDensity):
            raise Unsolved("estimation.thin_event") from None
        raise Unsolved("likelihood.atoms", law=_quantity_and_value(exact[0][0])[0]) from None
    said = () if event is sp.true else (step("estimation.density_and_event", event=event), chance)
    return Derived(chance.value * sp.Add(*(term.value for term in terms)), lambda: [*said, *terms])


def _quantity_and_value(gap: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The random part of a difference, and the value at which the difference is zero."""
    fixed, random = gap.as_independent(*variables_in(gap), as_Add=True)
    return random, -fixed


def _may_be_null_but_possible(events: Sequence[sp.Basic]) -> bool:
    """Whether events of probability zero may still be possible, by giving a continuous quantity an exact value."""
    tests = [test for test in sp.Tuple(*events).atoms(sp.Eq, sp.Le, sp.Ge) if _has_continuous(test)]
    return len(tests) > 1 or any(isinstance(test, sp.Eq) for test in tests)


def _mean_by_listing(weight: sp.Expr, hidden: Sequence[Variable], ranges: Assumptions, most: int) -> sp.Expr | None:
    """The mean over a few finite variables, as a sum that is not multiplied out."""
    if not hidden:
        return weight
    variable, law = hidden[0], hidden[0].law
    outcomes = None if isinstance(law, Draw) or law.dimension > 1 else law.outcomes()
    if outcomes is None or len(outcomes) > most:
        return None
    terms = []
    for value, chance in outcomes:
        rest = substituted(weight, redraw_affected(hidden, {variable: value}))
        if (term := _mean_by_listing(rest, ancestry(variables_in(rest)), ranges, most // len(outcomes))) is None:
            return None
        terms.append(chance * term)
    return sp.Add(*terms)
