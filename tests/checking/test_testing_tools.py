"""The tools that users get for their own tests."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import find, given, settings
from hypothesis import strategies as st

from symprob import Die, E, Invalid, Normal, P, Pareto, Poisson, pmf, rv
from symprob.testing import (
    assert_close,
    check_axioms,
    distributions,
    events,
    joint_models,
    labelled_tables,
    probabilities,
    samples,
    tables,
)

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
SIXTH = P(rv("X", Die(6)) == 6)


@quick
@given(probabilities(), probabilities(ends=False), tables(), joint_models(3))
def test_probabilities_are_exact_and_total_one(closed, inner, table, joint):
    assert 0 <= closed <= 1
    assert 0 < inner < 1
    assert sum(table.values()) == sum(joint.values()) == 1


@quick
@given(joint_models(), st.data())
def test_a_joint_model_and_its_events_can_be_asked_about(table, data):
    x, _ = rv("X Y", table)
    event = data.draw(events({outcome[0] for outcome in table}))
    assert P(x.isin(event)) == sum(chance for outcome, chance in table.items() if outcome[0] in event)


@quick
@given(distributions(), st.data())
def test_samples_are_possible(law, data):
    for value in map(sp.Rational, data.draw(samples(law, max_size=3))):
        assert law.support(value) is sp.true
        assert law.density(value) > 0


@quick
@given(labelled_tables())
def test_a_labelled_table_has_the_same_columns_throughout_and_two_classes(rows):
    assert len({frozenset(row) for row in rows}) == 1
    assert len({row["y"] for row in rows}) >= 2


def test_cases_shrink_to_small_ones():
    assert find(probabilities(), lambda p: 0 < p < 1, settings=quick) == Fraction(1, 2)
    assert len(find(tables(), lambda table: max(table.values()) < 1, settings=quick)) == 2
    assert find(distributions(Poisson), lambda law: law.rate > 0, settings=quick) == Poisson(1)


def test_ulps_are_counted_from_the_exact_value():
    assert_close(1 / 6, SIXTH, ulps=0.5)
    assert_close(np.float32(1 / 6), SIXTH, ulps=0.5)
    assert_close(1 / 6 + 2 * math.ulp(1 / 6), SIXTH, ulps=2)
    with pytest.raises(AssertionError, match=r"(?s)off by 2\.67 ulps.*P\(X = 6\)"):
        assert_close(1 / 6 + 3 * math.ulp(1 / 6), SIXTH, ulps=2)


def test_a_far_tail_is_judged_relatively():
    tail = P(rv("Z", Normal(0, 1)) > 10)
    assert_close(math.erfc(10 / math.sqrt(2)) / 2, tail, rel=1e-13)
    assert_close(0.0, tail, abs_tol=1e-20)
    with pytest.raises(AssertionError, match=r"relative error of 1\.00"):
        assert_close(0.0, tail, rel=1e-3)


def test_infinities_nans_and_tuples():
    assert_close(math.inf, E(rv("X", Pareto(1, 1))))
    assert_close([0.5, 0.25], (Fraction(1, 2), Fraction(1, 4)), ulps=0)
    for wrong in (math.nan, math.inf):
        with pytest.raises(AssertionError, match="is not"):
            assert_close(wrong, SIXTH)
    with pytest.raises(Invalid):
        assert_close(0.2, SIXTH, rel=-1)


def test_tables_and_matrices_are_compared_entry_by_entry():
    table, matrix = pmf(rv("X", Die(2))), sp.ImmutableMatrix([[1, 0], [0, sp.Rational(1, 3)]])
    assert_close({0: 0.0, 1: 0.5, 2: 0.5}, table)
    assert_close(np.diag([1, 1 / 3]), matrix)
    for theirs, answer in [({1: 0.5}, table), ([0.5, 0.5], table), (np.eye(3), matrix), (None, SIXTH), ([0.2], SIXTH)]:
        with pytest.raises(AssertionError, match="is not"):
            assert_close(theirs, answer)


def test_a_narrow_float_has_its_own_least_step():
    assert_close(np.float32(1e-45), Fraction(1, 10**45), ulps=1)
    with pytest.raises(AssertionError, match="ulps"):
        assert_close(1.4e-45, Fraction(1, 10**45), ulps=1)


def test_samples_lie_where_the_law_does():
    assert abs(find(samples(Normal(1000, 1)), bool, settings=quick)[0] - 1000) <= 12
    assert abs(find(samples(Poisson(10**8)), bool, settings=quick)[0] - 10**8) <= 12 * 10**4


def test_a_function_that_raises_is_shown_its_smallest_case():
    with pytest.raises(ZeroDivisionError) as failure:
        check_axioms(lambda table, event: 1 / len(event))
    assert "{0: Fraction(1, 1)}" in "".join(failure.value.__notes__)


@pytest.mark.parametrize(
    ("probability", "complaint"),
    [
        (lambda table, event: sum(table[k] for k in event) - (not event), "Non-negativity"),
        (lambda table, event: sum(table[k] for k in event if k), "Normalisation"),
        (lambda table, event: sum(table[k] for k in event) ** 2, "Additivity|outcomes total"),
        (lambda table, event: len(event) / len(table), "outcomes total"),
    ],
)
def test_a_broken_axiom_is_reported_with_the_table_and_the_derivation(probability, complaint):
    with pytest.raises(AssertionError, match=rf"(?s)({complaint}).*The table is \{{0: .*Answer"):
        check_axioms(probability)
