"""Values in the forms that books print."""

import pytest
import sympy as sp
from sympy import exp, gamma, log, pi, sqrt

from symprob.exact.assumptions import Assumptions
from symprob.exact.tidy import tidy

a, b, p, s = sp.symbols("a b p s", positive=True)
m, n = sp.Symbol("m", real=True), sp.Symbol("n", integer=True, positive=True)


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (n * p - n * p**2, n * p * (1 - p)),
        (1 - (1 - p) ** n, 1 - (1 - p) ** n),
        (1 - 2 * exp(-a) + exp(-2 * a), (1 - exp(-a)) ** 2),
        (-a * b**a * b ** (1 - a) / (1 - a), a * b / (a - 1)),
        (gamma(a + 1) * gamma(a + b) / (gamma(a) * gamma(a + b + 1)), a / (a + b)),
        (gamma(n + 1) / a**n, sp.factorial(n) / a**n),
        (gamma(sp.Rational(1, 4)) * gamma(sp.Rational(3, 4)), sqrt(2) * pi),
        (sqrt(a) / (a - 1) - sqrt(a) / (a + 1), 2 * sqrt(a) / ((a - 1) * (a + 1))),
        (log(6) - log(2), log(3)),
        (log(sqrt(2) + 1) - log(sqrt(2) - 1), 2 * log(1 + sqrt(2))),
        (1 / (sqrt(2) - 1), 1 + sqrt(2)),
        (exp(2 * m + 2 * s**2) - exp(2 * m + s**2), (exp(s**2) - 1) * exp(2 * m + s**2)),
        (sp.expand(b * (n + 1) + n * (m - a) ** 2) / (n + 1), b + n * (a - m) ** 2 / (n + 1)),
        (sqrt((p - 1) ** 2 * m**2), (1 - p) * abs(m)),
    ],
    ids=str,
)
def test_a_value_takes_its_book_form(value, printed):
    assert tidy(value, Assumptions((p < 1,))) == printed
