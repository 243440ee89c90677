"""Answers fed into further questions, against mpmath and identities.

In `python -m tests.sweeps.chained_answers COUNT SEED`, worksheet k has the seed SEED + k.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

import mpmath as mp
from scipy import stats

from symprob.errors import Unsolved
from tests.sweeps.random_worksheets import OutOfTime, limited, solved

DIGITS = 120
LEVELS = ["0.001", "0.01", "0.025", "0.05", "0.1", "0.25", "0.5", "0.6", "0.9", "0.95", "0.975", "0.99", "0.9999"]
SIZES = ["0.5", "1", "1.5", "2", "3", "4.5", "7", "12", "25", "44", "77", "120.5", "300"]
CONTINUOUS = [
    *("Normal({c}, {r})", "Normal(0, 1)", "LogNormal({c}, 1/2)", "Exponential({r})", "Gamma({r}, rate = {s})"),
    *("ChiSquared({n})", "StudentT({n})", "FRatio({n}, {m})", "Beta({r}, {s})", "Weibull({n}/4, {s})"),
    *("Cauchy({c}, {r})", "Logistic({c}, {r})", "Laplace({c}, {r})", "Pareto({s}, {n})", "Rayleigh({r})"),
    *("InverseGamma({r}, {s})", "Uniform({c}, {c} + {r})", "Triangular(0, {r}, {r} + {s})"),
]


def upper_normal(z):
    return mp.erfc(z / mp.sqrt(2)) / 2


def poisson_tail(k, rate):
    """P(N > k)."""
    return mp.gammainc(k + 1, 0, rate, regularized=True) if k >= 0 else mp.mpf(1)


def far_normal(chance):
    a = chance.choice([1, 3, 6, 9, 11, 12, 17, 23, 30, 38, 60, 200])
    mean = mp.npdf(a) / upper_normal(a)
    variance = 1 + a * mean - mean**2
    questions = {
        f"P(Z > {a})": upper_normal(a),
        f"P(Z < -{a})": upper_normal(a),
        f"(1 - Phi({a}))": upper_normal(a),
        f"E(Z | Z > {a})": mean,
        f"E(Z | Z < -{a})": -mean,
        f"Var(Z | Z > {a})": variance,
        f"SD(Z | Z > {a})": mp.sqrt(variance),
        f"P(Z > {a + 1} | Z > {a})": upper_normal(a + 1) / upper_normal(a),
    }
    return "Z ~ Normal(0, 1)", *chance.choice(list(questions.items()))


def far_poisson(chance):
    rate, k = chance.choice([1, 2, 5, 10]), chance.choice([3, 12, 25, 40, 70, 100])
    questions = {
        f"P(N > {k})": poisson_tail(k, rate),
        f"E(N | N > {k})": rate * poisson_tail(k - 1, rate) / poisson_tail(k, rate),
        f"P(N > {k + 1} | N > {k})": poisson_tail(k + 1, rate) / poisson_tail(k, rate),
    }
    return f"N ~ Poisson({rate})", *chance.choice(list(questions.items()))


def far_gamma(chance):
    shape, x = chance.choice(["2", "3.5", "8", "20", "48.1"]), chance.choice(["0.001", "0.1", "5", "60", "300"])
    s, end = mp.mpf(shape), mp.mpf(x)
    questions = {
        f"P(G < {x})": mp.gammainc(s, 0, end, regularized=True),
        f"E(G | G < {x})": mp.gammainc(s + 1, 0, end) / mp.gammainc(s, 0, end),
        f"E(G | G > {x})": mp.gammainc(s + 1, end) / mp.gammainc(s, end),
    }
    return f"G ~ Gamma({shape}, rate = 1)", *chance.choice(list(questions.items()))


def critical_value(chance):
    level, k = chance.choice([level for level in LEVELS if level != "0.5"]), chance.choice([3, 9, 24, 44, 77])
    p = mp.mpf(level)
    z = mp.sqrt(2) * mp.erfinv(2 * p - 1)
    if chance.random() < 0.6:
        return "Z ~ Normal(0, 1)", f"quantile(Z, {level})", z
    root = mp.findroot(lambda x: mp.gammainc(k / 2, 0, x / 2, regularized=True) - p, stats.chi2.ppf(float(p), k))
    return f"C ~ ChiSquared({k})", f"quantile(C, {level})", root


def uses(chance, c, value):
    """Ways to use the answer `c`, as further lines and the value of the last."""
    near = mp.nstr(value * chance.choice([0.5, 0.999, 1.001, 2]), 7)
    other, size = mp.mpf(near), abs(value)
    positive = c if value > 0 else f"(-{c})"
    yield [f"max({c}, {near})"], max(value, other)
    yield [f"min({c}, {near}, 1000)"], min(value, other, 1000)
    yield [f"floor({c})"], mp.floor(value)
    yield [f"ceil(7*{c} - 1/3)"], mp.ceil(7 * value - mp.mpf(1) / 3)
    yield [f"abs({c} - ({near}))"], abs(value - other)
    yield [f"log({positive})"], mp.log(size)
    yield [f"sqrt({positive})"], mp.sqrt(size)
    yield ["D ~ Die(20)", f"P(D <= {c})"], min(max(mp.floor(value), 0), 20) / 20
    yield ["D ~ Die(20)", f"E(max(D, {c}))"], sum(max(face, value) for face in range(1, 21)) / mp.mpf(20)
    yield ["U ~ Uniform(-300, 400)", f"P(U < {c})"], (min(value, 400) + 300) / 700
    yield [f"U ~ Uniform(0, {positive})", "Var(U)"], size**2 / 12
    yield [f"U ~ Uniform(0, {positive})", f"P(U < abs({near}))"], min(abs(other) / size, 1)
    yield [f"Y ~ Normal({c}, 2)", f"P(Y > {near})"], upper_normal((other - value) / 2)
    yield ["Y ~ Normal(1, 1)", f"P(Y > {c})"], upper_normal(value - 1)
    yield ["Y ~ Normal(0, 3)", f"E(Y | Y > {c})"], 3 * mp.npdf(value / 3) / upper_normal(value / 3)
    yield ["T ~ Exponential(2)", f"P(T > {positive})"], mp.exp(-2 * size)
    yield ["T ~ Exponential(2)", f"E(T | T > {positive})"], size + mp.mpf(1) / 2
    yield [f"T ~ Exponential({positive})", "median(T)"], mp.log(2) / size
    yield ["K ~ Poisson(10)", f"P(K > {c})"], poisson_tail(mp.floor(value), 10)
    yield [f"K ~ Poisson({positive})", "P(K = 1)"], size * mp.exp(-size)
    if 0 < value < 1:
        yield [f"B ~ Binomial(5, {c})", "P(B = 1)"], 5 * value * (1 - value) ** 4
        yield ["T ~ Exponential(1)", f"quantile(T, {c})"], -mp.log1p(-value)


def chained(chance):
    model, question, value = chance.choice([far_normal, far_normal, far_poisson, far_gamma, critical_value])(chance)
    # A reference that rounds to a whole number could not decide a floor.
    if abs(value - mp.nint(value)) < abs(value) * 1e-60:
        return chained(chance)
    named = chance.random() < 0.5
    lines, wanted = chance.choice(list(uses(chance, "c" if named else question, value)))
    return [model, *([f"c = {question}"] if named else []), *lines], wanted


def identity(chance):
    """A consequence of F(F⁻¹(p)) = p."""
    sizes = {"r": chance.choice(SIZES), "s": chance.choice(SIZES), "c": chance.randint(-3, 9)}
    law = chance.choice(CONTINUOUS).format(n=chance.randint(1, 90), m=chance.randint(1, 60), **sizes)
    low, high = sorted(chance.sample(LEVELS, 2), key=float)
    p, q, first, second = mp.mpf(low), mp.mpf(high), f"quantile(X, {low})", f"quantile(X, {high})"
    cases = [
        ([f"cdf(X, {first})"], p),
        ([f"P(X > {second})"], 1 - q),
        ([f"P({first} < X < {second})"], q - p),
        ([f"P(X > {second} | X > {first})"], (1 - q) / (1 - p)),
        ([f"P(X < min({first}, {second}))"], p),
        ([f"P(X < max({first}, {second}))"], q),
        ([f"Y ~ {law}", f"P(max(X, Y) < {second})"], q**2),
        ([f"P(2X + 1 > 2*{first} + 1)"], 1 - p),
        (["unknown c", f"P(X > c) = {low}", "P(X <= c)"], 1 - p),
        ([f"cdf(X, quantile(X, cdf(X, {second})))"], q),
    ]
    lines, wanted = chance.choice(cases)
    return [f"X ~ {law}", *lines], wanted


def outcome(text, wanted, seconds):
    """`right`, `wrong` or `unanswered`, and what was said."""
    try:
        with limited(seconds):
            result = solved(text, Path())
            if result.status != "ok":
                return "unanswered" if result.status == "unsolved" else "wrong", result.message
            digits = result.answer.decimal(25)
            result.answer.render("latex")
    except OutOfTime:
        return "unanswered", "out of time"
    except Unsolved as error:
        return "unanswered", str(error)
    with mp.workdps(DIGITS):
        return "right" if abs(mp.mpf(digits) - wanted) <= abs(wanted) * 1e-20 else "wrong", digits


def run(seeds, seconds=5):
    """Each seed with its worksheet, the right value, the status and what was said. 0 seconds is no limit."""
    for seed in seeds:
        chance = random.Random(seed)
        with mp.workdps(DIGITS):
            lines, wanted = chance.choice([chained, chained, identity])(chance)
        text = "\n".join(lines)
        yield seed, text, mp.nstr(wanted, 20), *outcome(text, wanted, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--timeout", type=float, default=5, help="processor seconds for one question")
    options, tally = parser.parse_args(), Counter()
    for seed, text, wanted, status, said in run(range(options.seed, options.seed + options.count), options.timeout):
        tally[status] += 1
        if status != "right":
            print(f"--- seed {seed}: {status}\n{text}  #= ~{wanted}\n# {said[:300]}", flush=True)
    print(f"{tally['right']} of {options.count} right, {tally['wrong']} wrong, {tally['unanswered']} unanswered")
    sys.exit(tally["wrong"] > 0)


if __name__ == "__main__":
    main()
