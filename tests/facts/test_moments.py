"""Facts about moments, bounds and claims, against joint tables that are worked out in plain fractions."""

import operator
import random
from fractions import Fraction
from itertools import product

import pytest
import sympy as sp
from scipy import stats

import symprob
from symprob import Any, Binomial, Cov, E, Expectation, P, Probability, Unsolved, Var, chebyshev, follows, markov, rv
from symprob.checking import check
from tests.checking.corruption import corrupted

SIGNS = (operator.lt, operator.le, operator.gt, operator.ge)


def random_table(generator, points):
    weights = [generator.randint(1, 6) for _ in points]
    return {point: Fraction(weight, sum(weights)) for point, weight in zip(points, weights, strict=True)}


def mean(table, function):
    return sum(chance * function(*point) for point, chance in table.items())


@pytest.mark.parametrize("seed", range(4))
def test_five_means_fix_every_quadratic_moment(seed):
    generator = random.Random(seed)
    table = random_table(generator, list(product((-1, 0, 2), (1, 3))))
    X, Y = symprob.variables("X Y")
    stated = [lambda x, y: x + y, lambda x, y: x - y, lambda x, y: x**2, lambda x, y: (x + y) ** 2, lambda x, y: x * y]
    facts = [Expectation(function(X, Y)) == mean(table, function) for function in stated]
    a, b = generator.randint(1, 5), generator.randint(-5, -1)
    first, second = mean(table, lambda x, y: a * x + b * y), mean(table, lambda x, y: y)
    assert Var(a * X + b * Y, given=facts) == mean(table, lambda x, y: (a * x + b * y - first) ** 2)
    assert Cov(a * X + b * Y, Y, given=facts) == mean(table, lambda x, y: (a * x + b * y - first) * (y - second))


def test_a_formula_in_n_agrees_with_short_samples_from_a_law_with_those_moments():
    table, n = {(0,): Fraction(1, 2), (1,): Fraction(1, 3), (4,): Fraction(1, 6)}, sp.Symbol("n")
    X = rv("X", Any(), n)
    facts = [Expectation(X[1] ** k) == mean(table, lambda x, k=k: x**k) for k in (1, 2, 3)]
    formula = E(X.sum() ** 3, given=facts).value
    for size in range(1, 6):
        samples = product(table, repeat=size)
        wanted = sum(sp.prod(table[x] for x in sample) * sum(x for (x,) in sample) ** 3 for sample in samples)
        assert formula.subs(n, size) == wanted


@pytest.mark.parametrize(
    "worksheet",
    [
        "variables X, Y; Var(X) = 2; Var(X + Y)",
        "variables X; E(X) = 1; P(X > 0)",
        "variables X; E(X) = 1; markov(X >= 2)",
        "variables X; E(X^2) = 13; Var(X) = 4; E(X)",
        "variables X; Z ~ Normal(0, 1); Var(X) = 1; Var(X + Z)",
        "X, Y ~ Normal(0, 1); assume dependent(X, Y); Cov(X, Y) = 0; P(X < Y)",
        "X, Y ~ Normal(0, 1); assume dependent(X, Y); Cov(X, Y) = 0; independent(X, Y)",
        "X, Y ~ Normal(0, 1); assume dependent(X, Y); Z ~ Normal(X, 1); Cov(Z, Y)",
        "variables X, Y; E(Y) = 1; E(Y | X)",
        "X, Y ~ Uniform(0, 1); assume dependent(X, Y); E(Y | X)",
        "X, Y ~ Uniform(0, 1); assume dependent(X, Y); mutual_information(X, Y)",
        "X ~ Any(mean = 1); E(X/X)",
        "X, Y ~ Uniform(0, 1); assume dependent(X, Y); Corr(X + Y, X)",
        "X[1..3] ~ Normal(mu, 1); assume dependent(X[1], X[2]); MLE(mu | X)",
        "X[1..3] ~ Normal(mu, 1); assume dependent(X[2], X[3]); sufficient(mean(X), mu)",
        "variables X; E(X) = 0; D[1..inf] ~ Die(6); E(X*first(D = 6))",
        "X[1..n] ~ Any(mean = 0, variance = 1); Var(sample_variance(X))",
    ],
)
def test_what_the_facts_leave_open_is_unsolved(worksheet):
    assert [result.status for result in symprob.solve(worksheet.replace("; ", "\n"))] == ["unsolved"]


def test_an_open_moment_is_named():
    X = rv("X", Any(mean=0, variance=1))
    with pytest.raises(Unsolved, match=r"E\(X⁴\)"):
        Var(X**2)


@pytest.mark.parametrize(("low", "high"), [(1, 9), (2, 7), (4, 5), (6, 9)])
def test_bounds_are_on_the_right_side_of_the_true_probability(low, high):
    X, law = rv("X", Binomial(12, Fraction(1, 3))), stats.binom(12, 1 / 3)
    inside = law.cdf(high - 1) - law.cdf(low)
    assert float(chebyshev((low < X) & (high > X))) <= inside
    assert float(chebyshev((low >= X) | (high <= X))) >= 1 - inside
    assert float(markov(high <= X)) >= law.sf(high - 1)


@pytest.mark.parametrize(
    ("approx", "wanted"),
    [
        ("normal", stats.norm(6, 5.4**0.5).cdf(8) - stats.norm(6, 5.4**0.5).cdf(3)),
        ("corrected", stats.norm(6, 5.4**0.5).cdf(8.5) - stats.norm(6, 5.4**0.5).cdf(3.5)),
        ("poisson", stats.poisson(6).cdf(8) - stats.poisson(6).cdf(3)),
    ],
)
def test_an_approximation_agrees_with_scipy_and_a_wrong_one_is_refuted(approx, wanted):
    X = rv("X", Binomial(60, Fraction(1, 10)))
    answer = P((X > 3) & (X <= 8), approx=approx)
    assert float(answer) == pytest.approx(wanted)
    assert check(corrupted(answer)).status == "refuted"


@pytest.mark.parametrize("seed", range(12))
def test_a_claim_follows_just_when_no_table_breaks_it(seed):
    generator, (A, B) = random.Random(seed), symprob.events("A B")
    events = [(A, {2, 3}), (B, {1, 3}), (~A, {0, 1}), (~B, {0, 2}), (A | B, {1, 2, 3})]

    def comparison():
        (event, inside), (other, beside), (given, within) = generator.sample(events, 3)
        sign = generator.choice(SIGNS)

        def holds(weights):
            both, below, right = (sum(weights[k] for k in some) for some in (inside & within, within, beside))
            return sign(both * sum(weights), right * below) if below else None

        return sign(Probability(event, given=given), Probability(other)), holds

    outcomes = set()
    while not outcomes:
        (fact, is_met), (claim, is_true) = comparison(), comparison()
        outcomes = {is_true(weights) for weights in product((0, 1, 2, 5, 20), repeat=4) if is_met(weights)} - {None}
    assert bool(follows(claim, given=fact)) == all(outcomes)


def test_the_checker_refutes_a_wrong_moment_and_a_false_claim():
    X, Y = symprob.variables("X Y")
    facts = [symprob.Variance(X) == 2, symprob.Variance(X + Y) == 9, symprob.Variance(Y) == 3]
    assert check(corrupted(Cov(X, Y, given=facts))).status == "refuted"
    A, B = symprob.events("A B")
    assert check(corrupted(follows(Probability(A) <= Probability(B)))).status == "refuted"
