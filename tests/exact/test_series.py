"""Sums against term-by-term addition in mpmath."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.digits import decimal
from symprob.exact.series import summation

k = sp.Symbol("k", integer=True)
m, n = sp.symbols("m n", integer=True, nonnegative=True)
z, s = sp.symbols("z s", real=True)
THIRD = sp.Rational(1, 3)
SETTINGS = settings(max_examples=40, deadline=None, derandomize=True)

FACTORS = st.sampled_from(
    [
        1,
        k,
        k**2 - 3,
        (k - 2) ** 3,
        1 / (k + 1),
        1 / (k + 2) ** 2,
        k / ((k + 1) * (k + 3)),
        1 / (2 * k + 1),
        1 + (-1) ** k,
    ]
)
POWERS = st.sampled_from([THIRD**k, (-THIRD) ** k, sp.exp(-k), sp.Rational(1, 5) ** (2 * k + 1)])
CORES = st.sampled_from(
    [
        1,
        1 / sp.factorial(k),
        1 / sp.factorial(2 * k + 1),
        1 / sp.factorial(3 * k + 4),
        1 / (sp.factorial(k) * sp.factorial(k + 2)),
        sp.binomial(k + 3, k),
        sp.binomial(k + THIRD, k),
        sp.binomial(2 * k, k) / 4**k,
        sp.binomial(k, 2) / sp.factorial(k),
        sp.binomial(7, k),
        sp.log(k + 1),
        sp.sqrt(k) / (1 + 2**k),
    ]
)
FINITE_CORES = st.sampled_from(
    [
        1,
        z**k,
        z**k / sp.factorial(k),
        sp.binomial(n, k) * z**k,
        sp.binomial(n, k),
        sp.binomial(2 * n + 1, k),
        sp.binomial(n, k) * sp.binomial(n + m, n - k),
        sp.binomial(k + m, k),
        sp.binomial(k + m, k) * sp.binomial(n - k + 2, 2),
        sp.binomial(k + m, k) * sp.binomial(n - k + m, n - k),
        (-1) ** k * sp.binomial(n, k),
    ]
)


def added(body, low, high):
    term = sp.lambdify(k, body.replace(sp.binomial, sp.Function("choose")), [{"choose": mpmath.binomial}, "mpmath"])
    with mpmath.workdps(40):
        return mpmath.fsum(term(mpmath.mpf(j)) for j in range(low, high + 1))


def close(value, wanted):
    return abs(mpmath.mpf(decimal(value, 18)) - wanted) < 1e-13 * (1 + abs(wanted))


@SETTINGS
@given(FACTORS, POWERS, CORES, st.integers(0, 3))
def test_an_infinite_sum_is_the_limit_of_its_partial_sums(factor, power, core, low):
    body = factor * power * core
    assert close(summation(body, k, low, sp.oo, Assumptions()).value, added(body, low, 120))


@SETTINGS
@given(FACTORS, FINITE_CORES, st.integers(0, 2), st.integers(0, 1))
def test_a_sum_with_a_symbolic_limit_is_right_at_every_size(factor, core, low, short):
    body, least = sp.S(factor * core), max(low + short - 1, 0)
    value = summation(body, k, low, n - short, Assumptions().assuming(n >= least)).value
    for size, other, ratio in ((least, 0, THIRD), (least + 1, 1, sp.S.One), (5, 3, sp.S(-2)), (4, 0, sp.S.NegativeOne)):
        point = {n: size, m: other, z: ratio}
        wanted = sp.Add(*(body.subs(point).subs(k, j) for j in range(low, size - short + 1)))
        assert close(value.subs(point) + sp.pi, (wanted + sp.pi).evalf(30))


@SETTINGS
@given(FACTORS, st.sampled_from([THIRD**k, 3**k / sp.factorial(k), 1 / (k + 1) ** 6]))
def test_a_tail_and_a_head_make_the_whole(factor, core):
    body = factor * core
    whole, tail = (summation(body, k, low, sp.oo, Assumptions()).value for low in (0, m))
    for start in (0, 1, 4):
        assert close(whole - tail.subs(m, start) + 1, added(body, 0, start - 1) + 1)


def test_a_divisor_that_cancels_still_makes_an_exception():
    value = summation((-1) ** k * sp.binomial(n, k), k, 0, n, Assumptions()).value
    assert [value.subs(n, size) for size in range(3)] == [1, 0, 0]


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (1 / k, sp.oo),
        (-sp.log(k) / k, -sp.oo),
        ((-1) ** k / k, sp.nan),
        (1 / sp.sqrt(k), sp.oo),
        (sp.factorial(k) / 100**k, sp.oo),
        (2**k - 3**k, -sp.oo),
        (sp.binomial(2 * k, k) / 4**k, sp.oo),
        (3 ** (k**2) * sp.exp(-(k**2)), sp.oo),
        (1 / k - 1 / (k + 2), sp.Rational(3, 2)),
        ((-1) ** k / k**2, -(sp.pi**2) / 12),
        (1 / (2 * k - 1) ** 2, sp.pi**2 / 8),
        (1 / (k - 1), sp.nan),
    ],
)
def test_convergence_is_absolute(body, value):
    assert sp.expand(summation(body, k, 1, sp.oo, Assumptions()).value) == value


@pytest.mark.parametrize(
    ("ratio", "value"),
    [(sp.S.Half, sp.log(2)), (1, sp.oo), (2, sp.oo), (-1, sp.nan), (-sp.S.Half, -sp.log(sp.S(3) / 2))],
)
def test_convergence_depends_on_the_ratio(ratio, value):
    assert summation(z**k / k, k, 1, sp.oo, Assumptions()).value.subs(z, ratio) == value


def test_convergence_depends_on_the_exponent():
    value = summation(k**-s, k, 1, sp.oo, Assumptions()).value
    assert [value.subs(s, power) for power in (2, 1)] == [sp.pi**2 / 6, sp.oo]


@pytest.mark.parametrize("body", [sp.sin(k) / k, 1 / ((k + 1) * sp.log(k + 1) ** 2), 1 / (k - 5)])
def test_what_cannot_be_decided_is_unsolved(body):
    with pytest.raises(Unsolved):
        summation(body, k, 1, sp.oo, Assumptions())


def test_a_slow_series_has_certified_digits():
    with mpmath.workdps(50):
        wanted = mpmath.nstr(mpmath.nsum(lambda j: 1 / (j**3 + 2), [1, mpmath.inf]), 35, strip_zeros=False)
    assert decimal(summation(1 / (k**3 + 2), k, 1, sp.oo, Assumptions()).value, 35) == wanted
