"""The pivots and tests of normal linear models: z, t and Welch's t for means, χ² and F for variances, and ANOVA."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, listed, phrase, relation, show
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Invalid, Undefined
from symprob.exact.noncentral_tails import NoncentralChiSquaredTail, NoncentralFTail
from symprob.families.half_line import ChiSquared, FRatio
from symprob.families.whole_line import StudentT
from symprob.model.inquiry import EXACT
from symprob.statistics.linear_model import RESIDUAL, Form, LinearModel, SeparateMeans, linear_model
from symprob.statistics.matrices import independent_columns, inverse, is_zero
from symprob.statistics.monotone import coefficients_if_linear, without_outer_functions
from symprob.statistics.null_laws import STANDARD_NORMAL, above, written_law
from symprob.statistics.pivots import LocationPivot, Pivot, ScalePivot
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, Test, TrueLaw, Truth
from symprob.statistics.worked import Worked, added, book_number, constant, named, stated_values

_Z, _T, _F, _CHI_SQUARED = Name("Z"), Name("T"), Name("F"), Name("χ²")
_NONCENTRALITY = Name("lambda")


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
        known = [model.mean_square for model in models] if others else [model.deviation]
        values = listed(part.letters if part.value.free_symbols else stated_values(part) for part in known)
        method = Method(EXACT, phrase("statistics.z"))
        reason = phrase("statistics.why_z", estimate=estimate.random, known=values)
        return LocationPivot(
            method=method, name=_Z, law=STANDARD_NORMAL, reason=reason, true_error=lambda _: error, **shared
        )
    if others:
        return _welch_pivot([model for model, _ in parts], variances, shared)

    def true_error(truth: Truth) -> Worked:
        return model.error(form, named(show(sp.sqrt(model.variance)), sp.sqrt(model.variance.xreplace(truth))))

    is_pooled = isinstance(model, SeparateMeans) and len(model.groups) > 1
    method = Method(EXACT, phrase("statistics.pooled_t" if is_pooled else "statistics.t"))
    law, words = StudentT.of(model.freedom), {"square": model.mean_square.random, "law": _law_of_squares(model)}
    reason = phrase("statistics.why_t", estimate=estimate.random, **words)
    return LocationPivot(method=method, name=_T, law=law, reason=reason, true_error=true_error, **shared)


def _welch_pivot(models: Sequence[LinearModel], variances: Sequence[Worked], shared: dict[str, Any]) -> LocationPivot:
    """Satterthwaite's degrees of freedom match the first two moments of the estimated variance to a χ² law."""
    estimated = [(model, part) for model, part in zip(models, variances, strict=True) if not model.is_variance_known]
    noise = added(part**2 / model.written_freedom for model, part in estimated)
    if is_zero(noise.value):
        raise Undefined("statistics.no_spread")
    freedom, summaries = added(variances) ** 2 / noise, shared.pop("working")

    def working() -> Iterator[Step]:
        yield from summaries()
        yield step("statistics.welch_freedom", freedom.line(Name("nu")))

    method = Method(EXACT, phrase("statistics.welch"), is_approximate=True)
    law, reason = StudentT.of(freedom.value), phrase("statistics.why_welch")
    return LocationPivot(method=method, name=_T, law=law, reason=reason, working=working, **shared)


def _law_of_squares(model: LinearModel) -> Formula:
    """(n - 1)S²/σ² ~ χ²(n - 1), with the degrees of freedom in numbers."""
    return relation(model.sum_of_squares.random / show(model.variance), "~", written_law(ChiSquared.of(model.freedom)))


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
        reason=phrase(_why_chi_squared(model)),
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
    is_one_way = _compares_all_means(model, [forms[place] for place in kept], offsets)
    explained = named(Name("SSA" if is_one_way else "SSH"), excess(estimates))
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
        if isinstance(model, SeparateMeans):
            yield from model.summary_steps(with_means=True)
            yield (
                _between_groups(model, explained) if is_one_way else step("statistics.extra_squares", explained.line())
            )
            if not model.is_variance_known:
                yield step("statistics.within_groups", model.within_groups.line(RESIDUAL))
        else:
            yield from (*model.steps(None), step("statistics.extra_squares", explained.line()))
        if not model.is_variance_known and statistic.value.is_number:
            yield _anova_table(explained.value, count, model, statistic.value, is_one_way=is_one_way)

    def true_law(truth: Truth) -> Derived[TrueLaw]:
        shift = named(_NONCENTRALITY, excess(truth) / model.variance.xreplace(truth))
        noncentral = NoncentralChiSquaredTail if model.is_variance_known else NoncentralFTail
        return Derived(
            TrueLaw(lambda x: above(law, x) if shift.value == 0 else noncentral(*law.parameters, shift.value, x)),
            lambda: [step("statistics.noncentral", shift.line(), name=name, sum=explained.letters)],
        )

    why = phrase(reason, sum=explained.letters)
    return Test(Method(EXACT, phrase(words)), name, statistic, law, ">", why, working, true_law)


def _compares_all_means(model: LinearModel, forms: Sequence[Form], offsets: Form) -> bool:
    """Whether the null hypothesis says that separate samples all have one mean."""
    are_contrasts = len(forms) + 1 == len(model.groups) == len(model.coefficients) and not any(map(sum, forms))
    return isinstance(model, SeparateMeans) and are_contrasts and not any(offsets)


def _between_groups(model: LinearModel, explained: Worked) -> Step:
    overall = added(g.size * g.mean for g in model.groups) / added(g.size for g in model.groups)
    grand = named(Name("M"), overall.value)
    between = added(group.size * (group.mean - grand) ** 2 for group in model.groups)
    return step("statistics.between_groups", overall.line(grand.letters), between.line(explained.letters))


def _anova_table(explained: sp.Expr, count: int, model: LinearModel, ratio: sp.Expr, *, is_one_way: bool) -> Step:
    def row(source: str, squares: sp.Expr, freedom: Any) -> list[Any]:
        return [phrase(source), book_number(squares), freedom, book_number(squares / freedom)]

    header = map(phrase, ("statistics.source", "statistics.squares", "statistics.freedom", "statistics.mean_square"))
    rows = [
        [*row("statistics.between" if is_one_way else "statistics.departure", explained, count), book_number(ratio)],
        row("statistics.within" if is_one_way else "statistics.residual", model.residual, model.freedom),
        row("statistics.total", explained + model.residual, count + model.freedom)[:-1],
    ]
    rule = "statistics.one_way_table" if is_one_way else "statistics.anova_table"
    return step(rule, grid([*header, _F], rows), groups=len(model.groups), size=model.freedom + len(model.groups))
