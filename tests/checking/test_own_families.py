"""A family that states only its support and its density or mass can be checked."""

import pytest
import sympy as sp

from symprob import E, P, Var, rv
from symprob.exact.logic import all_of, compare
from symprob.families.distribution import FAMILIES, POSITIVE, Distribution, Family, Parameter
from tests.checking.corruption import corrupted


class Maxwell(Family, public=False):
    a = Parameter(POSITIVE)

    def bounds(self):
        return sp.S.Zero, sp.oo

    def density(self, x):
        return sp.sqrt(2 / sp.pi) * x**2 * sp.exp(-(x**2) / (2 * self.a**2)) / self.a**3


class ShiftedExponential(Family, public=False):
    location = Parameter()

    def bounds(self):
        return self.location, sp.oo

    def density(self, x):
        return sp.exp(self.location - x)


class ShiftedPoisson(Family, public=False):
    discrete = True
    rate = Parameter(POSITIVE)

    def bounds(self):
        return sp.S.One, sp.oo

    def density(self, k):
        return sp.exp(-self.rate) * self.rate ** (k - 1) / sp.factorial(k - 1)


class Wedge(Distribution, public=False):
    dimension = 2

    def __init__(self):
        self.parameters = ()
        self.written = self.write()

    def support(self, point):
        x, y = point
        return all_of([compare(0, "<", x), compare(x, "<", y), compare(y, "<", 1)])

    def density(self, point):
        return 8 * point[0] * point[1]


A = sp.Symbol("a")


def assert_checked(answer, value):
    assert sp.simplify(answer.value - value) == 0
    assert answer.check().status == "agrees numerically"
    assert corrupted(answer).check().status == "refuted"


@pytest.mark.parametrize(
    ("question", "law", "value"),
    [
        (E, Maxwell(2), 4 * sp.sqrt(2 / sp.pi)),
        (Var, Maxwell(A), A**2 * (3 - 8 / sp.pi)),
        (lambda x: P(x > 5), ShiftedExponential(3), sp.exp(-2)),
        (E, ShiftedPoisson(3), 4),
        (E, ShiftedPoisson(5000), 5001),
    ],
)
def test_a_family_without_moments_is_checked(question, law, value):
    assert_checked(question(rv("X", law)), value)


def test_a_joint_family_is_checked(monkeypatch):
    monkeypatch.setitem(FAMILIES, "Wedge", Wedge)
    X, _ = rv("X Y", Wedge())
    assert_checked(E(X), sp.Rational(8, 15))
