"""What is said once, and named one way, throughout a problem."""

import pytest

from tests.render.test_wording import text

NORMALS = "X, Y, Z ~ Normal(0, 1)\nP(X + Y > 1)\nP(X - Z > 1)\n"
FACTS = "events A, B\nP(A) = 0.5\nP(B) = 0.4\n"
TRIANGLE = "(X, Y) ~ Density((x, y), 6x, x > 0, y > 0, x + y < 1)\n"
URN = "B[1..2] ~ Draw({a: 3, b: 2, c: 4})\nX = count(B = a)\nY = count(B = b)\npmf(X, Y)\n"
LEAST = "X ~ Uniform(0, 2)\nY ~ Exponential(1)\nV = min(X, Y)\n"
NORMAL_SAMPLE = "X[1..n] ~ Normal(mu, sigma)\n"
MIXTURE = "C ~ Bernoulli(0.6)\nT ~ Exponential(mean = if C = 1 then 10 else 5)\n"


@pytest.mark.parametrize(
    ("worksheet", "words", "times"),
    [
        (LEAST + "cdf(V, v)\nE(V)", "(v/2 − 1)", 0),
        (LEAST + "cdf(V, v)", "1 − (1 − v/2)e^(−v)", 1),
        ("X ~ Exponential(1)\ncdf(max(X - 250, 0), y)", "F_{max", 0),
        ("X[1..n] ~ Normal(mu, sigma)\nQ = sum((X - mean(X))^2)\nE(Q/n)", "E(∑", 0),
        ("N ~ Die(6)\nX ~ Binomial(N, 1/2)\nE(X | N)\nE(X)", "From Question 1, E(X | N) = N/2", 1),
        ("X, Y ~ Poisson(2)\nP(X = 1 | X + Y = 4)\nE(X | X + Y = 4)", "P(X = k)P(Y = 4 − k)", 1),
        ("X ~ Binomial(300, 0.7)\nleast(k, P(X <= k, approx = normal) >= 0.99)", "√7", 0),
        ("X ~ Binomial(300, 0.7)\nleast(k, P(X <= k, approx = normal) >= 0.99)", "≈ Φ((k − 210)/√63)", 1),
        ("X ~ Normal(mu, sigma)\nobserve X = [2.1, 1.8, 2.4]\nCI(mu, 0.95)\nCI(sigma^2, 0.95)", "x̄ = 2.1", 0),
        ("X ~ Uniform(0, 3)\npdf(X^2, y)", "1/3 × 1/(2√y) = 1/(6√y)", 1),
        ("X, Y ~ Die(6)\nP(X + Y = 8)\nP(X = 3 | X + Y = 8)", "|Ω|", 1),
        ("X[1..25] ~ Normal(mu, 3)\nunknown c\nP(abs(mean(X) - mu) >= c) = 0.05\nc", "|μ − X̄|", 0),
        ("X[1..n] ~ Poisson(lambda)\nT = P(X[1] = 0 | sum(X))\nE(T)", "E(P(X₁ = 0 | ∑", 1),
        (FACTS, "We are given P(A) = 0.5, P(B) = 0.4.", 1),
        ("X ~ Normal(50, 4)\nP(X < 55)", "0.89435", 2),
        ("x = [3, 7, 7, 9]\ny = 2x + 5\nmean(y)", "Let y = 2x + 5 = (11, 19, 19, 23).", 1),
        ("X[0..inf] ~ MarkovChain([[0.7, 0.2, 0.1], [0, 0.6, 0.4], [0.8, 0, 0.2]])\nstationary(X)", "4/15, 1/5)", 1),
        ("X ~ Pareto(1, a)\nVar(X) + 1", "({", 0),
        ("Z ~ Normal(0, 1)\nP(log(Z) < 0, Z > 0)", "Answer. P(ln Z < 0, Z > 0) = Φ(1) − 1/2", 1),
        (MIXTURE + "pdf(T, t)", "Answer. f_T(t) =", 1),
        (NORMAL_SAMPLE + "E(mean(X)*sample_variance(X))\nE(sample_variance(X)^2)", "1. From Question 1, E(Q)", 0),
        ("X ~ Poisson(a)\nobserve X = sample(n)\nMLE(a)\nMLE(exp(-a))", "P(X = x) =", 1),
        ("X ~ Uniform(a - 1/2, a + 1/2)\nobserve X = [2.3, 2.9]\nMLE(a)\nMLE(1/a)", "every value allowed", 1),
        ("Z ~ Bernoulli(q)\nX ~ Poisson(a)\nP(Z = 0 | Z*X = 0)", "((1 − q) × 1 + qe^(−a))", 1),
        ("X ~ Normal(mu, sigma)\nE(X^2)", "σ² + μ²", 2),
        (FACTS + "P(not A)", "We are given", 1),
        (FACTS + "P(A and", "P(A) = 0.5, P(B) = 0.4.", 1),
        (FACTS + "> Also\nP(A and B) = 0.1", "We are given", 2),
        (NORMALS, "T = X − Z", 1),
        (NORMALS + "P(X - Z > 2)", "S = X − Z", 0),
        (TRIANGLE + "Corr(X, Y)", "The variance is the mean square", 1),
        (TRIANGLE + "pdf(X, x)", "f_{X, Y}", 0),
        (TRIANGLE + "pdf(X, x)", "Elsewhere", 0),
        ("X ~ Density(x, 2x, 0 < x < 1)\nE(X)", "f_X", 0),
        ("X ~ Bernoulli(1/2)\nY ~ Density(y, 2y, 0 < y < 1)\npdf(X + Y, z)", "f_Y(y) =", 1),
        ("X, Y ~ Die(6)\nindependent(X + Y = 7, X = 3)", "which are equally likely", 1),
        (URN + "P(X + Y <= 1)", "from Question 1. Adding", 1),
        (URN, "The table in step", 0),
        (MIXTURE, "Exponential(mean = 10) if C = 1", 1),
        ("X ~ Exponential(mean = 4)\ndistribution(X/2)\ndistribution(2X)", "is its rate", 1),
        ("X ~ Density(x, 2x, 0 < x < 1)\nY = X^2\npdf(Y, y)", " f(", 0),
        ("unknown p\nX ~ Binomial(2, p)\nY ~ Binomial(4, p)\nP(X >= 1) = 5/9\np\nE(Y)", "are independent", 0),
        ("X ~ Poisson(1)\nY ~ Poisson(2)\nZ = 2X\nP(Z = Y)", "X and Y are independent.", 1),
        ("X[1..4] ~ Die(6)\nE(X[1])\nP(count(X = 6) = 2)", "for 1 ≤ i ≤ 4. Find P(R = 2)", 1),
    ],
)
def test_how_often_it_is_said(worksheet, words, times):
    assert text(worksheet).count(words) == times
