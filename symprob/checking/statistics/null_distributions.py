"""A statistic with its null distribution, whose tails are found by quadrature or by adding up its masses."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symprob.checking.floats.arrays import Array

_STEPS = np.linspace(-4.2, 4.2, 2101)
HALF_LINE = np.exp(np.pi / 2 * np.sinh(_STEPS))
"""The nodes of a double-exponential rule on (0, ∞)."""
HALF_LINE_WEIGHTS = HALF_LINE * np.pi / 2 * np.cosh(_STEPS) * (_STEPS[1] - _STEPS[0])
Tails = Callable[[float], tuple[float, float]]
"""The probabilities of a value at most, and at least, the argument."""
log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True)
class NullStatistic:
    """An observed `value`, which is large where the gap of the null hypothesis is positive if it is `rising`.

    An `unsigned` one speaks against the null only by being large. `reported` is the answer to `statistic`.
    `outcomes` gives its values at true parameters with their probabilities, listed or from simulated samples.
    """

    value: float
    tails: Tails
    reported: float
    rising: bool = True
    unsigned: bool = False
    outcomes: Callable[[Array], tuple[Array, Array]] | None = None
    is_listed: bool = False
    null: Array | None = None
    """Parameters at which the null hypothesis holds, if `outcomes` simulates samples and `tails` claims to be exact."""

    def p_value(self, alternative: str, value: float | None = None) -> float:
        lower, upper = self.tails(self.value if value is None else value)
        if self.unsigned:
            return upper
        if alternative == "!=":
            return min(1.0, 2 * min(lower, upper))
        return upper if (alternative == ">") == self.rising else lower


def _by_quadrature(log_density: Callable[[Array], Array], centre: float) -> Tails:
    """The tails of a density on the line. The one that lies away from the centre is integrated."""

    def tails(x: float) -> tuple[float, float]:
        side = 1 if x >= centre else -1
        far = float(np.nansum(np.exp(log_density(x + side * HALF_LINE)) * HALF_LINE_WEIGHTS))
        return (1 - far, far) if side == 1 else (far, 1 - far)

    return tails


def _on_logarithms(log_density: Callable[[Array], Array], centre: float) -> Tails:
    tails = _by_quadrature(log_density, centre)
    return lambda x: tails(math.log(x)) if x > 0 else (0.0, 1.0)


def student_tails(k: float) -> Tails:
    """Those of t or, with infinitely many degrees of freedom, of the standard normal law."""
    if math.isinf(k):
        return lambda x: (math.erfc(-x / math.sqrt(2)) / 2, math.erfc(x / math.sqrt(2)) / 2)
    scale = math.lgamma((k + 1) / 2) - math.lgamma(k / 2) - math.log(k * math.pi) / 2
    return _by_quadrature(lambda x: scale - (k + 1) / 2 * np.log1p(x * x / k), 0)


def chi_squared_tails(k: float) -> Tails:
    return _on_logarithms(lambda u: k / 2 * (u - math.log(2)) - np.exp(u) / 2 - math.lgamma(k / 2), math.log(k))


def f_tails(first: float, second: float) -> Tails:
    a, b, shift = first / 2, second / 2, math.log(first / second)
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return _on_logarithms(lambda u: scale + a * (u + shift) - (a + b) * np.logaddexp(0, u + shift), 0)


def listed_tails(values: Array, masses: Array) -> Tails:
    return lambda x: (float(masses[values <= x].sum()), float(masses[values >= x].sum()))
