"""Answers from facts, against the model that the facts came from and against scipy's linear programs."""

import random
from fractions import Fraction
from functools import reduce
from itertools import product
from operator import and_, or_

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from symprob import Invalid, P, Probability, events

REGIONS = list(product((False, True), repeat=3))
subsets = st.sets(st.sampled_from(range(8)), min_size=1, max_size=7)


def event_of(subset, letters):
    meets = [
        [letter if inside else ~letter for letter, inside in zip(letters, REGIONS[i], strict=True)] for i in subset
    ]
    first, *others = (a & b & c for a, b, c in meets)
    for other in others:
        first |= other
    return first


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 9), min_size=8, max_size=8),
    st.lists(st.tuples(subsets, st.just(set(range(8))) | subsets), min_size=1, max_size=7),
    subsets,
)
def test_bounds_are_those_of_a_linear_program(weights, stated, target):
    def chance(subset):
        return Fraction(sum(weights[i] for i in subset), sum(weights))

    letters, facts, rows = events("A B C"), [], []
    for event, condition in stated:
        value = chance(event & condition) / chance(condition)
        facts.append(Probability(event_of(event, letters), given=event_of(condition, letters)) == value)
        rows.append([float((i in event) - value) * (i in condition) for i in range(8)])
    answer = P(event_of(target, letters), given=facts)
    ends = answer.value.args[:2] if isinstance(answer.value, sp.Interval) else (answer.value, answer.value)
    for end, sign in zip(ends, (1, -1), strict=True):
        best = linprog([sign * (i in target) for i in range(8)], A_eq=[*rows, [1] * 8], b_eq=[0] * len(rows) + [1])
        assert float(end) == pytest.approx(sign * best.fun, abs=1e-7)
    assert ends[0] <= chance(target) <= ends[1]
    assert answer.derived.steps


@pytest.mark.parametrize("seed", range(12))
def test_bounds_for_six_events_are_those_of_a_linear_program(seed):
    chance, letters = random.Random(seed), events("A B C D E F")
    regions = list(product((False, True), repeat=6))
    weights = [chance.randint(1, 9) for _ in regions]

    def drawn():
        """A union or an intersection of some events and complements, and its indicator."""
        literals = [(place, chance.random() < 0.7) for place in chance.sample(range(6), chance.randint(1, 4))]
        join, test = chance.choice([(and_, all), (or_, any)])
        event = reduce(join, (letters[place] if side else ~letters[place] for place, side in literals))
        return event, np.array([test(region[place] == side for place, side in literals) for region in regions], int)

    facts, equal, least = [], [], []
    for place in range(7):
        event, row = drawn()
        value = Fraction(int(row @ weights), sum(weights))
        facts.append(Probability(event) == value if place % 3 else Probability(event) >= value)
        (equal if place % 3 else least).append(float(value) - row)
    # The ratio is linear once the regions are scaled to give the condition the weight 1.
    (target, above), (condition, below) = drawn(), drawn()
    asked, below = ([condition], below) if seed % 2 else ([], np.ones(64))
    answer = P(target, given=[*facts, *asked])
    ends = answer.value.args[:2] if isinstance(answer.value, sp.Interval) else (answer.value, answer.value)
    for end, sign in zip(ends, (1, -1), strict=True):
        best = linprog(sign * above * below, least, [0] * len(least), [*equal, below], [0] * len(equal) + [1])
        assert float(end) == pytest.approx(sign * best.fun, abs=1e-7)
    assert answer.derived.steps


def test_arithmetic_on_bounds_is_joint():
    A, B = events("A B")
    facts = [Probability(A) == 0.6, Probability(B) == 0.7]
    union, both = P(A | B, given=facts), P(A & B, given=facts)
    assert union.value == sp.Interval(sp.Rational(7, 10), 1)
    assert union + both == 1.3
    assert (1 - both).value == sp.Interval(sp.Rational(2, 5), sp.Rational(7, 10))


def test_contradictory_facts_are_refused():
    A, B = events("A B")
    with pytest.raises(Invalid, match="contradicts"):
        P(A, given=[Probability(A) == 0.2, Probability(A & B) == 0.3])
