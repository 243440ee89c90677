"""What the Python interface promises beyond the values themselves."""

import re
from fractions import Fraction

import pandas as pd
import pytest
import sympy as sp

import symprob
from symprob import Answer, Bernoulli, Die, Draw, E, Invalid, P, SymprobError, Undefined, pmf, rv
from symprob.derivation.steps import Derived
from symprob.families import FAMILIES
from symprob.inference.solver import RuleSolver
from symprob.model.functions import FUNCTIONS
from symprob.worksheet.vocabulary import AGGREGATES, QUESTIONS
from tests.answers import ROOT


def test_an_answer_is_a_number_with_a_derivation():
    X, Y = rv("X Y", Draw({"red": 2, "white": 1}))
    answer = P(Y == "red", given=X == "red")
    assert answer.value == sp.Rational(1, 2)
    assert (answer == Fraction(1, 2), answer == 0.5, answer != 0.6, answer < 1) == (True, True, True, True)
    assert (float(answer), answer.decimal(4)) == (0.5, "0.5000")
    assert isinstance(answer + 1, Answer)
    assert (1 + answer).value == sp.Rational(3, 2)
    assert answer.steps


def test_sympy_does_not_take_an_answer_as_a_float():
    p = sp.Symbol("p")
    answer = P(rv("X", Die(3)) == 1)
    assert sp.sympify(p * answer) == p / 3
    assert sp.exp(answer) == sp.exp(sp.Rational(1, 3))


def test_values_have_the_users_own_symbols():
    p = sp.Symbol("p")
    assert E(rv("X", Bernoulli(p))).value == p


def test_a_table_equals_a_dict():
    assert pmf(rv("C", {"heads": 0.25, "tails": 0.75})) == {"heads": Fraction(1, 4), "tails": 0.75}


def test_an_event_in_an_if_says_what_to_write():
    X = rv("X", Die(6))
    with pytest.raises(Invalid, match="&"):
        P(1 < X < 4)


def test_two_variables_of_one_name_are_an_error():
    with pytest.raises(Invalid, match="called X"):
        P(rv("X", Die(6)) == rv("X", Die(6)))


def test_a_float_is_the_decimal_that_it_prints_as():
    assert [E(rv("X", Bernoulli(p))).value for p in (0.1, 1 / 3)] == [sp.Rational(1, 10), sp.Rational(1, 3)]
    with pytest.raises(Invalid, match="rounding"):
        Bernoulli(1 - 0.9)


def test_failures_share_one_base_class():
    X = rv("X", Die(6))
    with pytest.raises(SymprobError) as caught:
        E(X, given=X > 6)
    assert isinstance(caught.value, Undefined)


def test_python_has_every_name_that_a_worksheet_has():
    renamed = {"min": "minimum", "max": "maximum", "ln": "log"}
    assert [
        name
        for name in (*QUESTIONS, *FAMILIES, *FUNCTIONS.keys() - {"abs"})
        if not hasattr(symprob, renamed.get(name, name))
    ] == []
    assert [name for name in AGGREGATES if not hasattr(symprob.Series, name) and not hasattr(symprob, name)] == []


def test_facts_about_spread_fix_unknown_constants():
    s = symprob.unknown("s")
    X, Y = rv("X", symprob.Normal(0, s)), rv("Y", symprob.Normal(0, 4))
    facts = [
        symprob.Variance(X) == 9,
        symprob.Deviation(symprob.define("S", X + Y)) == 5,
        symprob.Covariance(X, X + Y) == 9,
        symprob.Correlation(X, X + Y) == 0.6,
    ]
    assert [symprob.evaluate(s, given=fact).value for fact in facts] == [3, 3, 3, 3]


def test_a_question_given_a_bare_variable_is_a_random_variable():
    X, Z = rv("X Z", Die(6))
    Y = rv("Y", symprob.Binomial(X, 0.5))
    assert E(Y, given=X).value == sp.Symbol("X") / 2
    assert E(E(X, given=[Z, X + Z > 10]), given=X + Z > 10) == Fraction(17, 3)
    assert E(Y, given=Z) == Fraction(7, 4)


def test_an_assumed_child_restricts_its_prior():
    p = rv("p", symprob.Uniform(0, 2))
    X = rv("X", Bernoulli(p))
    assert [E(p).value, E(p, given=symprob.assume(X)).value] == [1, Fraction(1, 2)]
    assert symprob.evaluate(symprob.Expectation(X)).value == Fraction(1, 2)


def test_the_difference_of_infinite_means_has_no_value():
    a = sp.Symbol("a")
    mean = E(rv("X", symprob.Pareto(1, a)))
    assert [(mean - mean).value.subs(a, shape) for shape in (1, 2)] == [sp.nan, 0]


def test_answers_are_ordered_by_proof():
    p = sp.Symbol("p")
    root = symprob.median(rv("X", symprob.Gamma(2, rate=1)))
    assert (root > 1.678, root < 1.679) == (True, True)
    assert (E(rv("X", Bernoulli(p))) <= 1) is True


def test_a_fraction_rounds_to_the_float_that_python_gives():
    halfway = Fraction(2**53 + 3, 2**54)
    for value in (halfway, halfway - Fraction(1, 10**60)):
        assert float(E(rv("X", Bernoulli(value)))) == float(value)


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert set(symprob.__all__) - set(FAMILIES) - set(re.findall(r"\w+", page)) == set()


def test_membership_of_a_python_set_is_refused():
    X = rv("X", Die(6))
    with pytest.raises(Invalid, match="isin"):
        P(X in {1, 2})
    assert P(X.isin({1, 2})) == Fraction(1, 3)
    assert symprob.Var(rv("Y", symprob.Table([X + 1, X - 1], [0.5, 0.5]))) == Fraction(35, 12) + 1


def test_input_that_has_lost_its_meaning_is_refused():
    p = sp.Symbol("p")
    X = rv("X", Bernoulli(p))
    with pytest.raises(Invalid, match="repeats"):
        symprob.observe(X, {0, 1})
    with pytest.raises(Invalid, match="Eq"):
        E(X, given=p == 0.5)
    with pytest.raises(Invalid, match="two ways"):
        symprob.Table(pd.Series({1: 0.25, 3: 0.75}))
    assert E(X, given=sp.Eq(p, 0.5)).value == Fraction(1, 2)


def test_a_density_may_use_any_logic_of_sympy():
    x = sp.Symbol("x")
    supports = [sp.Contains(x, sp.Interval(0, 1)), ~((x < 0) | (x > 1)), (x > 0) ^ (x > 1)]
    assert [E(rv("X", symprob.Density(x, 2 * x, support))).value for support in supports] == [Fraction(2, 3)] * 3
    assert E(rv("X", symprob.Density(x, sp.exp(-x) * sp.Heaviside(x)))) == 1


def test_answers_take_every_operator_of_a_worksheet():
    mean = E(rv("X", Die(6)))
    assert [abs(-mean).value, (mean % 2).value, (5 % mean).value] == [Fraction(7, 2), Fraction(3, 2), Fraction(3, 2)]


def test_a_quantity_that_may_be_infinite_is_not_taken_as_finite():
    X = rv("X", Die(6))
    wait = symprob.choice(X == 6, sp.oo, X)
    assert P(wait > 100) == Fraction(1, 6)
    with pytest.raises(symprob.Unsolved):
        P(wait < sp.oo)


def test_any_numeric_question_can_stand_in_a_fact():
    rate = symprob.unknown("rate")
    count = symprob.rv("N", symprob.Poisson(rate))
    assert symprob.evaluate(rate, given=symprob.unanswered(symprob.skewness, count) == 0.25) == 16


@pytest.mark.parametrize(("ask", "value"), [(symprob.P, sp.Rational(11, 10)), (symprob.Var, -sp.exp(-9))])
def test_an_impossible_value_is_withheld_without_a_check(ask, value, monkeypatch):
    monkeypatch.setattr(RuleSolver, "solve", lambda *_: Derived(value))
    with pytest.raises(symprob.Unsolved, match="no model can give"):
        ask(symprob.rv("X", symprob.Die(6)) > 2)
