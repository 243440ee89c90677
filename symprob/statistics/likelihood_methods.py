"""Wald's method, the score method and the likelihood ratio, for large samples from any regular model."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, phrase, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.constants import ceiling, is_number, order
from symprob.exact.factors import factored_fraction
from symprob.exact.roots import sign_chart
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.roots.isolation import monotone_roots
from symprob.families.half_line import ChiSquared
from symprob.model.inquiry import LIKELIHOOD, SCORE, WALD
from symprob.statistics.counts import CountTotal, count_probability
from symprob.statistics.large_sample import GRADIENT_TRANSPOSED, INFORMATION, Point, RegularModel, values_of
from symprob.statistics.matrices import inverse
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.normal import normal_pivot
from symprob.statistics.null_laws import STANDARD_NORMAL, upper_point
from symprob.statistics.pivots import LIMIT_NAMES, Limits, LocationPivot, Procedure
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, TailFunction, Test, Truth, Working
from symprob.statistics.totals import sufficient_procedure
from symprob.statistics.worked import Worked, book_matrix, constant, formula_of, named

WALD_METHOD = Method(WALD, phrase("statistics.wald"))
SCORE_METHOD = Method(SCORE, phrase("statistics.score"))
RATIO_METHOD = Method(LIKELIHOOD, phrase("statistics.likelihood_ratio"))
_Z, _CHI_SQUARED, _ERROR, _ELL = Name("Z"), Name("χ²"), Name("SE"), Name("ell")


def estimate_and_error(study: Study, target: sp.Expr) -> Derived[tuple[Worked, Worked]]:
    """A target's estimate and standard error: that of the t statistic for normal means, else the delta method's."""
    pivot = normal_pivot(study, target) if coefficients_if_linear(target, study.unknowns) is not None else None
    if isinstance(pivot, LocationPivot):
        estimate, error, fitting = pivot.estimate, pivot.error, pivot.working
        return Derived((estimate, error), lambda: [*fitting(), step("statistics.normal_error", error.line(_ERROR))])
    model = RegularModel(study)
    information, point = model.information, model.estimate
    error = model.standard_error(target, point.value)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (point, information)
        values, lines = values_of(point.value), []
        is_diagonal, at_estimate = information.value.is_diagonal(), information.value.xreplace(values)
        if not (is_diagonal or at_estimate.free_symbols):
            slopes = model.gradient(target).xreplace(values)
            lines = [chain(INFORMATION, book_matrix(at_estimate)), chain(GRADIENT_TRANSPOSED, book_matrix(slopes.T))]
        rule = "statistics.error_of_estimate" if target.is_Symbol and is_diagonal else "statistics.delta_method"
        yield step(rule, *lines, error.line(_ERROR), target=target)

    return Derived((formula_of(target, point.value), error), working)


def wald_pivot(study: Study, target: sp.Expr) -> LocationPivot:
    found = estimate_and_error(study, target)
    estimate, error = found.value
    return LocationPivot(
        method=WALD_METHOD,
        parameter=target,
        estimate=estimate,
        error=named(_ERROR, error.value),
        name=_Z,
        law=STANDARD_NORMAL,
        reason="statistics.why_wald",
        working=lambda: [found],
    )


def _chi_squared_test(method: Method, statistic: Worked, count: int, reason: str, working: Working) -> Test:
    return Test(method, _CHI_SQUARED, statistic, ChiSquared.of(count), ">", reason, working)


def joint_test(study: Study, gaps: Sequence[sp.Expr], method: str) -> Test:
    """The test of several equations, whose statistic is about χ² with one degree of freedom for each."""
    model = RegularModel(study)
    information = model.information
    if method == LIKELIHOOD:
        ratio = _likelihood_ratio(model, gaps)
        return _chi_squared_test(RATIO_METHOD, ratio.value, len(gaps), "statistics.why_ratio", lambda: [ratio])
    point = model.restricted_estimate(gaps) if method == SCORE else model.estimate
    covariance, values = model.covariance(point.value), values_of(point.value)
    if method == SCORE:
        score, letter = model.score.xreplace(values), Name("U")
        statistic = named(Name("U", accent="prime") * INFORMATION**-1 * letter, (score.T * covariance * score)[0])
        words, reason = SCORE_METHOD, "statistics.why_joint_score"
    else:
        missed = sp.Matrix(gaps).xreplace(values)
        slopes = sp.Matrix.hstack(*map(model.gradient, gaps)).xreplace(values)
        if (precision := inverse(slopes.T * covariance * slopes)) is None:
            raise Unsolved("statistics.no_restriction", equation=relation(gaps[-1], "=", 0))
        statistic = named(Name("g", accent="prime") * Name("V") ** -1 * Name("g"), (missed.T * precision * missed)[0])
        words, reason = WALD_METHOD, "statistics.why_joint_wald"
    return _chi_squared_test(words, statistic, len(gaps), reason, lambda: [information, point])


def _likelihood_ratio(model: RegularModel, gaps: Sequence[sp.Expr]) -> Derived[Worked]:
    """-2 ln Λ, twice the fall in the greatest log-likelihood when the gaps are held at zero."""
    free, restricted = model.estimate, model.restricted_estimate(gaps)
    if not model.is_interior(restricted.value):
        raise Undefined("statistics.on_boundary")
    first, second = (_height(model, point.value) for point in (free, restricted))

    def working() -> Iterator[Step | Derived[Any]]:
        yield _log_likelihood_step(model)
        yield from (free, restricted)

    return Derived(constant(2) * (first - second), working)


def _height(model: RegularModel, point: Point) -> Worked:
    value = model.log_likelihood.xreplace(values_of(point))
    if is_singular(value):
        raise Undefined("statistics.on_boundary")
    return named(applied(_ELL, *(part.letters for part in point.values())), value)


def _log_likelihood_step(model: RegularModel) -> Step:
    return step("statistics.log_likelihood", chain(applied(_ELL, *model.unknowns), model.log_likelihood))


@dataclass(frozen=True, kw_only=True)
class InvertedTest(Procedure):
    """A test whose interval is the set of null values that it retains. That is found for one unknown only."""

    model: RegularModel

    @abstractmethod
    def limit(self, side: str, point: Worked) -> Worked:
        """The value of the unknown, on this side, at which the signed statistic reaches the normal point."""

    @abstractmethod
    def equation_steps(self, point: Worked) -> Iterator[Step | Derived[Any]]: ...

    @property
    def span(self) -> sp.Interval:
        return self.model.study.ranges.interval(self.parameter)

    def root(self, gap: sp.Expr, side: str, centre: sp.Expr) -> Worked:
        """The zero of a function that is monotone on this side of the estimate, or else the end of the range."""
        low, high = (self.span.inf, centre) if side == ">" else (centre, self.span.sup)
        roots = monotone_roots(gap, self.parameter, low, high, None) if order(low, high) < 0 else []
        return constant(roots[0] if roots else low if side == ">" else high)

    def require_no_zeros(self, function: sp.Expr, allowed: Sequence[sp.Expr] = ()) -> None:
        """Make sure that what is retained is one interval, by a function whose zeros would be turning points."""
        if function.free_symbols - {self.parameter} or sp.Tuple(self.span.inf, self.span.sup).free_symbols:
            raise Unsolved("statistics.needs_numbers")
        chart = sign_chart(function, self.parameter, self.span.inf, self.span.sup, self.model.study.ranges)
        if chart.poles or len(chart.points) > len(allowed):
            raise Unsolved("statistics.not_an_interval", method=self.method.words)

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        if self.model.unknowns != (self.parameter,):
            raise Unsolved("statistics.nuisance", method=self.method.words)
        if is_number(tail_risk) and order(tail_risk, sp.S.Half) >= 0:
            raise Unsolved("statistics.not_an_interval", method=self.method.words)
        point = upper_point(STANDARD_NORMAL, tail_risk)
        found = {side: self.limit(side, point) for side in sides}

        def working() -> Iterator[Step | Derived[Any]]:
            yield from self.equation_steps(point)
            lines = (limit.line(LIMIT_NAMES[side]) for side, limit in found.items())
            yield step("statistics.equality_at", *([point.line()] if is_number(point.value) else []), *lines)

        return Derived({side: limit.value for side, limit in found.items()}, working)


@dataclass(frozen=True, kw_only=True)
class ScoreProcedure(InvertedTest):
    method: Method = SCORE_METHOD

    def test(self, null: sp.Expr, alternative: str) -> Test:
        model, information = self.model, self.model.information
        point = model.restricted_estimate([self.parameter - null])
        error, values = model.standard_error(self.parameter, point.value), values_of(point.value)
        slopes = model.gradient(self.parameter).xreplace(values)
        change = (slopes.T * model.covariance(point.value) * model.score.xreplace(values))[0]
        if self._is_linear():
            estimate = formula_of(self.parameter, model.estimate.value)
            statistic = (estimate if null == 0 else estimate - null) / error
            test = self._test(statistic, alternative, "statistics.why_score", [model.estimate, information, point])
            return replace(test, true_tail=lambda truth: self._true_tail(null, truth))
        if model.unknowns == (self.parameter,):
            statistic = named(Name("U"), model.score[0].xreplace(values)) / named(INFORMATION, error.value**-2).sqrt()
        else:
            statistic = named(GRADIENT_TRANSPOSED * INFORMATION**-1 * Name("U"), change) / error
        steps = [_log_likelihood_step(model), information, point]
        return self._test(statistic, alternative, "statistics.why_general_score", steps)

    def _test(self, statistic: Worked, alternative: str, reason: str, steps: list[Any]) -> Test:
        return Test(self.method, _Z, statistic, STANDARD_NORMAL, alternative, reason, lambda: steps)

    def _true_tail(self, null: sp.Expr, truth: Truth) -> Derived[TailFunction]:
        """The tail of the statistic, where that is a standardised total of counts."""
        total = sufficient_procedure(self.model.study, transformed=False)
        if not (isinstance(total, CountTotal) and total.parameter == self.parameter):
            raise Unsolved("statistics.no_power", method=self.method.words)
        supposed, law = total.law(null), total.law(self.parameter.xreplace(truth))

        def tail(z: sp.Expr) -> sp.Expr:
            # A rational critical value could be a value of the statistic, which both tails would hold.
            if z.is_Rational or not is_number(count := supposed.mean() + z * sp.sqrt(supposed.variance())):
                raise Unsolved("statistics.needs_numbers")
            return count_probability(law, ">=", ceiling(count), total.ranges)

        return Derived(tail, lambda: [step("statistics.total_exceeds", law.written)])

    def _is_linear(self) -> bool:
        """Whether the score is the information times the estimate's error, as for a mean, and the target is linear."""
        model, information = self.model, self.model.information.value
        if coefficients_if_linear(self.parameter, model.unknowns) is None or not information.is_diagonal():
            return False
        steps = zip(model.unknowns, model.score, information.diagonal(), strict=True)
        moved = {x: factored_fraction(x + slope / entry) for x, slope, entry in steps}
        if model.study.unknowns_in(*moved.values()):
            return False
        return all(factored_fraction(moved[x] - part.value) == 0 for x, part in model.estimate.value.items())

    @property
    def _squared(self) -> sp.Expr:
        self.model.require_complete()
        return factored_fraction(self.model.score[0] ** 2 / self.model.information.value[0])

    def limit(self, side: str, point: Worked) -> Worked:
        x, ranges, z = self.parameter, self.model.study.ranges, sp.Dummy("z", positive=True)
        top, bottom = self._squared.as_numer_denom()
        sign = ranges.inside(x, self.span.inf, self.span.sup).sign(bottom)
        gap = sp.expand(sign * (top - z**2 * bottom)) if sign else None
        if gap is not None and gap.is_polynomial(x) and sp.degree(gap, x) == 2 and self._is_linear():
            a, b, c = (gap.coeff(x, power) for power in (2, 1, 0))
            if ranges.sign(a.xreplace({z: point.value})) == 1:
                half_width = sp.sqrt(sp.factor(b**2 - 4 * a * c))
                return formula_of((-b - half_width if side == ">" else -b + half_width) / (2 * a), {z: point})
        score, information = self.model.score[0], self.model.information.value[0]
        # This has the sign of the signed statistic's derivative.
        self.require_no_zeros(factored_fraction(2 * score.diff(x) * information - score * information.diff(x)))
        signed = score / sp.sqrt(information)
        gap = signed - point.value if side == ">" else signed + point.value
        return self.root(gap, side, self.model.estimate.value[x].value)

    def equation_steps(self, point: Worked) -> Iterator[Step | Derived[Any]]:
        yield _log_likelihood_step(self.model)
        yield self.model.information
        general = applied(replace(_ELL, accent="prime"), self.parameter) ** 2 / applied(INFORMATION, self.parameter)
        yield step("statistics.score_retains", relation(general, "=", self._squared, "<=", point.letters**2))


@dataclass(frozen=True, kw_only=True)
class RatioProcedure(InvertedTest):
    method: Method = RATIO_METHOD

    def test(self, null: sp.Expr, alternative: str) -> Test:
        ratio = _likelihood_ratio(self.model, [self.parameter - null])
        if alternative == "!=":
            return _chi_squared_test(self.method, ratio.value, 1, "statistics.why_ratio", lambda: [ratio])
        error = self.parameter.xreplace(values_of(self.model.estimate.value)) - null
        if not is_number(error):
            raise Unsolved("statistics.needs_numbers")
        side, root = order(error, 0), ratio.value.sqrt()
        # Where the estimate satisfies the null hypothesis, the two greatest likelihoods are the same.
        reported = ratio.value if (side > 0) == (alternative == ">") else constant(0)
        test = Test(
            self.method, _Z, -root if side < 0 else root, STANDARD_NORMAL, alternative, "statistics.why_signed_root"
        )
        return replace(test, working=lambda: [ratio], reported=reported)

    def limit(self, side: str, point: Worked) -> Worked:
        estimate = self.model.estimate.value
        centre = estimate[self.parameter].value
        self.require_no_zeros(self.model.score[0], [centre] if self.model.is_interior(estimate) else [])
        fall = _height(self.model, estimate).value - self.model.log_likelihood
        return self.root(2 * fall - point.value**2, side, centre)

    def equation_steps(self, point: Worked) -> Iterator[Step | Derived[Any]]:
        yield _log_likelihood_step(self.model)
        yield self.model.estimate
        fall = _height(self.model, self.model.estimate.value).letters - applied(_ELL, self.parameter)
        yield step("statistics.ratio_retains", relation(show(2) * fall, "<=", point.letters**2))


def likelihood_procedure(study: Study, parameter: sp.Expr, method: str) -> Procedure:
    if method == WALD:
        return wald_pivot(study, parameter)
    model = RegularModel(study)
    # Even the likelihood ratio, which does not use the information, has its law only where that exists.
    _ = model.information
    return (ScoreProcedure if method == SCORE else RatioProcedure)(parameter=parameter, model=model)
