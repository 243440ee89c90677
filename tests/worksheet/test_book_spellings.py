"""Problems typed as books print them: each spelling has one reading, or is refused."""

import pytest
import sympy as sp

from symprob import solve
from symprob.families import FAMILIES
from symprob.families.distribution import Family
from symprob.render.text import inline
from symprob.worksheet import blocks

DICE = "X, Y ~ Die(6)\n"
UNIFORM = "X ~ U(-1, 1)\n"
EVENTS = "events A, B, C\nassume independent(A, B, C)\nP(A) = 1/2，P(B) = 1/3，P(C) = 1/4\n"
NESTED = "X ~ U(0, 1)\nY | X ~ U(0, X)\ng(x) = E(Y | X = x)\n"
ARGUMENTS = {
    **dict.fromkeys(("Bernoulli", "Geometric"), "1/3"),
    **dict.fromkeys(("Binomial", "NegativeBinomial", "Pascal"), "4, 1/3"),
    "Hypergeometric": "9, 4, 3",
    "Gamma": "2, rate = 3",
}
LAWS = [
    f"X ~ {name}({ARGUMENTS.get(name, ', '.join('234'[: len(family.declared)]))})"
    for name, family in FAMILIES.items()
    if issubclass(family, Family)
] + [
    "X ~ Normal(1, variance = 5)",
    "X ~ Exponential(mean = 4)",
    "X ~ Gamma(2, scale = 3)",
    "X, Y ~ Draw({1: 2, 5: 1})",
    "(X, Y) ~ Multinomial(3, [1/3, 2/3])",
    "(X, Y) ~ Dirichlet([1, 2])",
    "(X, Y) ~ MultivariateNormal([1, 2], [[4, 1], [1, 9]])",
]


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("declaration", LAWS)
def test_a_printed_law_can_be_typed_back(declaration, lang):
    (premise,) = blocks(declaration)
    printed = inline(premise.written, lang)
    typed, again = ([r.value for r in solve(f"{line}\nE(X)\nP(X < 5/2)")] for line in (declaration, printed))
    assert typed[1] is not None
    assert again == typed, printed


@pytest.mark.parametrize(
    ("worksheet", "value"),
    [
        (UNIFORM + "P(2|X| > 1 | |X| > 1/4)", "2/3"),
        (UNIFORM + "E(|X| + 2|X|)", "3/2"),
        (UNIFORM + "E(||X| - 1|)", "1/2"),
        (UNIFORM + "E|X|^3", "1/4"),
        (DICE + "EX^2 - (EX)^2", "35/12"),
        (DICE + "EXY - EXEY", "0"),
        (DICE + "E(X^2) - [E(X)]^2", "35/12"),
        (DICE + "1/D(X)^2", "144/1225"),
        (DICE + "D(X | X > 3)", "2/3"),
        (DICE + "ρ(X, X + Y)", "sqrt(2)/2"),
        (DICE + "EX = E(X) + 1\nEX", "9/2"),
        (EVENTS + "P(ĀB̄C̄)", "1/4"),
        (EVENTS + "P(A(B + C))", "1/4"),
        (EVENTS + "P(AB' | C’)", "1/3"),
        (EVENTS + "P(AB + BC)", "5/24"),
        (NESTED + "E(g(X))", "1/4"),
        (NESTED + "cdf((X, Y), (1/2, 1/4))", "(1 + log(2))/4"),
        ("X ~ Exp(1)\nF(x) = P(X <= x)\nE(F(X))", "1/2"),
        ("X ~ Density(x, 3[1 - x]^2, 0 < x < 1)\nEX", "1/4"),
        ("(X, Y) ~ N(0, 1; 4, 9; 1/2)\ncov(X, Y)", "3"),
        ("unknown λ\nX ~ π(λ)\nEX = 2\nDX", "2"),
        ("X ~ CDF(y, if y < 3/2 then 0 else if y < 5/2 then (1 + sin(πy))/2 else 1)\nP(X > 2)", "1/2"),
        ("X ~ Density(x, θx^(θ-1), 0 < x < 1)\nE(X | θ = 2)", "2/3"),
        ("X ~ Density(x, λe^(-λx), x > 0)\nE(X | λ = 2)", "1/2"),
        ("X ~ Density(x, λexp(-λx), x > 0)\nE(Xe^(-X) | λ = 1)", "1/4"),
        ("X ~ Density(x, ½cos(x/2), 0 ≤ x ≤ π)\nP(X > π/3)", "1/2"),
        ("X ~ Density(x, 2^(-x) ln 2, x > 0)\nP(X > 3)", "1/8"),
        ("unknown A, B\nX ~ CDF(x, A + B arctan x)\nB", "1/pi"),
        ("X ~ Normal(mlog, se)\nE(X^2 | mlog = 1, se = 2)", "5"),
        ("X ~ Bernoulli(⅓)\nEX", "1/3"),
        ("X ~ Any(mean = 1, sd = 2)\nEX^2", "5"),
        (UNIFORM + "E(sin X cos X + ln|X|)", "-1"),
        (UNIFORM + "E(⌊2|X|⌋ + ⌈X⌉ + X⁺)", "5/4"),
        ("unknown λ\nN ~ Poisson(λ)\nPr[N = 2] = 3 Pr[N = 4]\nVar[N]", "2"),
        ("unknown λ\nN ~ Poisson(λ)\nE[N] = 3\nλ", "3"),
        ("D[1..2] ~ Die(6)\nE[D[1] | D[2] = 4]", "7/2"),
        ("least(n, 2*1.96*2/√n ≤ 1)", "62"),
        ("X ~ N(mu, sigma^2)\nobserve X = [1, 2, 6]\nMLE(sigma)", "sqrt(14/3)"),
    ],
)
def test_a_spelling_has_its_value(worksheet, value):
    (result,) = solve(worksheet)
    assert sp.simplify(result.value - sp.sympify(value)) == 0


@pytest.mark.parametrize(
    ("worksheet", "advice"),
    [
        ("X ~ Normal(1, 3^2)", "N(1, 3²) for the variance, or Normal(1, sd = 3²)"),
        (DICE + "E(X - 1)^2", "E((X − 1)^2) or (E(X − 1))^2"),
        (DICE + "E[X - 1]²", "E((X − 1)^2)"),
        (DICE + "EX(X - 1)", "brackets"),
        (DICE + "E(√2X)", "√(2X)"),
        (DICE + "E(sin X/2)", "sin(X)"),
        (DICE + "E(sin 2X)", "sin(X)"),
        (DICE + "E(ln X^2)", "ln(X)"),
        (DICE + "P(X > y)", "Did you mean Y"),
        (DICE + "E(2[X])", "sequence"),
        (EVENTS + "P(A ∪ B - C)", "brackets"),
        (EVENTS + "independent(A + B, C)", "A or B"),
        ("(X, Y) ~ N(1, 3²; 2, 4²; 1/2)", "mean1, mean2"),
        (DICE + "Z | X = 1 ~ U(0, 1)\nE(Z)", "some cases only"),
        (DICE + "Z | X = x, Y = 1 ~ U(0, x)", "every value"),
        ("unknown c\nX ~ Normal(0, s)\nP(X > c | s = -1) = 1/4", "s > 0"),
        (DICE + "odds(X > 1)", "not a known function"),
        (DICE + "F(3, 4)", "not a known function"),
        ("D[1..2] ~ Die(6)\nE(sum(D[i] for i in 1..2 if D[i] > 3))", "Put the test in the term"),
    ],
)
def test_a_doubtful_spelling_is_refused_with_advice(worksheet, advice):
    (result,) = solve(worksheet)
    assert result.status == "invalid"
    assert advice in result.message


def test_a_conditional_formula_is_not_used_where_its_condition_is_impossible():
    assert [result.status for result in solve(NESTED + "g(5)\nE(g(X + 3))")] == ["undefined", "unsolved"]


def test_a_long_list_is_restated_with_dots():
    (premise,) = blocks(f"x = {list(range(101, 131))}")
    assert inline(premise.written).endswith("…, 130)")
