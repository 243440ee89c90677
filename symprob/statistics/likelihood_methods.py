"""Wald's method, the score method and the likelihood ratio, for large samples from any regular model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, listed, phrase, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.constants import ceiling, is_number, order
from symprob.families.half_line import ChiSquared
from symprob.model.inquiry import LIKELIHOOD, SCORE, WALD
from symprob.statistics.central_limit import central_limit_pivot
from symprob.statistics.counts import CountTotal, count_probability
from symprob.statistics.large_sample import GRADIENT_TRANSPOSED, INFORMATION, RegularModel, values_of
from symprob.statistics.matrices import inverse
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.normal import normal_pivot
from symprob.statistics.null_laws import STANDARD_NORMAL
from symprob.statistics.pivots import Limits, LocationPivot, Procedure
from symprob.statistics.retained_values import ratio_limits, score_limits
from symprob.statistics.sample_means import SampleMeans, regular_model
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, Test, TrueLaw, Truth, Working, law_line
from symprob.statistics.totals import sufficient_procedure
from symprob.statistics.worked import Worked, book_matrix, constant, formula_of, named

WALD_METHOD = Method(WALD, phrase("statistics.wald"), is_approximate=True)
SCORE_METHOD = Method(SCORE, phrase("statistics.score"), is_approximate=True)
RATIO_METHOD = Method(LIKELIHOOD, phrase("statistics.likelihood_ratio"), is_approximate=True)
_Z, _CHI_SQUARED, _ERROR = Name("Z"), Name("χ²"), Name("SE")


def estimate_and_error(study: Study, target: sp.Expr) -> Derived[tuple[Worked, Worked]]:
    """A target's estimate and standard error: that of the t statistic for normal means, else the delta method's."""
    pivot = normal_pivot(study, target) if coefficients_if_linear(target, study.unknowns) is not None else None
    pivot = central_limit_pivot(study, target, WALD) if study.has_only_moments else pivot
    if isinstance(pivot, LocationPivot):
        estimate, error, fitting = pivot.estimate, pivot.error, pivot.fitting
        rule = "statistics.known_error" if error.random == error.letters else "statistics.normal_error"
        if study.has_only_moments:
            rule = "statistics.error_of_sample_means" if study.groups[1:] else "statistics.error_of_sample_mean"
        return Derived((estimate, error), lambda: [*fitting(), step(rule, error.line(_ERROR))])
    model = regular_model(study)
    information, point = model.information, model.estimate
    error = model.standard_error(target, point.value)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (point, model.sampling_variance)
        values, lines = values_of(point.value), []
        is_diagonal, at_estimate = information.value.is_diagonal(), information.value.xreplace(values)
        if not (is_diagonal or at_estimate.free_symbols):
            slopes = model.gradient(target).xreplace(values)
            lines = [chain(INFORMATION, book_matrix(at_estimate)), chain(GRADIENT_TRANSPOSED, book_matrix(slopes.T))]
        elif is_diagonal and not model.is_linear(target):
            slopes = zip(model.unknowns, model.gradient(target), strict=True)
            lines = [chain(Operator("partial", show(target), show(x)), slope) for x, slope in slopes if slope != 0]
        yield step(
            model.error_rule(target), *lines, error.line(_ERROR), target=target, unknowns=listed(model.unknowns, "()")
        )

    return Derived((formula_of(target, point.value), error), working)


def wald_pivot(study: Study, target: sp.Expr) -> LocationPivot:
    found = estimate_and_error(study, target)
    estimate, error = found.value
    return LocationPivot(
        method=WALD_METHOD,
        parameter=target,
        estimate=estimate,
        error=named(_ERROR, error.value) if error.value.is_number else error,
        name=_Z,
        law=STANDARD_NORMAL,
        reason=regular_model(study).why_normal,
        working=lambda: [found],
    )


def _chi_squared_test(method: Method, statistic: Worked, count: int, reason: str, working: Working) -> Test:
    return Test(method, _CHI_SQUARED, statistic, ChiSquared.of(count), ">", phrase(reason), working)


def joint_test(study: Study, gaps: Sequence[sp.Expr], method: str) -> Test:
    """The test of several equations, whose statistic is about χ² with one degree of freedom for each."""
    model = regular_model(study)
    information = model.information
    if method == LIKELIHOOD:
        ratio = _likelihood_ratio(model, gaps)
        return _chi_squared_test(RATIO_METHOD, ratio.value, len(gaps), "statistics.why_ratio", lambda: [ratio])
    point = model.restricted_estimate(gaps) if method == SCORE else model.estimate
    covariance, values = model.covariance(point.value), values_of(point.value)
    if method == SCORE and isinstance(model, SampleMeans):
        squares, parts = model.standardised_squares(point.value), [model.estimate, model.sampling_variance, point]
        return _chi_squared_test(SCORE_METHOD, squares, len(gaps), "statistics.why_joint_means", lambda: parts)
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
    first, second = (model.height(point.value) for point in (free, restricted))

    def working() -> Iterator[Step | Derived[Any]]:
        yield from model.log_likelihood_steps()
        yield from (free, restricted)
        if lines := model.height_lines(free.value, restricted.value):
            yield step("statistics.two_heights", *lines)

    return Derived(constant(2) * (first - second), working)


@dataclass(frozen=True, kw_only=True)
class ScoreProcedure(Procedure):
    """The test by the score, with the information taken under the null, and the values that it retains."""

    model: RegularModel
    method: Method = SCORE_METHOD

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        return score_limits(self.model, self.parameter, self.method, sides, tail_risk)

    def test(self, null: sp.Expr, alternative: str) -> Test:
        model, information = self.model, self.model.information
        point = model.restricted_estimate([self.parameter - null])
        error, values = model.standard_error(self.parameter, point.value), values_of(point.value)
        if model.is_linear(self.parameter) and model.has_linear_score:
            estimate = formula_of(self.parameter, model.estimate.value)
            statistic = (estimate if null == 0 else estimate - null) / error
            reason = phrase("statistics.why_score", normality=model.why_normal)
            test = self._test(statistic, alternative, reason, lambda: [model.estimate, model.sampling_variance, point])
            method = replace(self.method, words=phrase("statistics.null_z"))
            return replace(test, method=method, true_law=lambda truth: self._true_law(null, truth))
        if model.unknowns == (self.parameter,):
            statistic = named(Name("U"), model.score[0].xreplace(values)) / named(INFORMATION, error.value**-2).sqrt()
        else:
            slopes = model.gradient(self.parameter).xreplace(values)
            change = (slopes.T * model.covariance(point.value) * model.score.xreplace(values))[0]
            statistic = named(GRADIENT_TRANSPOSED * INFORMATION**-1 * Name("U"), change) / error
        reason = phrase("statistics.why_general_score")
        return self._test(statistic, alternative, reason, lambda: [*model.log_likelihood_steps(), information, point])

    def _test(self, statistic: Worked, alternative: str, reason: Formula, working: Working) -> Test:
        return Test(self.method, _Z, statistic, STANDARD_NORMAL, alternative, reason, working)

    def _true_law(self, null: sp.Expr, truth: Truth) -> Derived[TrueLaw]:
        """The law of the statistic, where that is a standardised total of counts."""
        total = sufficient_procedure(self.model.study, transformed=False)
        if not (isinstance(total, CountTotal) and total.parameter == self.parameter):
            raise Unsolved("statistics.no_power", method=self.method.words)
        supposed, law = total.law(null), total.law(self.parameter.xreplace(truth))

        def least_count(z: sp.Expr) -> sp.Expr:
            # A rational critical value could be a value of the statistic, which both tails would hold.
            if z.is_Rational or not is_number(count := supposed.mean() + z * sp.sqrt(supposed.variance())):
                raise Unsolved("statistics.needs_numbers")
            return ceiling(count)

        def written(sign: str, point: Worked) -> list[Formula]:
            count = constant(supposed.mean()) + point * constant(supposed.variance()).sqrt()
            whole = least_count(point.value) - (0 if sign == ">=" else 1)
            return [applied("P", relation(total.name, sign, bound)) for bound in (count.numbers, whole)]

        true_law = TrueLaw(lambda z: count_probability(law, ">=", least_count(z), total.ranges), written)
        return Derived(
            true_law, lambda: [step("statistics.total_exceeds", law_line(total.name, total.total, law.written))]
        )


@dataclass(frozen=True, kw_only=True)
class RatioProcedure(Procedure):
    """The test by the likelihood ratio, and the values that it retains."""

    model: RegularModel
    method: Method = RATIO_METHOD

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        return ratio_limits(self.model, self.parameter, self.method, sides, tail_risk)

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
        signed, reason = -root if side < 0 else root, phrase("statistics.why_signed_root")
        test = Test(self.method, _Z, signed, STANDARD_NORMAL, alternative, reason)
        return replace(test, working=lambda: [ratio], reported=reported)


def likelihood_procedure(study: Study, parameter: sp.Expr, method: str) -> Procedure:
    if method == WALD:
        return wald_pivot(study, parameter)
    model = regular_model(study)
    # Even the likelihood ratio, which does not use the information, has its law only where that exists.
    _ = model.information
    return (ScoreProcedure if method == SCORE else RatioProcedure)(parameter=parameter, model=model)
