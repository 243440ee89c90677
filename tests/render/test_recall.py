"""A later part starts from what an earlier one found, and the model says only what the parts use."""

import pytest

from tests.render.test_wording import text

SUM = "X ~ Uniform(0, 2)\nY ~ Exponential(1)\nZ = X + Y\n"


def last_part(worksheet):
    return text(worksheet).split("Find")[-1]


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        (SUM + "pdf(Z, z)\nP(Z > 3)", "Use f_Z(z) from Question 1"),
        ("X ~ Density(x, 3/8*x^2, 0 < x < 2)\ncdf(X, x)\nP(1/2 < X < 1)", "F(1) − F(1/2)"),
        ("X[1..5] ~ Density(x, 2x, 0 < x < 1)\npdf(sorted(X)[3], y)\nP(max(X) > 0.9)", "F(0.9) = 0.9²"),
        ("X ~ Density(x, 2/x^3, x > 1)\nY = log(X)\npdf(Y, y)\nmedian(Y)", "Use f_Y(y) from Question 1"),
        ("X ~ Hypergeometric(10, 3, 3)\npmf(X)\nVar(X)", "13/10 − (9/10)²"),
        ("X ~ Poisson(2)\nY ~ Poisson(3)\ndistribution(X | X + Y = 6)\nE(X | X + Y = 6)", "1. From Question 1, X |"),
        ("p ~ {0.1: 0.5, 0.2: 0.5}\nX ~ Binomial(10, p)\nobserve X = 2\nposterior(p)\nMAP(p)", "2. The greatest"),
    ],
)
def test_a_later_part_starts_from_the_law_that_was_found(worksheet, expected):
    assert expected in last_part(worksheet)


@pytest.mark.parametrize("later", ["P(Z > 3, X > 1)", "P(Z > 3 | X > 1)", "E(X*Z)"])
def test_the_law_of_a_quantity_is_not_used_beside_another(later):
    assert "f_Z" not in last_part(f"{SUM}pdf(Z, z)\n{later}")


def test_a_conditional_law_is_not_used_without_its_condition():
    assert "From Question" not in last_part("X ~ Die(3)\npmf(X | X != 2)\nE(X)")


def test_constants_are_not_recalled_for_a_step_that_only_combines_results():
    assert "Question 1" not in last_part("unknown a\nX ~ {1: 0.1, 2: a, 3: 0.3}\na\nVar(X)\nVar(3 - 2X)")


@pytest.mark.parametrize(("last", "is_stated"), [("E(Y)", False), ("E(XY)", True), ("Z = 2X\nP(Z > Y)", True)])
def test_independence_is_stated_only_if_a_part_may_use_it(last, is_stated):
    assert ("X and Y are independent" in text(f"X ~ Die(2)\nY ~ Die(3)\nE(X)\n{last}")) == is_stated


def test_the_terms_of_a_defined_sequence_keep_their_names():
    assert "Find Var(Y₁)" in text("X[1..n] ~ N(0, 1)\nY[i] = X[i] - mean(X) for i in 1..n\nVar(Y[1])")


def test_a_choice_of_urns_is_put_in_words():
    assert "Draw" not in text("U ~ Die(2)\nA, B ~ Draw(if U = 1 then {r: 1, w: 4} else {r: 3, w: 2})\nP(A = r)")


def test_an_answer_within_a_law_is_recalled():
    sheet = "X ~ Density(x, 2x, 0 < x < 1)\ncdf(X, x)\nP(X > 1/2)\nY ~ Binomial(3, P(X > 1/2))\nP(Y = 0)"
    assert "1. From Question 2, P(X > 1/2) = 3/4 2." in last_part(sheet)


def test_a_normal_law_takes_the_moments_that_were_found():
    part = last_part("X ~ N(1, 4)\nY ~ N(2, 9)\nW = 2X - Y\nE(W)\nVar(W)\ndistribution(W)")
    assert "From Question 2, Var(W) = 25 3." in part
    assert "×" not in part


def test_a_name_outlasts_the_finding_of_a_constant():
    part = last_part("unknown c\n(X, Y) ~ Density((x, y), c*x, 0 < y < x < 1)\nZ = X - Y\ndistribution(Z)\nE(Z)")
    assert "Use f_Z(z) from Question 1" in part
    assert "X − Y" not in part


@pytest.mark.parametrize("later", ["E(Z)", "Var(Z)"])
def test_a_value_is_not_derived_back_from_what_it_was_used_to_find(later):
    table = "(X, Y) ~ {(0, 1): 0.1, (0, 2): 0.2, (0, 3): 0.1, (1, 1): 0.3, (1, 2): 0.1, (1, 3): 0.2}"
    working = last_part(f"{table}\nZ = E(Y | X)\npmf(Z)\n{later}")
    assert "distribution of Z from Question 1" in working
    assert "X" not in working


def test_a_variable_is_not_found_from_the_law_of_its_own_multiple():
    assert "Y" not in last_part("X ~ {0: 0.2, 1: 0.3, 3: 0.5}\nY = 2X + 1\npmf(Y)\nE(X)")


def test_a_uniform_joint_density_has_one_name():
    assert "f_{X, Y}" not in text("(X, Y) ~ Uniform((x, y), 0 < x < y < 1)\npdf(Y, y)")


SIXTY = "X[1..60] ~ Any(mean = 4, variance = 9)\nP(mean(X) < 5, approx = normal)\n"
STUDENT = "X[1..3] ~ N(0, 1)\ndistribution(X[1]/sqrt((X[2]^2 + X[3]^2)/2))\n"


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        (SIXTY + "P(sum(X) > 270, approx = normal)", "1 − Φ(30/√540) ≈ 0.0983528"),
        ("X ~ Uniform(0, 1)\nY = exp(X)\ncdf(Y, y)\npdf(Y, y)", "(d/dy) ln y"),
        (STUDENT + "distribution(2X[1]^2/(X[2]^2 + X[3]^2))", "From Question 1, V = X₂² + X₃² ~ χ²(2)"),
        ("X ~ {-1: 0.2, 0: 0.3, 1: 0.5}\nY = X^2 + 1\npmf(Y)", "Y 2 1 2 P 0.2 0.3 0.5"),
    ],
)
def test_a_part_is_worked_and_answered_in_the_forms_that_a_book_has(worksheet, expected):
    assert expected in last_part(worksheet)


def test_short_recalled_values_share_a_line():
    assert "E(X²) = 6, E(X) = 2" in last_part("X ~ Density(x, x*exp(-x), x > 0)\nVar(X)\nE(X + 3X^2)")


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        ("X, Y ~ N(0, 1)\nE(max(X, Y))\nVar(max(X, Y))", "From Question 1, E(max(X, Y)) = 1/√π"),
        ("t ~ Uniform(0, b)\nX ~ Bernoulli(t)\nobserve X = [1]\nlikelihood(b)\nMLE(b)", "1. From Question 1, L(b)"),
    ],
)
def test_a_recall_quotes_what_is_needed_as_the_earlier_question_had_it(worksheet, expected):
    assert expected in last_part(worksheet)


@pytest.mark.parametrize(
    ("worksheet", "expected"),
    [
        ("X ~ Density(x, 2x, 0 < x < 1)\ncdf(X, x)\nmedian(X)", "1. Use F(x) from Question 1. The required"),
        ("X, Y ~ Uniform(0, 1)\nZ = X*Y\ndistribution(Z)\nP(Z > 1/2)", "1. Use f_Z(z) from Question 1."),
        (
            "unknown c\n(X, Y) ~ Density((x, y), c*x, 0 < y < x < 1)\npdf(X, x)\npdf(Y, y | X = x)",
            "c = 3 2. Use f_X(x)",
        ),
        (SUM + "pdf(Z, z)\nE(X)\nP(Z > 3)", "From Question 1, f_Z(z) ="),
    ],
)
def test_only_the_answer_just_above_is_named_without_its_cases(worksheet, expected):
    assert expected in last_part(worksheet)


@pytest.mark.parametrize(("later", "changes"), [("pdf(Z, z)", 1), ("E(X^2)", 2)])
def test_the_coordinates_of_an_integral_are_stated_again(later, changes):
    ball = "(X, Y, Z) ~ Uniform((x, y, z), x^2 + y^2 + z^2 < 1)\nE(sqrt(X^2 + Y^2 + Z^2))\n"
    assert last_part(ball + later).count("|J|") == changes
