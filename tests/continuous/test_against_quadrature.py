"""Generated densities, regions and transformations obey the laws of probability, and agree with quadrature."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import symprob
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare
from symprob.families.by_formula import Density, UniformOn
from symprob.inference.total_mass import total_mass

LAWS = {
    "Uniform(-1, 2)": stats.uniform(-1, 3),
    "Uniform(1, 3)": stats.uniform(1, 2),
    "Exponential(2)": stats.expon(scale=1 / 2),
    "Normal(1, 2)": stats.norm(1, 2),
    "Beta(2, 3)": stats.beta(2, 3),
    "Triangular(-1, 0, 2)": stats.triang(1 / 3, -1, 3),
    "Laplace(0, 1)": stats.laplace(),
    "Gamma(2, rate = 1)": stats.gamma(2),
}
MAPS = {
    "X^2": np.square,
    "abs(X - 1/2)": lambda x: abs(x - 1 / 2),
    "1/X": np.reciprocal,
    "exp(-X)": lambda x: np.exp(-x),
    "X*(1 - X)": lambda x: x * (1 - x),
    "3 - 2*X": lambda x: 3 - 2 * x,
    "X/(1 + abs(X))": lambda x: x / (1 + abs(x)),
}
PAIRS = {"X + Y": np.add, "X - Y": np.subtract, "max(X, Y)": np.maximum, "abs(X - Y)": lambda x, y: abs(x - y)}
EDGES = {
    "X + Y": np.add,
    "2*X - Y": lambda x, y: 2 * x - y,
    "X*Y": np.multiply,
    "Y - X^2": lambda x, y: y - x**2,
    "X^2 + Y^2": lambda x, y: x**2 + y**2,
    "min(X, 2*Y)": lambda x, y: np.minimum(x, 2 * y),
}
PLACES = [Fraction(n, 7) for n in (-15, -3, 1, 4, 9, 20)]
few = settings(derandomize=True, max_examples=8, deadline=None)


def answers(text):
    results = symprob.solve(text)
    assert [result.status for result in results] == ["ok"] * len(results), text
    return [result.value for result in results]


def numeric(function):
    symbols = function.free_symbols
    return lambda t: float(function.subs(dict.fromkeys(symbols, sp.Rational(t))))


def levels(count):
    """The midpoints of equal slices of the unit interval, whose quantiles make a quadrature rule for any law."""
    return (np.arange(count) + 1 / 2) / count


def assert_is_law_of(values, function, density, tolerance):
    below, height = numeric(function), numeric(density)
    chances = [below(t) for t in PLACES]
    assert chances == sorted(chances)
    assert chances == pytest.approx([np.mean(values <= float(t)) for t in PLACES], abs=tolerance)
    gap = Fraction(1, 10**5)
    slopes = [(below(t + gap) - below(t - gap)) / float(2 * gap) for t in PLACES]
    assert slopes == pytest.approx([height(t) for t in PLACES], abs=1e-6)
    (z,) = density.free_symbols
    real = sp.Symbol("z", real=True)
    assert float(total_mass(Density(real, density.xreplace({z: real})), Assumptions()).value) == pytest.approx(1)


@few
@given(st.sampled_from(list(LAWS)), st.sampled_from(list(MAPS)))
def test_the_law_of_a_transformation(law, function):
    found = answers(f"X ~ {law}\ncdf({function}, z)\npdf({function}, z)")
    assert_is_law_of(MAPS[function](LAWS[law].ppf(levels(20_000))), *found, 2e-4)


elementary = st.sampled_from([name for name in LAWS if not name.startswith("Normal")])


@few
@given(elementary, elementary, st.sampled_from(list(PAIRS)))
def test_the_law_of_a_function_of_two_variables(first, second, function):
    found = answers(f"X ~ {first}\nY ~ {second}\ncdf({function}, z)\npdf({function}, z)")
    grid = np.meshgrid(LAWS[first].ppf(levels(701)), LAWS[second].ppf(levels(659)))
    assert_is_law_of(PAIRS[function](*grid), *found, 3e-3)


@settings(few, max_examples=4)
@given(st.tuples(*[st.integers(0, 2)] * 2), st.sampled_from(list(EDGES)), st.sampled_from(["1/4", "1/2", "1"]))
def test_a_joint_density_on_a_region(powers, edge, level):
    chance, mean, covariance = answers(
        f"""unknown c
        (X, Y) ~ Density((x, y), c*(x^{powers[0]} + y^{powers[1]}), 0 < x < 1, 0 < y < 1 + x)
        P({edge} < {level})
        E(Y | {edge} < {level})
        Cov(X, Y)"""
    )
    x, share = np.meshgrid(levels(701), levels(659))
    y = share * (1 + x)
    weights = (x ** powers[0] + y ** powers[1]) * (1 + x)
    inside = EDGES[edge](x, y) < float(Fraction(level))
    assert float(chance) == pytest.approx(np.average(inside, weights=weights), abs=1e-3)
    assert float(mean) == pytest.approx(np.average(y, weights=weights * inside), abs=3e-3)
    assert float(covariance) == pytest.approx(np.cov(x.flat, y.flat, aweights=weights.flat, ddof=0)[0, 1], abs=1e-5)


@few
@given(st.sampled_from(list(LAWS)), st.sampled_from(["1/10", "1/2", "4/5"]))
def test_quantiles_and_entropy(law, level):
    quantile, entropy = symprob.solve(f"X ~ {law}\nquantile(X, {level})\nentropy(X)")
    assert float(quantile.answer) == pytest.approx(LAWS[law].ppf(float(Fraction(level))), abs=1e-9)
    assert float(entropy.answer) == pytest.approx(LAWS[law].entropy())


def test_an_integral_with_no_closed_form_is_stated():
    (result,) = symprob.solve("X, Y ~ Uniform(0, 1)\nE(exp(sin(X)) * (Y < X))")
    assert result.value.has(sp.Integral)
    assert float(result.answer) == pytest.approx(integrate.quad(lambda x: x * math.exp(math.sin(x)), 0, 1)[0])


def test_the_total_mass_of_a_formula():
    x, y, a = sp.symbols("x y a", real=True)
    assert total_mass(UniformOn((x, y), compare(x**2 + 4 * y**2, "<", 4)), Assumptions()).value == 2 * sp.pi
    tail = total_mass(Density(x, x**-a, compare(x, ">", 1)), Assumptions()).value
    assert [tail.subs(a, value) for value in (3, 1, 0)] == [sp.S.Half, sp.oo, sp.oo]


def test_a_long_sum_follows_the_irwin_hall_formula():
    (chance,) = answers("U[1..40] ~ Uniform(0, 1)\nP(sum(U) < 18)")
    assert chance == Fraction(sum((-1) ** k * math.comb(40, k) * (18 - k) ** 40 for k in range(18)), math.factorial(40))


def test_entries_of_an_urn_that_prove_equal_count_once():
    (chance,) = answers("assume 0 < a < 2\n(A, B) ~ Draw([a, 1])\nU ~ Uniform(0, 4)\nP(A = 1 | U + B = 3)")
    # The observed total is as likely for either order of the draws, and at a = 1 both draws are 1.
    assert [numeric(chance)(a) for a in (1, 1.5)] == [1, 1 / 2]
