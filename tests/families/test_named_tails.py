"""Named tails and quantiles: their digits, how they print, and the plain sympy that stands for them."""

import mpmath as mp
import pytest
import sympy as sp
from flint import arb

from symprob import solve
from symprob.exact.incomplete_gamma_beta import incomplete_beta, lower_gamma, upper_gamma
from symprob.render.json_answer import plain_repr
from symprob.render.text import inline
from tests.sweeps.extreme_parameters import verdicts


def answer(worksheet):
    return solve(worksheet.replace("; ", "\n"))[-1].answer


def test_a_slice_of_the_sweep():
    assert [line for verdict, line in verdicts(60, 0) if verdict != "right"] == []


@pytest.mark.parametrize(("shape", "x"), [(0.001, 0.5), (22, 3), (300.5, 250), (3000, 2000), (3000, 2990)])
def test_a_box_of_balls_holds_the_tails_at_its_points(shape, x):
    shapes, points = arb(shape, shape / 1000), arb(x, x / 1000)
    with mp.workdps(40):
        below = mp.gammainc(shape * 1.0009, 0, x * 0.9991, regularized=True)
        assert lower_gamma(shapes, points).contains(arb(str(below)))
        assert upper_gamma(shapes, points).overlaps(1 - arb(str(below)))
        share = mp.betainc(shape * 1.0009, 7, 0, 0.8991, regularized=True)
        assert incomplete_beta(shapes, arb(7), arb(0.9, 0.001)).contains(arb(str(share)))


@pytest.mark.parametrize(
    ("worksheet", "printed"),
    [
        ("X ~ Normal(0, 1); quantile(X, 0.05)", "−z_0.05"),
        ("X ~ StudentT(44); quantile(X, 0.9)", "t_0.1(44)"),
        ("X ~ ChiSquared(44); quantile(X, 0.9)", "χ²_0.1(44)"),
        ("X ~ FRatio(5, 40); quantile(X, 0.05)", "1/F_0.05(40, 5)"),
        ("X ~ Beta(30, 70); P(X < 1/4)", "I_{1/4}(30, 70)"),
        ("X ~ Poisson(1000); P(X <= 900)", "Γ(901, 1000)/Γ(901)"),
    ],
)
def test_notation(worksheet, printed):
    assert inline(answer(worksheet).derived.value) == printed


@pytest.mark.parametrize(
    "worksheet",
    [
        "X ~ Binomial(25*10^21, 10^-21); P(X = 0)",
        "X ~ Binomial(2*10^7, 1/2); P(X = 10^7)",
        "X ~ Poisson(10^6); P(X = 10^6)",
        "X ~ Poisson(500); P(X <= 480)",
        "X ~ StudentT(77); P(X > 2)",
        "X ~ StudentT(17.3); entropy(X)",
        "X ~ Normal(0, 1); P(X > 1000)",
    ],
)
def test_plain_sympy_reads_the_value_back(worksheet):
    found = answer(worksheet)
    number = eval(plain_repr(found.value), dict(vars(sp))).evalf(28)
    assert abs(number / sp.Float(found.decimal(30), 30) - 1) < 1e-26


def test_a_ratio_of_large_beta_tails_can_be_shown():
    found = answer("X ~ Binomial(10^9, 1/4); P(X > 250013617 | X > 249918298)")
    assert "I_{1/4}(250013618, 749986383)" in found.render()
    assert float(found) == pytest.approx(0.15999421575158204, rel=1e-9)


def test_a_quantile_of_a_quantile_is_a_plain_set():
    found = answer("X ~ ChiSquared(4); Y ~ StudentT(30); quantile(X, cdf(Y, quantile(X, 0.3)))")
    assert isinstance(eval(plain_repr(found.value), dict(vars(sp))), sp.ImageSet)


def test_digits_of_a_tail_whose_exponent_has_sixty_digits():
    (result,) = solve("X ~ Weibull(20, 0.001)\nP(X > 0.9)")
    with mp.workdps(120):
        assert result.answer.decimal(12) == mp.nstr(mp.exp(-(mp.mpf(900) ** 20)), 12, strip_zeros=False)
