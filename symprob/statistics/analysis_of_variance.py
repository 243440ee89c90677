"""The test of several linear equations in a normal model, by the analysis of variance."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Name, is_rounded, phrase
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Invalid, Undefined
from symprob.exact.noncentral_tails import NoncentralChiSquaredTail, NoncentralFTail
from symprob.families.half_line import ChiSquared, FRatio
from symprob.model.inquiry import EXACT
from symprob.statistics.linear_model import RESIDUAL, Form, LinearModel
from symprob.statistics.matrices import independent_columns, inverse, is_zero
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.normal import linear_model
from symprob.statistics.null_laws import above
from symprob.statistics.separate_means import SeparateMeans
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, Test, TrueLaw, Truth
from symprob.statistics.worked import Worked, added, constant, named

_F, _CHI_SQUARED, _NONCENTRALITY = Name("F"), Name("χ²"), Name("lambda")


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
        yield from _sums_of_squares(model, explained, is_one_way=is_one_way)
        if not model.is_variance_known and statistic.value.is_number:
            yield _anova_table(explained.value, count, model, statistic.value, is_one_way=is_one_way)

    def true_law(truth: Truth) -> Derived[TrueLaw]:
        shift = named(_NONCENTRALITY, excess(truth) / model.variance.xreplace(truth))
        noncentral = NoncentralChiSquaredTail if model.is_variance_known else NoncentralFTail
        return Derived(
            TrueLaw(lambda x: above(law, x) if shift.value == 0 else noncentral(*law.parameters, shift.value, x)),
            lambda: [step("statistics.noncentral", shift.line(), name=name, sum=explained.letters)],
        )

    why = phrase(reason, sum=explained.letters, residual=RESIDUAL)
    return Test(Method(EXACT, phrase(words)), name, statistic, law, ">", why, working, true_law)


def _sums_of_squares(model: LinearModel, explained: Worked, *, is_one_way: bool) -> Iterator[Step]:
    extra = step("statistics.extra_squares", explained.line())
    if not isinstance(model, SeparateMeans):
        yield from (*model.steps(None), extra)
        return
    yield from (*model.summary_steps(with_means=True), _between_groups(model, explained) if is_one_way else extra)
    if not model.is_variance_known:
        yield step("statistics.within_groups", model.within_groups.line(RESIDUAL))


def _compares_all_means(model: LinearModel, forms: Sequence[Form], offsets: Form) -> bool:
    """Whether the null hypothesis says that separate samples all have one mean."""
    are_contrasts = len(forms) + 1 == len(model.groups) == len(model.coefficients) and not any(map(sum, forms))
    return isinstance(model, SeparateMeans) and are_contrasts and not any(offsets)


def _between_groups(model: LinearModel, explained: Worked) -> Step:
    overall = added(g.size * g.mean for g in model.groups) / added(g.size for g in model.groups)
    totals = added(constant(g.size.value * g.mean.value) for g in model.groups) / added(g.size for g in model.groups)
    taken = {group.x.name for group in model.groups if not group.shares_letter}
    letter = next((group.x.name for group in model.groups if group.shares_letter), "x")
    # Where one bar is a group's mean, the overall mean has two.
    grand = named(Name(letter + "\N{COMBINING MACRON}" if letter in taken else letter, accent="bar"), overall.value)
    between = added(group.size * (group.mean - grand) ** 2 for group in model.groups)
    line = (overall.with_numbers_of(totals) if is_rounded(overall.numbers) else overall).line(grand.letters)
    return step(
        "statistics.between_groups", line, between.line(explained.letters), mean=grand.letters, sum=explained.letters
    )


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
