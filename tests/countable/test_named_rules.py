"""The derivation names the rule that a teacher would use."""

import pytest

import symprob


def rules(worksheet):
    return [step.rule for step in symprob.solve(worksheet.replace(";", "\n"))[-1].answer.steps]


@pytest.mark.parametrize(
    ("worksheet", "rule"),
    [
        ("X, Y ~ Poisson(2); P(X + Y = 3)", "rules.poisson_sum"),
        ("X, Y ~ Exponential(2); E(3X - Y)", "rules.linearity"),
        ("X, Y ~ Geometric(p); E(X * Y)", "rules.product"),
        ("X, Y ~ Poisson(2); Var(X - Y)", "rules.variance_of_sum"),
        ("X, Y ~ Poisson(2); E(X | Y > 1)", "rules.irrelevant"),
        ("N ~ Poisson(2); X ~ Binomial(N, p); P(X = 1)", "rules.thinned_series"),
        ("N ~ Poisson(2); X ~ Binomial(N, p); independent(X, N - X)", "rules.splitting"),
        ("N ~ Poisson(2); X ~ Binomial(N, p); E(X | N = 4)", "rules.observed"),
        ("U ~ Uniform(0, 1); X ~ Poisson(U); Var(X)", "rules.total_variance"),
        ("C ~ Bernoulli(1/3); X ~ Poisson(C + 1); P(C = 1 | X = 0)", "finite.bayes"),
        ("X ~ Poisson(2); P(X > 1)", "countable.complement"),
        ("T ~ Geometric(p); P(T mod 2 = 0)", "series.geometric"),
        ("X ~ Poisson(2); E(X^3)", "series.exponential"),
        ("X ~ Binomial(n, p); E(X^3)", "series.binomial"),
        ("X ~ Mass(k, 1/(k(k + 1)), k >= 1); P(X > 9)", "series.telescoping"),
        ("T ~ Geometric(1/2); E(2^T)", "series.divergent"),
    ],
)
def test_the_rule_is_named(worksheet, rule):
    assert rule in rules(worksheet)


def test_a_long_sum_has_a_short_derivation():
    assert len(rules("X[1..2000] ~ Poisson(1/1000); P(sum(X) = 1)")) < 6


@pytest.mark.parametrize(
    "worksheet",
    [
        "N ~ Poisson(2)\nX ~ Binomial(N/2, 1/2)\nE(X)",
        "X ~ Geometric(1/2)\nquantile(tan(X), 0.9)",
        "X ~ CDF(x, if x < 0 then 0 else 1 - 1/(x - 1))\nP(X < 3)",
    ],
)
def test_no_value_is_given_where_a_method_would_not_hold(worksheet):
    (result,) = symprob.solve(worksheet)
    assert result.status in ("unsolved", "invalid")


def test_a_series_with_vast_factorials_is_refused():
    (result,) = symprob.solve("X ~ Binomial(10^7, 0.001)\npmf(X mod 3)")
    assert "too large" in result.message
