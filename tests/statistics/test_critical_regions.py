"""The check of a critical region, which must notice a critical value that is only a little off."""

import pytest
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking import QUICK
from symprob.checking.claims import check_against_model
from symprob.worksheet import solve

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COUNTS = [
    "X ~ Binomial(20, p); test(p = 0.3, 5%)",
    "X ~ Binomial(10, p); test(p = 0.1, 5%)",
    "X ~ Geometric(p); test(p >= 0.3, 5%)",
    "X[1..10] ~ Poisson(lambda); test(lambda = 1, 5%, against = 2)",
    "X ~ Bernoulli(p); observe X = sample(30); test(p >= 0.5, 5%)",
]
MEASUREMENTS = [
    "X[1..100] ~ N(mu, 0.01); test(mu = 500, 5%)",
    "X[1..n] ~ N(mu, 9); test(mu <= 10, 5%)",
    "X ~ N(mu, sigma^2); observe X = sample(12); test(mu = 3, 1%)",
    "X[1..12] ~ N(mu, sigma^2); test(sigma^2 = 4, 10%)",
    "X[1..12] ~ N(5, sigma^2); test(sigma^2 >= 4, 10%)",
    "X[1..8] ~ N(a, sigma^2); Y[1..6] ~ N(b, sigma^2); test(a <= b, 5%)",
    "X[1..8] ~ N(a, s^2); Y[1..6] ~ N(b, t^2); test(s = t, 10%)",
    "X ~ Exponential(lambda); observe X = sample(10); test(lambda = 1, 5%, against = 0.5)",
    "X[1..5] ~ Uniform(0, theta); test(theta >= 3, 5%)",
]


def answer_to(lines):
    return solve(lines.replace("; ", "\n"))[-1].answer


def status(answer, region):
    return check_against_model(answer.claim, region, QUICK).status


@pytest.mark.parametrize("lines", COUNTS + MEASUREMENTS)
def test_a_region_agrees_and_one_with_an_edge_moved_or_a_tail_left_out_is_refuted(lines):
    answer = answer_to(lines)
    region = answer.derived.value
    assert status(answer, region) == "agrees numerically"
    for part in region.atoms(Relational):
        moved = [part.rhs - 1, part.rhs + 1] if lines in COUNTS else [part.rhs * sp.Rational(101, 100)]
        for wrong in (*(part.func(part.lhs, bound) for bound in moved), part.negated):
            assert status(answer, region.xreplace({part: wrong})) == "refuted"
        if isinstance(region, sp.Or):
            assert status(answer, part) != "agrees numerically"


@pytest.mark.parametrize(
    "lines",
    [
        "X[1..16] ~ N(mu, 4); P(mean(X) > 5.6 | mu = 5)",
        "X[1..25] ~ N(mu, 16); unknown c; P(mean(X) > c | mu = 50) = 0.01; c",
        "X[1..9] ~ N(1, 4); Y[1..12] ~ N(0, 9); P(abs(mean(X) - mean(Y)) > 3)",
    ],
)
def test_a_quick_check_decides_the_errors_of_a_test_of_normal_means(lines):
    answer = answer_to(lines)
    assert status(answer, answer.derived.value) == "agrees numerically"
    assert status(answer, answer.derived.value * sp.Rational(6, 5)) == "refuted"


@pytest.mark.parametrize("model", ["X[1..16] ~ N(mu, 4)", "X ~ N(mu, sigma^2); observe X = [1.2, 3.4, 2.2, 5.1]"])
def test_a_width_agrees_and_one_that_is_a_little_off_is_refuted(model):
    answer = answer_to(f"{model}; width(mu, 95%)")
    assert status(answer, answer.derived.value) == "agrees numerically"
    assert status(answer, answer.derived.value * sp.Rational(101, 100)) == "refuted"
