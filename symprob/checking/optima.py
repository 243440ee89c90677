"""Tests of an optimum, by a numerical search, and of a least or greatest integer, by trying it and those before it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprob.checking.basic_questions.moments import in_means
from symprob.checking.comparing import consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.estimators.differential_evolution import highest_points
from symprob.checking.facts.approximations import RECALCULATIONS, on_recalculation
from symprob.checking.facts.moment_facts import with_two_point_laws
from symprob.checking.floats.arrays import Array, ArrayEvaluator, enclosure_of, float_value
from symprob.checking.instances.sequences import with_terms_written_out
from symprob.checking.instances.trial_points import SymbolValues, in_own_symbols, question_at, question_symbols
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, OracleMean, means_in
from symprob.checking.verdict import Verdict, agrees, refuted, rounded_numeral, undecided, worst
from symprob.derivation.formula import assignments
from symprob.errors import Unsolved
from symprob.exact.cases import declared_signs
from symprob.exact.logic import INEQUALITIES, all_of, compare, conjuncts, substituted
from symprob.model.facts import Query
from symprob.model.problem import Claim

_MARGIN = 1e-6


def at_other_symbols(
    claim: Claim,
    value: sp.Basic,
    varied: Sequence[sp.Basic],
    test: Callable[[Claim, sp.Basic], Verdict],
    effort: Effort,
) -> Verdict:
    """The worst verdict of a test, with numbers for every symbol but those that the question varies."""
    value, ranges = in_own_symbols(claim, value), claim.problem.ranges
    tied = sp.Tuple(*ranges.about(*varied)).free_symbols
    others = (question_symbols(claim) | tied) - set(varied)
    verdicts = []
    for point in ranges.without(*varied).points(others, effort.points):
        there = substituted(value, point)
        if there is not sp.nan or value is sp.nan:
            verdicts.append(test(question_at(claim, point), there).at(point))
    return worst(verdicts) if verdicts else undecided("checking.no_points")


def _domain(claim: Claim) -> sp.Basic:
    return all_of([*claim.problem.ranges.about(*claim.points), *declared_signs(*claim.points)])


def _branches(domain: sp.Basic, unknowns: Sequence[sp.Symbol]) -> list[SymbolValues]:
    """The ways to solve the equations among the constraints for some of the unknowns."""
    gaps = [part.lhs - part.rhs for part in conjuncts(domain) if isinstance(part, sp.Eq)]
    if not all(gap.is_polynomial(*unknowns) and sp.total_degree(gap, *unknowns) <= 2 for gap in gaps):
        raise Unsolved("checking.no_method")
    return sp.solve(gaps, unknowns[::-1][: len(gaps)], dict=True, check=False) if gaps else [{}]


def _best_found(height: sp.Expr, domain: sp.Basic, unknowns: Sequence[sp.Symbol]) -> Iterator[SymbolValues]:
    """The highest point that a search finds on each branch of the constraints, exactly on that branch."""
    bounds = all_of(part for part in conjuncts(domain) if not isinstance(part, sp.Eq))
    for branch in _branches(domain, unknowns):
        free = [x for x in unknowns if x not in branch]

        def heights(rows: Array, free: list[sp.Symbol] = free, branch: SymbolValues = branch) -> Array:
            columns = ArrayEvaluator.of_rows(free, rows).with_values(branch)
            return np.broadcast_to(np.where(columns(bounds), columns(height), -np.inf), len(rows))

        if free:
            points, tops = highest_points(heights, np.array([bool(x.is_integer) for x in free]), np.zeros(len(free)))
            if np.isfinite(tops[0]):
                point = {x: sp.Rational(float(number)) for x, number in zip(free, points[0], strict=True)}
                point |= {x: formula.xreplace(point) for x, formula in branch.items()}
                yield from [point] if substituted(bounds, point) is sp.true else []


def check_optimum(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict that no point that a search finds is better than the answer, and that one is as good."""
    kind, unknowns = claim.kind, claim.points

    def test(concrete: Claim, claimed: sp.Basic) -> Verdict:
        (formula,), domain, sign = concrete.targets, _domain(concrete), kind.direction  # type: ignore[attr-defined]
        places = claimed.args if isinstance(claimed, sp.FiniteSet) else [claimed]
        if kind.located:
            points = [dict(zip(unknowns, p if unknowns[1:] else [p], strict=True)) for p in places]
            if any(substituted(domain, point) is sp.false for point in points):
                return refuted("optimum.outside")
            places = [substituted(formula, point) for point in points]
        level = min(sign * float_value(height) for height in places)
        found = [
            (sign * enclosure_of(substituted(formula, p)), p) for p in _best_found(sign * formula, domain, unknowns)
        ]
        found = [(height, point) for height, point in found if height.is_finite()]
        if not found or not np.isfinite(level):
            return undecided("checking.no_method")
        top, point = max(found, key=lambda pair: float(pair[0]))
        margin = _MARGIN * (abs(level) or 1e-3)
        if top > level + margin:
            shown = assignments({x: rounded_numeral(float_value(number)) for x, number in point.items()})
            return refuted("optimum.better_point", found=rounded_numeral(sign * float(top)), point=shown)
        return agrees("optimum.by_search", _MARGIN) if top > level - margin else undecided("checking.unsettled")

    has_region = value.has(sp.Interval, sp.ImageSet, sp.ProductSet)
    if value is sp.nan or has_region or claim.targets[0].has(Query, sp.Integral, sp.Sum):
        return undecided("checking.no_method")
    return at_other_symbols(claim, value, unknowns, test, effort)


def _truth(claim: Claim, effort: Effort) -> bool | None:
    """Whether a condition with no symbol holds, if that can be told. The oracles estimate any question in it."""
    (condition,) = claim.targets
    if condition.has(sp.I, sp.zoo):
        return False
    if not condition.has(Query):
        return bool(condition) if condition in (sp.true, sp.false) else None
    if not isinstance(condition, INEQUALITIES):
        return None
    query, *others = condition.atoms(Query)
    if query.kind in RECALCULATIONS and not others:
        return _truth_of_approximation(claim, query, effort)
    claim = with_terms_written_out(replace(claim, targets=(condition.gts - condition.lts,)))
    gap, signs = in_means(claim.targets[0]), []
    means = means_in([gap])

    def test(oracle: Oracle) -> Verdict:
        renamed = substituted(gap, {mean: OracleMean(name) for mean, name in zip(means, oracle.names, strict=False)})
        signs.append(oracle.estimates([renamed])[0].sign)
        return undecided("checking.unsettled") if signs[-1] is None else agrees("optimum.by_trial", None)

    if not consult_oracles(claim.problem, [mean.args[0] for mean in means], test, effort):
        return None
    return compare(signs[-1], ">=" if "=" in condition.rel_op else ">", 0) is sp.true


def _truth_of_approximation(claim: Claim, query: Query, effort: Effort) -> bool | None:
    """Whether an inequality in one approximation or bound holds. Sides that agree to nine digits count as equal."""
    (condition,), truths = claim.targets, list[bool]()

    def test(found: OracleEstimate) -> Verdict:
        ends = (sp.Rational(found.value + side * 2 * found.margin) for side in (-1, 1))
        gaps = [float_value(substituted(condition.gts - condition.lts, {query: end})) for end in ends]
        truths[:] = {gap > 0 if abs(gap) > 1e-9 else "=" in condition.rel_op for gap in gaps}
        return undecided("checking.unsettled") if truths[1:] else agrees("optimum.by_trial", None)

    asked = replace(claim, kind=query.kind, targets=query.targets, points=(), symbols={})
    asked = with_terms_written_out(replace(asked, problem=claim.problem.given(query.condition)))
    return truths[0] if on_recalculation(with_two_point_laws(asked) or asked, test, effort) else None


def check_first_integer(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict that the condition holds at the answer, and not at the integers 1, 2, 4, ... before it."""
    (n,), direction = claim.points, claim.kind.direction  # type: ignore[attr-defined]

    def test(concrete: Claim, best: sp.Basic) -> Verdict:
        distances = [0, 1] if concrete.targets[0].has(Query) else [0, *(2**power for power in range(8))]
        for k in (best - direction * distance for distance in distances):
            if substituted(_domain(concrete), {n: k}) is not sp.true:
                if k == best:
                    return refuted("optimum.outside")
            elif (truth := _truth(question_at(concrete, {n: k}), effort)) is None:
                return undecided("checking.unsettled")
            elif truth != (k == best):
                return refuted("optimum.wrong_value", point=assignments({n: k}))
        return agrees("optimum.by_trial", None)

    return undecided("checking.no_method") if value is sp.nan else at_other_symbols(claim, value, [n], test, effort)


def check_real_bound(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict that the condition holds just inside the answer, and not at points further and further outside."""
    (x,), direction = claim.points, claim.kind.direction  # type: ignore[attr-defined]
    if not value.is_number or value.has(sp.nan, sp.oo, -sp.oo):
        return undecided("checking.no_method")
    bound = sp.Rational(f"{float_value(value):.9g}")
    gap = (abs(bound) or sp.S.One) / 10**4
    for distance in (-1, 1, 10**2, 10**4):
        point = {x: bound - direction * distance * gap}
        is_allowed = substituted(_domain(claim), point) is sp.true
        truth = is_allowed and _truth(question_at(claim, point), effort)
        # A solution may be a single point, or a very short interval.
        if truth is None or (distance < 0 and not truth):
            return undecided("checking.unsettled")
        if truth and distance > 0:
            return refuted("optimum.wrong_value", point=assignments({x: rounded_numeral(float_value(point[x]))}))
    return agrees("optimum.by_either_side", 1e-4)
