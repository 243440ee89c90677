"""Large samples from populations of any shape, whose means are nearly normal by the central limit theorem."""

import sympy as sp

from symprob.derivation.formula import Name, listed, phrase
from symprob.derivation.steps import step
from symprob.errors import Unsolved
from symprob.exact.logic import compare
from symprob.model.inquiry import WALD
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.normal import estimate_of_means
from symprob.statistics.null_laws import STANDARD_NORMAL
from symprob.statistics.pivots import LocationPivot
from symprob.statistics.separate_means import SeparateMeans
from symprob.statistics.study import Study
from symprob.statistics.tests import Method
from symprob.statistics.worked import stated_values
from symprob.thresholds.statistics import SMALLEST_LARGE_SAMPLE


def central_limit_pivot(study: Study, target: sp.Expr, method: str) -> LocationPivot:
    """The z statistic of a linear form in the means. It is taken for a small sample only if its method is named."""
    models = [_population(part) for part in study.separate_parts()]
    means = [model.coefficients[0] for model in models]
    if study.problem.facts or method not in ("", WALD) or set(study.unknowns_in(target)) != set(means):
        raise Unsolved("statistics.only_means")
    if coefficients_if_linear(target, means) is None:
        raise Unsolved("statistics.only_means")
    if not method and any(compare(group.size.value, "<", SMALLEST_LARGE_SAMPLE) is sp.true for group in study.groups):
        raise Unsolved("statistics.small_sample", size=SMALLEST_LARGE_SAMPLE)
    estimate, error = estimate_of_means(models, target)
    estimated = [model.deviation.random for model in models if not model.is_variance_known]
    rule = "statistics.why_large_samples_z" if models[1:] else "statistics.why_large_sample_z"
    reason = phrase(rule, estimate=estimate.random, deviations=listed(estimated))
    spreads = (model.mean_square if models[1:] else model.deviation for model in models if model.is_variance_known)
    known = [spread for spread in spreads if spread.value.is_number]
    return LocationPivot(
        method=Method(WALD, phrase("statistics.large_sample_z"), is_approximate=True),
        parameter=target,
        estimate=estimate,
        error=error,
        name=Name("Z"),
        law=STANDARD_NORMAL,
        reason=reason if estimated else phrase("statistics.why_mean_normal"),
        true_error=None if estimated else lambda _: error,
        fitting=lambda: [said for model in models for said in model.steps([sp.S.One])],
        working=lambda: [step("statistics.known_spread", stated_values(*known))] if known else [],
    )


def _population(study: Study) -> SeparateMeans:
    """One sample, whose mean is an unknown that its variance does not depend on."""
    group, *others = study.groups
    mean, variance = group.law.mean(), group.law.variance()
    if others or not group.is_complete or mean not in study.unknowns or (variance is not None and variance.has(mean)):
        raise Unsolved("statistics.only_means")
    is_known = variance is not None and not study.unknowns_in(variance)
    one, variance = sp.S.One, variance if is_known else sp.Dummy(positive=True)
    return SeparateMeans((group,), (mean,), ((one,),), (sp.S.Zero,), (one,), variance, is_known)
