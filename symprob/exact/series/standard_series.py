"""The sum of one convergent term, by the first standard series that it is a case of."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.logic import substituted
from symprob.exact.precision import working_precision
from symprob.exact.series import elementary, hypergeometric
from symprob.exact.series.factorials import collect_factorials
from symprob.exact.series.general_term import GeneralTerm, SeriesKind, SummedTerm
from symprob.thresholds.exact import MOST_WRITTEN_TERMS, SHORT_SERIES


def summed_term_by_term(body: sp.Expr, k: sp.Symbol, low: sp.Expr, count: sp.Expr) -> SummedTerm:
    return SummedTerm(SeriesKind.TERMS, tuple(substituted(body, {k: low + step}) for step in range(count)))


def _candidates(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> Iterator[SummedTerm | None]:
    count = high - low + 1
    yield elementary.geometric_sum(term, low, high)
    if count.is_Integer and count <= SHORT_SERIES:
        yield summed_term_by_term(term.expression, term.k, low, count)
    for method in (elementary.rational_sum, elementary.logarithmic_sum, elementary.zeta_sum, elementary.cotangent_sum):
        yield method(term, low, high, ranges)
    yield hypergeometric.exponential_sum(term, low, high, ranges)
    yield hypergeometric.hypergeometric_sum(term, low, high, ranges)
    yield hypergeometric.gosper_sum(term, low, high)
    yield hypergeometric.half_row_sum(term, low, high)
    if count.is_Integer and count <= MOST_WRITTEN_TERMS:
        yield summed_term_by_term(term.expression, term.k, low, count)


def sum_of(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm:
    """The sum of a term, where it converges."""
    stated = stated_sum(term.expression, term.k, low, high)
    for part in filter(None, _candidates(term, low, high, ranges)):
        if part.kind is SeriesKind.TERMS:
            return part
        addends = tuple(collect_factorials(addend, ranges) for addend in part.addends if addend != 0)
        value = sp.Add(*addends)
        if not value.has(sp.nan, sp.zoo) and (not part.delicate or _agree_numerically(value, stated, ranges)):
            return replace(part, addends=addends)
    return SummedTerm(SeriesKind.STATED, (stated,))


def telescope_or_state(body: sp.Expr, terms: list[GeneralTerm], low: sp.Expr) -> SummedTerm:
    """An infinite series of convergent terms that have no closed forms apart: it telescopes, or is stated."""
    k = terms[0].k
    for first, second in permutations(term.expression for term in terms) if len(terms) == 2 else ():
        if sp.expand(first.xreplace({k: k + 1}) + second) == 0:
            return SummedTerm(SeriesKind.GOSPER, (sp.expand(first.xreplace({k: low})),))
    return SummedTerm(SeriesKind.STATED, (stated_sum(body, k, low, sp.oo),))


def stated_sum(body: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """The sum left as a sum."""
    # A difference of error functions keeps the factor that makes it one of Φ.
    body = sp.expand_mul(body, deep=False) if body.has(sp.erf) else body
    constant, varying = body.as_independent(k, as_Add=False)
    # The index of a stated sum is its own, so that no later substitution for k reaches it.
    bound = _bound_index(k)
    return constant * sp.Sum(varying.xreplace({k: bound}), (bound, low, high))


@lru_cache(maxsize=256)
def _bound_index(k: sp.Symbol) -> sp.Dummy:
    return sp.Dummy(k.name, integer=True)


def _agree_numerically(value: sp.Expr, stated: sp.Expr, ranges: Assumptions) -> bool:
    """Whether a closed form and its series are the same at some points, and differ at none."""
    verdicts = []
    with working_precision(96):
        for point in ranges.points(stated.free_symbols, 4):
            closed, direct = ball(substituted(value, point)), ball(stated.xreplace(point))
            if closed.is_finite() and direct.is_finite():
                verdicts.append(closed.overlaps(direct))
    return bool(verdicts) and all(verdicts)
