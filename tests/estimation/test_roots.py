"""Roots are all found, with digits that agree with mpmath's."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.digits import decimal
from symprob.exact.factors import factored_fraction
from symprob.exact.roots import ImplicitRoot, as_solution_set, monotone_root, real_roots, sign_chart
from symprob.exact.roots.implicit_root import implicit_roots

x, y = sp.symbols("x y", real=True)
POSITIVE = sp.Interval.open(0, sp.oo)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(-6, 6), min_size=2, max_size=7).filter(lambda c: c[0]))
def test_a_polynomial_has_the_roots_that_sympy_isolates(coefficients):
    polynomial = sp.Poly(coefficients, x)
    expected = sorted({float(root) for root in polynomial.real_roots() if -2 <= root < 3})
    found = real_roots(polynomial.as_expr(), x, sp.Interval.Ropen(-2, 3), Assumptions())
    assert [float(decimal(root)) for root in found] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "interval", "starts"),
    [
        (sp.exp(x) - 3 * x, sp.S.Reals, [0.6, 1.5]),
        (sp.log(x) - sp.digamma(x) - sp.Rational(1, 10), POSITIVE, [5]),
        (x * sp.log(x) + sp.Rational(1, 10), POSITIVE, [0.03, 0.9]),
        (sp.cos(x) - x / 5, sp.Interval(-5, 5), [-3.8, -2, 1.3]),
        (sp.exp(x) - x, sp.S.Reals, []),
    ],
)
def test_transcendental_roots_to_sixty_digits(expression, interval, starts):
    found = real_roots(expression, x, interval, Assumptions())
    with mpmath.workdps(80):
        expected = [mpmath.findroot(sp.lambdify(x, expression, "mpmath"), start) for start in starts]
        assert len(found) == len(expected)
        assert all(abs(mpmath.mpf(decimal(a, 60)) / b - 1) < 1e-58 for a, b in zip(found, expected, strict=True))


def test_a_root_in_symbols_needs_its_place_to_be_certain():
    rate = sp.Symbol("rate", positive=True)
    assert real_roots(sp.exp(-rate * x) - sp.S.Half, x, POSITIVE, Assumptions()) == [sp.log(2) / rate]
    with pytest.raises(Unsolved):
        real_roots(x - rate, x, sp.Interval(0, 1), Assumptions())


def test_a_chart_tells_poles_from_zeros():
    chart = sign_chart((x - 1) ** 2 * (x - 3) / (x - 2), x, -sp.oo, sp.oo, Assumptions())
    assert (chart.points, chart.signs, chart.poles) == ((1, 2, 3), (1, 1, -1, 1), {2})


def test_a_monotone_root_is_stated_in_plain_sympy():
    root = monotone_root(x + sp.exp(x) - 5, x, sp.S.Reals)
    assert isinstance(root, ImplicitRoot) and isinstance(as_solution_set(root), sp.ConditionSet)
    with mpmath.workdps(520):
        assert decimal(root, 500) == mpmath.nstr(5 - mpmath.lambertw(mpmath.exp(5)), 500, strip_zeros=False)


def test_a_system_to_a_hundred_digits():
    box = [sp.Interval(sp.Rational(7, 10), sp.Rational(8, 10)), sp.Interval(sp.Rational(8, 10), 1)]
    first, _ = implicit_roots([sp.exp(x) + y - 3, x - y**3], [x, y], box)
    with mpmath.workdps(120):
        expected = mpmath.findroot(lambda t: mpmath.exp(t) + mpmath.cbrt(t) - 3, 0.74)
        assert decimal(first, 100) == mpmath.nstr(expected, 100, strip_zeros=False)


def test_cancelling_sees_through_powers_and_exponentials():
    positive = sp.Symbol("s", positive=True)
    assert factored_fraction((positive - 1) / (sp.sqrt(positive) + 1)) == sp.sqrt(positive) - 1
    assert factored_fraction((sp.exp(2 * x) - 1) / (sp.exp(x) - 1)) == sp.exp(x) + 1
