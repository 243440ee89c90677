"""The choice of a procedure from the model: an exact one where the model has one, and else a large-sample one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.logic import compare
from symprob.families.discrete import Bernoulli, Binomial
from symprob.model.inquiry import EXACT, OPPOSITE, SCORE, WALD, Inquiry
from symprob.statistics.analysis_of_variance import linear_hypothesis_test
from symprob.statistics.central_limit import central_limit_pivot
from symprob.statistics.correlation import correlation_test
from symprob.statistics.large_sample import Irregular
from symprob.statistics.likelihood_methods import joint_test, likelihood_procedure
from symprob.statistics.monotone import Monotone, as_function_of, range_of
from symprob.statistics.normal import normal_pivot
from symprob.statistics.one_observation import one_observation_test
from symprob.statistics.pivots import Procedure
from symprob.statistics.study import Study
from symprob.statistics.tests import Test
from symprob.statistics.totals import sufficient_procedure

Choice = tuple[Procedure, Monotone]
"""A procedure, and the target as a function of its parameter."""


def _exact_choice(study: Study, target: sp.Expr, *, insisting: bool) -> Choice | None:
    procedure = normal_pivot(study, target) or sufficient_procedure(study, transformed=insisting)
    if procedure is None:
        return None
    image = as_function_of(target, procedure.parameter, procedure.domain, study.unknowns, study.ranges)
    return None if image is None else (procedure, image)


def chosen_procedure(study: Study, target: sp.Expr, method: str, *, inverting: bool = False) -> Choice:
    """The procedure of this method, or the default one. To invert a test, a lone unknown is taken as its parameter."""
    if method in ("", EXACT) and (found := _exact_choice(study, target, insisting=method == EXACT)):
        return found
    if method == EXACT:
        raise Unsolved("statistics.no_exact_method", target=target)
    used = study.unknowns_in(target)
    parameter = used[0] if inverting and method not in ("", WALD) and len(used) == 1 else target
    image = as_function_of(target, parameter, sp.S.Reals, study.unknowns, study.ranges)
    if image is None:
        raise Unsolved("statistics.not_monotone", target=target)
    if study.has_only_moments:
        return central_limit_pivot(study, parameter, method), image
    try:
        return likelihood_procedure(study, parameter, method or WALD), image
    except Undefined as error:
        if not method and isinstance(error, Irregular):
            raise Unsolved("statistics.no_method") from None
        if method and _exact_choice(study, target, insisting=True):
            raise Undefined("statistics.use_exact", reason=error) from None
        raise


def chosen_test(study: Study, inquiry: Inquiry) -> Test:
    """The test that the study's targets, the gaps of a null hypothesis, are zero."""
    gaps, method = study.targets, inquiry.method
    if not method and _compares_proportions(study):
        method = SCORE
    if len(gaps) == 1:
        if method in ("", EXACT) and inquiry.against == 0 and (test := correlation_test(study, inquiry.alternative)):
            return test
        return _test_of_one_equation(study, replace(inquiry, method=method))
    if method in ("", EXACT) and (test := linear_hypothesis_test(study, gaps)):
        return test
    if method == EXACT:
        raise Unsolved("statistics.no_exact_method", target=listed(gaps))
    return joint_test(study, gaps, method or WALD)


def _compares_proportions(study: Study) -> bool:
    laws = [group.law for group in study.groups]
    if not all(isinstance(law, Bernoulli | Binomial) for law in laws):
        return False
    chances = {law.parameters[-1] for law in laws}
    differences = {first - second for first in chances for second in chances}
    return chances == set(study.unknowns) and differences.issuperset(study.targets)


def _test_of_one_equation(study: Study, inquiry: Inquiry) -> Test:
    offset, target = study.targets[0].as_independent(*study.unknowns, as_Add=True)
    null, alternative, method = -offset, inquiry.alternative, inquiry.method
    if inquiry.against != 0:
        alternative, method = _side_of_simple_alternative(study, inquiry), EXACT
        if single := one_observation_test(study, inquiry.against):
            return single
    if method in ("", EXACT) and null == 0 and (ratio := _as_ratio_of_variances(study, target)) is not None:
        target, null = ratio, sp.S.One
    procedure, image = chosen_procedure(study, target, method)
    whole = range_of(target, study.unknowns, study.ranges)
    for value in {null, null + inquiry.against}:
        # An exact method holds at an end that was only assumed, such as μ = 0 where μ ≥ 0.
        _require_inside(value, target, sp.Interval.open(*(image.ends() if procedure.method.kind == EXACT else whole)))
        _require_inside(value, target, sp.Interval(*whole))
    own_null = image.inverse(null)
    side = alternative if image.rising else OPPOSITE[alternative]
    test = procedure.test(own_null, side)

    def working() -> Iterator[Step | Derived[Any]]:
        if study.targets[0] != procedure.parameter - own_null:
            sign = {"!=": "=", ">": "<=", "<": ">="}[side] if inquiry.against == 0 else "="
            yield step("statistics.equivalent_null", relation(procedure.parameter, sign, book_number(own_null)))
        yield from test.working()

    return replace(test, working=working)


def _require_inside(value: sp.Expr, target: sp.Expr, span: sp.Interval) -> None:
    below, above = "<=" if span.left_open else "<", ">=" if span.right_open else ">"
    if sp.true in (compare(value, below, span.start), compare(value, above, span.end)):
        raise Invalid("statistics.null_outside", target=target, value=value, range=span)


def _side_of_simple_alternative(study: Study, inquiry: Inquiry) -> str:
    """The tail of the most powerful test. Every exact method here has a likelihood ratio monotone in its statistic."""
    if study.unknowns[1:] or inquiry.method not in ("", EXACT):
        raise Invalid("statistics.not_simple")
    if not (side := study.ranges.sign(inquiry.against)):
        raise Unsolved("answer.no_order", first=inquiry.against, second=0)
    return ">" if side == 1 else "<"


def _as_ratio_of_variances(study: Study, gap: sp.Expr) -> sp.Expr | None:
    """A/B for the gap A - B, if A and B are positive functions of the variances of two normal models."""
    terms: Sequence[sp.Expr] = sorted(sp.Add.make_args(gap), key=lambda term: study.ranges.sign(term) != 1)
    if [study.ranges.sign(term) for term in terms] != [1, -1]:
        return None
    pivot = normal_pivot(study, -terms[0] / terms[1])
    return -terms[0] / terms[1] if pivot is not None and len(study.unknowns_in(pivot.parameter)) == 2 else None
