"""Random worksheets on samples of any size, estimators, facts about moments, forms of data, intervals and tests."""

from tests.sweeps.worksheet_topics import FITS, WORDS, topic

WORDS |= {
    "term": [
        *("<simple>", "<simple>", "Normal(mu, sigma)", "Exponential(a)", "Uniform(0, b)", "Bernoulli(p)", "Poisson(m)"),
        *("Bernoulli(<p>)", "Poisson(<r>)", "Geometric(<p>)", "Die(<2..6>)", "Gamma(<1..3>, rate = <r>)"),
        *("Pareto(1, <1..5>)", "Cauchy(0, 1)", "Density(x, 2x, 0 < x < 1)"),
    ],
    "statistic": [
        *("sum(X)", "mean(X)", "max(X)", "min(X)", "sum(X^2)", "count(X <sign> <r>)", "X[1]", "(X[1] - mean(X))"),
        *("(<2..3>mean(X) + <c>)", "sample_variance(X)", "mean(X)^2", "(max(X) - min(X))"),
    ],
    "sample_question": [
        *("E(<statistic>)", "E(<statistic>)", "Var(<statistic>)", "Cov(X[1], <statistic>)", "cdf(max(X), z)"),
        *("P(min(X) <sign> <r>)", "distribution(sum(X))", "pdf(min(X), z)", "mgf(sum(X), t)", "E(X[1] | sum(X))"),
        *("limit(E(<statistic>), n)", "limit(mean(X^2), n)", "E(sum(X) | X[1] <sign> <p>)"),
    ],
    "length": ["Poisson(<r>)", "Geometric(<p>)", "Binomial(<2..5>, <p>)", "Die(<2..4>)"],
    "estimator": ["MLE(theta)", "MOM(theta)", "mean(X)", "<1..2>*mean(X)", "X[1]", "max(X)"],
    "conditional": [
        *("E(E(Y | X))", "Var(E(Y | X))", "E(Var(Y | X))", "E(X*E(Y | X))", "P(E(Y | X) <sign> <c>)", "E(Y | X)"),
        *("Cov(X, E(Y | X))", "Var(Y | X)", "E(P(Y <sign> <r> | X))"),
    ],
    "combination": ["X + Y", "X - Y", "<2..3>X - <1..3>Y + <c>", "<p>*X + Y", "X", "Y"],
    "confidence": ["90%", "95%", "99%", "0.8"],
    "size": ["5%", "1%", "10%"],
    "null_sign": ["=", "<=", ">="],
    "side": ["", "", ", side = lower", ", side = upper"],
    "method": ["", "", "", ", method = wald", ", method = score", ", method = likelihood"],
    "summary": ["sample(<3..30>, mean = <real>, sd = <positive>)", "[<real>, <real>, <real>, <real>, <real>]"],
    "row": ["[<1..30>, <1..30>, <1..30>]"],
}


def _inference(chance, target, value):
    """An interval for the target, or a question about a test of its value."""
    null = f"{target} <null_sign> {value}"
    intervals = [f"CI({target}, <confidence><side>)"] * 3
    return chance.choice([*intervals, f"pvalue({null})", f"statistic({null})", f"test({null}, <size>)"])


@topic(8)
def any_length(chance, folder):
    yield from ("assume n >= 2", "X[1..n] ~ <term>", "<sample_question>")


@topic(2)
def random_length(chance, folder):
    yield from ("N ~ <length>", "X[1..N] ~ <term>")
    yield chance.choice(["E(sum(X))", "Var(sum(X))", "Cov(N, sum(X))", "P(sum(X) = 0)", "E(sum(X) | N > 1)"])


@topic(3)
def estimators(chance, folder):
    yield f"X[1..n] ~ {chance.choice(FITS)[0]}"
    questions = ["bias(<estimator>, theta)", "MSE(<estimator>, theta)", "consistent(<estimator>, theta)"]
    yield chance.choice([*questions, "CRLB(theta)", "CRLB(theta^2)", "sufficient(sum(X), theta)", "MLE(theta)"])


@topic(3)
def conditional_variables(chance, folder):
    yield chance.choice(["<hierarchy>", "X ~ <finite>\nY ~ <child>"])
    yield "<conditional>"


@topic(3)
def shapes(chance, folder):
    yield chance.choice(["X ~ <continuous>", "X ~ <finite>", "X ~ <countable>"])
    yield chance.choice(["mode(X)", "skewness(X)", "kurtosis(X)", "argmin(E((X - g)^2), g)", "pgf(X, s)"])


@topic(4)
def moment_facts(chance, folder):
    yield from ("variables X, Y", "E(X) = <c>", "E(Y) = <c>", "Var(X) = <2..9>", "Var(Y) = <2..9>")
    yield chance.choice(["Cov(X, Y) = <-2..2>", "Corr(X, Y) = <-3..3>/4", "assume independent(X, Y)"])
    questions = ["Var(<combination>)", "Cov(<combination>, <combination>)", "Corr(<combination>, <combination>)"]
    yield chance.choice([*questions, "E((<combination>)^2)", "E(X*Y)", "chebyshev(abs(X - E(X)) >= <2..6>)"])


@topic(3)
def approximations(chance, folder):
    law = chance.choice(["Bernoulli(<p>)", "Poisson(<r>)", "Die(<2..6>)", "<simple>", "Any(mean = 1, variance = <r>)"])
    yield f"X[1..<20..60>] ~ {law}"
    yield f"P(sum(X) <sign> <10..70>, approx = {chance.choice(['normal', 'normal', 'corrected'])})"


@topic(2)
def grouped_data(chance, folder):
    law = chance.choice(["Exponential(theta)", "Uniform(0, theta)", "Geometric(theta)", "Poisson(theta)"])
    yield f"X ~ {law}\nobserve X = {{X <= 1: <1..9>, 1 < X <= 2: <0..9>, X > 2: <0..9>}}"
    yield chance.choice(["MLE(theta)", "MLE(theta)", "likelihood(theta)"])


@topic(2)
def improper_priors(chance, folder):
    law, value, kind = chance.choice([fit for fit in FITS if fit[2] != "chance"])
    yield "theta ~ Flat()" if kind == "place" else "theta ~ Improper(t, 1/t, t > 0)"
    yield f"X ~ {law}\nobserve X = [{value}, {value}, {value}]"
    yield chance.choice(["posterior(theta)", "E(theta)", "MAP(theta)"])


@topic(6)
def one_normal_sample(chance, folder):
    spread = chance.choice(["sigma", "sigma", "<r>"])
    yield f"X ~ Normal(mu, {spread})\nobserve X = <summary>"
    about_spread = [_inference(chance, "sigma^2", "<r>"), "CI(sigma, <confidence>)"] if spread == "sigma" else []
    power = "power(mu <null_sign> 0, <size> | mu = <c>" + (", sigma = <r>)" if about_spread else ")")
    yield chance.choice([_inference(chance, "mu", "<c>"), _inference(chance, "mu", "<c>"), power, *about_spread])


@topic(3)
def two_normal_samples(chance, folder):
    first, second = chance.choice([("s", "s"), ("s1", "s2"), ("<r>", "<r>")])
    yield f"X ~ Normal(m1, {first})\nY ~ Normal(m2, {second})\nobserve X = <summary>\nobserve Y = <summary>"
    ratios = ["CI(s1^2/s2^2, <confidence>)", "pvalue(s1 = s2)"] if first == "s1" else []
    yield chance.choice([_inference(chance, "m1 - m2", "<c>"), _inference(chance, "m1 - m2", "0"), *ratios])


@topic(5)
def one_parameter_inference(chance, folder):
    law, value, kind = chance.choice(FITS)
    yield f"X ~ {law}\nobserve X = [{', '.join([value] * chance.randint(2, 7))}]"
    null = {"chance": "<p>", "scale": "<r>", "place": "<c>"}[kind]
    yield chance.choice([_inference(chance, "theta", null).removesuffix(")") + "<method>)"] * 5 + ["SE(theta)"])


@topic(2)
def linear_models(chance, folder):
    yield "x = [<1..2>, <3..4>, <1..9>, <5..8>, <1..9>]\nY[i] ~ Normal(a + b*x[i], sigma) for i in 1..5"
    yield "observe Y = [<real>, <real>, <real>, <real>, <real>]"
    yield _inference(chance, chance.choice(["a", "b", "a + <2..5>b"]), "<c>")


@topic(2)
def tables_of_counts(chance, folder):
    fitted = chance.choice(["Poisson(m)", "Binomial(3, p)", "Binomial(3, <p>)"])
    cells = "{0: <1..30>, 1: <1..30>, 2: <1..30>, X >= 3: <1..30>}"
    yield chance.choice(["pvalue(independent([<row>, <row>]))", f"X ~ {fitted}\nobserve X = {cells}\npvalue(fit(X))"])
