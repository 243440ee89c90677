"""Every family and question, at table-like and extreme values: `python -m tests.sweeps.extreme_parameters COUNT SEED`.

An answer is right if scipy agrees with it. Where scipy does not, which is usually its own rounding or underflow, the
density is summed or integrated by mpmath, and that decides.
"""

import argparse
import math
import random
import signal
import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import mpmath as mp
from scipy import stats

from symprob import solve
from tests.families.test_laws_against_scipy import REFERENCES

SECONDS = 10
DIGITS = 90
TOLERANCE = 1e-9
LEVELS = ("0.5", "0.9", "0.95", "0.975", "0.99", "0.995", "0.1", "0.05", "0.025", "0.001", "1e-6", "1e-12")
SCORES = (-40, -12, -6, -3, -2, -1, -0.3, 0.4, 1, 2, 3, 6, 12, 40, 1000)
QUESTIONS = ("above", "below", "between", "cdf", "density", "quantile", "median", "E", "Var", "entropy", "given")

WHOLE = "1 2 3 5 8 12 20 30 44 77 120 500 1201 10000 1e6"
SHAPE = WHOLE + " 0.001 0.1 0.5 2.5 4.3 48.1 5000.5"
CHANCE = "0.5 0.3 0.25 0.9 0.05 0.01 0.999 2e-6 1e-9"
SCALE = "1 2 0.5 3.7 15 0.001 1e6"
PLACE = "0 1 -3 170 0.25 1e6"
PARAMETERS = {
    "Bernoulli": [CHANCE],
    "Binomial": [WHOLE + " 2e7 1e9", CHANCE],
    "Die": ["2 6 20 365 10000"],
    "DiscreteUniform": ["-5 0 1", "3 10 1000"],
    "Geometric": [CHANCE],
    "NegativeBinomial": [WHOLE + " 2.5 48.1", "0.5 0.3 0.9 0.05 0.001"],
    "Poisson": [SHAPE],
    "Hypergeometric": ["20 52 1000 50000 1e6", "4 13 300 20000 400000", "5 10 100 5000 50000"],
    "BetaBinomial": ["5 20 100 1000 10000", "0.1 0.5 2 12.5 300", "0.5 1 3 20 700"],
    "Uniform": ["-3 0 0.25", "1 170 1e6"],
    "Triangular": ["-3 0", "0.25 1", "2 170 1e6"],
    "Beta": [SHAPE, SHAPE + " 8801"],
    "Exponential": [SCALE],
    "Gamma": [SHAPE, SCALE],
    "ChiSquared": [WHOLE],
    "InverseGamma": [SHAPE, SCALE],
    "LogNormal": ["0 1 -3 10", "0.01 0.25 1 3"],
    "FRatio": [WHOLE, WHOLE],
    "Pareto": [SCALE, "0.5 1.16 2 3 4.3 20 500"],
    "Rayleigh": [SCALE],
    "Weibull": ["0.1 0.5 1 1.5 2 3.6 20", SCALE],
    "Normal": [PLACE, SCALE],
    "StudentT": [WHOLE + " 2.5 17.3"],
    "Cauchy": [PLACE, SCALE],
    "Laplace": [PLACE, SCALE],
    "Logistic": [PLACE, SCALE],
}


def _gamma(x, shape, rate):
    return rate**shape * x ** (shape - 1) * mp.exp(-rate * x) / mp.gamma(shape)


def _triangular(x, a, mode, b):
    return 2 * min((x - a) / (mode - a), (b - x) / (b - mode)) / (b - a)


DENSITIES = {
    "Bernoulli": lambda k, p: p if k else 1 - p,
    "Binomial": lambda k, n, p: mp.binomial(n, k) * p**k * (1 - p) ** (n - k),
    "Die": lambda k, n: 1 / n,
    "DiscreteUniform": lambda k, a, b: 1 / (b - a + 1),
    "Geometric": lambda k, p: p * (1 - p) ** (k - 1),
    "NegativeBinomial": lambda k, r, p: mp.binomial(k + r - 1, k) * p**r * (1 - p) ** k,
    "Poisson": lambda k, rate: rate**k * mp.exp(-rate) / mp.factorial(k),
    "Hypergeometric": lambda k, N, K, n: mp.binomial(K, k) * mp.binomial(N - K, n - k) / mp.binomial(N, n),
    "BetaBinomial": lambda k, n, a, b: mp.binomial(n, k) * mp.beta(a + k, b + n - k) / mp.beta(a, b),
    "Uniform": lambda x, a, b: 1 / (b - a),
    "Triangular": _triangular,
    "Beta": lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b),
    "Exponential": lambda x, rate: _gamma(x, 1, rate),
    "Gamma": _gamma,
    "ChiSquared": lambda x, k: _gamma(x, k / 2, mp.mpf(0.5)),
    "InverseGamma": lambda x, shape, scale: _gamma(1 / x, shape, scale) / x**2,
    "LogNormal": lambda x, mu, sigma: mp.npdf(mp.log(x), mu, sigma) / x,
    "FRatio": lambda x, m, n: (m * x / n) ** (m / 2) / (1 + m * x / n) ** ((m + n) / 2) / x / mp.beta(m / 2, n / 2),
    "Pareto": lambda x, least, shape: shape * least**shape / x ** (shape + 1),
    "Rayleigh": lambda x, sigma: x / sigma**2 * mp.exp(-((x / sigma) ** 2) / 2),
    "Weibull": lambda x, shape, scale: shape / x * (x / scale) ** shape * mp.exp(-((x / scale) ** shape)),
    "Normal": mp.npdf,
    "StudentT": lambda x, k: (1 + x**2 / k) ** (-(k + 1) / 2) / (mp.sqrt(k) * mp.beta(0.5, k / 2)),
    "Cauchy": lambda x, centre, scale: scale / mp.pi / (scale**2 + (x - centre) ** 2),
    "Laplace": lambda x, centre, scale: mp.exp(-abs(x - centre) / scale) / (2 * scale),
    "Logistic": lambda x, centre, scale: mp.sech((x - centre) / (2 * scale)) ** 2 / (4 * scale),
}


@dataclass(frozen=True)
class Law:
    """A member of a family, for scipy and for mpmath."""

    family: str
    parameters: tuple[str, ...]

    def __str__(self):
        *first, last = self.parameters
        return f"{self.family}({', '.join([*first, f'rate = {last}' if self.family == 'Gamma' else last])})"

    @cached_property
    def scipy(self):
        numbers = map(Fraction, self.parameters)
        return REFERENCES[self.family][0](*(int(n) if n.denominator == 1 else float(n) for n in numbers))

    @property
    def discrete(self):
        return isinstance(self.scipy.dist, stats.rv_discrete)

    @cached_property
    def support(self):
        return tuple(mp.mpf(repr(float(end))) for end in self.scipy.support())

    def density(self, x):
        low, high = self.support
        inside = low <= x <= high if self.discrete else low < x < high
        return DENSITIES[self.family](mp.mpf(x), *map(mp.mpf, self.parameters)) if inside else mp.mpf(0)

    def tails(self, x):
        """P(X <= x) and P(X > x). The one that lies away from the median is summed, or integrated."""
        upper = x >= self.scipy.median()
        small = self._sum(int(x) + upper, 1 if upper else -1) if self.discrete else self._integral(x, upper)
        return (1 - small, small) if upper else (small, 1 - small)

    def _sum(self, start, direction):
        if self.family == "Geometric":
            beyond = (1 - mp.mpf(self.parameters[0])) ** max(start - (direction > 0), 0)
            return beyond if direction > 0 else 1 - beyond
        if self.family == "NegativeBinomial" and (r := Fraction(self.parameters[0])).denominator == 1 and r < 10**4:
            # Its tail can have millions of terms, and that of the successes in a fixed number of trials has few.
            failures = start - (direction > 0)
            successes = Law("Binomial", (str(failures + r), self.parameters[1]))
            return successes._sum(int(r) - (direction > 0), -direction)
        k, total = start, mp.mpf(0)
        while (term := self.density(k)) > total * 1e-25:
            k, total = k + direction, total + term
        return total

    def _integral(self, x, upper):
        """In the logarithm of the distance from a finite end, or from x, where every one of these tails is smooth."""
        end, side = self.support[upper], 1 if upper else -1
        if not self.support[0] < x < self.support[1]:
            return mp.mpf(0)
        if self.family == "Beta" and upper:
            return Law("Beta", self.parameters[::-1])._integral(1 - x, False)
        height, reach = self.density(x), abs(end - x)

        def integrand(u):
            if mp.isinf(end):
                return self.density(x + side * unit * mp.expm1(u)) * unit * mp.exp(u) / (height * unit)
            return self.density(end - side * reach * mp.exp(-u)) * reach * mp.exp(-u) / (height * unit)

        unit = max(abs(x), 1) if mp.isinf(end) else reach
        # A tail like exp(-10^35) falls away within a part in 10^35 of x.
        steepness = int(mp.log(1 + abs(mp.log(height)), 2))
        total, start = mp.mpf(0), mp.mpf(0)
        for stop in (mp.mpf(2) ** power for power in range(-60 - steepness, 40)):
            total += (piece := mp.quad(integrand, [start, stop], method="gauss-legendre", maxdegree=3))
            start = stop
            if piece < total * 1e-20:
                break
        return total * height * unit

    def point(self, chance):
        """A round number a random way out from the centre, but inside the support."""
        score = chance.choice(SCORES)
        low, middle, high = self.scipy.ppf([0.16, 0.5, 0.84])
        least, greatest = self.scipy.support()
        x = middle + score * max((high - low) / 2, self.discrete)
        if self.discrete:
            return str(int(min(max(x, least), greatest)))
        text = f"{x:.{4 + int(math.log10(abs(x) / (high - low) + 1))}g}" if 0 < high - low < math.inf else "nan"
        if least < float(text) < greatest:
            return text
        return f"{least + chance.choice([0.001, 0.2, 0.5, 0.9]) * min(greatest - least, max(least, 1)):.12g}"

    def entropy(self):
        if not self.discrete:
            return self.scipy.entropy()
        if self.family == "Geometric":
            p = mp.mpf(self.parameters[0])
            return -mp.log(p) - (1 - p) * mp.log(1 - p) / p
        low, high = self.scipy.ppf(1e-15), self.scipy.isf(1e-15)
        masses = self.scipy.pmf(range(int(low) - 5, int(high) + 6))
        return math.fsum(-mass * math.log(mass) for mass in masses if mass)


def _near(got, wanted, tolerance=TOLERANCE):
    return got == wanted or (mp.isfinite(wanted) and abs(got - wanted) <= tolerance * abs(wanted))


def _is_quantile(law, level, got):
    """Whether the distribution function passes the level at this point."""
    width = abs(got) * TOLERANCE or TOLERANCE
    before, after = (got - 1, got) if law.discrete else (got - width, got + width)
    return law.tails(before)[0] < level and law.tails(after)[0] >= level - mp.mpf(10) ** -24


def _between(law, a, b):
    (below_a, above_a), (below_b, above_b) = law.tails(a), law.tails(b)
    return above_a - above_b if above_a < 0.5 else below_b - below_a


def _moment(law, kind):
    """The mean or variance; scipy has infinity for some that do not exist."""
    mean = law.scipy.mean()
    if kind == "E":
        return math.nan if law.family == "StudentT" and not math.isfinite(mean) else mean
    return law.scipy.var() if math.isfinite(mean) else math.nan


def case(chance):
    """A law, a question, scipy's answer (nan if there is none), and a slower test for any other answer."""
    family = chance.choice(sorted(PARAMETERS))
    law = Law(family, tuple(chance.choice(choices.split()) for choices in PARAMETERS[family]))
    if math.isnan(law.scipy.support()[0]):
        return case(chance)
    kind, peer = chance.choice(QUESTIONS), law.scipy
    first, second = sorted((law.point(chance), law.point(chance)), key=float)
    a, b, level = mp.mpf(first), mp.mpf(second), "0.5" if kind == "median" else chance.choice(LEVELS)
    u, v = float(a), float(b)

    def against(exact):
        return lambda got: _near(got, exact())

    match kind:
        case "above":
            return law, f"P(X > {second})", peer.sf(v), against(lambda: law.tails(b)[1])
        case "below" | "cdf":
            question = f"P(X <= {first})" if kind == "below" else f"cdf(X, {first})"
            return law, question, peer.cdf(u), against(lambda: law.tails(a)[0])
        case "between":
            return law, f"P({first} < X <= {second})", peer.cdf(v) - peer.cdf(u), against(lambda: _between(law, a, b))
        case "given" if a < law.support[1]:
            question = f"P(X > {second} | X > {first})"
            return law, question, peer.sf(v) / peer.sf(u), against(lambda: law.tails(b)[1] / law.tails(a)[1])
        case "density":
            question, height = (f"P(X = {first})", peer.pmf) if law.discrete else (f"pdf(X, {first})", peer.pdf)
            return law, question, height(u), against(lambda: law.density(a))
        case "quantile" | "median":
            question = f"quantile(X, {level})" if kind == "quantile" else "median(X)"
            return law, question, peer.ppf(float(level)), lambda got: _is_quantile(law, mp.mpf(level), got)
        case "E" | "Var":
            return law, f"{kind}(X)", _moment(law, kind), lambda got: _near(got, _moment(law, kind), 1e-6)
        case "entropy":
            return law, "entropy(X)", law.entropy(), lambda got: abs(got - law.entropy()) < 1e-7
    return case(chance)


class OutOfTime(BaseException):
    """Not an `Exception`, so that the solver does not report it as a fault of its own."""


def _interrupt(*_):
    raise OutOfTime


def _answer(law, question, seconds):
    """The status and, if there is one, the decimal. The steps and the plain value must come within the time too."""
    previous = signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        result = solve(f"X ~ {law}\n{question}")[-1]
        if result.status != "ok":
            return result.status, result.message
        assert result.answer.render() and result.answer.value is not None
        return "ok", result.answer.decimal(40)
    except (OutOfTime, Exception) as error:
        return "unsolved", repr(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def verdicts(total, seed, seconds=SECONDS):
    """`right`, `wrong` or `unanswered` for each case, with a line that describes it."""
    for number in range(total):
        with warnings.catch_warnings(action="ignore"), mp.workdps(DIGITS):
            law, question, wanted, confirms = case(random.Random(f"{seed} {number}"))
        status, said = _answer(law, question, seconds)
        with warnings.catch_warnings(action="ignore"), mp.workdps(DIGITS):
            if status == "ok":
                # scipy's large integer may be one out. Its zero may be an underflow, unless inside the support.
                is_quantile = question.startswith(("quantile", "median"))
                tolerance = 0 if law.discrete and is_quantile else TOLERANCE
                trusted = wanted != 0 or (is_quantile and law.support[0] < 0 < law.support[1])
                right = (trusted and _near(mp.mpf(said), wanted, tolerance)) or confirms(mp.mpf(said))
            else:
                right = status == "undefined" and math.isnan(wanted) and question in ("E(X)", "Var(X)")
        verdict = "right" if right else "wrong" if status in ("ok", "undefined") else "unanswered"
        yield verdict, f"X ~ {law}; {question}: scipy has {wanted}, symprob {str(said)[:120]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--timeout", type=float, default=SECONDS, help="processor seconds for one question")
    options, tally = parser.parse_args(), Counter()
    for verdict, line in verdicts(options.count, options.seed, options.timeout):
        tally[verdict] += 1
        if verdict != "right":
            print(f"{verdict}: {line}", flush=True)
    print(f"{tally['right']} of {tally.total()} right, {tally['wrong']} wrong, {tally['unanswered']} unanswered")
    sys.exit(tally["wrong"] > 0)


if __name__ == "__main__":
    main()
