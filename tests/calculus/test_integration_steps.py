"""The reasons that the steps of an integral, and of Bayes' rule, give."""

import pytest
import sympy as sp
from sympy import erf, exp, oo

import symprob
from symprob.exact.assumptions import Assumptions
from symprob.exact.tidy import tidy
from symprob.inference.integral_steps import integral_with_steps

x, a = sp.Symbol("x", real=True), sp.Symbol("a", positive=True)


@pytest.mark.parametrize(
    ("body", "low", "high", "reasons"),
    [
        (x**2, 0, 1, ["antiderivative"]),
        (x * exp(-x), 1, oo, ["parts"]),
        (x / (1 + x) ** 5, 1, oo, ["substitution"]),
        (1 / (x * (x + 1)), 1, oo, ["partial_fractions"]),
        (1 / x, 1, oo, ["unbounded"]),
        (x**3 * exp(-a * x), 0, oo, ["gamma"]),
        (x**2 * (a - x) ** 5, 0, a, ["substitution", "beta"]),
        (x**-a, 1, oo, ["case", "vanishing_power", "case", "diverges", "cases_together"]),
        (x / (1 + x**2), -oo, oo, ["diverges_there", "diverges_there", "both_infinities"]),
        (x**2 * exp(-(x**2) / 2) * erf(x), 0, oo, ["differentiated"]),
        (x * exp(-(x**2) / 2) * erf(x) ** 2, 0, oo, ["parts"]),
        (exp(-(x**2)) / (1 + x), 0, 1, ["stated"]),
    ],
    ids=str,
)
def test_an_integral_is_explained_by_its_method(body, low, high, reasons):
    steps = integral_with_steps(None, body, x, low, high, Assumptions()).steps
    assert [step.rule for step in steps[: len(reasons)]] == [f"integrals.{reason}" for reason in reasons]


def test_a_conjugate_posterior_is_read_from_its_kernel():
    (result,) = symprob.solve("theta ~ Beta(2, 2)\nX ~ Bernoulli(theta)\nobserve X = {1: 7, 0: 3}\nposterior(theta)")
    assert [step.rule for step in result.answer.steps[-3:]] == ["bayes.probabilities", "bayes.rule", "bayes.named"]
    assert "θ⁸(1 − θ)⁴" in result.answer.render()


def test_a_missing_mean_shows_its_divergence():
    (result,) = symprob.solve("X ~ StudentT(1)\nE(X)")
    assert result.error.status == "undefined"
    assert "[ln(x² + 1)/(2π)]₀^∞ = ∞" in result.error.message()


def test_a_falling_exponential_is_multiplied_into_a_sum_of_exponentials():
    assert tidy(a * (exp(3 * x) - 1) * exp(-5 * x)) == a * (exp(-2 * x) - exp(-5 * x))
