"""The working says what a lecturer would, and a missing maximum is explained."""

import pytest
import sympy as sp

import symprob
from symprob import MAP, MLE, Bernoulli, Binomial, Normal, Unsolved, known, observe, rv

TOSSES = [1, 1, 1, 0, 0, 1, 1, 1, 0, 1]


def assert_in_order(answer, *pieces):
    text = " ".join(answer.render().split())
    for piece in pieces:
        assert piece in text
        text = text[text.index(piece) :]


def test_the_coin():
    theta = sp.Symbol("theta")
    assert_in_order(
        MLE(theta, given=observe(rv("X", Bernoulli(theta)), TOSSES)),
        "θ⁷(1 − θ)³",
        "7 ln θ + 3 ln(1 − θ)",
        "7/θ − 3/(1 − θ) = (7 − 10θ)/(θ(1 − θ))",
        "positive below it and negative above it",
        "θ̂ = 7/10",
    )


def test_the_coin_with_a_normal_prior():
    theta = rv("theta", Normal(0.5, 0.1))
    answer = MAP(theta, given=observe(rv("X", Bernoulli(theta)), TOSSES))
    assert_in_order(
        answer,
        "Bayes' rule",
        "drops out",
        "e^(−50(θ − 1/2)²)",
        "7/θ − 3/(1 − θ) − 100(θ − 1/2) = 0",
        "100θ³ − 150θ² + 40θ + 7 = 0",
        "in (0, 1)",
    )
    assert answer.decimal(16) == "0.5576914710266109" and "CRootOf" not in answer.render()


@pytest.mark.parametrize(
    ("worksheet", "reason"),
    [
        ("assume 0 < p < 1/2\nX ~ Bernoulli(p)\nobserve X = [1, 1, 0]\nMLE(p)", "not in its range"),
        ("X ~ Uniform(t, t + 1)\nobserve X = [0, 2]\nMLE(t)", "impossible"),
        ("p ~ Beta(1/2, 1/2)\nX ~ Bernoulli(p)\nobserve X = [0]\nMAP(p)", "without bound"),
        ("Y[i] ~ Bernoulli(1/(1 + exp(-a - b*i))) for i in 1..4\nobserve Y = [0, 0, 1, 1]\nMLE(a, b)", "separated"),
    ],
)
def test_no_maximum_comes_with_its_reason(worksheet, reason):
    (result,) = symprob.solve(worksheet)
    assert result.status == "undefined" and reason in result.message


def test_a_local_maximum_is_not_passed_off_as_the_answer():
    a, b = sp.symbols("a b")
    evidence = [observe(rv("X", symprob.Cauchy(a, 1)), [0, 7]), observe(rv("Y", symprob.Cauchy(a * b, 1)), [1, 4, 9])]
    with pytest.raises(Unsolved):
        MLE(a, b, given=[*evidence, observe(rv("Z", symprob.Logistic(b, 1)), [2, 3])])


def test_a_total_over_the_sample_keeps_to_the_range_of_the_data():
    """Every x exceeds 2, so Σ ln x exceeds n ln 2, and only the range of θ can fail."""
    (result,) = symprob.solve("assume t > 1\nX ~ Density(x, t*2^t/x^(t + 1), x > 2)\nobserve X = sample(n)\nMLE(t)")
    (_, condition), _ = result.answer.value.args
    assert isinstance(condition, sp.Lt | sp.Gt)
    assert "Suppose that n + n ln 2 > ∑_{i=1}^n ln x_i, so that" in result.answer.render()


def test_a_proviso_leaves_out_the_data_at_which_the_estimate_divides_by_zero():
    """The estimate 1/x̄ exceeds 1 just when x̄ is strictly between 0 and 1."""
    (result,) = symprob.solve("assume t > 1\nX ~ Poisson(1/t)\nobserve X = sample(n)\nMLE(t)")
    (_, condition), _ = result.answer.value.args
    assert not condition.has(sp.Le, sp.Ge) and "Suppose that 0 < x̄ < 1" in result.answer.render()


def test_the_answer_keeps_a_proviso_that_the_working_supposed():
    p = sp.Symbol("p")
    m = sp.Symbol("m")
    counts = [known(m), observe(rv("X", Binomial(m, p)), [3, 5])]
    assert_in_order(MLE(p, given=counts), "Suppose that m ≥ 5", "Answer", "4/m, provided that m ≥ 5")
