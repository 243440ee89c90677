"""Laws that every estimate obeys, over generated models and data. The likelihoods here are scipy's."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symprob as s
from symprob import MAP, MLE, MOM, assume, observe, rv, sample

a, b, n = sp.symbols("a b n")
quick = settings(derandomize=True, max_examples=3, deadline=None)


def different(values):
    return st.lists(values, min_size=3, max_size=6, unique=True)


counts = different(st.integers(1, 9))
shares = different(st.integers(1, 19).map(lambda k: Fraction(k, 20)))
lengths = different(st.integers(1, 60).map(lambda k: Fraction(k, 4)))
reals = different(st.integers(-40, 40).map(lambda k: Fraction(k, 4)))
tosses = st.lists(st.integers(0, 1), min_size=1, max_size=12)

# Each law with its log-density and its data. The first have estimators in closed form.
CLOSED = {
    "Bernoulli": (s.Bernoulli(a), lambda x, p: stats.bernoulli.logpmf(x, p), tosses),
    "Binomial": (s.Binomial(9, a), lambda x, p: stats.binom.logpmf(x, 9, p), counts),
    "Geometric": (s.Geometric(a), lambda x, p: stats.geom.logpmf(x, p), counts),
    "NegativeBinomial": (s.NegativeBinomial(3, a), lambda x, p: stats.nbinom.logpmf(x, 3, p), counts),
    "Poisson": (s.Poisson(a), lambda x, rate: stats.poisson.logpmf(x, rate), counts),
    "Exponential": (s.Exponential(a), lambda x, rate: stats.expon.logpdf(x, 0, 1 / rate), lengths),
    "Rayleigh": (s.Rayleigh(a), lambda x, sd: stats.rayleigh.logpdf(x, 0, sd), lengths),
    "Uniform": (s.Uniform(a, b), lambda x, low, high: stats.uniform.logpdf(x, low, high - low), reals),
    "Normal": (s.Normal(a, b), stats.norm.logpdf, reals),
    "LogNormal": (s.LogNormal(a, b), lambda x, mu, sd: stats.lognorm.logpdf(x, sd, 0, np.exp(mu)), lengths),
    "Pareto": (s.Pareto(a, b), lambda x, least, shape: stats.pareto.logpdf(x, shape, 0, least), lengths),
}
MODELS = CLOSED | {
    "Laplace": (s.Laplace(a, b), stats.laplace.logpdf, reals),
    "Gamma": (s.Gamma(a, scale=b), lambda x, shape, scale: stats.gamma.logpdf(x, shape, 0, scale), lengths),
    "Beta": (s.Beta(a, b), stats.beta.logpdf, shares),
    "Weibull": (s.Weibull(a, b), lambda x, shape, scale: stats.weibull_min.logpdf(x, shape, 0, scale), lengths),
    "Logistic": (s.Logistic(a, b), stats.logistic.logpdf, reals),
    "Cauchy": (s.Cauchy(a, b), stats.cauchy.logpdf, reals),
    "Cauchy centre": (s.Cauchy(a, 1), stats.cauchy.logpdf, reals),
    "Triangular": (s.Triangular(0, a, 1), stats.triang.logpdf, shares),
}


def unknowns_of(law):
    return sorted(law.free_symbols, key=str)


def a_maximiser(answer):
    """One of the values of an answer, as floats."""
    value = answer.derived.value
    if isinstance(value, sp.ProductSet):
        value = sp.Tuple(*(part.inf for part in value.args))
    value = value.args[0] if isinstance(value, sp.FiniteSet) else value
    return [float(part) for part in (value if isinstance(value, sp.Tuple) else [value])]


def assert_unbeaten(log, best, low=-np.inf, high=np.inf):
    chance = np.random.default_rng(0)
    sizes = 10.0 ** chance.uniform(-4, 1.5, (1, 2000))
    rivals = np.clip(np.array(best)[:, None] + sizes * chance.normal(size=(len(best), 2000)), low, high)
    with np.errstate(all="ignore"):
        assert np.isfinite(log(*best)) and np.nanmax(log(*rivals)) <= log(*best) + 1e-9


@pytest.mark.parametrize("name", MODELS)
@quick
@given(data=st.data())
def test_no_parameter_has_a_greater_likelihood_than_the_estimate(name, data):
    law, log_density, values = MODELS[name]
    seen = data.draw(values)
    best = a_maximiser(MLE(*unknowns_of(law), given=observe(rv("X", law), seen)))
    assert_unbeaten(lambda *at: sum(log_density(float(x), *at) for x in seen), best)


@quick
@given(reals, st.integers(-8, 8), st.integers(1, 6))
def test_no_parameter_in_a_restricted_range_beats_the_estimate(seen, low, width):
    evidence = observe(rv("X", s.Cauchy(a, 1)), seen) & assume(a >= low, a <= low + width)
    best = a_maximiser(MLE(a, given=evidence))
    assert low <= best[0] <= low + width
    assert_unbeaten(lambda at: sum(stats.cauchy.logpdf(float(x), at) for x in seen), best, low, low + width)


@pytest.mark.parametrize(
    ("prior", "log_prior"), [(s.Normal, stats.norm), (s.Laplace, stats.laplace), (s.Cauchy, stats.cauchy)]
)
@quick
@given(tosses, shares)
def test_no_parameter_has_a_greater_posterior_than_the_mode(prior, log_prior, seen, shape):
    theta = rv("theta", prior(shape[0], shape[1] / 4))
    best = a_maximiser(MAP(theta, given=observe(rv("X", s.Bernoulli(theta)), seen)))

    def log(p):
        return sum(stats.bernoulli.logpmf(x, p) for x in seen) + log_prior.logpdf(
            p, float(shape[0]), float(shape[1] / 4)
        )

    assert_unbeaten(log, best, 0, 1)


@settings(quick, max_examples=15)
@given(tosses)
def test_a_flat_prior_makes_the_mode_the_maximum_likelihood_estimate(seen):
    theta = rv("theta", s.Uniform(0, 1))
    evidence = observe(rv("X", s.Bernoulli(theta)), seen)
    assert MAP(theta, given=evidence) == MLE(theta, given=evidence) == Fraction(sum(seen), len(seen))


@quick
@given(counts, shares)
def test_an_integer_estimate_beats_every_other_integer(seen, chances):
    trials = np.arange(1, 400)
    heights = sum(stats.binom.logpmf(x, trials, float(chances[0])) for x in seen)
    value = MLE(n, given=observe(rv("X", s.Binomial(n, chances[0])), seen)).value
    assert set(value if isinstance(value, sp.FiniteSet) else [value]) == set(
        trials[heights > heights.max() - 1e-11].tolist()
    )


@quick
@given(st.lists(st.tuples(*[st.integers(-4, 4)] * 4), min_size=3, max_size=5))
def test_no_weights_beat_the_lasso(rows):
    rows = [(1, 0, 0, 2), (0, 1, 0, -3), (0, 0, 1, 0), *rows]
    weights = rv("u v w", s.Laplace(0, Fraction(1, 3)))
    means = [sum(x * weight for x, weight in zip(row, weights, strict=False)) for row in rows]
    evidence = [observe(rv(f"Y{k}", s.Normal(means[k], 1)), row[3]) for k, row in enumerate(rows)]
    table = np.array(rows, dtype=float)

    def log(*at):
        return -np.square((table[:, :3] @ np.array(at)).T - table[:, 3]).sum(-1) / 2 - 3 * np.abs(at).sum(0)

    assert_unbeaten(log, a_maximiser(MAP(*weights, given=evidence)))


def at_sample(formula, seen):
    formula = formula.subs(n, len(seen)).replace(lambda node: isinstance(node, sp.Sum), lambda node: node.doit())
    lists = {"x": seen, "x_sorted": sorted(seen)}
    return formula.xreplace({x: sp.Rational(lists[x.base.name][x.indices[0] - 1]) for x in formula.atoms(sp.Indexed)})


@pytest.mark.parametrize(
    ("question", "name"),
    [(question, name) for question in (MLE, MOM) for name in CLOSED if (question, name) != (MOM, "Pareto")],
)
@settings(quick, max_examples=2)
@given(data=st.data())
def test_the_general_formula_agrees_with_the_concrete_answer(question, name, data):
    law, _, values = CLOSED[name]
    seen, unknowns = data.draw(values), unknowns_of(law)
    general = at_sample(question(*unknowns, given=observe(rv("X", law), sample(n))).value, seen)
    parts = general if isinstance(general, sp.Tuple) else [general]
    concrete = a_maximiser(question(*unknowns, given=observe(rv("X", law), seen)))
    assert [float(part) for part in parts] == pytest.approx(concrete)
