"""Grouped counts, rows, improper priors and the marginal likelihood, against scipy and against one another."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import symprob as s
from symprob import MLE, E, marginal_likelihood, observe, rv, solve
from symprob.derivation.steps import Derived

a, b, q = sp.symbols("a b q")


@pytest.mark.parametrize(
    ("law", "reference"),
    [
        (s.Normal(a, b), stats.norm(3, 2)),
        (s.Gamma(a, scale=b), stats.gamma(3, scale=2)),
        (s.Poisson(a + b), stats.poisson(5)),
        (s.Binomial(8, b / (a + b)), stats.binom(8, 0.4)),
    ],
)
def test_a_class_counts_by_its_probability(law, reference):
    X = rv("X", law)
    seen = observe(X, {X <= 2: 3, (X > 2) & (X <= 4): 5, (X > 4) & (X <= 5): 0, X > 5: 2})
    chances = np.diff([0, *reference.cdf([2, 4, 5]), 1])
    found = s.loglikelihood(a, b, given=seen).value.subs({a: 3, b: 2})
    assert float(found) == pytest.approx(np.log(chances) @ [3, 5, 0, 2])


def test_a_grouped_normal_fit_is_that_of_scipy():
    X = rv("X", s.Normal(a, b))
    seen = observe(X, {X <= 1: 11, (X > 1) & (X <= 2): 36, (X > 2) & (X <= 4): 39, X > 4: 14})
    data = stats.CensoredData(left=[1] * 11, right=[4] * 14, interval=[(1, 2)] * 36 + [(2, 4)] * 39)
    assert [*map(float, MLE(a, b, given=seen).decimal())] == pytest.approx(stats.norm.fit(data), rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_rows_give_the_shares_that_naive_bayes_uses(seed):
    rows = np.random.default_rng(seed).integers(0, 2, (40, 2))
    Y = rv("Y", s.Bernoulli(q))
    X = rv("X", s.Bernoulli(s.choice(Y == 1, a, b)))
    classes = [rows[rows[:, 0] == label, 1] for label in (1, 0)]
    shares = [Fraction(int(column.sum()), len(column)) for column in (rows[:, 0], *classes)]
    assert list(MLE(q, a, b, given=observe((Y, X), rows)).value) == shares
    assert list(MLE(q, a, b, given=observe((X, Y), rows[:, ::-1])).value) == shares


def test_a_flat_prior_gives_the_normalised_likelihood():
    rate = rv("rate", s.Flat())
    data = [2, 0, 5]
    totals = [integrate.quad(lambda t, k=k: t**k * stats.poisson(t).pmf(data).prod(), 0, 40)[0] for k in (0, 1)]
    assert float(E(rate, given=observe(rv("X", s.Poisson(rate)), data))) == pytest.approx(totals[1] / totals[0])


def test_the_marginal_likelihood_of_normal_readings_is_their_joint_density():
    X = rv("X", s.Normal(rv("mu", s.Normal(1, 2)), 3))
    data = [4, -1, 2]
    expected = stats.multivariate_normal([1] * 3, 9 * np.eye(3) + 4).pdf(data)
    assert float(marginal_likelihood(given=observe(X, data))) == pytest.approx(expected)


@pytest.mark.parametrize(
    "worksheet",
    [
        "X ~ Exponential(l)\nobserve X = {X <= 1: 5, 1 < X <= 2: 7, X > 2: 3}\nMLE(l)",
        "Y ~ Bernoulli(q)\nX ~ Poisson(l*(1 + Y))\nobserve (Y, X) = [(0, 2), (1, 3), (1, 6)]\nMLE(l)",
        "mu ~ Flat()\nX ~ Normal(mu, 1)\nobserve X = [1, 2]\nE(mu)",
        "X ~ Normal(mu, sigma)\njeffreys(mu, sigma)",
        "mu ~ Normal(0, 1)\nX ~ Normal(mu, 1)\nobserve X = 2\nmarginal_likelihood()",
    ],
)
def test_the_checker_accepts_the_answer_and_refutes_its_double(worksheet):
    (result,) = solve(worksheet)
    assert result.answer.check()
    assert replace(result.answer, derived=Derived(2 * result.answer.derived.value)).check().status == "refuted"


@pytest.mark.parametrize(
    ("statement", "status", "words"),
    [
        ("observe X = {X^2 < 2: 3}", "invalid", "not a class"),
        ("observe X = {Y > 0: 3}", "invalid", "not a class"),
        ("observe X = {3 < X < 2: 3}", "invalid", "lower end"),
        ("observe X = {X > 1: 0}", "invalid", "empty"),
        ("observe (Y, X) = [(1, 2, 3)]", "invalid", "one value for each"),
        ("observe (Y, X) = [> 2]", "invalid", "one value for each"),
        ("observe (Y, W) = [(1, 2)]", "unsolved", "leave out X"),
        ("V ~ Poisson(X)\nobserve (X, V) = [(1, 2)]", "unsolved", "in range"),
        ("t ~ Improper(u, u, -1 < u < 1)", "invalid", "negative"),
        ("marginal_likelihood()", "invalid", "observe"),
        ("E()", "invalid", "does not belong"),
    ],
)
def test_faulty_data_are_refused(statement, status, words):
    (result,) = solve(f"Y ~ Bernoulli(q)\nX ~ Normal(Y, 1)\nW ~ Normal(X, 1)\n{statement}")
    assert result.status == status
    assert words in result.message
