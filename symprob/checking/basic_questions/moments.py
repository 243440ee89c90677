"""Tests of probabilities and moments."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy as sp

from symprob.checking.comparing import compare_with_estimate
from symprob.checking.floats.arrays import INFINITIES, float_value
from symprob.checking.oracles.oracle import Oracle, OracleMean, mean_indicator
from symprob.checking.verdict import Verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.constants import is_nonnegative
from symprob.exact.logic import Choice, all_of, compare, indicator, is_condition, substituted
from symprob.model.facts import Query
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, DeviationOf, MeanOf, MgfOf, VarianceOf
from symprob.model.question import Question
from symprob.questions.estimator_quality import BiasOf, SquaredErrorOf
from symprob.questions.moments import KurtosisOf, PgfOf, SkewnessOf


def _covariance(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return OracleMean(first * second) - OracleMean(first) * OracleMean(second)


def _standardised(x: sp.Expr, order: int) -> sp.Expr:
    terms = (math.comb(order, k) * OracleMean(x**k) * (-OracleMean(x)) ** (order - k) for k in range(order + 1))
    return sp.Add(*terms) / _covariance(x, x) ** sp.Rational(order, 2)


# Each question as a function of means, from its targets and points.
Statistics = dict[type[Question[Any]], Callable[..., sp.Expr]]
STANDARDISED_MOMENTS: Statistics = {
    CorrelationOf: lambda x, y: _covariance(x, y) / sp.sqrt(_covariance(x, x) * _covariance(y, y)),
    SkewnessOf: partial(_standardised, order=3),
    KurtosisOf: partial(_standardised, order=4),
}
CENTRAL_MOMENTS: Statistics = {
    VarianceOf: lambda x: _covariance(x, x),
    DeviationOf: lambda x: sp.sqrt(_covariance(x, x)),
    CovarianceOf: _covariance,
    **STANDARDISED_MOMENTS,
}
GENERATING_FUNCTIONS: Statistics = {MgfOf: lambda x, t: OracleMean(sp.exp(t * x)), PgfOf: lambda x, s: OracleMean(s**x)}
STATISTICS: Statistics = {
    ProbabilityOf: OracleMean,
    MeanOf: OracleMean,
    CdfOf: lambda x, point: mean_indicator(compare(x, "<=", point)),
    BiasOf: lambda estimator, target: OracleMean(estimator - target),
    SquaredErrorOf: lambda estimator, target: OracleMean((estimator - target) ** 2),
    **CENTRAL_MOMENTS,
    **GENERATING_FUNCTIONS,
}


def check_moment(oracle: Oracle, value: sp.Expr, *points: sp.Expr, kind: type[Question[Any]]) -> Verdict:
    """The verdict on a probability, a moment or a moment generating function, as one of the `STATISTICS`."""
    # Centring keeps the errors of the means from swamping their difference.
    names = oracle.centred_targets() if kind in CENTRAL_MOMENTS and not oracle.exact else oracle.names
    sizes = (
        [OracleMean(abs(name)) for name in names]
        if value == 0 and kind in (MeanOf, CovarianceOf) and not oracle.exact
        else []
    )
    if kind is CorrelationOf and value == 0 and not oracle.exact:
        sizes = [OracleMean(sp.S.One)]
    if kind is BiasOf and not oracle.exact:
        sizes = [OracleMean(abs(names[0] - names[1]))] if value == 0 else []
    found, *scales = oracle.estimates([STATISTICS[kind](*names, *points), *sizes])
    if kind in (VarianceOf, DeviationOf) and value is sp.oo and math.isnan(found.value):
        (found,) = oracle.estimates([OracleMean(names[0] ** 2)])
    verdict = compare_with_estimate(
        value, found, oracle, math.prod(scale.value for scale in scales) / 2 if scales else 0.0
    )
    if oracle.exact:
        return verdict
    if verdict and value != 0 and float_value(value) == 0:
        return undecided("checking.no_evaluation", expression=value)
    # A pole where the density is tiny makes a mean infinite, and no sampling sees it.
    settled = (
        kind not in GENERATING_FUNCTIONS and not has_pole(oracle.targets) and 0 < found.margin < 1e-3 * abs(found.value)
    )
    return undecided("checking.unsettled") if value in INFINITIES and not (settled or verdict) else verdict


def has_pole(quantities: Sequence[sp.Basic]) -> bool:
    return any(q.has(sp.tan) or any(not is_nonnegative(power.exp) for power in q.atoms(sp.Pow)) for q in quantities)


def in_means(expression: sp.Basic, given: sp.Basic = sp.true) -> sp.Basic:
    """The expression with each P(...), E(...) or Var(...) in it as a function of unconditional means."""

    def statistic(query: Query) -> sp.Expr:
        if query.kind not in STATISTICS:
            raise Unsolved("checking.no_method")
        condition = all_of([query.condition, given])
        found = STATISTICS[query.kind](*(indicator(t) if is_condition(t) else t for t in query.question.parts))
        whole = sp.S.One if condition is sp.true else OracleMean(indicator(condition))
        return substituted(
            found, {m: OracleMean(Choice(condition, m.args[0], 0)) / whole for m in found.atoms(OracleMean)}
        )

    return substituted(expression, {query: statistic(query) for query in expression.atoms(Query)})
