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
        ("X ~ Normal(0, variance = 2)", "N(0, 2)", "X ~ N(0, 2)"),
        ("X ~ Normal(m, 2s)", "N(m, (2s)²)", "X ~ N(m, (2s)²)"),
        ("X ~ Normal(sd = 2, mean = 1)", "N(1, 2²)", "X ~ N(1, 2²)"),
        ("X ~ Exponential(mean = 2)", "exponential with mean 2", "X 服从均值为 2 的指数分布"),
        ("X ~ Gamma(rate = 3, shape = 2)", "with shape 2 and rate 3", "形状参数为 2、速率参数为 3 的伽马分布"),
        ("X ~ Die(6)", "any value in {1, 2, …, 6}", "等可能地取 {1, 2, …, 6}"),
        ("X, Y ~ Die(2)\nCorr(X, X + Y)", "√(Var(X) Var(X + Y))", "ρ(X, X + Y) = Cov(X, X + Y)/√(D(X)D(X + Y))"),
        ("D ~ Die(2)\nVar(D)", "Find Var(D).", "求 Var(D)。"),
        ("events A, B\nassume disjoint(A, B)", "mutually exclusive", "A 与 B 互不相容"),
        ("events A\nP(A) = 1/2\n(P(A) > 0.7)", "Answer. It is false that P(A) > 0.7.", "P(A) > 0.7 不成立。"),
        (
            "X ~ Density(x, if x < 1 then x else 2 - x, 0 < x < 2)",
            "x if 0 < x < 1 ⎨ 2 − x if 1 ≤ x < 2",
            "当 1 ≤ x < 2 时",
        ),
        ("B ~ Bernoulli(p)", "Bernoulli(p)", "B ~ B(1, p)"),
        ("X ~ ChiSquared(3)", "χ²(3)", "X ~ χ²(3)"),
        (
            "X, Y ~ Draw({a: 2, b: 1})",
            "Let X and Y be drawn at random, without",
            "从 3 个物品（a 2 个，b 1 个）中不放回地",
        ),
        ("(X, Y) ~ Uniform((x, y), 0 < x < y < 1)", "on {(x, y): 0 < x < y < 1}", "上服从均匀分布"),
        ("B ~ Die(2)\nX ~ Normal(if B = 1 then 3 else 0, if B = 1 then 2 else 1)", "N(3, 2²) if", "N(3, 2²) 当"),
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
        ("X, Y ~ Normal(0, 1)\ndistribution(X + Y)", "Answer. X + Y ~ N(0, 2)"),
        (COIN + "MLE(theta)", "(P(X = 1))²P(X = 0) = θ²(1 − θ)"),
        (COIN + "MLE(theta)\nMLE(theta^2)", "1. From Question 1, θ̂ = 2/3 2. By the invariance"),
        ("K ~ Poisson(2)\ndistribution(2K)", "On the integers, the mass function of 2K is p(k) = ⎧"),
        ("X ~ Uniform(0, 1)\ndistribution(X^2 + X)", "(z) = ⎧ 1/√(4z + 1)"),
        ("X ~ Exponential(1)\nquantile(X, 1/2)", "Answer. F_X⁻¹(1/2) = ln 2"),
        ("X[1..4] ~ Die(2)\nE(mean(X))", "Write X̄ = 1/4 · ∑_{i=1}^4 X_i Question 1. Find E(X̄)."),
        ("X[1..4] ~ Die(2)\nE(mean(X[1..3]))", "Find E(1/3 · ∑_{i=1}^3 X_i)."),
        ("X ~ Uniform(a, b)\nE(X)", "Answer. E(X) = (a + b)/2"),
        ("B[1..3] ~ Die(4)\nE(distinct(B))", "Let X be the number of different values that B_i takes, for 1 ≤ i ≤ 3."),
        ("X[1..3] ~ Die(2)\nE(sum(X/sum(X)))", "Find E(∑_{i=1}^3 X_i/(∑_{j=1}^3 X_j))."),
        ("X ~ Normal(m, s)\nobserve X = [1, 5]\nMLE(m, s^2)", "Answer. m̂_MLE = 3, ŝ_MLE² = 4"),
        ("X ~ Binomial(15, 0.3)\nP(X <= 2)", "Answer. P(X ≤ 2) ≈ 0.126828"),
        ("D[1..5] ~ Die(6)\nR = D mod 4\nE(sum(R))", "E(R₁)"),
        ("X ~ Uniform(0, 1)\npdf(2X, y)", "⎧ 1/2 if 0 < y < 2 ⎩ 0 otherwise"),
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


@pytest.mark.parametrize(
    ("declarations", "statement"),
    [
        ("X ~ Die(2)\nY ~ Geometric(1/2)", "The variables X and Y are independent. The geometric distribution here"),
        ("X, Y ~ Draw(1..3)\nZ ~ Die(2)", "The variables (X, Y) and Z are independent."),
        ("L ~ Die(2)\nX, Y ~ Poisson(L)", "Given L, the variables X and Y are independent."),
        ("X ~ Die(2)\nY ~ Die(X)\nZ ~ Die(Y)", "Each variable depends on the earlier ones only through"),
    ],
)
@pytest.mark.parametrize("questions_only", [False, True])
def test_the_model_is_stated_once_before_the_questions(declarations, statement, questions_only):
    model, questions = text(f"{declarations}\nE(X)\nE(X + Y)", questions_only=questions_only).split("Question 1.", 1)
    assert statement in model
    assert statement not in questions


def test_a_later_question_recalls_only_the_results_that_it_needs():
    _, _, variance, deviation = text("X ~ Density(x, 3/4*x*(2 - x), 0 < x < 2)\nE(X)\nVar(X)\nSD(X)").split("Find")
    assert "From Question 1, E(X) = 1 2." in variance
    assert "1. From Question 2, Var(X) = 1/5 2." in deviation


def test_a_result_is_not_recalled_for_another_variable_with_its_letter():
    assert "From Question" not in text("X[1..2] ~ Exp(1/2)\nT = min(X)\nE(T)\nT1 ~ Exp(1)\nE(T1^2 + T1)")


@pytest.mark.parametrize(
    ("worksheet", "line"),
    [
        ("X[1..50] ~ Poisson(1/10)\nP(max(X) = 0)", "= (e^(−1/10))⁵⁰ − 0 = e⁻⁵"),
        ("X[1..3] ~ Poisson(1)\nE(max(X))", "(Γ(k + 1, 1)/k! − e⁻¹/k!)³"),
        ("X ~ {1: 1/2, -1: 1/2}\nY ~ Poisson(2)\nP(X*Y = k)", "if k > 0 ⎩ 2^(−k) e⁻²/(2 · (−k)!)"),
        ("X ~ N(5, 20^2)\nY ~ B(3, P(abs(X) > 30))\nP(Y >= 1)", "P(Y ≥ 1) ≈ 1 − (1 − 0.14571)³ ≈ 0.3765"),
        ("X ~ Geometric(0.4)\nY ~ Geometric(0.5)\nE(min(X, Y))", "L ~ Geometric(0.7)"),
        ("F[1..8] ~ Die(6)\nE(distinct(F))", "Answer. E(X) = 6 × (1 − (5/6)⁸) ≈ 4.60459"),
        ("X ~ Binomial(600, 0.004)\nP(X > 3, approx = poisson)", "is approximately 0.221277"),
        ("X ~ N(1010, 8^2)\nP(X > 1020 | X > 1000)", "= (1 − Φ(1.25))/Φ(1.25) ≈ 0.118130"),
        ("X ~ N(1010, 8^2)\nquantile(X, 0.9)", "8 × 1.28155 ≈ 1020.25"),
        ("unknown m, s\nX ~ N(m, s^2)\nP(X < 20) = 0.1\nP(X > 35) = 0.05\ns", "15/s = z_0.05 + z_0.1 ≈ 2.9264"),
        ("X ~ Poisson(1)\nY ~ Poisson(3)\nP(X + Y < 2)\nP(X = 2 | X + Y = 6)", "From Question 1, X + Y ~ Poisson(4)"),
        ("C ~ Die(2)\nX ~ Poisson(if C = 1 then 2 else 5)\nE(X)", "X | C ~ ⎧ Poisson(2) if C = 1"),
        ("X ~ Density(x, 4x*exp(-2x), x > 0)\nmgf(X, t)", "xe^(−(2 − t)x) dx"),
        ("X, Y ~ Exp(2)\npdf((X + Y, X/(X + Y)), (u, v))", "That is, u > 0 and 0 < v < 1"),
    ],
)
def test_working_and_answers_have_the_forms_that_books_give(worksheet, line):
    assert line in text(worksheet)


def test_an_answer_does_not_repeat_the_cases_of_the_last_step():
    assert text("X ~ Uniform(0, 1)\npdf(-log(X), y)").count("⎧ e^(−y)") == 1


def test_a_long_fraction_is_left_to_the_bare_answer():
    worksheet = "X ~ Binomial(15, 0.3)\nP(X <= 2)"
    assert ["126827714622763" in text(worksheet, steps=steps) for steps in ("full", "none")] == [False, True]


@pytest.mark.parametrize(
    ("worksheet", "line"),
    [
        ("t ~ {1: 0.5, 2: 0.3, 3: 0.2}\nX ~ Poisson(t)\nposterior(t | X = 2)", "12e/(18 + 5e² + 12e) ≈ 0.3725"),
        ("m ~ Normal(50, 4)\nX ~ Normal(m, 6)\nobserve X = [55, 58, 49, 54]\nposterior(m)", "~ N(52.56, 5.76)"),
        ("events A, B\nP(A and B) = 0.45\nP(not (A and B))", "complements, P((A ∩ B)ᶜ) = 1 − P(A ∩ B)"),
        ("events A, B\nP(A and B) = 0.45\nP(not A or not B)", "De Morgan"),
        ("X ~ Uniform(0, 2)\ncdf(X, x)", "1 if x ≥ 2"),
        ("K ~ Uniform(-3, 7)\nP(K^2 >= 4)", "−3 < k < 7"),
        ("X ~ Normal(80, variance = 48)\nP(X > 89.5)", "(89.5 − 80)/√48"),
        ("X ~ Normal(80, variance = 48)\nP(X > 89.5)", "Φ(1.3712)"),
        ("X ~ Normal(0, 1)\nP(-1.5 < X < 2)", "0.93319 + 0.97725 − 1"),
        ("X ~ Normal(m, abs(a)*s)\nVar(X)", "Var(X) = a²s²"),
        ("X ~ Exponential(mean = 200)\nVar(X)", "Var(X) = 200² = 40000"),
        ("X ~ Binomial(3, 0.4)\npgf(X, s)", "G_X(s) = (0.4s + 0.6)³"),
        ("X ~ Binomial(600, 1/250)\nP(X = 2, approx = poisson)", "2.88e^(−2.4)"),
        ("X[1..n] ~ Bernoulli(0.35)\nVar(mean(X))", "Answer. Var(X̄) = 0.2275/n"),
        ("X ~ Density(x, 3x^2/8, 0 < x < 2)\nP(X < 1.5)\nP(X > 0.5 | X < 1.5)", "0.40625/0.421875"),
        ("X ~ Poisson(m)\nobserve X = [12, 15, 11, 14, 15]\nMLE(P(X = 0))", "P̂_MLE(X = 0) = e^(−13.4)"),
        ("X[1..5] ~ Uniform(0, 1)\nT = min(X)\npdf(T, t)", "5(1 − t)⁴"),
        ("X ~ Uniform(0.0, 1.723)\ncdf(X, x)", "x/1.723"),
        ("X ~ Bernoulli(0.3)\nVar(X)", "Var(X) = p(1 − p)"),
        ("unknown p\nX ~ Binomial(2, p)\nP(X >= 1) = 7/16\nE(X)", "p = 7/4 does not satisfy 0 ≤ p ≤ 1"),
        ("X, Y ~ Die(6)\nP(X = 6 or Y = 6 | X + Y >= 9)", "X = 6 or Y = 6 contains 7"),
    ],
)
def test_numbers_and_ranges_are_written_as_in_a_book(worksheet, line):
    assert line in text(worksheet)


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        ("X ~ {1000 + 1/12345701: 1/3, 1001: 2/3}\nVar(X)", "≈ 1001334.00005 − 1000.66666669²"),
        ("G ~ Geometric(10^-9)\nP(G > 10^9)", "1 − (1 − 1/1000000000)^k"),
        ("X, Y ~ Die(5)\nP(X + Y is even)", "{X + Y is even} contains"),
        ("T ~ t(k)\nobserve T = [-3, 0.2, 0.5, 5, -0.7]\nMOM(k)", "Γ(3/2)Γ(k/2 − 1)"),
    ],
)
def test_a_line_of_working_reads_true_as_it_is_printed(worksheet, expected):
    assert expected in text(worksheet)


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        ("assume integer n\nassume n >= 1\nX ~ Uniform(-1, 2)\nP(X^n > 0)", "For n even,"),
        ("assume integer n\nassume n >= 1\nX ~ Uniform(-1, 2)\nP(X^n > 0)", "For n odd,"),
        ("X ~ Die(6)\nindependent(X > 2, X mod 2 = 0)", "{X > 2} and {X is even} are independent"),
        ("X ~ Uniform(0, 4)\nP(X mod 2 > 0)", "P(X mod 2 > 0) = 1"),
    ],
)
def test_parity_is_put_in_words_that_suit_the_sentence(worksheet, expected):
    assert expected in text(worksheet)
