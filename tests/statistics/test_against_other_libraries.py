"""Intervals and tests agree with scipy.stats and statsmodels, on seeded data."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats import proportion, rates
from statsmodels.stats.power import TTestIndPower

from symprob import solve

SEEDS = pytest.mark.parametrize("seed", range(3))
SIDES = {"=": "two-sided", "<=": "greater", ">=": "less"}


def assert_agrees(model, expected):
    """Each question, asked after the model, has the number or the two ends that another library gives."""
    results = solve("\n".join([model, *expected]))
    assert [result.message for result in results if result.status != "ok"] == []
    for result, (question, wanted) in zip(results, expected.items(), strict=True):
        found = [float(text.replace("oo", "inf")) for text in np.ravel(result.answer.decimal(12))]
        assert found == pytest.approx(list(np.ravel(wanted)), rel=1e-6, abs=1e-12), question
        assert result.answer.check().status != "refuted", question


def normal_samples(seed, count):
    generator = np.random.default_rng(seed)
    return [generator.normal(place, 1 + place, generator.integers(3, 12)).round(2).tolist() for place in range(count)]


@SEEDS
def test_two_normal_samples(seed):
    x, y = normal_samples(seed, 2)
    for second, is_pooled in (("s1", True), ("s2", False)):
        model = f"X ~ Normal(m1, s1)\nY ~ Normal(m2, {second})\nobserve X = {x}\nobserve Y = {y}"
        tests = {sign: stats.ttest_ind(x, y, equal_var=is_pooled, alternative=side) for sign, side in SIDES.items()}
        expected = {f"pvalue(m1 {sign} m2)": test.pvalue for sign, test in tests.items()}
        expected["statistic(m1 = m2)"] = tests["="].statistic
        expected["CI(m1 - m2, 90%)"] = tests["="].confidence_interval(0.9)
        expected["CI(m1 - m2, 99%, side = upper)"] = tests[">="].confidence_interval(0.99)
        if is_pooled:
            power = TTestIndPower().power(0.6, len(x), 0.05, ratio=len(y) / len(x))
            expected["power(m1 = m2, 5% | m1 - m2 = 1.2, s1 = 2)"] = power
        else:
            ratio, law = np.var(x, ddof=1) / np.var(y, ddof=1), stats.f(len(x) - 1, len(y) - 1)
            expected |= {"pvalue(s1 >= s2)": law.cdf(ratio), "CI(s1^2/s2^2, 90%)": ratio / law.ppf([0.95, 0.05])}
        assert_agrees(model, expected)


@SEEDS
def test_analysis_of_variance(seed):
    samples = normal_samples(seed, 3)
    model = "\n".join(f"{v} ~ Normal(m{v}, s)\nobserve {v} = {data}" for v, data in zip("XYZ", samples, strict=True))
    sizes, found = list(map(len, samples)), stats.f_oneway(*samples)
    noncentrality, freedom = sum(sizes) * np.cov([0, 1, 3], fweights=sizes, bias=True) / 2**2, (2, sum(sizes) - 3)
    expected = {"statistic(mX = mY = mZ)": found.statistic, "pvalue(mX = mY = mZ)": found.pvalue}
    expected["power(mX = mY = mZ, 5% | mX = 0, mY = 1, mZ = 3, s = 2)"] = stats.ncf.sf(
        stats.f.isf(0.05, *freedom), *freedom, noncentrality
    )
    assert_agrees(model, expected)


@SEEDS
@pytest.mark.parametrize("mean", ["a + b*x[i]", "a + b*x[i] + c*w[i]"])
def test_regression(seed, mean):
    x, w, y = np.random.default_rng(seed).normal(size=(3, 8)).round(1).tolist()
    fitted = sm.OLS(y, sm.add_constant(np.transpose([x, w] if "c" in mean else [x]))).fit()
    model = f"x = {x}\nw = {w}\nY[i] ~ Normal({mean}, s) for i in 1..8\nobserve Y = {y}"
    expected = {"CI(a, 95%)": fitted.conf_int()[0], "SE(b)": fitted.bse[1], "pvalue(b = 0)": fitted.pvalues[1]}
    expected["pvalue(a = b = 0)"] = fitted.f_test("const = x1 = 0").pvalue
    assert_agrees(model, expected)


@pytest.mark.parametrize(("k", "n"), [(1, 12), (9, 20), (137, 400)])
def test_proportions(k, n):
    methods = {"exact": "beta", "score": "wilson"} | ({"wald": "normal"} if k > 5 else {})
    expected = {
        f"CI(p, 90%, method = {m})": proportion.proportion_confint(k, n, 0.1, own) for m, own in methods.items()
    }
    expected["pvalue(p <= 0.3)"] = stats.binomtest(k, n, 0.3, "greater").pvalue
    expected["pvalue(p = 0.3, method = score)"] = proportion.proportions_ztest(k, n, 0.3, prop_var=0.3)[1]
    expected["pvalue(p >= q)"] = proportion.proportions_ztest([k, 11], [n, 25], alternative="smaller")[1]
    assert_agrees(f"X ~ Binomial({n}, p)\nY ~ Binomial(25, q)\nobserve X = {k}\nobserve Y = 11", expected)


def test_the_power_of_the_score_test_adds_binomial_masses():
    counts = np.arange(41)
    rejected = counts[abs(counts - 12) / np.sqrt(8.4) >= stats.norm.isf(0.025)]
    power = stats.binom.pmf(rejected, 40, 0.2).sum()
    assert_agrees("X[1..40] ~ Bernoulli(p)", {"power(p = 0.3, 5%, method = score | p = 0.2)": power})


@pytest.mark.parametrize("total", [1, 23])
def test_poisson_rates(total):
    methods = {"exact": "exact-c", "score": "score"}
    expected = {f"CI(r, 95%, method = {m})": rates.confint_poisson(total, 7, method=own) for m, own in methods.items()}
    expected["pvalue(r = 2)"] = rates.test_poisson(total, 7, 2, method="exact-c").pvalue
    assert_agrees(f"X ~ Poisson(r)\nobserve X = sample(7, sum = {total})", expected)


def test_poisson_regression():
    counts = [2, 3, 6, 7, 12]
    fitted = sm.GLM(counts, sm.add_constant(np.arange(1, 6)), family=sm.families.Poisson()).fit(tol=1e-12)
    model = f"Y[i] ~ Poisson(exp(a + b*i)) for i in 1..5\nobserve Y = {counts}"
    deviance = fitted.null_deviance - fitted.deviance
    assert_agrees(model, {"CI(b, 95%)": fitted.conf_int()[1], "statistic(b = 0, method = likelihood)": deviance})


@SEEDS
def test_counts_in_cells(seed):
    table = np.random.default_rng(seed).integers(1, 20, (2, 4))
    pearson, ratio = (stats.chi2_contingency(table, False, kind).pvalue for kind in (None, "log-likelihood"))
    expected = {
        f"pvalue(independent({table.tolist()}))": pearson,
        f"pvalue(independent({table.tolist()}), method = likelihood)": ratio,
        f"pvalue(independent({table[:, :2].tolist()}), method = exact)": stats.fisher_exact(table[:, :2]).pvalue,
        "pvalue(fit(X))": stats.chisquare([*table[0], 0]).pvalue,
    }
    assert_agrees(f"X ~ Die(5)\nobserve X = {dict(enumerate([*table[0].tolist(), 0], 1))}", expected)
