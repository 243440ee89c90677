"""The standard deviation and the correlation, from variances; the median, from quantiles."""

import sympy as sp

from symprob.derivation.formula import function, quotient, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import cases
from symprob.exact.extended import finite
from symprob.exact.factors import cancelled
from symprob.exact.logic import all_of, compare, negation
from symprob.exact.ranges import Ranges
from symprob.exact.tidy import tidy
from symprob.inference import dispatch
from symprob.inference.special_values import zero_condition
from symprob.model.problem import Problem


def _root(value: sp.Expr, problem: Problem) -> sp.Expr:
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((_root(piece, problem), condition) for piece, condition in value.args))
    if value.is_number:
        # sympy would factor a constant with e^1800 in it as a polynomial of that degree.
        return problem.ranges.refined(sp.sqrt(cancelled(value)))
    return problem.ranges.refined(sp.sqrt(sp.factor(value) if value.is_rational_function() else value))


def _fixed(found: Derived[sp.Expr]) -> Derived[sp.Expr]:
    if isinstance(found.value, sp.Set):
        raise Unsolved("inference.only_bounded")
    return found


def _where_positive(variances: list[sp.Expr], ranges: Ranges) -> sp.Basic:
    """The condition on the symbols under which no variance is 0."""
    needed: list[sp.Basic] = []
    for held, piece in (case for variance in variances for case in cases(variance, ranges)):
        if not finite(piece) or 0 not in ranges.assuming(*held).signs(piece):
            continue
        for factor in sp.Mul.make_args(sp.numer(sp.factor(piece))):
            base = factor.base if factor.is_Pow and factor.exp.is_Rational else factor
            inside = ranges.assuming(*held, *needed)
            if 0 in inside.signs(base):
                needed.append(negation(all_of([*held, zero_condition(base, inside)])))
            if not held and -1 not in inside.signs(base):
                ranges = ranges.assuming(compare(base, ">", 0))
    return all_of(needed)


def deviation(problem: Problem, value: sp.Expr) -> Derived[sp.Expr]:
    variance = _fixed(dispatch.variance(problem, value))
    root = _root(variance.value, problem)
    links = function("sqrt", problem.head("Var", value)), function("sqrt", variance.value), root
    return Derived(root, lambda: [variance, step("inference.deviation", chain(problem.head("SD", value), *links))])


def correlation(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    variances = [_fixed(dispatch.variance(problem, value)) for value in (first, second)]
    for value, variance in zip((first, second), variances, strict=True):
        if variance.value in (0, sp.oo):
            raise Undefined("inference.no_correlation", quantity=problem.show(value), variance=variance.value)
    covariance = _fixed(dispatch.covariance(problem, first, second))
    spread = variances[0].value * variances[1].value
    if spread.has(sp.oo):
        spread = spread.xreplace({sp.oo: sp.nan})
    result = tidy(covariance.value / _root(spread, problem), problem.ranges)
    if result.free_symbols and (sign := problem.ranges.sign(covariance.value)) and not result.has(sp.Piecewise):
        result = min(result, sign * _root(sp.cancel(covariance.value**2 / spread), problem), key=sp.count_ops)
    if (varying := _where_positive([variance.value for variance in variances], problem.ranges)) is not sp.true:
        result = sp.piecewise_fold(sp.Piecewise((result, varying), (sp.nan, True)))
    formula = problem.head("Cov", first, second) / function(
        "sqrt", problem.head("Var", first) * problem.head("Var", second)
    )
    numbers = quotient(covariance.value, function("sqrt", show(variances[0].value) * variances[1].value))
    last = step("inference.correlation", chain(problem.head("Corr", first, second), formula, numbers, result))
    return Derived(result, lambda: [covariance, *variances, last])


def median(problem: Problem, value: sp.Expr) -> Derived[sp.Expr]:
    return dispatch.quantile(problem, value, sp.S.Half)
