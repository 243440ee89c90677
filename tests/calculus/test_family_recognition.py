"""A family's density, less its constant, is recognised as that family."""

import pytest
import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.families import FAMILIES
from symprob.families.recognition import recognise_family

x, k = sp.Symbol("x", real=True), sp.Symbol("k", integer=True)
a, b = sp.symbols("a b", positive=True)
m, n, p = sp.Symbol("m", real=True), sp.Symbol("n", integer=True, positive=True), sp.Symbol("p", positive=True)
RANGES = Assumptions((p < 1,))
THIRD = sp.Rational(1, 3)
MEMBERS = [
    *(("Uniform", m, m + a), ("Beta", a, b), ("Beta", 3, 1), ("Triangular", 1, 4, 4), ("Exponential", a)),
    *(("Gamma", a, b), ("ChiSquared", 5), ("InverseGamma", a, b), ("LogNormal", m, a), ("FRatio", 3, 7)),
    *(("Pareto", a, b), ("Rayleigh", a), ("Weibull", a, b), ("Weibull", 3, 2), ("Normal", m, a), ("StudentT", a)),
    *(("StudentT", 3), ("Cauchy", m, a), ("Laplace", m, a), ("Laplace", 2, 3), ("Logistic", m, a), ("Logistic", 0, 1)),
    *(("Bernoulli", p), ("Binomial", n, p), ("Binomial", 7, THIRD), ("Die", n), ("DiscreteUniform", 3, 9)),
    *(("Geometric", p), ("NegativeBinomial", a, p), ("NegativeBinomial", 1, THIRD), ("Poisson", a)),
    *(("Hypergeometric", 20, 7, 4), ("BetaBinomial", n, a, b), ("BetaBinomial", 5, 2, 1), ("BetaBinomial", 5, 1, 3)),
]


@pytest.mark.parametrize("member", MEMBERS, ids=str)
def test_a_family_is_known_by_its_kernel(member):
    law = FAMILIES[member[0]].of(*member[1:])
    point = k if law.discrete else x
    assert recognise_family(7 * RANGES.refined(law.density(point)), point, *law.bounds(), RANGES) == law


@pytest.mark.parametrize(
    ("kernel", "low", "high"),
    [
        (x * (1 - x), 0, sp.S.Half),
        (x * sp.exp(-x), 1, sp.oo),
        (sp.exp(-(x**2)), 0, sp.oo),
        (1 / x, 1, sp.oo),
        (sp.exp(m * x), 0, sp.oo),
        ((1 + x**2) ** -2, -sp.oo, sp.oo),
        (x**2 * sp.exp(-(x**2)), 0, sp.oo),
        (sp.exp(-abs(x) - x / 2), -sp.oo, sp.oo),
        ((1 + x) * sp.exp(-x), 0, sp.oo),
        (1 / sp.factorial(k), 1, sp.oo),
        (sp.binomial(5, k), 0, 4),
        (k**-2, 1, sp.oo),
    ],
    ids=str,
)
def test_a_near_miss_has_no_name(kernel, low, high):
    assert recognise_family(kernel, k if kernel.has(k) else x, low, high, RANGES) is None


def test_the_simplest_name_gives_way_to_a_preferred_family():
    gamma, beta = FAMILIES["Gamma"], FAMILIES["Beta"]
    assert recognise_family(sp.exp(-2 * x), x, 0, sp.oo, RANGES) == FAMILIES["Exponential"].of(2)
    assert recognise_family(sp.exp(-2 * x), x, 0, sp.oo, RANGES, gamma) == gamma.of(1, 2)
    assert recognise_family(sp.S.One, x, 0, 1, RANGES, beta) == beta.of(1, 1)
