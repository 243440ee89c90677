"""symprob as an oracle for floating-point code: binary values, twins, error reports and extreme strategies."""

import math
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from scipy import stats

from symprob import (
    Beta,
    E,
    Exponential,
    Gamma,
    Invalid,
    LogLogistic,
    Normal,
    P,
    Poisson,
    Weibull,
    cdf,
    entropy,
    pdf,
    quantile,
    rv,
)
from symprob.testing import assert_close, binary, distributions, probabilities, samples, twin, worst_errors
from symprob.testing.scipy_bridge import STANDARD_LAWS

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
SHAPES = {
    **dict.fromkeys(["bernoulli", "geom", "lognorm", "triang"], (0.3,)),
    **dict.fromkeys(["chi2", "fisk", "gamma", "invgamma", "lomax", "pareto", "poisson", "t", "weibull_min"], (5.3,)),
    **dict.fromkeys(["beta", "f"], (2.3, 7.1)),
    **dict.fromkeys(["binom", "nbinom"], (20, 0.3)),
    "betabinom": (20, 2.3, 4.1),
    "erlang": (3,),
    "hypergeom": (50, 20, 12),
    "randint": (-3, 9),
}


def test_binary_keeps_the_shape_of_its_argument():
    assert binary({0.5: (np.float32(0.1), math.inf, "a")}) == {0.5: (Fraction(13421773, 2**27), math.inf, "a")}
    assert binary(np.array([[0.1]])) == [[Fraction(0.1)]]


@quick
@given(st.floats(1e-3, 1e3), st.floats(0, 1e300))
def test_any_float_can_be_asked_about(rate, x):
    with mpmath.workdps(400):
        expected = float(mpmath.exp(-mpmath.mpf(rate) * x))
    assert_close(expected, P(rv("X", Exponential(binary(rate))) > binary(x)), ulps=1)


@pytest.mark.parametrize(
    ("law", "theirs"),
    [
        (Beta(*binary([2.3, 0.7])), stats.beta(2.3, 0.7)),
        (Weibull(*binary([1.7, 0.9])), stats.weibull_min(1.7, scale=0.9)),
        (LogLogistic(*binary([1.7, 0.9])), stats.fisk(1.7, scale=0.9)),
        (Gamma(binary(0.3), scale=binary(1.1)), stats.gamma(0.3, scale=1.1)),
        (Normal(*binary([-0.3, 1.1])), stats.norm(-0.3, 1.1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_questions_are_answered_at_binary_parameters(law, theirs):
    X, x = rv("X", law), binary(0.6)
    for number, answer in [
        (theirs.sf(0.6), P(x < X)),
        (theirs.sf(-0.6), P(-x <= X)),
        (theirs.cdf(0.6), cdf(X, x)),
        (theirs.pdf(0.6), pdf(X, x)),
        (theirs.ppf(0.6), quantile(X, x)),
    ]:
        assert_close(number, answer, rel=1e-12)
        assert answer.render(lang="zh")


def test_an_answer_at_binary_parameters_passes_the_check():
    assert P(rv("X", Normal(*binary([-0.3, 1.1]))) > binary(0.6)).check()


@pytest.mark.parametrize("family", [Beta, Weibull, LogLogistic])
def test_an_answer_with_binary_exponents_passes_the_check(family):
    X, x = rv("X", family(*binary([2.3, 1.7]))), sp.Symbol("x")
    assert all(answer.check() for answer in (E(X ** binary(0.3)), entropy(X), pdf(X, x), cdf(X, x)))


def test_a_failure_that_the_decimal_reading_may_explain_says_so():
    X = rv("X", Exponential(1))
    with pytest.raises(AssertionError, match=r"takes 700\.1 exactly.*binary"):
        assert_close(math.exp(-700.1), P(X > 700.1))
    for number, answer in [(0.5, P(X > 700.1)), (math.exp(-700.1) * (1 + 1e-13), P(binary(700.1) < X))]:
        with pytest.raises(AssertionError) as failure:
            assert_close(number, answer)
        assert "binary" not in str(failure.value)


@pytest.mark.parametrize("name", STANDARD_LAWS)
def test_a_twin_agrees_with_scipy_where_scipy_is_accurate(name):
    family = getattr(stats, name)
    discrete = hasattr(family, "pmf")
    theirs = family(*SHAPES.get(name, ()), **({"loc": -2} if discrete else {"loc": -0.7, "scale": 1.3}))
    exact, height = twin(theirs), "pmf" if discrete else "pdf"
    points = [theirs.ppf(0.21), theirs.ppf(0.93), -8.5]
    calls = [(method, x) for method in (height, f"log{height}", "cdf", "logcdf", "sf", "logsf") for x in points]
    calls += [("ppf", 0.21), ("isf", 0.21), ("ppf", 0.0), ("ppf", 1.0), ("ppf", 2.0), ("mean",), ("var",), ("std",)]
    calls += [] if name == "cauchy" else [("moment", 2)]
    for method, *arguments in calls:
        with np.errstate(all="ignore"):
            assert_close(getattr(theirs, method)(*arguments), getattr(exact, method)(*arguments), rel=1e-9)


def test_a_twin_keeps_its_digits_in_far_tails():
    with mpmath.workdps(60):
        expected = [
            (twin(stats.norm).logsf(1e8), mpmath.log(mpmath.ncdf(-(10**8)))),
            (twin(stats.norm).logcdf(30.0), mpmath.log1p(-mpmath.ncdf(-30))),
            (twin(stats.gamma, 2).logsf(1e4), mpmath.log(10001) - 10000),
            (twin(stats.expon).cdf(1e-300), -mpmath.expm1(-mpmath.mpf(1e-300))),
            (twin(stats.logistic).sf(1e6), 1 / (1 + mpmath.exp(10**6))),
            (twin(Poisson(3)).sf(200), mpmath.gammainc(201, 0, 3, regularized=True)),
            (twin(stats.lognorm, 3).moment(5), mpmath.exp(112.5)),
        ]
        assert [abs(mpmath.mpf(str(ours)) / truth - 1) < 1e-28 for ours, truth in expected] == [True] * len(expected)


def test_an_array_is_compared_with_a_list_of_tails_however_far():
    points = [1.0, 1e6]
    tails = [twin(stats.norm).sf(x) for x in points]
    assert_close(stats.norm.sf(points), tails, rel=1e-14)
    for wrong in ([0.2, 0.0], [0.0], 0.0):
        with pytest.raises(AssertionError):
            assert_close(wrong, tails)


def test_values_that_are_not_finite():
    assert twin(stats.pareto, 4.6).moment(5) == twin(stats.gamma, 0.5).pdf(0) == Decimal("Infinity")
    assert twin(stats.t, 2.5).moment(3).is_nan()
    assert twin(stats.norm).cdf(math.nan).is_nan()
    assert twin(stats.norm).cdf(math.inf) == twin(stats.expon).pdf(0) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: twin(stats.vonmises(1)),
        lambda: twin(stats.gamma(-1)),
        lambda: twin(stats.gamma),
        lambda: twin(stats.binom(2.5, 0.5)),
        lambda: twin(stats.norm([0, 1])),
        lambda: twin(stats.norm, 0, 1, 2),
        lambda: twin(stats.norm).cdf([0, 1]),
        lambda: twin(stats.norm).logsf(np.array([0.0, 1.0])),
        lambda: twin(stats.norm).ppf(np.array([0.25, 0.5])),
        lambda: worst_errors(stats.norm(), methods=["pmf"]),
    ],
)
def test_what_has_no_twin_is_refused(call):
    with pytest.raises(Invalid):
        call()


def test_the_report_ranks_the_methods_of_any_object():
    mine = SimpleNamespace(cdf=lambda x: 1 - math.exp(-x), sf=lambda x: math.exp(-x))
    report = worst_errors(mine, Exponential(1))
    assert list(report) == ["cdf", "sf"]
    assert report["sf"].ulps < 1 < 1e6 < report["cdf"].ulps
    assert report["cdf"].arguments[0] < 1e-6
    assert repr(report).splitlines()[1].startswith("cdf(")


@quick
@given(distributions(extreme=True), probabilities(extreme=True, ends=False), st.data())
def test_extreme_values_are_possible_and_are_floats(law, chance, data):
    (value,) = data.draw(samples(law, max_size=1, extreme=True))
    assert law.support(sp.Rational(value)) is sp.true
    assert 0 < chance < 1
    for number in map(sp.Rational, (value, chance, *law.parameters)):
        assert sp.Rational(float(number)) == number


def test_extreme_values_reach_far():
    search = settings(quick, max_examples=200, phases=[Phase.generate])
    assert find(probabilities(extreme=True), lambda p: 0 < p < 1e-100, settings=search)
    assert find(distributions(Poisson, extreme=True), lambda law: law.rate > 10**4, settings=search)
    assert find(samples(Normal(0, 1), extreme=True), lambda values: values[0] < -100, settings=search)
