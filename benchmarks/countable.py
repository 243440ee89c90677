"""Infinite supports and symbolic sizes, against sympy.stats. Each is timed in a new process after a warm-up."""

from collections.abc import Iterator

from benchmarks.timing import Comparison, fresh_seconds

OURS = "from symprob import solve\nsolve('G ~ Geometric(1/3)\\nE(G^3 | G > 1)')"
THEIRS = """
from sympy import *
from sympy.stats import *
rate = Symbol("rate", positive=True)
E(Geometric('G', Rational(1, 3)) ** 3)
"""
WORKLOADS = {
    "A Poisson tail": ("X ~ Poisson(3)\nP(X >= 3)", "P(Poisson('X', 3) >= 3)"),
    "A Poisson moment in symbols": ("X ~ Poisson(rate)\nE(X^4)", "simplify(E(Poisson('X', rate) ** 4))"),
    "A truncated Poisson mean": ("X ~ Poisson(3)\nE(X | X >= 1)", "X = Poisson('X', 3); simplify(E(X, X >= 1))"),
    "The mean reciprocal of a geometric time": ("T ~ Geometric(1/4)\nE(1/T)", "E(1 / Geometric('T', S(1) / 4))"),
}


def comparisons() -> Iterator[Comparison]:
    for workload, (worksheet, call) in WORKLOADS.items():
        ours = fresh_seconds(OURS, f"assert solve({worksheet!r})[-1].status == 'ok'")
        theirs = fresh_seconds(THEIRS, call)
        if ours is not None and theirs is not None:
            yield Comparison(workload, "sympy.stats", ours, theirs)
