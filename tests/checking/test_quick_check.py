"""The quick check, which every answer meets before it is shown: it catches wrong values and refutes no right one."""

from dataclasses import replace

import pytest
import sympy as sp

from symprob import Density, E, Normal, P, quantile, rv
from symprob.checking import QUICK, THOROUGH, check, claims
from symprob.derivation.steps import Derived
from tests.checking.corruption import corrupted
from tests.checking.test_thorough_check import AGREEING, PROVED, answered, result_of

Z = "Z ~ Normal(0, 1); "
K, N = sp.symbols("k n")


def valued(answer, value):
    return replace(answer, derived=Derived(sp.S(value)))


def claiming(answer, **changes):
    return replace(answer, claim=replace(answer.claim, **changes))


@pytest.mark.parametrize("text", (PROVED + AGREEING)[::4])
def test_no_right_answer_is_refuted_and_no_wrong_one_accepted(text):
    assert check(answered(text), QUICK).status != "refuted"
    assert not check(corrupted(answered(text)), QUICK)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        (Z + "P(Z > quantile(Z, 0.95))", 0),
        (Z + "cdf(Z, quantile(Z, 0.95))", 1),
        (Z + "unknown c; Y ~ Normal(1, 1); P(Z > c) = 0.05; P(Y > c)", 0),
        ("C ~ ChiSquared(44); quantile(C, 0.9)", sp.oo),
        ("T ~ StudentT(5); quantile(T, 0.001)", -sp.oo),
        (Z + "max(E(Z | Z > 11), 2)", 2),
        (Z + "floor(E(Z | Z > 11))", 10),
        (Z + "E(Z | Z > 11) mod 2", sp.Rational(109, 100)),
        ("N ~ Poisson(1); floor(E(N | N > 100))", 0),
        ("N ~ Poisson(1); E(N | N > 100)", 101),
        (Z + "K ~ Poisson(10); P(K <= E(Z | Z > 12))", 95722457 * sp.exp(-10) / 6237),
        (Z + "P(Z > E(Z | Z > 23) | Z > 23)", 0),
        (Z + "P(Z > 1000)", 0),
        (Z + "P(Z > 1000)", sp.erfc(1000 / sp.sqrt(2))),
        ("N ~ Poisson(1); P(N > 100)", sp.exp(-1) / sp.factorial(101)),
        ("D[1..300] ~ Die(6); Var(sum(D))", -1),
        ("X ~ Die(6); P(X > 0)", 1 + sp.Rational(1, 10**50)),
        ("assume 0 < p < 1; X ~ Bernoulli(1/2); Y ~ Bernoulli(if X = 1 then p else 2/7); independent(X, Y)", False),
        ("t ~ Beta(1/2, 1/2); X ~ Binomial(n, t); assume integer k; observe X = k; MAP(t)", (2 * K - 1) / (2 * N - 2)),
    ],
)
def test_a_wrong_value_is_refuted(text, wrong):
    assert check(valued(answered(text), wrong), QUICK).status == "refuted"


@pytest.mark.parametrize(
    ("text", "cancelled"),
    [
        ("B ~ Bernoulli(1/2); P(B/B = 1)", 1),
        (Z + "E(sqrt(Z)^2)", 0),
        (Z + "E(exp(log(Z)))", 0),
        (Z + "E(Z | sqrt(Z)^2 < 1)", -sp.exp(-sp.S.Half) / sp.sqrt(2 * sp.pi) / (1 - sp.erfc(1 / sp.sqrt(2)) / 2)),
        (Z + "Y ~ Normal(sqrt(Z)^2, 1); E(Y)", 0),
        ("N ~ Poisson(3); X ~ Binomial(N, 1/3); E(X/N)", sp.Rational(1, 3)),
        ("X ~ Poisson(1); Y ~ Poisson(2); E(X/(X + Y))", sp.Rational(1, 3)),
        ("N ~ Binomial(n, 1/2); X ~ Binomial(N, p); E(X/N)", sp.Symbol("p")),
    ],
)
def test_a_value_for_an_expression_that_may_have_none_is_refuted(text, cancelled):
    error = result_of(text).error
    verdict = check(replace(valued(answered(Z + "E(Z)"), cancelled), claim=error.claim), QUICK)
    assert (verdict.status, "has no value" in verdict.message()) == ("refuted", True)
    assert check(error, QUICK)


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Cauchy(0, 1); P(log(exp(-X^2)) < -1)",
        "X ~ Gamma(0.2, rate = 1); P(1/(1 - exp(-X)) > 2)",
        "X ~ Normal(40, 1); E(sqrt(X)^2)",
        "N ~ Poisson(10^6); P(N <= 10^6 + 50)",
        "B ~ Binomial(2*10^7, 1/2); P(B >= 10^7)",
        "X ~ Beta(0.1, 0.1); P(X < 10^-308)",
        "X ~ Pareto(1, 0.1); P(X > 10^40)",
        "X ~ Normal(0, 1); E(X | X > -10^6)",
        "X, Y ~ Normal(0, 1); P(X > 10, Y > 10)",
        "X, Y ~ Normal(0, 1); E(X | X^2 + Y^2 > 100)",
        "X ~ {0: 1 - 10^-400, 10^400: 10^-400}; N ~ Poisson(1); E(X + N)",
        "W[1..12] ~ Bernoulli(10^-8); Y ~ Normal(0, 1); E(10^8*sum(W) + Y)",
        "p ~ Uniform(0, 1); X ~ Bernoulli(p); observe X = {1: 2500000}; MAP(p)",
        "X ~ Poisson(r); observe X = [10^9, 10^9 + 5]; MLE(r)",
        "assume integer n; X ~ Binomial(n, l/n); P(X = 2)",
        "X ~ Geometric(p); pgf(X, s)",
        "X ~ Cauchy(theta, 1); bias(X, theta)",
    ],
)
def test_rounding_underflow_far_tails_and_poles_refute_nothing(text):
    result = result_of(text)
    assert check(result.answer if result.error is None else result.error, QUICK).status != "refuted"


def test_an_answer_that_uses_a_wrong_one_is_refuted():
    X = rv("X", Normal(0, 1))
    wrong = valued(quantile(X, 0.95), 2)
    for answer in (P(wrong < X), E(rv("Y", Normal(wrong, 1))), 2 * wrong + 1, P(quantile(X - wrong, 0.5) < X)):
        assert check(answer, QUICK).message().startswith("It uses a wrong value of quantile(X")


def test_a_density_that_dips_below_zero_is_refuted():
    x, y = sp.symbols("x y")
    bowl = ((x - sp.Rational(3, 10)) ** 2 + (y - sp.Rational(3, 5)) ** 2 - sp.Rational(1, 10**5)) / sp.Rational(65, 300)
    X, _ = rv("X Y", Density((x, y), bowl, x > 0, x < 1, y > 0, y < 1))
    answer = claiming(answered("U ~ Uniform(0, 1); E(U)"), targets=(X.expression,))
    assert check(answer, QUICK).message().startswith("The density is negative")


def test_a_density_in_the_answer_must_not_be_negative_in_a_tail():
    answer = answered(Z + "pdf(Z, z)")
    assert check(valued(answer, answer.value - sp.Rational(1, 10**9)), QUICK).status == "refuted"


def test_a_model_beyond_the_limits_is_undecided():
    answer = answered("D[1..300] ~ Die(6); E(sum(D))")
    assert check(answer, QUICK).message() == "The model is too large to check."
    assert check(answer, THOROUGH)


def test_a_fault_of_the_checker_loses_no_answer(monkeypatch):
    monkeypatch.setattr(claims, "at_points", lambda *_, **__: 1 / 0)
    verdict = check(answered(Z + "E(Z^2)"), QUICK)
    assert (verdict.status, "ZeroDivisionError" in verdict.message()) == ("undecided", True)


@pytest.mark.parametrize(
    "text",
    [
        "F[1..8] ~ Die(12); P(distinct(F) = 8)",
        "known s; mu ~ Flat(); X ~ N(mu, s^2); observe X = sample(n); posterior(mu)",
        "X ~ N(2, 16); Y ~ N(-1, 9); mgf(X - Y, t)",
        "N ~ Poisson(12); X[1..N] ~ Exponential(mean = 500); mgf(sum(X), t)",
        "X ~ Hypergeometric(N, 60, 45); observe X = 8; MOM(N)",
        "p ~ Beta(2, 3); X ~ Pascal(4, p); E(X)",
        "S[1..inf] ~ {-1, 1}; P(first(sum(S[1..i]) = 2 for i in 1..inf) = 12)",
        "X[1..16] ~ N(12, 4); P(sum((X - 12)^2) > 128)",
        "X[1..20] ~ Exponential(1); P(min(X) > 1/4)",
        "Z[0] = 1; Z[i] ~ NegativeBinomial(Z[i-1], 1/3) for i in 1..inf; P(any(Z = 0))",
        "X ~ B(n, p); P(X = 1, approx = poisson)",
        "X[1..100] ~ Die(6); Y[1..80] ~ Die(8); P(sum(X) > sum(Y), approx = normal)",
        "X ~ B(n, 1/2); least(n, chebyshev(abs(X/n - 1/2) < 0.05) >= 0.9)",
        "X ~ B(300, 0.01); least(k, P(X > k, approx = poisson) < 0.01)",
        "variables X, Y; Var(X) = 2; chebyshev(abs(X - E(X)) >= 2)",
        "T ~ U(4, 10); X ~ U(T - 1, T + 1); E(T | X = x)",
        "H[1..6] ~ Draw(1..49); P(count(H <= 6) = 4)",
        "X[1..20] ~ Exponential(1); median(max(X))",
    ],
)
def test_an_ordinary_answer_is_decided_and_a_wrong_one_is_not_accepted(text):
    assert check(answered(text), QUICK)
    assert not check(corrupted(answered(text)), QUICK)
