"""A test rejects just where its interval ends, exact intervals cover, and wrong answers are refuted."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symprob
from symprob import CI, Binomial, Poisson, observe, rv, solve
from symprob.derivation.steps import Derived
from symprob.exact.logic import inert_interval
from symprob.exact.numbers import Label

NORMAL = "X ~ Normal(m, s)\nobserve X = [3.1, 4.5, 2.2, 6, 5.1]\nY ~ Normal(k, r)\nobserve Y = [1, 4, 2.5]"
COUNT = "X ~ Binomial(25, p)\nobserve X = 7"
CASES = [
    (NORMAL, "m", ""),
    (NORMAL, "1/s", ""),
    (NORMAL, "m - k", ""),
    (NORMAL, "r/s", ""),
    ("X ~ Exponential(r)\nobserve X = [2.1, 0.4, 3.7]", "exp(-2*r)", ""),
    ("X ~ Uniform(0, b)\nobserve X = [2.1, 0.4, 3.7]", "b", ""),
    ("X ~ Poisson(r)\nobserve X = [3, 1, 4]", "r", ""),
    *((COUNT, "p", f", method = {method}") for method in ("exact", "wald", "score", "likelihood")),
]
each_case = pytest.mark.parametrize(("model", "target", "method"), CASES)


def answers(model, *questions):
    return [result.answer for result in solve("\n".join([model, *questions]))]


@each_case
def test_a_test_rejects_just_outside_its_interval(model, target, method):
    for sign, side, places in (("=", "", (0, 1)), ("<=", ", side = lower", (0,)), (">=", ", side = upper", (1,))):
        ends = answers(model, f"CI({target}, 90%{side}{method})")[0].decimal(12)
        for place in places:
            end, outward = float(ends[place]), (-1, 1)[place]
            nulls = [end + direction * abs(end) * 1e-6 for direction in (outward, -outward)]
            decisions = answers(model, *(f"test({target} {sign} {null:.12f}, 10%{method})" for null in nulls))
            assert [str(decision.value) for decision in decisions] == ["reject", "retain"]


@each_case
def test_wrong_answers_are_refuted(model, target, method):
    (interval,) = answers(model, f"CI({target}, 90%{method})")
    null = f"{target} = {float(interval.decimal(3)[1]) * 0.9:.4f}"
    p_value, decision = answers(model, f"pvalue({null}{method})", f"test({null}, 1%{method})")
    low, high = interval.derived.value.args[:2]
    wrong = [
        inert_interval(low * sp.Rational(99, 100), high),
        p_value.derived.value * sp.Rational(99, 100),
        Label("reject"),
    ]
    for answer, value in zip((interval, p_value, decision), wrong, strict=True):
        assert answer.check()
        assert replace(answer, derived=Derived(value)).check().status == "refuted"


@pytest.mark.parametrize(("model", "target", "method"), [CASES[0], CASES[3], CASES[4], CASES[5]])
def test_a_thorough_check_simulates_the_coverage_and_the_null_distribution(model, target, method):
    for answer in answers(model, f"CI({target}, 90%)", f"pvalue({target} = {0.5 if 'exp' in target else 4})"):
        assert "simulated" in str(answer.check())


def test_a_limit_is_not_cut_off_inside_the_range():
    (interval,) = answers("X ~ Normal(m, 1)\nassume m >= 0\nobserve X = [0.1, 0.5]", "CI(m, 95%)")
    wrong = inert_interval(sp.Rational(1, 10), interval.derived.value.end)
    assert interval.check()
    assert replace(interval, derived=Derived(wrong)).check().status == "refuted"


def test_a_wrong_power_is_refuted():
    (power,) = answers(NORMAL, "power(m = 4, 5% | m = 5, s = 1)")
    assert power.check()
    assert replace(power, derived=Derived(power.derived.value + sp.Rational(1, 30))).check().status == "refuted"


@pytest.mark.parametrize(
    ("law", "masses", "most", "reach"),
    [
        (lambda x: Binomial(12, x), lambda k, x: stats.binom.pmf(k, 12, x), 12, 1),
        (Poisson, stats.poisson.pmf, 24, 8),
    ],
)
def test_exact_intervals_never_cover_less_than_their_level(law, masses, most, reach):
    x, counts = sp.Symbol("x"), np.arange(most + 1)
    variable = rv("X", law(x))
    low, high = np.array([CI(x, 0.9, given=observe(variable, int(k))).decimal(12) for k in counts], dtype=float).T
    # The coverage is least just beyond a limit.
    truths = np.array([t for t in (*(low - 1e-9), *(high + 1e-9)) if 0 < t < reach])[:, None]
    coverage = (masses(counts, truths) * ((low <= truths) & (truths <= high))).sum(1)
    assert 0.9 <= coverage.min() < 0.94


@pytest.mark.parametrize(
    ("worksheet", "status"),
    [
        ("X ~ Normal(m, s)\nobserve X = [3]\nCI(m, 95%)", "undefined"),
        ("X ~ Normal(m, s)\nobserve X = [3, 3]\npvalue(m = 1)", "undefined"),
        ("X ~ Exponential(r)\nobserve X = [3, -1]\nCI(r, 95%)", "undefined"),
        ("X ~ Uniform(0, b)\nobserve X = [3, 1]\nCI(b, 95%, method = likelihood)", "undefined"),
        ("Y[i] ~ Normal(a + b, s) for i in 1..3\nobserve Y = [1, 2, 4]\nCI(a, 95%)", "undefined"),
        ("X ~ Uniform(a, a + 1)\nobserve X = [0.5, 0.7]\nCI(a, 95%)", "unsolved"),
        ("X ~ Exponential(r)\nobserve X = [3, > 5]\nCI(r, 95%)", "unsolved"),
        (f"{NORMAL}\npower(m = k, 5% | m = 1, k = 0, s = 1, r = 2)", "unsolved"),
        (f"{NORMAL}\npvalue((m - 1)*(k - 2) = 0, method = likelihood)", "unsolved"),
        (f"{NORMAL}\nCI(m, 95)", "invalid"),
        (f"{NORMAL}\npvalue(m < 5)", "invalid"),
        (f"{NORMAL}\npvalue(s^2 = -1)", "invalid"),
        (f"{NORMAL}\ntest(m = 5, 5%, against = 6)", "invalid"),
        (f"{COUNT}\nY ~ Poisson(r)\nCI(p - r, 95%)", "invalid"),
        ("X ~ Poisson(2)\nobserve X = {0: 10, X >= 2: 20}\npvalue(fit(X))", "invalid"),
        ("X ~ Poisson(2)\nobserve X = {X <= 2: 10, X >= 2: 20}\npvalue(fit(X))", "invalid"),
        ("pvalue(independent([[1, 2], [3]]))", "invalid"),
        ("X ~ Normal(m, s)\nobserve X = sample(5, mean = 2, sum = 11)", "invalid"),
    ],
)
def test_where_a_method_does_not_apply(worksheet, status):
    (result,) = solve(worksheet)
    assert result.status == status
    assert "fault of its own" not in result.message


def test_a_quantity_keeps_a_name_that_is_also_a_question():
    assert solve("power = 0.9\npower(1 - 0.5)^2")[0].value == sp.Rational(9, 40)
    sheet = "X ~ Bernoulli(p)\nobserve X = [1, 0, 0, 1]\nSE = 3\nSE(p)"
    assert solve(sheet)[0].value == sp.Rational(1, 4)


def test_the_figures_mark_the_critical_value_and_the_null_value():
    test, power = answers(COUNT, "plot(test(p <= 0.1, 5%))", "plot(power(p <= 0.1, 5%))")
    assert test.figure.marks == (stats.binom.isf(0.05, 25, 0.1).astype(int) + 1, 7)
    assert power.figure.marks == (sp.Rational(1, 10),)
    assert "critical region" in test.render()
    assert "<svg" in symprob.plot(answers(NORMAL, "power(m = 4, 5% | s = 1)")[0]).render("html")
