"""Values and formulas print as a book prints them."""

import pytest
import sympy as sp
from sympy import Rational, exp, log, sqrt

from symprob import Die, rv
from symprob.derivation.formula import (
    CaseList,
    Logic,
    Name,
    Numeral,
    Operator,
    applied,
    function,
    quotient,
    relation,
    show,
)
from symprob.exact.numbers import Label
from symprob.exact.roots import ImplicitRoot
from symprob.exact.roots.implicit_root import polynomial_root
from symprob.render.latex import math
from symprob.render.text import inline

i, k, n, p, t, x, y, mu, sigma, theta = sp.symbols("i k n p t x y mu sigma theta")
SAMPLE = sp.IndexedBase("x")
TOTAL = sp.Sum(SAMPLE[i], (i, 1, n))
CUBIC_ROOT = polynomial_root([7, 40, -150, 100], 1, "theta")
DICE = rv("D", Die(6), size=100)
OTHER_K = sp.Dummy("k")
A, B, C = map(Name, "ABC")


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (n - k, "n − k"),
        (1 - x - y, "1 − x − y"),
        (-(x**2) + 3 * x - 1, "−x² + 3x − 1"),
        (sp.factor(theta**7 * (1 - theta) ** 3), "θ⁷(1 − θ)³"),
        (sp.factor(7 / theta - 3 / (1 - theta)), "(7 − 10θ)/(θ(1 − θ))"),
        (sp.factor(n * p - n * p**2), "np(1 − p)"),
        (t * log(theta) + (n - t) * log(1 - theta), "t ln θ + (n − t) ln(1 − θ)"),
        (7 * exp(3) - 1 - 12 * exp(2), "7e³ − 12e² − 1"),
        ((sp.erf(sqrt(2)) + sp.erf(1 / sqrt(2))) / 2, "Φ(1) + Φ(2) − 1"),
        ((7 - sqrt(13)) / 12, "(7 − √13)/12"),
        (x / (2 * sp.factorial(n)), "x/(2 · n!)"),
        (x**k / sqrt(2 * sp.pi) / sqrt(x), "x^k/√(2πx)"),
        (1 - exp(-2 * x), "1 − e^(−2x)"),
        (exp((2 - y) / 6) / sqrt(6 * sp.pi) / sqrt(y - 2), "1/√(6π(y − 2)) · e^(−(y − 2)/6)"),
        (exp(3 * theta - 3 * x), "e^(−3(x − θ))"),
        (exp(mu * t - mu), "e^(μ(t − 1))"),
        (exp(-mu * t - mu), "e^(−μ(t + 1))"),
        (sqrt(sp.pi) * sqrt(theta) / 2, "√(πθ)/2"),
        ((n - 1) ** k / n**k, "((n − 1)/n)^k"),
        (sp.factor((4 - sp.Symbol("k", integer=True)) / 3), "(4 − k)/3"),
        (exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * sp.pi) / sigma, "1/(σ√(2π)) · exp(−(x − μ)²/(2σ²))"),
        (sp.binomial(n, k) * Rational(1, 3) ** k * Rational(2, 3) ** (n - k), "C(n, k) (1/3)^k (2/3)^(n − k)"),
        ((1 + sp.erf(1 / sqrt(2))) / 2, "Φ(1)"),
        (sp.erfc(sqrt(2)) / 2, "1 − Φ(2)"),
        (sqrt(2 / sp.pi) * x / sp.erfc(sqrt(2)), "x/(√(2π) (1 − Φ(2)))"),
        (mu + sigma * sqrt(2) * sp.erfinv(Rational(9, 10)), "μ + σz_0.05"),
        (CUBIC_ROOT, "the root of 100θ³ − 150θ² + 40θ + 7 = 0 in (0, 1)"),
        (1 - CUBIC_ROOT, "1 − θ₀, where θ₀ is the root of 100θ³ − 150θ² + 40θ + 7 = 0 in (0, 1)"),
        (polynomial_root([11, -50, 50], 0, "y"), "the root of 50y² − 50y + 11 = 0 in (3/10, 2/5)"),
        (ImplicitRoot([exp(x) - 3 * x], [x], [sp.Interval.open(0, 1)]), "the root of e^x − 3x = 0 in (0, 1)"),
        (sp.Piecewise((0, x < 0), (x, x < 1), (1, True)), "{0, if x < 0; x, if 0 ≤ x < 1; 1, if x ≥ 1}"),
        (
            CaseList(((CaseList(((show(1), B), (show(2), None))), A), (show(3), None))),
            "{1, if A ∩ B; 2, if A happens; 3, otherwise}",
        ),
        ((mu - log(y)) ** 2, "(ln y − μ)²"),
        ((x > 0) & (y < 1) & (x < y), "0 < x < y < 1"),
        (sp.Eq(x, 10) | sp.Eq(x, 2), "x ∈ {2, 10}"),
        (n / TOTAL, "1/x̄"),
        (sp.Sum((SAMPLE[i] - TOTAL / n) ** 2, (i, 1, n)), "∑_{i=1}^n (x_i − x̄)²"),
        (sp.IndexedBase("x_sorted")[n], "x_(n)"),
        (DICE.sum().expression, "D₁ + D₂ + ⋯ + D₁₀₀"),
        (DICE.max().expression, "max(D₁, D₂, …, D₁₀₀)"),
        (sp.Function("Gamma")(9, 5), "Gamma(9, 5)"),
        (sp.Dict({10: Rational(1, 4), 2: Rational(3, 4)}), "{2: 3/4, 10: 1/4}"),
        (sp.Tuple(Label("red"), sp.Interval.Ropen(0, sp.oo)), "(red, [0, ∞))"),
        (quotient(9, 15) * quotient(2, 6), "9/15 × 2/6"),
        (show(4 / x) + -6 / (1 - x), "4/x − 6/(1 − x)"),
        (show(n * p) * (n * p), "np · np"),
        (show(1) - (show(x) + y), "1 − (x + y)"),
        (Numeral("2.5e-3") ** 2, "(2.5 × 10⁻³)²"),
        (applied("P", Logic("and", (A, Logic("not", (B,)))), given=Logic("or", (B, C))), "P(A ∩ Bᶜ | B ∪ C)"),
        (applied("P", (x > 1) & (y > 2)), "P(x > 1, y > 2)"),
        (sp.betainc_regularized(2, 3, 0, x), "I_x(2, 3)"),
        (Operator("partial", Operator("partial", Name("ell"), show(mu)), show(mu)), "∂²ℓ/∂μ²"),
        (show(x) ** Numeral("2.5") * y, "x^2.5 y"),
        (sp.Symbol("e") * exp(-x) + sp.E, "e exp(−x) + exp(1)"),
        (sp.Symbol("pi") * sp.pi, "arccos(−1)π"),
        (sp.Sum(x**OTHER_K, (OTHER_K, 0, k)), "∑_{k′=0}^k x^(k′)"),
        (sp.Integral(x * y, (x, 0, y), (y, 0, 1)), "∫_0^1 ∫_0^y xy dx dy"),
        (relation(A, "=", x > 3), "A = (x > 3)"),
        (function("mod", x + 1, 3) + 1, "((x + 1) mod 3) + 1"),
        (Operator("sum", show(x + k), Name("k"), show(1), show(n)) * y, "(∑_{k=1}^n (k + x))y"),
    ],
)
def test_text(value, printed):
    assert inline(value) == printed


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (show(2) * quotient(1, 3), r"2 \times \frac{1}{3}"),
        (Name("theta", Name("n"), "hat"), r"\hat{\theta}_{n}"),
        (applied("Binomial", 10, Rational(1, 3)), r"\mathrm{Binomial}(10, 1/3)"),
        (sp.Integral(exp(-(x**3)), (x, 0, 1)), r"\int_{0}^{1}\,e^{-x^{3}}\,dx"),
        (Label("1--2"), r"\text{1-}\text{-2}"),
        (Label("a_b 5%"), r"\text{a}{\_}\text{b 5}{\%}"),
    ],
)
def test_latex(value, printed):
    assert math(value) == printed


def test_no_stated_number_is_evaluated_to_lay_it_out(monkeypatch):
    series = sp.Sum(sp.lowergamma(k + 3, 3 * k) / sp.factorial(k), (k, 1, sp.oo))
    area = sp.Integral(exp(-(x**3)), (x, 0, 1))
    root = ImplicitRoot([exp(t) - 3 * t], [t], [sp.Interval.open(0, 1)])
    value = (series - area) ** 2 * (n - area) + log(series + 2 * area) * (sp.erf(y) - area) ** 2 + root * area
    sp.core.cache.clear_cache()
    evalf = sp.Expr.evalf

    def watched(number, *arguments, **options):
        assert not number.has(sp.Sum, sp.Integral, ImplicitRoot)
        return evalf(number, *arguments, **options)

    monkeypatch.setattr(sp.Expr, "evalf", watched)
    assert inline(value).count("∫") == 5


def test_a_huge_integer_is_cut_short_unless_it_is_wanted_whole():
    huge = sp.Integer(10) ** 5000 + 7
    assert (inline(huge), inline(huge - 7)) == ("1.00000… × 10⁵⁰⁰⁰", "10⁵⁰⁰⁰")
    assert inline(huge, whole=True) == "1" + "0" * 4999 + "7"


@pytest.mark.parametrize(
    ("near", "printed"),
    [
        ("5", "4.99999…"),
        ("1234.5", "1234.49…"),
        ("0.002", "0.00199999…"),
        ("-0.5", "−0.500000…"),
        ("3e9", "2.99999… × 10⁹"),
    ],
)
def test_a_huge_fraction_shows_its_first_digits_unrounded(near, printed):
    assert inline(Rational(near) - Rational(1, 7**90)) == printed


def test_words_in_formulas_are_translated():
    assert inline(CUBIC_ROOT, "zh") == "方程 100θ³ − 150θ² + 40θ + 7 = 0 在 (0, 1) 内的根"
