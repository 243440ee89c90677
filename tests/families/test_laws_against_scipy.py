"""One suite of laws over every named family, against scipy."""

import math
from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from symprob.exact.logic import substituted
from symprob.families import FAMILIES
from symprob.families.distribution import Family
from symprob.families.vectors import Dirichlet, Multinomial, MultivariateNormal

# For each family: scipy's version of it, and parameters that include the degenerate ends and the heavy tails.
REFERENCES = {
    "Bernoulli": (stats.bernoulli, ["1/3", "0", "1"]),
    "Binomial": (stats.binom, ["7 1/3", "0 1/3", "4 0", "4 1"]),
    "Die": (lambda n: stats.randint(1, n + 1), ["6", "2"]),
    "DiscreteUniform": (lambda a, b: stats.randint(a, b + 1), ["-2 5"]),
    "Geometric": (stats.geom, ["1/4", "1"]),
    "NegativeBinomial": (stats.nbinom, ["3 2/5", "5/2 2/5", "2 1"]),
    "Pascal": (lambda r, p: stats.nbinom(r, p, loc=r), ["3 2/5", "2 1"]),
    "Poisson": (stats.poisson, ["7/2", "0"]),
    "Hypergeometric": (stats.hypergeom, ["20 7 12", "10 8 7", "5 0 3"]),
    "BetaBinomial": (stats.betabinom, ["6 2 3", "4 1/2 3/2"]),
    "Uniform": (lambda a, b: stats.uniform(a, b - a), ["-1 5/2"]),
    "Triangular": (lambda a, c, b: stats.triang((c - a) / (b - a), a, b - a), ["1 2 5", "0 0 2", "-1 3 3"]),
    "Beta": (stats.beta, ["2 3", "1/2 3/2"]),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), ["3/2"]),
    "Gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), ["5/2 3/2", "1/2 1/2"]),
    "ChiSquared": (stats.chi2, ["1", "5"]),
    "InverseGamma": (lambda shape, scale: stats.invgamma(shape, scale=scale), ["4 3", "3/2 2", "1 2"]),
    "LogNormal": (lambda mu, sigma: stats.lognorm(sigma, scale=math.exp(mu)), ["-1/2 3/4"]),
    "FRatio": (stats.f, ["3 7", "5 3", "4 2"]),
    "Pareto": (lambda minimum, shape: stats.pareto(shape, scale=minimum), ["2 7/2", "3 2", "1/2 1"]),
    "Lomax": (lambda shape, scale: stats.lomax(shape, scale=scale), ["7/2 2", "2 3", "1 1/2"]),
    "LogLogistic": (lambda shape, scale: stats.fisk(shape, scale=scale), ["5 2", "7/2 1/2"]),
    "Rayleigh": (lambda sigma: stats.rayleigh(scale=sigma), ["3/2"]),
    "Weibull": (lambda shape, scale: stats.weibull_min(shape, scale=scale), ["5/2 3", "1/2 2"]),
    "Normal": (stats.norm, ["-1 3/2"]),
    "StudentT": (stats.t, ["5", "2", "1"]),
    "Cauchy": (stats.cauchy, ["1 2"]),
    "Laplace": (stats.laplace, ["-1 3/2"]),
    "Logistic": (stats.logistic, ["2 1/2"]),
}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LEVELS = [sp.Rational(1, 20), sp.Rational(2, 5), sp.Rational(1, 2), sp.Rational(9, 10)]
MEMBERS = [
    FAMILIES[name].of(*map(sp.Rational, text.split())) for name, (_, texts) in REFERENCES.items() for text in texts
]
every_member = pytest.mark.parametrize("law", MEMBERS, ids=lambda law: f"{type(law).__name__}{law.parameters}")


def reference(law):
    return REFERENCES[type(law).__name__][0](*(int(p) if p.is_Integer else float(p) for p in law.parameters))


def typical_points(law):
    points = np.clip(reference(law).ppf(np.array(LEVELS, float)), *reference(law).support())
    return [sp.Rational(str(round(point, 4))) for point in points]


def in_symbols(law, fact):
    """A fact worked out for symbolic parameters, then given the member's."""
    symbols = [sp.Dummy(real=True) for _ in law.parameters]
    return substituted(fact(type(law).of(*symbols)), dict(zip(symbols, law.parameters, strict=True)))


def close(value):
    return pytest.approx(value, rel=1e-7, abs=1e-12)


def test_every_named_family_has_a_reference():
    assert set(REFERENCES) == {name for name, family in FAMILIES.items() if issubclass(family, Family)}


@every_member
def test_members_are_valid(law):
    assert law.requirement() is sp.true


@every_member
def test_density(law):
    expected = reference(law).pmf if law.discrete else reference(law).pdf
    for x in typical_points(law):
        assert float(law.density(x)) == close(expected(float(x)))
        assert float(in_symbols(law, lambda general, x=x: general.density(x))) == close(expected(float(x)))


@every_member
def test_support(law):
    low, high = reference(law).support()
    assert [float(end) for end in law.bounds()] == [low, high]
    for x in map(sp.Integer, range(-4, 22)):
        assert bool(law.support(x)) == (low <= x <= high)


@every_member
def test_mass_totals_one(law):
    if (outcomes := law.outcomes()) is not None:
        assert sum(chance for _, chance in outcomes) == 1
    elif law.discrete:
        assert float(sum(law.density(sp.Integer(k)) for k in range(law.bounds()[0], 90))) == close(1)
    else:
        x = sp.Symbol("x", real=True)
        density = sp.lambdify(x, law.density(x), [{"Choice": lambda test, a, b: a if test else b}, "mpmath"])
        low, high = map(float, law.bounds())
        middle = reference(law).median()
        total = sum(integrate.quad(density, a, b)[0] for a, b in ((low, middle), (middle, high)))
        assert total == pytest.approx(1, rel=1e-6)


@every_member
def test_cdf_and_quantile(law):
    for x, level in zip(typical_points(law), LEVELS, strict=True):
        assert law.cdf(x) is None or float(law.cdf(x)) == close(reference(law).cdf(float(x)))
        assert law.quantile(level) is None or float(law.quantile(level)) == close(reference(law).ppf(float(level)))


@every_member
def test_moments(law):
    mean, variance = reference(law).mean(), reference(law).var()
    # scipy calls the missing mean of Student's t infinite.
    mean = math.nan if type(law).__name__ == "StudentT" and math.isinf(mean) else mean
    expected = [mean, variance if math.isfinite(mean) else math.nan]
    general = [in_symbols(law, type(law).mean), in_symbols(law, type(law).variance)]
    for moments in ([law.mean(), law.variance()], general):
        assert [float(moment) for moment in moments] == pytest.approx(expected, nan_ok=True)


@every_member
def test_mgf(law):
    for t in (sp.Rational(-1, 3), sp.Rational(1, 10)):
        if law.mgf(t) is not None:
            low, high = np.clip(reference(law).support(), -200, 200)
            expected = reference(law).expect(lambda x, t=t: np.exp(float(t) * x), lb=low, ub=high)
            assert float(law.mgf(t)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "parameters", "edge"),
    [
        ("Exponential", [2], 2),
        ("Gamma", [3, 2], 2),
        ("ChiSquared", [3], sp.S.Half),
        ("Laplace", [0, 2], -sp.S.Half),
        ("Geometric", [sp.S.Half], sp.log(2)),
        ("NegativeBinomial", [3, sp.S.Half], sp.log(2)),
    ],
)
def test_mgf_diverges_from_the_edge_of_its_domain(name, parameters, edge):
    law = FAMILIES[name].of(*parameters)
    assert law.mgf(sp.S(edge)) == law.mgf(sp.S(2 * edge)) == sp.oo


def test_a_sum_has_the_convolution_as_its_law():
    sums = [(a, b, total) for a, b in product(MEMBERS, repeat=2) if (total := a.plus(b)) is not None]
    assert len(sums) > 20
    for a, b, total in sums:
        x, first, second = float(typical_points(total)[1]), reference(a), reference(b)
        if a.discrete:
            expected = first.pmf(np.arange(x + 1)) @ second.cdf(x - np.arange(x + 1))
        else:
            levels = (np.arange(20_000) + 0.5) / 20_000
            expected = second.cdf(x - first.ppf(levels)).mean()
        assert reference(total).cdf(x) == pytest.approx(expected, abs=1e-4), (a.parameters, b.parameters)


def test_the_total_of_copies_is_their_repeated_sum():
    for law in MEMBERS:
        twice = law.plus(law)
        assert law.total_of_copies(sp.S(3)) == (twice and twice.plus(law)), law.written


@every_member
def test_an_affine_image_moves_the_quantiles(law):
    for scale, shift in product(map(sp.S, (3, -2)), map(sp.S, (0, 5))):
        if (image := law.affine(scale, shift)) is not None:
            expected = float(scale) * reference(law).ppf(0.3 if scale > 0 else 0.7) + float(shift)
            assert reference(image).ppf(0.3) == close(expected)


def test_multinomial():
    law = Multinomial(4, [0.2, 0.3, 0.5])
    assert sum(chance for _, chance in law.outcomes()) == 1
    for point, chance in law.outcomes():
        assert law.support(point) is sp.true
        assert float(chance) == close(stats.multinomial(4, [0.2, 0.3, 0.5]).pmf([int(k) for k in point]))
    for count, chance in law.marginal(1).outcomes():
        assert chance == sum(joint for point, joint in law.outcomes() if point[1] == count)


def test_dirichlet():
    law, expected = Dirichlet([1, 2.5, 3]), stats.dirichlet([1, 2.5, 3])
    assert float(law.density(sp.Tuple(*map(sp.Rational, ("1/5", "3/10", "1/2"))))) == close(
        expected.pdf([0.2, 0.3, 0.5])
    )
    assert [float(law.marginal(k).mean()) for k in range(3)] == close(expected.mean())
    assert [float(law.marginal(k).variance()) for k in range(3)] == close(expected.var())


def test_multivariate_normal():
    means, covariance = [1, -2], [[4, 1.5], [1.5, 9]]
    law = MultivariateNormal(means, covariance)
    assert float(law.density(sp.Tuple(2, 1))) == close(stats.multivariate_normal(means, covariance).pdf([2, 1]))
    assert law.marginal(1).parameters == (-2, 3)
