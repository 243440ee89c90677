"""A formula in the length n gives, at n = 1 to 5, the answer for the sequence written out."""

import re

import pytest
import sympy as sp

from symprob import solve

TABLE = "X[1..n] ~ {-1: 0.2, 0: 0.3, 3: 0.5}; "
QUESTIONS = [
    TABLE + "E(sum(X)^4)",
    TABLE + "Var(sample_variance(X))",
    TABLE + "Cov(mean(X), sample_variance(X))",
    TABLE + "Cov(X[1] - mean(X), X[n]^2)",
    TABLE + "Var(sum(i*X[i] for i in 1..n))",
    TABLE + "Var(sum(X[i]*X[i-1] for i in 2..n))",
    TABLE + "Var(count(X[i] > X[i-2] for i in 3..n))",
    TABLE + "Var(count(X[i] < X[j] for i in 1..n for j in i+1..n))",
    TABLE + "Var(sum(i*X[i] for i in 1..n)/sum(i for i in 1..n))",
    TABLE + "E(product(X)^2)",
    TABLE + "Var(distinct(X))",
    TABLE + "E(min(X))",
    TABLE + "P(all(X >= 0) | X[1] = 3)",
    "X[1..n] ~ Draw(1..n); Var(count(X[i] = i for i in 1..n))",
    "X[1..n] ~ Draw(1..7); Var(sum(X))",
    "X[1..n] ~ Draw(1..7); E(min(X))",
    "X[1..n] ~ Draw({red: 4, blue: 3}); Var(count(X = red))",
    "X[1..n] ~ Geometric(1/3); P(max(X) <= 2)",
    "X[1..n] ~ Poisson(2); P(X[1] = 0 | sum(X) = 3)",
    "X[1..n] ~ U(1, 3); Var(max(X) - min(X))",
    "X[1..n] ~ Exp(2); P(X[1] > 2 | min(X) > 1)",
    "X[1..n] ~ N(1, 4); P(X[1] > mean(X) + 1)",
    "p ~ Beta(2, 3); X[1..n] ~ Bernoulli(p); Var(mean(X))",
]


def outcome(text):
    return solve(text.replace("; ", "\n"))[-1]


@pytest.mark.parametrize("text", QUESTIONS)
def test_a_formula_agrees_with_the_sequence_written_out(text):
    general, compared = outcome(text), 0
    assert general.status == "ok", general.message
    for n in range(1, 6):
        written_out = outcome(re.sub(r"\bn\b", str(n), text))
        if written_out.status == "ok":
            at_n = general.value.subs(dict.fromkeys(general.value.free_symbols, n))
            assert abs(sp.N(at_n.doit() - written_out.value, 30)) < 1e-25, f"at n = {n}"
            compared += 1
    assert compared >= 3


@pytest.mark.parametrize(
    "text",
    [
        "X[1..n] ~ N(0, 1); distribution(product(X))",
        "X[1..n] ~ N(0, 1); Cov(sum(X[1..k]), sum(X[1..m]))",
        "s ~ U(0, 1); X[1..n] ~ N(0, 1/s^2); E(sum(X))",
    ],
)
def test_what_no_rule_covers_gets_no_value(text):
    result = outcome(text)
    assert result.status in ("unsolved", "undefined") and "fault of its own" not in result.message


def test_the_law_of_an_extreme_on_the_whole_line_states_its_range():
    (result,) = solve("X[1..n] ~ Cauchy(0, 1)\npdf(max(X), y)")
    assert "(arctan x)/π, −∞ < x < ∞" in result.answer.render()
