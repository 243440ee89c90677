"""Tails and quantiles at large parameters, from worksheet text to 15 certified digits, against a stated limit."""

from collections.abc import Iterator

from benchmarks.timing import Comparison, fresh_seconds

LIMIT = 0.05
WARM_UP = "from symprob import solve\nsolve('G ~ Gamma(30, rate = 1)\\nP(G > 2)\\nN ~ Poisson(2)\\nP(N > 1)')"
WORKLOADS = [
    ("Poisson(10^6)", "P(X <= 1001000)"),
    ("Poisson(10^6)", "quantile(X, 0.99)"),
    ("Binomial(2*10^7, 1/2)", "P(X >= 10^7)"),
    ("Binomial(2*10^7, 1/2)", "quantile(X, 0.975)"),
    ("Geometric(10^-9)", "median(X)"),
    ("NegativeBinomial(500, 0.01)", "P(X > 52000)"),
    ("Hypergeometric(10^6, 400000, 50000)", "P(X > 20100)"),
    ("Gamma(0.001, rate = 1)", "median(X)"),
    ("Beta(1201, 8801)", "quantile(X, 0.975)"),
    ("ChiSquared(44)", "quantile(X, 0.9)"),
    ("StudentT(77)", "quantile(X, 0.975)"),
    ("FRatio(5, 40)", "quantile(X, 0.95)"),
    ("Normal(0, 1)", "P(X > 1000)"),
    ("Normal(0, 1)", "log(P(X > 1000))"),
]


def comparisons() -> Iterator[Comparison]:
    for law, question in WORKLOADS:
        worksheet = f"X ~ {law}\n{question}"
        if (ours := fresh_seconds(WARM_UP, f"solve({worksheet!r})[-1].answer.decimal(15)")) is not None:
            yield Comparison(f"`{question}` for `{law}`", "the limit", ours, LIMIT, 1)
