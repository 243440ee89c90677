"""Calls that could be silently misread are errors, and say what to write."""

import pytest
import sympy as sp

import symprob as s
from symprob.errors import Invalid, Undefined, Unsolved


@pytest.mark.parametrize("question", [s.E, s.Var, s.SD, s.median, s.plot, s.Expectation, s.evaluate])
def test_a_second_quantity_is_not_taken_for_a_condition(question):
    X, Y = s.rv("X Y", s.Die(6))
    with pytest.raises(Invalid, match="given="):
        question(X, Y)


@pytest.mark.parametrize("family", [s.Bernoulli, lambda theta: s.Uniform(0, theta)])
def test_an_estimator_is_not_taken_for_a_constant(family):
    theta, n = sp.symbols("theta n")
    X = s.rv("X", family(theta))
    estimator = s.MLE(theta, given=s.observe(X, s.sample(n)))
    for ask in (lambda: s.Var(estimator), lambda: s.Cov(X, estimator), lambda: s.P(estimator < X)):
        with pytest.raises(Unsolved, match="general sample"):
            ask()


def test_the_message_names_the_part_with_no_value_and_where():
    N = s.rv("N", s.Poisson(3))
    with pytest.raises(Undefined, match="1/N has no real value when N = 0"):
        s.E(1 + N * (1 / N))


def test_a_question_is_missing_where_a_symbol_leaves_it_undefined():
    p = sp.Symbol("p")
    value = s.E(1 / s.rv("B", s.Bernoulli(p))).value
    assert (value.subs(p, 1), value.subs(p, sp.S.Half)) == (1, sp.nan)
