"""The answers: an interval, a standard error, a statistic, a p-value, a test, a power."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, listed, phrase, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_not_real, is_number, maximum, minimum, order
from symprob.exact.logic import compare, inert_interval, substituted
from symprob.exact.numbers import Label
from symprob.exact.tidy import tidy
from symprob.families.bounded import Beta
from symprob.families.distribution import Family
from symprob.families.half_line import ChiSquared, FRatio, Gamma
from symprob.families.whole_line import Normal
from symprob.inference.prior_restriction import solve_with_restricted_priors
from symprob.model.inquiry import EXACT, FIT, OPPOSITE, TABLE, Inquiry
from symprob.model.law_questions import DistributionOf, QuantileOf
from symprob.model.problem import Claim, support_interior
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.statistics.cell_counts import goodness_of_fit, table_test
from symprob.statistics.choice import chosen_procedure, chosen_test
from symprob.statistics.likelihood_methods import estimate_and_error
from symprob.statistics.monotone import range_of, solved_for
from symprob.statistics.neyman_pearson import likelihood_ratio_steps
from symprob.statistics.normal import prediction_pivot
from symprob.statistics.null_laws import STANDARD_NORMAL, beta_limit, lower_point, point_steps, upper_point, written_law
from symprob.statistics.one_observation import OneObservationTest
from symprob.statistics.pivots import LIMIT_NAMES, Limits, LocationPivot, Procedure
from symprob.statistics.study import Study, study_of
from symprob.statistics.tests import Method, Test, Truth
from symprob.statistics.worked import constant, formula_of, named

REJECT, RETAIN = Label("reject"), Label("retain")
WIDTH = phrase("statistics.length")
Ends = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Finding:
    """An answer with its derivation, and the method that gave it."""

    derived: Derived[sp.Basic]
    method: Method
    lines: tuple[Formula, ...] = ()
    """The answer in the letters of the working, where that is plainer than its value."""
    by_p_value: tuple[sp.Expr, Step] | None = None
    """For a decision, the p-value and the step that decides by it."""
    name: Formula | None = None
    """For a test's statistic, its letter."""
    retention: tuple[Formula, ...] = ()
    """For a power, the forms of the probability of a Type II error."""


def _study(claim: Claim) -> Study:
    return study_of(claim.problem, claim.targets, Inquiry.from_points(claim.points).declared)


def _prior_steps(study: Study) -> list[Step]:
    return [step("statistics.prior_ignored", parameters=listed(study.freed))] if study.freed else []


def _sides(inquiry: Inquiry) -> str:
    return "><" if inquiry.alternative == "!=" else inquiry.alternative


def _interval(limits: Limits, ends: Callable[[], Ends]) -> sp.Interval:
    """The interval between the limits; on a side that has none, it reaches the end of the target's range."""
    low, high = limits[">"] if ">" in limits else ends()[0], limits["<"] if "<" in limits else ends()[1]
    if low == high or low.has(sp.zoo, sp.nan) or high.has(sp.zoo, sp.nan) or compare(low, ">", high) is sp.true:
        raise Undefined("statistics.degenerate_interval")
    return inert_interval(low, high)


def confidence_interval(claim: Claim) -> Finding:
    inquiry, study = Inquiry.from_points(claim.points), _study(claim)
    (target,) = study.targets
    procedure, image = chosen_procedure(study, target, inquiry.method, inverting=True)
    turned = {side: side if image.rising else OPPOSITE[side] for side in _sides(inquiry)}
    found = procedure.limits("".join(sorted(turned.values(), reverse=True)), inquiry.tail_risk)
    own = _cut_to_range(found, procedure, study)
    limits = {side: study.stated(image.at(own.value[source])) for side, source in turned.items()}
    ends = range_of(target, study.unknowns, study.ranges)

    written = {}
    # The reciprocal of a written fraction would be clumsier than its value.
    if own.value == found.value and not (any(map(is_number, limits.values())) or image.function == 1 / image.x):
        for side, source in turned.items():
            if limit := procedure.written_limit(source, inquiry.tail_risk):
                end = formula_of(image.function, {image.x: limit})
                written[side] = end.random if study.capitals else end.numbers

    def working() -> Iterator[Step | Derived[Any]]:
        yield from _prior_steps(study)
        yield own
        if target != procedure.parameter:
            lines = []
            for side, source in turned.items():
                end = formula_of(image.function, {image.x: named(LIMIT_NAMES[source], own.value[source])})
                links = [end.numbers] if end.value == limits[side] and is_number(end.value) else []
                lines.append(chain(LIMIT_NAMES[side], *links, written.get(side, book_number(limits[side]))))
            rule = "statistics.rising_image" if image.rising else "statistics.falling_image"
            yield step(rule, *lines, target=target, parameter=procedure.parameter)

    lines = (_written_interval(written, ends),) if written else ()
    return Finding(Derived(_interval(limits, lambda: ends), working), procedure.method, lines)


def _cut_to_range(found: Derived[Limits], procedure: Procedure, study: Study) -> Derived[Limits]:
    """The limits, moved into the parameter's range. As in books, a formula is cut only at an end that was assumed."""
    ends = dict(zip("><", range_of(procedure.parameter, study.unknowns, study.ranges), strict=True))
    is_exact, limits = procedure.method.kind == EXACT, dict(found.value)
    for side, limit in found.value.items():
        is_own_end = ends[side] in (procedure.domain.inf, procedure.domain.sup)
        if not is_own_end and (is_exact or is_number(limit)):
            limits[side] = (maximum if side == ">" else minimum)(limit, ends[side])

    def working() -> Iterator[Step | Derived[Any]]:
        yield found
        for side in (side for side in limits if limits[side] != found.value[side]):
            line = relation(LIMIT_NAMES[side], "=", book_number(study.stated(limits[side])))
            bound = relation(procedure.parameter, f"{side}=", book_number(ends[side]))
            yield step("statistics.cut_to_range" if is_exact else "statistics.beyond_range", line, bound=bound)

    return Derived(limits, working)


def _written_interval(limits: dict[str, Formula], ends: Ends) -> Formula:
    brackets = ("[" if ">" in limits else "(") + ("]" if "<" in limits else ")")
    return listed([limits.get(">", ends[0]), limits.get("<", ends[1])], brackets)


def interval_width(claim: Claim) -> Finding:
    """Twice the critical point times the standard error."""
    inquiry, study = Inquiry.from_points(claim.points), _study(claim)
    pivot, _ = chosen_procedure(study, study.targets[0], inquiry.method, inverting=True)
    if not isinstance(pivot, LocationPivot) or pivot.parameter != study.targets[0]:
        raise Unsolved("statistics.no_width")
    limits = pivot.limits("><", inquiry.tail_risk)
    if _cut_to_range(limits, pivot, study).value != limits.value:
        raise Unsolved("statistics.no_width")
    length = constant(2) * upper_point(pivot.law, inquiry.tail_risk) * pivot.error
    found = Derived(study.stated(length.value), lambda: [limits, step("statistics.width_is", length.line(WIDTH))])
    return Finding(found, pivot.method)


def prediction_interval(claim: Claim) -> Finding:
    """The interval for a normal quantity, such as a new observation, that is independent of a linear model's data."""
    inquiry, (new,) = Inquiry.from_points(claim.points), claim.targets
    own = claim.problem.unconditioned.solve(DistributionOf(new))
    if not isinstance(own.value, Normal) or claim.problem.condition.has(*ancestry(variables_in(new))):
        raise Unsolved("statistics.no_prediction")
    study = study_of(claim.problem, [own.value.mean()], ())
    is_sampled = any(data.variable == new for data in claim.problem.samples)
    pivot = prediction_pivot(study, new, claim.problem.show(new), own.value, is_sampled=is_sampled)
    premises = [] if isinstance(new, Variable) else [own]
    found = pivot.limits(_sides(inquiry), inquiry.tail_risk)
    limits = {side: study.stated(limit) for side, limit in found.value.items()}
    return Finding(Derived(_interval(limits, lambda: (-sp.oo, sp.oo)), lambda: [*premises, found]), pivot.method)


def credible_interval(claim: Claim) -> Finding:
    """The interval between two quantiles of the posterior."""
    inquiry, (target,) = Inquiry.from_points(claim.points), claim.targets
    levels = {side: inquiry.tail_risk if side == ">" else 1 - inquiry.tail_risk for side in _sides(inquiry)}

    def quantile(level: sp.Expr) -> Derived[sp.Expr]:
        return solve_with_restricted_priors(claim, lambda problem: problem.solve(QuantileOf(target, at=[level])))

    def ends() -> Ends:
        variables = ancestry(variables_in(target))
        return range_of(target, variables, claim.problem.ranges.assuming(*map(support_interior, variables)))

    found = {side: quantile(level) for side, level in levels.items()}

    def working() -> Iterator[Step | Derived[Any]]:
        posterior = None
        if isinstance(target, Variable) and is_number(inquiry.tail_risk):
            with suppress(Unsolved):
                posterior = solve_with_restricted_priors(claim, lambda problem: problem.solve(DistributionOf(target)))
        law = posterior.value if posterior else None
        if posterior and isinstance(law, Family):
            yield posterior
        if isinstance(law, Normal):
            yield from _normal_limit_steps(law, inquiry)
        elif isinstance(law, Gamma) and law.shape.is_number and (tabulated := law.as_chi_squared()):
            yield from _gamma_limit_steps(target, law.rate, tabulated, inquiry)
        elif isinstance(law, Beta) and all((2 * x).is_Integer and x != 1 for x in (law.a, law.b)):
            yield from _beta_limit_steps(target, law, inquiry)
        else:
            for side, level in levels.items():
                yield from (step("statistics.credible", limit=LIMIT_NAMES[side], level=book_number(level)), found[side])

    value = _interval({side: limit.value for side, limit in found.items()}, ends)
    return Finding(Derived(value, working), Method(EXACT, phrase("statistics.posterior")))


def _normal_limit_steps(law: Normal, inquiry: Inquiry) -> Iterator[Step]:
    point = upper_point(STANDARD_NORMAL, inquiry.tail_risk)
    deviation = constant(law.sigma) if law.sigma.is_Integer else constant(law.variance()).sqrt()
    mean, spread = constant(law.mean()), point * deviation
    limits = {">": mean - spread, "<": mean + spread}
    yield step("statistics.normal_point", point.line(), tail=book_number(inquiry.tail_risk))
    lines = (limits[side].line(LIMIT_NAMES[side]) for side in _sides(inquiry))
    yield step("statistics.normal_limits", *lines, tail=book_number(inquiry.tail_risk), point=point.letters)


def _gamma_limit_steps(target: sp.Expr, rate: sp.Expr, tabulated: ChiSquared, inquiry: Inquiry) -> Iterator[Step]:
    scale, risk = constant(2 * rate), inquiry.tail_risk
    points = {">": lower_point(tabulated, risk), "<": upper_point(tabulated, risk)}
    yield step("tails.gamma_is_chi_squared", relation(scale.numbers * target, "~", written_law(tabulated)))
    yield from point_steps(tabulated, [f"{OPPOSITE[side]}=" for side in _sides(inquiry)], risk)
    lines = ((points[side] / scale).line(LIMIT_NAMES[side]) for side in _sides(inquiry))
    yield step("statistics.posterior_tails", *lines, tail=book_number(risk))


def _beta_limit_steps(target: sp.Expr, law: Beta, inquiry: Inquiry) -> Iterator[Step]:
    a, b, risk = constant(law.a), constant(law.b), inquiry.tail_risk
    successes, failures = b * constant(target), a * (constant(1) - constant(target))
    ratios = {
        ">": (failures / successes, FRatio.of(2 * law.b, 2 * law.a)),
        "<": (successes / failures, FRatio.of(2 * law.a, 2 * law.b)),
    }
    used = [ratios[side] for side in _sides(inquiry)]
    yield step("statistics.posterior_f", *(relation(ratio.numbers, "~", written_law(own)) for ratio, own in used))
    lines = (beta_limit(law.a, law.b, side, risk).line(LIMIT_NAMES[side]) for side in _sides(inquiry))
    yield step("statistics.posterior_f_tails", *lines, tail=book_number(risk), target=target)


def standard_error(claim: Claim) -> Finding:
    study = _study(claim)
    found = estimate_and_error(study, study.targets[0])
    value = study.stated(_simplified(found.value[1].value, study.ranges))
    return Finding(Derived(value, lambda: [*_prior_steps(study), found]), Method("", Name("")))


def _simplified(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    return value if value.is_number or value.has(sp.Dummy, sp.Indexed) else tidy(value, ranges)


@dataclass(frozen=True)
class PosedTest:
    """The test that a claim asks for, with its study if it is about parameters."""

    test: Test
    inquiry: Inquiry
    study: Study | None = None

    def stated(self, value: sp.Basic) -> sp.Basic:
        return self.study.stated(value) if self.study else value

    def finding(
        self, value: sp.Basic, working: Callable[[], list[Step | Derived[Any]]], *, uses_data: bool = True
    ) -> Finding:
        """The value, with the steps that lead to the statistic's law before its own."""

        def steps() -> Iterator[Step | Derived[Any]]:
            yield from _prior_steps(self.study) if self.study else ()
            if isinstance(self.test, OneObservationTest):
                yield from self.test.lemma
            elif self.study and self.inquiry.against != 0:
                yield from likelihood_ratio_steps(self.study, self.inquiry.against)
            yield from self.test.working() if uses_data or not is_number(self.test.statistic.value) else ()
            yield self.test.law_step(at_boundary=self.inquiry.alternative != "!=")
            yield from working()

        return Finding(Derived(self.stated(value), steps), self.test.method)


def posed_test(claim: Claim) -> PosedTest:
    inquiry = Inquiry.from_points(claim.points)
    if inquiry.subject == FIT:
        return PosedTest(goodness_of_fit(claim.problem, claim.targets[0], inquiry.method), inquiry)
    if inquiry.subject == TABLE:
        return PosedTest(table_test(sp.Matrix([list(row) for row in claim.targets[0]]), inquiry.method), inquiry)
    study = _study(claim)
    return PosedTest(chosen_test(study, inquiry), inquiry, study)


def test_statistic(claim: Claim) -> Finding:
    posed = posed_test(claim)
    reported = posed.test.reported
    if reported is None:
        return replace(
            posed.finding(posed.test.statistic.value, lambda: [posed.test.value_step()]), name=posed.test.name
        )
    return posed.finding(reported.value, lambda: [step("statistics.reported", reported.line())])


def p_value(claim: Claim) -> Finding:
    posed = posed_test(claim)
    found = posed.test.p_value()
    return posed.finding(found.value, lambda: [*posed.test.calculation_steps(), found])


def decision(claim: Claim) -> Finding:
    """Whether the null hypothesis is rejected or, where the data are not numbers, the condition under which it is."""
    posed = posed_test(claim)
    test, risk = posed.test, posed.inquiry.risk
    if not (is_number(test.statistic.value) and is_number(risk)) or test.law.free_symbols:
        region = test.region(risk)
        points = region.value
        finding = posed.finding(test.inequality(points), lambda: [region, *test.inequality_steps(points)])
        return replace(finding, lines=(test.written_inequality(points),)) if points else finding
    chance = test.p_value()
    rejects = order(chance.value, risk) <= 0
    by_p_value = step("statistics.rejects_by_p" if rejects else "statistics.retains_by_p", level=book_number(risk))

    def working() -> list[Step | Derived[Any]]:
        region = test.region(risk)
        if comparison := test.comparison(region.value, rejects=rejects):
            verdict = step("statistics.rejects" if rejects else "statistics.retains", comparison=comparison)
            return [region, *test.calculation_steps(), verdict]
        return [*test.calculation_steps(), chance, by_p_value]

    finding = posed.finding(REJECT if rejects else RETAIN, working)
    return replace(finding, by_p_value=(chance.value, by_p_value))


def true_values(posed: PosedTest) -> dict[sp.Symbol, sp.Expr]:
    """The values at which a power is wanted. An equation such as σ² = 9 is solved for one of its symbols."""
    ranges, truth = posed.study.ranges if posed.study else Assumptions(), dict[sp.Symbol, sp.Expr]()
    equations = listed(relation(left, "=", right) for left, right in posed.inquiry.truth)
    for left, right in posed.inquiry.truth:
        gap = (left - right).xreplace(truth)
        solutions = ((x, solved_for(x, gap, sp.S.Zero, ranges)) for x in sp.ordered(left.free_symbols) if gap.has(x))
        x, value = next(((x, value) for x, value in solutions if value is not None), (None, None))
        if value is None:
            raise Unsolved("statistics.truth_not_solved", values=equations)
        truth = {y: old.xreplace({x: value}) for y, old in truth.items()} | {x: value}
    if any(map(is_not_real, truth.values())) or any(substituted(c, truth) is sp.false for c in ranges.conditions):
        raise Invalid("statistics.impossible_truth", values=equations)
    return truth


def alternative_holds(gaps: Sequence[sp.Expr], inquiry: Inquiry, truth: Truth) -> sp.Basic | None:
    """Whether the null hypothesis is false at the true values; None unless they make its one gap a number."""
    gap, *others = (each.xreplace(truth) for each in gaps)
    return compare(gap, inquiry.alternative, 0) if is_number(gap) and not others else None


def power(claim: Claim) -> Finding:
    posed = posed_test(claim)
    truth = true_values(posed)
    is_null_false = alternative_holds(claim.targets, posed.inquiry, dict(posed.inquiry.truth))
    found = replace(posed.test, is_null_true=is_null_false is sp.false).power(posed.inquiry.risk, truth)
    value = found.value.xreplace(truth)
    value = value if value.is_number else claim.problem.ranges.refined(value)
    retention = posed.test.retention(posed.inquiry.risk, truth) if is_null_false is sp.true else []
    return replace(posed.finding(value, lambda: [found], uses_data=False), retention=tuple(retention))
