"""A long sample is read exactly as a short one is, and its derivation stays short."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from symprob import MLE, Normal, Poisson, Undefined, Uniform, observe, rv
from symprob.exact.numbers import read_float
from symprob.model.data.integer_data import as_integer_data

mu, sigma = sp.symbols("mu sigma")
CHANCE = random.Random(0)
FLOATS = [CHANCE.gauss(0, 100) for _ in range(300)] + [k / 7 for k in range(-20, 20)] + [1e-9, 2.5e20, 0.1, 1 / 9973]


def test_floats_are_read_by_the_one_rule():
    expected = Counter(sp.Rational(read_float(value, data=True)) for value in FLOATS)
    assert dict(iter(as_integer_data(FLOATS))) == expected


@pytest.mark.parametrize("convert", [list, np.array, lambda values: [Fraction(str(value)) for value in values]])
def test_a_long_normal_sample_has_its_exact_mean_and_variance(convert):
    values = [round(value, 3) for value in FLOATS[:300]] * 20
    exact = [Fraction(str(value)) for value in values]
    mean = sum(exact) / len(exact)
    answer = MLE(mu, sigma**2, given=observe(rv("X", Normal(mu, sigma)), convert(values)))
    assert answer == (mean, sum((value - mean) ** 2 for value in exact) / len(exact))
    assert len(answer.render().splitlines()) < 60


def test_the_support_of_a_long_sample():
    assert MLE(mu, given=observe(rv("X", Uniform(0, mu)), [k / 8 for k in range(1000)])) == Fraction(999, 8)
    with pytest.raises(Undefined):
        MLE(mu, given=observe(rv("X", Poisson(mu)), [1] * 500 + [1.5]))
