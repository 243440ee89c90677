"""symprob as an oracle: an upper tail at random floats, through a twin and through `P`, beside mpmath by hand."""

from collections.abc import Callable, Iterator
from random import Random

import mpmath
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.timing import Comparison, seconds
from symprob import Beta, Gamma, Normal, P, StudentT, rv
from symprob.testing import binary, twin

EXAMPLES = 100
DIGITS = 30
# Five times the rate of version 0.1, which was about a twentieth of mpmath's.
QUESTION_TARGET = 5 / 20
RANGES = (0.5, 10), (0.5, 10), (0.01, 0.99)
Tail = Callable[[float, float, float], object]


def _nothing(*_: float) -> float:
    return 0


def _student_by_hand(k: float, b: float, x: float) -> object:
    return mpmath.betainc(k / 2, 0.5, 0, k / (k + mpmath.mpf(b * x) ** 2), regularized=True) / 2


# For each law: by a twin, by a question, and by mpmath.
WORKLOADS: dict[str, tuple[Tail, Tail, Tail]] = {
    "normal": (
        lambda a, b, x: twin(stats.norm, a, b).sf(20 * x),
        lambda a, b, x: P(rv("X", Normal(binary(a), binary(b))) > binary(20 * x)),
        lambda a, b, x: mpmath.ncdf((mpmath.mpf(a) - 20 * x) / b),
    ),
    "gamma": (
        lambda a, b, x: twin(stats.gamma, a, scale=b).sf(50 * x),
        lambda a, b, x: P(rv("X", Gamma(binary(a), scale=binary(b))) > binary(50 * x)),
        lambda a, b, x: mpmath.gammainc(a, mpmath.mpf(50 * x) / b, regularized=True),
    ),
    "beta": (
        lambda a, b, x: twin(stats.beta, a, b).sf(x),
        lambda a, b, x: P(rv("X", Beta(binary(a), binary(b))) > binary(x)),
        lambda a, b, x: mpmath.betainc(b, a, 0, 1 - mpmath.mpf(x), regularized=True),
    ),
    "Student's t": (
        lambda k, b, x: twin(stats.t, k).sf(b * x),
        lambda k, b, x: P(rv("X", StudentT(binary(k))) > binary(b * x)),
        _student_by_hand,
    ),
}


def _per_call(tail: Tail, random: Random) -> float:
    """Every run draws new numbers, so that no cache helps."""

    def run() -> None:
        for _ in range(EXAMPLES):
            float(tail(*(random.uniform(*ends) for ends in RANGES)))

    with mpmath.workdps(DIGITS):
        return seconds(run, repeats=2) / EXAMPLES


def _per_example(tail: Tail) -> float:
    @settings(max_examples=EXAMPLES, deadline=None, database=None)
    @given(*(st.floats(*ends) for ends in RANGES))
    def run(a: float, b: float, x: float) -> None:
        float(tail(a, b, x))

    with mpmath.workdps(DIGITS):
        return seconds(run, repeats=2) / EXAMPLES


def comparisons() -> Iterator[Comparison]:
    random, peer = Random(0), f"mpmath, {DIGITS} digits"
    for name, (by_twin, by_question, by_hand) in WORKLOADS.items():
        theirs = _per_call(by_hand, random)
        yield Comparison(f"{name} tail by a twin", peer, _per_call(by_twin, random), theirs, 2)
        yield Comparison(f"{name} tail by `P`", peer, _per_call(by_question, random), theirs)
        theirs = _per_example(by_hand)
        yield Comparison(f"{name} tail by a twin, in Hypothesis", peer, _per_example(by_twin), theirs, 2)
        yield Comparison(f"{name} tail by `P`, in Hypothesis", peer, _per_example(by_question), theirs, QUESTION_TARGET)
        yield Comparison(f"{name} tail: an empty test, which no oracle beats", peer, _per_example(_nothing), theirs)
