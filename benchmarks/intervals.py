"""Intervals and tests: textbook problems against a stated limit, long samples, and the quantiles that they need."""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import count

import mpmath
import sympy as sp

from benchmarks.timing import Comparison, fresh_seconds, seconds
from symprob import CI, Normal, observe, rv
from symprob.exact.digits import decimal
from symprob.exact.tails import ChiSquaredPoint, FPoint, StudentPoint

LIMIT, DIGITS = 0.05, 30
WARM_UP = (
    "from symprob import solve\n"
    "solve('G ~ Geometric(q)\\nobserve G = [2, 5]\\nCI(q, 90%)\\nH ~ Poisson(r)\\nobserve H = 3\\npvalue(r = 1)')"
)
NORMAL = "X ~ Normal(m1, sigma)\nobserve X = [4.17, 5.58, 5.18, 6.11, 4.5, 4.61]\n"
THREE = NORMAL + (
    "Y ~ Normal(m2, sigma)\nobserve Y = [4.81, 4.17, 4.41]\nZ ~ Normal(m3, sigma)\nobserve Z = [6.31, 5.12, 5.54]\n"
)
LINE = "x = [1, 2, 3, 4, 5]\nY[i] ~ Normal(a + b*x[i], sigma) for i in 1..5\nobserve Y = [2.1, 3.9, 6.2, 7.8, 10.3]\n"
COUNT = "X ~ Binomial(300, p1)\nobserve X = 36\n"
WORKLOADS = {
    "t interval": NORMAL + "CI(m1, 95%)",
    "interval for a variance": NORMAL + "CI(sigma^2, 95%)",
    "power of a t test": NORMAL + "power(m1 = 5, 5% | m1 = 6, sigma = 1)",
    "analysis of variance": THREE + "pvalue(m1 = m2 = m3)",
    "interval for a slope": LINE + "CI(b, 95%)",
    "Clopper-Pearson interval": COUNT + "CI(p1, 95%)",
    "Wilson's interval": COUNT + "CI(p1, 95%, method = score)",
    "test of two proportions": COUNT + "Y ~ Binomial(250, p2)\nobserve Y = 18\npvalue(p1 = p2)",
    "table of counts": "pvalue(independent([[20, 30], [25, 15]]))",
    "fit of a Poisson law": "X ~ Poisson(l)\nobserve X = {0: 109, 1: 65, 2: 22, X >= 3: 4}\npvalue(fit(X))",
}
Tail = Callable[[mpmath.mpf], mpmath.mpf]
QUANTILES: dict[str, tuple[Callable[[sp.Expr], sp.Expr], Tail, float]] = {
    "t(15)": (partial(StudentPoint, 15), lambda x: mpmath.betainc(7.5, 0.5, 0, 15 / (15 + x * x), True) / 2, 2),
    "χ²(44)": (partial(ChiSquaredPoint, 44), lambda x: mpmath.gammainc(22, x / 2, regularized=True), 60),
    "F(5, 40)": (partial(FPoint, 5, 40), lambda x: mpmath.betainc(20, 2.5, 0, 40 / (40 + 5 * x), True), 2.5),
}


def _quantile(name: str) -> Comparison:
    """Each run has a new level, so that no cache helps. mpmath starts close to the root, and certifies nothing."""
    point, tail, start = QUANTILES[name]
    levels = (sp.Rational(25, 1000 + place) for place in count())
    ours = seconds(lambda: decimal(point(next(levels)), DIGITS), 9)
    with mpmath.workdps(DIGITS):
        theirs = seconds(lambda: mpmath.findroot(lambda x: tail(x) - mpmath.mpf(25) / 1000, start), 9)
    return Comparison(f"a quantile of {name}, {DIGITS} digits", "mpmath's `findroot`", ours, theirs, 2)


def comparisons() -> Iterator[Comparison]:
    for name, worksheet in WORKLOADS.items():
        if (ours := fresh_seconds(WARM_UP, f"solve({worksheet!r})[-1].answer.decimal(15)")) is not None:
            yield Comparison(name, "the limit", ours, LIMIT, 1)
    generator, (mu, sigma) = random.Random(0), sp.symbols("mu sigma")
    values = [round(generator.gauss(50, 5), 3) for _ in range(100_000)]
    ours = seconds(lambda: CI(mu, 0.95, given=observe(rv("X", Normal(mu, sigma)), values)).decimal(15))
    theirs = seconds(lambda: sum(Fraction(str(value)) for value in values))
    yield Comparison("t interval, 100,000 floats", "sum of Fractions", ours, theirs, 1 / 3)
    yield from map(_quantile, QUANTILES)
