"""Sequences of any length, against the same question with five terms written out. Each is timed in a new process."""

from collections.abc import Iterator

from benchmarks.timing import Comparison, fresh_seconds

WARM_UP = "from symprob import solve\n" + "\n".join(
    f"solve('Y[1..{size}] ~ Gamma(2, rate = 3)\\nVar(sample_variance(Y))\\nP(max(Y) > 1)')" for size in ("m", 3)
)
WORKLOADS = {
    "The variance of a mean": "X[1..{n}] ~ Normal(mu, sigma)\nVar(mean(X))",
    "The mean of a sample variance": "X[1..{n}] ~ Poisson(r)\nE(sample_variance(X))",
    "The mean of a maximum": "X[1..{n}] ~ Uniform(0, theta)\nE(max(X))",
    "The law of a total": "X[1..{n}] ~ Exponential(r)\ndistribution(sum(X))",
    "The variance of a count": "X[1..{n}] ~ Die(6)\nVar(count(X > 4))",
}


def _seconds(worksheet: str, size: object) -> float | None:
    return fresh_seconds(WARM_UP, f"assert solve({worksheet.format(n=size)!r})[-1].status == 'ok'")


def comparisons() -> Iterator[Comparison]:
    for workload, worksheet in WORKLOADS.items():
        five = _seconds(worksheet, 5)
        for size in ("n", "10^6"):
            if five is not None and (ours := _seconds(worksheet, size)) is not None:
                yield Comparison(f"{workload}, {size} terms", "symprob, 5 terms", ours, five, 0.5)
