"""Tests of answers about events known only through facts, by a search among the probabilities that satisfy them."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, product

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.basic_questions.moments import in_means
from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.oracles.oracle import OracleMean, mean_indicator, means_in
from symprob.checking.verdict import Verdict, agrees, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.constants import is_negative
from symprob.exact.logic import all_equal, all_of, compare, conjuncts, is_condition, substituted
from symprob.families.distribution import components_of
from symprob.model.facts import BareEventLaw, make_query
from symprob.model.law_questions import IndependenceOf, ProbabilityOf, TableOf, ValueOf
from symprob.model.problem import Claim
from symprob.model.variables import variables_in
from symprob.thresholds.checking import FACT_SEARCH_ROUNDS, FACT_SEARCH_STARTS

# How far beyond a bound the search may stray, and how near to it it has to come.
_SLACK, _REACH = 1e-4, 2e-3


class FactSearch:
    """A family of models, each given by `width` free numbers, to be searched for those that satisfy the `facts`.

    The `conditions` are probabilities that something is divided by.
    """

    def __init__(self, facts: Sequence[sp.Basic], width: int, conditions: Sequence[sp.Expr]) -> None:
        self.facts, self.width, self.conditions = facts, width, conditions

    def at(self, points: Array) -> ArrayEvaluator:
        """The means in the facts, and the unknowns, at points of the search."""
        raise NotImplementedError

    def solutions(self, *more: sp.Basic) -> Array:
        """Points at which the facts and more hold, found by Levenberg and Marquardt's method from random starts."""

        def misfits(points: Array) -> Array:
            columns = self.at(points)
            gaps = [_misfit(relation, columns) for relation in (*self.facts, *more, sp.true)]
            return np.stack([np.broadcast_to(gap, points.shape[:-1]) for gap in gaps], -1)

        width, rng = self.width, np.random.default_rng(0)
        points, damping = rng.uniform(0.2, 1, (FACT_SEARCH_STARTS, width)) ** 2, np.ones(FACT_SEARCH_STARTS)
        for _ in range(FACT_SEARCH_ROUNDS):
            gaps = misfits(points)
            cost = np.linalg.norm(gaps, axis=-1)
            if (cost < 1e-12).all():
                break
            nudges = 1e-7 * np.eye(width)
            slopes = np.nan_to_num(misfits(points[:, None] + nudges) - misfits(points[:, None] - nudges)) / 2e-7
            normal = slopes.swapaxes(1, 2) @ slopes + (damping * cost + 1e-14)[:, None, None] * np.eye(gaps.shape[1])
            moved = points - (slopes @ np.linalg.pinv(np.nan_to_num(normal)) @ gaps[..., None])[..., 0]
            better = np.linalg.norm(misfits(moved), axis=-1) < cost
            points, damping = np.where(better[:, None], moved, points), np.where(better, damping / 4, damping * 6)
        # Within a condition that has next to no probability, any fact holds all too well.
        columns, fitting = self.at(points), np.linalg.norm(misfits(points), axis=-1) < 1e-11
        return points[np.all([fitting, *(columns(condition) > 1e-7 for condition in self.conditions)], 0)]


class VennRegions(FactSearch):
    """The probabilities of the regions of a Venn diagram, as the normalised squares of free numbers."""

    def __init__(self, facts: Sequence[sp.Basic], targets: Sequence[sp.Expr], effort: Effort) -> None:
        variables = variables_in(*facts, *targets)
        if not all(isinstance(variable.law, BareEventLaw) for variable in variables):
            raise Unsolved("checking.no_method")
        values = [variable.law.values for variable in variables]  # type: ignore[attr-defined]
        if (size := math.prod(map(len, values))) > effort.atoms:
            raise Unsolved("checking.too_large")
        regions = ArrayEvaluator.of_rows(variables, np.array([*product(*values)], float))
        self.means = {mean: np.broadcast_to(regions(mean.args[0]), size) for mean in means_in([*facts, *targets])}
        self.unknowns = sorted(sp.Tuple(*facts, *targets).free_symbols - set(variables), key=str)
        divisors = (power.base for power in sp.Tuple(*facts, *targets).atoms(sp.Pow) if is_negative(power.exp))
        super().__init__(facts, size + len(self.unknowns), [mean for mean in divisors if isinstance(mean, OracleMean)])
        self.size = size

    def at(self, points: Array) -> ArrayEvaluator:
        squares = points[..., : self.size] ** 2
        chances = squares / squares.sum(-1, keepdims=True)
        constants = {unknown: points[..., self.size + k] for k, unknown in enumerate(self.unknowns)}
        return ArrayEvaluator({mean: chances @ row for mean, row in self.means.items()} | constants, 0)


def _misfit(relation: sp.Basic, columns: ArrayEvaluator) -> Array:
    """How far a relation is from holding."""
    if isinstance(relation, sp.And | sp.Or):
        parts = np.abs(np.broadcast_arrays(*(_misfit(part, columns) for part in relation.args)))
        return parts.sum(0) if isinstance(relation, sp.And) else parts.min(0)
    if isinstance(relation, sp.Eq) and relation.lhs.is_Mul and relation.rhs.is_Mul and relation.rhs.has(OracleMean):
        # Products of probabilities agree all too well where they all vanish.
        left, right = columns(relation.lhs), columns(relation.rhs)
        return (left - right) / (np.abs(left) + np.abs(right) + 1e-9) ** 0.75
    if isinstance(relation, sp.Eq):
        return columns(relation.lhs) - columns(relation.rhs)
    if isinstance(relation, Relational) and not isinstance(relation, sp.Ne):
        clearance = 0 if "=" in relation.rel_op else 1e-7
        return np.maximum(columns(relation.lts) - columns(relation.gts) + clearance, 0)
    return 1.0 - columns(relation)


def _test_range(regions: VennRegions, target: sp.Expr, value: sp.Basic) -> Verdict:
    """The verdict that the facts confine the target to this value or interval, and let it come near both ends."""
    low, high = map(float_value, (value.inf, value.sup) if isinstance(value, sp.Set) else (value, value))
    size = max((abs(end) for end in (low, high) if math.isfinite(end)), default=0) or 1.0
    slack, reach = _SLACK * size, _REACH * size
    found = np.ravel(regions.at(regions.solutions())(target))
    if not found.size:
        raise Unsolved("checking.facts_unmet")
    beyond: list[Callable[[float], sp.Basic]] = [
        lambda gap: compare(target, "<=", sp.Rational(max(low, -1e3 * size) - gap)),
        lambda gap: compare(target, ">=", sp.Rational(min(high, 1e3 * size) + gap)),
    ]
    for past, end in zip(beyond, (low, high), strict=True):
        if math.isfinite(end):
            found = np.r_[found, np.ravel(regions.at(regions.solutions(past(reach)))(target))]
    if (outside := found[(found < low - slack) | (found > high + slack)]).size:
        return refuted("checking.facts_allow", claimed=value, found=rounded_numeral(outside[0]))
    if low < high and not all(regions.solutions(past(-reach)).size for past in beyond):
        return undecided("checking.end_not_reached")
    return agrees("checking.by_facts", _REACH if low < high else _SLACK)


def facts_in_means(claim: Claim) -> list[sp.Basic]:
    """The facts, and the ranges of the symbols."""
    facts = [in_means(part) for fact in claim.problem.facts for part in conjuncts(fact.relation)]
    return facts + [part for part in claim.problem.ranges.conditions if part.free_symbols & set(claim.symbols)]


def _events_of(target: sp.Basic) -> list[sp.Basic]:
    """An event by itself, or the events that a quantity takes each of its values."""
    if is_condition(target):
        return [target]
    variables = variables_in(target)
    points = product(*(getattr(variable.law, "values", ()) for variable in variables))
    values = dict.fromkeys(substituted(target, dict(zip(variables, point, strict=True))) for point in points)
    if not values:
        raise Unsolved("checking.no_method")
    return [compare(target, "==", value) for value in values]


def check_against_facts(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a value or a range of values, by searching for probabilities that satisfy the facts."""
    problem, kind, targets = claim.problem, claim.kind, claim.targets

    def asked(event: sp.Basic) -> sp.Expr:
        return in_means(make_query(ProbabilityOf(event)), problem.condition)

    facts = facts_in_means(claim)

    def test(target: sp.Expr, claimed: sp.Basic) -> Verdict:
        return _test_range(VennRegions(facts, [target], effort), target, claimed)

    if value is sp.nan:
        # Facts can leave a question open in other ways too, so only an impossible condition is decisive.
        return test(mean_indicator(problem.condition), sp.S.Zero) or undecided("checking.no_cause")
    if kind is TableOf:
        return joint_verdict(test(asked(all_equal(targets, components_of(key))), share) for key, share in value.items())
    if kind is IndependenceOf:
        events = list(map(_events_of, targets))
        choices = (chosen for size in range(2, len(targets) + 1) for chosen in combinations(events, size))
        groups = [group for chosen in choices for group in product(*chosen)]
        gaps = [asked(all_of(group)) - sp.Mul(*(asked(event) for event in group)) for group in groups]
        regions = VennRegions(facts, gaps, effort)
        if value:
            return joint_verdict(_test_range(regions, gap, sp.S.Zero) for gap in gaps)
        if not regions.solutions().size:
            raise Unsolved("checking.facts_unmet")
        possible = regions.solutions(*(compare(gap, "==", 0) for gap in gaps)).size
        return refuted("checking.independent") if possible else agrees("checking.by_facts", None)
    return test(in_means(targets[0] if kind is ValueOf else make_query(claim.question), problem.condition), value)
