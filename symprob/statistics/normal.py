"""The pivots of normal linear models: z, t and Welch's t for means, and χ² and F for variances."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, listed, phrase, relation, show
from symprob.derivation.steps import Step, step
from symprob.errors import Undefined, Unsolved
from symprob.families.half_line import ChiSquared, FRatio
from symprob.families.whole_line import Normal, StudentT
from symprob.model.inquiry import EXACT
from symprob.statistics.linear_model import Form, LinearModel
from symprob.statistics.matrices import is_zero
from symprob.statistics.monotone import coefficients_if_linear, without_outer_functions
from symprob.statistics.null_laws import STANDARD_NORMAL, written_law
from symprob.statistics.pivots import LocationPivot, Pivot, ScalePivot
from symprob.statistics.separate_means import SeparateMeans
from symprob.statistics.straight_line import LineThroughOrigin, StraightLine
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, Truth
from symprob.statistics.worked import Worked, added, constant, named, stated_values, with_decimals

_Z, _T, _F, _CHI_SQUARED = Name("Z"), Name("T"), Name("F"), Name("χ²")


def linear_model(study: Study) -> LinearModel | None:
    """The study as a normal linear model, if its variances are known, or are known multiples of one unknown."""
    laws = [group.law for group in study.groups if isinstance(group.law, Normal) and group.is_complete]
    if len(laws) < len(study.groups) or any(x.is_integer for x in study.unknowns):
        return None
    means, variances = [law.mean() for law in laws], [law.variance() for law in laws]
    coefficients, in_variance = tuple(sp.ordered(study.unknowns_in(*means))), study.unknowns_in(*variances)
    if len(set(variances)) == 1:
        split = [(sp.S.One, variance) for variance in variances]
    else:
        split = [variance.as_independent(*study.unknowns, as_Add=False) for variance in variances]
    scales, common = zip(*split, strict=True)
    if len(set(common)) > 1 or in_variance[1:] or set(in_variance) & set(coefficients):
        return None
    forms = [coefficients_if_linear(mean, coefficients) if coefficients else [] for mean in means]
    rows = tuple(tuple(form) for form in forms if form is not None)
    if len(rows) < len(forms):
        return None
    offsets = tuple(mean.xreplace(dict.fromkeys(coefficients, sp.S.Zero)) for mean in means)
    rest = offsets, scales, common[0], not in_variance
    if set(scales) == {1} and all(mean in coefficients or not study.unknowns_in(mean) for mean in means):
        return SeparateMeans(study.groups, coefficients, rows, *rest)
    if set(scales) == {1} and len(coefficients) == 1 and not any(offsets) and len(set(rows)) > 1:
        return LineThroughOrigin(study.groups, coefficients, rows, *rest)
    if set(scales) == {1} and len(coefficients) == 2 and not any(offsets):
        for order in (1, -1):
            turned = tuple(row[::order] for row in rows)
            if all(one == 1 for one, _ in turned) and not all(is_zero(x - turned[0][1]) for _, x in turned):
                return StraightLine(study.groups, coefficients[::order], turned, *rest)
    return LinearModel(study.groups, coefficients, rows, *rest)


def normal_pivot(study: Study, target: sp.Expr) -> Pivot | None:
    """The pivot for what a target is a function of: a linear form in the means, a variance, or a ratio of two."""
    found = [linear_model(part) for part in study.separate_parts()]
    models = [model for model in found if model is not None]
    if len(models) < len(found):
        return None
    coefficients = [x for model in models for x in model.coefficients]
    used = study.unknowns_in(target)
    if set(used) <= set(coefficients):
        inner = without_outer_functions(target, used)
        # A function of one mean, such as exp(μ + 1/2), takes the image of that mean's own interval.
        inner = inner if inner == target or used[1:] else used[0]
        is_linear = coefficients_if_linear(inner, used) is not None
        return _mean_pivot(models, inner if is_linear else used[0]) if is_linear or not used[1:] else None
    if not set(used).isdisjoint(coefficients):
        return None
    if len(models) == 2:
        numerator = sp.numer(without_outer_functions(target, used))
        return _ratio_pivot(*sorted(models, key=lambda model: not numerator.has(*study.unknowns_in(model.variance))))
    return _variance_pivot(models[0]) if len(models) == 1 else None


def _forms(models: Sequence[LinearModel], parameter: sp.Expr) -> list[tuple[LinearModel, Form]]:
    """Each model with its part of a linear form; those that are subtracted come last."""
    parts = [(model, coefficients_if_linear(parameter, model.coefficients) or []) for model in models]
    return sorted(parts, key=lambda part: next(c for c in part[1] if c != 0).could_extract_minus_sign())


def estimate_of_means(models: Sequence[LinearModel], parameter: sp.Expr) -> tuple[Worked, Worked]:
    """The estimate of a linear form in the means of independent models, and its standard error."""
    parts = _forms(models, parameter)
    offset = parameter.xreplace({x: sp.S.Zero for model in models for x in model.coefficients})
    estimate = added([*(model.estimate(form) for model, form in parts), *([constant(offset)] if offset else [])])
    (model, form), *others = parts
    variances = [model.variance_of(form, model.mean_square) for model, form in parts]
    error = added(variances).sqrt() if others else model.error(form, model.deviation)
    if model.is_variance_known and _is_surd(model.deviation):
        error = error.with_numbers_of(added(variances).sqrt())
    if is_zero(error.value):
        raise Undefined("statistics.no_spread")
    return estimate, error


def _is_surd(deviation: Worked) -> bool:
    return bool(deviation.value.is_number and not deviation.value.is_Rational)


def _mean_pivot(models: Sequence[LinearModel], parameter: sp.Expr) -> LocationPivot:
    (model, form), *others = parts = _forms(models, parameter)
    estimate, error = estimate_of_means(models, parameter)
    is_fitted_mean = not others and isinstance(model, StraightLine) and all(form) and estimate.value.is_number
    worked, estimate = estimate, estimate.with_numbers_of(constant(estimate.value)) if is_fitted_mean else estimate

    def fitting() -> Iterator[Step]:
        for each, own_form in parts:
            yield from each.steps(own_form)
        spread = added(each.variance_of(own_form, each.true_variance) for each, own_form in parts)
        law = applied("Normal", with_decimals(parameter), relation(Name("variance"), "=", spread.letters))
        yield step("statistics.estimator_is_normal", relation(estimate.random, "~", law))
        if is_fitted_mean:
            yield step("statistics.point_estimate", worked.line(), parameter=with_decimals(parameter))

    shared: dict[str, Any] = {"parameter": parameter, "estimate": estimate, "error": error, "fitting": fitting}
    if all(model.is_variance_known for model in models):
        known = [model.mean_square for model in models] if others or _is_surd(model.deviation) else [model.deviation]
        values = listed(part.letters if part.value.free_symbols else stated_values(part) for part in known)
        method = Method(EXACT, phrase("statistics.z"))
        reason = phrase("statistics.why_z", known=values)
        return LocationPivot(
            method=method, name=_Z, law=STANDARD_NORMAL, reason=reason, true_error=lambda _: error, **shared
        )
    if others:
        return _welch_pivot(parts, shared)
    return _t_pivot(model, form, shared)


def prediction_pivot(study: Study, new: sp.Expr, written: Formula, own: Normal, *, is_sampled: bool) -> LocationPivot:
    """The pivot for a new observation, whose own variance adds to that of its estimated mean."""
    mean, model = own.mean(), linear_model(study)
    if model is None or set(study.unknowns_in(mean)) - set(model.coefficients):
        raise Unsolved("statistics.no_prediction")
    form, share = coefficients_if_linear(mean, model.coefficients), sp.cancel(own.variance() / model.variance)
    if not any(form or ()) or share.has(*model.variance.free_symbols, *study.unknowns):
        raise Unsolved("statistics.no_prediction")
    pivot, factor = _mean_pivot([model], mean), constant(share) + model.variance_factor(form or [])
    law = applied("Normal", 0, relation(Name("variance"), "=", (model.true_variance * factor).letters))
    miss = pivot.estimate.random - written
    line, rule = relation(miss, "~", law), "statistics.new_observation" if is_sampled else "statistics.new_quantity"
    return replace(
        pivot,
        parameter=new,
        written_parameter=written,
        error=model.deviation * factor.sqrt(),
        fitting=lambda: [*pivot.fitting(), step(rule, line, variable=written)],
        working=lambda: [] if model.is_variance_known else [_independence_step(model, miss)],
    )


def _t_pivot(model: LinearModel, form: Form, shared: dict[str, Any]) -> LocationPivot:
    def true_error(truth: Truth) -> Worked:
        return model.error(form, named(show(sp.sqrt(model.variance)), sp.sqrt(model.variance.xreplace(truth))))

    def working() -> Iterator[Step]:
        yield _independence_step(model, shared["estimate"].random)

    is_pooled = isinstance(model, SeparateMeans) and len(model.groups) > 1
    method = Method(EXACT, phrase("statistics.pooled_t" if is_pooled else "statistics.t"))
    law, reason = StudentT.of(model.freedom), phrase("statistics.why_t", deviation=model.deviation.random)
    return LocationPivot(
        method=method, name=_T, law=law, reason=reason, true_error=true_error, working=working, **shared
    )


def _welch_pivot(parts: Sequence[tuple[LinearModel, Form]], shared: dict[str, Any]) -> LocationPivot:
    """Satterthwaite's degrees of freedom match the first two moments of the estimated variance to a χ² law."""
    variances = [(model, model.variance_of(form, model.mean_square)) for model, form in parts]
    noise = added(part**2 / model.written_freedom for model, part in variances if not model.is_variance_known)
    if is_zero(noise.value):
        raise Undefined("statistics.no_spread")
    freedom = added(part for _, part in variances) ** 2 / noise

    def working() -> Iterator[Step]:
        yield step("statistics.welch_freedom", freedom.line(Name("nu")))

    method = Method(EXACT, phrase("statistics.welch"), is_approximate=True)
    law, reason = StudentT.of(freedom.value), phrase("statistics.why_welch")
    return LocationPivot(method=method, name=_T, law=law, reason=reason, working=working, **shared)


def _law_of_squares(model: LinearModel) -> Formula:
    """(n - 1)S²/σ² ~ χ²(n - 1), with the degrees of freedom in numbers."""
    return relation(model.sum_of_squares.random / show(model.variance), "~", written_law(ChiSquared.of(model.freedom)))


def _independence_step(model: LinearModel, estimate: Formula) -> Step:
    return step(
        "statistics.independent_squares", _law_of_squares(model), square=model.mean_square.random, estimate=estimate
    )


def _why_chi_squared(model: LinearModel) -> str:
    if not model.coefficients:
        return "statistics.why_chi_squared_known_mean"
    if not model.groups[1:]:
        return "statistics.why_chi_squared_one_sample"
    return "statistics.why_chi_squared_pooled" if isinstance(model, SeparateMeans) else "statistics.why_chi_squared"


def _variance_pivot(model: LinearModel) -> ScalePivot:
    return ScalePivot(
        method=Method(EXACT, phrase("statistics.chi_squared")),
        parameter=model.variance,
        statistic=model.sum_of_squares,
        name=_CHI_SQUARED,
        law=ChiSquared.of(model.freedom),
        reason=phrase(_why_chi_squared(model), square=model.mean_square.random),
        working=lambda: model.steps(None),
    )


def _ratio_pivot(first: LinearModel, second: LinearModel) -> ScalePivot:
    if is_zero(second.mean_square.value):
        raise Undefined("statistics.no_spread")
    return ScalePivot(
        method=Method(EXACT, phrase("statistics.f_ratio")),
        parameter=first.variance / second.variance,
        statistic=first.mean_square / second.mean_square,
        name=_F,
        law=FRatio.of(first.freedom, second.freedom),
        reason=phrase("statistics.why_f_ratio", first=_law_of_squares(first), second=_law_of_squares(second)),
        working=lambda: [*first.steps(None), *second.steps(None)],
    )
