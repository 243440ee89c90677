"""Maximum likelihood in a regression with normal errors, which is least squares."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.formula import Name, Operator, applied, function, listed, relation, show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.constants import is_positive
from symprob.families.whole_line import Normal
from symprob.model.problem import Problem
from symprob.statistics.large_sample import ELL, Point, estimate_name
from symprob.statistics.linear_model import RESIDUAL, LinearModel
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.normal import linear_model
from symprob.statistics.separate_means import SeparateMeans
from symprob.statistics.straight_line import StraightLine
from symprob.statistics.study import Study, study_of
from symprob.statistics.worked import Worked, formula_of, named

_Q = Name("Q")


def least_squares_estimate(problem: Problem, targets: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """The MLE, if the data are numbers from a regression with one variance and unrestricted coefficients."""
    variables = problem.variables(*targets)
    if problem.samples or not all(isinstance(v.law, Normal) and not v.parents for v in variables):
        return None
    try:
        study = study_of(problem, targets, [])
    except (Unsolved, Undefined):
        return None
    if (model := linear_model(study)) is None or not _is_plain_regression(study, model):
        return None
    point = dict(zip(model.coefficients, model.estimates, strict=True))
    size = named(Name("n"), sp.Add(*(group.size.value for group in model.groups)))
    variance = named(RESIDUAL, model.residual) / size
    spreads = study.unknowns_in(model.variance)
    point |= {
        x: named(estimate_name(x), sp.sqrt(variance.value) if x != model.variance else variance.value) for x in spreads
    }
    if not all(target.is_polynomial(*study.unknowns) for target in study.targets):
        return None
    found = [_estimate_of(target, model, point) for target in study.targets]

    def working() -> Iterator[Step]:
        yield _likelihood_step(study, model)
        yield from model.fitting_steps()
        if isinstance(model, StraightLine) and not any(model.offsets) and {*model.coefficients} <= {*study.targets}:
            yield model.fitted_line_step()
        if any(target.has(*spreads) for target in study.targets):
            yield from _variance_steps(model, spreads[0], size, variance)
        derived = [
            part.line()
            for x, part in zip(study.targets, found, strict=True)
            if x not in (*model.coefficients, model.variance)
        ]
        if derived:
            yield step("statistics.estimates_put_in", *derived)

    values = [part.value for part in found]
    return Derived(sp.Tuple(*values) if values[1:] else values[0], working)


def _estimate_of(target: sp.Expr, model: LinearModel, point: Point) -> Worked:
    form = coefficients_if_linear(target, model.coefficients)
    is_form = form is not None and sp.Add(*(c * x for c, x in zip(form, model.coefficients, strict=True))) == target
    return model.estimate(form) if form and is_form else formula_of(target, point)


def _is_plain_regression(study: Study, model: LinearModel) -> bool:
    """Whether least squares has one solution, which no range excludes, and leaves a positive estimate of σ."""
    if isinstance(model, SeparateMeans) or set(model.scales) != {1} or not model.has_full_rank:
        return False
    numbers = sp.Tuple(*model.gram, *(estimate.value for estimate in model.estimates), model.residual)
    if not all(number.is_Rational for number in numbers) or study.ranges.about(*model.coefficients):
        return False
    return all(
        model.variance in (x, x**2)
        and study.ranges.interval(x) == sp.Interval.open(0, sp.oo)
        and all(condition.free_symbols == {x} for condition in study.ranges.about(x))
        and is_positive(model.residual)
        for x in study.unknowns_in(model.variance)
    )


def _likelihood_step(study: Study, model: LinearModel) -> Step:
    variance, squares = show(model.variance), (model.groups[0].term - model.written_mean) ** 2
    height = -(Name("n") / 2 * function("log", show(2) * show(sp.pi) * variance)) - _Q / (show(2) * variance)
    arguments = (*model.coefficients, *study.unknowns_in(model.variance))
    lines = relation(applied(ELL, *arguments), "=", height), relation(_Q, "=", Operator("sum", squares, Name("i")))
    return step("statistics.likelihood_by_squares", *lines, coefficients=listed(model.coefficients))


def _variance_steps(model: LinearModel, spread: sp.Symbol, size: Worked, variance: Worked) -> Iterator[Step]:
    yield from model.residual_steps()
    true, is_squared = show(model.variance), spread != model.variance
    slope = -(size.letters / (show(2) * true)) + RESIDUAL / (show(2) * show(model.variance**2))
    estimate = estimate_name(spread) ** 2 if is_squared else estimate_name(spread)
    lines = relation(Operator("partial", ELL, true), "=", slope), variance.line(estimate)
    yield step("statistics.variance_by_likelihood", *lines, variance=true)
