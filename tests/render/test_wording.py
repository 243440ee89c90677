"""What a sheet says, and what it does not say twice."""

import pytest

from tests.render.sheets import rendered

COIN = "X ~ Bernoulli(theta)\nobserve X = [1, 1, 0]\n"


def text(worksheet, **options):
    return " ".join(rendered(worksheet, "text", **options).split())


@pytest.mark.parametrize(
    ("worksheet", "english", "chinese"),
    [
        ("assume integer n, t", "Let n and t be integers.", "设 n 与 t 为整数。"),
        ("unknown c", "Let c be a constant, to be found.", "设 c 为待定常数。"),
        ("U ~ {a, b}", "equally likely to take any value in {a, b}", "等可能地取 {a, b}"),
        ("X ~ Normal(0, variance = 2)", "Normal(0, variance = 2)", "X ~ N(0, 2)"),
        ("X ~ Normal(m, 2s)", "Normal(m, 2s)", "X ~ N(m, (2s)²)"),
        ("X ~ Normal(sd = 2, mean = 1)", "Normal(sd = 2, mean = 1)", "X ~ N(标准差 = 2, 均值 = 1)"),
        ("X ~ Exponential(mean = 2)", "Exponential(mean = 2)", "X ~ Exp(均值 = 2)"),
        ("B ~ Bernoulli(p)", "Bernoulli(p)", "B ~ B(1, p)"),
        ("X ~ ChiSquared(3)", "ChiSquared(3)", "X ~ χ²(3)"),
        ("X, Y ~ Draw({a: 2, b: 1})", "Let X and Y be drawn at random, without", "从 {a: 2, b: 1} 中不放回地"),
        ("(X, Y) ~ Uniform((x, y), 0 < x < y < 1)", "on {(x, y): 0 < x < y < 1}", "上服从均匀分布"),
        ("B ~ Die(2)\nX ~ Normal(if B = 1 then 3 else 0, if B = 1 then 2 else 1)", "Normal(3, 2) if", "N(3, 2²) 当"),
        ("X ~ Bernoulli(p)\nobserve X = {1: 3, 0: 2}", "frequency 3 2", "频数 3 2"),
        (COIN + "MLE(theta)", "the log-likelihood for 0 < θ < 1", "得对数似然函数"),
        ("X, Y ~ Die(2)\npmf(X | Y = 1)", "of X given Y = 1", "求在 Y = 1 的条件下 X 的分布律"),
    ],
)
def test_premises_and_questions_are_sentences(worksheet, english, chinese):
    assert english in text(worksheet)
    assert chinese in text(worksheet, lang="zh")


@pytest.mark.parametrize(
    ("worksheet", "line"),
    [
        ("events A, B\nP(A) = 0.3\nP(B | A) = 20%\nP(A and B)", "= 0.3 × 0.2 = 0.06"),
        ("events A, B\nP(A) = 3/10\nP(B | A) = 1/5\nP(A and B)", "= 3/10 × 1/5 = 3/50"),
        ("Z ~ Normal(0, 1)\nP(Z < 1.96)", "Answer. P(Z < 1.96) = Φ(1.96) ≈ 0.975002"),
        ("X, Y ~ Normal(0, 1)\ndistribution(X + Y)", "Answer. X + Y ~ Normal(0, variance = 2)"),
        (COIN + "MLE(theta)", "(P(X = 1))²P(X = 0) = θ²(1 − θ)"),
        (COIN + "MLE(theta)\nMLE(theta^2)", "1. As in Question 1, θ̂ = 2/3 2. By the invariance"),
        ("K ~ Poisson(2)\ndistribution(2K)", "On the integers, the mass function of 2K is p(k) = ⎧"),
        ("X ~ Uniform(0, 1)\ndistribution(X^2 + X)", "The density of X² + X is f(z) = ⎧ 1/√(4z + 1)"),
        ("D[1..5] ~ Die(6)\nR = D mod 4\nE(sum(R))", "E(R₁)"),
        ("X ~ Uniform(0, 1)\npdf(2X, y)", "⎧ 1/2 if 0 ≤ y ≤ 2 ⎩ 0 otherwise"),
    ],
)
def test_working_is_written_as_books_write_it(worksheet, line):
    assert line in text(worksheet)


def test_an_error_spells_a_family_as_the_worksheet_does():
    assert "Uniform(2, 1) 不是分布" in text("X ~ Uniform(2, 1)", lang="zh")


@pytest.mark.parametrize(
    ("question", "printed"),
    [("E(X^3Y)", "E(X³ Y)"), ("E(X**3 + 1e-3)", "E(X³ + 1e-3)"), ("E(Y^2.5*X^(1 + 2))", "E(Y^2.5 · X^(1 + 2))")],
)
def test_a_question_with_no_answer_is_put_as_it_was_asked(question, printed):
    assert f"Find {printed}. Undefined." in text(f"X ~ Cauchy(0, 1)\nY ~ Die(2)\n{question}")


def test_a_table_is_shown_once_with_or_without_steps():
    worksheet = "X, Y ~ Draw({white: 1, red: 2})\npmf(X, Y)"
    assert [text(worksheet, steps=steps).count("total") for steps in ("full", "brief", "none")] == [2, 2, 2]


def test_a_step_does_not_just_repeat_the_one_before():
    assert text("unknown c\nX ~ Density(x, c*x, 0 < x < 1)\nc").count("c = 2") == 2
