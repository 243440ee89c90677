"""Tests of probabilities and moments."""

import math
from collections.abc import Callable, Sequence

import sympy as sp

from symprob.checking.comparing import compared
from symprob.checking.floats.arrays import INFINITIES, as_float
from symprob.checking.oracles.oracle import Mean, Oracle, chance
from symprob.checking.verdict import Verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.constants import is_nonnegative
from symprob.exact.logic import Choice, all_of, compare, indicator, is_condition, substituted
from symprob.model.facts import Query


def _covariance(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return Mean(first * second) - Mean(first) * Mean(second)


# Each question as a function of means, from its targets and points.
STATISTICS: dict[str, Callable[..., sp.Expr]] = {
    "P": Mean,
    "E": Mean,
    "mgf": lambda x, t: Mean(sp.exp(t * x)),
    "cdf": lambda x, point: chance(compare(x, "<=", point)),
    "Var": lambda x: _covariance(x, x),
    "SD": lambda x: sp.sqrt(_covariance(x, x)),
    "Cov": _covariance,
    "Corr": lambda x, y: _covariance(x, y) / sp.sqrt(_covariance(x, x) * _covariance(y, y)),
}
_CENTRAL = ("Var", "SD", "Cov", "Corr")


def moment(oracle: Oracle, value: sp.Expr, *points: sp.Expr, kind: str) -> Verdict:
    """The verdict on a probability, a moment or a moment generating function, as one of the `STATISTICS`."""
    # Centring keeps the errors of the means from swamping their difference.
    names = oracle.centred_targets() if kind in _CENTRAL and not oracle.exact else oracle.names
    sizes = [Mean(abs(name)) for name in names] if value == 0 and kind in ("E", "Cov") and not oracle.exact else []
    found, *scales = oracle.estimates([STATISTICS[kind](*names, *points), *sizes])
    if kind in ("Var", "SD") and value is sp.oo and math.isnan(found.value):
        (found,) = oracle.estimates([Mean(names[0] ** 2)])
    verdict = compared(value, found, oracle, math.prod(scale.value for scale in scales) / 2 if scales else 0.0)
    if oracle.exact:
        return verdict
    if verdict and value != 0 and as_float(value) == 0:
        return undecided("checking.no_evaluation", expression=value)
    # A pole where the density is tiny makes a mean infinite, and no sampling sees it.
    settled = kind != "mgf" and not has_pole(oracle.targets) and 0 < found.margin < 1e-3 * abs(found.value)
    return undecided("checking.unsettled") if value in INFINITIES and not (settled or verdict) else verdict


def has_pole(quantities: Sequence[sp.Basic]) -> bool:
    return any(q.has(sp.tan) or any(not is_nonnegative(power.exp) for power in q.atoms(sp.Pow)) for q in quantities)


def in_means(expression: sp.Basic, given: sp.Basic = sp.true) -> sp.Basic:
    """The expression with each P(...), E(...) or Var(...) in it as a function of unconditional means."""

    def statistic(query: Query) -> sp.Expr:
        if query.kind_name not in STATISTICS:
            raise Unsolved("checking.no_method")
        condition = all_of([query.condition, given])
        found = STATISTICS[query.kind_name](*(indicator(t) if is_condition(t) else t for t in query.targets))
        whole = sp.S.One if condition is sp.true else Mean(indicator(condition))
        return substituted(found, {m: Mean(Choice(condition, m.args[0], 0)) / whole for m in found.atoms(Mean)})

    return substituted(expression, {query: statistic(query) for query in expression.atoms(Query)})
