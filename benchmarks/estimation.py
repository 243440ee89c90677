"""Maximum likelihood against the usual sympy recipe (log, diff, solve), and on long samples against summing them."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from statistics import median

from sympy import symbols

from benchmarks.timing import Comparison, fresh_seconds, seconds
from symprob import MLE, Normal, Poisson, observe, rv

NORMAL = "sp.exp(-({} - {})**2 / (2 * {}**2)) / ({} * sp.sqrt(2 * sp.pi))"
GROUPS = "[(a, [4.1, 5.3, 4.7]), (b, [7, 6.2])]"
LINE = "list(zip([10, 8, 13, 9, 11, 14, 6, 4], [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26]))"


def _sampled(law: str, density: str, data: str, unknowns: str = "a") -> tuple[str, str]:
    ours = f"MLE({unknowns}, given=observe(rv('X', {law}), {data}))"
    return ours, f"recipe([{density} for x in exactly({data})], {unknowns})"


def _normal(x: str, mean: str, sd: str) -> str:
    return NORMAL.format(x, mean, sd, sd)


# Our question and the recipe's, for problems of every kind that the recipe gets right.
PROBLEMS = {
    "Bernoulli": _sampled("Bernoulli(a)", "a**x * (1 - a)**(1 - x)", "[1, 1, 1, 0, 0, 1, 1, 1, 0, 1]"),
    "binomial": _sampled("Binomial(10, a)", "sp.binomial(10, x) * a**x * (1 - a)**(10 - x)", "[3, 5, 4, 7, 2, 6]"),
    "Poisson": _sampled("Poisson(a)", "sp.exp(-a) * a**x / sp.factorial(x)", "[3, 1, 4, 2, 0, 5, 2, 3]"),
    "geometric": _sampled("Geometric(a)", "a * (1 - a)**(x - 1)", "[3, 1, 5, 2, 8, 1]"),
    "exponential": _sampled("Exponential(mean=a)", "sp.exp(-x / a) / a", "[2.1, 0.4, 3.7, 1.3, 5.0]"),
    "Rayleigh": _sampled("Rayleigh(a)", "x * sp.exp(-x**2 / (2 * a**2)) / a**2", "[1.2, 2.5, 0.8, 1.9, 3.1]"),
    "Pareto": _sampled("Pareto(1, a)", "a / x**(a + 1)", "[3, 2, 12, 4, 6]"),
    "Hardy-Weinberg": _sampled(
        "{0: a**2, 1: 2 * a * (1 - a), 2: (1 - a)**2}",
        "[a**2, 2 * a * (1 - a), (1 - a)**2][x]",
        "[0, 1, 1, 2, 1, 0, 2, 2, 1, 2]",
    ),
    "normal": _sampled("Normal(a, b)", _normal("x", "a", "b"), "[4.1, 5.3, 4.7, 5.9, 6.2, 3.8]", "a, b"),
    "lognormal": _sampled("LogNormal(a, b)", _normal("sp.log(x)", "a", "b") + " / x", "[1, 2, 4, 8, 32]", "a, b"),
    "normal with its mean as its spread": _sampled("Normal(a, a)", _normal("x", "a", "a"), "[1.5, 2.2, 3.1, 0.9]"),
    "Cauchy scale": _sampled("Cauchy(0, a)", "a / (sp.pi * (a**2 + x**2))", "[-1, 4]"),
    "symbolic counts": (
        "MLE(a, given=[observe(rv('X', Bernoulli(a)), {1: b, 0: c - b}), b > 0, b < c])",
        "recipe([a**b, (1 - a)**(c - b)], a)",
    ),
    "two samples": (
        f"MLE(a, b, c, given=[observe(rv(str(m).upper(), Normal(m, c)), xs) for m, xs in {GROUPS}])",
        f"recipe([{_normal('x', 'm', 'c')} for m, xs in {GROUPS} for x in exactly(xs)], a, b, c)",
    ),
    "regression": (
        f"MLE(a, b, c, given=[observe(rv(f'Y{{x}}', Normal(a + b * x, c)), y) for x, y in {LINE}])",
        f"recipe([{_normal('y', '(a + b * x)', 'c')} for x, y in map(exactly, {LINE})], a, b, c)",
    ),
    "coin with a normal prior": (
        "(lambda p: MAP(p, given=observe(rv('X', Bernoulli(p)), {1: 7, 0: 3})))(rv('p', Normal(0.5, 0.1)))",
        "recipe([a**7, (1 - a)**3, sp.exp(-50 * (a - sp.S.Half)**2)], a)",
    ),
    "Poisson with a gamma prior": (
        "(lambda r: MAP(r, given=observe(rv('X', Poisson(r)), [3, 1, 4, 2, 0])))(rv('r', Gamma(2, rate=1)))",
        "recipe([a * sp.exp(-a), *(sp.exp(-a) * a**x / sp.factorial(x) for x in [3, 1, 4, 2, 0])], a)",
    ),
}

OURS = """
import sympy as sp
from symprob import *
import symprob.estimation.posterior_mode
a, b, c, w = sp.symbols("a b c w")
MLE(w, given=observe(rv("W", Gamma(2, rate=w)), [1, 2, 4]))
"""
THEIRS = """
import sympy as sp
a, b, c, w = sp.symbols("a b c w", positive=True)
def exactly(data):
    return [sp.Rational(str(x)) for x in data]
def recipe(densities, *unknowns):
    log = sum(sp.expand_log(sp.log(density), force=True) for density in densities)
    assert sp.solve([log.diff(unknown) for unknown in unknowns], unknowns, dict=True)
recipe([w**2 * x * sp.exp(-w * x) for x in [1, 2, 4]], w)
"""
LONG = 100_000


def _against_recipe() -> Iterator[Comparison]:
    found = []
    for name, (question, recipe) in PROBLEMS.items():
        ours, theirs = fresh_seconds(OURS, f"{question}.value"), fresh_seconds(THEIRS, recipe)
        if ours is not None and theirs is not None:
            found.append(Comparison(f"estimate: {name}", "sympy recipe", ours, theirs))
    yield from found
    ratio = median(each.theirs / each.ours for each in found)
    typical = median(each.ours for each in found)
    yield Comparison(f"estimates: median ratio of {len(found)}", "sympy recipe", typical, typical * ratio, target=3)


def _long_samples() -> Iterator[Comparison]:
    chance, (a, b) = random.Random(0), symbols("a b")
    floats = [chance.gauss(10, 2) for _ in range(LONG)]
    samples = {
        "normal MLE, floats": (Normal(a, b), floats),
        "normal MLE, fractions": (Normal(a, b), [Fraction(round(1000 * x), 1000) for x in floats]),
        "Poisson MLE, integers": (Poisson(a), [chance.randrange(12) for _ in range(LONG)]),
    }
    for name, (law, data) in samples.items():
        ours = seconds(partial(lambda law, data: MLE(a, given=observe(rv("X", law), data)).value, law, data))
        theirs = seconds(partial(lambda data: sum(map(Fraction, data)), data))
        yield Comparison(f"{name}, {LONG:,} values", "sum of Fractions", ours, theirs, target=1 / 3)


def comparisons() -> Iterator[Comparison]:
    yield from _against_recipe()
    yield from _long_samples()
