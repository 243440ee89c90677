"""Optima, first integers and limits: against scipy, through Python, where a method fails, and under the checker."""

from dataclasses import replace

import pytest
import sympy as sp
from scipy import stats

import symprob as s
from symprob.derivation.steps import Derived

n, p, c = sp.symbols("n p c")


def result(worksheet):
    return s.solve(worksheet.replace("; ", "\n"))[-1]


@pytest.mark.parametrize(
    ("chance", "count", "level"), [(0.3, 1, 0.9), (0.3, 2, 0.95), (0.2, 10, 0.9), (0.9, 300, 0.99)]
)
def test_the_least_number_of_trials_is_scipys(chance, count, level):
    wanted = next(size for size in range(1000) if stats.binom.sf(count - 1, size, chance) >= level)
    assert result(f"X ~ Binomial(n, {chance}); least(n, P(X >= {count}) >= {level})").value == wanted


@pytest.mark.parametrize("level", [0.01, 0.5, 0.999])
def test_a_critical_value_is_scipys_quantile(level):
    assert result(f"X ~ Poisson(7); least(k, P(X <= k) >= {level})").value == int(stats.poisson.ppf(level, 7))
    assert result(f"X ~ Poisson(7); greatest(k, P(X <= k) < {level})").value == int(stats.poisson.ppf(level, 7)) - 1


def test_answers_in_python_bring_their_ranges():
    X = s.rv("X", s.Binomial(10, p))
    assert s.argmin(s.Var(X), p).value == sp.FiniteSet(0, 1)
    assert s.maximize(s.Var(X) + s.E(X) / 10, p).value == sp.Rational(121, 40)
    Y = s.rv("Y", s.Exponential(2), n)
    assert s.limit(s.distribution(n * Y.min()), n).value == sp.Function("Exponential")(2)
    assert s.limit(s.P(Y.sum() <= n / 2), n).value == sp.S.Half
    assert s.least(n, s.Var(Y.mean()) <= sp.Rational(1, 100), given=Y).value == 25
    assert s.consistent(1 / Y.mean(), 2).value is sp.true


@pytest.mark.parametrize(
    "question",
    [
        "limit(X[1], n)",
        "limit(sum(X) - sum(X[2..n]), n)",
        "limit(sum(X[i]/2^i for i in 1..n), n)",
        "limit(distribution(sqrt(n)*(abs(mean(X) + m) - abs(m))), n)",
    ],
)
def test_a_limit_that_is_random_or_changes_with_a_symbol_is_not_called_undefined(question):
    assert result(f"assume real m; X[1..n] ~ Normal(0, 1); {question}").status == "unsolved"


@pytest.mark.parametrize(
    "question",
    ["argmin(X, n)", "argmin(E(X))", "least(n, X > 3)", "argmin(E(X), n | X > 1)", "limit(E(X), p)", "limit(X, n, 0)"],
)
def test_misuse_is_invalid(question):
    assert result(f"X ~ Binomial(n, p); {question}").status == "invalid"


@pytest.mark.parametrize(
    ("worksheet", "wrong", "status"),
    [
        ("X ~ Die(6); argmin(E((X - c)^2), c)", 3, "refuted"),
        ("X ~ Die(6); minimize(E((X - c)^2), c)", 3, "refuted"),
        ("X ~ Binomial(n, 0.1); least(n, P(X >= 1) >= 0.95)", 30, "refuted"),
        ("X ~ Binomial(20, 0.5); least(c, P(X >= c) <= 0.05)", 14, "refuted"),
        ("limit((1 + 1/n)^n, n)", 3, "refuted"),
        ("X[1..n] ~ Exponential(1); limit(mean(X^2), n)", 3, "undecided"),
        ("X[1..n] ~ Exponential(1); consistent(mean(X), 1)", False, "undecided"),
        (
            "X[1..n] ~ Exponential(1); limit(distribution(sqrt(n)*(mean(X) - 1)), n)",
            sp.Function("Normal")(0, 3),
            "undecided",
        ),
    ],
)
def test_the_checker_confirms_the_answer_and_not_another(worksheet, wrong, status):
    answer = result(worksheet).answer
    assert answer.check()
    assert replace(answer, derived=Derived(sp.S(wrong))).check().status == status
