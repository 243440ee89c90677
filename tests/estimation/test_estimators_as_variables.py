"""An estimator's properties for any n are those of the sample written out, and wrong ones are refuted."""

from dataclasses import replace

import pytest
import sympy as sp

from symprob import solve
from symprob.checking import QUICK, check
from symprob.derivation.steps import Derived

MODELS = {
    "Uniform(0, t)": ["bias(MLE(t), t)", "MSE(MOM(t), t)"],
    "Bernoulli(t)": ["MSE(MLE(t), t)", "bias(MLE(t*(1 - t)), t*(1 - t))", "CRLB(t^2)"],
    "Normal(0, t)": ["MSE(MLE(t^2), t^2)", "CRLB(t)"],
}


def values(worksheet):
    return [result.answer.value for result in solve(worksheet)]


def at(value, **numbers):
    return value.subs({symbol: numbers[symbol.name] for symbol in value.free_symbols})


@pytest.mark.parametrize("law", MODELS)
def test_a_formula_in_n_is_the_answer_for_the_sample_written_out(law):
    questions, t = "\n".join(MODELS[law]), sp.Rational(1, 3)
    general = values(f"X[1..n] ~ {law}\n{questions}")
    for n in range(1, 6):
        listed = values(f"X[1..{n}] ~ {law}\n{questions}")
        assert [at(value, n=n, t=t) for value in general] == [at(value, t=t) for value in listed]


@pytest.mark.parametrize(
    ("worksheet", "wrong"),
    [
        ("X[1..n] ~ Poisson(t)\nCRLB(t^2)", lambda value: 2 * value),
        ("X[1..n] ~ Uniform(0, t)\nbias(max(X), t)", lambda value: 2 * value),
        ("X[1..3] ~ Normal(t, 1)\nsufficient(max(X), t)", sp.Not),
        ("X ~ Exponential(1)\nY ~ Exponential(3)\nKL(X, Y)", lambda value: value + 1),
    ],
)
def test_the_checker_tells_the_answer_from_a_wrong_one(worksheet, wrong):
    answer = solve(worksheet)[0].answer
    assert check(answer, QUICK)
    assert check(replace(answer, derived=Derived(wrong(answer.derived.value))), QUICK).status == "refuted"


def test_a_statistic_may_be_sufficient_only_for_one_observation():
    (condition,) = values("X[1..n] ~ Poisson(t)\nsufficient(X[1], t)")
    assert [at(condition, n=n) for n in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    "worksheet", ["X ~ Normal(0, 1)\nmutual_information(X, 2X)", "X[1..n] ~ Laplace(t, 1)\nMLE(t | X)"]
)
def test_an_infinite_information_and_an_estimator_with_many_values_are_unsolved(worksheet):
    assert solve(worksheet)[0].status == "unsolved"


def test_a_sample_that_is_also_in_the_evidence_is_not_dropped():
    assert solve("X[1..3] ~ Normal(mu, 1)\nMLE(mu | X, X[1] > 0)")[0].status == "unsolved"


def test_the_central_limit_theorem_needs_a_stated_variance():
    law, limit = solve("X[1..n] ~ Any(mean = mu)\nconsistent(mean(X), mu)\nlimit(P(mean(X) > mu), n)")
    assert (bool(law.value), limit.status) == (True, "unsolved")
