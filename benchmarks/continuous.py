"""Continuous questions that sympy.stats gets right. Each is timed in a new process after one unrelated warm-up."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.timing import Comparison, fresh_seconds

OURS = "from symprob import solve\nsolve('G ~ Density(g, 3g^2, 0 < g < 1)\\nE(G^3 | G > 1/2)')"
THEIRS = """
from sympy import *
from sympy.stats import *
x, z, mu = symbols("x z mu", real=True)
s = Symbol("s", positive=True)
G = ContinuousRV(x, 3 * x**2, Interval(0, 1))
E(G**3, G > S.Half)
"""
WORKLOADS = {
    "A normal interval": ("X ~ Normal(10, 2)\nP(8 < X < 13)", "X = Normal('X', 10, 2); P(And(X > 8, X < 13))"),
    "A normal moment in symbols": ("X ~ Normal(mu, s)\nE(X^4)", "E(Normal('X', mu, s) ** 4)"),
    "A gamma tail": ("X ~ Gamma(3, scale = 2)\nP(X > 4)", "P(Gamma('X', 3, 2) > 4)"),
    "A beta probability": ("X ~ Beta(2, 3)\nP(X < 1/2)", "P(Beta('X', 2, 3) < S.Half)"),
    "A lack of memory": ("X ~ Exponential(2)\nP(X > 3 | X > 1)", "X = Exponential('X', 2); P(X > 3, X > 1)"),
    "A truncated normal mean": ("X ~ Normal(0, 1)\nE(X | X > 1)", "X = Normal('X', 0, 1); E(X, X > 1)"),
    "The variance of a density": (
        "X ~ Density(x, 3*(2x - x^2)/4, 0 < x < 2)\nVar(X)",
        "variance(ContinuousRV(x, 3 * (2 * x - x**2) / 4, Interval(0, 2)))",
    ),
    "The density of a square": ("X ~ Normal(0, 1)\npdf(X^2, z)", "density(Normal('X', 0, 1) ** 2)(s)"),
    "A sum of two uniform variables": (
        "X, Y ~ Uniform(0, 1)\npdf(X + Y, z)",
        "density(Uniform('X', 0, 1) + Uniform('Y', 0, 1))(z)",
    ),
    "A race of two clocks": (
        "X ~ Exponential(1)\nY ~ Exponential(2)\nP(X < Y)",
        "P(Exponential('X', 1) < Exponential('Y', 2))",
    ),
    "A comparison of normal variables": (
        "X ~ Normal(1, 2)\nY ~ Normal(0, 1)\nP(X > Y)",
        "P(Normal('X', 1, 2) > Normal('Y', 0, 1))",
    ),
}


def comparisons() -> Iterator[Comparison]:
    found = []
    for workload, (worksheet, call) in WORKLOADS.items():
        ours = fresh_seconds(OURS, f"assert solve({worksheet!r})[-1].status == 'ok'")
        theirs = fresh_seconds(THEIRS, call, limit=15)
        if ours is not None and theirs is not None:
            found.append(Comparison(workload, "sympy.stats", ours, theirs))
    yield from found
    middle = sorted(found, key=lambda comparison: comparison.theirs / comparison.ours)[(len(found) - 1) // 2]
    yield replace(middle, workload="The continuous question with the median ratio", target=5)
