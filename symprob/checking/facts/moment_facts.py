"""Tests of answers about variables known through their moments, on finite laws that have those moments."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprob.checking.basic_questions.moments import STATISTICS, in_means
from symprob.checking.effort import Effort
from symprob.checking.facts.event_facts import FactSearch
from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.oracles.oracle import OracleMean, means_in
from symprob.checking.verdict import Verdict, agrees, refuted, rounded_numeral
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, compare, conjuncts
from symprob.families import without_formula
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.model.facts import DependenceOf, Query, make_query
from symprob.model.law_questions import ProbabilityOf, ValueOf
from symprob.model.open_moments import DependentLaw, have_unnamed_law, is_about_moments, open_moments, own_law
from symprob.model.parameter_ranges import may_be_invalid
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.checking import MOMENT_SEARCH_OUTCOMES

_TOLERANCE = 1e-4


def with_two_point_laws(claim: Claim) -> Claim | None:
    """The claim with a skewed law on two points for each unnamed one; None if facts say more than those do."""
    parts = (*claim.targets, *claim.points, *claim.met)
    variables = claim.problem.variables(*parts)
    if any(is_about_moments(fact.relation) for fact in claim.problem.facts) or open_moments(*parts):
        return None
    if any(isinstance(variable.law, DependentLaw) for variable in variables):
        return None
    # The two points need not be fit for a count or a rate.
    if any(may_be_invalid(variable.law) and have_unnamed_law(variable.parents) for variable in variables):
        return None
    examples = {variable.law: _example(variable.law) for variable in variables}
    laws = {variable: examples[variable.law] for variable in variables if examples[variable.law] != variable.law}
    problem, new = claim.problem.substituted({}, *parts, laws=laws)
    return replace(claim.restated(problem, new), checked=())


def _example(law: Distribution) -> Distribution:
    if isinstance(law, Copies):
        return Copies(_example(law.law), law.length, replacement=law.replacement)
    if not isinstance(law, without_formula.Any):
        return law
    mean, variance = law.mean(), law.variance()
    centre, spread = sp.S.One if mean is None else mean, sp.S.One if variance is None else sp.sqrt(variance)
    return Table(
        {centre - spread / 2: sp.Rational(4, 5), centre + 2 * spread: sp.Rational(1, 5)} if spread != 0 else {centre: 1}
    )


class FiniteLaws(FactSearch):
    """Joint laws on a few outcomes whose values and weights are free numbers.

    A variable that has a law is held only to its mean and variance, so no higher power of it may be asked about.
    """

    def __init__(self, problem: Problem, targets: Sequence[sp.Basic]) -> None:
        stated = [
            part for fact in problem.facts if is_about_moments(fact.relation) for part in conjuncts(fact.relation)
        ]
        apart = [part for part in stated if any(query.kind is DependenceOf for query in part.atoms(Query))]
        facts = [fact for part in stated if part not in apart for fact in _in_smooth_means(part)]
        variables = variables_in(*facts, *targets)
        facts += [fact for variable in variables for fact in _declared_moments(variable, [*facts, *targets])]
        self.means, self.variables = means_in([*facts, *targets]), variables
        self.unknowns = sorted(sp.Tuple(*facts, *targets).free_symbols - set(variables), key=str)
        facts += [condition for condition in problem.ranges.conditions if condition.free_symbols & set(self.unknowns)]
        blocks: dict[object, list[Variable]] = {}
        for variable in variables:
            is_linked = isinstance(variable.law, DependentLaw) and not apart
            blocks.setdefault(variable.law.group if is_linked else variable, []).append(variable)  # type: ignore[attr-defined]
        self.blocks = list(blocks.values())
        if math.prod(len(block) + 2 for block in self.blocks) > MOMENT_SEARCH_OUTCOMES:
            raise Unsolved("checking.too_large")
        # Copies of one law share their numbers.
        self.starts: dict[Distribution, int] = {}
        width = len(self.unknowns)
        for block in self.blocks:
            if own_law(block[0]) not in self.starts or block[1:]:
                self.starts[self._law_of(block)] = width
                width += (len(block) + 1) * (len(block) + 2)
        super().__init__(facts, width, [])

    @staticmethod
    def _law_of(block: list[Variable]) -> Distribution:
        return block[0].law if block[1:] else own_law(block[0])

    def at(self, points: Array) -> ArrayEvaluator:
        lead, count = points.shape[:-1], len(self.blocks)
        constants = {unknown: points[..., place] for place, unknown in enumerate(self.unknowns)}
        values = {unknown: column.reshape(*lead, *[1] * count) for unknown, column in constants.items()}
        chances: Array = np.ones((*lead, *[1] * count))
        for axis, block in enumerate(self.blocks):
            size, start = len(block) + 2, self.starts[self._law_of(block)]
            shape = (*lead, *(size if place == axis else 1 for place in range(count)))
            weights, *columns = (points[..., start + k * size : start + (k + 1) * size] for k in range(len(block) + 1))
            chances = chances * (weights**2 / (weights**2).sum(-1, keepdims=True)).reshape(shape)
            values |= {variable: 8 * column.reshape(shape) - 3 for variable, column in zip(block, columns, strict=True)}
        outcomes, axes = ArrayEvaluator(values, 0), tuple(range(-count, 0))
        return ArrayEvaluator(
            {mean: (chances * outcomes(mean.args[0])).sum(axes) for mean in self.means} | constants, 0
        )


def _in_smooth_means(fact: sp.Basic) -> list[sp.Basic]:
    """The fact in means. That an order is certain becomes that it is broken by nothing on average."""
    if isinstance(fact, sp.Eq) and isinstance(fact.lhs, Query) and fact.lhs.kind is ProbabilityOf and fact.rhs == 1:
        orders = conjuncts(fact.lhs.targets[0])
        if all(hasattr(order, "lts") for order in orders):
            return [compare(OracleMean(Choice(order, 0, order.lts - order.gts)), "==", 0) for order in orders]
    return [open_moments_in_means(in_means(fact))]


def _declared_moments(variable: Variable, statistics: Sequence[sp.Basic]) -> list[sp.Basic]:
    law = own_law(variable)
    moments = {OracleMean(variable): law.mean(), OracleMean(variable**2) - OracleMean(variable) ** 2: law.variance()}
    if not isinstance(law, without_formula.UnnamedLaw):
        polynomials = (mean.args[0].as_poly(variable) for mean in means_in(statistics))
        if None in moments.values() or any(each is None or each.degree() > 2 for each in polynomials):
            raise Unsolved("checking.no_method")
    if variable.parents or variable.siblings[1:] or isinstance(law, Copies):
        raise Unsolved("checking.no_method")
    return [compare(moment, "==", value) for moment, value in moments.items() if value is not None]


def open_moments_in_means(expression: sp.Basic, variables: Sequence[Variable] = ()) -> sp.Basic:
    """The expression with each open moment as the function of means that it is, of the variables of those names."""
    named = {variable.name: variable for variable in (*variables, *variables_in(expression))}
    meanings = {}
    for moment in open_moments(expression):
        (statistic,) = (formula for kind, formula in STATISTICS.items() if kind.name == moment.operator)
        meaning = statistic(*moment.targets)
        if any(old.name not in named and not isinstance(old.law, DependentLaw) for old in variables_in(meaning)):
            raise Unsolved("checking.no_method")
        meanings[moment] = meaning.xreplace({old: named.get(old.name, old) for old in variables_in(meaning)})
    return expression.xreplace(meanings)


def values_on_finite_laws(problem: Problem, statistics: Sequence[sp.Expr]) -> list[Array]:
    """The values of functions of means, on each of some finite laws that satisfy the facts."""
    if problem.has_evidence or any(open_moments(*mean.args) for mean in means_in(statistics)):
        raise Unsolved("checking.no_method")
    formulas = [open_moments_in_means(statistic, variables_in(*statistics)) for statistic in statistics]
    search = FiniteLaws(problem, formulas)
    if not (points := search.solutions()).size:
        raise Unsolved("checking.facts_unmet")
    return [np.broadcast_to(search.at(points)(formula), len(points)) for formula in formulas]


def check_on_finite_laws(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a moment, which has to be the same for all the laws that satisfy the facts."""
    if value is sp.nan or not (claim.kind is ValueOf or claim.kind in STATISTICS):
        raise Unsolved("checking.no_method")
    asked = in_means(claim.targets[0] if claim.kind is ValueOf else make_query(claim.question))
    found, claimed, *parts = values_on_finite_laws(claim.problem, [asked, value, *means_in([asked])])
    # Rounding errors grow with the means whose differences are taken.
    slack = _TOLERANCE * (1 + np.abs(claimed)) + 1e-9 * sum(map(np.abs, parts))
    if (wrong := np.abs(found - claimed) > slack).all():
        return refuted("checking.facts_allow", claimed=value, found=rounded_numeral(found[0]))
    if wrong.any() or not np.isfinite(found - claimed).all():
        raise Unsolved("checking.unsettled")
    return agrees("moment_facts.by_finite_laws", _TOLERANCE)
