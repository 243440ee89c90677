"""Integrals against tables, and against mpmath's quadrature."""

import random

import pytest
import sympy as sp
from flint import ctx
from sympy import atan, cos, erf, exp, gamma, log, nan, oo, pi, sin, sqrt

from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.integrals import integral
from symprob.exact.tidy import tidy
from tests.calculus.integrands import HALF, integrand, numerically, x

a, b = sp.symbols("a b", positive=True)
t = sp.Symbol("t", real=True)
POINT = {a: sp.Rational(7, 3), b: sp.Rational(5, 7), t: -sp.Rational(2, 5)}


def density(z):
    return exp(-(z**2) / 2) / sqrt(2 * pi)


def below(z):
    return (1 + erf(z / sqrt(2))) / 2


def value(body, low, high):
    return tidy(integral(body, x, low, high, Assumptions()).value)


@pytest.mark.parametrize(
    ("body", "low", "high", "known"),
    [
        (x**4 * density((x - t) / a) / a, -oo, oo, t**4 + 6 * t**2 * a**2 + 3 * a**4),
        (x ** (a - HALF) * sqrt(1 - x), 0, 1, sqrt(pi) * gamma(a + HALF) / (2 * gamma(a + 2))),
        (x**7000 * (1 - x) ** 3000, 0, 1, 1 / (10001 * sp.binomial(10000, 3000))),
        (a / b * (x / b) ** a * b * exp(-((x / b) ** a)), 0, oo, b * gamma(1 + 1 / a)),
        (density((log(x) - t) / a) / a, 0, oo, exp(t + a**2 / 2)),
        (x**2 * exp(-x) / (1 + exp(-x)) ** 2, -oo, oo, pi**2 / 3),
        (x * exp(-x - exp(-x)), -oo, oo, sp.EulerGamma),
        (x * sp.betainc_regularized(2, 3, 0, x), 0, 1, sp.Rational(2, 5)),
        (x * sp.betainc_regularized(2, 3, 0, 1 - x), 0, 1, sp.Rational(1, 5)),
        (x * exp((t - x) / a - exp((t - x) / a)) / a, -oo, oo, t + a * sp.EulerGamma),
        (log(-log(x)), 0, 1, -sp.EulerGamma),
        (log(x) * log(1 - x), 0, 1, 2 - pi**2 / 6),
        (log(1 + x) / x, 0, 1, pi**2 / 12),
        (x**2 * log((1 + sqrt(1 - x**2)) / x), 0, 1, pi / 12),
        (4 * x * density(x) * below(x) ** 3, -oo, oo, 6 * atan(sqrt(2)) / pi ** (3 * HALF)),
        (density(x) * below(a * x + t), -oo, oo, below(t / sqrt(1 + a**2))),
        (density(x) * below(a * x), 0, oo, HALF / 2 + atan(a) / (2 * pi)),
        (1 - below(x), 0, oo, 1 / sqrt(2 * pi)),
        (cos(t * x) * density(x), -oo, oo, exp(-(t**2) / 2)),
        (1 / ((1 + x**2) * (1 + (t - x) ** 2)), -oo, oo, 2 * pi / (t**2 + 4)),
        (1 / (1 + x**4), -oo, oo, pi / sqrt(2)),
        (1 / (2 + cos(x)), 0, 2 * pi, 2 * pi / sqrt(3)),
        (sqrt(2 - 2 * cos(x)), 0, pi, 4),
        (sin(x) ** a, 0, pi, sqrt(pi) * gamma((a + 1) / 2) / gamma(a / 2 + 1)),
        ((exp(-a * x) - exp(-b * x)) / x, 0, oo, log(b / a)),
        (x ** (-3 * HALF) * exp(-((x - 1) ** 2) / (2 * x)), 0, oo, sqrt(2 * pi)),
        (1 / (x * log(x) ** 2), 2, oo, 1 / log(2)),
        (sqrt(x**2), -1, 2, 5 * HALF),
        (log(x**2), -1, 2, 4 * log(2) - 6),
    ],
    ids=str,
)
def test_a_tabled_integral_has_its_closed_form(body, low, high, known):
    found = value(body, low, high)
    assert not found.has(sp.Integral, sp.I)
    assert abs((found / known).xreplace(POINT).evalf(30) - 1) < 1e-25


@pytest.mark.parametrize(
    ("body", "low", "high", "infinity"),
    [
        (x / (1 + x**2), -oo, oo, nan),
        (1 / x, -1, 2, nan),
        (x**-2, -1, 2, oo),
        (1 / (x**2 - 2), 0, 2, nan),
        (sp.tan(x), 0, pi, nan),
        (1 / log(x), HALF, 2, nan),
        (1 / (1 - exp(x)), 0, 1, -oo),
        (log(x) / x, 0, 1, -oo),
        (1 / (x * log(x)), 2, oo, oo),
        (exp(x) * density(log(x)) / x, 0, oo, oo),
        (pi / 2 - atan(x), 0, oo, oo),
        (exp(x**2 / 2) * (1 - below(x)), 0, oo, oo),
    ],
    ids=str,
)
def test_a_divergent_integral_has_its_sign(body, low, high, infinity):
    assert value(body, low, high) is infinity


@pytest.mark.parametrize(
    ("body", "low", "high", "cases"),
    [
        (x**-a, 1, oo, [({a: 3}, HALF), ({a: 1}, oo), ({a: HALF}, oo)]),
        (x**t, 1, 2, [({t: -1}, log(2)), ({t: 1}, 3 * HALF)]),
        (exp((t - a) * x), 0, oo, [({t: 1, a: 3}, HALF), ({t: 1, a: 1}, oo), ({t: 2, a: 1}, oo)]),
        (exp(-a * x - b * (1 - x)), 0, 1, [({a: 1, b: 1}, exp(-1)), ({a: 1, b: 2}, exp(-1) - exp(-2))]),
        (1 / ((x + a) * (x + b)), 0, oo, [({a: 2, b: 2}, HALF), ({a: 1, b: 2}, log(2))]),
        (1 / (x - t), 0, 1, [({t: -1}, log(2)), ({t: 0}, oo), ({t: HALF}, nan), ({t: 1}, -oo), ({t: 2}, -log(2))]),
        (t / x, 0, 1, [({t: 1}, oo), ({t: 0}, 0), ({t: -1}, -oo)]),
        (1 / (x**2 + t), 1, oo, [({t: 1}, pi / 4), ({t: 0}, 1), ({t: -HALF / 2}, log(3)), ({t: -4}, nan)]),
    ],
    ids=str,
)
def test_an_integral_is_right_in_each_case_of_its_parameters(body, low, high, cases):
    found = value(body, low, high)
    for point, known in cases:
        there = found.subs(point)
        assert there == known or abs((there - known).evalf(30)) < 1e-25


@pytest.mark.parametrize("seed", range(40))
def test_a_random_integral_agrees_with_quadrature(seed):
    body, low, high = integrand(random.Random(seed), (a, b) if seed % 2 else ())
    found, expected = value(body, low, high).xreplace(POINT), numerically(body.xreplace(POINT), low, high)
    assert is_finite_throughout(found) or expected is None
    if expected is not None:
        with ctx.workprec(50):
            assert abs(ball(found) - expected) < 1e-7 * (1 + abs(expected))
