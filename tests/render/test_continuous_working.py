"""The working of continuous problems has a book's steps, ranges and names."""

import pytest
import sympy as sp

from symprob.derivation.formula import quotient
from symprob.render.latex_math import box_latex
from symprob.render.typeset.typesetter import Typesetter
from tests.render.test_wording import text

TRIANGLE = "(X, Y) ~ Density((x, y), 6(1 - y), 0 < x < y < 1)\n"
QUADRANT = "(X, Y) ~ Density((x, y), 2exp(-2x - y), x > 0, y > 0)\n"
LIVES = "X[1..4] ~ Exponential(mean = 200)\n"
RACE = "X ~ Exponential(a)\nY ~ Exponential(b)\nZ ~ Exponential(c)\nP(X + Y < Z)"


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        ("L ~ Exponential(1)\nN ~ Poisson(L)\nP(L > 1 | N = 0)", "The conditional distribution function of L"),
        (RACE, "For a ≠ b,"),
        ("X ~ Normal(mu, sigma)\nmgf((X - mu)^2, t)", "1/√(1 − 2σ²t) 8. For t > 0"),
        (RACE, "f_S(s) = ∫"),
        ("X ~ Density(x, 6x(1 - x), 0 < x < 1)\nE(X)", "x · 6x(1 − x) dx = ∫_0^1 (6x² − 6x³) dx"),
        ("X[1..5] ~ Exponential(mean = 10)\nP(median(X) > 10)", "(3e^(−3y/10) − 6e^(−2y/5) + 3e^(−y/2)) dy"),
        ("X[1..n] ~ Uniform(0, theta)\nCov(min(X), max(X))", "∫_0^θ y₂^(n + 1)/θ^n dy₂"),
        ("X ~ Density(x, x^2/9, 0 < x < 3)\nY = if X <= 1 then 2 else if X < 2 then X else 1\nP(X <= Y)", "∫_0^2"),
        (LIVES + "distribution(min(X))", "1 − (e^(−t/200))⁴"),
        (LIVES + "pdf(max(X), t)\nP(max(X) > 400)", "F_{X₁}(400)"),
        (TRIANGLE + "E(X | Y = y)\nE(X | Y = 1/2)", "Putting y = 1/2, which is in the range 0 < y < 1,"),
        (TRIANGLE + "pdf(X | Y = y, x)\npdf(X | Y = 1/3, x)", "Putting y = 1/3"),
        (QUADRANT + "cdf((X, Y), (x, y))\nP(1 < X < 2, 0 < Y < 1)", "F(2, 1) − F(1, 1) − F(2, 0) + F(1, 0)"),
        (TRIANGLE + "pdf(Y, y)", "6y(1 − y) if 0 < y < 1"),
        ("(X, Y) ~ Density((x, y), 2, 0 <= x <= y <= 1)\npdf(Y, y)", "2y if 0 ≤ y ≤ 1"),
        ("X ~ Uniform(0, 1)\nY ~ Uniform(-X, X)\npdf((X, Y), (x, y))", "0 < x ≤ 1 and −x ≤ y ≤ x"),
        ("unknown m, s\nX ~ Normal(m, s)\nP(X < 990) = 0.1\nP(X > 1030) = 0.05\nm", "= 1 − 0.1 = 0.9"),
        ("X ~ Density(x, x*(4 - x^2)/4, 0 < x < 2)\nmedian(X)", "4 + 2√2 8. The only solution with 0 < x < 2 is"),
        ("X ~ Density(x, 4(1 - x)^3, 0 < x < 1)\nmedian(X)", "(1 − x)⁴ = 1/2 7. The only solution"),
        ("T ~ Exponential(2)\nP(T > 12 | T > 5)", "1. The exponential distribution has no memory"),
        ("T ~ Exponential(2)\nP(T > 7)\nP(T > 12 | T > 5)", "has no memory"),
        ("C ~ {a: 0.3, b: 0.7}\nT ~ Exponential(if C = a then 1 else 2)\nP(T > 1)", "[−e^(−2t)]₁^∞"),
        ("L ~ Ga(2, 3)\nN | L ~ Poisson(L)\nP(N = n)", "so for n = 0, 1, 2, …"),
        ("(X, Y) ~ Density((x, y), 2 - x - y, 0 < x < 1, 0 < y < 1)\npdf(X + Y, z)", "For 1 ≤ z < 2,"),
        ("X ~ Density(x, 105x^4*(1 - x)^2, 0 < x < 1)\nP(X < 1/2)", "105 ∫_0^(1/2) (x⁶ − 2x⁵ + x⁴) dx"),
        ("X ~ Cauchy(0, 1)\nB ~ Bernoulli(p)\nE(B * X)", "only if it is 0 with probability 1. Answer"),
    ],
)
def test_the_working_has_what_a_book_has(worksheet, expected):
    assert expected in text(worksheet).split("Find")[-1]


def test_a_fraction_of_a_fraction_has_one_bar():
    x, y = sp.symbols("x y")
    for parts in ((y, 3 * x / 4), (3 * x / 4, y)):
        assert box_latex(Typesetter().box(quotient(*parts))).count("frac") == 1
    assert "binom" in box_latex(Typesetter().box(quotient(y, sp.binomial(x, y))))
