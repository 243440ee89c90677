"""Stated integrals whose values are known."""

import pytest
import sympy as sp
from flint import ctx
from sympy import erf, exp, gamma, log, oo, pi, sin, sqrt

from symprob.exact.balls import ball
from symprob.exact.digits import decimal
from symprob.exact.roots.implicit_root import implicit_roots

x, c = sp.symbols("x c", real=True)


@pytest.mark.parametrize(
    ("body", "low", "high", "known"),
    [
        (exp(-(x**2) / 2) / (1 + x**2), -oo, oo, pi * sqrt(sp.E) * sp.erfc(1 / sqrt(2))),
        (1 / sqrt(1 - x**2), -1, 1, pi),
        (log(x) * exp(-x), 0, oo, -sp.EulerGamma),
        (x ** sp.Rational(-9, 10) * exp(-x), 0, oo, gamma(sp.Rational(1, 10))),
        (x**2 * exp(x) / (1 + exp(x)) ** 2, -oo, oo, pi**2 / 3),
        (1 / (1 + x**2), -oo, 1, 3 * pi / 4),
        (log(x) ** 2 / x**2, 1, oo, 2),
        (exp(-(log(x) ** 2) / 2) / x, 0, oo, sqrt(2 * pi)),
        (x * (pi / 2 - sp.atan(x)) / (1 + x**2), 0, oo, pi * log(2) / 2),
        (x**x * (1 + log(x)) + 1, 0, 1, 1),
        (1 - erf(x), 0, oo, 1 / sqrt(pi)),
        (x / (exp(x) - 1), 0, oo, pi**2 / 6),
        (sqrt(sin(x)), 0, pi, sqrt(pi) * gamma(sp.Rational(3, 4)) / gamma(sp.Rational(5, 4))),
        (exp(-100 * (x - 10**4) ** 2), -oo, oo, sqrt(pi) / 10),
        (x**7000 * (1 - x) ** 3000, 0, 1, 1 / (10001 * sp.binomial(10000, 3000))),
    ],
    ids=str,
)
def test_the_ball_is_narrow_and_holds_the_value(body, low, high, known):
    with ctx.workprec(90):
        found = ball(sp.Integral(body, (x, low, high)))
    with ctx.workprec(200):
        assert found.contains(ball(sp.S(known)))
    assert found.rel_accuracy_bits() > 70


@pytest.mark.parametrize(
    ("body", "low", "high"), [(1 / x, 0, 1), (1 / x, 1, oo), (x**-2, -1, 2), (exp(x) / (1 + x**4), 0, oo)], ids=str
)
def test_a_divergent_integral_has_no_ball(body, low, high):
    with ctx.workprec(40):
        assert not ball(sp.Integral(body, (x, low, high))).is_finite()


def test_a_limit_can_be_the_unknown_of_a_root():
    equation = sp.Integral(1 / (1 + x**2), (x, -oo, c)) - 5 * pi / 6
    (root,) = implicit_roots([equation], [c], [sp.Interval(1, 2)])
    assert decimal(root, 20) == "1.7320508075688772935"
