"""Maximum likelihood against the usual sympy recipe (log, diff, solve), and on long samples against summing them."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from statistics import median

from sympy import symbols

from benchmarks.timing import Comparison, fresh_seconds, seconds
from symprob import MLE, Normal, Poisson, observe, rv

# Each is a law, the same density for the recipe, the data and the unknowns. The recipe gets every one right.
PROBLEMS = {
    "Bernoulli": ("Bernoulli(a)", "a**x * (1 - a)**(1 - x)", "[1, 1, 1, 0, 0, 1, 1, 1, 0, 1]", "a"),
    "binomial": ("Binomial(10, a)", "sp.binomial(10, x) * a**x * (1 - a)**(10 - x)", "[3, 5, 4, 7, 2, 6]", "a"),
    "Poisson": ("Poisson(a)", "sp.exp(-a) * a**x / sp.factorial(x)", "[3, 1, 4, 2, 0, 5, 2, 3]", "a"),
    "geometric": ("Geometric(a)", "a * (1 - a)**(x - 1)", "[3, 1, 5, 2, 8, 1]", "a"),
    "exponential": ("Exponential(mean=a)", "sp.exp(-x / a) / a", "[2.1, 0.4, 3.7, 1.3, 5.0]", "a"),
    "Rayleigh": ("Rayleigh(a)", "x * sp.exp(-x**2 / (2 * a**2)) / a**2", "[1.2, 2.5, 0.8, 1.9, 3.1]", "a"),
    "Pareto": ("Pareto(1, a)", "a / x**(a + 1)", "[3, 2, 12, 4, 6]", "a"),
    "Hardy-Weinberg": (
        "{0: a**2, 1: 2 * a * (1 - a), 2: (1 - a)**2}",
        "[a**2, 2 * a * (1 - a), (1 - a)**2][x]",
        "[0, 1, 1, 2, 1, 0, 2, 2, 1, 2]",
        "a",
    ),
    "normal": (
        "Normal(a, b)",
        "sp.exp(-(x - a)**2 / (2 * b**2)) / (b * sp.sqrt(2 * sp.pi))",
        "[4.1, 5.3, 4.7, 5.9, 6.2, 3.8]",
        "a, b",
    ),
    "lognormal": (
        "LogNormal(a, b)",
        "sp.exp(-(sp.log(x) - a)**2 / (2 * b**2)) / (x * b * sp.sqrt(2 * sp.pi))",
        "[1, 2, 4, 8, 32]",
        "a, b",
    ),
}

OURS = """
import sympy as sp
from symprob import *
a, b, w = sp.symbols("a b w")
MLE(w, given=observe(rv("W", Gamma(2, rate=w)), [1, 2, 4]))
"""
THEIRS = """
import sympy as sp
a, b, w = sp.symbols("a b w", positive=True)
def recipe(density, data, unknowns):
    log = sum(sp.expand_log(sp.log(density(sp.Rational(str(x)))), force=True) for x in data)
    return sp.solve([log.diff(unknown) for unknown in unknowns], unknowns, dict=True)
recipe(lambda x: w**2 * x * sp.exp(-w * x), [1, 2, 4], [w])
"""
LONG = 100_000


def _against_recipe() -> Iterator[Comparison]:
    found = []
    for name, (law, density, data, unknowns) in PROBLEMS.items():
        ours = fresh_seconds(OURS, f"MLE({unknowns}, given=observe(rv('X', {law}), {data})).value")
        theirs = fresh_seconds(THEIRS, f"recipe(lambda x: {density}, {data}, [{unknowns}])")
        if ours is not None and theirs is not None:
            found.append(Comparison(f"MLE, {name}", "sympy recipe", ours, theirs))
    yield from found
    ratio = median(each.theirs / each.ours for each in found)
    typical = median(each.ours for each in found)
    yield Comparison(f"MLE, median ratio of {len(found)}", "sympy recipe", typical, typical * ratio, target=3)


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
