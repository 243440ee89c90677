"""The pivots and tests of normal linear models: z, t and Welch's t for means, χ² and F for variances, and ANOVA."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, phrase, show
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Invalid, Undefined
from symprob.exact.noncentral_tails import NoncentralChiSquaredTail, NoncentralFTail
from symprob.families.half_line import ChiSquared, FRatio
from symprob.families.whole_line import StudentT
from symprob.model.inquiry import EXACT
from symprob.statistics.linear_model import RESIDUAL, Form, LinearModel, SeparateMeans, linear_model
from symprob.statistics.matrices import independent_columns, inverse, is_zero
from symprob.statistics.monotone import coefficients_if_linear, without_outer_functions
from symprob.statistics.null_laws import STANDARD_NORMAL, above
from symprob.statistics.pivots import LocationPivot, Pivot, ScalePivot
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, TailFunction, Test, Truth
from symprob.statistics.worked import Worked, added, book_number, constant, named

_Z, _T, _F, _CHI_SQUARED = Name("Z"), Name("T"), Name("F"), Name("χ²")
_EXPLAINED, _NONCENTRALITY = Name("SSH"), Name("lambda")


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
        is_linear = coefficients_if_linear(inner, used) is not None
        return _mean_pivot(models, inner if is_linear else used[0]) if is_linear or not used[1:] else None
    if not set(used).isdisjoint(coefficients):
        return None
    if len(models) == 2:
        numerator = sp.numer(without_outer_functions(target, used))
        return _ratio_pivot(*sorted(models, key=lambda model: not numerator.has(*study.unknowns_in(model.variance))))
    return _variance_pivot(models[0]) if len(models) == 1 else None


def _mean_pivot(models: Sequence[LinearModel], parameter: sp.Expr) -> LocationPivot:
    parts = [(model, coefficients_if_linear(parameter, model.coefficients) or []) for model in models]
    parts.sort(key=lambda part: next(c for c in part[1] if c != 0).could_extract_minus_sign())
    offset = parameter.xreplace({x: sp.S.Zero for model in models for x in model.coefficients})
    estimate = added([*(model.estimate(form) for model, form in parts), *([constant(offset)] if offset else [])])
    (model, form), *others = parts
    variances = [model.variance_of(form) for model, form in parts]
    error = added(variances).sqrt() if others else model.error(form, model.deviation)
    if is_zero(error.value):
        raise Undefined("statistics.no_spread")

    def working() -> Iterator[Step]:
        for each, own_form in parts:
            yield from each.steps(own_form)

    shared: dict[str, Any] = {"parameter": parameter, "estimate": estimate, "error": error, "working": working}
    if all(model.is_variance_known for model in models):
        method, reason = Method(EXACT, phrase("statistics.z")), "statistics.why_z"
        return LocationPivot(
            method=method, name=_Z, law=STANDARD_NORMAL, reason=reason, true_error=lambda _: error, **shared
        )
    if others:
        return _welch_pivot([model for model, _ in parts], variances, shared)

    def true_error(truth: Truth) -> Worked:
        return model.error(form, named(show(sp.sqrt(model.variance)), sp.sqrt(model.variance.xreplace(truth))))

    is_pooled = isinstance(model, SeparateMeans) and len(model.groups) > 1
    method = Method(EXACT, phrase("statistics.pooled_t" if is_pooled else "statistics.t"))
    law, reason = StudentT.of(model.freedom), "statistics.why_pooled_t" if is_pooled else "statistics.why_t"
    return LocationPivot(method=method, name=_T, law=law, reason=reason, true_error=true_error, **shared)


def _welch_pivot(models: Sequence[LinearModel], variances: Sequence[Worked], shared: dict[str, Any]) -> LocationPivot:
    """Satterthwaite's degrees of freedom match the first two moments of the estimated variance to a χ² law."""
    estimated = [(model, part) for model, part in zip(models, variances, strict=True) if not model.is_variance_known]
    noise = added(part**2 / model.freedom for model, part in estimated)
    if is_zero(noise.value):
        raise Undefined("statistics.no_spread")
    freedom, summaries = added(variances) ** 2 / noise, shared.pop("working")

    def working() -> Iterator[Step]:
        yield from summaries()
        yield step("statistics.welch_freedom", freedom.line(Name("nu")))

    method, law = Method(EXACT, phrase("statistics.welch")), StudentT.of(freedom.value)
    return LocationPivot(method=method, name=_T, law=law, reason="statistics.why_welch", working=working, **shared)


def _why_chi_squared(model: LinearModel) -> str:
    if not model.coefficients:
        return "statistics.why_chi_squared_known_mean"
    return "statistics.why_chi_squared" if model.groups[1:] else "statistics.why_chi_squared_one_sample"


def _variance_pivot(model: LinearModel) -> ScalePivot:
    return ScalePivot(
        method=Method(EXACT, phrase("statistics.chi_squared")),
        parameter=model.variance,
        statistic=model.sum_of_squares,
        name=_CHI_SQUARED,
        law=ChiSquared.of(model.freedom),
        reason=_why_chi_squared(model),
        working=lambda: model.steps(None, with_means=False),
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
        reason="statistics.why_f_ratio",
        working=lambda: [*first.steps(None, with_means=False), *second.steps(None, with_means=False)],
    )


def linear_hypothesis_test(study: Study, gaps: Sequence[sp.Expr]) -> Test | None:
    """The test of several linear equations, by how much they raise the residual sum of squares."""
    model = linear_model(study)
    if model is None or not set(study.unknowns_in(*gaps)) <= set(model.coefficients):
        return None
    forms = [form for gap in gaps if (form := coefficients_if_linear(gap, model.coefficients)) is not None]
    if len(forms) < len(gaps):
        return None
    offsets = [gap.xreplace(dict.fromkeys(model.coefficients, sp.S.Zero)) for gap in gaps]
    kept = independent_columns(sp.Matrix(forms).T)
    if len(independent_columns(sp.Matrix(forms).row_join(sp.Matrix(offsets)).T)) > len(kept):
        raise Invalid("statistics.contradictory")
    for form in forms:
        model.require_estimable(form)
    rows, count = sp.Matrix([forms[place] for place in kept]), len(kept)
    precision = inverse(rows * model.covariance * rows.T)
    assert precision is not None

    def excess(values: Truth) -> sp.Expr:
        missed = sp.Matrix([gaps[place].xreplace(values) for place in kept])
        return (missed.T * precision * missed)[0]

    estimates = {x: estimate.value for x, estimate in zip(model.coefficients, model.estimates, strict=True)}
    explained = named(_EXPLAINED, excess(estimates))
    if model.is_variance_known:
        law: Any = ChiSquared.of(count)
        statistic = explained if model.variance == 1 else explained / model.mean_square
        name, words, reason = _CHI_SQUARED, "statistics.chi_squared", "statistics.why_linear_chi_squared"
    elif is_zero(model.mean_square.value):
        raise Undefined("statistics.no_spread")
    else:
        law = FRatio.of(count, model.freedom)
        statistic = explained / count / (named(RESIDUAL, model.residual) / model.freedom)
        name, words, reason = _F, "statistics.anova", "statistics.why_anova"

    def working() -> Iterator[Step]:
        yield from model.steps(None)
        yield _explained_step(model, [forms[place] for place in kept], offsets, explained)
        if not model.is_variance_known and statistic.value.is_number:
            yield _anova_table(explained.value, count, model, statistic.value)

    def true_tail(truth: Truth) -> Derived[TailFunction]:
        shift = excess(truth) / model.variance.xreplace(truth)
        noncentral = NoncentralChiSquaredTail if model.is_variance_known else NoncentralFTail
        return Derived(
            lambda x: above(law, x) if shift == 0 else noncentral(*law.parameters, shift, x),
            lambda: [step("statistics.noncentral", named(_NONCENTRALITY, shift).line(), name=name, sum=_EXPLAINED)],
        )

    return Test(Method(EXACT, phrase(words)), name, statistic, law, ">", reason, working, true_tail)


def _explained_step(model: LinearModel, forms: Sequence[Form], offsets: Form, explained: Worked) -> Step:
    """The sum of squares between the groups, if the null says that all their means are equal."""
    compares_all = len(forms) + 1 == len(model.groups) == len(model.coefficients) and not any(map(sum, forms))
    if not (isinstance(model, SeparateMeans) and compares_all) or any(offsets):
        return step("statistics.extra_squares", explained.line())
    overall = added(g.size * g.mean for g in model.groups) / added(g.size for g in model.groups)
    grand = named(Name("M"), overall.value)
    between = added(group.size * (group.mean - grand) ** 2 for group in model.groups)
    return step("statistics.between_groups", overall.line(grand.letters), between.line(_EXPLAINED))


def _anova_table(explained: sp.Expr, count: int, model: LinearModel, ratio: sp.Expr) -> Step:
    def row(source: Formula, squares: sp.Expr, freedom: Any) -> list[Any]:
        return [source, book_number(squares), freedom, book_number(squares / freedom)]

    header = [
        *map(phrase, ("statistics.source", "statistics.squares", "statistics.freedom", "statistics.mean_square")),
        _F,
    ]
    rows = [[*row(_EXPLAINED, explained, count), book_number(ratio)], row(RESIDUAL, model.residual, model.freedom)]
    return step("statistics.anova_table", grid(header, rows))
