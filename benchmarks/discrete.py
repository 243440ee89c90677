"""Dice, cards and chains, from worksheet text to value, against the faster of icepool and Lea with fractions."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import icepool
import lea

from benchmarks.timing import Comparison, fresh_seconds, seconds
from symprob import solve

SEEN = [1, 0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1]


def _die(faces: int) -> icepool.Die:
    # Not `icepool.d`, whose dice remember their sums from one run to the next.
    return icepool.Die(range(1, faces + 1))


def _hidden_chain(seen: list[int]) -> str:
    size = len(seen)
    return f"""
        S[1] ~ Bernoulli(1/2)
        S[i] ~ Bernoulli(if S[i-1] = 1 then 0.7 else 0.3) for i in 2..{size}
        O[i] ~ Bernoulli(if S[i] = 1 then 0.9 else 0.2) for i in 1..{size}
        observe O = {seen}
        P(S[{size}] = 1)
    """


def _lea_hidden_chain() -> Fraction:
    def either(state: lea.Lea, then: int, otherwise: int) -> lea.Lea:
        return lea.if_(state, lea.event(Fraction(then, 10)), lea.event(Fraction(otherwise, 10)))

    states = [lea.event(Fraction(1, 2))]
    for _ in SEEN[1:]:
        states.append(either(states[-1], 7, 3))
    observed = [either(state, 9, 2) == bool(value) for state, value in zip(states, SEEN, strict=True)]
    return states[-1].given(*observed).p(True)


def _icepool_one_die_given_total() -> Fraction:
    die = _die(6)
    return icepool.map(lambda one, rest: one if one + rest >= 750 else icepool.Reroll, die, 199 @ die).probability(6)


def _run(tosses: int) -> str:
    return f"X[1..{tosses}] ~ Bernoulli(1/2)\nP(any(sum(X[i..(i + 6)]) = 7 for i in 1..{tosses - 6}))"


def _ruin(bets: int) -> str:
    return f"""
        Step[1..{bets}] ~ {{1: 18/37, -1: 19/37}}
        F[1] = 50 + Step[1]
        F[i] = (if F[i-1] in {{0, 100}} then F[i-1] else F[i-1] + Step[i]) for i in 2..{bets}
        P(F[{bets}] = 0)
    """


_ABSORPTION = """
    Step[1..inf] ~ {1: 18/37, -1: 19/37}
    F[0] = 150
    F[i] = F[i-1] + Step[i] for i in 1..inf
    P(F[first(F = 0 or F = 299)] = 0)
"""
_SYMPY_CHAIN = """
from sympy import Matrix, Rational
from sympy.stats import DiscreteMarkovChain
moves = {1: Rational(18, 37), -1: Rational(19, 37)}
matrix = Matrix(300, 300, lambda i, j: int(i == j) if i in (0, 299) else moves.get(j - i, 0))
"""
_SYMPY_ABSORPTION = "DiscreteMarkovChain('F', trans_probs=matrix).absorbing_probabilities()[149, 0]"
_SYMPY_SECONDS = 60


def _icepool_run(tosses: int) -> Fraction:
    def tossed(run: int, heads: int) -> int:
        return run if run == 7 else heads * (run + 1)

    return icepool.Die([0]).map(tossed, icepool.Die([0, 1]), repeat=tosses).probability(7)


def _icepool_ruin(bets: int | str, start: int = 50, goal: int = 100) -> Fraction:
    def bet(fortune: int, step: int) -> int:
        return fortune if fortune in (0, goal) else fortune + step

    return icepool.Die([start]).map(bet, icepool.Die({1: 18, -1: 19}), repeat=bets).probability(0)


def _icepool_two_hands() -> Fraction:
    deal = icepool.Deck({0: 36, 1: 4, 2: 4, 3: 4, 4: 4}).deal((13, 13))

    @icepool.multiset_function
    def points(hands):
        return hands[0].sum(), hands[1].sum()

    return points(deal).map(lambda ours, theirs: ours > theirs, star=True).probability(True)


WORKLOADS: list[tuple[str, str, str, Callable[[], Fraction], float | None]] = [
    (
        "the total of 500 dice",
        "D[1..500] ~ Die(6)\nP(sum(D) >= 1800)",
        "icepool",
        lambda: (500 @ _die(6)).probability(">=", 1800),
        10,
    ),
    (
        "one die given the total of 200",
        "D[1..200] ~ Die(6)\nP(D[1] = 6 | sum(D) >= 750)",
        "icepool",
        _icepool_one_die_given_total,
        10,
    ),
    (
        "the best 30 of 60 ten-sided dice",
        "D[1..60] ~ Die(10)\nE(sum(highest(D, 30)))",
        "icepool",
        lambda: _die(10).highest(60, 30).mean(),
        10,
    ),
    ("a 14-step hidden chain", _hidden_chain(SEEN), "Lea", _lea_hidden_chain, 10),
    (
        "100 four-sided dice against 70 six-sided",
        "A[1..100] ~ Die(4)\nB[1..70] ~ Die(6)\nP(sum(A) > sum(B))",
        "icepool",
        lambda: (100 @ _die(4) > 70 @ _die(6)).probability(True),
        1,
    ),
    (
        "the middle 20 of 40 twelve-sided dice",
        "D[1..40] ~ Die(12)\nE(sum(sorted(D)[11..30]))",
        "icepool",
        lambda: _die(12).middle(40, 20).mean(),
        1,
    ),
    (
        "different values among 60 rolls of 30 faces",
        "D[1..60] ~ Die(30)\nP(distinct(D) = 26)",
        "icepool",
        lambda: _die(30).pool(60).unique().size().probability(26),
        1,
    ),
    (
        "the points of two bridge hands",
        "C[1..26] ~ Draw({0: 36, 1: 4, 2: 4, 3: 4, 4: 4})\nP(sum(C[1..13]) > sum(C[14..26]))",
        "icepool",
        _icepool_two_hands,
        1,
    ),
    ("a run of 7 heads in 200 tosses", _run(200), "icepool", partial(_icepool_run, 200), 2),
    ("a run of 7 heads in 2,000 tosses", _run(2000), "icepool", partial(_icepool_run, 2000), 10),
    ("ruin within 500 bets", _ruin(500), "icepool", partial(_icepool_ruin, 500), 2),
    ("ruin within 5,000 bets", _ruin(5000), "icepool", partial(_icepool_ruin, 5000), 10),
    ("absorption in a 300-state chain", _ABSORPTION, "icepool", partial(_icepool_ruin, "inf", 150, 299), 10),
]


def _value(worksheet: str) -> object:
    (result,) = solve(worksheet)
    return result.value


def _afresh(peer: Callable[[], Fraction]) -> None:
    """Run the peer without the tables that icepool's evaluators keep."""
    for evaluator in vars(icepool.evaluator).values():
        getattr(evaluator, "_cache", {}).clear()
    peer()


def comparisons() -> Iterator[Comparison]:
    for workload, worksheet, name, peer, target in WORKLOADS:
        if _value(worksheet) != peer():
            raise AssertionError(f"symprob and {name} disagree on {workload}")
        yield Comparison(
            workload, name, seconds(partial(_value, worksheet), 5), seconds(partial(_afresh, peer)), target
        )
    theirs = fresh_seconds(_SYMPY_CHAIN, _SYMPY_ABSORPTION, _SYMPY_SECONDS)
    peer_name = "sympy.stats" if theirs else "sympy.stats, stopped with no answer"
    ours = seconds(partial(_value, _ABSORPTION), 5)
    yield Comparison("absorption in a 300-state chain", peer_name, ours, theirs or _SYMPY_SECONDS, 10)
    long, short = (seconds(partial(_value, _hidden_chain(SEEN * times))) for times in (70, 7))
    yield Comparison("a 980-step hidden chain", "ten of symprob's own 98-step chains", long, 10 * short)
